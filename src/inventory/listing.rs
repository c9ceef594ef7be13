//! Builds the result of `list`.

use super::configs::{ARGUMENT_KEYS, keys_meaning};
use super::hooks::{HookForm, HookStatus};
use super::set_commands::SetCommand;
use super::survey::{HookSource, Origin, survey};
use super::unrecorded::dispatched_set;
use super::workspace::Workspace;
use crate::edit::Node;
use crate::harness::{Harness, LocationUse};
use crate::model::{Command, Scope};
use crate::report::{Listed, Listing, Note};
use crate::shell::quote;

pub(crate) fn list(workspace: &Workspace, harnesses: &[Harness], scopes: &[Scope]) -> Listing {
    let (mut results, mut passed_over) = (Vec::new(), Vec::new());
    let mut notes = survey(workspace, harnesses, scopes, |source| {
        results.extend(source.hooks.iter().map(|hook| listed(source, hook)));
        let read = source.inventory.configs.iter().filter(|config| config.place.usage != LocationUse::Ignored);
        passed_over.extend(read.filter_map(|config| config.document.as_ref().err()).map(Note::passed_over));
    });
    notes.extend(passed_over);
    let scope_order = |scope| scopes.iter().position(|known| *known == scope);
    results.sort_by_key(|listed| (listed.harness, listed.managed, listed.plugin.is_some(), scope_order(listed.scope)));
    Listing::new(results, notes)
}

fn listed(source: &HookSource, status: &HookStatus) -> Listed {
    let (kind, command) = match status.form {
        HookForm::Script(script) => {
            ("script".into(), Some(source.workspace.label(source.scope, &script.location.path)))
        }
        HookForm::Entry { hook, .. } if hook.handler.command.is_empty() => {
            (hook.handler.node.get("type").and_then(Node::as_str).unwrap_or("command".into()), None)
        }
        HookForm::Entry { hook, .. } => ("command".into(), Some(hook.handler.command.to_string())),
    };
    let called_set = || match status.form {
        HookForm::Entry { hook, .. } => dispatched_set(source.workspace, source.harness, source.scope, hook),
        HookForm::Script(_) => None,
    };
    let set_commands = source.set_commands(status).into_iter().filter(|set| !set.has_raw_entry);
    let mut runs: Vec<_> = set_commands.map(|set| set_command_line(source, &set)).collect();
    if runs.is_empty() {
        // An entry that calls the dispatcher for no hook is mostly shell text that looks for `hookset`.
        let dispatcher = called_set().map(|set| format!("hookset run {set}"));
        runs.extend(dispatcher.or_else(|| command.clone().map(|command| with_arguments(source, status, command))));
    }
    Listed {
        set: status.owner.or_else(called_set).map(str::to_owned),
        plugin: source.origin.plugin().map(|plugin| plugin.name.clone()),
        managed: matches!(source.origin, Origin::Managed),
        harness: source.harness,
        scope: source.scope,
        path: status.location.path.clone(),
        event: status.event_key.to_owned(),
        matcher: status.matcher.map(str::to_owned),
        kind: kind.into_owned(),
        command,
        runs,
        loaded: status.first_load_obstacle().is_none(),
    }
}

/// Appends the handler's list of arguments, if it has one.
fn with_arguments(source: &HookSource, status: &HookStatus, command: String) -> String {
    let HookForm::Entry { hook, .. } = status.form else { return command };
    let lists = keys_meaning(source.harness.spec(), ARGUMENT_KEYS).filter_map(|key| hook.handler.node.get(key));
    lists
        .flat_map(Node::items)
        .filter_map(Node::as_str)
        .fold(command, |line, argument| format!("{line} {}", quote(&argument)))
}

/// A set's command, with the paths in the project written from its top.
fn set_command_line(source: &HookSource, set: &SetCommand) -> String {
    let files = source.workspace.label(source.scope, set.paths.files);
    let fill = |text: &str| set.paths.fill(&text.replace("{{files}}", &files).replace("{{project}}", "."));
    match &set.command {
        Command::Text(text) => fill(text),
        Command::Words(words) => words.iter().map(|word| quote(&fill(word))).collect::<Vec<_>>().join(" "),
    }
}
