//! Applies every check to the hooks of one source.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::rc::Rc;

use super::commands::CommandCheck;
use super::correction::Correction;
use super::draft::{Draft, Located};
use super::handlers::HandlerCheck;
use super::layout::LayoutCheck;
use super::matchers::{self, Matchers};
use super::repeats::{Repeats, Running};
use super::scripts::Scripts;
use super::surroundings::{SettingsVariables, Surroundings};
use super::{files, obstacles, shape, timeouts};
use crate::harness::{Harness, LocationUse, ParsedHandler};
use crate::inventory::{HookForm, HookSource, HookStatus, Obstacle, Origin};
use crate::report::FindingCode::{FiresTwice, NotRead};

/// What is remembered from one source to the next.
#[derive(Default)]
pub(super) struct Examiner {
    matchers: Matchers,
    scripts: Scripts,
    settings_variables: SettingsVariables,
    repeats: Repeats,
    hasher: RandomState,
    /// A hash of the agent and the command of each hook that is in effect.
    running: HashSet<u64>,
}

impl Examiner {
    pub(super) fn examine(&mut self, source: &HookSource, mut report: impl FnMut(Located)) {
        let (inventory, spec) = (source.inventory, source.harness.spec());
        let mut by_config = vec![Vec::new(); inventory.configs.len()];
        let mut has_hooks = vec![false; inventory.configs.len()];
        let paths: Vec<Rc<Path>> = inventory.configs.iter().map(|config| config.path.into()).collect();
        check_layout(source, &mut by_config);

        let mut explained_settings = HashSet::new();
        for status in source.hooks.iter().filter(|status| !status.obstacles.contains(&Obstacle::IgnoredLocation)) {
            for obstacle in &status.obstacles {
                let is_new = !matches!(obstacle, Obstacle::OffBySetting { .. }) || explained_settings.insert(obstacle);
                if is_new && let Some((path, draft)) = obstacles::explain(source, status, obstacle) {
                    report(draft.in_file(source, &path));
                }
            }
            match status.form {
                HookForm::Script(script) if status.is_in_effect() => {
                    let draft = self.scripts.check(source.workspace, &script.location.path, script.interpreter);
                    draft
                        .into_iter()
                        .filter(|_| script.is_executable || script.interpreter.is_some())
                        .for_each(|draft| report(draft.in_file(source, &script.location.path)));
                }
                HookForm::Script(_) => {}
                HookForm::Entry { hook, .. } => {
                    let config = inventory.containers[hook.container].config;
                    has_hooks[config] = true;
                    self.check_entry(source, status, &hook.handler, &paths[config], &mut by_config[config]);
                }
            }
        }

        for ((config, mut drafts), has_hooks) in inventory.configs.iter().zip(by_config).zip(has_hooks) {
            if config.place.usage == LocationUse::Ignored {
                continue;
            }
            drafts.extend(files::unparsed(spec, config));
            files::add_rejection(spec, config, has_hooks, &mut drafts);
            drafts.into_iter().for_each(|draft| report(draft.in_file(source, config.path)));
            if let Some(manifest) =
                source.origin.plugin().and_then(|plugin| plugin.manifest.as_ref()).filter(|_| !config.exists())
            {
                let message = format!("the manifest names the file `{}` for hooks, and it does not exist", config.file);
                report(
                    Draft::new(NotRead, 0, message, "put the file there, or correct the path")
                        .in_file(source, manifest),
                );
            }
        }
    }

    /// Whether the agent runs this command from any of the sources that were examined.
    pub(super) fn is_running(&self, harness: Harness, command: &str) -> bool {
        self.running.contains(&self.hasher.hash_one((harness, command)))
    }

