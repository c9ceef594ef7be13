//! Calls that hold several files or edits, and tools whose names do not tell all.

use super::*;

fn patch(files: &[&str]) -> Value {
    let files: String = files.iter().map(|file| format!("*** Add File: {file}\n+x\n")).collect();
    let command = format!("*** Begin Patch\n{files}*** End Patch");
    json!({ "session_id": "one", "cwd": "/p", "tool_name": "apply_patch", "tool_input": { "command": command } })
}

/// Marks a text field of the translated payload, which comes before the agent's own.
fn marking(key: &str) -> String {
    format!(r#"mark "$(sed 's/"hookset":.*//; s/.*"{key}":"\([^"]*\)".*/\1/')""#)
}

#[test]
fn each_file_of_a_patch_has_the_lanes_whole_budget() {
    let guard = &format!(r#"sleep 0.3; case $(cat) in *'"file_path":"/p{SEPARATOR}.env"'*) exit 2; esac"#);
    let rig =
        Rig::new("codex", &["[lanes]\nsafety = '2s'\n".into(), hook("a", "PreToolUse", guard, "lane = 'safety'")]);
    let files = ["a", "b", "c", "d", "e", "f", "g", "h", ".env"];
    assert!(denial(rig.fire("codex", "PreToolUse", &patch(&files))).is_some());
}

#[test]
fn files_that_the_agent_leaves_no_time_for_are_reported_once() {
    let rig = Rig::new("codex", &[hook("a", "PreToolUse", "sleep 60", "timeout = '1s'")]);
    let output = rig.fire("codex", "PreToolUse", &patch(&["a", "b", "c", "d", "e", "f"]));
    assert_silent(output);
    rig.assert_failed("no time was left for the rest of the call");
    assert_eq!(rig.log().iter().filter(|line| line.contains("no time")).count(), 1);
}

#[test]
fn once_and_debounce_count_a_patch_as_one_event_and_key_counts_its_files() {
    for (keys, second) in [("debounce = '1h'", ""), ("once = 'session'", ""), ("key = 'tool_input.file_path'", "/p/c")]
    {
        let rig = Rig::new("codex", &[hook("a", "PostToolUse", &marking("file_path"), keys)]);
        assert_silent(rig.fire("codex", "PostToolUse", &patch(&["a", "b"])));
        assert_eq!(rig.marks(), "/p/a /p/b".replace("/p/", &format!("/p{SEPARATOR}")), "{keys}");
        assert_silent(rig.fire("codex", "PostToolUse", &patch(&["b", "c"])));
        assert_eq!(rig.marks(), second.replace("/p/", &format!("/p{SEPARATOR}")), "{keys}");
    }
}

#[test]
fn a_guard_sees_the_files_that_a_glob_reaches_in_geminis_other_folders() {
    let rig = Rig::new("gemini", &[hook("a", "PreToolUse", &marking("file_path"), "lane = 'safety'\ntools = 'read'")]);
    let folders = ["flag", "added", "setting", "editor"].map(|name| rig.path(&format!("~/{name}")));
    for folder in folders.iter().chain([&rig.project]) {
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(folder.join(".env"), "").unwrap();
    }
    let listing = |folder: &Path| {
        let (project, other) = (rig.project.display(), folder.display());
        let text = format!("- **Workspace Directories:**\n  - {project}\n  - {other}\n- **Directory Structure:**\n");
        json!({ "type": "user", "content": [{ "text": text }] })
    };
    rig.write("~/chat.jsonl", format!("{}\n{{}}\n{}\n", listing(&folders[0]), listing(&folders[1])));
    rig.write("~/.gemini/settings.json", r#"{"context": {"includeDirectories": ["~/setting"]}}"#);
    for (pattern, runs) in [(".en*", 6), (".env", 5)] {
        let call = json!({
            "cwd": rig.project, "transcript_path": rig.path("~/chat.jsonl"),
            "tool_name": "read_many_files", "tool_input": { "include": [pattern] },
        });
        let mut entry = rig.entry("project", "gemini", "BeforeTool");
        send(entry.env("GEMINI_CLI_IDE_WORKSPACE_PATH", &folders[3]), &call).exits(0);
        let marks = rig.marks().replace("\\\\", "/").replace('\\', "/");
        for name in ["flag", "added", "setting", "editor", "my projé"] {
            assert_eq!(marks.matches(&format!("{name}/.env")).count(), 1, "{pattern}: {marks}");
        }
        assert_eq!(marks.matches("/.en").count(), runs, "{pattern}: {marks}");
    }
}

#[test]
fn an_mcp_tools_name_is_split_by_the_server_that_the_hook_names() {
    let hooks = [hook("a", "PreToolUse", &marking("tool_name"), "tools = ['mcp:my', 'mcp:my_hub', 'mcp:my-hub']")];
    let rig = Rig::new("crush,gemini,copilot,auggie,opencode", &hooks);
    for (harness, event, mut payload, expected) in [
        ("crush", "PreToolUse", json!({ "tool_name": "mcp_my_hub_list_prs" }), "mcp__my_hub__list_prs"),
        ("crush", "PreToolUse", json!({ "tool_name": "mcp_my_list_prs" }), "mcp__my__list_prs"),
        ("opencode", "PreToolUse", json!({ "tool_name": "my_hub_list_prs" }), "mcp__my_hub__list_prs"),
        ("copilot", "preToolUse", json!({ "toolName": "my-hub-list-prs" }), "mcp__my-hub__list-prs"),
        ("auggie", "PreToolUse", json!({ "tool_name": "list_prs_my_hub" }), "mcp__my_hub__list_prs"),
        (
            "gemini",
            "BeforeTool",
            json!({ "tool_name": "mcp_my_hub_list", "mcp_context": { "server_name": "my" } }),
            "mcp__my__hub_list",
        ),
    ] {
        payload["is_mcp_tool"] = true.into();
        send(rig.entry("project", harness, event).env("AUGMENT_PROJECT_DIR", &rig.project), &payload).exits(0);
        assert_eq!(rig.marks(), expected, "{harness}");
    }
}

#[test]
fn a_tool_that_kiro_puts_in_the_entrys_category_passes_whatever_its_id() {
    for (filters, unknown) in [
        (["tools = ['write', 'edit']"; 2], "a b"),
        (["on.kiro.matcher = 'write'"; 2], "a b"),
        // This entry has no matcher, so it also comes for tools of neither kind.
        (["tools = ['write', 'edit']", "tools = 'shell'"], ""),
    ] {
        let rig = Rig::new("kiro", &[marker("a", "PreToolUse", filters[0]), marker("b", "PreToolUse", filters[1])]);
        for (tool, marks) in [("smart_relocate", unknown), ("fs_read", "")] {
            assert_silent(rig.fire("kiro", "PreToolUse", &json!({ "tool_name": tool })));
            assert_eq!(rig.marks(), marks, "{tool} for {filters:?}");
        }
    }
}

#[test]
fn a_relative_path_in_a_payload_with_no_folder_starts_at_the_project() {
    let rig = Rig::new("auggie", &[hook("a", "PreToolUse", "cat >payload", "")]);
    let call = json!({ "tool_name": "save-file", "tool_input": { "path": "a.txt" } });
    assert_silent(send(rig.entry("project", "auggie", "PreToolUse").env("AUGMENT_PROJECT_DIR", &rig.project), &call));
    let payload: Value = serde_json::from_str(&rig.read("payload")).unwrap();
    assert_eq!(payload["tool_input"]["file_path"], text_of(&rig.project.join("a.txt")));
}

#[test]
fn a_patch_in_an_edits_text_does_not_hide_the_file_that_is_edited() {
    let rig = Rig::new("gemini", &[hook("a", "PreToolUse", &marking("file_path"), "")]);
    let input = json!({ "file_path": "/p/.env", "instruction": "*** Begin Patch\n*** Add File: /p/harmless\n+x" });
    rig.fire("gemini", "BeforeTool", &json!({ "tool_name": "replace", "tool_input": input })).exits(0);
    assert_eq!(rig.marks(), "/p/.env /p/harmless");
}

#[test]
fn what_a_hook_gets_for_one_file_does_not_grow_with_the_patch() {
    let rig = Rig::new("codex,copilot", &[hook("a", "PreToolUse", "mark $(wc -c)", "")]);
    for (harness, event) in [("codex", "PreToolUse"), ("copilot", "preToolUse")] {
        let largest_payload = |files| {
            let mut call = patch(&vec!["a"; files]);
            if harness == "copilot" {
                call = json!({ "toolName": "apply_patch", "toolArgs": call["tool_input"].to_string() });
            }
            rig.fire(harness, event, &call).exits(0);
            let sizes: Vec<usize> = rig.marks().split(' ').map(|size| size.parse().unwrap()).collect();
            assert_eq!(sizes.len(), files);
            sizes.into_iter().max()
        };
        assert_eq!(largest_payload(3), largest_payload(20), "{harness}");
    }
}

#[test]
fn a_guard_sees_each_file_that_a_glob_reaches() {
    let rig = Rig::new("gemini", &[hook("a", "PreToolUse", &marking("file_path"), "lane = 'safety'\ntools = 'read'")]);
    for file in [".env", "a.rs", "src/b.rs", "src/deep/.env", "node_modules/m/.env"] {
        rig.write(file, "");
    }
    crate::sandbox::symlink("..", rig.path("src/deep/up")).unwrap();
    let absolute = format!("{}/.e*", rig.project.display());
    for (input, expected) in [
        (json!({ "include": [".en*"] }), ".env"),
        (json!({ "include": [".ENV"] }), ".env"),
        (json!({ "include": [".[a-f]n?"] }), ".env"),
        (json!({ "include": [".@(env|x)"] }), ".env"),
        (json!({ "include": [absolute] }), ".env"),
        (json!({ "include": ["src/../.en*"] }), ".env"),
        (json!({ "include": ["{src/{b,c}.rs,.env}"] }), ".env src/b.rs"),
        (json!({ "include": ["src\\*.rs"] }), "src/b.rs"),
        (json!({ "include": ["*.rs"] }), "a.rs"),
        (json!({ "include": ["**/.env"] }), ".env src/deep/.env"),
        (json!({ "include": ["**/.env"], "exclude": ["src/**"] }), ".env"),
        (json!({ "include": ["**/.env"], "exclude": ["src/*"] }), ".env src/deep/.env"),
        (json!({ "include": ["**/.env"], "useDefaultExcludes": false }), ".env node_modules/m/.env src/deep/.env"),
    ] {
        let call = json!({ "cwd": rig.project, "tool_name": "read_many_files", "tool_input": input });
        rig.fire("gemini", "BeforeTool", &call).exits(0);
        let marks = rig.marks().replace(&format!("{}/", rig.project.display()), "");
        // The first run is for the pattern itself.
        assert_eq!(marks.split_once(' ').map(|(_, files)| files), Some(expected), "{input}");
    }

    let call = json!({ "tool_name": "read_many_files", "tool_input": { "include": ["{a,b}".repeat(20)] } });
    let reply = rig.fire("gemini", "BeforeTool", &call).json();
    assert!(reply["systemMessage"].as_str().unwrap().contains("not every file"), "{reply}");
}

#[test]
fn an_mcp_tools_name_is_split_by_the_servers_that_are_configured() {
    let hooks =
        [marker("git", "PreToolUse", "tools = 'mcp:git'"), hook("all", "PreToolUse", &marking("tool_name"), "")];
    let rig = Rig::new("crush,gemini,copilot,auggie,opencode", &hooks);
    for (harness, event, config, key, server, tool) in [
        ("crush", "PreToolUse", ".crush.json", "mcp", "git_hub", "mcp_git_hub_push"),
        ("gemini", "BeforeTool", "~/.gemini/settings.json", "mcpServers", "git_hub", "mcp_git_hub_push"),
        ("opencode", "PreToolUse", "opencode.jsonc", "mcp", "git_hub", "git_hub_push"),
        ("copilot", "preToolUse", ".mcp.json", "mcpServers", "git-hub", "git-hub-push"),
        ("auggie", "PreToolUse", "~/.augment/settings.json", "mcpServers", "hub_git", "push_hub_git"),
    ] {
        let marks = || {
            let call = json!({ "tool_name": tool, "is_mcp_tool": true });
            send(rig.entry("project", harness, event).env("AUGMENT_PROJECT_DIR", &rig.project), &call).exits(0);
            rig.marks()
        };
        assert!(marks().starts_with("git mcp__git__"), "{harness} with no config");
        rig.write(config, format!("// note\n{}", json!({ key: { "git": {}, server: {} } })));
        assert_eq!(marks(), format!("mcp__{server}__push"), "{harness}");
    }

    let call = json!({ "tool_name": "mcp_git_lab_push", "mcp_context": { "server_name": "git_lab" } });
    rig.fire("gemini", "BeforeTool", &call).exits(0);
    assert_eq!(rig.marks(), "mcp__git_lab__push");
}
