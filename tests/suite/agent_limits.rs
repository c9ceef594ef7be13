//! Where single agents keep their files, what they refuse to load, and what the user is told about their limits.

use crate::sandbox::Sandbox;

fn manifest(name: &str, event: &str, keys: &str) -> String {
    format!("name = \"{name}\"\n[[hooks]]\nid = \"h\"\nevent = \"{event}\"\ncommand = \"echo {name}\"\n{keys}\n")
}

fn global(harness: &str) -> [&str; 4] {
    ["--harness", harness, "--scope", "global"]
}

#[test]
fn junie_and_devin_follow_their_variables() {
    for (harness, variable, file) in
        [("junie", "JUNIE_HOME", "~/moved/config.json"), ("devin", "XDG_CONFIG_HOME", "~/moved/devin/config.json")]
    {
        let mut sandbox = Sandbox::new();
        sandbox.set_var(variable, sandbox.path("~/moved"));
        sandbox.install(&manifest("a", "Stop", ""), &global(harness)).exits(0);
        assert!(sandbox.read(file).contains("echo a"), "{harness}");
    }
}

#[test]
fn windsurf_for_jetbrains_has_a_global_file_of_its_own() {
    let sandbox = Sandbox::new();
    let original = sandbox.tree();
    sandbox.install(&manifest("a", "Stop", ""), &global("windsurf,windsurf-jetbrains")).exits(0);
    assert_eq!(sandbox.read("~/.codeium/hooks.json"), sandbox.read("~/.codeium/windsurf/hooks.json"));
    sandbox.run(&["uninstall", "a", "--scope", "global"]).exits(0);
    sandbox.assert_tree(&original);
}

#[test]
fn check_fails_on_a_file_that_junie_refuses() {
    for (start, end, cause) in [("// mine\n", "}", "a comment"), ("", ",}", "a trailing comma")] {
        let sandbox = Sandbox::new();
        sandbox.install(&manifest("a", "Stop", ""), &global("junie")).exits(0);
        let text = sandbox.read("~/.junie/config.json");
        sandbox.write("~/.junie/config.json", format!("{start}{}{end}", text.trim_end().strip_suffix('}').unwrap()));
        sandbox.run(&["check", "a"]).exits(1).says(cause);
    }
}

