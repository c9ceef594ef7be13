//! Hooks with `async = true`.

use super::{Rig, marker};
#[cfg(unix)]
use {
    super::{assert_silent, hook, shell},
    crate::sandbox::Output,
    std::fs,
};

/// Makes a named pipe in the project. Reading it waits until the hook has opened and closed it.
#[cfg(unix)]
fn pipe(rig: &Rig, name: &str) -> std::path::PathBuf {
    Output::of(rig.command("mkfifo").arg(name), b"").exits(0);
    rig.path(name)
}

#[cfg(unix)] // It waits at a named pipe. `windows` has its own test.
#[test]
fn an_async_hook_is_not_waited_for_and_gets_the_whole_payload() {
    let late = hook("late", "PreToolUse", "cat >out; echo no >&2; exit 2", "async = true");
    let rig = Rig::new("claude", &[late, marker("next", "PreToolUse", "")]);
    let (out, command) = (pipe(&rig, "out"), "x".repeat(1 << 20));

    // The hook cannot end before the pipe is read, which is after the dispatcher has answered.
    assert_silent(rig.fire("claude", "PreToolUse", &shell(&command)));
    assert_eq!(rig.marks(), "next");
    assert_eq!(rig.log()[0], "late ran: started in the background");
    assert!(fs::read_to_string(out).unwrap().contains(&command));
}

#[cfg(unix)] // It waits at a named pipe. `windows` has its own test.
#[test]
fn an_async_hook_is_ended_at_its_timeout() {
    let slow =
        hook("slow", "PreToolUse", "exec >out; echo started; sleep 30; echo ended", "async = true\ntimeout = '3s'");
    let rig = Rig::new("claude", &[slow]);
    let out = pipe(&rig, "out");
    assert_silent(rig.fire("claude", "PreToolUse", &shell("ls")));
    assert_eq!(fs::read_to_string(out).unwrap(), "started\n");
}

#[test]
fn keys_that_need_the_result_of_an_async_hook_are_refused() {
    for (keys, cause) in [
        ("speaks = 'claude'\nlane = 'safety'", "this `lane` needs the hook's result"),
        ("speaks = 'claude'\nneeds = 'context'", "this `needs` needs the hook's result"),
        ("", "this `async` works only in a portable hook"),
    ] {
        let manifest = format!("name = 's'\n{}", marker("a", "PreToolUse", &format!("async = true\n{keys}")));
        Rig::empty().install(&manifest, &["--harness", "claude"]).exits(2).says(cause);
    }
}
