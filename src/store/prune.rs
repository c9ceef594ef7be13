//! Limits the space that backups take.
//!
//! `uninstall --restore` needs each file as it was before a set's first install, and has to know whether anybody else
//! has changed it since. So the old runs of an installed set are not just deleted: they are merged into the backup of
//! its first install, which then holds one copy of each file however many runs it covers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use super::backup::{BackupBody, BackupHeader, FORMAT, SavedChange, SavedContent, SavedFile, StoredPath, project_of};
use super::disk::{cannot, is_absence, remove_if_present};
use super::history::{self, History, PastRun};
use super::summary::{self, FileSummary, forward_order};
use super::{Run, Store, missing};
use crate::error::Error;
use crate::platform::fs::{NewFile, create_new, rename_over, sync_folder};

/// How many of the newest backups are kept as they are, and how many bytes they may take together.
pub(super) const KEPT_RUNS: usize = 50;
const KEPT_BYTES: u64 = 32 << 20;
/// Pruning reads every header, so only one run in this many does it, and any run whose backup is large.
pub(super) const PRUNE_EVERY: u64 = 10;
const LARGE_BACKUP_BYTES: u64 = 2 << 20;
/// The name of a merged backup while it is written.
const MERGING: &str = "merging";

/// Whether to prune after the run with this backup.
pub(super) fn is_due(header: &BackupHeader) -> bool {
    header.id.is_multiple_of(PRUNE_EVERY) || header.length > LARGE_BACKUP_BYTES
}

/// Which backups pruning keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Retention {
    /// Only what `uninstall --restore` needs for the installed sets.
    InstalledSets,
    /// Also the newest runs, and the last run of each project that has a set installed. A project whose folder is
    /// missing is treated like any other for some time.
    RecentRuns { now: SystemTime },
}

/// The runs whose backups [`Store::prune`] would remove under [`Retention::InstalledSets`], newest first.
pub(crate) fn prunable(state_dir: &Path, project: &Path) -> Result<Vec<Run>, Error> {
    let runs = History::list(state_dir)?.seen_from(Some(project)).oldest_first()?;
    Ok(Pruning::plan(runs, Retention::InstalledSets, &HashSet::new()).removed())
}

impl Store {
    /// Returns the runs whose backups it has removed, newest first. A crash at any point loses nothing that is needed.
    ///
    /// `project` is the one in which hookset runs, which may have been moved there since its last backup.
    pub(crate) fn prune(&self, retention: Retention, project: Option<&Path>) -> Result<Vec<Run>, Error> {
        let history = History::list(&self.state_dir)?.seen_from(project);
        let runs = history.oldest_first()?;
        let may_return = match retention {
            Retention::InstalledSets => HashSet::new(),
            Retention::RecentRuns { now } => {
                let mut projects: BTreeSet<_> = runs.iter().filter_map(|run| project_of(run.key())).collect();
                projects.retain(|project| is_deleted(project));
                missing::still_kept(&self.state_dir, projects, now)?
            }
        };
        let pruning = Pruning::plan(runs, retention, &may_return);
        for group in &pruning.groups {
            merge(&self.state_dir, group)?;
        }
        // Oldest first, so that a crash cannot leave an uninstalled set looking installed.
        for (index, &name) in history.names.iter().enumerate().filter(|(_, name)| !pruning.kept.contains(&name.id)) {
            let newer_backups = history.names.len() - index - 1;
            let is_spared = match history.open(name).map_err(|error| error.kind()) {
                Ok(_) => false,
                Err(_) if history.is_placeholder(name) => newer_backups == 0,
                // The user may still be able to read something out of a damaged backup.
                Err(io::ErrorKind::InvalidData) => retention != Retention::InstalledSets && newer_backups < KEPT_RUNS,
                // A later release may have written it.
                Err(_) => true,
            };
            if is_spared {
                continue;
            }
            // The newest file is only emptied. Otherwise the next run would get an id that was printed before.
            let path = name.path(&self.state_dir);
            let removed = if newer_backups == 0 { fs::write(&path, "") } else { remove_if_present(&path) };
            removed.map_err(cannot("remove this backup", &path))?;
        }
        Ok(pruning.removed())
    }
}

/// What becomes of each backup.
#[derive(Default)]
struct Pruning {
    /// The ids of the backups that exist afterwards.
    kept: HashSet<u64>,
    /// Runs of one set, oldest first, that are merged into the backup of the first of them.
    groups: Vec<Vec<PastRun>>,
    deleted: Vec<PastRun>,
}