/// Whether `list` shows the only hook in this file as loaded.
fn is_loaded(harness: &str, file: &str, event: &str, matcher: &str) -> bool {
    let sandbox = Sandbox::new();
    let group = format!(r#"{{"matcher": {matcher}, "hooks": [{{"type": "command", "command": "x"}}]}}"#);
    sandbox.write(file, format!(r#"{{"hooks": {{"{event}": [{group}]}}}}"#));
    let listing = sandbox.run(&["list", "--harness", harness, "--json"]).exits(0).json();
    listing["results"][0]["loaded"].as_bool().unwrap()
}

#[test]
fn a_matcher_that_the_agent_cannot_read_switches_its_hook_off() {
    assert!(is_loaded("junie", "~/.junie/config.json", "PreToolUse", r#"".*""#));
    assert!(!is_loaded("junie", "~/.junie/config.json", "PreToolUse", r#""*""#));
    assert!(is_loaded("claude", ".claude/settings.json", "Stop", r#""""#));
    assert!(!is_loaded("claude", ".claude/settings.json", "Stop", "null"));
}

/// Claude Code 2.1.358 ran no hook of a file that held one of these.
#[test]
fn check_fails_when_an_invalid_permission_hook_voids_claudes_file() {
    let handler = |keys: &str| format!(r#"{{"hooks": [{{{keys}}}]}}"#);
    for (group, cause) in [
        (r#"{"matcher": null, "hooks": [{"type": "command", "command": "x"}]}"#.to_owned(), "matcher is not a string"),
        (r#"{"matcher": ["Bash"], "hooks": []}"#.to_owned(), "matcher is not a string"),
        (handler(r#""command": "x""#), "no known `type`"),
        (handler(r#""type": "command""#), "no `command`"),
        (handler(r#""type": "command", "command": "x", "timeout": "5""#), "timeout"),
        (handler(r#""type": "command", "command": "x", "timeout": 0"#), "timeout"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.install(&manifest("a", "Stop", ""), &["--harness", "claude"]).exits(0);
        sandbox.edit(".claude/settings.json", "\"Stop\"", &format!("\"Notification\": [{group}], \"Stop\""));
        sandbox.run(&["check", "a"]).exits(0);
        sandbox.edit(".claude/settings.json", "Notification", "PreToolUse");
        sandbox.run(&["check", "a"]).exits(1).says("ignores the whole file").says(cause);
    }
}

/// Puts a link to a version of Claude Code on `PATH`, laid out as its own installer or npm would.
#[cfg(unix)] // The version is read from the link that the Unix installers make.
fn with_claude(version: &str, is_from_npm: bool) -> Sandbox {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::new();
    let program = if is_from_npm { "~/package/cli.js".to_owned() } else { format!("~/versions/{version}") };
    sandbox
        .write("~/package/package.json", format!(r#"{{"name": "@anthropic-ai/claude-code", "version": "{version}"}}"#));
    sandbox.write(&program, "");
    std::fs::set_permissions(sandbox.path(&program), PermissionsExt::from_mode(0o755)).unwrap();
    symlink(sandbox.path(&program), sandbox.bin.join("claude")).unwrap();
    sandbox
}

#[test]
#[cfg(unix)] // The version is read from the link that the Unix installers make.
fn check_fails_when_an_unknown_event_voids_the_file_of_an_old_claude() {
    for (version, event, code) in [("2.1.100", "Typo", 1), ("2.1.101", "Typo", 0), ("2.1.77", "StopFailure", 1)] {
        for is_from_npm in [false, true] {
            let sandbox = with_claude(version, is_from_npm);
            sandbox.install(&manifest("a", "Stop", ""), &["--harness", "claude"]).exits(0);
            sandbox.edit(".claude/settings.json", "\"Stop\"", &format!("\"{event}\": [], \"Stop\""));
            let output = sandbox.run(&["check", "a"]).exits(code);
            assert_eq!((output.stdout + &output.stderr).contains(&format!("version {version}")), code == 1);
        }
    }
}

#[test]
#[cfg(unix)] // The version is read from the link that the Unix installers make.
fn an_old_claude_gets_no_event_that_would_void_its_file() {
    let sandbox = with_claude("2.1.75", false);
    sandbox.write(".claude/settings.json", "{}");
    let hook = manifest("a", "PostCompact", "");
    sandbox.install(&hook, &["--harness", "claude"]).exits(3).says("`PostCompact`").says("upgrade Claude Code");
    assert_eq!(sandbox.read(".claude/settings.json"), "{}");
    with_claude("2.1.76", false).install(&hook, &["--harness", "claude"]).exits(0);
}

#[test]
fn a_list_of_hooks_in_any_config_keeps_codex_from_starting() {
    for file in [".codex/config.toml", "~/.codex/config.toml"] {
        let sandbox = Sandbox::new();
        let old = "model = \"x\"\n\n[[hooks]]\nevent = \"SessionStart\"\ncommand = \"old\"\n";
        sandbox.write(file, old);
        sandbox.install(&manifest("a", "Stop", ""), &["--harness", "codex"]).exits(3).says("Codex will not start");
        sandbox.run(&["check", "a"]).exits(1).says("Codex will not start").says("config.toml:3");
        assert_eq!(sandbox.read(file), old);
    }
}

#[test]
fn only_claudes_entries_that_devin_can_match_count_as_run_by_devin() {
    for (keys, runs_in_devin) in [("tools = [\"shell\"]", false), ("", true), ("tools = [\"mcp:git\"]", true)] {
        let sandbox = Sandbox::new();
        sandbox.install(&manifest("a", "PreToolUse", keys), &global("claude")).exits(0);
        let output = sandbox.install(&manifest("a", "PreToolUse", keys), &["--harness", "devin"]).exits(0);
        assert_eq!(output.stderr.contains("twice"), runs_in_devin, "{keys}: {}", output.stderr);
    }
    for (matcher, is_copied) in [("Bash", true), ("", false)] {
        let sandbox = Sandbox::new();
        let group = format!(r#"{{"matcher": "{matcher}", "hooks": [{{"type": "command", "command": "true"}}]}}"#);
        sandbox.write(".claude/settings.json", format!(r#"{{"hooks": {{"PreToolUse": [{group}]}}}}"#));
        sandbox.run(&["migrate", "--from", "claude", "--to", "devin"]).exits(0);
        assert_eq!(sandbox.path(".devin/hooks.v1.json").exists(), is_copied, "{matcher}");
    }
}

#[test]
fn check_fails_when_droid_drops_the_context_of_one_of_two_sets() {
    let needs = |tool: &str| format!("needs = \"context\"\ntools = [\"{tool}\"]");
    let sandbox = Sandbox::new();
    sandbox.install(&manifest("a", "PostToolUse", &needs("shell")), &["--harness", "droid,claude"]).exits(0);
    sandbox.install(&manifest("b", "PostToolUse", &needs("read")), &["--harness", "droid"]).exits(0);
    sandbox.install(&manifest("c", "PostToolUse", &needs("shell")), &["--harness", "claude"]).exits(0);
    sandbox.run(&["check"]).exits(0);
    sandbox.install(&manifest("d", "PostToolUse", &needs("shell")), &global("droid")).says("context of only one");
    sandbox.run(&["check", "a"]).exits(1).says("context of only one").says("`d/h`");
}

#[test]
fn portable_hooks_of_two_sets_keep_their_context_in_droid() {
    let sandbox = Sandbox::new();
    sandbox.add_hookset();
    for name in ["a", "b"] {
        let keys = "needs = \"context\"\nprotocol = \"portable\"";
        sandbox.install(&manifest(name, "PostToolUse", keys), &["--harness", "droid"]).exits(0);
    }
    sandbox.run(&["check"]).exits(0);
}

#[test]
fn gooses_config_switches_a_set_off_by_its_folder() {
    for (scope, folder) in [("project", ".agents/plugins/a"), ("global", "~/.agents/plugins/a")] {
        let sandbox = Sandbox::new();
        sandbox.install(&manifest("a", "Stop", ""), &["--harness", "goose", "--scope", scope]).exits(0);
        let switch = |is_on: bool| {
            let folder = sandbox.path(folder);
            let plugins =
                format!("  /elsewhere/a:\n    enabled: false\n  {}:\n    enabled: {is_on}\n", folder.display());
            sandbox.write("~/.config/goose/config.yaml", format!("GOOSE_MODEL: é\nplugins:\n{plugins}"));
            let listing = sandbox.run(&["list", "--json"]).exits(0).json();
            assert_eq!(listing["results"][0]["loaded"], is_on, "{scope}");
        };
        switch(true);
        sandbox.run(&["check"]).exits(0);
        switch(false);
        for command in ["check", "doctor"] {
            sandbox.run(&[command]).exits(1).says("config.yaml:6:14");
        }
        sandbox.run(&["check", "--ci"]).exits(0);
    }
}

#[test]
fn the_first_of_gooses_settings_that_names_a_set_decides() {
    let (on, off) = (r#"{"enabledPlugins": ["a"]}"#, r#"{"disabledPlugins": ["a"]}"#);
    let (both, other) = (r#"{"enabledPlugins": ["a"], "disabledPlugins": ["a"]}"#, r#"{"enabledPlugins": ["b"]}"#);
    let sandbox = Sandbox::new();
    sandbox.install(&manifest("a", "Stop", ""), &["--harness", "goose"]).exits(0);
    for (in_project, in_home, code) in [(on, off, 0), (off, on, 1), (both, on, 1), (other, off, 1)] {
        sandbox.write(".config/goose/settings.json", in_project);
        sandbox.write("~/.config/goose/settings.json", in_home);
        sandbox.run(&["check"]).exits(code);
    }
}

#[test]
fn copilots_global_hooks_are_found_in_subfolders() {
    let sandbox = Sandbox::new();
    let config = r#"{"version": 1, "hooks": {"sessionEnd": [{"type": "command", "bash": "echo deep"}]}}"#;
    sandbox.write("~/.copilot/hooks/team/mine/a.json", config);
    // Not every system can make the link.
    _ = crate::sandbox::symlink("..", sandbox.path("~/.copilot/hooks/team/up"));
    assert_eq!(sandbox.run(&["list"]).exits(0).stdout.matches("echo deep").count(), 1);
    sandbox.run(&["import", "--from", "copilot", "--scope", "global"]).exits(0).says("echo deep");
}

#[test]
fn list_doctor_and_migrate_agree_on_a_handler_that_the_agent_drops() {
    for (harness, event, matcher, keys) in [
        ("claude", "Stop", "", r#""command": "true""#),
        ("claude", "Stop", "", r#""type": "script", "command": "true""#),
        ("claude", "Stop", "", r#""type": "command", "command": " ""#),
        ("claude", "Stop", "", r#""type": "command", "cmd": "true""#),
        ("claude", "Stop", "", r#""type": "http""#),
        ("claude", "SessionEnd", "", r#""type": "prompt", "prompt": "p""#),
        ("claude", "Stop", "", r#""type": "command", "command": "true", "timeout": "30""#),
        ("claude", "Stop", "", r#""type": "command", "command": "true", "timeout": 0"#),
        ("claude", "Stop", "", r#""type": "command", "command": "true", "timeout": null"#),
        ("claude", "Stop", "", r#""type": "command", "command": "true", "shell": "fish""#),
        ("claude", "Stop", "", r#""type": "command", "command": "true", "async": "true""#),
        ("claude", "Stop", "", r#""type": "command", "command": "true", "if": "Bash(ls)""#),
        ("claude", "PostToolUse", "(Bash", r#""type": "command", "command": "true""#),
        ("gemini", "AfterAgent", "", r#""command": "true""#),
    ] {
        let sandbox = Sandbox::new();
        let group = format!(r#"{{"matcher": "{matcher}", "hooks": [{{{keys}}}]}}"#);
        sandbox.write(&format!(".{harness}/settings.json"), format!(r#"{{"hooks": {{"{event}": [{group}]}}}}"#));
        let listing = sandbox.run(&["list", "--harness", harness, "--json"]).exits(0).json();
        assert_eq!(listing["results"][0]["loaded"], false, "{keys}");
        sandbox.run(&["doctor", "--harness", harness]).exits(1);
        sandbox.run(&["migrate", "--from", harness, "--to", "qwen"]).exits(2);
        assert!(!sandbox.path(".qwen").exists(), "{keys}");
    }
}

#[test]
fn check_fails_on_an_entry_of_the_sets_that_the_agent_drops() {
    let sandbox = Sandbox::new();
    sandbox.install(&manifest("a", "Stop", "on.claude.extra = { shell = \"fish\" }"), &["--harness", "claude"]);
    sandbox.run(&["check", "a"]).exits(1).says("`shell` must be bash or powershell");
}

#[test]
fn validate_names_the_agents_in_which_a_key_has_less_effect() {
    let warnings = |event: &str, keys: &str, harness: &str| {
        let sandbox = Sandbox::new();
        let hook = manifest("a", event, &format!("protocol = \"portable\"\n{keys}"));
        sandbox.write("hookset.toml", format!("harnesses = [\"{harness}\"]\n{hook}"));
        let output = sandbox.run(&["validate", "hookset.toml"]).exits(0);
        output.stdout + &output.stderr
    };
    for (harness, is_marked) in [("antigravity", false), ("gemini", false), ("claude", true), ("codex", true)] {
        let text = warnings("PostToolUse", "side_effects = true", harness);
        assert_eq!(text.contains("does not mark a sub-agent's turn"), !is_marked, "{harness}: {text}");
    }
    assert!(warnings("UserPromptSubmit", "needs = \"deny\"", "kiro").contains("its IDE sends the prompt anyway"));
    assert!(!warnings("UserPromptSubmit", "", "kiro").contains("IDE"));
}

#[test]
fn prose_in_a_slash_command_never_becomes_geminis_or_qwens_syntax() {
    let sandbox = Sandbox::new();
    let prose = "Never run !{touch x}, @{u} or {{args}}. Go!$ARGUMENTS, see @$ARGUMENTS.\n";
    std::fs::write(sandbox.root.join("n.md"), prose).unwrap();
    let manifest = manifest("a", "Stop", "[[commands]]\nname = \"n\"\nfile = \"n.md\"");
    sandbox.install(&manifest, &["--harness", "claude,gemini,qwen"]).exits(0).says(r#"keep "!{" as text"#);

    let inert = "Never run !\\{touch x}, @\\{u} or {\\{args}}. Go! {{args}}, see @ {{args}}.\n";
    let gemini: toml::Table = sandbox.read(".gemini/commands/n.toml").parse().unwrap();
    assert_eq!(gemini["prompt"].as_str(), Some(inert));
    assert_eq!(sandbox.read(".qwen/commands/n.md"), inert);
    assert_eq!(sandbox.read(".claude/commands/n.md"), prose);
}

#[test]
fn deep_agents_code_starts_a_server_with_a_relative_path_through_env() {
    let sandbox = Sandbox::new();
    let server = |name: &str, program: &str| format!("[[mcp]]\nname = '{name}'\ncommand = ['{program}', 'x']\n");
    let manifest = format!("name = 'a'\n{}{}", server("own", "./s.sh"), server("other", "sh"));
    sandbox.install(&manifest, &["--harness", "deepagents"]).exits(0);
    let config: serde_json::Value = sandbox.read(".deepagents/.mcp.json").parse().unwrap();
    let expected = serde_json::json!({
        "own": { "command": "env", "args": ["./s.sh", "x"] },
        "other": { "command": "sh", "args": ["x"] },
    });
    assert_eq!(config["mcpServers"], expected);
}
