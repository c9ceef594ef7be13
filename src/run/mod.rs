//! The dispatcher, `hookset run`, which the config entries of portable hooks call.
//!
//! It reads an agent's payload, runs the set's hooks for that event, and gives the agent one answer. It never edits a
//! config. Start reading at [`dispatch()`].

mod agent_files;
mod caller;
mod child;
mod command;
mod context;
mod disabled;
mod dispatch;
mod duplicates;
mod entry;
mod environment;
mod event_log;
mod exit_two;
mod failure;
mod first_to_run;
mod globs;
mod joined_context;
mod lanes;
mod limits;
mod log;
mod loop_guard;
mod mcp_servers;
mod notices;
mod opt_out;
mod original_entries;
mod powershell;
mod project;
mod rehearsal;
mod request;
mod requirements;
mod respond;
mod rewrites;
mod select;
mod session_start;
mod state;
mod workspace_folders;

pub use dispatch::{dispatch, dispatch_in};
pub use log::{HookOutcome, LogEntry, log};
pub use rehearsal::{Effect, Rehearsal, Trial};
pub use respond::respond;
