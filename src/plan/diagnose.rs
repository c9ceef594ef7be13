//! Notes on whatever would keep an installed hook from firing, or make it fire twice.
//!
//! The inventory decides whether a hook is in effect. This file words its answers for a set, and adds the remedies.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::copies::{in_two_agents, in_two_scopes, remove_one_copy};
use super::{Job, lost_context, programs};
use crate::edit::Document;
use crate::error::Position;
use crate::files::FileState;
use crate::harness::{Harness, Layout, Rejection};
use crate::inventory::{Config, FoundHook, Inventory, LoadCheck, Obstacle, Workspace};
use crate::manifest::{Hook, Set};
use crate::model::{Command, Scope};
use crate::record::{self, Entry, Install};
use crate::render::Wanted;
use crate::report::{Change, Code, Note};

const CORRECT_AND_CHECK: &str = "correct the file at that position; then run `hookset check`";

/// The note if the agent rejects the file now and, where a change is given, still does after it.
pub(super) fn rejection(inventory: &Inventory, config: &Config, change: Option<&Change>) -> Option<Note> {
    let spec = inventory.spec;
    let (mut obstacle, mut bytes) = (config.rejection(spec)?, config.bytes());
    if let Some(change) = change {
        bytes = change.after.as_ref()?;
        let document = Document::parse(std::str::from_utf8(bytes).ok()?, config.place.syntax()).ok()?;
        let Rejection { cause, offset } = config.rejection_of(spec, &document)?;
        obstacle = Obstacle::FileRejected { cause, offset };
    }
    let Obstacle::FileRejected { offset, .. } = obstacle else { return None };
    let note = Note::new(Code::Rejected, obstacle.describe(spec)).with_remedy(CORRECT_AND_CHECK);
    Some(note.in_file(config.path, Some(Position::of(bytes, offset))))
}

/// The note if the agent does not look at a file at this path.
pub(super) fn unread_location(job: &Job, harness: Harness, path: &Path) -> Option<Note> {
    let obstacle = LoadCheck::new(job.workspace, harness, job.scope).unread_path(path)?;
    let (code, remedy) = match obstacle {
        Obstacle::BehindLink => {
            (Code::Rejected, "replace the link with a copy of its target; or run `hookset install --scope global`")
        }
        _ => (Code::Shadowed, "go to that folder, and run `hookset install`"),
    };
    Some(Note::new(code, obstacle.describe(harness.spec())).with_remedy(remedy).in_file(path, None))
}

/// The note if the agent reads the main checkout's copy of this file, and that copy lacks one of the entries.
pub(super) fn other_checkout(job: &Job, harness: Harness, config: &Config, entries: &[Entry]) -> Option<Note> {
    let spec = harness.spec();
    let load_check = LoadCheck::new(job.workspace, harness, job.scope);
    let obstacle = entries
        .iter()
        .find_map(|entry| load_check.other_checkout(config, &entry.event, spec.command_of(&entry.handler)));
    let Obstacle::OtherCheckout { main_file } = obstacle? else { return None };
    let message = format!("in a linked work tree {} reads this file, which lacks the set's hooks", spec.title);
    let note = Note::new(Code::Shadowed, message).with_remedy("run `hookset install` in the main checkout too");
    Some(note.in_file(&main_file, None))
}

/// The note if a setting keeps the agent from starting at all.
pub(super) fn failing_start(job: &Job, harness: Harness) -> Option<Note> {
    LoadCheck::new(job.workspace, harness, job.scope).settings("", "").iter().find_map(|obstacle| {
        let Obstacle::StartFails { key, path, offset } = obstacle else { return None };
        let FileState::File(file) = job.workspace.source.read(path) else { return None };
        let note = Note::new(Code::Rejected, obstacle.describe(harness.spec()))
            .with_remedy(format!("delete the `[[{key}]]` tables, which an older installer may have written"));
        Some(note.in_file(path, Some(Position::of(&file.bytes, *offset))))
    })
}

/// Notes on the found hooks that the set depends on and that the agent does not run. `hooks` are their indexes.
///
/// Obstacles that concern a whole file or a setting are left to the other functions here, which also cover the entries
/// that are not written yet.
pub(super) fn hooks_not_in_effect(
    job: &Job,
    harness: Harness,
    inventory: &Inventory,
    hooks: &BTreeSet<usize>,
) -> Vec<Note> {
    let hooks = || hooks.iter().map(|index| &inventory.hooks[*index]);
    let obstacles = LoadCheck::new(job.workspace, harness, job.scope).obstacles(inventory, hooks());
    let (mut notes, mut reported) = (Vec::new(), HashSet::new());
    for (hook, obstacles) in hooks().zip(obstacles) {
        let is_off_by_setting = obstacles.iter().any(|obstacle| matches!(obstacle, Obstacle::OffBySetting { .. }));
        for obstacle in obstacles {
            let code = match &obstacle {
                Obstacle::ApprovalPending { step } | Obstacle::ApprovalDeclined { step } => {
                    if reported.insert(Obstacle::ApprovalPending { step: "" }) {
                        let message = format!("{} will not run the hooks yet", harness.title());
                        notes.push(Note::new(Code::PendingApproval, message).with_remedy(*step));
                    }
                    continue;
                }
                Obstacle::OffByOwnKey { .. } if !is_off_by_setting => Code::SwitchedOff,
                Obstacle::WrongShape
                | Obstacle::InvalidHandler { .. }
                | Obstacle::MatcherMatchesNothing { .. }
                | Obstacle::MatcherMatchesNoValue { .. } => Code::Rejected,
                _ => continue,
            };
            let message = format!("this hook does not run: {}", obstacle.describe(inventory.spec));
            if reported.insert(obstacle) {
                notes.push(inventory.note_on(hook, Note::new(code, message).with_remedy(CORRECT_AND_CHECK)));
            }
        }
    }
    notes
}

