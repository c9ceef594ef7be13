//! Quoting for PowerShell.

use super::word::{Piece, Word};

/// PowerShell reads typographic single quotes as quotes too.
const QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201a}', '\u{201b}'];

const SAVED_FOLDER: &str = "${local:project}";

/// Whether an argument needs no quotes. PowerShell splits `-a.b` and `-a:b`, swallows `--`, and reads
/// `1e3` or `1kb` as a number.
fn is_bare(text: &str) -> bool {
    let is_name = text.starts_with(|c: char| c.is_ascii_alphabetic());
    let is_flag = text.starts_with('-') && text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphabetic());
    let extra = if is_name { "_-./:=" } else { "_-=" };
    (is_name || is_flag) && text.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
}

/// One argument, with the value of `word`.
pub(super) fn quote(word: &Word) -> String {
    word.plain().filter(|text| is_bare(text)).unwrap_or_else(|| expression(word))
}

/// An expression whose value is the word. Unlike a bare argument, it is valid anywhere.
pub(super) fn expression(word: &Word) -> String {
    let mut terms = Vec::new();
    for piece in word.pieces() {
        match piece {
            // Split after each `$`, because some agents expand `$NAME` when they load a config.
            Piece::Text(text) => terms.extend(text.split_inclusive('$').map(single_quote)),
            Piece::Variable(name) => terms.push(folder(Some(name))),
            Piece::VariableOrCwd(name) => {
                terms.push(format!("({}, {} -match '.')[0]", folder(Some(name)), folder(None)));
            }
            Piece::Cwd => terms.push(folder(None)),
            Piece::GitRoot(from) => {
                terms.push(format!("@(git -C ({0}) rev-parse --show-toplevel 2>$null; {0})[0]", folder(*from)));
            }
            Piece::GitRootOrMarked { from, marker } => terms.push(git_root_or_marked(&folder(*from), marker)),
            Piece::SavedFolder => terms.push(SAVED_FOLDER.to_owned()),
        }
    }
    match terms.as_slice() {
        [] => "''".to_owned(),
        [only] if only.starts_with(['\'', '$']) => only.clone(),
        _ => format!("({})", terms.join(" + ")),
    }
}

/// The first of these: git's answer, each folder from `start` upwards that has `marker`, and `start`.
fn git_root_or_marked(start: &str, marker: &str) -> String {
    let (each, marker) = ("${local:up}", expression(&Word::from("/").then_text(marker)));
    let git = format!("try {{ git -C ({start}) rev-parse --show-toplevel 2>$null }} catch {{ }}");
    let keep_if_marked = format!("if (Test-Path -LiteralPath ({each} + {marker})) {{ {each} }}");
    format!("@({git}; for ({each} = {start}; {each}; {each} = Split-Path {each}) {{ {keep_if_marked} }}; {start})[0]")
}

/// A statement that sets the value of [`Piece::SavedFolder`].
pub(super) fn save_folder(folder: &Word) -> String {
    format!("{SAVED_FOLDER} = {}; ", expression(folder))
}

/// The words as arguments, to go after a program.
pub(super) fn arguments(words: &[Word]) -> String {
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// An expression for the folder in this environment variable, or for the working directory.
fn folder(variable: Option<&str>) -> String {
    variable.map_or("(Get-Location).Path".to_owned(), |name| format!("[Environment]::GetEnvironmentVariable('{name}')"))
}

fn single_quote(text: &str) -> String {
    let doubled: String =
        text.chars().flat_map(|c| std::iter::repeat_n(c, 1 + usize::from(QUOTES.contains(&c)))).collect();
    format!("'{doubled}'")
}

/// A command that runs the first word with the others as its arguments.
pub(super) fn join(words: &[Word]) -> String {
    let line = arguments(words);
    if line.starts_with(['\'', '(', '$']) { format!("& {line}") } else { line }
}
