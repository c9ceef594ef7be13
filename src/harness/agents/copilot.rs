//! GitHub Copilot CLI.
//!
//! Copilot has two protocols, and the name of the event in the config selects one: its own under `preToolUse`, and one
//! close to Claude Code's under `PreToolUse`.
//!
//! VS Code's own agent runs the same entries with a third protocol, which is in [`vs_code`].

mod vs_code;

use crate::edit::Node;
use crate::harness::agent_path::{global, home, project};
use crate::harness::events::{own, renamed, shared};
use crate::harness::instructions::{also_reads, drop_in_with};
use crate::harness::loading::switch;
use crate::harness::location::{GLOBAL, LOCAL, PROJECT, read_only, writable};
use crate::harness::matcher_syntax::{regex_alternatives, regex_matches_whole};
use crate::harness::servers::servers_in;
use crate::harness::settings::setting;
use crate::harness::{
    CommandRules, EntryRules, Evidence, FileRules, HandlerKeys, HandlerRules, HandlerType, HttpShape, ImportRules,
    InstructionRules, KeyMeaning, Layout, LoadRules, LocationSpec, ManagedRules, ManagedSwitch, MatchRules,
    MatchTarget, MatcherSyntax, Off, PluginRules, PluginStore, PluginSwitch, ReferenceRules, Rejection, ServerRules,
    SettingKind, SettingRules, SkillRules, Spec, StoreLayout, Timeout, UnreadPath, Windows,
};
use crate::model::Event::*;
use crate::model::Need::{Ask, Context, Continue, Deny, Rewrite};
use crate::model::{Scope, ToolKind};
use crate::protocol::{
    Codec, FILE_TOOLS, NoticeChannel, NoticeOutput, ReplyFormat, ReplyKind, ToolOutput, Variable, fields,
};
use crate::shell::Piece;

const SOURCES: MatchTarget = MatchTarget::Payload(&["startup", "resume"]);
const TRIGGERS: MatchTarget = MatchTarget::Values(&["manual", "auto"]);

/// The front matter of instructions that apply whichever files the agent works on.
const FOR_ALL_FILES: &str = "---\napplyTo: \"**\"\n---\n";

