//! Decides which set an entry in a config belongs to.
//!
//! Agents strip or reject marker keys, so an entry is recognised by comparing its event, matcher and command with
//! those in a set's record. Keys such as `args` and `if` count too, because two hooks may differ in nothing else.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::configs::{ARGUMENT_KEYS, CONDITION_KEYS, FoundHook, Inventory, keys_meaning};
use super::replaces::is_claimed;
use crate::edit::Node;
use crate::harness::{EventSpec, KeyMeaning, MatchTarget, Spec};
use crate::manifest::Set;
use crate::model::Scope;
use crate::record::{Entry, Install};

/// Why an entry in a config counts as a set's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Claim<'r> {
    /// The record lists it among the entries that the set last wrote.
    Current(&'r Entry),
    /// The record lists it among those of an earlier version.
    Former(&'r Entry),
    /// It matches one of the manifest's `replaces` patterns, or `install --adopt` found it identical to a wanted entry.
    Pattern,
    /// No record lists it, but its whole command is one that hookset writes for this set.
    Shape,
}

impl<'r> Claim<'r> {
    pub(crate) fn recorded(self) -> Option<&'r Entry> {
        match self {
            Self::Current(entry) | Self::Former(entry) => Some(entry),
            Self::Pattern | Self::Shape => None,
        }
    }
}

/// Who claims one entry, as seen by the set that is being planned. Two sets may share an entry.
#[derive(Clone, Copy, Default)]
pub(crate) struct Owners<'r> {
    /// The claim of the set that is being planned.
    pub ours: Option<Claim<'r>>,
    /// The entry as another set's record has it.
    pub theirs: Option<&'r Entry>,
}

impl Owners<'_> {
    /// Whether no set claims the entry.
    pub(crate) fn is_foreign(&self) -> bool {
        self.ours.is_none() && self.theirs.is_none()
    }
}

/// The owners of each of the inventory's hooks, for planning the install `ours`. `others` has each set's name.
pub(crate) fn owners<'r>(
    inventory: &Inventory,
    ours: &'r Install,
    others: &[(&str, &'r Install)],
    set: &Set,
) -> Vec<Owners<'r>> {
    let spec = inventory.spec;
    let index = CommandIndex::new(inventory, recorded_entries(ours));
    let mut owners = vec![Owners::default(); inventory.hooks.len()];
    // A location that is named after our set is shared with no other.
    let is_per_set: Vec<_> = inventory.containers.iter().map(|it| it.location.spec.is_per_set()).collect();
    let is_shared = |hook: &FoundHook| !is_per_set[hook.container];

    if inventory.hooks.iter().any(is_shared) {
        for (number, entry) in hooks_of_sets(inventory, others) {
            if is_shared(&inventory.hooks[number]) {
                owners[number].theirs.get_or_insert(entry);
            }
        }
    }

    // A wildcard location holds the files of other sets and tools.
    let is_claimable = |hook: &FoundHook| !inventory.place_of(hook).is_wild();
    for (number, claim) in index.claims(ours, is_claimable, |number| owners[number].theirs.is_some()) {
        owners[number].ours = Some(claim);
    }

    if !set.replaces.is_empty() {
        let their_entries = others.iter().flat_map(|(_, other)| recorded_entries(other));
        let their_commands: HashSet<_> = their_entries.map(|entry| spec.command_of(&entry.handler)).collect();
        for (hook, owners) in inventory.hooks.iter().zip(&mut owners) {
            let command = &*hook.handler.command;
            let is_available = owners.ours.is_none() && !(is_shared(hook) && their_commands.contains(command));
            if is_available && !command.is_empty() && is_claimed(set, command) {
                owners.ours = Some(Claim::Pattern);
            }
        }
    }
    owners
}

fn recorded_entries(install: &Install) -> impl Iterator<Item = &Entry> {
    install.entries.iter().chain(&install.former)
}

/// The hooks that these sets have now, each with its entry. The inventory remembers them for the next set's plan.
fn hooks_of_sets<'r>(inventory: &Inventory, sets: &[(&str, &'r Install)]) -> Vec<(usize, &'r Entry)> {
    let (mut known, index) = (inventory.hooks_of_sets.borrow_mut(), OnceCell::new());
    let mut all = Vec::new();
    for (position, (set, install)) in sets.iter().enumerate() {
        let hooks = match known.get(*set) {
            Some(hooks) => hooks,
            None => {
                let unknown = sets[position..].iter().filter(|(set, _)| !known.contains_key(*set));
                let index = index.get_or_init(|| CommandIndex::new(inventory, unknown.flat_map(|(_, it)| &it.entries)));
                let mut hooks = Vec::new();
                for (entry_index, entry) in install.entries.iter().enumerate() {
                    hooks.extend(index.same_and_new(install, entry).map(|number| (number, entry_index)));
                }
                known.entry((*set).to_owned()).or_insert(hooks)
            }
        };
        all.extend(hooks.iter().map(|(number, entry)| (*number, &install.entries[*entry])));
    }
    all
}

