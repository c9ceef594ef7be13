//! Follows a project to its new place, so that its backups can still be restored there.
//!
//! A backup names files by their paths, and stores the [`folder_id`] of its project. It is not rewritten after a move:
//! its paths are changed each time that it is read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::backup::{BackupHeader, StoredPath, project_of};
use crate::platform::folder_id;

/// The latest known path of each project, by its folder's id.
#[derive(Default)]
pub(super) struct ProjectPaths(HashMap<String, PathBuf>);

impl ProjectPaths {
    /// `project` is the one in which hookset runs now, with links resolved.
    pub(super) fn starting_with(project: Option<&Path>) -> Self {
        Self(project.and_then(|project| Some((folder_id(project)?, project.to_owned()))).into_iter().collect())
    }

    /// Gives the header the paths that its files have now. Call it for the newest backup first.
    pub(super) fn update(&mut self, header: &mut BackupHeader) {
        let (Some(id), Some(old)) = (&header.project_id, project_of(&header.key).map(Path::to_owned)) else { return };
        let new = self.0.entry(id.clone()).or_insert_with(|| old.clone());
        // A snapshot of a file system has the same ids as the original, which is still in its place.
        if *new == old || folder_id(&old).as_ref() == Some(id) {
            return;
        }
        let moved = |path: &Path| Some(new.join(path.strip_prefix(&old).ok()?));
        if let Some(key) = moved(Path::new(&header.key)) {
            header.key = key.to_string_lossy().into_owned();
        }
        let files = header.files.iter_mut().map(|file| &mut file.path);
        for path in files.chain(&mut header.created_folders).chain(&mut header.removed_folders) {
            if let Some(new_path) = moved(path.as_path()) {
                *path = StoredPath::new(&new_path);
            }
        }
    }
}
