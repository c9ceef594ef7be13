//! Runs the hooks for one sample event, and reports what the agent would make of their answer.

use std::time::Instant;

use serde::Serialize;
use serde_json::Value;

use super::expectation::Effect;
use super::samples::Sample;
use crate::error::Error;
use crate::harness::{Harness, KeyMeaning};
use crate::manifest::{DEFAULT_TIMEOUT, Hook, Override};
use crate::model::{Command, Event};
use crate::protocol::{AgentEvent, Answer, Call, Output, fields};
use crate::run::child::{HookProcess, HookRun};
use crate::run::context::RunContext;
use crate::run::event_log::EventLog;
use crate::run::failure::{Consequence, Failure};
use crate::run::log::{HookOutcome, LogEntry};
use crate::run::notices::{self, NoticeQueue};
use crate::run::{lanes, requirements, select};
use crate::shell::escape;

/// The result of one sample event in one agent, or a hook that the agent cannot take.
#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    harness: Harness,
    event: String,
    subject: Option<String>,
    payload: Option<Value>,
    hooks: Vec<LogEntry>,
    answer: Option<Answer>,
    effect: Effect,
    problems: Vec<String>,
}

impl Trial {
    /// The agent.
    pub fn harness(&self) -> Harness {
        self.harness
    }

    /// The agent's name for the event.
    pub fn event(&self) -> &str {
        &self.event
    }

    /// The sample's tool, source or reason.
    pub fn subject(&self) -> Option<&str> {
        self.subject.as_deref()
    }

    /// What happened to each hook.
    pub fn hooks(&self) -> &[LogEntry] {
        &self.hooks
    }

    /// What the agent would receive; `None` if nothing would run.
    pub fn answer(&self) -> Option<&Answer> {
        self.answer.as_ref()
    }

    /// What the agent would do with that answer.
    pub fn effect(&self) -> Effect {
        self.effect
    }

    /// The hooks that failed or that the agent would misread, each with the cause.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    /// A trial that holds only what the log says.
    pub(super) fn new(harness: Harness, event: &str, log: EventLog) -> Self {
        let problems = log.problems();
        let (subject, payload, answer) = (None, None, None);
        Self {
            harness,
            event: event.to_owned(),
            subject,
            payload,
            hooks: log.entries,
            answer,
            effect: Effect::Allow,
            problems,
        }
    }
}

/// Encodes a sample as the agent would send it, and runs the hooks of the sample's entry.
pub(super) fn run_sample(context: &RunContext, sample: Sample) -> Result<Trial, Error> {
    let (harness, event) = (context.entry_harness, AgentEvent::of(context.entry_harness, context.entry_event));
    let payload = Value::from(event.encode(sample.payload, &context.project, context.env.now()));
    let mut call = Call::read(harness, event.name, payload.to_string().as_bytes())?;
    let matched_value = if call.event() == Some(Event::UserPromptSubmit) { None } else { call.subject() };
    let subject = call.own_tool_name().or(matched_value).map(str::to_owned);
    let mut log = EventLog::new(context.env, &context.set.name, harness.name(), event.name);
    let as_sent = Call::read(harness, event.name, payload.to_string().as_bytes())?;
    let answer = match sample.native {
        None => {
            let mut answer = lanes::run_hooks(context, call, harness.portable_hooks(context.set, event.name), &mut log);
            notices::tell_user(event, &mut answer, &log, &NoticeQueue::new(context.env, &context.set.name, "", event));
            Some(answer)
        }
        Some(hook) => {
            call.fill_in_defaults(&context.project);
            let answer = as_installed(hook, harness).and_then(|hook| run_native_hook(context, &hook, &call, &mut log));
            answer.map_err(|reason| log.add_hook(&hook.id, HookOutcome::Skipped, reason)).ok()
        }
    };
    let effect = answer.as_ref().map_or(Effect::Allow, |answer| Effect::of(&as_sent, answer));
    Ok(Trial { subject, payload: Some(payload), answer, effect, ..Trial::new(harness, event.name, log) })
}

