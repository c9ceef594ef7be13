//! Describes how one agent's hook protocol differs from Claude Code's. An agent overrides fields of [`Codec::BASE`].

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::ReplyFormat;
use super::fields::Fields;
use super::notice_channel::NoticeChannel;
use crate::env::Env;
use crate::model::{Event, Scope};

/// To *decode* is to translate an agent's payload into Claude Code's form, and to *encode* is the reverse.
pub(crate) struct Codec {
    /// The payload's key for the event's name, if the payload has one.
    pub event_key: Option<&'static str>,
    /// Fields to rename, as (the agent's path, Claude Code's path). If two of the agent's paths map to the same
    /// field, encoding uses the first.
    pub fields: &'static [(&'static str, &'static str)],
    /// Decodes what renaming cannot. It gets the payload, after `fields` but with the agent's tool names and input
    /// keys, and the agent's name for the event.
    pub decode: fn(&mut Fields, &str),
    /// The reverse of `decode`. It runs before `fields` is applied.
    pub encode: fn(&mut Fields, &EncodeContext),
    /// Events that only this agent has, each with the shared event of which it is a special case.
    pub special_cases: &'static [(&'static str, Event)],
    /// Events that only this agent has, each with the path of the field that a matcher is compared with.
    pub subjects: &'static [(&'static str, &'static str)],
    /// Whether a decoded `Stop` came from an abort or an error, after which the turn must not continue.
    pub is_aborted: fn(&Fields) -> bool,
    /// Whether a decoded event is an extra one, sent at a time when other agents send none. Portable hooks skip it.
    pub is_extra_event: fn(&Fields) -> bool,
    /// Whether hooks fire in a sub-agent's turn with no `agent_id` in the decoded payload, so that hookset cannot tell
    /// such a turn from the main agent's.
    pub has_unmarked_subagents: bool,
    /// The payload's list of the workspace's folders, in an agent that can open several.
    pub workspace_roots: Option<&'static str>,

    /// Tool names, as (the agent's, Claude Code's). Other tools map to Claude Code's first tool of the same kind.
    pub tools: &'static [(&'static str, &'static str)],
    /// Input keys to rename, as (Claude Code's names of the tools, the agent's key, Claude Code's key).
    pub inputs: &'static [(&'static [&'static str], &'static str, &'static str)],
    /// Keys without which the agent rejects a tool's input. A rewrite that lacks one keeps the old value.
    pub required_inputs: &'static [&'static str],
    /// Tools that take a list of files or edits, as (the input's key for the list, the key within an item, Claude
    /// Code's key). An item may also be the string itself. Decoding copies the first item's value to Claude Code's
    /// key, and `Call::per_file` does so for each item.
    pub batches: &'static [(&'static str, &'static str, &'static str)],
    /// The glob patterns in a decoded call, if its tool reads every file that they match.
    pub file_globs: fn(&Fields) -> Option<FileGlobs>,
    /// Tools of another kind that also write the file at `file_path`, such as a download. A filter for `write`
    /// selects them, and `Call::per_file` adds a `Write` call for the file.
    pub also_writes: &'static [&'static str],
    /// The parts of an MCP tool's name, as (the prefix, the separator between server and tool). The separator is
    /// empty if the name does not include the server.
    pub mcp: (&'static str, &'static str),
    /// The path of a separate field that names the MCP server.
    pub mcp_server: Option<&'static str>,
    /// Where the agent's MCP servers are configured, as (the scope, the file from that scope's root, the key of the
    /// object of servers). Only needed if server and tool are joined by a character that their names often contain.
    pub mcp_configs: &'static [(Scope, &'static str, &'static str)],
    /// The input's key for a patch, if the agent edits files only with patches.
    pub patch_key: Option<&'static str>,
    pub output: ToolOutput,

    /// Every reply format that the agent understands. If several express the same reply, hookset writes the first.
    pub replies: &'static [ReplyFormat],
    /// How the user is told that a guard failed. `None` if the agent shows no text of a hook that lets a call go ahead.
    pub notice: Option<NoticeChannel>,
    pub streams: Streams,
    /// Whether a line of a hook's output is a progress report, which the agent removes before it reads the reply.
    pub is_progress_line: fn(&str) -> bool,
    /// Whether the agent drops context when the tool is denied, so that context has to go into the reason.
    pub block_hides_context: bool,
    /// The limit in UTF-16 units, for an agent that drops longer context entirely.
    pub longest_context: Option<usize>,
    /// The events at which the agent does not treat the reply `{}` as "no opinion".
    pub misreads_empty_object: &'static [Event],

    /// The environment variables that the agent sets for its hooks.
    pub variables: &'static [(&'static str, Variable)],
    /// Variables that the agent itself replaces by the project's quoted path, before the shell sees the command.
    pub expands: &'static [&'static str],
    /// The POSIX shell in which the agent runs a command.
    pub shell: &'static str,
    /// The folder in which the agent starts a hook.
    pub working_directory: fn(&HookFolders) -> PathBuf,

    /// Whether a payload comes from this agent. Only asked if this agent also runs another agent's hooks.
    pub is_caller: fn(&Fields, &Env) -> bool,
    /// The codec to use instead, for an agent in which the spelling of an event's name selects the protocol.
    pub variant: fn(&str) -> Option<&'static Codec>,
    /// The codec of another program that runs this agent's entries, if the payload of this event comes from it.
    pub other_sender: fn(event: &str, &Fields) -> Option<&'static Codec>,
}

