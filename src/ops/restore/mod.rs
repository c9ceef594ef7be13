//! `restore` and `uninstall --restore`: put a set's files back as they were before a past run.
//!
//! The store plans to put the saved bytes back. That alone could leave entries without a record, which [`leftovers`]
//! corrects, or change another set, which [`other_sets`] refuses.

mod leftovers;
mod other_sets;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::ownership::ownership_of;
use super::transact::{backup_key, real_project};
use super::{Installer, Which};
use crate::error::{Error, ErrorKind};
use crate::files::{FileState, Probe, Step};
use crate::inventory::Workspace;
use crate::model::{Name, Scope};
use crate::plan::{Plan, Preview, diff_of};
use crate::record;
use crate::report::{Code, Note, Outcome, Report, Row, show_only_recorded};
use crate::store::{self, Label, Role, Run, Undo, UndoSteps};

/// One restore: the runs that it undoes, and the set that they belong to.
struct Restore<'a> {
    installer: &'a Installer,
    workspace: &'a Workspace<'a>,
    undo: &'a Undo,
    /// The earliest run that is undone.
    run: Run,
    scope: Scope,
    name: Name,
}

impl Installer {
    /// Takes a set back to before the run with this id, record included. That also undoes the set's later runs.
    ///
    /// Without an id it undoes this project's last run or, in [`Scope::Global`], the last global one. Discarding later
    /// changes takes [`Installer::force`]. A restore that would change another set is refused even then.
    pub fn restore(&self, id: Option<&str>) -> Result<Report, Error> {
        self.transact(|workspace| {
            let id = match id {
                Some(id) => id.to_owned(),
                None => self.last_run(workspace)?,
            };
            let undo = Undo::from_run(&self.env.state_dir(), &real_project(workspace), &id)?;
            let run = undo.first_run();
            // An id may name a run in any project.
            match store::project_of(&run.key) {
                Some(project) if scope_of(workspace, &run).is_none() => {
                    let env = self.env.clone().with_project(project);
                    self.plan_restore(&Workspace::new(&env, workspace.source, self.follow_links), &undo)
                }
                _ => self.plan_restore(workspace, &undo),
            }
        })
    }