/// Adds a problem for each sample on which the hooks together have another effect, and for each agent that runs none.
pub(super) fn require_effect(trials: &mut [Trial], expected: Effect) {
    for index in 0..trials.len() {
        let trial = &trials[index];
        let in_agent = || trials.iter().enumerate().filter(|(_, other)| other.harness == trial.harness);
        if trial.payload.is_none() && in_agent().any(|(_, other)| other.payload.is_some()) {
            continue;
        }
        // Each native hook has a trial of its own, and the agent combines their answers.
        let alike = in_agent().filter(|(_, other)| (&other.event, &other.subject) == (&trial.event, &trial.subject));
        let strongest = alike.max_by_key(|(_, other)| other.effect);
        if strongest.is_some_and(|(strongest, _)| strongest == index) && trial.effect != expected {
            let problem = format!("expected {expected}, but the result is {}", trial.effect);
            trials[index].problems.push(problem);
        }
    }
}

/// The hook with the command and matcher of its `on.<agent>.entry`, if it has one. The error says why it cannot be run.
fn as_installed(hook: &Hook, harness: Harness) -> Result<Hook, String> {
    use KeyMeaning::*;
    let Some(entry) = hook.raw_entry_in(harness) else { return Ok(hook.clone()) };
    let (spec, handler) = (harness.spec(), entry.handler());
    let changes_start = |(key, meaning): &&(&str, KeyMeaning)| {
        matches!(meaning, Program | Arguments | ExpandedArguments | Variables | ExpandedVariables | Folder | Shell)
            && handler.get(key).is_some()
    };
    if let Some((key, _)) = spec.import.keys.iter().find(changes_start) {
        return Err(format!("`test` cannot run `on.{harness}.entry`, because it has the key `{key}`"));
    }
    let command = match spec.command_of(&handler) {
        "" => return Err(format!("`on.{harness}.entry` has no command")),
        text => Command::Text(escape(text)),
    };
    let matcher = entry.matcher(spec).unwrap_or_default().to_owned();
    let on = Override { command: Some(command), matcher: Some(matcher), native: true, ..Override::default() };
    Ok(Hook { on: [(harness, on)].into(), ..hook.clone() })
}

/// Runs a native hook as the agent would, and passes its output on unchanged. The error says why it would not run.
fn run_native_hook(context: &RunContext, hook: &Hook, call: &Call, log: &mut EventLog) -> Result<Answer, String> {
    select::check_filter(context, hook, call)?;
    if let Err(reason) = requirements::check_requires(context, hook, call) {
        log.add_hook(&hook.id, HookOutcome::Skipped, reason);
        return Ok(Answer::neutral(context.entry_harness));
    }
    let started = Instant::now();
    let run = HookProcess::new(context, hook, call, call.agent_event, None)?
        .run(hook.timeout_in(context.entry_harness).unwrap_or(DEFAULT_TIMEOUT));
    let (failure, misread) = (run.result.failure.clone(), misreading(call, &run));
    match if run.code == Some(0) { misread.or(failure) } else { failure.or(misread) } {
        Some(failure) => {
            let failure = Failure::of_command(&failure, &run.stderr);
            log.add_failure(Some(&hook.id), failure, Consequence::Log, Some(started.elapsed()));
        }
        None => log.add_result(&hook.id, &run.result, started.elapsed()),
    }
    let code = run.code.and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX);
    Ok(Answer { stdout: run.stdout, stderr: run.stderr, code })
}

/// Describes the problem if the agent would misread the output, as happens with scripts written for Claude Code.
fn misreading(call: &Call, run: &HookRun) -> Option<String> {
    let (title, reply) = (call.harness().title(), &run.result.reply);
    let output = Output { stdout: &run.stdout, stderr: &run.stderr, code: run.code? };
    let in_claude_code = call.parse_output(call.agent_event.in_protocol_of(Harness::COMMON), &output).reply;
    let is_empty_object = fields::parse(&run.stdout).is_ok_and(|object| object.is_empty());
    let advice = "answer in its protocol, or set protocol = \"portable\"";
    if is_empty_object
        && call.event().is_some_and(|event| call.agent_event.codec().misreads_empty_object.contains(&event))
    {
        Some(format!("{title} does not take `{{}}` as no opinion here: {advice}"))
    } else if in_claude_code.refuses() && !reply.refuses() {
        Some(format!("{title} does not understand its refusal: {advice}"))
    } else if !in_claude_code.context.is_empty() && reply.context.is_empty() {
        Some(format!("{title} does not take its output as context: {advice}"))
    } else {
        None
    }
}
