//! Takes a deleted record from this machine's backups.
//!
//! An entry that calls the dispatcher or a shipped file shows whose it is. Any other native entry is only the author's
//! command, so nothing but the record can tell it from one that the user wrote.

use std::path::Path;

use crate::inventory::unrecorded::FoundEntry;
use crate::inventory::{HookForm, Workspace, has_any_entry, installs_in_use, with_hooks};
use crate::manifest::Hook;
use crate::model::{Name, Scope};
use crate::ops::transact::{backup_key, real_project};
use crate::record::{self, Install, Record, SetSource};
use crate::store::{self, Undo};

/// The sets in these scopes that have backups and no record. Most of them were uninstalled.
pub(super) fn candidates(workspace: &Workspace, scopes: &[Scope]) -> Vec<(Scope, Name)> {
    // These commands must work without backups, so an error in reading them only means that none is found.
    let keys = store::keys(&workspace.env.state_dir()).unwrap_or_default();
    let mut found = Vec::new();
    for &scope in scopes {
        let folder = workspace.source.resolve(&record::records_dir(scope, workspace.env, &workspace.project));
        let names = keys.iter().filter_map(|key| Path::new(key).strip_prefix(&folder).ok()?.to_str()?.parse().ok());
        found.extend(names.filter(|name: &Name| !workspace.has_record(scope, name)).map(|name| (scope, name)));
    }
    found
}

/// The last record of a set that has none, if the set was never uninstalled and such a native entry is still there.
pub(in crate::ops) fn find(workspace: &Workspace, scope: Scope, name: &Name) -> Option<Record> {
    let (state, key) = (workspace.env.state_dir(), backup_key(workspace, scope, name));
    let bytes = store::last_version(&state, &key, &Path::new(&key).join(record::FILE_NAME)).ok()??;
    let mut record = Record::parse(&bytes, name).ok()?;
    let first_install = store::first_install(&state, &key).ok()??;
    // A migration's record may hold commands that were kept out of git, so only `migrate` writes one.
    if matches!(record.source, Some(SetSource::Migration(_))) {
        return None;
    }
    let with_entries =
        record.installs.iter().filter(|install| first_entry(workspace, scope, &record, install).is_some());
    let agents: Vec<_> = with_entries.map(|install| install.harness).collect();
    if agents.is_empty() {
        return None;
    }
    // The entries that the set took over are also there on a git branch from before its install.
    let undo = Undo::from_run(&state, &real_project(workspace), &first_install).ok()?;
    let adopted_in = undo.ownership().unwrap_or_default().adopted_in;
    record.installs.retain(|install| !adopted_in.contains(install.harness.name()));
    record.installs.iter().any(|install| agents.contains(&install.harness)).then_some(record)
}

/// The first entry that only this record shows to be the set's, in the agent of one of its installs.
pub(super) fn first_entry(
    workspace: &Workspace,
    scope: Scope,
    record: &Record,
    install: &Install,
) -> Option<FoundEntry> {
    let (harness, set) = (install.harness, &record.set);
    let needs_record = |hook: &Hook| {
        let ships_script = || hook.command_in(harness).parts().iter().any(|part| part.contains("{{files}}"));
        hook.is_meant_for(harness) && !set.is_portable_in(hook, harness) && !ships_script()
    };
    if !workspace.is_in_use(install, scope) || !set.hooks.iter().any(needs_record) {
        return None;
    }
    // This rules out most records, and is much faster than what follows. An agent with scripts has no entries to look for.
    if !install.entries.is_empty() && !has_any_entry(workspace, scope, &set.name, install) {
        return None;
    }
    // The other sets come first, so that an entry which one of them shares counts as theirs.
    let others: Vec<_> = workspace.other_records(scope, &set.name).into_iter().flatten().collect();
    let mut installs = installs_in_use(workspace, harness, scope, &others);
    installs.push((&set.name, install));
    with_hooks(workspace, harness, scope, &installs, |_, hooks| {
        let hook = hooks.iter().find(|hook| hook.owner == Some(&set.name))?;
        let position = match hook.form {
            HookForm::Entry { hook, config } => Some(config.position(hook.handler.node.offset())),
            HookForm::Script(_) => None,
        };
        Some(FoundEntry { path: hook.location.path.clone(), position })
    })
}
