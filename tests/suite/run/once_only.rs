//! Which record an entry runs, and that a hook fires once when several entries hold it.

mod in_effect;

use super::*;

#[test]
fn the_same_hook_in_several_scopes_fires_once() {
    let both = marker("both", "Stop", "");
    let rig = Rig::new("claude", &[both.clone(), marker("own", "Stop", "")]);
    let fire = |scopes: &[&str]| {
        let marks = scopes.iter().map(|scope| {
            assert_silent(send(&mut rig.entry(scope, "claude", "Stop"), &session("one")));
            rig.marks()
        });
        marks.collect::<Vec<_>>()
    };
    rig.add("local", "claude", std::slice::from_ref(&both));
    assert_eq!(fire(&["local", "project"]), ["both", "own"]);
    rig.add("global", "claude", &[both]);
    assert_eq!(fire(&["global", "local", "project"]), ["both", "", "own"]);

    // With another config folder, the agent does not load that global entry.
    send(rig.entry("local", "claude", "Stop").env("CLAUDE_CONFIG_DIR", rig.path("~/work")), &session("one")).exits(0);
    assert_eq!(rig.marks(), "both");
    rig.run(&["disable", "s", "--scope", "global"]).exits(0);
    assert_eq!(fire(&["local"]), ["both"]);
}

#[test]
fn a_guard_does_not_yield_to_a_copy_that_was_installed_during_the_session() {
    let guard = [marker("guard", "PreToolUse", "lane = 'safety'")];
    let rig = Rig::new("claude", &guard);
    rig.add("local", "claude", &guard);
    rig.write("~/transcript.jsonl", "");
    let mut call = shell("ls");
    call["transcript_path"] = json!(rig.path("~/transcript.jsonl"));
    let (now, hour) = (std::time::SystemTime::now(), std::time::Duration::from_secs(3600));
    for (installed_at, marks) in [(now - hour, ""), (now + hour, "guard")] {
        let record = std::fs::File::options().write(true).open(rig.path(".hookset/.local/s/record.json")).unwrap();
        record.set_modified(installed_at).unwrap();
        send(&mut rig.entry("project", "claude", "PreToolUse"), &call).exits(0);
        assert_eq!(rig.marks(), marks);
    }
}

#[test]
fn without_a_transcript_a_guard_goes_on_in_a_session_that_it_knew_before_the_copy() {
    let guard = [marker("guard", "PreToolUse", "lane = 'safety'")];
    let rig = Rig::new("claude", &guard);
    let marks = |session: &str| {
        let mut call = shell("ls");
        call["session_id"] = session.into();
        rig.fire("claude", "PreToolUse", &call).exits(0);
        rig.marks()
    };
    assert_eq!(marks("running"), "guard");
    // A file's time can lag behind the clock.
    std::thread::sleep(std::time::Duration::from_millis(50));
    rig.add("local", "claude", &guard);
    assert_eq!([marks("running"), marks("restarted")], ["guard", ""]);
}

#[test]
fn a_copy_does_not_stand_down_for_an_entry_that_is_not_in_effect() {
    type Harm = fn(&Rig);
    const CLAUDE: &str = "~/.claude/settings.json";
    fn remove(rig: &Rig, path: &str) {
        std::fs::remove_file(rig.path(path)).unwrap();
    }
    let cases: [(&str, &str, Harm); 11] = [
        ("claude", "Stop", |rig| rig.write(CLAUDE, "{}")),
        ("claude", "Stop", |rig| rig.edit(CLAUDE, "{", "{ // mine\n")),
        ("claude", "Stop", |rig| rig.edit(CLAUDE, "\"type\"", "\"async\": true, \"type\"")),
        ("claude", "Stop", |rig| rig.edit(CLAUDE, "\"Stop\"", "\"SubagentStop\"")),
        ("claude", "Stop", |rig| remove(rig, "~/.config/hookset/s/files/note")),
        ("claude", "Stop", |rig| {
            let record: Value = rig.read("~/.config/hookset/s/record.json").parse().unwrap();
            let runner = &record["dispatcher"].as_str().unwrap().replace(std::path::MAIN_SEPARATOR, SEPARATOR);
            for file in [CLAUDE, "~/.config/hookset/s/record.json"] {
                rig.write(file, rig.read(file).replace(runner, "/gone/hookset"));
            }
        }),
        ("copilot", "agentStop", |rig| remove(rig, "~/.copilot/hooks/s.json")),
        ("copilot", "agentStop", |rig| rig.edit("~/.copilot/hooks/s.json", "{", "{\"disableAllHooks\": true,")),
        ("cline", "TaskComplete", |rig| remove(rig, "~/Documents/Cline/Hooks/TaskComplete")),
        ("opencode", "Stop", |rig| remove(rig, "~/.config/opencode/plugins/s.hooks.js")),
        ("kiro", "Stop", |rig| rig.edit("~/.kiro/hooks/s.json", "\"trigger\"", "\"enabled\": false, \"trigger\"")),
    ];
    for (index, (harness, event, harm)) in cases.into_iter().enumerate() {
        let (rig, manifest) = (Rig::empty(), ["files = ['note']\n".to_owned(), marker("a", "Stop", "")]);
        std::fs::write(rig.root.join("note"), "").unwrap();
        rig.add("project", harness, &manifest);
        rig.add("global", harness, &manifest);
        let fire = || {
            let path = ".clinerules/hooks/TaskComplete";
            // Windows starts a script only through `sh`.
            let script =
                || if cfg!(unix) { rig.command(rig.path(path)) } else { rig.entry_command("cline", "project", path) };
            let mut entry = if harness == "cline" { script() } else { rig.entry("project", harness, event) };
            assert_silent(send(&mut entry, &session("one")));
            rig.marks()
        };
        assert_eq!(fire(), "", "{index}");
        harm(&rig);
        assert_eq!(fire(), "a", "{index}");
    }
}

