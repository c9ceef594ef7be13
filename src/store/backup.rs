//! The file that backs up one run: a header, which is one line of JSON, then a body with the files' bytes.
//!
//! This is a stored format: later releases must still read it, so it may only gain optional keys.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

pub(super) const FORMAT: u32 = 1;

/// The first line of a backup.
#[derive(Serialize, Deserialize)]
pub(super) struct BackupHeader {
    pub(super) format: u32,
    pub(super) id: u64,
    /// Seconds since 1970.
    pub(super) time: u64,
    pub(super) action: String,
    pub(super) set: String,
    /// The path of the folder with the set's record.
    pub(super) key: String,
    /// Whether the run undid another run.
    pub(super) restore: bool,
    /// The id of the run that first installed the set, if the set was installed before this run.
    pub(super) installation_before: Option<u64>,
    /// The id of the run that first installed the set, if the set is installed after this run.
    pub(super) installation_after: Option<u64>,
    /// Each file as it was, in the order of the first change to it.
    pub(super) files: Vec<SavedFile>,
    /// Each write and deletion, in order. One file may be written more than once.
    pub(super) changes: Vec<SavedChange>,
    /// The folders that the run creates. Parents come first.
    pub(super) created_folders: Vec<StoredPath>,
    /// The folders that the run removes if they are empty. Parents come last.
    pub(super) removed_folders: Vec<StoredPath>,
    /// If pruning has merged the set's later runs into this backup, the id of the last of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) merged_through: Option<u64>,
    /// Absent in the backups of the first release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) ownership: Option<Ownership>,
    /// Identifies the project's folder, also after a move. Absent for a global set, and if the system has no such id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) project_id: Option<String>,
    /// How many bytes follow the first line.
    pub(super) length: u64,
}

/// Who owned the entries in a run's files. The store only keeps this for a later restore, which cannot tell it from
/// the saved bytes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ownership {
    /// The agents in which the run took over entries of an older installer.
    pub(crate) adopted_in: BTreeSet<String>,
    /// For every other installed set, by name, a hash of each of its commands.
    pub(crate) other_sets: BTreeMap<String, BTreeSet<String>>,
}

impl BackupHeader {
    /// The id of the first install of the installation that this run began, changed or ended.
    pub(super) fn installation(&self) -> Option<u64> {
        self.installation_after.or(self.installation_before)
    }
}

/// The project of the set with this key, which is `<project>/.hookset/<set>` or `<project>/.hookset/.local/<set>`.
/// `None` for a global set.
pub(crate) fn project_of(key: &str) -> Option<&Path> {
    Path::new(key).ancestors().skip(1).take(2).find(|folder| folder.ends_with(".hookset"))?.parent()
}

/// A file as it was before the run.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedFile {
    /// The path with its symbolic links resolved.
    pub(super) path: StoredPath,
    /// `None` if there was no file.
    pub(super) content: Option<SavedContent>,
    /// Whether another program or set changed the file between two of the runs that are merged into this backup.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) edited_between: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct SavedContent {
    pub(super) bytes: BodySpan,
    pub(super) mode: u32,
}

/// One write or deletion.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedChange {
    /// An index into [`BackupHeader::files`].
    pub(super) file: usize,
    /// Where the new version waits until it is renamed. Recovery removes a leftover.
    pub(super) temporary: StoredPath,
    /// `None` for a deletion.
    pub(super) written: Option<Delta>,
}

/// New bytes, as the original's first `head` bytes, then `middle`, then its last `tail` bytes.
///
/// A restore compares a file with these bytes to detect later edits. That is faster than hashing a large file.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Delta {
    head: usize,
    middle: BodySpan,
    tail: usize,
}

/// A range of bytes in the body.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct BodySpan {
    start: u64,
    pub(super) length: u64,
}

/// A path as text, or in the system's own form where it is not Unicode.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum StoredPath {
    Text(String),
    Raw(OsString),
}

impl StoredPath {
    pub(super) fn new(path: &Path) -> Self {
        OsString::from(path).into_string().map_or_else(Self::Raw, Self::Text)
    }

    pub(super) fn as_path(&self) -> &Path {
        match self {
            Self::Text(text) => Path::new(text),
            Self::Raw(raw) => Path::new(raw),
        }
    }
}

/// The body of a backup that is not written yet. It borrows its parts, to avoid copying large files.
#[derive(Default)]
pub(super) struct BackupBody<'a> {
    parts: Vec<&'a [u8]>,
    length: u64,
}

impl<'a> BackupBody<'a> {
    pub(super) fn length(&self) -> u64 {
        self.length
    }

    pub(super) fn add(&mut self, bytes: &'a [u8]) -> BodySpan {
        let span = BodySpan { start: self.length, length: bytes.len() as u64 };
        self.parts.push(bytes);
        self.length += span.length;
        span
    }

