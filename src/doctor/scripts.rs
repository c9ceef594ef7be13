//! Findings about the programs and script files that hooks start.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::correction::Correction;
use super::draft::Draft;
use super::names::similar;
use crate::files::{FileState, Probe, with_slashes};
use crate::inventory::Workspace;
use crate::inventory::programs::is_path;
use crate::model::Command;
use crate::platform::Os;
use crate::report::FindingCode::{CrlfScript, NotExecutable, ProgramMissing};
use crate::shell;
use crate::shell::scripts::scripts_of;

/// The interpreters that take a carriage return for a part of the command before it.
const SHELLS: [&str; 4] = ["sh", "bash", "dash", "zsh"];

/// Examines each script once, however many hooks call it.
#[derive(Default)]
pub(super) struct Scripts(HashMap<(PathBuf, Option<&'static str>), Option<Draft>>);

impl Scripts {
    /// Why a file that exists cannot run. `interpreter` is the program that is given the file, if any.
    ///
    /// The finding's offset is left to the caller.
    pub(super) fn check(
        &mut self,
        workspace: &Workspace,
        path: &Path,
        interpreter: Option<&'static str>,
    ) -> Option<Draft> {
        let entry = self.0.entry((path.to_owned(), interpreter));
        entry.or_insert_with(|| examine(workspace, path, interpreter)).clone()
    }
}

fn examine(workspace: &Workspace, path: &Path, interpreter: Option<&str>) -> Option<Draft> {
    // Windows has no execute bit, and Git's shell there accepts either line ending.
    if workspace.env.os() == Os::Windows || interpreter.is_some_and(|name| !SHELLS.contains(&name)) {
        return None;
    }
    let (name, argument) = (short_name(workspace, path), shell_argument(workspace, path));
    match workspace.source.probe(path) {
        Probe::Folder => {
            return Some(Draft::new(NotExecutable, 0, format!("`{name}` is a folder"), "name a file in it"));
        }
        Probe::File { executable: false } if interpreter.is_none() => {
            return Some(Draft::new(
                NotExecutable,
                0,
                format!("`{name}` is not executable"),
                format!("run `chmod +x {argument}`"),
            ));
        }
        _ => {}
    }
    let FileState::File(file) = workspace.source.read(path) else { return None };
    let first_line = file.bytes.split(|byte| *byte == b'\n').next()?;
    let is_for_shell = interpreter.is_some() || !(first_line.starts_with(b"#!") || file.bytes.contains(&0));
    if first_line.ends_with(b"\r") && (is_for_shell || first_line.starts_with(b"#!")) {
        let message = format!(
            "`{name}` has Windows line endings (CRLF), so each line ends in a character that is taken for a part of the command"
        );
        let remedy = format!(
            "run `perl -pi -e 's/\\r$//' {argument}`, and keep git from converting it back with `eol=lf` in .gitattributes"
        );
        return Some(Draft::new(CrlfScript, 0, message, remedy));
    }
    if interpreter.is_some() {
        return None;
    }
    if first_line.starts_with("\u{feff}#!".as_bytes()) {
        let message = format!("`{name}` starts with a byte order mark, which hides its `#!` line");
        return Some(Draft::new(NotExecutable, 0, message, "save it as UTF-8 without a byte order mark"));
    }
    let mut words = std::str::from_utf8(first_line.strip_prefix(b"#!")?).ok()?.split_whitespace();
    let program = words.next()?;
    let missing = match words
        .next()
        .filter(|word| program.ends_with("/env") && !word.starts_with('-') && !word.contains(['=', '/']))
    {
        _ if workspace.source.probe(Path::new(program)) == Probe::Absent => program,
        Some(searched) if is_off_path(workspace, searched) => searched,
        _ => return None,
    };
    let message = format!("the `#!` line of `{name}` calls `{missing}`, which is not installed");
    Some(Draft::new(ProgramMissing, 0, message, "install it, or correct that line"))
}

/// Whether `PATH` is known, and has no program of this name. On Windows, `sh` also finds those that come with Git.
pub(super) fn is_off_path(workspace: &Workspace, name: &str) -> bool {
    workspace.env.var("PATH").is_some()
        && workspace.find_program(name).or_else(|| workspace.find_in_git(name)).is_none()
}

/// The finding for a program that is not on `PATH`. `correct` makes the correction for another name.
pub(super) fn missing_program(workspace: &Workspace, name: &str, correct: impl Fn(&str) -> Correction) -> Draft {
    let message = format!("`{name}` is not on PATH");
    let versioned = format!("{name}3");
    if workspace.find_program(&versioned).is_some() {
        Draft::new(ProgramMissing, 0, message, format!("call `{versioned}`")).corrected(correct(&versioned))
    } else {
        Draft::new(ProgramMissing, 0, message, "install it, or write its full path")
    }
}

/// The name of a file beside a missing one that is spelt almost like it, or differs only in its extension.
pub(super) fn similar_file(workspace: &Workspace, missing: &Path) -> Option<String> {
    /// In a larger folder, comparing every missing file with every name would take too long.
    const MOST_FILES: usize = 200;
    let names = Some(workspace.source.list(missing.parent()?)).filter(|names| names.len() <= MOST_FILES)?;
    let name = missing.file_name()?.to_str()?;
    let same_stem =
        || names.iter().map(String::as_str).find(|other| Path::new(other).file_stem() == missing.file_stem());
    similar(name, names.iter().map(String::as_str)).or_else(same_stem).filter(|other| *other != name).map(str::to_owned)
}

/// A path for a message: from the project or the home folder, if it is in one.
pub(super) fn short_name(workspace: &Workspace, path: &Path) -> String {
    let path = workspace.env.absolute(path);
    match (path.strip_prefix(&workspace.project), path.strip_prefix(workspace.env.home())) {
        (Ok(rest), _) if workspace.has_project() && rest != Path::new("") => with_slashes(rest),
        (_, Ok(rest)) => format!("~/{}", with_slashes(rest)),
        _ => path.display().to_string(),
    }
}

/// A path for a command that the user types in the current folder.
pub(super) fn shell_argument(workspace: &Workspace, path: &Path) -> String {
    let path = workspace.env.absolute(path);
    let relative = path.strip_prefix(workspace.env.cwd()).ok().filter(|rest| !rest.to_string_lossy().starts_with('-'));
    shell::quote(&relative.unwrap_or(&path).to_string_lossy())
}

/// The index of the word that names a script, and the interpreter that is given it.
pub(super) fn script_among(words: &[&str]) -> Option<(usize, &'static str)> {
    match words {
        [] | [_] => None,
        ["." | "source", file, ..] => is_path(file).then_some((1, "sh")),
        ["pwsh" | "powershell", ..] => {
            Some((words.iter().position(|word| word.eq_ignore_ascii_case("-file"))? + 1, "pwsh"))
        }
        _ => {
            let script = scripts_of(&Command::Words(words.iter().map(|word| (*word).to_owned()).collect())).pop()?;
            let interpreter = script.interpreter?;
            // Node also finds a module without its extension.
            let is_file = interpreter != "node" || Path::new(&script.path).extension().is_some();
            Some((words.iter().position(|word| *word == script.path).filter(|_| is_file)?, interpreter))
        }
    }
}
