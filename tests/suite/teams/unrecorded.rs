//! Entries that are a set's although its record does not list them, or is gone.

use super::*;
use crate::formats::copy_stored_files;
use crate::released::{self, fixture, root};

#[test]
fn one_branchs_configs_with_the_others_record_end_with_one_entry_each() {
    for on_failure in ["", "on_failure = 'deny'\n"] {
        let repository = Repository::new();
        let upgrade = |says, more: &str| {
            repository.install(&(guard("s", "portable", says) + on_failure + more), &["--harness", "all"]).exits(0);
        };
        upgrade("v1", "");
        let before = repository.hooks("all");
        repository.diverge(|| upgrade("theirs", &hook("more", "PostToolUse", "portable", "x")), || upgrade("ours", ""));
        repository.git("merge other").exits(1);
        repository.git("checkout other -- .").exits(0);
        repository.git("checkout main -- .hookset").exits(0);
        upgrade("ours", "");
        assert_eq!(repository.hooks("all"), before);
        assert!(repository.answers().contains("ours"));
        repository.hookset("uninstall s").exits(0);
        repository.assert_only_the_first_commit_is_left();
    }
}

#[test]
fn entries_in_an_agent_that_the_record_lacks_are_removed() {
    let repository = Repository::new();
    repository.install(&guard("s", "portable", "v1"), &["--harness", "claude"]).exits(0);
    let record = repository.read(".hookset/s/record.json");
    repository.install(&guard("s", "portable", "v1"), &["--harness", "gemini"]).exits(0);
    repository.write(".hookset/s/record.json", record);
    repository.hookset("check").exits(1).says(".gemini/settings.json");
    repository.hookset("check --fix").exits(0);
    assert_eq!(repository.hooks("gemini"), [""; 0]);
}

#[test]
fn entries_without_a_record_fail_the_check_and_can_be_uninstalled() {
    for (scope, records) in [("project", ".hookset"), ("local", ".hookset"), ("global", "~/.config/hookset")] {
        for keys in ["", "on_failure = 'deny'\n"] {
            let repository = Repository::new();
            let manifest = format!(
                "version = '2'\n{}{keys}{}",
                guard("7up", "portable", "x"),
                hook("more", "Stop", "portable", "x")
            );
            repository.install(&manifest, &["--harness", "all", "--scope", scope]).exits(0);
            std::fs::remove_dir_all(repository.path(records)).unwrap();
            assert_eq!(codes(&repository.hookset("check --json").exits(1), "problem"), ["orphaned"]);
            repository.hookset("check 7up").exits(1).says("hookset uninstall 7up");
            repository.hookset("uninstall 7up").exits(0);
            repository.hookset("check").exits(0).says("No set is installed");
            assert_eq!(repository.read(SETTINGS), OTHER);
            for (path, bytes) in repository.tree().into_iter().filter(|(path, _)| !path.starts_with(".git/")) {
                assert!(bytes.is_none_or(|bytes| !String::from_utf8_lossy(&bytes).contains("7up")), "{scope}: {path}");
            }
        }
    }
}

#[test]
fn the_first_releases_entries_are_recognised_in_every_agent_and_scope() {
    for (scope, agents, records) in
        [("project", 18, ".hookset"), ("local", 4, ".hookset/.local"), ("global", 20, ".config/hookset")]
    {
        let sandbox = released::sandbox();
        copy_stored_files(&sandbox, &fixture(scope), root(&sandbox, scope));
        std::fs::remove_dir_all(root(&sandbox, scope).join(records).join("guard")).unwrap();
        let report = sandbox.run(&["check", "guard", "--json"]).exits(1).json();
        assert_eq!(report["results"].as_array().unwrap().len(), agents, "{scope}");
        sandbox.run(&["uninstall", "guard"]).exits(0);
        let listing = sandbox.run(&["list"]).exits(0).stdout;
        assert!(!listing.contains("run guard") && listing.contains("notes"), "{listing}");
    }
}

#[test]
fn a_command_that_somebody_added_to_is_not_the_sets() {
    for (scope, config, records) in
        [("project", SETTINGS, ".hookset"), ("global", "~/.claude/settings.json", "~/.config/hookset")]
    {
        for edit in 0..4 {
            let repository = Repository::new();
            repository.install(&guard("s", "portable", "x"), &["--harness", "claude", "--scope", scope]).exits(0);
            std::fs::remove_dir_all(repository.path(records)).unwrap();
            let entry = &repository.guard_entries(config)[0];
            let edited = match edit {
                0 => format!("audit; {entry}"),
                1 => format!("{entry} | tee log"),
                2 => entry.replace("exec ", "exec timeout 5 "),
                _ => entry.replace(" run s ", " run s --verbose "),
            };
            repository.edit(config, &json!(entry).to_string(), &json!(edited).to_string());
            let before = repository.read(config);
            repository.hookset("uninstall s --force").exits(0).says("not installed");
            assert_eq!(repository.read(config), before);
        }
    }
}

