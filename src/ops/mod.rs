//! The library's commands. Each reads the files and makes a plan; one that writes then takes the lock and applies it.

mod backups;
mod check;
mod choose_agents;
mod dispatcher;
mod git;
mod git_notes;
mod init;
mod install;
mod installed;
mod list_files;
mod load;
mod merge;
mod migrate;
mod migration_source;
mod moved;
mod orphans;
mod ownership;
mod placeholder_paths;
mod plugin;
mod prepare;
mod repository;
mod restore;
mod source;
mod source_to_record;
mod switch;
mod transact;
mod unshared;
mod verb;

use std::path::{Path, PathBuf};

pub use backups::{Backup, BackupEntry};

use verb::Verb;

use crate::env::Env;
use crate::error::{Error, ErrorKind};
use crate::files::{PRIVATE, Step, hash};
use crate::harness::Harness;
use crate::inventory::Workspace;
use crate::inventory::unrecorded::empty_manifest;
use crate::manifest::Manifest;
use crate::model::{Name, Scope};
use crate::plan::Plan;
use crate::record::{self, Record};
use crate::report::{Code, Diagnosis, Listing, Note, Outcome, Report, Row};
use crate::store::Snapshot;

/// Installs, inspects and removes hook sets. Its settings are the CLI's shared flags.
#[derive(Clone, Debug)]
pub struct Installer {
    env: Env,
    scope: Option<Scope>,
    harnesses: Option<Vec<Harness>>,
    program: Option<PathBuf>,
    dry_run: bool,
    force: bool,
    prune: bool,
    adopt: bool,
    follow_links: bool,
    /// Whether the set's commands come from a file that not every user can read.
    has_private_commands: bool,
    /// The configs that the set's commands were copied from, if it is a migration.
    copied_from: Vec<PathBuf>,
    /// Whether git ignores the manifest, so that the record must not name it as the set's source.
    is_manifest_ignored: bool,
    for_me: bool,
}

/// The sets that a command is about: make one from a name or a [`Manifest`], or take [`Which::all`].
#[derive(Clone, Copy, Debug)]
pub struct Which<'a> {
    name: Option<&'a str>,
    manifest: Option<&'a Manifest>,
}

impl Which<'_> {
    /// Every installed set, for the commands that take several.
    pub fn all() -> Self {
        Self { name: None, manifest: None }
    }

    fn name(self) -> Result<Option<Name>, Error> {
        let parse = |name: &str| {
            name.parse().map_err(|cause: String| {
                Error::new(ErrorKind::Request, cause).with_hint("`hookset status` lists the installed sets")
            })
        };
        self.name.map(parse).transpose()
    }

    fn one_name(self) -> Result<Name, Error> {
        self.name()?
            .ok_or_else(|| Error::new(ErrorKind::Request, "this command takes one set").with_hint("give its name"))
    }
}

impl<'a> From<&'a str> for Which<'a> {
    fn from(name: &'a str) -> Self {
        Self { name: Some(name), manifest: None }
    }
}

impl<'a> From<&'a Manifest> for Which<'a> {
    fn from(manifest: &'a Manifest) -> Self {
        Self { name: Some(manifest.name()), manifest: Some(manifest) }
    }
}

impl Installer {
    /// With the defaults of the CLI.
    pub fn new(env: Env) -> Self {
        Self {
            env,
            scope: None,
            harnesses: None,
            program: None,
            dry_run: false,
            force: false,
            prune: false,
            adopt: false,
            follow_links: false,
            has_private_commands: false,
            copied_from: Vec::new(),
            is_manifest_ignored: false,
            for_me: false,
        }
    }

    /// Installs in this scope, or looks only there.
    #[must_use]
    pub fn scope(self, scope: Scope) -> Self {
        Self { scope: Some(scope), ..self }
    }

    /// An install adds these to the recorded harnesses. Every other command is narrowed to them.
    #[must_use]
    pub fn harnesses(self, harnesses: impl IntoIterator<Item = Harness>) -> Self {
        Self { harnesses: Some(harnesses.into_iter().collect()), ..self }
    }

    /// The agents that are present now, among the manifest's `harnesses` if it has any. Give them to
    /// [`Installer::harnesses`] to install into the agents that the user has added since the last run.
    pub fn found_harnesses(&self, manifest: Option<&Manifest>) -> Vec<Harness> {
        choose_agents::found_harnesses(&self.workspace(&Snapshot::new()), manifest.map(|manifest| &manifest.set))
    }

