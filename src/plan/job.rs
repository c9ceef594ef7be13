//! The input of the planner: one set in one scope, and the state that it should be in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::harness::Harness;
use crate::inventory::Workspace;
use crate::inventory::unrecorded::Recogniser;
use crate::manifest::{Contents, Set};
use crate::model::{RelativePath, Scope};
use crate::record::{Entry, Install, OtherRecord, Record, SetSource};
use crate::render::InstallContext;
use crate::resource::Owner;

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub workspace: &'a Workspace<'a>,
    pub scope: Scope,
    pub set: &'a Set,
    pub wanted: WantedState,
    /// The bytes of the files that the set ships.
    pub contents: &'a Contents,
    /// The set's `files`, by name.
    pub shipped_files: &'a BTreeMap<&'a str, &'a RelativePath>,
    /// Whether `set` comes from a manifest. Otherwise it comes from the record.
    pub has_manifest: bool,
    /// Whether that manifest is the source that the record names, and not one that the user gave.
    pub follows_source: bool,
    /// Whether the set is a copy that `migrate` made of another agent's hooks.
    pub is_migration: bool,
    /// The source that the record names if the set is installed from the manifest.
    pub source: Option<&'a SetSource>,
    /// The set's record before this run.
    pub previous: Option<&'a Record>,
    /// The agents to plan for.
    pub harnesses: &'a [Harness],
    /// Those of `harnesses` that the set should be removed from.
    pub leaving: &'a [Harness],
    /// The records of the other sets that use the same folders.
    pub other_records: &'a [&'a OtherRecord],
    /// This set's records in the other scopes.
    pub other_scope_records: &'a [(Scope, Record)],
    pub paths: &'a Paths,
    /// Whether this run copies the dispatcher to the path that the entries call.
    pub brings_dispatcher: bool,
    /// Whether edits made by hand are overwritten.
    pub force: bool,
    /// Whether entries that belong to no set, and are identical to wanted ones, become the set's.
    pub adopts_identical: bool,
    pub shims: Shims,
}

/// The state that a set should have in the chosen agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WantedState {
    /// Installed, and enabled or disabled as its record says.
    Present,
    Enabled,
    /// Its record and shipped files stay, and its entries are removed.
    Disabled,
    Absent,
}

/// What happens to shims: the no-op entries that replace retired `SessionEnd` hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shims {
    /// Keep those that exist, and add one for each hook that is retired now.
    Add,
    Keep,
    Remove,
}

/// The paths that fill in a command's placeholders.
pub(crate) struct Paths {
    pub below_git_root: String,
    pub project: String,
    pub files: String,
    /// `None` in project scope, where entries name programs without a path.
    pub program: Option<String>,
    pub dispatcher: Option<String>,
}

impl<'a> Job<'a> {
    pub(super) fn owner(&self) -> Owner<'a> {
        let Self { workspace, scope, previous, other_records, force, .. } = *self;
        Owner { workspace, scope, name: &self.set.name, previous, other_records, force, is_leaving: self.removes_set() }
    }

    pub(super) fn setting(&self) -> InstallContext<'a> {
        let Paths { below_git_root, project, files, program, dispatcher } = self.paths;
        let program = program.as_deref().or(self.set.program.as_deref()).unwrap_or_default();
        let dispatcher = dispatcher.as_deref().unwrap_or("hookset");
        InstallContext {
            env: self.workspace.env,
            scope: self.scope,
            below_git_root,
            project,
            files,
            program,
            dispatcher,
        }
    }

    /// The agents that also run `owner`'s entries, and must not get the set's native hooks through those.
    pub(super) fn guests_of(&self, owner: Harness) -> Vec<Harness> {
        owner.guests(self.scope).filter(|guest| self.has_own_entries(*guest)).collect()
    }

    /// Whether an agent that also runs another agent's entries has the set itself.
    ///
    /// An agent that other entries already skip stays skipped, or removing the set from it would switch the hooks on.
    fn has_own_entries(&self, agent: Harness) -> bool {
        let installs = self.previous.into_iter().flat_map(|record| &record.installs);
        let mut installs = installs.filter(|install| self.workspace.is_in_use(install, self.scope));
        let has_or_skips = |install: &Install| {
            (install.harness == agent && !install.dropped)
                || install.entries.iter().any(|entry| agent.is_skipped_by(install.harness, entry))
        };
        (self.harnesses.contains(&agent) && !self.leaving.contains(&agent)) || installs.any(has_or_skips)
    }

    /// Tells the set's entries in one agent by their commands.
    pub(super) fn recogniser(&self, harness: Harness) -> Recogniser<'a> {
        let versions = [self.set].into_iter().chain(self.previous.map(|record| &record.set)).collect();
        Recogniser { workspace: self.workspace, harness, scope: self.scope, versions }
    }

    /// The folder of the set's record and shipped files.
    pub(super) fn set_folder(&self) -> PathBuf {
        self.workspace.record_folder(self.scope, &self.set.name)
    }

    pub(super) fn removes_set(&self) -> bool {
        self.wanted == WantedState::Absent
    }

    /// Whether the job takes all of the set's entries out of the chosen agents.
    pub(super) fn removes_entries(&self) -> bool {
        matches!(self.wanted, WantedState::Absent | WantedState::Disabled)
    }

    /// The other sets that use the same config files as `ours`, each as its name and its install.
    pub(super) fn other_installs_like(&self, ours: &Install) -> Vec<(&'a str, &'a Install)> {
        let records = self.other_records.iter().filter(|record| record.scope == self.scope);
        records
            .filter_map(|record| Some((&*record.name, record.installs.iter().find(|it| it.is_like(ours))?)))
            .collect()
    }

    /// The command that would correct a difference which `check` reports.
    pub(super) fn remedy_for_drift(&self) -> String {
        if !self.has_manifest || self.follows_source {
            "run `hookset check --fix`".to_owned()
        } else if self.set.scope.unwrap_or(Scope::Project) == self.scope {
            "run `hookset install`".to_owned()
        } else {
            format!("run `hookset install --scope {}`", self.scope)
        }
    }

    /// The set's entries in the other scopes.
    pub(super) fn other_scope_entries(&self) -> impl Iterator<Item = (Scope, Harness, &'a [Entry])> {
        let records = self.other_scope_records.iter();
        let installs = records.flat_map(|(scope, record)| record.installs.iter().map(|install| (*scope, install)));
        let in_use = installs.filter(|(scope, install)| self.workspace.is_in_use(install, *scope));
        in_use.map(|(scope, install)| (scope, install.harness, install.entries.as_slice()))
    }
}
