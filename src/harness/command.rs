//! How an agent starts a hook's command, which decides the command line that hookset must write.

use crate::model::Harness;
use crate::shell::{Piece, Shell, plain_words};

pub(crate) struct CommandRules {
    pub windows: Windows,
    /// Whether on Windows the agent may put the command after a `|` that brings the payload.
    pub pipes_on_windows: bool,
    /// Whether the agent has an interpreter for `sh` built in. That has no file descriptors beyond the usual three.
    pub has_own_shell: bool,
    /// Adjusts a finished POSIX command line for an agent that does not simply pass it to `sh -c`. An error is the
    /// reason why the agent cannot run that line.
    pub adapt_posix: fn(String) -> Result<String, String>,
    /// What an entry prints when it skips its command. Some agents take empty output for something other than
    /// "no opinion".
    pub neutral_output: &'static str,
    /// How a command in a project's config finds that project: a folder that is known when the hook runs, and the
    /// relative path from that folder to the project, such as `/..`.
    pub project: (Piece, &'static str),
    /// Set if another program also runs this agent's entries, starts them in the project, and does not set the variable
    /// in `project`. The value is the name of the agent that this program counts as.
    pub caller_without_variable: Option<&'static str>,
    /// The variable that version 0.1.0 used in place of `project`, if that has changed since. Its entries are still recognised.
    pub former_project_variable: Option<&'static str>,
    /// How a command in the global config finds the project that is open. `None` if it cannot.
    pub project_from_global: Option<Piece>,
}

impl CommandRules {
    pub(super) const BASE: Self = Self {
        windows: Windows::Shell(Shell::Posix),
        pipes_on_windows: false,
        has_own_shell: false,
        adapt_posix: Ok,
        neutral_output: "",
        project: (Piece::Cwd, ""),
        caller_without_variable: None,
        former_project_variable: None,
        project_from_global: Some(Piece::Cwd),
    };

    /// The key for a command that runs only on Windows.
    pub(crate) fn windows_key(&self) -> Option<&'static str> {
        if let Windows::Field(key) | Windows::Override(key) = self.windows { Some(key) } else { None }
    }
}

/// Which command of a handler the agent runs on Windows, and in which shell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Windows {
    /// A handler has one command for all systems, and on Windows this shell runs it.
    Shell(Shell),
    /// A handler has one command for all systems. On Windows, Git's `sh` runs it if that is installed, and otherwise
    /// PowerShell.
    PosixOrPowerShell,
    /// The agent runs the PowerShell command under this key, or the usual command if the key is missing.
    Override(&'static str),
    /// The agent runs the PowerShell command under this key, and nothing if the key is missing.
    Field(&'static str),
}

impl Harness {
    /// Whether a hook's shell text is PowerShell on Windows, if the hook was written for this agent.
    ///
    /// Text with a placeholder was written for hookset, and so for `sh`. Plain words mean the same in every shell, and
    /// `sh` starts faster.
    pub(crate) fn wrote_for_powershell(self, text: &str) -> bool {
        let uses_powershell = self.spec().commands.windows == Windows::Shell(Shell::PowerShell);
        self != Self::COMMON && uses_powershell && !text.contains("{{") && plain_words(text).is_none()
    }
}
