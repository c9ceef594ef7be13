//! Reads an agent's settings and transcript, for facts that its payload lacks.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::context::RunContext;
use crate::edit::{Document, Node, Syntax};
use crate::model::Scope;
use crate::platform;
use crate::protocol::Call;

const LARGEST_CONFIG: u64 = 16 << 20;

/// Calls `then` with the value under `keys` in a JSON file of the calling agent, which is named from its scope's root.
/// `None` if the file is missing or malformed, or has no such value.
pub(super) fn with_setting<T>(
    context: &RunContext,
    call: &Call,
    (scope, file): (Scope, &str),
    keys: &[&str],
    then: impl FnOnce(Node) -> T,
) -> Option<T> {
    let path = call.harness().spec().root(scope, context.env, &context.project).join(file);
    let mut text = String::new();
    open_regular(&path)?.take(LARGEST_CONFIG).read_to_string(&mut text).ok()?;
    let document = Document::parse(&text, Syntax::Json).ok()?;
    Some(then(document.root()?.at(keys)?))
}

/// A cloned repository may hold a link to a device or a pipe in a file's place.
pub(super) fn open_regular(path: &Path) -> Option<File> {
    platform::fs::open_without_blocking(path).ok().filter(|file| file.metadata().is_ok_and(|file| file.is_file()))
}
