//! Tells why a hook does not fire, whoever wrote it. This module runs nothing and writes nothing.
//!
//! The inventory supplies the hooks and the reasons why an agent does not load one. The checks here add what can go
//! wrong inside a hook that is loaded, and the corrected text. A check reports only what it is sure of: if it cannot
//! tell, for example what a shell will make of a word, it says nothing.

mod commands;
mod correction;
mod draft;
mod examine;
mod files;
mod front_matter;
mod handlers;
mod layout;
mod matchers;
mod names;
mod obstacles;
mod repeats;
mod scripts;
mod shape;
mod shell_text;
mod strays;
mod surroundings;
mod timeouts;
mod variables;
mod windows;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use draft::Findings;
use examine::Examiner;

use crate::files::{File, FileState};
use crate::harness::Harness;
use crate::inventory::{HookSource, Origin, Workspace, survey, with_hooks_at};
use crate::model::Scope;
use crate::report::Diagnosis;

pub(crate) fn diagnose(workspace: &Workspace, harnesses: &[Harness], scopes: &[Scope]) -> Diagnosis {
    // A hook can fire twice because of one in another scope, or in a file of another agent, so those are read too.
    let also_runs = |chosen: &Harness, other: &Harness| {
        chosen.spec().loading.also_runs.iter().any(|(name, _)| *name == other.name())
    };
    let is_needed = |other: &Harness| harnesses.iter().any(|chosen| chosen == other || also_runs(chosen, other));
    let needed: Vec<_> = Harness::all().iter().copied().filter(is_needed).collect();
    let all_scopes: Vec<_> = workspace.scopes().collect();

    let (mut examiner, mut findings, mut strays, mut hooks) = (Examiner::default(), Findings::default(), Vec::new(), 0);
    survey(workspace, &needed, &all_scopes, |source| {
        if !harnesses.contains(&source.harness) || !scopes.contains(&source.scope) {
            return examiner.examine(source, drop);
        }
        hooks += source.hooks.len();
        examiner.examine(source, |located| findings.add(located));
        strays.extend(strays::in_ignored_locations(source));
        strays.extend(strays::in_other_files(source));
        if matches!(source.origin, Origin::Settings) {
            hooks += examine_front_matter(source, &mut examiner, &mut findings);
        }
    });
    // Some agents share a folder. A file there is taken to be meant for the first of them.
    let mut places = HashSet::new();
    for stray in strays {
        let finding = &stray.located.finding;
        let is_first = places.insert(finding.path.clone());
        if is_first && !stray.commands.iter().all(|command| examiner.is_running(finding.harness, command)) {
            findings.add(stray.located);
        }
    }
    Diagnosis::new(hooks, findings.finish(workspace.source))
}

/// Examines the hooks in the skills and sub-agents of one scope, and returns their number.
fn examine_front_matter(settings: &HookSource, examiner: &mut Examiner, findings: &mut Findings) -> usize {
    let HookSource { workspace, harness, scope, .. } = *settings;
    let mut hooks = 0;
    for location in harness.spec().front_matter_locations(scope, &workspace.root(harness, scope), workspace.source) {
        let FileState::File(file) = workspace.read(scope, &location.path) else { continue };
        let Some(front_matter) = std::str::from_utf8(&file.bytes).ok().and_then(front_matter::hooks_in) else {
            continue;
        };
        let read = |_: &Path| {
            FileState::File(File { bytes: Arc::new(front_matter.json.clone().into_bytes()), ..file.clone() })
        };
        with_hooks_at(
            workspace,
            harness,
            scope,
            Origin::FrontMatter,
            std::slice::from_ref(&location),
            read,
            |source| {
                hooks += source.hooks.len();
                examiner.examine(source, |mut located| {
                    if located.finding.path == location.path {
                        located.offset = front_matter.offset_in_file(located.offset);
                        located.finding.replacements.clear();
                    }
                    findings.add(located);
                });
            },
        );
    }
    hooks
}
