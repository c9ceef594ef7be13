//! File operations that differ between operating systems.

#[cfg(any(windows, target_os = "macos"))]
#[cfg_attr(windows, path = "access_list_windows.rs")]
#[cfg_attr(target_os = "macos", path = "access_list_macos.rs")]
mod access_list;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;
mod new_file;

use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

pub(crate) use native::{
    Access, can_replace, can_write_in, is_below_file, is_executable, is_link_loop, is_locked, open_without_blocking,
    rename_over, replace_program, retry_while_busy, special_kind, sync_folder, why_not_replaceable,
};
pub(crate) use new_file::NewFile;

use super::Os;

/// An absolute path as the file system spells it, if that ignores letter case. Links are not resolved, and the part
/// that does not exist stays as it is.
pub(crate) fn stored_spelling(path: PathBuf) -> PathBuf {
    if Os::CURRENT == Os::Linux || !path.is_absolute() {
        return path;
    }
    let mut spelled = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Prefix(prefix) if matches!(prefix.kind(), Prefix::Disk(_)) => {
                spelled.push(prefix.as_os_str().to_ascii_uppercase());
            }
            _ => spelled.push(component),
        }
        if matches!(component, Component::Normal(_))
            && spelled.symlink_metadata().is_ok_and(|metadata| !metadata.is_symlink())
            && let Some(name) = spelled.canonicalize().ok().as_deref().and_then(Path::file_name)
        {
            spelled.set_file_name(name);
        }
    }
    spelled
}

/// Creates a file that must not exist yet, so it never writes through a link.
pub(crate) fn create_new(path: &Path, kind: NewFile) -> io::Result<File> {
    let file = native::create_options(kind).write(true).create_new(true).open(path)?;
    if let NewFile::WithMode(mode) = kind {
        native::set_mode(&file, mode)?;
    }
    Ok(file)
}

/// Opens a file for reading and writing, and creates it for the user alone if it is missing.
pub(crate) fn open_private(path: &Path) -> io::Result<File> {
    let mut options = native::create_options(NewFile::Private { executable: false });
    options.read(true).write(true).create(true).open(path)
}

/// Creates a folder and its missing parents for the user alone, and syncs them so that they survive a crash.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    let missing = path.ancestors().take_while(|folder| !folder.exists()).count();
    if missing > 0 {
        native::private_folder_builder().recursive(true).create(path)?;
    }
    path.ancestors().skip(1).take(missing).try_for_each(sync_folder)
}

/// Asks the system to start writing a file's data to disk, without waiting, so that the syncs of several files overlap.
pub(crate) fn start_writeback(file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
    #[cfg(not(target_os = "linux"))]
    let _ = file;
}

/// Copies the access list, and the extended attributes as far as the system lets this user. Linux keeps its access
/// lists among those.
pub(crate) fn copy_attributes(from: &Path, to: &File) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{XattrFlags, fsetxattr, getxattr, listxattr};
        const MAX_BYTES: usize = 64 << 10;
        let mut names = [0; 4096];
        let length = listxattr(from, &mut names[..]).unwrap_or(0);
        for name in names[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
            let mut value = vec![0; MAX_BYTES];
            let _ = getxattr(from, name, &mut value[..])
                .and_then(|length| fsetxattr(to, name, &value[..length], XattrFlags::empty()));
        }
    }
    #[cfg(any(windows, target_os = "macos"))]
    access_list::copy(from, to)?;
    #[cfg(not(any(windows, target_os = "linux", target_os = "macos")))]
    let _ = (from, to);
    Ok(())
}
