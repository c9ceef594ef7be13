//! The one fixture that starts programs: a cleared environment, a scratch home and a scratch project.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use hookset::{Env, Installer};
use serde_json::Value;

pub const HOOKSET: &str = env!("CARGO_BIN_EXE_hookset");

/// Every file's bytes, link's target and folder (as `None`), by its path from the root.
pub type Tree = BTreeMap<String, Option<Vec<u8>>>;

pub struct Sandbox {
    _folder: tempfile::TempDir,
    /// Holds the others, and the manifests that tests write.
    pub root: PathBuf,
    pub home: PathBuf,
    /// Its name has a space and an accent.
    pub project: PathBuf,
    /// Backups, lock and log, apart from the home so that trees compare.
    pub state: PathBuf,
    /// First on `PATH`.
    pub bin: PathBuf,
    vars: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_owned();
        let root = if cfg!(unix) { root.canonicalize().unwrap() } else { root };
        let [home, project, state, bin] = ["home", "my projé", "state", "bin"].map(|name| root.join(name));
        for made in [&home, &project, &bin, &root.join("tmp")] {
            fs::create_dir(made).unwrap();
        }
        // Stops the search for a project, so that it never leaves the sandbox.
        fs::create_dir(project.join(".git")).unwrap();
        Self { _folder: folder, root, home, project, state, bin, vars: Vec::new() }
    }

    pub fn set_var(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.vars.push((name.to_owned(), value.as_ref().to_str().unwrap().to_owned()));
    }

    /// Any program, sealed in, starting in the project.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.project).stdin(Stdio::null()).envs(self.variables());
        command
    }

    /// A command that runs an installed entry's text in the agent's shell: `sh` or, on Windows, perhaps cmd.exe.
    /// It cannot run an entry that is written for PowerShell.
    pub fn entry_command(&self, agent: &str, scope: &str, entry: &str) -> Command {
        let uses_cmd = ["antigravity", "auggie", "deepagents", "junie", "kimi-code", "kiro", "qwen"].contains(&agent);
        // A project's entry must work for teammates on any system, so `sh` can always run it.
        let is_for_cmd = cfg!(windows) && uses_cmd && scope != "project";
        let mut shell = self.command(if is_for_cmd { "cmd" } else { "sh" });
        if is_for_cmd {
            #[cfg(windows)]
            std::os::windows::process::CommandExt::raw_arg(&mut shell, format!("/d /s /c \"{entry}\""));
        } else {
            shell.args(["-c", entry]);
        }
        shell
    }

    fn variables(&self) -> Vec<(String, String)> {
        let system = if cfg!(unix) {
            vec!["/usr/bin".into(), "/bin".into()]
        } else {
            std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect()
        };
        let path = std::env::join_paths([self.bin.clone()].into_iter().chain(system)).unwrap();
        let text = |value: &OsStr| value.to_str().unwrap().to_owned();
        let home = text(self.home.as_ref());
        let base = [
            ("HOME", home.clone()),
            ("USERPROFILE", home),
            ("HOOKSET_STATE_DIR", text(self.state.as_ref())),
            ("HOOKSET_SYSTEM_ROOT", text(self.root.join("system").as_ref())),
            ("TMPDIR", text(self.root.join("tmp").as_ref())),
            ("PATH", text(&path)),
        ];
        let mut variables = Vec::from(base.map(|(name, value)| (name.to_owned(), value)));
        if cfg!(windows) {
            variables.push(("TEMP".to_owned(), text(self.root.join("tmp").as_ref())));
            // Many Windows programs do not start without these.
            variables
                .extend(["SystemRoot", "ComSpec", "PATHEXT"].map(|name| (name.into(), std::env::var(name).unwrap())));
        }
        variables.into_iter().chain(self.vars.clone()).collect()
    }

    /// The library in the same world, for tests with many steps.
    pub fn installer(&self) -> Installer {
        Installer::new(self.env())
    }

    pub fn env(&self) -> Env {
        let env = self
            .variables()
            .into_iter()
            .fold(Env::new(&self.home, &self.project), |env, (name, value)| env.with_var(name, value));
        env.with_dispatcher(HOOKSET).with_system_root(self.root.join("system"))
    }

    pub fn run(&self, args: &[&str]) -> Output {
        Output::of(self.command(HOOKSET).args(args), b"")
    }

    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        Output::of(self.command(HOOKSET).args(args), input.as_ref())
    }

    /// Installs this manifest text. Its `files` are looked for in `root`.
    pub fn install(&self, manifest: &str, flags: &[&str]) -> Output {
        let path = self.root.join("hookset.toml");
        fs::write(&path, manifest).unwrap();
        self.run(&[&["install", path.to_str().unwrap()], flags].concat())
    }

    /// `~/…` is in the home, anything else starts at the project.
    pub fn path(&self, path: &str) -> PathBuf {
        let path = path.replace('/', std::path::MAIN_SEPARATOR_STR);
        let in_home = path.strip_prefix('~').and_then(|rest| rest.strip_prefix(std::path::MAIN_SEPARATOR));
        in_home.map_or_else(|| self.project.join(&path), |rest| self.home.join(rest))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Replaces the first `old`, which must be there.
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old}:\n{text}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// Waits until a hook that runs in the background has written a line to this file, and returns the file's text.
    pub fn wait_for(&self, path: &str) -> String {
        let waits = std::iter::repeat_with(|| std::thread::sleep(Duration::from_millis(20))).take(6000);
        let mut texts = waits.filter_map(|()| fs::read_to_string(self.path(path)).ok());
        texts.find(|text| text.ends_with('\n')).unwrap_or_else(|| panic!("no line was written to {path}"))
    }

    /// Puts the built `hookset` on `PATH`.
    pub fn add_hookset(&self) {
        self.add_to_path(HOOKSET.as_ref());
    }

    pub fn add_to_path(&self, program: &Path) {
        let path = self.bin.join(program.file_name().unwrap());
        if cfg!(unix) {
            symlink(program, path).unwrap();
        } else if fs::hard_link(program, &path).is_err() {
            fs::copy(program, path).unwrap();
        }
    }

    /// A hook's command that runs this text in `sh`. On Windows, text that was written for some agents would run in
    /// PowerShell, so there the command is the name of a script that holds the text.
    pub fn posix_command(&self, text: &str) -> String {
        if cfg!(unix) {
            return text.to_owned();
        }
        self.program("posix-hook", text);
        "posix-hook".to_owned()
    }

    /// Puts an executable sh script on `PATH`. On Windows it comes with a batch file that starts it, as from npm.
    pub fn program(&self, name: &str, body: &str) -> PathBuf {
        let path = self.bin.join(name);
        let script = format!("#!/bin/sh\n{body}\n");
        if cfg!(windows) {
            fs::write(self.bin.join(format!("{name}.cmd")), format!("@sh \"%~dp0{name}\" %*\r\n")).unwrap();
            fs::write(&path, script).unwrap();
            return path;
        }
        // Written by a child: a file that this process holds open while another test forks cannot be run.
        let mut writer = self.command("sh");
        writer.args(["-c", "cat >\"$0\" && chmod +x \"$0\""]).arg(&path);
        Output::of(&mut writer, script.as_bytes()).exits(0);
        path
    }

    /// The project, and under `~` the home.
    pub fn tree(&self) -> Tree {
        let mut tree = Tree::new();
        walk(&self.project, "", &mut tree);
        walk(&self.home, "~/", &mut tree);
        tree
    }

    #[track_caller]
    pub fn assert_tree(&self, expected: &Tree) {
        let actual = self.tree();
        if let Some(path) = actual.keys().chain(expected.keys()).find(|path| actual.get(*path) != expected.get(*path)) {
            let [old, new] = [expected, &actual].map(|tree| match tree.get(path) {
                None => "(absent)".into(),
                Some(None) => "(folder)".into(),
                Some(Some(bytes)) => String::from_utf8_lossy(bytes).replace('\r', "\\r"),
            });
            panic!("{path} is not as expected:\n{}", similar::TextDiff::from_lines(&old, &new).unified_diff());
        }
    }
}

