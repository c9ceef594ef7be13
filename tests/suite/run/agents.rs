//! Payloads, replies and tools that only one agent has.
//!
//! Junie, Devin, Kiro, Cursor, Crush, Windsurf and VS Code do not run offline. Their payloads here follow their docs,
//! their source and captures that users have published.

use serde_json::{Value, json};

use super::speaks::speaking;
use super::{Rig, SEPARATOR, hook, marker, printing, send};

/// A guard for some tools. It saves each payload that it gets as a line of the file `seen`, and denies the call.
fn guard(tools: &str) -> [String; 1] {
    let command = "cat >>\"$HOME/seen\"; echo >>\"$HOME/seen\"; echo No. >&2; exit 2";
    [hook("guard", "PreToolUse", command, &format!("lane = \"safety\"\ntools = {tools}"))]
}

/// The payloads that were saved since the last look.
fn seen(rig: &Rig) -> Vec<Value> {
    let text = std::fs::read_to_string(rig.path("~/seen")).unwrap_or_default();
    _ = std::fs::remove_file(rig.path("~/seen"));
    serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).collect()
}

fn call(tool: &str, input: Value) -> Value {
    json!({ "session_id": "one", "tool_name": tool, "tool_input": input })
}

/// Whether the matcher of the guard's entry selects this tool. The agent applies it before hookset runs.
fn matcher_selects(rig: &Rig, tool: &str) -> bool {
    let record: Value = serde_json::from_str(&rig.read(".hookset/s/record.json")).unwrap();
    let entries = record["installs"][0]["entries"].as_array().unwrap();
    let matcher = entries.iter().find_map(|entry| entry["matcher"].as_str()).unwrap();
    regex_lite::Regex::new(&format!("^(?:{matcher})$")).unwrap().is_match(tool)
}

#[test]
fn a_guard_sees_every_tool_of_its_kind() {
    let cases = [
        ("claude", "PreToolUse", "shell", "Monitor", json!({ "command": "x" }), "command"),
        ("devin", "PreToolUse", "shell", "write_to_process", json!({ "text_input": "x", "command": "ls" }), "command"),
        ("devin", "PreToolUse", "shell", "write_to_process", json!({ "bytes_input": "x" }), "command"),
        ("devin", "PreToolUse", "shell", "exec", json!({ "command": "x", "typed_text": ["ls"] }), "command"),
        ("kilo", "PreToolUse", "shell", "background_process", json!({ "command": "x" }), "command"),
        ("pi", "PreToolUse", "shell", "powershell", json!({ "command": "x" }), "command"),
        ("pi", "PreToolUse", "edit", "edit", json!({ "edits": [{ "oldText": "a", "newText": "x" }] }), "new_string"),
        ("pi", "PreToolUse", "mcp:git-hub", "mcp__git_hub__push", json!({ "branch": "x" }), "branch"),
        ("deepagents", "PreToolUse", "web", "fetch_url", json!({ "url": "x" }), "url"),
        ("devin", "PreToolUse", "web", "web_search", json!({ "query": "x" }), "query"),
        ("cursor", "preToolUse", "web", "Fetch", json!({ "url": "x" }), "url"),
        ("crush", "PreToolUse", "edit", "lsp_replace_symbol", json!({ "replacement": "x" }), "new_string"),
        ("crush", "PreToolUse", "edit", "lsp_rename", json!({ "symbol": "a", "new_name": "x" }), "new_string"),
        ("crush", "PreToolUse", "write", "download", json!({ "url": "x", "file_path": "a" }), "url"),
        ("crush", "PreToolUse", "web", "download", json!({ "url": "x", "file_path": "a" }), "url"),
        ("gemini", "BeforeTool", "subagent", "invoke_agent", json!({ "agent_name": "x" }), "subagent_type"),
    ];
    for (harness, event, kind, tool, input, key) in cases {
        let rig = Rig::new(harness, &guard(&format!("[\"{kind}\"]")));
        assert!(matcher_selects(&rig, tool), "{harness} {tool}");
        rig.fire(harness, event, &call(tool, input)).says("No.");
        assert_eq!(seen(&rig)[0]["tool_input"][key], "x", "{harness} {tool}");
    }
}

