//! `status`, `check`, `check --fix` and `list`.

use serde_json::{Value, json};

use crate::peers::{CLAUDE, OTHER, SETTINGS, set, with_settings};
use crate::sandbox::Sandbox;

/// The codes of the problems, each of which must come with a remedy.
fn problems(sandbox: &Sandbox) -> Vec<String> {
    let output = sandbox.run(&["check", "--json"]);
    let report = output.json();
    let notes = report["results"].as_array().unwrap().iter().flat_map(|row| row["notes"].as_array().unwrap());
    let problems: Vec<_> =
        notes.filter(|note| note["level"] == "problem").inspect(|note| assert!(note["remedy"].is_string())).collect();
    output.exits(i32::from(!problems.is_empty()));
    problems.iter().map(|note| note["code"].as_str().unwrap().to_owned()).collect()
}

fn state(sandbox: &Sandbox) -> Value {
    sandbox.run(&["status", "--json"]).exits(0).json()["results"][0]["outcome"].clone()
}

#[test]
fn drift_is_found_and_fixed_with_no_manifest() {
    let sandbox = with_settings(OTHER);
    sandbox.install(&set("a", "echo v1"), CLAUDE).exits(0);
    let old = sandbox.read(SETTINGS);
    sandbox.install(&set("a", "echo v2"), CLAUDE).exits(0);
    let installed = sandbox.tree();
    assert_eq!((state(&sandbox), problems(&sandbox)), (json!("installed"), vec![]));
    for (drifted, code) in [(OTHER, "missing"), (&old, "outdated")] {
        sandbox.write(SETTINGS, drifted);
        assert_eq!((state(&sandbox), problems(&sandbox)), (json!(code), vec![code.to_owned()]));
        sandbox.run(&["check", "--fix", "--dry-run"]).says("+++ b/.claude/settings.json");
        assert_eq!(sandbox.read(SETTINGS), drifted);
        sandbox.run(&["check", "--fix"]).exits(0).says("fixed: .claude/settings.json");
        sandbox.assert_tree(&installed);
    }
    sandbox.edit(SETTINGS, "10", "11");
    assert_eq!(state(&sandbox), "edited");
    sandbox.run(&["check", "--fix"]).exits(1);
    sandbox.run(&["check", "--fix", "--force"]).exits(0);
    sandbox.assert_tree(&installed);
}

#[test]
fn a_manifest_is_compared_with_the_files() {
    let sandbox = Sandbox::new();
    let check = |command: &str| sandbox.run_with_input(&["check", "-"], set("a", command));
    check("echo v1").exits(1).says("not installed");
    sandbox.install(&set("a", "echo v1"), CLAUDE).exits(0);
    check("echo v1").exits(0);
    check("echo v2").exits(1).says("outdated");
}

#[test]
fn a_program_that_is_missing_or_not_executable_is_named() {
    let sandbox = Sandbox::new();
    sandbox
        .install(&set("a", "mytool v1"), &["--harness", "gemini"])
        .exits(0)
        .says("Gemini CLI would block")
        .says("`requires`");
    assert_eq!(problems(&sandbox), ["program-missing"]);
    sandbox.program("mytool", "");
    assert_eq!(problems(&sandbox), [""; 0]);
    sandbox.write("lint.sh", "#!/bin/sh\n");
    sandbox.install(&set("a", "{{project}}/lint.sh --all"), &[]).exits(0);
    assert_eq!(problems(&sandbox), [if cfg!(windows) { "wrong-shell" } else { "not-executable" }]);
}

