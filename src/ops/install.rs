//! Plans an install from a manifest, together with what depends on git: the record's source, and the warnings.

use std::path::PathBuf;

use super::git::IgnoreQuery;
use super::source_to_record::path_in_project;
use super::verb::Verb;
use super::{Installer, git_notes};
use crate::error::Error;
use crate::inventory::Workspace;
use crate::manifest::Manifest;
use crate::model::Scope;
use crate::plan::Plan;

impl Installer {
    pub(super) fn prepare_install(
        &self,
        workspace: &Workspace,
        scope: Scope,
        manifest: &Manifest,
    ) -> Result<Plan, Error> {
        let name = &manifest.set.name;
        let query = (scope == Scope::Project).then(|| IgnoreQuery::start(workspace));
        let mut plan = self.prepare(workspace, Verb::Install, scope, name, Some(manifest))?;
        let source = path_in_project(workspace, manifest);
        let paths = plan.held.iter().chain(&source).map(PathBuf::as_path);
        let ignored = query.map(|query| query.ask(workspace, paths)).unwrap_or_default();

        // Other clones do not have a manifest that git ignores, such as one in an installed package.
        if source.is_some_and(|path| ignored.contains(&path))
            && workspace.record(scope, name)?.and_then(|record| record.source)
                != self.source_to_record(workspace, scope, manifest)
        {
            let installer = Self { is_manifest_ignored: true, ..self.clone() };
            plan = installer.prepare(workspace, Verb::Install, scope, name, Some(manifest))?;
        }
        let mut plans = [(scope, plan)];
        git_notes::add(workspace, &mut plans, &ignored);
        let [(_, plan)] = plans;
        Ok(plan)
    }
}