#[test]
fn a_native_entry_whose_shipped_script_went_with_the_record_is_an_orphan() {
    for reinstalls in [false, true] {
        let repository = Repository::new();
        let manifest = shipping_guard("s").replace("protocol = 'portable'\n", "").replace("lane = 'safety'\n", "");
        repository.write("s/guard.sh", DENY);
        repository.install_from_source("s", &manifest, "claude");
        std::fs::remove_dir_all(repository.path(".hookset")).unwrap();
        assert_eq!(codes(&repository.hookset("check --ci --json").exits(1), "problem"), ["orphaned"]);
        if reinstalls {
            repository.install_from_source("s", &manifest, "claude");
        }
        repository.hookset("uninstall s").exits(0);
        repository.assert_only_the_first_commit_is_left();
    }
}

#[test]
fn the_users_own_call_of_a_deleted_script_is_reported_and_stays() {
    let repository = Repository::new();
    repository.edit(SETTINGS, "other-tool", "sh .hookset/s/files/guard.sh");
    let before = repository.files();
    repository.hookset("check").exits(1);
    repository.hookset("uninstall s").exits(0).says("--force");
    assert_eq!(repository.files(), before);
}

#[test]
fn a_pattern_does_not_take_another_sets_entry() {
    let repository = Repository::new();
    repository.install(&guard("s", "portable", "x"), &["--harness", "claude"]).exits(0);
    std::fs::remove_dir_all(repository.path(".hookset")).unwrap();
    let entry = repository.guard_entries(SETTINGS).remove(0);
    let manifest = format!("replaces = [{}]\n{}", json!(entry), guard("t", "native", "t"));
    repository.install(&manifest, &["--harness", "claude"]).exits(0);
    assert_eq!(repository.hooks("claude"), ["- Stop", "s PreToolUse", "t PreToolUse"]);
}

#[test]
fn a_native_entry_that_ships_no_script_is_known_from_the_backups() {
    for (scope, records) in [("project", ".hookset"), ("global", "~/.config/hookset")] {
        for reinstalls in [false, true] {
            let sandbox = crate::peers::with_settings(OTHER);
            sandbox.write("~/.config/mine", "");
            let original = sandbox.tree();
            let flags = ["--harness", "claude,cline", "--scope", scope];
            sandbox.install(&crate::peers::set("s", "echo one"), &flags).exits(0);
            std::fs::remove_dir_all(sandbox.path(records)).unwrap();
            assert_eq!(codes(&sandbox.run(&["check", "--json"]).exits(1), "problem"), ["orphaned"]);
            if reinstalls {
                sandbox.install(&crate::peers::set("s", "echo two"), &flags).exits(0);
                assert!(!sandbox.run(&["list"]).stdout.contains("echo one"));
                sandbox.run(&["check"]).exits(0);
            }
            sandbox.run(&["uninstall", "s"]).exits(0);
            sandbox.assert_tree(&original);
            sandbox.run(&["check"]).exits(0);
        }
    }
}

#[test]
fn the_backups_claim_no_entry_that_is_the_users_or_another_sets() {
    let (users, claude) = (crate::peers::set("s", "other-tool"), crate::peers::CLAUDE);
    for flags in [claude, &["--harness", "claude", "--adopt"]] {
        let sandbox = crate::peers::with_settings(&OTHER.replace("\"other-tool\"", "\"other-tool\", \"timeout\": 10"));
        let original = sandbox.tree();
        sandbox.install(&users, flags).exits(0);
        std::fs::remove_dir_all(sandbox.path(".hookset")).unwrap();
        sandbox.run(&["check"]).exits(0);
        sandbox.run(&["uninstall", "s"]).exits(0);
        sandbox.assert_tree(&original);
    }
    let sandbox = crate::peers::with_settings(OTHER);
    for name in ["s", "t"] {
        sandbox.install(&crate::peers::set(name, "echo shared"), claude).exits(0);
    }
    std::fs::remove_dir_all(sandbox.path(".hookset/s")).unwrap();
    sandbox.run(&["check"]).exits(0);
}
