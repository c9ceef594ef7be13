//! Follows a hook's command, without running it, to the programs and scripts that it starts.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::correction::{Correction, start_of};
use super::draft::Draft;
use super::handlers::{meaning_of, value_meaning};
use super::scripts::{self, Scripts, script_among, short_name};
use super::shell_text::{self, Part, Word};
use super::surroundings::{Expanded, Surroundings, Value};
use super::variables::{self, WordInConfig};
use super::windows;
use crate::edit::Node;
use crate::files::Probe;
use crate::harness::{KeyMeaning, ParsedHandler};
use crate::inventory::programs::is_path;
use crate::model::Command;
use crate::platform::Os;
use crate::report::FindingCode::{InvalidHook, ProgramMissing, Quoting, RelativePath};
use crate::shell::{Shell, quote};

/// Words that may stand before the program of a simple command.
const PREFIXES: [&str; 10] = ["!", "{", "do", "elif", "else", "env", "exec", "if", "then", "time"];
/// Programs that neither create a file nor decide whether the next command runs.
const HARMLESS: [&str; 7] = ["cat", "cd", "echo", "export", "jq", "printf", "set"];
const BUILTINS: &str = ". : [ [[ } alias break builtin case cd command continue declare done echo esac eval exit export false \
    fi for function hash kill let local printf pwd read readonly return set shift shopt source test trap true type typeset \
    ulimit umask unset until wait while";
/// How many findings one command gets. Each costs time in proportion to the command's length.
const MOST_FINDINGS: usize = 16;

pub(super) struct CommandCheck<'a> {
    around: Surroundings<'a>,
    handler: &'a ParsedHandler<'a>,
    scripts: &'a mut Scripts,
    drafts: Vec<Draft>,
    /// The expanded words so far. Two hooks with the same hash do the same.
    identity: DefaultHasher,
    /// Whether nothing so far could have created a file, changed `PATH` or tested for either.
    is_certain: bool,
    has_changed_folder: bool,
    has_shell: bool,
}

impl<'a> CommandCheck<'a> {
    pub(super) fn new(around: Surroundings<'a>, handler: &'a ParsedHandler<'a>, scripts: &'a mut Scripts) -> Self {
        let (drafts, identity) = Default::default();
        Self {
            around,
            handler,
            scripts,
            drafts,
            identity,
            is_certain: true,
            has_changed_folder: false,
            has_shell: true,
        }
    }

    /// Returns the findings, and a hash of what the command does.
    pub(super) fn run(mut self) -> (Vec<Draft>, u64) {
        match self.around.set.map(|set| &set.command) {
            Some(Command::Text(text)) => self.shell_text(text, None),
            Some(Command::Words(words)) => {
                self.arguments(words.iter().map(|word| (word.into(), None)).collect(), false)
            }
            None => self.own_command(),
        }
        (self.drafts, self.identity.finish())
    }

