//! Goose. It loads hooks only from plugins, so each set becomes a plugin: a folder with a manifest and a `hooks.json`.

use std::path::PathBuf;

use serde_json::json;

use crate::edit::Node;
use crate::env::Env;
use crate::harness::agent_path::{global, home, project};
use crate::harness::events::{own, shared};
use crate::harness::instructions::block_in;
use crate::harness::loading::{is_whole, switch};
use crate::harness::location::{GLOBAL, PROJECT, read_only, writable};
use crate::harness::servers::servers_in;
use crate::harness::{
    CommandRules, EntryRules, FileRules, FolderSwitches, GenerateInput, Generated, ImportRules, InstructionRules,
    KeyMeaning, LoadRules, LocationSpec, MatchRules, MatchTarget, Off, ReferenceRules, Rejection, ServerRules,
    SkillRules, Spec, Timeout,
};
use crate::model::Event::*;
use crate::model::Need::{Continue, Deny};
use crate::model::{Scope, ToolKind};
use crate::protocol::{Codec, FILE_TOOLS, NoticeChannel, NoticeOutput, ReplyFormat, ReplyKind, ToolOutput, fields};
use crate::shell::Piece;

pub(super) static SPEC: Spec = Spec {
    name: "goose",
    title: "Goose",
    files: FileRules {
        folder: |env| env.absolute_var("GOOSE_PATH_ROOT").unwrap_or_else(|| env.home().to_owned()),
        programs: &["goose"],
        markers: &[
            (Scope::Project, ".goosehints"),
            (Scope::Project, ".config/goose"),
            (Scope::Global, ".config/goose"),
        ],
        locations: &[
            writable(&[Scope::Project, Scope::Global], ".agents/plugins/{set}/hooks/hooks.json", &["hooks"]),
            read_only(PROJECT, ".agents/plugins/*/hooks/hooks.json", &["hooks"]),
            read_only(GLOBAL, ".agents/plugins/*/hooks/hooks.json", &["hooks"]),
        ],
        generate: Some(plugin_manifest),
        ..FileRules::BASE
    },
    servers: ServerRules {
        files: &[
            servers_in(project(".agents/plugins/{set}/.mcp.json")),
            servers_in(global(".agents/plugins/{set}/.mcp.json")),
        ],
        // A plugin's servers can only have a command.
        http: None,
        references: ReferenceRules { would_expand: |text| text.contains("${PLUGIN_ROOT}"), ..ReferenceRules::NONE },
        ..ServerRules::BASE
    },
    instructions: InstructionRules {
        files: &[
            block_in(project("AGENTS.md")),
            block_in(project(".goosehints")),
            block_in(global(".goosehints").under(config_folder)),
        ],
        ..InstructionRules::BASE
    },
    skills: SkillRules {
        folders: &[project(".agents/skills"), global("skills").under(config_folder)],
        also_reads: &[project(".claude/skills"), home(".claude/skills")],
        ..SkillRules::BASE
    },
    entries: EntryRules { timeout: Timeout::seconds(30), ..EntryRules::BASE },
    events: &[
        shared(SessionStart),
        shared(SessionEnd),
        shared(UserPromptSubmit).matching(MatchTarget::Other),
        shared(PreToolUse).matching(MatchTarget::Tool).reading(&[Deny]),
        shared(PostToolUse).matching(MatchTarget::Tool),
        shared(PostToolUseFailure).matching(MatchTarget::Tool),
        shared(Stop).reading(&[Continue]),
        own("PreToolUseResult").matching(MatchTarget::Tool),
        own("BeforeShellExecution").matching(MatchTarget::Other),
        own("AfterShellExecution").matching(MatchTarget::Other),
        own("BeforeReadFile").matching(MatchTarget::Other),
        own("AfterFileEdit").matching(MatchTarget::Other),
    ],
    matching: MatchRules {
        catch_alls: &[""],
        mcp: |server, tool| Some(format!("{}__{}", server.unwrap_or(".+"), tool.unwrap_or(".+"))),
        ..MatchRules::BASE
    },
    tools: &[(ToolKind::Shell, &["shell"]), (ToolKind::Write, &["write"]), (ToolKind::Edit, &["edit"])],
    commands: CommandRules { project: (Piece::Variable("PLUGIN_ROOT"), "/../../.."), ..CommandRules::BASE },
    loading: LoadRules {
        validate,
        switches: &[
            switch(Scope::Local, ".config/goose/settings.local.json", &["disabledPlugins"], OFF_BY_NAME),
            switch(Scope::Project, ".config/goose/settings.json", &["disabledPlugins"], OFF_BY_NAME),
            switch(Scope::Global, ".config/goose/settings.json", &["disabledPlugins"], OFF_BY_NAME),
        ],
        folder_switches: Some(FolderSwitches {
            file: |env| config_folder(env).join("config.yaml"),
            keys: ["plugins", "enabled"],
            plugins: ".agents/plugins",
        }),
        project_replaces_global: true,
        next_step: |_| Some("restart Goose"),
        ..LoadRules::BASE
    },
    codec: CODEC,
    import: ImportRules {
        keys: &[("on_failure", KeyMeaning::FailsClosed)],
        tool_events: &[
            ("BeforeShellExecution", &[ToolKind::Shell]),
            ("AfterShellExecution", &[ToolKind::Shell]),
            ("BeforeReadFile", &[ToolKind::Read]),
            ("AfterFileEdit", &[ToolKind::Write, ToolKind::Edit]),
        ],
        plugin_root: Some("PLUGIN_ROOT"),
        ..ImportRules::BASE
    },
    ..Spec::BASE
};

