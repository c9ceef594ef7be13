//! Finds the shell that gets a hook's command on Windows, and examines a command for cmd.exe or PowerShell.

use std::path::{Path, PathBuf};

use super::draft::Draft;
use super::scripts::{self, script_among, short_name};
use super::surroundings::{Surroundings, Value};
use crate::edit::Node;
use crate::files::Probe;
use crate::harness::Windows;
use crate::inventory::programs::{Program, is_path, resolve};
use crate::report::FindingCode::{ProgramMissing, WrongShell};
use crate::shell::{Shell, is_windows_program};

const CMD_BUILTINS: &str = "assoc break call cd chdir cls color copy date del dir echo endlocal erase exit for ftype goto if \
    md mkdir mklink move path pause popd prompt pushd rd rem ren rename rmdir set setlocal shift start time title type ver \
    verify vol";
/// With one of these, only the shell could tell what a command starts.
const SYNTAX: [char; 16] = ['%', '$', '&', '|', ';', '(', '{', '<', '>', '*', '`', '^', '~', '@', '=', '\n'];

/// The shell for a handler's usual command. `None` if the agent does not run that command on Windows.
pub(super) fn shell_of(around: &Surroundings) -> Option<Shell> {
    match around.spec.commands.windows {
        Windows::Shell(shell) => Some(shell),
        Windows::PosixOrPowerShell if !scripts::is_off_path(around.source.workspace, "sh") => Some(Shell::Posix),
        Windows::PosixOrPowerShell | Windows::Override(_) => Some(Shell::PowerShell),
        Windows::Field(_) => None,
    }
}

/// The finding for text that was written for `sh`, and that `shell` gets.
pub(super) fn posix_syntax(around: &Surroundings, shell: Shell, string: Node) -> Option<Draft> {
    let text = with_agents_variables(around, &string.as_str()?, |_| "x".to_owned());
    // PowerShell has variables too, which the command may set itself.
    let syntax = shell.misread_posix_syntax(&text).filter(|syntax| {
        !(shell == Shell::PowerShell && syntax.starts_with('$') && text.contains(['=', '{']) && !syntax.contains('{'))
    })?;
    // The value of an assignment may be a secret.
    let (syntax, title) = (syntax.split_inclusive('=').next()?, shell.title());
    let message = format!("this command runs in {title} on Windows, but `{syntax}` in it is for sh");
    Some(Draft::at(WrongShell, string, message, format!("write it for {title}, or move it into a script for `sh`")))
}

/// The finding for a command that is one program with its arguments, if that cannot start.
pub(super) fn program(around: &Surroundings, shell: Shell, string: Node) -> Option<Draft> {
    let words = words(around, shell, &string.as_str()?)?;
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let (workspace, program) = (around.source.workspace, *words.first()?);
    let script = script_among(&words).map(|(index, _)| words[index]);
    let missing = |path: &Path| {
        let message = format!("`{}` does not exist", short_name(workspace, path));
        let is_expected_here = around.is_for_this_project() || !path.starts_with(around.project());
        is_expected_here.then(|| Draft::at(ProgramMissing, string, message, "put the file there, or correct the path"))
    };
    if is_path(program) {
        let path = path_of(around, program)?;
        match resolve(workspace, around.project(), path.to_str()?) {
            Program::Missing => return missing(&path),
            Program::Executable(file) if !shell.starts_on_windows(&file) => {
                let (title, name) = (shell.title(), short_name(workspace, &file));
                let message = format!("this command runs in {title} on Windows, which cannot start `{name}`");
                return Some(Draft::at(WrongShell, string, message, "start the command with the script's interpreter"));
            }
            _ => {}
        }
    } else {
        // In PowerShell any other name may be a cmdlet, an alias or a function.
        let is_file = script.is_some()
            || is_windows_program(Path::new(program))
            || (shell == Shell::Cmd && !is_cmd_builtin(program));
        // cmd.exe also looks in its working folder.
        let is_beside = || {
            let path = path_of(around, program);
            path.is_none_or(|path| resolve(workspace, around.project(), &path.to_string_lossy()) != Program::Missing)
        };
        let is_path_known = workspace.env.var("PATH").is_some() && !around.assigned.contains("PATH");
        if is_file
            && is_path_known
            && workspace.find_program(program).is_none()
            && !(shell == Shell::Cmd && is_beside())
        {
            let message = format!("`{program}` is not on PATH");
            return Some(Draft::at(ProgramMissing, string, message, "install it, or write its full path"));
        }
    }
    path_of(around, script?).filter(|path| workspace.source.probe(path) == Probe::Absent).as_deref().and_then(missing)
}

/// A builtin's name may have punctuation after it, as in `echo.`.
fn is_cmd_builtin(word: &str) -> bool {
    let name = word.split(['.', ':', ',']).next().unwrap_or(word);
    name.is_empty() || CMD_BUILTINS.split_whitespace().any(|builtin| builtin.eq_ignore_ascii_case(name))
}

fn path_of(around: &Surroundings, word: &str) -> Option<PathBuf> {
    let path = PathBuf::from(word.replace('\\', "/"));
    let path = if path.is_absolute() { path } else { around.folder.as_ref()?.join(path) };
    Some(path.components().collect())
}

/// The words of a command that has no syntax but quotes and variables for folders. `None` for any other.
fn words(around: &Surroundings, shell: Shell, text: &str) -> Option<Vec<String>> {
    let is_powershell = shell == Shell::PowerShell;
    let text = text.trim();
    let text = text.strip_prefix("& ").filter(|_| is_powershell).unwrap_or(text);
    let (mut words, mut quote) = (vec![String::new()], None);
    for c in text.chars() {
        match (c, quote) {
            ('"', None) => quote = Some(c),
            ('\'', None) if is_powershell => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            (' ', None) => words.push(String::new()),
            _ => words.last_mut()?.push(c),
        }
    }
    let fill = |word: &String| {
        let (prefix, suffix) = if is_powershell { ("$env:", "") } else { ("%", "%") };
        let (start, rest) = word.split_at(word.find(['/', '\\']).unwrap_or(word.len()));
        let name = start.strip_prefix(prefix).and_then(|name| name.strip_suffix(suffix));
        let start = match name.map(|name| around.value_of(name)) {
            Some(Value::Project) => around.project().to_str()?.to_owned(),
            Some(Value::PluginRoot(folder)) => folder.to_str()?.to_owned(),
            Some(Value::Inherited(value)) if !rest.is_empty() => value.to_owned(),
            _ if with_agents_variables(around, start, |_| String::new()).contains(SYNTAX) => return None,
            _ => with_agents_variables(around, start, |folder| folder.to_string_lossy().into_owned()),
        };
        (!rest.contains(SYNTAX)).then(|| start + rest)
    };
    words.iter().filter(|word| !word.is_empty()).map(fill).collect()
}

/// Replaces the variables that the agent itself fills in before any shell reads the text.
fn with_agents_variables(around: &Surroundings, text: &str, value: impl Fn(&Path) -> String) -> String {
    let mut text = text.to_owned();
    for variable in around.spec.codec.expands {
        text = text.replace(variable, &value(around.project()));
    }
    match around.plugin_root() {
        Some((folder, name)) => text.replace(&format!("${{{name}}}"), &value(folder)),
        None => text,
    }
}