/// The name of the set that each of the inventory's hooks belongs to. The inventory must have been read for no set.
///
/// A set that has the entry now comes before one that had it in an earlier version.
pub(super) fn owning_sets<'r>(
    inventory: &Inventory,
    scope: Scope,
    installs: &[(&'r str, &Install)],
) -> Vec<Option<&'r str>> {
    let index = CommandIndex::new(inventory, installs.iter().flat_map(|(_, install)| recorded_entries(install)));
    let (mut current, mut former) = (vec![None; inventory.hooks.len()], vec![None; inventory.hooks.len()]);
    for (set, install) in installs {
        let is_claimable = |hook: &FoundHook| {
            let location = &inventory.containers[hook.container].location;
            let mut own = inventory.spec.files.locations.iter().filter(|own| own.scopes.contains(&scope));
            !location.spec.is_wild()
                || own.any(|own| {
                    own.is_per_set()
                        && own.file.replace("{set}", set) == location.file
                        && own.keys.iter().map(|key| key.replace("{set}", set)).eq(location.keys.iter().cloned())
                })
        };
        for (number, claim) in index.claims(install, is_claimable, |_| false) {
            let sets = if matches!(claim, Claim::Current(_)) { &mut current } else { &mut former };
            sets[number].get_or_insert(*set);
        }
    }
    current.into_iter().zip(former).map(|(current, former)| current.or(former)).collect()
}

/// The hooks that have the command of one of some entries, so that matching the two takes linear time.
pub(crate) struct CommandIndex<'a> {
    inventory: &'a Inventory<'a>,
    /// Indexes into the inventory's hooks. Comparing a command with a few others costs less than its hash.
    by_command: BTreeMap<&'a str, Vec<usize>>,
    /// The same by command and matcher, because many hooks may have one command.
    by_matcher: HashMap<(&'a str, Option<&'a str>), Vec<usize>>,
}

impl<'a> CommandIndex<'a> {
    pub(crate) fn new(inventory: &'a Inventory<'a>, entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        let spec = inventory.spec;
        let commands = entries.into_iter().map(|entry| spec.command_of(&entry.handler));
        let mut by_command: BTreeMap<_, _> = commands.map(|command| (command, Vec::new())).collect();
        let mut by_matcher: HashMap<_, Vec<_>> = HashMap::new();
        for (number, FoundHook { handler, .. }) in inventory.hooks.iter().enumerate() {
            if let Some(numbers) = by_command.get_mut(&*handler.command) {
                numbers.push(number);
                let matcher = matcher_in_effect(spec, handler.event, handler.matcher.as_deref());
                by_matcher.entry((&*handler.command, matcher)).or_default().push(number);
            }
        }
        Self { inventory, by_command, by_matcher }
    }

    /// The hooks for which [`is_same`] holds, in the inventory's order.
    pub(crate) fn same_as<'s>(&'s self, entry: &'s Entry) -> impl Iterator<Item = usize> + 's {
        let Inventory { spec, hooks, .. } = self.inventory;
        let matcher = matcher_in_effect(spec, spec.event(&entry.event), entry.matcher.as_deref());
        let numbers = self.by_matcher.get(&(spec.command_of(&entry.handler), matcher)).into_iter().flatten();
        numbers.copied().filter(move |number| is_same(spec, entry, &hooks[*number]))
    }

    /// The same, without the hooks that were there before the set was installed.
    fn same_and_new<'s>(&'s self, install: &'s Install, entry: &'s Entry) -> impl Iterator<Item = usize> + 's {
        self.same_as(entry).filter(|number| !self.was_there_before(install, *number))
    }

    fn was_there_before(&self, install: &Install, number: usize) -> bool {
        let fingerprint = || self.inventory.fingerprint(&self.inventory.hooks[number]);
        !install.found_before.is_empty() && install.found_before.contains(&fingerprint())
    }

    /// The hooks that an install's record claims, by their index in the inventory.
    ///
    /// `is_taken` tells the hooks that another set has now. The install shares those only through a current entry.
    fn claims<'r>(
        &self,
        install: &'r Install,
        is_claimable: impl Fn(&FoundHook) -> bool,
        is_taken: impl Fn(usize) -> bool,
    ) -> HashMap<usize, Claim<'r>> {
        let Inventory { spec, hooks, .. } = self.inventory;
        let claimable = |entry| self.same_and_new(install, entry).filter(|number| is_claimable(&hooks[*number]));
        let (mut claims, mut unmatched) = (HashMap::new(), Vec::new());
        for entry in &install.entries {
            let claimed_before = claims.len();
            for number in claimable(entry) {
                claims.entry(number).or_insert(Claim::Current(entry));
            }
            if claims.len() == claimed_before {
                unmatched.push(entry);
            }
        }
        for entry in install.former.iter().rev() {
            for number in claimable(entry).filter(|number| !is_taken(*number)) {
                claims.entry(number).or_insert(Claim::Former(entry));
            }
        }
        // An entry whose matcher or conditions were edited by hand is still the set's, if only one hook can be meant.
        for entry in unmatched {
            let is_free = |number: &usize| {
                let hook = &hooks[*number];
                let is_candidate = || has_same_action(spec, entry, hook) && !self.was_there_before(install, *number);
                !claims.contains_key(number) && !is_taken(*number) && is_claimable(hook) && is_candidate()
            };
            let with_command = self.by_command.get(spec.command_of(&entry.handler)).into_iter().flatten().copied();
            if let [number] = with_command.filter(is_free).take(2).collect::<Vec<_>>()[..] {
                claims.insert(number, Claim::Current(entry));
            }
        }
        claims
    }
}

