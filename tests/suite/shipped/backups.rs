//! Listing, reading and pruning backups, and what a restore may and may not change.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use hookset::{Code, ErrorKind, Installer};
use serde_json::{Value, json};

use crate::peers::{CLAUDE, OTHER, SETTINGS, set, stop_groups, with_settings};
use crate::sandbox::Sandbox;

const GEMINI: &[&str] = &["--harness", "gemini"];
const GLOBAL: &[&str] = &["--harness", "claude", "--scope", "global"];

/// Installs a set in a new project beside the sandbox's own.
fn install_elsewhere(sandbox: &Sandbox, name: &str) -> PathBuf {
    let project = sandbox.root.join(name);
    fs::create_dir(&project).unwrap();
    sandbox
        .install(&set(name, "echo elsewhere"), &["--harness", "claude", "--project", project.to_str().unwrap()])
        .exits(0);
    project
}

/// Makes this many runs in global scope, and leaves the home as it was.
fn run_elsewhere(sandbox: &Sandbox, runs: usize) {
    run_with(sandbox.installer(), runs);
}

fn run_with(installer: Installer, runs: usize) {
    let installer = installer.scope(hookset::Scope::Global).harnesses(["claude".parse().unwrap()]);
    for run in 1..runs {
        installer.install(&set("noise", &format!("echo {}", run % 2)).parse().unwrap()).unwrap();
    }
    installer.uninstall("noise").unwrap();
}

/// One field of each result of `backups --json`.
fn listed(sandbox: &Sandbox, field: &str) -> Value {
    let backups = sandbox.run(&["backups", "--json"]).exits(0).json();
    backups["results"].as_array().unwrap().iter().map(|backup| backup[field].clone()).collect()
}

/// Installs while the settings are malformed, and then does what the user would: mends them and pastes the snippet.
fn install_by_pasting(sandbox: &Sandbox, manifest: &str) {
    let hooks_before = sandbox.read(SETTINGS).parse::<Value>().unwrap()["hooks"].take();
    sandbox.write(SETTINGS, format!("{{\"model\": \"opus\" \"hooks\": {hooks_before}}}"));
    let report = sandbox.install(manifest, &["--harness", "claude", "--json"]).exits(3).json();
    let snippet: Value = report["results"][0]["snippet"].as_str().unwrap().parse().unwrap();
    sandbox.write(SETTINGS, format!("{:#}\n", json!({"model": "opus", "hooks": snippet["hooks"]})));
}

#[test]
fn a_restore_without_an_id_reaches_only_this_project() {
    let sandbox = with_settings(OTHER);
    let other = install_elsewhere(&sandbox, "other");
    sandbox.run(&["restore"]).exits(2).says("no run to undo in this project");

    sandbox.install(&set("a", "echo a"), CLAUDE).exits(0);
    let later = install_elsewhere(&sandbox, "later");
    sandbox.install(&set("g", "echo g"), GLOBAL).exits(0);
    let deleted = install_elsewhere(&sandbox, "deleted");
    sandbox.run(&["uninstall", "deleted", "--project", deleted.to_str().unwrap()]).exits(0).says("restore 6");
    fs::remove_dir_all(&deleted).unwrap();

    sandbox.run(&["restore"]).exits(0).says("before run 2");
    assert_eq!(sandbox.read(SETTINGS), OTHER);
    assert!(other.join(SETTINGS).exists() && later.join(SETTINGS).exists());
    assert!(sandbox.path("~/.claude/settings.json").exists());
    sandbox.run(&["restore", "6"]).exits(2).says("no longer exists");
    assert!(!deleted.exists());

    sandbox.run(&["restore", "--scope", "global"]).exits(0).says("before run 4");
    assert!(!sandbox.path("~/.claude").exists());
    // An id reaches any project.
    sandbox.run(&["restore", "3"]).exits(0);
    assert_eq!(fs::read_dir(later).unwrap().count(), 0);
}

#[test]
fn a_restore_that_would_strip_another_set_is_refused_and_names_it() {
    for command_of_b in ["echo shared", "echo its own"] {
        let sandbox = with_settings(OTHER);
        let original = sandbox.tree();
        sandbox.install(&set("a", "echo shared"), CLAUDE).exits(0);
        sandbox.install(&set("b", command_of_b), CLAUDE).exits(0);
        let both = sandbox.tree();
        for command in [&["restore", "1"][..], &["uninstall", "a", "--restore"]] {
            sandbox.run(command).exits(2).says("the set `b`");
            sandbox.run(&[command, &["--force"]].concat()).exits(2).says("the set `b`");
            sandbox.assert_tree(&both);
        }
        sandbox.run(&["uninstall", "b"]).exits(0);
        sandbox.run(&["uninstall", "a", "--restore"]).exits(0);
        sandbox.assert_tree(&original);
    }
}

