//! Reads the settings with which an agent switches hooks off, such as `disableAllHooks`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::configs::read_document;
use super::managed;
use super::obstacle::Obstacle;
use super::workspace::Workspace;
use crate::edit::{Document, Kind, Node, Syntax, YamlAsJson};
use crate::files::FileState;
use crate::harness::{FolderSwitches, Harness, Off, Switch};
use crate::model::Scope;

/// In a switch's file or keys, this stands for the name of the plugin, file or named set that holds the hook.
const NAME: &str = "{set}";

/// The switches that apply to one agent's hooks in one scope. Each is read when it is first needed.
pub(super) struct Switches<'a> {
    workspace: &'a Workspace<'a>,
    harness: Harness,
    scope: Scope,
}

/// What one file says about one switch.
enum SwitchValue {
    Unset,
    On,
    /// The byte offset of the value that switches the hooks off.
    Off(usize),
    /// The names that are switched off, each with the byte offset of the value that does it.
    ///
    /// A name with no offset is switched on, whatever a later file says.
    ByName(HashMap<String, Option<usize>>),
}

/// The plugins' folders that are switched off, with links resolved. Each has the byte offset of the value that does it.
struct FoldersOff(HashMap<PathBuf, usize>);

impl<'a> Switches<'a> {
    pub(super) fn new(workspace: &'a Workspace<'a>, harness: Harness, scope: Scope) -> Self {
        Self { workspace, harness, scope }
    }

    /// The settings that switch off all hooks, those in the container `container_name`, or the one called `label`.
    pub(super) fn obstacles(&self, container_name: &str, label: &str) -> Vec<Obstacle> {
        let memo = &self.workspace.memo;
        let mut obstacles = memo.get(self.harness, || managed::switches(self.workspace, self.harness, false)).to_vec();
        let mut decided = Vec::new();
        for (index, switch) in self.harness.spec().loading.switches.iter().enumerate() {
            let is_per_container = switch.file.contains(NAME) || switch.at.contains(&NAME);
            if is_per_container && (switch.scope != self.scope || container_name.is_empty()) {
                continue;
            }
            // Of the files that set one setting, the first decides. A switch in the hook's own file is a setting of
            // its own, even if a general one has the same key.
            let setting = (switch.at, is_per_container);
            if decided.contains(&setting) || (switch.scope != Scope::Global && !self.workspace.has_project()) {
                continue;
            }
            let file = switch.file.replace(NAME, container_name);
            let path = || self.workspace.root(self.harness, switch.scope).join(&file);
            let read = || self.read(switch, &path()).unwrap_or(SwitchValue::Unset);
            let offset = match &*memo.get((self.harness, index, file.clone()), read) {
                SwitchValue::Unset => continue,
                SwitchValue::On => None,
                SwitchValue::Off(offset) => Some(*offset),
                SwitchValue::ByName(names) => {
                    match names.get(container_name).or(names.get(label).filter(|_| !is_per_container)) {
                        Some(offset) => *offset,
                        None => continue,
                    }
                }
            };
            decided.push(setting);
            if let Some(offset) = offset {
                let (key, path) = (switch.at.join(".").replace(NAME, container_name), path());
                obstacles.push(match switch.off {
                    Off::WhenNotATable => Obstacle::StartFails { key, path, offset },
                    _ => Obstacle::OffBySetting { key, path, offset },
                });
            }
        }
        obstacles.extend(self.folder_obstacle(container_name));
        obstacles
    }

    /// The setting that switches off the plugin of this name by its folder.
    fn folder_obstacle(&self, plugin: &str) -> Option<Obstacle> {
        let (workspace, rules) = (self.workspace, self.harness.spec().loading.folder_switches.as_ref()?);
        let off = workspace.memo.get(self.harness, || FoldersOff(self.read_folders(rules).unwrap_or_default()));
        let folder = || workspace.root(self.harness, self.scope).join(rules.plugins).join(plugin);
        let offset = *Some(&off.0).filter(|off| !off.is_empty())?.get(&workspace.source.resolve(&folder()))?;
        let [map, key] = rules.keys;
        Some(Obstacle::OffBySetting {
            key: format!("{map}.…/{plugin}.{key}"),
            path: (rules.file)(workspace.env),
            offset,
        })
    }

    fn read_folders(&self, rules: &FolderSwitches) -> Option<HashMap<PathBuf, usize>> {
        let FileState::File(file) = self.workspace.read(Scope::Global, &(rules.file)(self.workspace.env)) else {
            return None;
        };
        let yaml = YamlAsJson::convert(std::str::from_utf8(&file.bytes).ok()?, 0)?;
        let (document, [map, key]) = (Document::parse(&yaml.json, Syntax::Json).ok()?, rules.keys);
        let mut folders = HashMap::new();
        for (folder, plugin) in document.root()?.get(map)?.members() {
            if let Some(value) = plugin.get(key).filter(|value| value.as_bool() == Some(false)) {
                folders.insert(self.workspace.source.resolve(Path::new(&*folder)), yaml.offset_in_file(value.offset()));
            }
        }
        Some(folders)
    }

    fn read(&self, switch: &Switch, path: &Path) -> Option<SwitchValue> {
        let state = self.workspace.read(switch.scope, path);
        // Most files do not have the key, and searching for it is much faster than parsing.
        let FileState::File(file) = &state else { return None };
        let on_key = if let Off::WhenListedUnlessIn(key) = switch.off { Some(key) } else { None };
        switch
            .at
            .last()
            .into_iter()
            .chain(&on_key)
            .find_map(|key| memchr::memmem::find(&file.bytes, key.as_bytes()))?;
        let document = read_document(&state, switch.file)?;
        let root = document.root()?;

        match (switch.off, switch.at.iter().position(|key| *key == NAME)) {
            (Off::WhenListed | Off::WhenListedUnlessIn(_), _) => {
                let (on, off, mut names) = (on_key.and_then(|key| root.get(key)), root.at(switch.at), HashMap::new());
                // A name that is in both lists is off.
                for (list, offset) in [(on, None), (off, off.map(Node::offset))] {
                    let listed = list.into_iter().flat_map(Node::items).filter_map(Node::as_str);
                    names.extend(listed.filter(|name| !name.is_empty()).map(|name| (name.into_owned(), offset)));
                }
                Some(SwitchValue::ByName(names))
            }
            (Off::WhenNotATable, _) => {
                let value = root.at(switch.at)?;
                (value.kind() != Kind::Object).then(|| SwitchValue::Off(value.offset()))
            }
            (Off::When(off), None) => {
                let value = root.at(switch.at)?;
                Some(if value.as_bool()? == off { SwitchValue::Off(value.offset()) } else { SwitchValue::On })
            }
            (Off::When(off), Some(name_index)) => {
                let mut names = HashMap::new();
                for (name, container) in root.at(&switch.at[..name_index])?.members() {
                    if let Some(value) = container.at(&switch.at[name_index + 1..])
                        && value.as_bool() == Some(off)
                    {
                        names.insert(name.into_owned(), Some(value.offset()));
                    }
                }
                Some(SwitchValue::ByName(names))
            }
        }
    }
}
