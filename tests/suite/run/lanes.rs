//! Order, filters, budgets, signals and switches.

use super::*;

#[test]
fn one_script_denies_in_each_agents_own_words() {
    let guard = r#"grep -q '"tool_name":"Bash","tool_input":{"command":"rm x"}' && { echo no >&2; exit 2; }; true"#;
    let rig =
        Rig::new("gemini,droid,cursor,antigravity,goose,crush", &[hook("a", "PreToolUse", guard, "tools = 'shell'")]);
    let call = |tool: &str, command: &str| json!({ "tool_name": tool, "tool_input": { "command": command } });
    for (harness, event, tool, neutral, denial) in [
        ("gemini", "BeforeTool", "run_shell_command", "{}\n", r#"{"decision":"deny","reason":"no"}"#),
        ("cursor", "preToolUse", "Shell", "{}\n", r#"{"permission":"deny","user_message":"no","agent_message":"no"}"#),
        ("antigravity", "PreToolUse", "run_command", "", r#"{"decision":"deny","reason":"no"}"#),
        ("goose", "PreToolUse", "shell", "", r#"{"decision":"block","reason":"no"}"#),
        ("crush", "PreToolUse", "bash", "", r#"{"decision":"deny","reason":"no"}"#),
    ] {
        assert_eq!(rig.fire(harness, event, &call(tool, "rm x")).exits(0).stdout.trim_end(), denial);
        assert_eq!(rig.fire(harness, event, &call(tool, "ls")).exits(0).stdout, neutral);
    }
    assert_eq!(rig.fire("droid", "PreToolUse", &call("Execute", "rm x")).exits(2).stderr, "no\n");
}

#[test]
fn a_hook_runs_in_the_project_with_claude_codes_payload() {
    let rig = Rig::empty();
    let script = r#"cat >payload; mark "$CLAUDE_PROJECT_DIR" "$INHERITED" {{harness}} {{event}}"#;
    rig.add("global", "antigravity", &[hook("a", "BeforeModel", script, "")]);
    let raw = json!({ "conversationId": "c", "workspacePaths": [rig.project], "invocationNum": 0 });
    let mut entry = rig.entry("global", "antigravity", "PreInvocation");
    assert_silent(send(entry.current_dir(&rig.home).env("INHERITED", "yes"), &raw));

    assert_eq!(rig.marks(), format!("{} yes antigravity PreInvocation", rig.project.display()));
    let payload: Value = serde_json::from_str(&rig.read("payload")).unwrap();
    assert_eq!(payload["hookset"], json!({ "harness": "antigravity", "event": "PreInvocation", "raw": raw }));
    assert_eq!(
        [&payload["session_id"], &payload["hook_event_name"], &payload["cwd"]],
        ["c", "BeforeModel", text_of(&rig.project)]
    );
}

#[test]
fn each_hook_of_a_shared_entry_keeps_its_own_filter() {
    let rig = Rig::new(
        "claude",
        &[
            marker("shell", "PreToolUse", "tools = 'shell'"),
            marker("hub", "PreToolUse", "tools = 'mcp:hub'"),
            marker("todo", "PreToolUse", "tools = 'claude:TodoWrite'"),
            marker("raw", "PreToolUse", "on.claude.matcher = '^Note.*|Bash'"),
            marker("elsewhere", "PreToolUse", "harnesses = ['gemini']"),
            marker("absent", "PreToolUse", "requires = 'no-such-program'"),
            marker("clear", "SessionStart", "match = 'clear'"),
            marker("any", "SessionStart", "requires = 'mark'"),
        ],
    );
    for (tool, marks) in [
        ("Bash", "shell raw"),
        ("mcp__hub__find", "hub"),
        ("mcp__hub2__find", ""),
        ("TodoWrite", "todo"),
        ("NotebookEdit", "raw"),
    ] {
        assert_silent(rig.fire("claude", "PreToolUse", &json!({ "tool_name": tool })));
        assert_eq!(rig.marks(), marks, "{tool}");
    }
    for (source, marks) in [("startup", "any"), ("clear", "clear any")] {
        assert_silent(rig.fire("claude", "SessionStart", &json!({ "source": source })));
        assert_eq!(rig.marks(), marks);
    }
}

#[test]
fn a_required_file_is_looked_for_in_the_home_or_the_project() {
    let rig = Rig::new(
        "claude",
        &[marker("home", "Stop", "requires = '~/needed'"), marker("project", "Stop", "requires = './needed'")],
    );
    for (folder, marks) in [(&rig.home, "home"), (&rig.project, "project")] {
        std::fs::write(folder.join("needed"), "").unwrap();
        assert_silent(rig.fire("claude", "Stop", &json!({})));
        assert_eq!(rig.marks(), marks);
        std::fs::remove_file(folder.join("needed")).unwrap();
    }
}

#[test]
fn a_guard_sees_every_file_of_a_patch() {
    let path = json!(std::path::Path::new("/p").join(".env")).to_string().replace('\\', ".");
    let guard = &format!(r#"if grep -q '"file_path":{path}'; then exit 2; fi"#);
    let rig = Rig::new("codex", &[hook("a", "PreToolUse", guard, "tools = ['write', 'edit']")]);
    let patch = |last: &str| {
        let patch = format!("*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: {last}\n*** End Patch");
        json!({ "cwd": "/p", "tool_name": "apply_patch", "tool_input": { "command": patch } })
    };
    assert_eq!(denial(rig.fire("codex", "PreToolUse", &patch(".env"))).unwrap(), "Blocked by the hook s/a.");
    assert_silent(rig.fire("codex", "PreToolUse", &patch("b")));
}

#[test]
fn lanes_run_in_order_and_only_a_refusal_outside_optimization_blocks() {
    let rig = Rig::new(
        "claude",
        &[
            hook("late", "PreToolUse", "mark late; exit 2", "lane = 'optimization'"),
            hook("crash", "PreToolUse", "mark crash; echo oops >&2; exit 1", ""),
            hook("slow", "PreToolUse", "sleep 60", "lane = 'safety'\ntimeout = '50ms'"),
            hook("missing", "PreToolUse", "mark missing; no-such-program", "lane = 'safety'"),
        ],
    );
    assert_eq!(denial(rig.fire("claude", "PreToolUse", &shell("ls")).says("hookset: s/slow failed")), None);
    assert_eq!(rig.marks(), "missing crash late");
    assert_eq!(
        rig.log(),
        [
            "slow failed: it timed out",
            "missing failed: exit code 127",
            "crash failed: exit code 1",
            "late ran: block",
            "late dropped: the optimization lane cannot block",
        ]
    );
}

#[test]
fn a_lane_stops_at_its_budget_and_the_next_goes_on() {
    let rig = Rig::new(
        "claude",
        &[
            "[lanes]\nquality = '100ms'\n".into(),
            hook("slow", "Stop", "sleep 60", "retries = 5"),
            marker("starved", "Stop", ""),
            marker("next", "Stop", "lane = 'optimization'"),
        ],
    );
    assert_silent(rig.fire("claude", "Stop", &session("one")));
    assert_eq!(
        rig.log(),
        ["slow failed: it timed out", "starved skipped: the quality lane has no time left", "next ran: "]
    );
}

#[test]
fn a_failure_is_retried_and_a_refusal_is_not() {
    let flaky = "mark try; [ -e tried ] || { touch tried; exit 1; }; echo no >&2; exit 2";
    let rig = Rig::new(
        "claude",
        &[hook("a", "PreToolUse", flaky, "retries = 3"), hook("b", "Stop", "mark b; exit 1", "retries = 2")],
    );
    assert_eq!(denial(rig.fire("claude", "PreToolUse", &shell("ls"))).unwrap(), "no");
    assert_silent(rig.fire("claude", "Stop", &session("one")));
    assert_eq!(rig.marks(), "try try b b b");
}

#[test]
fn a_hook_that_needs_context_is_not_spent_on_a_refused_prompt() {
    let rig = Rig::new(
        "claude",
        &[
            hook("notice", "UserPromptSubmit", "mark notice; echo one", "needs = 'context'"),
            hook("audit", "UserPromptSubmit", "mark audit; echo two", ""),
            hook("guard", "UserPromptSubmit", "! grep -q secret || exit 2", "lane = 'safety'"),
        ],
    );
    let reply = rig.fire("claude", "UserPromptSubmit", &json!({ "prompt": "hi" })).json();
    assert_eq!(reply["hookSpecificOutput"]["additionalContext"], "one\n\ntwo");
    assert_eq!(rig.fire("claude", "UserPromptSubmit", &json!({ "prompt": "secret" })).json()["decision"], "block");
    assert_eq!(rig.marks(), "notice audit audit");
}

#[test]
fn signals_run_their_hooks_in_the_same_dispatch_and_come_to_an_end() {
    let raise = |signals: Value| printing(json!({ "hookset": { "signals": signals } }));
    let tasks = json!([{ "name": "risk", "data": { "task": 1 } }, { "name": "risk", "data": { "task": 2 } }, { "name": "unheard" }]);
    let rig = Rig::new(
        "claude",
        &[
            hook("watch", "PreToolUse", &raise(tasks), ""),
            hook("stop", "signal:risk", r#"grep -o '"task":[0-9]' >&2; exit 2"#, "key = 'data.task'"),
            marker("other", "signal:calm", ""),
            hook("start", "Stop", &raise(json!([{ "name": "echo" }])), ""),
            hook(
                "echo",
                "signal:echo",
                r#"echo "{\"hookset\":{\"signals\":[{\"name\":\"echo\",\"data\":$$}]}}"; mark e"#,
                "",
            ),
        ],
    );
    assert_eq!(denial(rig.fire("claude", "PreToolUse", &shell("ls"))).unwrap(), "\"task\":1\n\n\"task\":2");
    assert_silent(rig.fire("claude", "PreToolUse", &shell("ls")));
    assert_eq!(rig.marks(), "");
    assert_silent(rig.fire("claude", "Stop", &session("one")));
    assert_eq!(rig.marks(), ["e"; 64].join(" "));
}

#[test]
fn native_fields_reach_the_caller_but_not_past_the_lane() {
    let native = json!({ "decision": "deny", "hookSpecificOutput": { "llm_request": { "model": "small" } } });
    let route = printing(json!({ "hookset": { "reply": native } }));
    let rig = Rig::new("gemini", &[hook("route", "BeforeModel", &route, "lane = 'optimization'")]);
    let reply = rig.fire("gemini", "BeforeModel", &session("one")).json();
    assert_eq!(reply, json!({ "hookSpecificOutput": { "llm_request": { "model": "small" } } }));
}

#[test]
fn variables_turn_hooks_and_their_messages_off() {
    let chatty = format!("mark a; {}", printing(json!({ "systemMessage": "hello" })));
    let rig = Rig::new("claude", &[hook("a", "Stop", &chatty, ""), hook("b", "Stop", "mark b; exit 1", "")]);
    let fire = |name: &str, value: &str| send(rig.entry("project", "claude", "Stop").env(name, value), &session("one"));
    for (disabled, marks) in [("s", ""), ("other, s/a", "b"), ("s2,s/ab,a", "a b")] {
        fire("HOOKSET_DISABLED", disabled).exits(0);
        assert_eq!(rig.marks(), marks, "{disabled}");
    }
    fire("HOOKSET_QUIET", "0").says("hello");
    let quiet = fire("HOOKSET_QUIET", "1");
    assert_eq!([quiet.stdout, quiet.stderr], ["", ""]);
}

#[test]
fn side_effects_stay_off_in_a_subagents_turn() {
    let rig = Rig::new(
        "claude",
        &[marker("effect", "PostToolUse", "side_effects = true"), marker("pure", "PostToolUse", "")],
    );
    let subagent = json!({ "agent_id": "a1" });
    assert_silent(rig.fire("claude", "PostToolUse", &json!({})));
    assert_silent(rig.fire("claude", "PostToolUse", &subagent));
    assert_silent(send(rig.entry("project", "claude", "PostToolUse").env("HOOKSET_SUBAGENTS", "s"), &subagent));
    assert_eq!(rig.marks(), "effect pure pure effect pure");
}

#[test]
fn the_nearest_marker_decides_and_safety_heeds_none() {
    let hooks = [marker("safe", "Stop", "lane = 'safety'"), marker("rest", "Stop", "")];
    let (rig, indifferent) =
        (Rig::new("claude", &[&["opt_out = true\n".to_owned()], &hooks[..]].concat()), Rig::new("claude", &hooks));
    for (file, marks) in [
        ("a/.noother", "safe rest"),
        ("b/.nos", "safe"),
        ("b/c/file", "safe"),
        ("b/d/.yess", "safe rest"),
        ("b/d/node_modules/e/file", "safe"),
        ("vendor/mine/.yess", "safe rest"),
    ] {
        for (rig, marks) in [(&rig, marks), (&indifferent, "safe rest")] {
            rig.write(file, "");
            assert_silent(rig.fire("claude", "Stop", &json!({ "cwd": rig.path(file).parent() })));
            assert_eq!(rig.marks(), marks, "{file}");
        }
    }
}

#[test]
fn one_hook_hears_every_signal_or_those_that_it_lists() {
    let raise = printing(json!({ "hookset": { "signals": [{ "name": "a" }, { "name": "b" }, { "name": "c" }] } }));
    let listeners = [marker("all", "signal:*", ""), marker("some", "signal:*", "match = ['a', 'c']")];
    let rig = Rig::new("claude", &[hook("watch", "Stop", &raise, ""), listeners.concat()]);
    assert_silent(rig.fire("claude", "Stop", &session("one")));
    assert_eq!(rig.marks(), "all some all all some");

    for (event, keys, cause) in [
        ("signal:a", "match = 'b'", "signal:*"),
        ("signal:*", "match = 'a*'", "a-z"),
        ("signal:*", "tools = 'shell'", "not about a tool"),
    ] {
        let manifest = format!("name = 't'\nprotocol = 'portable'\n{}", marker("odd", event, keys));
        rig.install(&manifest, &["--harness", "claude"]).exits(2).says(cause);
    }
}
