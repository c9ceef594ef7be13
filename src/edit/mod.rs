//! Edits JSON and TOML text so that every byte outside the edit stays as it was. This module knows nothing about
//! hooks and does no I/O.
//!
//! 1. [`Document::parse`] finds the position of every value (`read_json`, `read_toml`). [`Node`] reads the values.
//! 2. [`Document::apply`] turns a batch of [`Edit`]s into a tree of changes (`change`), and adds the removal of
//!    containers that hookset created and that are now empty (`prune`, `scaffold`).
//! 3. A writer copies the original text and splices the changes in (`writer`, `brackets`, `toml_lines`, `toml_blocks`),
//!    in the layout of the text around them (`style`, `layout`).
//! 4. The result is parsed again and compared with what json-patch makes of the same edits (`verify`).

mod brackets;
mod change;
mod conflict;
mod document;
mod layout;
pub(crate) mod marked;
mod node;
mod prune;
mod read_json;
mod read_toml;
mod scaffold;
mod spans;
mod style;
#[cfg(test)]
mod tests;
mod toml_blocks;
mod toml_lines;
mod verify;
mod writer;
mod yaml;

use serde_json::Value;

use change::NodeChange;
use writer::Writer;

pub(crate) use conflict::Conflict;
pub(crate) use document::Document;
pub(crate) use node::{Kind, Node};
pub(crate) use read_toml::check_toml_depth;
pub(crate) use scaffold::Scaffold;
pub(crate) use yaml::YamlAsJson;

/// The language of a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// JSON, which may have comments, trailing commas and a byte order mark.
    Json,
    Toml,
}

/// Why a text cannot be read or edited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    /// The position of the problem, in bytes from the start of the original text.
    pub offset: usize,
    /// The message. It never quotes a value, because configs can hold secrets.
    pub cause: String,
}

impl Fault {
    fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into() }
    }
}

/// A departure from strict JSON that hookset reads, but that an agent's parser may reject or misread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quirk {
    Comment,
    TrailingComma,
    /// A byte order mark.
    Bom,
    /// JSON that is empty or only comments.
    NoValue,
    /// A JSON string holds `//`, or `/*` with a later `*/` in the text.
    CommentMarkInString,
}

/// One step of a path from the root.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum PathStep {
    Key(String),
    Index(usize),
}

/// One edit of a batch. Every path refers to the original document, and additions keep the batch's order.
#[derive(Clone, Debug)]
pub(crate) enum Edit {
    /// Adds to the end of an array, creating it and the objects above it where they are missing.
    Append { path: Vec<PathStep>, value: Value },
    /// Replaces a value, touching only the parts that differ, or adds a member and the objects above it.
    Set { path: Vec<PathStep>, value: Value },
    /// Removes an element or a member. It is not an error if the member does not exist.
    Remove { path: Vec<PathStep> },
    /// Keeps a container and its ancestors, even if hookset created them and this batch leaves them empty.
    Keep { path: Vec<PathStep> },
}

impl Edit {
    pub(crate) fn path(&self) -> &[PathStep] {
        let (Self::Append { path, .. } | Self::Set { path, .. } | Self::Remove { path } | Self::Keep { path }) = self;
        path
    }

    /// The value that the edit adds, if any.
    pub(crate) fn value(&self) -> Option<&Value> {
        match self {
            Self::Append { value, .. } | Self::Set { value, .. } => Some(value),
            Self::Remove { .. } | Self::Keep { .. } => None,
        }
    }
}

/// How new text is written.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    /// In JSON strings, write a `/` beside `/` or `*` as `\u002f`. Some agents strip comments even inside strings.
    pub escape_comment_marks: bool,
}

impl<'t> Document<'t> {
    pub(crate) fn parse(text: &'t str, syntax: Syntax) -> Result<Self, Fault> {
        if u32::try_from(text.len()).is_err() {
            return Err(Fault::new(0, "the text is larger than the limit of 4 GiB"));
        }
        let mut document = Self { text, ..Self::blank(syntax) };
        match syntax {
            Syntax::Json => read_json::read(&mut document)?,
            Syntax::Toml => read_toml::read(&mut document)?,
        }
        Ok(document)
    }

    /// Returns the text with all edits made, and updates `scaffold`. On an error, `scaffold` is unchanged.
    pub(crate) fn apply(&self, edits: &[Edit], scaffold: &mut Scaffold, options: Options) -> Result<String, Fault> {
        let mut change = NodeChange::of(self, edits)?;
        let mut next_scaffold = scaffold.clone();
        let pruned = prune::update(self, &mut change, &mut next_scaffold);
        let mut writer = Writer::new(self, options);
        match self.syntax {
            Syntax::Json => writer.json(&change)?,
            Syntax::Toml => writer.toml(&change)?,
        }
        let edited = Document::parse(&writer.out, self.syntax)
            .map_err(|fault| Fault::new(0, format!("the edit would leave the file unreadable ({})", fault.cause)))?;
        if !verify::is_expected_result(self, &edited, edits, &change, &pruned) {
            return Err(Fault::new(0, "the edit cannot be made without changing something else"));
        }
        *scaffold = next_scaffold.still_valid_for(&edited);
        Ok(writer.out)
    }
}

/// Writes `value` as a whole document, for a person to paste. For TOML, `value` must be an object without nulls.
pub(crate) fn snippet(value: &Value, syntax: Syntax, options: Options) -> String {
    let blank = Document::blank(syntax);
    let mut writer = Writer::new(&blank, options);
    match syntax {
        Syntax::Json => {
            writer.value(value, style::Style::of(&blank), None);
            writer.push("\n");
        }
        Syntax::Toml => writer.block(&mut Vec::new(), value, false, false, &toml_blocks::TableStyle::of(&blank)),
    }
    writer.out
}
