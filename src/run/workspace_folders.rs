//! Finds the folders that an agent has open besides the session's, because its tools search those too.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::agent_files::{open_regular, with_setting};
use super::context::RunContext;
use crate::edit::Node;
use crate::files::Source;
use crate::protocol::{Call, WorkspaceFolders};
use crate::store::Snapshot;

/// The folders that any of the `sources` names, with links resolved. One too many only gives a guard more to judge.
pub(super) fn other_than_sessions(context: &RunContext, call: &Call, sources: &WorkspaceFolders) -> BTreeSet<PathBuf> {
    let mut names = Vec::new();
    if let Some(transcript) = call.text("transcript_path").and_then(|path| open_regular(Path::new(path))) {
        for line in BufReader::new(transcript).split(b'\n').map_while(Result::ok) {
            names.extend((sources.in_transcript)(&String::from_utf8_lossy(&line)));
        }
    }
    for &file in sources.settings {
        let items = |list: Node| list.items().filter_map(Node::as_str).map(Cow::into_owned).collect::<Vec<_>>();
        names.extend(with_setting(context, call, file, sources.keys, items).unwrap_or_default());
    }
    let from_variable = context.env.var(sources.variable).into_iter().flat_map(std::env::split_paths);

    let session = context.session_folder(call);
    let absolute = |path: PathBuf| match path.strip_prefix("~") {
        Ok(in_home) => context.env.home().join(in_home),
        Err(_) => session.join(path),
    };
    let paths = names.into_iter().map(PathBuf::from).chain(from_variable).map(absolute);
    let snapshot = Snapshot::new();
    let mut folders: BTreeSet<_> = paths.map(|path| snapshot.resolve(&path)).collect();
    folders.remove(&snapshot.resolve(session));
    folders
}
