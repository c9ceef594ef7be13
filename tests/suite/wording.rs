//! What people read.

mod messages;

use crate::peers::{CLAUDE, set};
use crate::sandbox::Sandbox;

#[test]
fn a_note_that_harnesses_share_is_told_once() {
    let sandbox = Sandbox::new();
    let output = sandbox.install(&set("a", "absent"), &["--harness", "claude,qwen,kimi-code,junie"]).exits(0);
    let missing = "claude, qwen: `absent` is missing\n  install it, or put it on PATH\n";
    let no_scope =
        "warning: kimi-code, junie: the agent has no project scope\n  run this command again with `--scope global`\n";
    assert_eq!(output.stderr, format!("{no_scope}problem: {missing}"));
    assert_eq!(sandbox.run(&["check"]).exits(1).stdout, format!("problem: a (project): {missing}"));
}

#[test]
fn restore_names_the_run_and_the_files_that_matter() {
    let sandbox = Sandbox::new();
    sandbox.install(&set("a", "echo one"), CLAUDE).exits(0);
    let output = sandbox.run(&["restore"]).exits(0).says("before run 1");
    assert_eq!(
        output.stdout,
        "a (project)\n  files  removed  .claude/settings.json (file deleted)\n                  .hookset/a/record.json (file deleted)\nUndo: hookset restore 2\n"
    );
    sandbox.run(&["restore"]).exits(0).says("undone already");
}

#[test]
fn an_upgrade_of_a_disabled_set_says_how_to_switch_it_on() {
    let sandbox = Sandbox::new();
    sandbox.install(&set("a", "echo one"), &["--harness", "claude,gemini"]).exits(0);
    sandbox.run(&["disable", "a"]).exits(0);
    assert_eq!(sandbox.install(&set("a", "echo two"), &[]).exits(0).stdout.matches("hookset enable a").count(), 1);
}

#[test]
fn a_mistake_on_the_command_line_is_json_when_asked() {
    let sandbox = Sandbox::new();
    let error = &sandbox.run(&["install", "--json", "--harness", "clade"]).exits(2).json()["error"];
    assert_eq!(error["kind"], "request");
    assert!(error["message"].as_str().unwrap().contains("did you mean `claude`"));
    let error = &sandbox.run(&["install", "--json", "--dryrun"]).exits(2).json()["error"];
    assert!(error["remedy"].as_str().unwrap().contains("--dry-run"));
    assert!(sandbox.run(&["install", "--json", "--help"]).exits(0).stdout.starts_with("Install"));
}

#[test]
fn a_cause_that_is_hard_to_see_is_named() {
    let sandbox = Sandbox::new();
    sandbox.install("name =\u{a0}'a'", CLAUDE).exits(2).says("no-break");
    sandbox.install("name = “a”", CLAUDE).exits(2).says("curly quotes");
    sandbox.install(&set("a", "echo one"), CLAUDE).exits(0);
    sandbox.edit(".hookset/a/record.json", "{\n", "{\n<<<<<<< HEAD\n");
    sandbox
        .run(&["uninstall", "a"])
        .exits(2)
        .says("error: .hookset/a/record.json: this record has the marks of a merge");
}

#[test]
fn a_file_that_is_passed_over_or_in_the_way_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(".codex/config.toml", "broken");
    sandbox.write(".claude/commands/note.md", "Mine");
    std::fs::write(sandbox.root.join("note.md"), "Ours").unwrap();
    let manifest = format!("{}[[commands]]\nname = 'note'\nfile = 'note.md'", set("a", "echo one"));
    sandbox.install(&manifest, &["--harness", "codex"]).exits(0).says("config.toml:1:7: passed over this file");
    sandbox.run(&["uninstall", "a"]).exits(0);
    let report = sandbox.install(&manifest, &["--harness", "claude", "--json"]).exits(3).json();
    assert_eq!(report["results"][0]["path"], sandbox.project.join(".claude/commands/note.md").to_str().unwrap());
}

#[test]
fn switching_a_set_where_it_is_not_says_where_it_is() {
    let sandbox = Sandbox::new();
    sandbox.install(&set("a", "echo one"), CLAUDE).exits(0);
    sandbox.run(&["enable", "a", "--harness", "gemini"]).exits(2).says("installed in project scope, for claude");
}
