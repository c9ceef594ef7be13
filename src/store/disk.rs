//! Small file operations that the store's modules share.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use crate::error::{Error, ErrorKind};
use crate::platform::fs::{Access, is_locked, open_without_blocking, retry_while_busy};

/// How many bytes of a file are in memory at once while it is compared.
const COMPARE_CHUNK: usize = 64 << 10;

/// Turns an I/O error into "cannot `verb`: cause", with the path and a hint that fits the cause.
pub(super) fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> Error + 'a {
    move |error| {
        let hint = match error.kind() {
            _ if is_locked(path) => "close the program that has it open, then run this again",
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "free some disk space, then run this again",
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                "make it and its folder writable, then run this again"
            }
            _ => "remove the cause, then run this again",
        };
        Error::new(ErrorKind::Io, format!("cannot {verb}: {error}")).in_file(path).with_hint(hint).with_source(error)
    }
}

/// Whether the error means that nothing is at the path.
pub(super) fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

pub(super) fn remove_if_present(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if is_absence(&error) { Ok(()) } else { Err(error) })
}

/// Removes an empty folder, and says whether it did. Anything else at the path stays.
pub(super) fn remove_if_empty(folder: &Path) -> io::Result<bool> {
    match retry_while_busy(|| fs::remove_dir(folder)) {
        Ok(()) => Ok(true),
        Err(error) if is_absence(&error) => Ok(false),
        Err(error) => match error.kind() {
            // The last three mean that this user may not remove the folder, as with a mount point.
            io::ErrorKind::DirectoryNotEmpty
            | io::ErrorKind::AlreadyExists
            | io::ErrorKind::ResourceBusy
            | io::ErrorKind::PermissionDenied
            | io::ErrorKind::ReadOnlyFilesystem => Ok(false),
            _ => Err(error),
        },
    }
}

/// Creates the missing folders above a path, and removes a folder at the path if there is no file in it at any depth.
pub(super) fn make_room(path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        fs::read_dir(path)?.try_for_each(|entry| make_room(&entry?.path()))?;
        return retry_while_busy(|| fs::remove_dir(path));
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Whether the path holds exactly these bytes (`None`: nothing or a folder is there), with this mode and owner if given.
pub(super) fn holds(path: &Path, bytes: Option<&[u8]>, access: Option<Access>) -> io::Result<bool> {
    let Some(mut expected) = bytes else {
        return fs::metadata(path)
            .map(|metadata| metadata.is_dir())
            .or_else(|error| if is_absence(&error) { Ok(true) } else { Err(error) });
    };
    let file = match open_without_blocking(path) {
        Err(error) if is_absence(&error) => return Ok(false),
        opened => opened?,
    };
    let metadata = file.metadata()?;
    if !metadata.is_file() || access.is_some_and(|access| access != Access::of(&metadata)) {
        return Ok(false);
    }
    let mut reader = BufReader::with_capacity(COMPARE_CHUNK.min(expected.len() + 1), file);
    loop {
        let chunk = reader.fill_buf()?;
        let length = chunk.len();
        match expected.strip_prefix(chunk) {
            Some(rest) if length > 0 => expected = rest,
            rest => return Ok(rest.is_some_and(<[u8]>::is_empty)),
        }
        reader.consume(length);
    }
}
