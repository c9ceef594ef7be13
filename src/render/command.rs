//! Writes an entry's command in the shell, and with the placeholder values, that one agent needs.

use super::context::InstallContext;
use crate::harness::{EventSpec, Harness, Windows};
use crate::model::{Command, Event, Need, Scope};
use crate::platform::Os;
use crate::record::RECORDS_FOLDER;
use crate::shell::{EntryText, FixedAnswer, Piece, Placeholders, Shell, Word, literal_words};

/// The shell text of one entry.
pub(super) struct CommandText {
    pub command: String,
    /// The same command in PowerShell, for an agent that has a separate key for Windows.
    pub powershell: Option<String>,
    /// Whether the shell that the agent uses on this system can run the entry.
    pub runs_here: bool,
}

impl Harness {
    /// The text of an entry that runs `command` with no checks, for the caller to add those.
    pub(super) fn entry_text<'c>(
        self,
        event: &EventSpec,
        command: &'c Command,
        context: &InstallContext,
    ) -> EntryText<'c> {
        let (spec, rules) = (self.spec(), &self.spec().commands);
        let can_block = spec.may_read(event, Need::Deny) || spec.may_read(event, Need::Continue);
        let runs_our_entries = |other: &&Self| {
            **other == self || other.spec().loading.also_runs.iter().any(|(name, _)| *name == spec.name)
        };
        EntryText {
            command,
            placeholders: self.placeholders(event, context),
            requires: Vec::new(),
            skips: None,
            runner: None,
            fallback: FixedAnswer { stdout: rules.neutral_output.to_owned(), ..FixedAnswer::default() },
            neutral: rules.neutral_output,
            // After a tool has run, exit code 2 sends stderr to the model.
            needs_exit_code: can_block || event.means.is_some_and(Event::is_about_a_tool),
            may_follow_pipe: Self::all()
                .iter()
                .filter(runs_our_entries)
                .any(|other| other.spec().commands.pipes_on_windows),
            can_drain: !rules.has_own_shell,
        }
    }

    /// Writes the text for the shells that will run it. `is_guard` says that a denial by exit code must get through.
    /// An error is the reason why this agent's shell cannot express the command.
    pub(super) fn command_text(
        self,
        text: &EntryText,
        is_guard: bool,
        context: &InstallContext,
    ) -> Result<CommandText, String> {
        let rules = &self.spec().commands;
        let is_windows = context.env.os() == Os::Windows;
        let shell = self.shell(context);
        let mut command = text.render(shell)?;
        if shell == Shell::Posix {
            command = (rules.adapt_posix)(command)?;
        }
        let other_shell = match rules.windows {
            Windows::Override(_) | Windows::Field(_) => {
                let powershell = text.render(Shell::PowerShell).ok();
                return Ok(CommandText { command, runs_here: powershell.is_some() || !is_windows, powershell });
            }
            Windows::Shell(other) if other != shell => other,
            Windows::PosixOrPowerShell => Shell::PowerShell,
            Windows::Shell(_) => return Ok(CommandText { command, powershell: None, runs_here: true }),
        };
        // The command is for `sh`, and another shell may get it on Windows.
        let is_alike = text.requires.is_empty()
            && text.skips.is_none()
            && (other_shell.command(text.command, &text.placeholders).as_ref() == Ok(&command)
                || other_shell.reads_like_sh(&command));
        if reaches_windows(context)
            && (is_guard || !is_alike)
            && can_combine(text, other_shell)
            && let Ok(combined) = text.render_with_sh(other_shell, rules.adapt_posix)
        {
            return Ok(CommandText { command: combined, powershell: None, runs_here: true });
        }
        let runs_on_windows = is_alike || rules.windows == Windows::PosixOrPowerShell;
        Ok(CommandText { command, powershell: None, runs_here: runs_on_windows || !is_windows })
    }

    /// The shell that an entry's main command is written for. In project scope that is always `sh`, because the file
    /// is committed and must come out the same on every system.
    pub(super) fn shell(self, context: &InstallContext) -> Shell {
        match self.spec().commands.windows {
            Windows::Shell(shell) if context.env.os() == Os::Windows && context.scope != Scope::Project => shell,
            _ => Shell::Posix,
        }
    }

    fn placeholders(self, event: &EventSpec, context: &InstallContext) -> Placeholders {
        let project = self.project_folder(context);
        let files = match context.scope {
            Scope::Project => project.clone().map(|project| project.then_text("/").then_text(context.files)),
            Scope::Local | Scope::Global => Ok(context.files.into()),
        };
        Placeholders { harness: self.name(), event: event.name, project, files, program: context.program.into() }
    }

    /// The placeholders of a native entry, which takes the working folder for the project if its caller names none.
    /// The dispatcher's entry needs no such text, because the dispatcher does that itself.
    pub(super) fn placeholders_for_any_caller(self, event: &EventSpec, context: &InstallContext) -> Placeholders {
        let placeholders = self.placeholders(event, context);
        let (project, files) = (placeholders.project.map(Word::or_from_cwd), placeholders.files.map(Word::or_from_cwd));
        Placeholders { project, files, ..placeholders }
    }

    /// The value of `{{project}}`. Only a local entry knows it at install time; the others work it out when they run.
    fn project_folder(self, context: &InstallContext) -> Result<Word, String> {
        let rules = &self.spec().commands;
        match context.scope {
            Scope::Project => {
                let (start, rest) = &rules.project;
                let Piece::GitRoot(from) = *start else { return Ok(Word::from(start.clone()).then_text(rest)) };
                let marker = format!(".{}/{RECORDS_FOLDER}", context.below_git_root);
                Ok(Word::from(Piece::GitRootOrMarked { from, marker })
                    .then_text(context.below_git_root)
                    .then_text(rest))
            }
            Scope::Local => Ok(context.project.into()),
            Scope::Global => rules.project_from_global.clone().map(Word::from).ok_or_else(|| {
                format!("{} does not tell a global entry its project; a portable hook knows it", self.title())
            }),
        }
    }
}

fn reaches_windows(context: &InstallContext) -> bool {
    context.env.os() == Os::Windows || context.scope == Scope::Project
}

/// Whether to write one command for both `sh` and `other`. That takes a command whose words are known: the author's
/// own shell syntax is not translated. cmd.exe has to start PowerShell for it, which only the dispatcher is worth.
///
/// Text with shell syntax and no `requires` would reach PowerShell as it is. It still does behind a test for the caller.
fn can_combine(text: &EntryText, other: Shell) -> bool {
    match (other, text.command) {
        (Shell::Cmd, _) => text.runner.is_some(),
        (_, Command::Words(_)) => true,
        (_, Command::Text(own)) => {
            literal_words(own).is_some() || (text.skips.is_some() && text.requires.is_empty() && fits_function(own))
        }
    }
}

/// Whether shell text means the same in the `sh` function of a combined command, which adds a `;` and an argument.
fn fits_function(text: &str) -> bool {
    let reads_arguments = ["$@", "$*", "$1", "${@", "${*", "${1"].iter().any(|parameter| text.contains(parameter));
    !reads_arguments && !text.contains(['#', '\n']) && !text.trim_end().ends_with(['&', ';'])
}
