//! Commands as Windows runs them: in cmd.exe, in PowerShell or in Git's `sh`. These tests run on every system.

use hookset::{Finding, Installer, Os};
use serde_json::{Value, json};

use super::{CLAUDE, with_handler};
use crate::sandbox::Sandbox;

/// A machine with Node and, if `has_git`, Git for Windows.
fn machine(has_git: bool) -> Sandbox {
    let mut sandbox = Sandbox::new();
    let git = ["~/Git/cmd/git.exe", "~/Git/usr/bin/sh.exe", "~/Git/usr/bin/grep.exe"];
    let files = ["~/bin/node.exe", "hooks/a.js", "hooks/a.sh", "hooks/a.ps1", "hooks/tool.exe", "here.cmd"];
    files.iter().chain(git.iter().filter(|_| has_git)).for_each(|file| sandbox.write(file, ""));
    sandbox.set_var("PATH", std::env::join_paths(["~/bin", "~/Git/cmd"].map(|folder| sandbox.path(folder))).unwrap());
    sandbox
}

/// The one finding for a file with this handler, if there is one.
fn finding(sandbox: &Sandbox, path: &str, handler: Value) -> Option<Finding> {
    sandbox.write(path, with_handler("SessionStart", handler));
    let diagnosis = Installer::new(sandbox.env().with_os(Os::Windows)).doctor().unwrap();
    let mut findings = Vec::from(diagnosis.results());
    findings.retain(|finding| finding.code() != hookset::FindingCode::PendingApproval);
    assert!(findings.len() <= 1, "{findings:#?}");
    findings.pop()
}

#[track_caller]
fn assert_codes(sandbox: &Sandbox, path: &str, cases: &[(&str, &str)]) {
    for (command, code) in cases {
        let found = finding(sandbox, path, json!({ "type": "command", "command": command }));
        assert_eq!(found.as_ref().map_or(String::new(), |it| it.code().to_string()), *code, "{command}: {found:#?}");
    }
}

#[test]
fn a_command_for_cmd_is_judged() {
    let cases = [
        (r"node hooks\a.js", ""),
        (r#""%QWEN_PROJECT_DIR%\hooks\tool" --flag"#, ""),
        ("here", ""),
        ("echo.", ""),
        ("if exist gone.cmd gone.cmd", ""),
        ("%TOOL% a", ""),
        ("gone a", "program-missing"),
        ("grep a", "program-missing"),
        (r"node hooks\gone.js", "program-missing"),
        (r#""%QWEN_PROJECT_DIR%\gone.exe""#, "program-missing"),
        (r"hooks\a.sh", "wrong-shell"),
        (r"hooks\a.ps1", "wrong-shell"),
        ("node hooks/a.js 2>/dev/null", "wrong-shell"),
    ];
    assert_codes(&machine(true), ".qwen/settings.json", &cases);
}

#[test]
fn a_command_for_powershell_is_judged() {
    let sandbox = machine(true);
    let cases = [
        ("node $GEMINI_PROJECT_DIR/hooks/a.js", ""),
        (r#"& "$env:GEMINI_PROJECT_DIR\hooks\a.ps1""#, ""),
        ("Write-Output a", ""),
        ("$text = 'a'; $text", ""),
        ("node $GEMINI_PROJECT_DIR/gone.js", "program-missing"),
        ("python3 hooks/a.py", "program-missing"),
        ("$GEMINI_PROJECT_DIR/hooks/a.sh", "wrong-shell"),
        ("node $HOOKS/a.js", "wrong-shell"),
    ];
    assert_codes(&sandbox, ".gemini/settings.json", &cases);
    let with_secret = json!({ "type": "command", "command": "KEY=SECRET node hooks/a.js" });
    let found = finding(&sandbox, ".gemini/settings.json", with_secret).unwrap();
    assert_eq!(found.message(), "this command runs in PowerShell on Windows, but `KEY=` in it is for sh");
}

#[test]
fn the_command_under_the_key_for_windows_is_the_one_that_is_judged() {
    let sandbox = machine(true);
    let judge = |command: &str| {
        let handler = json!({ "type": "command", "command": "exec gone", "commandWindows": command });
        finding(&sandbox, ".codex/hooks.json", handler).map(|found| found.message().to_owned())
    };
    assert_eq!(judge("node hooks/a.js"), None);
    assert_eq!(judge("node gone.js").unwrap(), "`gone.js` does not exist");
}

#[test]
fn claudes_command_is_for_sh_only_if_git_is_installed() {
    let script = r#""$CLAUDE_PROJECT_DIR"/hooks/a.sh"#;
    let cases = [
        (script, ""),
        (r#""$CLAUDE_PROJECT_DIR"/hooks/tool"#, ""),
        ("grep -q a", ""),
        ("gone", "program-missing"),
        (r#"node "$CLAUDE_PROJECT_DIR"/gone.js"#, "program-missing"),
    ];
    let sandbox = machine(true);
    assert_codes(&sandbox, CLAUDE, &cases);
    let unquoted = finding(&sandbox, CLAUDE, json!({ "type": "command", "command": r"C:\tools\a.exe" })).unwrap();
    assert_eq!((unquoted.code(), unquoted.corrected()), (hookset::FindingCode::Quoting, Some("C:/tools/a.exe")));
    assert_codes(&machine(false), CLAUDE, &[(script, "wrong-shell")]);
}
