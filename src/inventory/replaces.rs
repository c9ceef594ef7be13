//! Decides whether a set's `replaces` patterns claim a command that an older installer may have written.
//!
//! A match is not always proof. `*/notes` matches `/usr/bin/notes`, but also `audit --dir /var/log/notes`, which is
//! somebody else's hook. Such a match is declined.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::env::Env;
use crate::harness::Harness;
use crate::manifest::{Pattern, Set};
use crate::shell::scripts::{is_launcher, split_unquoted};

/// The words of the folders in which agents keep their configs, in lower case.
static AGENT_FOLDER_WORDS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let mut paths = Vec::new();
    for files in Harness::all().iter().map(|harness| &harness.spec().files) {
        paths.push((files.folder)(&Env::new("/", "/")).to_string_lossy().into_owned());
        paths.extend(files.markers.iter().map(|(_, marker)| (*marker).to_owned()));
        paths.extend(files.locations.iter().map(|location| location.file.replace("{set}", "")));
    }
    paths.iter().flat_map(|path| path.split(|c: char| !c.is_alphanumeric())).map(str::to_lowercase).collect()
});

/// What a set's patterns say about a command that one of them matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Claimed,
    /// The command starts with another program, or with a variable that the set's entry would not have.
    StartsOtherwise,
    /// The pattern describes an agent's folder, where other people keep their scripts too.
    OnlyAgentFolder,
}

/// `None` if no pattern matches. If several do, one that claims the command wins.
pub(crate) fn verdict(set: &Set, command: &str) -> Option<Verdict> {
    let judge = |pattern: &Pattern| {
        let before_program = pattern.text_before_program(command, set.program.as_deref())?;
        let mut words = pattern.distinctive_words(set.program.as_deref());
        let (words_before, start_of_path) = whole_words(before_program);
        let is_first_word = words_before.is_empty();
        Some(if pattern.has_star() && words.all(|word| AGENT_FOLDER_WORDS.contains(&word.to_lowercase())) {
            Verdict::OnlyAgentFolder
        } else if only_launches(&words_before, start_of_path) && (is_first_word || !pattern.starts_with_program()) {
            Verdict::Claimed
        } else {
            Verdict::StartsOtherwise
        })
    };
    set.replaces.iter().filter_map(judge).min()
}

pub(crate) fn is_claimed(set: &Set, command: &str) -> bool {
    verdict(set, command) == Some(Verdict::Claimed)
}

/// The whole words in the start of a command, and the start of the next word.
fn whole_words(text: &str) -> (Vec<&str>, &str) {
    let mut words = split_unquoted(text, char::is_whitespace);
    let rest = words.pop().unwrap_or_default();
    words.retain(|word| !word.is_empty());
    (words, rest)
}

/// Whether `words` are only launchers and their flags, and what follows them can be the start of a path.
fn only_launches(words: &[&str], start_of_path: &str) -> bool {
    // In `sh -c 'audit /var/log/`, the quotes hold a command line, and not a path with a space in it.
    let takes_command_line = |word: &&str| ["-c", "-lc", "-command", "/c"].contains(&&*word.to_lowercase());
    let hides_words = words.iter().any(takes_command_line) && start_of_path.contains(char::is_whitespace);
    let is_flag = |word: &str| word.starts_with('-') || (word.starts_with('/') && word.len() == 2);
    !hides_words && !start_of_path.contains('=') && words.iter().all(|word| is_flag(word) || is_launcher(word))
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;
    use crate::manifest::Manifest;

    #[test]
    fn a_match_counts_only_if_the_command_starts_the_tool() {
        for (pattern, command, expected) in [
            ("*/bd-guard", "/usr/bin/bd-guard", Some(Claimed)),
            ("*/bd-guard", "/usr/bin/env python3.12 -u ~/bin/bd-guard", Some(Claimed)),
            ("*/bd-guard", "uv run --script /Users/Jo\\ Doe/bd-guard", Some(Claimed)),
            ("*bd-guard*", r#""C:\Program Files\nodejs\node.exe" "C:\Jo Doe\bd-guard.js""#, Some(Claimed)),
            ("*bd-guard *", "npx -y bd-guard start", Some(Claimed)),
            ("*/bd-guard", "audit-log --dir /var/log/bd-guard", Some(StartsOtherwise)),
            ("*/bd-guard", "X=1 /usr/bin/bd-guard", Some(StartsOtherwise)),
            ("*/bd-guard", "X=/bin/sh /usr/bin/bd-guard", Some(StartsOtherwise)),
            ("*/bd-guard", "python3 audit.py /var/log/bd-guard", Some(StartsOtherwise)),
            ("*/bd-guard*", "sh -c '/bin/audit /var/log/bd-guard'", Some(StartsOtherwise)),
            ("node */bd-guard", "node audit.js /var/log/bd-guard", Some(StartsOtherwise)),
            ("node * --bd-guard", "node /opt/tool/main.js --bd-guard", Some(Claimed)),
            ("bd hook *", "bd hook start", Some(Claimed)),
            ("{{program}} hook *", "bd hook start", Some(Claimed)),
            ("{{program}} hook *", "'/Users/Jo Doe/bin/bd' hook start", Some(Claimed)),
            ("{{program}} hook *", r"C:\bin\bd.exe hook start", Some(Claimed)),
            ("{{program}}", "/opt/bd/bin/bd", Some(Claimed)),
            ("{{program}} hook *", "X=1 /usr/bin/bd hook start", Some(StartsOtherwise)),
            ("{{program}} hook *", "npx bd hook start", Some(StartsOtherwise)),
            ("{{program}} hook *", "/usr/bin/nbd hook start", None),
            ("{{program}} hook *", "lint && bd hook start", None),
            ("{{program}} *", "/opt/bd/other hook", None),
            ("*/.qwen/hooks/*", "sh ~/.qwen/hooks/mine.sh", Some(OnlyAgentFolder)),
            ("*/.codeium/windsurf/*.json", "~/.codeium/windsurf/a.json", Some(OnlyAgentFolder)),
            ("*/.qwen/hooks/bd-guard*", "sh ~/.qwen/hooks/bd-guard.sh", Some(Claimed)),
        ] {
            let manifest: Manifest = format!("name = 'a'\nprogram = 'bd'\nreplaces = ['{pattern}']").parse().unwrap();
            assert_eq!(verdict(&manifest.set, command), expected, "{pattern} on {command}");
        }
    }
}
