//! What hooks each agent has, which set each belongs to, and whether the agent runs it.
//!
//! [`with_hooks`] gives the whole answer for one agent in one scope. [`LoadCheck`] is the part of it that decides
//! whether a hook is in effect, and [`with_inventory`] the part that parses the configs. The planner also uses those
//! two directly, because it works on entries that are not written yet.
//!
//! [`survey`] goes through the hooks of all origins: settings, enabled plugins and managed files.
//!
//! This module reads only through a [`Source`](crate::files::Source), and writes nothing.

pub(crate) mod claims;
mod configs;
mod effect;
pub(crate) mod git;
mod handler_faults;
mod hooks;
mod item_places;
mod listing;
mod malformed;
mod managed;
mod memo;
mod obstacle;
mod of_set;
pub(crate) mod personal;
pub(crate) mod plugin_stores;
pub(crate) mod plugins;
mod positions;
pub(crate) mod programs;
mod repeated_keys;
pub(crate) mod replaces;
mod scripts;
mod set_commands;
mod survey;
mod switches;
pub(crate) mod unrecorded;
mod version;
mod workspace;

pub(crate) use configs::{Config, FoundHook, Inventory, read_document, syntax_of};
pub(crate) use effect::{LoadCheck, effective_matcher};
pub(crate) use handler_faults::{FaultKind, HandlerFault, handler_faults, is_known_key};
pub(crate) use hooks::{HookForm, HookStatus, installs_in_use, with_hooks, with_hooks_in_file};
pub(crate) use item_places::{ReadPlace, folder_scope, instruction_files};
pub(crate) use listing::list;
pub(crate) use obstacle::Obstacle;
pub(crate) use of_set::{has_any_entry, with_inventory_of_set};
pub(crate) use plugin_stores::enabled_plugins;
pub(crate) use plugins::Plugin;
pub(crate) use set_commands::SetCommand;
pub(crate) use survey::with_listed_plugin_hooks;
pub(crate) use survey::with_plugin_hooks;
pub(crate) use survey::{HookSource, Origin, survey, with_hooks_at};
pub(crate) use workspace::Workspace;