    fn own_command(&mut self) {
        let (spec, node, command) = (self.around.spec, self.handler.node, &self.handler.command);
        let action = spec.entries.keys.action.and_then(|key| node.get(key)).unwrap_or(node);
        let found = spec.entries.keys.commands.iter().find_map(|key| Some((*key, action.get(key)?)));
        let is_powershell = value_meaning(spec, node, &[KeyMeaning::Shell])
            .and_then(Node::as_str)
            .is_some_and(|shell| shell == "powershell");
        let windows_key = spec.commands.windows_key();
        if self.is_windows() {
            let for_powershell = windows_key.and_then(|key| action.get(key));
            if let Some(string) = for_powershell.or(found.map(|(_, string)| string).filter(|_| is_powershell)) {
                self.drafts.extend(windows::program(&self.around, Shell::PowerShell, string));
                return string.as_str().hash(&mut self.identity);
            }
        }
        let Some((key, string)) = found.filter(|(key, _)| Some(*key) != windows_key && !is_powershell) else {
            return command.hash(&mut self.identity);
        };
        let expanded_arguments = value_meaning(spec, node, &[KeyMeaning::ExpandedArguments]);
        if expanded_arguments.is_some() || meaning_of(spec, key) == Some(KeyMeaning::Program) {
            let list = expanded_arguments.or_else(|| value_meaning(spec, node, &[KeyMeaning::Arguments]));
            let strings = [string].into_iter().chain(list.into_iter().flat_map(Node::items));
            self.arguments(
                strings.filter_map(|string| Some((string.as_str()?, Some(string)))).collect(),
                expanded_arguments.is_some(),
            );
        } else if self.is_windows() && windows::shell_of(&self.around) != Some(Shell::Posix) {
            if let Some(shell) = windows::shell_of(&self.around) {
                let syntax = windows::posix_syntax(&self.around, shell, string);
                self.drafts.extend(syntax.or_else(|| windows::program(&self.around, shell, string)));
            }
            command.hash(&mut self.identity);
        } else if spec.import.finds_scripts_beside_file && !command.contains([' ', '|', '&', ';', '<', '>', '$', '~']) {
            self.around.folder = self.around.config_path.parent().map(Path::to_owned);
            self.arguments(vec![(command.clone(), Some(string))], false);
        } else {
            self.shell_text(command, Some(string));
        }
    }

    fn is_windows(&self) -> bool {
        self.around.source.workspace.env.os() == Os::Windows
    }

    fn shell_text(&mut self, text: &str, string: Option<Node>) {
        let commands = shell_text::commands(text);
        let assigned = commands.iter().flat_map(|command| &command.words).filter_map(Word::assigned_name);
        self.around.assigned.extend(assigned.map(str::to_owned));
        for command in &commands {
            let words: Vec<_> = command.words.iter().map(|word| WordInConfig { word, text, string }).collect();
            self.simple_command(&words, command.has_fallback);
        }
    }

    /// A program and its arguments, which the agent starts without a shell.
    fn arguments(&mut self, strings: Vec<(Cow<str>, Option<Node>)>, expands: bool) {
        self.has_shell = false;
        let words: Vec<_> = strings.iter().map(|(text, _)| Word::of_argument(text, expands)).collect();
        let words: Vec<_> = words
            .iter()
            .zip(&strings)
            .map(|(word, (text, string))| WordInConfig { word, text, string: *string })
            .collect();
        if let [program, ..] = words[..]
            && let Some((name, _)) =
                program.text.split_once(' ').filter(|(name, _)| !is_path(name) && program.string.is_some())
        {
            let message = "this hook has a list of arguments, so its whole command is taken for the name of a program";
            let correction = Correction::showing(&format!("\"{name} …\""), &format!("\"{name}\""));
            let draft = Draft::new(InvalidHook, 0, message, "move the other words into the list").corrected(correction);
            return self.report(program, draft);
        }
        self.simple_command(&words, false);
    }

