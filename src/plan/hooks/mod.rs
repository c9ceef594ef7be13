//! Plans the hook entries in one agent's config files: either all of the edits, or none and a snippet to paste.

mod adopt;
mod approval;
mod former;
mod old_entries;
mod positions;
mod reconcile;
mod refusal;
mod snippet;
mod spelling;
mod splice;
mod successors;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use reconcile::{Decisions, reconcile};
use snippet::Snippet;
pub(super) use spelling::with_adopted_event_names;
use splice::Splicer;

use super::{Job, diagnose, diff_of};
use crate::files::Step;
use crate::harness::LocationUse;
use crate::inventory::claims::owners;
use crate::inventory::{Inventory, with_inventory_of_set};
use crate::record::{Entry, Install};
use crate::render::Caveat;
use crate::report::{Code, Note};
use crate::resource::{Changes, config};

/// What the configs hold of the set before the run.
pub(super) struct ExistingEntries {
    /// Whether the set has entries there, or takes some over from an older installer.
    pub has_entries: bool,
    /// Whether the agent asks the user to approve hooks, and the set's are approved.
    pub is_approved: bool,
    /// Whether the agent will not load a file that the set's hooks are in, or part of that file.
    pub is_in_unloaded_file: bool,
}

/// Why the agent's configs are left untouched.
pub(super) struct Refusal {
    pub note: Note,
    pub snippet: Option<Snippet>,
}

/// Plans the edits that make `wanted` the set's entries, and updates `install` to match.
pub(super) fn plan(
    job: &Job,
    install: &mut Install,
    wanted: &[Entry],
    caveats: &[Caveat],
) -> Result<(Changes, ExistingEntries), Box<Refusal>> {
    let previous = install.clone();
    let other_sets = job.other_installs_like(&previous);
    let others: Vec<_> = other_sets.iter().map(|(_, install)| *install).collect();
    with_inventory_of_set(job.workspace, install.harness, job.scope, &job.set.name, |inventory| {
        let mut owners = owners(inventory, &previous, &other_sets, job.set);
        let recogniser = job.recogniser(install.harness);
        recogniser.claim(inventory, &mut owners, job.removes_set());
        let old_entries_left = old_entries::leave_in_place(job, previous.harness, inventory, &mut owners, caveats);
        if job.adopts_identical {
            adopt::claim_identical(inventory, wanted, &mut owners);
        }
        let decisions = reconcile(job, inventory, &owners, &previous, &others, wanted);

        let events: BTreeSet<_> = decisions.appends.iter().map(|entry| &entry.event).collect();
        let homes: BTreeMap<_, _> = events.into_iter().map(|event| (event, inventory.home_for(event))).collect();
        let appends: Vec<_> =
            decisions.appends.iter().filter_map(|entry| Some((homes[&entry.event]?, entry))).collect();
        let splicer = Splicer {
            inventory,
            owners: &owners,
            decisions: &decisions,
            appends: &appends,
            previous: &previous,
            others: &others,
            context: job.setting(),
            keeps_empty_lists: false,
        };
        let edited = refusal::refuse_if_location_is_taken(&splicer, wanted)
            .and_then(|()| refusal::refuse_if_unreadable(&splicer))
            .and_then(|()| edit_without_switching_hooks(job, splicer));
        match edited {
            Ok((mut changes, edited_install)) => {
                *install = edited_install;
                let existing = diagnose_configs(job, inventory, &decisions, install, &mut changes);
                let foreign = (0..owners.len())
                    .filter(|index| owners[*index].is_foreign() && !decisions.relied_on.contains(index));
                let foreign = foreign.map(|index| &inventory.hooks[index]);
                changes.notes.extend(diagnose::originals_in_place(job, install.harness, inventory, foreign));
                changes.notes.extend(approval::lost(job, install.harness, inventory, &decisions));
                install.replace_entries(decisions.entries);
                former::forget_unneeded(install, &previous, &recogniser);
                install.found_before = decisions.found_before;
                changes.notes.extend(decisions.notes);
                changes.notes.extend(old_entries_left);
                changes.notes.extend(old_entries::elsewhere(job, install.harness));
                changes.drift = decisions.drift;
                Ok((changes, existing))
            }
            Err(note) => Err(Box::new(refuse(job, inventory, note, &decisions, install))),
        }
    })
}

/// In some agents one file hides another's hooks, so adding or removing a list could switch those hooks off or on.
fn edit_without_switching_hooks(job: &Job, splicer: Splicer) -> Result<(Changes, Install), Note> {
    let (changes, install) = edit_configs(job, &splicer)?;
    match refusal::switched_hook(job, &splicer, &changes.steps) {
        None => Ok((changes, install)),
        Some(_) if !splicer.keeps_empty_lists => {
            edit_without_switching_hooks(job, Splicer { keeps_empty_lists: true, ..splicer })
        }
        Some(hook) => {
            let note = Note::new(Code::Uneditable, "the edit would switch this hook on or off");
            Err(splicer.inventory.note_on(hook, note))
        }
    }
}

