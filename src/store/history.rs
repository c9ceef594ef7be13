//! The folder of backups: numbering, listing and opening them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use std::{fs, io};

use super::Run;
use super::backup::{BackupFile, FileHistory, SavedFile};
use super::disk::{cannot, is_absence};
use super::moved::ProjectPaths;
use crate::error::{Error, ErrorKind};

/// The suffix of the backup of a run that changed only some of its files.
const INTERRUPTED: &str = ".interrupted";

/// Past runs, newest first. A damaged backup is left out.
pub(crate) fn runs(state_dir: &Path) -> Result<Vec<Run>, Error> {
    Ok(History::list(state_dir)?.oldest_first()?.iter().rev().map(PastRun::describe).collect())
}

/// The files in one backup, each with its size before the run, or `None` if it did not exist.
pub(crate) fn saved_files(state_dir: &Path, id: &str) -> Result<Vec<(PathBuf, Option<u64>)>, Error> {
    let files = History::list(state_dir)?.get(id)?.backup.header.files;
    Ok(files
        .iter()
        .map(|file| (file.path.as_path().to_owned(), file.content.map(|saved| saved.bytes.length)))
        .collect())
}

/// The bytes that a file had before a run. `None` if it did not exist, or the run did not change it.
pub(crate) fn saved_bytes(state_dir: &Path, id: &str, path: &Path) -> Result<Option<Vec<u8>>, Error> {
    Ok(History::list(state_dir)?.get(id)?.versions_of(path)?.and_then(|(_, versions)| versions.before))
}

/// The keys of the sets that have a backup. This is much faster than [`runs`], and does not follow a moved project.
pub(crate) fn keys(state_dir: &Path) -> Result<BTreeSet<String>, Error> {
    Ok(History::list(state_dir)?.names.iter().filter_map(|name| BackupFile::key_of(&name.path(state_dir))).collect())
}

/// The last version of a file that a run of the set with this key found or wrote. Of other sets' backups it reads only
/// the key.
pub(crate) fn last_version(state_dir: &Path, key: &str, path: &Path) -> Result<Option<Vec<u8>>, Error> {
    let history = History::list(state_dir)?;
    let has_key = |name: &&BackupName| BackupFile::key_of(&name.path(state_dir)).is_some_and(|found| found == key);
    for name in history.names.iter().rev().filter(has_key) {
        let run = history.open(*name).map_err(cannot("read this backup", &name.path(state_dir)))?;
        if let Some((_, versions)) = run.versions_of(path)? {
            return Ok(versions.written.into_iter().flatten().next_back().or(versions.before));
        }
    }
    Ok(None)
}

/// The name of a backup's file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BackupName {
    pub(super) id: u64,
    pub(super) interrupted: bool,
}

impl BackupName {
    fn parse(name: &str) -> Option<Self> {
        let number = name.strip_suffix(INTERRUPTED);
        Some(Self { id: number.unwrap_or(name).parse().ok()?, interrupted: number.is_some() })
    }

    pub(super) fn path(self, state_dir: &Path) -> PathBuf {
        folder(state_dir).join(format!("{}{}", self.id, if self.interrupted { INTERRUPTED } else { "" }))
    }
}

pub(super) fn folder(state_dir: &Path) -> PathBuf {
    state_dir.join("backups")
}

/// A past run, with its backup opened.
pub(super) struct PastRun {
    pub(super) backup: BackupFile,
    pub(super) interrupted: bool,
}

impl PastRun {
    pub(super) fn id(&self) -> u64 {
        self.backup.header.id
    }

    /// The id of the last run that the backup covers.
    pub(super) fn last_id(&self) -> u64 {
        self.backup.header.merged_through.unwrap_or(self.id())
    }

    pub(super) fn key(&self) -> &str {
        &self.backup.header.key
    }

    pub(super) fn describe(&self) -> Run {
        let header = &self.backup.header;
        Run {
            id: header.id.to_string(),
            merged_through: header.merged_through.map(|id| id.to_string()),
            time: UNIX_EPOCH.checked_add(Duration::from_secs(header.time)).unwrap_or(UNIX_EPOCH),
            action: header.action.clone(),
            set: header.set.clone(),
            key: header.key.clone(),
            paths: header.files.iter().map(|file| file.path.as_path().to_owned()).collect(),
            size: self.backup.size(),
            interrupted: self.interrupted,
        }
    }

    /// What the backup holds of one file. `None` if the run did not change it.
    pub(super) fn versions_of(&self, path: &Path) -> Result<Option<(&SavedFile, FileHistory)>, Error> {
        let Some(index) = self.backup.index_of(path) else { return Ok(None) };
        let versions = self.backup.versions(index).map_err(cannot("read this backup", &self.backup.path))?;
        Ok(Some((&self.backup.header.files[index], versions)))
    }

