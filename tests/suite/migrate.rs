//! `migrate`: what it writes, what it says and what the copies do.

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};

pub const CLAUDE: &str = ".claude/settings.json";

/// A config with one group.
pub fn grouped(event: &str, matcher: &str, handler: Value) -> String {
    let mut handler = handler;
    handler.as_object_mut().unwrap().entry("type").or_insert(json!("command"));
    json!({ "hooks": { event: [{ "matcher": matcher, "hooks": [handler] }] } }).to_string()
}

pub fn with(path: &str, config: impl ToString) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(path, config.to_string());
    sandbox
}

pub fn migrate(sandbox: &Sandbox, from: &str, to: &str, flags: &[&str]) -> Output {
    sandbox.run(&[&["migrate", "--from", from, "--to", to], flags].concat())
}

/// How the first hook fares in one target, as `fidelity: reason; reason`.
pub fn fate(sandbox: &Sandbox, from: &str, to: &str) -> String {
    let report = migrate(sandbox, from, to, &["--dry-run", "--json"]).json();
    let carried = &report["hooks"][0]["targets"][0];
    let reasons = carried["reasons"].as_array().unwrap_or_else(|| panic!("{report}"));
    let reasons: Vec<_> = reasons.iter().map(|reason| reason.as_str().unwrap()).collect();
    format!("{}: {}", carried["fidelity"].as_str().unwrap(), reasons.join("; "))
}

#[test]
fn a_copy_follows_its_source_and_leaves_no_trace() {
    let sandbox = with(CLAUDE, grouped("PreToolUse", "Bash", json!({ "command": "./guard.sh", "timeout": 10 })));
    sandbox.write(".gemini/settings.json", grouped("BeforeTool", "replace", json!({ "command": "their-own" })));
    let before = sandbox.tree();

    let dry = migrate(&sandbox, "claude", "gemini,codex", &["--dry-run"]).exits(0);
    assert!(dry.stdout.starts_with("diff --git") && dry.stderr.contains("guard (PreToolUse Bash"), "{dry:?}");
    sandbox.assert_tree(&before);

    migrate(&sandbox, "claude", "gemini,codex", &[]).exits(0).says("gemini: changed");
    assert_eq!(sandbox.tree()[CLAUDE], before[CLAUDE]);
    let gemini = sandbox.read(".gemini/settings.json");
    assert!(
        gemini.contains("their-own") && gemini.contains("^run_shell_command$") && gemini.contains("12000"),
        "{gemini}"
    );
    let copied = sandbox.tree();
    assert_eq!(migrate(&sandbox, "claude", "gemini", &["--json"]).exits(0).json()["changed"], false);
    sandbox.assert_tree(&copied);

    // A target that is not named again is brought up to date too.
    sandbox.write(CLAUDE, grouped("SessionEnd", "", json!({ "command": "./bye.sh" })));
    migrate(&sandbox, "claude", "gemini", &[]).exits(0);
    let codex = sandbox.read(".codex/hooks.json");
    assert!(codex.contains("SessionEnd") && !codex.contains("PreToolUse"), "{codex}");

    sandbox.write(CLAUDE, "{}");
    migrate(&sandbox, "claude", "gemini", &[]).exits(0).says("no hooks any more");
    sandbox.write(CLAUDE, before[CLAUDE].as_ref().unwrap());
    sandbox.assert_tree(&before);

    migrate(&sandbox, "claude", "all", &[]).exits(0);
    sandbox.run(&["uninstall", "from-claude"]).exits(0);
    sandbox.assert_tree(&before);
}

