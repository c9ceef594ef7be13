//! Sets that have entries in an agent's config and no record, as after `.hookset` was deleted.

pub(super) mod lost_record;

use std::collections::BTreeMap;

use super::Installer;
use crate::error::{Error, ErrorKind};
use crate::harness::Harness;
use crate::inventory::Workspace;
use crate::inventory::unrecorded::{FoundEntry, Recogniser, empty_set, sets_mentioned};
use crate::manifest::Set;
use crate::model::{Name, Scope};
use crate::report::{Code, Note, Outcome, Row};

impl Installer {
    /// A row for each agent and set, by default every set, that has entries in one of the scopes and no record there.
    pub(super) fn orphans(&self, workspace: &Workspace, scopes: &[Scope], only: Option<&Name>) -> Vec<Row> {
        let mut rows = Vec::new();
        for &scope in scopes {
            let mut has_record = BTreeMap::new();
            for &harness in self.harnesses.as_deref().unwrap_or(Harness::all()) {
                for name in sets_mentioned(workspace, harness, scope).iter() {
                    if only.is_none_or(|only| only == name)
                        && !*has_record.entry(name.clone()).or_insert_with(|| workspace.has_record(scope, name))
                        && let Some(set) = empty_set(name)
                        && let Some(found) =
                            (Recogniser { workspace, harness, scope, versions: vec![&set] }).first_entry()
                    {
                        rows.push(orphan_row(name, scope, harness, found, "so its hooks do not run"));
                    }
                }
            }
        }
        for (scope, name) in lost_record::candidates(workspace, scopes) {
            let is_chosen = only.is_none_or(|only| *only == name);
            let Some(record) = is_chosen.then(|| lost_record::find(workspace, scope, &name)).flatten() else {
                continue;
            };
            for install in &record.installs {
                let has_row =
                    |row: &Row| (&*row.set, row.scope, row.harness) == (&*name, Some(scope), Some(install.harness));
                if self.harnesses.as_ref().is_none_or(|only| only.contains(&install.harness))
                    && !rows.iter().any(has_row)
                    && let Some(found) = lost_record::first_entry(workspace, scope, &record, install)
                {
                    rows.push(orphan_row(&name, scope, install.harness, found, "so no upgrade reaches it"));
                }
            }
        }
        rows.sort_by(|a, b| (&a.set, a.scope).cmp(&(&b.set, b.scope)));
        rows
    }

    /// The scope in which a set with no record has entries. It is an error if there are several.
    pub(super) fn scope_of_orphan(&self, workspace: &Workspace, name: &Name) -> Result<Option<Scope>, Error> {
        let rows = self.orphans(workspace, &self.scopes(workspace)?, Some(name));
        let scope = rows.first().and_then(Row::scope);
        if rows.iter().any(|row| row.scope != scope) {
            let cause = format!("`{name}` has entries in several scopes");
            return Err(Error::new(ErrorKind::Request, cause).with_hint("choose one with --scope"));
        }
        Ok(scope)
    }
}

fn orphan_row(name: &str, scope: Scope, harness: Harness, found: FoundEntry, consequence: &str) -> Row {
    let FoundEntry { path, position } = found;
    let note = Note::new(Code::Orphaned, format!("this entry belongs to the set, whose record is gone, {consequence}"))
        .with_remedy(format!("install the set again; or run `hookset uninstall {name} --scope {scope}`"))
        .in_file(&path, position);
    Row { path: Some(path), notes: vec![note], ..Row::new(name, Some(scope), Some(harness), Outcome::Missing) }
}

/// The agents that have entries of the set although they are not among `listed`, as when a merge took an agent's
/// config from one branch and the record from the other.
pub(super) fn unlisted_agents(
    workspace: &Workspace,
    scope: Scope,
    versions: &[&Set],
    listed: &[Harness],
) -> Vec<Harness> {
    let has_entries = |harness: &Harness| {
        versions.first().is_some_and(|set| sets_mentioned(workspace, *harness, scope).contains(&set.name))
            && Recogniser { workspace, harness: *harness, scope, versions: versions.to_vec() }.first_entry().is_some()
    };
    Harness::all().iter().copied().filter(|harness| !listed.contains(harness)).filter(has_entries).collect()
}