    /// The path of `{{program}}` outside project scope, in place of the one on `PATH`.
    #[must_use]
    pub fn program(self, path: impl AsRef<Path>) -> Self {
        Self { program: Some(self.env.absolute(path.as_ref())), ..self }
    }

    /// Writes nothing at all; the report says what would change.
    #[must_use]
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Overwrites what was edited by hand.
    #[must_use]
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Removes the shims of retired hooks, and makes none.
    #[must_use]
    pub fn prune(self, prune: bool) -> Self {
        Self { prune, ..self }
    }

    /// An install takes over the entries that belong to no set and are identical to its own, such as the originals of
    /// imported hooks. Upgrades and an uninstall then change them too.
    #[must_use]
    pub fn adopt(self, adopt: bool) -> Self {
        Self { adopt, ..self }
    }

    /// Follows links that lead out of the project.
    #[must_use]
    pub fn follow_links(self, follow_links: bool) -> Self {
        Self { follow_links, ..self }
    }

    /// Installs or upgrades a set.
    pub fn install(&self, manifest: &Manifest) -> Result<Report, Error> {
        manifest.require_contents()?;
        let scope = self.scope.or(manifest.set.scope).unwrap_or(Scope::Project);
        let name = &manifest.set.name;
        self.transact(|workspace| {
            let mut plan = self.prepare_install(workspace, scope, manifest)?;
            self.keep_copy_private(workspace, &mut plan, scope, name)?;
            let is_upgrade = !plan.steps.is_empty()
                && workspace.record(scope, name)?.is_some_and(|record| differs(&record, manifest));
            Ok(self.labelled(plan, if is_upgrade { "upgrade" } else { "install" }, workspace, scope, name))
        })
    }