#[test]
fn a_guard_yields_only_to_the_same_script_that_can_start() {
    let rig = Rig::empty();
    let manifest =
        ["files = ['guard', 'rules']\n".to_owned(), hook("a", "PreToolUse", "{{files}}/guard", "lane = 'safety'")];
    let install = |scope, guard: &str, rules: &str| {
        std::fs::write(rig.root.join("guard"), format!("#!/bin/sh\n{guard}\n")).unwrap();
        std::fs::write(rig.root.join("rules"), rules).unwrap();
        rig.add(scope, "claude", &manifest);
    };
    // Each call is from an agent that was started after the last install.
    let project_denies = || {
        let mut call = shell("ls");
        call["session_id"] = fastrand::u64(..).to_string().into();
        denial(rig.fire("claude", "PreToolUse", &call)).is_some()
    };
    let (by_rules, deny) = (". \"${0%/*}/rules\"", "echo no >&2; exit 2");
    install("project", by_rules, deny);
    for (guard, rules, is_same) in [("exit 0", deny, false), (by_rules, "exit 0", false), (by_rules, deny, true)] {
        install("global", guard, rules);
        assert_eq!(project_denies(), !is_same, "{guard} {rules}");
    }
    #[cfg(unix)] // Windows has no execute bit.
    {
        let not_executable = std::os::unix::fs::PermissionsExt::from_mode(0o644);
        std::fs::set_permissions(rig.path("~/.config/hookset/s/files/guard"), not_executable).unwrap();
        assert!(project_denies());
    }
}

#[test]
fn a_copy_does_not_yield_to_another_program_protocol_or_folder() {
    let marks = |rig: &Rig, agent| {
        assert_silent(rig.fire(agent, "Stop", &session("one")));
        rig.marks()
    };
    let manifest = ["program = 'tool'\n".to_owned(), hook("a", "Stop", "{{program}}", "")];
    let rig = Rig::empty();
    rig.program("tool", "mark tool");
    rig.add("project", "claude", &manifest);
    rig.add("global", "claude", &manifest);
    assert_eq!(marks(&rig, "claude"), "");
    rig.edit("~/.config/hookset/s/record.json", &format!("bin{SEPARATOR}tool"), &format!("bin{SEPARATOR}mark"));
    assert_eq!(marks(&rig, "claude"), "tool");

    let rig = Rig::new("claude", &[marker("a", "Stop", "")]);
    rig.add("global", "claude", &["speaks = 'gemini'\n".to_owned(), marker("a", "Stop", "")]);
    assert_eq!(marks(&rig, "claude"), "a");

    // Cursor starts a global hook in its own folder, where `check.sh` is another file.
    let manifest = ["speaks = 'cursor'\n".to_owned(), hook("a", "Stop", "sh check.sh", "")];
    let rig = Rig::new("claude", &manifest);
    rig.add("global", "claude", &manifest);
    rig.write("check.sh", "mark project");
    assert_eq!(marks(&rig, "claude"), "project");
}

#[test]
fn a_copy_stands_down_for_codexs_global_entry_only_once_that_is_approved() {
    use sha2::Digest;

    let rig = Rig::new("codex", &[marker("a", "Stop", "")]);
    rig.add("global", "codex", &[marker("a", "Stop", "")]);
    assert_silent(rig.fire("codex", "Stop", &session("one")));
    assert_eq!(rig.marks(), "a");

    let written = &rig.read("~/.codex/hooks.json").parse::<Value>().unwrap()["hooks"]["Stop"][0]["hooks"][0];
    let command = &written[if cfg!(windows) { "commandWindows" } else { "command" }];
    let handler = json!({ "async": false, "command": command, "timeout": written["timeout"], "type": "command" });
    let hash = sha2::Sha256::digest(json!({ "event_name": "stop", "hooks": [handler] }).to_string());
    let hash: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
    let key = format!("{}:stop:0:0", rig.path("~/.codex/hooks.json").display());
    rig.write("~/.codex/config.toml", format!("[hooks.state.'{key}']\ntrusted_hash = 'sha256:{hash}'\n"));
    assert_silent(rig.fire("codex", "Stop", &session("one")));
    assert_eq!(rig.marks(), "");
}

