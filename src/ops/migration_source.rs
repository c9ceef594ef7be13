//! Whether the copy that `migrate` installed still agrees with the hooks that its source agent has now.

use super::Installer;
use super::migrate::{loses_a_hook, origin};
use crate::error::Error;
use crate::harness::Harness;
use crate::inventory::Workspace;
use crate::manifest::Manifest;
use crate::migrate::{self, AgentHooks, Import};
use crate::model::Scope;
use crate::record::{Record, SetSource};
use crate::report::{Code, Note};

pub(super) enum SourceAgentState {
    Same,
    /// The copy that `migrate` would install now, the installer to do that with, and the note that says so.
    Changed(Box<(Manifest, Installer, Note)>),
    /// The agent has no hooks of its own any more.
    Empty(Note),
    /// The hooks cannot be read, or a mistake may hide one. The copies should then keep guarding.
    Unusable(Note),
}

/// The agent that the set is a copy of. Only a project's record names it, and can be told to forget it.
pub(super) fn source_agent(scope: Scope, record: &Record) -> Option<Harness> {
    match record.source {
        Some(SetSource::Migration(agent)) => Some(agent),
        _ if scope == Scope::Project => None,
        _ => Harness::all().iter().copied().find(|agent| record.set.version == Some(migrate::copy_version(*agent))),
    }
}

impl Installer {
    pub(super) fn compare_with_source_agent(
        &self,
        workspace: &Workspace,
        scope: Scope,
        record: &Record,
        agent: Harness,
    ) -> SourceAgentState {
        let unusable = |error: Error| SourceAgentState::Unusable(error.into_note(Code::SourceMissing));
        let source = match AgentHooks::read(workspace, agent, scope) {
            Ok(source) => source,
            Err(error) => return unusable(error),
        };
        let (name, title) = (&record.set.name, agent.title());
        let mistake = source.notes.iter().chain(&source.mistakes).next().cloned();
        if mistake.is_none() && !source.has_own_hooks() {
            let message = format!("the set is a copy of {title}'s hooks, which are gone or now belong to another set");
            let note = Note::new(Code::SourceMissing, message);
            let remove = format!("run `hookset uninstall {name} --scope {scope}`");
            return SourceAgentState::Empty(match scope {
                Scope::Project => {
                    note.with_remedy(format!("{remove}; or run `hookset check --fix` to keep it without a source"))
                }
                _ => note.with_remedy(remove).into_warning(),
            });
        }
        let installer = self.for_copy_of(workspace, &source);
        let copy = match Import::new(origin(workspace, agent, scope), name, source) {
            Ok(import) => import.copy(),
            Err(error) => return unusable(error),
        };
        match mistake {
            Some(note) if loses_a_hook(&record.set, &copy.set) => SourceAgentState::Unusable(note),
            // A setting that switches off all of the source's hooks is no change to them.
            _ if copy.set == record.set || copy.set.hooks.is_empty() => SourceAgentState::Same,
            _ => {
                let note = Note::new(Code::Outdated, format!("{title}'s hooks have changed since they were copied"));
                SourceAgentState::Changed(Box::new((copy, installer, note.with_remedy("run `hookset check --fix`"))))
            }
        }
    }
}