/// Whether a hook has the entry's identity: it does the same, at the same event, for the same calls.
pub(crate) fn is_same(spec: &Spec, entry: &Entry, hook: &FoundHook) -> bool {
    has_same_action(spec, entry, hook) && has_same_filter(spec, entry, hook)
}

/// Compares the event, the command and its arguments. A handler with no command is compared as a whole.
fn has_same_action(spec: &Spec, entry: &Entry, hook: &FoundHook) -> bool {
    let handler = &hook.handler;
    if handler.command != spec.command_of(&entry.handler) || handler.event_name() != entry.event {
        return false;
    }
    if handler.command.is_empty() {
        return is_same_value(&entry.handler, &handler.node.to_value());
    }
    has_same_values(spec, entry, hook, ARGUMENT_KEYS)
}

/// Compares the matcher, and the keys that say when and in which surroundings the command runs.
fn has_same_filter(spec: &Spec, entry: &Entry, hook: &FoundHook) -> bool {
    has_same_matcher(spec, entry, hook) && has_same_values(spec, entry, hook, CONDITION_KEYS)
}

fn has_same_values(spec: &Spec, entry: &Entry, hook: &FoundHook, meanings: &[KeyMeaning]) -> bool {
    keys_meaning(spec, meanings).all(|key| {
        match (entry.handler.get(key), hook.handler.node.get(key).map(Node::to_value)) {
            (Some(written), Some(found)) => is_same_value(written, &found),
            (written, found) => written.is_none() && found.is_none(),
        }
    })
}

/// Matchers are equal if the agent ignores them at this event, or if both mean "everything".
pub(crate) fn has_same_matcher(spec: &Spec, entry: &Entry, hook: &FoundHook) -> bool {
    let in_effect = |matcher| matcher_in_effect(spec, hook.handler.event, matcher);
    in_effect(entry.matcher.as_deref()) == in_effect(hook.handler.matcher.as_deref())
}

/// `None` if the agent ignores matchers at this event, or if this one means "everything".
pub(crate) fn matcher_in_effect<'m>(
    spec: &Spec,
    event: Option<&EventSpec>,
    matcher: Option<&'m str>,
) -> Option<&'m str> {
    let is_ignored = event.is_some_and(|event| matches!(event.target, MatchTarget::Nothing | MatchTarget::Payload(_)));
    matcher.filter(|matcher| !is_ignored && !spec.matching.catch_alls.contains(matcher))
}

/// Whether a hook, whose handler has the value `found`, is still as hookset wrote it.
///
/// Optional keys may be missing, because agents strip the keys that they do not know when they rewrite a config.
pub(crate) fn is_as_written(spec: &Spec, entry: &Entry, hook: &FoundHook, found: &Value) -> bool {
    let (Some(written), Some(found)) = (entry.handler.as_object(), found.as_object()) else { return false };
    is_same(spec, entry, hook)
        && found.iter().all(|(key, value)| written.get(key).is_some_and(|written| is_same_value(written, value)))
        && written.keys().all(|key| found.contains_key(key) || !spec.is_core_key(key))
}

/// JSON equality in which `1.0` equals `1`, because an agent that rewrites its config may respell numbers.
pub(crate) fn is_same_value(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same_value(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same_value(a, b)))
        }
        _ => a == b,
    }
}

/// Whether the command line `outer` contains `command` as whole words.
pub(crate) fn wraps(outer: &str, command: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || "_-./".contains(c);
    !command.is_empty()
        && outer.len() >= command.len()
        && outer.match_indices(command).any(|(start, _)| {
            !outer[..start].ends_with(is_word) && !outer[start + command.len()..].starts_with(is_word)
        })
}

/// Whether a file that cannot be parsed may hold the entry.
///
/// It looks for the longest part of the command that needs no escaping. Dropping NUL bytes lets it see UTF-16 too.
pub(crate) fn mentions(bytes: &[u8], inventory: &Inventory, entry: &Entry) -> bool {
    let command = inventory.spec.command_of(&entry.handler);
    let plain_parts = command.split(|c: char| !c.is_ascii_alphanumeric() && !" -_.=".contains(c));
    let longest = plain_parts.max_by_key(|part| part.len()).unwrap_or_default();
    let without_nul: Vec<_> = bytes.iter().copied().filter(|byte| *byte != 0).collect();
    memchr::memmem::find(&without_nul, longest.as_bytes()).is_some()
}
