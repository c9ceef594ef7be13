//! The result of `list`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{JSON_FORMAT, Note};
use crate::harness::Harness;
use crate::model::Scope;

/// Every hook that was found. It serialises to the object that `list --json` prints.
#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    format: u32,
    changed: bool,
    results: Vec<Listed>,
    notes: Vec<Note>,
}

impl Listing {
    pub(crate) fn new(results: Vec<Listed>, notes: Vec<Note>) -> Self {
        Self { format: JSON_FORMAT, changed: false, results, notes }
    }

    /// The hooks, by harness and scope, in the order of their files.
    pub fn results(&self) -> &[Listed] {
        &self.results
    }

    /// The files that could not be read.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }
}

/// One handler in an agent's config.
#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    pub(crate) set: Option<String>,
    pub(crate) plugin: Option<String>,
    pub(crate) managed: bool,
    pub(crate) harness: Harness,
    pub(crate) scope: Scope,
    #[serde(serialize_with = "crate::report::path")]
    pub(crate) path: PathBuf,
    pub(crate) event: String,
    pub(crate) matcher: Option<String>,
    pub(crate) kind: String,
    pub(crate) command: Option<String>,
    pub(crate) runs: Vec<String>,
    pub(crate) loaded: bool,
}

impl Listed {
    /// The set that owns it; `None` if it is someone else's.
    pub fn set(&self) -> Option<&str> {
        self.set.as_deref()
    }

    /// The plugin that it comes with, if any.
    pub fn plugin(&self) -> Option<&str> {
        self.plugin.as_deref()
    }

    /// Whether it is in a file that an administrator manages.
    pub fn managed(&self) -> bool {
        self.managed
    }

    /// The agent.
    pub fn harness(&self) -> Harness {
        self.harness
    }

    /// The scope.
    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The event, as the file spells it.
    pub fn event(&self) -> &str {
        &self.event
    }

    /// The matcher, as the file spells it.
    pub fn matcher(&self) -> Option<&str> {
        self.matcher.as_deref()
    }

    /// `command`, `script` for a file that is itself the hook, or the type of a handler that runs none.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The command, if it runs one.
    pub fn command(&self) -> Option<&str> {
        self.command.as_deref()
    }

    /// What runs in the end: the command with its arguments or, for a set's entry, the command of each hook that the
    /// entry serves. These lines are for people to read.
    pub fn runs(&self) -> &[String] {
        &self.runs
    }

    /// Whether the agent loads this hook. It does not if it rejects or does not read the file, does not know the entry's
    /// event or shape, or refuses one of the entry's keys. Nor does it if a setting switches the hook off.
    ///
    /// A hook that only waits for the user's approval counts as loaded.
    pub fn loaded(&self) -> bool {
        self.loaded
    }
}
