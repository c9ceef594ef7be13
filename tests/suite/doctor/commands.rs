//! Mistakes in a hook's command, and in the script that it starts.

use serde_json::json;

use super::{CLAUDE, assert_marked, codes, findings, grouped, script, with_handler};
use crate::sandbox::Sandbox;

const SCRIPT: &str = "#!/bin/sh\nexit 0\n";
const AT_PROJECT: &str = "\"$CLAUDE_PROJECT_DIR\"";

fn with_script() -> Sandbox {
    let sandbox = Sandbox::new();
    script(&sandbox, ".claude/hooks/guard.sh", SCRIPT);
    sandbox
}

fn codes_for(sandbox: &Sandbox, command: &str) -> String {
    sandbox.write(CLAUDE, grouped("Stop", &command.replace('@', AT_PROJECT)));
    codes(sandbox)
}

#[test]
fn a_missing_script_is_found_also_behind_an_interpreter() {
    let sandbox = with_script();
    for command in [
        "@/gone.sh",
        "sh -e @/gone.sh 2>&1",
        "cd @ && X=1 sh gone.sh",
        "cat | no-such-program",
        "~/gone",
        if cfg!(windows) { "C:/tools/a.exe" } else { r"C:\tools\a.exe" },
    ] {
        assert_eq!(codes_for(&sandbox, command), "program-missing", "{command}");
    }
    assert_eq!(codes_for(&sandbox, "no-such-program || true"), "program-missing?");
    assert_marked(
        &sandbox,
        CLAUDE,
        "program-missing",
        &grouped("Stop", &format!("sh {AT_PROJECT}/.claude/hooks/«gaurd→guard».sh")),
    );
}

#[cfg(unix)] // On Windows only `sh` knows where the path in such a line leads.
#[test]
fn a_missing_interpreter_in_a_scripts_first_line_is_found() {
    let sandbox = Sandbox::new();
    script(&sandbox, "a", "#!/usr/bin/env no-such-program\n");
    assert_eq!(codes_for(&sandbox, "@/a"), "program-missing");
}