#[test]
fn a_set_in_other_files_does_not_stop_a_restore() {
    let sandbox = with_settings(OTHER);
    sandbox.install(&set("a", "echo a"), CLAUDE).exits(0);
    sandbox.install(&set("b", "echo b"), GEMINI).exits(0);
    sandbox.edit(SETTINGS, "opus", "haiku");
    sandbox.run(&["restore", "1", "--force"]).exits(0);
    assert_eq!(sandbox.read(SETTINGS), OTHER);
    sandbox.run(&["check", "b"]).exits(0);
}

#[test]
fn a_restore_does_not_bring_back_the_entries_of_a_set_that_has_left() {
    let sandbox = with_settings(OTHER);
    sandbox.install(&set("b", "echo b"), CLAUDE).exits(0);
    sandbox.install(&set("a", "echo a"), CLAUDE).exits(0);
    sandbox.run(&["uninstall", "b"]).exits(0);
    sandbox.run(&["backups", "--prune"]).exits(0);
    let before = sandbox.tree();
    sandbox.run(&["uninstall", "a", "--restore", "--force"]).exits(2).says("removed entries of the set `b`");
    sandbox.assert_tree(&before);
}

#[test]
fn a_backup_that_names_no_owners_does_not_bring_back_a_set_that_has_left() {
    let sandbox = with_settings(OTHER);
    sandbox.install(&set("b", "echo b"), CLAUDE).exits(0);
    sandbox.install(&set("a", "echo a"), CLAUDE).exits(0);
    // The first release did not store who owned the entries.
    let backup = fs::read_to_string(sandbox.state.join("backups/2")).unwrap();
    let (header, body) = backup.split_once('\n').unwrap();
    let mut header: Value = header.parse().unwrap();
    header.as_object_mut().unwrap().remove("ownership").unwrap();
    fs::write(sandbox.state.join("backups/2"), format!("{header}\n{body}")).unwrap();

    sandbox.run(&["disable", "b"]).exits(0);
    sandbox.run(&["enable", "b"]).exits(0);
    assert!(!sandbox.run(&["restore", "2", "--force", "--dry-run"]).exits(0).stderr.contains("`b`"));
    sandbox.run(&["uninstall", "b"]).exits(0);
    let before = sandbox.tree();
    sandbox.run(&["restore", "2", "--force"]).exits(2).says("removed entries of the set `b`");
    sandbox.assert_tree(&before);
}

#[test]
fn a_restore_does_not_undo_another_projects_lines_in_gits_exclude_file() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "ref: refs/heads/main\n");
    sandbox.write("inner/readme", "");
    let local = ["--harness", "claude", "--scope", "local"];
    sandbox.install(&set("a", "echo a"), &local).exits(0);
    sandbox.install(&set("b", "echo b"), &[&local[..], &["--project", "inner"]].concat()).exits(0);
    assert!(sandbox.read(".git/info/exclude").contains("/inner/"));
    let before = sandbox.tree();
    sandbox.run(&["restore", "--force"]).exits(2).says("the set `b` in");
    sandbox.assert_tree(&before);
}

#[test]
fn pasted_entries_go_with_their_record() {
    for command in [&["restore"][..], &["restore", "1", "--force"], &["uninstall", "a", "--restore"]] {
        let sandbox = with_settings("{}");
        install_by_pasting(&sandbox, &set("a", "echo pasted"));
        assert_eq!(stop_groups(&sandbox, SETTINGS), json!([["echo pasted"]]));
        sandbox.run(command).exits(0);
        assert_eq!(stop_groups(&sandbox, SETTINGS), json!([]));
        assert!(sandbox.read(SETTINGS).contains("opus") && !sandbox.path(".hookset").exists());
    }
}

#[test]
fn a_pasted_entry_goes_even_if_a_later_backup_holds_it() {
    let sandbox = with_settings("{}");
    install_by_pasting(&sandbox, &set("a", "echo pasted"));
    sandbox.install(&set("a", "echo newer"), CLAUDE).exits(0);
    for _repeat in 0..2 {
        sandbox.run(&["restore", "1", "--force"]).exits(0);
        assert_eq!(stop_groups(&sandbox, SETTINGS), json!([]));
    }
}

