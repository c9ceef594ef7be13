//! Runs the hooks of one event one at a time, and joins their replies into one.
//!
//! A hook's lane decides its place in the order (safety first), its time budget, and whether it may block.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::child::HookProcess;
use super::context::RunContext;
use super::environment::is_quiet;
use super::event_log::EventLog;
use super::failure::{Consequence, Failure};
use super::joined_context::JoinedContext;
use super::limits::RunLimits;
use super::log::HookOutcome;
use super::loop_guard::LoopGuard;
use super::rewrites::Rewrites;
use super::{globs, mcp_servers, opt_out, requirements, select, workspace_folders};
use crate::harness::Harness;
use crate::manifest::{DEFAULT_TIMEOUT, Hook, Trigger};
use crate::model::{Event, Lane, Need};
use crate::protocol::fields::Fields;
use crate::protocol::{AgentEvent, Answer, Call, HookResult, Reply, Section, Signal, Verdict};
use crate::render::Route;

/// The most signals that one event accepts, so that hooks which signal each other cannot loop for ever.
const MOST_SIGNALS: usize = 64;

/// Runs the hooks for a call, and encodes their joined reply for the calling agent.
pub(super) fn run_hooks(
    context: &RunContext,
    mut call: Call,
    hooks: Vec<(&Hook, Route)>,
    log: &mut EventLog,
) -> Answer {
    let joined_context = JoinedContext::start(context, &call);
    if hooks.is_empty() && joined_context.is_none() {
        return Answer::neutral(call.harness());
    }
    call.fill_in_defaults(&context.project);
    let loop_guard = LoopGuard::start(context.env, format!("{}/{}", context.scope, &*context.set.name), &mut call);
    let mut run = EventRun {
        context,
        log,
        deadline: Instant::now() + context.time_allowed(hooks.iter().map(|(hook, _)| *hook)),
        spent: BTreeMap::new(),
        file: 0,
        opt_out: OnceCell::new(),
        reply: Reply::neutral(),
        approvals: Vec::new(),
        rewrites: Rewrites::default(),
        mcp_servers: mcp_servers::configured_for(context, &call),
        signals: Vec::new(),
        signals_delivered: 0,
    };
    let jobs = |is_deferred| {
        let chosen = hooks.iter().filter(|(_, route)| route.is_deferred == is_deferred);
        chosen.map(|(hook, _)| HookJob { hook, signal: None, is_deferred }).collect()
    };
    run.run_jobs(&call, jobs(false));
    // Deferred start hooks come last. They run once per session, and their context would be lost on a denied call.
    if hooks.iter().any(|(_, route)| route.is_deferred) {
        run.run_jobs(&call.as_session_start(), jobs(true));
    }

    let mut reply = run.finish();
    if is_quiet(context.env) {
        reply.message.clear();
    }
    let mut reply = loop_guard.finish(call.adapt(reply));
    if let Some(joined_context) = joined_context {
        reply.context = joined_context.finish(reply.context);
    }
    call.answer(&reply)
}

/// A hook that is due to run.
struct HookJob<'a> {
    hook: &'a Hook,
    /// The signal that triggered the hook, if the event itself did not.
    signal: Option<Signal>,
    /// Whether this is a `SessionStart` hook, or a listener to its signal, that a later event runs, in an agent
    /// whose own start event is missing or takes no context.
    is_deferred: bool,
}

impl HookJob<'_> {
    fn lane(&self) -> Lane {
        self.hook.lane.unwrap_or(Lane::Quality)
    }
}

/// The progress of one hook through the parts of a call, such as the files of a patch.
#[derive(Default)]
struct JobProgress {
    /// The joined reply for the parts so far.
    reply: Reply,
    rewrites: Vec<(Option<Section>, Fields)>,
    parts: usize,
    has_run: bool,
    has_unapproved_part: bool,
}