    fn simple_command(&mut self, words: &[WordInConfig], has_fallback: bool) {
        let is_prefix = |word: &WordInConfig| {
            word.word.assigned_name().is_some() || word.word.literal().is_some_and(|text| PREFIXES.contains(&text))
        };
        let start = words.iter().position(|word| !is_prefix(word)).unwrap_or(words.len());
        let expanded: Vec<_> = words.iter().map(|word| self.around.expand(word.word)).collect();
        let texts: Vec<_> = words
            .iter()
            .zip(&expanded)
            .map(|(word, value)| value.as_ref().map_or(word.spelling(), |value| &value.text))
            .collect();
        let program = texts.get(start).copied().unwrap_or("export");
        let script = script_among(&texts[start..]).map(|(index, interpreter)| (start + index, interpreter));
        let is_run =
            |index: usize| index == start || script.is_some_and(|(script, _)| script == index) || program == "cd";

        let findings_before = self.drafts.len();
        if self.around.set.is_none() {
            // A test does not split its words, or is there to see whether the path works.
            let is_test = ["[", "[[", "test", "case", "echo", "printf"].contains(&program);
            for (index, word) in
                words.iter().enumerate().skip(start).filter(|(_, word)| word.word.assigned_name().is_none())
            {
                for variable in word.word.variables().take(MOST_FINDINGS.saturating_sub(self.drafts.len())) {
                    let draft = variables::check(&self.around, *word, variable, is_run(index));
                    self.drafts.extend(draft.filter(|draft| !(is_test && draft.code == Quoting)));
                }
            }
        }
        let is_broken = self.drafts[findings_before..].iter().any(|draft| draft.code != Quoting);

        let mut resolved = Vec::new();
        let program_is_builtin =
            BUILTINS.split_whitespace().any(|builtin| builtin == program) || program.starts_with('-');
        let runs = [(start, None)]
            .into_iter()
            .filter(|_| !program_is_builtin)
            .chain(script.map(|(index, interpreter)| (index, Some(interpreter))));
        for (index, interpreter) in runs.filter(|_| !is_broken) {
            if let Some(Some(value)) = expanded.get(index).filter(|_| self.drafts.len() < MOST_FINDINGS) {
                resolved.extend(self.started(words[index], value, interpreter, has_fallback).map(|path| (index, path)));
            }
        }
        for (index, text) in texts.iter().enumerate() {
            match resolved.iter().find(|(resolved, _)| *resolved == index) {
                Some((_, path)) => path.hash(&mut self.identity),
                None => text.hash(&mut self.identity),
            }
        }

        if program == "cd" {
            let target = expanded.get(start + 1).and_then(Option::as_ref);
            self.around.folder = target.and_then(|target| self.path_of(target));
            self.has_changed_folder = true;
        }
        self.is_certain &= HARMLESS.contains(&program) && !texts[..start].contains(&"if");
    }

    fn path_of(&self, word: &Expanded) -> Option<PathBuf> {
        let path = Path::new(&word.text);
        let path = if path.is_absolute() { path.to_owned() } else { self.around.folder.as_ref()?.join(path) };
        Some(path.components().collect())
    }

    /// Examines a program, or the script of an `interpreter`. It returns the file's path, if the word is one.
    fn started(
        &mut self,
        word: WordInConfig,
        value: &Expanded,
        interpreter: Option<&'static str>,
        has_fallback: bool,
    ) -> Option<PathBuf> {
        let workspace = self.around.source.workspace;
        if value.text.is_empty() || value.text.contains("{{") {
            return None;
        }
        if self.is_windows() {
            if word.spelling().contains(":\\") && !value.text.contains('\\') {
                let message = format!("sh drops the backslashes of `{}`", word.spelling());
                let correction = word.replace(word.word.range.clone(), &word.spelling().replace('\\', "/"));
                let draft = Draft::new(Quoting, 0, message, "write slashes").corrected(correction);
                // Outside a portable hook, a set's text may be for another shell.
                if self.around.set.is_none() {
                    self.report(word, draft);
                }
                return None;
            }
            // Only `sh` knows where a path such as `/usr/bin/env` or `/c/tools` leads.
            if value.text.starts_with('/') && !Path::new(&value.text).is_absolute() {
                return None;
            }
        } else if word.spelling().contains(":\\")
            || word.spelling().contains("%\\")
            || value.text.get(1..3) == Some(":/")
        {
            let draft = Draft::new(
                ProgramMissing,
                0,
                format!("`{}` is a path for Windows", word.spelling()),
                "write a path that starts at the project",
            );
            self.report(word, draft.warning_if(!self.is_certain));
            return None;
        }
        if interpreter.is_none() && !value.text.contains(std::path::is_separator) {
            self.on_path(word, &value.text, has_fallback);
            return None;
        }
        let path = self.path_of(value)?;
        let is_relative = !Path::new(&value.text).is_absolute();
        if workspace.env.os().program_files(path.clone()).all(|file| workspace.source.probe(&file) == Probe::Absent) {
            let is_from_project =
                value.is_from_project || (is_relative && self.around.folder.as_deref() == Some(self.around.project()));
            let is_expected_here = !is_from_project || self.around.is_for_this_project();
            if let Some(draft) = self.missing(word, value, &path, is_expected_here).filter(|_| self.is_certain) {
                self.report(word, draft.warning_if(has_fallback));
            }
        } else if let Some(draft) = self.scripts.check(workspace, &path, interpreter) {
            self.report(word, draft);
        } else if is_relative && self.depends_on_session_folder() {
            let message = format!(
                "`{}` is found only while {} works in the project's top folder",
                value.text, self.around.spec.title
            );
            let draft = Draft::new(RelativePath, 0, message, "start the path at the project")
                .corrected(self.path_correction(word, &path));
            self.report(word, draft.warning());
        }
        Some(path)
    }

