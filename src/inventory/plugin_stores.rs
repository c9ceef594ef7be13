//! Finds the plugins that are installed for an agent and switched on.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::configs::read_document;
use super::plugins::{Plugin, first_present, path_inside};
use super::workspace::Workspace;
use crate::edit::{Document, Node};
use crate::files::{FileState, Probe};
use crate::harness::{Harness, PluginRules, PluginStore, PluginSwitch, StoreLayout};
use crate::model::Scope;

/// The key under which settings declare marketplaces.
const MARKETPLACES: &str = "extraKnownMarketplaces";

/// The plugins that the agent loads in this project, from all scopes.
pub(crate) fn enabled_plugins(workspace: &Workspace, harness: Harness) -> Vec<Plugin> {
    let Some(rules) = harness.spec().loading.plugins else { return Vec::new() };
    let (mut plugins, mut ids) = (Vec::new(), HashSet::new());
    for store in rules.stores.iter().filter(|store| store.scope == Scope::Global || workspace.has_project()) {
        let installed = installed_in(workspace, harness, rules, store);
        if installed.is_empty() {
            continue;
        }
        with_settings(workspace, harness, store.switch, None, |settings| {
            for (id, folder) in installed {
                let Some(scope) = enabling_scope(workspace, store, settings, &id).filter(|_| ids.insert(id.clone()))
                else {
                    continue;
                };
                let plugin = Plugin::at(workspace, rules, &folder);
                let name = plugin.declared_name(workspace).unwrap_or_else(|| id.split('@').take(1).collect());
                plugins.push(Plugin { name, id, scope, ..plugin });
            }
        });
    }
    plugins
}

/// Calls `then` with the switch's files that exist. Those that lack `needed_key` are left out without being parsed.
fn with_settings<T>(
    workspace: &Workspace,
    harness: Harness,
    switch: PluginSwitch,
    needed_key: Option<&str>,
    then: impl FnOnce(&[(Scope, Document)]) -> T,
) -> T {
    let files = switch.files().into_iter().filter(|(scope, _)| workspace.scopes().any(|own| own == *scope));
    let mut states: Vec<_> = files
        .map(|(scope, file)| (scope, file, workspace.read(scope, &workspace.root(harness, scope).join(file))))
        .collect();
    if let Some(key) = needed_key {
        states.retain(|(_, _, state)| matches!(state, FileState::File(file) if memchr::memmem::find(&file.bytes, key.as_bytes()).is_some()));
    }
    then(
        &states
            .iter()
            .filter_map(|(scope, file, state)| Some((*scope, read_document(state, file)?)))
            .collect::<Vec<_>>(),
    )
}

/// The id and the folder of each plugin in the store.
fn installed_in(
    workspace: &Workspace,
    harness: Harness,
    rules: &PluginRules,
    store: &PluginStore,
) -> Vec<(String, PathBuf)> {
    let root = workspace.root(harness, store.scope);
    let subfolders = |folder: PathBuf| {
        let entries = workspace.source.list(&folder).into_iter().filter(|name| !name.starts_with('.'));
        let entries = entries.map(move |name| (folder.join(&name), name));
        entries.filter(|(path, _)| workspace.source.probe(path) == Probe::Folder)
    };
    let by_marketplace = |folder: &str| {
        subfolders(root.join(folder)).flat_map(|(marketplace_folder, marketplace)| {
            subfolders(marketplace_folder).map(move |(folder, name)| (format!("{name}@{marketplace}"), folder))
        })
    };
    match store.layout {
        StoreLayout::Index(file) => indexed(workspace, &root.join(file)).unwrap_or_default(),
        StoreLayout::IndexFolder(folder) => {
            let names = workspace.source.list(&root.join(folder));
            names.iter().filter_map(|name| indexed_alone(workspace, &root.join(folder).join(name))).collect()
        }
        StoreLayout::LocalMarketplaces(lists) => {
            with_settings(workspace, harness, store.switch, Some(MARKETPLACES), |settings| {
                let mut all = Vec::new();
                for (scope, document) in settings {
                    for (name, marketplace) in
                        document.root().and_then(|root| root.get(MARKETPLACES)).into_iter().flat_map(Node::members)
                    {
                        all.extend(
                            in_local_marketplace(workspace, *scope, &name, marketplace, lists).unwrap_or_default(),
                        );
                    }
                }
                all
            })
        }
        StoreLayout::Folders(folder) => subfolders(root.join(folder))
            .map(|(folder, id)| (id, link_target(workspace, rules, &folder).unwrap_or(folder)))
            .filter(|(_, folder)| !workspace.escapes(store.scope, folder))
            .filter(|(_, folder)| first_present(workspace, folder, rules.manifests).is_some())
            .collect(),
        StoreLayout::Marketplaces(folder) => by_marketplace(folder).collect(),
        StoreLayout::Versions(folder) => by_marketplace(folder)
            .filter_map(|(id, folder)| Some((id, subfolders(folder).max_by_key(|(_, name)| version_rank(name))?.0)))
            .collect(),
    }
}

