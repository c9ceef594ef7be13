//! The groups of flags that several commands share, and the [`Installer`] that they configure.

use std::path::{Path, PathBuf};

use clap::Args;
use hookset::{Env, Error, Harness, Installer, Manifest, Scope};

use super::input::process_env;

// The flags that choose the project, scope and harnesses that a command works on.
#[derive(Args)]
pub struct TargetOptions {
    /// project, local or global [default: for install, the manifest's `scope` or else project; otherwise every scope that has the set]
    #[arg(long)]
    pub scope: Option<Scope>,
    #[command(flatten)]
    pub harnesses: HarnessOption,
    /// The project [default: the nearest folder up with .hookset or .git]
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// Follow links that lead out of the project
    #[arg(long)]
    pub follow_links: bool,
}

#[derive(Args)]
#[group(skip)]
pub struct HarnessOption {
    /// Agents, with commas between, or all, or found for those that are present; `hookset harnesses` lists them
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = parse_choice)]
    harness: Vec<Choice>,
}

/// One word of `--harness`.
#[derive(Clone)]
enum Choice {
    Named(Vec<Harness>),
    Found,
}

// The flags that every command that writes has.
#[derive(Args)]
pub struct WriteOptions {
    /// Write nothing, and print the changes as a diff
    #[arg(long)]
    pub dry_run: bool,
    /// Overwrite edits made by hand
    #[arg(long)]
    pub force: bool,
}

// The flags of a command that changes an installed set.
#[derive(Args)]
pub struct ChangeOptions {
    #[command(flatten)]
    pub target: TargetOptions,
    #[command(flatten)]
    pub write: WriteOptions,
}

/// Parses one name of a list of harnesses. It returns a list because `all` stands for every harness.
pub fn parse_harnesses(name: &str) -> Result<Vec<Harness>, Error> {
    if name == "all" { Ok(Harness::all().to_vec()) } else { Ok(vec![name.trim().parse()?]) }
}

fn parse_choice(name: &str) -> Result<Choice, Error> {
    if name == "found" { Ok(Choice::Found) } else { parse_harnesses(name).map(Choice::Named) }
}

impl HarnessOption {
    /// `None` if `--harness` was not given.
    pub fn chosen(&self) -> Option<Vec<Harness>> {
        self.resolve(|| process_env().map(|env| Installer::new(env).found_harnesses(None)).unwrap_or_default())
    }

    fn resolve(&self, found: impl Fn() -> Vec<Harness>) -> Option<Vec<Harness>> {
        let harnesses_of = |choice: &Choice| match choice {
            Choice::Named(named) => named.clone(),
            Choice::Found => found(),
        };
        if self.harness.is_empty() { None } else { Some(self.harness.iter().flat_map(harnesses_of).collect()) }
    }
}

impl TargetOptions {
    pub fn installer(&self, env: Env) -> Installer {
        self.installer_for_manifest(env, None)
    }

    /// With a manifest, `--harness found` means only agents that it lists.
    pub fn installer_for_manifest(&self, env: Env, manifest: Option<&Manifest>) -> Installer {
        let installer = installer_for(env, self.project.as_deref(), self.scope).follow_links(self.follow_links);
        match self.harnesses.resolve(|| installer.found_harnesses(manifest)) {
            Some(harnesses) => installer.harnesses(harnesses),
            None => installer,
        }
    }
}

impl WriteOptions {
    pub fn apply_to(&self, installer: Installer) -> Installer {
        installer.dry_run(self.dry_run).force(self.force)
    }
}

impl ChangeOptions {
    pub fn installer(&self, env: Env) -> Installer {
        self.installer_for_manifest(env, None)
    }

    pub fn installer_for_manifest(&self, env: Env, manifest: Option<&Manifest>) -> Installer {
        self.write.apply_to(self.target.installer_for_manifest(env, manifest))
    }
}

/// An installer for the values of `--project` and `--scope`.
pub fn installer_for(mut env: Env, project: Option<&Path>, scope: Option<Scope>) -> Installer {
    if let Some(project) = project {
        env = env.with_project(project);
    }
    match scope {
        Some(scope) => Installer::new(env).scope(scope),
        None => Installer::new(env),
    }
}
