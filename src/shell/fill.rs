//! Replaces the placeholders in a manifest's POSIX shell text, so that each value stays text and never becomes code.

use super::placeholders::{Placeholders, unescape};
use super::posix::{is_bare, quote, save_folder};
use super::scanner::Scanner;
use super::word::{Piece, Word};

/// An error is the reason why a value cannot be quoted at its position in the text.
pub(crate) fn fill(mut text: &str, placeholders: &Placeholders) -> Result<String, String> {
    let (mut filled, mut scanner) = (String::new(), Scanner::default());
    let mut assignment = String::new();
    while let Some((before, mut value, after)) = placeholders.split_at_first(text)? {
        scanner.scan(before);
        // An earlier command in the text may be a `cd`, so work the folder out before the text starts.
        if scanner.has_operator
            && let [start, rest @ ..] = value.pieces()
            && !matches!(start, Piece::Text(_) | Piece::Variable(_) | Piece::SavedFolder)
        {
            assignment = save_folder(&Word::from(start.clone()));
            value = Word::from(Piece::SavedFolder).then_all(rest);
        }
        filled.push_str(&unescape(before));
        push_value(&mut filled, before, &value, &scanner)?;
        // However the value is quoted, the shell goes on as it would after a letter.
        scanner.scan("x");
        text = after;
    }
    Ok(assignment + &filled + &unescape(text))
}

/// Appends `value`, quoted to suit the scanner's state. `before` is the text since the previous placeholder.
fn push_value(filled: &mut String, before: &str, value: &Word, scanner: &Scanner) -> Result<(), String> {
    if let Some(bare) = value.plain().filter(|text| is_bare(text)) {
        filled.push_str(&bare);
    } else if scanner.cannot_quote() {
        return Err("a path cannot be quoted in backticks or a here-document: use $(…) or an array".to_owned());
    } else if scanner.is_in_comment {
        filled.push_str(&quote(value).replace('\n', " "));
    } else if scanner.ends_in_escape {
        return Err("a path cannot be quoted right after a backslash or `$`: use an array".to_owned());
    } else if let Some(mark) = scanner.open_quote() {
        // Close the open quote and open it again after the value. If it was opened just now, remove it instead.
        if before.ends_with(mark) && !before.ends_with(&format!("\\{mark}")) {
            filled.pop();
        } else {
            filled.push(mark);
        }
        filled.push_str(&quote(value));
        filled.push(mark);
    } else {
        filled.push_str(&quote(value));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(text: &str) -> Result<String, String> {
        let (project, files) = (Err(String::new()), Err(String::new()));
        fill(text, &Placeholders { harness: "h", event: "e", project, files, program: "a\nb".into() })
    }

    #[test]
    fn a_path_never_escapes_its_quotes() {
        for text in [r"\{{program}}", r#""C:\{{program}}""#, "${{program}}"] {
            assert!(filled(text).unwrap_err().contains("right after a backslash"), "{text}");
        }
        for (text, expected) in [
            (r"\\{{program}}", "\\\\'a\nb'"),
            ("x # {{program}} it's\n{{program}}", "x # 'a b' it's\n'a\nb'"),
            ("x;# {{program}}", "x;# 'a b'"),
            ("{{harness}}#'x {{program}}'", "h#'x ''a\nb'''"),
            ("\u{a0}#'x {{program}}'", "\u{a0}#'x ''a\nb'''"),
        ] {
            assert_eq!(filled(text).unwrap(), expected);
        }
    }
}
