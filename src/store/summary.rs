//! What several runs of one set did together. A restore undoes that, and pruning stores it as one backup.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::backup::{FileHistory, Ownership};
use super::history::PastRun;
use crate::error::Error;

/// What some runs did to one file.
pub(super) struct FileSummary {
    /// The file before the first of the runs that changed it. `None` if it did not exist.
    pub(super) original: Option<Vec<u8>>,
    pub(super) mode: u32,
    /// The versions that the last run may have left in the file.
    pub(super) left: Vec<Option<Vec<u8>>>,
    /// Whether something other than these runs changed the file between two of the runs.
    pub(super) edited_between: bool,
}

impl FileSummary {
    /// `runs` is oldest first. Returns `None` if none of them changed the file.
    pub(super) fn of(path: &Path, runs: &[PastRun]) -> Result<Option<Self>, Error> {
        let mut summary: Option<Self> = None;
        for run in runs {
            let Some((saved, FileHistory { before, written: mut left })) = run.versions_of(path)? else { continue };
            if run.interrupted {
                left.push(before.clone());
            }
            if let Some(summary) = &mut summary {
                summary.edited_between |= saved.edited_between || !summary.left.contains(&before);
                summary.left = left;
            } else {
                let mode = saved.content.map_or(0, |content| content.mode);
                summary = Some(Self { original: before, mode, left, edited_between: saved.edited_between });
            }
        }
        Ok(summary)
    }

    /// Whether these bytes, or no file for `None`, are what the last run left.
    pub(super) fn has_left(&self, bytes: Option<&[u8]>) -> bool {
        self.left.iter().any(|version| version.as_deref() == bytes)
    }
}

/// The union of what the runs knew about ownership. `None` if one of them did not store it.
pub(super) fn ownership(runs: &[PastRun]) -> Option<Ownership> {
    let mut union = Ownership::default();
    for run in runs {
        let Ownership { adopted_in, other_sets } = run.backup.header.ownership.clone()?;
        union.adopted_in.extend(adopted_in);
        for (set, commands) in other_sets {
            union.other_sets.entry(set).or_default().extend(commands);
        }
    }
    Some(union)
}

/// The runs' files in one order that agrees with each run's, so that undoing in reverse removes a hook's entry before
/// the script that it calls.
pub(super) fn forward_order(runs: &[PastRun]) -> Vec<&Path> {
    // A linked list: the path before each path, and under `None` the last one.
    let (mut previous, mut known) = (HashMap::<Option<&Path>, &Path>::new(), HashSet::new());
    for backup in runs.iter().map(|past| &past.backup) {
        // A file that the run deleted is ordered by its deletion, not by an earlier write to it.
        let deletion = |file| backup.changes_to(file).find(|(_, change)| change.written.is_none());
        let position = |file| deletion(file).or_else(|| backup.changes_to(file).next()).map(|(position, _)| position);
        let mut files: Vec<usize> = (0..backup.header.files.len()).collect();
        files.sort_by_cached_key(|&file| position(file));
        let mut successor = None;
        for path in files.into_iter().rev().map(|file| backup.header.files[file].path.as_path()) {
            if known.insert(path)
                && let Some(before) = previous.insert(successor, path)
            {
                previous.insert(Some(path), before);
            }
            successor = Some(path);
        }
    }
    let before = |path| previous.get(&path).copied();
    let mut order: Vec<_> = std::iter::successors(before(None), |path| before(Some(*path))).collect();
    order.reverse();
    order
}
