//! Finds what makes an agent drop one handler of a file that it loads: a key that is missing or has a wrong value.

use std::borrow::Cow;

use crate::edit::{Kind, Node};
use crate::harness::{KeyMeaning, Layout, ParsedHandler, Spec};
use crate::platform::Os;

/// One such mistake.
pub(crate) struct HandlerFault<'d> {
    /// The wrong value, or the object that lacks a key.
    pub node: Node<'d>,
    pub kind: FaultKind<'d>,
}

pub(crate) enum FaultKind<'d> {
    NotAnObject,
    /// `implied` is the type that its other keys suggest.
    NoType {
        implied: &'static str,
    },
    UnknownType(Cow<'d, str>),
    TypeLacksKey {
        name: &'static str,
        key: &'static str,
    },
    TypeNotAtEvent {
        name: &'static str,
        event: String,
    },
    NoCommand,
    EmptyCommand,
    /// The agent accepts only the keys that it knows.
    UnknownKey(Cow<'d, str>),
    NotAChoice {
        key: &'static str,
        choices: &'static [&'static str],
    },
    NotABoolean(&'static str),
    /// The node is the value of a key with which the handler never runs, for this reason.
    BlockingKey(&'static str),
    InvalidTimeout,
}

impl FaultKind<'_> {
    /// The mistake as a sentence for the user.
    pub(crate) fn describe(&self, spec: &Spec) -> String {
        let title = spec.title;
        match self {
            Self::NotAnObject => "a hook should be an object".to_owned(),
            Self::NoType { .. } => format!("this hook has no `type`, which {title} needs"),
            Self::UnknownType(name) => format!("{title} has no hooks of type `{name}`"),
            Self::TypeLacksKey { name, key } => format!("a hook of type `{name}` needs the key `{key}`"),
            Self::TypeNotAtEvent { name, event } => format!("{title} runs no hook of type `{name}` at {event}"),
            Self::NoCommand => format!("this hook has no `{}`", spec.entries.keys.commands[0]),
            Self::EmptyCommand => "a hook's command must be a string that is not empty".to_owned(),
            Self::UnknownKey(key) => format!("{title} accepts no key `{key}`"),
            Self::NotAChoice { key, choices } => format!("`{key}` must be {}", choices.join(" or ")),
            Self::NotABoolean(key) => format!("`{key}` must be true or false"),
            Self::BlockingKey(cause) => (*cause).to_owned(),
            Self::InvalidTimeout => format!("{title} refuses this hook's timeout"),
        }
    }
}

/// All of a handler's faults. It has none at an event that the agent does not know, since the rules depend on the event.
pub(crate) fn handler_faults<'d>(spec: &Spec, os: Os, handler: &ParsedHandler<'d>) -> Vec<HandlerFault<'d>> {
    let mut search = Search { spec, handler, faults: Vec::new() };
    if handler.node.kind() != Kind::Object {
        search.add(handler.node, FaultKind::NotAnObject);
    } else if handler.event.is_some() {
        let action = spec.entries.keys.action.and_then(|key| handler.node.get(key)).unwrap_or(handler.node);
        if search.check_type(action) {
            search.check_command(action, os);
        }
        search.check_values();
    }
    search.faults
}

/// Whether the agent reads this key of a handler.
pub(crate) fn is_known_key(spec: &Spec, key: &str) -> bool {
    let has_meaning = spec.import.keys.iter().any(|(known, _)| *known == key);
    spec.is_core_key(key) || spec.entries.keys.commands.contains(&key) || has_meaning
}

struct Search<'a, 'd> {
    spec: &'a Spec,
    handler: &'a ParsedHandler<'d>,
    faults: Vec<HandlerFault<'d>>,
}

impl<'d> Search<'_, 'd> {
    fn add(&mut self, node: Node<'d>, kind: FaultKind<'d>) {
        self.faults.push(HandlerFault { node, kind });
    }

    /// Returns whether the handler is meant to run a command.
    fn check_type(&mut self, action: Node<'d>) -> bool {
        let (spec, event) = (self.spec, self.handler.event_name());
        let rules = &spec.loading.handlers;
        let others = rules.other_types.unwrap_or_default();
        let Some(value) = action.get("type").filter(|_| spec.entries.layout != Layout::Listed("type")) else {
            let implied = others.iter().find(|other| action.get(other.required[0]).is_some());
            if rules.needs_type {
                self.add(action, FaultKind::NoType { implied: implied.map_or("command", |other| other.name) });
            }
            return implied.is_none();
        };
        let name = value.as_str().unwrap_or_default();
        if name == "command" || rules.other_types.is_none() {
            return name == "command";
        }
        let Some(known) = others.iter().find(|other| other.name == name) else {
            self.add(value, FaultKind::UnknownType(name));
            return false;
        };
        for key in known.required.iter().filter(|key| action.get(key).is_none()) {
            self.add(action, FaultKind::TypeLacksKey { name: known.name, key });
        }
        if !(known.runs_at)(event) {
            self.add(value, FaultKind::TypeNotAtEvent { name: known.name, event: event.to_owned() });
        }
        false
    }

    fn check_command(&mut self, action: Node<'d>, os: Os) {
        let windows_key = self.spec.commands.windows_key();
        let keys = self.spec.entries.keys.commands.iter();
        match keys.filter(|key| os == Os::Windows || Some(**key) != windows_key).find_map(|key| action.get(key)) {
            Some(value) if self.handler.command.trim().is_empty() => self.add(value, FaultKind::EmptyCommand),
            // A hook for Windows alone is loaded, and has nothing to do here.
            None if windows_key.is_none_or(|key| action.get(key).is_none()) => self.add(action, FaultKind::NoCommand),
            _ => {}
        }
    }

    fn check_values(&mut self) {
        let (spec, node) = (self.spec, self.handler.node);
        let rules = &spec.loading.handlers;
        if !spec.entries.keys.open {
            for (key, value) in node.members().filter(|(key, _)| !is_known_key(spec, key)) {
                self.add(value, FaultKind::UnknownKey(key));
            }
        }
        for (key, choices) in rules.choices {
            if let Some(value) = node.get(key).filter(|value| !choices.contains(&&*value.as_str().unwrap_or_default()))
            {
                self.add(value, FaultKind::NotAChoice { key, choices });
            }
        }
        for (key, _) in spec.import.keys.iter().filter(|(_, meaning)| *meaning == KeyMeaning::Background) {
            if let Some(value) = node.get(key).filter(|value| value.kind() == Kind::String) {
                self.add(value, FaultKind::NotABoolean(key));
            }
        }
        if let Some((key, cause)) = (rules.blocking_key)(self.handler)
            && let Some(value) = node.get(key)
        {
            self.add(value, FaultKind::BlockingKey(cause));
        }
        // Of the agents that check a timeout, the others reject the whole file.
        if rules.needs_positive_timeout
            && let Some(value) = spec.entries.timeout.key.and_then(|key| node.get(key))
            && !value.as_f64().is_some_and(|number| number > 0.0)
        {
            self.add(value, FaultKind::InvalidTimeout);
        }
    }
}
