//! What an agent requires of a handler that a person wrote. hookset's own entries always meet these rules.

use super::ParsedHandler;

pub(crate) struct HandlerRules {
    /// The values of `type` that the agent accepts, beyond `command`. `None` if they are not known.
    pub other_types: Option<&'static [HandlerType]>,
    /// Whether the agent drops a handler that has no `type`.
    pub needs_type: bool,
    /// Whether the agent drops a handler whose timeout is not a number above 0.
    pub needs_positive_timeout: bool,
    /// Keys that take only certain strings.
    pub choices: &'static [(&'static str, &'static [&'static str])],
    /// Finds a key with which the handler never runs. It returns the key, and the reason as a clause.
    pub blocking_key: fn(&ParsedHandler) -> Option<(&'static str, &'static str)>,
    /// Keys that count only in the front matter of a skill.
    pub front_matter_keys: &'static [&'static str],
    /// The handler's key that takes a permission rule such as `Bash(git *)`.
    pub rule_key: Option<&'static str>,
    /// Whether hooks start in the folder that the session is in at the time, which need not be the top of the project.
    pub starts_in_session_folder: bool,
}

impl HandlerRules {
    pub(super) const BASE: Self = Self {
        other_types: None,
        needs_type: false,
        needs_positive_timeout: false,
        choices: &[],
        blocking_key: |_| None,
        front_matter_keys: &[],
        rule_key: None,
        starts_in_session_folder: false,
    };
}

/// A kind of handler that runs no command.
pub(crate) struct HandlerType {
    pub name: &'static str,
    /// The keys that such a handler must have.
    pub required: &'static [&'static str],
    /// Whether the agent runs it at the event of this name.
    pub runs_at: fn(&str) -> bool,
}

impl HandlerType {
    pub(super) const fn new(name: &'static str, required: &'static [&'static str]) -> Self {
        Self { name, required, runs_at: |_| true }
    }

    pub(super) const fn only_if(self, runs_at: fn(&str) -> bool) -> Self {
        Self { runs_at, ..self }
    }
}
