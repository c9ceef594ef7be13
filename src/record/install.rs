//! What a record holds about one set in one agent.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::entry::Entry;
use super::stored::{LaterKeys, StoredEntry, StoredInstall};
use crate::edit::Scaffold;
use crate::harness::Harness;
use crate::model::Name;

/// For each file name, the hashes of the contents that hookset wrote. A file with any other content was edited.
pub(crate) type Hashes = BTreeMap<String, BTreeSet<String>>;

/// One set in one agent.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Install {
    pub harness: Harness,
    /// In global scope, the agent's config folder, because a user may have several.
    pub folder: Option<String>,
    pub disabled: bool,
    /// The hooks that are disabled one by one.
    pub disabled_hooks: BTreeSet<Name>,
    /// Whether the set has left this agent, but some of its entries could not be removed yet.
    pub dropped: bool,
    /// The entries that hookset last wrote, or that this set shares with another.
    pub entries: Vec<Entry>,
    /// Entries that hookset wrote earlier or offered as a snippet. They are kept because agents write old entries back.
    pub former: Vec<Entry>,
    /// The hashes of other people's entries that held one of the set's commands before the set was installed.
    pub found_before: BTreeSet<String>,
    /// For each config file, the containers that hookset created or filled.
    pub scaffolds: BTreeMap<String, Scaffold>,
    /// For agents that approve hooks by position: for each file and event, the first index at which an empty group may
    /// be one that hookset left.
    pub floors: BTreeMap<String, BTreeMap<String, usize>>,
    /// Slash commands and generated files.
    pub files: Hashes,
    pub unknown_keys: UnknownInstallKeys,
}

/// The keys that a later release wrote into an install and its entries. They are only written back.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct UnknownInstallKeys {
    of_install: LaterKeys,
    /// Kept outside [`Entry`], so that an entry which the planner renders again equals the recorded one.
    of_entries: HashMap<Entry, LaterKeys>,
}

impl Install {
    pub(crate) fn new(harness: Harness, folder: Option<String>) -> Self {
        Self {
            harness,
            folder,
            disabled: false,
            disabled_hooks: BTreeSet::new(),
            dropped: false,
            entries: Vec::new(),
            former: Vec::new(),
            found_before: BTreeSet::new(),
            scaffolds: BTreeMap::new(),
            floors: BTreeMap::new(),
            files: Hashes::new(),
            unknown_keys: UnknownInstallKeys::default(),
        }
    }

    /// Whether both installs are for the same agent and config folder, and so use the same files.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.harness == other.harness && self.is_in_folder(other.folder.as_deref())
    }

    /// Compares the folders as paths, because Windows has two separators.
    pub(crate) fn is_in_folder(&self, folder: Option<&str>) -> bool {
        self.folder.as_deref().map(Path::new) == folder.map(Path::new)
    }

    /// Sets `entries`, and moves the entries that it no longer holds to `former`.
    pub(crate) fn replace_entries(&mut self, entries: Vec<Entry>) {
        let old = std::mem::replace(&mut self.entries, entries);
        if old == self.entries && self.former.is_empty() {
            return;
        }
        let mut known: HashSet<_> = self.entries.iter().collect();
        self.former = self.former.iter().chain(&old).filter(|entry| known.insert(entry)).cloned().collect();
    }

    /// Adds the files, containers and empty groups that `old` owns.
    pub(super) fn add_claims_of(&mut self, old: &Self) {
        add_hashes(&mut self.files, &old.files);
        for (file, scaffold) in &old.scaffolds {
            self.scaffolds.entry(file.clone()).or_default().merge(scaffold);
        }
        for (file, floors) in &old.floors {
            self.floors.entry(file.clone()).or_default().extend(floors.clone());
        }
    }

    /// `harness` is the agent that `stored` names.
    pub(super) fn from_stored(harness: Harness, stored: StoredInstall) -> Self {
        let mut of_entries = HashMap::new();
        let mut read_entry = |StoredEntry { hook, event, matcher, handler, group, shim, later_keys }| {
            let entry = Entry { hook, event, matcher, handler, group, shim };
            if !later_keys.is_empty() {
                of_entries.insert(entry.clone(), later_keys);
            }
            entry
        };
        Self {
            harness,
            folder: stored.folder,
            disabled: stored.disabled,
            disabled_hooks: stored.disabled_hooks,
            dropped: stored.dropped,
            entries: stored.entries.into_iter().map(&mut read_entry).collect(),
            former: stored.former.into_iter().map(&mut read_entry).collect(),
            found_before: stored.found_before,
            scaffolds: stored.scaffolds,
            floors: stored.floors,
            files: stored.files,
            unknown_keys: UnknownInstallKeys { of_install: stored.later_keys, of_entries },
        }
    }

    pub(super) fn to_stored(&self) -> StoredInstall {
        let Self {
            harness,
            folder,
            disabled,
            disabled_hooks,
            dropped,
            entries,
            former,
            found_before,
            scaffolds,
            floors,
            files,
            unknown_keys,
        } = self.clone();
        let store_entry = |entry: Entry| {
            let later_keys = unknown_keys.of_entries.get(&entry).cloned().unwrap_or_default();
            let Entry { hook, event, matcher, handler, group, shim } = entry;
            StoredEntry { hook, event, matcher, handler, group, shim, later_keys }
        };
        StoredInstall {
            harness: harness.into(),
            folder,
            disabled,
            disabled_hooks,
            dropped,
            entries: entries.into_iter().map(store_entry).collect(),
            former: former.into_iter().map(store_entry).collect(),
            found_before,
            scaffolds,
            floors,
            files,
            later_keys: unknown_keys.of_install,
        }
    }
}

pub(super) fn add_hashes(hashes: &mut Hashes, more: &Hashes) {
    for (name, more) in more {
        hashes.entry(name.clone()).or_default().extend(more.iter().cloned());
    }
}
