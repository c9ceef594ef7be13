//! Finds the project, and reads its files, the user's files and the sets' records.

use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::memo::Memo;
use crate::env::Env;
use crate::error::{Error, ErrorKind};
use crate::files::{FileState, Probe, Source, with_slashes};
use crate::harness::Harness;
use crate::model::{Name, Scope};
use crate::platform::Os;
use crate::record::{self, Install, OtherRecord, Record};
use crate::report::{Change, Shown};
use crate::shell::git_for_windows;
use crate::transient;

/// The project and the home folder that one run works on.
///
/// A project may be a clone of someone else's repository, so links that lead out of it are not followed by default.
pub(crate) struct Workspace<'a> {
    pub env: &'a Env,
    pub source: &'a dyn Source,
    /// The project's folder, or the home folder if there is no project: see [`Workspace::has_project`].
    pub project: PathBuf,
    follow_links: bool,
    /// `project` with its links resolved.
    real_project: OnceCell<PathBuf>,
    path_folders: OnceCell<Vec<PathBuf>>,
    global_records: OnceCell<Vec<RecordFolder>>,
    /// Those of project and local scope.
    project_records: OnceCell<Vec<RecordFolder>>,
    /// What was worked out from `source`, which gives the same answers throughout a run.
    pub(super) memo: Memo,
}

/// A folder that may hold a set's record, which is read when it is first needed.
struct RecordFolder {
    scope: Scope,
    set: Name,
    record: OnceCell<Result<Option<OtherRecord>, Error>>,
}

impl<'a> Workspace<'a> {
    /// The project is the one that `env` names, else the nearest folder with `.hookset` or `.git`, else the current one.
    pub(crate) fn new(env: &'a Env, source: &'a dyn Source, follow_links: bool) -> Self {
        let is_marked =
            |folder: &&Path| [".hookset", ".git"].iter().any(|name| source.probe(&folder.join(name)) != Probe::Absent);
        let real_home = OnceCell::new();
        let is_home =
            |folder: &Path| folder == env.home() || folder == real_home.get_or_init(|| source.resolve(env.home()));
        let nearest = || env.cwd().ancestors().take_while(|folder| !is_home(folder)).find(is_marked);
        let project = env.named_project().or_else(nearest).unwrap_or(env.cwd());
        let project = if is_home(project) { env.home() } else { project }.to_owned();
        let (real_project, path_folders, global_records, project_records, memo) = Default::default();
        Self { env, source, project, follow_links, real_project, path_folders, global_records, project_records, memo }
    }

    /// The same project, with its files read from another source.
    pub(crate) fn reading_from(&self, source: &'a dyn Source) -> Self {
        Self::new(self.env, source, self.follow_links)
    }

    /// The home folder is never a project: its files would be the global ones.
    pub(crate) fn has_project(&self) -> bool {
        self.project != self.env.home()
    }

    /// Fails if the scope needs a project and there is none.
    pub(crate) fn require(&self, scope: Scope) -> Result<(), Error> {
        let refuse = |cause, hint| Err(Error::new(ErrorKind::Request, cause).in_file(&self.project).with_hint(hint));
        match scope {
            Scope::Global => Ok(()),
            _ if !self.has_project() => refuse(
                "the home folder is not a project",
                "go to a project; or name one with `--project DIR`; or add `--scope global` to work on all of your projects",
            ),
            _ if self.source.probe(&self.project) != Probe::Folder => refuse("no such folder", "correct --project"),
            _ => Ok(()),
        }
    }

    /// The scopes that can be used here.
    pub(crate) fn scopes(&self) -> impl Iterator<Item = Scope> {
        Scope::ALL.iter().copied().filter(|scope| *scope == Scope::Global || self.has_project())
    }

    /// The folder that the agent's paths in this scope are relative to.
    pub(crate) fn root(&self, harness: Harness, scope: Scope) -> PathBuf {
        harness.spec().root(scope, self.env, &self.project)
    }

