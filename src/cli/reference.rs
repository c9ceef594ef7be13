//! Completions and the man page, made from the definition of the commands.

use std::io::{self, Write};

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use hookset::{Harness, Scope};

use super::args::{Cli, EXIT_CODES};

pub fn completions(shell: Shell) -> String {
    let mut command = Cli::command();
    command.build();
    let mut command = command.mut_subcommands(|command| command.mut_args(with_suggestions));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "hookset", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// Adds the scopes' and harnesses' names to a flag. The library parses them, so clap could not otherwise suggest them.
fn with_suggestions(arg: Arg) -> Arg {
    let harnesses = Harness::all().iter().map(|harness| harness.name());
    let words: Vec<_> = match arg.get_long() {
        Some("scope") => [Scope::Project, Scope::Local, Scope::Global].map(Scope::name).into(),
        Some("harness") => harnesses.chain(["all"]).collect(),
        Some("from" | "to") => harnesses.collect(),
        _ => return arg,
    };
    arg.value_parser(PossibleValuesParser::new(words))
}

/// One page, with each command in a subsection of its own.
pub fn man_page() -> io::Result<String> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let (man, mut page) = (Man::new(root.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    writeln!(page, ".SH COMMANDS")?;
    root.get_subcommands().try_for_each(|command| subsection(command, &mut page))?;
    writeln!(page, ".SH EXIT STATUS\n{}", EXIT_CODES)?;
    Ok(String::from_utf8_lossy(&page).into_owned())
}

fn subsection(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let (man, mut body) = (Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut body)?;
    man.render_description_section(&mut body)?;
    man.render_options_section(&mut body)?;
    if let Some(examples) = command.get_after_help() {
        writeln!(body, ".PP\n.nf\n{}\n.fi", examples.to_string().replace('-', "\\-"))?;
    }
    writeln!(page, ".SS {}", command.get_name())?;
    let body = String::from_utf8_lossy(&body);
    body.lines().try_for_each(|line| writeln!(page, "{}", if line.starts_with(".SH") { ".PP" } else { line }))
}
