//! Tells a folder again after it was renamed or moved.

use std::path::Path;
use std::time::UNIX_EPOCH;

/// A text that stays the same while the folder stays on its file system. `None` if that keeps no time of creation.
///
/// The inode alone would not do, because a new folder often gets that of one which was just deleted.
pub(crate) fn folder_id(folder: &Path) -> Option<String> {
    let metadata = folder.metadata().ok()?;
    let created = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok().filter(|age| !age.is_zero())?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Some(format!("{}-{inode}", created.as_nanos()))
}
