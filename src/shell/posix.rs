//! Quoting for POSIX shells, such as sh and bash.

use super::word::{Piece, Word};

/// Words that the shell reads as syntax at the start of a command.
const KEYWORDS: &[&str] = &[
    "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "in", "select", "then",
    "time", "until", "while",
];

/// Whether the text needs no quotes.
pub(super) fn is_bare(text: &str) -> bool {
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:=@+,".contains(&byte);
    !text.is_empty() && !text.starts_with('=') && text.bytes().all(is_safe)
}

/// Shell text that gives exactly one argument, with the value of `word`.
pub(super) fn quote(word: &Word) -> String {
    if word.pieces().is_empty() {
        return "''".to_owned();
    }
    let spell = |piece: &Piece| match piece {
        Piece::Text(text) if is_bare(text) => text.clone(),
        Piece::Text(text) => single_quote(text),
        Piece::Variable(name) => format!("\"${name}\""),
        Piece::VariableOrCwd(name) => format!("\"${{{name}:-$(pwd)}}\""),
        Piece::Cwd => "\"$(pwd)\"".to_owned(),
        Piece::GitRoot(from) => git_root(*from, ""),
        Piece::GitRootOrMarked { from, marker } => {
            let marker = quote(&marker.as_str().into());
            git_root(*from, &format!("(until [ -e {marker} ]; do [ ! . -ef .. ] && cd .. || exit; done; pwd) || "))
        }
        // Agents that expand or verify variables themselves leave the form with `:?` alone.
        Piece::SavedFolder => "\"${hookset_project:?}\"".to_owned(),
    };
    word.pieces().iter().map(spell).collect()
}

/// `alternative` is empty, or a command and `||`. It is tried if git gives no answer.
fn git_root(from: Option<&str>, alternative: &str) -> String {
    let change_folder = from.map(|name| format!("cd \"${name}\"; ")).unwrap_or_default();
    format!("\"$({change_folder}git rev-parse --show-toplevel 2>/dev/null || {alternative}pwd)\"")
}

/// A statement that sets the value of [`Piece::SavedFolder`].
pub(super) fn save_folder(folder: &Word) -> String {
    format!("hookset_project={}; ", quote(folder))
}

/// The words as arguments, to go after a program.
pub(super) fn arguments(words: &[Word]) -> String {
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// Closes the quotes after each `$`, because some agents expand `$NAME` when they load a config, even between quotes.
fn single_quote(text: &str) -> String {
    text.split_inclusive('$').map(|part| format!("'{}'", part.replace('\'', r"'\''"))).collect()
}

/// A command that runs the first word with the others as its arguments.
pub(super) fn join(words: &[Word]) -> String {
    let spell = |(index, word): (usize, &Word)| match word.plain() {
        // Without quotes, the shell would read this first word as an assignment or a keyword.
        Some(text) if index == 0 && (text.contains('=') || KEYWORDS.contains(&text.as_str())) => single_quote(&text),
        _ => quote(word),
    };
    words.iter().enumerate().map(spell).collect::<Vec<_>>().join(" ")
}
