//! Makes a hook fire once when several config entries hold it, for example a global and a project one.
//!
//! An entry skips a hook only if it is sure that another entry runs it. In doubt the hook fires twice, which is safer
//! than not at all.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::caller::open_project;
use super::context::RunContext;
use super::entry::load_definition;
use super::event_log::EventLog;
use super::log::HookOutcome;
use super::session_start;
use crate::files::{FileState, Probe};
use crate::harness::{Harness, Layout};
use crate::inventory::claims::is_as_written;
use crate::inventory::personal::PersonalSwitches;
use crate::inventory::programs::{self, Program, SetPaths};
use crate::inventory::{HookForm, HookStatus, Workspace, with_hooks};
use crate::manifest::{Hook, Set};
use crate::model::{Lane, OnFailure, Scope};
use crate::protocol::{Call, HookFolders};
use crate::record::{self, Install, Record};
use crate::render::Route;
use crate::store::Snapshot;

/// Removes from `hooks` those that another entry runs for this same event.
pub(super) fn drop_duplicates<'s>(
    context: &RunContext<'s>,
    mut hooks: Vec<(&'s Hook, Route)>,
    call: &Call,
    log: &mut EventLog,
) -> Vec<(&'s Hook, Route)> {
    let preferred = preferred_installs(context, call.harness());
    // This is asked before any copy exists, so that the session's first call is known when one is installed.
    let has_guard = hooks.iter().any(|(hook, _)| hook.lane == Some(Lane::Safety));
    let started = if has_guard && !preferred.is_empty() { session_start::of(context.env, call) } else { None };
    for (scope, harness) in preferred {
        let Ok(other) = load_definition(context.env, scope, &context.project, &context.set.name) else { continue };
        let has_copy = |(hook, _): &(&Hook, Route)| !events_of_copy(&other.set, harness, hook).is_empty();
        // Configs are read only past this point, so a set that is installed once does not pay for reading them.
        if !other.is_live_in(harness, context.env) || !hooks.iter().any(has_copy) {
            continue;
        }
        let (env, snapshot) = (context.env.clone().with_project(&context.project), Snapshot::new());
        let workspace = Workspace::new(&env, &snapshot, true);
        let Ok(Some(record)) = workspace.record(scope, &context.set.name) else { continue };
        let Some(other) = OtherInstall::find(&workspace, scope, harness, &record) else { continue };
        if !other.reaches_every_possible_caller() {
            continue;
        }
        let served_events = other.served_events();
        let may_not_be_loaded = started.is_some_and(|started| other.has_changed_since(started));
        hooks.retain(|(hook, _)| {
            if may_not_be_loaded && hook.lane == Some(Lane::Safety) {
                return true;
            }
            let events = events_of_copy(&record.set, harness, hook);
            let is_duplicate = !events.is_empty()
                && events.iter().all(|event| served_events.contains(event))
                && !other.has_disabled(hook)
                && other.runs_same_code(context, call, hook);
            if is_duplicate {
                log.add_hook(&hook.id, HookOutcome::Skipped, format!("{harness}'s {scope} entry runs it"));
            }
            !is_duplicate
        });
    }
    hooks
}

/// The installs, by scope and agent, whose entries take precedence over the one that is running.
///
/// The calling agent's own entry comes before one that it reads from another agent's file. After that, global comes
/// before local and local before project. A global entry never yields to a project's, which anyone may have written.
fn preferred_installs(context: &RunContext, caller: Harness) -> Vec<(Scope, Harness)> {
    let loading = &caller.spec().loading;
    let is_other_agents_entry = caller != context.entry_harness;
    let mut installs = Vec::new();
    for scope in [Scope::Global, Scope::Local, Scope::Project] {
        let comes_first = scope > context.scope && !(scope == Scope::Global && loading.project_replaces_global);
        let is_trusted = context.scope != Scope::Global || scope == Scope::Global;
        if comes_first || (is_other_agents_entry && is_trusted) {
            installs.push((scope, caller));
        }
        let reads_owners_file = loading
            .also_runs
            .iter()
            .any(|(owner, scopes)| *owner == context.entry_harness.name() && scopes.contains(&scope));
        if comes_first && is_other_agents_entry && reads_owners_file {
            installs.push((scope, context.entry_harness));
        }
    }
    installs
}

