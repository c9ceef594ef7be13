//! The reasons why an agent does not run a hook.

use std::path::PathBuf;

use crate::harness::Spec;

/// One reason why an agent does not run a hook. Offsets are in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Obstacle {
    /// Installers have written hooks under this file and key, but the agent does not read them there.
    IgnoredLocation,
    /// The agent refuses the hook's whole file because of what is at `offset`.
    FileRejected { cause: String, offset: usize },
    /// The agent refuses a project's file that has a symbolic link in its path.
    BehindLink,
    /// The agent reads a project's hooks only at the top of the git work tree, and this project is further down.
    BelowGitRoot,
    /// In a linked git work tree the agent reads the main checkout's file instead, which lacks this hook.
    OtherCheckout { main_file: PathBuf },
    /// The agent has no event of this name.
    UnknownEvent { event: String },
    /// The entry is in a group where the agent wants none or the reverse, or its matcher is not a string.
    WrongShape,
    /// The agent drops this handler, or cannot read its matcher. `cause` is a sentence.
    InvalidHandler { cause: String },
    /// Another file takes precedence for this event.
    HiddenByOtherFile { event: String },
    /// The container has the key of this event twice, and the agent uses only the later one.
    HiddenByLaterKey { event: String },
    /// A key such as `"enabled": false`, at `offset` in the hook's own file, switches it off.
    OffByOwnKey { key: &'static str, offset: usize },
    /// A setting switches off this hook or all hooks. `key` is the setting's dotted path.
    OffBySetting { key: String, path: PathBuf, offset: usize },
    /// The agent does not start, because the setting `key` is not a table.
    StartFails { key: String, path: PathBuf, offset: usize },
    /// The matcher is `""` or `"*"`, which this agent does not read as "everything".
    MatcherMatchesNothing { matcher: String },
    /// The matcher fits none of the sources or reasons that the event comes with.
    MatcherMatchesNoValue { matcher: String, values: &'static [&'static str] },
    /// The user switched the hook off in the agent. `step` says how to change that.
    ApprovalDeclined { step: &'static str },
    /// The agent has loaded the hook, and waits for the user to approve it. `step` says how.
    ApprovalPending { step: &'static str },
    /// The hook is a script that the agent runs only while it has the execute bit.
    ScriptNotExecutable,
}

impl Obstacle {
    /// The reason as a clause for the user.
    pub(crate) fn describe(&self, spec: &Spec) -> String {
        let title = spec.title;
        match self {
            Self::IgnoredLocation => format!("{title} reads no hooks at this place"),
            Self::FileRejected { cause, .. } => format!("{title} {} because of {cause}", spec.loading.on_rejection),
            Self::BehindLink => format!("{title} refuses a project's file behind a symlink"),
            Self::BelowGitRoot => format!("{title} reads hooks only at the top of the git repository"),
            Self::OtherCheckout { .. } => format!("in a linked work tree {title} reads the main checkout's file"),
            Self::UnknownEvent { event } => format!("{title} has no `{event}` event"),
            Self::WrongShape => format!("{title} does not read a hook of this shape"),
            Self::InvalidHandler { cause } => cause.clone(),
            Self::HiddenByOtherFile { event } => format!("{title} reads its {event} hooks from another file"),
            Self::HiddenByLaterKey { event } => format!("a second `{event}` key in the file hides it"),
            Self::OffByOwnKey { key, .. } => format!("`{key}` switches it off"),
            Self::OffBySetting { key, .. } => format!("`{key}` switches the hooks off"),
            Self::StartFails { key, .. } => format!("{title} will not start, because `{key}` is not a table"),
            Self::MatcherMatchesNothing { matcher } => format!("in {title} the matcher `{matcher}` matches nothing"),
            Self::MatcherMatchesNoValue { matcher, values } => {
                format!("its matcher `{matcher}` matches none of {}", values.join(", "))
            }
            Self::ApprovalDeclined { .. } => format!("it is switched off in {title}"),
            Self::ApprovalPending { .. } => format!("you have not approved it in {title}"),
            Self::ScriptNotExecutable => "its script is not executable, which switches it off".to_owned(),
        }
    }

    /// Whether it comes from the entry itself, and would stay if the entry's file were put somewhere else.
    pub(crate) fn is_in_entry(&self) -> bool {
        matches!(
            self,
            Self::UnknownEvent { .. }
                | Self::WrongShape
                | Self::InvalidHandler { .. }
                | Self::HiddenByLaterKey { .. }
                | Self::OffByOwnKey { .. }
                | Self::MatcherMatchesNothing { .. }
                | Self::MatcherMatchesNoValue { .. }
        )
    }

    pub(crate) fn is_pending_approval(&self) -> bool {
        matches!(self, Self::ApprovalPending { .. })
    }
}
