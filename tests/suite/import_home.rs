//! Imported hooks that are installed back into the agent that they come from, and `install --adopt`.

use serde_json::{Value, json};

use crate::migrate::{CLAUDE, grouped, with};
use crate::sandbox::Sandbox;

/// Configs with the kinds of handler and key that a translation would lose. Each group has one handler, as in an install.
fn configs() -> Vec<(&'static str, &'static str, Value)> {
    let command = |text: &str| json!({ "type": "command", "command": text });
    let git = |condition: &str| json!({ "type": "command", "command": "echo '{{event}}' \"$x\"", "if": condition });
    let claude = json!({ "hooks": {
        "PreToolUse": [
            { "matcher": "Bash", "hooks": [git("Bash(git push*)")] },
            { "matcher": "Bash", "hooks": [git("Bash(git commit*)")] },
            { "matcher": "*", "id": "all", "hooks": [{ "type": "command", "command": "echo", "args": ["a b"], "timeout": 0.5 }] },
            { "hooks": [{ "type": "http", "url": "https://hooks.test/a", "headers": { "Key": "$KEY" }, "note": null }] },
        ],
        "Stop": [
            { "matcher": "", "hooks": [{ "type": "prompt", "prompt": "Done?\r\n'''$ARGUMENTS" }] },
            { "hooks": [{ "type": "prompt", "prompt": "Tested?" }] },
            { "hooks": [{ "type": "command", "command": "echo log", "async": true, "statusMessage": "Logging" }] },
            { "hooks": [command("echo twice")] },
            { "hooks": [command("echo twice")] },
        ],
        "Setup": [{ "hooks": [command("echo setup")] }],
    } });
    let gemini = json!({ "hooks": { "BeforeTool": [
        { "matcher": "read_.*", "sequential": true, "hooks": [{ "name": "a", "type": "command", "command": "echo $A; echo", "env": { "A": "1" } }] },
    ] } });
    let cursor = json!({ "version": 1, "hooks": {
        "beforeShellExecution": [{ "command": "echo a | cat", "failClosed": true, "matcher": "curl" }],
        "afterFileEdit": [{ "command": "echo b" }],
        "stop": [{ "command": "echo c", "loop_limit": null }],
    } });
    let droid = json!({ "PreToolUse": [
        { "matcher": "Execute", "commandRegex": "^git", "hooks": [command("echo a")] },
        { "matcher": "Execute", "commandRegex": "^npm", "hooks": [command("echo a")] },
    ] });
    let windsurf = json!({ "hooks": { "pre_write_code": [{ "command": "echo a", "show_output": true }] } });
    vec![
        ("claude", CLAUDE, claude),
        ("gemini", ".gemini/settings.json", gemini),
        ("cursor", ".cursor/hooks.json", cursor),
        ("droid", ".factory/hooks.json", droid),
        ("windsurf", ".windsurf/hooks.json", windsurf),
    ]
}

fn import(sandbox: &Sandbox, agent: &str) -> String {
    sandbox.run(&["import", "--from", agent, "--name", "mine"]).exits(0).stdout
}

/// Every handler that the agent has, with its event and the keys of its group, in the order of the events' names.
pub fn entries(sandbox: &Sandbox, agent: &str) -> Vec<(String, Value)> {
    let listing = sandbox.run(&["list", "--harness", agent, "--json"]).exits(0).json();
    let rows = listing["results"].as_array().unwrap().iter().filter(|row| row["in_effect"] != false);
    let mut files: Vec<_> = rows.map(|row| row["path"].as_str().unwrap()).collect();
    files.dedup();
    let mut found = Vec::new();
    for file in files {
        collect("", &serde_json::from_str(sandbox.read(file).trim_start_matches('\u{feff}')).unwrap(), &mut found);
    }
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found
}

/// Finds handlers with no knowledge of any agent's shapes: each is an object in a list, and `key` is that list's name.
pub fn collect(key: &str, value: &Value, found: &mut Vec<(String, Value)>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        collect(key, inner, found);
    }
    for item in value.as_array().into_iter().flatten() {
        if ["command", "bash", "powershell", "prompt", "url"].iter().any(|key| item[key].is_string()) {
            found.push((key.to_owned(), item.clone()));
        }
        for handler in item["hooks"].as_array().into_iter().flatten() {
            let mut group = item.clone();
            group["hooks"] = json!([handler]);
            found.push((key.to_owned(), group));
        }
    }
}

