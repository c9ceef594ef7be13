//! Finds the files that a tool's glob patterns reach, so that a guard can judge each of them.
//!
//! The result may have too many files but never too few: syntax that this file does not evaluate matches any text.
//! Patterns ignore case and match hidden files. The globset crate is not used, because its regex engine would be
//! loaded for every event.

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use regex_lite::Regex;

use crate::protocol::FileGlobs;

/// The most patterns into which the braces of one pattern may expand.
const MOST_ALTERNATIVES: usize = 1000;
/// In bytes, for a pattern with braces, of which each alternative is a copy.
const LONGEST_PATTERN: usize = 64 << 10;

pub(super) struct ReachedFiles {
    pub files: BTreeSet<PathBuf>,
    /// Whether the search covered every pattern before the deadline.
    pub is_complete: bool,
}

/// One part of a pattern, between slashes.
enum Step {
    /// `**`
    AnyFolders,
    /// `..`
    Parent,
    Name(Regex),
}

/// Searches from the session's folder and from each of `others`. A pattern that names a file in the session's folder is
/// not searched there, since the call itself shows that file.
pub(super) fn expand(globs: &FileGlobs, session: &Path, others: &BTreeSet<PathBuf>, deadline: Instant) -> ReachedFiles {
    let reached = ReachedFiles { files: BTreeSet::new(), is_complete: true };
    let mut search = Search { folder: session, excluded: exclusions(&globs.exclude), deadline, reached };
    for folder in [session].into_iter().chain(others.iter().map(PathBuf::as_path)) {
        search.folder = folder;
        for pattern in &globs.include {
            let literal = folder.join(pattern);
            if !literal.is_file() {
                let is_searched = expand_braces(&pattern.replace('\\', "/"))
                    .is_some_and(|alternatives| alternatives.iter().all(|pattern| search.run(pattern).is_some()));
                search.reached.is_complete &= is_searched;
            } else if literal != session.join(pattern) {
                search.reached.files.insert(literal);
            }
        }
    }
    search.reached
}

struct Search<'a> {
    folder: &'a Path,
    /// Matches the excluded paths, relative to `folder`. A folder's path is tested with a slash at its end.
    excluded: Vec<Regex>,
    deadline: Instant,
    reached: ReachedFiles,
}

impl Search<'_> {
    /// Adds the files that a pattern without braces reaches. `None` if the search had to stop.
    fn run(&mut self, pattern: &str) -> Option<()> {
        let (mut start, mut steps) = (self.folder.to_owned(), Vec::new());
        for component in Path::new(pattern).components() {
            match component {
                Component::Prefix(_) | Component::RootDir => start.push(component),
                Component::CurDir => {}
                Component::ParentDir => steps.push(Step::Parent),
                Component::Normal(name) if name == "**" => steps.push(Step::AnyFolders),
                Component::Normal(name) => steps.push(Step::Name(name_regex(&name.to_string_lossy())?)),
            }
        }
        if matches!(steps.last(), Some(Step::AnyFolders)) {
            steps.push(Step::Name(name_regex("*")?));
        }
        // Each item is a path and the number of steps that lead to it. `**/**` reaches one item in many ways.
        let (mut pending, mut visited) = (vec![(start, 0)], HashSet::new());
        while let Some((path, index)) = pending.pop() {
            if Instant::now() >= self.deadline {
                return None;
            }
            if !visited.insert((path.clone(), index)) {
                continue;
            }
            match steps.get(index) {
                None if path.is_file() && !self.is_excluded(&path, "") => _ = self.reached.files.insert(path),
                None => {}
                Some(Step::Parent) => pending.push((path.parent().unwrap_or(&path).to_owned(), index + 1)),
                Some(Step::Name(regex)) => {
                    let is_match = |name: &str| regex.is_match(&name.to_lowercase());
                    let matches = self.entries(&path).filter(|entry| is_match(&entry.file_name().to_string_lossy()));
                    pending.extend(matches.map(|entry| (entry.path(), index + 1)));
                }
                Some(Step::AnyFolders) => {
                    for entry in self.entries(&path).filter(|entry| entry.path().is_dir()) {
                        // `**` ends at a link, which could lead in a circle.
                        let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
                        pending.push((entry.path(), if is_link { index + 1 } else { index }));
                    }
                    pending.push((path, index + 1));
                }
            }
        }
        Some(())
    }

    /// A folder that cannot be listed is empty for the tool as well.
    fn entries(&self, folder: &Path) -> impl Iterator<Item = std::fs::DirEntry> + use<> {
        let entries = if self.is_excluded(folder, "/") { None } else { std::fs::read_dir(folder).ok() };
        entries.into_iter().flatten().flatten()
    }

    fn is_excluded(&self, path: &Path, ending: &str) -> bool {
        let Ok(relative) = path.strip_prefix(self.folder) else { return false };
        let names: Vec<_> = relative.iter().map(|name| name.to_string_lossy()).collect();
        !names.is_empty() && self.excluded.iter().any(|regex| regex.is_match(&(names.join("/") + ending)))
    }
}

