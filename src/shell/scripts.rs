//! Finds the script files that a command line runs, as far as that can be seen without running it.

use crate::model::Command;

/// The programs that run a script file which is given as their argument.
const INTERPRETERS: &[&str] =
    &["bash", "bun", "dash", "deno", "node", "perl", "php", "pwsh", "py", "python", "ruby", "sh", "uv", "zsh"];

/// Further programs and subcommands that start the program which follows them, such as package runners.
const RUNNERS: &[&str] = &[
    "&",
    "bunx",
    "bypass",
    "call",
    "cmd",
    "dlx",
    "env",
    "exec",
    "npm",
    "npx",
    "pipx",
    "pnpm",
    "powershell",
    "run",
    "ts-node",
    "tsx",
    "uvx",
    "x",
    "yarn",
];

/// Words that may stand before the program of a command.
const PREFIXES: &[&str] = &["!", "{", "command", "do", "else", "env", "exec", "if", "then"];

/// An interpreter's words that take no value and do not replace the script. After any other flag, such as `-c` or
/// `-m`, the next word may not be a file.
const PLAIN_FLAGS: &[&str] =
    &["--", "--quiet", "--script", "-3", "-B", "-I", "-O", "-S", "-eu", "-q", "-u", "-w", "-x", "run"];

/// A file that a command runs.
#[derive(Debug, PartialEq)]
pub(crate) struct ScriptUse {
    /// The name of the program that is given the file, without a version. `None` if the file is itself the program.
    pub interpreter: Option<&'static str>,
    /// As the command spells it, with its placeholders and variables.
    pub path: String,
    /// The arguments of the `cd` commands that come before it.
    pub folders: Vec<String>,
    /// Whether it runs only if an earlier part of the command line lets it, as in `test -f x && sh x`.
    pub is_conditional: bool,
}

/// The scripts of each simple command in `command`.
pub(crate) fn scripts_of(command: &Command) -> Vec<ScriptUse> {
    let commands = match command {
        Command::Words(words) => vec![words.clone()],
        Command::Text(text) => {
            split_unquoted(text, |c| ";&|()\n".contains(c)).into_iter().filter_map(shlex::split).collect()
        }
    };
    let (mut scripts, mut folders, mut is_conditional) = (Vec::new(), Vec::new(), false);
    for words in &commands {
        let is_prefix = |word: &String| PREFIXES.contains(&word.as_str()) || is_assignment(word);
        let start = words.iter().position(|word| !is_prefix(word)).unwrap_or(words.len());
        match &words[start..] {
            [] => {}
            [program, ..] if program == "export" => {}
            [program, folder] if program == "cd" => folders.push(folder.clone()),
            [program, arguments @ ..] => {
                if let Some((interpreter, path)) = script_of(program, arguments) {
                    scripts.push(ScriptUse {
                        interpreter,
                        path: path.to_owned(),
                        folders: folders.clone(),
                        is_conditional,
                    });
                }
                is_conditional = true;
            }
        }
    }
    scripts
}

/// The interpreter and the script of one simple command.
fn script_of<'w>(program: &'w str, arguments: &'w [String]) -> Option<(Option<&'static str>, &'w str)> {
    let name = program_name(program);
    let Some(interpreter) = INTERPRETERS.iter().find(|known| **known == name) else {
        return program.contains('/').then_some((None, program));
    };
    let is_shell_option = |word: &str| word == "-e" && name.ends_with("sh");
    let index = arguments.iter().position(|word| !PLAIN_FLAGS.contains(&word.as_str()) && !is_shell_option(word))?;
    let (word, rest) = (&arguments[index], &arguments[index + 1..]);
    if word.starts_with(['-', '<', '>'])
        || word.contains(':') && !word.contains(":/") && !word.contains(":\\")
        || word.contains("://")
    {
        None
    } else if !["bun", "deno", "uv"].contains(interpreter) || word.contains(['/', '.']) && !word.starts_with("python") {
        Some((Some(interpreter), word))
    } else {
        // These three also run subcommands and other programs, as in `uv run python x.py`.
        script_of(word, rest)
    }
}

/// Whether the word, which may have quotes, names a program that starts the one which follows it.
pub(crate) fn is_launcher(word: &str) -> bool {
    let name = program_name(word.trim_matches(['"', '\'']));
    !word.contains('=') && INTERPRETERS.iter().chain(RUNNERS).any(|known| *known == name)
}

/// In lower case, and without the folder, a Windows extension and a version.
fn program_name(path: &str) -> String {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase();
    let name = file.trim_end_matches(".exe").trim_end_matches(".cmd");
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').to_owned()
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}

/// Splits shell text at each separator that is neither quoted nor escaped. The parts keep their quotes, and the last
/// one may leave a quote open.
pub(crate) fn split_unquoted(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let (mut open_quote, mut is_escaped) = (None, false);
    let splits_at = |c: char| {
        match (open_quote, c) {
            _ if is_escaped => is_escaped = false,
            (None | Some('"'), '\\') => is_escaped = true,
            (None, '\'' | '"') => open_quote = Some(c),
            (Some(quote), _) if quote == c => open_quote = None,
            (None, _) => return is_separator(c),
            _ => {}
        }
        false
    };
    text.split(splits_at).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_are_found_behind_interpreters_flags_and_other_commands() {
        for (text, expected) in [
            ("python3 scripts/a.py --flag b.py", "python scripts/a.py"),
            ("X=1 /usr/bin/python3.12 -u 'a b.py' 2>&1", "python a b.py"),
            ("cd sub && exec sh -e a.sh; ./b.sh", "sub: sh a.sh, ?sub: ./b.sh"),
            ("uv run --script {{project}}/a.py", "uv {{project}}/a.py"),
            (r"'C:\bin\node.exe' 'C:\a.js'", r"node C:\a.js"),
            ("uv run python a.py", "python a.py"),
            ("test -f a.py && python3 a.py", "?python a.py"),
            ("node \"$HOME\"/a.js", "node $HOME/a.js"),
            ("echo 'x; python3 a.py'", ""),
            ("python3 -m a.b; sh -c a.sh; node -e a.b; bun run lint; uv run ruff check a.py; deno run npm:a.js", ""),
        ] {
            let describe = |script: &ScriptUse| {
                let folders: String = script.folders.iter().map(|folder| format!("{folder}: ")).collect();
                let interpreter = script.interpreter.map(|name| format!("{name} ")).unwrap_or_default();
                format!("{}{folders}{interpreter}{}", if script.is_conditional { "?" } else { "" }, script.path)
            };
            let found: Vec<_> = scripts_of(&Command::Text(text.to_owned())).iter().map(describe).collect();
            assert_eq!(found.join(", "), expected, "{text}");
        }
    }
}
