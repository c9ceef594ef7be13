//! Supervises a child process on Windows, with one thread for each of its pipes.

#![allow(unsafe_code, reason = "the standard library has no jobs, and cannot limit the handles that a child inherits")]

use std::io::{self, Read, Write};
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::ptr::null;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

use super::outcome::{Capture, End};
use crate::platform::SYSTEM_ROOT;

/// How long the readers get to deliver the last output if a grandchild keeps the pipes open.
const LAST_OUTPUT_WAIT: Duration = Duration::from_millis(100);

/// What a helper thread reports.
enum Message {
    /// A chunk of stdout (0) or stderr (1).
    Output(usize, Vec<u8>),
    Ended(End),
}

/// Starts the command, writes `input` to it and fills `streams` from its stdout and stderr.
pub(super) fn supervise(
    command: &mut Command,
    input: &[u8],
    mut deadline: Instant,
    streams: &mut [Capture; 2],
) -> io::Result<End> {
    keep_own_pipes_from_children();
    let job = Job::new()?;
    let mut child = command.spawn()?;
    job.add(&child);
    let (sender, messages) = sync_channel(16);
    let (stdin, input) = (child.stdin.take(), input.to_vec());
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
    forward(child.stdout.take(), 0, sender.clone());
    forward(child.stderr.take(), 1, sender.clone());
    thread::spawn(move || sender.send(Message::Ended(End::wait_for(child))));

    let mut end = End::TimedOut;
    while let Some(left) = deadline.checked_duration_since(Instant::now()) {
        match messages.recv_timeout(left) {
            Ok(Message::Output(index, chunk)) => streams[index].push(&chunk),
            Ok(Message::Ended(how)) => (end, deadline) = (how, Instant::now() + LAST_OUTPUT_WAIT),
            Err(_) => break,
        }
        if end == End::TimedOut && streams.iter().any(Capture::is_flooded) {
            end = End::Flooded;
            break;
        }
    }
    if matches!(end, End::TimedOut | End::Flooded) {
        job.kill();
    }
    Ok(end)
}

/// Starts the command so that it and all that it starts are killed after `timeout`, when this process is long gone.
///
/// A job has no limit on the time that passes, but it can end with its last handle. A timer process holds that handle.
pub(super) fn spawn_with_time_limit(command: &mut Command, timeout: Duration) -> io::Result<()> {
    keep_own_pipes_from_children();
    let job = Job::new()?;
    job.kill_when_closed()?;
    // Of the programs that every Windows has, this is the lightest that waits and needs no console input.
    let mut timer = Command::new("ping.exe");
    let count = (timeout.as_millis().div_ceil(1000) + 1).min(i32::MAX.unsigned_abs().into());
    timer.args(["-n", &count.to_string(), "127.0.0.1"]).creation_flags(CREATE_NO_WINDOW);
    // The timer runs in the system's folder, because Windows cannot delete a process's working folder.
    // Its stdin is the job's handle, so that the timer holds that handle. It never reads from it.
    timer.current_dir(SYSTEM_ROOT).stdin(job.0.try_clone()?).stdout(Stdio::null()).stderr(Stdio::null());
    let no_timer = |error| format!("ping.exe, which hookset needs for the hook's timeout, did not start: {error}");
    let mut timer = timer.spawn().map_err(no_timer).map_err(io::Error::other)?;
    let child = command.spawn().inspect_err(|_| _ = timer.kill())?;
    job.add(&child);
    Ok(())
}

/// The argument with which Git's `sh` receives this text. That shell splits its command line by rules of its own.
pub(crate) fn argument_for_sh(text: String) -> String {
    let mut argument = String::new();
    for part in text.split_inclusive(|c| c != '\\') {
        // It reads two backslashes as one. The standard library doubles only those before a double quote or the end.
        let backslashes = &part[..part.len() - part.trim_start_matches('\\').len()];
        if backslashes.len() > 1 && !part.ends_with(['"', '\\']) {
            argument += backslashes;
        }
        argument += part;
    }
    // Outside double quotes it removes single quotes and expands `*`. A space makes the standard library add them.
    format!(" {argument}")
}

/// A Windows child inherits our stdin, stdout and stderr in addition to its own. A process that a hook leaves behind
/// would then hold the agent's pipes open, and the agent would wait for it.
fn keep_own_pipes_from_children() {
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call touches no memory of ours, and only fails if the process has no such stream.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// A process and all that it starts, like a process group on Unix. Dropping it leaves them running.
struct Job(OwnedHandle);

impl Job {
    fn new() -> io::Result<Self> {
        // SAFETY: both arguments may be null. The result is null, or a handle that nothing else owns.
        let handle = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
        handle.try_into().map(Self).map_err(|_| io::Error::last_os_error())
    }

    /// This fails if the child has already ended, which is no error.
    fn add(&self, child: &Child) {
        // SAFETY: both handles are open while they are borrowed.
        unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), child.as_raw_handle()) };
    }

    /// From now on, the processes are killed when no process has a handle of the job.
    fn kill_when_closed(&self) -> io::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (job, size) = (self.0.as_raw_handle(), size_of_val(&limits) as u32);
        // SAFETY: the handle is open while it is borrowed, and `limits` has the type and size that the call expects.
        let is_set = unsafe {
            SetInformationJobObject(job, JobObjectExtendedLimitInformation, (&raw const limits).cast(), size)
        };
        if is_set == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    fn kill(&self) {
        // SAFETY: the handle is open while it is borrowed.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}

/// Starts a thread that sends everything from one output pipe to the channel.
fn forward(pipe: Option<impl Read + Send + 'static>, index: usize, sender: SyncSender<Message>) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut chunk = [0; 16 << 10];
        while let Ok(read @ 1..) = pipe.read(&mut chunk) {
            if sender.send(Message::Output(index, chunk[..read].to_vec())).is_err() {
                break;
            }
        }
    });
}
