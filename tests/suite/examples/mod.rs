//! The sets under `examples/`, installed for real and fired through the commands that the configs hold.

macro_rules! needs_python {
    () => {
        if crate::examples::lacks_python() {
            return;
        }
    };
}

mod agent;
mod inbox;
mod memory;
#[cfg(unix)] // The example is for Linux and macOS.
mod orchestrator;
mod presence;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::sandbox::{Sandbox, symlink};

/// The caller's `python3`, behind any shim that would not work in a cleared environment.
static PYTHON: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let output = Command::new("python3").args(["-I", "-S", "-c", "import sys; print(sys.executable)"]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().into())
});

/// Says so past the test runner's capture, which would hide it.
fn lacks_python() -> bool {
    if PYTHON.is_none() {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        std::io::stderr().write_all(format!("skipped: {test}, since python3 is not on PATH\n").as_bytes()).unwrap();
    }
    PYTHON.is_none()
}

fn folder(example: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(example).to_str().unwrap().to_owned()
}

/// A sandbox with hookset on `PATH`, where project entries look for it.
fn machine() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.add_hookset();
    // On Windows the sandbox keeps the test's own `PATH`, so Python needs no link there.
    if let Some(python) = PYTHON.as_ref().filter(|_| cfg!(unix)) {
        symlink(python, sandbox.bin.join("python3")).unwrap();
    }
    sandbox
}

fn installed(example: &str, harnesses: &str) -> Sandbox {
    let sandbox = machine();
    sandbox.run(&["install", &folder(example), "--harness", harnesses]).exits(0);
    sandbox
}

/// It validates, passes `hookset test` in `harnesses`, and comes and goes without a trace in both scopes.
fn assert_is_sound(example: &str, harnesses: &str, new_machine: fn() -> Sandbox) {
    let manifest = folder(example);
    for scope in ["project", "global"] {
        let sandbox = new_machine();
        sandbox.write(".claude/settings.json", "{\r\n\t\"model\": \"opus\"\r\n}");
        sandbox.write("~/.gemini/settings.json", "// mine\n{ \"theme\": \"dark\" }\n");
        let before = sandbox.tree();
        let install = ["install", &manifest, "--harness", "all", "--scope", scope, "--json"];
        sandbox.run(&["validate", &manifest]).exits(0);
        assert_eq!(sandbox.run(&install).exits(0).json()["changed"], true);
        assert_eq!(sandbox.run(&install).exits(0).json()["changed"], false);
        sandbox.run(&["uninstall", example]).exits(0);
        sandbox.assert_tree(&before);
    }
    new_machine().run(&["test", &manifest, "--harness", harnesses]).exits(0);
}

#[test]
#[ignore = "starts Python some hundreds of times; .ci/run runs it"]
fn the_python_examples_pass_in_every_harness() {
    needs_python!();
    for example in ["inbox", "orchestrator"] {
        machine().run(&["test", &folder(example), "--harness", "all"]).exits(0);
    }
}
