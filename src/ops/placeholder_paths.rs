//! Finds the paths that fill in a set's placeholders: its shipped files, its program and the dispatcher.

use std::path::Path;

use super::{Installer, dispatcher};
use crate::error::{Error, ErrorKind};
use crate::files::Probe;
use crate::harness::Harness;
use crate::inventory::Workspace;
use crate::manifest::Set;
use crate::model::Scope;
use crate::plan::Paths;
use crate::record::{self, Record};
use crate::store::Binary;

/// The paths for a set's placeholders, with the programs that its record names.
pub(super) fn recorded_paths(
    workspace: &Workspace,
    scope: Scope,
    name: &str,
    previous: Option<&Record>,
) -> Result<Paths, Error> {
    let files = workspace.record_folder(scope, name).join(record::FILES);
    if scope == Scope::Project {
        let mut below_git_root = String::new();
        for part in workspace.git_root().and_then(|top| workspace.project.strip_prefix(top).ok()).into_iter().flatten()
        {
            below_git_root += &format!("/{}", path_text(Path::new(part))?);
        }
        let files = workspace.label(scope, &files);
        return Ok(Paths { below_git_root, project: String::new(), files, program: None, dispatcher: None });
    }
    Ok(Paths {
        below_git_root: String::new(),
        project: if scope == Scope::Local { path_text(&workspace.project)? } else { String::new() },
        files: path_text(&files)?,
        program: previous.and_then(|record| record.program.clone()),
        dispatcher: previous.and_then(|record| record.dispatcher.clone()),
    })
}

impl Installer {
    /// Looks up the set's program and the dispatcher. One that is not found now keeps its recorded path.
    pub(super) fn find_programs(
        &self,
        workspace: &Workspace,
        set: &Set,
        harnesses: &[Harness],
        previous: Option<&Record>,
        paths: &mut Paths,
    ) -> Result<(), Error> {
        if let Some(name) = &set.program {
            if let Some(found) = self.program.clone().or_else(|| workspace.find_program(name)) {
                paths.program = Some(path_text(&found)?);
            }
        } else {
            paths.program = None;
        }
        let recorded = previous.iter().flat_map(|record| &record.installs).map(|install| install.harness);
        let calls_dispatcher = set.runner.is_none() && set.needs_runner_in(harnesses.iter().copied().chain(recorded));
        if !calls_dispatcher {
            paths.dispatcher = None;
        } else if let Some(found) = dispatcher::choose(workspace) {
            paths.dispatcher = Some(path_text(&found)?);
        }
        Ok(())
    }
}

/// Looks up the set's program and the dispatcher again if they are no longer at their recorded paths.
pub(super) fn replace_missing_programs(workspace: &Workspace, set: &Set, paths: &mut Paths) -> Result<(), Error> {
    let is_gone = |path: &Path| workspace.source.probe(path) == Probe::Absent;
    if paths.program.as_deref().map(Path::new).is_some_and(is_gone)
        && let Some(found) = set.program.as_ref().and_then(|name| workspace.find_program(name))
    {
        paths.program = Some(path_text(&found)?);
    }
    // The copy in the state folder is made again at the same path.
    let is_copy = |path: &Path| path == Binary::path(&workspace.env.state_dir());
    if paths.dispatcher.as_deref().map(Path::new).is_some_and(|path| is_gone(path) && !is_copy(path))
        && let Some(found) = dispatcher::choose(workspace)
    {
        paths.dispatcher = Some(path_text(&found)?);
    }
    Ok(())
}

fn path_text(path: &Path) -> Result<String, Error> {
    path.to_str().map(str::to_owned).ok_or_else(|| {
        Error::new(ErrorKind::Request, "a config cannot hold this path, which is not UTF-8")
            .in_file(path)
            .with_hint("rename it")
    })
}