/// The progress of one event through its hooks.
struct EventRun<'a> {
    context: &'a RunContext<'a>,
    log: &'a mut EventLog,
    /// When all the hooks must have ended.
    deadline: Instant,
    /// The time used, by lane and file: each file of a patch has the budget that it would have as a call of its own.
    spent: BTreeMap<(Lane, usize), Duration>,
    /// The index of the current file, in a call that touches several.
    file: usize,
    /// The result of the search for opt-out markers, which is made at most once.
    opt_out: OnceCell<Result<(), String>>,
    /// The joined reply of the hooks so far, without their rewrites.
    reply: Reply,
    /// The hooks that approved the call, each with the rewritten input that it approved, if any.
    approvals: Vec<(&'a Hook, Option<Fields>)>,
    rewrites: Rewrites,
    /// The agent's MCP servers, if they are needed to split the tool's name.
    mcp_servers: Vec<String>,
    /// Every signal raised so far.
    signals: Vec<Signal>,
    /// How many of `signals` have been passed to their listeners.
    signals_delivered: usize,
}

impl<'a> EventRun<'a> {
    /// Runs the jobs, then the hooks for the signals that those raised, and so on.
    fn run_jobs(&mut self, call: &Call, mut jobs: Vec<HookJob<'a>>) {
        let is_deferred = jobs.first().is_some_and(|job| job.is_deferred);
        while !jobs.is_empty() {
            jobs.sort_by_key(HookJob::lane);
            for job in &jobs {
                self.run_job(call, job);
            }
            let raised = &self.signals[self.signals_delivered..];
            let listeners = raised.iter().flat_map(|signal| {
                let hooks =
                    self.context.entry_harness.signal_hooks(self.context.set).filter(|hook| hook.hears(&signal.name));
                hooks.map(|hook| HookJob { hook, signal: Some(signal.clone()), is_deferred })
            });
            jobs = listeners.collect();
            self.signals_delivered = self.signals.len();
        }
    }

    /// Runs one hook, for each file of the call if it has several, and adds the result to the event's reply.
    fn run_job(&mut self, call: &Call, job: &HookJob<'a>) {
        let rewritten = if job.is_deferred { None } else { self.rewrites.call.clone() };
        let call = rewritten.as_ref().unwrap_or(call);
        let split = call.split_by_server(&self.mcp_servers, &job.hook.tools);
        let mut progress = JobProgress::default();
        // A script for Claude Code looks at one `file_path`, so a patch is shown to it file by file.
        if job.signal.is_some() || self.hook_event(call, job) == call.agent_event {
            self.run_parts([Cow::Borrowed(&*split)].into_iter(), job, &mut progress);
        } else if self.run_parts(split.per_file(), job, &mut progress) && job.lane() == Lane::Safety {
            self.run_for_globbed_files(&split, job, &mut progress);
        }

        let JobProgress { mut reply, rewrites, has_unapproved_part, .. } = progress;
        if reply.may_approve() && has_unapproved_part {
            self.log.add_hook(&job.hook.id, HookOutcome::Dropped, "it allowed only a part of the call");
            reply.withdraw_approval();
        }
        if !rewrites.is_empty() {
            reply.input = call.join_rewrites(rewrites);
            if !self.rewrites.accept(call, &mut reply, job.lane() == Lane::Safety) {
                reply = self.without_lost_rewrite(call, job, reply);
            }
            reply.input = None;
        }
        if reply.may_approve() {
            self.approvals.push((job.hook, self.rewrites.input.clone()));
        }
        self.reply = std::mem::take(&mut self.reply).and(reply);
    }