pub(super) static SPEC: Spec = Spec {
    name: "copilot",
    title: "Copilot CLI",
    evidence: Evidence::Live("1.0.102"),
    files: FileRules {
        folder: |env| env.path_var("COPILOT_HOME").unwrap_or_else(|| env.home().join(".copilot")),
        programs: &["copilot"],
        markers: &[(Scope::Project, ".github/hooks"), (Scope::Project, ".github/copilot"), (Scope::Global, "")],
        locations: &[
            writable(PROJECT, ".github/hooks/{set}.json", &["hooks"]),
            read_only(PROJECT, ".github/hooks/*.json", &["hooks"]),
            read_only(PROJECT, ".github/copilot/settings.json", &["hooks"]).lenient(),
            read_only(PROJECT, ".github/copilot/config.json", &["hooks"]).lenient(),
            writable(LOCAL, ".github/copilot/settings.local.json", &["hooks"]).lenient(),
            writable(GLOBAL, "hooks/{set}.json", &["hooks"]),
            read_only(GLOBAL, "hooks/*.json", &["hooks"]).with_subfolders(),
            read_only(GLOBAL, "settings.json", &["hooks"]).lenient(),
            read_only(GLOBAL, "config.json", &["hooks"]).lenient(),
        ],
        ..FileRules::BASE
    },
    servers: ServerRules {
        files: &[
            servers_in(project(".mcp.json")),
            servers_in(project(".github/mcp.json")).hidden_by(project(".mcp.json")),
            servers_in(global("mcp-config.json")),
        ],
        stdio_members: &[("type", r#""stdio""#)],
        http: Some(HttpShape::TYPED),
        references: ReferenceRules { has_defaults: true, ..ReferenceRules::BRACES_OR_BARE },
        approval: Some("trust the folder when Copilot asks"),
        starts_in_subfolders: true,
        ..ServerRules::BASE
    },
    instructions: InstructionRules {
        files: &[
            drop_in_with(project(".github/instructions"), ".instructions.md", FOR_ALL_FILES),
            also_reads(project("AGENTS.md")),
            also_reads(project("CLAUDE.md")),
            also_reads(project("GEMINI.md")),
            also_reads(project(".claude/rules")),
            drop_in_with(global("instructions"), ".instructions.md", FOR_ALL_FILES),
        ],
        ..InstructionRules::BASE
    },
    skills: SkillRules {
        folders: &[project(".github/skills"), global("skills")],
        also_reads: &[project(".agents/skills"), home(".agents/skills"), project(".claude/skills")],
        ..SkillRules::BASE
    },
    settings: SettingRules {
        files: &[global("settings.json")],
        keys: &[
            setting("allowedUrls", SettingKind::AllowList),
            setting("deniedUrls", SettingKind::DenyList),
            setting("statusLine", SettingKind::StatusLine),
            setting("disableAllHooks", SettingKind::HookSwitch(false)),
        ],
    },
    entries: EntryRules {
        layout: Layout::Flat,
        takes_groups_too: true,
        keys: HandlerKeys { commands: &["bash", "command", "exec", "powershell"], ..HandlerKeys::BASE },
        timeout: Timeout { key: Some("timeoutSec"), ..Timeout::seconds(30) },
        preamble: &[("version", "1")],
        ..EntryRules::BASE
    },
    // The camelCase names come first, so they are the ones that hookset writes.
    events: &[
        renamed("sessionStart", SessionStart).matching(SOURCES).reading(&[Context]),
        renamed("sessionEnd", SessionEnd),
        renamed("userPromptSubmitted", UserPromptSubmit).reading(&[Context, Deny]),
        renamed("preToolUse", PreToolUse)
            .matching(MatchTarget::Tool)
            .reading(&[Context, Deny, Ask, Rewrite])
            .failing_closed(),
        renamed("postToolUse", PostToolUse).matching(MatchTarget::Tool).reading(&[Context]),
        renamed("postToolUseFailure", PostToolUseFailure).reading(&[Context]),
        renamed("permissionRequest", PermissionRequest).matching(MatchTarget::Tool).reading(&[Deny]),
        renamed("agentStop", Stop).reading(&[Continue]),
        renamed("subagentStart", SubagentStart).matching(MatchTarget::Name).reading(&[Context]),
        renamed("subagentStop", SubagentStop),
        renamed("preCompact", PreCompact).matching(TRIGGERS),
        renamed("notification", Notification).matching(MatchTarget::Name).reading(&[Context]),
        own("errorOccurred"),
        own("userPromptTransformed"),
        shared(SessionStart).matching(SOURCES).reading(&[Context]),
        shared(SessionEnd),
        shared(UserPromptSubmit).reading(&[Context, Deny]),
        shared(PreToolUse).matching(MatchTarget::Tool).reading(&[Context, Deny, Ask, Rewrite]).failing_closed(),
        shared(PostToolUse).matching(MatchTarget::Tool).reading(&[Context]),
        shared(PostToolUseFailure).reading(&[Context]),
        shared(PermissionRequest).matching(MatchTarget::Tool).reading(&[Deny]),
        shared(Stop).reading(&[Continue]),
        shared(SubagentStop),
        shared(PreCompact).matching(TRIGGERS),
        own("ErrorOccurred"),
    ],
    matching: MatchRules {
        syntax: WHOLE_REGEX,
        catch_alls: &[],
        mcp: |server, tool| Some(format!("{}-{}", server.unwrap_or(".+"), tool.unwrap_or(".+"))),
        ..MatchRules::BASE
    },
    tools: &[
        (ToolKind::Shell, &["bash", "powershell"]),
        (ToolKind::Read, &["view"]),
        (ToolKind::Write, &["create"]),
        (ToolKind::Edit, &["edit", "str_replace_editor", "apply_patch"]),
        (ToolKind::Search, &["grep", "rg", "glob"]),
        (ToolKind::Web, &["web_fetch", "web_search"]),
        (ToolKind::Subagent, &["task"]),
    ],
    commands: CommandRules {
        windows: Windows::Field("powershell"),
        // Copilot and VS Code both start a hook in the project, but only Copilot sets `COPILOT_PROJECT_DIR`.
        project: (Piece::Cwd, ""),
        former_project_variable: Some("COPILOT_PROJECT_DIR"),
        project_from_global: Some(Piece::Cwd),
        ..CommandRules::BASE
    },
    loading: LoadRules {
        hook_variable: Some("COPILOT_PROJECT_DIR"),
        validate,
        unread_paths: &[UnreadPath::BelowGitRoot],
        switches: &[
            switch(Scope::Local, ".github/copilot/settings.local.json", &["disableAllHooks"], Off::When(true)),
            switch(Scope::Project, ".github/copilot/settings.json", &["disableAllHooks"], Off::When(true)),
            switch(Scope::Global, "settings.json", &["disableAllHooks"], Off::When(true)),
            switch(Scope::Project, ".github/hooks/{set}.json", &["disableAllHooks"], Off::When(true)),
            switch(Scope::Global, "hooks/{set}.json", &["disableAllHooks"], Off::When(true)),
        ],
        also_runs: &[("claude", &[Scope::Project, Scope::Local])],
        next_step: |scope| {
            Some(if scope == Scope::Global { "restart Copilot" } else { "restart Copilot and trust the folder" })
        },
        handlers: HANDLERS,
        plugins: Some(&PLUGINS),
        managed: Some(&MANAGED),
        ..LoadRules::BASE
    },
    codec: CODEC,
    import: ImportRules {
        keys: &[
            ("exec", KeyMeaning::Program),
            ("args", KeyMeaning::Arguments),
            ("timeout", KeyMeaning::Timeout),
            ("cwd", KeyMeaning::Folder),
            ("env", KeyMeaning::Variables),
        ],
        also_reads: &[("subagentStop", &[Continue]), ("SubagentStop", &[Continue])],
        ..ImportRules::BASE
    },
    ..Spec::BASE
};

const HANDLERS: HandlerRules = HandlerRules {
    other_types: Some(&[
        HandlerType::new("http", &["url"]),
        HandlerType::new("prompt", &["prompt"]).only_if(|event| event.eq_ignore_ascii_case("sessionStart")),
    ]),
    ..HandlerRules::BASE
};

const PLUGINS: PluginRules = PluginRules {
    manifests: &[".plugin/plugin.json", "plugin.json", ".github/plugin/plugin.json", ".claude-plugin/plugin.json"],
    hook_files: &["hooks.json", "hooks/hooks.json", "com.github.copilot/hooks/hooks.json"],
    root_variables: &["PLUGIN_ROOT", "COPILOT_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"],
    other_variables: &["COPILOT_PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"],
    starts_in_own_folder: true,
    stores: &[
        PluginStore::global(
            StoreLayout::LocalMarketplaces(&[
                "marketplace.json",
                ".plugin/marketplace.json",
                ".github/plugin/marketplace.json",
                ".claude-plugin/marketplace.json",
            ]),
            plugin_switch(false),
        ),
        PluginStore::global(StoreLayout::Marketplaces("installed-plugins"), plugin_switch(true)),
    ],
    ..PluginRules::BASE
};

const fn plugin_switch(is_on_by_default: bool) -> PluginSwitch {
    let files = &[
        (Scope::Local, ".github/copilot/settings.local.json"),
        (Scope::Project, ".github/copilot/settings.json"),
        (Scope::Global, "settings.json"),
    ];
    PluginSwitch::Setting { files, at: &["enabledPlugins", "{id}"], is_on_by_default }
}

const MANAGED: ManagedRules = ManagedRules {
    folders: ["etc/github-copilot", "etc/github-copilot", "ProgramData/GitHub/Copilot"],
    locations: &[read_only(GLOBAL, "policy.d/*.json", &["hooks"])],
    switches: &[ManagedSwitch::only_managed(&["allowManagedHooksOnly"])],
    ..ManagedRules::BASE
};

/// A matcher is a regex that must match the whole name, so it needs no anchors.
const WHOLE_REGEX: MatcherSyntax = MatcherSyntax {
    matches: |_, matcher, subject| regex_matches_whole(matcher, subject),
    write: |_, filter| vec![filter.to_regex()],
    split: regex_alternatives,
};

/// How many replies at the end of [`REPLIES`] use Claude Code's `hookSpecificOutput`. Copilot reads those only from
/// hooks under the PascalCase event name.
const PASCAL_CASE_ONLY: usize = 5;

const REPLIES: &[ReplyFormat] = &[
    ReplyFormat::json(ReplyKind::Context, r#"{"additionalContext":"$text"}"#),
    ReplyFormat::json(ReplyKind::Allow, r#"{"permissionDecision":"allow","permissionDecisionReason":"$text"}"#)
        .on(&[PreToolUse]),
    ReplyFormat::json(ReplyKind::Ask, r#"{"permissionDecision":"ask","permissionDecisionReason":"$text"}"#)
        .on(&[PreToolUse]),
    ReplyFormat::json(ReplyKind::Block, r#"{"permissionDecision":"deny","permissionDecisionReason":"$text"}"#)
        .on(&[PreToolUse]),
    ReplyFormat::BLOCK.on(&[UserPromptSubmit, Stop, SubagentStop]),
    ReplyFormat::exit(ReplyKind::Block, 1, 255).on(&[PreToolUse]).read_only(),
    ReplyFormat::json(ReplyKind::Rewrite, r#"{"modifiedArgs":"$input"}"#).on(&[PreToolUse]),
    ReplyFormat::json(ReplyKind::Allow, r#"{"behavior":"allow"}"#).on(&[PermissionRequest]),
    ReplyFormat::json(ReplyKind::Block, r#"{"behavior":"deny","message":"$text"}"#).on(&[PermissionRequest]),
    ReplyFormat::EXIT_2.on(&[PermissionRequest]).read_only(),
    ReplyFormat::CONTEXT.on(&[PreToolUse]).read_only(),
    ReplyFormat::ALLOW_TOOL.read_only(),
    ReplyFormat::ASK_TOOL.read_only(),
    ReplyFormat::DENY_TOOL.read_only(),
    ReplyFormat::REWRITE_TOOL.read_only(),
];

const CODEC: Codec = Codec {
    event_key: None,
    fields: &[
        ("sessionId", "session_id"),
        ("transcriptPath", "transcript_path"),
        ("toolName", "tool_name"),
        ("toolArgs", "tool_input"),
        ("toolInput", "tool_input"),
        ("toolResult", "tool_response"),
        ("customInstructions", "custom_instructions"),
        ("agentName", "agent_type"),
    ],
    decode: |payload, _| {
        if fields::text(payload, "source") == Some("new") {
            fields::put(payload, "source", "startup");
        }
    },
    encode: |payload, context| {
        fields::put(payload, "timestamp", context.epoch_milliseconds());
        if payload.contains_key("tool_response") {
            fields::default(payload, "tool_response.resultType", "success");
        }
    },
    tools: &[("powershell", "PowerShell"), ("glob", "Glob"), ("web_search", "WebSearch")],
    inputs: &[
        (FILE_TOOLS, "path", "file_path"),
        (&["Write"], "file_text", "content"),
        (&["Edit"], "old_str", "old_string"),
        (&["Edit"], "new_str", "new_string"),
    ],
    mcp_configs: &[
        (Scope::Project, ".mcp.json", "mcpServers"),
        (Scope::Project, ".github/mcp.json", "mcpServers"),
        (Scope::Global, "mcp-config.json", "mcpServers"),
    ],
    mcp: ("", "-"),
    output: ToolOutput::Under("textResultForLlm"),
    replies: REPLIES.split_at(REPLIES.len() - PASCAL_CASE_ONLY).0,
    variables: &[
        ("COPILOT_PROJECT_DIR", Variable::Project),
        ("CLAUDE_PROJECT_DIR", Variable::Project),
        ("COPILOT_CLI", Variable::Text("1")),
    ],
    shell: "bash",
    // The variable alone is not enough, because a Claude Code that Copilot started inherits it. Claude Code sends no
    // timestamp.
    is_caller: |payload, env| {
        (env.var("COPILOT_CLI").is_some() && payload.contains_key("timestamp")) || vs_code::has_its_transcript(payload)
    },
    other_sender: vs_code::codec_if_sender,
    is_progress_line: |line| fields::parse(line).is_ok_and(|json| fields::text(&json, "type") == Some("progress")),
    variant: |event| event.starts_with(char::is_uppercase).then_some(&PASCAL_CASE),
    notice: Some(NoticeChannel::new(NoticeOutput::JsonLine(r#"{"type":"progress","message":"$text"}"#))),
    has_unmarked_subagents: true,
    ..Codec::BASE
};

/// The protocol under a PascalCase event name: Claude Code's field and tool names, with Copilot's input keys
/// and replies.
static PASCAL_CASE: Codec = Codec {
    event_key: Some("hook_event_name"),
    fields: &[("tool_result", "tool_response")],
    // Accept the camelCase fields too. `PreToolUse` is also the shared event's name, and a program that uses the
    // library may pass that name with a payload from `preToolUse`.
    decode: |payload, event| {
        CODEC.fields.iter().for_each(|(own, common)| _ = fields::rename(payload, own, common));
        fields::unquote(payload, "tool_input");
        fields::copy(payload, "tool_response.textResultForLlm", "tool_response.stdout");
        (CODEC.decode)(payload, event);
    },
    encode: |payload, context| fields::put(payload, "timestamp", context.iso_time()),
    tools: &[
        ("Bash", "Bash"),
        ("Read", "Read"),
        ("Write", "Write"),
        ("Edit", "Edit"),
        ("Grep", "Grep"),
        ("Glob", "Glob"),
        ("WebFetch", "WebFetch"),
        ("WebSearch", "WebSearch"),
    ],
    output: ToolOutput::Under("text_result_for_llm"),
    replies: REPLIES,
    ..CODEC
};

fn validate(location: &LocationSpec, root: Node) -> Option<Rejection> {
    let version = root.get("version")?;
    // In the settings files, `version` is not the version of the hooks' format.
    let is_accepted = location.is_lenient || version.as_f64() == Some(1.0);
    (!is_accepted).then(|| Rejection::at(version, "a `version` other than 1"))
}
