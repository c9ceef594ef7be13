//! Tells a hook's refusal from an error of its shell or interpreter. Both end with exit code 2.
//!
//! A hook may repeat the model's text on stderr, so an error message alone is never believed. Each is confirmed by the
//! files that the hook's command names.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::command;
use crate::env::Env;
use crate::model;
use crate::platform;
use crate::platform::process::{End, Finished};
use crate::shell::Placeholders;
use crate::shell::scripts::{ScriptUse, scripts_of};

const SHELLS: [&str; 3] = ["sh", "bash", "dash"];
const LONGEST_LINE: u16 = 4096;

/// Parts of the messages with which shells report a syntax error.
const SYNTAX_ERRORS: [&str; 2] = ["syntax error", "unexpected eof"];
/// Parts of the messages with which Python, Perl, shells and uv report a script that they cannot open.
const OPEN_ERRORS: [&str; 3] = ["can't open", "cannot open", "failed to spawn"];

/// A hook's process that has ended.
pub(super) struct EndedHook<'a> {
    /// The command as the manifest gives it.
    pub command: &'a model::Command,
    pub placeholders: &'a Placeholders,
    /// The command as it was started.
    pub process: &'a Command,
    pub finished: &'a Finished,
    pub env: &'a Env,
}

impl EndedHook<'_> {
    /// The cause of the failure, if the exit code is 2 and the hook's own code did not choose it.
    pub(super) fn error_behind_exit_two(&self, time_left: Duration) -> Option<String> {
        if self.finished.end != End::Exited(2) {
            return None;
        }
        let stderr = String::from_utf8_lossy(&self.finished.stderr.bytes).to_lowercase();
        if OPEN_ERRORS.iter().any(|error| stderr.contains(error))
            && let Some(script) = scripts_of(self.command).iter().find(|script| self.could_not_open(script, &stderr))
        {
            return Some(format!("its script {} is missing or cannot be read", script.path));
        }
        if SYNTAX_ERRORS.iter().any(|error| stderr.contains(error)) && self.has_syntax_error(time_left) {
            return Some("the shell cannot parse it".to_owned());
        }
        None
    }

    /// Whether the interpreter complained about this script, and the script really cannot be read.
    fn could_not_open(&self, script: &ScriptUse, lowercase_stderr: &str) -> bool {
        let Some(interpreter) = script.interpreter else { return false };
        let name = script.path.rsplit('/').next().unwrap_or_default().to_lowercase();
        if !lowercase_stderr.contains(&name) {
            return false;
        }
        if let Some((folder, path)) = self.locate(script) {
            return File::open(folder.join(path)).is_err();
        }
        // Only the shell can work out a path such as `$(git rev-parse --show-toplevel)/x.py`. Believe the message if it
        // is all of stderr and starts with the interpreter's name.
        let (speaker, message) = lowercase_stderr.trim_end().split_once(": ").unwrap_or_default();
        let is_interpreter = |name: &OsStr| name.to_string_lossy().starts_with(interpreter);
        Path::new(speaker).file_name().is_some_and(is_interpreter) && !message.contains('\n')
    }

    /// The folder in which a script runs, and its path as the interpreter gets it. `None` if only a shell could tell.
    fn locate(&self, script: &ScriptUse) -> Option<(PathBuf, String)> {
        let mut folder = self.process.get_current_dir()?.to_owned();
        for name in &script.folders {
            folder.push(self.expand(name)?);
        }
        Some((folder, self.expand(&script.path)?))
    }

    /// Fills in the placeholders of a word and, in shell text, a leading `~` or variable.
    fn expand(&self, word: &str) -> Option<String> {
        if matches!(self.command, model::Command::Words(_)) {
            return command::expand(self.placeholders, word).ok();
        }
        let (first, rest) = word.split_at(word.find('/').unwrap_or(word.len()));
        let variable = if first == "~" { Some("HOME") } else { first.strip_prefix('$') };
        let (start, rest) = match variable.map(|name| name.trim_matches(['{', '}'])) {
            Some(name) => (self.process.get_envs().find(|(key, _)| *key == name)?.1?.to_str()?, rest),
            None => ("", word),
        };
        if rest.contains(['$', '`', '*']) {
            return None;
        }
        Some(format!("{start}{}", command::expand(self.placeholders, rest).ok()?))
    }

    /// Has a shell parse the command, and then each shell script that it names, without running them.
    fn has_syntax_error(&self, time_left: Duration) -> bool {
        let Some(folder) = self.process.get_current_dir() else { return false };
        let program = self.process.get_program();
        let arguments: Vec<_> = self.process.get_args().collect();
        let fails = |shell: &OsStr, folder: &Path, words: &[&OsStr]| self.parse_fails(shell, folder, words, time_left);
        let script_fails = |shells: Vec<&str>, folder: &Path, path: &OsStr| {
            shells.iter().any(|shell| fails(shell.as_ref(), folder, &[path]))
        };

        let command_fails = if shell_named(program).is_some() {
            fails(program, folder, &arguments)
        } else {
            script_fails(shells_for(&folder.join(program)), folder, program)
        };
        command_fails
            || scripts_of(self.command).iter().any(|script| {
                let Some((folder, path)) = self.locate(script) else { return false };
                let shells = match script.interpreter {
                    Some(name) => shell_named(name.as_ref()).into_iter().collect(),
                    None => shells_for(&folder.join(&path)),
                };
                script_fails(shells, &folder, path.as_ref())
            })
    }

    /// Whether `shell -n WORDS` fails with the very message that the hook's stderr ends with. A syntax error somewhere
    /// in a script is not enough: the script may have refused before the shell reached that line.
    fn parse_fails(&self, shell: &OsStr, folder: &Path, words: &[&OsStr], time_left: Duration) -> bool {
        let mut parser = if Path::new(shell).is_absolute() {
            // Started as the hook's shell was, so that on Windows too its messages give it the same name.
            let mut parser = Command::new(shell);
            parser.arg("-n");
            parser
        } else {
            // The POSIX shell starts it, because on Windows only that shell knows where the others are.
            let Some(mut parser) = command::posix_shell(self.env).map(Command::new) else { return false };
            parser.args(["-c", "exec \"$0\" -n \"$@\""]).arg(shell);
            parser
        };
        parser.args(words).current_dir(folder).env_clear();
        parser.envs(self.process.get_envs().filter_map(|(name, value)| Some((name, value?))));
        platform::process::run(&mut parser, b"", time_left, LONGEST_LINE.into()).is_ok_and(|parsed| {
            let message = parsed.stderr.bytes;
            parsed.end == End::Exited(2) && !message.is_empty() && self.finished.stderr.bytes.ends_with(&message)
        })
    }
}

fn shell_named(program: &OsStr) -> Option<&'static str> {
    let name = Path::new(program).file_name()?.to_str()?.trim_end_matches(".exe");
    SHELLS.into_iter().find(|shell| *shell == name)
}

/// The shells that may have run a file that was started as a program: the one in its `#!` line or, if it has no such
/// line, whichever shell started it.
fn shells_for(script: &Path) -> Vec<&'static str> {
    let mut line = String::new();
    let read = File::open(script).and_then(|file| BufReader::new(file.take(LONGEST_LINE.into())).read_line(&mut line));
    match line.strip_prefix("#!") {
        Some(words) => words.split_whitespace().filter_map(|word| shell_named(word.as_ref())).collect(),
        None if read.is_ok() => SHELLS.to_vec(),
        None => Vec::new(),
    }
}
