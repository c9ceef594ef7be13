//! Decides whether an agent runs a hook. `list`, `check`, `migrate` and the dispatcher all get their answer here.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::configs::{Config, FoundHook, HookContainer, Inventory, read_document};
use super::git;
use super::handler_faults::handler_faults;
use super::obstacle::Obstacle;
use super::scripts::Script;
use super::switches::Switches;
use super::workspace::Workspace;
use crate::edit::{Document, Kind, Node, Syntax};
use crate::files::FileState;
use crate::harness::{
    EventSpec, Harness, KeyMeaning, LocationUse, MatchTarget, ParsedHandler, Rejection, Spec, UnreadPath,
    is_broken_regex,
};
use crate::model::Scope;

type DocumentIfValid<'t> = Option<Document<'t>>;

self_cell::self_cell!(
    /// The file in which an agent stores what the user approved, parsed.
    struct Approvals {
        owner: FileState,
        #[covariant]
        dependent: DocumentIfValid,
    }
);

/// Finds the obstacles to the hooks of one agent in one scope.
///
/// It reads each settings file once, so that judging every hook takes time in proportion to their number.
pub(crate) struct LoadCheck<'a> {
    workspace: &'a Workspace<'a>,
    harness: Harness,
    scope: Scope,
    switches: Switches<'a>,
    /// This project in the main checkout, if it is in a linked git work tree.
    main_project: OnceCell<Option<PathBuf>>,
    /// The event and command of each hook in the file that the agent takes from the main checkout.
    main_hooks: OnceCell<HashSet<(String, String)>>,
}

impl<'a> LoadCheck<'a> {
    pub(crate) fn new(workspace: &'a Workspace<'a>, harness: Harness, scope: Scope) -> Self {
        let switches = Switches::new(workspace, harness, scope);
        Self { workspace, harness, scope, switches, main_project: OnceCell::new(), main_hooks: OnceCell::new() }
    }

