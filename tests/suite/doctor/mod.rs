//! `doctor`: each kind of mistake is found, and its correction makes the finding go away.

mod commands;
mod configs;
mod corpus;
mod origins;
mod output;
mod windows;

use hookset::Finding;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const CLAUDE: &str = ".claude/settings.json";

fn findings(sandbox: &Sandbox) -> Vec<Finding> {
    Vec::from(sandbox.installer().doctor().unwrap().results())
}

/// The codes with spaces between them. A warning has a `?` after it.
fn codes(sandbox: &Sandbox) -> String {
    let code = |finding: &Finding| {
        format!("{}{}", finding.code(), if finding.level() == hookset::Level::Warning { "?" } else { "" })
    };
    findings(sandbox).iter().map(code).collect::<Vec<_>>().join(" ")
}

/// Applies one finding's edits after another, until no finding has any.
fn apply_corrections(sandbox: &Sandbox) {
    for _ in 0..200 {
        let Some(finding) = findings(sandbox).into_iter().find(|finding| !finding.replacements().is_empty()) else {
            return;
        };
        let mut bytes = std::fs::read(finding.path()).unwrap();
        for replacement in finding.replacements().iter().rev() {
            bytes.splice(replacement.range(), replacement.text().bytes());
        }
        std::fs::write(finding.path(), bytes).unwrap();
    }
    panic!("the corrections do not come to an end: {:#?}", findings(sandbox));
}

/// Checks the findings for a file, the text that their corrections give, and that nothing is left to find.
#[track_caller]
fn assert_corrected(sandbox: &Sandbox, path: &str, broken: &str, expected_codes: &str, corrected: &str) {
    sandbox.write(path, broken);
    assert_eq!(codes(sandbox), expected_codes, "{broken}\n{:#?}", findings(sandbox));
    apply_corrections(sandbox);
    assert_eq!(sandbox.read(path), corrected);
    assert_eq!(codes(sandbox), "", "{corrected}\n{:#?}", findings(sandbox));
    std::fs::remove_file(sandbox.path(path)).unwrap();
}

/// Like [`assert_corrected`], for a text in which each `«wrong→right»` stands for a mistake and its correction.
#[track_caller]
fn assert_marked(sandbox: &Sandbox, path: &str, expected_codes: &str, marked: &str) {
    let mark = regex_lite::Regex::new("«([^→]*)→([^»]*)»").unwrap();
    assert_corrected(sandbox, path, &mark.replace_all(marked, "$1"), expected_codes, &mark.replace_all(marked, "$2"));
}

/// A config with one command at one event, in the layout with groups.
fn grouped(event: &str, command: &str) -> String {
    with_handler(event, json!({ "type": "command", "command": command }))
}

fn with_handler(event: &str, handler: Value) -> String {
    json!({ "hooks": { event: [{ "hooks": [handler] }] } }).to_string()
}

fn script(sandbox: &Sandbox, path: &str, text: &str) {
    sandbox.write(path, text);
    #[cfg(unix)]
    std::fs::set_permissions(sandbox.path(path), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}