#[test]
fn undoing_an_upgrade_that_was_pasted_puts_the_old_entry_back() {
    let sandbox = with_settings("{}");
    sandbox.install(&set("a", "echo old"), CLAUDE).exits(0);
    install_by_pasting(&sandbox, &set("a", "echo pasted"));
    sandbox.run(&["restore"]).exits(0);
    assert_eq!(stop_groups(&sandbox, SETTINGS), json!([["echo old"]]));
    sandbox.run(&["check"]).exits(0);
}

#[test]
fn going_back_to_before_a_run_also_leaves_the_agents_that_were_added_later() {
    let sandbox = with_settings(OTHER);
    let original = sandbox.tree();
    sandbox.install(&set("a", "echo 1"), CLAUDE).exits(0);
    let first = sandbox.tree();
    sandbox.install(&set("a", "echo 2"), CLAUDE).exits(0);
    sandbox.install(&set("a", "echo 2"), GEMINI).exits(0);
    sandbox.run(&["restore", "2"]).exits(2).says("a later run").says("--force");
    sandbox.run(&["restore", "2", "--force"]).exits(0);
    sandbox.assert_tree(&first);

    // An agent that a teammate added is in no backup here.
    let mut sandbox = sandbox;
    let state = sandbox.state.clone();
    sandbox.set_var("HOOKSET_STATE_DIR", sandbox.root.join("teammate"));
    sandbox.install(&set("a", "echo 1"), &["--harness", "cursor"]).exits(0);
    sandbox.set_var("HOOKSET_STATE_DIR", state);
    sandbox.run(&["restore", "1", "--force"]).exits(0);
    sandbox.assert_tree(&original);
}

#[test]
fn a_backup_lists_its_files_and_prints_each_as_it_was() {
    let original = format!("{}\r\n", OTHER.replace('\n', "\r\n"));
    let sandbox = with_settings(&original);
    sandbox.install(&set("a", "echo a"), CLAUDE).exits(0);
    let size = format!("{} bytes", original.len());
    sandbox.run(&["backups", "1"]).exits(0).says(&size).says("settings.json").says("did not exist");
    let files = sandbox.run(&["backups", "1", "--json"]).exits(0).json();
    let expected = json!({"path": sandbox.path(SETTINGS), "size": original.len()});
    assert!(files["results"].as_array().unwrap().contains(&expected), "{files:#}");

    for name in [SETTINGS, "settings.json", sandbox.path(SETTINGS).to_str().unwrap()] {
        assert_eq!(sandbox.run(&["backups", "1", name]).exits(0).stdout, original);
    }
    assert_eq!(sandbox.run(&["backups", "1", SETTINGS, "--json"]).exits(0).json()["results"][0]["content"], original);
    sandbox.run(&["backups", "1", "record.json"]).exits(2).says("did not exist before run 1");
    sandbox.run(&["backups", "1", "nothing"]).exits(2).says("did not change this file");
    sandbox.run(&["backups", "7"]).exits(2).says("no backup \"7\"");
}

#[test]
fn a_dry_run_shows_the_diff_of_a_restore_that_would_be_refused() {
    let sandbox = with_settings(OTHER);
    sandbox.install(&set("a", "echo a"), CLAUDE).exits(0);
    sandbox.edit(SETTINGS, "opus", "haiku");
    let edited = sandbox.tree();
    for command in [&["restore", "--dry-run"][..], &["uninstall", "a", "--restore", "--dry-run"]] {
        let output = sandbox.run(command).exits(0).says("--force");
        assert!(output.stdout.contains("-  \"model\": \"haiku\",\n+  \"model\": \"opus\","), "{}", output.stdout);
    }
    sandbox.assert_tree(&edited);
    assert_eq!(sandbox.installer().restore(None).unwrap_err().kind(), ErrorKind::WouldDiscard);
}

