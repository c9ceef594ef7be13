//! The methods that answer questions about an agent from its [`Spec`]. They are not in the files that define the parts
//! of a `Spec`, because `Spec` imports those files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{
    EntryRules, EventSpec, Layout, Location, LocationSpec, LocationUse, ParsedHandler, Rejection, Spec, ToolPart,
};
use crate::edit::{Document, Node, Quirk, Syntax};
use crate::env::Env;
use crate::files::Source;
use crate::model::{Event, Need, Scope, ToolKind};

/// Events.
impl Spec {
    /// The agent's event for a shared one. If the agent has several names for it, hookset writes the first.
    pub(crate) fn event_for(&self, event: Event) -> Option<&'static EventSpec> {
        self.events.iter().find(|spec| spec.means == Some(event))
    }

    /// The event that has this name in the agent's config.
    pub(crate) fn event(&self, name: &str) -> Option<&'static EventSpec> {
        let exact = self.events.iter().find(|event| event.name == name);
        if exact.is_some() || !self.matching.ignores_event_case {
            return exact;
        }
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
        }
        self.events.iter().find(|event| letters(event.name).eq(letters(name)))
    }

    /// The event that the agent calls `name`, or else the agent's event for the shared event of that name.
    pub(crate) fn event_by_either_name(&self, name: &str) -> Option<&'static EventSpec> {
        self.event(name).or_else(|| self.event_for(name.parse().ok()?))
    }

    /// The kinds of tool that an event is limited to. An empty list means MCP tools, and `None` means no limit.
    pub(crate) fn tool_kinds_of(&self, event: &EventSpec) -> Option<Vec<ToolKind>> {
        match event.part {
            Some(ToolPart::Mcp) => Some(Vec::new()),
            Some(ToolPart::Tool(name)) => {
                Some(self.tools.iter().filter(|(_, names)| names.contains(&name)).map(|(kind, _)| *kind).collect())
            }
            None => {
                self.import.tool_events.iter().find(|(name, _)| *name == event.name).map(|(_, kinds)| kinds.to_vec())
            }
        }
    }

    /// Whether any version of the agent acts on this answer, so that an imported hook may depend on it.
    /// Installs go by [`EventSpec::reads`] alone, which holds only the answers that are certain.
    pub(crate) fn may_read(&self, event: &EventSpec, need: Need) -> bool {
        let is_listed = |(name, needs): &(&str, &[Need])| *name == event.name && needs.contains(&need);
        event.reads.contains(&need) || self.import.also_reads.iter().any(is_listed)
    }

    /// For an agent that takes no context at `SessionStart`: the earliest later event that does. A portable
    /// `SessionStart` hook is then run the first time that this event fires in a session.
    pub(crate) fn deferred_start_event(&self) -> Option<&'static EventSpec> {
        let with_context = |event| self.event_for(event).filter(|event| event.reads.contains(&Need::Context));
        if with_context(Event::SessionStart).is_some() {
            return None;
        }
        let later = [Event::UserPromptSubmit, Event::BeforeModel, Event::PreToolUse, Event::PostToolUse];
        later.into_iter().find_map(with_context)
    }
}

/// The shape of entries.
impl Spec {
    /// Whether the handlers of all events are in one list.
    pub(crate) fn is_listed(&self) -> bool {
        matches!(self.entries.layout, Layout::Listed(_))
    }

    /// Whether the handlers of this event belong in groups. `None` is an event that the agent does not have.
    pub(crate) fn is_grouped(&self, event: Option<&EventSpec>) -> bool {
        self.entries.layout == Layout::Grouped && event.is_none_or(|event| !event.is_flat)
    }

    /// A handler's command, or an empty string if it has none.
    pub(crate) fn command_of<'h>(&self, handler: &'h Value) -> &'h str {
        let action = self.entries.keys.action.and_then(|key| handler.get(key)).unwrap_or(handler);
        self.entries.keys.commands.iter().find_map(|key| action.get(key)?.as_str()).unwrap_or_default()
    }

    /// Whether hookset fills in this key of a handler from the hook's event, matcher, command or timeout.
    pub(crate) fn is_core_key(&self, key: &str) -> bool {
        let EntryRules { layout, keys, timeout, .. } = &self.entries;
        ["type", "hooks", keys.matcher].contains(&key)
            || [keys.action, timeout.key, keys.commands.first().copied()].contains(&Some(key))
            || matches!(layout, Layout::Listed(event_key) if *event_key == key)
    }

    /// The reason why a manifest may not add this key to a handler with `extra`. `None` if it may.
    pub(crate) fn refusal_of_extra(&self, key: &str) -> Option<String> {
        if self.is_core_key(key) {
            Some(format!("hookset writes `{key}` itself: set it with `command`, `timeout`, `event` or `matcher`"))
        } else if !self.entries.keys.open {
            Some(format!("{} drops every hook if one has a key like `{key}`", self.title))
        } else {
            None
        }
    }
}

