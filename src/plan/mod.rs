//! Compares what a set wants, what its record says and what the files hold, and lists the writes that are needed.
//!
//! The planner reads through a [`Source`] and writes nothing. It does not know which command is running: `install`
//! applies a plan, and `check` shows the differences that the same plan would correct.
//!
//! [`Source`]: crate::files::Source

mod adopt;
mod advice;
mod agent_files;
mod callers;
mod copies;
mod diagnose;
mod disabled;
mod harness;
mod hooks;
mod items;
mod job;
mod lost_context;
mod outcome;
mod preview;
mod programs;
mod prompts;
mod set_folder;
mod steps;
mod windows_shells;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use adopt::plan_adopting;
pub(crate) use advice::advice_for_author;
pub(crate) use harness::caveat_note;
pub(crate) use items::skipped_note;
pub(crate) use job::{Job, Paths, Shims, WantedState};
pub(crate) use preview::{Preview, diff_of};
pub(crate) use set_folder::stored_contents;
pub(crate) use steps::write_record;

use harness::HarnessPlan;

use crate::error::Error;
use crate::files::{Step, hash};
use crate::manifest::Content;
use crate::model::{RelativePath, Scope, compare_versions};
use crate::record::{FILE_NAME, Install, Original, Record};
use crate::report::{Change, Code, Note, Outcome, Report, Row};
use crate::resource::git_exclude::{self, ExcludeChange};
use crate::resource::{Changes, created};

/// The writes that bring one set to its wanted state, and the rows that report them.
#[derive(Default)]
pub(crate) struct Plan {
    pub rows: Vec<Row>,
    /// Every write, records included, in an order that is safe to interrupt anywhere.
    pub steps: Vec<Step>,
    /// The agents' files before and after, for the diff.
    pub diffs: Vec<Change>,
    /// The files in which the set owns something afterwards, its record included.
    pub held: Vec<PathBuf>,
    /// Whether the set has a record afterwards.
    pub keeps_record: bool,
    /// Whether any chosen agent can take any part of the set.
    pub fits_an_agent: bool,
    /// Why the steps must not be applied: the set's own folder cannot be written.
    pub obstacle: Option<Error>,
    /// The `hookset` binary to copy into the state folder before any entry calls it there.
    pub dispatcher_to_copy: Option<PathBuf>,
}

impl Plan {
    /// The plan, or the reason why it must not be applied.
    pub(crate) fn applicable(mut self) -> Result<Self, Error> {
        self.obstacle.take().map_or(Ok(self), Err)
    }

    /// The report of a run that applies the plan, or of a dry run. It takes the rows and diffs out of the plan.
    pub(crate) fn take_report(&mut self) -> Report {
        let rows = std::mem::take(&mut self.rows).into_iter().filter_map(Row::after_applying);
        let mut report = Report::of(rows.collect());
        report.changed = !self.steps.is_empty() || self.dispatcher_to_copy.is_some();
        for step in &self.steps {
            match step {
                Step::Delete { path } => _ = report.deleted.insert(path.clone()),
                Step::Write { path, .. } => _ = report.deleted.remove(path),
                _ => {}
            }
        }
        report.changes = std::mem::take(&mut self.diffs);
        report
    }

    /// Adds a note to the row about the set's own files.
    pub(crate) fn add_note_on_set(&mut self, note: Note) {
        if let Some(row) = self.rows.iter_mut().find(|row| row.harness.is_none()) {
            if note.code() == Code::Outdated {
                row.state = Some(Outcome::Outdated);
            }
            row.notes.push(note);
        }
    }

    /// The rows for `check`: how the files differ from the wanted state.
    pub(crate) fn into_findings(self) -> impl Iterator<Item = Row> {
        self.rows.into_iter().filter_map(Row::before_applying)
    }
}

fn plan(job: &Job) -> Plan {
    let mut in_agents = Changes::default();
    let mut plans: Vec<_> = job.harnesses.iter().map(|harness| harness::plan(job, *harness, &mut in_agents)).collect();
    let items = items::plan(job, &mut plans, &mut in_agents);
    let mut record = next_record(job, &plans);
    record.owned = items.owned;
    let keeps_record = record.has_installs();
    let skipped = skipped_installs(&record, &plans);

    // Entries that this run leaves in place may still call files that the set no longer ships.
    let skips_an_agent = !skipped.is_empty() || !record.unknown_agents().is_empty();
    let leaves_entries = skips_an_agent || plans.iter().any(|plan| plan.leaves_entries);
    let mut in_folder = set_folder::plan(job, &mut record, leaves_entries, &in_agents.steps);
    in_folder.notes.extend(outdated_copies(job));
    in_folder.notes.extend(diagnose::newer_runner(job));
    if job.has_manifest && !job.removes_set() {
        in_folder.notes.extend(advice_for_author(job.set));
        in_folder
            .notes
            .extend(job.previous.into_iter().flat_map(|record| advice::unchanged_entries(&record.set, job.set)));
        in_folder.notes.extend(programs::transient_program_note(job));
    }
    let exclude = keep_out_of_git(job, &mut in_agents, skips_an_agent, &mut in_folder);

    in_folder.notes.extend(downgrade(job));

    in_agents.held.append(&mut in_folder.held);
    let held = in_agents.held.iter().cloned().chain(keeps_record.then(|| job.set_folder().join(FILE_NAME))).collect();
    if keeps_record {
        in_agents.held.push(job.set_folder());
    }
    // Without a change there is nothing new to list, and computing the list again could rewrite the record for nothing.
    let has_writes = !in_agents.steps.is_empty() || !in_folder.steps.is_empty() || exclude.is_some();
    if has_writes || job.previous != Some(&record) {
        record.created = created::list(&job.owner(), &in_agents, &skipped);
    }

    let is_redefined = job.previous.is_some_and(|previous| !previous.has_definition_of(&record));
    let steps = steps::in_order(job, keeps_record.then_some(&record), &in_folder.steps, exclude, &in_agents.steps);
    let diffs = in_agents.steps.iter().filter_map(|step| diff_of(job.workspace, job.scope, step)).collect();
    let (fits_an_agent, obstacle) = (plans.iter().any(|plan| plan.fits), set_folder::obstacle(job, &in_folder));

    let mut rows: Vec<_> = plans.into_iter().map(|plan| row_with_double_firing(job, plan, &record)).collect();
    rows.extend(items.more_rows);
    rows.push(set_folder::row(job, in_folder, keeps_record, is_redefined && in_agents.steps.is_empty()));
    Plan { rows, steps, diffs, held, keeps_record, fits_an_agent, obstacle, dispatcher_to_copy: None }
}

