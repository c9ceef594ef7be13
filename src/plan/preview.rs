//! What the files would be after some steps, for a diff or for planning further without writing.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::files::{File, FileState, Probe, Source, Step, is_private};
use crate::inventory::Workspace;
use crate::model::Scope;
use crate::report::Change;

/// `read` sees the steps, and `probe` sees those that delete a file. Folders are listed as they really are.
pub(crate) struct Preview<'a> {
    real: &'a dyn Source,
    steps: &'a [Step],
    /// For each path, the index of the last step that names it.
    last_steps: HashMap<&'a Path, usize>,
}

impl<'a> Preview<'a> {
    pub(crate) fn new(real: &'a dyn Source, steps: &'a [Step]) -> Self {
        Self { real, steps, last_steps: steps.iter().map(Step::path).zip(0..).collect() }
    }
}

impl Source for Preview<'_> {
    fn read(&self, path: &Path) -> FileState {
        let last = self.last_steps.get(path).max(self.last_steps.get(&*self.real.resolve(path)));
        match last.map(|index| &self.steps[*index]) {
            Some(Step::Write { bytes, executable, mode, .. }) => {
                let (executable, private) = (*executable == Some(true), mode.is_some_and(is_private));
                FileState::File(File { bytes: bytes.clone(), executable, writable: true, private })
            }
            Some(Step::Delete { .. }) => FileState::Absent,
            Some(Step::RemoveFolder { .. }) | None => self.real.read(path),
        }
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        self.real.list(folder)
    }

    fn probe(&self, path: &Path) -> Probe {
        match self.last_steps.get(path).map(|index| &self.steps[*index]) {
            Some(Step::Delete { .. }) => Probe::Absent,
            _ => self.real.probe(path),
        }
    }

    fn can_create(&self, path: &Path) -> bool {
        self.real.can_create(path)
    }

    fn why_not_replaceable(&self, path: &Path) -> Option<&'static str> {
        self.real.why_not_replaceable(path)
    }

    fn is_locked(&self, path: &Path) -> bool {
        self.real.is_locked(path)
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        self.real.resolve(path)
    }
}

/// The file before and after a step. `None` for a step that removes a folder.
pub(crate) fn diff_of(workspace: &Workspace, scope: Scope, step: &Step) -> Option<Change> {
    match step {
        Step::Write { path, bytes, executable, .. } => {
            Some(workspace.change(scope, path, Some(bytes.clone()), *executable == Some(true)))
        }
        Step::Delete { path } => Some(workspace.change(scope, path, None, false)),
        Step::RemoveFolder { .. } => None,
    }
}
