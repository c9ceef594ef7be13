//! What only Windows does: inherited handles, locked files, paths in any letter case, cmd.exe and Git's `sh`.
#![cfg(windows)]

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::peers::{SETTINGS, set};
use crate::sandbox::{HOOKSET, Output, Sandbox};

const PAYLOAD: &[u8] = br#"{"session_id":"1","tool_name":"run_shell_command","tool_input":{"command":"ls"}}"#;
const GLOBAL: &[&str] = &["--scope", "global", "--harness", "qwen"];

/// Installs a portable hook with these keys for an agent that uses cmd.exe. `files` are shipped.
fn install(sandbox: &Sandbox, files: &[(&str, &str)], keys: &str) -> Output {
    for (name, content) in files {
        fs::write(sandbox.root.join(name), content).unwrap();
    }
    let names: Vec<_> = files.iter().map(|(name, _)| name).collect();
    let head = format!("name = 's'\nprotocol = 'portable'\nfiles = {names:?}");
    sandbox.install(&format!("{head}\n[[hooks]]\nid = 'g'\nevent = 'PreToolUse'\n{keys}"), GLOBAL)
}

/// Runs the installed entry in cmd.exe, and reads its output to the end.
fn fire(sandbox: &Sandbox) -> Output {
    let settings: Value = serde_json::from_str(&sandbox.read("~/.qwen/settings.json")).unwrap();
    let entry = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    Output::of(&mut sandbox.entry_command("qwen", "global", entry), PAYLOAD)
}

fn without_sh(sandbox: &mut Sandbox, more: &[PathBuf]) {
    let system = PathBuf::from(std::env::var_os("SystemRoot").unwrap()).join("System32");
    sandbox.set_var("PATH", std::env::join_paths(more.iter().chain([&system])).unwrap());
}

/// A batch file that writes the file `ended` into the project after some seconds.
fn slow_batch(seconds: u32) -> String {
    format!("@ping -n {seconds} 127.0.0.1 >NUL\r\n@echo.>ended\r\n")
}

#[test]
fn a_shipped_batch_file_runs_with_no_sh() {
    let mut sandbox = Sandbox::new();
    without_sh(&mut sandbox, &[]);
    install(&sandbox, &[("g.cmd", "@echo not %1 1>&2\r\n@exit 2\r\n")], "command = ['{{files}}/g.cmd', 'today']")
        .exits(0);
    sandbox.run(&["check"]).exits(0);
    fire(&sandbox).says("deny").says("not today");
}

#[test]
fn a_script_fails_with_the_cause_if_there_is_no_sh() {
    let mut sandbox = Sandbox::new();
    without_sh(&mut sandbox, &[]);
    install(&sandbox, &[("g.sh", "#!/bin/sh\n")], "command = ['{{files}}/g.sh']").exits(0);
    sandbox.run(&["check"]).exits(1).says("needs `sh`");
    fire(&sandbox).exits(0);
    sandbox.run(&["log"]).says("it needs `sh`");
}

#[test]
fn the_sh_beside_git_is_found() {
    let mut sandbox = Sandbox::new();
    let path = std::env::var_os("PATH").unwrap();
    let has_sh = |folder: &PathBuf| folder.ends_with("usr/bin") && folder.join("sh.exe").exists();
    let tools = std::env::split_paths(&path).find(has_sh).expect("Git's usr/bin is on PATH");
    // Under Wine, git and the shell are not in one installation, so the test lays one out.
    let git = sandbox.root.join("Git");
    for folder in ["cmd", "usr/bin", "tmp"] {
        fs::create_dir_all(git.join(folder)).unwrap();
    }
    fs::write(git.join("cmd/git.exe"), "").unwrap();
    for name in ["sh.exe", "msys-2.0.dll"] {
        fs::copy(tools.join(name), git.join("usr/bin").join(name)).unwrap();
    }
    without_sh(&mut sandbox, &[git.join("cmd")]);
    install(&sandbox, &[], "command = 'echo from sh >&2; exit 2'").exits(0);
    sandbox.run(&["check"]).exits(0);
    fire(&sandbox).says("deny").says("from sh");
}

