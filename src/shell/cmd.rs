//! Quoting for Windows' cmd.exe. Some characters cannot be quoted there, so each function can fail with the reason.

use super::word::{Piece, Word};

/// One argument, with the value of `word`.
pub(super) fn quote(word: &Word) -> Result<String, String> {
    let is_bare =
        |text: &String| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:\\".contains(c));
    if let Some(bare) = word.plain().filter(is_bare) {
        return Ok(bare);
    }
    let spell = |piece: &Piece| match piece {
        Piece::Text(text) if text.contains(['"', '%', '\n', '\r']) => {
            Err("cmd.exe cannot carry a double quote, a percent sign or a line break literally".to_owned())
        }
        Piece::Text(text) => Ok(text.clone()),
        Piece::Variable(name) => Ok(format!("%{name}%")),
        Piece::Cwd => Ok("%CD%".to_owned()),
        Piece::VariableOrCwd(_) | Piece::GitRoot(_) | Piece::GitRootOrMarked { .. } | Piece::SavedFolder => {
            Err("cmd.exe cannot find the project's folder".to_owned())
        }
    };
    let text = word.pieces().iter().map(spell).collect::<Result<String, _>>()?;
    // Backslashes before the closing quote would escape it, so they are doubled.
    let trailing = &text[text.trim_end_matches('\\').len()..];
    Ok(format!("\"{text}{trailing}\""))
}

/// A command that runs the first word with the others as its arguments.
pub(super) fn join(words: &[Word]) -> Result<String, String> {
    Ok(words.iter().map(quote).collect::<Result<Vec<_>, _>>()?.join(" "))
}
