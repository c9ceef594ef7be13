//! Decides which source a project's record names.

use std::path::PathBuf;

use super::Installer;
use crate::harness::Harness;
use crate::inventory::Workspace;
use crate::manifest::Manifest;
use crate::migrate;
use crate::model::Scope;
use crate::record::{RECORDS_FOLDER, SetSource};

impl Installer {
    /// The source that the record of a set names after an install from `manifest`.
    pub(super) fn source_to_record(
        &self,
        workspace: &Workspace,
        scope: Scope,
        manifest: &Manifest,
    ) -> Option<SetSource> {
        if scope != Scope::Project || self.is_manifest_ignored {
            return None;
        }
        if manifest.path.is_none() {
            let is_origin = |harness: &&Harness| manifest.set.version == Some(migrate::copy_version(**harness));
            return Harness::all().iter().find(is_origin).copied().map(SetSource::Migration);
        }
        workspace.label(scope, &path_in_project(workspace, manifest)?).parse().ok().map(SetSource::Manifest)
    }
}

/// The manifest's path with links resolved, if that is in the project and not among hookset's own files.
pub(super) fn path_in_project(workspace: &Workspace, manifest: &Manifest) -> Option<PathBuf> {
    let path = workspace.in_project(&workspace.source.resolve(manifest.path.as_ref()?))?;
    (!path.starts_with(workspace.project.join(RECORDS_FOLDER))).then_some(path)
}
