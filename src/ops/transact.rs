//! Applies a plan under the lock, and plans again if another program has changed a file in between.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Installer;
use super::ownership::ownership_of;
use crate::error::{Error, ErrorKind};
use crate::files::{Source, Step};
use crate::harness::Harness;
use crate::inventory::Workspace;
use crate::model::Scope;
use crate::plan::Plan;
use crate::report::Report;
use crate::store::{AgentLock, Applied, Binary, Label, Role, Snapshot, Store};

/// How often to plan while another program keeps changing the files.
const ATTEMPTS: usize = 8;

/// Identifies one installation of a set among the backups: the real path of its record's folder.
pub(super) fn backup_key(workspace: &Workspace, scope: Scope, name: &str) -> String {
    workspace.source.resolve(&workspace.record_folder(scope, name)).to_string_lossy().into_owned()
}

/// The project as the backups name it.
pub(super) fn real_project(workspace: &Workspace) -> PathBuf {
    workspace.source.resolve(&workspace.project)
}

impl Installer {
    /// Applies the plan that `prepare` returns, with a backup under the label that it returns.
    ///
    /// The first plan is made without the lock, so that a run with nothing to do writes nothing at all.
    pub(super) fn transact(
        &self,
        prepare: impl Fn(&Workspace) -> Result<(Plan, Label), Error>,
    ) -> Result<Report, Error> {
        let state = self.env.state_dir();
        // Taking the lock also cleans up after an interrupted run.
        let mut store = if !self.dry_run && Store::interrupted(&state) { Some(Store::lock(&state)?) } else { None };
        let mut agent_locks = None;
        for _ in 0..ATTEMPTS {
            let snapshot = Snapshot::new();
            let prepared = prepare(&self.workspace(&snapshot));
            let (mut plan, label) = match prepared.and_then(|(plan, label)| Ok((plan.applicable()?, label))) {
                // The error may come from reading the files while another run was changing them.
                Err(_) if !snapshot.is_current() => continue,
                prepared => prepared?,
            };
            let mut report = plan.take_report();
            if self.dry_run || !report.changed {
                return Ok(report);
            }
            let locked = match store.take() {
                Some(store) => store,
                None => Store::lock(&state)?,
            };
            if let Some(source) = plan.dispatcher_to_copy {
                locked.keep(&Binary { source })?;
            }
            if plan.steps.is_empty() {
                return Ok(report);
            }
            // The locks are kept for the next attempt, so that the agent cannot make that plan stale too.
            if agent_locks.is_none() {
                agent_locks = Some(self.lock_agents_files(&snapshot, &plan.steps)?);
            }
            if let Applied::Done { backup } = store.insert(locked).apply(&snapshot, &plan.steps, &label)? {
                report.backup = Some(backup);
                return Ok(report);
            }
        }
        Err(Error::new(ErrorKind::Busy, "another program keeps changing the files")
            .with_hint("close the agent, and run this command again"))
    }

    /// Takes the lock of each file among the steps that a running agent rewrites under a lock.
    fn lock_agents_files(&self, snapshot: &Snapshot, steps: &[Step]) -> Result<Vec<AgentLock>, Error> {
        let workspace = self.workspace(snapshot);
        let files =
            Harness::all().iter().flat_map(|agent| agent.spec().servers.files.iter().map(|file| (*agent, file)));
        let locked: BTreeSet<_> =
            files.filter(|(_, file)| file.has_lock).map(|(agent, file)| workspace.path_of(agent, &file.at)).collect();
        // A restore names a file by its real path.
        let is_written =
            |path: &PathBuf| steps.iter().any(|step| step.path() == path || step.path() == snapshot.resolve(path));
        locked.into_iter().filter(is_written).filter_map(|path| AgentLock::take(&path).transpose()).collect()
    }

    /// Pairs a plan for one set with the label of its backup. `action` is the command's name.
    pub(super) fn labelled(
        &self,
        plan: Plan,
        action: &str,
        workspace: &Workspace,
        scope: Scope,
        name: &str,
    ) -> (Plan, Label) {
        let role = match (workspace.has_record(scope, name), plan.keeps_record) {
            (false, true) => Role::Install,
            (true, false) => Role::Uninstall,
            // The record had been deleted.
            (false, false) if action == "uninstall" => Role::Uninstall,
            _ => Role::Change,
        };
        let (key, ownership) = (backup_key(workspace, scope, name), ownership_of(workspace, scope, name, &plan));
        (plan, Label { action: action.to_owned(), set: name.to_owned(), key, role, ownership, time: self.env.now() })
    }
}
