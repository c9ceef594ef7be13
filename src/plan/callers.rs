//! Finds hooks that still call a file after a run, so that the file is not removed from under them.

use std::collections::BTreeSet;
use std::path::Path;

use aho_corasick::AhoCorasick;
use memchr::memmem;

use super::{Job, Preview};
use crate::error::Position;
use crate::files::{FileState, Step};
use crate::harness::Harness;
use crate::model::Scope;
use crate::record::FILES;
use crate::report::{Code, Note};

/// How far before a file's name to look for its folders. A config may escape each separator and each character.
const LOOK_BACK: usize = 2048;

/// A note on the first hook, in any agent and scope, that names one of these shipped files once `steps` are applied.
pub(super) fn find(job: &Job, names: &[&str], steps: &[Step]) -> Option<Note> {
    if names.is_empty() {
        return None;
    }
    let shipped_paths: Vec<_> = names.iter().map(|name| shipped_path(job, name)).collect();
    let all_paths = AhoCorasick::new(&shipped_paths).ok()?;
    search(job, steps, |path, text| {
        // One pass over the text rules out most names, however many there are.
        let letters = letters_of(&String::from_utf8_lossy(text));
        let mentioned: BTreeSet<_> = all_paths.find_overlapping_iter(&letters).map(|found| found.pattern()).collect();
        mentioned.into_iter().find_map(|index| caller_in(names[index], &shipped_paths[index], path, text))
    })
}

/// Like [`find`], for a file that an older installer wrote. Any mention of its name counts.
pub(super) fn find_of_file(job: &Job, file: &Path, steps: &[Step]) -> Option<Note> {
    let name = file.file_name()?.to_str()?;
    search(job, steps, |path, text| {
        let offset = memmem::find(text, name.as_bytes()).filter(|_| path != file)?;
        let note = Note::new(Code::NotAdopted, format!("this hook calls the old file `{name}`, so that file stays"));
        let note = note.with_remedy("if you no longer need the hook, delete it and run this command again");
        Some(note.in_file(path, Some(Position::of(text, offset))))
    })
}

/// Gives `find_in` the raw text of each file of hooks, so that it also sees a script, or a config that does not parse.
fn search(job: &Job, steps: &[Step], find_in: impl Fn(&Path, &[u8]) -> Option<Note>) -> Option<Note> {
    let preview = Preview::new(job.workspace.source, steps);
    let workspace = job.workspace.reading_from(&preview);
    let mut searched = BTreeSet::new();
    for scope in workspace.scopes() {
        for harness in Harness::all() {
            let (spec, root) = (harness.spec(), workspace.root(*harness, scope));
            for location in spec.locations(scope, None, &root, workspace.source) {
                if searched.insert(location.path.clone())
                    && let FileState::File(file) = workspace.read(scope, &location.path)
                    && let Some(note) = find_in(&location.path, &file.bytes)
                {
                    return Some(note);
                }
            }
        }
    }
    None
}

/// The end of a shipped file's path, in the form that [`letters_of`] gives.
fn shipped_path(job: &Job, name: &str) -> String {
    let records_folder = match job.scope {
        Scope::Project => ".hookset",
        Scope::Local => ".hookset/.local",
        Scope::Global => "/hookset",
    };
    letters_of(&format!("{records_folder}/{}/{FILES}/{name}", job.set.name))
}

fn caller_in(name: &str, shipped_path: &str, path: &Path, text: &[u8]) -> Option<Note> {
    let last_word = name.rsplit(['/', ' ', '\'', '"']).next().unwrap_or(name);
    let offset = memmem::find_iter(text, last_word).find(|start| {
        let before = &text[start.saturating_sub(LOOK_BACK)..start + last_word.len()];
        // `files/guard.sh` and `files/guard/run` do not call `files/guard`.
        let continues = |byte: &u8| byte.is_ascii_alphanumeric() || b"./_-".contains(byte);
        !text.get(start + last_word.len()).is_some_and(continues)
            && letters_of(&String::from_utf8_lossy(before)).ends_with(shipped_path)
    })?;
    let note = Note::new(Code::Wrapped, format!("someone else's entry calls `{name}`, so that shipped file stays"));
    let note = note.with_remedy("if you no longer need them, delete that entry and the file");
    Some(note.in_file(path, Some(Position::of(text, offset))))
}

/// A path without the separators, quotes and escapes that differ between systems, shells and JSON.
fn letters_of(path: &str) -> String {
    // `/hookset` must stay different from `.hookset`, so a separator before that name is kept as a mark.
    let marked = path.replace('\\', "/").replace("/hookset", "|hookset");
    marked.replace(['/', '"', '\''], "")
}