    /// In global scope, the agent's config folder. A record stores it, because a user may have several for one agent.
    pub(crate) fn config_folder(&self, harness: Harness, scope: Scope) -> Option<String> {
        (scope == Scope::Global).then(|| self.root(harness, scope).to_string_lossy().into_owned())
    }

    /// Whether the install lies in the config folder that its harness uses now.
    pub(crate) fn is_in_use(&self, install: &Install, scope: Scope) -> bool {
        install.is_in_folder(self.config_folder(install.harness, scope).as_deref())
    }

    pub(crate) fn git_root(&self) -> Option<&Path> {
        self.project.ancestors().find(|folder| self.source.probe(&folder.join(".git")) != Probe::Absent)
    }

    /// Whether a link takes a project's path out of it, or into git's own files.
    pub(crate) fn escapes(&self, scope: Scope, path: &Path) -> bool {
        let is_git = |part: Component| part.as_os_str().eq_ignore_ascii_case(".git");
        scope != Scope::Global
            && !self.follow_links
            && !self
                .source
                .resolve(path)
                .strip_prefix(self.real_project())
                .is_ok_and(|rest| !rest.components().any(is_git))
    }

    fn real_project(&self) -> &Path {
        self.real_project.get_or_init(|| self.source.resolve(&self.project))
    }

    /// Turns a resolved path back into one that starts with [`Workspace::project`]. `None` if it is outside the project.
    pub(crate) fn in_project(&self, real: &Path) -> Option<PathBuf> {
        real.strip_prefix(self.real_project()).ok().map(|rest| self.project.join(rest))
    }

    /// Reads a file, unless a link in the project leads somewhere that hookset must not touch.
    pub(crate) fn read(&self, scope: Scope, path: &Path) -> FileState {
        match self.escapes(scope, path) {
            true => FileState::Unusable("a link leads outside the project (--follow-links allows that)".to_owned()),
            false if self.is_link_in_records_dir(scope, path) => FileState::Unusable(
                "one of hookset's own files or folders is a link (--follow-links allows that)".to_owned(),
            ),
            false => self.source.read(path),
        }
    }

    /// hookset overwrites the files in `.hookset` without asking, so a link there could make it overwrite any other.
    fn is_link_in_records_dir(&self, scope: Scope, path: &Path) -> bool {
        let is_linked = |rest: &Path| self.source.resolve(path) != self.real_project().join(rest);
        scope != Scope::Global
            && !self.follow_links
            && path.starts_with(record::records_dir(Scope::Project, self.env, &self.project))
            && path.strip_prefix(&self.project).is_ok_and(is_linked)
    }

    /// A path as records and patches spell it: from the project, or absolute in global scope.
    pub(crate) fn label(&self, scope: Scope, path: &Path) -> String {
        if scope != Scope::Global
            && let Ok(relative) = path.strip_prefix(&self.project).or_else(|_| path.strip_prefix(self.real_project()))
        {
            return with_slashes(relative);
        }
        path.to_string_lossy().into_owned()
    }

    /// The change from a file's present content to `after`. `None` deletes the file.
    pub(crate) fn change(&self, scope: Scope, path: &Path, after: Option<Arc<Vec<u8>>>, executable: bool) -> Change {
        let (before, was_executable) = match self.source.read(path) {
            FileState::File(file) => (Some(file.bytes), file.executable),
            _ => (None, false),
        };
        let label = self.label(scope, &self.source.resolve(path));
        let executable = if after.is_some() { executable } else { was_executable };
        let is_shared = scope == Scope::Project && path.starts_with(&self.project);
        let shown = if is_shared { Shown::All } else { Shown::Changed };
        Change { path: path.to_owned(), label, before, after, executable, shown }
    }

    pub(crate) fn record_folder(&self, scope: Scope, name: &str) -> PathBuf {
        record::records_dir(scope, self.env, &self.project).join(name)
    }

    /// The names of the folders that may hold a scope's records.
    pub(crate) fn set_names(&self, scope: Scope) -> Vec<Name> {
        let records_dir = record::records_dir(scope, self.env, &self.project);
        let names = if self.escapes(scope, &records_dir) { Vec::new() } else { self.source.list(&records_dir) };
        names.iter().filter_map(|name| name.parse().ok()).collect()
    }

