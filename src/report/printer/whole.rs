//! Puts together the whole text of a command: rows, notes, snippets and what to do next.

use std::collections::HashSet;

use super::notes::{is_asked_skip, shared};
use super::text::{escape, escape_but_tabs};
use super::{Block, Printer, Text, Tone};
use crate::report::redact::HIDDEN;
use crate::report::{Code, Level, Note, Report, Row};

impl Printer {
    /// What a command such as `install` changed, with its notes, its snippets and the next steps.
    pub fn changes(&self, report: &Report) -> Text {
        let mut blocks: Vec<_> = self.rows(report).into_iter().map(Block::Result).collect();
        blocks.extend(self.remarks(report));
        blocks.extend(self.snippets(report));
        blocks.extend(self.next_steps(report));
        blocks.extend(self.undo(report).map(Block::Result));
        Text { blocks }
    }

    /// What a dry run would change. Only the diff is meant for stdout, so that it can be piped into git.
    pub fn preview(&self, report: &Report) -> Text {
        let mut blocks = vec![Block::Diff(report.diff())];
        blocks.extend(self.rows(report).into_iter().map(Block::Remark));
        blocks.extend(self.remarks(report));
        blocks.extend(self.snippets(report).into_iter().map(|block| match block {
            Block::Snippet(raw) => Block::Remark(raw.lines().map(escape_but_tabs).collect::<Vec<_>>().join("\n")),
            Block::Result(lines) => Block::Remark(lines),
            other => other,
        }));
        let summary = if report.changed() { "Dry run: nothing was written." } else { "Dry run: nothing to change." };
        if report.hides_values() {
            blocks.push(Block::Remark(format!("The diff has {HIDDEN} in place of other values, which may be keys.")));
        }
        blocks.push(Block::Remark(summary.to_owned()));
        Text { blocks }
    }

    /// What [`Installer::check`](crate::Installer::check) found, or what `fix` repaired and what is left.
    pub fn findings(&self, report: &Report) -> Text {
        let mut blocks = Vec::new();
        // One file may hold the entries of several sets.
        let mut printed = HashSet::new();
        for row in report.results() {
            let fixed =
                |path| format!("{} {}", self.styled(Tone::Success, "fixed:"), self.changed_file(report, row, path));
            blocks.extend(
                row.files()
                    .iter()
                    .map(AsRef::as_ref)
                    .map(fixed)
                    .filter(|line| printed.insert(line.clone()))
                    .map(Block::Result),
            );
        }
        for shared in shared(report.results()).iter().filter(|shared| shared.note.level() != Level::Info) {
            let lines = self.shared_note(shared, &format!("{}: ", self.heading(shared.rows[0])));
            blocks.push(if shared.note.level() == Level::Problem {
                Block::Result(lines)
            } else {
                Block::Remark(lines)
            });
        }
        blocks.extend(self.snippets(report));
        if !report.has_problems() {
            let summary = if report.results().is_empty() { "No set is installed." } else { "No problems found." };
            blocks.push(Block::Result(summary.to_owned()));
        }
        blocks.extend(self.undo(report).map(Block::Result));
        Text { blocks }
    }

    /// The notes on sets and hooks that are disabled, for the end of `status`.
    pub fn switches(&self, report: &Report) -> Text {
        let notes = shared(report.results()).into_iter().filter(|shared| shared.note.code() == Code::Disabled);
        let lines = notes.map(|shared| self.shared_note(&shared, &format!("{}: ", self.heading(shared.rows[0]))));
        Text { blocks: lines.map(Block::Result).collect() }
    }

    /// Every note of a report, such as that of [`Manifest::validate`](crate::Manifest::validate).
    pub fn notes(&self, report: &Report) -> Text {
        let notes = shared(report.results());
        Text { blocks: notes.iter().map(|shared| Block::Remark(self.shared_note(shared, ""))).collect() }
    }

    /// The notes of a run that writes, apart from the next steps.
    fn remarks(&self, report: &Report) -> Vec<Block> {
        let mut notes = shared(report.results());
        notes.retain(|shared| shared.note.code() != Code::NextStep && !is_asked_skip(shared.note));
        let notes = notes.iter().map(|shared| self.shared_note(shared, ""));
        self.asked_skips(report.results()).into_iter().chain(notes).map(Block::Remark).collect()
    }

    fn snippets(&self, report: &Report) -> Vec<Block> {
        let mut blocks = Vec::new();
        for (row, snippet) in report.results().iter().filter_map(|row| Some((row, row.snippet()?))) {
            let path = row.path().map(|path| self.path(path)).unwrap_or_default();
            blocks.push(Block::Result(format!("\nTo add the entries to {} yourself:", escape(&path))));
            let instructions = row.snippet_instructions().unwrap_or_default().lines();
            blocks.extend(instructions.map(|line| Block::Result(format!("  {}", escape(line)))));
            blocks.push(Block::Snippet(snippet.to_owned()));
        }
        blocks
    }

    fn next_steps(&self, report: &Report) -> Vec<Block> {
        let notes = report.results().iter().flat_map(Row::notes).filter(|note| note.code() == Code::NextStep);
        let mut seen = HashSet::new();
        let steps = notes.map(Note::message).filter(|step| seen.insert(*step)).filter_map(|step| self.advice(step));
        let label = |index| self.styled(Tone::Heading, if index == 0 { "Next:" } else { "     " });
        steps.enumerate().map(|(index, step)| Block::Result(format!("{} {step}", label(index)))).collect()
    }

    /// The line with the command that undoes a run that wrote. It names the run's id, so it stays right after later runs.
    pub fn undo(&self, report: &Report) -> Option<String> {
        let id = report.backup()?;
        let command = match &self.rename {
            Some(rename) => rename(&["restore", id])?,
            None => format!("hookset restore {id}"),
        };
        Some(format!("{} {}", self.styled(Tone::Heading, "Undo:"), escape(&command)))
    }
}