#[test]
fn an_uninstall_says_how_to_get_an_adopted_entry_back() {
    // In the second case the old entry needs no change, so no backup of the install holds the file.
    let identical = OTHER.replace("\"other-tool\"", "\"old-memory save\", \"timeout\": 10");
    for (settings, command) in
        [(OTHER.replace("other-tool", "old-memory save"), "echo new"), (identical, "old-memory save")]
    {
        let sandbox = with_settings(&settings);
        let original = sandbox.tree();
        let manifest = format!("replaces = ['old-memory *']\n{}", set("a", command));
        sandbox.install(&manifest, CLAUDE).exits(0);
        sandbox
            .run(&["uninstall", "a"])
            .exits(0)
            .says("the entries that the set took over")
            .says("`hookset restore 1`");
        assert!(!sandbox.read(SETTINGS).contains("old-memory"));
        sandbox.run(&["restore", "1"]).exits(0);
        sandbox.assert_tree(&original);

        sandbox.install(&manifest, CLAUDE).exits(0);
        sandbox.run(&["uninstall", "a", "--restore"]).exits(0);
        sandbox.assert_tree(&original);
    }
    let sandbox = with_settings(OTHER);
    sandbox.install(&set("a", "echo a"), CLAUDE).exits(0);
    let report = sandbox.installer().uninstall("a").unwrap();
    assert!(report.results().iter().flat_map(|row| row.notes()).all(|note| note.code() != Code::Adopted));
}

#[test]
fn runs_elsewhere_do_not_take_this_projects_way_back() {
    let sandbox = with_settings(OTHER);
    let original = sandbox.tree();
    for version in 1..=3 {
        sandbox.install(&set("a", &format!("echo {version}")), CLAUDE).exits(0);
    }
    run_elsewhere(&sandbox, 60);
    sandbox.run(&["backups", "2"]).exits(2);
    sandbox.run(&["restore", "--dry-run"]).exits(0).says("before run 3");
    sandbox.run(&["uninstall", "a", "--restore"]).exits(0);
    sandbox.assert_tree(&original);
}

#[test]
fn the_backups_of_a_deleted_project_are_released_without_asking() {
    let sandbox = Sandbox::new();
    fs::remove_dir_all(install_elsewhere(&sandbox, "deleted")).unwrap();
    install_elsewhere(&sandbox, "kept");
    for (days, is_released) in [(0, false), (89, false), (91, true)] {
        let time = SystemTime::now() + Duration::from_secs(days * 24 * 60 * 60);
        run_with(Installer::new(sandbox.env().with_time(time)), 10);
        let sets = listed(&sandbox, "set").to_string();
        assert!(sets.contains("kept") && sets.contains("deleted") != is_released, "{days}: {sets}");
    }
}

#[test]
fn a_request_to_prune_releases_a_deleted_project_at_once() {
    let sandbox = Sandbox::new();
    fs::remove_dir_all(install_elsewhere(&sandbox, "deleted")).unwrap();
    sandbox.run(&["backups", "--prune"]).exits(0);
    assert_eq!(listed(&sandbox, "set"), json!([]));
}

#[test]
fn a_moved_project_keeps_its_backups_and_is_restored_in_its_new_place() {
    for upgrades_after_move in [false, true] {
        let mut sandbox = with_settings(&OTHER.replace("other-tool", "old-memory save"));
        let original = sandbox.tree();
        let manifest = |command| format!("replaces = ['old-memory *']\n{}", set("a", command));
        sandbox.install(&manifest("echo 1"), CLAUDE).exits(0);
        sandbox.install(&manifest("echo 2"), CLAUDE).exits(0);
        let (old, new) = (sandbox.project.clone(), sandbox.root.join("moved"));
        fs::rename(&old, &new).unwrap();
        sandbox.project = new;
        run_elsewhere(&sandbox, 60);
        // Another folder at the old path is another project.
        fs::create_dir(&old).unwrap();
        sandbox.run(&["restore", "--dry-run"]).exits(0).says("before run 2");
        if upgrades_after_move {
            sandbox.install(&manifest("echo 3"), CLAUDE).exits(0);
        }
        sandbox.run(&["backups", "--prune"]).exits(0);
        sandbox.run(&["uninstall", "a", "--restore"]).exits(0);
        sandbox.assert_tree(&original);
        assert_eq!(fs::read_dir(old).unwrap().count(), 0);
    }
}

#[test]
fn a_new_project_does_not_get_the_backups_of_a_deleted_one() {
    let sandbox = Sandbox::new();
    fs::remove_dir_all(install_elsewhere(&sandbox, "deleted")).unwrap();
    let new = sandbox.root.join("new");
    fs::create_dir(&new).unwrap();
    sandbox.run(&["restore", "--project", new.to_str().unwrap()]).exits(2).says("no run to undo");
}

