//! One set installed over each harness's `fixtures/`, compared with `snapshots/`.
//!
//! `SNAPSHOTS=overwrite cargo test` writes the snapshots anew.

use std::path::{Path, PathBuf};

use hookset::Harness;
use snapbox::{Data, assert_data_eq};

use crate::round_trip::{assert_round_trip, configs};
use crate::sandbox::Sandbox;

fn repository() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
pub fn assert_snapshot(name: &str, actual: &str) {
    assert_data_eq!(actual, Data::read_from(&repository().join("snapshots").join(name), None).raw());
}

/// Copies the harness's fixture for `project` or `home` into the sandbox, and says whether it has one.
pub fn lay_out(sandbox: &Sandbox, harness: Harness, root: &str) -> bool {
    let folder = repository().join("fixtures").join(harness.name()).join(root);
    for file in files_below(&folder) {
        let prefix = if root == "home" { "~/" } else { "" };
        sandbox.write(&format!("{prefix}{file}"), std::fs::read(folder.join(&file)).unwrap());
    }
    folder.exists()
}

pub fn files_below(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().map(Result::unwrap);
    let below = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().unwrap();
        match entry.path().is_dir() {
            true => files_below(&entry.path()).into_iter().map(|file| format!("{name}/{file}")).collect(),
            false => vec![name],
        }
    };
    entries.flat_map(below).collect()
}

#[test]
fn every_harness_matches_its_snapshots() {
    for harness in Harness::all().iter().copied() {
        let mut fixtures = 0;
        for (root, scope) in [("project", "project"), ("home", "global")] {
            let sandbox = Sandbox::new();
            if !lay_out(&sandbox, harness, root) {
                continue;
            }
            fixtures += 1;
            let before = sandbox.tree();
            let installed = assert_round_trip(&sandbox, &["--harness", harness.name(), "--scope", scope]);
            let mut changed = Vec::new();
            for (path, bytes) in
                configs(&installed).into_iter().filter(|(path, _)| before.get(*path) != installed.get(*path))
            {
                let path = path.trim_start_matches("~/");
                // A global entry is written for the machine's own shell. `systems` has the snapshots for Windows.
                if cfg!(unix) || scope == "project" {
                    assert_snapshot(&format!("{harness}/{root}/{path}"), std::str::from_utf8(bytes).unwrap());
                }
                changed.push(path.to_owned());
            }
            let mut expected = files_below(&repository().join(format!("snapshots/{harness}/{root}")));
            expected.sort();
            assert_eq!(changed, expected, "{harness}");
        }
        assert!(fixtures > 0, "fixtures/{harness} has neither project/ nor home/");
    }
}
