//! Finds a key that appears twice on the way to an agent's hooks. JSON parsers keep only the last of the two.

use std::collections::HashSet;

use super::configs::Inventory;
use crate::edit::Node;
use crate::harness::LocationUse;

/// A key that hides an earlier one of the same name.
pub(crate) struct RepeatedKey {
    pub key: String,
    /// The offset of the later key's value.
    pub offset: usize,
}

impl Inventory<'_> {
    /// The first repeat, in the config with this index, of a key that leads to hooks or that names an event.
    pub(crate) fn repeated_key(&self, config: usize) -> Option<RepeatedKey> {
        let root = self.configs[config].root()?;
        self.containers.iter().filter(|container| container.config == config).find_map(|container| {
            let keys = &container.location.keys;
            let on_the_way =
                (0..keys.len()).find_map(|depth| first_repeat(root.at(&keys[..depth])?, |key| key == keys[depth]));
            // A repeated event hides nothing in a place that the agent does not read.
            let read = container.node.filter(|_| container.location.spec.usage != LocationUse::Ignored);
            on_the_way.or_else(|| first_repeat(read?, |key| self.spec.event(key).is_some()))
        })
    }
}

fn first_repeat(object: Node, is_relevant: impl Fn(&str) -> bool) -> Option<RepeatedKey> {
    let mut known = HashSet::new();
    let (key, value) = object.members().find(|(key, _)| is_relevant(key) && !known.insert(key.clone()))?;
    Some(RepeatedKey { key: key.into_owned(), offset: value.offset() })
}
