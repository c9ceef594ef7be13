//! Turns the decisions about hook entries into the new text of one config file.
//!
//! A *list* is the array of one event's hooks. An *element* of it is a handler, or a group of handlers that share a
//! matcher. A `hook` index points into the inventory's hooks.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::positions;
use super::reconcile::Decisions;
use crate::edit::{Edit, Node, PathStep, Scaffold};
use crate::harness::LocationUse;
use crate::inventory::claims::{Claim, Owners, has_same_matcher};
use crate::inventory::{Config, FoundHook, Inventory};
use crate::record::{Entry, Install};
use crate::render::InstallContext;
use crate::report::Note;
use crate::resource::Changes;
use crate::resource::config::{self, child_path, node_at};

/// What is needed to edit any of one agent's config files.
pub(super) struct Splicer<'a> {
    pub inventory: &'a Inventory<'a>,
    /// The owners of each of the inventory's hooks.
    pub owners: &'a [Owners<'a>],
    pub decisions: &'a Decisions,
    /// Each new entry, with the index of the container that it goes into.
    pub appends: &'a [(usize, &'a Entry)],
    /// The set's install before this run.
    pub previous: &'a Install,
    /// The installs of other sets in the same files.
    pub others: &'a [&'a Install],
    pub context: InstallContext<'a>,
    /// Whether a list stays when it becomes empty, because its key hides hooks in another file.
    pub keeps_empty_lists: bool,
}

/// For each element's index in one list, the hooks in that element.
type Elements = BTreeMap<usize, Vec<usize>>;

