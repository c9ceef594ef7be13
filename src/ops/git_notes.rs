//! Warns if git would not treat a set's files as its scope intends: commit a project set, and leave out a local one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::git;
use crate::inventory::Workspace;
use crate::model::Scope;
use crate::plan::Plan;
use crate::record::RECORDS_FOLDER;
use crate::report::{Code, Note};

/// Adds the warnings to the plans' rows. `ignored` has those of the project sets' files that git ignores.
pub(super) fn add(workspace: &Workspace, plans: &mut [(Scope, Plan)], ignored: &BTreeSet<PathBuf>) {
    let tracked = git::tracked(workspace, held(plans, Scope::Local));
    for (scope, plan) in plans {
        match scope {
            Scope::Project => add_to_plan(workspace, plan, ignored, ignored_note),
            Scope::Local => add_to_plan(workspace, plan, &tracked, tracked_note),
            Scope::Global => {}
        }
    }
}

/// The files in which the plans of this scope own something.
pub(super) fn held(plans: &[(Scope, Plan)], scope: Scope) -> impl Iterator<Item = &Path> {
    let in_scope = plans.iter().filter(move |(other, _)| *other == scope);
    in_scope.flat_map(|(_, plan)| &plan.held).map(PathBuf::as_path)
}

/// Names each of the agents' files among `wrong`, and the first such file of the set's own folder.
fn add_to_plan(workspace: &Workspace, plan: &mut Plan, wrong: &BTreeSet<PathBuf>, note: fn(&str) -> Note) {
    let is_in_set_folder = |path: &&PathBuf| path.starts_with(workspace.project.join(RECORDS_FOLDER));
    let (in_set_folder, in_agents): (BTreeSet<_>, BTreeSet<_>) =
        plan.held.iter().filter(|path| wrong.contains(*path)).partition(is_in_set_folder);
    for path in in_agents.into_iter().chain(in_set_folder.last().copied()).map(PathBuf::as_path) {
        let of_agent = plan.rows.iter().position(|row| row.path() == Some(path));
        if let Some(index) = of_agent.or_else(|| plan.rows.iter().position(|row| row.harness.is_none())) {
            plan.rows[index].notes.push(note(&from_working_folder(workspace, path)).in_file(path, None));
        }
    }
}

fn from_working_folder(workspace: &Workspace, path: &Path) -> String {
    crate::shell::quote(&path.strip_prefix(workspace.env.cwd()).unwrap_or(path).to_string_lossy())
}

fn ignored_note(path: &str) -> Note {
    Note::new(Code::IgnoredByGit, "git ignores this file, so your teammates will not get it")
        .with_remedy(format!("remove the rule that `git check-ignore -v {path}` shows"))
}

fn tracked_note(path: &str) -> Note {
    Note::new(Code::NotIgnored, "git tracks this file, so a commit would share the local set")
        .with_remedy(format!("stop tracking it with `git rm --cached {path}`"))
}
