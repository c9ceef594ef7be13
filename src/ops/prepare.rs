//! Turns a command into the planner's input: the state that one set should have in one scope, and in which agents.

use std::path::Path;

use super::orphans::lost_record;
use super::placeholder_paths::{recorded_paths, replace_missing_programs};
use super::verb::Verb;
use super::{Installer, dispatcher, list_files, moved};
use crate::error::{Error, ErrorKind};
use crate::inventory::Workspace;
use crate::manifest::{Contents, Manifest, Set};
use crate::model::{Name, Scope};
use crate::plan::{self, Job, Plan, Preview, Shims};
use crate::record::{FILE_NAME, Install, Record};
use crate::report::{Code, Note, Outcome, Row};

impl Installer {
    /// The plan is empty if there is neither a manifest nor a record.
    pub(super) fn prepare(
        &self,
        workspace: &Workspace,
        verb: Verb,
        scope: Scope,
        name: &Name,
        manifest: Option<&Manifest>,
    ) -> Result<Plan, Error> {
        workspace.require(scope)?;
        let previous = workspace.record(scope, name)?;
        if let Some(record) = previous.as_ref().filter(|_| scope == Scope::Global)
            && let Some(moved) = moved::for_this_home(workspace, record)
        {
            return self.prepare_with_record(workspace, verb, scope, &moved, manifest);
        }
        if previous.is_none()
            && matches!(verb, Verb::Install | Verb::Uninstall)
            && let Some(lost) = lost_record::find(workspace, scope, name)
        {
            let mut plan = self.prepare_with_record(workspace, verb, scope, &lost, manifest)?;
            if !plan.keeps_record {
                // Writing the record only to delete it would leave its folders behind.
                let path = workspace.record_folder(scope, name).join(FILE_NAME);
                plan.steps.retain(|step| step.path() != path);
            }
            return Ok(plan);
        }
        let (previous, declared) = (previous.as_ref(), manifest.map(|manifest| &manifest.set));
        let Some(set) = declared.or(previous.map(|record| &record.set)) else { return Ok(Plan::default()) };
        let to_remove = match (verb, previous) {
            (Verb::Uninstall, Some(record)) => Some(with_patterns_of(&record.set, set)),
            _ => None,
        };
        let set = to_remove.as_ref().unwrap_or(set);
        let contents = match (manifest, previous) {
            (Some(manifest), _) if verb != Verb::Uninstall => manifest.contents.clone(),
            (_, Some(record)) => plan::stored_contents(workspace, scope, record),
            _ => Contents::new(),
        };
        let (harnesses, leaving) = self.choose_harnesses(workspace, verb, scope, declared, previous)?;

        let (mut other_records, mut unreadable) = (Vec::new(), Vec::new());
        for other in workspace.other_records(scope, name) {
            match other {
                Ok(record) => other_records.push(record),
                Err(error) => unreadable.push(error.into_note(Code::Unreadable).only_after_applying()),
            }
        }
        let other_scopes = workspace.scopes().filter(|other| *other != scope);
        let other_scope_records: Vec<_> =
            other_scopes.filter_map(|other| Some((other, workspace.record(other, name).ok()??))).collect();

        let mut paths = recorded_paths(workspace, scope, name, previous)?;
        if manifest.is_some() && to_remove.is_none() && scope != Scope::Project {
            self.find_programs(workspace, set, &harnesses, previous, &mut paths)?;
        } else if matches!(verb, Verb::Repair | Verb::Enable) && self.harnesses.is_none() {
            replace_missing_programs(workspace, set, &mut paths)?;
        }
        let dispatcher_to_copy = match (verb, &paths.dispatcher) {
            (Verb::Install | Verb::Enable | Verb::Repair, Some(called)) => {
                dispatcher::binary_to_copy(workspace, Path::new(called))
            }
            _ => None,
        };
        let source = match (verb, manifest) {
            (Verb::Install, Some(manifest)) => self.source_to_record(workspace, scope, manifest),
            _ => previous.and_then(|record| record.source.clone()),
        };
        let job = Job {
            workspace,
            scope,
            set,
            wanted: verb.wanted_state(),
            contents: &contents,
            shipped_files: &set.files.iter().map(|file| (&**file, file)).collect(),
            has_manifest: manifest.is_some(),
            follows_source: verb == Verb::FollowSource,
            is_migration: !self.copied_from.is_empty(),
            source: source.as_ref(),
            previous,
            harnesses: &harnesses,
            leaving: &leaving,
            other_records: &other_records,
            other_scope_records: &other_scope_records,
            paths: &paths,
            brings_dispatcher: dispatcher_to_copy.is_some(),
            force: self.force,
            adopts_identical: self.adopt && verb == Verb::Install,
            shims: self.shims(verb),
        };
        let mut plan =
            Plan { dispatcher_to_copy, ..plan::plan_adopting(&job, manifest.map_or(&[], |manifest| &manifest.adopt)) };
        if verb == Verb::Install {
            refuse_if_nothing_fits(&job, &plan)?;
        }
        if let Some(record) = previous {
            plan.rows.extend(self.installs_in_other_folders(workspace, scope, record));
            plan.rows.extend(installs_in_unknown_agents(scope, record));
        }
        let hidden_files = manifest.filter(|_| verb == Verb::Install).and_then(list_files::hidden_files_note);
        let notes = unreadable.into_iter().chain(hidden_files).collect();
        plan.rows.push(Row { notes, ..Row::new(name, Some(scope), None, Outcome::Unchanged) });
        let is_applied = !matches!(verb, Verb::Check | Verb::FollowSource);
        let version = previous.filter(|_| !is_applied).map_or(&set.version, |record| &record.set.version);
        plan.rows.iter_mut().for_each(|row| row.version = version.clone());
        Ok(plan)
    }

