//! Lists the handlers in a parsed config. A handler is the object that holds one hook's command.
//!
//! Handlers in a shape that the agent does not load are listed too, so that they can be reported or replaced.

use std::rc::Rc;

use super::{EventSpec, Layout, ParsedHandler, Spec};
use crate::edit::{Kind, Node};

impl Spec {
    /// Every handler in `container`, the object or list that holds a config's hooks, in the order of the file.
    pub(crate) fn locate<'d>(&self, container: Node<'d>) -> Vec<ParsedHandler<'d>> {
        let mut handlers = Vec::new();
        if let Layout::Listed(event_key) = self.entries.layout {
            for (index, item) in container.items().enumerate() {
                let key = item.get(event_key).and_then(Node::as_str).unwrap_or_default();
                self.parse_item(&Rc::from(key.as_ref()), self.event(&key), index, item, &mut handlers);
            }
        } else {
            for (key, list) in container.members().filter(|(_, list)| list.kind() == Kind::Array) {
                let (event, key) = (self.event(&key), Rc::from(key.as_ref()));
                for (index, item) in list.items().enumerate() {
                    self.parse_item(&key, event, index, item, &mut handlers);
                }
            }
        }
        handlers
    }

    /// Appends the handlers of one list item, which is either a handler or a group of them.
    fn parse_item<'d>(
        &self,
        key: &Rc<str>,
        event: Option<&'static EventSpec>,
        index: usize,
        item: Node<'d>,
        handlers: &mut Vec<ParsedHandler<'d>>,
    ) {
        if item.kind() != Kind::Object {
            return;
        }
        let keys = &self.entries.keys;
        let matcher = item.get(keys.matcher).and_then(Node::as_str);
        let parse = |node: Node<'d>, group: Option<(Node<'d>, usize)>| {
            let action = keys.action.and_then(|key| node.get(key)).unwrap_or(node);
            let command = keys.commands.iter().find_map(|key| action.get(key)?.as_str()).unwrap_or_default();
            let has_accepted_shape = match group {
                Some(_) => self.is_grouped(event) || self.entries.takes_groups_too,
                None => !self.is_grouped(event),
            };
            let is_well_formed = has_accepted_shape && event.is_some();
            ParsedHandler {
                key: key.clone(),
                event,
                matcher: matcher.clone(),
                command,
                node,
                index,
                group,
                is_well_formed,
            }
        };
        match item.get("hooks") {
            Some(list) if list.kind() == Kind::Array => {
                handlers.extend(list.items().enumerate().map(|(position, node)| parse(node, Some((item, position)))));
            }
            _ => handlers.push(parse(item, None)),
        }
    }
}
