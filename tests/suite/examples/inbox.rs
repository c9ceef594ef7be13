use std::fs;

use serde_json::{Value, json};

use super::agent::{Agent, context_pointer};
use super::{assert_is_sound, installed, machine};
use crate::sandbox::{Output, Sandbox};

/// Each agent, the events at which it shows messages, and its other entries.
const WIRING: &[(&str, &[&str], &[&str])] = &[
    ("droid", &["SessionStart", "UserPromptSubmit", "PostToolUse"], &["Stop", "SessionEnd"]),
    ("gemini", &["SessionStart", "BeforeAgent", "AfterTool"], &["AfterAgent", "SessionEnd"]),
    ("qwen", &["SessionStart", "UserPromptSubmit", "PostToolUse"], &["Stop", "SessionEnd"]),
    ("cursor", &["sessionStart", "postToolUse"], &["stop", "sessionEnd"]),
    ("antigravity", &["SessionStart", "PreInvocation"], &["Stop"]),
    ("goose", &[], &["SessionStart", "Stop", "SessionEnd"]),
    ("crush", &["PreToolUse"], &[]),
];

fn details(event: &str) -> Value {
    match event {
        "UserPromptSubmit" | "BeforeAgent" => json!({ "prompt": "Go on.", "submitted_prompt": "Go on." }),
        _ if event.contains("Tool") => json!({ "tool_name": "mine", "tool_input": {} }),
        _ => json!({ "source": "startup" }),
    }
}

fn count(sandbox: &Sandbox, folder: &str) -> usize {
    fs::read_dir(sandbox.path(".inbox").join(folder)).map_or(0, Iterator::count)
}

#[test]
fn it_is_sound() {
    needs_python!();
    assert_is_sound("inbox", "antigravity", machine);
}

#[test]
fn a_message_is_shown_once_at_each_event_that_the_agent_reads_and_no_other_has_an_entry() {
    needs_python!();
    for (name, showing, others) in WIRING {
        let sandbox = installed("inbox", name);
        let agent = Agent::new(&sandbox, name);
        let mut events = [*showing, *others].concat();
        events.sort();
        assert_eq!(agent.events(), events, "{name}");
        for event in *showing {
            sandbox.write(".inbox/new/news", "\u{feff}The café is \"closed\".\r\n");
            let heard = agent.fire(event, details(event));
            assert_eq!(heard.text(context_pointer(name)), "Inbox notice (news):\nThe café is \"closed\".", "{event}");
            agent.fire(event, details(event)).assert_quiet();
        }
        assert_eq!(count(&sandbox, "seen"), showing.len(), "{name}");
    }
}

#[test]
fn a_message_stays_unread_where_it_would_be_lost() {
    needs_python!();
    let sandbox = installed("inbox", "goose,qwen");
    sandbox.write(".inbox/new/news", "Hello.");
    Agent::new(&sandbox, "goose").fire("SessionStart", json!({})).assert_quiet();
    let qwen = Agent::new(&sandbox, "qwen");
    qwen.fire("PostToolUse", json!({ "tool_name": "glob", "tool_input": {}, "agent_id": "child" })).assert_quiet();
    qwen.fire("Stop", json!({ "stop_hook_active": false })).assert_quiet();
    assert_eq!(count(&sandbox, "new"), 1);
}

#[test]
fn a_link_is_skipped() {
    needs_python!();
    let sandbox = installed("inbox", "droid");
    sandbox.write(".inbox/new/.draft", "Half a");
    crate::sandbox::symlink(".draft", sandbox.path(".inbox/new/link")).unwrap();
    Agent::new(&sandbox, "droid").fire("UserPromptSubmit", details("UserPromptSubmit")).assert_quiet();
}

#[test]
fn what_does_not_fit_waits_and_drafts_are_skipped() {
    needs_python!();
    let sandbox = installed("inbox", "droid");
    sandbox.write(".inbox/new/1", "x".repeat(9000));
    sandbox.write(".inbox/new/2", "Second.");
    sandbox.write(".inbox/new/.draft", "Half a");
    let prompt = || Agent::new(&sandbox, "droid").fire("UserPromptSubmit", details("UserPromptSubmit"));
    assert!(prompt().text(context_pointer("droid")).contains("x\n[The rest is in .inbox/seen/"));
    assert_eq!(prompt().text(context_pointer("droid")), "Inbox notice (2):\nSecond.");
    prompt().assert_quiet();
}

#[test]
fn a_request_continues_the_turn_once() {
    needs_python!();
    let flagged = [json!({ "stop_hook_active": false }), json!({ "stop_hook_active": true })];
    for (name, event, pointer, [first, again]) in [
        ("droid", "Stop", "/reason", flagged.clone()),
        ("gemini", "AfterAgent", "/reason", flagged.clone()),
        ("qwen", "Stop", "/reason", flagged),
        ("cursor", "stop", "/followup_message", [0, 1].map(|n| json!({ "status": "completed", "loop_count": n }))),
        ("antigravity", "Stop", "/reason", [0, 1].map(|n| json!({ "executionNum": n }))),
        ("goose", "Stop", "/reason", [json!({}), json!({})]),
    ] {
        let sandbox = installed("inbox", name);
        let agent = Agent::new(&sandbox, name);
        agent.fire(event, first.clone()).assert_quiet();
        sandbox.write(".inbox/new/a.request", "Do A.");
        assert_eq!(agent.fire(event, first.clone()).text(pointer), "Inbox request (a.request):\nDo A.", "{name}");

        sandbox.write(".inbox/new/b.request", "Do B.");
        agent.fire(event, again).assert_quiet();
        assert_eq!(agent.fire(event, first).text(pointer), "Inbox request (b.request):\nDo B.", "{name}");
    }
}

