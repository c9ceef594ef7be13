//! Anthropic's Claude Code. Its payloads and replies are the format that portable hooks use in every agent.

use std::path::PathBuf;

use crate::edit::{Kind, Node, Quirk};
use crate::env::Env;
use crate::harness::agent_path::{global, local, project};
use crate::harness::events::{own, shared};
use crate::harness::instructions::{also_reads, drop_in};
use crate::harness::loading::switch;
use crate::harness::location::{GLOBAL, LOCAL, PROJECT, read_only, writable};
use crate::harness::plugin_format::{OtherPart, PluginFormat};
use crate::harness::servers::servers_in;
use crate::harness::settings::setting;
use crate::harness::slash::PromptFormat;
use crate::harness::{
    CommandRules, DeclaredHooks, EntryRules, Evidence, FileRules, HandlerRules, HandlerType, HttpShape, ImportRules,
    InstructionRules, KeyMeaning, LoadRules, LocationSpec, ManagedRules, ManagedSwitch, MatchRules, MatchTarget,
    MatcherSyntax, Off, PROJECT_KEY, ParsedHandler, PluginRules, PluginStore, PluginSwitch, ReferenceRules, Rejection,
    ServerRules, SettingKind, SettingRules, SkillRules, SlashCommands, Spec, StoreLayout, StrictVersions, Timeout,
    Version, Windows,
};
use crate::model::Event::*;
use crate::model::Need::{Ask, Context, Continue, Deny, Rewrite};
use crate::model::{Scope, ToolKind};
use crate::protocol::{Codec, NoticeChannel, ReplyFormat, ReplyKind, Variable};
use crate::shell::Piece;

const TRIGGERS: MatchTarget = MatchTarget::Values(&["manual", "auto"]);
/// The events whose hooks can deny a tool. If one of their hooks is invalid, Claude Code rejects the whole file, so
/// that it never runs with a guard missing.
const GUARD_EVENTS: [&str; 3] = ["PreToolUse", "PermissionRequest", "PreSkillShellCommand"];

