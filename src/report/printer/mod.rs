//! Turns reports, notes and errors into text for people. It returns the text and prints nothing.

mod notes;
mod remedy;
mod rows;
mod text;
mod whole;

use std::fmt;
use std::path::{Path, PathBuf};

pub use text::{Block, Text, Tone};

use crate::env::Env;
use crate::error::{Error, Position};
use crate::files::with_slashes;

/// Words a [`Report`](crate::Report) or an [`Error`] as the `hookset` program does.
///
/// Manifests and configs may come from a cloned repository, so control characters in their text are escaped.
#[derive(Default)]
pub struct Printer {
    /// The working directory and the home. Without them, paths are shown in full.
    folders: Option<(PathBuf, PathBuf)>,
    rename: Option<Box<remedy::Rename<'static>>>,
    style: Option<fn(Tone, &str) -> String>,
}

impl Printer {
    /// A printer that shortens paths below the working directory and the home of `env`.
    pub fn new(env: &Env) -> Self {
        Self { folders: Some((env.cwd().to_owned(), env.home().to_owned())), ..Self::default() }
    }

    /// Names your tool's commands wherever the text would name one of hookset's.
    ///
    /// `rename` gets the words after `hookset`, such as `["check", "--fix"]`, or a flag for the command that just ran,
    /// such as `["--force"]`. It returns what your user should type. If it returns `None`, that advice is left out.
    #[must_use]
    pub fn commands(self, rename: impl Fn(&[&str]) -> Option<String> + 'static) -> Self {
        Self { rename: Some(Box::new(rename)), ..self }
    }

    /// Passes each heading, label and outcome through `style`, which may add colour.
    #[must_use]
    pub fn style(self, style: fn(Tone, &str) -> String) -> Self {
        Self { style: Some(style), ..self }
    }

    /// Escapes control characters, and the Unicode marks that change the direction of text.
    pub fn escape(text: &str) -> String {
        text::escape(text)
    }

    /// An error with its place, and its remedy on a second line.
    pub fn error(&self, error: &Error) -> String {
        let message = match error.path() {
            Some(path) => format!("{}: {}", self.location(path, error.position()), error.message()),
            None => error.to_string(),
        };
        format!("{} {}{}", self.styled(Tone::Problem, "error:"), text::escape(&message), self.remedy(error.remedy()))
    }

    /// Shortens a path to one that starts at the working directory or at `~`. The result is not escaped.
    pub fn path(&self, path: &Path) -> String {
        let Some((cwd, home)) = &self.folders else { return path.display().to_string() };
        let below = |folder: &Path| path.strip_prefix(folder).ok().filter(|_| folder.parent().is_some());
        // In the home itself, `~/.claude` is clearer than `.claude`.
        match (below(cwd).filter(|_| cwd != home), below(home)) {
            (Some(relative), _) if relative == Path::new("") => ".".to_owned(),
            (Some(relative), _) => with_slashes(relative),
            (_, Some(relative)) => format!("~/{}", with_slashes(relative)),
            _ => path.display().to_string(),
        }
    }

    fn location(&self, path: &Path, position: Option<Position>) -> String {
        match position {
            Some(position) => format!("{}:{position}", self.path(path)),
            None => self.path(path),
        }
    }

    fn styled(&self, tone: Tone, words: &str) -> String {
        let words = text::escape(words);
        match self.style {
            Some(style) => style(tone, &words),
            None => words,
        }
    }

    /// Advice with the embedding tool's commands, escaped. `None` if the tool has no command for any of it.
    fn advice(&self, advice: &str) -> Option<String> {
        match &self.rename {
            Some(rename) => remedy::renamed(advice, rename).map(|renamed| text::escape(&renamed)),
            None => Some(text::escape(advice)),
        }
    }

    /// The indented line that follows a message, or nothing.
    fn remedy(&self, remedy: Option<&str>) -> String {
        remedy.and_then(|remedy| self.advice(remedy)).map(|remedy| format!("\n  {remedy}")).unwrap_or_default()
    }
}

impl fmt::Debug for Printer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Printer").field("folders", &self.folders).finish_non_exhaustive()
    }
}
