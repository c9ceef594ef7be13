//! Makes a native hook fire once in a guest: an agent that also runs the entries in another agent's config.
//!
//! If the guest has its own entry for the hook, the other agent's entry does nothing when the guest calls it.

use std::collections::BTreeMap;

use super::draft::Draft;
use crate::harness::{Harness, KeyMeaning};
use crate::model::{Command, Scope};
use crate::record::Entry;
use crate::shell::{Callers, literal_words};

/// The first draft of each hook, by the hook's id.
pub(super) type DraftsByHook = BTreeMap<String, Draft>;

impl Harness {
    /// The agents that run this agent's entries of a scope, and that an entry can recognise.
    pub(crate) fn guests(self, scope: Scope) -> impl Iterator<Item = Self> {
        Self::all().iter().copied().filter(move |guest| {
            let loading = &guest.spec().loading;
            loading.hook_variable.is_some()
                && loading.also_runs.iter().any(|(name, scopes)| *name == self.name() && scopes.contains(&scope))
        })
    }

    /// Whether an entry of the agent `owner` does nothing when this agent calls it.
    pub(crate) fn is_skipped_by(self, owner: Self, entry: &Entry) -> bool {
        let command = owner.spec().command_of(&entry.handler);
        self.spec().loading.hook_variable.is_some_and(|name| command.contains(&Callers::sh_value(name)))
    }
}

/// The callers for which `owner`'s entry must do nothing. `plain` is that entry without such a check, and
/// `guest_entries` are the entries that the guests have for the hooks which they take whole.
pub(super) fn callers_to_skip(
    owner: Harness,
    plain: &Draft,
    guest_entries: &[(Harness, DraftsByHook)],
) -> Option<Callers> {
    let (mut variables, mut fires_twice) = (Vec::new(), false);
    for (guest, drafts) in guest_entries {
        let Some(own) = drafts.get(&plain.hook) else { continue };
        let loading = &guest.spec().loading;
        variables.extend(loading.hook_variable);
        fires_twice |= !loading.runs_repeats_once || own.command != plain.command;
    }
    let unless = owner.spec().loading.hook_variable?;
    fires_twice.then_some(Callers { variables, unless })
}

/// Whether a test for the caller can be put around the command. Shell syntax is taken for that of `sh`, which it need
/// not be if the entry names its shell.
pub(super) fn can_add_check(owner: Harness, plain: &Draft, command: &Command) -> bool {
    let names_shell = |(key, meaning): &(&str, KeyMeaning)| {
        *meaning == KeyMeaning::Shell && plain.extra.get(*key).is_some_and(|shell| shell != "bash")
    };
    !owner.spec().import.keys.iter().any(names_shell)
        || !matches!(command, Command::Text(text) if literal_words(text).is_none())
}
