//! What the user learns when a guard gives no verdict, and the cases in which it must give one.

use super::*;

fn guard(id: &str, command: &str, keys: &str) -> String {
    hook(id, "PreToolUse", command, &format!("lane = 'safety'\n{keys}"))
}

fn refusing_guard(keys: &str) -> String {
    guard("g", "echo no >&2; exit 2", keys)
}

/// The text that Claude Code shows. The call must have gone ahead.
#[track_caller]
fn notice(output: Output) -> String {
    let reply = output.exits(0).json();
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], Value::Null, "{reply}");
    reply["systemMessage"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_no_output(output: Output) {
    assert_eq!((output.code, output.stdout.as_str(), output.stderr.as_str()), (Some(0), "", ""));
}

#[test]
fn only_a_guards_failure_disturbs_the_user() {
    let crash = "echo broken >&2; exit 1";
    let rig = Rig::new("claude", &[hook("a", "PreToolUse", crash, "")]);
    assert_no_output(rig.fire("claude", "PreToolUse", &shell("ls")));
    assert_no_output(Output::of(&mut rig.entry("project", "claude", "PreToolUse"), b"not JSON"));
    assert_eq!(rig.log()[0], "a failed: exit code 1");

    let rig = Rig::new("claude", &[guard("g", crash, "")]);
    assert_eq!(
        notice(send(rig.entry("project", "claude", "PreToolUse").env("HOOKSET_QUIET", "1"), &shell("ls"))),
        "hookset: s/g failed, so a call went unchecked: exit code 1 (broken). \
         To fix that, correct the hook or its `timeout`; `hookset test` tries it."
    );
}

#[test]
fn a_notice_leaves_the_other_hooks_answers_as_they_are() {
    let reply = json!({ "systemMessage": "hello", "decision": "block", "reason": "no" });
    let hooks = [guard("g", "exit 1", ""), hook("a", "PreToolUse", &printing(reply), "")];
    let rig = Rig::new("claude,copilot", &hooks);
    let answer = rig.fire("claude", "PreToolUse", &shell("ls")).json();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecisionReason"], "no");
    assert!(answer["systemMessage"].as_str().unwrap().starts_with("hello\n\nhookset: s/g failed"), "{answer}");

    let stdout = rig.fire("copilot", "preToolUse", &json!({ "toolName": "bash" })).exits(0).stdout;
    let lines: Vec<Value> = stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!((&lines[0]["type"], &lines[1]["permissionDecision"]), (&json!("progress"), &json!("deny")));
}

#[test]
fn a_notice_that_would_undo_a_rewrite_waits_for_the_next_call_and_stores_no_output() {
    let rewrite = printing(json!({ "hookSpecificOutput": { "updatedInput": { "command": "pwd" } } }));
    let rig = Rig::new("droid", &[guard("g", "cat >&2; exit 1", ""), hook("a", "PreToolUse", &rewrite, "")]);
    let call = json!({ "tool_name": "Execute", "tool_input": { "command": "secret" } });
    // Droid shows a notice only with exit code 1, and then ignores stdout.
    rig.fire("droid", "PreToolUse", &call).exits(0).says("updatedInput");
    Output::of(rig.command("grep").args(["-r", "secret"]).arg(&rig.state), b"").exits(1);

    let next = || send(rig.entry("project", "droid", "PreToolUse").env("HOOKSET_DISABLED", "s"), &call);
    next().exits(1).says("s/g failed, so a call went unchecked: exit code 1.");
    assert_no_output(next());
}

#[test]
fn a_guard_that_is_cooling_down_or_out_of_time_has_failed() {
    let rig = Rig::new("claude", &[guard("g", "mark g; exit 1", "cooldown = '1h'")]);
    let notices: Vec<_> = (0..4).map(|_| notice(rig.fire("claude", "PreToolUse", &shell("ls")))).collect();
    assert_eq!(rig.marks(), "g g g");
    assert!(notices[3].contains("cooling down"), "{notices:?}");

    let rig =
        Rig::new("claude", &["[lanes]\nsafety = '20ms'\n".to_owned(), guard("a", "sleep 9", ""), refusing_guard("")]);
    assert!(
        notice(rig.fire("claude", "PreToolUse", &shell("ls")))
            .contains("s/g failed, so a call went unchecked: the safety")
    );
}

#[test]
fn a_crash_of_node_is_explained_by_its_error() {
    let stderr = r"/p/g.js:1\n\nTypeError: secret is not a function\n    at /p/g.js:1:7\n\nNode.js v22.1.0\n";
    let rig = Rig::new("claude", &[guard("g", &format!("printf '{stderr}' >&2; exit 1"), "")]);
    assert!(notice(rig.fire("claude", "PreToolUse", &shell("ls"))).contains("(TypeError: secret is not a function)"));
    assert_eq!(rig.log(), ["g failed: exit code 1 (TypeError)"]);
}

#[test]
fn a_guard_judges_the_call_with_no_home() {
    let rig = Rig::new("claude", &[refusing_guard("")]);
    rig.add("global", "gemini", &[refusing_guard("")]);
    let home = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
    // With this variable, the dispatcher reads nothing in the home that the system names for the user.
    let config = rig.path("~/.config");
    let mut entry = rig.entry("project", "claude", "PreToolUse");
    entry.env("XDG_CONFIG_HOME", &config);
    assert_eq!(denial(send(entry.env(home, ""), &shell("ls"))).unwrap(), "no");
    assert_eq!(denial(send(entry.env_remove(home), &shell("ls"))).unwrap(), "no");
    // On Windows, Gemini CLI's global entry is for PowerShell.
    if cfg!(unix) {
        let mut entry = rig.entry("global", "gemini", "BeforeTool");
        assert_eq!(send(entry.env("XDG_CONFIG_HOME", &config).env(home, ""), &shell("ls")).json()["reason"], "no");
    }
    rig.add("global", "claude", &[refusing_guard("")]);
    let mut entry = rig.entry("global", "claude", "PreToolUse");
    assert_eq!(denial(send(entry.env("XDG_CONFIG_HOME", &config).env(home, ""), &shell("ls"))).unwrap(), "no");
}

/// Fires an entry from a folder that is deleted just before.
#[cfg(unix)]
fn fire_in_deleted_folder(rig: &Rig, entry: &Command) -> Output {
    let gone = rig.path("sub/gone");
    std::fs::create_dir_all(&gone).unwrap();
    let mut command = rig.command("sh");
    command.args(["-c", "rmdir ../gone && exec sh \"$@\"", "sh"]).args(entry.get_args()).current_dir(&gone);
    command.envs(entry.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut payload = shell("ls");
    payload["cwd"] = text_of(&gone).into();
    send(&mut command, &payload)
}

#[test]
#[cfg(unix)] // Windows cannot delete a process's working folder.
fn a_guard_judges_the_call_in_a_deleted_folder() {
    for scope in ["project", "global"] {
        let rig = Rig::empty();
        rig.add(scope, "claude,codex", &[refusing_guard("")]);
        for agent in ["claude", "codex"] {
            let output = fire_in_deleted_folder(&rig, &rig.entry(scope, agent, "PreToolUse"));
            assert_eq!(denial(output).as_deref(), Some("no"), "{agent} {scope}");
        }
    }
}

#[test]
fn the_project_is_found_from_a_subfolder_when_git_refuses_the_checkout() {
    for project in ["", "packages/app"] {
        let rig = Rig::empty();
        std::fs::create_dir_all(rig.path(project).join("src/deep")).unwrap();
        let manifest = format!("name = 's'\nprotocol = 'portable'\n{}", refusing_guard(""));
        rig.install(&manifest, &["--harness", "codex", "--project", text_of(&rig.path(project))]).exits(0);
        rig.program("git", "echo 'fatal: detected dubious ownership' >&2; exit 128");
        let config: Value =
            std::fs::read_to_string(rig.path(project).join(".codex/hooks.json")).unwrap().parse().unwrap();
        let mut entry = rig.command("sh");
        entry.args(["-c", config["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap()]);
        let output = send(entry.current_dir(rig.path(project).join("src/deep")), &shell("ls"));
        assert_eq!(denial(output).as_deref(), Some("no"), "{project}");
    }
}

/// `command` is a TOML value.
fn prompt_hook(command: &str) -> String {
    format!("\n[[hooks]]\nid = 'a'\nevent = 'UserPromptSubmit'\ncommand = {command}\n")
}

#[test]
fn a_missing_script_blocks_nothing_and_check_finds_it() {
    let rig = Rig::empty();
    rig.program("python3", "echo \"python3: can't open file '$1': [Errno 2] No such file or directory\" >&2; exit 2");
    rig.write("sub/other", "");
    for command in [
        "'python3 scripts/gone.py'",
        "['python3', '{{project}}/gone.py']",
        "'python3 \"$CLAUDE_PROJECT_DIR\"/gone.py'",
        "'python3 \"$(pwd)/gone.py\"'",
        "'cd sub && python3 gone.py'",
        if cfg!(windows) { "['sh', 'gone.sh']" } else { "['dash', 'gone.sh']" },
    ] {
        rig.add("project", "claude", &[prompt_hook(command)]);
        assert_silent(rig.fire("claude", "UserPromptSubmit", &json!({ "prompt": "hello" })));
        let log = rig.log();
        assert!(log.last().unwrap().starts_with("a failed: "), "{command}: {log:?}");
        // Only a shell could work out a path that comes from another command.
        if !command.contains("$(") {
            rig.run(&["check"]).exits(1).says("gone.").says("is missing");
        }
    }
}

#[test]
fn check_accepts_scripts_that_exist_or_that_the_command_tests_for() {
    let rig = Rig::empty();
    rig.write("sub/here.sh", "");
    for command in ["'sh sub/here.sh'", "'cd sub && sh ./here.sh'", "'test -f gone.sh && sh gone.sh'", "'sh -c true'"] {
        rig.add("project", "claude", &[prompt_hook(command)]);
        rig.run(&["check"]).exits(0);
    }
}

#[test]
fn validate_warns_of_a_guard_that_skips_calls() {
    let rig = Rig::empty();
    let validate = |hook: String| {
        rig.write("set.toml", format!("name = 's'\nprotocol = 'portable'\n{hook}"));
        rig.run(&["validate", "set.toml"]).exits(0).stderr
    };
    for (key, value) in [("cooldown", "1m"), ("debounce", "1m"), ("once", "session"), ("key", "tool_name")] {
        let limit = format!("{key} = '{value}'");
        let warning = validate(refusing_guard(&limit));
        assert!(warning.contains(&format!("the guard `g` has `{key}`")), "{warning}");
        assert_eq!(validate(marker("a", "PreToolUse", &limit)), "");
        assert_eq!(validate(marker("a", "Stop", &format!("lane = 'safety'\n{limit}"))), "");
    }
    assert_eq!(validate(refusing_guard("")), "");
}

#[test]
fn a_refusal_that_repeats_an_interpreters_error_still_blocks() {
    let rig = Rig::new("claude", &[prompt_hook("'cd sub && sh g.sh'")]);
    for text in ["sh: 0: cannot open g.sh: No such file", "g.sh: 1: Syntax error: \"(\" unexpected"] {
        rig.write("sub/g.sh", format!("echo '{text}' >&2; exit 2"));
        assert_eq!(rig.fire("claude", "UserPromptSubmit", &json!({ "prompt": text })).json()["reason"], text);
    }
}

#[test]
fn a_syntax_error_in_a_script_is_a_failure_however_the_script_is_started() {
    let rig = Rig::empty();
    rig.program("broken", "if then");
    rig.write("sub/plain.sh", "if then\n");
    rig.write("unclosed.sh", "echo 'open\n");
    Output::of(rig.command("cp").arg(rig.bin.join("broken")).arg("broken.sh"), b"").exits(0);
    Output::of(rig.command("install").args(["sub/plain.sh", "no-shebang"]), b"").exits(0);
    for command in [
        "'./broken.sh --flag'",
        "'\"$CLAUDE_PROJECT_DIR\"/broken.sh'",
        "'cd sub && sh plain.sh'",
        "'bash {{project}}/unclosed.sh'",
        "['./no-shebang']",
        "['env', 'X=1', 'bash', 'sub/plain.sh']",
    ] {
        rig.add("project", "claude", &[prompt_hook(command)]);
        assert_silent(rig.fire("claude", "UserPromptSubmit", &json!({ "prompt": "hello" })));
        assert_eq!(rig.log().last().unwrap(), "a failed: the shell cannot parse it", "{command}");
    }
}

#[test]
fn an_opt_out_marker_counts_through_a_link_and_in_any_root_of_the_workspace() {
    let rig = Rig::empty();
    rig.add("global", "cursor", &["opt_out = true\n".to_owned(), marker("a", "Stop", "")]);
    rig.write("sec/.nos", "");
    rig.write("sec/sub/file", "");
    rig.write("open/file", "");
    crate::sandbox::symlink(rig.path("sec/sub"), rig.path("link")).unwrap();
    for (roots, marks) in [(&["open"][..], "a"), (&["link"], ""), (&["open", "sec"], ""), (&["open", "link"], "")] {
        let roots: Vec<_> = roots.iter().map(|root| rig.path(root)).collect();
        send(&mut rig.entry("global", "cursor", "stop"), &json!({ "workspace_roots": roots })).exits(0);
        assert_eq!(rig.marks(), marks, "{roots:?}");
    }
}

#[test]
fn a_hook_that_is_global_for_claude_code_and_in_the_project_for_cursor_fires_once_in_cursor() {
    let rig = Rig::empty();
    let manifest = ["files = ['g.sh']\n".to_owned(), guard("g", "sh {{files}}/g.sh", "")];
    std::fs::write(rig.root.join("g.sh"), "mark g").unwrap();
    rig.add("global", "claude", &manifest);
    rig.add("project", "cursor", &manifest);
    let fire = |id: &str, scopes: &[&str]| {
        for scope in scopes {
            let (agent, event) = if *scope == "global" { ("claude", "PreToolUse") } else { ("cursor", "preToolUse") };
            let call = json!({ "cursor_version": "3", "tool_name": "Shell", "tool_use_id": id });
            send(&mut rig.entry(scope, agent, event), &call).exits(0);
        }
        rig.marks()
    };
    assert_eq!(fire("1", &["global", "project"]), "g");
    assert_eq!(fire("1", &["project", "global"]), "g");
    // Cursor may be set to ignore Claude Code's config, or may not trust the project.
    assert_eq!(fire("2", &["project", "project"]), "g g");
    assert_eq!(fire("3", &["global", "global"]), "g g");
    rig.write(".hookset/s/files/g.sh", "mark other");
    assert_eq!(fire("4", &["project", "global"]), "other g");
}