#[test]
fn a_download_in_crush_also_reaches_a_guard_as_a_write() {
    let command = &format!(r#"case $(cat) in *'"tool_name":"Write"'*'{SEPARATOR}.env"'*) echo No. >&2; exit 2; esac"#);
    let rig = Rig::new("crush", &[hook("guard", "PreToolUse", command, "lane = \"safety\"\ntools = [\"write\"]")]);
    let download = |path| call("download", json!({ "url": "u", "file_path": path }));
    assert_eq!(rig.fire("crush", "PreToolUse", &download(".env")).json()["decision"], "deny");
    assert_eq!(rig.fire("crush", "PreToolUse", &download("a.txt")).exits(0).stdout, "");
}

#[test]
fn junies_hooks_get_the_workspace_and_not_junies_own_folder() {
    let rig = Rig::empty();
    // On Windows, the entry of a hook in the safety lane starts Windows PowerShell, which Wine lacks.
    let lane = if cfg!(windows) { "quality" } else { "safety" };
    rig.add("global", "junie", &guard("[\"read\"]").map(|hook| hook.replace("safety", lane)));
    rig.write("~/.junie/x", "");
    let mut payload = call("Read", json!({ "file_path": ".env" }));
    (payload["cwd"], payload["project_path"]) = (json!(rig.path("~/.junie")), json!(rig.project));
    send(rig.entry("global", "junie", "PreToolUse").current_dir(rig.path("~/.junie")), &payload).says("No.");
    let got = &seen(&rig)[0];
    assert_eq!((&got["cwd"], &got["tool_input"]["file_path"]), (&json!(rig.project), &json!(rig.path(".env"))));
}

#[test]
fn kiros_edits_shell_alias_and_mcp_tools_have_claudes_form() {
    let rig = Rig::new("kiro", &guard("[\"shell\", \"write\", \"edit\", \"mcp:git-hub\"]"));
    let fire = |tool, input| {
        rig.fire("kiro", "PreToolUse", &call(tool, input));
        seen(&rig).pop().unwrap_or_default()
    };
    let edit = fire("str_replace", json!({ "path": "/a", "oldStr": "b", "newStr": "c" }));
    assert_eq!(edit["tool_input"], json!({ "file_path": "/a", "old_string": "b", "new_string": "c" }));
    assert_eq!(fire("delete_file", json!({ "targetFile": "/a" }))["tool_input"]["file_path"], "/a");
    assert_eq!(fire("execute_cmd", json!({ "command": "x" }))["tool_name"], "Bash");
    for name in ["mcp_git_hub_push", "mcp_git-hub_push", "@git-hub/push"] {
        assert_eq!(fire(name, json!({}))["tool_name"], "mcp__git-hub__push", "{name}");
    }
    assert_eq!(fire("mcp_other_push", json!({})), Value::Null);
}

fn claudes_decision(decision: &str) -> Value {
    let fields =
        json!({ "hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": "No." });
    json!({ "hookSpecificOutput": fields })
}

#[test]
fn kiro_is_told_to_ask() {
    let rig = Rig::new("kiro", &[hook("h", "PreToolUse", &printing(claudes_decision("ask")), "needs = \"ask\"")]);
    assert_eq!(
        rig.fire("kiro", "PreToolUse", &call("execute_bash", json!({}))).exits(0).json(),
        claudes_decision("ask")
    );
}

#[test]
fn a_denial_that_its_own_agent_obeys_is_obeyed_elsewhere() {
    let flat = json!({ "permissionDecision": "deny", "permissionDecisionReason": "No." });
    let with_progress = format!("echo '{}'; {}", json!({ "type": "progress", "message": "Checking" }), printing(flat));
    let nested = printing(claudes_decision("deny"));
    for (author, command) in [("devin", &nested), ("cursor", &nested), ("copilot", &with_progress)] {
        let rig = speaking(author, "PreToolUse", command, "");
        let output = rig.fire("claude", "PreToolUse", &call("Bash", json!({ "command": "x" })));
        assert_eq!(output.json(), claudes_decision("deny"), "{author}");
    }
}

fn from_vs_code(tool: &str, input: Value) -> Value {
    let mut payload = call(tool, input);
    (payload["hook_event_name"], payload["timestamp"]) = ("PreToolUse".into(), "2026-01-01T00:00:00.000Z".into());
    payload
}

#[test]
fn vs_code_runs_a_guard_from_copilots_file_for_the_right_tools() {
    let rig = Rig::new("copilot", &guard("[\"shell\", \"edit\"]"));
    let fire = |tool, input| {
        send(
            rig.entry("project", "copilot", "preToolUse").env_remove("COPILOT_PROJECT_DIR"),
            &from_vs_code(tool, input),
        )
    };
    let denial = json!({ "hookSpecificOutput": { "permissionDecision": "deny", "permissionDecisionReason": "No." } });
    assert_eq!(fire("run_in_terminal", json!({ "command": "x" })).exits(0).json(), denial);
    assert_eq!(seen(&rig)[0]["tool_name"], "Bash");

    let edit = json!({ "filePath": "/a", "oldString": "b", "newString": "c" });
    assert_eq!(fire("multi_replace_string_in_file", json!({ "replacements": [edit] })).json(), denial);
    assert_eq!(seen(&rig)[0]["tool_input"]["file_path"], "/a");

    // VS Code ignores the entry's matcher.
    assert_eq!(fire("read_file", json!({ "filePath": "/a" })).exits(0).stdout, "");
    assert!(seen(&rig).is_empty());
}

#[test]
fn vs_code_runs_a_guard_from_claudes_file_and_one_written_for_copilot() {
    let mut payload = from_vs_code("run_in_terminal", json!({ "command": "x" }));
    payload["transcript_path"] = "/storage/GitHub.copilot-chat/transcripts/one.jsonl".into();
    let command = r#"grep -q '"toolName":"bash"' && echo '{"permissionDecision":"deny"}'"#;
    for (harness, event, hooks) in [
        ("claude", "PreToolUse", guard("[\"shell\"]")),
        ("copilot", "preToolUse", [hook("h", "PreToolUse", command, "speaks = \"copilot\"")]),
    ] {
        let rig = Rig::new(harness, &hooks);
        let mut entry = rig.entry("project", harness, event);
        let output = send(entry.env_remove("CLAUDE_PROJECT_DIR").env_remove("COPILOT_PROJECT_DIR"), &payload);
        assert_eq!(output.json()["hookSpecificOutput"]["permissionDecision"], "deny", "{harness}");
    }
}

#[test]
fn a_native_hook_finds_its_shipped_script_in_vs_code() {
    let rig = Rig::empty();
    std::fs::write(rig.root.join("x.sh"), "mark ran\n").unwrap();
    let manifest = format!("name = \"s\"\nfiles = [\"x.sh\"]\n{}", hook("h", "PreToolUse", "sh {{files}}/x.sh", ""));
    rig.install(&manifest, &["--harness", "copilot"]).exits(0);
    send(rig.entry("project", "copilot", "preToolUse").env_remove("COPILOT_PROJECT_DIR"), &json!({})).exits(0);
    assert_eq!(rig.marks(), "ran");
}

#[test]
fn claude_codes_native_entry_finds_the_project_in_vs_code() {
    // The last case has an entry for Copilot, which VS Code runs too.
    for (command, harnesses, expected) in [
        ("sh {{files}}/x.sh", "claude", "ran"),
        ("cd / && sh {{files}}/x.sh", "claude", "ran"),
        ("cd / && sh {{project}}/own.sh", "claude", "ran"),
        ("sh {{files}}/x.sh", "claude,copilot", ""),
    ] {
        let rig = Rig::empty();
        std::fs::write(rig.root.join("x.sh"), "mark ran\n").unwrap();
        rig.write("own.sh", "mark ran\n");
        let manifest = format!("name = \"s\"\nfiles = [\"x.sh\"]\n{}", hook("h", "PreToolUse", command, ""));
        rig.install(&manifest, &["--harness", harnesses]).exits(0);
        let entry = || rig.entry("project", "claude", "PreToolUse");
        send(entry().env_remove("CLAUDE_PROJECT_DIR"), &json!({})).exits(0);
        assert_eq!(rig.marks(), expected, "{command} in {harnesses}");
        // Claude Code may be in another folder.
        send(entry().current_dir(&rig.home), &json!({})).exits(0);
        assert_eq!(rig.marks(), "ran", "{command} in {harnesses}");
    }
}

#[test]
fn a_project_hook_yields_to_a_global_one_only_if_every_windsurf_in_use_has_it() {
    let hooks = [marker("m", "UserPromptSubmit", "")];
    let rig = Rig::new("windsurf", &hooks);
    let marks = || {
        rig.fire("windsurf", "pre_user_prompt", &json!({ "tool_info": { "user_prompt": "x" } })).exits(0);
        rig.marks()
    };
    rig.add("global", "windsurf", &hooks);
    assert_eq!(marks(), "");
    rig.write("~/.codeium/mcp_config.json", "{}");
    assert_eq!(marks(), "m");
    rig.add("global", "windsurf,windsurf-jetbrains", &hooks);
    assert_eq!(marks(), "");
}

/// The first release skipped each of these hooks, so it wrote the entry that a set without the hook gets.
#[test]
fn an_entry_still_guards_if_its_set_has_a_hook_that_the_first_release_skipped() {
    for (harness, event, tool, keys) in [
        ("gemini", "BeforeTool", "run_shell_command", "tools = [\"subagent\"]"),
        ("kiro", "PreToolUse", "execute_bash", "needs = \"ask\""),
        ("antigravity", "PreToolUse", "run_command", "tools = [\"mcp:git\"]"),
    ] {
        let [guard] = guard("[\"shell\"]");
        let rig = Rig::new(harness, std::slice::from_ref(&guard));
        let mut released_entry = rig.entry("project", harness, event);
        rig.add("project", harness, &[guard, marker("later", "PreToolUse", keys)]);
        send(&mut released_entry, &call(tool, json!({ "command": "x" }))).says("No.");
        assert_eq!((seen(&rig).len(), &*rig.marks()), (1, ""), "{harness}");
    }
}

#[test]
fn a_guard_for_one_server_sees_that_servers_calls_in_antigravity() {
    let rig = Rig::new("antigravity", &guard("[\"mcp:git\"]"));
    for (tool, server, is_guarded) in [
        ("call_mcp_tool", "git", true),
        ("call_mcp_tool", "other", false),
        ("mcp_git_push", "", true),
        ("mcp_other_push", "", false),
    ] {
        assert!(matcher_selects(&rig, tool));
        let tool_call = json!({ "name": tool, "args": { "ServerName": server, "ToolName": "push" } });
        rig.fire("antigravity", "PreToolUse", &json!({ "toolCall": tool_call }));
        let names: Vec<_> = seen(&rig).iter().map(|payload| payload["tool_name"].clone()).collect();
        assert_eq!(names, Vec::from_iter(is_guarded.then_some("mcp__git__push")), "{tool} {server}");
    }
}

#[test]
fn a_hook_for_another_category_does_not_hide_an_unknown_tool_from_a_guard_in_kiro() {
    let [guard] = guard("[\"shell\"]");
    let rig = Rig::new("kiro", &[guard, marker("m", "PreToolUse", "tools = [\"read\"]")]);
    rig.fire("kiro", "PreToolUse", &call("control_bash_process", json!({ "command": "x" }))).exits(2).says("No.");
    rig.fire("kiro", "PreToolUse", &call("todo_list", json!({ "tasks": [] }))).exits(0);
    assert_eq!((seen(&rig).len(), &*rig.marks()), (1, ""));
}

#[test]
fn windsurf_is_told_to_show_the_output_of_a_guard_only() {
    let [guard] = guard("[\"shell\"]");
    let rig = Rig::new("windsurf", &[guard, marker("m", "UserPromptSubmit", "")]);
    let config: Value = rig.read(".windsurf/hooks.json").parse().unwrap();
    let shows = ["pre_run_command", "pre_user_prompt"].map(|event| &config["hooks"][event][0]["show_output"]);
    assert_eq!(shows, [&json!(true), &Value::Null]);
}
