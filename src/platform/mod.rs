//! All that differs between operating systems.

mod folder_id;
pub(crate) mod fs;
pub(crate) mod process;

use std::ffi::OsString;
use std::path::PathBuf;

pub(crate) use folder_id::folder_id;

/// The system that hookset plans and checks for. It is a value, so that one system can plan and test for another.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    /// Linux, and any Unix but macOS.
    Linux,
    /// macOS.
    MacOs,
    /// Windows.
    Windows,
}

impl Os {
    pub(crate) const CURRENT: Self = if IS_WINDOWS {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };

    /// Of three values, the one for this system.
    pub(crate) fn choose<T>(self, linux: T, macos: T, windows: T) -> T {
        match self {
            Self::Linux => linux,
            Self::MacOs => macos,
            Self::Windows => windows,
        }
    }

    /// The variable that names the folder for temporary files, and that folder if the variable is not set.
    pub(crate) fn temporary_folder(self) -> (&'static str, Option<&'static str>) {
        if self == Self::Windows { ("TEMP", None) } else { ("TMPDIR", Some("/tmp")) }
    }

    /// The files that a command's first word may stand for, best first. Windows adds an ending such as `.exe`.
    pub(crate) fn program_files(self, path: PathBuf) -> impl Iterator<Item = PathBuf> {
        let suffixes: &[&str] = if self == Self::Windows { &[".com", ".exe", ".bat", ".cmd", ""] } else { &[""] };
        suffixes.iter().map(move |suffix| {
            let mut file = path.clone().into_os_string();
            file.push(suffix);
            file.into()
        })
    }
}

/// For calls into the system that this program runs on. What is written into a config depends on [`Os`] instead.
pub(crate) const IS_WINDOWS: bool = cfg!(windows);

/// The folder that `/etc` and `ProgramData` are in.
pub(crate) const SYSTEM_ROOT: &str = if IS_WINDOWS { "C:\\" } else { "/" };

/// The variable that names the user's home folder.
pub(crate) const HOME_VAR: &str = if IS_WINDOWS { "USERPROFILE" } else { "HOME" };

/// The spelling under which to store a variable: upper case on Windows, which ignores the case of names.
pub(crate) fn var_name(name: OsString) -> OsString {
    if IS_WINDOWS { name.to_ascii_uppercase() } else { name }
}
