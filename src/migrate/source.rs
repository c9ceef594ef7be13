//! Reads the hooks that one agent has in one scope, as the input of an import.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::plugin_variables;
use crate::edit::Node;
use crate::error::{Error, ErrorKind, Position};
use crate::harness::{EventSpec, Harness, KeyMeaning, Layout, Location, LocationUse, Spec};
use crate::inventory::{
    self, HookForm, HookSource, HookStatus, Inventory, Obstacle, Plugin, Workspace, with_listed_plugin_hooks,
    with_plugin_hooks,
};
use crate::manifest::RawEntry;
use crate::model::Scope;
use crate::report::{Code, Note};

/// All hooks of one agent in one scope.
#[derive(Default)]
pub(crate) struct AgentHooks {
    pub handlers: Vec<Handler>,
    /// The configs that exist, with links resolved.
    pub files: Vec<PathBuf>,
    /// A note for each file that the agent rejects.
    pub notes: Vec<Note>,
    /// A note for each mistake in a config that may keep the agent from finding a hook.
    pub mistakes: Vec<Note>,
}

/// One hook as the agent has it.
pub(crate) struct Handler {
    pub location: Location,
    /// `None` for a script, where the whole file is the hook.
    pub position: Option<Position>,
    /// The event as the file spells it.
    pub event_key: String,
    pub event: Option<&'static EventSpec>,
    pub matcher: Option<String>,
    /// Empty if it runs no command.
    pub command: String,
    /// Whether the file itself is the hook. `command` is then its interpreter, if it needs one.
    pub is_script: bool,
    /// The keys of the handler and of its group. Where both have a key, the handler's value is kept.
    pub keys: Map<String, Value>,
    /// The handler as the file has it, inside its group if it has one. `None` for a script.
    pub entry: Option<RawEntry>,
    pub state: HandlerState,
    /// Set if the agent still waits for the user to approve it.
    pub pending_approval: Option<Obstacle>,
    /// A variable that it uses, and that agents set only for the hooks of a plugin.
    pub unset_plugin_variable: Option<String>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum HandlerState {
    /// The agent loads it, and no set owns it.
    Loaded,
    /// It is an entry of the set with this name.
    Owned(String),
    /// The agent does not run it, for this reason.
    NotLoaded(String),
}

impl AgentHooks {
    /// A file that cannot be parsed is an error, because it would otherwise look as if its hooks had been removed.
    pub(crate) fn read(workspace: &Workspace, harness: Harness, scope: Scope) -> Result<Self, Error> {
        let records = workspace.other_records(scope, "").into_iter().collect::<Result<Vec<_>, _>>()?;
        let installs = inventory::installs_in_use(workspace, harness, scope, &records);
        inventory::with_hooks(workspace, harness, scope, &installs, |inventory, hooks| {
            Self::collect(workspace, inventory, hooks)
        })
    }

    /// Reads one file in the agent's format, whether or not the agent would load it where it is.
    pub(crate) fn read_file(workspace: &Workspace, harness: Harness, scope: Scope, path: &Path) -> Result<Self, Error> {
        let found = inventory::with_hooks_in_file(workspace, harness, scope, path, |inventory, hooks| {
            Self::collect(workspace, inventory, hooks)
        })?;
        Ok(Self { notes: Vec::new(), ..found })
    }

