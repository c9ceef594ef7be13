//! Remembers which parts of a config hookset created around its entries, and what an empty container looked like
//! before hookset filled it. An uninstall needs both to restore the original text.

use std::collections::{BTreeMap, BTreeSet};

use json_patch::jsonptr::{PointerBuf, Token};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::layout::WHITESPACE;
use super::{Document, Kind, Node, PathStep};

/// What hookset did to a document's containers, by JSON pointer.
///
/// Records store this type, so its serialized form must not change, and its content is untrusted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Scaffold(BTreeMap<String, ContainerOrigin>);

/// Where a container came from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ContainerOrigin {
    /// hookset created this container or member.
    Made,
    /// The container existed and held only this whitespace, with LF line endings. Not stored for `[]` and `{}`.
    Filled(String),
}

impl Scaffold {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds what `other` knows. If the two disagree, `Filled` wins because it removes less, so order does not matter.
    pub(crate) fn merge(&mut self, other: &Scaffold) {
        for (pointer, origin) in &other.0 {
            if self.0.get(pointer).is_none_or(|ours| ours < origin) {
                self.0.insert(pointer.clone(), origin.clone());
            }
        }
    }

    /// The part of this scaffold that is about these paths and their ancestors, including the root.
    pub(crate) fn along(&self, paths: &[Vec<PathStep>]) -> Scaffold {
        let ancestry: BTreeSet<_> = paths.iter().flat_map(|path| (0..=path.len()).map(|end| &path[..end])).collect();
        let origins = ancestry.into_iter().filter_map(|path| self.0.get_key_value(pointer(path).as_str()));
        Self(origins.map(|(pointer, origin)| (pointer.clone(), origin.clone())).collect())
    }

    /// Whether hookset created the container or member at `path`.
    pub(crate) fn made(&self, path: &[PathStep]) -> bool {
        is_all_keys(path) && self.0.get(pointer(path).as_str()) == Some(&ContainerOrigin::Made)
    }

    /// Marks the container or member at `path` as created by hookset. A path with an index is ignored: indexes shift.
    pub(crate) fn claim(&mut self, path: &[PathStep]) {
        if is_all_keys(path) {
            self.0.insert(pointer(path).to_string(), ContainerOrigin::Made);
        }
    }

    /// Marks a new value, and its members at any depth, as created by hookset.
    pub(super) fn claim_all(&mut self, path: &mut Vec<PathStep>, value: &Value) {
        self.claim(path);
        for (key, member) in value.as_object().into_iter().flatten() {
            path.push(PathStep::Key(key.clone()));
            self.claim_all(path, member);
            path.pop();
        }
    }

    /// Records the whitespace that an empty container held before hookset filled it.
    pub(super) fn fill(&mut self, path: &[PathStep], whitespace: &str) {
        match (self.made(path), whitespace) {
            (true, _) => None,
            (false, "") => self.0.remove(pointer(path).as_str()),
            (false, _) => {
                self.0.insert(pointer(path).to_string(), ContainerOrigin::Filled(whitespace.replace("\r\n", "\n")))
            }
        };
    }

    /// The whitespace that the container held before hookset filled it. Any other text is ignored, so that a forged
    /// record cannot write into a config.
    pub(super) fn whitespace(&self, path: &[PathStep]) -> &str {
        match self.0.get(pointer(path).as_str()) {
            Some(ContainerOrigin::Filled(text)) if text.trim_matches(WHITESPACE).is_empty() => text,
            _ => "",
        }
    }

    /// This scaffold without the containers that `document` no longer has, or filled ones that are empty again.
    pub(super) fn still_valid_for(&self, document: &Document<'_>) -> Scaffold {
        let mut live = Self::default();
        if let Some(root) = document.root() {
            self.copy_live(root, &mut PointerBuf::new(), &mut live);
        }
        live
    }

    /// Copies into `live` what still applies to `node`, whose pointer is `at`, and to its descendants.
    fn copy_live(&self, node: Node<'_>, at: &mut PointerBuf, live: &mut Scaffold) {
        let is_empty = node.children().next().is_none();
        // A TOML document has a root even if it has no text, so an empty root counts as absent.
        let is_there = !(is_empty && at.is_root() && node.is_spread());
        if let Some(origin) =
            self.0.get(at.as_str()).filter(|origin| !is_empty || (**origin == ContainerOrigin::Made && is_there))
        {
            live.0.insert(at.to_string(), origin.clone());
        }
        let below = format!("{at}/");
        if self.0.range(below.clone()..).next().is_some_and(|(pointer, _)| pointer.starts_with(&below)) {
            for (index, child) in node.children().enumerate() {
                at.push_back(if node.kind() == Kind::Object { Token::new(child.key()) } else { Token::from(index) });
                self.copy_live(child, at, live);
                at.pop_back();
            }
        }
    }
}

fn is_all_keys(path: &[PathStep]) -> bool {
    path.iter().all(|step| matches!(step, PathStep::Key(_)))
}

/// The JSON pointer for a path.
pub(super) fn pointer(path: &[PathStep]) -> PointerBuf {
    PointerBuf::from_tokens(path.iter().map(|step| match step {
        PathStep::Key(key) => Token::new(key.as_str()),
        PathStep::Index(index) => Token::from(*index),
    }))
}