#[test]
fn pruning_leaves_only_what_installed_sets_need_and_no_id_comes_twice() {
    let sandbox = with_settings(OTHER);
    sandbox.run(&["backups", "--prune"]).exits(0).says("no backup to delete");
    assert!(!sandbox.state.exists());
    let original = sandbox.tree();
    sandbox.install(&set("a", "echo 1"), CLAUDE).exits(0);
    sandbox.install(&set("a", "echo 2"), CLAUDE).exits(0);
    fs::remove_dir_all(install_elsewhere(&sandbox, "emptied").join(".hookset")).unwrap();
    sandbox.install(&set("b", "echo b"), GEMINI).exits(0);
    sandbox.run(&["uninstall", "b"]).exits(0);

    sandbox.run(&["backups", "--prune", "--dry-run"]).exits(0).says("4 backups would be deleted");
    assert_eq!(listed(&sandbox, "id"), json!(["5", "4", "3", "2", "1"]));
    let pruned = sandbox.run(&["backups", "--prune", "--json"]).exits(0).json();
    assert_eq!((&pruned["changed"], pruned["results"].as_array().unwrap().len()), (&json!(true), 4));
    assert_eq!([listed(&sandbox, "id"), listed(&sandbox, "merged_through")], [json!(["1"]), json!(["2"])]);
    assert_eq!(sandbox.run(&["backups", "--prune", "--json"]).exits(0).json()["changed"], false);

    // The last run was the uninstall of `b`, so a restore without an id must not take `a` out.
    sandbox.run(&["restore"]).exits(2).says("has been pruned");
    sandbox.run(&["restore", "5"]).exits(2).says("no backup");
    sandbox.run(&["uninstall", "a", "--restore"]).exits(0).says("hookset restore 6");
    sandbox.assert_tree(&original);
}

#[test]
fn runs_are_listed_by_what_they_did() {
    let sandbox = Sandbox::new();
    sandbox.install(&set("a", "echo 1"), CLAUDE).exits(0);
    sandbox.install(&set("a", "echo 2"), CLAUDE).exits(0);
    sandbox.install(&set("a", "echo 2"), GEMINI).exits(0);
    assert_eq!(listed(&sandbox, "action"), json!(["install", "upgrade", "install"]));
}

#[test]
fn every_run_that_writes_ends_with_the_command_that_undoes_it() {
    let sandbox = with_settings(OTHER);
    sandbox.write("new/guard.sh", "my own script");
    sandbox.write("hookset.toml", set("a", "echo a"));
    let commands: [&[&str]; 9] = [
        &["init", "new", "--force"],
        &["migrate", "--from", "claude", "--to", "gemini"],
        &["install", "--harness", "cursor"],
        &["disable", "a"],
        &["enable", "a"],
        &["check", "a", "--fix"],
        &["uninstall", "a", "--restore", "--force"],
        &["uninstall", "from-claude"],
        &["restore"],
    ];
    for command in commands {
        if command.contains(&"--fix") {
            fs::remove_file(sandbox.path(".cursor/hooks.json")).unwrap();
        }
        let before = sandbox.tree();
        let stdout = sandbox.run(command).exits(0).stdout;
        let after = sandbox.tree();
        let undo = stdout.lines().last().unwrap().strip_prefix("Undo: hookset ").unwrap_or_else(|| panic!("{stdout}"));
        let undone = sandbox.run(&undo.split(' ').chain(["--json"]).collect::<Vec<_>>()).exits(0).json();
        sandbox.assert_tree(&before);
        sandbox.run(&["restore", undone["backup"].as_str().unwrap()]).exits(0);
        sandbox.assert_tree(&after);
    }
    assert!(sandbox.path("new/hookset.toml").exists());
}

#[test]
fn backups_are_bounded_in_bytes() {
    // Each upgrade backs up a shipped file of 4 MiB, and holds its new version and both unedited copies as well.
    let sandbox = Sandbox::new();
    let (original, installer) = (sandbox.tree(), sandbox.installer().harnesses(["claude".parse().unwrap()]));
    let manifest: hookset::Manifest = format!("files = ['data']\n{}", set("a", "echo a")).parse().unwrap();
    for version in 0..6 {
        installer.install(&manifest.clone().with_file("data", vec![version; 4 << 20]).unwrap()).unwrap();
    }
    let backups = fs::read_dir(sandbox.state.join("backups")).unwrap();
    let bytes: u64 = backups.map(|entry| entry.unwrap().metadata().unwrap().len()).sum();
    // The limit for recent runs, and the 8 MiB that the first install's backup needs.
    assert!(bytes < 41 << 20, "{bytes}");
    sandbox.installer().uninstall_by_restoring("a").unwrap();
    sandbox.assert_tree(&original);
}
