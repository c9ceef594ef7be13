//! The result of `doctor`.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{JSON_FORMAT, Level};
use crate::error::Position;
use crate::harness::Harness;
use crate::model::Scope;

/// What is wrong with the agents' hooks. It serialises to the object that `doctor --json` prints.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    format: u32,
    changed: bool,
    hooks: usize,
    results: Vec<Finding>,
}

impl Diagnosis {
    pub(crate) fn new(hooks: usize, results: Vec<Finding>) -> Self {
        Self { format: JSON_FORMAT, changed: false, hooks, results }
    }

    /// How many hooks were examined.
    pub fn hooks(&self) -> usize {
        self.hooks
    }

    /// The findings, by agent and file, in the order of the text.
    pub fn results(&self) -> &[Finding] {
        &self.results
    }

    /// Whether any hook will not do what it plainly should.
    pub fn has_problems(&self) -> bool {
        self.results.iter().any(|finding| finding.level == Level::Problem)
    }
}

/// What a [`Finding`] is about. `Display` gives the code as it is in JSON, such as `unknown-event`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FindingCode {
    /// hookset could not read a file, and so did not examine its hooks.
    Unreadable,
    /// A file is not valid JSON, TOML or YAML.
    InvalidSyntax,
    /// A file parses, but the agent refuses it.
    Rejected,
    /// The agent does not look for hooks in this file, or under this key.
    NotRead,
    /// Another file, or a later key of the same name, hides the hooks.
    Shadowed,
    /// The objects and arrays are not nested as the agent expects.
    WrongShape,
    /// The agent has no event of this name.
    UnknownEvent,
    /// A hook lacks a key that it needs, or has a value that the agent refuses.
    InvalidHook,
    /// A key has no effect: it is misspelt, misplaced, or another agent's.
    IgnoredKey,
    /// A matcher, or a part of it, can never match.
    NeverMatches,
    /// A timeout is in seconds where the agent counts milliseconds, or the reverse.
    TimeoutUnit,
    /// A program or script does not exist.
    ProgramMissing,
    /// A script cannot be started.
    NotExecutable,
    /// A script has Windows line endings, which its shell cannot read.
    CrlfScript,
    /// A relative path starts at another folder than its author expects.
    RelativePath,
    /// A path lacks the quotes that it needs, or has quotes that keep it from being expanded.
    Quoting,
    /// A command uses a variable that is not set for it.
    UnsetVariable,
    /// A setting turns the hooks off.
    SwitchedOff,
    /// The agent waits for the user's approval.
    PendingApproval,
    /// A command runs twice for one event.
    FiresTwice,
    /// On Windows, the shell that the agent uses cannot run a command.
    WrongShell,
}

impl fmt::Display for FindingCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One mistake, with its place, its cause and its correction. It quotes only the part of a config that is wrong.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub(crate) code: FindingCode,
    pub(crate) level: Level,
    pub(crate) harness: Harness,
    pub(crate) scope: Scope,
    pub(crate) plugin: Option<String>,
    #[serde(serialize_with = "crate::report::path")]
    pub(crate) path: PathBuf,
    pub(crate) position: Position,
    pub(crate) count: usize,
    pub(crate) message: String,
    pub(crate) remedy: String,
    pub(crate) found: Option<String>,
    pub(crate) corrected: Option<String>,
    pub(crate) replacements: Vec<Replacement>,
}

impl Finding {
    /// What it is about. Codes stay the same from release to release; messages do not.
    pub fn code(&self) -> FindingCode {
        self.code
    }

    /// [`Level::Problem`] if a hook does not work here, and [`Level::Warning`] if it may not.
    pub fn level(&self) -> Level {
        self.level
    }

    /// The agent.
    pub fn harness(&self) -> Harness {
        self.harness
    }

    /// The scope of the hook. Managed hooks count as global.
    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// The plugin that the file belongs to, if any.
    pub fn plugin(&self) -> Option<&str> {
        self.plugin.as_deref()
    }

    /// The file that holds the hook, or the setting that turns it off.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The place in that file.
    pub fn position(&self) -> Position {
        self.position
    }

    /// In how many places of the file the mistake is. If one step mends them all, only the first is reported.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The cause. It may hold any character of a config or a path.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn remedy(&self) -> &str {
        &self.remedy
    }

    /// The text that is wrong, with `…` in place of other values.
    pub fn found(&self) -> Option<&str> {
        self.found.as_deref()
    }

    /// The text that should be there, with `…` in place of other values. `None` if [`Self::found`] should only be
    /// removed, or if the remedy is not a change to this file.
    pub fn corrected(&self) -> Option<&str> {
        self.corrected.as_deref()
    }

    /// The exact edits to [`Self::path`] that make the correction, in the order of the text. Empty if a person must
    /// decide. The edits of two findings may overlap.
    pub fn replacements(&self) -> &[Replacement] {
        &self.replacements
    }
}

/// New text for a range of a file.
#[derive(Clone, Debug, Serialize)]
pub struct Replacement {
    pub(crate) start: usize,
    pub(crate) end: usize,
    pub(crate) text: String,
}

impl Replacement {
    /// The bytes to replace. The range is empty for an insertion.
    pub fn range(&self) -> std::ops::Range<usize> {
        self.start..self.end
    }

    /// What to put there.
    pub fn text(&self) -> &str {
        &self.text
    }
}