    /// Takes a set out. One that is not installed is no error.
    ///
    /// Given the manifest of a set with no record, it removes what `replaces` claims. Entries that call the
    /// dispatcher for the set are removed with no record too.
    pub fn uninstall<'a>(&self, which: impl Into<Which<'a>>) -> Result<Report, Error> {
        let which = which.into();
        let name = which.one_name()?;
        self.transact(|workspace| {
            let declared = which.manifest.map(|manifest| self.scope.or(manifest.set.scope).unwrap_or(Scope::Project));
            let declared = declared.filter(|scope| *scope == Scope::Global || workspace.has_project());
            let recorded = self.only_scope(workspace, &name)?.or(declared);
            let scope = if recorded.is_some() { recorded } else { self.scope_of_orphan(workspace, &name)? };
            let name_only = if recorded.is_some() { None } else { empty_manifest(&name) };
            let mut plan = match scope {
                Some(scope) => {
                    self.prepare(workspace, Verb::Uninstall, scope, &name, which.manifest.or(name_only.as_ref()))?
                }
                None => Plan::default(),
            };
            if scope == Some(Scope::Project) && !plan.keeps_record {
                plan.steps.extend(switch::remove_personal_switches(workspace, &name));
            }
            // Every agent may have been searched for old entries. Report only those where something was found.
            let rows = std::mem::take(&mut plan.rows).into_iter().filter_map(Row::after_applying);
            let is_untouched = |row: &Row| row.outcome == Outcome::NotInstalled && row.notes.is_empty();
            plan.rows = rows.filter(|row| !is_untouched(row) && !row.has(Code::NoSuchScope)).collect();
            match (plan.rows.first_mut(), scope) {
                (Some(row), Some(scope)) if !plan.steps.is_empty() => {
                    row.notes.extend(self.note_on_adopted_entries(workspace, scope, &name));
                }
                (Some(_), _) => {}
                (None, _) => plan.rows.push(self.not_installed(workspace, &name)),
            }
            Ok(self.labelled(plan, "uninstall", workspace, scope.unwrap_or(Scope::Global), &name))
        })
    }

    /// Every hook in every harness, with its owner.
    pub fn list(&self) -> Result<Listing, Error> {
        let snapshot = Snapshot::new();
        let workspace = self.workspace(&snapshot);
        Ok(crate::inventory::list(
            &workspace,
            self.harnesses.as_deref().unwrap_or(Harness::all()),
            &self.scopes(&workspace)?,
        ))
    }

    /// Why hooks do not fire, whoever wrote them. It runs nothing and writes nothing.
    pub fn doctor(&self) -> Result<Diagnosis, Error> {
        let snapshot = Snapshot::new();
        let workspace = self.workspace(&snapshot);
        let harnesses = self.harnesses.as_deref().unwrap_or(Harness::all());
        Ok(crate::doctor::diagnose(&workspace, harnesses, &self.scopes(&workspace)?))
    }

    /// Makes the plan for a migrated set as private as the configs that it is copied from.
    fn keep_copy_private(
        &self,
        workspace: &Workspace,
        plan: &mut Plan,
        scope: Scope,
        name: &Name,
    ) -> Result<(), Error> {
        if self.has_private_commands {
            make_private(&mut plan.steps, &workspace.record_folder(scope, name).join(record::FILE_NAME));
        }
        if scope == Scope::Project && !self.copied_from.is_empty() {
            unshared::follow(workspace, plan, name, &self.copied_from)?;
        }
        Ok(())
    }

    fn workspace<'w>(&'w self, snapshot: &'w Snapshot) -> Workspace<'w> {
        Workspace::new(&self.env, snapshot, self.follow_links)
    }

    /// The scopes to look in: the chosen one, else all that exist here.
    fn scopes(&self, workspace: &Workspace) -> Result<Vec<Scope>, Error> {
        match self.scope {
            Some(scope) => workspace.require(scope).map(|()| vec![scope]),
            None if self.env.named_project().is_some() && workspace.has_project() => {
                workspace.require(Scope::Project).map(|()| workspace.scopes().collect())
            }
            None => Ok(workspace.scopes().collect()),
        }
    }

    /// The scope that the set is installed in. It is an error if there are several.
    fn only_scope(&self, workspace: &Workspace, name: &Name) -> Result<Option<Scope>, Error> {
        let mut found = self.scopes(workspace)?;
        found.retain(|scope| workspace.has_record(*scope, name));
        if found.len() > 1 {
            let scopes: Vec<_> = found.into_iter().map(Scope::name).collect();
            let cause = format!("`{name}` is installed in several scopes: {}", scopes.join(", "));
            return Err(Error::new(ErrorKind::Request, cause)
                .with_hint(format!("run this command again with `--scope {}`, or with another of them", scopes[0])));
        }
        Ok(found.pop())
    }

    /// The row for a set that is not installed where it was looked for, with a note for each place where it is.
    fn not_installed(&self, workspace: &Workspace, name: &Name) -> Row {
        let mut row = Row::new(name, self.scope, None, Outcome::NotInstalled);
        for (scope, record) in
            workspace.scopes().filter_map(|scope| Some((scope, workspace.record(scope, name).ok()??)))
        {
            let mut folders = record.installs.iter().filter(|install| !workspace.is_in_use(install, scope));
            let mut harnesses = Vec::from_iter(record.unknown_agents());
            harnesses.splice(..0, record.installs.iter().map(|install| install.harness.name()));
            let note = Note::new(
                Code::InstalledElsewhere,
                format!("it is installed in {scope} scope, for {}", harnesses.join(", ")),
            );
            row.notes.push(match folders.find_map(|install| install.folder.as_ref()) {
                Some(folder) => note.with_remedy(format!(
                    "set the variable that names the agent's config folder to {folder}, and run this command again"
                )),
                None => note
                    .with_remedy(format!("run this command again with `--scope {scope}`, and name only those agents")),
            });
        }
        row
    }
}

/// Makes the steps that write this file leave it readable by its owner alone.
fn make_private(steps: &mut [Step], file: &Path) {
    for step in steps.iter_mut().filter(|step| step.path() == file) {
        if let Step::Write { mode, .. } = step {
            *mode = Some(PRIVATE);
        }
    }
}

/// Whether the manifest, or a file that comes with it, is not the one that the record was made from.
fn differs(record: &Record, manifest: &Manifest) -> bool {
    let recorded = record.contents.iter().map(|(name, original)| (name, original.hash.clone()));
    record.set != manifest.set || recorded.ne(manifest.contents.iter().map(|(name, file)| (name, hash(&**file.bytes))))
}