/// The files that hold hooks.
impl Spec {
    /// The folder that the agent's paths in this scope are relative to.
    pub(crate) fn root(&self, scope: Scope, env: &Env, project: &Path) -> PathBuf {
        if scope == Scope::Global { (self.files.folder)(env) } else { project.to_owned() }
    }

    /// The locations of a scope that hookset may add hooks to, the preferred one first.
    pub(crate) fn writable_locations(&self, scope: Scope) -> impl Iterator<Item = &'static LocationSpec> + use<> {
        let locations = self.files.locations.iter();
        locations.filter(move |spec| spec.scopes.contains(&scope) && spec.usage == LocationUse::Writable)
    }

    /// All locations of a scope, the preferred one first.
    ///
    /// Without a `set`, patterns with `{set}` are left out. Each has a counterpart with `*` that finds the same files.
    pub(crate) fn locations(&self, scope: Scope, set: Option<&str>, root: &Path, source: &dyn Source) -> Vec<Location> {
        Self::expand(self.files.locations, scope, set, root, source)
    }

    /// Those of [`Self::locations`] that have no wildcard.
    pub(crate) fn exact_locations(&self, scope: Scope, set: &str, root: &Path, source: &dyn Source) -> Vec<Location> {
        Self::expand(self.files.locations.iter().filter(|spec| !spec.is_wild()), scope, Some(set), root, source)
    }

    /// The files of a scope whose front matter may hold hooks.
    pub(crate) fn front_matter_locations(&self, scope: Scope, root: &Path, source: &dyn Source) -> Vec<Location> {
        Self::expand(self.files.front_matter, scope, None, root, source)
    }

    fn expand(
        specs: impl IntoIterator<Item = &'static LocationSpec>,
        scope: Scope,
        set: Option<&str>,
        root: &Path,
        source: &dyn Source,
    ) -> Vec<Location> {
        let set_name = set.unwrap_or_default();
        let mut locations = Vec::new();
        for spec in specs {
            if !spec.scopes.contains(&scope) || (set.is_none() && spec.is_per_set()) {
                continue;
            }
            for file in spec.expand_file(root, set_name, source) {
                let keys = spec.keys.iter().map(|key| key.replace("{set}", set_name)).collect();
                locations.push(Location { spec, path: root.join(&file), file, keys });
            }
        }
        locations
    }
}

/// Entries that the agent runs, and files that it rejects.
impl Spec {
    /// Whether this agent runs an entry that is in the config of the agent named `owner`.
    pub(crate) fn runs_entry_of(&self, owner: &str, scope: Scope, event: Event, matcher: Option<&str>) -> bool {
        let Some(own_event) = self.event_for(event) else { return false };
        self.loading.also_runs.iter().any(|(name, scopes)| *name == owner && scopes.contains(&scope))
            && !self.import.also_runs_except.contains(&event)
            && (self.loading.foreign_matcher_fires)(own_event, matcher.unwrap_or_default())
    }

    /// The reason why the agent will not load this document, or `None` if it will.
    pub(crate) fn rejection(&self, location: &LocationSpec, document: &Document) -> Option<Rejection> {
        if location.syntax() == Syntax::Json
            && !location.is_lenient
            && let Some(rejection) = rejected_quirk(self.loading.rejects, document)
        {
            return Some(rejection);
        }
        (self.loading.validate)(location, document.root().filter(|_| location.is_validated)?)
    }

    /// Rejects a file at the first handler under `keys` for which `problem` returns a cause.
    pub(super) fn first_invalid_handler(
        &self,
        root: Node,
        keys: &[&str],
        problem: impl Fn(&ParsedHandler) -> Option<&'static str>,
    ) -> Option<Rejection> {
        let container = root.at(keys)?;
        self.locate(container).iter().find_map(|handler| Some(Rejection::at(handler.node, problem(handler)?)))
    }
}

/// The first place in a JSON document that has one of the quirks in `rejects`.
pub(crate) fn rejected_quirk(rejects: &[Quirk], document: &Document) -> Option<Rejection> {
    let found = rejects.iter().filter_map(|quirk| Some((document.quirk(*quirk)?, *quirk)));
    found
        .min_by_key(|(offset, _)| *offset)
        .map(|(offset, quirk)| Rejection { offset, cause: describe(quirk).to_owned() })
}

fn describe(quirk: Quirk) -> &'static str {
    match quirk {
        Quirk::Comment => "a comment",
        Quirk::TrailingComma => "a trailing comma",
        Quirk::Bom => "a byte order mark",
        Quirk::NoValue => "no JSON value",
        Quirk::CommentMarkInString => "`//` or `/*` in a string (spell the slash as \\u002f)",
    }
}