#[test]
fn an_aborted_turn_leaves_a_request_unread() {
    needs_python!();
    let sandbox = installed("inbox", "cursor");
    sandbox.write(".inbox/new/a.request", "Do A.");
    Agent::new(&sandbox, "cursor").fire("stop", json!({ "status": "aborted", "loop_count": 0 })).assert_quiet();
    assert_eq!(count(&sandbox, "new"), 1);
}

#[test]
fn the_end_of_a_session_marks_the_agent_offline_if_it_has_an_inbox() {
    needs_python!();
    for (name, start, end) in [
        ("droid", "SessionStart", "SessionEnd"),
        ("gemini", "SessionStart", "SessionEnd"),
        ("qwen", "SessionStart", "SessionEnd"),
        ("cursor", "sessionStart", "sessionEnd"),
        ("goose", "SessionStart", "SessionEnd"),
    ] {
        let sandbox = installed("inbox", name);
        let agent = Agent::new(&sandbox, name).with_var("INBOX_DIR", sandbox.path("~/mail").to_str().unwrap());
        let before = sandbox.tree();
        agent.fire(end, json!({})).assert_quiet();
        sandbox.assert_tree(&before);

        fs::create_dir(sandbox.path("~/mail")).unwrap();
        for (event, status) in [(start, "online\n"), (end, "offline\n")] {
            agent.fire(event, details(event)).assert_quiet();
            assert_eq!(sandbox.read("~/mail/status"), status, "{name}");
        }
    }
}

/// Starts the server as the agent's config says, and returns its replies to these messages.
fn ask_server(sandbox: &Sandbox, config: &str, messages: &[Value]) -> Vec<Value> {
    let config: Value = serde_json::from_str(&sandbox.read(config)).unwrap();
    let server = &config.get("mcpServers").unwrap_or(&config["mcp"])["inbox"];
    let mut command = sandbox.command(server["command"].as_str().unwrap());
    command.args(server["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    let input: String = messages.iter().map(|message| format!("{message}\n")).collect();
    let output = Output::of(&mut command, input.as_bytes()).exits(0);
    output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn send(arguments: Value) -> Value {
    json!({ "id": 1, "method": "tools/call", "params": { "name": "send_message", "arguments": arguments } })
}

#[test]
fn every_agent_gets_the_server_and_the_instructions() {
    needs_python!();
    let sandbox = machine();
    sandbox.write("AGENTS.md", "# Ours\n");
    sandbox.run(&["install", &super::folder("inbox")]).exits(0);
    let opening = [
        json!({ "id": 1, "method": "initialize", "params": { "protocolVersion": "2025-06-18" } }),
        json!({ "method": "notifications/initialized" }),
        json!({ "id": 2, "method": "tools/list" }),
    ];
    for config in [
        ".factory/mcp.json",
        ".gemini/settings.json",
        ".qwen/settings.json",
        ".agents/mcp_config.json",
        ".agents/plugins/inbox/.mcp.json",
        "crush.json",
    ] {
        let replies = ask_server(&sandbox, config, &opening);
        assert_eq!(replies.len(), 2, "{config}");
        assert_eq!(replies[1]["result"]["tools"][0]["name"], "send_message", "{config}");
    }
    assert!(sandbox.read(".cursor/mcp.json").contains("${workspaceFolder}/.hookset/inbox/files/server.py"));
    assert!(sandbox.read("AGENTS.md").starts_with("# Ours\n"));
    for file in ["AGENTS.md", "GEMINI.md"] {
        assert_eq!(sandbox.read(file).matches("`send_message`").count(), 1, "{file}");
    }
}

#[test]
fn a_request_sent_through_the_server_continues_the_other_agents_turn() {
    needs_python!();
    let sandbox = installed("inbox", "droid,qwen");
    fs::create_dir_all(sandbox.path(".inbox/new")).unwrap();
    let qwen = Agent::new(&sandbox, "qwen");
    qwen.fire("SessionStart", details("SessionStart")).assert_quiet();

    let request = send(json!({ "inbox": sandbox.path(".inbox"), "text": "Open the café.", "request": true }));
    let replies = ask_server(&sandbox, ".factory/mcp.json", &[request]);
    assert_eq!(replies[0]["result"]["content"][0]["text"], "Sent. The agent is online.");
    let heard = qwen.fire("Stop", json!({ "stop_hook_active": false }));
    assert!(heard.text("/reason").ends_with(".request):\nOpen the café."));
}

#[test]
fn the_server_writes_only_into_an_inbox() {
    needs_python!();
    let sandbox = installed("inbox", "droid");
    fs::create_dir_all(sandbox.path(".inbox/new")).unwrap();
    let before = sandbox.tree();
    let calls = [
        send(json!({ "inbox": sandbox.path("~/"), "text": "Hello." })),
        send(json!({ "inbox": ".inbox", "text": "Hello." })),
        send(json!({ "inbox": sandbox.path(".inbox") })),
    ];
    let replies = ask_server(&sandbox, ".factory/mcp.json", &calls);
    assert_eq!(replies.iter().map(|reply| &reply["result"]["isError"]).collect::<Vec<_>>(), [true; 3]);
    sandbox.assert_tree(&before);
}
