//! `hookset import` and `hookset migrate`: print one harness's hooks as a manifest, or copy them to other harnesses.

use std::path::PathBuf;

use anstyle::Style;
use clap::Args;
use hookset::{Carried, Env, Error, Fidelity, Harness, Installer, Migration, Scope, SourceHook};

use super::exit::Exit;
use super::options::{WriteOptions, installer_for, parse_harnesses};
use super::results;
use super::terminal::{BOLD, GREEN, PLAIN, RED, Terminal, YELLOW, escape_controls, styled};

// The flags that choose the hooks to read.
#[derive(Args)]
struct SourceOptions {
    /// The set's name [default: from-<agent>]
    #[arg(long)]
    name: Option<String>,
    /// project, local or global [default: the one that has hooks]
    #[arg(long)]
    scope: Option<Scope>,
    /// The project [default: the nearest folder up with .hookset or .git]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Follow links that lead out of the project
    #[arg(long)]
    follow_links: bool,
}

#[derive(Args)]
pub struct ImportArgs {
    /// A plugin's folder, or one file in the agent's format [default: the agent's own configs]
    #[arg(value_name = "FOLDER|FILE")]
    path: Option<PathBuf>,
    /// The agent that has the hooks
    #[arg(long, required_unless_present = "path", value_name = "NAME")]
    from: Option<Harness>,
    #[command(flatten)]
    source: SourceOptions,
}

#[derive(Args)]
pub struct MigrateArgs {
    /// The agent that has the hooks
    #[arg(long, value_name = "NAME")]
    from: Harness,
    #[command(flatten)]
    source: SourceOptions,
    /// The agents to copy them to, with commas between, or all
    #[arg(long, required = true, value_name = "NAMES", value_delimiter = ',', value_parser = parse_harnesses)]
    to: Vec<Vec<Harness>>,
    #[command(flatten)]
    pub(super) write: WriteOptions,
}

impl SourceOptions {
    fn installer(&self, env: Env) -> Installer {
        installer_for(env, self.project.as_deref(), self.scope).follow_links(self.follow_links)
    }
}

impl ImportArgs {
    pub(super) fn run(&self, env: Env, terminal: &Terminal) -> Result<Exit, Error> {
        let Self { path, from, source } = self;
        let (installer, name) = (source.installer(env), source.name.as_deref());
        let import = match (path, *from) {
            (None, Some(from)) => installer.import(from, name)?,
            (Some(file), Some(from)) if !file.is_dir() => installer.import_file(from, file, name)?,
            (folder, from) => installer.import_plugin(folder.clone().unwrap_or_default(), from, name)?,
        };
        terminal.show(&import, || {
            terminal.verbatim(import.manifest(), |_| PLAIN);
            let hooks = import.hooks().iter().map(|hook| (format!("`{}`", hook.id()), hook.targets()));
            let items = import
                .items()
                .iter()
                .map(|item| (format!("{} `{}`", kind_label(item.kind()), item.name()), item.targets()));
            for (name, targets) in hooks.chain(items) {
                for carried in targets.iter().filter(|carried| carried.fidelity() != Fidelity::Exact) {
                    let text =
                        format!("{name} is {}: {}", fidelity_label(carried.fidelity()).1, carried.reasons().join("; "));
                    terminal.warn(&format!("{} {}", styled(YELLOW.bold(), "warning:"), escape_controls(&text)));
                }
            }
            print_notes(terminal, &import);
        });
        Ok(Exit::Done)
    }
}

impl MigrateArgs {
    pub(super) fn run(&self, env: Env, terminal: &Terminal) -> Result<Exit, Error> {
        let Self { from, source, to, write } = self;
        let migration = write.apply_to(source.installer(env)).migrate(*from, &to.concat(), source.name.as_deref())?;
        let lines = || migration.hooks().iter().flat_map(|hook| describe(terminal, hook)).collect();
        Ok(finish(terminal, &migration, write, "no hook fits the chosen agents", lines))
    }
}

