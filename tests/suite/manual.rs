//! Runs the manual: each page's `console` blocks in a scratch project, after writing its `file=` blocks there.
//!
//! A command that is shown with output must print that. One shown without must succeed.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;
use walkdir::WalkDir;

use crate::sandbox::{Output, Sandbox};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<PathBuf> {
    let below = |folder, depth| {
        WalkDir::new(Path::new(REPOSITORY).join(folder))
            .max_depth(depth)
            .into_iter()
            .map(|entry| entry.unwrap().into_path())
    };
    let readmes = below("examples", 2).chain(below("fuzz", 1)).filter(|path| path.ends_with("README.md"));
    let all = below("", 1).chain(below("docs", 2)).chain(readmes);
    all.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// A fenced block. The groups are its info string and its content.
fn fenced_block() -> Regex {
    Regex::new(r"(?ms)^```([^\n]*)\n(.*?)^```$").unwrap()
}

/// Goes through a page as its reader would: writes each file, and calls `run` with each command and the output shown for it.
fn follow(page: &Path, mut run: impl FnMut(&Sandbox, &str, &str)) {
    let sandbox = Sandbox::new();
    sandbox.add_hookset();
    std::os::unix::fs::symlink(Path::new(REPOSITORY).join("examples"), sandbox.path("examples")).unwrap();
    for block in fenced_block().captures_iter(&fs::read_to_string(page).unwrap()) {
        if let Some((_, name)) = block[1].split_once("file=") {
            sandbox.write(name, &block[2]);
        } else if &block[1] == "console" {
            for step in format!("\n{}", &block[2]).split("\n$ ").skip(1) {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                println!("{}: {command}", page.display());
                run(&sandbox, command, shown);
            }
        }
    }
}

fn shell(sandbox: &Sandbox, command: &str) -> Output {
    let script = format!("exec 2>&1; {}", command.replace("cargo run -q --", "hookset"));
    Output::of(sandbox.command("sh").args(["-c", &script]).env("TMPDIR", &sandbox.root), b"")
}

#[test]
fn the_commands_in_the_manual_do_what_it_shows() {
    // A scratch folder's name and a hook's running time differ from run to run.
    let varying = Regex::new(r"\S*/tmp\.\w+| ran +\d+ ms").unwrap();
    let mut commands = 0;
    for page in pages() {
        follow(&page, |sandbox, command, shown| {
            let output = shell(sandbox, command);
            if shown.trim().is_empty() {
                output.exits(0);
            } else {
                assert_eq!(
                    varying.replace_all(output.stdout.trim_end(), "…"),
                    varying.replace_all(shown.trim_end(), "…")
                );
            }
            commands += 1;
        });
    }
    assert!(commands > 50);
}

#[test]
fn every_example_in_the_readme_passes_check_apart_from_approvals() {
    let mut installs = 0;
    follow(&Path::new(REPOSITORY).join("README.md"), |sandbox, command, _| {
        // `check` must look at the project that was installed into.
        let command = command.split_once(" --project ").map_or(command, |(start, _)| start);
        let output = shell(sandbox, command);
        if output.code == Some(0) && command.contains(" install") && !command.contains("--dry-run") {
            let set = output.stdout.split(' ').next().unwrap();
            let report = sandbox.run(&["check", set, "--json"]).json();
            let rows = report["results"].as_array().unwrap();
            let notes = rows.iter().flat_map(|row| row["notes"].as_array().unwrap());
            let findings: Vec<_> =
                notes.filter(|note| note["level"] != "info" && note["code"] != "pending-approval").collect();
            assert!(!rows.is_empty() && findings.is_empty(), "{command}: {findings:#?}");
            installs += 1;
        }
    });
    assert_eq!(installs, 4);
}

/// The anchors that GitHub makes of a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let prose = fenced_block().replace_all(&text, "");
    let headings = prose.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_dropped = |c: char| !c.is_alphanumeric() && !" -_".contains(c);
    headings.map(|heading| heading.to_lowercase().replace(is_dropped, "").replace(' ', "-")).collect()
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_its_heading() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    for page in pages() {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading =
                || found.get(2).is_none_or(|anchor| anchors(&target).contains(&anchor.as_str().to_owned()));
            assert!(target.exists() && has_heading(), "{}: {}", page.display(), &found[0]);
        }
    }
}
