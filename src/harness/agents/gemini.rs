//! Google's Gemini CLI.

use crate::edit::Quirk;
use crate::harness::agent_path::{global, home, project};
use crate::harness::events::{renamed, shared};
use crate::harness::instructions::block_in;
use crate::harness::loading::switch;
use crate::harness::location::{GLOBAL, PROJECT, read_only, writable};
use crate::harness::plugin_format::{OtherPart, PluginFormat};
use crate::harness::servers::servers_in;
use crate::harness::settings::setting;
use crate::harness::slash::PromptFormat;
use crate::harness::{
    CommandRules, DeclaredHooks, EntryRules, Evidence, FileRules, HandlerRules, HttpShape, ImportRules,
    InstructionRules, KeyMeaning, LearnedLater, LoadRules, ManagedRules, ManagedSwitch, MatchRules, MatchTarget,
    MatcherSyntax, Off, PluginRules, PluginStore, PluginSwitch, ReferenceRules, ServerRules, SettingKind, SettingRules,
    SkillRules, SlashCommands, Spec, StoreLayout, Timeout, Windows,
};
use crate::model::Event::*;
use crate::model::Need::{Context, Continue, Deny, Rewrite};
use crate::model::{Scope, ToolKind};
use crate::protocol::{
    Codec, FileGlobs, NoticeChannel, ReplyFormat, ReplyKind, Streams, ToolOutput, Variable, WorkspaceFolders, fields,
};
use crate::shell::Shell;

pub(super) static SPEC: Spec = Spec {
    name: "gemini",
    title: "Gemini CLI",
    evidence: Evidence::Live("0.72.0"),
    files: FileRules {
        folder: |env| env.path_var("GEMINI_CLI_HOME").unwrap_or_else(|| env.home().to_owned()).join(".gemini"),
        programs: &["gemini"],
        // Antigravity uses `~/.gemini` too, so the folder alone does not show that Gemini CLI is in use.
        markers: &[(Scope::Project, ".gemini"), (Scope::Global, "settings.json")],
        locations: &[
            writable(PROJECT, ".gemini/settings.json", &["hooks"]),
            writable(GLOBAL, "settings.json", &["hooks"]),
        ],
        slash_commands: Some(SlashCommands {
            folders: &[(Scope::Project, ".gemini/commands"), (Scope::Global, "commands")],
            format: PromptFormat::Toml,
            arguments: "{{args}}",
            escapes: PROMPT_ESCAPES,
        }),
        ..FileRules::BASE
    },
    servers: ServerRules {
        files: &[servers_in(project(".gemini/settings.json")), servers_in(global("settings.json"))],
        http: Some(HttpShape { url_key: "httpUrl", ..HttpShape::URL }),
        references: ReferenceRules::BRACES_OR_BARE,
        approval: Some("trust the folder when Gemini CLI asks"),
        ..ServerRules::BASE
    },
    instructions: InstructionRules {
        files: &[
            block_in(project("GEMINI.md")).renamed_by(&["context", "fileName"]),
            block_in(global("GEMINI.md")).renamed_by(&["context", "fileName"]),
        ],
        follows_imports: true,
    },
    skills: SkillRules {
        folders: &[project(".gemini/skills"), global("skills"), project(".agents/skills"), home(".agents/skills")],
        ..SkillRules::BASE
    },
    settings: SettingRules {
        files: &[project(".gemini/settings.json"), global("settings.json")],
        keys: &[
            setting("tools.allowed", SettingKind::AllowList),
            setting("tools.confirmationRequired", SettingKind::DenyList),
            setting("tools.exclude", SettingKind::DenyList),
            setting("hooksConfig.enabled", SettingKind::HookSwitch(true)),
        ],
    },
    entries: EntryRules { timeout: Timeout::milliseconds(60), ..EntryRules::BASE },
    events: &[
        shared(SessionStart).matching(MatchTarget::Values(&["startup", "resume", "clear"])).reading(&[Context]),
        shared(SessionEnd).matching(MatchTarget::Values(&["exit", "clear", "logout", "prompt_input_exit", "other"])),
        renamed("BeforeAgent", UserPromptSubmit).reading(&[Context, Deny]).failing_closed(),
        renamed("BeforeTool", PreToolUse).matching(MatchTarget::Tool).reading(&[Deny, Rewrite]).failing_closed(),
        renamed("AfterTool", PostToolUse).matching(MatchTarget::Tool).reading(&[Context]).failing_closed(),
        renamed("AfterAgent", Stop).reading(&[Continue]).failing_closed(),
        renamed("PreCompress", PreCompact).matching(MatchTarget::Values(&["manual", "auto"])),
        shared(Notification),
        shared(BeforeModel).reading(&[Deny]).failing_closed(),
        shared(AfterModel).failing_closed(),
        shared(BeforeToolSelection),
    ],
    matching: MatchRules {
        syntax: MATCHER_SYNTAX,
        mcp: |server, tool| Some(format!("mcp_{}_{}", server.unwrap_or(".*"), tool.unwrap_or(".*"))),
        ..MatchRules::BASE
    },
    tools: &[
        (ToolKind::Shell, &["run_shell_command"]),
        (ToolKind::Read, &["read_file", "read_many_files"]),
        (ToolKind::Write, &["write_file"]),
        (ToolKind::Edit, &["replace"]),
        (ToolKind::Search, &["grep_search", "glob", "list_directory"]),
        (ToolKind::Web, &["web_fetch", "google_web_search"]),
        (ToolKind::Subagent, &["invoke_agent"]),
    ],
    commands: CommandRules {
        windows: Windows::Shell(Shell::PowerShell),
        // If stdout is empty, Gemini reads stderr as the answer, so an entry always prints something.
        neutral_output: "{}",
        ..CommandRules::BASE
    },
    loading: LoadRules {
        rejects: &[Quirk::TrailingComma, Quirk::Bom, Quirk::NoValue],
        on_rejection: "will not start",
        switches: &[
            switch(Scope::Project, ".gemini/settings.json", &["hooksConfig", "enabled"], Off::When(false)),
            switch(Scope::Global, "settings.json", &["hooksConfig", "enabled"], Off::When(false)),
            switch(Scope::Project, ".gemini/settings.json", &["hooksConfig", "disabled"], Off::WhenListed),
            switch(Scope::Global, "settings.json", &["hooksConfig", "disabled"], Off::WhenListed),
        ],
        runs_repeats_once: true,
        next_step: |_| Some("restart Gemini CLI in a trusted folder"),
        handlers: HandlerRules { other_types: Some(&[]), needs_type: true, ..HandlerRules::BASE },
        plugins: Some(&PLUGINS),
        managed: Some(&MANAGED),
        ..LoadRules::BASE
    },
    codec: CODEC,
    learned_later: LearnedLater { tools: &[ToolKind::Subagent], ..LearnedLater::NOTHING },
    import: ImportRules {
        keys: &[("env", KeyMeaning::ExpandedVariables), ("sequential", KeyMeaning::Cosmetic)],
        also_reads: &[("AfterTool", &[Deny])],
        tools_with_unnamed_files: &[(
            "read_many_files",
            "can name files by a glob or a folder, which the hook gets unexpanded",
        )],
        plugin_format: Some(&PLUGIN_FORMAT),
        ..ImportRules::BASE
    },
};