    /// Uninstalls a set by putting back the files from before its first install.
    ///
    /// Discarding later edits takes [`Installer::force`]. A restore that would change another set is refused even then.
    pub fn uninstall_by_restoring<'a>(&self, which: impl Into<Which<'a>>) -> Result<Report, Error> {
        let name = which.into().one_name()?;
        if self.harnesses.is_some() {
            let cause = "a restore covers all of a set's agents";
            return Err(Error::new(ErrorKind::Request, cause).with_hint("leave out --harness or --restore"));
        }
        self.transact(|workspace| {
            let Some(scope) = self.only_scope(workspace, &name)? else {
                let plan = Plan { rows: vec![self.not_installed(workspace, &name)], ..Plan::default() };
                return Ok(self.labelled(plan, "uninstall", workspace, Scope::Global, &name));
            };
            let state = self.env.state_dir();
            let Some(id) = store::first_install(&state, &backup_key(workspace, scope, &name))? else {
                let cause = "this machine has no backup from before the set's first install";
                let hint = format!("run `hookset uninstall {name} --scope {scope}`, which needs no backup");
                return Err(Error::new(ErrorKind::Request, cause).with_hint(hint));
            };
            let undo = Undo::from_run(&state, &real_project(workspace), &id)?;
            let restore =
                Restore { installer: self, workspace, run: undo.first_run(), undo: &undo, scope, name: name.clone() };
            restore.plan("uninstall", Role::Uninstall)
        })
    }

    /// For the report of an uninstall: how to get back the older installer's entries that the set had taken over.
    pub(super) fn note_on_adopted_entries(&self, workspace: &Workspace, scope: Scope, name: &str) -> Option<Note> {
        // An uninstall must work without backups, so an error in reading them only leaves the note out.
        let state = self.env.state_dir();
        let id = store::first_install(&state, &backup_key(workspace, scope, name)).ok()??;
        let adopted_in = Undo::from_run(&state, &real_project(workspace), &id).ok()?.ownership()?.adopted_in;
        let is_chosen = |agent: &String| {
            self.harnesses.as_ref().is_none_or(|only| only.iter().any(|harness| harness.name() == agent))
        };
        let agents: Vec<_> = adopted_in.into_iter().filter(is_chosen).collect();
        if agents.is_empty() {
            return None;
        }
        let message = format!(
            "the entries that the set took over in {} are removed too; backup {id} has them",
            agents.join(", ")
        );
        let remedy = format!("`hookset restore {id}` brings back the files from before the first install");
        Some(Note::new(Code::Adopted, message).with_remedy(remedy))
    }

    /// The run that a restore without an id undoes.
    fn last_run(&self, workspace: &Workspace) -> Result<String, Error> {
        let scopes = self.scope.map_or(vec![Scope::Project, Scope::Local], |scope| vec![scope]);
        workspace.require(scopes[0])?;
        let is_here = |run: &Run| scope_of(workspace, run).is_some_and(|scope| scopes.contains(&scope));
        store::last_run(&self.env.state_dir(), &real_project(workspace), is_here)?.ok_or_else(|| match self.scope {
            Some(scope) => Error::new(ErrorKind::Request, format!("there is no run to undo in {scope} scope"))
                .with_hint("`hookset backups` lists the runs that can be undone"),
            None => Error::new(ErrorKind::Request, "there is no run to undo in this project").with_hint(
                "`hookset restore --scope global` undoes the last global run; `hookset backups` lists all runs",
            ),
        })
    }

    fn plan_restore(&self, workspace: &Workspace, undo: &Undo) -> Result<(Plan, Label), Error> {
        let run = undo.first_run();
        let refuse = |cause: String, path: &Path| {
            let hint = format!("`hookset backups {}` lists the files that the backup holds", run.id);
            Error::new(ErrorKind::Request, cause).in_file(path).with_hint(hint)
        };
        if let Some(project) = store::project_of(&run.key)
            && scope_of(workspace, &run) != Some(Scope::Global)
            && workspace.source.probe(&workspace.project) != Probe::Folder
        {
            return Err(refuse(format!("the project of run {} no longer exists", run.id), project));
        }
        let (Some(scope), Ok(name)) = (scope_of(workspace, &run), run.set.parse()) else {
            let cause = format!("run {} kept its record in this folder, which is not in use here", run.id);
            return Err(refuse(cause, Path::new(&run.key)));
        };
        Restore { installer: self, workspace, undo, run, scope, name }.plan("restore", undo.role())
    }
}

/// The scope of a run. `None` if the run is neither a global one nor one of this project.
fn scope_of(workspace: &Workspace, run: &Run) -> Option<Scope> {
    workspace.scopes().find(|scope| {
        let records_dir = workspace.source.resolve(&record::records_dir(*scope, workspace.env, &workspace.project));
        Path::new(&run.key).parent() == Some(Path::new(&*records_dir.to_string_lossy()))
            || run.key == backup_key(workspace, *scope, &run.set)
    })
}