const OFF_BY_NAME: Off = Off::WhenListedUnlessIn("enabledPlugins");

fn config_folder(env: &Env) -> PathBuf {
    match (env.absolute_var("GOOSE_PATH_ROOT"), env.absolute_var("APPDATA")) {
        (Some(root), _) => root.join("config"),
        (None, Some(roaming)) => roaming.join("Block/goose/config"),
        (None, None) => env.config_home().join("goose"),
    }
}

const CODEC: Codec = Codec {
    event_key: Some("event"),
    fields: &[
        ("working_dir", "cwd"),
        ("message", "prompt"),
        ("tool_call_id", "tool_use_id"),
        ("tool_output", "tool_response"),
    ],
    decode: |payload, event| {
        if event == "SessionStart" {
            fields::default(payload, "source", "startup");
        }
    },
    // Goose does not tell a `Stop` hook that the turn has already been continued.
    encode: |payload, _| _ = fields::take(payload, "stop_hook_active"),
    special_cases: &[
        ("BeforeShellExecution", PreToolUse),
        ("AfterShellExecution", PostToolUse),
        ("BeforeReadFile", PreToolUse),
        ("AfterFileEdit", PostToolUse),
    ],
    subjects: &[
        ("BeforeShellExecution", "tool_input.command"),
        ("AfterShellExecution", "tool_input.command"),
        ("BeforeReadFile", "matcher_context"),
        ("AfterFileEdit", "matcher_context"),
    ],
    inputs: &[
        (FILE_TOOLS, "path", "file_path"),
        (&["Edit"], "before", "old_string"),
        (&["Edit"], "after", "new_string"),
    ],
    mcp: ("", "__"),
    output: ToolOutput::Text,
    // Goose takes any other output, even `{}`, for a failure of the hook.
    replies: &[
        ReplyFormat::json(ReplyKind::Message, r#"{"banner":"$text"}"#).on(&[SessionStart]),
        ReplyFormat::BLOCK.on(&[PreToolUse, Stop]),
        ReplyFormat::EXIT_2.on(&[PreToolUse, Stop]),
    ],
    misreads_empty_object: &[PreToolUse, Stop],
    notice: Some(NoticeChannel::new(NoticeOutput::Json(r#"{"banner":"$text"}"#)).on(&[SessionStart])),
    has_unmarked_subagents: true,
    ..Codec::BASE
};

/// The `plugin.json` that makes the set's folder a plugin.
fn plugin_manifest(input: &GenerateInput) -> Result<Vec<Generated>, String> {
    let version = input.version.unwrap_or("0.0.0");
    let manifest = json!({ "name": input.set, "version": version, "description": format!("Hooks of {}", input.set) });
    let file = format!(".agents/plugins/{}/plugin.json", input.set);
    Ok(vec![Generated { file, text: format!("{manifest:#}\n"), executable: false }])
}

fn validate(location: &LocationSpec, root: Node) -> Option<Rejection> {
    SPEC.first_invalid_handler(root, location.keys, |handler| {
        (handler.is_well_formed && handler.has_invalid_timeout(is_whole))
            .then_some("a timeout that is not a whole number")
    })
}