    /// The id of the run that first installed the set, if the run left the set installed, even in part.
    pub(super) fn installation(&self) -> Option<u64> {
        let header = &self.backup.header;
        if self.interrupted { header.installation() } else { header.installation_after }
    }
}

/// The names in the folder of backups. A backup is opened only when it is needed.
pub(super) struct History<'a> {
    state_dir: &'a Path,
    /// The project in which hookset runs, with links resolved. Its backups may be from before it was moved there.
    project: Option<&'a Path>,
    /// Oldest first.
    pub(super) names: Vec<BackupName>,
}

impl<'a> History<'a> {
    pub(super) fn list(state_dir: &'a Path) -> Result<Self, Error> {
        let folder = folder(state_dir);
        let listed: io::Result<Vec<_>> = match fs::read_dir(&folder) {
            Err(error) if is_absence(&error) => Ok(Vec::new()),
            entries => entries.and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect()),
        };
        let listed = listed.map_err(cannot("list the backups", &folder))?;
        let mut names: Vec<_> = listed.iter().filter_map(|name| BackupName::parse(name.to_str()?)).collect();
        names.sort_unstable();
        Ok(Self { state_dir, project: None, names })
    }

    pub(super) fn seen_from(self, project: Option<&'a Path>) -> Self {
        Self { project, ..self }
    }

    /// Ids never repeat, because pruning never removes the newest name.
    pub(super) fn next_id(&self) -> u64 {
        self.names.last().map_or(1, |name| name.id.saturating_add(1))
    }

    /// Opens the backup with the id that a user gave.
    pub(super) fn get(&self, id: &str) -> Result<PastRun, Error> {
        let is_it = |name: &&BackupName| id.parse() == Ok(name.id) && !self.is_placeholder(**name);
        let Some(&name) = self.names.iter().find(is_it) else {
            let error = Error::new(ErrorKind::Request, format!("there is no backup {id:?}"));
            return Err(error.with_hint("`hookset backups` lists the runs that can be undone"));
        };
        // The later backups tell where the project is now.
        match self.last(|run| run.id() <= name.id)? {
            Some(run) if run.id() == name.id => Ok(run),
            _ => self.open(name).map_err(cannot("read this backup", &name.path(self.state_dir))),
        }
    }

    /// Whether the file is the empty one that pruning leaves in place of the newest backup, to reserve its id.
    pub(super) fn is_placeholder(&self, name: BackupName) -> bool {
        name.path(self.state_dir).metadata().is_ok_and(|metadata| metadata.len() == 0)
    }

    /// Every readable run. A backup that is already merged into an earlier one, which a crash in pruning can leave
    /// behind, is left out.
    pub(super) fn oldest_first(&self) -> Result<Vec<PastRun>, Error> {
        let mut runs: Vec<PastRun> = self.newest_first().collect::<Result<_, _>>()?;
        runs.reverse();
        let mut last_ids = HashMap::new();
        runs.retain(|run| {
            let last_id = last_ids.entry(run.key().to_owned()).or_insert(0);
            let is_new = run.id() > *last_id;
            *last_id = run.last_id().max(*last_id);
            is_new
        });
        Ok(runs)
    }

    /// Skips a backup that is damaged, of a later format or just pruned, so that one such file does not block all runs.
    pub(super) fn newest_first(&self) -> impl Iterator<Item = Result<PastRun, Error>> {
        use io::ErrorKind::{InvalidData, NotFound, Unsupported};
        let mut projects = ProjectPaths::starting_with(self.project);
        self.names.iter().rev().filter_map(move |&name| match self.open(name) {
            Ok(mut run) => {
                projects.update(&mut run.backup.header);
                Some(Ok(run))
            }
            Err(error) if matches!(error.kind(), InvalidData | NotFound | Unsupported) => None,
            Err(error) => Some(Err(cannot("read this backup", &name.path(self.state_dir))(error))),
        })
    }

    /// The newest run that passes the test.
    pub(super) fn last(&self, test: impl Fn(&PastRun) -> bool) -> Result<Option<PastRun>, Error> {
        self.newest_first().find(|past| past.as_ref().map_or(true, &test)).transpose()
    }

    /// The id of the run that first installed the set with this key, if the set is still installed.
    pub(super) fn installation(&self, key: &str) -> Result<Option<u64>, Error> {
        Ok(self.last(|past| past.backup.header.key == key)?.and_then(|past| past.installation()))
    }

    pub(super) fn open(&self, name: BackupName) -> io::Result<PastRun> {
        Ok(PastRun { backup: BackupFile::open(&name.path(self.state_dir))?, interrupted: name.interrupted })
    }
}