    /// For each of `hooks`, every reason why the agent does not run it, the most basic first.
    /// A hook with no obstacle is in effect.
    pub(crate) fn obstacles<'h>(
        &self,
        inventory: &Inventory,
        hooks: impl IntoIterator<Item = &'h FoundHook<'h>>,
    ) -> Vec<Vec<Obstacle>> {
        self.with_approvals(|approvals| self.obstacles_given(approvals, inventory, hooks))
    }

    /// Calls `then` with the root of the file in which the agent stores what the user approved.
    pub(super) fn with_approvals<T>(&self, then: impl FnOnce(Option<Node>) -> T) -> T {
        let Some(rules) = &self.harness.spec().loading.approval else { return then(None) };
        let workspace = self.workspace;
        let approvals = workspace.memo.get(self.harness, || {
            let file = workspace.read(Scope::Global, &workspace.root(self.harness, Scope::Global).join(rules.file));
            Approvals::new(file, |file| read_document(file, rules.file))
        });
        then(approvals.borrow_dependent().as_ref().and_then(Document::root))
    }

    fn obstacles_given<'h>(
        &self,
        approvals: Option<Node>,
        inventory: &Inventory,
        hooks: impl IntoIterator<Item = &'h FoundHook<'h>>,
    ) -> Vec<Vec<Obstacle>> {
        let by_file = vec![OnceCell::new(); inventory.configs.len()];

        let mut all = Vec::new();
        for hook in hooks {
            let (container, handler) = (&inventory.containers[hook.container], &hook.handler);
            if container.location.spec.usage == LocationUse::Ignored {
                all.push(vec![Obstacle::IgnoredLocation]);
                continue;
            }
            let config = inventory.config_of(hook);
            let mut obstacles = by_file[container.config].get_or_init(|| self.file_obstacles(config)).clone();
            obstacles.extend(self.other_checkout(config, handler.event_name(), &handler.command));
            obstacles.extend(entry_obstacle(inventory.spec, hook));
            if handler.is_well_formed {
                let fault = handler_faults(inventory.spec, self.workspace.env.os(), handler).into_iter().next();
                obstacles
                    .extend(fault.map(|fault| Obstacle::InvalidHandler { cause: fault.kind.describe(inventory.spec) }));
            }
            obstacles.extend(later_key(container, handler));
            obstacles.extend(own_switch(inventory.spec, container.node, handler));
            let name = handler.node.get("name").and_then(Node::as_str);
            obstacles.extend(self.settings(container.name(), name.as_deref().unwrap_or(&handler.command)));
            obstacles.extend(matcher_obstacle(self.harness, handler));
            obstacles.extend(self.approval(approvals, config, handler));
            all.push(obstacles);
        }
        all
    }

    /// Like [`Self::obstacles`], for an agent whose hooks are script files.
    pub(super) fn script_obstacles(&self, script: &Script) -> Vec<Obstacle> {
        let mut obstacles = Vec::from_iter(self.unread_path(&script.location.path));
        // In its main folder the agent uses the execute bit as the on/off switch of a script with no file extension.
        let needs_execute_bit = script.interpreter.is_none() && script.location.spec.usage == LocationUse::Writable;
        if needs_execute_bit && !script.is_executable {
            obstacles.push(Obstacle::ScriptNotExecutable);
        }
        obstacles
    }

    fn file_obstacles(&self, config: &Config) -> Vec<Obstacle> {
        config.rejection(self.harness.spec()).into_iter().chain(self.unread_path(config.path)).collect()
    }

    /// Why the agent does not look at a project's file at this path, whatever it holds.
    pub(crate) fn unread_path(&self, path: &Path) -> Option<Obstacle> {
        if self.scope == Scope::Global {
            return None;
        }
        let (source, project) = (self.workspace.source, &self.workspace.project);
        let relative = path.strip_prefix(project).ok()?;
        self.harness.spec().loading.unread_paths.iter().find_map(|rule| match rule {
            UnreadPath::BehindLink if source.resolve(path) != source.resolve(project).join(relative) => {
                Some(Obstacle::BehindLink)
            }
            UnreadPath::BelowGitRoot if self.workspace.git_root().is_some_and(|root| root != project) => {
                Some(Obstacle::BelowGitRoot)
            }
            _ => None,
        })
    }

    /// The settings that switch off a hook.
    ///
    /// `container_name` is the name of the plugin, file or named set that holds it, if it is in one. `label` is the
    /// hook's `name`, or else its command.
    pub(crate) fn settings(&self, container_name: &str, label: &str) -> Vec<Obstacle> {
        self.switches.obstacles(container_name, label)
    }

    /// The obstacle if the agent reads the main checkout's copy of `config`, and that copy lacks this hook.
    pub(crate) fn other_checkout(&self, config: &Config, event: &str, command: &str) -> Option<Obstacle> {
        let main_file = self.file_in_main_checkout(config)?;
        let main_hooks = self.main_hooks.get_or_init(|| {
            let state = self.workspace.source.read(&main_file);
            let document = read_document(&state, config.file);
            let root = document.as_ref().and_then(Document::root);
            let container = root.and_then(|root| root.at(config.place.keys));
            let handlers = container.map(|container| self.harness.spec().locate(container)).unwrap_or_default();
            handlers.iter().map(|handler| (handler.event_name().to_owned(), handler.command.to_string())).collect()
        });
        if main_hooks.contains(&(event.to_owned(), command.to_owned())) {
            return None;
        }
        Some(Obstacle::OtherCheckout { main_file })
    }

    fn file_in_main_checkout(&self, config: &Config) -> Option<PathBuf> {
        if self.harness.spec().loading.read_in_main_checkout != Some(config.file) {
            return None;
        }
        Some(self.main_project()?.join(config.file))
    }

    fn main_project(&self) -> Option<&Path> {
        if self.scope == Scope::Global {
            return None;
        }
        self.main_project.get_or_init(|| git::checkout(self.workspace)?.main_project()).as_deref()
    }

    /// The agent stores the approval of a plugin's hook under the plugin's id, and asks for no trust in the project.
    pub(super) fn plugin_approval(
        &self,
        approvals: Option<Node>,
        id: &str,
        config: &Config,
        handler: &ParsedHandler,
    ) -> Option<Obstacle> {
        let rules = self.harness.spec().loading.approval.as_ref()?;
        let file = PathBuf::from(format!("{id}:{}", config.file));
        let step = (rules.pending)(approvals, &file, None, handler, self.workspace.env.os())?;
        let is_declined = approvals.is_some_and(|approvals| (rules.is_declined)(approvals, &file, handler));
        Some(if is_declined { Obstacle::ApprovalDeclined { step } } else { Obstacle::ApprovalPending { step } })
    }

    /// `approvals` is the root of the file in which the agent stores what the user approved.
    fn approval(&self, approvals: Option<Node>, config: &Config, handler: &ParsedHandler) -> Option<Obstacle> {
        let rules = self.harness.spec().loading.approval.as_ref()?;
        let main_file = self.file_in_main_checkout(config);
        // The agent stores the path with the separators of its system.
        let file = &main_file.as_deref().unwrap_or(config.path).components().collect::<PathBuf>();
        let os = self.workspace.env.os();
        let project = if self.scope == Scope::Global { None } else { Some(self.workspace.project.as_path()) };
        let mut step = (rules.pending)(approvals, file, project, handler, os)?;
        if let Some(main_project) = self.main_project() {
            // Trust in the main checkout covers its linked work trees.
            step = (rules.pending)(approvals, file, Some(main_project), handler, os)?;
        }
        if approvals.is_some_and(|approvals| (rules.is_declined)(approvals, file, handler)) {
            return Some(Obstacle::ApprovalDeclined { step });
        }
        Some(Obstacle::ApprovalPending { step })
    }
}