/// On Windows, Gemini CLI gives its hook's POSIX text to PowerShell, which `check` must report.
#[track_caller]
fn assert_passes_check(sandbox: &Sandbox, agent: &str) {
    let check = sandbox.run(&["check"]);
    if cfg!(windows) && agent == "gemini" {
        check.exits(1).says("is for sh")
    } else {
        check.exits(0)
    };
}

#[test]
fn each_handler_comes_back_as_it_was() {
    for (agent, path, config) in configs() {
        let sandbox = with(path, &config);
        let (manifest, originals) = (import(&sandbox, agent), entries(&sandbox, agent));
        assert!(!originals.is_empty(), "{agent}");
        std::fs::remove_file(sandbox.path(path)).unwrap();
        let before = sandbox.tree();

        sandbox.install(&manifest, &["--harness", agent]).exits(0);
        assert_eq!(entries(&sandbox, agent), originals, "{manifest}");
        assert_eq!(sandbox.install(&manifest, &["--json"]).exits(0).json()["changed"], false, "{agent}");
        // No `hookset` is on the sandbox's `PATH`.
        assert_passes_check(&sandbox, agent);
        for verb in ["disable", "enable"] {
            sandbox.run(&[verb, "mine"]).exits(0);
        }
        assert_eq!(entries(&sandbox, agent), originals, "{agent}");
        sandbox.run(&["uninstall", "mine"]).exits(0);
        sandbox.assert_tree(&before);
    }
}

#[test]
fn adopt_claims_the_originals_and_changes_no_byte_of_them() {
    for (agent, path, config) in configs() {
        for is_installed_first in [false, true] {
            let sandbox = with(path, format!("{config:#}"));
            let (manifest, text) = (import(&sandbox, agent), sandbox.read(path));
            if is_installed_first {
                sandbox.install(&manifest, &["--harness", agent]).exits(0).says("was there before");
                assert_eq!(sandbox.read(path), text);
            }
            sandbox.install(&manifest, &["--harness", agent, "--adopt"]).exits(0).says("took over");
            assert_eq!(sandbox.read(path), text);
            assert_eq!(sandbox.install(&manifest, &["--json"]).exits(0).json()["changed"], false, "{agent}");
            assert_passes_check(&sandbox, agent);
            sandbox.run(&["uninstall", "mine"]).exits(0);
            assert_eq!(entries(&sandbox, agent), [], "{agent}");
        }
    }
}

#[test]
fn adopt_leaves_an_entry_that_differs_in_any_key() {
    let sandbox = with(CLAUDE, grouped("Stop", "", json!({ "command": "echo a", "timeout": 5 })));
    let manifest = import(&sandbox, "claude");
    sandbox.edit(CLAUDE, "5", "6");
    let before = sandbox.tree();
    sandbox.install(&manifest, &["--harness", "claude", "--adopt"]).exits(0).says("was there before");
    sandbox.run(&["uninstall", "mine"]).exits(0);
    sandbox.assert_tree(&before);
}

#[test]
fn adopt_moves_an_entry_out_of_a_file_that_hookset_does_not_write() {
    let config =
        json!({ "version": 1, "hooks": { "agentStop": [{ "type": "command", "bash": "echo a", "cwd": "." }] } });
    let sandbox = with(".github/hooks/old.json", config);
    let (manifest, originals) = (import(&sandbox, "copilot"), entries(&sandbox, "copilot"));
    sandbox.install(&manifest, &["--harness", "copilot", "--adopt"]).exits(0);
    assert_eq!(entries(&sandbox, "copilot"), originals);
    assert!(sandbox.read(".github/hooks/mine.json").contains("echo a"));
}