/// The agent's events at which `set` runs an identical portable hook. Empty if it has none.
fn events_of_copy(set: &Set, harness: Harness, hook: &Hook) -> Vec<&'static str> {
    if !set.hooks.contains(hook) || !set.is_portable_in(hook, harness) || !hook.is_meant_for(harness) {
        return Vec::new();
    }
    harness.routes(set, hook).unwrap_or_default().iter().map(|route| route.event.name).collect()
}

/// Whether a command's text has a variable, `{{project}}`, or a word that may be a relative path.
fn may_name_project_file(text: &str) -> bool {
    let is_relative =
        |word: &str| word.contains(['/', '.']) && !word.starts_with(['/', '~']) && !word.starts_with("{{files}}");
    text.contains('$') || text.contains("{{project}}") || text.split([' ', '"', '\'']).any(is_relative)
}

/// Another install of the running set, in a different scope or agent.
struct OtherInstall<'a> {
    workspace: &'a Workspace<'a>,
    scope: Scope,
    record: &'a Record,
    install: &'a Install,
    /// The folder of its shipped files.
    files: PathBuf,
}

impl<'a> OtherInstall<'a> {
    fn find(workspace: &'a Workspace<'a>, scope: Scope, harness: Harness, record: &'a Record) -> Option<Self> {
        let is_in_use = |install: &&Install| install.harness == harness && workspace.is_in_use(install, scope);
        let install = record.installs.iter().find(is_in_use)?;
        let files = workspace.record_folder(scope, &record.set.name).join(record::FILES);
        Some(Self { workspace, scope, record, install, files })
    }

    fn has_disabled(&self, hook: &Hook) -> bool {
        let Workspace { env, source, project, .. } = self.workspace;
        let personal = || PersonalSwitches::read(env, *source, project, &self.record.set.name);
        self.install.disabled_hooks.contains(&hook.id) || (self.scope == Scope::Project && personal().is_off(&hook.id))
    }