pub(super) static SPEC: Spec = Spec {
    name: "claude",
    title: "Claude Code",
    evidence: Evidence::Live("2.1.358"),
    files: FileRules {
        folder: |env| env.path_var("CLAUDE_CONFIG_DIR").unwrap_or_else(|| env.home().join(".claude")),
        programs: &["claude"],
        markers: &[(Scope::Project, ".claude"), (Scope::Global, "")],
        locations: &[
            writable(PROJECT, ".claude/settings.json", &["hooks"]),
            writable(LOCAL, ".claude/settings.local.json", &["hooks"]),
            writable(GLOBAL, "settings.json", &["hooks"]),
        ],
        slash_commands: Some(SlashCommands {
            folders: &[
                (Scope::Project, ".claude/commands"),
                (Scope::Local, ".claude/commands"),
                (Scope::Global, "commands"),
            ],
            format: PromptFormat::Markdown,
            arguments: "$ARGUMENTS",
            escapes: &[],
        }),
        front_matter: &[
            read_only(PROJECT, ".claude/skills/*/SKILL.md", &["hooks"]).unvalidated(),
            read_only(PROJECT, ".claude/agents/*.md", &["hooks"]).unvalidated(),
            read_only(GLOBAL, "skills/*/SKILL.md", &["hooks"]).unvalidated(),
            read_only(GLOBAL, "agents/*.md", &["hooks"]).unvalidated(),
        ],
        ..FileRules::BASE
    },
    servers: ServerRules {
        files: &[
            servers_in(project(".mcp.json")).strict(),
            servers_in(local(".claude.json").under(state_folder))
                .under(&["projects", PROJECT_KEY, "mcpServers"])
                .strict()
                .locked(),
            servers_in(global(".claude.json").under(state_folder)).strict().locked(),
        ],
        reserved_names: &["workspace", "computer-use", "claude-in-chrome"],
        stdio_members: &[("type", r#""stdio""#)],
        http: Some(HttpShape::TYPED),
        references: ReferenceRules { has_defaults: true, ..ReferenceRules::BRACES },
        approval: Some("approve the server when Claude Code asks"),
        starts_in_subfolders: true,
        ..ServerRules::BASE
    },
    instructions: InstructionRules {
        files: &[
            drop_in(project(".claude/rules")),
            also_reads(project("CLAUDE.md")),
            also_reads(project(".claude/CLAUDE.md")),
            also_reads(project("CLAUDE.local.md")),
            also_reads(project("AGENTS.md"))
                .hidden_by(&[project("CLAUDE.md"), project(".claude/CLAUDE.md"), project("CLAUDE.local.md")])
                .also_from_above(),
            drop_in(global("rules")),
            also_reads(global("CLAUDE.md")),
        ],
        follows_imports: true,
    },
    skills: SkillRules {
        folders: &[project(".claude/skills"), global("skills")],
        required_fields: &[],
        ..SkillRules::BASE
    },
    settings: SettingRules {
        files: &[local(".claude/settings.local.json"), project(".claude/settings.json"), global("settings.json")],
        keys: &[
            setting("permissions.allow", SettingKind::AllowList),
            setting("permissions.ask", SettingKind::DenyList),
            setting("permissions.deny", SettingKind::DenyList),
            setting("statusLine", SettingKind::StatusLine),
            setting("env.*", SettingKind::Variable),
            setting("disableAllHooks", SettingKind::HookSwitch(false)),
        ],
    },
    entries: EntryRules { timeout: Timeout::seconds(600), ..EntryRules::BASE },
    events: &[
        shared(SessionStart)
            .matching(MatchTarget::Values(&["startup", "resume", "clear", "compact", "fork"]))
            .reading(&[Context]),
        shared(SessionEnd)
            .matching(MatchTarget::Values(&["clear", "resume", "logout", "prompt_input_exit", "other"]))
            .default_timeout_ms(1_500)
            .longest_timeout_ms(60_000),
        shared(UserPromptSubmit).reading(&[Context, Deny]).default_timeout_ms(30_000),
        shared(PreToolUse).matching(MatchTarget::Tool).reading(&[Context, Deny, Ask, Rewrite]),
        shared(PostToolUse).matching(MatchTarget::Tool).reading(&[Context]),
        shared(PostToolUseFailure).matching(MatchTarget::Tool).reading(&[Context]),
        shared(PermissionRequest).matching(MatchTarget::Tool).reading(&[Deny]),
        shared(Stop).reading(&[Continue]),
        shared(SubagentStart).matching(MatchTarget::Name).reading(&[Context]),
        shared(SubagentStop).matching(MatchTarget::Name).reading(&[Continue]),
        shared(PreCompact).matching(TRIGGERS).reading(&[Deny]),
        shared(PostCompact).matching(TRIGGERS),
        shared(Notification).matching(MatchTarget::Name),
        own("PermissionDenied").matching(MatchTarget::Tool),
        own("PostToolBatch").reading(&[Context]),
        own("Setup").matching(MatchTarget::Name).reading(&[Context]),
        own("UserPromptExpansion").matching(MatchTarget::Name).reading(&[Context]),
        own("StopFailure").matching(MatchTarget::Name),
        own("ConfigChange").matching(MatchTarget::Name),
        own("DirectoryAdded").matching(MatchTarget::Name),
        own("FileChanged").matching(MatchTarget::Name),
        own("InstructionsLoaded").matching(MatchTarget::Name),
        own("Elicitation").matching(MatchTarget::Name),
        own("ElicitationResult").matching(MatchTarget::Name),
        own("TeammateIdle"),
        own("TaskCreated"),
        own("TaskCompleted"),
        own("WorktreeCreate").failing_closed(),
        own("WorktreeRemove"),
        own("CwdChanged"),
        own("MessageDisplay").default_timeout_ms(10_000),
        own("Interrupt").matching(MatchTarget::Other),
        own("PreModelSwitch").matching(MatchTarget::Other),
        own("PostModelSwitch").matching(MatchTarget::Other),
        own("PreSkillShellCommand").matching(MatchTarget::Other),
    ],
    matching: MatchRules { syntax: MatcherSyntax::NAMES_OR_REGEX, accepts_null: false, ..MatchRules::BASE },
    tools: &[
        (ToolKind::Shell, &["Bash", "PowerShell", "Monitor"]),
        (ToolKind::Read, &["Read"]),
        (ToolKind::Write, &["Write"]),
        (ToolKind::Edit, &["Edit", "NotebookEdit"]),
        (ToolKind::Search, &["Grep", "Glob"]),
        (ToolKind::Web, &["WebFetch", "WebSearch"]),
        (ToolKind::Subagent, &["Agent"]),
    ],
    commands: CommandRules {
        windows: Windows::PosixOrPowerShell,
        project: (Piece::Variable("CLAUDE_PROJECT_DIR"), ""),
        // VS Code, which also runs Copilot's entries.
        caller_without_variable: Some("copilot"),
        project_from_global: Some(Piece::Variable("CLAUDE_PROJECT_DIR")),
        ..CommandRules::BASE
    },
    loading: LoadRules {
        hook_variable: Some("CLAUDECODE"),
        rejects: &[Quirk::Comment, Quirk::TrailingComma],
        validate,
        strict_versions: Some(STRICT_VERSIONS),
        switches: &[
            switch(Scope::Local, ".claude/settings.local.json", &["disableAllHooks"], Off::When(true)),
            switch(Scope::Project, ".claude/settings.json", &["disableAllHooks"], Off::When(true)),
            switch(Scope::Global, "settings.json", &["disableAllHooks"], Off::When(true)),
        ],
        runs_repeats_once: true,
        next_step: |scope| (scope != Scope::Global).then_some("trust the folder when Claude Code asks"),
        handlers: HANDLERS,
        plugins: Some(&PLUGINS),
        managed: Some(&MANAGED),
        ..LoadRules::BASE
    },
    codec: CODEC,
    import: ImportRules {
        keys: &[
            ("args", KeyMeaning::ExpandedArguments),
            ("shell", KeyMeaning::Shell),
            ("if", KeyMeaning::Condition),
            ("onFailure", KeyMeaning::FailsClosed),
            ("async", KeyMeaning::Background),
            ("asyncRewake", KeyMeaning::Background),
            ("once", KeyMeaning::Cosmetic),
        ],
        aliases: &[("Task", "Agent")],
        retired_tools: &["MultiEdit", "NotebookRead", "LS"],
        lost_variables: &["CLAUDE_ENV_FILE"],
        lost_replies: &[(&["Stop", "SubagentStop"], "context alone no longer continues the turn; a block does")],
        plugin_format: Some(&PLUGIN_FORMAT),
        ..ImportRules::BASE
    },
    ..Spec::BASE
};

const HANDLERS: HandlerRules = HandlerRules {
    other_types: Some(&[
        HandlerType::new("http", &["url"]).only_if(|event| !["SessionStart", "Setup"].contains(&event)),
        HandlerType::new("mcp_tool", &["server", "tool"]),
        HandlerType::new("prompt", &["prompt"]).only_if(can_ask_model),
        HandlerType::new("agent", &["prompt"]).only_if(can_ask_model),
    ]),
    needs_type: true,
    needs_positive_timeout: true,
    choices: &[("shell", &["bash", "powershell"]), ("onFailure", &["continue", "block"])],
    blocking_key,
    front_matter_keys: &["once"],
    rule_key: Some("if"),
    starts_in_session_folder: true,
};

fn can_ask_model(event: &str) -> bool {
    !["SessionStart", "Setup", "SessionEnd", "Notification", "PreCompact", "PostCompact"].contains(&event)
}

fn blocking_key(handler: &ParsedHandler) -> Option<(&'static str, &'static str)> {
    let rule = handler.node.get("if")?.as_str()?;
    if handler.event?.target == MatchTarget::Tool {
        let joins_rules =
            rule.split(')').skip(1).any(|rest| rest.trim_start().starts_with(['|', '&', ',']) && rest.contains('('));
        joins_rules.then_some(("if", "`if` takes a single rule, so each rule needs a hook of its own"))
    } else {
        (handler.event?.target != MatchTarget::Other)
            .then_some(("if", "`if` tests a tool call, and this event has none"))
    }
}

const PLUGINS: PluginRules = PluginRules {
    manifests: &[".claude-plugin/plugin.json"],
    declared_hooks: DeclaredHooks::AddToDefault,
    root_variables: &["CLAUDE_PLUGIN_ROOT"],
    other_variables: &["CLAUDE_PLUGIN_DATA"],
    runs_repeats: true,
    server_prefix: Some("plugin_{name}_"),
    stores: &[
        PluginStore::global(StoreLayout::LocalMarketplaces(&[".claude-plugin/marketplace.json"]), PLUGIN_SWITCH),
        PluginStore::global(StoreLayout::Index("plugins/installed_plugins.json"), PLUGIN_SWITCH),
        // A skill's folder that has a manifest is a plugin, and needs no install.
        PluginStore::global(StoreLayout::Folders("skills"), SKILL_PLUGIN_SWITCH),
        PluginStore {
            scope: Scope::Project,
            layout: StoreLayout::Folders(".claude/skills"),
            switch: SKILL_PLUGIN_SWITCH,
        },
    ],
    ..PluginRules::BASE
};

const PLUGIN_SWITCH: PluginSwitch = plugin_switch(&["enabledPlugins", "{id}"], false);
const SKILL_PLUGIN_SWITCH: PluginSwitch = plugin_switch(&["enabledPlugins", "{id}@skills-dir"], true);

const fn plugin_switch(at: &'static [&'static str], is_on_by_default: bool) -> PluginSwitch {
    let files = &[
        (Scope::Local, ".claude/settings.local.json"),
        (Scope::Project, ".claude/settings.json"),
        (Scope::Global, "settings.json"),
    ];
    PluginSwitch::Setting { files, at, is_on_by_default }
}

const MANAGED: ManagedRules = ManagedRules {
    folders: ["etc/claude-code", "Library/Application Support/ClaudeCode", "Program Files/ClaudeCode"],
    locations: &[
        read_only(GLOBAL, "managed-settings.json", &["hooks"]),
        read_only(GLOBAL, "managed-settings.d/*.json", &["hooks"]),
    ],
    switches: &[
        ManagedSwitch::all(&["disableAllHooks"], true),
        ManagedSwitch::only_managed(&["allowManagedHooksOnly"]),
    ],
    ..ManagedRules::BASE
};

/// The folder of `.claude.json`, which lies beside `~/.claude` unless that folder is moved.
fn state_folder(env: &Env) -> PathBuf {
    env.path_var("CLAUDE_CONFIG_DIR").unwrap_or_else(|| env.home().to_owned())
}

const STRICT_VERSIONS: StrictVersions = StrictVersions {
    before: Version(2, 1, 101),
    package: "@anthropic-ai/claude-code",
    events: &[
        (Version(1, 0, 0), &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"]),
        (Version(1, 0, 0), &["Stop", "SubagentStop", "PreCompact", "Notification"]),
        (Version(1, 0, 85), &["SessionEnd"]),
        (Version(2, 0, 43), &["SubagentStart"]),
        (Version(2, 0, 45), &["PermissionRequest"]),
        (Version(2, 1, 10), &["Setup"]),
        (Version(2, 1, 33), &["TeammateIdle", "TaskCompleted"]),
        (Version(2, 1, 49), &["ConfigChange"]),
        (Version(2, 1, 50), &["WorktreeCreate", "WorktreeRemove"]),
        (Version(2, 1, 69), &["InstructionsLoaded"]),
        (Version(2, 1, 76), &["PostCompact", "Elicitation", "ElicitationResult"]),
        (Version(2, 1, 78), &["StopFailure"]),
        (Version(2, 1, 83), &["CwdChanged", "FileChanged"]),
        (Version(2, 1, 84), &["TaskCreated"]),
        (Version(2, 1, 89), &["PermissionDenied"]),
    ],
};

const PLUGIN_FORMAT: PluginFormat = PluginFormat {
    title: "Claude Code plugin",
    manifest: ".claude-plugin/plugin.json",
    manifest_is_optional: true,
    index: Some(".claude-plugin/marketplace.json"),
    root_variable: "CLAUDE_PLUGIN_ROOT",
    data_variable: Some("CLAUDE_PLUGIN_DATA"),
    option_prefix: Some("CLAUDE_PLUGIN_OPTION_"),
    servers_file: Some(".mcp.json"),
    server_prefix: Some("plugin_{plugin}_"),
    command_extension: Some("md"),
    other_parts: &[
        OtherPart::new("subagent", Some("agents"), Some("agents")),
        OtherPart::new("output-style", Some("output-styles"), Some("outputStyles")),
        OtherPart::new("lsp-server", Some(".lsp.json"), Some("lspServers")),
        OtherPart::new("workflow", Some("workflows"), Some("workflows")),
        OtherPart::new("monitor", Some("monitors"), Some("monitors")),
        OtherPart::new("theme", Some("themes"), Some("themes")),
        OtherPart::new("program-on-path", Some("bin"), None),
        OtherPart::new("settings", Some("settings.json"), Some("settings")),
        OtherPart::new("dependency", None, Some("dependencies")),
    ],
    ..PluginFormat::BASE
};

const CODEC: Codec = Codec {
    subjects: &[
        ("Setup", "trigger"),
        ("UserPromptExpansion", "command_name"),
        ("StopFailure", "error"),
        ("ConfigChange", "source"),
        ("InstructionsLoaded", "load_reason"),
        ("Elicitation", "mcp_server_name"),
        ("ElicitationResult", "mcp_server_name"),
    ],
    replies: &[
        ReplyFormat::CONTEXT,
        // Claude Code has no `BeforeModel`. It is listed because portable hooks use these replies in every agent.
        ReplyFormat::PLAIN_CONTEXT.on(&[SessionStart, UserPromptSubmit, BeforeModel]),
        ReplyFormat::MESSAGE,
        ReplyFormat::ALLOW_TOOL,
        ReplyFormat::json(ReplyKind::Allow, r#"{"decision":"approve","reason":"$text"}"#).on(&[PreToolUse]).read_only(),
        ReplyFormat::ALLOW_PERMISSION,
        ReplyFormat::ASK_TOOL,
        ReplyFormat::DENY_TOOL,
        ReplyFormat::DENY_PERMISSION,
        ReplyFormat::BLOCK.on(&[UserPromptSubmit, PostToolUse, Stop, SubagentStop, PreCompact]),
        ReplyFormat::BLOCK.read_only(),
        ReplyFormat::EXIT_2,
        ReplyFormat::HALT,
        ReplyFormat::REWRITE_TOOL,
        ReplyFormat::json(
            ReplyKind::Rewrite,
            r#"{"hookSpecificOutput":{"hookEventName":"$event","decision":{"updatedInput":"$input"}}}"#,
        )
        .on(&[PermissionRequest]),
    ],
    variables: &[("CLAUDE_PROJECT_DIR", Variable::Project)],
    // It shows no message at a permission request. Copilot also runs these entries, and shows only a progress line.
    notice: Some(NoticeChannel {
        for_any_caller: Some(r#"{"type":"progress","message":"$text","systemMessage":"$text"}"#),
        ..NoticeChannel::SYSTEM_MESSAGE.except(&[PermissionRequest])
    }),
    ..Codec::BASE
};

fn validate(location: &LocationSpec, root: Node) -> Option<Rejection> {
    if let Some(misplaced) =
        root.members().filter(|(key, _)| key != "hooks").find_map(|(key, node)| find_guard_hooks(&key, node))
    {
        return Some(Rejection::at(misplaced, "hooks outside the `hooks` key"));
    }
    SPEC.first_invalid_handler(root, location.keys, guard_problem).or_else(|| {
        let mut groups = GUARD_EVENTS.iter().filter_map(|event| root.get("hooks")?.get(event)).flat_map(Node::items);
        let matcher = groups.find_map(|group| group.get("matcher").filter(|matcher| matcher.kind() != Kind::String))?;
        Some(Rejection::at(matcher, "a permission hook whose matcher is not a string"))
    })
}

fn guard_problem(handler: &ParsedHandler) -> Option<&'static str> {
    let has_command = handler.node.get("command").is_some_and(|command| command.kind() == Kind::String);
    if !GUARD_EVENTS.contains(&&*handler.key) {
        None
    } else if handler.group.is_none() {
        Some("a permission hook that is in no group")
    } else if !handler.has_type(&["command", "prompt", "agent", "http", "mcp_tool"]) {
        Some("a permission hook with no known `type`")
    } else if handler.has_type(&["command"]) && !has_command {
        Some("a permission hook with no `command`")
    } else if handler.has_invalid_timeout(|seconds| seconds > 0.0) {
        Some("a permission hook whose timeout is not a number above 0")
    } else {
        None
    }
}

/// Finds hooks for one of the [`GUARD_EVENTS`] at any depth. They end up outside `hooks` when people move them under a
/// key such as `_disabled`, or forget the `hooks` key.
fn find_guard_hooks<'d>(key: &str, node: Node<'d>) -> Option<Node<'d>> {
    if GUARD_EVENTS.contains(&key) && node.items().next().is_some() {
        return Some(node);
    }
    node.members().find_map(|(key, inner)| find_guard_hooks(&key, inner))
}