/// The note if there are imported hooks whose originals the agent still has, so that it runs both.
///
/// `foreign` are the hooks that no set owns, except those that the set uses in place of an entry of its own.
pub(super) fn originals_in_place<'h>(
    job: &Job,
    harness: Harness,
    inventory: &Inventory,
    foreign: impl Iterator<Item = &'h FoundHook<'h>>,
) -> Option<Note> {
    // `import` sets `speaks` to the agent that the hooks come from.
    if job.set.speaks != Some(harness) || job.removes_entries() {
        return None;
    }
    let mut imported = HashMap::new();
    for hook in job.set.hooks.iter().filter(|hook| hook.is_meant_for(harness)) {
        if let (Command::Text(command), Ok(route)) = (hook.command_in(harness), harness.route(job.set, hook)) {
            imported.insert((route.event.name, command.as_str()), &hook.id);
        }
    }
    let is_original = |hook: &&FoundHook| imported.contains_key(&(hook.handler.event_name(), &*hook.handler.command));
    let originals: Vec<_> = foreign.filter(is_original).collect();
    let obstacles = LoadCheck::new(job.workspace, harness, job.scope).obstacles(inventory, originals.iter().copied());
    let mut running =
        originals.iter().zip(obstacles).filter(|(_, obstacles)| obstacles.iter().all(Obstacle::is_pending_approval));
    let (first, _) = running.next()?;
    let id = imported[&(first.handler.event_name(), &*first.handler.command)];
    let message = match running.count() {
        0 => format!("this is the original of hook `{id}`, which therefore fires twice"),
        more => format!("this is the original of hook `{id}`, which therefore fires twice, like {more} more"),
    };
    Some(
        inventory.note_on(
            first,
            Note::new(Code::FiresTwice, message).with_remedy("delete the original entries from this file"),
        ),
    )
}

/// Notes on the settings, programs, shell and paths that the set's hooks in one agent depend on.
pub(super) fn obstacles(job: &Job, install: &Install, wanted: &Wanted) -> Vec<Note> {
    let mut notes = switches(job, install);
    notes.extend(programs::obstacles(job, install.harness, wanted));
    notes.extend(lost_context::notes(job, install.harness));
    notes.extend(wanted.unrunnable.iter().map(|hook| {
        Note::new(Code::WrongShell, format!("the shell that {} uses here cannot run `{hook}`", install.harness.title()))
            .with_remedy("write its command as an array of plain words, or install it in local or global scope")
    }));
    if job.scope == Scope::Project
        && let Some(draft) = wanted.drafts.iter().find(|draft| has_machine_path(job.workspace, &draft.command))
    {
        let message = format!("hook `{}` puts a path of this machine into a committed file", draft.hook);
        let remedy =
            "write {{project}}, {{files}} or {{program}} in place of the path; or run `hookset install --scope local`";
        notes.push(Note::new(Code::MachinePath, message).with_remedy(remedy).for_author());
    }
    notes
}

/// The note if a set with portable hooks gains a key that makes the first release's dispatcher refuse its record.
pub(super) fn newer_runner(job: &Job) -> Option<Note> {
    if !job.has_manifest || job.removes_set() || !job.set.needs_runner_in(job.harnesses.iter().copied()) {
        return None;
    }
    let before = job.previous.map(|record| record::later_keys(&record.set)).unwrap_or_default();
    let key = record::later_keys(job.set).into_iter().find(|key| !before.contains(key))?;
    let message = format!("hookset 0.1.0 cannot read a set with `{key}`, and runs none of its portable hooks");
    let note = Note::new(Code::NeedsNewerRunner, message).with_remedy("upgrade hookset wherever the set is used");
    Some(note.only_after_applying())
}

/// Whether a word of the command starts with this project's path or with any user's home folder.
fn has_machine_path(workspace: &Workspace, command: &str) -> bool {
    let command = command.replace('\\', "/");
    let own =
        [workspace.env.home(), &workspace.project].map(|folder| format!("{}/", folder.display()).replace('\\', "/"));
    let mut folders =
        own.iter().map(String::as_str).filter(|folder| folder.len() > 2).chain(["/home/", "/Users/", "C:/Users/"]);
    let starts_word = |start: usize| {
        command[..start].trim_end_matches(['"', '\'']).chars().next_back().is_none_or(|c| " =;&|(".contains(c))
    };
    folders.any(|folder| command.match_indices(folder).any(|(start, _)| starts_word(start)))
}

