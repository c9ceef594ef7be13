//! What `doctor` prints, and what it must never do.

use serde_json::json;

use super::{CLAUDE, findings, grouped, script};
use crate::sandbox::Sandbox;

#[test]
fn json_has_the_place_the_cause_and_the_correction() {
    let sandbox = Sandbox::new();
    sandbox.run(&["doctor"]).exits(0).says("No hooks found.");
    sandbox.write(CLAUDE, "\u{feff}{\r\n  \"é\": 1, \"hooks\": {\"stop\": [{\"hooks\": []}]}}");
    let expected = json!({
        "code": "unknown-event", "level": "problem", "harness": "claude", "scope": "project", "plugin": null,
        "path": sandbox.project.join(CLAUDE), "position": { "line": 2, "column": 21 }, "count": 1,
        "message": "Claude Code has no event `stop` (that is a name of Cursor)", "remedy": "write `Stop`",
        "found": "\"stop\"", "corrected": "\"Stop\"", "replacements": [{ "start": 27, "end": 33, "text": "\"Stop\"" }],
    });
    assert_eq!(
        sandbox.run(&["doctor", "--json"]).exits(1).json(),
        json!({ "format": 1, "changed": false, "hooks": 0, "results": [expected] })
    );
    sandbox.run(&["doctor", "--scope", "global"]).exits(0);
    sandbox.run(&["doctor", "--harness", "gemini"]).exits(0);
}

#[test]
fn it_runs_no_hook_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let marker = sandbox.project.join("ran");
    let touch = format!("touch '{}'", marker.display());
    sandbox.program("tool", &touch);
    script(&sandbox, "a.sh", &format!("#!/bin/sh\n{touch}\n"));
    for (path, command) in [
        (CLAUDE, "./a.sh".to_owned()),
        (".qwen/settings.json", "tool".to_owned()),
        ("~/.codex/hooks.json", format!("\"$({touch})\"/a `{touch}`")),
    ] {
        sandbox.write(path, grouped("SessionStart", &command));
    }
    let before = sandbox.tree();
    sandbox.run(&["doctor"]).exits(1).says("Examined 3 hooks");
    sandbox.assert_tree(&before);
    assert!(!sandbox.state.exists());
}

#[test]
fn no_other_value_is_printed() {
    let command = r#""command": "gone --token SECRET""#;
    let handler = format!(r#"{{"type": "command", {command}}}"#);
    for hooks in [
        format!(r#"{{"stop": [{{"hooks": [{handler}]}}]}}"#),
        format!(r#"{{"Stop": [{handler}]}}"#),
        format!(r#"{{"Stop": {{"hooks": [{handler}]}}}}"#),
        format!(r#"{{"Stop": [{{"hooks": [{{{command}, "env": {{"A": "SECRET"}}, "shell": "SECRET"}}]}}]}}"#),
        format!(r#"{{"Stop": [{{"hooks": [{handler}]}}], "Stop": []}} // SECRET"#) + "\n",
        format!(r#"{{"Stop": [{{"hooks": [{{"type": "command", {command}, "args": ["SECRET"]}}]}}]}}"#),
        format!(r#"[{handler}]"#),
        format!(r#"{{"Stop": [{handler} {handler}]}}"#),
        r#"{"Stop": ["gone SECRET", {"hooks": ["gone SECRET", {"type": "command", "command": ["gone", "SECRET"]}]}]}"#
            .to_owned(),
        r#"{"Stop": [{"hooks": [{"type": "command", "command": "A=SECRET $CLAUDE_PROJECT_DIR/gone SECRET"}]}]}"#
            .to_owned(),
    ] {
        let sandbox = Sandbox::new();
        for path in [
            CLAUDE,
            ".claude/hooks.json",
            ".codex/hooks.json",
            ".cursor/hooks.json",
            ".github/hooks/a.json",
            "~/.factory/hooks.json",
        ] {
            sandbox.write(path, format!(r#"{{"key": "SECRET", "hooks": {hooks}, "env": {{"KEY": "SECRET"}}}}"#));
        }
        for flags in [&["doctor"][..], &["doctor", "--json"]] {
            let output = sandbox.run(flags).exits(1);
            assert!(!(output.stdout.clone() + &output.stderr).contains("SECRET"), "{}", output.stdout);
        }
    }
}

#[test]
fn a_mistake_that_one_step_mends_is_reported_once() {
    let sandbox = Sandbox::new();
    let handlers: Vec<_> =
        (0..3).map(|number| json!({ "type": "command", "command": format!("gone\u{1b}[2J {number}") })).collect();
    sandbox.write(CLAUDE, json!({ "hooks": { "Stop": [{ "hooks": handlers }] } }).to_string());
    let output = sandbox
        .run(&["doctor"])
        .exits(1)
        .says(".claude/settings.json:1:58 and 2 more places in this file")
        .says("1 problem,");
    assert!(!output.stdout.contains('\u{1b}'));
}

/// Every value of a config is in turn replaced by one of another type. No correction may break the file.
#[test]
fn a_correction_never_breaks_the_json() {
    let valid = r#"{"version":1,"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"./é $A","timeout":5}]}],"preToolUse":[{"command":"a","matcher":"bash"}]}}"#;
    let valid: serde_json::Value = serde_json::from_str(valid).unwrap();
    let group = "/hooks/PreToolUse/0";
    let pointers = ["", "/version", "/hooks", "/hooks/PreToolUse", group, "/hooks/preToolUse/0"].map(str::to_owned);
    let in_group = ["/matcher", "/hooks", "/hooks/0", "/hooks/0/type", "/hooks/0/command", "/hooks/0/timeout"]
        .map(|rest| format!("{group}{rest}"));
    let (sandbox, mut corrections) = (Sandbox::new(), 0);
    for pointer in pointers.iter().chain(&in_group) {
        for value in [
            json!(null),
            json!(-1.5),
            json!(""),
            json!("(é"),
            json!([]),
            json!([[], "a"]),
            json!({}),
            json!({ "hooks": {} }),
        ] {
            let mut config = valid.clone();
            *config.pointer_mut(pointer).unwrap() = value;
            let text = config.to_string();
            [CLAUDE, ".cursor/hooks.json", ".codex/hooks.json", ".github/hooks/a.json"]
                .iter()
                .for_each(|path| sandbox.write(path, &text));
            for finding in findings(&sandbox).iter().filter(|finding| !finding.replacements().is_empty()) {
                let mut corrected = text.clone();
                finding.replacements().iter().rev().for_each(|edit| corrected.replace_range(edit.range(), edit.text()));
                assert!(serde_json::from_str::<serde_json::Value>(&corrected).is_ok(), "{text}\n{corrected}");
                corrections += 1;
            }
        }
    }
    assert!(corrections > 100);
}