    /// Runs a hook for each part. Returns false if the time ran out.
    fn run_parts<'c>(
        &mut self,
        parts: impl Iterator<Item = Cow<'c, Call>>,
        job: &HookJob,
        progress: &mut JobProgress,
    ) -> bool {
        for part in parts {
            if progress.has_run && Instant::now() >= self.deadline {
                let cause = "no time was left for the rest of the call";
                self.fail(job, Failure::new(cause, "give the hook a longer `timeout`"), None);
                progress.has_unapproved_part = true;
                return false;
            }
            self.file = progress.parts;
            progress.parts += 1;
            let reply = self.run_unless_skipped(&part, job, self.hook_event(&part, job), progress.has_run);
            progress.has_run |= reply.is_ok();
            let reply = reply.unwrap_or_else(|reason| {
                self.log.add_hook(&job.hook.id, HookOutcome::Skipped, reason);
                Reply::neutral()
            });
            progress.has_unapproved_part |= !reply.may_approve();
            if let Some(input) = &reply.input {
                progress.rewrites.push((part.section(), input.clone()));
            }
            progress.reply = std::mem::take(&mut progress.reply).and(reply);
        }
        true
    }

    /// If the tool takes glob patterns, runs a guard for each file that they reach. A guard that sees only `.en*`
    /// cannot tell that the tool will read `.env`.
    fn run_for_globbed_files(&mut self, call: &Call, job: &HookJob, progress: &mut JobProgress) {
        let Some(patterns) = (call.agent_event.codec().file_globs)(&call.fields) else { return };
        if !progress.has_run || progress.reply.verdict >= Some(Verdict::Block) {
            return;
        }
        let others = workspace_folders::other_than_sessions(self.context, call, patterns.other_folders);
        let reached = globs::expand(&patterns, self.context.session_folder(call), &others, self.deadline);
        let parts = reached.files.iter().map(|file| Cow::Owned(call.for_file(file)));
        if self.run_parts(parts, job, progress) && !reached.is_complete {
            let cause = "not every file that the call's patterns reach could be listed";
            self.fail(job, Failure::new(cause, "have the agent use narrower patterns"), None);
            progress.has_unapproved_part = true;
        }
    }

    /// What remains of a reply whose rewrite the agent cannot apply. If a guard made the rewrite, the original input
    /// is not safe, so the call is denied.
    fn without_lost_rewrite(&mut self, call: &Call, job: &HookJob, mut reply: Reply) -> Reply {
        reply.withdraw_approval();
        if job.lane() != Lane::Safety || reply.verdict >= Some(Verdict::Block) {
            return reply;
        }
        let (set, id, agent) = (&self.context.set.name, &job.hook.id, call.harness().title());
        self.log.add_hook(id, HookOutcome::Dropped, "its rewrite cannot be applied, so the tool is denied");
        let reason = format!("The hook {set}/{id} changed the tool's input, and {agent} cannot apply that change.");
        reply.and(Reply::block(reason))
    }

    /// Returns the joined reply. An approval does not cover a later hook's rewrite, and is withdrawn if there is one.
    fn finish(mut self) -> Reply {
        let denials = self.log.messages(Consequence::Deny);
        if !denials.is_empty() {
            self.reply = self.reply.and(Reply::block(denials));
        }
        self.reply.is_input_accepted = self.rewrites.input.is_some();
        self.reply.input = self.rewrites.input;
        if self.reply.may_approve() && self.approvals.iter().all(|(_, input)| *input != self.reply.input) {
            for (hook, _) in self.approvals {
                self.log.add_hook(&hook.id, HookOutcome::Dropped, "another hook changed the input that it allowed");
            }
            self.reply.withdraw_approval();
        }
        self.reply
    }

    /// The event that the hook was written for, in the protocol that the hook uses.
    fn hook_event(&self, call: &Call, job: &HookJob) -> AgentEvent {
        let harness = job.hook.speaks.or(self.context.set.speaks).unwrap_or(Harness::COMMON);
        let named = job.hook.on.get(&harness).and_then(|on| AgentEvent::named(harness, on.event.as_deref()?));
        match (&job.hook.event, named) {
            _ if job.is_deferred => AgentEvent::shared(harness, Event::SessionStart),
            (_, Some(named)) if harness != Harness::COMMON => named,
            // A hook that the manifest moved to another of the caller's events still gets its own event's name.
            (Trigger::Event(event), _) if call.event() != Some(*event) => AgentEvent::shared(harness, *event),
            _ => call.agent_event.in_protocol_of(harness),
        }
    }

    /// Runs a hook for one file, or for the whole call. The error says why the hook was skipped.
    fn run_unless_skipped(
        &mut self,
        call: &Call,
        job: &HookJob,
        hook_event: AgentEvent,
        has_run: bool,
    ) -> Result<Reply, String> {
        let (context, hook) = (self.context, job.hook);
        if !job.is_deferred && job.signal.is_none() {
            match select::check_filter(context, hook, call) {
                Err(reason) if reason == select::UNKNOWN_MATCHER => {
                    self.check_applies(call, job)?;
                    return self.cannot_run(job, &reason, "change its matcher");
                }
                result => result?,
            }
        }
        self.check_applies(call, job)?;
        if self.time_left(job.lane()).is_zero() {
            let reason = format!("the {} lane has no time left", job.lane());
            return self.cannot_run(job, &reason, "give the lane or its hooks more time");
        }
        if let Err(reason) = requirements::check_requires(context, hook, call) {
            return self.cannot_run(job, &reason, "install what it requires");
        }
        let limits = RunLimits::new(context, hook, call, job.signal.as_ref(), job.is_deferred && job.signal.is_none());
        if limits.is_cooling_down() {
            return self.cannot_run(
                job,
                "cooling down after three failures",
                "correct the hook; `hookset log` has the cause",
            );
        }
        limits.acquire(has_run)?;
        let result = match HookProcess::new(context, hook, call, hook_event, job.signal.as_ref()) {
            Ok(process) if hook.is_async => self.start_in_background(process, job),
            Ok(process) => self.run_with_retries(process, job),
            Err(cause) => {
                self.fail(job, Failure::new(&cause, "run `hookset check --fix`"), None);
                HookResult { failure: Some(cause), ..HookResult::default() }
            }
        };
        if result.failure.is_some() {
            limits.record_failure();
        } else {
            limits.record_success();
        }
        Ok(self.apply_rules(call, job, &limits, result))
    }

    /// Fails with the reason if the hook is not to run for this call.
    fn check_applies(&self, call: &Call, job: &HookJob) -> Result<(), String> {
        let (context, hook) = (self.context, job.hook);
        select::check_switches(context, hook, call)?;
        // The safety lane ignores opt-out markers, because the model could create one to switch a guard off.
        if context.set.opt_out && job.lane() != Lane::Safety {
            self.opt_out.get_or_init(|| opt_out::check(context, call)).clone()?;
        }
        // Skip context hooks after a denial: the agent drops their text, but they would record it as delivered.
        let wants_context = job.is_deferred || hook.needs.contains(&Need::Context);
        // After an `ask` they still run, because one of them may deny.
        let is_denied = || call.adapt(self.reply.clone()).verdict >= Some(Verdict::Block);
        if wants_context && self.reply.refuses() && call.agent_event.reads(Need::Deny) && is_denied() {
            return Err("an earlier hook refused, so its context would be lost".to_owned());
        }
        if hook.needs.contains(&Need::Continue) && call.is_aborted() {
            return Err("the turn was aborted".to_owned());
        }
        Ok(())
    }

    /// Handles a hook that applies to the call but cannot be started. A guard has then failed, and any other hook is
    /// skipped.
    fn cannot_run(&mut self, job: &HookJob, reason: &str, cure: &str) -> Result<Reply, String> {
        if job.lane() != Lane::Safety {
            return Err(reason.to_owned());
        }
        self.fail(job, Failure::new(reason, cure), None);
        Ok(Reply::neutral())
    }

    /// Every failure of a hook goes through here. If the hook is a guard, the user is then told or the call is denied.
    fn fail(&mut self, job: &HookJob, failure: Failure, took: Option<Duration>) {
        let consequence = match job.lane() {
            Lane::Safety if job.hook.denies_on_failure() && self.context.entry_event.reads.contains(&Need::Deny) => {
                Consequence::Deny
            }
            Lane::Safety => Consequence::Tell,
            _ => Consequence::Log,
        };
        self.log.add_failure(Some(&job.hook.id), failure, consequence, took);
    }

    /// The time until the lane's budget is used up or the event's deadline comes.
    fn time_left(&self, lane: Lane) -> Duration {
        let spent = self.spent.get(&(lane, self.file)).copied().unwrap_or_default();
        let budget = self.context.set.lanes.get(&lane).map_or(Duration::MAX, |budget| budget.duration());
        budget.saturating_sub(spent).min(self.deadline.saturating_duration_since(Instant::now()))
    }

    fn start_in_background(&mut self, process: HookProcess, job: &HookJob) -> HookResult {
        let timeout = job.hook.timeout_in(self.context.entry_harness).unwrap_or(DEFAULT_TIMEOUT);
        match process.start_in_background(timeout) {
            Ok(()) => self.log.add_hook(&job.hook.id, HookOutcome::Ran, "started in the background"),
            Err(cause) => self.fail(job, Failure::new(&cause, "run `hookset check`"), None),
        }
        HookResult::default()
    }

    /// Runs the hook, and again after a failure for as long as it has retries and its lane has time.
    fn run_with_retries(&mut self, mut process: HookProcess, job: &HookJob) -> HookResult {
        let (hook, lane) = (job.hook, job.lane());
        let timeout = hook.timeout_in(self.context.entry_harness).unwrap_or(DEFAULT_TIMEOUT);
        let mut retries = hook.retries;
        loop {
            let started = Instant::now();
            let run = process.run(timeout.min(self.time_left(lane)));
            let took = started.elapsed();
            *self.spent.entry((lane, self.file)).or_default() += took;
            let Some(failure) = &run.result.failure else {
                self.log.add_result(&hook.id, &run.result, took);
                return run.result;
            };
            self.fail(job, Failure::of_command(failure, &run.stderr), Some(took));
            if retries == 0 || self.time_left(lane).is_zero() {
                return run.result;
            }
            retries -= 1;
        }
    }

    /// Removes from a hook's reply what its lane or the event does not allow, and queues the hook's signals.
    fn apply_rules(&mut self, call: &Call, job: &HookJob, limits: &RunLimits, result: HookResult) -> Reply {
        let (id, HookResult { mut reply, signals, failure, has_unread_text }) = (&job.hook.id, result);
        if has_unread_text {
            self.log.add_hook(id, HookOutcome::Dropped, "plain text means nothing at this event; answer in JSON");
        }
        if job.is_deferred || reply.input.as_ref().is_some_and(|input| call.has_input(input)) {
            reply.input = None;
        }
        let would_continue = call.agent_event.is_stop() && call.adapt(reply.clone()).verdict == Some(Verdict::Block);
        let is_optimization = job.lane() == Lane::Optimization;
        let reason_to_drop = match reply.verdict {
            None if !(reply.may_approve() && call.agent_event.is_before_a_tool()) => None,
            _ if job.is_deferred => Some("a session's start decides nothing"),
            None | Some(Verdict::Allow) if is_optimization => Some("the optimization lane cannot approve"),
            None | Some(Verdict::Allow) => failure.is_some().then_some("a hook that failed approves nothing"),
            Some(_) if is_optimization => Some("the optimization lane cannot block"),
            Some(_) => (would_continue && !limits.acquire_block()).then_some("it may block only once"),
        };
        if let Some(reason_to_drop) = reason_to_drop {
            self.log.add_hook(id, HookOutcome::Dropped, reason_to_drop);
            if call.agent_event.is_before_a_tool() {
                reply.withdraw_approval();
            }
            reply.withdraw_verdict();
        }
        // Release `once`, `key` and `debounce` after a safety denial or an undelivered Stop block, so that the hook
        // runs again next time.
        let is_undelivered = call.agent_event.is_stop() && reply.verdict == Some(Verdict::Block) && !would_continue;
        let loses_rewrite = reply.input.is_some() && call.adapt(reply.clone()).input.is_none();
        if is_undelivered || (job.lane() == Lane::Safety && (reply.refuses() || loses_rewrite)) {
            limits.release();
        }
        if let Some(loss) = call.describe_loss(&reply) {
            self.log.add_hook(id, HookOutcome::Dropped, loss);
        }
        if reply.verdict >= Some(Verdict::Block) && reply.reason.trim().is_empty() {
            reply.reason = format!("Blocked by the hook {}/{id}.", self.context.set.name);
        }
        for signal in signals {
            if self.signals.len() == MOST_SIGNALS {
                self.log.add_hook(id, HookOutcome::Dropped, format!("one event takes {MOST_SIGNALS} signals"));
                break;
            } else if !self.signals.contains(&signal) {
                self.signals.push(signal);
            }
        }
        reply
    }
}
