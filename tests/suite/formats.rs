//! What a released hookset stored and installed must work in every later one. Never change `fixtures/formats`.
#![cfg(unix)] // The fixtures hold the paths and entries of a Unix machine.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hookset::Env;
use serde_json::Value;

use crate::fixtures::files_below;
use crate::peers::SETTINGS;
use crate::sandbox::{Output, Sandbox};

const ORIGINAL: &str = "{\n  \"model\": \"opus\",\n  \"hooks\": { }\n}\n";

/// Reads a fixture that was made under `/tmp/scratch`, as if it had been made in this sandbox.
pub fn read_stored_file(sandbox: &Sandbox, path: &Path) -> String {
    let roots =
        [("home", &sandbox.home), ("project", &sandbox.project), ("state", &sandbox.state), ("bin", &sandbox.bin)];
    let mut text = std::fs::read_to_string(path).unwrap();
    for (name, root) in roots {
        text = text.replace(&format!("/tmp/scratch/{name}"), root.to_str().unwrap());
    }
    text
}

pub fn copy_stored_files(sandbox: &Sandbox, from: &Path, to: &Path) {
    for file in files_below(from) {
        let (path, text) = (to.join(&file), read_stored_file(sandbox, &from.join(&file)));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Written by a child: a file that this process holds open while another test forks cannot be run.
        Output::of(sandbox.command("tee").arg(&path), text.as_bytes()).exits(0);
        let is_script = file.ends_with(".sh") || text.starts_with("#!");
        std::fs::set_permissions(&path, PermissionsExt::from_mode(if is_script { 0o755 } else { 0o644 })).unwrap();
    }
}

/// The files of two installs and an upgrade, moved into a sandbox from the folder that they were made in.
fn format_1() -> Sandbox {
    let sandbox = Sandbox::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/formats/1");
    for (name, root) in [("home", &sandbox.home), ("project", &sandbox.project), ("state", &sandbox.state)] {
        copy_stored_files(&sandbox, &fixture.join(name), root);
    }
    sandbox.add_hookset();
    sandbox
}

fn assert_only_the_original_is_left(sandbox: &Sandbox) {
    assert_eq!(sandbox.read(SETTINGS), ORIGINAL);
    let left: Vec<_> = sandbox.tree().into_keys().filter(|path| !path.starts_with('~')).collect();
    assert_eq!(left, [".claude", SETTINGS, ".git"]);
}

fn entry(sandbox: &Sandbox, event: &str) -> String {
    sandbox.read(SETTINGS).parse::<Value>().unwrap()["hooks"][event][0]["hooks"][0]["command"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn its_records_repair_and_uninstall() {
    let sandbox = format_1();
    std::fs::remove_file(sandbox.path(".claude/commands/note.md")).unwrap();
    sandbox.run(&["check", "--fix", "--harness", "claude,kimi-code"]).exits(0);
    assert_eq!(sandbox.read(".claude/commands/note.md"), "Note $ARGUMENTS.\n");
    for name in ["frozen", "frozen-global"] {
        sandbox.run(&["uninstall", name]).exits(0).says("removed");
    }
    assert_only_the_original_is_left(&sandbox);
    assert_eq!(files_below(&sandbox.home), [""; 0]);
}

#[test]
fn its_backups_restore() {
    let sandbox = format_1();
    sandbox.run(&["restore"]).exits(0);
    assert_eq!(entry(&sandbox, "SessionEnd"), "echo end");
    sandbox.run(&["uninstall", "frozen", "--restore"]).exits(0);
    assert_only_the_original_is_left(&sandbox);
}

#[test]
fn its_installed_entry_runs_its_hook() {
    let sandbox = format_1();
    let mut shell = sandbox.command("sh");
    shell.args(["-c", &entry(&sandbox, "PreToolUse")]).env("CLAUDE_PROJECT_DIR", &sandbox.project);
    let answer = Output::of(&mut shell, br#"{"tool_name": "Bash", "tool_input": {"command": "ls"}}"#).exits(0).json();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecisionReason"], "frozen");
}

#[test]
fn its_log_and_its_notes_are_read() {
    let sandbox = format_1();
    assert_eq!(sandbox.run(&["log", "--json"]).exits(0).json()["results"][0]["hook"], "once");
    let next_day = humantime::parse_rfc3339("2026-12-26T00:00:00Z").unwrap();
    let env = Env::new(&sandbox.home, &sandbox.project)
        .with_var("HOOKSET_STATE_DIR", &sandbox.state)
        .with_var("PATH", "/usr/bin:/bin")
        .with_time(next_day);
    let line =
        entry(&sandbox, "SessionStart").replace("\"$CLAUDE_PROJECT_DIR\"", &format!("'{}'", sandbox.project.display()));
    let args = shlex::split(line.split_once("hookset run ").unwrap().1).unwrap();
    let start = |session: &str| {
        hookset::dispatch_in(&env, &args, format!(r#"{{"session_id": "{session}", "source": "startup"}}"#).as_bytes())
    };
    assert_eq!(start("s").stdout(), "");
    assert!(start("another").stdout().contains("hello"));
}
