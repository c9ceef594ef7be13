//! Decides which agents a command works on, from its flags, the manifest, the record and the agents that are present.

use super::verb::Verb;
use super::{Installer, orphans};
use crate::error::{Error, ErrorKind};
use crate::harness::Harness;
use crate::inventory::Workspace;
use crate::manifest::Set;
use crate::model::Scope;
use crate::record::Record;

impl Installer {
    /// The agents to plan for, and those among them that the set should be removed from.
    pub(super) fn choose_harnesses(
        &self,
        workspace: &Workspace,
        verb: Verb,
        scope: Scope,
        declared: Option<&Set>,
        previous: Option<&Record>,
    ) -> Result<(Vec<Harness>, Vec<Harness>), Error> {
        let installs = previous.iter().flat_map(|record| &record.installs);
        let in_use: Vec<_> = installs.filter(|install| workspace.is_in_use(install, scope)).collect();
        let mut chosen: Vec<_> = in_use.iter().map(|install| install.harness).collect();
        let mut leaving: Vec<_> =
            in_use.iter().filter(|install| install.dropped).map(|install| install.harness).collect();
        match (verb, declared) {
            // An older installer may have written to agents that the record does not list.
            (Verb::Uninstall, Some(set)) if previous.is_none() || !set.replaces.is_empty() => {
                chosen.extend(Harness::all())
            }
            (Verb::Install | Verb::Check, Some(set)) => {
                leaving.extend(no_longer_listed(previous, set).filter(|harness| chosen.contains(harness)));
                let added = self.harnesses.as_ref().or(set.harnesses.as_ref()).map_or(&[][..], Vec::as_slice);
                leaving.retain(|harness| !added.contains(harness));
                chosen.extend(added);
                if chosen.is_empty() {
                    chosen = detect_harnesses(workspace, set)?;
                }
            }
            (Verb::FollowSource, Some(set)) => {
                leaving.extend(no_longer_listed(previous, set).filter(|harness| chosen.contains(harness)));
                let listed_before = previous.and_then(|record| record.set.harnesses.as_deref()).unwrap_or_default();
                chosen.extend(set.harnesses.iter().flatten().filter(|harness| !listed_before.contains(harness)));
            }
            _ => {}
        }
        let versions: Vec<_> = declared.into_iter().chain(previous.map(|record| &record.set)).collect();
        let unlisted = orphans::unlisted_agents(workspace, scope, &versions, &chosen);
        // With no record, this is an install after the record was deleted, which should restore every agent.
        if previous.is_some() {
            leaving.extend(&unlisted);
        }
        chosen.extend(unlisted);
        // For an install, `--harness` adds agents. For every other command it narrows them.
        if let Some(only) = &self.harnesses
            && verb != Verb::Install
        {
            chosen.retain(|harness| only.contains(harness));
        }
        chosen.sort();
        chosen.dedup();
        if verb == Verb::Uninstall {
            leaving = chosen.clone();
        }
        Ok((chosen, leaving))
    }
}

/// The agents that the recorded manifest listed and `set` does not. A manifest without a list removes none.
fn no_longer_listed<'a>(previous: Option<&'a Record>, set: &'a Set) -> impl Iterator<Item = Harness> + 'a {
    let listed_before = previous.and_then(|record| record.set.harnesses.as_ref()).into_iter().flatten().copied();
    listed_before.filter(|harness| set.harnesses.as_ref().is_some_and(|listed| !listed.contains(harness)))
}

/// The agents that are present now, among the set's `harnesses` if it has any.
pub(super) fn found_harnesses(workspace: &Workspace, set: Option<&Set>) -> Vec<Harness> {
    let candidates = set.and_then(|set| set.harnesses.as_deref()).unwrap_or(Harness::all());
    candidates.iter().copied().filter(|harness| workspace.uses(*harness)).collect()
}

fn detect_harnesses(workspace: &Workspace, set: &Set) -> Result<Vec<Harness>, Error> {
    let found = found_harnesses(workspace, Some(set));
    if found.is_empty() {
        let agents = if set.harnesses.is_some() { "none of the set's agents" } else { "no coding agent" };
        return Err(Error::new(
            ErrorKind::NothingFits,
            format!("{agents} was found on this machine or in this project"),
        )
        .with_hint("run this command again with `--harness NAME`; `hookset harnesses` lists the names"));
    }
    Ok(found)
}