#[test]
fn shell_text_reaches_sh_as_it_is() {
    let sandbox = Sandbox::new();
    install(&sandbox, &[], r#"command = '''printf '%s|' '\\host\a' "b\"c" '\\"' 'd\' '*' >seen'''"#).exits(0);
    fire(&sandbox).exits(0);
    assert_eq!(sandbox.read("seen"), r#"\\host\a|b"c|\\"|d\|*|"#);

    // A path with no space, in quotes that only `sh` may remove.
    install(&sandbox, &[("g.sh", "#!/bin/sh\necho ran >seen\n")], "command = ['{{files}}/g.sh']").exits(0);
    fire(&sandbox).exits(0);
    assert_eq!(sandbox.read("seen"), "ran\n");
}

#[test]
fn a_process_that_a_hook_leaves_behind_does_not_hold_the_agents_pipes() {
    let sandbox = Sandbox::new();
    let files = [("g.cmd", "@start /b cmd /c \"%~dp0slow.cmd\"\r\n"), ("slow.cmd", &slow_batch(20))];
    install(&sandbox, &files, "command = ['{{files}}/g.cmd']").exits(0);
    fire(&sandbox).exits(0);
    assert!(!sandbox.path("ended").exists(), "the pipes stayed open until the process had ended");
    sandbox.wait_for("ended");
}

#[test]
fn a_timeout_ends_all_that_the_hook_has_started() {
    let sandbox = Sandbox::new();
    let hook = format!("@start /b cmd /c \"%~dp0slow.cmd\"\r\n{}", slow_batch(60));
    let files = [("g.cmd", &*hook), ("slow.cmd", &slow_batch(8))];
    install(&sandbox, &files, "command = ['{{files}}/g.cmd']\ntimeout = '3s'").exits(0);
    fire(&sandbox).exits(0);
    sandbox.run(&["log"]).says("it timed out");
    std::thread::sleep(Duration::from_secs(10));
    assert!(!sandbox.path("ended").exists());
}

#[test]
fn an_async_hook_is_not_waited_for_and_gets_the_payload() {
    let sandbox = Sandbox::new();
    let command = "until [ -e go ]; do sleep 0.2; done; cat >payload; echo >ended; exit 2";
    install(&sandbox, &[], &format!("command = '{command}'\nasync = true\ntimeout = '2m'")).exits(0);
    assert!(!fire(&sandbox).exits(0).stdout.contains("deny"));
    sandbox.write("go", "");
    sandbox.wait_for("ended");
    assert!(sandbox.read("payload").contains(r#""command":"ls""#));
}

#[test]
fn an_async_hook_and_all_that_it_started_end_at_its_timeout() {
    let sandbox = Sandbox::new();
    let hook = format!("@echo.>started\r\n@start /b cmd /c \"%~dp0slow.cmd\"\r\n{}", slow_batch(14));
    let files = [("g.cmd", &*hook), ("slow.cmd", &slow_batch(14))];
    install(&sandbox, &files, "command = ['{{files}}/g.cmd']\nasync = true\ntimeout = '5s'").exits(0);
    fire(&sandbox).exits(0);
    sandbox.wait_for("started");
    std::thread::sleep(Duration::from_secs(20));
    assert!(!sandbox.path("ended").exists());
}

#[allow(unsafe_code, reason = "the standard library has no access lists")]
mod access_lists {
    use std::os::windows::ffi::OsStrExt;

    use windows_sys::Win32::Security::{
        ACL, DACL_SECURITY_INFORMATION, DeleteAce, GetFileSecurityW, GetSecurityDescriptorDacl,
        PROTECTED_DACL_SECURITY_INFORMATION, SetFileSecurityW,
    };

    use super::*;

    fn wide(path: &Path) -> Vec<u16> {
        path.as_os_str().encode_wide().chain([0]).collect()
    }

    fn descriptor(path: &Path) -> Vec<u32> {
        let (path, mut words, mut size) = (wide(path), vec![0; 1024], 0);
        // SAFETY: the path ends in a zero, and the buffer has the size that is given.
        let is_read = unsafe {
            GetFileSecurityW(path.as_ptr(), DACL_SECURITY_INFORMATION, words.as_mut_ptr().cast(), 4096, &raw mut size)
        };
        assert_ne!(is_read, 0);
        words
    }

    /// Removes the list's last entry, which under Wine is the one that lets everyone read.
    fn restrict(path: &Path) {
        let (path, mut words) = (wide(path), descriptor(path));
        let (descriptor, mut list, mut flag) = (words.as_mut_ptr().cast(), std::ptr::null_mut::<ACL>(), 0);
        let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
        // SAFETY: the buffer holds a descriptor, and `list` points into it.
        unsafe {
            assert_ne!(GetSecurityDescriptorDacl(descriptor, &raw mut flag, &raw mut list, &raw mut flag), 0);
            assert_ne!(DeleteAce(list, u32::from((*list).AceCount) - 1), 0);
            assert_ne!(SetFileSecurityW(path.as_ptr(), parts, descriptor), 0);
        }
    }

    #[test]
    fn a_replaced_config_keeps_its_own() {
        let sandbox = Sandbox::new();
        sandbox.write(SETTINGS, "{}\n");
        let path = sandbox.path(SETTINGS);
        let inherited = descriptor(&path);
        restrict(&path);
        let own = descriptor(&path);
        assert!(own != inherited);
        sandbox.install(&set("a", "echo a"), &["--harness", "claude"]).exits(0);
        assert!(sandbox.read(SETTINGS).contains("echo a") && descriptor(&path) == own);
        sandbox.run(&["uninstall", "a"]).exits(0);
        assert!(sandbox.read(SETTINGS) == "{}\n" && descriptor(&path) == own);
    }
}

#[test]
fn the_log_and_the_day_are_in_the_systems_zone() {
    let sandbox = Sandbox::new();
    install(&sandbox, &[("g.cmd", "@exit 1\r\n")], "command = ['{{files}}/g.cmd']").exits(0);
    fire(&sandbox).exits(0);
    let log = sandbox.run(&["log", "--json"]).json();
    let time: jiff::Timestamp = log["results"][0]["time"].as_str().unwrap().parse().unwrap();
    let shown = |zone: jiff::tz::TimeZone| format!("{:.0}", zone.to_datetime(time)).replace('T', " ");
    sandbox.run(&["log"]).says(&shown(jiff::tz::TimeZone::try_system().unwrap()));
    let in_nepal = shown(jiff::tz::TimeZone::fixed(jiff::tz::Offset::from_seconds(345 * 60).unwrap()));
    Output::of(sandbox.command(HOOKSET).arg("log").env("TZ", "Asia/Kathmandu"), b"").says(&in_nepal);
}

/// The same path to Windows, with a drive letter in lower case as VS Code gives it.
fn in_other_case(path: &Path) -> String {
    let text = path.to_str().unwrap();
    text[..1].to_lowercase() + &text[1..].to_uppercase()
}

#[test]
fn a_path_in_another_letter_case_is_the_same_path() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.root.join("g.cmd"), "").unwrap();
    let manifest = "name = 's'\nfiles = ['g.cmd']\nhooks = [{ id = 'a', event = 'Stop', command = ['{{files}}/g.cmd'] },\
                    { id = 'b', event = 'Stop', protocol = 'portable', command = ['{{files}}/g.cmd'] }]";
    for scope in ["local", "global"] {
        sandbox.install(manifest, &["--scope", scope, "--harness", "claude"]).exits(0);
        let installed = sandbox.tree();
        for flags in [&[][..], &["--project", &in_other_case(&sandbox.project)]] {
            let mut again = sandbox.command(in_other_case(&std::path::absolute(HOOKSET).unwrap()));
            again.current_dir(in_other_case(&sandbox.project)).env("USERPROFILE", in_other_case(&sandbox.home));
            again.arg("install").arg(sandbox.root.join("hookset.toml")).args(flags);
            again.args(["--scope", scope, "--harness", "claude", "--json"]);
            assert_eq!(Output::of(&mut again, b"").exits(0).json()["changed"], false, "{scope} {flags:?}");
        }
        sandbox.assert_tree(&installed);
    }
}

#[test]
fn the_home_in_another_letter_case_is_no_project() {
    let sandbox = Sandbox::new();
    let mut install = sandbox.command(HOOKSET);
    install.current_dir(in_other_case(&sandbox.home)).args(["install", "-", "--harness", "claude"]);
    Output::of(&mut install, set("a", "echo a").as_bytes()).exits(2).says("the home folder is not a project");
}

/// Opens a file as most Windows programs do: others may read it, but not replace it.
fn hold_open(path: &Path) -> File {
    const FILE_SHARE_READ: u32 = 1;
    File::options().read(true).share_mode(FILE_SHARE_READ).open(path).unwrap()
}

#[test]
fn a_config_that_is_open_in_another_program_stops_only_its_own_agent() {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, "{}\n");
    let install = || sandbox.install(&set("a", "echo a"), &["--harness", "claude,qwen"]);
    let held = hold_open(&sandbox.path(SETTINGS));
    install().exits(3).says("open in another program");
    assert_eq!(sandbox.read(SETTINGS), "{}\n");
    assert!(sandbox.read(".qwen/settings.json").contains("echo a"));
    drop(held);
    install().exits(0);

    let held = hold_open(&sandbox.path(".qwen/settings.json"));
    sandbox.run(&["uninstall", "a"]).exits(3).says("open in another program");
    assert_eq!(sandbox.read(SETTINGS), "{}\n");
    drop(held);
    sandbox.run(&["uninstall", "a"]).exits(0);
    assert!(!sandbox.path(".qwen").exists());
}

#[test]
fn a_shipped_file_that_is_in_use_is_named_and_goes_later() {
    let sandbox = Sandbox::new();
    let before = sandbox.tree();
    let install = |content| install(&sandbox, &[("g.cmd", content)], "command = ['{{files}}/g.cmd']");
    install("@rem 1").exits(0);
    let held = hold_open(&sandbox.path("~/.config/hookset/s/files/g.cmd"));
    let installed = sandbox.tree();
    // All agents share the file, so none can go ahead.
    install("@rem 2").exits(2).says("close that program");
    sandbox.run(&["uninstall", "s"]).exits(2).says("close that program");
    sandbox.assert_tree(&installed);
    drop(held);
    sandbox.run(&["uninstall", "s"]).exits(0);
    sandbox.assert_tree(&before);
}

#[test]
fn a_folder_that_another_program_keeps_open_stays_and_the_uninstall_succeeds() {
    const OPEN_FOLDER: u32 = 0x0200_0000;
    const SHARE_READ_AND_WRITE: u32 = 3;
    let sandbox = Sandbox::new();
    let mut expected = sandbox.tree();
    sandbox.install(&set("a", "echo a"), &["--harness", "qwen"]).exits(0);
    let mut options = File::options();
    options.read(true).custom_flags(OPEN_FOLDER).share_mode(SHARE_READ_AND_WRITE);
    let _held = options.open(sandbox.path(".qwen")).unwrap();
    sandbox.run(&["uninstall", "a"]).exits(0);
    expected.insert(".qwen".to_owned(), None);
    sandbox.assert_tree(&expected);
}

#[test]
fn the_copy_of_the_dispatcher_is_replaced_while_it_runs() {
    let sandbox = Sandbox::new();
    let download = sandbox.root.join("tmp/hookset.exe");
    fs::copy(HOOKSET, &download).unwrap();
    let manifest = "name = 's'\nprotocol = 'portable'\nhooks = [{ id = 'a', event = 'Stop', command = 'echo a' }]";
    let version = sandbox.state.join("bin/version");
    let upgrade = || {
        _ = fs::write(&version, "0.0.1\n");
        Output::of(sandbox.command(&download).args(["install", "-"]).args(GLOBAL), manifest.as_bytes()).exits(0);
        assert_eq!(fs::read_to_string(&version).unwrap().trim(), env!("CARGO_PKG_VERSION"));
    };
    let wait_for_input = || -> Child {
        let mut copy = sandbox.command(sandbox.state.join("bin/hookset.exe"));
        copy.args(["validate", "-"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    };
    upgrade();
    let running = [(); 2].map(|()| {
        let child = wait_for_input();
        upgrade();
        child
    });
    running.into_iter().for_each(|mut child| _ = child.wait().unwrap());
    upgrade();
    assert_eq!(fs::read_dir(sandbox.state.join("bin/replaced")).unwrap().count(), 0);
}
