//! The manifest in a project that a set was installed from, and whether the installed set still agrees with it.

use std::path::{Path, PathBuf};

use super::Installer;
use super::migration_source::{SourceAgentState, source_agent};
use super::verb::Verb;
use crate::edit::Conflict;
use crate::error::{Error, Position};
use crate::files::{FileState, Probe, hash};
use crate::harness::Harness;
use crate::inventory::Workspace;
use crate::manifest::{Content, Manifest};
use crate::model::{Name, Scope};
use crate::plan::Plan;
use crate::record::{Record, SetSource};
use crate::report::{Code, Note};

/// How an installed set compares with its source.
enum Comparison {
    /// The two agree, or the set has no source.
    Same,
    Changed(PathBuf, Box<Manifest>),
    /// The manifest was deleted, or describes another set now.
    Gone(PathBuf),
    Unusable(Note),
}

impl Installer {
    /// Plans [`Verb::Check`] or [`Verb::Repair`] for an installed set. If its source has changed, the plan installs that.
    pub(super) fn prepare_against_source(
        &self,
        workspace: &Workspace,
        verb: Verb,
        scope: Scope,
        name: &Name,
    ) -> Result<Plan, Error> {
        let Some(record) = workspace.record(scope, name)? else { return Ok(Plan::default()) };
        if let Some(agent) = source_agent(scope, &record) {
            return self.prepare_against_source_agent(workspace, verb, scope, record, agent);
        }
        let (mut plan, note) = match compare(workspace, scope, &record) {
            Comparison::Same => return self.prepare(workspace, verb, scope, name, None),
            Comparison::Changed(path, manifest) => {
                // All agents share the record, so an upgrade of only some would leave the others' entries outdated.
                let harnesses = self.harnesses.clone().filter(|_| verb == Verb::Check);
                let installer = Self { harnesses, ..self.clone() };
                let note = Note::new(Code::Outdated, "this source has changed since the set was installed from it")
                    .with_remedy("run `hookset check --fix`");
                let plan = installer.prepare(workspace, Verb::FollowSource, scope, name, Some(&manifest))?;
                (plan, note.in_file(&path, None).only_before_applying())
            }
            Comparison::Gone(path) => {
                let note = Note::new(Code::SourceMissing, "the set was installed from here, and is not here any more")
                    .with_remedy(
                        "install it from its new place; or run `hookset check --fix` to keep it without a source",
                    );
                let mut record = record;
                record.source = None;
                let plan = self.prepare_with_record(workspace, verb, scope, &record, None)?;
                (plan, note.in_file(&path, None).only_before_applying())
            }
            Comparison::Unusable(note) => (self.prepare(workspace, verb, scope, name, None)?, note),
        };
        plan.add_note_on_set(note);
        Ok(plan)
    }

    /// The same for a set that `migrate` copied from `agent`.
    fn prepare_against_source_agent(
        &self,
        workspace: &Workspace,
        verb: Verb,
        scope: Scope,
        mut record: Record,
        agent: Harness,
    ) -> Result<Plan, Error> {
        let name = record.set.name.clone();
        let (mut plan, note) = match self.compare_with_source_agent(workspace, scope, &record, agent) {
            SourceAgentState::Same => return self.prepare(workspace, verb, scope, &name, None),
            SourceAgentState::Changed(changed) => {
                let (copy, installer, note) = *changed;
                let installer = Self { harnesses: self.harnesses.clone().filter(|_| verb == Verb::Check), ..installer };
                let mut plan = installer.prepare(workspace, Verb::FollowSource, scope, &name, Some(&copy))?;
                installer.keep_copy_private(workspace, &mut plan, scope, &name)?;
                (plan, note.only_before_applying())
            }
            SourceAgentState::Empty(note) => {
                record.source = None;
                (self.prepare_with_record(workspace, verb, scope, &record, None)?, note.only_before_applying())
            }
            SourceAgentState::Unusable(note) => (self.prepare(workspace, verb, scope, &name, None)?, note),
        };
        plan.add_note_on_set(note);
        Ok(plan)
    }
}

fn compare(workspace: &Workspace, scope: Scope, record: &Record) -> Comparison {
    let path = match &record.source {
        _ if scope != Scope::Project => return Comparison::Same,
        Some(SetSource::Manifest(path)) => workspace.project.join(&**path),
        Some(SetSource::Migration(_)) | None => return Comparison::Same,
    };
    if workspace.source.probe(&path) == Probe::Absent {
        return Comparison::Gone(path);
    }
    if workspace.escapes(scope, &path) {
        let note = Note::new(Code::SourceMissing, "the set's source is behind a link that leads outside the project");
        return Comparison::Unusable(
            note.in_file(&path, None).with_remedy("run this command again with `--follow-links`"),
        );
    }
    let manifest = match Manifest::load(&path) {
        Ok(manifest) if manifest.set.name == record.set.name => manifest,
        Ok(_) => return Comparison::Gone(path),
        Err(error) => {
            return Comparison::Unusable(conflict_in(workspace, &path).unwrap_or(error.into_note(Code::SourceMissing)));
        }
    };
    let is_changed = |name, content: &Content| {
        // Git may have converted the line endings of this checkout.
        let with_lf = || hash(String::from_utf8_lossy(&content.bytes).replace("\r\n", "\n"));
        record.contents.get(name).is_none_or(|old| old.hash != hash(&**content.bytes) && old.hash != with_lf())
    };
    let changed: Vec<_> = manifest.contents.iter().filter(|(name, content)| is_changed(*name, content)).collect();
    let folder = if workspace.source.probe(&path) == Probe::Folder { &path } else { path.parent().unwrap_or(&path) };
    if let Some(note) = changed.iter().find_map(|(name, _)| conflict_in(workspace, &folder.join(&***name))) {
        return Comparison::Unusable(note);
    }
    if manifest.set == record.set && changed.is_empty() && manifest.contents.len() == record.contents.len() {
        return Comparison::Same;
    }
    Comparison::Changed(path, Box::new(manifest))
}

fn conflict_in(workspace: &Workspace, path: &Path) -> Option<Note> {
    let FileState::File(file) = workspace.read(Scope::Project, path) else { return None };
    let position = Position::of(&file.bytes, Conflict::find(&file.bytes)?.offset);
    let note = Note::new(Code::MergeConflict, "the set's source has a merge conflict");
    Some(note.in_file(path, Some(position)).with_remedy("resolve it in an editor, then run `hookset check --fix`"))
}