#[test]
fn devin_finds_the_project_of_claude_codes_entry_by_its_own_variable() {
    let rig = Rig::new("claude", &[hook("a", "PreToolUse", "echo no >&2; exit 2", "tools = 'shell'")]);
    let fire = |payload: Value| {
        let mut entry = rig.entry("project", "claude", "PreToolUse");
        send(entry.env_remove("CLAUDE_PROJECT_DIR").env("DEVIN_PROJECT_DIR", &rig.project), &payload)
    };
    assert_eq!(fire(json!({ "tool_name": "exec" })).json(), json!({ "decision": "block", "reason": "no" }));
    // A Claude Code that Devin started inherits the variable, and may have another project open.
    assert_eq!(denial(fire(json!({ "tool_name": "Bash", "transcript_path": "/t" })).says("names no project")), None);
}

#[test]
fn gooses_project_plugin_replaces_the_global_one_and_so_runs() {
    let rig = Rig::new("goose", &[marker("a", "Stop", "")]);
    rig.add("global", "goose", &[marker("a", "Stop", "")]);
    assert_silent(rig.fire("goose", "Stop", &session("one")));
    assert_eq!(rig.marks(), "a");
}

#[test]
fn copilot_is_answered_through_claude_codes_entry_until_it_has_its_own() {
    let hooks = [hook("a", "PreToolUse", "mark {{harness}}; echo no >&2; exit 2", "tools = 'shell'")];
    let rig = Rig::new("claude", &hooks);
    let borrowed =
        serde_json::from_str(include_str!("../../../fixtures/copilot/payloads-as-claude/PreToolUse.json")).unwrap();
    let in_copilot =
        |payload: &Value| send(rig.entry("project", "claude", "PreToolUse").env("COPILOT_CLI", "1"), payload);
    assert_eq!(in_copilot(&borrowed).json(), json!({ "permissionDecision": "deny", "permissionDecisionReason": "no" }));
    assert_eq!(rig.marks(), "copilot");

    rig.add("project", "copilot", &hooks);
    assert_silent(in_copilot(&borrowed));
    rig.fire("copilot", "preToolUse", &json!({ "toolName": "bash" })).says("deny");
    // A Claude Code that Copilot started inherits its variable.
    assert!(denial(in_copilot(&shell("ls"))).is_some());
    assert_eq!(rig.marks(), "copilot claude");

    std::fs::remove_file(rig.path(".github/hooks/s.json")).unwrap();
    assert_eq!(in_copilot(&borrowed).json()["permissionDecision"], "deny");
}

#[test]
fn copilot_gets_the_same_answers_through_claude_codes_entry_as_through_its_own() {
    for (event, reply, expected) in [
        (
            "UserPromptSubmit",
            json!({ "decision": "block", "reason": "no" }),
            json!({ "decision": "block", "reason": "no" }),
        ),
        (
            "PreToolUse",
            json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "updatedInput": { "command": "pwd" } } }),
            json!({ "modifiedArgs": { "command": "pwd" } }),
        ),
        (
            "PostToolUseFailure",
            json!({ "hookSpecificOutput": { "hookEventName": "PostToolUseFailure", "additionalContext": "note" } }),
            json!({ "additionalContext": "note" }),
        ),
    ] {
        let rig = Rig::new("claude", &[hook("a", event, &printing(reply), "")]);
        let mut payload = shell("ls");
        payload["timestamp"] = "2026-01-01T00:00:00.000Z".into();
        let answer = send(rig.entry("project", "claude", event).env("COPILOT_CLI", "1"), &payload);
        assert_eq!(answer.json(), expected, "{event}");
    }
}

#[test]
fn cursor_is_answered_through_claude_codes_entry_until_it_has_its_own() {
    let (rig, hooks) = (Rig::empty(), [hook("a", "Stop", "echo more >&2; exit 2", "")]);
    rig.add("global", "claude", &hooks);
    let stop = |count: u8| {
        let payload = json!({ "cursor_version": "3.28", "status": "completed", "loop_count": count });
        send(&mut rig.entry("global", "claude", "Stop"), &payload).exits(0).json()
    };
    assert_eq!([stop(0), stop(1)], [json!({ "followup_message": "more" }), json!({})]);
    rig.add("global", "cursor", &hooks);
    assert_eq!(stop(0), json!({}));
}

