//! Decides which entries a set should have in one agent.
//!
//! A native hook gets an entry that runs its command. The portable hooks of one event share entries that call the
//! dispatcher, `hookset run`.

use super::context::InstallContext;
use super::dispatcher::DispatcherEntry;
use super::draft::Draft;
use super::guests::{DraftsByHook, callers_to_skip, can_add_check};
use super::route::Route;
use super::shipped::ShippedFiles;
use crate::harness::{EventSpec, Harness, Layout};
use crate::manifest::{Hook, Set, Trigger};
use crate::model::{Event, Lane, Name, Need, OnFailure};
use crate::shell::EntryText;

/// The entries that a set should have in one agent, and what that agent cannot take.
#[derive(Default)]
pub(crate) struct Wanted {
    pub drafts: Vec<Draft>,
    pub caveats: Vec<Caveat>,
    /// The hooks whose entry is written for a shell that the agent does not use on this system.
    pub unrunnable: Vec<String>,
}

/// A way in which an agent cannot run a hook as the manifest asks.
#[derive(Clone, Debug)]
pub(crate) struct Caveat {
    pub hook: Name,
    /// Whether the hook is left out altogether. Otherwise it is installed and does less.
    pub is_skipped: bool,
    /// Whether the hook is skipped because the agent does not read an answer that its `needs` lists.
    pub is_asked_for: bool,
    pub reason: String,
}

impl Harness {
    /// The entries that `set` should have in this agent.
    pub(crate) fn wanted(self, set: &Set, context: &InstallContext) -> Wanted {
        self.wanted_beside(set, context, &[])
    }

    /// The same, if the set is also in `guests`: agents that run this agent's entries as well as their own.
    pub(crate) fn wanted_beside(self, set: &Set, context: &InstallContext, guests: &[Self]) -> Wanted {
        let mut drafter = Drafter {
            harness: self,
            set,
            context,
            guest_entries: guests.iter().map(|guest| (*guest, guest.drafts_of_whole_hooks(set, context))).collect(),
            shipped: ShippedFiles::of(set),
            notice_event: self.notice_event(set),
            wanted: Wanted::default(),
            dispatched: Vec::new(),
        };
        for hook in &set.hooks {
            // A signal comes from another hook, not from the agent, so its listeners need no entry.
            if !hook.is_meant_for(self) || matches!(hook.event, Trigger::Signal(_)) {
                continue;
            }
            let (is_skipped, reasons) = match drafter.add_hook(hook) {
                Ok(losses) => (false, losses),
                Err(reason) => (true, vec![reason]),
            };
            let is_asked_for = is_skipped && self.is_skipped_for_needs(set, hook);
            for reason in reasons {
                drafter.wanted.caveats.push(Caveat { hook: hook.id.clone(), is_skipped, is_asked_for, reason });
            }
        }
        // Without an entry that runs a guard, there is no failure to show.
        if let Some(event) = drafter.notice_event
            && !drafter.dispatched.is_empty()
            && !drafter.dispatched.contains(&event)
            && let Err(reason) = drafter.add_dispatcher_entries(event)
            && let Some(guard) = set.hooks.iter().find(|hook| hook.lane == Some(Lane::Safety))
        {
            let reason = format!("its failures cannot be shown: {reason}");
            drafter.wanted.caveats.push(Caveat {
                hook: guard.id.clone(),
                is_skipped: false,
                is_asked_for: false,
                reason,
            });
        }
        drafter.wanted
    }

    /// The entries of the hooks that this agent takes with no loss. It needs another agent's entries for the others.
    fn drafts_of_whole_hooks(self, set: &Set, context: &InstallContext) -> DraftsByHook {
        let Wanted { mut drafts, caveats, .. } = self.wanted(set, context);
        // A hook that is native only in the other agent is served by a dispatcher entry here.
        for entry in drafts.clone().iter().filter(|draft| draft.hook.is_empty()) {
            let served = self.entry_hooks(set, entry.event.name, entry.on_failure);
            drafts.extend(served.iter().map(|(hook, _)| Draft { hook: hook.id.to_string(), ..entry.clone() }));
        }
        let mut by_hook: DraftsByHook = drafts.into_iter().rev().map(|draft| (draft.hook.clone(), draft)).collect();
        caveats.iter().for_each(|caveat| _ = by_hook.remove(&*caveat.hook));
        by_hook
    }

