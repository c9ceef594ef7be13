//! Remembers since when the folder of a project has been missing.
//!
//! The project may have been moved, or be on a disk that is not mounted, so its backups are kept for some time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::disk::cannot;
use crate::error::Error;

/// In the state folder: a JSON object with the seconds since 1970 at which each project was first found missing.
const FILE: &str = "missing-projects";
const KEPT_SECONDS: u64 = 90 * 24 * 60 * 60;
/// A machine that installs into temporary folders leaves many more.
const MOST_PROJECTS: usize = 100;

/// Those of the `missing` projects whose backups are still to be kept. It notes the time for each that is new.
pub(super) fn still_kept(
    state_dir: &Path,
    missing: BTreeSet<&Path>,
    now: SystemTime,
) -> Result<HashSet<PathBuf>, Error> {
    let (path, now) = (state_dir.join(FILE), now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs());
    // If a crash has damaged the file, the times start again.
    let known: BTreeMap<PathBuf, u64> =
        fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let since = |project: &Path| known.get(project).copied().unwrap_or(now);
    let mut kept: Vec<_> = missing.into_iter().map(|project| (project.to_owned(), since(project))).collect();
    kept.retain(|(_, since)| now.saturating_sub(*since) < KEPT_SECONDS);
    kept.sort_by_key(|(_, since)| Reverse(*since));
    let kept: BTreeMap<_, _> = kept.into_iter().take(MOST_PROJECTS).collect();
    if kept != known {
        let write = || fs::write(&path, serde_json::to_vec(&kept)?);
        write().map_err(cannot("write this file", &path))?;
    }
    Ok(kept.into_keys().collect())
}
