//! The entries of an older installer that a set does not take over, and the notes that say why.

use std::collections::{HashMap, HashSet};

use super::successors::Successors;
use crate::harness::Harness;
use crate::inventory::claims::{Claim, Owners};
use crate::inventory::plugin_stores::enabled_plugins;
use crate::inventory::replaces::{Verdict, is_claimed, verdict};
use crate::inventory::{FoundHook, HookForm, HookStatus, Inventory, installs_in_use, with_hooks, with_plugin_hooks};
use crate::plan::Job;
use crate::render::Caveat;
use crate::report::{Code, Note};

/// Gives up the claim on each old entry whose successor the agent cannot take, and reports all old entries that stay.
pub(super) fn leave_in_place(
    job: &Job,
    harness: Harness,
    inventory: &Inventory,
    owners: &mut [Owners],
    caveats: &[Caveat],
) -> Vec<Note> {
    if job.set.replaces.is_empty() {
        return Vec::new();
    }
    let skipped: HashSet<_> = caveats.iter().filter(|caveat| caveat.is_skipped).map(|caveat| &*caveat.hook).collect();
    let (mut notes, mut reported, mut successors) = (Vec::new(), HashSet::new(), HashMap::new());
    for (old, owners) in inventory.hooks.iter().zip(owners) {
        let note = if owners.is_foreign() {
            verdict(job.set, &old.handler.command).and_then(declined_note)
        } else if owners.ours == Some(Claim::Pattern)
            && !skipped.is_empty()
            && let Some(event) = old.handler.event
            && let Some(successor) = successors
                .entry(event.name)
                .or_insert_with(|| Successors::new(job.set, harness, event, &skipped))
                .of(&old.handler.command)
            && skipped.contains(&*successor.id)
        {
            owners.ours = None;
            let (id, title) = (&successor.id, harness.title());
            Some(Note::new(Code::NotAdopted, format!("this old entry stays, because {title} cannot take hook `{id}`")))
        } else {
            None
        };
        // A file may hold thousands of copies of an entry.
        if let Some(note) = note
            && reported.insert((note.message().to_owned(), &old.handler.command))
        {
            notes.push(inventory.note_on(old, note));
        }
    }
    notes
}

fn declined_note(verdict: Verdict) -> Option<Note> {
    let reason = match verdict {
        Verdict::Claimed => return None,
        Verdict::StartsOtherwise => "its command starts with another program or sets a variable",
        Verdict::OnlyAgentFolder => "the pattern names only an agent's folder, where other hooks are kept too",
    };
    let note = Note::new(Code::NotAdopted, format!("this entry matches `replaces`, but stays: {reason}"));
    Some(note.with_remedy("delete the entry if an older installer of this tool wrote it"))
}

/// A note for each other scope and each plugin in which an old entry still runs. A run changes only the files of its own scope.
pub(super) fn elsewhere(job: &Job, harness: Harness) -> Vec<Note> {
    if job.set.replaces.is_empty() || job.removes_entries() {
        return Vec::new();
    }
    let workspace = job.workspace;
    let mut notes = Vec::new();
    for scope in workspace.scopes().filter(|scope| *scope != job.scope) {
        let records: Vec<_> = workspace.other_records(scope, "").into_iter().flatten().collect();
        let installs = installs_in_use(workspace, harness, scope, &records);
        let note = Note::new(Code::NotAdopted, format!("this old entry is in {scope} scope, so it stays and runs too"));
        let remedy = format!("delete the entry, or uninstall the set's manifest with `--scope {scope}`");
        notes.extend(with_hooks(workspace, harness, scope, &installs, |inventory, hooks| {
            Some(inventory.note_on(first_old_entry(job, hooks)?, note.with_remedy(remedy)))
        }));
    }
    for plugin in enabled_plugins(workspace, harness) {
        let message = format!("the plugin `{}` has an old entry of this tool, which runs too", plugin.name);
        let note =
            Note::new(Code::NotAdopted, message).with_remedy(format!("disable the plugin in {}", harness.title()));
        notes.extend(with_plugin_hooks(workspace, harness, &plugin, |source| {
            Some(source.inventory.note_on(first_old_entry(job, source.hooks)?, note))
        }));
    }
    notes
}

fn first_old_entry<'h>(job: &Job, hooks: &[HookStatus<'h>]) -> Option<&'h FoundHook<'h>> {
    hooks.iter().find_map(|status| match status.form {
        HookForm::Entry { hook, .. } if status.owner.is_none() && status.first_load_obstacle().is_none() => {
            is_claimed(job.set, &hook.handler.command).then_some(hook)
        }
        _ => None,
    })
}
