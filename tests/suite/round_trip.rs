//! The promises that hold for any config: the preview is the install, which only inserts, once, and can be undone.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use crate::sandbox::{Output, Sandbox, Tree};

pub const MANIFEST: &str = include_str!("../../fixtures/hookset.toml");

/// Returns the tree as it was while the set was installed.
#[track_caller]
pub fn assert_round_trip(sandbox: &Sandbox, flags: &[&str]) -> Tree {
    round_trip_with_exit_code(sandbox, flags, 0)
}

/// The same for a file that its agent may reject. Every install must then exit with 3, and is forced.
#[track_caller]
pub fn assert_round_trip_even_if_rejected(sandbox: &Sandbox, flags: &[&str]) -> Tree {
    let forced = [flags, &["--force"]].concat();
    let report = sandbox.install(MANIFEST, &[&forced[..], &["--dry-run", "--json"]].concat()).json();
    if report["results"][0]["notes"].as_array().unwrap().iter().any(|note| note["code"] == "rejected") {
        round_trip_with_exit_code(sandbox, &forced, 3)
    } else {
        round_trip_with_exit_code(sandbox, flags, 0)
    }
}

#[track_caller]
fn round_trip_with_exit_code(sandbox: &Sandbox, flags: &[&str], code: i32) -> Tree {
    let before = sandbox.tree();
    let preview = sandbox.install(MANIFEST, &[flags, &["--dry-run"]].concat()).exits(code);
    sandbox.assert_tree(&before);
    assert!(!sandbox.state.exists());

    sandbox.install(MANIFEST, flags).exits(code);
    let installed = sandbox.tree();
    assert_only_inserted(&before, &installed);
    if flags.contains(&"local") && preview.stdout.contains('…') {
        // Outside project scope a preview hides other people's values, so it is no patch.
        let old = configs(&before);
        for (path, _) in configs(&installed).into_iter().filter(|(path, bytes)| old.get(path) != Some(bytes)) {
            assert!(preview.stdout.contains(&format!("+++ b/{path}\n")), "no {path} in\n{}", preview.stdout);
        }
        assert!(preview.stdout.lines().any(|line| line.starts_with('+') && line.contains("memory")));
    } else if !flags.contains(&"global") {
        assert_eq!(configs(&patched(&before, &preview.stdout)), configs(&installed));
    }

    let times = modification_times(&sandbox.root);
    assert_eq!(
        Output::of(
            sandbox.command(crate::sandbox::HOOKSET).args(["install", "-", "--json"]).args(flags),
            MANIFEST.as_bytes()
        )
        .exits(code)
        .json()["changed"],
        false
    );
    assert_eq!(modification_times(&sandbox.root), times);

    std::fs::remove_dir_all(&sandbox.state).unwrap();
    sandbox.run(&["uninstall", "memory"]).exits(0);
    sandbox.assert_tree(&before);
    installed
}

#[track_caller]
pub fn assert_only_inserted(before: &Tree, after: &Tree) {
    for (path, old) in configs(before) {
        let mut new = after[path].iter().flatten();
        assert!(old.iter().all(|byte| new.any(|other| other == byte)), "{path} lost bytes");
    }
}

/// The files that are the agents', not hookset's or git's.
pub fn configs(tree: &Tree) -> BTreeMap<&str, &[u8]> {
    let is_own = |path: &str| [".hookset/", ".git/", "~/.config/hookset/"].iter().any(|own| path.starts_with(own));
    tree.iter()
        .filter(|(path, _)| !is_own(path))
        .filter_map(|(path, bytes)| Some((path.as_str(), bytes.as_deref()?)))
        .collect()
}

fn patched(tree: &Tree, patch: &str) -> Tree {
    let copy = Sandbox::new();
    configs(tree).into_iter().for_each(|(path, bytes)| copy.write(path, bytes));
    Output::of(copy.command("git").args(["init", "-q"]), b"").exits(0);
    Output::of(copy.command("git").arg("apply"), patch.as_bytes()).exits(0);
    copy.tree()
}

pub fn modification_times(path: &Path) -> Vec<(std::path::PathBuf, SystemTime)> {
    let mut children: Vec<_> =
        std::fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    children.sort();
    let own = (path.to_owned(), path.symlink_metadata().unwrap().modified().unwrap());
    children.iter().flat_map(|child| modification_times(child)).chain([own]).collect()
}