/// A note for each setting that switches off one of the install's entries.
fn switches(job: &Job, install: &Install) -> Vec<Note> {
    let spec = install.harness.spec();
    let load_check = LoadCheck::new(job.workspace, install.harness, job.scope);
    let has_own_container = spec.writable_locations(job.scope).any(|location| location.is_per_set());
    let container_name = if has_own_container { &*job.set.name } else { "" };
    let mut labels: Vec<_> = install
        .entries
        .iter()
        .map(|entry| entry.handler["name"].as_str().unwrap_or(spec.command_of(&entry.handler)))
        .collect();
    if labels.is_empty() {
        // The set relies on someone else's identical entry, which the general switches also turn off.
        labels.push("");
    }

    let (mut notes, mut reported) = (Vec::new(), HashSet::new());
    for obstacle in labels.into_iter().flat_map(|label| load_check.settings(container_name, label)) {
        if let Obstacle::OffBySetting { path, offset, .. } = &obstacle
            && reported.insert(obstacle.clone())
            && let FileState::File(file) = job.workspace.source.read(path)
        {
            let note = Note::new(Code::SwitchedOff, obstacle.describe(spec))
                .with_remedy("change or delete that setting; then run `hookset check`");
            notes.push(note.in_file(path, Some(Position::of(&file.bytes, *offset))));
        }
    }
    notes
}

/// Notes on native hooks that another scope or another agent's file also holds, so that they fire twice.
///
/// Portable hooks need no note, because the dispatcher drops their duplicates.
pub(super) fn double_firing(job: &Job, install: &Install, siblings: &[Install]) -> Vec<Note> {
    let (harness, spec) = (install.harness, install.harness.spec());
    let is_native = |entry: &&Entry| !entry.hook.is_empty() && !entry.shim;
    let handlers = LazyCell::new(|| install.entries.iter().map(|ours| &ours.handler).collect::<HashSet<_>>());
    let is_verbatim = |entry: &Entry| handlers.contains(&entry.handler);
    let native_hooks: BTreeSet<_> = install.entries.iter().filter(is_native).map(|ours| &ours.hook).collect();
    let has_ours = |entry: &Entry| native_hooks.contains(&entry.hook);
    let mut notes = Vec::from_iter(script_in_two_scopes(job, install));
    let siblings = siblings.iter().filter(|other| job.workspace.is_in_use(other, job.scope));
    let siblings = siblings.map(|other| (job.scope, other.harness, other.entries.as_slice()));
    for (scope, other, entries) in job.other_scope_entries().chain(siblings) {
        let is_same_harness = other == harness && scope != job.scope;
        let is_loaded =
            spec.loading.also_runs.iter().any(|(name, scopes)| *name == other.name() && scopes.contains(&scope));
        if entries.is_empty() || !(is_same_harness || is_loaded) {
            continue;
        }
        let fires_here = |entry: &Entry| {
            let event = other.spec().event(&entry.event).and_then(|event| event.means);
            is_same_harness
                || (!harness.is_skipped_by(other, entry)
                    && event
                        .is_none_or(|event| spec.runs_entry_of(other.name(), scope, event, entry.matcher.as_deref())))
        };
        if is_same_harness && spec.loading.project_replaces_global {
            let note = Note::new(Code::Shadowed, "in this project, the project's copy of the set replaces this one");
            if job.scope == Scope::Global {
                notes.push(note.with_remedy(remove_one_copy(job, scope)).only_before_applying());
            }
        } else if entries.iter().filter(is_native).any(|entry| {
            has_ours(entry) && fires_here(entry) && !(spec.loading.runs_repeats_once && is_verbatim(entry))
        }) {
            notes.push(if is_same_harness {
                in_two_scopes(job, scope)
            } else {
                // Each of two agents needs its own copy, so that is no mistake for `check` to fail on.
                in_two_agents(job, harness, other, scope).into_warning()
            });
        }
    }
    notes
}

/// For an agent whose hooks are script files. A record has no entries for those, so the sets' hooks are compared.
fn script_in_two_scopes(job: &Job, install: &Install) -> Option<Note> {
    let harness = install.harness;
    let has_scripts = |other: &Install| other.harness == harness && !other.files.is_empty();
    let is_native = |hook: &&Hook| {
        !job.set.is_portable_in(hook, harness) && hook.is_meant_for(harness) && harness.route(job.set, hook).is_ok()
    };
    let has_ours = |set: &Set| job.set.hooks.iter().filter(is_native).any(|hook| set.hooks.contains(hook));
    if harness.spec().entries.layout != Layout::Files || !has_scripts(install) {
        return None;
    }
    let (scope, _) = job
        .other_scope_records
        .iter()
        .find(|(_, record)| record.installs.iter().any(has_scripts) && has_ours(&record.set))?;
    Some(in_two_scopes(job, *scope))
}
