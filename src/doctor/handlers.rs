//! Findings about a handler's keys: one that is missing, has a value that the agent refuses, or has no effect.

use super::correction::{Correction, member_text};
use super::draft::Draft;
use super::names::similar;
use crate::edit::{Kind, Node};
use crate::harness::{Harness, KeyMeaning, ParsedHandler, Spec};
use crate::inventory::{FaultKind, HandlerFault, handler_faults, is_known_key};
use crate::platform::Os;
use crate::report::FindingCode::{IgnoredKey, InvalidHook};

/// Keys that people write for the command, in agents that call it something else.
const COMMAND_LIKE: [&str; 6] = ["command", "bash", "cmd", "script", "run", "exec"];

pub(super) struct HandlerCheck<'a> {
    pub harness: Harness,
    pub os: Os,
    pub handler: &'a ParsedHandler<'a>,
    pub is_in_front_matter: bool,
    pub drafts: &'a mut Vec<Draft>,
}

impl<'a> HandlerCheck<'a> {
    pub(super) fn run(&mut self) {
        let (spec, node) = (self.spec(), self.handler.node);
        let faults = handler_faults(spec, self.os, self.handler);
        let explained: Vec<_> = faults.iter().filter_map(|fault| self.explain(fault)).collect();
        self.drafts.extend(explained.into_iter().map(|draft| draft.invalidating(node)));
        if node.kind() != Kind::Object {
            return;
        }
        self.check_for_windows_only();
        self.check_keys();
        if let Some((group, 0)) = self.handler.group {
            self.check_group_keys(group);
        }
    }