const PLUGINS: PluginRules = PluginRules {
    manifests: &["gemini-extension.json"],
    declared_hooks: DeclaredHooks::Unread,
    root_variables: &["extensionPath"],
    other_variables: &["workspacePath", "pathSeparator"],
    link_file: Some(".gemini-extension-install.json"),
    stores: &[PluginStore::global(
        StoreLayout::Folders("extensions"),
        PluginSwitch::FolderRules("extensions/extension-enablement.json"),
    )],
    ..PluginRules::BASE
};

const MANAGED: ManagedRules = ManagedRules {
    folders: ["etc/gemini-cli", "Library/Application Support/GeminiCli", "ProgramData/gemini-cli"],
    locations: &[read_only(GLOBAL, "settings.json", &["hooks"])],
    path_variable: Some("GEMINI_CLI_SYSTEM_SETTINGS_PATH"),
    switches: &[ManagedSwitch::all(&["hooksConfig", "enabled"], false)],
};

/// In a prompt, Gemini runs `!{...}` in a shell, replaces `@{...}` by a file, and has no way to quote either. A
/// backslash before the brace is Markdown for the brace itself, and Gemini does not recognise the result.
pub(super) const PROMPT_ESCAPES: &[(&str, &str)] = &[
    ("{{args}}", r"{\{args}}"),
    ("!{", r"!\{"),
    ("@{", r"@\{"),
    // `$ARGUMENTS` becomes `{{args}}`, whose first brace would complete one of the two.
    ("!$ARGUMENTS", "! $ARGUMENTS"),
    ("@$ARGUMENTS", "@ $ARGUMENTS"),
];

/// A matcher for tools is a regex. Any other matcher is one exact value, so each value needs an entry of its own.
const MATCHER_SYNTAX: MatcherSyntax = MatcherSyntax {
    matches: |event, matcher, subject| match event.target {
        MatchTarget::Tool => (MatcherSyntax::REGEX.matches)(event, matcher, subject),
        _ => Some(matcher == subject),
    },
    write: |event, filter| match event.target {
        MatchTarget::Tool => (MatcherSyntax::REGEX.write)(event, filter),
        _ => filter.names.clone(),
    },
    ..MatcherSyntax::REGEX
};