#[test]
fn an_edit_to_an_entry_is_installed_and_other_agents_get_the_portable_hook() {
    let (_, path, config) = configs().swap_remove(1);
    let manifest = import(&with(path, config), "gemini");
    let sandbox = Sandbox::new();
    sandbox.install(&manifest, &["--harness", "gemini,claude"]).exits(0);
    assert!(sandbox.read(CLAUDE).contains("mine --harness claude"));
    sandbox.install(&manifest.replace(r#""sequential":true"#, r#""sequential":false"#), &[]).exits(0);
    let installed = entries(&sandbox, "gemini");
    assert_eq!((installed.len(), &installed[0].1["sequential"]), (1, &json!(false)));
}

#[test]
fn install_list_and_test_show_that_the_source_agent_keeps_its_entry_after_an_edit_to_the_command() {
    let sandbox =
        with(CLAUDE, json!({ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "echo old" }] }] } }));
    let manifest = import(&sandbox, "claude");
    let installed = sandbox.install(&manifest, &["--adopt", "--harness", "claude,gemini"]).exits(0);
    assert!(!installed.stderr.contains("on.claude.entry") && !installed.stdout.contains("files"), "{installed:?}");
    let edited = manifest.replace("command = \"echo old\"", "command = \"echo new\"");
    sandbox.install(&edited, &[]).exits(0).says("Claude Code gets `on.claude.entry`, which has not");
    let runs = |agent| sandbox.run(&["list", "--harness", agent, "--json"]).json()["results"][0]["runs"].take();
    assert_eq!([runs("claude"), runs("gemini")], [json!(["echo old"]), json!(["echo new"])]);
    sandbox.run(&["test", "mine", "--harness", "claude"]).says("-> old");
}

#[test]
fn test_names_the_key_of_an_entry_that_it_cannot_run() {
    let (agent, path, config) = configs().swap_remove(1);
    let manifest = import(&with(path, config), agent);
    Sandbox::new().run_with_input(&["test", "-", "--harness", agent], manifest).exits(2).says("the key `env`");
}

#[test]
fn list_abbreviates_an_entry_that_only_shows_a_guards_failures() {
    let sandbox = Sandbox::new();
    let hook = "id = 'a'\nevent = 'PreToolUse'\nlane = 'safety'\ncommand = 'guard'";
    sandbox
        .install(&format!("name = 's'\nprotocol = 'portable'\n[[hooks]]\n{hook}"), &["--harness", "cursor"])
        .exits(0);
    let listing = sandbox.run(&["list", "--json"]).json();
    let runs: Vec<_> = listing["results"].as_array().unwrap().iter().map(|row| &row["runs"][0]).collect();
    assert_eq!(runs, ["guard", "hookset run s"]);
}

#[test]
fn a_plugins_manifest_does_not_list_the_file_that_it_is_printed_to() {
    let sandbox = Sandbox::new();
    sandbox.write("p/.claude-plugin/plugin.json", r#"{"name": "p"}"#);
    let handler = json!({ "type": "command", "command": "sh ${CLAUDE_PLUGIN_ROOT}/stop.sh" });
    sandbox.write("p/hooks/hooks.json", json!({ "hooks": { "Stop": [{ "hooks": [handler] }] } }).to_string());
    sandbox.write("p/stop.sh", "");
    let manifest = sandbox.run(&["import", "p"]).exits(0).says("stop.sh").stdout;
    sandbox.write("p/hookset.toml", "");
    assert_eq!(sandbox.run(&["import", "p"]).exits(0).stdout, manifest);
}

#[test]
fn an_entry_that_the_agent_would_not_read_is_refused() {
    for (keys, cause) in [
        ("on.claude.entry = '{\"hooks\": '", "not valid JSON"),
        ("on.claude.entry = '[]'", "one JSON object"),
        ("on.claude.entry = '{\"hooks\": [{}, {}]}'", "exactly one handler"),
        ("on.claude.entry = '{\"command\": \"a\"}'", "needs a group"),
        ("on.cursor.entry = '{\"hooks\": [{}]}'", "takes no group"),
        ("on.kimi-code.entry = '{\"event\": \"SessionEnd\"}'", "`event` must be \"Stop\""),
        ("on.claude.entry = '{\"hooks\": [{}]}'\non.claude.timeout = '1s'", "`timeout` has no effect"),
        ("on.claude.native = true", "missing key `command`"),
    ] {
        let manifest = format!("name = 's'\n[[hooks]]\nid = 'a'\nevent = 'Stop'\n{keys}\n");
        Sandbox::new().install(&manifest, &["--harness", "claude"]).exits(2).says("hookset.toml:").says(cause);
    }
}

#[test]
fn a_guard_that_failed_closed_denies_on_failure_elsewhere() {
    let config =
        |event: &str| json!({ "version": 1, "hooks": { event: [{ "command": "guard", "failClosed": true }] } });
    let manifest = |event: &str| import(&with(".cursor/hooks.json", config(event)), "cursor");
    assert!(manifest("beforeShellExecution").contains("on_failure = \"deny\""));
    assert!(manifest("beforeSubmitPrompt").contains("`failClosed` is not carried"));
}
