//! Copies a file's access list on Windows.

#![allow(unsafe_code, reason = "the standard library has no access lists")]

use std::fs::{File, OpenOptions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetKernelObjectSecurity, SE_DACL_AUTO_INHERIT_REQ, SE_DACL_AUTO_INHERITED,
    SECURITY_DESCRIPTOR_RELATIVE, SetKernelObjectSecurity,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE, READ_CONTROL, ReOpenFile, WRITE_DAC,
};

/// Gives `to` exactly the entries of `from`, and no further ones from its folder. Does nothing if `from` is gone, or
/// its file system has no access lists.
pub(super) fn copy(from: &Path, to: &File) -> io::Result<()> {
    let source = OpenOptions::new().access_mode(READ_CONTROL).open(from);
    let Some(mut wanted) = source.ok().as_ref().and_then(descriptor_of) else { return Ok(()) };
    // Most files have only their folder's entries. A network share may not let the user set even those.
    if descriptor_of(to).as_ref() == Some(&wanted) {
        return Ok(());
    }
    let share = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    // SAFETY: the handle is open while it is borrowed. The result is invalid, or a handle that nothing else owns.
    let reopened = unsafe { HandleOrInvalid::from_raw_handle(ReOpenFile(to.as_raw_handle(), WRITE_DAC, share, 0)) };
    let reopened = OwnedHandle::try_from(reopened).map_err(|_| io::Error::last_os_error())?;
    let descriptor = wanted.as_mut_ptr().cast::<SECURITY_DESCRIPTOR_RELATIVE>();
    // SAFETY: the system wrote a whole descriptor of this type into the buffer, and the handle is open.
    let is_set = unsafe {
        // Without this request, the file would stop following later changes to its folder's list.
        if (*descriptor).Control & SE_DACL_AUTO_INHERITED != 0 {
            (*descriptor).Control |= SE_DACL_AUTO_INHERIT_REQ;
        }
        SetKernelObjectSecurity(reopened.as_raw_handle(), DACL_SECURITY_INFORMATION, descriptor.cast())
    };
    if is_set == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// A security descriptor with the file's access list. It is in 32-bit words, because it must be aligned.
fn descriptor_of(file: &File) -> Option<Vec<u32>> {
    let (handle, mut size) = (file.as_raw_handle(), 0);
    // SAFETY: the handle is open while it is borrowed. With no buffer, the call writes only the size that it needs.
    unsafe { GetKernelObjectSecurity(handle, DACL_SECURITY_INFORMATION, null_mut(), 0, &raw mut size) };
    let mut words = vec![0; size.div_ceil(4) as usize];
    let buffer = words.as_mut_ptr().cast();
    // SAFETY: the buffer has at least `size` bytes.
    let is_read = unsafe { GetKernelObjectSecurity(handle, DACL_SECURITY_INFORMATION, buffer, size, &raw mut size) };
    (is_read != 0).then_some(words)
}