    /// Whether the set has a record in this scope, even one that cannot be read.
    pub(crate) fn has_record(&self, scope: Scope, name: &str) -> bool {
        !matches!(self.load(scope, name, |_| Ok(())), Ok(None))
    }

    pub(crate) fn record(&self, scope: Scope, name: &str) -> Result<Option<Record>, Error> {
        self.load(scope, name, |bytes| Record::parse(bytes, name))
    }

    /// The records of all sets but `name` in this scope, or why one cannot be read.
    ///
    /// Project and local scope write into the same folders, so each includes the other's records.
    pub(crate) fn other_records(&self, scope: Scope, name: &str) -> Vec<Result<&OtherRecord, Error>> {
        let folders = if scope == Scope::Global { &self.global_records } else { &self.project_records };
        let folders = folders.get_or_init(|| {
            let scopes = self.scopes().filter(|other| (*other == Scope::Global) == (scope == Scope::Global));
            let sets = scopes.flat_map(|scope| self.set_names(scope).into_iter().map(move |set| (scope, set)));
            sets.map(|(scope, set)| RecordFolder { scope, set, record: OnceCell::new() }).collect()
        });
        let others = folders.iter().filter(|folder| folder.scope != scope || *folder.set != *name);
        others
            .filter_map(|RecordFolder { scope, set, record }| {
                let read = || self.load(*scope, set, |bytes| OtherRecord::parse(bytes, set, *scope));
                record.get_or_init(read).as_ref().map(Option::as_ref).map_err(Error::duplicate).transpose()
            })
            .collect()
    }

    fn load<T>(&self, scope: Scope, name: &str, parse: impl Fn(&[u8]) -> Result<T, Error>) -> Result<Option<T>, Error> {
        let folder = self.record_folder(scope, name);
        let path = folder.join(record::FILE_NAME);
        match self.read(scope, &path) {
            FileState::Absent => Ok(None),
            FileState::File(file) => parse(&file.bytes).map(Some).map_err(|error| error.in_file(path)),
            FileState::Unusable(_) if matches!(self.source.probe(&folder), Probe::File { .. }) => Ok(None),
            FileState::Unusable(cause) => Err(Error::new(ErrorKind::Stored, cause)
                .in_file(path)
                .with_hint("rename or delete it, and run `hookset install`")),
        }
    }

    /// The first executable of this name on `PATH`, with links unresolved.
    ///
    /// Folders that a package runner such as `npx` added are skipped, because the agent will not have them.
    pub(crate) fn find_program(&self, name: &str) -> Option<PathBuf> {
        let folders = self.path_folders.get_or_init(|| {
            std::env::split_paths(self.env.var("PATH").unwrap_or_default())
                .filter(|path| path.is_absolute() && !transient::is_runners(path))
                .collect()
        });
        let mut files = folders.iter().flat_map(|folder| self.env.os().program_files(folder.join(name)));
        files.find(|path| self.is_program(path))
    }

    /// On Windows, the program of this name that comes with Git, such as `sh`.
    pub(crate) fn find_in_git(&self, name: &str) -> Option<PathBuf> {
        git_for_windows::find(self.env, name, |path| self.is_program(path))
    }

    /// Whether the path is a file that may be started. Windows has no execute bit.
    pub(crate) fn is_program(&self, path: &Path) -> bool {
        matches!(self.source.probe(path), Probe::File { executable } if executable || self.env.os() == Os::Windows)
    }

    /// Whether the agent seems to be in use: one of its folders exists, or its program is on `PATH`.
    pub(crate) fn uses(&self, harness: Harness) -> bool {
        let spec = harness.spec();
        let mut markers = spec.files.markers.iter().filter(|(scope, _)| *scope == Scope::Global || self.has_project());
        markers.any(|(scope, marker)| self.source.probe(&self.root(harness, *scope).join(marker)) != Probe::Absent)
            || spec.files.programs.iter().any(|program| self.find_program(program).is_some())
    }
}
