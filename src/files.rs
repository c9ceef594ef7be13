//! The interface between planning and the file system: [`Source`] for reading and [`Step`] for writing. This module
//! does no I/O itself, so a plan can be made and shown without changing anything.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

/// The size limit for every file that hookset reads or writes.
pub(crate) const MAX_FILE_MIB: usize = 16;
pub(crate) const MAX_FILE_BYTES: usize = MAX_FILE_MIB << 20;

/// The mode of a file that only its owner may read.
pub(crate) const PRIVATE: u32 = 0o600;

/// Whether a mode keeps some users from reading the file.
pub(crate) fn is_private(mode: u32) -> bool {
    mode & 0o044 != 0o044
}

/// A read-only view of the file system.
pub(crate) trait Source {
    fn read(&self, path: &Path) -> FileState;

    /// The sorted names in a folder. Empty if the folder does not exist.
    fn list(&self, folder: &Path) -> Vec<String>;

    /// What kind of thing is at the path, following symbolic links. The content is not read.
    fn probe(&self, path: &Path) -> Probe;

    /// Whether this user may create a file at the path, including any missing folders.
    fn can_create(&self, path: &Path) -> bool;

    /// Why a new version cannot be renamed over this file, though it is writable: it is mounted, has a hard link or
    /// is locked.
    fn why_not_replaceable(&self, path: &Path) -> Option<&'static str>;

    /// Whether another program keeps the file from being replaced or deleted, as one that has it open can on Windows.
    fn is_locked(&self, path: &Path) -> bool;

    /// The path with symbolic links resolved as far as it exists. A last link is resolved even with no target.
    fn resolve(&self, path: &Path) -> PathBuf;
}

/// The result of reading a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum FileState {
    Absent,
    File(File),
    /// Something is there but cannot be read, for this reason: a FIFO, a device, a folder, a loop of links, a file that
    /// is too large, or a lack of permission.
    Unusable(String),
}

/// The content and permissions of a regular file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct File {
    pub bytes: Arc<Vec<u8>>,
    pub executable: bool,
    /// False if the file has no write bit, or it or its folder cannot be written.
    pub writable: bool,
    /// Whether the mode keeps some users from reading the file.
    pub private: bool,
}

/// What kind of thing is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Probe {
    Absent,
    Folder,
    File { executable: bool },
    Other,
}

/// One change to the file system. Steps are applied in order, and two of them may name the same path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// Writes a file and creates its missing folders. If the path is a symbolic link, its target is written.
    Write {
        path: PathBuf,
        bytes: Arc<Vec<u8>>,
        /// `None` keeps the file's current mode.
        executable: Option<bool>,
        /// The permission bits of a new file. An existing file loses those for group and others that are not among
        /// them. `None` leaves a new file's bits to the umask.
        mode: Option<u32>,
    },
    Delete {
        path: PathBuf,
    },
    /// Removes a folder if it is empty.
    RemoveFolder {
        path: PathBuf,
    },
}

impl Step {
    pub(crate) fn path(&self) -> &Path {
        let (Self::Write { path, .. } | Self::Delete { path } | Self::RemoveFolder { path }) = self;
        path
    }
}

/// The SHA-256 hash of the bytes, in lowercase hexadecimal.
pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> String {
    let digits = Sha256::digest(bytes).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

/// Whether the deletions among `steps` make room for a file at a path that cannot hold one now: they delete a file that
/// is in the place of one of its folders, or all files of a folder that is in its own place.
pub(crate) fn makes_room(steps: &[Step], path: &Path, source: &dyn Source) -> bool {
    let is_deleted =
        |path: &Path| steps.iter().any(|step| matches!(step, Step::Delete { path: deleted } if deleted == path));
    if source.probe(path) != Probe::Folder {
        return path.ancestors().skip(1).any(is_deleted);
    }
    let is_link = path
        .parent()
        .zip(path.file_name())
        .is_none_or(|(folder, name)| source.resolve(path) != source.resolve(folder).join(name));
    let is_gone = |inside: PathBuf| is_deleted(&inside) || makes_room(steps, &inside, source);
    let names = source.list(path);
    !is_link && !names.is_empty() && names.iter().map(|name| path.join(name)).all(is_gone)
}

/// A relative path with `/` between its names, on any system.
pub(crate) fn with_slashes(relative: &Path) -> String {
    relative.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/")
}