    fn paths(&self) -> SetPaths<'_> {
        let program = self.record.program.as_deref().or(self.record.set.program.as_deref()).unwrap_or_default();
        SetPaths { project: &self.workspace.project, files: &self.files, program }
    }

    /// Two agents that read the same project file cannot be told apart by their calls. A global install then stands in
    /// for a project entry only if the second agent has it too, or is not in use.
    fn reaches_every_possible_caller(&self) -> bool {
        let name = self.install.harness.spec().loading.shares_project_files_with;
        let Some(second) = name.and_then(|name| name.parse::<Harness>().ok()) else { return true };
        self.scope != Scope::Global
            || !self.workspace.uses(second)
            || self.record.installs.iter().any(|install| install.harness == second)
    }

    fn has_changed_since(&self, time: SystemTime) -> bool {
        let record = self.files.with_file_name(record::FILE_NAME);
        std::fs::metadata(record).and_then(|file| file.modified()).is_ok_and(|at| at > time)
    }

    /// The events at which the agent really starts the dispatcher for this install.
    fn served_events(&self) -> Vec<&'static str> {
        if !self.has_runner() || !self.has_files() {
            return Vec::new();
        }
        let installs = [(&*self.record.set.name, self.install)];
        with_hooks(self.workspace, self.install.harness, self.scope, &installs, |_, hooks| {
            let running = hooks.iter().filter(|hook| hook.owner.is_some() && hook.is_in_effect());
            let calls: Vec<_> = running.filter_map(|hook| self.dispatcher_call(hook)).collect();
            // An event counts only if none of its entries is missing.
            let is_complete = |event: &&str| {
                let is_unwanted = |entry| self.install.harness.entry_hooks(&self.record.set, event, entry).is_empty();
                OnFailure::ALL.iter().all(|entry| calls.contains(&(*event, *entry)) || is_unwanted(*entry))
            };
            calls.iter().map(|(event, _)| *event).filter(is_complete).collect()
        })
    }

    /// Whether a hook that both installs define identically also starts the same code in both, with the same settings.
    fn runs_same_code(&self, context: &RunContext, call: &Call, hook: &Hook) -> bool {
        let (ours, theirs) = (context.set, &self.record.set);
        let texts = || hook.command_in(call.harness()).parts().iter().chain(hook.requires.iter());
        let uses = |placeholder: &str| texts().any(|text| text.contains(placeholder));
        // A guard may read the project's rules in ways that its command does not show.
        let depends_on_folder = hook.lane == Some(Lane::Safety) || texts().any(|text| may_name_project_file(text));
        (ours.speaks, ours.opt_out, &ours.lanes) == (theirs.speaks, theirs.opt_out, &theirs.lanes)
            && (!uses("{{files}}") || self.has_same_files(context))
            && (!uses("{{program}}") || self.has_same_program(context))
            && (!depends_on_folder || self.has_same_folders(context, call, hook))
    }

    /// All shipped files are compared, because the script that the command names may load any of the others.
    fn has_same_files(&self, context: &RunContext) -> bool {
        let read = |folder: &Path, name: &str| match self.workspace.source.read(&folder.join(name)) {
            FileState::File(file) => Some((file.bytes, file.executable)),
            _ => None,
        };
        let mut names = context.set.files.iter().chain(&self.record.set.files);
        self.files == context.files || names.all(|name| read(&self.files, name) == read(&context.files, name))
    }

    /// Whether `{{program}}` is the same executable file in both installs.
    fn has_same_program(&self, context: &RunContext) -> bool {
        let real_path = |program| match programs::resolve(self.workspace, &context.project, program) {
            Program::Executable(path) => Some(self.workspace.source.resolve(&path)),
            _ => None,
        };
        real_path(self.paths().program).is_some_and(|theirs| Some(theirs) == real_path(context.program))
    }

    /// Whether the hook has the same project and working directory in both installs.
    ///
    /// A global entry takes the project from the agent, which may name the repository and not a project inside it.
    fn has_same_folders(&self, context: &RunContext, call: &Call, hook: &Hook) -> bool {
        let codec = &hook.speaks.or(context.set.speaks).unwrap_or(Harness::COMMON).spec().codec;
        let folders = |scope, project: &Path| {
            let launch = HookFolders { scope, project, session: context.session_folder(call), env: context.env };
            [project, &(codec.working_directory)(&launch)].map(|folder| self.workspace.source.resolve(folder))
        };
        let their_project = match self.scope {
            Scope::Global => open_project(context.env, call),
            _ => context.project.clone(),
        };
        folders(self.scope, &their_project) == folders(context.scope, &context.project)
    }

    fn has_runner(&self) -> bool {
        let runner = self.record.set.runner.iter().flatten().next().or(self.record.dispatcher.as_ref());
        let runner = self.paths().fill(runner.map_or("hookset", String::as_str));
        matches!(programs::resolve(self.workspace, &self.workspace.project, &runner), Program::Executable(_))
    }

    /// Whether the shipped files exist, and the generated ones that the agent needs, such as a plugin.
    fn has_files(&self) -> bool {
        let (harness, set) = (self.install.harness, &self.record.set);
        let mut paths: Vec<_> = set.files.iter().map(|name| self.files.join(&**name)).collect();
        if harness.spec().entries.layout != Layout::Files
            && let Some(generate) = harness.spec().files.generate
        {
            let generated = generate(&set.generate_input(self.scope, &[])).unwrap_or_default();
            paths.extend(generated.iter().map(|file| self.workspace.root(harness, self.scope).join(&file.file)));
        }
        paths.iter().all(|path| matches!(self.workspace.source.probe(path), Probe::File { .. }))
    }

    /// Which of the install's dispatcher entries a hook is, if it is unedited and has the record's digest.
    ///
    /// A key that was added by hand may narrow the entry, or keep the agent from waiting for it.
    fn dispatcher_call(&self, status: &HookStatus) -> Option<(&'static str, OnFailure)> {
        let (harness, set) = (self.install.harness, &self.record.set);
        let event = status.event?;
        let (is_call, command) = match status.form {
            HookForm::Entry { hook, .. } => {
                let found = hook.handler.node.to_value();
                let mut calls = self.install.entries.iter().filter(|entry| entry.hook.is_empty() && !entry.shim);
                (calls.any(|entry| is_as_written(harness.spec(), entry, hook, &found)), &*hook.handler.command)
            }
            HookForm::Script(script) => {
                let arguments = format!("{} --harness {harness} --event {}", set.name, event.name);
                (script.text.contains(&arguments), script.text.as_str())
            }
        };
        let entry = if command.contains(" --on-failure deny") { OnFailure::Deny } else { OnFailure::Allow };
        let digest =
            || harness.digest(set, &harness.entry_hooks(set, event.name, entry), self.scope, self.paths().program);
        (is_call && (self.scope == Scope::Global || command.contains(&digest()))).then_some((event.name, entry))
    }
}
