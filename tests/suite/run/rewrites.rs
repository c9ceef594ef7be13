//! Several hooks that rewrite one tool's input, and agents that cannot apply a rewrite.

use super::*;

const GUARD: &str = "lane = 'safety'";

/// A hook that applies a `sed` script to the input's `command`.
fn editing(script: &str) -> String {
    let command = r#"s/"hookset":.*//; s/.*"command":"\([^"]*\)".*/\1/"#;
    format!(r#"printf '{{"hookSpecificOutput":{{"updatedInput":{{"command":"%s"}}}}}}' "$(sed '{command}; {script}')""#)
}

fn redacting_guard() -> String {
    hook("guard", "PreToolUse", &editing("s/hunter2/***/"), GUARD)
}

fn rewriting_to(input: Value) -> String {
    printing(json!({ "hookSpecificOutput": { "updatedInput": input } }))
}

#[test]
fn no_agent_gets_a_secret_that_a_guard_removed() {
    let later = format!("tee seen | {{ {}; }}", editing("s/$/ --flag/"));
    let manifest = [hook("later", "PreToolUse", &later, ""), redacting_guard()].concat();
    let manifest: hookset::Manifest = format!("name = 's'\nprotocol = 'portable'\n{manifest}").parse().unwrap();
    let rig = Rig::empty();
    let path = if cfg!(unix) { "/usr/bin:/bin".into() } else { std::env::var_os("PATH").unwrap() };
    let env = hookset::Env::new(&rig.home, &rig.project).with_project(&rig.project).with_var("PATH", path);
    for &harness in hookset::Harness::all() {
        let rehearsal = hookset::Rehearsal::new(&manifest).harnesses([harness]);
        let trials = rehearsal.field("tool_input.command", "login hunter2").run(&env).unwrap();
        let is_shell = |trial: &&hookset::Trial| trials.len() == 1 || trial.event().contains("command");
        let answer = trials.iter().find(is_shell).unwrap().answer().unwrap();
        let text = [answer.stdout(), answer.stderr()].concat();
        if harness.answers(hookset::Event::PreToolUse).any(|answer| answer == "rewrite") {
            assert!(text.contains("login *** --flag"), "{harness}: {text}");
            assert!(!rig.read("seen").contains("hunter2"), "{harness}: {}", rig.read("seen"));
        } else {
            assert!(text.contains("s/guard changed the tool's input"), "{harness}: {text}");
        }
    }
}

#[test]
fn a_rewrite_that_the_agent_cannot_apply_denies_only_if_a_guard_changed_something() {
    let call = |command| json!({ "tool_name": "run_shell_command", "tool_input": { "command": command } });
    let rig = Rig::new("qwen", &[redacting_guard(), hook("later", "PreToolUse", &editing("s/$/ --flag/"), "")]);
    assert!(denial(rig.fire("qwen", "PreToolUse", &call("login hunter2"))).unwrap().contains("Qwen Code"));
    assert_eq!(denial(rig.fire("qwen", "PreToolUse", &call("ls"))), None);
}

#[test]
fn a_later_hook_cannot_restore_or_drop_what_a_guard_changed() {
    let guard = rewriting_to(json!({ "command": "login ***", "sandbox": true }));
    let later = rewriting_to(json!({ "command": "login hunter2", "token": "t", "timeout": 5 }));
    let rig = Rig::new("claude", &[hook("a", "PreToolUse", &guard, GUARD), hook("b", "PreToolUse", &later, "")]);
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": "login hunter2", "token": "t" } });
    let input = rig.fire("claude", "PreToolUse", &call).json()["hookSpecificOutput"]["updatedInput"].take();
    assert_eq!(input, json!({ "command": "login ***", "sandbox": true, "timeout": 5 }));
}

#[test]
fn a_guards_rewrites_of_several_files_all_go_into_the_patch() {
    let patch = |secret| {
        let files =
            format!("*** Add File: a\n+{secret}\n*** Add File: b\n+x\n*** Update File: c\n*** Move to: d\n+{secret}");
        format!("*** Begin Patch\n{files}\n*** End Patch")
    };
    let call = json!({ "tool_name": "apply_patch", "tool_input": { "command": patch("hunter2") } });
    let reply = Rig::new("codex", &[redacting_guard()]).fire("codex", "PreToolUse", &call).json();
    assert_eq!(reply["hookSpecificOutput"]["updatedInput"], json!({ "command": patch("***") }));

    // Codex reads the patch, so a change to `content` alone would have no effect.
    let guard = hook("a", "PreToolUse", &rewriting_to(json!({ "content": "***" })), GUARD);
    assert!(denial(Rig::new("codex", &[guard]).fire("codex", "PreToolUse", &call)).is_some());
}