    /// Adds the part of `new` that differs from `original`.
    pub(super) fn add_difference(&mut self, original: &[u8], new: &'a [u8]) -> Delta {
        // Comparing whole blocks is much faster than comparing bytes, and stores at most two blocks too many.
        const BLOCK: usize = 256;
        fn shared<'b>(pairs: impl Iterator<Item = (&'b [u8], &'b [u8])>) -> usize {
            pairs.take_while(|(old, new)| old == new).count() * BLOCK
        }
        let head = shared(original.chunks_exact(BLOCK).zip(new.chunks_exact(BLOCK)));
        let tail = shared(original[head..].rchunks_exact(BLOCK).zip(new[head..].rchunks_exact(BLOCK)));
        Delta { head, middle: self.add(&new[head..new.len() - tail]), tail }
    }

    pub(super) fn write(&self, header: &BackupHeader, file: &File) -> io::Result<()> {
        let mut writer = BufWriter::new(file);
        serde_json::to_writer(&mut writer, header)?;
        writer.write_all(b"\n")?;
        self.parts.iter().try_for_each(|part| writer.write_all(part))?;
        writer.flush()
    }
}

/// A backup on disk. Only its header is in memory.
pub(super) struct BackupFile {
    pub(super) header: BackupHeader,
    pub(super) path: PathBuf,
    body_start: u64,
    modified: SystemTime,
    indexes: OnceCell<HeaderIndexes>,
}

/// Positions in the header's lists of files and changes.
struct HeaderIndexes {
    files_by_path: HashMap<PathBuf, usize>,
    changes_by_file: Vec<Vec<usize>>,
}

/// Every version that one file had during a run. `None` means that the file did not exist.
pub(super) struct FileHistory {
    pub(super) before: Option<Vec<u8>>,
    pub(super) written: Vec<Option<Vec<u8>>>,
}

impl BackupFile {
    /// Fails with `InvalidData` for a damaged file and `Unsupported` for a later format.
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct FormatOnly {
            format: u32,
        }
        let file = File::open(path)?;
        let mut line = Vec::new();
        let body_start = BufReader::new(&file).read_until(b'\n', &mut line)? as u64;
        if serde_json::from_slice::<FormatOnly>(&line).map_err(|_| damaged())?.format > FORMAT {
            return Err(io::Error::new(io::ErrorKind::Unsupported, "a later release of hookset wrote it"));
        }
        let header: BackupHeader = serde_json::from_slice(&line).map_err(|_| damaged())?;
        let metadata = file.metadata()?;
        if !line.ends_with(b"\n") || metadata.len().checked_sub(body_start) != Some(header.length) {
            return Err(damaged());
        }
        Ok(Self { header, path: path.to_owned(), body_start, modified: metadata.modified()?, indexes: OnceCell::new() })
    }

    /// Reads only the header's `key`, which comes before its long lists. `None` if the file is damaged.
    pub(super) fn key_of(path: &Path) -> Option<String> {
        #[derive(Deserialize)]
        struct Start {
            key: String,
        }
        let mut bytes = vec![0; 8192];
        let length = File::open(path).ok()?.read(&mut bytes).ok()?;
        bytes.truncate(memchr::memmem::find(&bytes[..length], br#","restore":"#)?);
        bytes.push(b'}');
        serde_json::from_slice(&bytes).ok().map(|Start { key }| key)
    }

    fn indexes(&self) -> &HeaderIndexes {
        self.indexes.get_or_init(|| {
            let BackupHeader { files, changes, .. } = &self.header;
            let mut changes_by_file = vec![Vec::new(); files.len()];
            for (index, change) in changes.iter().enumerate() {
                if let Some(of_file) = changes_by_file.get_mut(change.file) {
                    of_file.push(index);
                }
            }
            let files_by_path = files.iter().map(|file| file.path.as_path().to_owned()).zip(0..).collect();
            HeaderIndexes { files_by_path, changes_by_file }
        })
    }

    /// The index in the header of the file with this path.
    pub(super) fn index_of(&self, path: &Path) -> Option<usize> {
        self.indexes().files_by_path.get(path).copied()
    }

    /// The changes to the file with this index, each with its position among all changes.
    pub(super) fn changes_to(&self, file: usize) -> impl Iterator<Item = (usize, &SavedChange)> {
        self.indexes().changes_by_file[file].iter().map(|index| (*index, &self.header.changes[*index]))
    }

    /// The size of the backup's file, in bytes.
    pub(super) fn size(&self) -> u64 {
        self.body_start + self.header.length
    }

    /// Reads the versions of the file with this index in the header.
    pub(super) fn versions(&self, file: usize) -> io::Result<FileHistory> {
        let before = self.header.files[file].content.map(|content| self.read(content.bytes)).transpose()?;
        let original = before.as_deref().unwrap_or_default();
        let rebuild = |Delta { head, middle, tail }| {
            let head = original.get(..head).ok_or_else(damaged)?;
            let tail = &original[original.len().checked_sub(tail).ok_or_else(damaged)?..];
            Ok([head, &self.read(middle)?, tail].concat())
        };
        let written = self
            .changes_to(file)
            .map(|(_, change)| change.written.map(rebuild).transpose())
            .collect::<io::Result<_>>()?;
        Ok(FileHistory { before, written })
    }

    fn read(&self, span: BodySpan) -> io::Result<Vec<u8>> {
        let mut file = File::open(&self.path)?;
        let metadata = file.metadata()?;
        if (metadata.len(), metadata.modified()?) != (self.size(), self.modified) {
            return Err(io::Error::other("another run of hookset has just pruned it"));
        }
        file.seek(SeekFrom::Start(self.body_start.saturating_add(span.start)))?;
        let mut bytes = Vec::new();
        if file.take(span.length).read_to_end(&mut bytes)? as u64 == span.length { Ok(bytes) } else { Err(damaged()) }
    }
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "it is damaged")
}