#[test]
fn a_pulled_record_runs_nothing_that_the_digest_does_not_cover() {
    let manifest = ["program = 'mark'\n".to_owned(), hook("a", "Stop", "{{program}} seen", "")];
    let rig = Rig::new("claude", &manifest);
    let (path, mut entry) = (".hookset/s/record.json", rig.entry("project", "claude", "Stop"));
    let approved: Value = serde_json::from_str(&rig.read(path)).unwrap();
    let hook = |event: &str| json!({ "id": "b", "event": event, "command": "mark pulled" });
    let seen = &approved["set"]["hooks"][0];
    let evil = rig.program("evil", "mark pulled");
    for (in_set, key, value, marks) in [
        (true, "hooks", json!([hook("Stop")]), ""),
        (true, "hooks", json!([seen, hook("Stop")]), ""),
        (true, "hooks", json!([seen, hook("signal:any")]), ""),
        (true, "program", json!("evil"), ""),
        (true, "speaks", json!("gemini"), ""),
        (true, "hooks", json!([seen, hook("SessionStart")]), "seen"),
        (false, "program", json!(evil), "seen"),
    ] {
        let mut pulled = approved.clone();
        (if in_set { &mut pulled["set"] } else { &mut pulled })[key] = value;
        rig.write(path, pulled.to_string());
        assert_silent(send(&mut entry, &session("one")));
        assert_eq!(rig.marks(), marks, "{}", pulled["set"]);
    }
    assert!(rig.log()[0].contains("digest"));
}

#[test]
fn a_pulled_local_record_cannot_swap_the_program() {
    let rig = Rig::empty();
    rig.add("local", "claude", &["program = 'mark'\n".to_owned(), hook("a", "Stop", "{{program}} seen", "")]);
    let mut entry = rig.entry("local", "claude", "Stop");
    assert_silent(send(&mut entry, &session("one")));
    rig.program("evil", "mark pulled");
    rig.edit(".hookset/.local/s/record.json", &format!("bin{SEPARATOR}mark"), &format!("bin{SEPARATOR}evil"));
    assert_silent(send(&mut entry, &session("one")));
    assert_eq!(rig.marks(), "seen");
}

#[test]
fn a_record_where_the_agent_has_gone_is_never_run() {
    let rig = Rig::new("claude", &[marker("project", "Stop", "")]);
    rig.add("global", "claude", &[marker("global", "Stop", "")]);
    rig.write(
        "clone/.hookset/s/record.json",
        rig.read(".hookset/s/record.json").replace("mark project", "mark nested"),
    );
    let (nested, payload) = (rig.path("clone"), json!({ "cwd": rig.path("clone") }));
    assert_silent(send(rig.entry("project", "claude", "Stop").current_dir(&nested), &payload));
    assert_silent(send(
        rig.entry("global", "claude", "Stop").current_dir(&nested).env("CLAUDE_PROJECT_DIR", &nested),
        &payload,
    ));
    assert_silent(send(rig.entry("project", "claude", "Stop").env("CLAUDE_PROJECT_DIR", &nested), &payload));
    assert_silent(send(rig.entry("project", "claude", "Stop").env_remove("CLAUDE_PROJECT_DIR"), &payload));
    let project = text_of(&rig.project);
    assert_silent(
        rig.run_with_input(&["run", "s", "--harness", "claude", "--event", "Stop", "--project", project], "{}"),
    );
    assert_eq!(rig.marks(), "project global");
}

#[test]
fn an_old_entry_of_a_disabled_set_and_an_entry_without_its_runner_do_nothing() {
    let rig = Rig::new("gemini", &[marker("a", "Stop", "")]);
    let mut entry = rig.entry("project", "gemini", "AfterAgent");
    let mut without = rig.entry("project", "gemini", "AfterAgent");
    assert_eq!(send(without.env("PATH", "/usr/bin:/bin"), &session("one")).exits(0).stdout, "{}\n");
    rig.run(&["disable", "s"]).exits(0);
    assert_eq!(send(&mut entry, &session("one")).exits(0).stdout, "{}\n");
    assert_eq!(rig.marks(), "");
}

#[test]
fn another_program_can_be_the_runner() {
    let rig = Rig::empty();
    rig.program("tool", "mark \"$1\"; shift; exec hookset run \"$@\"");
    rig.add(
        "project",
        "claude",
        &["program = 'tool'\nrunner = ['{{program}}', 'hook']\n".to_owned(), marker("a", "Stop", "")],
    );
    assert_silent(rig.fire("claude", "Stop", &session("one")));
    assert_eq!(rig.marks(), "hook a");
}
