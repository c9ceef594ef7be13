//! Refuses a restore that would change another set or another project.
//!
//! A config is restored whole, so it loses the entries that other sets have added since the backup, and regains those
//! that they have removed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::Restore;
use crate::error::{Error, ErrorKind};
use crate::files::{FileState, Step};
use crate::harness::Harness;
use crate::inventory::{self, Workspace};
use crate::model::{Name, Scope};
use crate::ops::Installer;
use crate::ops::ownership::{command_hash, commands_of_other_sets};
use crate::ops::verb::Verb;
use crate::record;
use crate::report::{Code, Listed};
use crate::store::{self, Ownership, UndoSteps};

/// The findings of `check` which mean that a set's entries or files are not as it left them.
const DRIFT: [Code; 7] = [
    Code::Missing,
    Code::Outdated,
    Code::Edited,
    Code::Wrapped,
    Code::Shadowed,
    Code::NotIgnored,
    Code::PendingApproval,
];

impl Restore<'_> {
    pub(super) fn refuse_to_change_other_sets(&self, restored: &UndoSteps) -> Result<(), Error> {
        let ownership = self.undo.ownership();
        if restored.steps.is_empty() || self.is_only_change_since(restored, ownership.as_ref()) {
            return Ok(());
        }
        self.refuse_to_change_other_projects(restored)?;
        let (steps, id, name) = (&restored.steps, &self.run.id, &self.name);
        let (hooks_now, hooks_after) = (all_hooks(self.workspace), self.after(steps, all_hooks));
        let mut changed = self.sets_that_lose_hooks(&hooks_now, &hooks_after);
        changed.extend(self.sets_that_drift(steps));
        if !changed.is_empty() {
            let cause = format!("going back to before run {id} would also change {}", describe(&changed));
            let hint = format!(
                "uninstall {} first; or use `hookset uninstall {name}` or `hookset install`, which change only `{name}`",
                describe(&changed)
            );
            return Err(Error::new(ErrorKind::Request, cause).with_hint(hint));
        }
        let mut returning = self.sets_whose_hooks_return(&ownership.unwrap_or_default(), &hooks_now, &hooks_after);
        returning.extend(self.sets_whose_runs_are_undone(restored)?);
        if !returning.is_empty() {
            let cause =
                format!("going back to before run {id} would bring back removed entries of {}", describe(&returning));
            let hint = format!(
                "use `hookset uninstall {name}` or `hookset install`; `hookset backups {id}` lists the files that the backup holds"
            );
            return Err(Error::new(ErrorKind::Request, cause).with_hint(hint));
        }
        Ok(())
    }

    /// Whether nothing but the undone runs has happened, so that every other set gets back a state that it has had.
    fn is_only_change_since(&self, restored: &UndoSteps, ownership: Option<&Ownership>) -> bool {
        let other_sets_now = || commands_of_other_sets(self.workspace, self.scope, &self.name);
        restored.edited.is_empty()
            && self.undo.runs_of_other_sets().next().is_none()
            && ownership.is_some_and(|ownership| ownership.other_sets == other_sets_now())
    }

    /// Projects can share a file: git's exclude file within one repository, or a config that is a link.
    fn refuse_to_change_other_projects(&self, restored: &UndoSteps) -> Result<(), Error> {
        let edited: HashSet<_> = restored.edited.iter().collect();
        for other in self.undo.runs_of_other_sets() {
            let Some(project) = store::project_of(&other.key) else { continue };
            if Some(project) != store::project_of(&self.run.key)
                && let Some(path) = other.paths.iter().find(|path| edited.contains(path))
            {
                let cause = format!(
                    "the set `{}` in {} has changed this file since run {}, and restoring would undo that",
                    other.set,
                    project.display(),
                    self.run.id
                );
                let hint =
                    format!("use `hookset uninstall {0}` or `hookset install`, which change only `{0}`", self.name);
                return Err(Error::new(ErrorKind::Request, cause).in_file(path).with_hint(hint));
            }
        }
        Ok(())
    }

    fn is_other_set(&self, scope: Scope, name: &str) -> bool {
        scope != self.scope || name != &*self.name
    }

    /// The other sets with a hook that would be gone, or switched on or off.
    fn sets_that_lose_hooks(&self, now: &[Listed], after: &[Listed]) -> BTreeSet<String> {
        fn identity(hook: &Listed) -> (&Path, &str, Option<&str>, bool) {
            (hook.path(), hook.event(), hook.matcher(), hook.loaded())
        }
        let remaining: HashSet<_> = after.iter().map(|hook| (identity(hook), hook.command())).collect();
        let lost = now.iter().filter(|hook| !remaining.contains(&(identity(hook), hook.command())));
        let owners = lost.filter_map(|hook| hook.set().filter(|set| self.is_other_set(hook.scope(), set)));
        owners.map(str::to_owned).collect()
    }

    /// The other sets in which `check` would find drift that it does not find now.
    fn sets_that_drift(&self, steps: &[Step]) -> BTreeSet<String> {
        let installer = Installer::new(self.workspace.env.clone()).follow_links(self.installer.follow_links);
        let drift = |workspace: &Workspace, scope: Scope, name: &Name| {
            let mut found = Vec::new();
            for row in installer.prepare(workspace, Verb::Check, scope, name, None).unwrap_or_default().into_findings()
            {
                let notes = row.notes.iter().filter(|note| DRIFT.contains(&note.code()));
                found.extend(notes.map(|note| (row.harness, note.message().to_owned())));
            }
            found
        };
        let mut sets = BTreeSet::new();
        for scope in self.workspace.scopes() {
            for name in self.workspace.set_names(scope).iter().filter(|name| self.is_other_set(scope, name)) {
                let now: HashSet<_> = drift(self.workspace, scope, name).into_iter().collect();
                if self.after(steps, |workspace| drift(workspace, scope, name)).iter().any(|found| !now.contains(found))
                {
                    sets.insert(name.to_string());
                }
            }
        }
        sets
    }

    /// The sets that were installed before the undone runs, and have since changed their record and a restored file.
    ///
    /// This holds for whatever a set can own in a file, but only as long as the backups of its runs exist.
    fn sets_whose_runs_are_undone(&self, restored: &UndoSteps) -> Result<BTreeSet<String>, Error> {
        let (mut sets, edited) = (BTreeSet::new(), restored.edited.iter().collect::<HashSet<_>>());
        for run in self.undo.runs_of_other_sets() {
            let record_path = Path::new(&run.key).join(record::FILE_NAME);
            if !sets.contains(&run.set)
                && run.paths.iter().any(|path| edited.contains(path))
                && let Some(before) = self.undo.before_other_sets(&record_path)?
                && !matches!(self.workspace.source.read(&record_path), FileState::File(now) if *now.bytes == before)
            {
                sets.insert(run.set);
            }
        }
        Ok(sets)
    }

    /// The sets that were installed at the time of the backups, and whose hooks would come back without a record.
    ///
    /// This needs no backup of theirs, so it also holds after pruning.
    fn sets_whose_hooks_return(&self, ownership: &Ownership, now: &[Listed], after: &[Listed]) -> BTreeSet<String> {
        let count_unrecorded = |hooks: &[Listed]| {
            let mut counts: HashMap<String, usize> = HashMap::new();
            for hook in hooks {
                let has_record =
                    |set: &str| !self.is_other_set(hook.scope(), set) || self.workspace.has_record(hook.scope(), set);
                if let Some(command) = hook.command()
                    && !hook.set().is_some_and(has_record)
                {
                    *counts.entry(command_hash(hook.scope(), hook.harness(), command)).or_default() += 1;
                }
            }
            counts
        };
        let (now, after) = (count_unrecorded(now), count_unrecorded(after));
        let returns = |hash: &String| after.get(hash) > now.get(hash);
        let sets = ownership.other_sets.iter().filter(|(_, hashes)| hashes.iter().any(returns));
        sets.map(|(set, _)| set.clone()).collect()
    }
}

fn all_hooks(workspace: &Workspace) -> Vec<Listed> {
    inventory::list(workspace, Harness::all(), &workspace.scopes().collect::<Vec<_>>()).results().to_vec()
}

/// Names the sets for a message: "the set `a`" or "the sets `a`, `b`".
fn describe(sets: &BTreeSet<String>) -> String {
    let names: Vec<_> = sets.iter().map(|set| format!("`{set}`")).collect();
    format!("the set{} {}", if names.len() == 1 { "" } else { "s" }, names.join(", "))
}