    fn depends_on_session_folder(&self) -> bool {
        let around = &self.around;
        around.spec.loading.handlers.starts_in_session_folder
            && !self.has_changed_folder
            && around.set.is_none()
            && around.is_for_this_project()
    }

    fn on_path(&mut self, word: WordInConfig, name: &str, has_fallback: bool) {
        let workspace = self.around.source.workspace;
        // The value of a variable that is not in quotes may be several words.
        let is_one_word = word.word.literal().is_some();
        if !self.is_certain || !is_one_word || !scripts::is_off_path(workspace, name) {
            return;
        }
        if self.around.assigned.contains("PATH") || self.around.is_set_in_settings("PATH") {
            return;
        }
        let draft = match self.found_elsewhere(name).filter(|_| name.contains('.')) {
            Some(path) => {
                let message = format!("`{name}` has no folder in front, so it is looked for on PATH");
                Draft::new(RelativePath, 0, message, "write the script's path")
                    .corrected(self.path_correction(word, &path))
            }
            None => scripts::missing_program(workspace, name, |other| word.replace(word.word.range.clone(), other)),
        };
        self.report(word, draft.warning_if(has_fallback));
    }

    /// The finding for a file that does not exist. If it is not `is_expected_here`, only a plain mistake is reported.
    fn missing(&self, word: WordInConfig, value: &Expanded, path: &Path, is_expected_here: bool) -> Option<Draft> {
        let workspace = self.around.source.workspace;
        if let Some(Part::Text(text)) = word.word.parts.first().filter(|_| self.around.set.is_none())
            && text.starts_with(['~', '$'])
        {
            return self.unexpanded(word, text);
        }
        if let Some(real) = self.found_elsewhere(value.text.trim_start_matches("./")) {
            let folder = short_name(workspace, self.around.folder.as_ref()?);
            let start = if self.around.folder.as_deref() == Some(self.around.project()) {
                "the project".to_owned()
            } else {
                format!("`{folder}`")
            };
            let message = format!(
                "`{}` is looked for from {start}, but the file is `{}`",
                value.text,
                short_name(workspace, &real)
            );
            return Some(
                Draft::new(RelativePath, 0, message, "write the whole path")
                    .corrected(self.path_correction(word, &real)),
            );
        }
        if !is_expected_here {
            return None;
        }
        let message = format!("`{}` does not exist", short_name(workspace, path));
        if let Some((real, end)) = self.with_next_word(word, path) {
            let correction = self.path_correction_for(word, word.word.range.start..end, &real);
            return Some(
                Draft::new(Quoting, 0, format!("{message}: the shell ends the path at its space"), "quote the path")
                    .corrected(correction),
            );
        }
        let name = path.file_name()?.to_str()?;
        let other = scripts::similar_file(workspace, path).filter(|other| quote(other) == *other);
        Some(match (other, word.spelling().rfind(name)) {
            (Some(other), Some(index)) => {
                let start = word.word.range.start + index;
                Draft::new(ProgramMissing, 0, message, format!("did you mean `{other}`?"))
                    .corrected(word.replace(start..start + name.len(), &other))
            }
            _ => Draft::new(ProgramMissing, 0, message, "put the file there, or correct the path"),
        })
    }

