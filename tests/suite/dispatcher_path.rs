//! The path that a portable entry calls outlives caches and upgrades.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::sandbox::{HOOKSET, Output, Sandbox, symlink};

const MANIFEST: &str = r#"
name = "greet"
harnesses = ["claude"]
protocol = "portable"

[[hooks]]
id = "hello"
event = "SessionStart"
command = "echo hello from the hook"
"#;

/// Copied by a child: a file that this process holds open while another test forks cannot be run.
fn unpack(sandbox: &Sandbox, folder: &str) -> PathBuf {
    let folder: PathBuf = sandbox.root.join(folder).components().collect();
    fs::create_dir_all(&folder).unwrap();
    if cfg!(windows) {
        fs::copy(HOOKSET, program_in(&folder)).unwrap();
    } else {
        Output::of(sandbox.command("cp").arg(HOOKSET).arg(&folder), b"").exits(0);
    }
    program_in(&folder)
}

fn program_in(folder: &Path) -> PathBuf {
    folder.join(format!("hookset{EXE_SUFFIX}"))
}

/// Changes when another file takes the path.
fn identity(path: &Path) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(&fs::metadata(path).unwrap());
    #[cfg(windows)]
    std::os::windows::fs::MetadataExt::last_write_time(&fs::metadata(path).unwrap())
}

fn install(sandbox: &Sandbox, binary: &Path, manifest: &str, flags: &[&str]) -> Output {
    Output::of(sandbox.command(binary).args(["install", "-", "--json"]).args(flags), manifest.as_bytes())
}

fn entry(sandbox: &Sandbox) -> String {
    let settings: Value = serde_json::from_str(&sandbox.read("~/.claude/settings.json")).unwrap();
    settings["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_fires(sandbox: &Sandbox) {
    let payload = br#"{"hook_event_name":"SessionStart","session_id":"1","source":"startup"}"#;
    Output::of(sandbox.command("sh").args(["-c", &entry(sandbox)]), payload).exits(0).says("hello from the hook");
}

const GLOBAL: &[&str] = &["--scope", "global"];

#[test]
fn a_hook_still_fires_after_the_cache_is_emptied() {
    for folder in [
        "home/.npm/_npx/1f2e/node_modules/@hookset/linux-x64/bin",
        "elsewhere/uv/archive-v0/Xy/bin",
        "home/.local/pipx/.cache/1f2e/bin",
        "pipx-home/.cache/867426f9c07b35e/bin",
        "home/.cache/downloads",
        "tool/node_modules/@hookset/linux-x64/bin",
        "tmp/download",
    ] {
        let sandbox = Sandbox::new();
        let binary = unpack(&sandbox, folder);
        #[cfg(unix)] // Package managers make no links on Windows.
        symlink(&binary, sandbox.bin.join("hookset")).unwrap();
        let report = install(&sandbox, &binary, MANIFEST, GLOBAL).exits(0);
        assert!(!report.stdout.contains("program-missing"), "{folder}: {}", report.stdout);
        fs::remove_file(binary).unwrap();
        assert_fires(&sandbox);
    }
}

#[test]
fn a_link_on_path_is_called_so_that_an_upgrade_can_move_the_binary() {
    let sandbox = Sandbox::new();
    let (old, link) = (unpack(&sandbox, "cellar/1"), program_in(&sandbox.bin));
    symlink(&old, &link).unwrap();
    install(&sandbox, &link, MANIFEST, GLOBAL).exits(0);
    fs::rename(sandbox.root.join("cellar/1"), sandbox.root.join("cellar/2")).unwrap();
    fs::remove_file(&link).unwrap();
    symlink(program_in(&sandbox.root.join("cellar/2")), &link).unwrap();
    assert_fires(&sandbox);
    assert_eq!(install(&sandbox, &link, MANIFEST, GLOBAL).exits(0).json()["changed"], false);
    assert!(!sandbox.state.join("bin").exists());
}

#[test]
fn a_wrapper_on_path_is_not_called() {
    let sandbox = Sandbox::new();
    sandbox.program("hookset", "exit 1");
    sandbox.install(MANIFEST, GLOBAL).exits(0);
    assert_fires(&sandbox);
}

#[test]
fn no_copy_is_made_unless_an_entry_calls_it() {
    let sandbox = Sandbox::new();
    let binary = unpack(&sandbox, "tmp/download");
    let dry_run = install(&sandbox, &binary, MANIFEST, &["--scope", "global", "--dry-run"]).exits(0);
    assert_eq!(dry_run.json()["changed"], true);
    assert!(!sandbox.state.exists());
    install(&sandbox, &binary, &MANIFEST.replace("portable", "native"), GLOBAL).exits(0);
    install(&sandbox, &binary, MANIFEST, &["--scope", "project"]).exits(0);
    assert!(!sandbox.state.join("bin").exists());
}

#[test]
fn the_copy_is_repaired_and_upgraded_but_never_downgraded() {
    let sandbox = Sandbox::new();
    let binary = unpack(&sandbox, "tmp/download");
    let (copy, version) = (program_in(&sandbox.state.join("bin")), sandbox.state.join("bin/version"));
    let is_replaced = || {
        let before = identity(&copy);
        let changed = install(&sandbox, &binary, MANIFEST, GLOBAL).exits(0).json()["changed"].clone();
        assert_eq!(changed, identity(&copy) != before);
        changed == true
    };
    install(&sandbox, &binary, MANIFEST, GLOBAL).exits(0);
    assert!(!is_replaced());
    fs::write(&version, "0.0.9\n").unwrap();
    assert!(is_replaced());
    fs::write(&version, "100.0.0\n").unwrap();
    assert!(!is_replaced());

    fs::remove_file(&copy).unwrap();
    sandbox.run(&["check", "--json"]).exits(1).says("program-missing");
    sandbox.run(&["check", "--fix"]).exits(0);
    assert_fires(&sandbox);
}

#[test]
fn a_program_that_only_a_package_runner_has_is_missing() {
    let mut sandbox = Sandbox::new();
    let binary = unpack(&sandbox, "home/.npm/_npx/1f2e/node_modules/.bin");
    sandbox.set_var(
        "PATH",
        std::env::join_paths([binary.parent().unwrap(), "/usr/bin".as_ref(), "/bin".as_ref()]).unwrap(),
    );
    install(&sandbox, &binary, MANIFEST, &["--scope", "project"]).exits(0).says("`hookset` is missing");

    let native = "name = 'tool'\nharnesses = ['claude']\nprogram = 'hookset'\n\
        hooks = [{ id = 'start', event = 'SessionStart', command = '{{program}} start' }]";
    install(&sandbox, &binary, native, GLOBAL).exits(0).says("`hookset` is missing");
    assert_eq!(entry(&sandbox), "hookset start");
}
