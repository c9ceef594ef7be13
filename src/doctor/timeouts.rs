//! Findings about a handler's timeout.

use super::correction::Correction;
use super::draft::Draft;
use super::handlers::value_meaning;
use crate::harness::{KeyMeaning, ParsedHandler, Spec};
use crate::report::FindingCode::{IgnoredKey, InvalidHook, TimeoutUnit};

/// Hardly any command finishes in this many milliseconds, so such a number was meant as seconds.
const TOO_FEW_MILLISECONDS: f64 = 120.0;
/// Nobody waits this many seconds for a hook, so such a round number was meant as milliseconds.
const TOO_MANY_SECONDS: f64 = 5000.0;

/// `is_rejected` says that the agent refuses the file because of this handler.
pub(super) fn check(spec: &Spec, handler: &ParsedHandler, is_rejected: bool) -> Option<Draft> {
    let (rules, title) = (&spec.entries.timeout, spec.title);
    let value = handler.node.get(rules.key?).or_else(|| value_meaning(spec, handler.node, &[KeyMeaning::Timeout]))?;
    let invalid = |message: &str, remedy: &str, correction| {
        Some(Draft::at(InvalidHook, value, message, remedy).corrected(correction).invalidating(handler.node))
    };
    let Some(number) = value.as_f64() else {
        let text = value.as_str().or(spec.loading.handlers.needs_positive_timeout.then_some("".into()))?;
        let correction = match text.trim().trim_end_matches('s').parse::<u32>() {
            Ok(seconds) if text.ends_with('s') => {
                Correction::set(value, (f64::from(seconds) / rules.unit.as_secs_f64()) as u64)
            }
            Ok(number) => Correction::set(value, number),
            Err(_) => Correction::remove(value),
        };
        return invalid("a timeout must be a number", "write it without quotes or a unit", correction);
    };
    if number < 0.0 || (number == 0.0 && (is_rejected || spec.loading.handlers.needs_positive_timeout)) {
        return invalid("a timeout must be above 0", "remove it to get the default", Correction::remove(value));
    }

    let counts_seconds = rules.unit.as_secs() == 1;
    if !counts_seconds && number > 0.0 && number >= spec.import.seconds_below {
        let is_minutes = number <= 600.0 && number % 60.0 == 0.0;
        if number <= TOO_FEW_MILLISECONDS || is_minutes {
            let message = format!("{title} counts timeouts in milliseconds, so it stops this hook after {number} ms");
            let draft = Draft::at(TimeoutUnit, value, message, "multiply it by 1000");
            return Some(
                draft
                    .corrected(Correction::set(value, (number * 1000.0) as u64))
                    .warning_if(number > TOO_FEW_MILLISECONDS),
            );
        }
    }
    if counts_seconds && number >= 1000.0 && number % 1000.0 == 0.0 && number % 3600.0 != 0.0 {
        let message = format!("{title} counts timeouts in seconds, and this is {:.0} minutes", number / 60.0);
        let draft = Draft::at(TimeoutUnit, value, message, "divide it by 1000")
            .corrected(Correction::set(value, (number / 1000.0) as u64));
        let is_refused = rules.most.is_some_and(|most| number > most.as_secs_f64());
        return Some(if is_refused {
            draft.invalidating(handler.node)
        } else {
            draft.warning_if(number < TOO_MANY_SECONDS)
        });
    }

    let in_units = |limit: std::time::Duration| limit.div_duration_f64(rules.unit) as u64;
    if let Some(most) = rules.most.map(in_units).filter(|most| number > *most as f64) {
        return invalid(&format!("a timeout may be at most {most}"), "shorten it", Correction::set(value, most));
    }
    if is_rejected && !value.to_value().is_u64() {
        return invalid(
            "a timeout must be a whole number",
            "round it up",
            Correction::set(value, number.ceil() as u64),
        );
    }
    let longest = handler.event?.longest_timeout.filter(|longest| number > in_units(*longest) as f64)?;
    let message =
        format!("{title} stops a {} hook after {} s, whatever its timeout is", handler.event_name(), longest.as_secs());
    let draft = Draft::at(IgnoredKey, value, message, "start longer work in the background");
    Some(draft.corrected(Correction::set(value, in_units(longest))).warning())
}
