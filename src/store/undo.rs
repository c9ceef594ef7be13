//! Plans the steps that put files back as a backup holds them. Writes nothing.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::backup::{Ownership, project_of};
use super::history::{History, PastRun};
use super::summary::{self, FileSummary, forward_order};
use super::{Role, Run};
use crate::error::{Error, ErrorKind};
use crate::files::{FileState, Probe, Source, Step, makes_room};

/// The id of the last run that passes the test and was not itself a restore. `None` if there is no such run.
///
/// `project` is the one in which hookset runs, with links resolved.
pub(crate) fn last_run(state_dir: &Path, project: &Path, test: impl Fn(&Run) -> bool) -> Result<Option<String>, Error> {
    let last = History::list(state_dir)?
        .seen_from(Some(project))
        .last(|run| !run.backup.header.restore && test(&run.describe()))?;
    match last {
        // Undoing a merged backup would undo more than the last run, or a run that was not the last.
        Some(run) if run.backup.header.merged_through.is_some() => {
            Err(Error::new(ErrorKind::Request, "the backup of the last run has been pruned")
                .with_hint("choose a run from `hookset backups`, and give its id"))
        }
        last => Ok(last.map(|run| run.id().to_string())),
    }
}

/// The id of the first install of the set with this key, if the set is installed and that run's backup exists.
pub(crate) fn first_install(state_dir: &Path, key: &str) -> Result<Option<String>, Error> {
    let history = History::list(state_dir)?.seen_from(project_of(key));
    let is_kept = |id: &u64| history.names.iter().any(|name| name.id == *id && !history.is_placeholder(*name));
    Ok(history.installation(key)?.filter(is_kept).map(|id| id.to_string()))
}

/// One run and all later runs of the same set. They are undone together, because each builds on the one before.
pub(crate) struct Undo {
    /// Oldest first, and never empty.
    runs: Vec<PastRun>,
    /// The runs of other sets since the first of `runs`.
    other_runs: Vec<PastRun>,
}

/// The steps of an [`Undo`], and what they would discard.
#[derive(Debug, Default)]
pub(crate) struct UndoSteps {
    pub(crate) steps: Vec<Step>,
    /// The files that something other than the undone runs has changed.
    pub(crate) edited: Vec<PathBuf>,
    /// The other files that are no longer as the first run left them, because a later run changed them.
    pub(crate) changed_by_later_runs: Vec<PathBuf>,
}

impl Undo {
    /// `project` is the one in which hookset runs, with links resolved.
    pub(crate) fn from_run(state_dir: &Path, project: &Path, id: &str) -> Result<Self, Error> {
        let history = History::list(state_dir)?.seen_from(Some(project));
        let mut undo = Self { runs: vec![history.get(id)?], other_runs: Vec::new() };
        for run in history.oldest_first()? {
            let first = &undo.runs[0];
            if run.key() == first.key() && run.id() > first.last_id() {
                undo.runs.push(run);
            } else if run.key() != first.key() && run.last_id() > first.id() {
                undo.other_runs.push(run);
            }
        }
        Ok(undo)
    }

    pub(crate) fn first_run(&self) -> Run {
        self.runs[0].describe()
    }

    /// The runs of other sets since the first of these, oldest first.
    pub(crate) fn runs_of_other_sets(&self) -> impl Iterator<Item = Run> {
        self.other_runs.iter().map(PastRun::describe)
    }

    /// A file's bytes before the runs of other sets changed it. `None` if they created it or did not change it.
    pub(crate) fn before_other_sets(&self, path: &Path) -> Result<Option<Vec<u8>>, Error> {
        Ok(FileSummary::of(path, &self.other_runs)?.and_then(|summary| summary.original))
    }

    /// The role of a new run that applies the steps.
    pub(crate) fn role(&self) -> Role {
        Role::Restore { installation: self.runs[0].backup.header.installation_before }
    }

    /// `None` if a backup is from a release that did not store this.
    pub(crate) fn ownership(&self) -> Option<Ownership> {
        summary::ownership(&self.runs)
    }

    /// Every file that the runs changed.
    pub(crate) fn paths(&self) -> Vec<&Path> {
        forward_order(&self.runs)
    }

