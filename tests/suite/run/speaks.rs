//! Scripts written for another agent.

use super::*;

/// A set in Claude Code with one hook, whose script was written for the agent `harness`.
pub(super) fn speaking(harness: &str, event: &str, script: &str, keys: &str) -> Rig {
    let rig = Rig::empty();
    let keys = format!("speaks = '{harness}'\n{keys}");
    rig.add("project", "claude", &[hook("a", event, &rig.posix_command(script), &keys)]);
    rig
}

fn received(rig: &Rig) -> Value {
    serde_json::from_str(&rig.read("payload")).unwrap()
}

#[test]
fn each_agents_guard_denies_in_claude_code() {
    for (harness, tool, command, reply) in [
        ("gemini", "/tool_name", "/tool_input/command", json!({ "decision": "deny", "reason": "no" })),
        (
            "copilot",
            "/toolName",
            "/toolArgs/command",
            json!({ "permissionDecision": "deny", "permissionDecisionReason": "no" }),
        ),
        ("cursor", "/tool_name", "/tool_input/command", json!({ "permission": "deny", "user_message": "no" })),
        ("antigravity", "/toolCall/name", "/toolCall/args/CommandLine", json!({ "decision": "deny", "reason": "no" })),
        ("goose", "/tool_name", "/tool_input/command", json!({ "decision": "block", "reason": "no" })),
        ("crush", "/tool_name", "/tool_input/command", json!({ "decision": "deny", "reason": "no" })),
    ] {
        let rig = speaking(harness, "PreToolUse", &format!("cat >payload; {}", printing(reply)), "");
        assert_eq!(denial(rig.fire("claude", "PreToolUse", &shell("ls"))).as_deref(), Some("no"), "{harness}");
        let payload = received(&rig);
        assert_eq!(payload.pointer(command).unwrap(), "ls", "{payload}");
        assert_ne!(payload.pointer(tool).unwrap(), "Bash", "{payload}");
    }
}

#[test]
fn no_objection_does_not_become_an_approval() {
    for (harness, key) in
        [("gemini", "decision"), ("cursor", "permission"), ("goose", "decision"), ("antigravity", "decision")]
    {
        let rig = speaking(harness, "PreToolUse", &printing(json!({ key: "allow" })), "");
        assert_silent(rig.fire("claude", "PreToolUse", &shell("ls")));
    }
    let rig = speaking("crush", "PreToolUse", &printing(json!({ "decision": "allow" })), "");
    assert_eq!(
        rig.fire("claude", "PreToolUse", &shell("ls")).json()["hookSpecificOutput"]["permissionDecision"],
        "allow"
    );
}

#[test]
fn exit_codes_mean_what_they_meant_there_but_a_missing_program_never_blocks() {
    for (harness, script, denies) in [
        ("copilot", "exit 1", true),
        ("gemini", "exit 1", false),
        ("gemini", "echo no; exit 3", true),
        ("copilot", "no-such-program", false),
    ] {
        let output = speaking(harness, "PreToolUse", script, "").fire("claude", "PreToolUse", &shell("ls"));
        assert_eq!(denial(output).is_some(), denies, "{harness}: {script}");
    }
}

#[test]
fn a_partial_rewrite_keeps_the_rest_of_the_input() {
    let reply = json!({ "hookSpecificOutput": { "tool_input": { "command": "pwd" } } });
    let rig = speaking("gemini", "PreToolUse", &printing(reply), "");
    let reply = rig.fire(
        "claude",
        "PreToolUse",
        &json!({ "tool_name": "Bash", "tool_input": { "command": "ls", "timeout": 5 } }),
    );
    let expected = json!({ "hookEventName": "PreToolUse", "updatedInput": { "command": "pwd", "timeout": 5 } });
    assert_eq!(reply.json()["hookSpecificOutput"], expected);
}

