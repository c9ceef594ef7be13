//! A global record that was copied from another home folder, as happens on a new machine.
//!
//! A record lists its own folder among those that hookset created, which shows where it was written.

use std::path::{Path, PathBuf};

use super::dispatcher;
use crate::edit::Node;
use crate::files::{FileState, Probe, hash};
use crate::inventory::{Workspace, has_any_entry, read_document};
use crate::model::Scope;
use crate::record::{Install, Owned, Part, Record};

/// The record with the paths of this home, or `None` if it was written here.
pub(super) fn for_this_home(workspace: &Workspace, record: &Record) -> Option<Record> {
    let relocation = Relocation::of(workspace, record)?;
    let mut record = record.clone();
    for install in &mut record.installs {
        install.folder = install.folder.as_deref().map(|folder| relocation.apply(folder));
    }
    // The old machine may have kept an agent's config in a place that this one does not have.
    for index in 0..record.installs.len() {
        let Install { harness, folder, .. } = &record.installs[index];
        let is_in_use = |other: &Install| other.harness == *harness && workspace.is_in_use(other, Scope::Global);
        if !folder.as_deref().is_some_and(|folder| exists(workspace, folder)) && !record.installs.iter().any(is_in_use)
        {
            record.installs[index].folder = workspace.config_folder(*harness, Scope::Global);
        }
    }

    let mut copied_folders = vec![relocation.set_folder.clone()];
    for install in record.installs.iter_mut().filter(|install| workspace.is_in_use(install, Scope::Global)) {
        // The agent's config may have been copied along with the record.
        if has_any_entry(workspace, Scope::Global, &record.set.name, install) {
            copied_folders.push(workspace.root(install.harness, Scope::Global));
        } else {
            forget_old_configs(workspace, install);
        }
    }
    record.owned.retain(|owned| is_as_recorded(workspace, owned));
    let came_along = |path: &String| {
        relocation.set_folder.starts_with(path)
            || copied_folders.iter().any(|folder| Path::new(path).starts_with(folder))
    };
    record.created = record.created.iter().map(|path| relocation.apply(path)).filter(came_along).collect();
    record.created.insert(text(&relocation.set_folder));

    record.program = record.program.as_deref().map(|path| relocation.apply(path)).map(|path| {
        let on_path = || record.set.program.as_deref().and_then(|name| workspace.find_program(name));
        if exists(workspace, &path) { path } else { on_path().map_or(path, |found| text(&found)) }
    });
    record.dispatcher = record.dispatcher.map(|old| dispatcher::choose(workspace).map_or(old, |path| text(&path)));
    Some(record)
}

/// How the paths of the old machine become those of this one.
struct Relocation {
    set_folder: PathBuf,
    /// The old home and this one or, if the old home cannot be told, the set's old folder and `set_folder`.
    old: PathBuf,
    new: PathBuf,
}

impl Relocation {
    fn of(workspace: &Workspace, record: &Record) -> Option<Self> {
        let (set_folder, home) = (workspace.record_folder(Scope::Global, &record.set.name), workspace.env.home());
        let mut created = record.created.iter().map(Path::new);
        if created.clone().any(|path| path == set_folder) {
            return None;
        }
        if let Ok(below_home) = set_folder.strip_prefix(home)
            && let Some(old) = created.clone().find(|path| path.ends_with(below_home))
        {
            let old_home = old.ancestors().nth(below_home.components().count())?;
            return Some(Self { old: old_home.to_owned(), new: home.to_owned(), set_folder });
        }
        let last_names = set_folder.strip_prefix(workspace.env.config_home()).ok()?;
        let old = created.find(|path| path.ends_with(last_names))?;
        Some(Self { old: old.to_owned(), new: set_folder.clone(), set_folder })
    }

    /// Replaces the old folder at the start of a path by the new one. The rest keeps its `/` and `\` as they are, because
    /// the record's list of created files is compared as text.
    fn apply(&self, path: &str) -> String {
        match Path::new(path).strip_prefix(&self.old) {
            Ok(rest) if rest.as_os_str().is_empty() => text(&self.new),
            Ok(rest) => text(&self.new.join(rest)),
            Err(_) => path.to_owned(),
        }
    }
}

/// What the record knows about the old machine's files says nothing about the user's own files on this one.
fn forget_old_configs(workspace: &Workspace, install: &mut Install) {
    (install.entries, install.former, install.found_before) = Default::default();
    (install.scaffolds, install.floors) = Default::default();
    let root = workspace.root(install.harness, Scope::Global);
    install.files.retain(|name, hashes| match workspace.read(Scope::Global, &root.join(name)) {
        FileState::File(file) => hashes.contains(&hash(&**file.bytes)),
        _ => false,
    });
}

/// A server or setting with another value is the user's own on this machine, and must not count as an edit of the set's.
fn is_as_recorded(workspace: &Workspace, owned: &Owned) -> bool {
    let Part::Member(member) = &owned.part else { return true };
    let path = workspace.env.home().join(owned.path.strip_prefix("~/").unwrap_or(&owned.path));
    let state = workspace.read(Scope::Global, &path);
    let document = read_document(&state, &owned.path);
    let Some(node) = document.as_ref().and_then(|document| document.root()?.at(&member.address.keys)) else {
        return false;
    };
    let is_written = |node: Node| member.values.contains(&node.to_value());
    if member.address.list_item.is_some() { node.items().any(is_written) } else { is_written(node) }
}

fn exists(workspace: &Workspace, path: &str) -> bool {
    workspace.source.probe(Path::new(path)) != Probe::Absent
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