    /// Every version of a file that the runs found or wrote, oldest first.
    pub(crate) fn versions_of(&self, path: &Path) -> Result<Vec<Vec<u8>>, Error> {
        let mut all = Vec::new();
        for run in &self.runs {
            if let Some((_, versions)) = run.versions_of(path)? {
                all.extend(versions.before.into_iter().chain(versions.written.into_iter().flatten()));
            }
        }
        all.dedup();
        Ok(all)
    }

    /// The folders that the runs created.
    pub(crate) fn created_folders(&self) -> impl Iterator<Item = &Path> {
        self.runs.iter().flat_map(|run| &run.backup.header.created_folders).map(|folder| folder.as_path())
    }

    /// Plans to give each file the content that it had before the first run that changed it.
    pub(crate) fn file_steps(&self, source: &dyn Source) -> Result<UndoSteps, Error> {
        let mut plan = UndoSteps::default();
        let mut paths = self.paths();
        paths.reverse();
        // Where a file has become a folder or a folder a file, the deletions that make room have to be known first.
        paths.sort_by_cached_key(|path| matches!(source.read(path), FileState::Unusable(_)));
        for path in paths {
            let Some(summary) = FileSummary::of(path, &self.runs)? else { continue };
            let refuse = |cause: &str| {
                let error = Error::new(ErrorKind::Io, format!("cannot restore this file: {cause}"));
                error.in_file(path).with_hint("move it out of the way, then run this again")
            };
            if source.resolve(path) != path {
                return Err(refuse("a link now leads from its place to another"));
            }
            let found = match source.read(path) {
                FileState::Absent => None,
                FileState::File(file) => Some(file),
                FileState::Unusable(_) if makes_room(&plan.steps, path, source) => None,
                FileState::Unusable(_)
                    if summary.original.is_none() && matches!(source.probe(path), Probe::Folder | Probe::Absent) =>
                {
                    None
                }
                FileState::Unusable(cause) => return Err(refuse(&cause)),
            };
            let now = found.as_ref().map(|file| file.bytes.as_slice());
            let executable = summary.mode & 0o111 != 0;
            if now != summary.original.as_deref() {
                let first = FileSummary::of(path, &self.runs[..1])?;
                if first.is_none_or(|first| first.edited_between || !first.has_left(now)) {
                    let is_edited = summary.edited_between || !summary.has_left(now);
                    if is_edited { &mut plan.edited } else { &mut plan.changed_by_later_runs }.push(path.to_owned());
                }
            } else if found.as_ref().is_none_or(|file| file.executable == executable) {
                continue;
            }
            let path = path.to_owned();
            plan.steps.push(match summary.original {
                Some(bytes) => {
                    Step::Write { path, bytes: bytes.into(), executable: Some(executable), mode: Some(summary.mode) }
                }
                None => Step::Delete { path },
            });
        }
        Ok(plan)
    }
}

/// Adds a step to remove each of `folders` that is empty once the steps are applied. All paths have links resolved.
pub(crate) fn remove_emptied<'a>(steps: &mut Vec<Step>, folders: impl Iterator<Item = &'a Path>, source: &dyn Source) {
    let deletions = steps.iter().filter(|step| matches!(step, Step::Delete { .. }));
    let mut removed: HashSet<PathBuf> = deletions.map(|step| step.path().to_owned()).collect();
    let writes = steps.iter().filter(|step| matches!(step, Step::Write { .. }));
    let written_to: HashSet<PathBuf> = writes.flat_map(|step| step.path().ancestors()).map(Path::to_owned).collect();
    // In reverse order, a folder comes before its parent.
    for folder in folders.collect::<BTreeSet<_>>().into_iter().rev() {
        let is_folder = source.probe(folder) == Probe::Folder && source.resolve(folder) == folder;
        if is_folder
            && source.list(folder).iter().all(|name| removed.contains(&folder.join(name)))
            && !written_to.contains(folder)
        {
            removed.insert(folder.to_owned());
            steps.push(Step::RemoveFolder { path: folder.to_owned() });
        }
    }
}