const PLUGIN_FORMAT: PluginFormat = PluginFormat {
    title: "Gemini CLI extension",
    manifest: "gemini-extension.json",
    root_variable: "extensionPath",
    replacements: &[("${/}", "/"), ("${pathSeparator}", "/"), ("${workspacePath}", "{{project}}")],
    command_extension: Some("toml"),
    instructions: Some(("contextFileName", "GEMINI.md")),
    other_parts: &[
        OtherPart::new("subagent", Some("agents"), None),
        OtherPart::new("policy", Some("policies"), Some("excludeTools")),
        OtherPart::new("theme", None, Some("themes")),
        OtherPart::new("settings", None, Some("settings")),
    ],
    ..PluginFormat::BASE
};

const CODEC: Codec = Codec {
    fields: &[("prompt_response", "last_assistant_message")],
    encode: |payload, context| fields::put(payload, "timestamp", context.iso_time()),
    tools: &[("glob", "Glob"), ("list_directory", "Glob"), ("google_web_search", "WebSearch")],
    inputs: &[(&["Agent"], "agent_name", "subagent_type")],
    // The list of files that `read_many_files` takes, under its current key and its former one.
    batches: &[("include", "", "file_path"), ("paths", "", "file_path")],
    file_globs,
    mcp_configs: &[
        (Scope::Project, ".gemini/settings.json", "mcpServers"),
        (Scope::Global, "settings.json", "mcpServers"),
    ],
    mcp: ("mcp_", "_"),
    mcp_server: Some("mcp_context.server_name"),
    output: ToolOutput::Under("llmContent"),
    replies: &[
        ReplyFormat::CONTEXT,
        ReplyFormat::MESSAGE,
        ReplyFormat::plain(ReplyKind::Message).read_only(),
        ReplyFormat::DENY,
        ReplyFormat::BLOCK.read_only(),
        ReplyFormat::exit(ReplyKind::Block, 2, 255).read_only(),
        ReplyFormat::HALT,
        ReplyFormat::json(
            ReplyKind::Amend,
            r#"{"hookSpecificOutput":{"hookEventName":"$event","tool_input":"$input"}}"#,
        )
        .on(&[PreToolUse]),
    ],
    streams: Streams::One,
    variables: &[
        ("GEMINI_PROJECT_DIR", Variable::Project),
        ("GEMINI_CWD", Variable::Project),
        ("CLAUDE_PROJECT_DIR", Variable::Project),
        ("GEMINI_SESSION_ID", Variable::Field("session_id")),
    ],
    expands: &["$GEMINI_PROJECT_DIR", "$GEMINI_CWD", "$CLAUDE_PROJECT_DIR"],
    shell: "bash",
    notice: Some(NoticeChannel::SYSTEM_MESSAGE),
    has_unmarked_subagents: true,
    ..Codec::BASE
};

/// The patterns of `read_many_files`. Gemini also skips the files that git ignores, but a setting or the call can switch
/// that off, so they are not excluded here.
fn file_globs(payload: &fields::Fields) -> Option<FileGlobs> {
    const SKIPPED_FOLDERS: [&str; 5] = ["node_modules", ".git", "bower_components", ".svn", ".hg"];
    if fields::text(payload, "tool_name") != Some("Read") {
        return None;
    }
    let input = payload.get("tool_input")?;
    let strings = |key: &str| -> Vec<String> {
        let items = input[key].as_array().map(Vec::as_slice).unwrap_or_default();
        items.iter().filter_map(|item| item.as_str()).map(str::to_owned).collect()
    };
    let (include, mut exclude) = ([strings("include"), strings("paths")].concat(), strings("exclude"));
    if input.get("useDefaultExcludes").is_none_or(|is_on| is_on == true) {
        exclude.extend(SKIPPED_FOLDERS.map(|folder| format!("**/{folder}/**")));
    }
    if include.is_empty() { None } else { Some(FileGlobs { include, exclude, other_folders: &WORKSPACE_FOLDERS }) }
}

const WORKSPACE_FOLDERS: WorkspaceFolders = WorkspaceFolders {
    in_transcript: folders_in_transcript,
    settings: &[(Scope::Project, ".gemini/settings.json"), (Scope::Global, "settings.json")],
    keys: &["context", "includeDirectories"],
    variable: "GEMINI_CLI_IDE_WORKSPACE_PATH",
};

/// Gemini lists its folders in a message to the model, at the start and after `/directory add`. Only that list has
/// those from `--include-directories`.
fn folders_in_transcript(line: &str) -> Vec<String> {
    let list = || {
        let (_, rest) = line.split_once("- **Workspace Directories:**")?;
        let (escaped, _) = rest.split_once("- **Directory Structure:**")?;
        serde_json::from_str::<String>(&format!("\"{escaped}\"")).ok()
    };
    list().unwrap_or_default().lines().filter_map(|item| item.strip_prefix("  - ")).map(str::to_owned).collect()
}
