//! A command's argument, some parts of which may be known only when the hook runs.

/// A part of a word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    Text(String),
    /// The value of an environment variable.
    Variable(&'static str),
    /// The value of an environment variable or, if that is unset or empty, the hook's working directory.
    VariableOrCwd(&'static str),
    /// The hook's working directory.
    Cwd,
    /// The top of the git work tree that contains a folder, or outside git the folder itself. The folder is the value
    /// of this variable, or else the working directory.
    GitRoot(Option<&'static str>),
    /// The same as `GitRoot` where git answers. Git may be missing, or refuse a checkout that another user owns. Then
    /// this is the nearest folder upwards in which the relative path `marker` exists.
    GitRootOrMarked {
        from: Option<&'static str>,
        marker: String,
    },
    /// A folder that the start of the shell text has worked out and stored in a variable.
    SavedFolder,
}

/// One argument: its pieces, joined.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word(Vec<Piece>);

impl Word {
    /// Appends a piece.
    pub(crate) fn then(mut self, piece: Piece) -> Self {
        match (self.0.last_mut(), piece) {
            (_, Piece::Text(text)) if text.is_empty() => {}
            (Some(Piece::Text(last)), Piece::Text(text)) => last.push_str(&text),
            (_, piece) => self.0.push(piece),
        }
        self
    }

    pub(super) fn then_all(self, pieces: &[Piece]) -> Self {
        pieces.iter().cloned().fold(self, Self::then)
    }

    pub(crate) fn then_text(self, text: &str) -> Self {
        self.then(Piece::Text(text.to_owned()))
    }

    /// If the word starts with a variable, the working directory stands in for that where it is not set.
    pub(crate) fn or_from_cwd(mut self) -> Self {
        if let Some(&Piece::Variable(name)) = self.0.first() {
            self.0[0] = Piece::VariableOrCwd(name);
        }
        self
    }

    /// The text, if all of it is known at install time.
    pub(crate) fn plain(&self) -> Option<String> {
        match self.0.as_slice() {
            [] => Some(String::new()),
            [Piece::Text(text)] => Some(text.clone()),
            _ => None,
        }
    }

    pub(super) fn pieces(&self) -> &[Piece] {
        &self.0
    }

    /// Whether this names a file, not a program to look for on `PATH`.
    pub(super) fn is_path(&self) -> bool {
        self.plain().is_none_or(|text| text.contains(['/', '\\']))
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self::default().then_text(text)
    }
}

impl From<Piece> for Word {
    fn from(piece: Piece) -> Self {
        Self::default().then(piece)
    }
}
