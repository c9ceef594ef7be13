//! Mistakes in a config's own text. `@` stands for a valid handler.

use super::{CLAUDE, assert_marked, codes, findings, grouped};
use crate::sandbox::Sandbox;

const HANDLER: &str = r#"{"type": "command", "command": "true"}"#;
const GEMINI: &str = ".gemini/settings.json";
const CURSOR: &str = ".cursor/hooks.json";
const COPILOT: &str = ".github/hooks/a.json";
const KIMI: &str = "~/.kimi-code/config.toml";

#[track_caller]
fn assert_all(cases: &[(&str, &str, &str)]) {
    let sandbox = Sandbox::new();
    for (path, expected_codes, marked) in cases {
        assert_marked(&sandbox, path, expected_codes, &marked.replace('@', HANDLER));
    }
}

/// The codes for a config whose mistake a person must correct.
fn codes_of(path: &str, text: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(path, text.replace('@', HANDLER));
    codes(&sandbox)
}

#[test]
fn a_file_that_the_agent_rejects_is_corrected() {
    assert_all(&[
        (CLAUDE, "rejected", r#"{"hooks": {"Stop": [{"hooks": [@]}]}«,→»}"#),
        (CLAUDE, "rejected", "{«// a→»\r\n\"hooks\": {\"Stop\": [{\"hooks\": [@]}]}«/* b */→»}"),
        (CLAUDE, "invalid-syntax", "{\"model\": \"x\"«→,»\n\"hooks\": {}}"),
        (
            CLAUDE,
            "invalid-syntax",
            r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "grep a«→\»\.b"}]}]}}"#,
        ),
        (GEMINI, "rejected", "«\u{feff}→»{\"hooks\": {\"AfterAgent\": [{\"hooks\": [@]}]}}"),
        (GEMINI, "rejected?", "«→{}\n»"),
        (CURSOR, "rejected", r#"{«→"version": 1, »"hooks": {"stop": [@]}}"#),
        (CURSOR, "rejected", r#"{"version": 1, "hooks": {"stop": [{"command": "echo a:«//→\u002f\u002f»b"}]}}"#),
        (COPILOT, "rejected", r#"{"version": «2→1», "hooks": {"agentStop": [@]}}"#),
        (".codex/hooks.json", "rejected?", r#"{«"version": 1, →»"hooks": {}}"#),
    ]);
    assert_eq!(codes_of(CLAUDE, "{'hooks': {}}"), "invalid-syntax");
    assert_eq!(codes_of(CLAUDE, "{'model': 1}"), "invalid-syntax?");
}

#[test]
fn hooks_under_the_wrong_key_are_moved() {
    assert_all(&[
        (CLAUDE, "not-read", r#"{"model": "x", «→"hooks": {»"Stop": [{"hooks": [@]}]«→}»}"#),
        (CLAUDE, "not-read", r#"{«→"hooks": {»"PreToolUse": [{"hooks": [@]}]«→}»}"#),
        (CLAUDE, "not-read", r#"{"«Hooks→hooks»": {"Stop": [{"hooks": [@]}]}}"#),
        (CLAUDE, "not-read", r#"{"hooks": {«"hooks": {→»"Stop": [{"hooks": [@]}]«}→»}}"#),
        (".factory/hooks.json", "not-read", r#"{«"hooks": {→»"Stop": [{"hooks": [@]}]«}→»}"#),
        (".agents/hooks.json", "not-read", r#"{«→"my-hooks": {»"Stop": [@]«→}»}"#),
        (CLAUDE, "shadowed", r#"{"hooks": {"Stop": [{"hooks": [@]}«], "Stop": [→, »{"hooks": []}]}}"#),
    ]);
}

#[test]
fn a_wrong_shape_is_corrected() {
    assert_all(&[
        (CLAUDE, "wrong-shape", r#"{"hooks": {"Stop": [«→{"hooks": [»@«→]}»]}}"#),
        (
            CLAUDE,
            "wrong-shape",
            r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", «→"hooks": [{»"type": "command", "command": "true"}«→]}»]}}"#,
        ),
        (CLAUDE, "wrong-shape", r#"{"hooks": {"Stop": «→[»{"hooks": [@]}«→]»}}"#),
        (CLAUDE, "wrong-shape", r#"{"hooks": {"Stop": «→[{"hooks": [{"type": "command", "command": »"true"«→}]}]»}}"#),
        (CLAUDE, "wrong-shape", r#"{"hooks": {"Stop": [{"hooks": «→[»@«→]»}]}}"#),
        (CLAUDE, "wrong-shape", r#"{"hooks": {"Stop": [{"«hook→hooks»": [@]}]}}"#),
        (
            CLAUDE,
            "wrong-shape",
            r#"{"hooks": {"PreToolUse": [{"matcher": «["Edit", "Write"]→"Edit|Write"», "hooks": [@]}]}}"#,
        ),
        (CLAUDE, "wrong-shape", r#"{"hooks": {"PreToolUse": [{«"matcher": null, →»"hooks": [@]}]}}"#),
        (
            CURSOR,
            "wrong-shape",
            r#"{"version": 1, "hooks": {"preToolUse": [{"matcher": "Shell", «"hooks": [{→»"command": "true"}«]}→»]}}"#,
        ),
    ]);
    assert_eq!(codes_of(CLAUDE, r#"{"hooks": [{"event": "Stop", "command": "true"}]}"#), "wrong-shape");
    assert_eq!(codes_of(".codex/config.toml", "[[hooks]]\nevent = 'Stop'\ncommand = 'true'\n"), "wrong-shape");
    assert_eq!(codes_of(KIMI, "[[hooks.Stop]]\ncommand = 'true'\n"), "wrong-shape");
}

#[test]
fn an_event_that_is_misspelt_or_another_agents_is_renamed() {
    assert_all(&[
        (CLAUDE, "unknown-event", r#"{"hooks": {"«PreTooluse→PreToolUse»": [{"hooks": [@]}]}}"#),
        (CLAUDE, "unknown-event", r#"{"hooks": {"«SesionStart→SessionStart»": [{"hooks": [@]}]}}"#),
        (CLAUDE, "unknown-event", r#"{"hooks": {"«AfterAgent→Stop»": [{"hooks": [@]}]}}"#),
        (GEMINI, "unknown-event", r#"{"hooks": {"«PreToolUse→BeforeTool»": [{"hooks": [@]}]}}"#),
        (CURSOR, "unknown-event", r#"{"version": 1, "hooks": {"«userPromptSubmit→beforeSubmitPrompt»": [@]}}"#),
        (KIMI, "unknown-event", "[[hooks]]\nevent = «'stop'→\"Stop\"»\ncommand = 'true'\n"),
        (
            "~/.grok/config.toml",
            "unknown-event",
            "[[hooks.«stop→Stop»]]\n[[hooks.«stop→Stop».hooks]]\ntype = 'command'\ncommand = 'true'\n",
        ),
    ]);
    // A rename would hide the hooks that the file has under the right name.
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, r#"{"hooks": {"Stop": [{"hooks": [@]}], "stop": [{"hooks": [@]}]}}"#.replace('@', HANDLER));
    let [finding] = &findings(&sandbox)[..] else { panic!() };
    assert!(finding.replacements().is_empty() && finding.remedy().contains("move"));
    assert_eq!(codes_of(CLAUDE, &grouped("PreCommit", "true")), "unknown-event");
}

#[test]
fn a_handlers_keys_are_corrected() {
    let stop = |handler: &str| format!(r#"{{"hooks": {{"Stop": [{{"hooks": [{{{handler}}}]}}]}}}}"#);
    assert_all(&[
        (CLAUDE, "invalid-hook", &stop(r#"«→"type": "command", »"command": "true""#)),
        (CLAUDE, "invalid-hook", &stop(r#""type": "«shell→command»", "command": "true""#)),
        (CLAUDE, "invalid-hook", &stop(r#""type": "command", "«cmd→command»": "true""#)),
        (CLAUDE, "invalid-hook", &stop(r#""type": "command", "command": "true"«, "if": "Bash(ls)"→»"#)),
        (CLAUDE, "invalid-hook", &stop(r#""type": "command", "command": "true"«, "shell": "zsh"→»"#)),
        (CLAUDE, "invalid-hook", &stop(r#""type": "command", "command": "true", "async": «"true"→true»"#)),
        (CLAUDE, "ignored-key?", &stop(r#""type": "command", «"once": true, →»"command": "true""#)),
        (CLAUDE, "ignored-key", r#"{"hooks": {"PreToolUse": [{"«matchers→matcher»": "Bash", "hooks": [@]}]}}"#),
        (
            CLAUDE,
            "ignored-key",
            r#"{"hooks": {"PreToolUse": [{«→"matcher": "Bash", »"hooks": [{«"matcher": "Bash", →»"type": "command", "command": "true"}]}]}}"#,
        ),
        (KIMI, "invalid-hook", "[[hooks]]\nevent = 'Stop'\n«name = 'a'→»\ncommand = 'true'\n"),
    ]);
    assert_eq!(codes_of(CLAUDE, &stop(r#""type": "http""#)), "invalid-hook");
    assert_eq!(codes_of(CLAUDE, &stop(r#""type": "prompt", "prompt": "Done?""#)), "");
    assert_eq!(
        codes_of(CLAUDE, &stop(r#""type": "prompt", "prompt": "a""#).replace("Stop", "SessionStart")),
        "invalid-hook"
    );
    assert_eq!(
        codes_of(".qwen/settings.json", &stop(r#""type": "command", "command": "true", "args": ["a"]"#)),
        "ignored-key"
    );
    let only_for_windows = codes_of(COPILOT, r#"{"hooks": {"agentStop": [{"powershell": "a"}]}}"#);
    assert_eq!(only_for_windows, if cfg!(windows) { "" } else { "invalid-hook?" });
}

#[test]
fn a_timeout_in_the_wrong_unit_is_converted() {
    let with = |event: &str, timeout: &str| {
        format!(r#"{{"hooks": {{"{event}": [{{"hooks": [{{"type": "command", "command": "true"{timeout}}}]}}]}}}}"#)
    };
    assert_all(&[
        (GEMINI, "timeout-unit", &with("AfterAgent", r#", "timeout": 30«→000»"#)),
        (GEMINI, "", &with("AfterAgent", r#", "timeout": 500"#)),
        (".qwen/settings.json", "", &with("Stop", r#", "timeout": 30"#)),
        (CLAUDE, "timeout-unit", &with("Stop", r#", "timeout": 30«000→»"#)),
        (CLAUDE, "", &with("Stop", r#", "timeout": 3600"#)),
        (CLAUDE, "invalid-hook", &with("PreToolUse", r#", "timeout": «"30s"→30»"#)),
        (CLAUDE, "invalid-hook", &with("Stop", r#"«, "timeout": 0→»"#)),
        (CLAUDE, "ignored-key?", &with("SessionEnd", r#", "timeout": «90→60»"#)),
        (CLAUDE, "ignored-key?", &with("Stop", r#", "«timeout_ms→timeout»": 5«000→»"#)),
        (KIMI, "timeout-unit", "[[hooks]]\nevent = 'Stop'\ncommand = 'true'\ntimeout = 2«000→»\n"),
    ]);
}

#[test]
fn a_matcher_that_can_never_match_is_corrected() {
    let with = |event: &str, matcher: &str| {
        format!(r#"{{"hooks": {{"{event}": [{{"matcher": "{matcher}", "hooks": [@]}}]}}}}"#)
    };
    let sandbox = Sandbox::new();
    for (path, event, matcher) in [
        (CLAUDE, "PreToolUse", "«bash→Bash»"),
        (CLAUDE, "PreToolUse", "Edit|«Wirte→Write»"),
        (CLAUDE, "PreToolUse", "«write_file→Write»|Read"),
        (CLAUDE, "PreToolUse", "mcp__notes«→__.*»"),
        (CLAUDE, "PostToolUse", "«*.ts→Write|Edit|NotebookEdit»"),
        (CLAUDE, "PreToolUse", r#"«tool == \"Bash\" && x→Bash»"#),
        (CLAUDE, "SessionStart", "«start-up→startup»"),
        (GEMINI, "BeforeTool", "^«Bash→run_shell_command»$"),
        (GEMINI, "BeforeTool", "«Write|Edit→write_file|replace»"),
        (GEMINI, "BeforeTool", "write_file«, →|»replace"),
        (".factory/settings.json", "PreToolUse", "«Bash→Execute»"),
    ] {
        assert_marked(&sandbox, path, "never-matches", &with(event, matcher).replace('@', HANDLER));
    }
    assert_all(&[
        (
            CLAUDE,
            "never-matches",
            r#"{"hooks": {"PreToolUse": [{"matcher": "Bash«(git *)→»", "hooks": [{«→"if": "Bash(git *)", »"type": "command", "command": "true"}]}]}}"#,
        ),
        (COPILOT, "never-matches", r#"{"hooks": {"preToolUse": [{"bash": "true"«, "matcher": "*"→»}]}}"#),
        (GEMINI, "never-matches", r#"{"hooks": {"SessionStart": [{«"matcher": "startup|resume", →»"hooks": [@]}]}}"#),
        (CLAUDE, "ignored-key?", r#"{"hooks": {"Stop": [{«"matcher": "Bash", →»"hooks": [@]}]}}"#),
    ]);
    // Tools that hookset does not list, old names beside new ones, and regular expressions that it cannot evaluate.
    for matcher in [
        "TodoWrite",
        "Skill",
        "Edit|MultiEdit|Write",
        "Task",
        "mcp__a__b",
        "mcp__a__.*",
        "^(?!Bash).*",
        "Bash(.*)",
        "Web(Fetch|Search)",
    ] {
        assert_eq!(codes_of(CLAUDE, &with("PreToolUse", matcher)), "", "{matcher}");
    }
    assert_eq!(codes_of(GEMINI, &with("BeforeTool", "write_file|edit_file|replace|shell")), "");
    assert_eq!(codes_of(".qwen/settings.json", &with("PreToolUse", "Bash|Edit")), "");
    assert_eq!(codes_of(COPILOT, &with("PreToolUse", "Bash")), "");
}

#[test]
fn a_switch_or_a_missing_approval_is_named() {
    assert_all(&[
        (
            CLAUDE,
            "switched-off",
            r#"{"disableAllHooks": «true→false», "hooks": {"Stop": [{"hooks": [@]}], "Setup": [{"hooks": [@]}]}}"#,
        ),
        (
            GEMINI,
            "switched-off",
            r#"{"hooksConfig": {"enabled": «false→true»}, "hooks": {"AfterAgent": [{"hooks": [@]}]}}"#,
        ),
        (".agents/hooks.json", "switched-off?", r#"{"a": {"enabled": «false→true», "Stop": [@]}}"#),
    ]);
    assert_eq!(codes_of(CLAUDE, r#"{"disableAllHooks": true}"#), "");
    assert_eq!(codes_of("~/.codex/hooks.json", &grouped("Stop", "true")), "pending-approval");
}

#[test]
fn a_command_that_runs_twice_is_found() {
    assert_all(&[
        (COPILOT, "fires-twice", r#"{"hooks": {"agentStop": [@«, @→»]}}"#),
        // Claude Code runs an identical command once.
        (CLAUDE, "", r#"{"hooks": {"Stop": [{"hooks": [@, @]}]}}"#),
        (
            COPILOT,
            "",
            r#"{"hooks": {"preToolUse": [{"matcher": "grep", "bash": "true"}, {"matcher": "glob", "bash": "true"}]}}"#,
        ),
    ]);
}

#[cfg(unix)] // On Windows, Copilot runs no `bash` command, and Cursor's shell starts no script for `sh`.
#[test]
fn a_script_that_an_agent_also_runs_from_claudes_file_is_found() {
    let sandbox = Sandbox::new();
    super::script(&sandbox, "a.sh", "#!/bin/sh\n");
    sandbox.write(CLAUDE, grouped("Stop", "\"$CLAUDE_PROJECT_DIR\"/a.sh"));
    assert_marked(&sandbox, COPILOT, "fires-twice", r#"{"hooks": {"agentStop": [«{"bash": "./a.sh"}→»]}}"#);
    assert_marked(&sandbox, CURSOR, "fires-twice", r#"{"version": 1, "hooks": {"stop": [«{"command": "./a.sh"}→»]}}"#);
    assert_marked(
        &sandbox,
        CURSOR,
        "",
        r#"{"version": 1, "hooks": {"stop": [{"command": "\"$CLAUDE_PROJECT_DIR\"/a.sh"}]}}"#,
    );

    sandbox.write(COPILOT, r#"{"hooks": {"agentStop": [{"bash": "./a.sh"}]}}"#);
    sandbox
        .run(&["doctor", "--harness", "copilot"])
        .exits(1)
        .says("a hook in .claude/settings.json, which Copilot CLI also reads");
    sandbox.run(&["doctor", "--harness", "claude"]).exits(0);
}
