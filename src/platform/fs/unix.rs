//! File modes, owners and syncing on Unix.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::OFlags;
use rustix::io::Errno;

use super::new_file::NewFile;

/// A file's mode and owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Access {
    mode: u32,
    user: u32,
    group: u32,
}

impl Access {
    pub(crate) fn of(metadata: &Metadata) -> Self {
        Self { mode: metadata.mode() & 0o7777, user: metadata.uid(), group: metadata.gid() }
    }

    pub(crate) fn mode(self) -> u32 {
        self.mode
    }

    /// Makes the file executable for everyone who may read it, or for nobody. A file that already has an execute
    /// bit, or already has none, keeps its mode.
    pub(crate) fn with_executable(self, executable: bool) -> Self {
        let mode = match (self.mode & 0o111 != 0, executable) {
            (false, true) => self.mode | ((self.mode & 0o444) >> 2),
            (true, false) => self.mode & !0o111,
            _ => self.mode,
        };
        Self { mode, ..self }
    }

    /// Takes from group and others every permission that `mode` does not give them.
    pub(crate) fn no_more_open_than(self, mode: u32) -> Self {
        Self { mode: self.mode & (mode | !0o077), ..self }
    }

    /// Sets this mode and owner on an open file.
    pub(crate) fn give_to(self, file: &File) -> io::Result<()> {
        let present = Self::of(&file.metadata()?);
        // A change of owner clears the set-id bits, so it comes first.
        if (present.user, present.group) != (self.user, self.group) {
            fchown(file, Some(self.user), Some(self.group))?;
        }
        if present.mode != self.mode {
            file.set_permissions(Permissions::from_mode(self.mode))?;
        }
        Ok(())
    }
}

pub(super) fn create_options(kind: NewFile) -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(match kind {
        NewFile::Shared { executable: true } => 0o777,
        NewFile::Shared { executable: false } => 0o666,
        NewFile::Private { executable: true } => 0o700,
        NewFile::Private { executable: false } => 0o600,
        NewFile::WithMode(mode) => mode & 0o777,
    });
    options
}

pub(super) fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    match file.set_permissions(Permissions::from_mode(mode & 0o777)) {
        // A file system without modes, such as FAT, refuses this. The file was created with no more than these bits.
        Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::PERM | Errno::NOTSUP)) => Ok(()),
        result => result,
    }
}

pub(super) fn private_folder_builder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700);
    builder
}

/// Opens for reading, and returns at once even if a FIFO has just taken the file's place.
pub(crate) fn open_without_blocking(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed()).open(path)
}

pub(crate) fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o111 != 0
}

pub(crate) fn is_link_loop(error: &io::Error) -> bool {
    Errno::from_io_error(error) == Some(Errno::LOOP)
}

/// The word, in a message, for something that is neither a file nor a folder.
pub(crate) fn special_kind(metadata: &Metadata) -> &'static str {
    match metadata.file_type() {
        kind if kind.is_fifo() => "FIFO",
        kind if kind.is_socket() => "socket",
        _ => "device",
    }
}

/// Whether a new file with the same mode and owner may be renamed over this one. `path` must not be a link.
pub(crate) fn can_replace(path: &Path, metadata: &Metadata) -> bool {
    let user = rustix::process::geteuid();
    let permitted = if user.is_root() {
        metadata.mode() & 0o222 != 0
    } else {
        // Only root can give the new file to another owner.
        metadata.uid() == user.as_raw() && metadata.mode() & 0o200 != 0 && can_give_group(path, metadata.gid())
    };
    permitted && path.parent().is_some_and(can_write_in)
}

/// Whether an error means that a file is in the place of one of the path's folders.
pub(crate) fn is_below_file(_: &Path, error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotADirectory
}

/// Always false: a file can be replaced or deleted while another program has it open.
pub(crate) fn is_locked(_: &Path) -> bool {
    false
}

/// Renames `new` over the file at `path`, if there is one.
pub(crate) fn rename_over(new: &Path, path: &Path) -> io::Result<()> {
    std::fs::rename(new, path)
}

/// Makes a rename or a removal once, since no reader can be in its way.
pub(crate) fn retry_while_busy(change: impl Fn() -> io::Result<()>) -> io::Result<()> {
    change()
}

/// Renames `new` over a program that may be running.
pub(crate) fn replace_program(new: &Path, program: &Path) -> io::Result<()> {
    fs_err::rename(new, program)
}

/// Why renaming a new version over this file would fail, or would leave another name of it with the old content.
pub(crate) fn why_not_replaceable(path: &Path) -> Option<&'static str> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
        let status = statx(CWD, path, AtFlags::empty(), StatxFlags::empty());
        if status.is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT)) {
            return Some("this file is a mount point, so it cannot be replaced safely");
        }
    }
    let has_hard_link = path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.nlink() > 1);
    has_hard_link.then_some("this file has another hard link, which would keep the old content")
}

/// Whether the group is one of the user's, or the one that a new file beside `path` gets from its folder.
fn can_give_group(path: &Path, group: u32) -> bool {
    const SET_GROUP: u32 = 0o2000;
    let is_inherited_from =
        |folder: Metadata| folder.gid() == group && (folder.mode() & SET_GROUP != 0 || !cfg!(target_os = "linux"));
    rustix::process::getegid().as_raw() == group
        || rustix::process::getgroups().is_ok_and(|groups| groups.iter().any(|own| own.as_raw() == group))
        || path.parent().is_some_and(|folder| folder.metadata().is_ok_and(is_inherited_from))
}

pub(crate) fn can_write_in(folder: &Path) -> bool {
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok()
}

/// Writes a folder to disk, so that files created or renamed in it survive a crash.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    match File::open(path)?.sync_all() {
        // Some network and user-space file systems have no such operation.
        Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::INVAL | Errno::NOTSUP)) => Ok(()),
        result => result,
    }
}
