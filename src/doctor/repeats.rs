//! Finds a command that an agent runs twice for one event.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::rc::Rc;

use super::correction::Correction;
use super::draft::Draft;
use super::matchers::Selection;
use super::scripts::short_name;
use crate::edit::Node;
use crate::harness::{Harness, KeyMeaning, ParsedHandler};
use crate::inventory::HookSource;
use crate::model::Scope;
use crate::report::FindingCode::FiresTwice;

/// With how many earlier hooks of the same command a hook is compared, so that the time grows linearly.
const MOST_COMPARED: usize = 16;

/// A hook that is in effect.
pub(super) struct Running {
    pub harness: Harness,
    pub scope: Scope,
    pub path: Rc<Path>,
    pub is_in_plugin: bool,
    /// The set that installed it. A set keeps its own hooks from firing twice.
    pub set: Option<String>,
    /// `None` if it runs for every occurrence of its event.
    pub selection: Option<Rc<Selection>>,
}

/// The hooks that have been seen so far.
#[derive(Default)]
pub(super) struct Repeats {
    hasher: RandomState,
    /// By a hash of the event and of what the command does. Each comes with a hash of its command's text.
    seen: HashMap<u64, Vec<(Running, u64)>>,
}

impl Repeats {
    /// Remembers the hook, and returns the finding if an earlier one does the same. `action` is a hash of what it does.
    pub(super) fn add(
        &mut self,
        source: &HookSource,
        handler: &ParsedHandler,
        action: u64,
        hook: Running,
    ) -> Option<Draft> {
        let (spec, event) = (source.harness.spec(), handler.event?);
        let entry = handler.group.map_or(handler.node, |(group, _)| group);
        let differs = |meaning| {
            matches!(
                meaning,
                KeyMeaning::Condition | KeyMeaning::Variables | KeyMeaning::ExpandedVariables | KeyMeaning::Folder
            )
        };
        let conditions = spec.import.keys.iter().filter(|(_, meaning)| differs(*meaning));
        let conditions: Vec<_> = conditions
            .filter_map(|(key, _)| handler.node.get(key).or_else(|| entry.get(key)))
            .map(Node::to_value)
            .collect();
        let shared_event = event.means.filter(|_| event.part.is_none()).map_or(event.name, |shared| shared.name());
        let text = self.hasher.hash_one(&handler.command);
        let earlier = self.seen.entry(self.hasher.hash_one((shared_event, action, conditions))).or_default();

        let is_twice = |(other, other_text): &&(Running, u64)| fires_with(&hook, other, *other_text == text, handler);
        let draft = earlier.iter().rev().take(MOST_COMPARED).find(is_twice).map(|(other, _)| {
            let place = if other.path == hook.path {
                "an earlier hook in this file".to_owned()
            } else {
                format!("a hook in {}", short_name(source.workspace, &other.path))
            };
            let reads = if other.harness == hook.harness {
                String::new()
            } else {
                format!(", which {} also reads,", spec.title)
            };
            let message =
                format!("this hook fires twice, because {place}{reads} runs the same command at {}", event.name);
            let is_alone = entry.get("hooks").is_none_or(|list| list.items().nth(1).is_none());
            let mut correction = Correction::remove(if is_alone { entry } else { handler.node });
            // Removing it would lose calls that only this one matches, or move the approvals of the hooks after it.
            let is_covered = other
                .selection
                .as_ref()
                .is_none_or(|other| hook.selection.as_ref().is_some_and(|own| own.matcher == other.matcher));
            if !is_covered || spec.entries.approves_by_position || hook.set.is_some() {
                correction.replacements.clear();
            }
            Draft::at(FiresTwice, handler.node, message, "remove one of the two").corrected(correction)
        });
        earlier.reserve_exact(usize::from(earlier.is_empty()));
        earlier.push((hook, text));
        draft
    }
}

/// Whether the agent of `hook` runs both.
fn fires_with(hook: &Running, other: &Running, has_same_text: bool, handler: &ParsedHandler) -> bool {
    let spec = hook.harness.spec();
    let rules = &spec.loading;
    let is_same_agent = hook.harness == other.harness;
    let both_run = if is_same_agent {
        let plugin_repeats =
            (hook.is_in_plugin || other.is_in_plugin) && spec.loading.plugins.is_some_and(|rules| rules.runs_repeats);
        let is_replaced = rules.project_replaces_global && hook.scope != other.scope;
        let runs_once = rules.runs_repeats_once && has_same_text && !plugin_repeats;
        !(runs_once || is_replaced || (hook.set.is_some() && hook.set == other.set))
    } else {
        let matcher = other.selection.as_ref().map(|selection| selection.matcher.as_str());
        let event = handler.event.and_then(|event| event.means);
        let is_loaded =
            event.is_some_and(|event| spec.runs_entry_of(other.harness.name(), other.scope, event, matcher));
        let runs_once = (rules.runs_repeats_once || rules.skips_borrowed_repeats) && has_same_text;
        is_loaded && !(runs_once || other.is_in_plugin || other.set.is_some())
    };
    both_run
        && match (&hook.selection, &other.selection) {
            (Some(own), Some(other)) if is_same_agent => {
                own.matcher == other.matcher || own.names.iter().any(|name| other.names.contains(name))
            }
            (Some(own), Some(other)) => own.kinds.iter().any(|kind| other.kinds.contains(kind)),
            _ => true,
        }
}