impl Splicer<'_> {
    /// The new text of the config with this index, or `None` if it does not change.
    ///
    /// Adds the file to `changes.held` and `changes.adopted` where that applies, and notes its layout in `install`.
    pub(super) fn splice(
        &self,
        index: usize,
        install: &mut Install,
        changes: &mut Changes,
    ) -> Result<Option<String>, Note> {
        let (inventory, config) = (self.inventory, &self.inventory.configs[index]);
        let appends = self.appends_to(index);
        let mut edits = Vec::new();
        let (mut held_lists, mut adopted_lists) = (Vec::new(), BTreeSet::new());
        for (container, key) in self.affected_lists(index) {
            let list = inventory.array_path(container, &key);
            let elements = self.elements(container, &key);
            let hooks = || elements.values().flatten();
            let mut is_held =
                hooks().any(|hook| self.decisions.held.contains(hook)) || appends.iter().any(|(to, _)| *to == list);
            let mut to_remove = self.edit_handlers(&list, &elements, &mut edits);
            if inventory.spec.entries.approves_by_position {
                let groups: Vec<_> = node_at(config, &list).into_iter().flat_map(Node::items).collect();
                let recorded = self.installs().filter_map(|install| install.floors.get(config.file)?.get(&key)).max();
                let first_own = recorded.copied().unwrap_or_else(|| positions::first_own_group(&groups));
                is_held |= positions::keep_indexes(&list, &groups, first_own, &mut to_remove, &mut edits);
                if is_held {
                    install.floors.entry(config.file.to_owned()).or_default().insert(key, first_own);
                }
            }
            for element in &to_remove {
                edits.push(Edit::Remove { path: child_path(&list, [PathStep::Index(*element)]) });
            }
            if self.keeps_empty_lists && !to_remove.is_empty() {
                edits.push(Edit::Keep { path: list.clone() });
            }
            if !elements.is_empty() && hooks().all(|hook| self.is_adopted(*hook)) {
                adopted_lists.insert(list.clone());
            }
            if is_held {
                held_lists.push(list);
            }
        }

        let has_edits = !edits.is_empty() || !appends.is_empty();
        if !has_edits && held_lists.is_empty() {
            return Ok(None);
        }
        let preamble = self.preamble_paths();
        if !held_lists.is_empty() {
            changes.held.push(config.path.to_owned());
            held_lists.extend(preamble.iter().cloned());
        }
        // What other sets created matters only to a run that changes this set's entries.
        let is_unchanged = !has_edits && self.decisions.entries == self.previous.entries;
        let others = if is_unchanged { &[] } else { self.others };
        let mut scaffold = Scaffold::default();
        for recorded in others.iter().chain([&self.previous]).filter_map(|install| install.scaffolds.get(config.file)) {
            scaffold.merge(recorded);
        }
        edits.extend(self.preamble_edits(index, !appends.is_empty(), &scaffold));
        edits.extend(appends.into_iter().map(|(path, value)| Edit::Append { path, value }));
        let installers_keys = is_created_by_installers(config).then_some(preamble.as_slice());
        if config::adopt_lists(config, adopted_lists, installers_keys, &mut scaffold) {
            changes.adopted.push(config.path.to_owned());
        }
        let text = config::splice(inventory.spec, config, &edits, &mut scaffold)?;

        let scaffold = scaffold.along(&held_lists);
        if !scaffold.is_empty() {
            install.scaffolds.insert(config.file.to_owned(), scaffold);
        }
        Ok(text)
    }

    fn installs(&self) -> impl Iterator<Item = &Install> {
        self.others.iter().copied().chain([self.previous])
    }

    /// The lists of a config in which the set has, had or will have something, each as its container and its key.
    fn affected_lists(&self, config: usize) -> BTreeSet<(usize, String)> {
        let (inventory, decisions) = (self.inventory, self.decisions);
        let existing = decisions
            .held
            .iter()
            .chain(&decisions.removals)
            .chain(decisions.updates.keys())
            .map(|hook| &inventory.hooks[*hook]);
        let mut lists: BTreeSet<_> = existing.map(|hook| (hook.container, self.list_key(hook).to_owned())).collect();
        lists.extend(self.appends.iter().map(|(container, entry)| (*container, self.list_key_for(*container, entry))));

        // A list may hold nothing of the set's but placeholders, which only the record knows about.
        let writable = inventory
            .containers
            .iter()
            .position(|container| container.config == config && container.location.spec.usage == LocationUse::Writable);
        if let Some((container, recorded)) = writable.zip(self.previous.floors.get(inventory.configs[config].file)) {
            let events = recorded.keys().filter(|key| inventory.spec.event(key).is_some());
            lists.extend(events.map(|key| (container, key.clone())));
        }
        lists.retain(|(container, _)| inventory.containers[*container].config == config);
        lists
    }

    /// The key of the list that holds a hook. It is empty in an agent that has one list for all events.
    fn list_key<'h>(&self, hook: &'h FoundHook) -> &'h str {
        if self.inventory.spec.is_listed() { "" } else { &hook.handler.key }
    }

    fn list_key_for(&self, container: usize, entry: &Entry) -> String {
        if self.inventory.spec.is_listed() { String::new() } else { self.inventory.key_for(container, &entry.event) }
    }

    /// The elements of a list that hold any hook of ours, and one foreign element: callers only ask whether any exists.
    fn elements(&self, container: usize, key: &str) -> Elements {
        let hooks = self.inventory.hooks.iter().enumerate();
        let in_list = hooks.filter(|(_, hook)| hook.container == container && self.list_key(hook) == key);
        let is_ours = |index: usize| self.owners[index].ours.is_some() || self.decisions.held.contains(&index);
        let ours: BTreeSet<_> =
            in_list.clone().filter(|(index, _)| is_ours(*index)).map(|(_, hook)| hook.handler.index).collect();
        let (mut elements, mut has_foreign) = (Elements::new(), false);
        for (index, hook) in in_list {
            let is_foreign = !ours.contains(&hook.handler.index);
            if !(is_foreign && has_foreign) {
                elements.entry(hook.handler.index).or_default().push(index);
            }
            has_foreign |= is_foreign;
        }
        elements
    }

    /// The new elements for a config, each with the path of its list.
    fn appends_to(&self, config: usize) -> Vec<(Vec<PathStep>, Value)> {
        let mut appends = Vec::new();
        for (container, entry) in self.appends {
            if self.inventory.containers[*container].config == config {
                let list = self.inventory.array_path(*container, &self.list_key_for(*container, entry));
                appends.push((list, self.previous.harness.element(entry)));
            }
        }
        appends
    }

    /// Updates and removes single handlers. Returns the elements whose handlers are all removed, and does not edit those.
    fn edit_handlers(&self, list: &[PathStep], elements: &Elements, edits: &mut Vec<Edit>) -> BTreeSet<usize> {
        let removals = &self.decisions.removals;
        let mut to_remove = BTreeSet::new();
        for (element, hooks) in elements {
            let Some(last_kept) = hooks.iter().rfind(|hook| !removals.contains(hook)) else {
                to_remove.insert(*element);
                continue;
            };
            let element = child_path(list, [PathStep::Index(*element)]);
            for index in hooks {
                let hook = &self.inventory.hooks[*index];
                if let Some(entry) = self.decisions.updates.get(index) {
                    self.update_handler(&element, hook, entry, edits);
                } else if removals.contains(index) {
                    edits.push(self.remove_handler(&element, hook, index < last_kept));
                }
            }
        }
        to_remove
    }

    fn update_handler(&self, element: &[PathStep], hook: &FoundHook, entry: &Entry, edits: &mut Vec<Edit>) {
        let spec = self.inventory.spec;
        edits.push(Edit::Set { path: handler_path(element, hook), value: entry.handler.clone() });
        if hook.handler.group.is_some() && !has_same_matcher(spec, entry, hook) {
            let path = child_path(element, [PathStep::Key(spec.entries.keys.matcher.into())]);
            edits.push(match &entry.matcher {
                Some(matcher) => Edit::Set { path, value: json!(matcher) },
                None => Edit::Remove { path },
            });
        }
    }

    /// Where approval goes by position, a handler that others follow is replaced by a no-op, so that they do not shift.
    fn remove_handler(&self, element: &[PathStep], hook: &FoundHook, is_followed: bool) -> Edit {
        let (path, harness) = (handler_path(element, hook), self.previous.harness);
        match hook.handler.event {
            Some(event) if is_followed && self.inventory.spec.entries.approves_by_position => {
                let no_op = harness.no_op(event, "keeps the approval of the hooks after it", &self.context);
                Edit::Set { path, value: harness.entry("", &no_op).handler }
            }
            _ => Edit::Remove { path },
        }
    }

    /// The paths of the preamble: the top-level members, such as `version`, that the agent wants in a hooks file.
    fn preamble_paths(&self) -> Vec<Vec<PathStep>> {
        self.inventory.spec.entries.preamble.iter().map(|(key, _)| vec![PathStep::Key((*key).to_owned())]).collect()
    }

    /// Adds the preamble with the first hook, and removes what hookset added of it with the last hook.
    fn preamble_edits(&self, index: usize, is_appending: bool, scaffold: &Scaffold) -> Vec<Edit> {
        let (inventory, config) = (self.inventory, &self.inventory.configs[index]);
        let (rules, root) = (&inventory.spec.entries, config.root());
        let hooks = || {
            (0..inventory.hooks.len())
                .filter(|hook| inventory.containers[inventory.hooks[*hook].container].config == index)
        };
        // The agent rejects a file without the preamble, so adding it would switch other people's hooks on.
        let may_add =
            || root.is_none() || (rules.needs_preamble && hooks().all(|hook| !self.owners[hook].is_foreign()));
        let removes_last_hook =
            || hooks().next().is_some() && hooks().all(|hook| self.decisions.removals.contains(&hook));

        let mut edits = Vec::new();
        for ((key, value), path) in rules.preamble.iter().zip(self.preamble_paths()) {
            let is_there = root.is_some_and(|root| root.get(key).is_some());
            if !is_there && is_appending && !config.place.is_lenient && may_add() {
                edits.extend(value.parse().ok().map(|value| Edit::Set { path, value }));
            } else if is_there && !is_appending && scaffold.made(&path) && !scaffold.made(&[]) && removes_last_hook() {
                edits.push(Edit::Remove { path });
            }
        }
        edits
    }

    /// Whether an entry is the set's though hookset did not write it: an older installer did, or the user pasted it.
    fn is_adopted(&self, hook: usize) -> bool {
        match self.owners[hook].ours {
            Some(Claim::Pattern) => true,
            // The record that knew whether hookset created this list is lost, unless this one has used the list too.
            Some(Claim::Shape) => {
                let event = self.inventory.hooks[hook].handler.event_name();
                !self.previous.entries.iter().any(|entry| entry.event == event)
            }
            Some(Claim::Former(_)) => self.previous.entries.is_empty() && !self.previous.disabled,
            _ => false,
        }
    }
}

fn handler_path(element: &[PathStep], hook: &FoundHook) -> Vec<PathStep> {
    match hook.handler.group {
        Some((_, index)) => child_path(element, [PathStep::Key("hooks".into()), PathStep::Index(index)]),
        None => element.to_vec(),
    }
}

/// Whether a file is one that installers create: it is named after its tool, or the agent never reads it.
fn is_created_by_installers(config: &Config) -> bool {
    config.place.file.contains(['*', '{']) || config.place.usage == LocationUse::Ignored
}
