//! Warnings for a set's author, about a manifest that is valid but probably does not say what was meant.

use std::collections::HashMap;

use crate::manifest::{Hook, Set};
use crate::report::{Code, Note};
use crate::shell::misspelt_placeholder;

pub(crate) fn advice_for_author(set: &Set) -> Vec<Note> {
    let notes = set.hooks.iter().filter_map(misspelt_placeholder_note).chain(opt_out_note(set));
    notes.map(Note::for_author).collect()
}

/// A note for each hook whose `command` differs from the installed one while an agent's `entry` is still the same.
pub(super) fn unchanged_entries(installed: &Set, set: &Set) -> Vec<Note> {
    let installed: HashMap<_, _> = installed.hooks.iter().map(|hook| (&*hook.id, hook)).collect();
    let mut notes = Vec::new();
    for hook in &set.hooks {
        let Some(old) = installed.get(&*hook.id).filter(|old| old.command != hook.command) else { continue };
        for (agent, _) in
            hook.on.iter().filter(|(agent, on)| on.entry.is_some() && on.entry.as_ref() == old.raw_entry_in(**agent))
        {
            let message = format!(
                "the `command` of hook `{}` has changed, but {} gets `on.{agent}.entry`, which has not",
                hook.id,
                agent.title()
            );
            notes.push(
                Note::new(Code::HookChanged, message).with_remedy("make the same change there, or delete that key"),
            );
        }
    }
    notes
}

fn misspelt_placeholder_note(hook: &Hook) -> Option<Note> {
    let commands = hook.on.values().filter_map(|on| on.command.as_ref()).chain([&hook.command]);
    let mut texts = commands.flat_map(|command| command.parts()).chain(hook.requires.iter());
    let (written, meant) = texts.find_map(|text| misspelt_placeholder(text))?;
    let message = format!("`{written}` in hook `{}` is not a placeholder, so it is written as it is", hook.id);
    Some(Note::new(Code::UnknownPlaceholder, message).with_remedy(format!("write `{meant}` if you meant that")))
}

/// Names the hooks that run in spite of an opt-out marker, because the agent starts them without `hookset run`.
fn opt_out_note(set: &Set) -> Option<Note> {
    let native: Vec<_> =
        set.hooks.iter().filter(|hook| !set.is_portable(hook)).map(|hook| format!("`{}`", hook.id)).collect();
    if !set.opt_out || native.is_empty() {
        return None;
    }
    let message = format!("`opt_out` does not stop these native hooks: {}", native.join(", "));
    Some(Note::new(Code::HookChanged, message).with_remedy("give them protocol = \"portable\""))
}