#[test]
fn variables_shell_and_working_directory_are_that_agents() {
    let rig = speaking(
        "gemini",
        "Stop",
        r#"[[ -d $GEMINI_PROJECT_DIR ]] && cat >$GEMINI_PROJECT_DIR/payload && mark "$GEMINI_SESSION_ID""#,
        "",
    );
    assert_silent(rig.fire("claude", "Stop", &json!({ "session_id": "one", "last_assistant_message": "Done." })));
    assert_eq!([&received(&rig)["hook_event_name"], &received(&rig)["prompt_response"]], ["AfterAgent", "Done."]);
    assert_eq!(rig.marks(), "one");

    let rig = speaking("antigravity", "Stop", r#"mark "${PWD##*/}" "$ANTIGRAVITY_CONVERSATION_ID""#, "");
    rig.write(".agents/script", "");
    assert_silent(rig.fire("claude", "Stop", &session("one")));
    assert_eq!(rig.marks(), ".agents one");
}

#[test]
fn a_script_for_one_of_cursors_own_events_hears_that_event() {
    let keys = "tools = 'shell'\non.cursor.event = 'beforeShellExecution'";
    let rig =
        speaking("cursor", "PreToolUse", &format!("cat >payload; {}", printing(json!({ "permission": "ask" }))), keys);
    assert_eq!(
        rig.fire("claude", "PreToolUse", &shell("ls")).json()["hookSpecificOutput"]["permissionDecision"],
        "ask"
    );
    assert_eq!([&received(&rig)["hook_event_name"], &received(&rig)["command"]], ["beforeShellExecution", "ls"]);
}

#[test]
fn a_codex_script_gets_a_write_as_a_patch() {
    let rig = speaking("codex", "PreToolUse", "cat >payload", "");
    let write = json!({ "tool_name": "Write", "tool_input": { "file_path": "/a", "content": "x\n" } });
    assert_silent(rig.fire("claude", "PreToolUse", &write));
    assert_eq!(
        received(&rig)["tool_input"],
        json!({ "command": "*** Begin Patch\n*** Add File: /a\n+x\n*** End Patch\n" })
    );
}

#[test]
fn in_its_own_agent_a_script_keeps_the_replies_that_only_that_agent_has() {
    let reply = json!({ "decision": "deny", "reason": "hidden", "suppressOutput": true });
    let rig = Rig::empty();
    let command = rig.posix_command(&printing(reply.clone()));
    rig.add("project", "gemini,claude", &[hook("a", "PostToolUse", &command, "speaks = 'gemini'")]);
    assert_eq!(rig.fire("gemini", "AfterTool", &session("one")).json(), reply);
    let feedback = json!({ "hookSpecificOutput": { "hookEventName": "PostToolUse", "additionalContext": "hidden" } });
    assert_eq!(rig.fire("claude", "PostToolUse", &session("one")).json(), feedback);
}

#[test]
fn a_reply_counts_just_where_that_agent_obeys_it() {
    let deny = printing(json!({ "decision": "deny", "reason": "no" }));
    let on_stderr = format!("{deny} >&2");
    let wrapped = printing(json!({ "hookSpecificOutput": { "permissionDecision": "deny" } }));
    let ask = printing(json!({ "permission": "ask" }));
    for (harness, event, keys, script, refuses) in [
        ("gemini", "PreToolUse", "", &*on_stderr, true),
        ("gemini", "PreToolUse", "", &format!("echo {{}}; {on_stderr}"), false),
        ("gemini", "PreToolUse", "", "exit 2", false),
        ("gemini", "PreToolUse", "", "echo no >&2; exit 2", true),
        ("gemini", "PreToolUse", "", "echo {}; echo no >&2; exit 2", false),
        ("gemini", "PreToolUse", "", &format!("{deny}; exit 1"), true),
        ("qwen", "PreToolUse", "", &on_stderr, true),
        ("qwen", "PreToolUse", "", "echo {}; exit 2", true),
        ("claude", "PreToolUse", "", &format!("{wrapped} >&2"), false),
        ("kiro", "Stop", "", "echo more >&2; exit 1", true),
        ("kiro", "Stop", "", "echo more >&2; exit 2", false),
        ("kiro", "PreToolUse", "", "exit 1", false),
        ("cursor", "PreToolUse", "", &ask, false),
        ("copilot", "PreToolUse", "", &wrapped, false),
        ("copilot", "PreToolUse", "on.copilot.event = 'PreToolUse'", &wrapped, true),
        ("copilot", "PermissionRequest", "", &printing(json!({ "behavior": "deny", "message": "no" })), true),
        ("copilot", "PermissionRequest", "", "exit 2", true),
    ] {
        let answer = speaking(harness, event, script, keys).fire("claude", event, &shell("ls")).exits(0).stdout;
        let is_refusal = ["\"deny\"", "\"block\"", "\"ask\""].iter().any(|word| answer.contains(word));
        assert_eq!(is_refusal, refuses, "{harness}: {script}: {answer}");
    }
}

#[test]
fn a_long_command_reaches_crushs_variable_and_one_that_is_cut_is_not_approved() {
    let allow = printing(json!({ "decision": "allow" }));
    let guard = format!("case $CRUSH_TOOL_INPUT_COMMAND in *'rm x'*) exit 2 ;; esac; {allow}");
    let rig = speaking("crush", "PreToolUse", &guard, "");
    let fitting = if cfg!(windows) { 15_000 } else { 60_000 };
    let padding = |length| "é".repeat(length);
    for (command, decision) in [
        (format!("{}; rm x", padding(fitting)), Some("deny")),
        (padding(fitting), Some("allow")),
        ("\0; rm x".to_owned(), Some("deny")),
        (format!("rm x; {}", padding(500_000)), Some("deny")),
        (format!("{}; rm x", padding(500_000)), None),
    ] {
        let answer = rig.fire("claude", "PreToolUse", &shell(&command)).exits(0);
        let reply = answer.stdout.parse::<Value>().unwrap_or_default();
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"].as_str(), decision, "{}", command.len());
    }
}
