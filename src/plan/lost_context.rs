//! Reports hooks whose context an agent drops, because at their event it takes the context of only one entry.

use super::Job;
use crate::harness::{EventSpec, Harness};
use crate::manifest::{Hook, Set};
use crate::model::{Need, Tool};
use crate::record::{Install, Record};
use crate::report::{Code, Note};

/// A hook that needs to add context at such an event.
struct ContextHook<'s> {
    set: &'s Set,
    hook: &'s Hook,
    event: &'static EventSpec,
    is_portable: bool,
}

/// A note for each of the set's hooks that competes with another installed hook.
pub(super) fn notes(job: &Job, harness: Harness) -> Vec<Note> {
    let ours = context_hooks(job.set, harness);
    if ours.is_empty() {
        return Vec::new();
    }
    let records = other_sets_in(job, harness);
    let theirs: Vec<_> = records.iter().flat_map(|record| context_hooks(&record.set, harness)).collect();
    let note_on = |(index, ours_one): (usize, &ContextHook)| {
        let other = ours[..index].iter().chain(&theirs).find(|other| ours_one.competes_with(other))?;
        let (title, event) = (harness.title(), ours_one.event.name);
        let message = format!(
            "at {event} {title} takes the context of only one entry, so that of `{}/{}` or `{}/{}` is lost",
            job.set.name, ours_one.hook.id, other.set.name, other.hook.id
        );
        Some(Note::new(Code::Shadowed, message).with_remedy("make both hooks portable, or disable one"))
    };
    ours.iter().enumerate().filter_map(note_on).collect()
}

fn context_hooks(set: &Set, harness: Harness) -> Vec<ContextHook<'_>> {
    let hooks = set.hooks.iter().filter(|hook| hook.needs.contains(&Need::Context) && hook.is_meant_for(harness));
    let routed = hooks.filter_map(|hook| {
        Some(ContextHook {
            set,
            hook,
            event: harness.route(set, hook).ok()?.event,
            is_portable: set.is_portable_in(hook, harness),
        })
    });
    routed.filter(|routed| routed.event.takes_one_context).collect()
}

/// The records of the other sets, in any scope, that are enabled in this agent.
fn other_sets_in(job: &Job, harness: Harness) -> Vec<Record> {
    let (workspace, mut records) = (job.workspace, Vec::new());
    for scope in workspace.scopes() {
        let is_enabled =
            |install: &Install| install.harness == harness && !install.disabled && workspace.is_in_use(install, scope);
        for name in workspace.set_names(scope).iter().filter(|name| **name != job.set.name) {
            let record = workspace.record(scope, name).ok().flatten();
            records.extend(record.filter(|record| record.installs.iter().any(is_enabled)));
        }
    }
    records
}

impl ContextHook<'_> {
    /// Whether the two hooks can each give context for one call. The dispatcher joins that of portable hooks.
    fn competes_with(&self, other: &Self) -> bool {
        let are_joined = self.is_portable && other.is_portable;
        let (ours, theirs) = (&self.hook.tools, &other.hook.tools);
        let share_tool =
            ours.is_empty() || theirs.is_empty() || ours.iter().any(|a| theirs.iter().any(|b| overlap(a, b)));
        self.event.name == other.event.name && share_tool && !are_joined
    }
}

fn overlap(a: &Tool, b: &Tool) -> bool {
    let agree = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
    match (a, b) {
        (Tool::Mcp { server, tool }, Tool::Mcp { server: other_server, tool: other_tool }) => {
            agree(server, other_server) && agree(tool, other_tool)
        }
        _ => a == b,
    }
}