    fn check_entry(
        &mut self,
        source: &HookSource,
        status: &HookStatus,
        handler: &ParsedHandler,
        path: &Rc<Path>,
        drafts: &mut Vec<Draft>,
    ) {
        let (harness, spec) = (source.harness, source.harness.spec());
        // What a hook should look like depends on its event, so the event is corrected first.
        if handler.event.is_none() {
            return;
        }
        let drafts_before = drafts.len();
        if status.obstacles.contains(&Obstacle::WrongShape) {
            if handler.group.is_none_or(|(_, index)| index == 0) {
                drafts.push(shape::explain(spec, status.location.spec, handler));
            }
            if handler.command.is_empty() && !handler.is_well_formed {
                return;
            }
        }
        let is_in_front_matter = matches!(source.origin, Origin::FrontMatter);
        HandlerCheck { harness, os: source.workspace.env.os(), handler, is_in_front_matter, drafts }.run();
        let is_rejected = |obstacle: &Obstacle| matches!(obstacle, Obstacle::FileRejected { offset, .. } if handler.node.extent().contains(offset));
        drafts.extend(timeouts::check(spec, handler, status.obstacles.iter().any(is_rejected)));
        let selection = self.matchers.selection(harness, handler);
        drafts.extend(matchers::check(source, status, handler, selection.as_deref()));
        let is_switched_off =
            |obstacle: &Obstacle| matches!(obstacle, Obstacle::OffByOwnKey { .. } | Obstacle::ApprovalDeclined { .. });
        if handler.command.is_empty() || status.obstacles.iter().any(is_switched_off) {
            return;
        }

        let is_running = status.first_load_obstacle().is_none();
        if is_running {
            self.running.insert(self.hasher.hash_one((harness, &*handler.command)));
        }
        let set_commands = source.set_commands(status);
        let own_command = [None].into_iter().filter(|_| status.owner.is_none());
        for set in own_command.chain(set_commands.iter().map(Some)) {
            let around = Surroundings::new(source, path, handler.node, set, &self.settings_variables);
            let (found, action) = CommandCheck::new(around, handler, &mut self.scripts).run();
            drafts.extend(found);
            if is_running && !is_in_front_matter {
                let (scope, is_in_plugin) = (source.scope, source.origin.plugin().is_some());
                let running = Running {
                    harness,
                    scope,
                    path: path.clone(),
                    is_in_plugin,
                    set: status.owner.map(str::to_owned),
                    selection: selection.clone(),
                };
                drafts.extend(self.repeats.add(source, handler, action, running));
            }
        }
        if let Some(set) = status.owner {
            // An edit to a set's entry would be undone by its next install.
            for draft in drafts[drafts_before..]
                .iter_mut()
                .filter(|draft| draft.correction.found.is_some() && draft.code != FiresTwice)
            {
                draft.remedy = format!(
                    "correct this in the manifest of the set `{set}` and install it again; if the entry was edited, run `hookset check {set} --fix --force`"
                );
                draft.correction = Correction { replacements: Vec::new(), ..draft.correction.clone() };
            }
        }
    }
}

fn check_layout(source: &HookSource, by_config: &mut [Vec<Draft>]) {
    let inventory = source.inventory;
    for (config, drafts) in inventory
        .configs
        .iter()
        .zip(by_config.iter_mut())
        .filter(|(config, _)| config.place.usage != LocationUse::Ignored)
    {
        let has_bare_events = source.origin.plugin().is_some()
            && inventory.spec.loading.plugins.is_some_and(|rules| rules.takes_bare_events);
        if let (Some(root), Some(key), false) = (config.root(), config.place.keys.first(), has_bare_events) {
            LayoutCheck { spec: inventory.spec, location: config.place, drafts }.top_level(root, key);
        }
    }
    for container in
        inventory.containers.iter().filter(|container| container.location.spec.usage != LocationUse::Ignored)
    {
        if let Some(node) = container.node {
            LayoutCheck {
                spec: inventory.spec,
                location: container.location.spec,
                drafts: &mut by_config[container.config],
            }
            .container(node);
        }
    }
}