    /// Reads the hooks of the plugin in `folder`, whether or not the agent has that plugin. `listed` are the objects
    /// that its manifest lists among the paths of its hook files.
    pub(super) fn read_plugin<'v>(
        workspace: &Workspace,
        harness: Harness,
        folder: &Path,
        listed: impl Iterator<Item = &'v Value>,
    ) -> Result<Self, Error> {
        let Some(rules) = harness.spec().loading.plugins else { return Ok(Self::default()) };
        let plugin = Plugin::at(workspace, rules, folder);
        let collect = |source: &HookSource| {
            let mut hooks = source.hooks.to_vec();
            hooks.iter_mut().for_each(|hook| hook.obstacles.retain(Obstacle::is_in_entry));
            Self::collect(workspace, source.inventory, &hooks)
        };
        let mut found = with_plugin_hooks(workspace, harness, &plugin, collect)?;
        for object in listed {
            let events = object.get("hooks").unwrap_or(object);
            let more = with_listed_plugin_hooks(workspace, harness, &plugin, events, collect)?;
            found.handlers.extend(more.handlers.into_iter().map(|handler| Handler { position: None, ..handler }));
            found.mistakes.extend(more.mistakes.iter().map(|note| Note::new(Code::Rejected, note.message())));
        }
        let is_set = |name: &String| rules.root_variables.iter().chain(rules.other_variables).any(|own| own == name);
        for handler in &mut found.handlers {
            handler.unset_plugin_variable.take_if(|name| is_set(name));
        }
        // A mistake that hides hooks must not pass for a plugin without any.
        match found.mistakes.first().filter(|_| found.handlers.is_empty()) {
            Some(note) => Err(unreadable(note, note.path().unwrap_or(folder))),
            None => Ok(Self { notes: std::mem::take(&mut found.mistakes), ..found }),
        }
    }

    fn collect(workspace: &Workspace, inventory: &Inventory, hooks: &[HookStatus]) -> Result<Self, Error> {
        let (spec, mut found) = (inventory.spec, Self::default());
        for config in inventory.configs {
            if !config.exists() || config.place.usage == LocationUse::Ignored {
                continue;
            }
            if let Err(note) = &config.document {
                return Err(unreadable(note, config.path));
            }
            found.files.push(workspace.source.resolve(config.path));
            if let Some(obstacle @ Obstacle::FileRejected { offset, .. }) = &config.rejection(spec) {
                let note = Note::new(Code::Rejected, obstacle.describe(spec));
                found.notes.push(config.note_at(
                    *offset,
                    note.with_remedy("correct the file at that position, and run this command again"),
                ));
            }
        }
        found.handlers = handlers(spec, hooks);
        for value in inventory.malformed_values() {
            found.mistakes.push(value.config.note_at(value.offset, Note::new(Code::Rejected, value.cause)));
        }
        for (status, handler) in hooks.iter().zip(&found.handlers) {
            let note = mistake(spec, status, handler).map(|cause| Note::new(Code::Rejected, cause));
            found.mistakes.extend(note.map(|note| note.in_file(&handler.location.path, handler.position)));
        }
        Ok(found)
    }

    /// Whether any handler belongs to no set.
    pub(crate) fn has_own_hooks(&self) -> bool {
        self.handlers.iter().any(|handler| !matches!(handler.state, HandlerState::Owned(_)))
    }
}

fn handlers(spec: &Spec, hooks: &[HookStatus]) -> Vec<Handler> {
    let mut handlers = Vec::new();
    for status in hooks {
        let mut handler = Handler::of(spec, status);
        if let HookForm::Entry { hook, config } = status.form {
            handler.position = Some(config.position(hook.handler.node.offset()));

            let is_in_plugin = spec.import.plugin_root.is_some() && handler.plugin_folder().is_some();
            if !is_in_plugin {
                handler.unset_plugin_variable = plugin_variables::first_unset(&handler.keys);
            }
        }
        handlers.push(handler);
    }
    handlers
}

fn raw_entry(status: &HookStatus) -> Option<RawEntry> {
    let HookForm::Entry { hook, .. } = status.form else { return None };
    let handler = hook.handler.node.to_value();
    let Some((group, _)) = hook.handler.group else { return handler.try_into().ok() };
    let members = group.members().map(|(key, node)| {
        let value = if key == "hooks" { json!([handler]) } else { node.to_value() };
        (key.into_owned(), value)
    });
    Value::Object(members.collect()).try_into().ok()
}

