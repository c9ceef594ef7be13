//! `hookset log`: shows what portable hooks did.

use anstyle::Style;
use clap::Args;
use hookset::{Error, HookOutcome, LogEntry};

use super::exit::Exit;
use super::input::process_env;
use super::options::HarnessOption;
use super::terminal::{GREEN, PLAIN, RED, Terminal, YELLOW, read_only_json};

#[derive(Args)]
pub struct LogArgs {
    /// Only this set
    name: Option<String>,
    #[command(flatten)]
    harnesses: HarnessOption,
    /// How many of the latest entries to show
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 50)]
    last: usize,
}

impl LogArgs {
    pub(super) fn run(self, terminal: &Terminal) -> Result<Exit, Error> {
        let (mut entries, harnesses) = (hookset::log(&process_env()?)?, self.harnesses.chosen());
        entries.retain(|entry| {
            self.name.as_ref().is_none_or(|name| name == entry.set())
                && harnesses.as_ref().is_none_or(|chosen| chosen.iter().any(|one| one.name() == entry.harness()))
        });
        let entries = &entries[entries.len().saturating_sub(self.last)..];
        terminal.show(&read_only_json(&entries), || {
            if entries.is_empty() {
                return terminal.say("Nothing is logged. The log gets a line when an agent calls a portable hook.");
            }
            let heading = ["TIME", "AGENT", "EVENT", "HOOK", "OUTCOME", "TOOK", "DETAIL"];
            terminal
                .table(Some(&heading), entries.iter().map(row).collect())
                .iter()
                .for_each(|line| terminal.say(line));
        });
        Ok(Exit::Done)
    }
}

fn row(entry: &LogEntry) -> Vec<(Style, String)> {
    let local =
        |time: jiff::Timestamp| format!("{:.0}", jiff::tz::TimeZone::system().to_datetime(time)).replace('T', " ");
    let time = entry.time().parse().map_or_else(|_| entry.time().to_owned(), local);
    let hook = entry.hook().map_or_else(|| entry.set().to_owned(), |hook| format!("{}/{hook}", entry.set()));
    let subject = [time, entry.harness().to_owned(), entry.event().to_owned(), hook];
    subject.into_iter().map(|text| (PLAIN, text)).chain(outcome(entry)).collect()
}

/// The table cells with a hook's outcome, its duration and the detail.
pub(super) fn outcome(entry: &LogEntry) -> [(Style, String); 3] {
    let style = match entry.outcome() {
        HookOutcome::Ran => GREEN,
        HookOutcome::Skipped => PLAIN,
        HookOutcome::Dropped => YELLOW,
        _ => RED,
    };
    let took = entry.duration().map(|took| format!("{} ms", took.as_millis())).unwrap_or_default();
    [(style, entry.outcome().to_string()), (PLAIN, took), (PLAIN, entry.detail().to_owned())]
}