    /// Like [`Self::prepare`], with a first step that replaces the set's record by `record`.
    pub(super) fn prepare_with_record(
        &self,
        workspace: &Workspace,
        verb: Verb,
        scope: Scope,
        record: &Record,
        manifest: Option<&Manifest>,
    ) -> Result<Plan, Error> {
        let name = &record.set.name;
        let is_changed = workspace.record(scope, name)?.as_ref() != Some(record);
        let first = Vec::from_iter(is_changed.then(|| plan::write_record(workspace, scope, record)));
        let preview = Preview::new(workspace.source, &first);
        let mut plan = self.prepare(&workspace.reading_from(&preview), verb, scope, name, manifest)?;
        plan.steps.splice(..0, first);
        Ok(plan)
    }

    fn shims(&self, verb: Verb) -> Shims {
        match verb {
            _ if self.prune => Shims::Remove,
            Verb::Install | Verb::FollowSource => Shims::Add,
            _ => Shims::Keep,
        }
    }

    /// A row for each install in a config folder that the agent's variable, such as `CODEX_HOME`, no longer names.
    fn installs_in_other_folders(&self, workspace: &Workspace, scope: Scope, record: &Record) -> Vec<Row> {
        let is_chosen = |install: &&Install| self.harnesses.as_ref().is_none_or(|only| only.contains(&install.harness));
        let row = |install: &Install| {
            let folder = Path::new(install.folder.as_ref()?);
            let message = "the set is installed in this config folder, which is not in use now";
            let note = Note::new(Code::InstalledElsewhere, message)
                .in_file(folder, None)
                .with_remedy("set the variable that names the agent's config folder to it, and run this command again");
            let row = Row::new(&record.set.name, Some(scope), Some(install.harness), Outcome::Skipped);
            Some(Row { path: Some(folder.to_owned()), notes: vec![note], ..row })
        };
        let not_in_use = record.installs.iter().filter(|install| !workspace.is_in_use(install, scope));
        not_in_use.filter(is_chosen).filter_map(row).collect()
    }
}

/// An uninstall removes the recorded set, and also whatever the `replaces` of the given manifest matches.
fn with_patterns_of(recorded: &Set, declared: &Set) -> Set {
    let more = declared.replaces.iter().filter(|pattern| !recorded.replaces.contains(pattern));
    let program = declared.program.clone().or(recorded.program.clone());
    Set { replaces: recorded.replaces.iter().chain(more).cloned().collect(), program, ..recorded.clone() }
}

/// An install that would add nothing to any agent is an error, unless the set is empty and only removes old entries.
fn refuse_if_nothing_fits(job: &Job, plan: &Plan) -> Result<(), Error> {
    let set = job.set;
    let is_empty = set.hooks.is_empty() && set.commands.is_empty() && !set.has_items();
    let only_removes = is_empty && (job.previous.is_some() || !set.replaces.is_empty());
    if only_removes || plan.fits_an_agent {
        return Ok(());
    }
    let notes = |code| plan.rows.iter().flat_map(Row::notes).filter(move |note| note.code() == code);
    let reasons: Vec<_> = [Code::HookSkipped, Code::ItemSkipped, Code::NoSuchScope]
        .into_iter()
        .flat_map(notes)
        .map(Note::message)
        .collect();
    let what = if set.has_items() { "part" } else { "hook" };
    let cause = match reasons.as_slice() {
        [] if is_empty => format!("`{}` has no hooks", set.name),
        [] => format!("no {what} of `{}` is meant for the chosen agents", set.name),
        _ => format!("no {what} of `{}` fits the chosen agents: {}", set.name, reasons.join("; ")),
    };
    Err(Error::new(ErrorKind::NothingFits, cause).with_hint("`hookset harnesses` shows what each agent can do"))
}

/// A row that names the agents which have the set and which only a later release knows. No command changes them.
fn installs_in_unknown_agents(scope: Scope, record: &Record) -> Option<Row> {
    let agents = Vec::from_iter(record.unknown_agents());
    if agents.is_empty() {
        return None;
    }
    let message = format!("the set stays as it is in {}, which this hookset does not know", agents.join(", "));
    let note = Note::new(Code::InstalledElsewhere, message).with_remedy("upgrade hookset to check or change it there");
    Some(Row { notes: vec![note], ..Row::new(&record.set.name, Some(scope), None, Outcome::Skipped) })
}
