//! Decides whether the two sides of a conflict in an agent's file, or in a shipped one, differ only in what sets own.
//!
//! They do if uninstalling every set from each side would leave the same bytes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::records::MergedRecord;
use crate::edit::Conflict;
use crate::files::{File, FileState, Step};
use crate::inventory::Workspace;
use crate::model::Scope;
use crate::ops::verb::Verb;
use crate::ops::{Installer, git};
use crate::plan::{self, Preview};
use crate::report::{Code, Note, Row};
use crate::store::Snapshot;

/// A file with a merge conflict, or one that git may have broken by merging it line by line, as with a repeated key.
pub(super) struct ConflictedFile {
    path: PathBuf,
    file: File,
    /// The two sides of its markers. A file without markers is both of its sides.
    sides: [Vec<u8>; 2],
}

/// The files with a conflict among those that the planner reads for the sets.
pub(super) fn with_conflicts(
    installer: &Installer,
    workspace: &Workspace,
    records: &[MergedRecord],
) -> Vec<ConflictedFile> {
    if !may_have_conflict(installer, workspace, records) {
        return Vec::new();
    }
    let snapshot = Snapshot::new();
    let (as_they_are, refused) = uninstall_all(installer, &workspace.reading_from(&snapshot), records, Vec::new());
    let read = |path: PathBuf| {
        let FileState::File(file) = workspace.read(Scope::Project, &path) else { return None };
        let broken = || refused.contains(&path).then(|| [file.bytes.to_vec(), file.bytes.to_vec()]);
        let sides = Conflict::find(&file.bytes).map(|conflict| conflict.sides).or_else(broken)?;
        Some(ConflictedFile { sides, file, path })
    };
    let mut conflicted: Vec<_> = snapshot.paths_read().into_iter().filter_map(read).collect();
    // A file that a set ships may show an example of a conflict. Uninstalling removes such a file as it is.
    let mut known = HashSet::new();
    conflicted.retain(|ConflictedFile { path, file, .. }| {
        file.writable
            && !as_they_are.contains(&Step::Delete { path: path.clone() })
            && known.insert(workspace.source.resolve(path))
    });
    conflicted
}

/// Whether `check` reads a file that has conflict markers, a repeated key or broken syntax. It plans all sets on one
/// reading of the files, whereas [`uninstall_all`] must read them again for each.
fn may_have_conflict(installer: &Installer, workspace: &Workspace, records: &[MergedRecord]) -> bool {
    let snapshot = Snapshot::new();
    let workspace = workspace.reading_from(&snapshot);
    let is_in_broken_file = |merged: &MergedRecord| {
        let plan = installer.prepare(&workspace, Verb::Check, Scope::Project, &merged.record.set.name, None);
        plan.ok().is_none_or(|plan| plan.rows.iter().any(|row| row.has(Code::Uneditable) || row.has(Code::Shadowed)))
    };
    let has_markers = |path: &PathBuf| match workspace.read(Scope::Project, path) {
        FileState::File(file) => Conflict::find(&file.bytes).is_some(),
        _ => false,
    };
    records.iter().any(is_in_broken_file) || snapshot.paths_read().iter().any(has_markers)
}

/// For each file whose sides differ only in what the sets own, the step that writes the current branch's side.
pub(super) fn resolve(
    installer: &Installer,
    workspace: &Workspace,
    records: &[MergedRecord],
    mut conflicted: Vec<ConflictedFile>,
) -> Vec<Step> {
    let mut resolved = Vec::new();
    // The branches' own versions come first, because git may have merged two versions of one entry line by line. The
    // sides in the file are for where one branch has also changed something else, which git could merge.
    for tries_branches in [true, false] {
        let sides_of = |file: &ConflictedFile| {
            let of_branches = if tries_branches { file.versions_of_branches(workspace) } else { None };
            of_branches.unwrap_or_else(|| file.sides.clone()).map(|bytes| file.write(bytes))
        };
        let sides: Vec<_> = conflicted.iter().map(sides_of).collect();
        let [current, other] = [0, 1].map(|side| {
            let steps = resolved.iter().chain(sides.iter().map(|pair| &pair[side])).cloned().collect();
            uninstall_all(installer, workspace, records, steps).0
        });
        for [step, _] in sides {
            let is_change = bytes_after(workspace, std::slice::from_ref(&step), step.path())
                != bytes_after(workspace, &[], step.path());
            if is_change && bytes_after(workspace, &current, step.path()) == bytes_after(workspace, &other, step.path())
            {
                conflicted.retain(|file| file.path != step.path());
                resolved.push(step);
            }
        }
        if conflicted.is_empty() {
            break;
        }
    }
    resolved
}

impl ConflictedFile {
    /// The file as each branch has it, unless the user has written a line of their own into it since the merge.
    fn versions_of_branches(&self, workspace: &Workspace) -> Option<[Vec<u8>; 2]> {
        fn lines(sides: &[Vec<u8>; 2]) -> HashSet<&[u8]> {
            sides.iter().flat_map(|side| side.split(|byte| *byte == b'\n')).filter(|line| !line.is_empty()).collect()
        }
        git::unmerged_sides(workspace, &self.path).filter(|sides| lines(&self.sides).is_subset(&lines(sides)))
    }

    fn write(&self, bytes: Vec<u8>) -> Step {
        let executable = self.file.executable.then_some(true);
        Step::Write { path: self.path.clone(), bytes: bytes.into(), executable, mode: None }
    }
}

/// `steps`, followed by those that write the merged records and then uninstall each set. Also the files that
/// the planner refuses to edit.
fn uninstall_all(
    installer: &Installer,
    workspace: &Workspace,
    records: &[MergedRecord],
    mut steps: Vec<Step>,
) -> (Vec<Step>, HashSet<PathBuf>) {
    let mut refused = HashSet::new();
    steps.extend(records.iter().map(|merged| plan::write_record(workspace, Scope::Project, &merged.record)));
    for MergedRecord { record, .. } in records {
        let preview = Preview::new(workspace.source, &steps);
        let plan = installer.prepare(
            &workspace.reading_from(&preview),
            Verb::Uninstall,
            Scope::Project,
            &record.set.name,
            None,
        );
        let plan = plan.unwrap_or_default();
        let notes = plan.rows.iter().flat_map(Row::notes).filter(|note| note.code() == Code::Uneditable);
        refused.extend(notes.filter_map(Note::path).map(PathBuf::from));
        steps.extend(plan.steps);
    }
    (steps, refused)
}

fn bytes_after(workspace: &Workspace, steps: &[Step], path: &Path) -> Option<Arc<Vec<u8>>> {
    let preview = Preview::new(workspace.source, steps);
    match workspace.reading_from(&preview).read(Scope::Project, path) {
        FileState::File(file) => Some(file.bytes),
        _ => None,
    }
}
