//! Every change to a user's files goes through this module, which locks, backs up and replaces them atomically.
//! It treats files as bytes, and knows nothing about hooks.
//!
//! A *run* is one command that writes, such as an install. The state folder holds the file `lock`, and one backup
//! per past run in `backups/`. While a run is writing, its backup is named `pending`. After a crash, the next run
//! reads that file to finish or clean up.

mod agent_lock;
mod apply;
mod backup;
mod binary;
mod disk;
mod history;
mod lock;
mod missing;
mod moved;
mod prune;
mod recover;
mod snapshot;
mod summary;
#[cfg(test)]
mod tests;
mod transaction;
mod undo;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub(crate) use agent_lock::AgentLock;
pub(crate) use backup::{Ownership, project_of};
pub(crate) use binary::Binary;
pub(crate) use history::{keys, last_version, runs, saved_bytes, saved_files};
pub(crate) use prune::{Retention, prunable};
pub(crate) use snapshot::Snapshot;
pub(crate) use undo::{Undo, UndoSteps, first_install, last_run, remove_emptied};

use crate::error::Error;

/// How long to wait for another run to release the lock.
const DEFAULT_WAIT: Duration = Duration::from_secs(30);
/// The name of the backup of the run that is writing now, or that crashed.
const PENDING: &str = "pending";

/// The locked state folder. No other run can write until this value is dropped.
pub(crate) struct Store {
    state_dir: PathBuf,
    _lock: lock::StoreLock,
}

impl Store {
    /// Waits for other runs to finish, then finishes or cleans up a run that crashed.
    pub(crate) fn lock(state_dir: &Path) -> Result<Self, Error> {
        Self::lock_within(state_dir, DEFAULT_WAIT)
    }

    pub(crate) fn lock_within(state_dir: &Path, wait: Duration) -> Result<Self, Error> {
        let store = Self { state_dir: state_dir.to_owned(), _lock: lock::StoreLock::take(state_dir, wait)? };
        recover::recover(state_dir, recover::Aftermath::Crashed)?;
        Ok(store)
    }

    /// Whether a run has begun to write and not finished: it crashed, or it is still running.
    pub(crate) fn interrupted(state_dir: &Path) -> bool {
        state_dir.join(PENDING).exists()
    }
}

/// How [`Store::apply`] ended.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Applied {
    /// Every step was taken, and `backup` is the run's id.
    Done { backup: String },
    /// Another program changed something that the plan had read. Plan again.
    Stale,
}

/// The description of a run that is stored in its backup.
#[derive(Clone, Debug)]
pub(crate) struct Label {
    /// The command, such as `install`.
    pub(crate) action: String,
    pub(crate) set: String,
    /// The path of the folder with the set's record, which identifies the set, its scope and its project.
    pub(crate) key: String,
    pub(crate) role: Role,
    pub(crate) ownership: Ownership,
    pub(crate) time: SystemTime,
}

/// Whether a run begins, continues or ends an installation: the time from a set's first install to its uninstall.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The set was not installed before.
    Install,
    /// The set is installed both before and afterwards.
    Change,
    /// The set is wholly gone afterwards.
    Uninstall,
    /// Goes back to an earlier state, in which the set was installed by the given run, or not at all.
    Restore { installation: Option<u64> },
}

/// A past run, as the list of backups shows it.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub(crate) id: String,
    /// The last of the set's later runs that pruning has merged into this backup.
    pub(crate) merged_through: Option<String>,
    pub(crate) time: SystemTime,
    pub(crate) action: String,
    pub(crate) set: String,
    /// As in [`Label::key`].
    pub(crate) key: String,
    pub(crate) paths: Vec<PathBuf>,
    /// The size of the backup, in bytes.
    pub(crate) size: u64,
    /// The run ended after changing only some of its files.
    pub(crate) interrupted: bool,
}