/// Prints the lines about each part, the totals and what was written. `no_fit` is the error if nothing could be copied.
pub(super) fn finish(
    terminal: &Terminal,
    migration: &Migration,
    write: &WriteOptions,
    no_fit: &str,
    lines: impl Fn() -> Vec<String>,
) -> Exit {
    let report = migration.report();
    let has = |fidelity| all_copies(migration).any(|carried| carried.fidelity() == fidelity);
    terminal.show(migration, || {
        // In a dry run, stdout holds only the diff, so that it can be piped into git.
        let print_line = |line: &str| if write.dry_run { terminal.warn(line) } else { terminal.say(line) };
        lines().iter().for_each(|line| print_line(line));
        print_line(&totals(migration));
        print_notes(terminal, migration);
        results::changes(terminal, report, write.dry_run);
    });
    if report.results().is_empty() && has(Fidelity::LeftOut) && !has(Fidelity::Skipped) {
        terminal.warn(&format!("{} {no_fit}", styled(RED.bold(), "error:")));
        terminal.warn("  `hookset harnesses` shows what each agent can do");
        return Exit::Failed;
    }
    if report.needs_hand() { Exit::NeedsHand } else { Exit::Done }
}

fn all_copies(migration: &Migration) -> impl Iterator<Item = &Carried> {
    let of_items = migration.items().iter().flat_map(|item| item.targets());
    migration.hooks().iter().flat_map(|hook| hook.targets()).chain(of_items)
}

/// The lines that say how one hook was copied. Harnesses with the same result share a line.
fn describe(terminal: &Terminal, hook: &SourceHook) -> Vec<String> {
    let event = match hook.matcher() {
        None | Some("") => hook.event().to_owned(),
        Some(matcher) => format!("{} {matcher}", hook.event()),
    };
    let location = terminal.location(hook.path(), hook.position());
    let mut lines = vec![format!("{} {}", styled(BOLD, hook.id()), escape_controls(&format!("({event}, {location})")))];
    lines.extend(
        hook.warnings().iter().map(|warning| format!("  {} {}", styled(YELLOW, "note:"), escape_controls(warning))),
    );
    let is_alike = |a: &Carried, b: &Carried| (a.fidelity(), a.reasons()) == (b.fidelity(), b.reasons());
    for (index, first) in hook.targets().iter().enumerate() {
        if hook.targets()[..index].iter().any(|earlier| is_alike(earlier, first)) {
            continue;
        }
        let names: Vec<_> =
            hook.targets().iter().filter(|other| is_alike(other, first)).map(|one| one.harness().name()).collect();
        let (style, word) = fidelity_label(first.fidelity());
        lines.push(format!("  {}: {}", names.join(", "), styled(style, word)));
        lines.extend(first.reasons().iter().map(|reason| format!("    - {}", escape_controls(reason))));
    }
    lines
}

pub(super) const FIDELITIES: [Fidelity; 4] = [Fidelity::Exact, Fidelity::Changed, Fidelity::LeftOut, Fidelity::Skipped];

/// The kind of a plugin's part as words.
pub(super) fn kind_label(kind: &str) -> String {
    kind.replace('-', " ").replace("mcp", "MCP").replace("lsp", "LSP")
}

pub(super) fn fidelity_label(fidelity: Fidelity) -> (Style, &'static str) {
    match fidelity {
        Fidelity::Exact => (GREEN, "exact"),
        Fidelity::Changed => (YELLOW, "changed"),
        Fidelity::Skipped => (PLAIN, "skipped"),
        _ => (RED, "left out"),
    }
}

fn totals(migration: &Migration) -> String {
    let total = |fidelity| {
        let count = all_copies(migration).filter(|carried| carried.fidelity() == fidelity).count();
        (count > 0).then(|| format!("{count} {}", fidelity_label(fidelity).1))
    };
    let totals: Vec<_> = FIDELITIES.into_iter().filter_map(total).collect();
    if totals.is_empty() {
        "The source has no hooks any more.".to_owned()
    } else {
        format!("In all: {}.", totals.join(", "))
    }
}

fn print_notes(terminal: &Terminal, migration: &Migration) {
    for note in migration.notes() {
        terminal.warn(&terminal.printer().note(note));
    }
}