/// Makes a symbolic link. On Windows that takes developer mode.
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> std::io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    {
        let target: PathBuf = target.as_ref().components().collect();
        match link.as_ref().with_file_name("").join(&target).is_dir() {
            true => std::os::windows::fs::symlink_dir(target, &link)?,
            false => std::os::windows::fs::symlink_file(target, &link)?,
        }
        // Wine reports success and makes nothing.
        link.as_ref().read_link().map(drop).map_err(|_| std::io::Error::other("no symbolic link was made"))
    }
}

fn walk(folder: &Path, prefix: &str, tree: &mut Tree) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, kind) = (format!("{prefix}{}", entry.file_name().to_string_lossy()), entry.file_type().unwrap());
        let content = if kind.is_symlink() {
            Some(format!("-> {}", fs::read_link(entry.path()).unwrap().display()).into_bytes())
        } else if kind.is_dir() {
            walk(&entry.path(), &format!("{name}/"), tree);
            None
        } else {
            Some(if kind.is_file() { fs::read(entry.path()).unwrap() } else { b"(special file)".to_vec() })
        };
        tree.insert(name, content);
    }
}

#[derive(Debug)]
pub struct Output {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Runs a command from [`Sandbox::command`] to its end.
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A program may end without reading its input.
            scope.spawn(move || _ = stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// On stdout or stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in\n{}\n{}", self.stdout, self.stderr))
    }
}