    fn spec(&self) -> &'static Spec {
        self.harness.spec()
    }

    /// Adds the remedy to a fault that the inventory has found. `None` for one that another check explains.
    fn explain(&self, fault: &HandlerFault) -> Option<Draft> {
        let (spec, mut node) = (self.spec(), fault.node);
        let (mut message, command_key) = (fault.kind.describe(spec), spec.entries.keys.commands[0]);
        let example = |key: &str| Correction::showing("", &member_text(self.handler.node, key, "\"…\""));
        let types = || {
            let others = spec.loading.handlers.other_types.unwrap_or_default();
            ["command"].into_iter().chain(others.iter().map(|other| other.name))
        };
        let (remedy, correction): (&str, _) = match &fault.kind {
            FaultKind::NotAnObject if node.kind() == Kind::String => {
                ("write it like this", Correction::wrap(node, r#"{"type": "command", "command": "#, "}"))
            }
            FaultKind::NotAnObject => ("write it like this", Correction::remove(node)),
            FaultKind::NoType { implied } => match node.members().find(|(key, _)| similar(key, ["type"]).is_some()) {
                Some((_, misspelt)) => ("add it", Correction::rename(misspelt, "type")),
                None => ("add it", Correction::add(node, "type", &format!("\"{implied}\""))),
            },
            FaultKind::UnknownType(name) => {
                let meant = similar(name, types()).or((!self.handler.command.is_empty()).then_some("command"));
                let correction = meant.map(|meant| Correction::set(node, meant)).unwrap_or_default();
                (&format!("use {}", types().collect::<Vec<_>>().join(", ")), correction)
            }
            FaultKind::TypeLacksKey { key, .. } => ("add it", example(key)),
            FaultKind::TypeNotAtEvent { .. } => {
                ("write it as a command", Correction { replacements: Vec::new(), ..Correction::set(node, "command") })
            }
            FaultKind::EmptyCommand => ("write it as one line of shell text", example(command_key)),
            FaultKind::NoCommand => {
                let is_meant = |name: &str| COMMAND_LIKE.contains(&name) || similar(name, [command_key]).is_some();
                match node.members().find(|(name, _)| is_meant(name)) {
                    Some((_, value)) => {
                        node = value;
                        ("rename this key", Correction::rename(value, command_key))
                    }
                    None => ("add it", example(command_key)),
                }
            }
            FaultKind::NotAChoice { choices, .. } => {
                let meant = similar(&node.as_str().unwrap_or_default(), choices.iter().copied());
                let correction = meant.map_or_else(|| Correction::remove(node), |meant| Correction::set(node, meant));
                ("correct it, or remove it", correction)
            }
            FaultKind::NotABoolean(_) => {
                ("write it without quotes", Correction::set(node, node.as_str().is_some_and(|text| text == "true")))
            }
            FaultKind::BlockingKey(_) => {
                message = format!("this hook never runs, because {message}");
                ("remove the key", Correction::remove(node))
            }
            FaultKind::UnknownKey(_) | FaultKind::InvalidTimeout => return None,
        };
        Some(Draft::at(InvalidHook, node, message, remedy).corrected(correction))
    }

    fn check_for_windows_only(&mut self) {
        let (spec, node) = (self.spec(), self.handler.node);
        let Some(windows_key) = spec.commands.windows_key().filter(|key| node.get(key).is_some()) else { return };
        let commands = spec.entries.keys.commands;
        if self.os != Os::Windows && commands.iter().all(|key| *key == windows_key || node.get(key).is_none()) {
            let draft =
                Draft::at(InvalidHook, node, "this hook has a command only for Windows", "add one for other systems");
            self.drafts
                .push(draft.corrected(Correction::showing("", &member_text(node, commands[0], "\"…\""))).warning());
        }
    }

    fn check_keys(&mut self) {
        let (spec, node, title) = (self.spec(), self.handler.node, self.spec().title);
        let matcher_key = spec.entries.keys.matcher;
        for (key, value) in node.members() {
            let draft = if key == matcher_key {
                let Some((group, _)) = self.handler.group.filter(|_| !spec.entries.takes_groups_too) else { continue };
                if value.as_str().is_some_and(|text| {
                    Some(&text) == self.handler.matcher.as_ref() || ["", "*", ".*"].contains(&&*text)
                }) {
                    continue;
                }
                let message = format!("{title} reads `{key}` only from the group, so this one does not limit the hook");
                Draft::at(IgnoredKey, value, message, "move it up, beside `hooks`")
                    .corrected(moved(&key, value, group, group))
            } else if spec.loading.handlers.front_matter_keys.contains(&&*key) && !self.is_in_front_matter {
                let message = format!("{title} reads `{key}` only in the front matter of a skill");
                Draft::at(IgnoredKey, value, message, "remove it").corrected(Correction::remove(value)).warning()
            } else if is_known_key(spec, &key) {
                continue;
            } else if let Some(draft) = self.misspelt(node, &key, value).or_else(|| self.of_other_agent(&key, value)) {
                draft
            } else if !spec.entries.keys.open && !COMMAND_LIKE.contains(&&*key) {
                Draft::at(InvalidHook, value, FaultKind::UnknownKey(key).describe(spec), "remove it")
                    .corrected(Correction::remove(value))
            } else {
                continue;
            };
            self.drafts.push(if spec.entries.keys.open { draft } else { draft.invalidating(node) });
        }
    }

    /// The finding if a key that the agent does not know is meant as the matcher or the timeout.
    fn misspelt(&self, object: Node, key: &str, value: Node) -> Option<Draft> {
        let (keys, timeout_key) = (&self.spec().entries.keys, self.spec().entries.timeout.key);
        let is_timeout = similar(key, ["timeout", "timeoutSec", "timeoutSeconds", "timeoutMs"]).is_some();
        let is_matcher = similar(key, ["matcher", "match"]).is_some();
        let meant = if is_timeout { timeout_key? } else { is_matcher.then_some(keys.matcher)? };
        if object.get(meant).is_some() {
            return None;
        }
        let message = format!("{} ignores the key `{key}`", self.spec().title);
        let draft = Draft::at(IgnoredKey, value, message, format!("write `{meant}`"));
        Some(draft.corrected(Correction::rename(value, meant)).warning_if(is_timeout))
    }

    /// The finding if the key changes how a command runs in another agent. Only agents that are tested live are known
    /// well enough to say that they lack it.
    fn of_other_agent(&self, key: &str, value: Node) -> Option<Draft> {
        use KeyMeaning::*;
        self.harness.tested_version().filter(|_| !self.handler.command.is_empty())?;
        let (owner, meaning) = Harness::all().iter().find_map(|other| Some((other, meaning_of(other.spec(), key)?)))?;
        let loses_input = matches!(meaning, Arguments | ExpandedArguments | Condition);
        let does_nothing = match meaning {
            Enabled => value.as_bool() != Some(false),
            Cosmetic | Timeout | Program | Shell => true,
            _ => value.as_bool() == Some(false) || (value.kind() == Kind::Array && value.items().next().is_none()),
        };
        if does_nothing {
            return None;
        }
        let message = format!("{} ignores `{key}`, which is a key of {}", self.spec().title, owner.title());
        let remedy =
            if meaning == Enabled { "remove the hook to switch it off" } else { "have the command itself do that" };
        let correction = Correction { replacements: Vec::new(), ..Correction::remove(value) };
        Some(Draft::at(IgnoredKey, value, message, remedy).corrected(correction).warning_if(!loses_input))
    }

    fn check_group_keys(&mut self, group: Node) {
        let spec = self.spec();
        for (key, value) in group.members() {
            let is_for_handler = spec.entries.timeout.key == Some(&key)
                || spec.loading.handlers.rule_key == Some(&key)
                || meaning_of(spec, &key) == Some(KeyMeaning::Background);
            if is_for_handler && self.handler.node.get(&key).is_none() {
                let message = format!("{} reads `{key}` only from a hook, not from its group", spec.title);
                let draft = Draft::at(IgnoredKey, value, message, "move it into each hook of the group");
                let correction = moved(&key, value, self.handler.node, group);
                self.drafts.push(draft.corrected(correction).warning_if(spec.loading.handlers.rule_key != Some(&key)));
            } else if !is_known_key(spec, &key) {
                self.drafts.extend(self.misspelt(group, &key, value));
            }
        }
    }
}

/// Moves a member between a group and its handler. It is only shown if the move could change the group's other hooks.
fn moved(key: &str, value: Node, to: Node, group: Node) -> Correction {
    let added = Correction::add(to, key, &value.to_value().to_string());
    let has_one_handler = group.get("hooks").is_some_and(|list| list.items().nth(1).is_none());
    if has_one_handler && to.get(key).is_none() {
        added.with_edits_of(Correction::remove(value))
    } else {
        Correction { replacements: Vec::new(), ..added }
    }
}

pub(super) fn meaning_of(spec: &Spec, key: &str) -> Option<KeyMeaning> {
    spec.import.keys.iter().find(|(known, _)| *known == key).map(|(_, meaning)| *meaning)
}

/// The handler's value for the first key that has one of these meanings.
pub(super) fn value_meaning<'d>(spec: &Spec, handler: Node<'d>, meanings: &[KeyMeaning]) -> Option<Node<'d>> {
    spec.import.keys.iter().filter(|(_, meaning)| meanings.contains(meaning)).find_map(|(key, _)| handler.get(key))
}