#[test]
fn a_command_that_may_work_is_left_alone() {
    let sandbox = with_script();
    for command in [
        "@/.claude/hooks/guard.sh --flag gone.sh",
        "[ -x @/gone.sh ] && @/gone.sh",
        "if command -v gone >/dev/null; then gone; fi",
        "mkdir -p @/out && cp /bin/true @/out/a && @/out/a",
        "PATH=/opt/a/bin gone",
        "sh -c 'gone'",
        "echo gone.sh > gone.log; true # gone",
        "f=$(cat); \"$f\"",
        "for f in a b; do \"$f\"; done",
        "\"${TOOL:-true}\"",
        "cat <<END\ngone\nEND",
        "sh \"${CLAUDE_PROJECT_DIR:-.}/.claude/hooks/guard.sh\"",
    ] {
        assert_eq!(codes_for(&sandbox, command), "", "{command}\n{:#?}", findings(&sandbox));
    }
    // A global hook may be meant for other projects, and `env` in the settings reaches every hook.
    sandbox.write(
        "~/.claude/settings.json",
        grouped("Setup", &format!("{AT_PROJECT}/gone.sh")).replacen('{', r#"{"env": {"TOOLS": "/a"}, "#, 1),
    );
    assert_eq!(codes_for(&sandbox, "\"$TOOLS\"/a"), "");
}

#[cfg(unix)] // Windows has no execute bit, and its `sh` takes either line ending.
#[test]
fn the_printed_command_makes_a_script_run() {
    let sandbox = Sandbox::new();
    sandbox.write("it's.sh", SCRIPT.replace('\n', "\r\n"));
    assert_eq!(codes_for(&sandbox, "sh @/\"it's.sh\""), "crlf-script");
    for code in ["not-executable", "crlf-script"] {
        assert_eq!(codes_for(&sandbox, "@/\"it's.sh\""), code);
        let finding = findings(&sandbox).remove(0);
        crate::sandbox::Output::of(
            sandbox.command("sh").args(["-c", finding.remedy().split('`').nth(1).unwrap()]),
            b"",
        )
        .exits(0);
    }
    assert_eq!((codes(&sandbox), sandbox.read("it's.sh")), (String::new(), SCRIPT.to_owned()));

    sandbox.program("python3", "");
    sandbox.write("a.py", "#!/usr/bin/env python3\r\n");
    assert_eq!(codes_for(&sandbox, "python3 @/a.py"), "");
    script(&sandbox, ".clinerules/hooks/PreToolUse", "#!/bin/sh\r\n");
    assert_eq!(codes(&sandbox), "crlf-script");
}

#[test]
fn paths_and_variables_are_corrected() {
    let sandbox = with_script();
    script(&sandbox, "~/.claude/hooks/mine.sh", SCRIPT);
    script(&sandbox, "my hook.sh", SCRIPT);
    for (path, event, expected_codes, command) in [
        (CLAUDE, "Stop", "quoting", "«→\"»$CLAUDE_PROJECT_DIR«→\"»/.claude/hooks/guard.sh"),
        (CLAUDE, "Stop", "quoting", "«'$CLAUDE_PROJECT_DIR/.claude/hooks/guard.sh'→@/.claude/hooks/guard.sh»"),
        (CLAUDE, "Stop", "quoting", "sh «\"~/.claude/hooks/mine.sh\"→~/.claude/hooks/mine.sh»"),
        (CLAUDE, "Stop", "quoting", "@/«my hook.sh→'my hook.sh'» arg"),
        (CLAUDE, "Stop", "unset-variable", "\"$«CLAUDE_PROJECT_ROOT→CLAUDE_PROJECT_DIR»/.claude/hooks/guard.sh\""),
        (CLAUDE, "Stop", "unset-variable", "«$GEMINI_PROJECT_DIR→@»/.claude/hooks/guard.sh"),
        (CLAUDE, "Stop", "relative-path?", "sh «→@/».claude/hooks/guard.sh"),
        (CLAUDE, "Stop", "relative-path", "«.→@/.claude»/hooks/guard.sh"),
        (CLAUDE, "Stop", "relative-path", "«→@/.claude/hooks/»guard.sh"),
        ("~/.claude/settings.json", "Stop", "relative-path", "«.→~/.claude»/hooks/mine.sh"),
        (".gemini/settings.json", "AfterAgent", "quoting", "\"$«→{»GEMINI_PROJECT_DIR«→}»/.claude/hooks/guard.sh\""),
        (".gemini/settings.json", "AfterAgent", "", "$GEMINI_PROJECT_DIR/.claude/hooks/guard.sh"),
    ] {
        // On Windows, Gemini CLI's commands are for PowerShell.
        if cfg!(windows) && path.starts_with(".gemini") {
            continue;
        }
        assert_marked(&sandbox, path, expected_codes, &grouped(event, &command.replace('@', AT_PROJECT)));
    }
    let arguments =
        json!({ "type": "command", "command": "sh", "args": ["$«→{»CLAUDE_PROJECT_DIR«→}»/.claude/hooks/guard.sh"] });
    assert_marked(&sandbox, CLAUDE, "quoting", &with_handler("Stop", arguments));

    assert_eq!(codes_for(&sandbox, "\"${CLAUDE_PLUGIN_ROOT}\"/a.sh"), "unset-variable");
    assert_eq!(codes_for(&sandbox, "cat \"$CLAUDE_TOOL_FILE_PATH\""), "unset-variable");
    assert_eq!(codes_for(&sandbox, "\"$TOOLS\"/a"), "unset-variable?");
    sandbox.write(CLAUDE, with_handler("Stop", json!({ "type": "command", "command": "sh a.sh", "args": [] })));
    assert_eq!(codes(&sandbox), "invalid-hook");
}

#[cfg(unix)] // On Windows, Codex's commands are for PowerShell.
#[test]
fn an_agents_variable_in_this_process_does_not_count_for_another_agent() {
    let mut sandbox = with_script();
    sandbox.set_var("CLAUDE_PROJECT_DIR", sandbox.project.clone());
    sandbox.write("~/.codex/hooks.json", grouped("Stop", &format!("{AT_PROJECT}/.claude/hooks/guard.sh")));
    let unset = findings(&sandbox).into_iter().find(|finding| finding.code() == hookset::FindingCode::UnsetVariable);
    assert_eq!(unset.unwrap().corrected(), Some("$(git rev-parse --show-toplevel)"));
}

#[test]
fn a_sets_hooks_are_judged_by_what_they_run() {
    for protocol in ["native", "portable"] {
        let sandbox = Sandbox::new();
        std::fs::write(sandbox.root.join("a.sh"), SCRIPT).unwrap();
        let hook = "[[hooks]]\nid = 'a'\nevent = 'PreToolUse'\ntools = ['shell', 'read']\ntimeout = '10s'\ncommand = ['sh', '{{files}}/a.sh']";
        sandbox
            .install(&format!("name = 'a'\nprotocol = '{protocol}'\nfiles = ['a.sh']\n{hook}"), &["--harness", "all"]);
        assert_eq!(codes(&sandbox), "pending-approval", "{:#?}", findings(&sandbox));
        std::fs::remove_file(sandbox.path(".hookset/a/files/a.sh")).unwrap();
        sandbox.run(&["doctor", "--harness", "claude"]).exits(1).says("`.hookset/a/files/a.sh` does not exist");
    }
}
