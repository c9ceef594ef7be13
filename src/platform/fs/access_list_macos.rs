//! Copies a file's access list on macOS, where it is no extended attribute.

#![allow(unsafe_code, reason = "the standard library has no access lists")]

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::ptr::NonNull;

unsafe extern "C" {
    safe fn acl_init(count: c_int) -> Option<NonNull<c_void>>;
    safe fn acl_get_fd(descriptor: c_int) -> Option<NonNull<c_void>>;
    fn acl_set_fd(descriptor: c_int, list: NonNull<c_void>) -> c_int;
    fn acl_free(list: NonNull<c_void>) -> c_int;
}

/// Gives `to` exactly the entries of `from`, and none from its folder. Does nothing if `from` is gone, or neither file
/// has a list.
pub(super) fn copy(from: &Path, to: &File) -> io::Result<()> {
    let Ok(source) = super::native::open_without_blocking(from) else { return Ok(()) };
    let wanted = match List::of(&source) {
        Some(list) => list,
        None if List::of(to).is_none() => return Ok(()),
        None => acl_init(0).map(List).ok_or_else(io::Error::last_os_error)?,
    };
    // SAFETY: the list is valid until it is dropped.
    let result = unsafe { acl_set_fd(to.as_raw_fd(), wanted.0) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

struct List(NonNull<c_void>);

impl List {
    /// `None` if the file has no list.
    fn of(file: &File) -> Option<Self> {
        acl_get_fd(file.as_raw_fd()).map(Self)
    }
}

impl Drop for List {
    fn drop(&mut self) {
        // SAFETY: the system allocated the list, and nothing else frees it.
        unsafe { acl_free(self.0) };
    }
}