/// The record after the run, with no installs if the set is gone. Its `shipped` and `created` are still the old ones.
fn next_record(job: &Job, plans: &[HarnessPlan]) -> Record {
    let mut record = job.previous.cloned().unwrap_or_else(|| Record::new(job.set.clone()));
    if job.has_manifest && !job.removes_set() {
        record.set = job.set.clone();
        record.source = job.source.cloned();
        record.contents = originals(job);
    }
    record.dispatcher = job.paths.dispatcher.clone();
    record.program = job.paths.program.clone();
    let is_planned =
        |install: &Install| job.harnesses.contains(&install.harness) && job.workspace.is_in_use(install, job.scope);
    record.installs.retain(|install| !is_planned(install));
    // Removing a set that has no record must not create one, even if some entries could not be removed.
    if job.previous.is_some() || !job.removes_set() {
        record.installs.extend(plans.iter().filter_map(|plan| plan.install.clone()));
    }
    record.installs.sort_by(|a, b| (a.harness.name(), &a.folder).cmp(&(b.harness.name(), &b.folder)));
    record
}

/// A note for each other scope in which the set is installed from a manifest that differs from the one given now.
fn outdated_copies(job: &Job) -> Vec<Note> {
    // `migrate` gives each scope's hooks a set of the same name. Those sets differ, but neither is outdated.
    if !job.has_manifest || job.removes_set() || job.is_migration {
        return Vec::new();
    }
    let mut notes = Vec::new();
    for (scope, record) in job.other_scope_records {
        if record.set == *job.set && record.contents == originals(job) {
            continue;
        }
        let version = record.set.version.as_ref().map(|version| format!(" (version {version})")).unwrap_or_default();
        let message = format!("the set is also installed in {scope} scope{version}, and that copy was not upgraded");
        let remedy = format!(
            "run this command with `--scope {scope}` to upgrade it; `hookset uninstall {} --scope {}` removes the {} copy",
            job.set.name, job.scope, job.scope
        );
        notes.push(Note::new(Code::InstalledElsewhere, message).with_remedy(remedy).only_after_applying());
    }
    notes
}

/// The warning if the set's version is older than the one that it replaces.
fn downgrade(job: &Job) -> Option<Note> {
    let (new, old) = (job.set.version.as_ref()?, job.previous?.set.version.as_ref()?);
    let note = Note::new(Code::VersionReplaced, format!("version {new} replaces the later version {old}"))
        .with_remedy(format!("if you did not mean to go back, install version {old} again"));
    compare_versions(new, old)?.is_lt().then_some(note.only_after_applying())
}

/// How a record lists the files that come with the manifest.
fn originals(job: &Job) -> BTreeMap<RelativePath, Original> {
    let original = |content: &Content| Original { hash: hash(&**content.bytes), executable: content.executable };
    job.contents.iter().map(|(name, content)| (name.clone(), original(content))).collect()
}

/// The record's installs that this run was not asked to change, or could not change.
fn skipped_installs(record: &Record, plans: &[HarnessPlan]) -> Vec<Install> {
    let planned = || plans.iter().filter(|plan| !plan.is_refused).filter_map(|plan| plan.install.as_ref());
    record.installs.iter().filter(|install| !planned().any(|other| other.is_like(install))).cloned().collect()
}

/// In local scope, hides the files that the set holds from git, and adds git's exclude file to them.
fn keep_out_of_git(
    job: &Job,
    in_agents: &mut Changes,
    keeps_old: bool,
    in_folder: &mut Changes,
) -> Option<ExcludeChange> {
    if job.scope != Scope::Local {
        return None;
    }
    let change = git_exclude::plan(&job.owner(), in_agents, keeps_old).unwrap_or_else(|note| {
        in_folder.notes.push(note);
        None
    });
    if change.as_ref().is_some_and(|change| change.hides_more) {
        let note = Note::new(Code::NotIgnored, "the local files are not kept out of git");
        in_folder.notes.push(note.with_remedy(job.remedy_for_drift()).only_before_applying());
    }
    if !in_agents.held.is_empty() {
        in_agents.held.extend(git_exclude::path(job.workspace));
    }
    change
}

/// An agent may also run another agent's entries, so this note can be added only after all agents are planned.
fn row_with_double_firing(job: &Job, plan: HarnessPlan, record: &Record) -> Row {
    let mut row = plan.row;
    if let Some(install) = plan.install
        && !job.removes_entries()
    {
        row.notes.extend(diagnose::double_firing(job, &install, &record.installs));
    }
    row
}