impl Config<'_> {
    /// Why the agent refuses this file. `None` also if the file is absent, or hookset cannot parse it.
    pub(crate) fn rejection(&self, spec: &Spec) -> Option<Obstacle> {
        if !self.exists() {
            return None;
        }
        let rejection =
            self.rejection.get_or_init(|| self.rejection_of(spec, self.document.as_ref().ok()?)).as_ref()?;
        Some(Obstacle::FileRejected { cause: rejection.cause.clone(), offset: rejection.offset })
    }

    /// Why the agent would refuse this file if it held `document`.
    pub(crate) fn rejection_of(&self, spec: &Spec, document: &Document) -> Option<Rejection> {
        let unknown_event = || spec.loading.unknown_event(self.strict_version?, document.root()?.at(self.place.keys)?);
        spec.rejection(self.place, document).or_else(unknown_event)
    }
}

/// What is wrong with the entry's event, shape or location, in a file that the agent reads.
fn entry_obstacle(spec: &Spec, hook: &FoundHook) -> Option<Obstacle> {
    let handler = &hook.handler;
    let entry = handler.group.map_or(handler.node, |(group, _)| group);
    let matcher_kind = entry.get(spec.entries.keys.matcher).map(Node::kind);
    let has_valid_matcher = match matcher_kind {
        None | Some(Kind::String) => true,
        Some(Kind::Null) => spec.matching.accepts_null,
        Some(_) => false,
    };
    if handler.event.is_none() {
        Some(Obstacle::UnknownEvent { event: handler.key.to_string() })
    } else if !handler.is_well_formed || !has_valid_matcher {
        Some(Obstacle::WrongShape)
    } else if !hook.is_live {
        Some(Obstacle::HiddenByOtherFile { event: handler.key.to_string() })
    } else {
        None
    }
}

/// JSON allows a key twice, and agents then use the last value.
fn later_key(container: &HookContainer, handler: &ParsedHandler) -> Option<Obstacle> {
    let last_list = container.node?.get(&handler.key)?;
    if container.location.spec.syntax() == Syntax::Json && last_list.offset() > handler.node.offset() {
        return Some(Obstacle::HiddenByLaterKey { event: handler.key.to_string() });
    }
    None
}

/// A key such as `enabled` that is `false` in the handler, in its group or beside the events of its container.
fn own_switch(spec: &Spec, container: Option<Node>, handler: &ParsedHandler) -> Option<Obstacle> {
    let action = || handler.node.get(spec.entries.keys.action?);
    for (key, _) in spec.import.keys.iter().filter(|(_, meaning)| *meaning == KeyMeaning::Enabled) {
        let holders = [container, handler.group.map(|(group, _)| group), Some(handler.node), action()];
        let mut values = holders.into_iter().flatten().filter_map(|holder| holder.get(key));
        if let Some(value) = values.find(|value| value.as_bool() == Some(false)) {
            return Some(Obstacle::OffByOwnKey { key, offset: value.offset() });
        }
    }
    None
}

fn matcher_obstacle(harness: Harness, handler: &ParsedHandler) -> Option<Obstacle> {
    let event = handler.event?;
    let matcher = effective_matcher(harness, event, handler.matcher.as_deref())?;
    if ["", "*"].contains(&matcher) {
        return Some(Obstacle::MatcherMatchesNothing { matcher: matcher.to_owned() });
    }
    match event.target {
        MatchTarget::Tool if is_broken_regex(matcher) && harness.matches(event, matcher, "").is_none() => {
            Some(Obstacle::InvalidHandler {
                cause: format!("its matcher `{matcher}` is not a valid regular expression"),
            })
        }
        MatchTarget::Values(values)
            if values.iter().all(|value| harness.matches(event, matcher, value) == Some(false)) =>
        {
            Some(Obstacle::MatcherMatchesNoValue { matcher: matcher.to_owned(), values })
        }
        _ => None,
    }
}

/// The matcher, unless the agent ignores matchers at this event or reads this one as "everything".
pub(crate) fn effective_matcher<'m>(harness: Harness, event: &EventSpec, matcher: Option<&'m str>) -> Option<&'m str> {
    let (spec, matcher) = (harness.spec(), matcher?);
    let is_ignored = matches!(event.target, MatchTarget::Nothing | MatchTarget::Payload(_));
    // At an event where the agent uses Claude Code's protocol, `*` means everything, as it does in Claude Code.
    let is_claude_star = matcher == "*" && (spec.codec.variant)(event.name).is_some();
    if is_ignored || is_claude_star || spec.matching.catch_alls.contains(&matcher) { None } else { Some(matcher) }
}
