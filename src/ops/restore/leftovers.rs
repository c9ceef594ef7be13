//! Removes the set's entries that a restore would leave without a record.
//!
//! A backup holds only what hookset wrote. An entry can also come from a snippet that the user pasted, from a teammate's
//! commit, or from another set that shared it. The planner finds those on a preview of the restored files, given a
//! record that claims everything that the set has had since the earliest undone run.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Restore;
use crate::error::{Error, ErrorKind};
use crate::files::{FileState, Step};
use crate::harness::Harness;
use crate::inventory::{self, Workspace};
use crate::ops::verb::Verb;
use crate::record::{Entry, Install, Record};
use crate::report::{Level, Outcome};
use crate::store;

/// A file's bytes, or `None` for no file.
type Content = Option<Arc<Vec<u8>>>;

impl Restore<'_> {
    /// Extends the steps that put the saved bytes back. Fails if an entry cannot be removed.
    pub(super) fn remove_leftovers(&self, steps: &mut Vec<Step>) -> Result<(), Error> {
        let (source, undone_paths) = (self.workspace.source, HashSet::<&Path>::from_iter(self.undo.paths()));
        let is_installed = source.read(&self.record_path()) != FileState::Absent;
        let mut folders: Vec<PathBuf> = self.undo.created_folders().map(Path::to_owned).collect();
        let mut contents = Vec::new();
        for step in self.plan_removal(steps)? {
            let path = source.resolve(step.path());
            match step {
                Step::RemoveFolder { .. } => folders.push(path),
                // Once a set is uninstalled, an entry like its own in some other file is the user's.
                _ if !is_installed && !undone_paths.contains(path.as_path()) => {}
                Step::Write { bytes, .. } => contents.push((path, Some(bytes))),
                Step::Delete { .. } => contents.push((path, None)),
            }
        }
        *steps = self.with_contents(std::mem::take(steps), contents);
        store::remove_emptied(steps, folders.iter().map(PathBuf::as_path), source);
        Ok(())
    }

    /// The names of the agents in which the undone runs took over entries. If the backups do not say, all agents.
    pub(super) fn adopted_in(&self) -> BTreeSet<String> {
        match self.undo.ownership() {
            Some(ownership) => ownership.adopted_in,
            None => Harness::all().iter().map(|harness| harness.name().to_owned()).collect(),
        }
    }

    /// The steps that remove what is left over once the `restoring` steps are applied.
    fn plan_removal(&self, restoring: &[Step]) -> Result<Vec<Step>, Error> {
        let path = self.record_path();
        let restored = match self.after(restoring, |workspace| workspace.source.read(&path)) {
            FileState::Absent => None,
            FileState::File(file) => match Record::parse(&file.bytes, &self.name) {
                Ok(record) => Some(record),
                // Without the restored record there is no telling which entries have to stay.
                Err(_) => return Ok(Vec::new()),
            },
            FileState::Unusable(_) => return Ok(Vec::new()),
        };
        let Some(claims) = self.record_of_all_claims(restored.as_ref())? else { return Ok(Vec::new()) };
        let mut with_claims = restoring.to_vec();
        with_claims.push(write_step(path.clone(), claims.to_bytes().into()));

        let (mut leaving, mut with_stray_entries) = (Vec::new(), Vec::new());
        for install in &claims.installs {
            let stays = restored.as_ref().is_some_and(|record| record.install_like(install).is_some());
            let count = |steps| self.after(steps, |workspace| self.count_entries(workspace, install.harness));
            if !self.workspace.is_in_use(install, self.scope) {
                self.refuse_if_out_of_reach(install, stays)?;
            } else if !stays {
                leaving.push(install.harness);
            } else if count(&with_claims) > count(restoring) {
                with_stray_entries.push(install.harness);
            }
        }
        let mut steps = self.plan_with(&with_claims, Verb::Uninstall, leaving)?;
        steps.extend(self.plan_with(&with_claims, Verb::Repair, with_stray_entries)?);
        // The backups have the record, and the rest of the set's folder if the set stays.
        let from_backups = if restored.is_some() { self.set_folder() } else { path };
        steps.retain(|step| !self.workspace.source.resolve(step.path()).starts_with(&from_backups));
        Ok(steps)
    }

    /// The restored record, or else the newest one, extended to claim the entries and files of all versions since.
    fn record_of_all_claims(&self, restored: Option<&Record>) -> Result<Option<Record>, Error> {
        let mut versions = self.undo.versions_of(&self.record_path())?;
        if let FileState::File(file) = self.workspace.source.read(&self.record_path()) {
            versions.push(file.bytes.to_vec());
        }
        let records: Vec<_> = versions.iter().filter_map(|bytes| Record::parse(bytes, &self.name).ok()).collect();
        let Some(mut all) = restored.or(records.last()).cloned() else { return Ok(None) };
        for record in &records {
            all = all.merged_with(record);
            for install in &mut all.installs {
                let Some(other) = record.install_like(install) else { continue };
                install.found_before.extend(other.found_before.iter().cloned());
                for entry in other.entries.iter().chain(&other.former) {
                    if !install.entries.contains(entry) && !install.former.contains(entry) {
                        install.former.push(entry.clone());
                    }
                }
            }
        }
        // An older installer's entries are what a restore brings back, even those that equal one of the set's.
        all.set.replaces.clear();
        let adopted_in = self.adopted_in();
        for install in all.installs.iter_mut().filter(|install| adopted_in.contains(install.harness.name())) {
            let (spec, kept) = (install.harness.spec(), restored.and_then(|record| record.install_like(install)));
            let is_ours = |entry: &Entry| {
                let command = spec.command_of(&entry.handler);
                kept.is_some_and(|kept| kept.entries.contains(entry) || kept.former.contains(entry))
                    || !records.iter().any(|record| inventory::replaces::is_claimed(&record.set, command))
            };
            install.entries.retain(is_ours);
            install.former.retain(is_ours);
        }
        all.owned.retain(|owned| {
            let is_restored = |record: &Record| record.owned.iter().any(|kept| kept.identity() == owned.identity());
            owned.part.address().is_none() || owned.agents.is_disjoint(&adopted_in) || restored.is_some_and(is_restored)
        });
        Ok(Some(all))
    }

    fn count_entries(&self, workspace: &Workspace, harness: Harness) -> usize {
        let listing = inventory::list(workspace, &[harness], &[self.scope]);
        listing.results().iter().filter(|hook| hook.set() == Some(&*self.name)).count()
    }

    /// Plans a command for some agents, on the files as they would be after the `earlier` steps.
    fn plan_with(&self, earlier: &[Step], verb: Verb, harnesses: Vec<Harness>) -> Result<Vec<Step>, Error> {
        if harnesses.is_empty() {
            return Ok(Vec::new());
        }
        let installer = self.installer.clone().harnesses(harnesses).prune(true);
        let plan = self.after(earlier, |workspace| installer.prepare(workspace, verb, self.scope, &self.name, None))?;
        let undone_paths = self.undo.paths();
        for row in plan.rows.iter().filter(|row| row.outcome == Outcome::NeedsHand) {
            // A file that is put back as it was may well be one that hookset cannot edit.
            let path = row.path.clone().unwrap_or_else(|| self.set_folder());
            if !undone_paths.contains(&self.workspace.source.resolve(&path).as_path()) {
                let problem = row.notes.iter().find(|note| note.level() == Level::Problem);
                let why = problem.map(|note| format!(": {}", note.message())).unwrap_or_default();
                let cause = format!("this file has entries of `{}` that cannot be removed{why}", self.name);
                let hint = "correct the file or remove those entries, then run this again";
                return Err(Error::new(ErrorKind::Request, cause).in_file(path).with_hint(hint));
            }
        }
        Ok(plan.steps)
    }

    /// The planner sees only the config folder that an agent's variable, such as `CODEX_HOME`, names now. Entries in
    /// another folder must either keep their record, or be in a file that the backups restore.
    fn refuse_if_out_of_reach(&self, install: &Install, stays: bool) -> Result<(), Error> {
        let folder = self.workspace.source.resolve(Path::new(install.folder.as_deref().unwrap_or_default()));
        if stays || self.undo.paths().iter().any(|path| path.starts_with(&folder)) {
            return Ok(());
        }
        let cause = format!("`{}` is also installed in this config folder, which is not in use now", self.name);
        let hint = "set the variable that names the agent's config folder to it, and run this command again";
        Err(Error::new(ErrorKind::Request, cause).in_file(folder).with_hint(hint))
    }

    /// Changes the steps, of which no two have one path, so that they leave each of `contents` at its path.
    fn with_contents(&self, steps: Vec<Step>, contents: Vec<(PathBuf, Content)>) -> Vec<Step> {
        let mut positions: HashMap<_, _> = steps.iter().map(|step| step.path().to_owned()).zip(0..).collect();
        let (planned_count, set_folder) = (steps.len(), self.set_folder());
        let mut steps: Vec<_> = steps.into_iter().map(Some).collect();
        for (path, content) in contents {
            let position = *positions.entry(path.clone()).or_insert(steps.len());
            steps.resize_with(steps.len().max(position + 1), || None);
            steps[position] = self.step_to(path, content, steps[position].take());
        }
        // An entry goes before the script that it calls.
        let added = steps.split_off(planned_count).into_iter().flatten();
        let (last, first): (Vec<_>, Vec<_>) = added.partition(|step| step.path().starts_with(&set_folder));
        first.into_iter().rev().chain(steps.into_iter().flatten()).chain(last).collect()
    }

    /// The step that takes the place of `planned`. `None` if the file has this content already.
    fn step_to(&self, path: PathBuf, content: Content, planned: Option<Step>) -> Option<Step> {
        match (self.workspace.source.read(&path), content, planned) {
            (FileState::File(file), Some(bytes), _) if file.bytes == bytes => None,
            (FileState::Absent, None, _) => None,
            (_, Some(bytes), Some(Step::Write { executable, mode, .. })) => {
                Some(Step::Write { path, bytes, executable, mode })
            }
            (_, Some(bytes), _) => Some(write_step(path, bytes)),
            (_, None, _) => Some(Step::Delete { path }),
        }
    }
}

fn write_step(path: PathBuf, bytes: Arc<Vec<u8>>) -> Step {
    Step::Write { path, bytes, executable: None, mode: None }
}
