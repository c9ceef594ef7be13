//! Lists, reads and prunes the backups of past runs.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Installer;
use super::transact::real_project;
use crate::error::{Error, ErrorKind};
use crate::files::Source;
use crate::store::{self, Retention, Run, Snapshot, Store};

/// One past run, which can be undone.
#[derive(Clone, Debug, Serialize)]
pub struct Backup {
    id: String,
    time: String,
    action: String,
    set: String,
    #[serde(serialize_with = "crate::report::paths")]
    files: Vec<PathBuf>,
    interrupted: bool,
    size: u64,
    merged_through: Option<String>,
}

impl Backup {
    fn of(run: Run) -> Self {
        let Run { id, merged_through, action, set, paths, size, interrupted, .. } = run;
        let time = humantime::format_rfc3339_seconds(run.time).to_string();
        Self { id, time, action, set, files: paths, interrupted, size, merged_through }
    }

    /// What [`Installer::restore`] takes.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// When it ran, in RFC 3339.
    pub fn time(&self) -> &str {
        &self.time
    }

    /// What the run did, such as `install` or `upgrade`.
    pub fn action(&self) -> &str {
        &self.action
    }

    /// The set's name.
    pub fn set(&self) -> &str {
        &self.set
    }

    /// The files that it changed.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Whether it ended after changing only some of them.
    pub fn interrupted(&self) -> bool {
        self.interrupted
    }

    /// The size of the backup, in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// If pruning has merged the set's runs up to some id into this backup, that id. They can only be undone together.
    pub fn merged_through(&self) -> Option<&str> {
        self.merged_through.as_deref()
    }
}

/// One file in a backup.
#[derive(Clone, Debug, Serialize)]
pub struct BackupEntry {
    #[serde(serialize_with = "crate::report::path")]
    path: PathBuf,
    size: Option<u64>,
}

impl BackupEntry {
    /// Where the file is, with symbolic links resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its size in bytes before the run. `None` if the run created it.
    pub fn size(&self) -> Option<u64> {
        self.size
    }
}

impl Installer {
    /// The past runs that still have a backup, the newest first.
    pub fn backups(&self) -> Result<Vec<Backup>, Error> {
        Ok(store::runs(&self.env.state_dir())?.into_iter().map(Backup::of).collect())
    }

    /// The files that one run changed.
    pub fn backup_files(&self, id: &str) -> Result<Vec<BackupEntry>, Error> {
        let files = store::saved_files(&self.env.state_dir(), id)?;
        Ok(files.into_iter().map(|(path, size)| BackupEntry { path, size }).collect())
    }

    /// A file as it was before one run. `file` is its path, or an end of the path that fits only one of the run's files.
    pub fn backup_content(&self, id: &str, file: impl AsRef<Path>) -> Result<(BackupEntry, Vec<u8>), Error> {
        let (file, mut entries) = (file.as_ref(), self.backup_files(id)?);
        let real_path = Snapshot::new().resolve(&self.env.absolute(file));
        if entries.iter().any(|entry| entry.path == real_path) {
            entries.retain(|entry| entry.path == real_path);
        } else {
            entries.retain(|entry| entry.path.ends_with(file));
        }
        let cause = match entries.as_slice() {
            [entry] => match store::saved_bytes(&self.env.state_dir(), id, &entry.path)? {
                Some(bytes) => return Ok((entry.clone(), bytes)),
                None => format!("this file did not exist before run {id}"),
            },
            [] => format!("run {id} did not change this file"),
            _ => format!("run {id} changed several files whose paths end like this"),
        };
        let hint = format!("`hookset backups {id}` lists the run's files");
        Err(Error::new(ErrorKind::Request, cause).in_file(file).with_hint(hint))
    }

    /// Deletes every backup that no installed set needs, in all projects, and returns those.
    ///
    /// Each installed set keeps the files from before its first install. This cannot be undone.
    pub fn prune_backups(&self) -> Result<Vec<Backup>, Error> {
        let state = self.env.state_dir();
        let project = real_project(&self.workspace(&Snapshot::new()));
        // Taking the lock would create the state folder.
        let removed = if self.dry_run || !state.exists() {
            store::prunable(&state, &project)?
        } else {
            Store::lock(&state)?.prune(Retention::InstalledSets, Some(&project))?
        };
        Ok(removed.into_iter().map(Backup::of).collect())
    }
}