    fn is_skipped_for_needs(self, set: &Set, hook: &Hook) -> bool {
        let without_needs = Hook { needs: Default::default(), ..hook.clone() };
        self.routes(set, hook).err().is_some_and(|reason| Some(reason) != self.routes(set, &without_needs).err())
    }
}

/// Collects the drafts of one set for one agent, hook by hook.
struct Drafter<'a> {
    harness: Harness,
    set: &'a Set,
    context: &'a InstallContext<'a>,
    /// What the agents that also run these entries have themselves.
    guest_entries: Vec<(Harness, DraftsByHook)>,
    shipped: ShippedFiles<'a>,
    /// The event that shows the failures of guards whose own events show nothing.
    notice_event: Option<&'static EventSpec>,
    wanted: Wanted,
    /// The events that already have an entry for the dispatcher.
    dispatched: Vec<&'static EventSpec>,
}

impl Drafter<'_> {
    /// Returns what the hook loses in this agent. An error is the reason why the hook is skipped.
    fn add_hook(&mut self, hook: &Hook) -> Result<Vec<String>, String> {
        let mut losses = Vec::new();
        for route in self.harness.routes(self.set, hook)? {
            losses.extend(route.losses.iter().cloned());
            if let Some(entry) = hook.raw_entry_in(self.harness) {
                self.wanted.drafts.push(Draft::of_raw(self.harness, self.context.scope, route.event, &hook.id, entry));
                continue;
            }
            if hook.denies_on_failure() && !route.event.reads.contains(&Need::Deny) {
                let (title, event) = (self.harness.title(), route.event.name);
                losses.push(format!("{title} cannot deny at {event}, so a call goes ahead there if the hook fails"));
            }
            losses.extend(self.keys_with_less_effect(hook, route.event));
            if !self.set.is_portable_in(hook, self.harness) {
                self.add_native_entries(hook, &route)?;
                losses.extend(self.harness.timeout_loss(route.event, hook.timeout_in(self.harness)));
            } else if !self.dispatched.contains(&route.event) {
                self.add_dispatcher_entries(route.event)?;
                self.dispatched.push(route.event);
            }
        }
        losses.dedup();
        Ok(losses)
    }

    /// A sentence for each key of the hook that this agent does not always honour.
    fn keys_with_less_effect(&self, hook: &Hook, event: &EventSpec) -> Vec<String> {
        let (title, mut losses) = (self.harness.title(), Vec::new());
        if let Some(caveat) = event.denial_caveat.filter(|_| hook.needs.contains(&Need::Deny)) {
            losses.push(format!("{title} {caveat}"));
        }
        let is_about_subagents = matches!(event.means, Some(Event::SubagentStart | Event::SubagentStop));
        if hook.side_effects && !is_about_subagents && self.harness.spec().codec.has_unmarked_subagents {
            losses.push(format!("{title} does not mark a sub-agent's turn, so `side_effects` does not skip it there"));
        }
        losses
    }

    /// Adds one entry, or several if the agent needs a separate matcher for each tool.
    fn add_native_entries(&mut self, hook: &Hook, route: &Route) -> Result<(), String> {
        let harness = self.harness;
        let matchers = route.matcher.texts(harness, route.event);
        for matcher in &matchers {
            (harness.spec().matching.check)(matcher)
                .map_err(|cause| format!("{} cannot read the matcher `{matcher}`: {cause}", harness.title()))?;
        }
        let command = hook.command_in(harness);
        let mut text = harness.entry_text(route.event, command, self.context);
        text.requires = hook.requires.to_vec();
        let shipped = self.shipped.used_by(command.parts());
        let checks_for_file = !shipped.is_empty();
        text.requires.extend(shipped.into_iter().filter(|file| !hook.requires.contains(file)));

        let is_guard = hook.needs.contains(&Need::Deny);
        let mut draft = self.draft(route.event, &text, is_guard, &hook.id)?;
        draft.timeout = hook.timeout_in(harness);
        draft.extra = harness.extra_keys(hook, route.event.name, self.context)?;
        text.skips =
            callers_to_skip(harness, &draft, &self.guest_entries).filter(|_| can_add_check(harness, &draft, command));
        let caller = harness.spec().commands.caller_without_variable;
        // If that caller has an entry of its own, it must not find the file through this one too.
        let has_own_entry =
            |(guest, drafts): &(Harness, DraftsByHook)| Some(guest.name()) == caller && drafts.contains_key(&*hook.id);
        let serves_caller = caller.is_some() && !(checks_for_file && self.guest_entries.iter().any(has_own_entry));
        if serves_caller {
            text.placeholders = harness.placeholders_for_any_caller(route.event, self.context);
        }
        if text.skips.is_some() || serves_caller {
            draft.command = harness.command_text(&text, is_guard, self.context)?.command;
        }
        if matchers.is_empty() {
            self.wanted.drafts.push(draft);
        } else {
            self.wanted.drafts.extend(matchers.into_iter().map(|text| Draft { matcher: Some(text), ..draft.clone() }));
        }
        Ok(())
    }

    /// Adds the entries that run the portable hooks of one event.
    fn add_dispatcher_entries(&mut self, event: &'static EventSpec) -> Result<(), String> {
        let (harness, set, context) = (self.harness, self.set, self.context);
        for on_failure in [OnFailure::Deny, OnFailure::Allow] {
            let served = harness.entry_hooks(set, event.name, on_failure);
            let shows_notices = on_failure == OnFailure::Allow && self.notice_event == Some(event);
            if served.is_empty() && !shows_notices {
                continue;
            }
            let entry = DispatcherEntry { harness, set, event, context, on_failure, served, shows_notices };
            let draft = self.draft(event, &entry.text(&entry.command()), true, "")?;
            let mut extra = serde_json::Map::new();
            if let Some(key) = harness.spec().entries.shows_output_key.filter(|_| entry.serves_guard()) {
                extra.insert(key.to_owned(), true.into());
            }
            for hook in entry.hooks() {
                extra.extend(harness.extra_keys(hook, event.name, context)?);
            }
            self.wanted.drafts.push(Draft {
                on_failure,
                matcher: entry.matcher(),
                timeout: (!entry.served.is_empty()).then(|| harness.dispatch_timeout(set, entry.hooks())),
                extra,
                ..draft
            });
        }
        Ok(())
    }

    /// A draft with the shell text and the id of a native `hook`, which is empty for the dispatcher.
    fn draft(
        &mut self,
        event: &'static EventSpec,
        text: &EntryText,
        is_guard: bool,
        hook: &str,
    ) -> Result<Draft, String> {
        self.check_script_is_free(event)?;
        let written = self.harness.command_text(text, is_guard, self.context)?;
        let draft = Draft {
            hook: hook.to_owned(),
            ..Draft::new(self.context.scope, event, written.command, written.powershell)
        };
        if !written.runs_here {
            self.wanted.unrunnable.push(draft.label());
        }
        Ok(draft)
    }

    /// Fails if the agent runs a single script for each event, and an earlier hook has taken this event's script.
    fn check_script_is_free(&self, event: &EventSpec) -> Result<(), String> {
        let has_one_script = self.harness.spec().entries.layout == Layout::Files;
        if has_one_script && self.wanted.drafts.iter().any(|draft| draft.event == event) {
            let title = self.harness.title();
            return Err(format!("{title} runs one script for {}, which only portable hooks can share", event.name));
        }
        Ok(())
    }
}