impl Pruning {
    /// `runs` is oldest first. The projects in `may_return` are missing, and do not count as deleted yet.
    fn plan(runs: Vec<PastRun>, retention: Retention, may_return: &HashSet<PathBuf>) -> Self {
        let keeps_recent_runs = retention != Retention::InstalledSets;
        let is_in_deleted_project = |run: &PastRun| {
            project_of(run.key()).is_some_and(|project| is_deleted(project) && !may_return.contains(project))
        };
        let (deleted, runs): (Vec<_>, Vec<_>) = runs.into_iter().partition(is_in_deleted_project);
        let last_of_project: HashMap<_, _> = runs.iter().map(|run| (project_or_records(run), run.id())).collect();
        let last_of_set: HashMap<_, _> = runs.iter().map(|run| (run.key(), run)).collect();

        let mut kept = if keeps_recent_runs { recent(&runs) } else { HashSet::new() };
        let mut first_installs = HashSet::new();
        for (key, last) in last_of_set {
            let Some(first_install) = last.installation() else { continue };
            // A set's folder is also absent while another git branch is checked out, so only the user's own request
            // to prune goes by that.
            if keeps_recent_runs {
                first_installs.insert(first_install);
                kept.insert(last_of_project[project_or_records(last)]);
            } else if !is_deleted(Path::new(key)) {
                first_installs.insert(first_install);
            }
        }
        // Undoing a kept run can bring back a set that has been uninstalled.
        for header in runs.iter().filter(|run| kept.contains(&run.id())).map(|run| &run.backup.header) {
            first_installs.extend(header.installation_before.into_iter().chain(header.installation_after));
        }
        let last_runs: HashSet<u64> = last_of_project.into_values().collect();

        let mut pruning = Self { deleted, ..Self::default() };
        let mut groups_by_set: BTreeMap<String, Vec<Vec<PastRun>>> = BTreeMap::new();
        for run in runs.into_iter().filter(|run| !kept.contains(&run.id())) {
            let groups = groups_by_set.entry(run.key().to_owned()).or_default();
            match groups.last_mut() {
                _ if first_installs.contains(&run.id()) => groups.push(vec![run]),
                Some(group) => group.push(run),
                None => pruning.deleted.push(run),
            }
        }
        for group in groups_by_set.into_values().flatten() {
            let first = &group[0];
            kept.insert(first.id());
            // A single run is rewritten only to mark it as merged, which keeps `restore` without an id from taking it
            // for the project's last run once the later ones are gone.
            let needs_mark = first.backup.header.merged_through.is_none() && !last_runs.contains(&first.id());
            if group.len() > 1 || needs_mark {
                pruning.groups.push(group);
            }
        }
        Self { kept, ..pruning }
    }

    fn removed(&self) -> Vec<Run> {
        let mut runs: Vec<_> = self.groups.iter().flat_map(|group| &group[1..]).chain(&self.deleted).collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.id()));
        runs.into_iter().map(PastRun::describe).collect()
    }
}

/// The ids of the newest runs that fit the limits. The very newest always counts, so that it can be undone.
fn recent(runs: &[PastRun]) -> HashSet<u64> {
    let (mut ids, mut bytes) = (HashSet::new(), 0);
    for run in runs.iter().rev().take(KEPT_RUNS) {
        bytes += run.backup.size();
        if bytes > KEPT_BYTES && !ids.is_empty() {
            break;
        }
        ids.insert(run.id());
    }
    ids
}

/// The run's project or, for a global set, the folder of the global records.
fn project_or_records(run: &PastRun) -> &Path {
    project_of(run.key()).or(Path::new(run.key()).parent()).unwrap_or(Path::new(""))
}

/// Whether the folder is known to be gone. A key that was not Unicode has lost bytes, so its folder cannot be looked up.
fn is_deleted(folder: &Path) -> bool {
    !folder.to_string_lossy().contains(char::REPLACEMENT_CHARACTER)
        && folder.metadata().is_err_and(|error| is_absence(&error))
}

/// Replaces the backup of the first of these runs with one that covers them all.
fn merge(state_dir: &Path, runs: &[PastRun]) -> Result<(), Error> {
    let (first, last) = (&runs[0], &runs[runs.len() - 1]);
    let mut summaries = Vec::new();
    for path in forward_order(runs) {
        let Some(summary) = FileSummary::of(path, runs)? else { continue };
        // Leave out a file that was created and deleted again, such as a script of one earlier version.
        if summary.original.is_some() || summary.left.last() != Some(&None) || last.interrupted {
            summaries.push((path, summary));
        }
    }
    let (mut body, mut files, mut changes) = (BackupBody::default(), Vec::new(), Vec::new());
    for (file, (path, summary)) in summaries.iter().enumerate() {
        let original = summary.original.as_deref();
        let content = original.map(|bytes| SavedContent { bytes: body.add(bytes), mode: summary.mode });
        files.push(SavedFile { path: StoredPath::new(path), content, edited_between: summary.edited_between });
        for version in &summary.left {
            let written = version.as_ref().map(|bytes| body.add_difference(original.unwrap_or_default(), bytes));
            changes.push(SavedChange { file, temporary: StoredPath::new(Path::new("")), written });
        }
    }
    let created = runs.iter().flat_map(|run| &run.backup.header.created_folders);
    let created: BTreeSet<&Path> = created.map(StoredPath::as_path).collect();
    let old = &first.backup.header;
    let header = BackupHeader {
        format: FORMAT,
        action: old.action.clone(),
        set: old.set.clone(),
        key: old.key.clone(),
        installation_after: last.installation(),
        files,
        changes,
        created_folders: created.into_iter().map(StoredPath::new).collect(),
        removed_folders: Vec::new(),
        merged_through: Some(last.last_id()),
        ownership: summary::ownership(runs),
        project_id: last.backup.header.project_id.clone(),
        length: body.length(),
        ..*old
    };
    let replace = || {
        let temporary = state_dir.join(MERGING);
        remove_if_present(&temporary)?;
        let file = create_new(&temporary, NewFile::Private { executable: false })?;
        body.write(&header, &file)?;
        file.sync_all()?;
        rename_over(&temporary, &first.backup.path)?;
        sync_folder(&history::folder(state_dir))
    };
    replace().map_err(cannot("merge later backups into this one", &first.backup.path))
}
