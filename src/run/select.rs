//! Decides whether a hook applies to a call. Each check's error is the reason for skipping it, which goes to the log.

use super::context::RunContext;
use crate::harness::{Harness, MatchTarget};
use crate::inventory::personal::DISABLED_VARIABLE;
use crate::manifest::Hook;
use crate::model::{Event, Lane, Tool, ToolKind};
use crate::protocol::Call;

/// The one error of [`check_filter`] that does not mean that the hook is not for the call.
pub(super) const UNKNOWN_MATCHER: &str = "hookset cannot evaluate its matcher; give the hook a set of its own";

/// Applies the hook's own `tools`, `match` or matcher. The agent has applied only the entry's matcher, which accepts
/// every call that any hook of the entry wants.
pub(super) fn check_filter(context: &RunContext, hook: &Hook, call: &Call) -> Result<(), String> {
    let passes = match hook.on.get(&context.entry_harness).and_then(|on| on.matcher.as_deref()) {
        Some(matcher) => passes_matcher(context, matcher, call)?,
        None if !hook.tools.is_empty() => wants_tool(hook, call),
        None if !hook.values.is_empty() => match call.subject() {
            Some(subject) => hook.values.iter().any(|value| value == subject),
            // For some events that only one agent has, hookset does not know which field to test. Trust the agent's
            // matcher there.
            None => call.event().is_none(),
        },
        None => true,
    };
    if passes || agent_matched_unknown_tool(context, hook, call) {
        Ok(())
    } else {
        Err("its filter does not match".to_owned())
    }
}

/// Accepts a tool that hookset does not know if the agent has already matched it by category, such as "write". Only the
/// agent knows all the tools of a category.
///
/// If the entry covers several categories, the agent does not say which one matched. A guard then gets each unknown
/// tool whose input looks like that of its kind.
fn agent_matched_unknown_tool(context: &RunContext, hook: &Hook, call: &Call) -> bool {
    let is_unknown = |name: &str| !name.starts_with("mcp__") && !Harness::COMMON.has_tool(name);
    let harness = context.entry_harness;
    if call.harness() != harness || !call.tool_name().is_some_and(is_unknown) {
        return false;
    }
    let is_guard_by_category = hook.lane == Some(Lane::Safety) && harness.spec().matching.has_tool_categories;
    harness.has_one_category(context.set, context.entry_event, context.entry_on_failure)
        || (is_guard_by_category && hook.tools.iter().any(|tool| has_input_like(tool, call)))
}

fn has_input_like(tool: &Tool, call: &Call) -> bool {
    let word = match tool {
        Tool::Kind(ToolKind::Shell) => "command",
        Tool::Kind(ToolKind::Read | ToolKind::Write | ToolKind::Edit) => "path",
        Tool::Kind(ToolKind::Web) => "url",
        _ => return false,
    };
    call.tool_input().is_some_and(|input| input.keys().any(|key| key.to_lowercase().contains(word)))
}

/// Whether the called tool is among the hook's `tools`.
pub(super) fn wants_tool(hook: &Hook, call: &Call) -> bool {
    let (Some(own), Some(common)) = (call.own_tool_name(), call.tool_name()) else { return false };
    let is_comparable = |tool: &&Tool| match (tool, call.known_mcp_server()) {
        // The pattern for the server `git` also matches the tools of `git_hub`. Only the lengths are compared, because
        // an agent may replace characters of a server's name in its tools' names.
        (Tool::Mcp { server: Some(wanted), .. }, Some(known)) if wanted.chars().count() != known.chars().count() => {
            false
        }
        // A built-in tool's name may look like `server_tool`.
        (Tool::Mcp { .. }, _) => common.starts_with("mcp__"),
        _ => true,
    };
    let tools: Vec<_> = hook.tools.iter().filter(is_comparable).cloned().collect();
    // Under some events an agent uses Claude Code's names for its tools.
    call.harness().selects(&tools, own) || (!call.harness().has_tool(own) && Harness::COMMON.selects(&tools, common))
}

/// Evaluates a matcher that the manifest gives in the agent's own syntax.
fn passes_matcher(context: &RunContext, matcher: &str, call: &Call) -> Result<bool, String> {
    let subjects = match context.entry_event.target {
        MatchTarget::Tool => [call.own_tool_name(), call.tool_name()],
        _ => [call.subject(), None],
    };
    let [Some(subject), alias] = subjects else { return Ok(true) };
    // Several agents also accept Claude Code's name for a tool in a matcher.
    let is_alias = alias.is_some_and(|alias| matcher.split('|').any(|name| name == alias));
    // A matcher in another agent's config cannot name the caller's own tools, so test Claude Code's name.
    let subject = if call.harness() == context.entry_harness { subject } else { alias.unwrap_or(subject) };
    match context.entry_harness.matches(context.entry_event, matcher, subject) {
        Some(passes) => Ok(passes || is_alias),
        None if agent_applied_matcher(context, matcher) => Ok(true),
        None => Err(UNKNOWN_MATCHER.to_owned()),
    }
}

/// Whether all the entry's hooks have this matcher. It is then the entry's matcher too, which the agent has applied.
fn agent_applied_matcher(context: &RunContext, matcher: &str) -> bool {
    let has_it =
        |hook: &Hook| hook.on.get(&context.entry_harness).is_some_and(|on| on.matcher.as_deref() == Some(matcher));
    let served = context.entry_harness.entry_hooks(context.set, context.entry_event.name, context.entry_on_failure);
    served.iter().all(|(hook, _)| has_it(hook))
}

/// Applies `disable`, `HOOKSET_DISABLED` and the hook's `harnesses`, `needs` and `side_effects`.
pub(super) fn check_switches(context: &RunContext, hook: &Hook, call: &Call) -> Result<(), String> {
    let caller = call.harness();
    let is_about_subagents = matches!(call.event(), Some(Event::SubagentStart | Event::SubagentStop));
    let is_subagents_turn = call.text("agent_id").is_some() && !is_about_subagents;
    let unmet_need = hook.needs.iter().find(|need| !call.agent_event.reads(**need));
    context.disabled.check(hook)?;
    if context.variable_names_hook(DISABLED_VARIABLE, hook) {
        Err("HOOKSET_DISABLED names it".to_owned())
    } else if !hook.is_meant_for(caller) {
        Err(format!("it is not meant for {caller}"))
    } else if (call.agent_event.codec().is_extra_event)(&call.fields) {
        Err(format!("{caller} sent {} at a time when other agents do not", call.agent_event.name))
    } else if let Some(need) = unmet_need {
        Err(format!("{caller} reads no `{need}` answer here"))
    } else if hook.side_effects && is_subagents_turn && !context.variable_names_hook("HOOKSET_SUBAGENTS", hook) {
        Err("it has side effects, and this is a sub-agent's turn".to_owned())
    } else {
        Ok(())
    }
}
