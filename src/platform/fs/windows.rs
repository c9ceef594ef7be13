//! The Windows versions of the file operations that need modes, owners or syncing on Unix.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{ERROR_CANT_RESOLVE_FILENAME, ERROR_SHARING_VIOLATION, GENERIC_WRITE};
use windows_sys::Win32::Storage::FileSystem::{BY_HANDLE_FILE_INFORMATION, DELETE, GetFileInformationByHandle};

use super::new_file::NewFile;

/// Windows has no mode. A new file takes its access list from its folder, or from the file that it replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Access;

impl Access {
    pub(crate) fn of(_: &Metadata) -> Self {
        Self
    }

    pub(crate) fn mode(self) -> u32 {
        0o777
    }

    pub(crate) fn with_executable(self, _: bool) -> Self {
        self
    }

    pub(crate) fn no_more_open_than(self, _: u32) -> Self {
        self
    }

    pub(crate) fn give_to(self, _: &File) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn create_options(kind: NewFile) -> OpenOptions {
    if let NewFile::Shared { executable: _unused } | NewFile::Private { executable: _unused } = kind {}
    OpenOptions::new()
}

pub(super) fn set_mode(_: &File, _: u32) -> io::Result<()> {
    Ok(())
}

pub(super) fn private_folder_builder() -> DirBuilder {
    DirBuilder::new()
}

pub(crate) fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Windows has no execute bit, and a shell can run any file.
pub(crate) fn is_executable(_: &Metadata) -> bool {
    true
}

pub(crate) fn is_link_loop(error: &io::Error) -> bool {
    has_code(error, ERROR_CANT_RESOLVE_FILENAME)
}

fn has_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}

/// Whether an error means that a file is in the place of one of the path's folders. Windows says only "not found".
pub(crate) fn is_below_file(path: &Path, error: &io::Error) -> bool {
    let nearest = || path.ancestors().skip(1).find_map(|above| above.metadata().ok());
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
        && nearest().is_some_and(|metadata| metadata.is_file())
}

/// Whether the file is a running program, or another program has it open and allows nobody to replace or delete it.
pub(crate) fn is_locked(path: &Path) -> bool {
    let opened = OpenOptions::new().access_mode(DELETE | GENERIC_WRITE).open(path);
    opened.is_err_and(|error| has_code(&error, ERROR_SHARING_VIOLATION))
}

/// Renames `new` over the file at `path`, if there is one.
pub(crate) fn rename_over(new: &Path, path: &Path) -> io::Result<()> {
    retry_while_busy(|| std::fs::rename(new, path))
}

/// Repeats a rename or a removal for some seconds. It can fail while another program, such as a virus scanner or
/// another hookset, reads the file or lists the folder.
pub(crate) fn retry_while_busy(change: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let deadline = Instant::now() + Duration::from_secs(5);
    let is_busy =
        |error: &io::Error| error.kind() == io::ErrorKind::PermissionDenied || has_code(error, ERROR_SHARING_VIOLATION);
    loop {
        match change() {
            Err(error) if is_busy(&error) && Instant::now() < deadline => std::thread::sleep(Duration::from_millis(5)),
            Err(error) if has_code(&error, ERROR_SHARING_VIOLATION) => {
                return Err(io::Error::new(io::ErrorKind::ResourceBusy, error));
            }
            result => return result,
        }
    }
}

/// Renames `new` over a program that may be running.
///
/// A running program can be renamed but not replaced. It moves into the folder `replaced`, which a later call empties.
pub(crate) fn replace_program(new: &Path, program: &Path) -> io::Result<()> {
    let folder = program.with_file_name("replaced");
    for old in std::fs::read_dir(&folder).into_iter().flatten().flatten() {
        // This fails for one that is still running.
        _ = std::fs::remove_file(old.path());
    }
    if std::fs::rename(new, program).is_ok() {
        return Ok(());
    }
    fs_err::create_dir_all(&folder)?;
    let aside = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path().keep()?;
    fs_err::rename(program, &aside)?;
    fs_err::rename(new, program).inspect_err(|_| _ = std::fs::rename(&aside, program))
}

pub(crate) fn special_kind(_: &Metadata) -> &'static str {
    "device"
}

pub(crate) fn can_replace(_: &Path, metadata: &Metadata) -> bool {
    !metadata.permissions().readonly()
}

/// Why renaming a new version over this file would fail, or would leave another name of it with the old content.
pub(crate) fn why_not_replaceable(path: &Path) -> Option<&'static str> {
    if is_locked(path) {
        return Some("this file is open in another program, so it cannot be replaced");
    }
    has_hard_link(path).then_some("this file has another hard link, which would keep the old content")
}

#[allow(unsafe_code, reason = "the standard library does not count hard links")]
fn has_hard_link(path: &Path) -> bool {
    // Asking for no access works whatever other programs share. A folder does not open.
    let Ok(file) = OpenOptions::new().access_mode(0).open(path) else { return false };
    let mut about = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open while it is borrowed, and the call writes only to `about`.
    let is_known = unsafe { GetFileInformationByHandle(file.as_raw_handle(), &raw mut about) } != 0;
    is_known && about.nNumberOfLinks > 1
}

/// Always true: a folder's read-only attribute does not prevent writing, so only the write itself can fail.
pub(crate) fn can_write_in(_: &Path) -> bool {
    true
}

/// Does nothing: NTFS has a journal for folders, and a folder cannot be opened as a file.
pub(crate) fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}
