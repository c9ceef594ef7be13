//! Starts a child process that nobody waits for.

use std::io::{self, Seek, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

/// Starts the command with `input` on its stdin, and returns at once. Its output is discarded.
///
/// If it still runs after `timeout`, it is killed with all that it started. On Windows, what it started is killed
/// then in any case.
pub(crate) fn start(command: Command, input: &[u8], timeout: Duration) -> io::Result<()> {
    // A pipe holds little, and this process ends before the child has read it all. The file has no name.
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    #[cfg(unix)]
    let command = with_time_limit(command, timeout);
    let mut command = command;
    command.stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    return command.spawn().map(drop);
    #[cfg(windows)]
    super::native::spawn_with_time_limit(&mut command, timeout)
}

/// A shell, in a process group of its own, that runs the command and kills the group if the time runs out first.
#[cfg(unix)]
fn with_time_limit(command: Command, timeout: Duration) -> Command {
    use std::os::unix::process::CommandExt;

    const SCRIPT: &str =
        r#"exec 3<&0; sleep "$0" & timer=$!; { "$@" <&3 3<&-; kill "$timer"; } & wait "$timer" && kill -KILL 0"#;
    let seconds = timeout.as_millis().div_ceil(1000).to_string();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT, &seconds]).arg(command.get_program()).args(command.get_args()).process_group(0);
    shell.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if let Some(folder) = command.get_current_dir() {
        shell.current_dir(folder);
    }
    shell
}
