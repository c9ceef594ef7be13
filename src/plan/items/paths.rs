//! Converts between the paths of a set's items and their names in a record.
//!
//! A record may come from a cloned repository, so a path in it is used only if an agent's definition could have
//! produced it for that item.

use std::path::{Path, PathBuf};

use crate::edit::Quirk;
use crate::files::with_slashes;
use crate::harness::{AgentPath, Harness, TextUse};
use crate::inventory::{folder_scope, instruction_files};
use crate::model::{Name, RelativePath, Scope};
use crate::plan::job::Job;
use crate::record::{Address, ItemId, ItemTable, Owned, Part};

/// A path as a record spells it: from the project, or from `~/`, or absolute.
pub(super) fn label(job: &Job, path: &Path) -> String {
    let is_in_project = job.scope != Scope::Global && path.starts_with(&job.workspace.project);
    match path.strip_prefix(job.workspace.env.home()) {
        Ok(rest) if !is_in_project => format!("~/{}", with_slashes(rest)),
        _ => job.workspace.label(job.scope, path),
    }
}

/// The path that a label stands for. It is not checked, so it must only be compared with others.
pub(super) fn unchecked_path(job: &Job, label: &str) -> PathBuf {
    let (mut path, rest) = match label.strip_prefix("~/") {
        Some(rest) => (job.workspace.env.home().to_owned(), rest),
        None if Path::new(label).is_absolute() => return label.into(),
        None => (job.workspace.project.clone(), label),
    };
    path.extend(rest.split('/'));
    path
}

/// A name holds no dot, so no two sets have the same file.
pub(super) fn drop_in_name(set: &str, id: &str, ending: &str) -> String {
    format!("{set}.{id}{ending}")
}

/// The path of a recorded resource. `None` if no agent keeps such an item there, with the variables that are set now.
pub(super) fn checked_path(job: &Job, owned: &Owned) -> Option<PathBuf> {
    let (path, name) = (unchecked_path(job, &owned.path), &owned.item.name);
    let is_at = |harness: Harness| match (&owned.part, owned.item.table) {
        (Part::Member(member), _) => config_of(job, harness, &owned.item, &member.address, &path).is_some(),
        (Part::Folder(_), ItemTable::Skills) => {
            let mut folders = harness.spec().skills.folders.iter().filter(|at| at.scope == folder_scope(job.scope));
            let is_plain = name.parse::<RelativePath>().is_ok() && !name.contains('/');
            is_plain && folders.any(|at| job.workspace.path_of(harness, at).join(name) == path)
        }
        (part, ItemTable::Instructions) if name.parse::<Name>().is_ok() => {
            instruction_files(harness, job.scope).any(|file| {
                let defined = job.workspace.path_of(harness, &file.at);
                match (part, file.usage) {
                    (Part::File(_), TextUse::DropIn { ending, .. }) => {
                        defined.join(drop_in_name(&job.set.name, name, ending)) == path
                    }
                    (Part::Block(_), TextUse::Block | TextUse::BlockIfPresent) => {
                        let is_beside = path.parent() == Some(&job.workspace.root(harness, file.at.scope));
                        defined == path || (!file.renamed_by.is_empty() && is_beside && owned.path.ends_with(".md"))
                    }
                    _ => false,
                }
            })
        }
        _ => false,
    };
    Harness::all().iter().copied().any(is_at).then_some(path)
}

/// One of an agent's configs that holds servers or settings.
pub(super) struct MemberConfig {
    pub harness: Harness,
    pub at: AgentPath,
    pub rejects: &'static [Quirk],
    pub preamble: &'static [(&'static str, &'static str)],
}

/// The agent's config at `path`, if it keeps this item at this address there.
pub(super) fn config_of(
    job: &Job,
    harness: Harness,
    item: &ItemId,
    address: &Address,
    path: &Path,
) -> Option<MemberConfig> {
    let spec = harness.spec();
    let is_here =
        |at: &AgentPath| at.scope == job.scope && job.workspace.config_path(harness, at, &job.set.name) == path;
    let (at, rejects) = match item.table {
        ItemTable::Mcp => {
            let file = spec.servers.files.iter().find(|file| is_here(&file.at))?;
            let mut keys = job.workspace.server_keys(file);
            keys.extend((!file.is_list).then(|| item.name.clone()));
            (keys == address.keys && file.is_list == address.list_item.is_some()).then_some((file.at, file.rejects))?
        }
        ItemTable::Settings => {
            spec.settings.key(&item.name).filter(|_| item.name.split('.').eq(&address.keys))?;
            (*spec.settings.files.iter().find(|at| is_here(at))?, None)
        }
        ItemTable::Instructions | ItemTable::Skills => return None,
    };
    let hook_location = spec.files.locations.iter().find(|location| location.file == at.path);
    let is_lenient = hook_location.is_some_and(|location| location.is_lenient);
    let preamble = if hook_location.is_some() && !is_lenient { spec.entries.preamble } else { &[] };
    let rejects = if is_lenient || at.path.ends_with(".toml") { &[] } else { rejects.unwrap_or(spec.loading.rejects) };
    Some(MemberConfig { harness, at, rejects, preamble })
}
