//! `status`, `check` and `check --fix`: shows how the files differ from the installed sets, and repairs them.

use std::collections::BTreeSet;

use super::git::IgnoreQuery;
use super::verb::Verb;
use super::{Installer, Which, git_notes, merge};
use crate::error::Error;
use crate::files::Step;
use crate::inventory::Workspace;
use crate::manifest::Manifest;
use crate::model::{Name, Scope};
use crate::plan::{Plan, Preview};
use crate::report::{Code, Note, Outcome, Report, Row};
use crate::store::{Snapshot, Store};

impl Installer {
    /// The state of sets in each harness, read from the real files, with whatever would keep a hook from firing.
    ///
    /// Given a manifest, it compares the files with that, not with the record. A project set is also compared with the
    /// manifest in the project that it was installed from. [`Report::has_problems`] sums it up.
    pub fn check<'a>(&self, which: impl Into<Which<'a>>) -> Result<Report, Error> {
        let snapshot = Snapshot::new();
        let workspace = self.workspace(&snapshot);
        self.findings(&workspace, &workspace, which.into()).map(Report::of)
    }

    /// The rows of `check`. `for_git` is the same project in the environment that git is to run in.
    pub(super) fn findings(&self, workspace: &Workspace, for_git: &Workspace, which: Which) -> Result<Vec<Row>, Error> {
        if let Some(manifest) = which.manifest {
            manifest.require_contents()?;
        }
        let sets = self.installed_sets(workspace, which)?;
        let query = sets.iter().any(|(scope, _)| *scope == Scope::Project).then(|| IgnoreQuery::start(for_git));
        let mut plans = Vec::new();
        for (scope, name) in sets {
            let in_folder = self.manifest_in_folder(workspace, scope, which);
            let plan = match which.manifest.or(in_folder.as_ref()) {
                Some(manifest) => self.prepare(workspace, Verb::Check, scope, &name, Some(manifest)),
                None => self.prepare_against_source(workspace, Verb::Check, scope, &name),
            };
            let failed = |error| Plan { rows: vec![error_row(error, &name, scope)], ..Plan::default() };
            let mut plan = plan.unwrap_or_else(failed);
            if scope == Scope::Project && !plan.held.is_empty() {
                merge::note_conflicts_in_text(workspace, &name, &mut plan);
            }
            plans.push((scope, plan));
        }
        let ignored =
            query.map(|query| query.ask(for_git, git_notes::held(&plans, Scope::Project))).unwrap_or_default();
        git_notes::add(for_git, &mut plans, &ignored);
        let mut rows: Vec<_> = plans.into_iter().flat_map(|(_, plan)| plan.into_findings()).collect();
        rows.extend(self.orphans(workspace, &self.scopes(workspace)?, which.name()?.as_ref()));
        merge::name_conflicts(workspace, &mut rows);
        if let Some(name) = which.name()?
            && rows.iter().all(|row| row.has(Code::InstalledElsewhere))
        {
            let mut row = self.not_installed(workspace, &name);
            row.notes
                .push(Note::new(Code::NotInstalled, "the set is not installed").with_remedy("run `hookset install`"));
            rows = vec![row];
        }
        Ok(rows)
    }

    /// Repairs what has drifted, and reports what is left.
    ///
    /// It first resolves each merge conflict in which only what the sets own differs. It installs a project set again
    /// if its source has changed, and a global one if its record was copied from another home.
    pub fn fix<'a>(&self, which: impl Into<Which<'a>>) -> Result<Report, Error> {
        let which = which.into();
        // In a dry run, each set is planned on the files as the repairs before it would leave them.
        let mut planned_steps = Vec::new();
        let mut report = self.resolve_merge(&mut planned_steps)?;
        let snapshot = Snapshot::new();
        let workspace = self.workspace(&snapshot);
        let chosen = self.installed_sets(&workspace, which)?;
        // A resolved file may lack the entries of any set that the other branch added, so all of them are repaired.
        let mut merged: BTreeSet<_> =
            report.results.iter().filter_map(|row| Some((Scope::Project, row.set.parse().ok()?))).collect();
        if report.changed {
            let names = workspace.set_names(Scope::Project).into_iter();
            merged.extend(
                names.filter(|name| workspace.record(Scope::Project, name).is_ok()).map(|name| (Scope::Project, name)),
            );
        }
        if let Some(manifest) = which.manifest
            && !chosen
                .iter()
                .any(|(scope, name)| workspace.record(*scope, name).is_ok() || merged.contains(&(*scope, name.clone())))
        {
            report.absorb(self.install(manifest)?);
        }
        for set in merged.iter().chain(chosen.iter().filter(|set| !merged.contains(set))) {
            let (scope, name) = (set.0, &set.1);
            if workspace.record(scope, name).is_err() && !merged.contains(set) {
                continue;
            }
            let in_folder = self.manifest_in_folder(&workspace, scope, which).filter(|_| scope == Scope::Project);
            let manifest = which.manifest.or(in_folder.as_ref()).filter(|_| chosen.contains(set));
            // A repair reads all records and configs again, so sets that need none are passed over with one reading.
            if manifest.is_none() && merged.is_empty() && !self.dry_run && self.needs_no_repair(&workspace, scope, name)
            {
                continue;
            }
            let installer =
                Self { harnesses: self.harnesses.clone().filter(|_| !merged.contains(set)), ..self.clone() };
            let repair = installer.repair(scope, name, manifest, &mut planned_steps);
            // Returning the error would tell the caller that nothing changed, though an earlier set may be repaired.
            report.absorb(repair.unwrap_or_else(|error| Report::of(vec![error_row(error, name, scope)])));
        }
        if !self.dry_run {
            let repairs = std::mem::replace(&mut report.results, self.check(which)?.results);
            for repair in repairs {
                add_repair(&mut report.results, repair);
            }
            merge::explain_unresolved(&mut report.results);
        }
        Ok(report)
    }

    /// Resolves what it may of a merge. The report has a row for each set whose record that changes.
    fn resolve_merge(&self, planned_steps: &mut Vec<Step>) -> Result<Report, Error> {
        if self.scope.is_some_and(|scope| scope != Scope::Project) || !self.workspace(&Snapshot::new()).has_project() {
            return Ok(Report::of(Vec::new()));
        }
        let installer = Self { harnesses: None, ..self.clone() };
        self.apply_or_preview(planned_steps, Scope::Project, |workspace| {
            let plan = installer.resolve_conflicts(workspace);
            let first_set = plan.rows.first().map(|row| row.set.clone()).unwrap_or_default();
            Ok((plan, first_set))
        })
    }

    fn needs_no_repair(&self, workspace: &Workspace, scope: Scope, name: &Name) -> bool {
        let plan = self.prepare_against_source(workspace, Verb::Repair, scope, name).and_then(Plan::applicable);
        let is_intact =
            |report: Report| !report.changed && report.results.iter().all(|row| row.outcome != Outcome::NeedsHand);
        plan.is_ok_and(|mut plan| is_intact(plan.take_report())) && !Store::interrupted(&self.env.state_dir())
    }

    fn repair(
        &self,
        scope: Scope,
        name: &Name,
        manifest: Option<&Manifest>,
        planned_steps: &mut Vec<Step>,
    ) -> Result<Report, Error> {
        manifest.map(Manifest::require_contents).transpose()?;
        self.apply_or_preview(planned_steps, scope, |workspace| {
            let plan = match manifest {
                Some(manifest) => self.prepare_install(workspace, scope, manifest)?,
                None => self.prepare_against_source(workspace, Verb::Repair, scope, name)?,
            };
            Ok((plan, name.to_string()))
        })
    }

    /// Applies the plan that `prepare` returns with its set's name. A dry run adds it to `planned_steps` instead.
    fn apply_or_preview(
        &self,
        planned_steps: &mut Vec<Step>,
        scope: Scope,
        prepare: impl Fn(&Workspace) -> Result<(Plan, String), Error>,
    ) -> Result<Report, Error> {
        if !self.dry_run {
            return self.transact(|workspace| {
                prepare(workspace).map(|(plan, name)| self.labelled(plan, "fix", workspace, scope, &name))
            });
        }
        let snapshot = Snapshot::new();
        let preview = Preview::new(&snapshot, planned_steps);
        let mut plan = prepare(&self.workspace(&snapshot).reading_from(&preview))?.0.applicable()?;
        planned_steps.extend(plan.steps.iter().cloned());
        Ok(plan.take_report())
    }

    /// The chosen sets that have a record, sorted by name.
    fn installed_sets(&self, workspace: &Workspace, which: Which) -> Result<Vec<(Scope, Name)>, Error> {
        let only = which.name()?;
        let mut found = Vec::new();
        for scope in self.scopes(workspace)? {
            let names = only.clone().map_or_else(|| workspace.set_names(scope), |name| vec![name]);
            found.extend(names.into_iter().filter(|name| workspace.has_record(scope, name)).map(|name| (scope, name)));
        }
        found.sort_by(|a, b| a.1.cmp(&b.1));
        Ok(found)
    }

    /// For a set that was asked for by name and has no source: its manifest, if a folder of that name holds one.
    ///
    /// `check NAME` then gives the same answer as `check ./NAME`.
    fn manifest_in_folder(&self, workspace: &Workspace, scope: Scope, which: Which) -> Option<Manifest> {
        let name = which.name.filter(|_| which.manifest.is_none())?;
        let manifest = Manifest::load(self.env.cwd().join(name)).ok().filter(|manifest| manifest.name() == name)?;
        workspace.record(scope, name).ok()??.source.is_none().then_some(manifest)
    }
}

