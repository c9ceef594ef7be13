//! What hookset knows about each agent. A file in `agents/` fills in a [`Spec`] for one agent, and the other files
//! define the parts of a `Spec` and the logic that reads them. This module does no I/O.

mod adoptable;
mod agent_path;
mod agents;
mod calls;
#[cfg(test)]
mod codec_tests;
mod command;
mod entry;
mod events;
mod front_matter;
mod generate;
mod handler_rules;
mod handlers;
mod import;
mod instructions;
mod loading;
mod locate;
mod location;
mod lookup;
mod managed;
mod matcher;
mod matcher_syntax;
mod names;
mod plugin;
mod plugin_format;
mod plugins;
mod servers;
mod settings;
mod skills;
mod slash;
mod spec;
#[cfg(test)]
mod table;
mod versions;

use std::collections::BTreeSet;

pub(crate) use agent_path::AgentPath;
pub(crate) use command::{CommandRules, Windows};
pub(crate) use entry::{EntryRules, HandlerKeys, Layout, Timeout};
pub(crate) use events::{EventSpec, MatchTarget, ToolPart};
pub(crate) use generate::{GenerateInput, Generated};
pub(crate) use handler_rules::{HandlerRules, HandlerType};
pub(crate) use handlers::ParsedHandler;
pub(crate) use import::{ImportRules, KeyMeaning};
pub(crate) use instructions::{InstructionFile, InstructionRules, TextUse};
pub(crate) use loading::{Approval, FolderSwitches, LoadRules, Off, Rejection, Switch, UnreadPath};
pub(crate) use location::{FileRules, Hidden, Location, LocationSpec, LocationUse};
pub(crate) use lookup::rejected_quirk;
pub(crate) use managed::{ManagedRules, ManagedSwitch};
pub(crate) use matcher::MatchRules;
pub(crate) use matcher_syntax::{MatcherSyntax, NameFilter, is_broken_regex};
pub(crate) use plugin_format::{OtherPart, PluginFormat};
pub(crate) use plugins::{DeclaredHooks, PluginRules, PluginStore, PluginSwitch, StoreLayout};
pub(crate) use servers::{HttpShape, PROJECT_KEY, ReferenceRules, ServerFile, ServerRules};
pub(crate) use settings::{SettingKey, SettingKind, SettingRules, is_variable_name};
pub(crate) use skills::SkillRules;
pub(crate) use slash::{SlashCommands, prompt_markdown};
pub(crate) use spec::{Evidence, LearnedLater, Spec};
pub(crate) use versions::{StrictVersions, Version};

use agents::SPECS;

pub use crate::model::Harness;
use crate::model::{Event, Scope};

/// An id for each of [`SPECS`].
static ALL: [Harness; SPECS.len()] = {
    let mut all = [Harness::COMMON; SPECS.len()];
    let mut index = 0;
    while index < SPECS.len() {
        all[index] = Harness::new(index, SPECS[index].name);
        index += 1;
    }
    all
};

impl Harness {
    /// The agent whose protocol portable hooks use by default.
    pub(crate) const COMMON: Self = Self::new(0, SPECS[0].name);

    /// Every agent that this release knows.
    pub fn all() -> &'static [Self] {
        &ALL
    }

    /// The product's name, such as `"Claude Code"`.
    pub fn title(self) -> &'static str {
        self.spec().title
    }

    /// The version that hookset is tested against, or `None` if support is built from docs and source alone.
    pub fn tested_version(self) -> Option<&'static str> {
        match self.spec().evidence {
            Evidence::Live(version) => Some(version),
            Evidence::Docs => None,
        }
    }

    /// The scopes in which hooks can be installed for this agent.
    pub fn scopes(self) -> impl Iterator<Item = Scope> {
        Scope::ALL.iter().copied().filter(move |scope| self.spec().writable_locations(*scope).next().is_some())
    }

    /// The shared events that this agent has.
    pub fn events(self) -> impl Iterator<Item = Event> {
        Event::ALL.iter().copied().filter(move |event| self.spec().event_for(*event).is_some())
    }

    /// The answers that this agent reads at an event, by their names in a manifest's `needs`.
    pub fn answers(self, event: Event) -> impl Iterator<Item = &'static str> {
        let needs = self.spec().event_for(event).map(|spec| spec.reads).unwrap_or_default();
        needs.iter().map(|need| need.name())
    }

    pub(crate) fn spec(self) -> &'static Spec {
        SPECS[self.index()]
    }

    /// The values that a hook's `match` may hold on an event, or `None` if some agent accepts any value.
    pub(crate) fn values_of(event: Event) -> Option<BTreeSet<&'static str>> {
        let mut all_values = BTreeSet::new();
        for spec in SPECS.iter().filter_map(|agent| agent.event_for(event)) {
            match spec.target {
                MatchTarget::Values(values) | MatchTarget::Payload(values) => all_values.extend(values),
                MatchTarget::Name => return None,
                MatchTarget::Nothing | MatchTarget::Tool | MatchTarget::Other => {}
            }
        }
        Some(all_values)
    }
}
