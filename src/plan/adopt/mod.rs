//! Takes over the files and blocks that a manifest's `[[adopt]]` describes.
//!
//! The set is planned on a preview in which those are gone, so the rest of the planner needs to know nothing of them.
//! Whatever must stay after all, because nothing takes its place, is put back, and the set is planned again.

mod find;

use find::{OldFile, OldKind};

use super::job::Job;
use super::preview::{Preview, diff_of};
use super::{Plan, callers};
use crate::files::{FileState, Step};
use crate::manifest::Adopt;
use crate::report::{Code, ItemKind, Note, Outcome, Row};
use crate::resource::block;

/// Like [`super::plan`], for a manifest with these tables.
pub(crate) fn plan_adopting(job: &Job, tables: &[Adopt]) -> Plan {
    let (mut going, mut staying): (Vec<_>, Vec<_>) =
        find::old_files(job, tables).into_iter().partition(|old| old.removal().is_some());
    let (mut removals, mut plan) = loop {
        let removals: Vec<_> = going.iter().filter_map(OldFile::removal).collect();
        let plan = plan_after(job, &removals);
        for old in std::mem::take(&mut going) {
            match decide(job, &plan, &old) {
                Decision::Goes => going.push(old),
                Decision::Stays => {}
                Decision::IsCalled(note) => staying.push(OldFile { kind: OldKind::Refused(note), ..old }),
            }
        }
        if going.len() == removals.len() {
            break (removals, plan);
        }
    };
    let in_place: Vec<_> = going.iter().map(|old| replacement_in_place(job, &plan, old)).collect();
    if in_place.iter().any(Option::is_some) {
        removals =
            in_place.into_iter().zip(removals).map(|(replacement, removal)| replacement.unwrap_or(removal)).collect();
        plan = plan_after(job, &removals);
    }
    for (old, removal) in going.iter().zip(removals) {
        add_removal(job, &mut plan, old, removal);
    }
    for old in staying {
        add_refusal(&mut plan, old);
    }
    plan
}

fn plan_after(job: &Job, steps: &[Step]) -> Plan {
    if steps.is_empty() {
        return super::plan(job);
    }
    let preview = Preview::new(job.workspace.source, steps);
    super::plan(&Job { workspace: &job.workspace.reading_from(&preview), ..*job })
}

fn step_for<'p>(plan: &'p Plan, old: &OldFile) -> Option<&'p Step> {
    plan.steps.iter().find(|step| step.path() == old.path)
}

/// What becomes of an old file or block.
enum Decision {
    Goes,
    /// The report already says why nothing takes its place.
    Stays,
    /// It stays because a hook calls it, which the note tells the user.
    IsCalled(Note),
}

fn decide(job: &Job, plan: &Plan, old: &OldFile) -> Decision {
    let is_overwritten = matches!(step_for(plan, old), Some(Step::Write { .. }));
    let mut rows = plan.rows.iter().filter(|row| row.harness.is_some_and(|agent| old.agents.contains(&agent)));
    let is_not_running = |row: &Row| matches!(row.outcome, Outcome::NeedsHand | Outcome::Skipped | Outcome::Disabled);
    let lacks_instructions = |row: &Row| {
        let is_about_instructions = |note: &Note| note.item().is_some_and(|item| item.kind() == ItemKind::Instructions);
        row.notes.iter().any(|note| note.code() == Code::ItemSkipped && is_about_instructions(note))
    };
    match old.kind {
        OldKind::Replaceable | OldKind::Removable if is_overwritten => Decision::Goes,
        OldKind::Replaceable | OldKind::Refused(_) => Decision::Stays,
        OldKind::Blocks { .. } if rows.any(|row| is_not_running(row) || lacks_instructions(row)) => Decision::Stays,
        OldKind::Blocks { .. } => Decision::Goes,
        OldKind::Removable if rows.any(is_not_running) => Decision::Stays,
        OldKind::Removable => {
            callers::find_of_file(job, &old.path, &plan.steps).map_or(Decision::Goes, Decision::IsCalled)
        }
    }
}