#[test]
fn a_switch_in_the_settings_is_named() {
    for (harness, path, setting) in [
        ("claude", "~/.claude/settings.json", r#"{"disableAllHooks": true}"#),
        ("codex", "~/.codex/config.toml", "[features]\nhooks = false"),
        ("gemini", "~/.gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#),
        ("gemini", "~/.gemini/settings.json", r#"{"hooksConfig": {"disabled": ["echo"]}}"#),
        ("qwen", ".qwen/settings.json", r#"{"disableAllHooks": true}"#),
        ("droid", ".factory/hooks.json", r#"{"hooksDisabled": true}"#),
        ("antigravity", ".agents/hooks.json", r#"{"a": {"enabled": false}}"#),
        ("goose", "~/.config/goose/settings.json", r#"{"disabledPlugins": ["a"]}"#),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(path, setting);
        sandbox.install(&set("a", "echo"), &["--harness", harness]).exits(0);
        assert!(problems(&sandbox).contains(&"switched-off".to_owned()), "{harness}");
    }
    let sandbox = with_settings(r#"{"disableAllHooks": false}"#);
    sandbox.write("~/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    sandbox.install(&set("a", "echo"), CLAUDE).exits(0);
    assert_eq!(problems(&sandbox), [""; 0]);
}

#[test]
#[cfg_attr(windows, ignore = "its hash is that of the command for Unix; `systems` tests the one for Windows")]
fn installed_is_told_from_approved_and_no_approval_is_written() {
    let sandbox = Sandbox::new();
    let manifest = "name = 'a'\n[[hooks]]\nid = 's'\nevent = 'Stop'\ncommand = 'record s'";
    sandbox.program("record", "");
    sandbox.install(manifest, &["--harness", "codex", "--scope", "global"]).exits(0).says("approve the hooks");
    assert_eq!((state(&sandbox), problems(&sandbox)), (json!("installed"), vec!["pending-approval".to_owned()]));
    let approval = format!(
        "[hooks.state.'{}:stop:0:0']\ntrusted_hash = \"sha256:831ecd7b0321cd7649a5e1e9624b59b5e380f11461d0fb0c6b012956a1d50f1b\"\n",
        sandbox.path("~/.codex/hooks.json").display()
    );
    sandbox.write("~/.codex/config.toml", &approval);
    assert_eq!((state(&sandbox), problems(&sandbox)), (json!("approved"), vec![]));
    sandbox.install(&manifest.replace("record s", "record t"), &["--scope", "global"]).exits(0);
    assert_eq!(state(&sandbox), "installed");
    sandbox.run(&["uninstall", "a"]).exits(0);
    assert_eq!(sandbox.read("~/.codex/config.toml"), approval);
}

const STOP: &str = "name = 'a'\n[[hooks]]\nid = 's'\nevent = 'Stop'\ncommand = 'true'";

#[test]
fn cursors_file_behind_a_link_is_named() {
    let sandbox = Sandbox::new();
    sandbox.install(STOP, &["--harness", "cursor"]).exits(0);
    assert!(problems(&sandbox).is_empty());
    std::fs::rename(sandbox.path(".cursor"), sandbox.path("shared")).unwrap();
    crate::sandbox::symlink("shared", sandbox.path(".cursor")).unwrap();
    assert_eq!(problems(&sandbox), ["rejected"]);
}

#[test]
fn copilots_file_below_the_top_of_the_repository_is_named() {
    let mut sandbox = Sandbox::new();
    sandbox.write("app/README", "");
    sandbox.project = sandbox.path("app");
    sandbox.install(STOP, &["--harness", "copilot,droid", "--project", "."]).exits(3).says("only at the top");
    assert_eq!(problems(&sandbox), ["shadowed"]);
}

#[test]
#[cfg_attr(windows, ignore = "its hash is that of the command for Unix; `systems` tests the one for Windows")]
fn in_a_linked_work_tree_codexs_approvals_are_those_of_the_main_checkout() {
    let mut sandbox = Sandbox::new();
    let (main, manifest) = (sandbox.project.clone(), STOP.replace("true", "record s"));
    sandbox.program("record", "");
    sandbox.write(".git/worktrees/linked/gitdir", "../../../../linked/.git\n");
    sandbox.project = sandbox.root.join("linked");
    sandbox.write(".git", "gitdir: ../my projé/.git/worktrees/linked\n");
    sandbox.install(&manifest, &["--harness", "codex"]).exits(0).says("linked work tree");
    assert_eq!(problems(&sandbox), ["shadowed", "pending-approval"]);

    sandbox.install(&manifest, &["--harness", "codex", "--project", main.to_str().unwrap()]).exits(0);
    let approval = format!(
        "[projects.'{0}']\ntrust_level = 'trusted'\n[hooks.state.'{1}:stop:0:0']\n\
         trusted_hash = 'sha256:831ecd7b0321cd7649a5e1e9624b59b5e380f11461d0fb0c6b012956a1d50f1b'\n",
        main.display(),
        main.join(".codex").join("hooks.json").display()
    );
    sandbox.write("~/.codex/config.toml", approval);
    assert_eq!((state(&sandbox), problems(&sandbox)), (json!("approved"), vec![]));
}

#[test]
fn hooks_outside_their_key_void_claude_codes_file() {
    let guard = json!({ "PreToolUse": [{ "hooks": [{ "type": "command", "command": "x" }] }] });
    for (settings, expected) in [
        (json!({ "_off": guard }), vec!["rejected"]),
        (guard.clone(), vec!["rejected"]),
        (json!({ "hooks": guard }), vec![]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(SETTINGS, settings.to_string());
        sandbox.install(STOP, &["--harness", "claude"]).exits(if expected.is_empty() { 0 } else { 3 });
        assert_eq!(problems(&sandbox), expected);
    }
}

#[test]
fn a_shadowed_entry_is_moved_to_where_its_event_is_live() {
    let sandbox = Sandbox::new();
    sandbox.write(".factory/settings.json", OTHER);
    sandbox.install(&set("a", "echo"), &["--harness", "droid"]).exits(0);
    sandbox.write(".factory/hooks.json", r#"{"Stop": []}"#);
    assert_eq!(problems(&sandbox), ["shadowed"]);
    sandbox.run(&["check", "--fix"]).exits(0);
    assert_eq!(sandbox.read(".factory/settings.json"), OTHER);
}

#[test]
fn double_firing_is_named_for_native_hooks_only() {
    for (protocol, expected) in [("native", &["fires-twice"][..]), ("portable", &[])] {
        let manifest = format!("protocol = '{protocol}'\n{}", set("a", "echo {{harness}}"));
        let sandbox = Sandbox::new();
        sandbox.program("hookset", "");
        sandbox.install(&manifest, &["--harness", "claude,copilot"]).exits(0);
        assert_eq!(problems(&sandbox), [""; 0]);
        sandbox.run(&["uninstall", "a", "--harness", "claude"]).exits(0);
        sandbox.install(&manifest, &["--harness", "copilot", "--scope", "global"]).exits(0);
        assert_eq!(problems(&sandbox), expected.repeat(2));
    }
}

#[test]
fn a_machines_path_in_a_committed_file_is_named() {
    let sandbox = Sandbox::new();
    let manifest = set("a", &format!("echo {}", sandbox.path("~/notes").display()));
    sandbox.install(&manifest, &["--harness", "claude", "--scope", "local"]).exits(0);
    assert_eq!(problems(&sandbox), [""; 0]);
    sandbox.install(&manifest, CLAUDE).exits(0);
    assert_eq!(problems(&sandbox), ["machine-path"]);
}

#[test]
fn one_broken_record_hides_no_other_set() {
    let sandbox = Sandbox::new();
    sandbox.write(".hookset/broken/record.json", "{\"format\": 99}");
    sandbox.install(&set("a", "echo"), CLAUDE).exits(0).says("broken/record.json");
    sandbox.run(&["status"]).exits(0).says("installed").says("needs your edit");
    sandbox.run(&["uninstall", "broken"]).exits(2).says("upgrade hookset");
}

#[test]
fn list_shows_every_hook_with_its_owner() {
    let sandbox = with_settings(
        &OTHER.replace("\"Stop\"", r#""Notification": [{"hooks": [{"type": "http", "url": "x"}]}], "Stop""#),
    );
    sandbox.write(".factory/hooks.json", OTHER);
    sandbox.install(&set("a", "mytool v1"), &["--harness", "claude,antigravity"]).exits(0);
    let expected = "\
AGENT        SCOPE    SET  EVENT         MATCHER  COMMAND
claude       project  -    Notification  -        (http hook)
claude       project  -    Stop          -        other-tool
claude       project  a    Stop          -        mytool v1
droid        project  -    Stop          -        (not loaded) other-tool
antigravity  project  a    Stop          -        mytool v1
";
    assert_eq!(sandbox.run(&["list"]).exits(0).stdout, expected);
}

#[test]
fn the_remedy_for_drift_names_the_scope() {
    let sandbox = Sandbox::new();
    sandbox.install(&set("a", "echo"), &["--harness", "claude", "--scope", "global"]).exits(0);
    sandbox.write("~/.claude/settings.json", "{}");
    sandbox.run(&["check", "../hookset.toml"]).exits(1).says("hookset install --scope global");
}

#[test]
fn local_files_that_git_would_commit_are_reported_and_hidden_again() {
    let sandbox = Sandbox::new();
    sandbox.install(&set("a", "echo"), &["--harness", "claude", "--scope", "local"]).exits(0);
    let installed = sandbox.tree();
    std::fs::remove_file(sandbox.path(".git/info/exclude")).unwrap();
    sandbox.run(&["check"]).says("not kept out of git");
    sandbox.run(&["check", "--fix"]).exits(0);
    sandbox.assert_tree(&installed);
}

#[test]
fn doctor_finds_one_command_in_two_portable_sets() {
    let sandbox = Sandbox::new();
    sandbox.add_hookset();
    let install = |name: &str, scope: &str| {
        let hook = "id = 'a'\nevent = 'Stop'\ncommand = 'echo done'";
        let manifest = format!("name = '{name}'\nprotocol = 'portable'\n[[hooks]]\n{hook}");
        sandbox.install(&manifest, &["--harness", "gemini", "--scope", scope]).exits(0);
        sandbox.run(&["doctor", "--json"]).json()["results"][0]["code"].clone()
    };
    assert!(install("one", "project").is_null() && install("one", "global").is_null());
    assert_eq!(install("two", "project"), "fires-twice");
}