/// The patterns with which a tool selects files, relative to each folder of the agent's workspace.
pub(crate) struct FileGlobs {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub other_folders: &'static WorkspaceFolders,
}

/// Where an agent names the folders of its workspace, if its payload has only the session's folder.
pub(crate) struct WorkspaceFolders {
    /// The folders that one line of the session's transcript names.
    pub in_transcript: fn(line: &str) -> Vec<String>,
    /// The JSON settings, as (the scope, the file from that scope's root), and the keys of the list in each.
    pub settings: &'static [(Scope, &'static str)],
    pub keys: &'static [&'static str],
    /// A variable with a list in the form of `PATH`.
    pub variable: &'static str,
}

/// Where the agent looks for a hook's reply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Streams {
    /// On stdout. Stderr is the reason for an exit code.
    Apart,
    /// Like `Apart`, but if stdout is empty, the agent also accepts JSON on stderr.
    JsonOnEither,
    /// On stdout, or on stderr if stdout is empty. An exit code refuses only if that text is not JSON.
    One,
}

/// The form in which the agent sends a tool's output, in `tool_response`.
#[derive(Clone, Copy)]
pub(crate) enum ToolOutput {
    /// An object, which for a shell has `stdout`.
    Object,
    Text,
    /// An object with the text under this key.
    Under(&'static str),
}

/// The value of an environment variable that an agent sets for its hooks.
#[derive(Clone, Copy)]
pub(crate) enum Variable {
    /// The project's path.
    Project,
    /// A constant.
    Text(&'static str),
    /// A field of the agent's own payload.
    Field(&'static str),
    /// Each top-level scalar of the payload, under its own name.
    EveryScalar,
}

/// What [`Codec::encode`] needs in order to add fields that Claude Code's payload lacks.
pub(crate) struct EncodeContext<'a> {
    /// The agent's name for the event.
    pub event: &'a str,
    pub project: &'a Path,
    pub time: SystemTime,
}

impl EncodeContext<'_> {
    pub(crate) fn iso_time(&self) -> String {
        format!("{:.3}", self.timestamp())
    }

    pub(crate) fn epoch_milliseconds(&self) -> i64 {
        self.timestamp().as_millisecond()
    }

    pub(crate) fn project_text(&self) -> String {
        self.project.to_string_lossy().into_owned()
    }

    fn timestamp(&self) -> jiff::Timestamp {
        self.time.try_into().unwrap_or_default()
    }
}

/// The folders from which an agent chooses a hook's working directory.
pub(crate) struct HookFolders<'a> {
    pub scope: Scope,
    pub project: &'a Path,
    /// The session's current folder, which may be below the project.
    pub session: &'a Path,
    pub env: &'a Env,
}

/// Claude Code's tools that take a `file_path`.
pub(crate) const FILE_TOOLS: &[&str] = &["Read", "Write", "Edit"];

impl Codec {
    pub(crate) const BASE: Self = Self {
        event_key: Some("hook_event_name"),
        fields: &[],
        decode: |_, _| {},
        encode: |_, _| {},
        special_cases: &[],
        subjects: &[],
        is_aborted: |_| false,
        is_extra_event: |_| false,
        has_unmarked_subagents: false,
        workspace_roots: None,
        tools: &[],
        inputs: &[],
        required_inputs: &[],
        batches: &[],
        also_writes: &[],
        file_globs: |_| None,
        mcp: ("mcp__", "__"),
        mcp_server: None,
        mcp_configs: &[],
        patch_key: None,
        output: ToolOutput::Object,
        replies: &[
            ReplyFormat::CONTEXT,
            ReplyFormat::PLAIN_CONTEXT,
            ReplyFormat::DENY_TOOL,
            ReplyFormat::BLOCK,
            ReplyFormat::EXIT_2,
        ],
        notice: None,
        streams: Streams::Apart,
        is_progress_line: |_| false,
        block_hides_context: false,
        longest_context: None,
        misreads_empty_object: &[],
        variables: &[],
        expands: &[],
        shell: "sh",
        working_directory: |folders| folders.project.to_owned(),
        is_caller: |_, _| false,
        variant: |_| None,
        other_sender: |_, _| None,
    };
}
