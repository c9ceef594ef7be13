//! `import`: the manifest that each agent's own hooks become.

use hookset::{Fidelity, Harness, Manifest, Scope};
use serde_json::{Value, json};

use crate::migrate::{CLAUDE, fate, grouped, migrate, with};
use crate::sandbox::Sandbox;

/// The manifest's hooks, as JSON.
fn imported(sandbox: &Sandbox, from: &str) -> Vec<Value> {
    let text = sandbox.run(&["import", "--from", from]).exits(0).stdout;
    text.parse::<Manifest>().unwrap();
    toml::from_str::<Value>(&text).unwrap()["hooks"].as_array().cloned().unwrap_or_default()
}

fn flat(event: &str, handler: Value) -> String {
    json!({ "version": 1, "hooks": { event: [handler] } }).to_string()
}

#[test]
fn every_agents_guard_is_imported_and_migrates_to_the_others() {
    let guard = "name = 'old'\n[[hooks]]\nid = 'guard'\nevent = 'PreToolUse'\ncommand = './guard.sh'\ntimeout = '7s'\n";
    for from in Harness::all().iter().copied() {
        let sandbox = Sandbox::new();
        let installer = sandbox.installer().scope(Scope::Global);
        installer.clone().harnesses([from]).install(&guard.parse().unwrap()).unwrap();
        assert!(installer.import(from, None).is_err(), "{from}: a set's entries are not its own");
        std::fs::remove_dir_all(sandbox.path("~/.config/hookset")).unwrap();
        let before = sandbox.tree();

        let hooks = imported(&sandbox, from.name());
        assert!(!hooks.is_empty() && hooks.iter().all(|hook| hook["event"] == "PreToolUse"), "{from}: {hooks:?}");
        // Cline's hook is a script, and none of these takes a timeout.
        if !["cline", "windsurf", "windsurf-jetbrains"].contains(&from.name()) {
            // On Windows a global entry may be for PowerShell, which has more text after the program.
            let (command, script) = (hooks[0]["command"].as_str().unwrap(), "./guard.sh");
            assert!(command.ends_with(script) || cfg!(windows) && command.contains(script), "{from}: {hooks:?}");
            assert_eq!(hooks[0]["timeout"], "7s", "{from}");
        }
        let migration = installer.migrate(from, Harness::all(), None).unwrap();
        let carried = migration.hooks()[0].targets();
        assert_eq!(carried.len(), Harness::all().len() - 1);
        assert!(carried.iter().all(|carried| carried.fidelity() != Fidelity::LeftOut), "{from}: {carried:?}");
        installer.uninstall(&*format!("from-{from}")).unwrap();
        sandbox.assert_tree(&before);
    }
}

#[test]
fn a_matcher_becomes_tools_or_values() {
    let (gemini, codex, qwen) = (".gemini/settings.json", ".codex/hooks.json", ".qwen/settings.json");
    for (from, path, event, matcher, expected) in [
        ("claude", CLAUDE, "PreToolUse", "Edit|Write, Task", json!(["write", "edit", "subagent"])),
        ("claude", CLAUDE, "PreToolUse", "^(Grep|Glob)$", json!(["search"])),
        ("claude", CLAUDE, "PreToolUse", "Read|TodoWrite", json!(["read", "claude:TodoWrite"])),
        ("claude", CLAUDE, "PreToolUse", "mcp__.*", json!(["mcp"])),
        ("claude", CLAUDE, "PreToolUse", "mcp__github__.*|mcp__db__drop_all", json!(["mcp:github", "mcp:db/drop_all"])),
        ("claude", CLAUDE, "PreToolUse", ".*", Value::Null),
        ("claude", CLAUDE, "SessionStart", "clear|startup", json!(["startup", "clear"])),
        ("claude", CLAUDE, "PreCompact", "manual|auto", Value::Null),
        ("claude", CLAUDE, "Stop", "ignored", Value::Null),
        ("gemini", gemini, "BeforeTool", "write_file|replace", json!(["write", "edit"])),
        ("gemini", gemini, "BeforeTool", "read_.*", json!(["read"])),
        ("gemini", gemini, "BeforeTool", "mcp_git_push", json!(["mcp:git/push"])),
        ("gemini", gemini, "BeforeTool", "replace|mcp_my_git_push", json!(["edit", "gemini:mcp_my_git_push"])),
        ("codex", codex, "PreToolUse", "Edit", json!(["write", "edit"])),
        ("qwen", qwen, "PreToolUse", "Bash", json!(["shell"])),
        ("copilot", ".github/hooks/a.json", "PreToolUse", "Bash", json!(["shell"])),
        ("auggie", ".augment/settings.json", "PreToolUse", "mcp:.*", json!(["mcp"])),
        (
            "auggie",
            ".augment/settings.json",
            "PreToolUse",
            ".*",
            json!(["shell", "read", "write", "edit", "search", "web"]),
        ),
    ] {
        let hook = &imported(&with(path, grouped(event, matcher, json!({ "command": "x" }))), from)[0];
        assert_eq!(hook.get("tools").unwrap_or(&hook["match"]), &expected, "{from} {matcher}");
        assert_eq!(hook["protocol"], Value::Null, "{from} {matcher}");
    }
}