/// Translates the exclusions that use only `*` and `**`. Ignoring the others can only add files.
fn exclusions(patterns: &[String]) -> Vec<Regex> {
    let is_simple = |pattern: &&String| pattern.chars().all(|c| c.is_alphanumeric() || "._-/*".contains(c));
    let translate = |pattern: &String| {
        let parts: Vec<_> = pattern.split('/').collect();
        let (last, folders) = parts.split_last()?;
        let name = |part: &str| regex_lite::escape(part).replace(r"\*", "[^/]*");
        let folder = |part: &&str| if *part == "**" { "(?:[^/]+/)*".to_owned() } else { name(part) + "/" };
        // Only a pattern that ends in `**` excludes a folder, whose path ends in a slash.
        let last = match *last {
            "**" => ".*".to_owned(),
            "" => return None,
            _ if last.chars().all(|c| c == '*') => "[^/]+".to_owned(),
            _ => name(last),
        };
        Regex::new(&format!("^{}{last}$", folders.iter().map(folder).collect::<String>())).ok()
    };
    patterns.iter().filter(is_simple).filter_map(translate).collect()
}

/// A regex for the lower-case names that one part of a pattern matches.
fn name_regex(pattern: &str) -> Option<Regex> {
    let mut pattern = pattern.to_lowercase();
    // An extended glob such as `!(a|b)`, or a class such as `[[:alpha:]]`.
    if let Some(start) = [pattern.find('('), pattern.find("[:")].into_iter().flatten().min() {
        let start = pattern[..start].find('[').unwrap_or(start);
        let before = pattern[..start].trim_end_matches(['!', '?', '+', '*', '@']);
        let after = pattern[start..].rsplit_once([')', ']']).map_or("", |(_, after)| after);
        pattern = format!("{before}*{after}");
    }
    let (mut regex, mut rest) = (String::new(), pattern.as_str());
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            '*' => regex.push_str(".*"),
            // The agent counts UTF-16 units, so one character may take two question marks.
            '?' => regex.push_str(".?"),
            '[' => match rest.split_once(']') {
                Some((class, after)) if !class.is_empty() && class.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                    regex.push_str(&format!("[{class}]"));
                    rest = after;
                }
                _ => {
                    regex.push_str(".*");
                    rest = rest.rsplit_once(']').map_or(rest, |(_, after)| after);
                }
            },
            _ => regex.push_str(&regex_lite::escape(c.encode_utf8(&mut [0; 4]))),
        }
    }
    Regex::new(&format!("(?s)^{regex}$")).ok()
}

/// Expands `{a,b}`, innermost first. Braces without a comma, such as the range `{1..9}`, become `*`.
/// `None` if there are too many alternatives, or they are too long.
fn expand_braces(pattern: &str) -> Option<Vec<String>> {
    let (mut pending, mut expanded, mut count) = (vec![pattern.to_owned()], Vec::new(), 0);
    while let Some(pattern) = pending.pop() {
        let mut closers = pattern.match_indices('}').map(|(close, _)| close);
        let first_open = pattern.find('{').unwrap_or(pattern.len());
        let Some(close) = closers.find(|close| *close > first_open) else {
            expanded.push(pattern);
            continue;
        };
        let open = pattern[..close].rfind('{')?;
        let inside = &pattern[open + 1..close];
        for choice in if inside.contains(',') { inside.split(',') } else { "*".split(',') } {
            count += 1;
            if count > MOST_ALTERNATIVES || pattern.len() > LONGEST_PATTERN {
                return None;
            }
            pending.push([&pattern[..open], choice, &pattern[close + 1..]].concat());
        }
    }
    Some(expanded)
}
