//! `hookset test`: runs a manifest's hooks on sample events, and prints what each harness would receive.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use hookset::{Effect, Error, Rehearsal, Scope, Trial};
use serde_json::Value;

use super::exit::Exit;
use super::input::{SetArgument, load, process_env};
use super::log;
use super::options::{HarnessOption, installer_for};
use super::terminal::{BOLD, GREEN, PLAIN, RED, Terminal, escape_controls, read_only_json, styled};

#[derive(Args)]
pub struct TestArgs {
    /// An installed set's name; or a manifest, its folder, or - for stdin
    #[arg(default_value = "hookset.toml", value_name = "NAME|MANIFEST")]
    manifest: PathBuf,
    #[command(flatten)]
    harnesses: HarnessOption,
    /// Only this event, by its shared name or an agent's own
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Change a field of the samples, as in tool_input.command=ls. The value is JSON or else text
    #[arg(long = "set", value_name = "FIELD=VALUE", value_parser = parse_field)]
    fields: Vec<(String, Value)>,
    /// Fail unless the hooks have this result for every sample, in every agent
    #[arg(long, value_name = "RESULT")]
    expect: Option<Expected>,
    /// project, local or global [default: the one that has the named set]
    #[arg(long)]
    scope: Option<Scope>,
    /// The project that the hooks run in [default: the nearest folder up with .hookset or .git]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// The path of {{program}} [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Expected {
    // The word that the report and the log have for a refusal.
    #[value(alias = "block")]
    Deny,
    Ask,
    Context,
    Allow,
}

fn parse_field(text: &str) -> Result<(String, Value), &'static str> {
    let (path, value) = text.split_once('=').ok_or("write it as FIELD=VALUE")?;
    Ok((path.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

impl TestArgs {
    pub(super) fn run(self, terminal: &Terminal) -> Result<Exit, Error> {
        let manifest = match SetArgument::parse(&self.manifest)? {
            SetArgument::Manifest(manifest) => *manifest,
            // A folder of that name wins, unless it holds no manifest and the set is installed.
            SetArgument::Name(name) => {
                let installed = || installer_for(process_env()?, self.project.as_deref(), self.scope).installed(&name);
                match load(&self.manifest) {
                    Ok(manifest) if self.scope.is_none() => manifest,
                    Err(error) if self.manifest.is_file() || self.manifest.join("hookset.toml").exists() => {
                        return Err(error);
                    }
                    _ => installed()?,
                }
            }
        };
        let mut rehearsal = Rehearsal::new(&manifest);
        if let Some(expected) = self.expect {
            rehearsal = rehearsal.expect(match expected {
                Expected::Deny => Effect::Deny,
                Expected::Ask => Effect::Ask,
                Expected::Context => Effect::Context,
                Expected::Allow => Effect::Allow,
            });
        }
        if let Some(harnesses) = self.harnesses.chosen() {
            rehearsal = rehearsal.harnesses(harnesses);
        }
        if let Some(event) = self.event {
            rehearsal = rehearsal.event(event);
        }
        if let Some(program) = self.program {
            rehearsal = rehearsal.program(program);
        }
        for (path, value) in self.fields {
            rehearsal = rehearsal.field(&path, value);
        }
        let mut env = process_env()?;
        if let Some(project) = self.project {
            env = env.with_project(project);
        }
        let trials = rehearsal.run(&env)?;

        let problems = trials.iter().flat_map(Trial::problems).count();
        terminal.show(&read_only_json(&trials), || {
            trials.iter().for_each(|trial| describe(terminal, trial));
            let events = count(trials.iter().filter_map(Trial::answer).count(), "event");
            terminal.say(&styled(
                if problems == 0 { GREEN } else { RED },
                &format!("{events}, {}", count(problems, "problem")),
            ));
        });
        Ok(if problems == 0 { Exit::Done } else { Exit::Found })
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn describe(terminal: &Terminal, trial: &Trial) {
    let subject = trial.subject().map(|subject| format!(" ({subject})")).unwrap_or_default();
    terminal.say(&styled(BOLD, &format!("{} {}{subject}", trial.harness(), trial.event())));
    let rows = trial.hooks().iter().map(|entry| {
        [(PLAIN, entry.hook().unwrap_or_default().to_owned())].into_iter().chain(log::outcome(entry)).collect()
    });
    terminal.table(None, rows.collect()).iter().for_each(|line| terminal.say(&format!("  {line}")));
    if let Some(answer) = trial.answer() {
        let exit =
            if answer.code() == 0 { String::new() } else { format!("exit {}: {}", answer.code(), answer.stderr()) };
        let received = [answer.stdout().trim(), exit.trim()].join(" ");
        let shown = if received.trim().is_empty() { "(nothing)" } else { received.trim() };
        terminal.say(&format!("  -> {}", escape_controls(shown)));
    }
    trial.problems().iter().for_each(|problem| terminal.say(&format!("  {}", styled(RED, problem))));
    terminal.say("");
}