/// Reports an error about one set as a row, so that the other sets are still reported.
fn error_row(error: Error, name: &str, scope: Scope) -> Row {
    let path = error.path().map(Into::into);
    Row {
        path,
        notes: vec![error.into_note(Code::Uneditable)],
        ..Row::new(name, Some(scope), None, Outcome::NeedsHand)
    }
}

/// Merges what a repair did, or could not do, into the findings of the check that ran after it.
fn add_repair(findings: &mut Vec<Row>, mut repair: Row) {
    if repair.files.is_empty() && repair.outcome != Outcome::NeedsHand && !repair.has(Code::VersionReplaced) {
        return;
    }
    let is_same = |row: &&mut Row| (&row.set, row.scope, row.harness) == (&repair.set, repair.scope, repair.harness);
    let Some(row) = findings.iter_mut().find(is_same) else { return findings.push(repair) };
    if row.outcome != Outcome::NeedsHand && repair.outcome == Outcome::NeedsHand {
        *row = repair;
        return;
    }
    if row.outcome != Outcome::NeedsHand {
        row.outcome = repair.outcome;
    }
    repair.files.retain(|file| !row.files.contains(file));
    row.files.extend(repair.files);
    row.notes.extend(repair.notes.into_iter().filter(|note| note.code() == Code::VersionReplaced));
}
