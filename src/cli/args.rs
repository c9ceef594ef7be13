//! The commands and flags. Help, the man page and completions come from here.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::examples::{FIRST_STEPS, with_examples};
use super::options::{ChangeOptions, HarnessOption, TargetOptions};

/// Install, upgrade, migrate and remove hooks in every coding agent, changing no byte that is not yours.
#[derive(Parser)]
#[command(name = "hookset", bin_name = "hookset", version, after_help = format!("{FIRST_STEPS}\n\n{EXIT_CODES}"), mut_subcommands = with_examples)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
}

pub const EXIT_CODES: &str =
    "Exit codes: 0 done; 1 check, doctor or test found something; 2 error, nothing changed; 3 you need to edit a file.";

// `defer` sets up only the flags of the command that is given. With it, a doc comment on a struct of flags would replace
// the description of the command, so those structs have plain comments.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Install or upgrade a set
    Install {
        /// A manifest, its folder, a plugin's folder, or - for stdin
        #[arg(default_value = "hookset.toml")]
        manifest: PathBuf,
        /// The path of {{program}} outside project scope [default: the one on PATH]
        #[arg(long, value_name = "PATH")]
        program: Option<PathBuf>,
        /// Remove the entries that do nothing but keep the places of retired hooks
        #[arg(long)]
        prune: bool,
        /// Take over entries that are identical to the set's, such as the originals of imported hooks
        #[arg(long)]
        adopt: bool,
        #[command(flatten)]
        options: ChangeOptions,
    },
    /// Remove a set
    Uninstall {
        #[arg(value_name = "NAME|MANIFEST", help = "The set's name or manifest")]
        set: PathBuf,
        /// Put back the files from before the first install, instead of editing them
        #[arg(long)]
        restore: bool,
        #[command(flatten)]
        options: ChangeOptions,
    },
    /// Switch a disabled set or hook on again
    Enable {
        /// The set's name, or SET/HOOK for one hook
        name: String,
        /// Undo `disable --for-me`
        #[arg(long)]
        for_me: bool,
        #[command(flatten)]
        options: ChangeOptions,
    },
    /// Switch a set or one hook off, and keep its record
    Disable {
        /// The set's name, or SET/HOOK for one hook
        name: String,
        /// Only for you, in this checkout; changes no file of the project
        #[arg(long)]
        for_me: bool,
        #[command(flatten)]
        options: ChangeOptions,
    },
    /// Show each set in each agent, read from the real files
    Status {
        /// Only this set
        name: Option<String>,
        #[command(flatten)]
        target: TargetOptions,
    },
    /// Find what differs from the installed set, and whatever would keep a hook from firing
    Check {
        #[arg(value_name = "NAME|MANIFEST", help = "Only this set; a manifest is compared with the files")]
        set: Option<PathBuf>,
        /// Put back what is missing or outdated, and resolve merge conflicts in what hookset wrote
        #[arg(long)]
        fix: bool,
        /// Judge the repository alone, and nothing that depends on this machine
        #[arg(long, conflicts_with_all = ["fix", "scope"])]
        ci: bool,
        #[command(flatten)]
        options: ChangeOptions,
    },
    /// Tell why a hook does not fire, whoever wrote it
    Doctor {
        #[command(flatten)]
        target: TargetOptions,
    },
    /// List every hook in every agent, with its owner
    List {
        #[command(flatten)]
        target: TargetOptions,
    },
    /// Print a manifest of the hooks that an agent has
    Import(super::migrate::ImportArgs),
    /// Copy one agent's hooks to others, and report what changes on the way
    Migrate(super::migrate::MigrateArgs),
    /// List past runs, look into the backup of one, or delete backups
    Backups(super::backups::BackupsArgs),
    /// Undo a run
    Restore(super::backups::RestoreArgs),
    /// Write a small working set to start from
    Init(super::init::InitArgs),
    /// Fire sample events through a manifest as each agent would
    Test(super::test::TestArgs),
    /// Run a set's portable hooks for one event; installed entries call this
    Run(super::run::RunArgs),
    /// Show what portable hooks did, or why they were skipped
    Log(super::log::LogArgs),
    /// Check a manifest, and show what each agent would skip
    Validate {
        /// A manifest, its folder, or - for stdin
        #[arg(default_value = "hookset.toml")]
        manifest: PathBuf,
        #[command(flatten)]
        harnesses: HarnessOption,
    },
    /// Show what each agent can do
    Harnesses {
        #[command(flatten)]
        harnesses: HarnessOption,
    },
    /// Print the manifest's JSON Schema, for editors
    Schema,
    /// Print a shell's completions
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

impl Command {
    /// Whether the command can change files.
    pub fn may_write(&self) -> bool {
        match self {
            Self::Install { options, .. }
            | Self::Uninstall { options, .. }
            | Self::Enable { options, .. }
            | Self::Disable { options, .. }
            | Self::Check { fix: true, options, .. } => !options.write.dry_run,
            Self::Backups(backups) => backups.may_write(),
            Self::Restore(super::backups::RestoreArgs { write, .. })
            | Self::Migrate(super::migrate::MigrateArgs { write, .. }) => !write.dry_run,
            Self::Init(_) => true,
            _ => false,
        }
    }
}