impl Restore<'_> {
    fn plan(&self, action: &str, role: Role) -> Result<(Plan, Label), Error> {
        let Self { installer, workspace, run, scope, name, .. } = self;
        let mut restored = self.undo.file_steps(workspace.source)?;
        let leftovers = self.remove_leftovers(&mut restored.steps);
        // A dry run shows its diff in any case, and says what would stop a real run.
        let obstacle = leftovers
            .and_then(|()| self.refuse_to_split_links(&restored.steps))
            .and_then(|()| self.refuse_to_change_other_sets(&restored))
            .and_then(|()| self.refuse_to_discard(&restored, role));
        let steps = restored.steps;
        let (outcome, message) = if steps.is_empty() {
            (Outcome::Unchanged, format!("run {} is undone already", run.id))
        } else {
            (Outcome::Restored, format!("this goes back to before run {}", run.id))
        };
        let mut notes = vec![Note::new(Code::Undone, message)];
        match obstacle {
            Err(error) if installer.dry_run => notes.push(error.into_note(Code::WouldRefuse)),
            obstacle => obstacle?,
        }
        let row = Row { files: self.files_to_report(&steps), notes, ..Row::new(name, Some(*scope), None, outcome) };
        let mut diffs: Vec<_> = steps.iter().filter_map(|step| diff_of(workspace, *scope, step)).collect();
        show_only_recorded(&mut diffs, |path| workspace.source.resolve(path) == self.record_path());
        let plan = Plan { rows: vec![row], diffs, steps, ..Plan::default() };
        // Undoing this restore takes the same entries over again.
        let ownership =
            store::Ownership { adopted_in: self.adopted_in(), ..ownership_of(workspace, *scope, name, &plan) };
        let (set, key, time) = (run.set.clone(), run.key.clone(), installer.env.now());
        Ok((plan, Label { action: action.to_owned(), set, key, role, ownership, time }))
    }

    /// The folder that holds the set's record, with links resolved.
    fn set_folder(&self) -> PathBuf {
        self.workspace.source.resolve(&self.workspace.record_folder(self.scope, &self.name))
    }

    fn record_path(&self) -> PathBuf {
        self.set_folder().join(record::FILE_NAME)
    }

    /// Calls `then` with the workspace as it would be after the steps.
    fn after<T>(&self, steps: &[Step], then: impl FnOnce(&Workspace) -> T) -> T {
        then(&self.workspace.reading_from(&Preview::new(self.workspace.source, steps)))
    }

    fn refuse_to_split_links(&self, steps: &[Step]) -> Result<(), Error> {
        let set_folder = self.set_folder();
        for path in steps.iter().map(Step::path).filter(|path| !path.starts_with(&set_folder)) {
            if let Some(cause) = self.workspace.source.why_not_replaceable(path) {
                let hint = format!(
                    "write the output of `hookset backups {} {}` into it, then run this again",
                    self.run.id,
                    path.display()
                );
                return Err(Error::new(ErrorKind::Io, cause).in_file(path).with_hint(hint));
            }
        }
        Ok(())
    }

    fn refuse_to_discard(&self, restored: &UndoSteps, role: Role) -> Result<(), Error> {
        if self.installer.force {
            return Ok(());
        }
        let changed: HashSet<_> = restored.steps.iter().map(Step::path).collect();
        let is_changed = |path: &&PathBuf| changed.contains(path.as_path());
        let has_record = |workspace: &Workspace| workspace.source.read(&self.record_path()) != FileState::Absent;
        // The later runs are no loss if the user asked to uninstall, or if the set is gone both before and afterwards.
        let loses_runs =
            role != Role::Uninstall && (has_record(self.workspace) || self.after(&restored.steps, has_record));
        let (id, set) = (&self.run.id, &self.name);
        let (path, cause) = match (
            restored.edited.iter().find(is_changed),
            restored.changed_by_later_runs.iter().find(is_changed),
        ) {
            (Some(path), _) => {
                (path, format!("this file has changed since run {id}, and restoring would discard that"))
            }
            (None, Some(path)) if loses_runs => (
                path,
                format!(
                    "a later run of `{set}` has changed this file, and going back to before run {id} undoes that too"
                ),
            ),
            _ => return Ok(()),
        };
        let hint = "add `--dry-run` to see the diff; add `--force` to restore anyway";
        Err(Error::new(ErrorKind::WouldDiscard, cause).in_file(path).with_hint(hint))
    }

    /// The files that the steps change. Of those in the set's own folder, only the shipped files and the record.
    fn files_to_report(&self, steps: &[Step]) -> Vec<PathBuf> {
        let set_folder = self.set_folder();
        let is_reported = |path: &&Path| match path.strip_prefix(&set_folder) {
            Ok(inside) => inside.starts_with(record::FILES) || inside == Path::new(record::FILE_NAME),
            Err(_) => true,
        };
        let file_steps = steps.iter().filter(|step| !matches!(step, Step::RemoveFolder { .. }));
        file_steps.map(Step::path).filter(is_reported).map(Path::to_owned).collect()
    }
}