/// Orders version folders by their numbers. A copy of a plugin that is being developed, `local`, comes last.
fn version_rank(version: &str) -> (bool, Vec<u64>) {
    (version == "local", version.split(['.', '-', '+']).map_while(|part| part.parse().ok()).collect())
}

fn indexed(workspace: &Workspace, index: &Path) -> Option<Vec<(String, PathBuf)>> {
    let state = workspace.source.read(index);
    let document = read_document(&state, "index.json")?;
    let path_in = |install: Node, key: &str| Some(PathBuf::from(install.get(key)?.as_str()?.as_ref()));
    let folder_of = |installs: Node| {
        // The first format of the index had one install in place of a list.
        let installs = || installs.items().chain([installs]);
        let for_this_project = installs().find(|one| path_in(*one, "projectPath").as_ref() == Some(&workspace.project));
        for_this_project.into_iter().chain(installs()).find_map(|install| path_in(install, "installPath"))
    };
    let plugins = document.root()?.get("plugins")?.members();
    Some(plugins.filter_map(|(id, installs)| Some((id.into_owned(), folder_of(installs)?))).collect())
}

fn indexed_alone(workspace: &Workspace, index: &Path) -> Option<(String, PathBuf)> {
    let state = workspace.source.read(index);
    let document = read_document(&state, "index.json")?;
    let text = |keys: &[&str]| Some(document.root()?.at(keys)?.as_str()?.into_owned());
    Some((text(&["pluginId"])?, text(&["entry", "installPath"])?.into()))
}

/// `None` unless the marketplace, which the settings of `scope` declare, is a folder with a list of plugins.
fn in_local_marketplace(
    workspace: &Workspace,
    scope: Scope,
    name: &str,
    marketplace: Node,
    lists: &[&'static str],
) -> Option<Vec<(String, PathBuf)>> {
    marketplace.at(&["source", "source"])?.as_str().filter(|kind| kind == "directory")?;
    let folder: PathBuf =
        workspace.project.join(&*marketplace.at(&["source", "path"])?.as_str()?).components().collect();
    let state = workspace.read(scope, &folder.join(first_present(workspace, &folder, lists)?));
    let document = read_document(&state, "marketplace.json")?;
    let describe = |plugin: Node| {
        let plugin_folder = folder.join(path_inside(&plugin.get("source")?.as_str()?)?);
        let id = format!("{}@{name}", plugin.get("name")?.as_str()?);
        (!workspace.escapes(scope, &plugin_folder)).then_some((id, plugin_folder))
    };
    Some(document.root()?.get("plugins")?.items().filter_map(describe).collect())
}

fn link_target(workspace: &Workspace, rules: &PluginRules, folder: &Path) -> Option<PathBuf> {
    let state = workspace.source.read(&folder.join(rules.link_file?));
    let document = read_document(&state, rules.link_file?)?;
    let text = |key| document.root()?.get(key)?.as_str();
    if text("type")? == "link" { Some(folder.join(text("source")?.as_ref())) } else { None }
}

impl PluginSwitch {
    fn files(self) -> Vec<(Scope, &'static str)> {
        match self {
            Self::Always => Vec::new(),
            Self::Setting { files, .. } => files.to_vec(),
            Self::Listed { file, .. } | Self::FolderRules(file) => vec![(Scope::Global, file)],
        }
    }
}

/// `None` if the plugin is switched off. `settings` are the switch's files that exist.
fn enabling_scope(
    workspace: &Workspace,
    store: &PluginStore,
    settings: &[(Scope, Document)],
    id: &str,
) -> Option<Scope> {
    let mut roots = settings.iter().filter_map(|(scope, document)| Some((*scope, document.root()?)));
    let (scope, is_on) = match store.switch {
        PluginSwitch::Always => (store.scope, true),
        PluginSwitch::Setting { at, is_on_by_default, .. } => {
            let keys: Vec<_> = at.iter().map(|key| key.replace("{id}", id)).collect();
            let decided = roots.find_map(|(scope, root)| Some((scope, root.at(&keys)?.as_bool()?)));
            decided.unwrap_or((store.scope, is_on_by_default))
        }
        PluginSwitch::Listed { at, .. } => {
            let ids = roots.filter_map(|(_, root)| root.at(at)).flat_map(Node::items);
            (store.scope, ids.filter_map(Node::as_str).any(|listed| listed == id))
        }
        PluginSwitch::FolderRules(_) => {
            let rules = roots.filter_map(|(_, root)| root.at(&[id, "overrides"])).flat_map(Node::items);
            let deciding = rules.filter_map(Node::as_str).filter(|rule| covers(rule, &workspace.project)).last();
            (store.scope, deciding.is_none_or(|rule| !rule.starts_with('!')))
        }
    };
    is_on.then_some(scope)
}

/// Whether a rule such as `!/work/*` is about this folder. The `*` includes the folders below.
fn covers(rule: &str, folder: &Path) -> bool {
    let rule = rule.trim_start_matches('!');
    // A folder of Windows is written as `/C:/work`.
    let rule = rule.strip_prefix('/').filter(|rest| Path::new(rest).is_absolute()).unwrap_or(rule);
    rule.strip_suffix('*').map_or(folder == Path::new(rule), |parent| folder.starts_with(parent))
}
