//! Findings about an entry that is in a group where the agent wants none or the reverse, or whose matcher is no string.

use serde_json::Value;

use super::correction::{Correction, member_text};
use super::draft::Draft;
use super::names::similar;
use crate::edit::{Kind, Node, Syntax};
use crate::harness::{LocationSpec, ParsedHandler, Spec};
use crate::report::FindingCode::WrongShape;

/// Explains why the inventory found the entry's shape wrong.
pub(super) fn explain(spec: &Spec, location: &LocationSpec, handler: &ParsedHandler) -> Draft {
    let entry = handler.group.map_or(handler.node, |(group, _)| group);
    let matcher = entry.get(spec.entries.keys.matcher);
    let mut draft = match (handler.is_well_formed, handler.group, matcher) {
        (true, _, Some(matcher)) => return matcher_type(matcher).invalidating(entry),
        (_, Some((group, _)), _) => ungroup(spec, group, matcher),
        _ => broken_group(entry).unwrap_or_else(|| group(spec, entry, matcher)),
    };
    if entry.syntax() == Syntax::Toml {
        draft.correction = Correction::example(spec, location, Some(handler.event_name()));
    }
    draft.invalidating(entry)
}

fn matcher_type(matcher: Node) -> Draft {
    let names: Option<Vec<_>> = matcher.items().map(Node::as_str).collect();
    let (remedy, correction) = match names.filter(|names| !names.is_empty()) {
        Some(names) => ("join the names with `|`", Correction::set(matcher, names.join("|"))),
        None if matcher.members().next().is_some() => (
            "write the names with `|` between them",
            Correction { replacements: Vec::new(), ..Correction::set(matcher, "…|…") },
        ),
        None => ("remove the matcher to match everything", Correction::remove(matcher)),
    };
    Draft::at(WrongShape, matcher, "a matcher must be a string", remedy).corrected(correction)
}

/// The finding if the entry is meant as a group, but its list is misspelt or is no array.
fn broken_group(entry: Node) -> Option<Draft> {
    if let Some(list) = entry.get("hooks") {
        let correction = match list.kind() {
            Kind::String => Correction::wrap(list, r#"[{"type": "command", "command": "#, "}]"),
            _ => Correction::wrap(list, "[", "]"),
        };
        return Some(
            Draft::at(WrongShape, list, "a group's `hooks` must be an array", "write it like this")
                .corrected(correction),
        );
    }
    let is_list = |(key, value): &(_, Node)| {
        similar(AsRef::as_ref(key), ["hooks"]).is_some() || value.items().any(|item| item.get("command").is_some())
    };
    let (key, list): (std::borrow::Cow<str>, _) = entry.members().find(is_list)?;
    let message = format!("a group's list must be called `hooks`, not `{key}`");
    Some(Draft::at(WrongShape, list, message, "rename the key").corrected(Correction::rename(list, "hooks")))
}

fn group(spec: &Spec, handler: Node, matcher: Option<Node>) -> Draft {
    let matcher_text = matcher.map(|node| matcher_member(spec, node)).unwrap_or_default();
    let wrapped = Correction::wrap(handler, &format!("{{{matcher_text}\"hooks\": ["), "]}");
    let correction = wrapped.with_edits_of(matcher.map(Correction::remove).unwrap_or_default());
    let message = format!("{} runs only hooks that are in the `hooks` array of a group", spec.title);
    Draft::at(WrongShape, handler, message, "put the hook into a group").corrected(correction)
}

fn ungroup(spec: &Spec, group: Node, matcher: Option<Node>) -> Draft {
    let matcher_text = matcher.map(|node| matcher_member(spec, node)).unwrap_or_default();
    let mut correction =
        Correction::showing(&format!("{{{matcher_text}\"hooks\": [{{…}}]}}"), &format!("{{{matcher_text}…}}"));
    let handlers: Vec<_> = group.get("hooks").into_iter().flat_map(Node::items).collect();
    let has_other_keys = group.members().count() > 1 + usize::from(matcher.is_some());
    if let (Some(first), Some(last), false) = (handlers.first(), handlers.last(), has_other_keys) {
        correction = correction
            .replacing(group.offset()..first.offset(), "")
            .replacing(last.extent().end..group.extent().end, "");
        for handler in handlers.iter().filter(|handler| matcher.is_some() && handler.members().next().is_some()) {
            correction = correction.inserting(handler.offset() + 1, &matcher_text);
        }
    }
    let message = format!("{} does not run a hook that is nested in a second `hooks` array", spec.title);
    Draft::at(WrongShape, group, message, "put each hook directly into the event's list").corrected(correction)
}

/// The matcher as a member, with a comma after it.
fn matcher_member(spec: &Spec, matcher: Node) -> String {
    member_text(matcher, spec.entries.keys.matcher, &Value::to_string(&matcher.to_value())) + ", "
}
