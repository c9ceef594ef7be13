//! The tests of the built program. Every one of them starts it through [`sandbox::Sandbox`].

#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod agent_limits;
mod check;
mod concurrency;
mod configs;
mod corpus;
mod dispatcher_path;
mod doctor;
mod entries;
mod errors;
mod examples;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod faults;
mod fixtures;
mod formats;
mod further_agents;
mod further_installs;
mod further_migrations;
mod generated;
mod import_home;
mod installer_options;
mod items;
mod layering;
mod leaving;
mod lifecycle;
#[cfg(unix)] // Modes, owners, FIFOs and devices.
mod limits;
mod listed_files;
mod malformed;
mod manifests;
mod manual;
mod migrate;
mod migrate_corpus;
mod migrate_import;
mod model;
mod old_entries;
mod old_files;
mod opencode;
mod peers;
mod plugins;
mod protocol;
mod quoting;
mod reconcile;
mod reference;
mod released;
mod round_trip;
mod run;
mod sandbox;
mod scopes;
mod secrets;
mod shipped;
mod systems;
mod teams;
mod untrusted;
mod upgrades;
mod whole_installers;
mod windows;
mod wording;