/// If the plan adds the set's instructions to the end of this file, the step that puts them where the old block is.
fn replacement_in_place(job: &Job, plan: &Plan, old: &OldFile) -> Option<Step> {
    let (OldKind::Blocks { text, markers }, Some(Step::Write { bytes, .. })) = (&old.kind, step_for(plan, old)) else {
        return None;
    };
    // A file that holds nothing else is created anew, so that an uninstall deletes it.
    let Some(Step::Write { .. }) = old.removal() else { return None };
    let planned = std::str::from_utf8(bytes).ok()?;
    job.set.instructions.iter().find_map(|instructions| {
        let ours = block::markers(&job.set.name, &instructions.id);
        let (None, Some(new)) = (ours.find(text).ok()?, ours.find(planned).ok()?) else { return None };
        let replaced = markers[0].find(text).ok()??.replace(text, &ours, &planned[new.body].replace("\r\n", "\n"));
        Some(find::save(old.path.clone(), find::without_blocks(replaced, &markers[1..])))
    })
}

/// The removal comes last, so that after a crash the next run finds the old file again.
fn add_removal(job: &Job, plan: &mut Plan, old: &OldFile, removal: Step) {
    let step = step_for(plan, old).cloned().unwrap_or_else(|| {
        plan.steps.push(removal.clone());
        removal
    });
    // The plan's own diff starts from the preview.
    plan.diffs.retain(|change| change.path != old.path);
    let is_unchanged = matches!((&step, job.workspace.read(job.scope, &old.path)),
        (Step::Write { bytes, .. }, FileState::File(file)) if *bytes == file.bytes);
    if !is_unchanged {
        plan.diffs.extend(diff_of(job.workspace, job.scope, &step));
    }

    let what = if matches!(old.kind, OldKind::Blocks { .. }) { "block" } else { "file" };
    let is_replaced = match (&step, &old.kind) {
        (Step::Write { bytes, .. }, OldKind::Blocks { .. }) => {
            let text = String::from_utf8_lossy(bytes);
            job.set.instructions.iter().any(|ours| text.contains(&block::markers(&job.set.name, &ours.id).start))
        }
        (step, _) => matches!(step, Step::Write { .. }),
    };
    let done = format!("{} an older installer's {what}", if is_replaced { "replaced" } else { "removed" });
    let found = Note::new(Code::Outdated, format!("an older installer's {what} is still here"));
    let Some(row) = row_of(plan, old) else { return };
    row.notes.push(Note::new(Code::Adopted, done).in_file(&old.path, None).only_after_applying());
    row.notes.push(found.in_file(&old.path, None).with_remedy(job.remedy_for_drift()).only_before_applying());
    if !row.files.contains(&old.path) {
        row.files.push(old.path.clone());
    }
    row.state = Some(Outcome::Outdated);
    match row.outcome {
        Outcome::Unchanged => row.outcome = Outcome::Updated,
        Outcome::NotInstalled => row.outcome = Outcome::Removed,
        _ => {}
    }
}

fn add_refusal(plan: &mut Plan, old: OldFile) {
    let OldKind::Refused(note) = &old.kind else { return };
    let needs_user = note.code() == Code::Uneditable;
    if needs_user {
        // A new block beside a broken old one would give the agent the text twice.
        plan.steps.retain(|step| step.path() != old.path);
        plan.diffs.retain(|change| change.path != old.path);
        plan.rows.iter_mut().for_each(|row| row.files.retain(|path| *path != old.path));
    }
    let Some(row) = row_of(plan, &old) else { return };
    row.notes.push(note.clone());
    if needs_user {
        (row.outcome, row.state, row.path) = (Outcome::NeedsHand, Some(Outcome::NeedsHand), Some(old.path));
    }
}

fn row_of<'p>(plan: &'p mut Plan, old: &OldFile) -> Option<&'p mut Row> {
    plan.rows.iter_mut().find(|row| row.harness == Some(old.agents[0]))
}