/// Why a handler looks like a slip in editing. A hook that was switched off on purpose is not one.
fn mistake(spec: &Spec, status: &HookStatus, handler: &Handler) -> Option<String> {
    let is_slip = |obstacle: &&Obstacle| {
        matches!(
            obstacle,
            Obstacle::IgnoredLocation
                | Obstacle::UnknownEvent { .. }
                | Obstacle::WrongShape
                | Obstacle::InvalidHandler { .. }
                | Obstacle::MatcherMatchesNothing { .. }
                | Obstacle::MatcherMatchesNoValue { .. }
        )
    };
    if let Some(obstacle) = status.obstacles.iter().find(is_slip) {
        return Some(obstacle.describe(spec));
    }
    if !handler.is_script && handler.other_type(spec).is_none() && handler.command.trim().is_empty() {
        return Some("this hook has no command".to_owned());
    }
    None
}

fn unreadable(note: &Note, path: &Path) -> Error {
    let mut error = Error::new(ErrorKind::Request, note.message()).in_file(path);
    if let Some(position) = note.position() {
        error = error.at(position);
    }
    error.with_hint("correct the file, so that its hooks can be read")
}

impl Handler {
    fn of(spec: &Spec, status: &HookStatus) -> Self {
        let (command, keys) = match status.form {
            HookForm::Entry { hook, .. } => {
                let handler = &hook.handler;
                let action = spec.entries.keys.action.and_then(|key| handler.node.get(key));
                let objects = [handler.group.map(|(group, _)| group), Some(handler.node), action];
                let members = objects.into_iter().flatten().flat_map(Node::members).filter(|(key, _)| key != "hooks");
                let keys = members.map(|(key, value)| (key.into_owned(), value.to_value())).collect();
                (&*handler.command, keys)
            }
            HookForm::Script(script) => {
                let default_interpreter = if script.is_executable { "" } else { "bash" };
                (script.interpreter.unwrap_or(default_interpreter), Map::new())
            }
        };
        let state = match (status.owner, status.first_load_obstacle()) {
            (Some(set), _) => HandlerState::Owned(set.to_owned()),
            (None, Some(obstacle)) => HandlerState::NotLoaded(obstacle.describe(spec)),
            (None, None) => HandlerState::Loaded,
        };
        Self {
            location: status.location.clone(),
            position: None,
            event_key: status.event_key.to_owned(),
            event: status.event,
            matcher: status.matcher.map(str::to_owned),
            command: command.to_owned(),
            is_script: matches!(status.form, HookForm::Script(_)),
            keys,
            entry: raw_entry(status),
            state,
            pending_approval: status.obstacles.iter().find(|obstacle| obstacle.is_pending_approval()).cloned(),
            unset_plugin_variable: None,
        }
    }

    /// Its `type`, if that is not `command`: for example `prompt` or `http`.
    pub(super) fn other_type(&self, spec: &Spec) -> Option<&str> {
        // One layout uses the key `type` for the event.
        if spec.entries.layout == Layout::Listed("type") {
            return None;
        }
        self.text("type").filter(|kind| *kind != "command")
    }

    /// The value of a key, if it is a string.
    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.keys.get(key)?.as_str()
    }

    /// The first key of the handler that has this meaning in the agent and is not `false`, with its value.
    pub(super) fn setting(&self, harness: Harness, meaning: KeyMeaning) -> Option<(&'static str, &Value)> {
        let keys = harness.spec().import.keys.iter().filter(|(_, known)| *known == meaning);
        keys.filter_map(|(key, _)| Some((*key, self.keys.get(*key)?))).find(|(_, value)| **value != false)
    }

    /// The folder of the plugin that the handler is part of.
    pub(super) fn plugin_folder(&self) -> Option<&Path> {
        let (_, inside) = self.location.spec.file.split_once("*/")?;
        if !self.location.path.ends_with(inside) {
            return None;
        }
        self.location.path.ancestors().nth(inside.split('/').count())
    }
}
