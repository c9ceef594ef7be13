//! Asks git about a project's files. Outside a repository, or without git, every answer is empty.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::inventory::Workspace;
use crate::model::Scope;
use crate::record::{FILE_NAME, RECORDS_FOLDER};

/// Those of the paths that git ignores, so that `git add` leaves them out. A tracked file is never among them.
pub(super) fn ignored<'p>(workspace: &Workspace, paths: impl IntoIterator<Item = &'p Path>) -> BTreeSet<PathBuf> {
    let mut paths = paths.into_iter().peekable();
    if paths.peek().is_none() { BTreeSet::new() } else { IgnoreQuery::start(workspace).ask(workspace, paths) }
}

/// [`ignored`] in two steps. Git takes about as long to start as a plan takes to make, so callers start it first.
pub(super) struct IgnoreQuery(Option<RunningGit>);

impl IgnoreQuery {
    pub(super) fn start(workspace: &Workspace) -> Self {
        Self(RunningGit::start(workspace, &["check-ignore", "--stdin", "-z"]))
    }

    pub(super) fn ask<'p>(self, workspace: &Workspace, paths: impl IntoIterator<Item = &'p Path>) -> BTreeSet<PathBuf> {
        let names = by_name_in_git(workspace, paths);
        let input: String = names.keys().map(|name| format!("./{name}\0")).collect();
        named_in_output(self.0.and_then(|git| git.finish(&input)), names)
    }
}

/// Those of the paths that git tracks.
pub(super) fn tracked<'p>(workspace: &Workspace, paths: impl IntoIterator<Item = &'p Path>) -> BTreeSet<PathBuf> {
    let names = by_name_in_git(workspace, paths);
    if names.is_empty() {
        return BTreeSet::new();
    }
    // There are few top folders however many files there are, so the command line stays short.
    let tops: BTreeSet<_> = names.keys().filter_map(|name| name.split('/').next()).map(str::to_owned).collect();
    let arguments = ["--literal-pathspecs", "ls-files", "-z", "--"].into_iter().chain(tops.iter().map(String::as_str));
    named_in_output(run(workspace, &arguments.collect::<Vec<_>>()), names)
}

/// The commits of a merge, rebase or cherry-pick that has stopped at a conflict: the current one, and the other.
fn merged_commits(workspace: &Workspace) -> Option<[&'static str; 2]> {
    // Git may leave `REBASE_HEAD` behind after a rebase, so that file alone does not show that one is in progress.
    run(workspace, &["ls-files", "--unmerged"]).filter(|unmerged| !unmerged.is_empty())?;
    let exists = |name: &&str| run(workspace, &["rev-parse", "--quiet", "--verify", name]).is_some();
    Some(["HEAD", ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"].into_iter().find(exists).unwrap_or("HEAD")])
}

/// During a merge that has stopped at a conflict: the file as each of the two branches has it.
pub(super) fn unmerged_sides(workspace: &Workspace, path: &Path) -> Option<[Vec<u8>; 2]> {
    let (name, _) = by_name_in_git(workspace, [path]).pop_first()?;
    let read = |version: &str| run(workspace, &["cat-file", "blob", &format!("{version}:./{name}")]);
    let read_both = |[current, other]: [&str; 2]| Some([read(current)?, read(other)?]);
    // The index has both versions only of a file with a conflict of its own.
    read_both([":2", ":3"])
        .or_else(|| read_both(merged_commits(workspace).filter(|[current, other]| current != other)?))
}

/// During a merge that has stopped at a conflict: each set's name and record on both branches.
pub(super) fn records_of_merged_branches(workspace: &Workspace) -> Vec<(String, Vec<u8>)> {
    let records_in = |commit: &str| {
        let listing = run(workspace, &["ls-tree", "-r", "-z", "--name-only", commit, "--", RECORDS_FOLDER])?;
        let record = |path: &str| {
            let [RECORDS_FOLDER, set, FILE_NAME] = path.split('/').collect::<Vec<_>>()[..] else { return None };
            Some((set.to_owned(), run(workspace, &["cat-file", "blob", &format!("{commit}:./{path}")])?))
        };
        Some(String::from_utf8_lossy(&listing).split('\0').filter_map(record).collect::<Vec<_>>())
    };
    merged_commits(workspace).into_iter().flatten().filter_map(records_in).flatten().collect()
}

/// The paths that lie in the project, by their names from there. Git does not follow links, so these are resolved.
fn by_name_in_git<'p>(
    workspace: &Workspace,
    paths: impl IntoIterator<Item = &'p Path>,
) -> BTreeMap<String, Vec<PathBuf>> {
    let mut names = BTreeMap::<_, Vec<_>>::new();
    for path in paths {
        if let Some(real) = workspace.in_project(&workspace.source.resolve(path)) {
            names.entry(workspace.label(Scope::Project, &real)).or_default().push(path.to_owned());
        }
    }
    names.remove("");
    names
}

fn named_in_output(output: Option<Vec<u8>>, mut names: BTreeMap<String, Vec<PathBuf>>) -> BTreeSet<PathBuf> {
    let output = String::from_utf8_lossy(output.as_deref().unwrap_or_default());
    output.split('\0').filter_map(|name| names.remove(name.trim_start_matches("./"))).flatten().collect()
}

/// What git prints, if it succeeds.
fn run(workspace: &Workspace, arguments: &[&str]) -> Option<Vec<u8>> {
    RunningGit::start(workspace, arguments)?.finish("")
}

/// A git process that waits for its input.
struct RunningGit(Child);

impl RunningGit {
    fn start(workspace: &Workspace, arguments: &[&str]) -> Option<Self> {
        workspace.git_root()?;
        let mut git = Command::new(workspace.find_program("git")?);
        // A repository's `core.fsmonitor` names a program that git would start whenever it reads the index.
        git.args(["-c", "core.fsmonitor=false"]).args(arguments);
        git.current_dir(&workspace.project).env_clear().envs(workspace.env.vars());
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok().map(Self)
    }

    /// What git prints for this input, if it succeeds.
    fn finish(mut self, input: &str) -> Option<Vec<u8>> {
        let (mut stdin, mut stdout, mut output) = (self.0.stdin.take()?, self.0.stdout.take()?, Vec::new());
        let read = std::thread::scope(|scope| {
            // Git answers while it reads, so a long list must be written and read at the same time.
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            // `wait_with_output` would panic if the read failed.
            let read = stdout.read_to_end(&mut output);
            drop(stdout);
            read
        });
        (self.0.wait().ok()?.success() && read.is_ok()).then_some(output)
    }
}

impl Drop for RunningGit {
    fn drop(&mut self) {
        // `wait` first closes git's input, so a git that was never asked ends by itself.
        let _ = self.0.wait();
    }
}
