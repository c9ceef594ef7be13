//! Tells which of a set's hooks replaces an entry of an older installer.

use std::collections::{HashMap, HashSet};

use crate::harness::{EventSpec, Harness};
use crate::manifest::{Hook, Set, Trigger};

/// A set's hooks for one event of one agent.
pub(super) struct Successors<'a> {
    /// The hooks that the agent cannot take come last.
    hooks: Vec<&'a Hook>,
    /// For each word that only some of the hooks have in their command or id, the indexes of those hooks.
    hooks_by_word: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Successors<'a> {
    /// `skipped` has the ids of the hooks that the agent cannot take.
    pub(super) fn new(set: &'a Set, harness: Harness, event: &EventSpec, skipped: &HashSet<&str>) -> Self {
        let mut hooks: Vec<_> = set.hooks.iter().filter(|hook| is_for_event(hook, harness, event)).collect();
        hooks.sort_by_key(|hook| skipped.contains(&*hook.id));
        let mut hooks_by_word = HashMap::<_, Vec<_>>::new();
        for (index, hook) in hooks.iter().enumerate() {
            let texts = hook.command_in(harness).parts().iter().map(String::as_str).chain([&*hook.id]);
            for word in texts.flat_map(words_of).collect::<HashSet<_>>() {
                hooks_by_word.entry(word).or_default().push(index);
            }
        }
        hooks_by_word.retain(|_, indexes| indexes.len() < hooks.len());
        Self { hooks, hooks_by_word }
    }

    /// The hook that has the most words in common with an old entry's command.
    ///
    /// If that does not decide, a skipped hook is chosen, so that the old entry stays.
    pub(super) fn of(&self, old_command: &str) -> Option<&'a Hook> {
        let mut common_words = HashMap::<usize, usize>::new();
        for word in words_of(old_command).collect::<HashSet<_>>() {
            for index in self.hooks_by_word.get(word).into_iter().flatten() {
                *common_words.entry(*index).or_default() += 1;
            }
        }
        let closest = common_words.into_iter().max_by_key(|(index, count)| (*count, *index));
        closest.map(|(index, _)| self.hooks[index]).or(self.hooks.last().copied())
    }
}

fn is_for_event(hook: &Hook, harness: Harness, event: &EventSpec) -> bool {
    if !hook.is_meant_for(harness) {
        return false;
    }
    let named = hook.on.get(&harness).and_then(|on| on.event.as_deref());
    let own = match (named, &hook.event) {
        (None, Trigger::Event(shared)) => return event.means == Some(*shared),
        (None, Trigger::Signal(_)) => None,
        (Some(name), _) | (None, &Trigger::Own(_, name)) => harness.spec().event_by_either_name(name),
    };
    own.is_some_and(|own| own == event || (own.means.is_some() && own.means == event.means))
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
