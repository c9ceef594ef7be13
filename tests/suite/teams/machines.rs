//! Global sets that are copied to a home at another path.

use super::*;

const GLOBAL_SETTINGS: &str = "~/.claude/settings.json";

/// Two machines. The first has a portable and a native set in every agent, and the second has a copy of `folders`.
fn copied(folders: &[&str]) -> [Repository; 2] {
    let [old, new] = [(); 2].map(|()| Repository::new());
    std::fs::write(old.root.join("guard.sh"), DENY).unwrap();
    let native = shipping_guard("n").replace("protocol = 'portable'\n", "").replace("lane = 'safety'\n", "");
    old.install(&shipping_guard("s"), &["--scope", "global", "--harness", "all"]).exits(0);
    old.install(&native, &["--scope", "global", "--harness", "claude,gemini"]).exits(0);
    for folder in folders {
        std::fs::create_dir_all(new.home.join(folder)).unwrap();
        Output::of(new.command("cp").arg("-R").arg(old.home.join(folder).join(".")).arg(new.home.join(folder)), b"")
            .exits(0);
    }
    [old, new]
}

#[test]
fn a_fix_installs_copied_sets_and_an_uninstall_leaves_the_users_files() {
    for folders in [&[".config/hookset"][..], &["."]] {
        let [old, new] = copied(folders);
        let own_settings = "{\"hooks\": {}}";
        if folders != ["."] {
            new.write(GLOBAL_SETTINGS, own_settings);
        }
        let old_files = old.tree();
        new.hookset("check").exits(1).says("hookset check --fix");
        assert_eq!(codes(&new.hookset("check --fix --json"), "problem"), ["pending-approval"]);
        old.assert_tree(&old_files);
        let (old_root, old_hooks) = (old.root.to_str().unwrap().to_owned(), old.hooks("all"));
        drop(old);

        assert_eq!(new.hooks("all"), old_hooks);
        let entries = new.guard_entries(GLOBAL_SETTINGS);
        assert!(entries.iter().all(|entry| new.fire(entry).contains("refused") && !entry.contains(&old_root)));
        assert_eq!(new.hookset("check --fix --json").json()["changed"], false);
        new.hookset("uninstall s").exits(0);
        new.hookset("uninstall n").exits(0);
        let mut left = new.tree();
        left.retain(|path, bytes| path.starts_with('~') && bytes.is_some() && path != "~/.gitconfig");
        let expected = (folders != ["."]).then(|| (GLOBAL_SETTINGS.to_owned(), Some(own_settings.into())));
        assert_eq!(left, Tree::from_iter(expected));
    }
}

#[test]
fn another_config_folder_in_the_same_home_is_no_new_machine() {
    let [mut old, _] = copied(&[]);
    let other_folder = old.home.join("work");
    old.0.set_var("CLAUDE_CONFIG_DIR", &other_folder);
    assert_eq!(old.hookset("check --fix --harness claude --json").json()["changed"], false);
}

#[test]
fn a_fix_replaces_a_dispatcher_that_this_machine_lacks() {
    for (scope, settings) in [("global", GLOBAL_SETTINGS), ("local", ".claude/settings.local.json")] {
        let repository = Repository::new();
        repository.install(&guard("s", "portable", "refused"), &["--scope", scope, "--harness", "claude"]).exits(0);
        std::fs::remove_file(repository.bin.join(format!("hookset{}", std::env::consts::EXE_SUFFIX))).unwrap();
        repository.hookset("check").exits(1);
        repository.hookset("check --fix").exits(0);
        assert!(repository.fire(&repository.guard_entries(settings)[0]).contains("refused"), "{scope}");
    }
}
