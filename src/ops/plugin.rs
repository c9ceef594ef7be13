//! `install` and `import` for the folder of a plugin.

use std::path::Path;

use super::Installer;
use super::verb::Verb;
use crate::env::Env;
use crate::error::{Error, ErrorKind};
use crate::harness::Harness;
use crate::inventory::{Workspace, enabled_plugins};
use crate::manifest::Manifest;
use crate::migrate::{Migration, PluginImport, PluginRequest, has_plugins};
use crate::model::Scope;
use crate::report::Report;
use crate::store::Snapshot;

impl Manifest {
    /// Whether `path` is a folder without a `hookset.toml` that is a plugin, or that has plugins below it.
    ///
    /// [`Manifest::load`] reads a plugin too, but only [`Installer::install_plugin`] reports on each of its parts.
    pub fn is_plugin(path: impl AsRef<Path>) -> bool {
        let is_plugin = |folder: &Path| {
            folder.is_dir() && !folder.join(Self::FILE_NAME).exists() && has_plugins(&Snapshot::new(), folder)
        };
        std::path::absolute(path).is_ok_and(|folder| is_plugin(&folder))
    }

    /// The set that the plugin in `folder` becomes.
    pub(super) fn load_plugin(folder: &Path) -> Result<Self, Error> {
        let absolute = std::path::absolute(folder)?;
        // The manifest does not depend on the user's home or project.
        let (env, snapshot) = (Env::new(&absolute, &absolute), Snapshot::new());
        let workspace = Workspace::new(&env, &snapshot, false);
        let request = PluginRequest { folder: &absolute, format_of: None, name: None, scope: Scope::Project };
        Self::of_plugin(&PluginImport::read(&workspace, request)?, folder)
    }

    fn of_plugin(plugin: &PluginImport, folder: &Path) -> Result<Self, Error> {
        Ok(Self { path: Some(std::path::absolute(folder)?), ..Self::from_reader(plugin.text.as_bytes(), folder)? })
    }
}

impl Installer {
    /// Reads a Claude Code plugin, a Gemini CLI extension or an Agent Plugin into the text of a manifest, and writes
    /// nothing. The manifest's paths start at `folder`.
    ///
    /// `from` chooses the format of a plugin that has several. `name` replaces the plugin's own.
    pub fn import_plugin(
        &self,
        folder: impl AsRef<Path>,
        from: Option<Harness>,
        name: Option<&str>,
    ) -> Result<Migration, Error> {
        let (folder, snapshot) = (self.env.absolute(folder.as_ref()), Snapshot::new());
        let workspace = self.workspace(&snapshot);
        let name = name.map(super::migrate::parse_name).transpose()?;
        let request =
            PluginRequest { folder: &folder, format_of: from, name, scope: self.scope.unwrap_or(Scope::Project) };
        let plugin = PluginImport::read(&workspace, request)?;
        Ok(plugin.results().report(&plugin.text, &[plugin.home()], &[], Report::of(Vec::new())))
    }

    /// Installs or upgrades a plugin as a set of its name, except in agents that have that plugin enabled.
    ///
    /// If nothing fits and [`Migration::hooks`] and [`Migration::items`] can say why, that is no error.
    pub fn install_plugin(&self, folder: impl AsRef<Path>) -> Result<Migration, Error> {
        let (folder, snapshot) = (self.env.absolute(folder.as_ref()), Snapshot::new());
        let (workspace, scope) = (self.workspace(&snapshot), self.scope.unwrap_or(Scope::Project));
        let plugin =
            PluginImport::read(&workspace, PluginRequest { folder: &folder, format_of: None, name: None, scope })?;
        let manifest = Manifest::of_plugin(&plugin, &folder)?;

        workspace.require(scope)?;
        let previous = workspace.record(scope, &manifest.set.name)?;
        let (targets, _) =
            self.choose_harnesses(&workspace, Verb::Install, scope, Some(&manifest.set), previous.as_ref())?;
        let has_set =
            |agent: Harness| previous.iter().flat_map(|record| &record.installs).any(|one| one.harness == agent);
        let has_plugin =
            |agent: Harness| enabled_plugins(&workspace, agent).iter().any(|one| one.name == plugin.plugin_name);
        let (skipped, chosen): (Vec<_>, Vec<_>) =
            targets.iter().partition(|agent| has_plugin(**agent) && !has_set(**agent));

        let report = if chosen.is_empty() {
            Report::of(Vec::new())
        } else {
            match self.clone().harnesses(chosen.clone()).install(&manifest) {
                Err(error) if error.kind() == ErrorKind::NothingFits => {
                    let migration = plugin.results().report(&plugin.text, &targets, &skipped, Report::of(Vec::new()));
                    return if migration.explains_no_copy() { Ok(migration) } else { Err(error) };
                }
                result => result?,
            }
        };
        Ok(plugin.results().report(&plugin.text, &targets, &skipped, report))
    }
}