/// The writes, and the install with what its record must remember about the layout of each file.
fn edit_configs(job: &Job, splicer: &Splicer) -> Result<(Changes, Install), Note> {
    let mut changes = Changes::default();
    let mut install = splicer.previous.clone();
    (install.scaffolds, install.floors) = (BTreeMap::new(), BTreeMap::new());
    for (index, config) in splicer.inventory.configs.iter().enumerate() {
        if let Some(text) = splicer.splice(index, &mut install, &mut changes)? {
            refusal::refuse_if_trailing_comma(job, splicer, index)?;
            refusal::refuse_if_foreign_hooks_start(job, splicer, index, &text)?;
            refusal::refuse_if_edit_breaks_file(job, splicer, config, &text)?;
            let is_adopted = changes.adopted.iter().any(|path| path == config.path);
            changes.steps.push(config::save(&job.owner(), config, text, is_adopted)?);
        }
    }
    let Changes { steps, held, adopted, .. } = &mut changes;
    adopted.retain(|path| held.contains(path));
    // An entry that moves between two files is written to the new one before it is removed from the old one.
    steps.sort_by_key(|step| !held.iter().any(|path| path == step.path()));
    Ok((changes, install))
}

/// Adds a note for each thing in the configs that keeps the set's entries from running.
fn diagnose_configs(
    job: &Job,
    inventory: &Inventory,
    decisions: &Decisions,
    install: &Install,
    changes: &mut Changes,
) -> ExistingEntries {
    let mut is_in_unloaded_file = false;
    for (index, config) in inventory.configs.iter().enumerate() {
        let is_held = changes.held.iter().any(|path| path == config.path);
        if is_held {
            changes.notes.extend(diagnose::other_checkout(job, install.harness, config, &decisions.entries));
        }
        let is_in_this_file = |hook: &usize| inventory.containers[inventory.hooks[*hook].container].config == index;
        if is_held || decisions.relied_on.iter().any(is_in_this_file) {
            let step = changes.steps.iter().find(|step| step.path() == config.path);
            let (rejected_now, rejected_afterwards) = rejections(job, inventory, index, step);
            changes.notes.extend(rejected_now.map(Note::only_before_applying));
            let causes = [
                rejected_afterwards.map(Note::only_after_applying),
                diagnose::unread_location(job, install.harness, config.path),
                repeated_key(inventory, index),
            ];
            is_in_unloaded_file |= causes.iter().any(Option::is_some) && !job.removes_entries();
            changes.notes.extend(causes.into_iter().flatten());
        }
        let mut containers = inventory.containers.iter().filter(|container| container.config == index);
        if let Err(note) = &config.document
            && !job.removes_set()
            && containers.any(|container| container.location.spec.usage == LocationUse::Writable)
        {
            changes.notes.push(note.passed_over());
        }
    }

    if !changes.held.is_empty()
        && !job.removes_entries()
        && let Some(note) = diagnose::failing_start(job, install.harness)
    {
        is_in_unloaded_file = true;
        changes.notes.push(note);
    }

    let needed = &decisions.held | &decisions.relied_on;
    let mut is_approved = false;
    if !needed.is_empty() {
        let notes = diagnose::hooks_not_in_effect(job, install.harness, inventory, &needed);
        is_approved =
            inventory.spec.loading.approval.is_some() && !notes.iter().any(|note| note.code() == Code::PendingApproval);
        changes.notes.extend(notes.into_iter().map(Note::only_before_applying));
    }
    let has_entries = !decisions.held.is_empty() || !decisions.removals.is_empty();
    ExistingEntries { has_entries, is_approved, is_in_unloaded_file }
}

fn repeated_key(inventory: &Inventory, config: usize) -> Option<Note> {
    let repeat = inventory.repeated_key(config)?;
    let (key, title) = (repeat.key, inventory.spec.title);
    let note = Note::new(
        Code::Shadowed,
        format!("the key `{key}` appears twice, so {title} ignores the hooks under the first"),
    )
    .with_remedy(format!("move what is inside one `{key}` into the other, and delete the empty one"));
    Some(inventory.configs[config].note_at(repeat.offset, note))
}

/// Why the agent rejects a file as it is, and as it would be after `step`.
fn rejections(job: &Job, inventory: &Inventory, config: usize, step: Option<&Step>) -> (Option<Note>, Option<Note>) {
    let config = &inventory.configs[config];
    let Some(now) = diagnose::rejection(inventory, config, None) else { return (None, None) };
    let change = step.and_then(|step| diff_of(job.workspace, job.scope, step));
    (Some(now), diagnose::rejection(inventory, config, change.as_ref()))
}

/// Records the snippet's entries in `install`, so that they are recognised as the set's once the user pastes them.
fn refuse(job: &Job, inventory: &Inventory, mut note: Note, decisions: &Decisions, install: &mut Install) -> Refusal {
    let can_be_pasted = note.code() == Code::Uneditable;
    let snippet = if can_be_pasted { snippet::snippet(inventory, install, decisions) } else { None };
    if snippet.is_some() {
        let mut listed: HashSet<_> = install.entries.iter().chain(&install.former).collect();
        let new: Vec<_> = decisions.entries.iter().filter(|entry| listed.insert(entry)).cloned().collect();
        install.former.extend(new);
    }
    install.found_before.extend(decisions.found_before.iter().cloned());
    if note.remedy().is_none() {
        note = note.with_remedy(if job.removes_entries() {
            "correct the file and run this command again, or delete the set's entries from it"
        } else if snippet.is_some() {
            "correct the file and run this command again, or correct it and paste the snippet"
        } else {
            "correct the file and run this command again"
        });
    }
    Refusal { note, snippet }
}
