//! Translates payloads and replies between an agent's hook protocol and Claude Code's, which is the common form that
//! portable hooks use. A [`Codec`] describes how one agent differs. This module knows no agent and opens no file.
//!
//! An agent's payload is decoded into a [`Call`], a hook's output is parsed into a [`Reply`], and the reply is
//! encoded into the [`Answer`] that the agent reads.

mod answer;
mod call;
mod codec;
pub(crate) mod fields;
pub(crate) mod json;
mod notice;
mod notice_channel;
mod output;
mod parts;
mod patch;
mod payload;
mod received;
mod reply;
mod reply_format;
mod rewrite;
pub(crate) mod sample;
mod tool;

pub use call::Call;
pub(crate) use codec::{
    Codec, EncodeContext, FILE_TOOLS, FileGlobs, HookFolders, Streams, ToolOutput, Variable, WorkspaceFolders,
};
pub(crate) use notice_channel::{NoticeChannel, NoticeOutput};
pub(crate) use output::{HookResult, Output, Signal};
pub(crate) use patch::Section;
pub(crate) use payload::TRUNCATION_NOTE;
pub(crate) use received::Received;
pub(crate) use reply::Verdict;
pub use reply::{Answer, Reply};
pub(crate) use reply_format::{ReplyFormat, ReplyKind};

use crate::model::{Event, Harness, Need, ToolKind};

/// An agent's names for its tools of each kind.
pub(crate) type ToolNames = &'static [(ToolKind, &'static [&'static str])];

/// The facts about one agent that translation needs.
#[derive(Clone, Copy)]
pub(crate) struct AgentProtocol {
    /// The product's name, for messages.
    pub title: &'static str,
    pub codec: &'static Codec,
    pub tools: ToolNames,
    /// Claude Code's tools, to which the agent's are translated.
    pub common_tools: ToolNames,
    /// What a hook prints when it has no opinion.
    pub neutral_output: &'static str,
}

impl AgentProtocol {
    pub(crate) fn neutral_answer(self) -> Answer {
        let stdout = if self.neutral_output.is_empty() { String::new() } else { format!("{}\n", self.neutral_output) };
        Answer { stdout, ..Answer::default() }
    }
}

/// One event in one agent's protocol. Its constructors are in the `harness` module.
#[derive(Clone, Copy)]
pub(crate) struct AgentEvent {
    pub harness: Harness,
    /// The agent's name for the event.
    pub name: &'static str,
    /// The shared event that this is, or is a special case of.
    pub event: Option<Event>,
    /// The kinds of answer that the agent acts on at this event.
    pub reads: &'static [Need],
    pub protocol: AgentProtocol,
}

impl PartialEq for AgentEvent {
    fn eq(&self, other: &Self) -> bool {
        (self.harness, self.name, self.event, self.reads) == (other.harness, other.name, other.event, other.reads)
            && std::ptr::eq(self.protocol.codec, other.protocol.codec)
    }
}

impl std::fmt::Debug for AgentEvent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.harness, self.name)
    }
}

impl AgentEvent {
    pub(crate) fn codec(self) -> &'static Codec {
        let codec = self.protocol.codec;
        (codec.variant)(self.name).unwrap_or(codec)
    }

    /// Whether the agent acts on this kind of answer at this event.
    pub(crate) fn reads(self, need: Need) -> bool {
        self.reads.contains(&need)
    }

    /// The reply formats that apply at this event.
    fn formats(self) -> impl Iterator<Item = &'static ReplyFormat> {
        self.codec().replies.iter().filter(move |format| format.applies_to(self.event))
    }

    /// The format in which hookset sends one of these kinds of reply to the agent.
    fn format_to_write(self, kinds: &[ReplyKind]) -> Option<&'static ReplyFormat> {
        self.formats().find(|format| format.is_written && kinds.contains(&format.kind))
    }

    /// Whether a hook that was written for this agent can give this kind of reply at this event.
    pub(crate) fn hook_can_reply(self, kind: ReplyKind) -> bool {
        self.formats().any(|format| format.kind == kind)
    }

    /// Whether hookset can send this kind of reply to the agent at this event.
    pub(crate) fn can_send(self, kind: ReplyKind) -> bool {
        self.format_to_write(&[kind]).is_some()
    }

    /// Whether the event comes before a tool runs, so that a hook can approve the tool.
    pub(crate) fn is_before_a_tool(self) -> bool {
        matches!(self.event, Some(Event::PreToolUse | Event::PermissionRequest))
    }

    /// Whether the event ends a turn, so that a block makes the agent continue.
    pub(crate) fn is_stop(self) -> bool {
        matches!(self.event, Some(Event::Stop | Event::SubagentStop))
    }
}
