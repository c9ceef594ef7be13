//! Joins the context of several sets, at an event at which the agent starts all entries at once and takes the context
//! of only one.
//!
//! Each entry notes in the run state that it is running. One that finishes while another still runs leaves its context
//! there and answers with none. The last to finish answers with the context of all. Context is never left for an entry
//! that has not started, because the agent may not have loaded that entry.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::context::RunContext;
use super::entry::load_definition;
use super::select::wants_tool;
use super::state::{DAY, RunState, StateKey};
use crate::env::Env;
use crate::inventory::Workspace;
use crate::model::{OnFailure, Scope};
use crate::protocol::Call;
use crate::store::Snapshot;

/// How long after its own start an entry with context waits for the others to start.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// This entry's part in one call.
pub(super) struct JoinedContext<'a> {
    env: &'a Env,
    key: StateKey,
    /// This entry's set and scope.
    name: String,
    /// The entries that the agent should start too, according to the records.
    others: Vec<String>,
    wait_until: Instant,
}

/// What the entries of one call know of each other.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    running: BTreeSet<String>,
    /// For each entry that has finished, the context that is not delivered yet.
    finished: BTreeMap<String, String>,
}

impl<'a> JoinedContext<'a> {
    /// `None` if this entry can answer by itself, or the run state cannot be written.
    pub(super) fn start(context: &RunContext<'a>, call: &Call) -> Option<Self> {
        let others = if context.entry_event.takes_one_context { other_entries(context, call) } else { Vec::new() };
        if others.is_empty() {
            return None;
        }
        let (key, name) = (StateKey::of(["context", call.raw()]), entry_name(&context.set.name, context.scope));
        let this = Self { env: context.env, key, name, others, wait_until: Instant::now() + LONGEST_WAIT };
        let (state, mut progress) = this.load()?;
        // An earlier call had the same payload, and one of its entries was killed or never started.
        if progress.has_started(&this.name) {
            progress = Progress::default();
        }
        progress.running.insert(this.name.clone());
        this.save(&state, &progress).then_some(this)
    }

    /// Takes the context of this entry's hooks, and returns the context to answer with.
    pub(super) fn finish(self, own: String) -> String {
        loop {
            let Some((state, mut progress)) = self.load() else { return own };
            if !progress.running.remove(&self.name) {
                return own;
            }
            progress.finished.insert(self.name.clone(), own.clone());
            if !progress.running.is_empty() {
                return if self.save(&state, &progress) { String::new() } else { own };
            }
            let texts: Vec<_> =
                progress.finished.values_mut().map(std::mem::take).filter(|it| !it.is_empty()).collect();
            if self.others.iter().all(|other| progress.has_started(other)) {
                state.remove(&self.key);
            } else if texts.is_empty() || Instant::now() >= self.wait_until {
                self.save(&state, &progress);
            } else {
                drop(state);
                std::thread::sleep(POLL_INTERVAL);
                continue;
            }
            return texts.join("\n\n");
        }
    }

    fn load(&self) -> Option<(RunState, Progress)> {
        let state = RunState::lock(self.env).ok()?;
        let progress = state.get(&self.key).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        Some((state, progress))
    }

    /// Returns whether it was written.
    fn save(&self, state: &RunState, progress: &Progress) -> bool {
        serde_json::to_string(progress).is_ok_and(|text| state.set(&self.key, &text, DAY).is_ok())
    }
}

impl Progress {
    fn has_started(&self, entry: &str) -> bool {
        self.running.contains(entry) || self.finished.contains_key(entry)
    }
}

fn entry_name(set: &str, scope: Scope) -> String {
    format!("{set} {scope}")
}

/// The other installs that have a portable hook for this call.
fn other_entries(context: &RunContext, call: &Call) -> Vec<String> {
    let (env, snapshot) = (context.env.clone().with_project(&context.project), Snapshot::new());
    let (workspace, harness, mut entries) = (Workspace::new(&env, &snapshot, true), context.entry_harness, Vec::new());
    for scope in workspace.scopes() {
        for name in
            workspace.set_names(scope).iter().filter(|name| (scope, *name) != (context.scope, &context.set.name))
        {
            let Ok(other) = load_definition(&env, scope, &context.project, name) else { continue };
            let hooks = harness.entry_hooks(&other.set, context.entry_event.name, OnFailure::Allow);
            let mut enabled = hooks.iter().filter(|(hook, _)| !other.disabled_hooks(harness, &env).contains(&hook.id));
            if other.is_live_in(harness, &env)
                && enabled.any(|(hook, _)| hook.tools.is_empty() || wants_tool(hook, call))
            {
                entries.push(entry_name(name, scope));
            }
        }
    }
    entries
}
