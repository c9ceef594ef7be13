//! What can keep an agent from running a hook that is in its config: the agent rejects the file, a setting turns
//! hooks off, or the user has not approved the hook.

use std::path::{Path, PathBuf};

use super::{EventSpec, HandlerRules, LocationSpec, ManagedRules, ParsedHandler, PluginRules, StrictVersions, Version};
use crate::edit::{Node, Quirk};
use crate::env::Env;
use crate::model::Scope;
use crate::platform::Os;

pub(crate) struct LoadRules {
    /// The departures from strict JSON that make the agent reject a file.
    pub rejects: &'static [Quirk],
    /// What the agent does about a file that it rejects. Messages put the agent's name in front of this text.
    pub on_rejection: &'static str,
    /// Checks a parsed file, given as its root value, for content that makes the agent reject it.
    pub validate: fn(&LocationSpec, Node) -> Option<Rejection>,
    pub strict_versions: Option<StrictVersions>,
    pub unread_paths: &'static [UnreadPath],
    /// The settings that turn hooks off, from the highest precedence to the lowest.
    pub switches: &'static [Switch],
    pub folder_switches: Option<FolderSwitches>,
    pub approval: Option<Approval>,
    pub handlers: HandlerRules,
    /// `None` if hookset does not know how the agent loads plugins.
    pub plugins: Option<&'static PluginRules>,
    pub managed: Option<&'static ManagedRules>,
    /// Other agents whose configs this agent loads too: the other agent's name, and the scopes that are loaded.
    pub also_runs: &'static [(&'static str, &'static [Scope])],
    /// Whether an entry from one of those configs can fire in this agent, given this agent's event and the matcher.
    pub foreign_matcher_fires: fn(&EventSpec, matcher: &str) -> bool,
    /// The name of another agent that reads the same project files as this one, but a different global file.
    pub shares_project_files_with: Option<&'static str>,
    /// A variable that the agent sets for its hooks, by which an entry that several agents run can tell who is calling.
    pub hook_variable: Option<&'static str>,
    /// Whether the agent runs a command only once if several of its configs have it.
    pub runs_repeats_once: bool,
    /// Whether it skips a command in another agent's config if its own config has the same.
    pub skips_borrowed_repeats: bool,
    /// Whether the agent ignores a set's global file if the project has a file for a set of the same name.
    pub project_replaces_global: bool,
    /// A project file that the agent, in a linked git work tree, reads from the main checkout instead.
    pub read_in_main_checkout: Option<&'static str>,
    /// What the user must do after an install in this scope before the hooks run, such as restarting the agent.
    pub next_step: fn(Scope) -> Option<&'static str>,
}

impl LoadRules {
    pub(super) const BASE: Self = Self {
        rejects: &[Quirk::Comment, Quirk::TrailingComma, Quirk::Bom],
        on_rejection: "ignores the whole file",
        validate: |_, _| None,
        strict_versions: None,
        unread_paths: &[],
        switches: &[],
        folder_switches: None,
        approval: None,
        handlers: HandlerRules::BASE,
        plugins: None,
        managed: None,
        also_runs: &[],
        hook_variable: None,
        foreign_matcher_fires: |_, _| true,
        shares_project_files_with: None,
        runs_repeats_once: false,
        skips_borrowed_repeats: false,
        project_replaces_global: false,
        read_in_main_checkout: None,
        next_step: |_| None,
    };

    /// Rejects the first event in the object `hooks` that `installed`, one of the strict versions, does not know.
    pub(crate) fn unknown_event(&self, installed: Version, hooks: Node) -> Option<Rejection> {
        let strict = self.strict_versions.as_ref()?;
        let (name, list) = hooks.members().find(|(name, _)| !strict.knows(installed, name))?;
        Some(Rejection::at(list, format!("the event `{name}`, which the installed version {installed} does not know")))
    }
}

/// The reason why an agent will not load a file.
pub(crate) struct Rejection {
    /// The byte offset of the offending text.
    pub offset: usize,
    /// What the file has, as a noun phrase such as "a trailing comma".
    pub cause: String,
}

impl Rejection {
    pub(super) fn at(node: Node, cause: impl Into<String>) -> Self {
        Self { offset: node.offset(), cause: cause.into() }
    }
}

/// A setting that turns hooks off. If several files set the same keys, the first in [`LoadRules::switches`] decides.
pub(crate) struct Switch {
    pub scope: Scope,
    /// The path from the project or, in global scope, from the agent's folder. `{set}` stands for the set's name.
    pub file: &'static str,
    /// The keys that lead to the setting. `{set}` stands for the set's name.
    pub at: &'static [&'static str],
    pub off: Off,
}

/// The value of a setting that turns hooks off.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Off {
    /// The setting is this boolean.
    When(bool),
    /// The setting is a list that holds the set's name or one of its commands.
    WhenListed,
    /// The same, and a file whose list under this top-level key holds the name overrides the later files.
    WhenListedUnlessIn(&'static str),
    /// The setting is a list where the agent expects a table, so the agent refuses to start.
    WhenNotATable,
}

pub(super) const fn switch(scope: Scope, file: &'static str, at: &'static [&'static str], off: Off) -> Switch {
    Switch { scope, file, at, off }
}

/// A YAML file of the user's that switches plugins off by the paths of their folders.
pub(crate) struct FolderSwitches {
    pub file: fn(&Env) -> PathBuf,
    /// The key of the map from paths to objects, and the key in such an object that is `false` if the plugin is off.
    pub keys: [&'static str; 2],
    /// The folder that holds the plugins, from the root of their scope.
    pub plugins: &'static str,
}

/// A situation in which an agent does not load a project's config, although the file has the right name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum UnreadPath {
    /// The file, or a folder between the project and the file, is a symbolic link.
    BehindLink,
    /// The project is a subfolder of a git work tree. The agent looks only at the top of the work tree.
    BelowGitRoot,
}

/// How to tell whether the user has approved a hook, for an agent that runs no others.
pub(crate) struct Approval {
    /// The file that stores the approvals, relative to the agent's global folder.
    pub file: &'static str,
    /// Returns the step that the user must still take before the hook runs, or `None` if the hook is approved.
    pub pending: PendingStep,
    /// Whether the user has switched the hook off in the agent.
    pub is_declined: fn(approvals: Node, hook_file: &Path, &ParsedHandler) -> bool,
}

type PendingStep =
    fn(approvals: Option<Node>, hook_file: &Path, project: Option<&Path>, &ParsedHandler, Os) -> Option<&'static str>;

/// Tests that several agents' [`LoadRules::validate`] functions share.
impl ParsedHandler<'_> {
    /// Whether the handler has a `type`, and it is one of `allowed`.
    pub(super) fn has_type(&self, allowed: &[&str]) -> bool {
        self.node.get("type").and_then(Node::as_str).is_some_and(|name| allowed.contains(&name.as_ref()))
    }

    /// Whether the handler has a `timeout` that is not a number, or is one that `is_valid` refuses.
    pub(super) fn has_invalid_timeout(&self, is_valid: impl Fn(f64) -> bool) -> bool {
        self.node.get("timeout").is_some_and(|timeout| !timeout.as_f64().is_some_and(is_valid))
    }
}

/// Whether the number is 0, 1, 2 and so on.
pub(super) fn is_whole(number: f64) -> bool {
    number.fract() == 0.0 && number >= 0.0
}