    /// The file and the end of its spelling, if a path with spaces was written without quotes.
    fn with_next_word(&self, word: WordInConfig, path: &Path) -> Option<(PathBuf, usize)> {
        let rest = word.text[word.word.range.end..].strip_prefix(' ').filter(|_| self.has_shell)?;
        let ends = rest.match_indices(' ').map(|(end, _)| end).chain([rest.len()]).take(4);
        let candidates = ends
            .map(|end| (PathBuf::from(format!("{} {}", path.display(), &rest[..end])), word.word.range.end + 1 + end));
        candidates
            .into_iter()
            .find(|(path, _)| matches!(self.around.source.workspace.source.probe(path), Probe::File { .. }))
    }

    /// The finding for a path that starts with a `~` or a variable which nothing expands.
    fn unexpanded(&self, word: WordInConfig, text: &str) -> Option<Draft> {
        let (start, rest) = text.split_once('/')?;
        let folder = match start.strip_prefix('$').map(|name| (name, self.around.value_of(name))) {
            None if start == "~" && self.has_shell => self.around.source.workspace.env.home(),
            Some((_, Value::Project)) if !self.around.is_replaced_by_agent(start) => self.around.project(),
            Some((_, Value::PluginRoot(folder))) => folder,
            // Some agents expand other forms themselves.
            _ => return None,
        };
        if !self.has_shell {
            let message = format!("no shell runs a hook that has a list of arguments, so `{start}` is not expanded");
            return Some(
                Draft::new(Quoting, 0, message, "write it with braces")
                    .corrected(word.replace(0..start.len(), &format!("${{{}}}", &start[1..]))),
            );
        }
        let start_text = if start == "~" { start.to_owned() } else { format!("\"{start}\"") };
        let correction = word.replace(word.word.range.clone(), &format!("{start_text}/{}", quote(rest)));
        let is_there = self.around.source.workspace.source.probe(&folder.join(rest)) != Probe::Absent;
        let draft = Draft::new(
            Quoting,
            0,
            format!("the quotes around `{start}` keep the shell from expanding it"),
            "quote it like this",
        );
        Some(draft.corrected(if is_there && word.word.parts.len() == 1 {
            correction
        } else {
            Correction { replacements: Vec::new(), ..correction }
        }))
    }

    /// The file that a relative path leads to from another folder that its author may have had in mind.
    fn found_elsewhere(&self, relative: &str) -> Option<PathBuf> {
        let around = &self.around;
        if Path::new(relative).is_absolute() || self.has_changed_folder || around.set.is_some() {
            return None;
        }
        let workspace = around.source.workspace;
        let outer = if around.is_for_this_project() { around.project() } else { workspace.env.home() };
        let beside = around.config_path.parent()?;
        let folders = [around.plugin_root().map_or(outer, |(folder, _)| folder), beside, &beside.join("hooks")];
        folders
            .iter()
            .map(|folder| folder.join(relative))
            .find(|path| matches!(workspace.source.probe(path), Probe::File { .. }))
    }

    fn path_correction(&self, word: WordInConfig, path: &Path) -> Correction {
        self.path_correction_for(word, word.word.range.clone(), path)
    }

    fn path_correction_for(&self, word: WordInConfig, range: std::ops::Range<usize>, path: &Path) -> Correction {
        let text = if self.has_shell { self.around.text_for(path) } else { self.around.argument_for(path) };
        text.map(|text| word.replace(range, &text)).unwrap_or_default()
    }

    fn report(&mut self, word: WordInConfig, draft: Draft) {
        let offset = word.offset_of(word.word.range.start).unwrap_or(start_of(self.handler.node));
        self.drafts.push(Draft { offset, ..draft });
    }
}