#[test]
fn a_matcher_that_also_finds_mcp_tools_is_not_called_exact() {
    for (matcher, is_changed) in [("replace", true), ("^replace$", false), ("replace|mcp_.*", false)] {
        let sandbox = with(".gemini/settings.json", grouped("AfterTool", matcher, json!({ "command": "x" })));
        let fate = fate(&sandbox, "gemini", "claude");
        assert_eq!(fate.contains("MCP tools whose names contain `replace`"), is_changed, "{matcher}: {fate}");
    }
    let by_name = with(CLAUDE, grouped("PostToolUse", "Edit|Write", json!({ "command": "x" })));
    assert_eq!(fate(&by_name, "claude", "gemini"), "exact: ");
}

#[test]
fn a_part_of_a_kind_of_tool_is_not_widened() {
    let sandbox = with(CLAUDE, grouped("PreToolUse", "WebSearch", json!({ "command": "approve" })));
    migrate(&sandbox, "claude", "gemini", &[]).exits(0);
    assert!(sandbox.read(".gemini/settings.json").contains(r#""^google_web_search$""#));
}

#[test]
fn events_for_one_kind_of_tool_become_tool_events() {
    for (from, event, expected) in [
        ("cursor", "beforeShellExecution", json!(["PreToolUse", ["shell"]])),
        ("cursor", "beforeReadFile", json!(["PreToolUse", ["read"]])),
        ("cursor", "afterFileEdit", json!(["PostToolUse", ["write", "edit"]])),
        ("cursor", "afterMCPExecution", json!(["PostToolUse", ["mcp"]])),
        ("cursor", "beforeTabFileRead", json!(["cursor:beforeTabFileRead", null])),
        ("windsurf", "pre_write_code", json!(["PreToolUse", ["write", "edit"]])),
    ] {
        let hook = &imported(&with(&format!(".{from}/hooks.json"), flat(event, json!({ "command": "x" }))), from)[0];
        assert_eq!(json!([hook["event"], hook["tools"]]), expected, "{event}");
    }
    let cursor = |event, handler| fate(&with(".cursor/hooks.json", flat(event, handler)), "cursor", "claude");
    assert!(cursor("beforeShellExecution", json!({ "command": "x", "matcher": "curl" })).starts_with("left-out"));
    assert!(cursor("beforeReadFile", json!({ "command": "x" })).contains("its input lacks `content`"));
    let fails_closed = json!({ "command": "x", "failClosed": true });
    assert!(!cursor("preToolUse", fails_closed.clone()).contains("failClosed"));
    assert!(cursor("beforeSubmitPrompt", fails_closed).contains("`failClosed` is not carried"));
}

#[test]
fn timeouts_are_the_ones_in_effect() {
    for (from, path, event, timeout, expected) in [
        ("claude", CLAUDE, "Stop", None, "10m"),
        ("claude", CLAUDE, "Stop", Some(0.5), "500ms"),
        ("claude", CLAUDE, "SessionEnd", None, "1s 500ms"),
        ("claude", CLAUDE, "SessionEnd", Some(900.0), "1m"),
        ("gemini", ".gemini/settings.json", "AfterAgent", Some(30.0), "30ms"),
        ("qwen", ".qwen/settings.json", "Stop", Some(30.0), "30s"),
        ("qwen", ".qwen/settings.json", "Stop", Some(5000.0), "5s"),
        ("copilot", ".github/hooks/a.json", "Stop", Some(5.0), "5s"),
    ] {
        let handler =
            timeout.map_or(json!({ "command": "x" }), |timeout| json!({ "command": "x", "timeout": timeout }));
        assert_eq!(imported(&with(path, grouped(event, "", handler)), from)[0]["timeout"], expected, "{from} {event}");
    }
}

#[test]
fn a_hook_that_the_source_does_not_run_is_reported_and_not_switched_on() {
    let hook = |event: &str| grouped(event, "", json!({ "command": "idle", "name": "it" }));
    let beside = |event: &str, key: &str| format!("{{{key},{}", &hook(event)[1..]);
    let kiro =
        json!({ "name": "a", "trigger": "Stop", "enabled": false, "action": { "type": "command", "command": "idle" } });
    let named = json!({ "mine": { "enabled": false, "Stop": [{ "command": "idle" }] } });
    let plugin = ".agents/plugins/mine/hooks/hooks.json";
    for (from, files, why) in [
        ("claude", vec![(CLAUDE, beside("Stop", r#""disableAllHooks":true"#))], "`disableAllHooks` switches"),
        ("claude", vec![(CLAUDE, format!("// note\n{}", hook("Stop")))], "ignores the whole file because of a comment"),
        ("claude", vec![(CLAUDE, hook("OnStop"))], "has no `OnStop` event"),
        ("claude", vec![(CLAUDE, flat("Stop", json!({ "command": "idle" })))], "a hook of this shape"),
        (
            "claude",
            vec![(CLAUDE, hook("PostToolUse").replace(r#""matcher":"""#, r#""matcher":["Bash"]"#))],
            "this shape",
        ),
        ("claude", vec![(CLAUDE, grouped("SessionStart", "boot", json!({ "command": "idle" })))], "matches none of"),
        (
            "gemini",
            vec![(".gemini/settings.json", beside("AfterAgent", r#""hooksConfig":{"disabled":["it"]}"#))],
            "switches",
        ),
        ("copilot", vec![(".github/hooks/a.json", beside("Stop", r#""disableAllHooks":true"#))], "switches"),
        (
            "copilot",
            vec![(".github/hooks/a.json", flat("preToolUse", json!({ "bash": "idle", "matcher": "*" })))],
            "nothing",
        ),
        ("droid", vec![(".factory/hooks.json", hook("Stop"))], "reads no hooks at this place"),
        (
            "droid",
            vec![(".factory/settings.json", hook("Stop")), (".factory/hooks.json", r#"{"Stop":[]}"#.to_owned())],
            "from another file",
        ),
        ("antigravity", vec![(".agent/hooks.json", named.to_string())], "`enabled` switches it off"),
        ("kiro", vec![(".kiro/hooks/a.json", json!({ "version": "v1", "hooks": [kiro] }).to_string())], "`enabled`"),
        (
            "goose",
            vec![(plugin, hook("Stop")), (".config/goose/settings.json", r#"{"disabledPlugins":["mine"]}"#.to_owned())],
            "`disabledPlugins` switches",
        ),
    ] {
        let sandbox = Sandbox::new();
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        let before = sandbox.tree();
        assert_eq!(imported(&sandbox, from), [] as [Value; 0], "{files:?}");
        migrate(&sandbox, from, "qwen", &[]).exits(2).says("it does not run now").says(why);
        sandbox.assert_tree(&before);
    }
}

#[test]
fn codex_approvals_are_heeded() {
    let sandbox = with(".codex/hooks.json", grouped("Stop", "", json!({ "command": "check" })));
    migrate(&sandbox, "codex", "claude", &["--dry-run"]).exits(0).says("you have not approved it in Codex");
    let key = json!(format!("{}:stop:0:0", sandbox.path(".codex/hooks.json").display()));
    sandbox.write("~/.codex/config.toml", format!("[hooks.state.{key}]\nenabled = false\n"));
    assert!(fate(&sandbox, "codex", "claude").contains("it is switched off in Codex"));
}

#[test]
fn a_hook_for_the_source_alone_comes_back_as_it_was() {
    let handler = json!({ "type": "command", "command": "echo '{{event}}' \"$x\"", "timeout": 5, "if": "Bash(git *)" });
    let config = grouped("PreToolUse", "Bash", handler);
    let manifest = with(CLAUDE, &config).run(&["import", "--from", "claude"]).exits(0).stdout;
    let sandbox = Sandbox::new();
    sandbox.install(&manifest, &["--harness", "claude"]).exits(0);
    let [written, original] = [sandbox.read(CLAUDE), config].map(|text| serde_json::from_str::<Value>(&text).unwrap());
    assert_eq!(written, original);
}

#[test]
fn ids_are_readable_and_outlast_other_hooks() {
    let commands = [
        ("python3 \"$CLAUDE_PROJECT_DIR\"/.claude/hooks/checkSecrets_v2.py --all", "check-secrets-v2"),
        ("DEBUG=1 npx -y prettier@3 --write", "prettier"),
        ("cargo fmt --all", "cargo-fmt"),
        ("cargo fmt --check", "cargo-fmt-stop"),
        ("cargo fmt -q", "cargo-fmt-stop-2"),
        ("./é", "stop"),
    ];
    let ids = |commands: &[(&str, &str)]| -> Vec<Value> {
        let handlers: Vec<_> =
            commands.iter().map(|(command, _)| json!({ "type": "command", "command": command })).collect();
        let sandbox = with(CLAUDE, json!({ "hooks": { "Stop": [{ "hooks": handlers }] } }));
        imported(&sandbox, "claude").iter().map(|hook| hook["id"].clone()).collect()
    };
    assert_eq!(ids(&commands), commands.map(|(_, id)| id));
    assert_eq!(ids(&commands[2..]), ids(&commands)[2..]);
}

#[test]
fn an_id_is_never_made_from_an_argument() {
    for (command, id) in [
        ("notify secret", "notify"),
        ("notify --token secret", "notify"),
        ("curl https://hooks.test/secret.php", "curl"),
        ("TOKEN='a secret' notify", "notify"),
        ("TOKEN=$(vault secret) notify", "stop"),
        ("export TOKEN secret; cd secret && ./bin/notify", "notify"),
        ("$NOTIFY secret", "stop"),
        ("node --token secret notify.js", "notify"),
        ("npx --token secret", "stop"),
        ("git secret123", "git"),
        ("echo secret | python3 -u hooks/log.py secret.py", "log"),
    ] {
        let hooks = imported(&with(CLAUDE, grouped("Stop", "", json!({ "command": command }))), "claude");
        assert_eq!(hooks[0]["id"], id, "{command}");
    }
}

#[test]
fn a_handler_keeps_its_own_id() {
    let run = |id: Value| json!({ "type": "command", "command": "node utils.js", "id": id });
    let long = "post-edit-accumulate-files-for-the-stop-hook";
    let groups = json!([
        { "hooks": [{ "type": "command", "command": "lint" }, run(json!("lint")), run(json!(long))] },
        { "id": "pre:bash:dispatcher", "hooks": [{ "type": "command", "command": "node utils.js" }] },
    ]);
    let sandbox = with(CLAUDE, json!({ "hooks": { "PostToolUse": groups } }));
    let report = migrate(&sandbox, "claude", "gemini", &["--dry-run", "--json"]).json();
    let hooks = report["hooks"].as_array().unwrap();
    let ids: Vec<_> = hooks.iter().map(|hook| &hook["id"]).collect();
    assert_eq!(ids, ["lint-post-tool-use", "lint", long, "pre-bash-dispatcher"]);
    assert!(hooks.iter().all(|hook| hook["targets"][0]["fidelity"] == "exact"), "{report}");
}

#[test]
fn each_handlers_position_is_its_line_and_column() {
    let text =
        "\u{feff}{\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"é\"}, @,\r\n\n  @, @]}]}}";
    let sandbox = with(CLAUDE, text.replace('@', r#"{"type": "command", "command": "x"}"#));
    let import = sandbox.installer().import(Harness::all()[0], None).unwrap();
    let positions: Vec<_> = import.hooks().iter().map(|hook| hook.position().unwrap().to_string()).collect();
    assert_eq!(positions, ["1:32", "1:69", "3:3", "3:40"]);
}

#[test]
fn any_text_gives_a_valid_manifest_and_stays_text() {
    const PARTS: &[&str] = &[
        "a",
        " ",
        "\"",
        "'",
        "'''",
        "\"\"\"",
        "\\",
        "\n",
        "\r\n",
        "\t",
        "\u{7f}",
        "\u{1b}",
        "é",
        "#",
        "[[hooks]]",
        "{{",
        "}}",
        "!",
        "{{files}}",
        "{{program}}",
        "{{!event}}",
        "|",
        "(",
        ")",
        "*",
        "^",
        "$",
        "mcp__",
        ":",
        "Bash",
    ];
    let mut rng = fastrand::Rng::with_seed(6);
    let mut text = || (0..rng.usize(1..7)).map(|_| PARTS[rng.usize(..PARTS.len())]).collect::<String>();
    let sandbox = Sandbox::new();
    for round in 0..200 {
        let (command, event) = (format!("x{}", text()), ["PreToolUse", "SubagentStop", "Setup"][round % 3]);
        let handler = json!({ "command": command, "name": text(), "description": text(), text(): 1 });
        // Claude Code runs no hook whose matcher for tools is not a regular expression, so that one is left out.
        let mut matcher = text();
        while event == "PreToolUse" && regress::Regex::new(&matcher).is_err() {
            matcher = text();
        }
        sandbox.write(CLAUDE, grouped(event, &matcher, handler));
        let manifest = sandbox.installer().import(Harness::all()[0], None).unwrap().manifest().to_owned();
        let hooks = toml::from_str::<Value>(&manifest).unwrap()["hooks"].clone();
        assert_eq!(hooks.as_array().unwrap().len(), 1, "{manifest}");
        if let Some(portable) = hooks[0]["command"].as_str() {
            assert_eq!(portable.replace('!', ""), command.replace('!', ""), "{manifest}");
        }
        let entry: Value = serde_json::from_str(hooks[0]["on"]["claude"]["entry"].as_str().unwrap()).unwrap();
        assert_eq!(entry, serde_json::from_str::<Value>(&sandbox.read(CLAUDE)).unwrap()["hooks"][event][0]);
    }
}

#[test]
fn a_named_file_is_imported_alone_wherever_it_is() {
    let guard = "name = 'old'\n[[hooks]]\nid = 'guard'\nevent = 'PreToolUse'\ncommand = './guard.sh'\n";
    for from in Harness::all().iter().copied() {
        let sandbox = Sandbox::new();
        let installer = sandbox.installer().scope(Scope::Global).harnesses([from]);
        installer.install(&guard.parse().unwrap()).unwrap();
        let config = installer.list().unwrap().results()[0].path().to_owned();
        let file = sandbox.root.join(config.file_name().unwrap());
        std::fs::rename(config, &file).unwrap();
        let import = installer.import_file(from, &file, None).unwrap();
        assert!(import.hooks().iter().all(|hook| hook.path() == file), "{from}");
        assert!(import.manifest().contains("event = \"PreToolUse\""), "{from}: {}", import.manifest());
    }

    let sandbox = with(CLAUDE, r#"{"disableAllHooks": true, "hooks": {"Stop": [{"hooks": [{"command": "own"}]}]}}"#);
    let import = |file| sandbox.run(&["import", "--from", "claude", file]);
    sandbox.write("kit/hooks.json", grouped("Stop", "", json!({ "command": "theirs" })));
    assert!(!import("kit/hooks.json").exits(0).says("command = \"theirs\"").stdout.contains("own\""));
    import("kit").exits(2).says("this is a folder");
    import("gone.json").exits(2).says("gone.json: no such file");
    for (text, cause) in
        [("{}", "no hooks in Claude Code's format"), ("{\"hooks\": []}", "json:1:11"), ("{,", "json:1:2")]
    {
        sandbox.write("kit/hooks.json", text);
        import("kit/hooks.json").exits(2).says(cause);
    }
}

#[test]
fn a_config_reads_the_same_however_it_was_saved() {
    let config = serde_json::from_str::<Value>(&grouped("Stop", "", json!({ "command": "./prüfen.sh" }))).unwrap();
    let saved = format!("\u{feff}{config:#}").replace('\n', "\r\n");
    assert_eq!(imported(&with(CLAUDE, saved), "claude"), imported(&with(CLAUDE, config), "claude"));
}
