//! What an installed set's entry runs in the end. The entry's own text only checks requirements or calls the dispatcher.

use std::collections::HashMap;
use std::path::PathBuf;

use super::hooks::{HookForm, HookStatus};
use super::programs::SetPaths;
use super::workspace::Workspace;
use crate::files::FileState;
use crate::harness::Harness;
use crate::manifest::Hook;
use crate::model::{Command, OnFailure, Scope};
use crate::record::{self, Definition, Install};

/// The manifests of one scope's sets, by name.
pub(super) struct Definitions(HashMap<String, (Definition, PathBuf)>);

impl Definitions {
    /// A set that this release cannot read is left out.
    pub(super) fn read<'n>(workspace: &Workspace, scope: Scope, names: impl Iterator<Item = &'n str>) -> Self {
        let read = |name: &str| {
            let folder = workspace.record_folder(scope, name);
            let FileState::File(file) = workspace.read(scope, &folder.join(record::FILE_NAME)) else { return None };
            Some((name.to_owned(), (Definition::parse(&file.bytes, name).ok()?, folder.join(record::FILES))))
        };
        Self(names.filter_map(read).collect())
    }
}

/// One hook of a set.
pub(crate) struct SetCommand<'a> {
    /// With `{{harness}}` and `{{event}}` filled in.
    pub command: Command,
    /// The values of the other placeholders.
    pub paths: SetPaths<'a>,
    /// For a portable hook, the agent that it is written for.
    pub speaks: Option<Harness>,
    /// Whether the manifest gives this agent's whole entry, which may then have another command.
    pub has_raw_entry: bool,
}

/// Finds the manifests' hooks behind the entries of one agent in one scope.
pub(super) struct SetCommands<'a> {
    workspace: &'a Workspace<'a>,
    harness: Harness,
    scope: Scope,
    definitions: &'a Definitions,
    /// The native hook of each recorded entry, by set, event and command. `None` if the entry calls the dispatcher.
    entries: HashMap<(&'a str, &'a str, &'a str), Option<&'a Hook>>,
}

impl<'a> SetCommands<'a> {
    pub(super) fn new(
        workspace: &'a Workspace<'a>,
        harness: Harness,
        scope: Scope,
        definitions: &'a Definitions,
        installs: &[(&'a str, &'a Install)],
    ) -> Self {
        let mut entries = HashMap::new();
        for (name, install) in installs {
            let Some((definition, _)) = definitions.0.get(*name) else { continue };
            let hooks: HashMap<&str, &Hook> = definition.set.hooks.iter().map(|hook| (&*hook.id, hook)).collect();
            for entry in install.entries.iter().filter(|entry| !entry.shim) {
                let key = (*name, entry.event.as_str(), harness.spec().command_of(&entry.handler));
                entries.insert(key, hooks.get(entry.hook.as_str()).copied());
            }
        }
        Self { workspace, harness, scope, definitions, entries }
    }

    /// Empty for a hook that no set owns, and for an entry that only keeps the place of a retired hook.
    pub(super) fn behind(&self, status: &HookStatus) -> Vec<SetCommand<'a>> {
        let (Some(name), Some(event)) = (status.owner, status.event) else { return Vec::new() };
        let Some((definition, files)) = self.definitions.0.get(name) else { return Vec::new() };
        let (harness, set) = (self.harness, &definition.set);
        let hooks = match status.form {
            HookForm::Entry { hook, .. } => match self.entries.get(&(name, event.name, &*hook.handler.command)) {
                None => Vec::new(),
                Some(Some(native)) => vec![*native],
                Some(None) => {
                    let denies = hook.handler.command.contains("--on-failure");
                    let entry = if denies { OnFailure::Deny } else { OnFailure::Allow };
                    harness.entry_hooks(set, event.name, entry).into_iter().map(|(hook, _)| hook).collect()
                }
            },
            // One script runs all of the set's hooks for its event.
            HookForm::Script(_) => {
                let is_for_event = |hook: &&Hook| harness.route(set, hook).is_ok_and(|route| route.event == event);
                set.hooks.iter().filter(|hook| hook.is_meant_for(harness)).filter(is_for_event).collect()
            }
        };
        let fill = |text: &String| text.replace("{{harness}}", harness.name()).replace("{{event}}", event.name);
        let describe = |hook: &Hook| SetCommand {
            command: match hook.command_in(harness) {
                Command::Text(text) => Command::Text(fill(text)),
                Command::Words(words) => Command::Words(words.iter().map(fill).collect()),
            },
            paths: SetPaths { project: &self.workspace.project, files, program: definition.program(self.scope) },
            speaks: set.is_portable(hook).then(|| hook.speaks.or(set.speaks).unwrap_or(Harness::COMMON)),
            has_raw_entry: hook.raw_entry_in(harness).is_some(),
        };
        hooks.into_iter().map(describe).collect()
    }
}