#[test]
fn a_copy_whose_source_has_changed_is_outdated_until_it_is_fixed() {
    for (scope, start) in [("project", ""), ("global", "~/")] {
        let (source, config) = (format!("{start}{CLAUDE}"), grouped("Stop", "", json!({ "command": "echo one" })));
        let sandbox = with(&source, &config);
        migrate(&sandbox, "claude", "gemini", &["--scope", scope]).exits(0);
        let is_outdated = || sandbox.run(&["check", "--json"]).stdout.contains(r#""outdated""#);
        assert!(!is_outdated(), "{scope}");

        sandbox.edit(&source, "echo one", "echo two");
        sandbox.run(&["check"]).exits(1).says("Claude Code's hooks have changed since they were copied");
        sandbox.run(&["check", "--fix"]);
        assert!(!is_outdated(), "{scope}");
        assert_eq!(migrate(&sandbox, "claude", "gemini", &["--json"]).json()["changed"], false, "{scope}");

        // Neither a mistake in the source nor its removal takes the copies away.
        let copies = sandbox.read(&format!("{start}.gemini/settings.json"));
        for (text, cause) in
            [("{,", "settings.json:1:2"), (&config.replace("Stop", "Stp"), "`Stp`"), ("{}", "are gone")]
        {
            sandbox.write(&source, text);
            sandbox.run(&["check"]).says(cause);
            sandbox.run(&["check", "--fix"]);
            assert_eq!(sandbox.read(&format!("{start}.gemini/settings.json")), copies, "{scope}: {text}");
        }
    }
}

#[test]
fn a_source_that_cannot_be_read_does_not_take_the_copies_away() {
    let sandbox = with(CLAUDE, grouped("PreToolUse", "Bash", json!({ "command": "guard" })));
    migrate(&sandbox, "claude", "gemini", &[]).exits(0);
    let sound = sandbox.read(CLAUDE);
    for (text, cause) in [
        ("{\"hooks\": ".to_owned(), "correct the file"),
        (sound.replace("]}}", "],}}"), "a trailing comma"),
        (sound.replace("\"hooks\":{", "\"parked\":{"), "hooks outside the `hooks` key"),
    ] {
        sandbox.write(CLAUDE, text);
        let before = sandbox.tree();
        migrate(&sandbox, "claude", "gemini", &[]).exits(2).says("settings.json:1:").says(cause);
        sandbox.assert_tree(&before);
    }
}

#[test]
fn a_mistake_that_hides_a_hook_is_an_error_and_its_copies_stay() {
    let sandbox = with(CLAUDE, grouped("PreToolUse", "Bash", json!({ "command": "guard" })));
    migrate(&sandbox, "claude", "gemini", &[]).exits(0);
    let group = json!({ "matcher": "Bash", "hooks": [{ "type": "command", "command": "guard" }] });
    let in_event = |item: Value| json!({ "hooks": { "PreToolUse": [item] } }).to_string();
    for text in [
        json!({ "hooks": [group] }).to_string(),
        json!({ "hooks": "guard" }).to_string(),
        json!({ "hooks": null }).to_string(),
        json!({ "hooks": { "PreToolUse": group } }).to_string(),
        json!({ "hooks": { "PreToolUze": [group] } }).to_string(),
        json!([{ "hooks": { "PreToolUse": [group] } }]).to_string(),
        in_event(json!([group])),
        in_event(json!({ "matcher": "Bash", "hooks": group["hooks"][0] })),
        in_event(json!({ "matcher": "Bash", "hooks": ["guard"] })),
        in_event(json!({ "matcher": "Bash", "hooks": [{ "type": "command", "command": ["guard"] }] })),
        in_event(group.clone()).replace("]}}", r#"]},"hooks":{}}"#),
        in_event(group.clone()).replace("]}}", r#"],"PreToolUse":[]}}"#),
        String::new(),
    ] {
        sandbox.write(CLAUDE, &text);
        let before = sandbox.tree();
        migrate(&sandbox, "claude", "gemini", &[]).exits(2).says("settings.json:1:").says("the copies stay");
        sandbox.assert_tree(&before);
    }

    // A mistake that hides no copied hook does not stand in the way.
    sandbox.write(CLAUDE, json!({ "hooks": { "PreToolUse": [group], "Stop": {} } }).to_string());
    migrate(&sandbox, "claude", "gemini", &[]).exits(0);
    sandbox.write(CLAUDE, json!({ "hooks": { "Stop": {} } }).to_string());
    migrate(&sandbox, "claude", "gemini", &["--force"]).exits(0);
    assert!(!sandbox.path(".gemini").exists());
}

#[test]
fn a_hook_that_was_pasted_from_a_plugin_is_named_and_not_copied() {
    let guard = |handler| grouped("PreToolUse", "Bash", handler);
    for (handler, variable) in [
        (json!({ "command": "python3 ${CLAUDE_PLUGIN_ROOT}/guard.py" }), "CLAUDE_PLUGIN_ROOT"),
        (json!({ "command": "guard --state \"$CLAUDE_PLUGIN_DATA\"" }), "CLAUDE_PLUGIN_DATA"),
        (json!({ "command": "node", "args": ["${extensionPath}/guard.js"] }), "extensionPath"),
    ] {
        let actual = fate(&with(CLAUDE, guard(handler)), "claude", "gemini");
        assert!(actual.starts_with(&format!("left-out: it uses ${{{variable}}}")), "{actual}");
    }
    let uses_root = guard(json!({ "command": "$CLAUDE_PLUGIN_ROOT/guard" }));
    for config in [
        guard(json!({ "command": "${CLAUDE_PLUGIN_ROOT:-.claude}/guard" })),
        guard(json!({ "command": "CLAUDE_PLUGIN_ROOT=.claude; $CLAUDE_PLUGIN_ROOT/guard" })),
    ] {
        assert!(fate(&with(CLAUDE, &config), "claude", "gemini").starts_with("changed"), "{config}");
    }
    // Only Claude Code reads its `env` setting, so the copy would lack the variable even though the original has it.
    let with_env = format!(r#"{{"env":{{"CLAUDE_PLUGIN_ROOT":".claude"}},{}"#, &uses_root[1..]);
    assert!(fate(&with(CLAUDE, with_env), "claude", "gemini").starts_with("left-out"));
}

#[test]
fn check_finds_an_imported_hook_whose_original_is_still_there() {
    let sandbox = with(CLAUDE, grouped("Stop", "", json!({ "command": "echo done" })));
    let manifest = "name = 's'\nspeaks = 'claude'\n[[hooks]]\nid = 'a'\nevent = 'Stop'\ncommand = 'echo done'\n";
    sandbox.install(manifest, &["--harness", "claude"]).says("the original of hook `a`, which therefore fires twice");
    sandbox.run(&["check"]).exits(1).says("settings.json:1:").says("fires twice");
    sandbox.edit(CLAUDE, "echo done", "echo other");
    assert!(!sandbox.run(&["check", "--json"]).stdout.contains("fires-twice"));
}

#[test]
fn a_hook_with_the_same_program_and_other_arguments_is_not_the_sets() {
    let sandbox = with(CLAUDE, grouped("Stop", "", json!({ "command": "echo", "args": ["theirs"] })));
    let before = sandbox.tree();
    let manifest =
        "name = 's'\n[[hooks]]\nid = 'a'\nevent = 'Stop'\ncommand = 'echo'\non.claude.extra.args = ['ours']\n";
    sandbox.install(manifest, &["--harness", "claude"]).exits(0);
    assert!(sandbox.read(CLAUDE).contains("ours"));
    assert_eq!(sandbox.install(manifest, &["--json"]).exits(0).json()["changed"], false);
    sandbox.run(&["check"]).exits(0);
    sandbox.run(&["uninstall", "s"]).exits(0);
    sandbox.assert_tree(&before);
}

#[test]
fn another_set_of_that_name_is_not_replaced() {
    let sandbox = with(CLAUDE, grouped("Stop", "", json!({ "command": "check" })));
    sandbox
        .install("name = 'mine'\n[[hooks]]\nid = 'a'\nevent = 'Stop'\ncommand = 'a'", &["--harness", "codex"])
        .exits(0);
    let before = sandbox.tree();
    migrate(&sandbox, "claude", "gemini", &["--name", "mine"]).exits(2).says("choose another name");
    migrate(&sandbox, "claude", "gemini", &["--name", "My Hooks"]).exits(2).says("not a valid name");
    migrate(&sandbox, "claude", "claude", &[]).exits(2).says("name another agent");
    sandbox.assert_tree(&before);
    migrate(&sandbox, "claude", "gemini", &["--name", "copied"]).exits(0).says("copied (project)");
}

#[test]
fn the_copy_goes_into_the_scope_of_the_source() {
    let sandbox = with("~/.claude/settings.json", grouped("Stop", "", json!({ "command": "global-check" })));
    migrate(&sandbox, "claude", "kimi-code", &[]).exits(0).says("from-claude (global)");
    assert!(sandbox.read("~/.kimi-code/config.toml").contains("from-claude"));

    sandbox.write(CLAUDE, grouped("Stop", "", json!({ "command": "check" })));
    migrate(&sandbox, "claude", "gemini", &[]).exits(2).says("several scopes: project, global");
    migrate(&sandbox, "claude", "kimi-code", &["--scope", "project"]).exits(2).says("Kimi Code has no project hooks");
    migrate(&sandbox, "gemini", "claude", &[]).exits(2).says("no hooks of its own");
}

#[test]
fn migrating_a_second_scope_does_not_call_the_first_copy_outdated() {
    let sandbox = with("~/.claude/settings.json", grouped("Stop", "", json!({ "command": "global-check" })));
    sandbox.write(CLAUDE, grouped("Stop", "", json!({ "command": "check" })));
    for scope in ["project", "global"] {
        let output = migrate(&sandbox, "claude", "gemini", &["--scope", scope]).exits(0).says("installed");
        assert!(!output.stderr.contains("also installed"), "{}", output.stderr);
    }
}

#[test]
fn what_needs_no_copy_is_skipped() {
    let sandbox = with(CLAUDE, grouped("PreToolUse", "Bash", json!({ "command": "guard" })));
    let before = sandbox.tree();
    migrate(&sandbox, "claude", "copilot,cursor", &[]).exits(0).says("Cursor already runs it");
    sandbox.assert_tree(&before);

    // A copy is not copied back.
    sandbox.write(".gemini/settings.json", grouped("AfterAgent", "", json!({ "command": "check" })));
    migrate(&sandbox, "claude", "gemini", &[]).exits(0);
    migrate(&sandbox, "gemini", "claude", &[]).exits(0).says("it belongs to the set `from-claude`");
    assert_eq!(sandbox.read(CLAUDE).matches("hook() {").count(), 1);

    // Copilot reads none of Claude Code's global hooks.
    let sandbox = with("~/.claude/settings.json", grouped("PostToolUse", "Read", json!({ "command": "check" })));
    assert_eq!(fate(&sandbox, "claude", "copilot"), "exact: ");
}

#[test]
fn every_difference_in_a_target_is_named() {
    let guard = |matcher| grouped("PreToolUse", matcher, json!({ "command": "guard" }));
    let flagged = |key: &str, value: Value| grouped("PreToolUse", "Bash", json!({ "command": "guard", key: value }));
    for (config, to, expected) in [
        (grouped("Stop", "", json!({ "command": "check" })), "codex", "changed: context alone no longer continues"),
        (guard("Read"), "gemini", "`read_many_files` can name files by a glob or a folder"),
        (guard(""), "gemini", "`read_many_files` can name files by a glob or a folder"),
        (grouped("PostToolUse", "Edit|MultiEdit|Write", json!({ "command": "fmt" })), "gemini", "exact: "),
        (grouped("PostToolUse", "Grep", json!({ "command": "log" })), "gemini", "exact: "),
        (
            guard("Bash"),
            "gemini",
            "changed: Gemini CLI cannot ask the user, so `ask` denies; Gemini CLI reads no context",
        ),
        (guard("Bash|Read"), "codex", "changed: Codex has no read tool"),
        (guard("Bash|TodoWrite"), "codex", "in place of `TodoWrite`"),
        (guard("Bash|mcp__.*__delete.*"), "codex", "only for the common built-in tools that match `mcp__.*__delete.*`"),
        (guard("Edit"), "qwen", "it also runs for `notebook_edit`"),
        (guard("Write"), "codex", "left-out: Codex has one tool for write and edit"),
        (guard("TodoWrite"), "gemini", "left-out: its matcher `TodoWrite` names no tool"),
        (guard("^(?!Read)"), "gemini", "left-out: hookset cannot read its matcher"),
        (guard("mcp__github__.*"), "antigravity", "changed: Antigravity reads no context here"),
        (flagged("if", json!("Bash(git *)")), "gemini", "left-out: no other agent can apply its `if`"),
        (
            grouped("Stop", "", json!({ "command": "x", "onFailure": "block" })),
            "gemini",
            "a crash or a time-out no longer blocks",
        ),
        (flagged("async", json!(true)), "gemini", "nothing that it prints reaches the agent"),
        (flagged("args", json!(["-x"])), "copilot", "Copilot CLI may ignore its `args`"),
        (flagged("novel", json!(1)), "gemini", "its `novel` key is not carried"),
        (
            grouped("Stop", "", json!({ "type": "prompt", "prompt": "Done?" })),
            "gemini",
            "left-out: its type is `prompt`",
        ),
        (
            grouped("Stop", "", json!({ "type": "http", "url": "http://x.test" })),
            "gemini",
            "left-out: its type is `http`",
        ),
        (grouped("Setup", "", json!({ "command": "x" })), "gemini", "left-out: only Claude Code has the Setup event"),
        (grouped("SubagentStop", "", json!({ "command": "x" })), "gemini", "left-out: Gemini CLI has no SubagentStop"),
        (grouped("SubagentStop", "Plan", json!({ "command": "x" })), "codex", "Codex may have other names for Plan"),
        (grouped("PreCompact", "", json!({ "command": "x" })), "codex", "changed: it cannot block"),
        (
            grouped("SessionStart", "startup|compact", json!({ "command": "x" })),
            "gemini",
            "no such event for `compact`",
        ),
        (grouped("SessionStart", "", json!({ "command": "x" })), "crush", "at a session's first PreToolUse"),
        (grouped("SessionEnd", "", json!({ "command": "x", "timeout": 20 })), "codex", "waits at most 3s, not 20s"),
    ] {
        let actual = fate(&with(CLAUDE, &config), "claude", to);
        assert!(actual.contains(expected), "{config} in {to}: {actual}");
    }
}

#[test]
fn a_reply_that_only_the_source_obeys_is_named() {
    let command = json!({ "command": "guard" });
    let flat = |event: &str| json!({ "version": 1, "hooks": { event: [command] } }).to_string();
    let action = json!({ "type": "command", "command": "guard" });
    let kiro = |event: &str| json!({ "version": "v1", "hooks": [{ "trigger": event, "action": action }] }).to_string();
    let (gemini, codex, cursor) = (".gemini/settings.json", ".codex/hooks.json", ".cursor/hooks.json");
    let withheld = "a refusal does not keep the tool's result from the model";
    for (from, path, config, to, expected) in [
        ("gemini", gemini, grouped("AfterTool", "", command.clone()), "claude", withheld),
        ("codex", codex, grouped("PostToolUse", "", command.clone()), "claude", withheld),
        ("cline", ".cline/hooks/UserPromptSubmit", String::new(), "goose", "it cannot block"),
        ("cline", ".cline/hooks/TaskStart", String::new(), "claude", "it cannot block"),
        ("cline", ".cline/hooks/PreToolUse", String::new(), "goose", "no context or new tool input"),
        ("copilot", ".github/hooks/a.json", flat("subagentStop"), "droid", "cannot keep"),
        ("cursor", cursor, flat("preToolUse"), "claude", "output that is not JSON no longer blocks"),
        ("cursor", cursor, flat("beforeShellExecution"), "claude", "output that is not JSON no longer blocks"),
        ("kiro", ".kiro/hooks/a.json", kiro("PreToolUse"), "claude", "only exit code 2 blocks"),
        ("kiro", ".kiro/hooks/a.json", kiro("Stop"), "claude", "exact: "),
    ] {
        let actual = fate(&with(path, &config), from, to);
        assert!(actual.contains(expected), "{path} {config} in {to}: {actual}");
    }
}

#[test]
fn absolute_paths_and_twins_are_pointed_out() {
    let sandbox = with(CLAUDE, grouped("Stop", "", json!({ "command": "sh /opt/me/check.sh 2>/dev/null" })));
    sandbox.write(".codex/hooks.json", sandbox.read(CLAUDE));
    migrate(&sandbox, "claude", "codex", &[]).exits(0).says("absolute path /opt/me/check.sh").says("may run twice");
}

mod copies {
    use super::*;
    use crate::sandbox::HOOKSET;

    /// Runs the only entry that Claude Code has for an event, as Claude Code would.
    fn fire_in_claude(sandbox: &Sandbox, event: &str, mut payload: Value) -> String {
        let config: Value = serde_json::from_str(&sandbox.read(CLAUDE)).unwrap();
        let command = config["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
        if !sandbox.bin.join(std::path::Path::new(HOOKSET).file_name().unwrap()).exists() {
            sandbox.add_hookset();
        }
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!("s");
        let mut shell = sandbox.command("sh");
        shell.args(["-c", command]).env("CLAUDE_PROJECT_DIR", &sandbox.project);
        Output::of(&mut shell, payload.to_string().as_bytes()).exits(0).stdout
    }

    fn bash(command: &str) -> Value {
        json!({ "tool_name": "Bash", "tool_input": { "command": command } })
    }

    #[test]
    fn a_guard_keeps_its_protocol_and_denies() {
        let flat = |event: &str, handler: Value| json!({ "version": 1, "hooks": { event: [handler] } }).to_string();
        let guard = |sign: &str, reply: &str| format!("if grep -q '{sign}'; then echo '{reply}'; fi");
        let gemini = guard(
            r#"rm -rf.*"run_shell_command"\|"run_shell_command".*rm -rf"#,
            r#"{"decision":"deny","reason":"No."}"#,
        );
        let cursor = guard(r#"},.*"command":"rm -rf"#, r#"{"permission":"deny","agent_message":"No."}"#);
        let copilot = guard("toolArgs.*rm -rf", r#"{"permissionDecision":"deny","permissionDecisionReason":"No."}"#);
        for (from, text) in [("gemini", gemini), ("cursor", cursor), ("copilot", copilot)] {
            let sandbox = Sandbox::new();
            let command = sandbox.posix_command(&text);
            let (path, config) = match from {
                "gemini" => (".gemini/settings.json", grouped("BeforeTool", "shell", json!({ "command": command }))),
                "cursor" => (".cursor/hooks.json", flat("beforeShellExecution", json!({ "command": command }))),
                _ => (".github/hooks/a.json", flat("preToolUse", json!({ "type": "command", "bash": text }))),
            };
            sandbox.write(path, config);
            migrate(&sandbox, from, "claude", &[]).exits(0);
            let answer = fire_in_claude(&sandbox, "PreToolUse", bash("rm -rf x"));
            assert!(answer.contains(r#""permissionDecision":"deny""#) && answer.contains("No."), "{from}: {answer}");
            assert_eq!(fire_in_claude(&sandbox, "PreToolUse", bash("ls")), "", "{from}");
        }
    }

    #[test]
    fn an_agent_that_borrows_the_copy_runs_only_its_original() {
        let sandbox = Sandbox::new();
        let handler = json!({ "command": sandbox.posix_command("echo x >>ran") });
        sandbox.write(".cursor/hooks.json", json!({ "version": 1, "hooks": { "stop": [handler] } }).to_string());
        migrate(&sandbox, "cursor", "claude", &[]).exits(0);
        fire_in_claude(&sandbox, "Stop", json!({ "cursor_version": "2", "status": "completed" }));
        assert!(!sandbox.path("ran").exists());
        fire_in_claude(&sandbox, "Stop", json!({ "stop_hook_active": false }));
        assert_eq!(sandbox.read("ran"), "x\n");
    }

    #[test]
    fn arguments_variables_and_folders_arrive_as_text() {
        let odd = "{{project}} {{!files}} {{{program}}} $HOME `id` 'a' \"b\" \\ é\r\n#";
        // The `sh` of Git for Windows drops a carriage return from the text of a command.
        let odd = &if cfg!(windows) { odd.replace('\r', "") } else { odd.to_owned() };
        let script = r#"printf '%s|%s|%s' "$1" "$ODD" "${PWD##*/}" >"$CLAUDE_PROJECT_DIR/seen""#;
        let program = json!({ "type": "command", "exec": "sh", "args": ["-c", script, "sh", odd] });
        let text = json!({ "type": "command", "bash": format!("set -- {}; {script}", shlex::try_quote(odd).unwrap()) });
        for (mut handler, is_dressed) in
            [(program.clone(), false), (program, true), (text.clone(), false), (text, true)]
        {
            if is_dressed {
                (handler["env"], handler["cwd"]) = (json!({ "ODD": odd }), json!("it's {{event}}"));
            }
            let sandbox = with(".github/hooks/a.json", json!({ "version": 1, "hooks": { "agentStop": [handler] } }));
            sandbox.write("it's {{event}}/file", "");
            migrate(&sandbox, "copilot", "claude", &[]).exits(0);
            fire_in_claude(&sandbox, "Stop", json!({}));
            let expected =
                if is_dressed { format!("{odd}|{odd}|it's {{{{event}}}}") } else { format!("{odd}||my projé") };
            assert_eq!(sandbox.read("seen"), expected);
        }
    }

    #[test]
    fn a_plugin_finds_its_own_files() {
        let command = r#"cat '${PLUGIN_ROOT}/note' "$PLUGIN_ROOT/note" >seen"#;
        let sandbox = with(".agents/plugins/tidy/hooks/hooks.json", grouped("Stop", "", json!({ "command": command })));
        sandbox.write(".agents/plugins/tidy/note", "x");
        migrate(&sandbox, "goose", "claude", &[]).exits(0);
        fire_in_claude(&sandbox, "Stop", json!({}));
        assert_eq!(sandbox.read("seen"), "xx");

        let sandbox =
            with(".agents/plugins/tidy/hooks.json", json!({ "tidy": { "Stop": [{ "command": "echo x >seen" }] } }));
        migrate(&sandbox, "antigravity", "claude", &[]).exits(0);
        fire_in_claude(&sandbox, "Stop", json!({}));
        assert_eq!(sandbox.read(".agents/plugins/tidy/seen"), "x\n");
    }

    #[test]
    fn the_source_is_not_changed_through_a_link() {
        let sandbox = with(CLAUDE, grouped("Stop", "", json!({ "command": "check" })));
        crate::sandbox::symlink(".claude", sandbox.path(".qwen")).unwrap();
        let before = sandbox.tree();
        migrate(&sandbox, "claude", "qwen", &[]).exits(2).says("linked to the source's");
        sandbox.assert_tree(&before);
    }

    #[test]
    #[cfg(unix)] // The switch is the execute bit.
    fn a_script_in_a_slot_is_a_hook_until_it_is_switched_off() {
        let sandbox = with(".clinerules/hooks/PostToolUse", "#!/bin/sh\n");
        let guard = r#"grep -q 'run_commands.*rm -rf' && echo '{"cancel":true,"errorMessage":"No."}'"#;
        std::fs::rename(sandbox.program("guard", guard), sandbox.path(".clinerules/hooks/PreToolUse")).unwrap();
        migrate(&sandbox, "cline", "claude", &[]).exits(0).says("not executable");
        assert!(fire_in_claude(&sandbox, "PreToolUse", bash("rm -rf x")).contains(r#""deny""#));
        assert!(!sandbox.read(CLAUDE).contains("PostToolUse"));
    }

    /// On Unix, makes `ran` a named pipe. A hook that writes to it cannot end before the test reads it, so the entry can
    /// answer only if it does not wait for the hook.
    fn with_pipe(sandbox: Sandbox) -> Sandbox {
        if cfg!(unix) {
            Output::of(sandbox.command("mkfifo").arg("ran"), b"").exits(0);
        }
        sandbox
    }

    #[test]
    fn a_hook_that_could_not_block_does_not_start_to() {
        let handler = json!({ "command": "echo x >ran; exit 2", "async": true });
        let sandbox = with_pipe(with(".codex/hooks.json", grouped("PreToolUse", "Bash", handler)));
        migrate(&sandbox, "codex", "claude", &[]).exits(0);
        assert_eq!(fire_in_claude(&sandbox, "PreToolUse", bash("ls")), "");
        assert_eq!(sandbox.wait_for("ran"), "x\n");
    }

    #[test]
    fn a_hook_whose_answer_was_not_waited_for_approves_nothing() {
        let allow = r#"echo x >ran; echo '{"hookSpecificOutput":{"decision":{"behavior":"allow"}}}'"#;
        let handler = json!({ "command": allow, "async": true });
        let sandbox = with_pipe(with(".codex/hooks.json", grouped("PermissionRequest", "Bash", handler)));
        migrate(&sandbox, "codex", "claude", &[]).exits(0).says("it runs in the background");
        assert_eq!(fire_in_claude(&sandbox, "PermissionRequest", bash("ls")), "");
        assert_eq!(sandbox.wait_for("ran"), "x\n");
    }

    #[test]
    fn a_refusal_that_the_source_may_obey_is_carried() {
        let deny = json!({ "bash": r#"echo '{"behavior":"deny","message":"No."}'"# });
        let copilot = json!({ "version": 1, "hooks": { "permissionRequest": [deny] } }).to_string();
        let cline = r#"echo '{"cancel":true,"errorMessage":"No."}'"#.to_owned();
        for (from, path, config, event, expected) in [
            ("copilot", ".github/hooks/a.json", copilot, "PermissionRequest", r#""behavior":"deny","message":"No.""#),
            ("cline", ".cline/hooks/UserPromptSubmit", cline, "UserPromptSubmit", r#""block","reason":"No.""#),
        ] {
            let sandbox = with(path, config);
            migrate(&sandbox, from, "claude", &[]).exits(0);
            let answer = fire_in_claude(&sandbox, event, bash("ls"));
            assert!(answer.contains(expected), "{from}: {answer}");
        }
    }
}
