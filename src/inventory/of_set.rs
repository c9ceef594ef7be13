//! The inventory that the plan of one set is made from.
//!
//! A command on many sets must not go through the entries of all sets for each of them. So in an agent with one config
//! for all sets, they share one inventory. In an agent with a file or key for each set, those of the others are left out.

use super::claims::{CommandIndex, owning_sets};
use super::configs::{Inventory, ParsedInventory, hook_locations, with_inventory};
use super::hooks::installs_in_use;
use super::workspace::Workspace;
use crate::harness::{Harness, Hidden, Location};
use crate::model::Scope;
use crate::record::Install;

/// Like [`with_inventory`], with the locations that are named after `set` even if they do not exist yet.
pub(crate) fn with_inventory_of_set<T>(
    workspace: &Workspace,
    harness: Harness,
    scope: Scope,
    set: &str,
    then: impl FnOnce(&Inventory) -> T,
) -> T {
    let own_name = harness.spec().files.locations.iter().any(|location| location.is_per_set()).then(|| set.to_owned());
    let parse =
        || ParsedInventory::shared(workspace, harness, scope, &locations_of_set(workspace, harness, scope, set));
    then(workspace.memo.get((harness, scope, own_name), parse).borrow_dependent())
}

/// Whether the agent's configs hold any of the entries that `install` lists.
pub(crate) fn has_any_entry(workspace: &Workspace, scope: Scope, set: &str, install: &Install) -> bool {
    with_inventory_of_set(workspace, install.harness, scope, set, |inventory| {
        let index = CommandIndex::new(inventory, &install.entries);
        install.entries.iter().any(|entry| index.same_as(entry).next().is_some())
    })
}

fn locations_of_set(workspace: &Workspace, harness: Harness, scope: Scope, set: &str) -> Vec<Location> {
    let specs = harness.spec().files.locations;
    // If one file can hide another's hooks, an edit may affect those of any set.
    let may_leave_out = specs.iter().any(|spec| spec.is_per_set()) && specs.iter().all(|it| it.hidden == Hidden::Never);
    if !may_leave_out || workspace.other_records(scope, set).is_empty() {
        return hook_locations(workspace, harness, scope, Some(set));
    }
    let mut locations = harness.spec().exact_locations(scope, set, &workspace.root(harness, scope), workspace.source);
    let not_of_sets = workspace.memo.get((harness, scope), || wildcard_matches_of_no_set(workspace, harness, scope));
    locations.extend(not_of_sets.iter().cloned());
    locations.sort_by_key(|location| specs.iter().position(|spec| std::ptr::eq(spec, location.spec)));
    locations
}

/// The files and keys that the agent's wildcards match, except those that hold a set's entries and nothing else.
fn wildcard_matches_of_no_set(workspace: &Workspace, harness: Harness, scope: Scope) -> Vec<Location> {
    let records: Vec<_> = workspace.other_records(scope, "").into_iter().flatten().collect();
    let installs = installs_in_use(workspace, harness, scope, &records);
    with_inventory(workspace, harness, scope, |inventory| {
        // `None` for a container with no hooks.
        let mut is_all_owned = vec![None; inventory.containers.len()];
        for (hook, owner) in inventory.hooks.iter().zip(owning_sets(inventory, scope, &installs)) {
            *is_all_owned[hook.container].get_or_insert(true) &= owner.is_some();
        }
        let locations = inventory.containers.iter().map(|container| &container.location).zip(is_all_owned);
        let others = locations.filter(|(location, is_owned)| location.spec.is_wild() && *is_owned != Some(true));
        others.map(|(location, _)| location.clone()).collect()
    })
}
