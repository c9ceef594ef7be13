//! Words the rows of a report: for each agent, what happened to the set's entries and to each file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::text::escape;
use super::{Printer, Tone};
use crate::report::{Code, Outcome, Report, Row};

impl Printer {
    /// An outcome in the words for people, which can differ from those of the JSON.
    pub fn outcome(outcome: Outcome) -> (Tone, String) {
        match outcome {
            Outcome::NeedsHand => (Tone::Problem, "needs your edit".to_owned()),
            Outcome::Missing => (Tone::Problem, outcome.to_string()),
            Outcome::Skipped | Outcome::Outdated | Outcome::Edited => (Tone::Warning, outcome.to_string()),
            Outcome::Unchanged | Outcome::NotInstalled | Outcome::Disabled => (Tone::Plain, outcome.to_string()),
            _ => (Tone::Success, outcome.to_string()),
        }
    }

    /// The set's name and scope.
    pub(super) fn heading(&self, row: &Row) -> String {
        let set = self.styled(Tone::Heading, row.set());
        match row.scope() {
            Some(scope) => format!("{set} ({scope})"),
            None => set,
        }
    }

    /// A heading for each set, and under it a line for each file of each agent.
    pub(super) fn rows(&self, report: &Report) -> Vec<String> {
        let mut lines = Vec::new();
        for rows in report.results().chunk_by(|a, b| (a.set(), a.scope()) == (b.set(), b.scope())) {
            if let [only] = rows
                && only.outcome() == Outcome::NotInstalled
            {
                let place = if only.has(Code::InstalledElsewhere) { " there" } else { "" };
                lines.push(format!("{} is not installed{place}", self.heading(only)));
                continue;
            }
            lines.push(self.heading(&rows[0]));
            // The row of the set's own folder may be there only for its notes, which are printed later.
            let is_shown = |row: &&Row| row.harness().is_some() || row.outcome() != Outcome::Unchanged;
            let rows: Vec<_> = rows.iter().filter(is_shown).collect();
            let subject_width = rows.iter().map(|row| subject(row).len()).max().unwrap_or(0);
            let outcome_width = rows.iter().map(|row| what_happened(report, row).1.len()).max().unwrap_or(0);
            for row in rows {
                let (tone, outcome) = what_happened(report, row);
                let mut files = self.files(report, row).into_iter();
                let outcome = self.styled(tone, &outcome) + &" ".repeat(outcome_width - outcome.len());
                let first =
                    format!("  {:subject_width$}  {outcome}  {}", subject(row), files.next().unwrap_or_default());
                lines.push(first.trim_end().to_owned());
                lines.extend(files.map(|file| " ".repeat(subject_width + outcome_width + 6) + &file));
            }
        }
        lines
    }

    /// The files that changed or, if none did, the one that the row is about.
    fn files(&self, report: &Report, row: &Row) -> Vec<String> {
        if row.files().is_empty() {
            return row.path().map(|path| escape(&self.path(path))).into_iter().collect();
        }
        let mut by_folder: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for path in row.files() {
            by_folder.entry(folder_for_summary(row, path)).or_default().push(path);
        }
        let describe = |path: &PathBuf| {
            let folder = folder_for_summary(row, path);
            match &by_folder[folder][..] {
                few if few.len() <= MOST_FILES_NAMED => Some(self.changed_file(report, row, path)),
                many => (many[0] == path).then(|| format!("{} ({} files)", escape(&self.path(folder)), many.len())),
            }
        };
        row.files().iter().filter_map(describe).collect()
    }

    /// The path, with the items that changed in it and with what became of the file where the outcome does not say.
    pub(super) fn changed_file(&self, report: &Report, row: &Row, path: &Path) -> String {
        let items = row.items().iter().filter(|item| item.path() == Some(path) && item.outcome() != Outcome::Unchanged);
        let mut details: Vec<_> = items
            .map(|result| match result.outcome() {
                outcome if outcome == row.outcome() => result.item().to_string(),
                outcome => format!("{} {}", result.item(), Self::outcome(outcome).1),
            })
            .collect();
        if report.deletes(path) {
            details.push("file deleted".to_owned());
        } else if row.outcome() == Outcome::Removed || (row.outcome() == Outcome::Disabled && row.harness().is_some()) {
            details.push("file kept".to_owned());
        }
        let details = if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) };
        escape(&(self.path(path) + &details))
    }
}

/// A folder with more changed files than this is named once, with their number.
const MOST_FILES_NAMED: usize = 8;

/// The folder that stands for a file: that of all shipped files, that of all skills, or the one that the file is in.
fn folder_for_summary<'r>(row: &'r Row, file: &'r Path) -> &'r Path {
    let shipped = row.path().filter(|folder| row.harness().is_none() && file.starts_with(folder));
    let skill = || row.items().iter().filter_map(|item| item.path()).find(|path| file.starts_with(path));
    shipped.or_else(|| skill().unwrap_or(file).parent()).unwrap_or(file)
}

/// The row's agent, or "files" for the row about the set's own folder.
fn subject(row: &Row) -> &'static str {
    row.harness().map_or("files", |harness| harness.name())
}

/// The outcome, reworded where the plain word would mislead beside a file's name.
fn what_happened(report: &Report, row: &Row) -> (Tone, String) {
    let (tone, word) = Printer::outcome(row.outcome());
    let deletes_all = !row.files().is_empty() && row.files().iter().all(|path| report.deletes(path));
    let words = match row.outcome() {
        Outcome::Removed if row.harness().is_some() && !row.files().is_empty() => "entries removed".to_owned(),
        Outcome::Updated | Outcome::Restored if deletes_all && row.harness().is_some() => "entries removed".to_owned(),
        Outcome::Updated | Outcome::Restored if deletes_all => "removed".to_owned(),
        _ => word,
    };
    (tone, words)
}
