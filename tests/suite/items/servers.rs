//! `[[mcp]]`.

use serde_json::{Value, json};

use super::{SERVER, codes, install, parsed, sandbox, uninstall};

const WITH_TOKEN: &str =
    "[[mcp]]\nname = 'notes'\ncommand = ['sh', 'serve']\nenv = { TOKEN = '${TOKEN}', MODE = 'x' }\n";
const REMOTE: &str =
    "[[mcp]]\nname = 'notes'\nurl = 'https://example.com/mcp'\nheaders.Authorization = 'Bearer ${TOKEN}'\n";

#[test]
fn each_agent_gets_its_own_shape_and_no_variable_is_expanded() {
    let (url, env) = ("https://example.com/mcp", json!({"MODE": "x", "TOKEN": "${TOKEN}"}));
    let headers = json!({"Authorization": "Bearer ${TOKEN}"});
    for (agent, file, pointer, stdio, http) in [
        (
            "claude",
            ".mcp.json",
            "/mcpServers/notes",
            json!({"type": "stdio", "command": "sh", "args": ["serve"], "env": env}),
            json!({"type": "http", "url": url, "headers": headers}),
        ),
        (
            "codex",
            ".codex/config.toml",
            "/mcp_servers/notes",
            json!({"command": "sh", "args": ["serve"], "env": {"MODE": "x"}, "env_vars": ["TOKEN"]}),
            json!({"url": url, "bearer_token_env_var": "TOKEN"}),
        ),
        (
            "qwen",
            ".qwen/settings.json",
            "/mcpServers/notes",
            json!({"command": "sh", "args": ["serve"], "env": env}),
            json!({"httpUrl": url, "headers": headers}),
        ),
        (
            "opencode",
            "opencode.json",
            "/mcp/notes",
            json!({"type": "local", "command": ["sh", "serve"], "environment": {"MODE": "x", "TOKEN": "{env:TOKEN}"}}),
            json!({"type": "remote", "url": url, "headers": {"Authorization": "Bearer {env:TOKEN}"}}),
        ),
        (
            "kimi-code",
            ".kimi-code/mcp.json",
            "/mcpServers/notes",
            json!({"command": "sh", "args": ["serve"], "env": {"MODE": "x"}}),
            json!({"url": url, "bearerTokenEnvVar": "TOKEN"}),
        ),
    ] {
        let mut sandbox = sandbox();
        sandbox.set_var("TOKEN", "a-secret");
        for (tables, expected) in [(WITH_TOKEN, stdio), (REMOTE, http)] {
            install(&sandbox, tables, agent).exits(0);
            assert_eq!(parsed(&sandbox, file).pointer(pointer), Some(&expected), "{agent}");
        }
    }
}

#[test]
fn a_server_that_an_agent_would_misread_is_skipped_with_the_reason() {
    for (agent, table, reason) in [
        ("codex", "command = ['sh']\nenv.A = '${B}'", "no way to write `${B}`"),
        ("gemini", "command = ['sh', 'cost: $PRICE']", "meant as text"),
        ("crush", "command = ['sh', '$(touch x)']", "meant as text"),
        ("opencode", "command = ['sh', '{file:~/.netrc}']", "meant as text"),
        ("goose", "url = 'https://example.com'", "only servers with a command"),
    ] {
        let tables = format!("[[mcp]]\nname = 'notes'\n{table}\n");
        install(&sandbox(), &tables, &format!("claude,{agent}"))
            .exits(0)
            .says("skipped MCP server `notes`")
            .says(reason);
    }
}

#[test]
fn placeholders_are_filled_in_for_the_scope() {
    let sandbox = sandbox();
    let tables =
        "files = ['usage.md']\n[[mcp]]\nname = 'notes'\ncommand = ['sh', '{{files}}/usage.md', '{{harness}}']\n";
    install(&sandbox, tables, "gemini,cursor").exits(0);
    let arguments = |file| parsed(&sandbox, file)["mcpServers"]["notes"]["args"].clone();
    assert_eq!(arguments(".gemini/settings.json"), json!(["./.hookset/tool/files/usage.md", "gemini"]));
    assert_eq!(arguments(".cursor/mcp.json")[0], "${workspaceFolder}/.hookset/tool/files/usage.md");
    install(&sandbox, tables, "gemini --scope global").exits(0);
    assert_eq!(
        std::fs::read_to_string(arguments("~/.gemini/settings.json")[0].as_str().unwrap()).unwrap(),
        "Keep notes.\n"
    );
}

#[test]
fn a_server_of_that_name_is_a_conflict_unless_it_is_identical_or_replaced() {
    let config = |server: &str| format!("{{\"mcpServers\": {{\"notes\": {server}}}}}");
    let sandbox = sandbox();
    sandbox.write(".mcp.json", config(r#"{"command": "old-notes", "args": ["mcp"], "env": {"KEY": "a-secret"}}"#));
    let before = sandbox.tree();
    let output = install(&sandbox, SERVER, "claude --force").exits(3).says(".mcp.json:1:26");
    assert!(!format!("{output:?}").contains("a-secret"));
    uninstall(&sandbox).exits(0);
    sandbox.assert_tree(&before);

    install(&sandbox, &format!("replaces = ['old-notes *']\n{SERVER}"), "claude").exits(0).says("took over");
    let expected = json!({"type": "stdio", "command": "sh", "args": ["serve-notes"], "env": {"KEY": "a-secret"}});
    assert_eq!(parsed(&sandbox, ".mcp.json")["mcpServers"]["notes"], expected);
    uninstall(&sandbox).exits(0);
    assert_eq!(sandbox.read(".mcp.json"), "{}");

    sandbox.write(".mcp.json", config(r#"{"args": ["serve-notes"], "env": {}, "command": "sh"}"#));
    let before = sandbox.tree();
    assert!(codes(&install(&sandbox, SERVER, "claude --json").exits(0)).contains(&"already-there".to_owned()));
    uninstall(&sandbox).exits(0);
    sandbox.assert_tree(&before);
}

#[test]
fn what_the_agent_adds_is_no_drift_and_outlives_an_upgrade() {
    let sandbox = sandbox();
    install(&sandbox, "[[mcp]]\nname = 'notes'\ncommand = ['sh', 'v1']\nenv.OLD = 'x'\n", "vibe").exits(0);
    sandbox.edit(".vibe/config.toml", "transport =", "disabled = true\ntransport =");
    sandbox.run(&["check"]).exits(0);
    install(&sandbox, SERVER, "vibe").exits(0);
    let expected = json!([{"name": "notes", "disabled": true, "transport": "stdio", "command": ["sh", "serve-notes"]}]);
    assert_eq!(parsed(&sandbox, ".vibe/config.toml")["mcp_servers"], expected);
}

#[test]
fn an_edited_server_stays_until_it_is_forced() {
    let sandbox = sandbox();
    let before = sandbox.tree();
    install(&sandbox, SERVER, "claude").exits(0);
    sandbox.edit(".mcp.json", "serve-notes", "serve-mine");
    install(&sandbox, SERVER, "claude").says("edited since the install");
    uninstall(&sandbox).exits(3);
    assert!(sandbox.read(".mcp.json").contains("serve-mine"));
    sandbox.run(&["uninstall", "tool", "--force"]).exits(0);
    sandbox.assert_tree(&before);
}

/// DeusData/codebase-memory-mcp#2228
#[test]
fn tables_that_come_to_lie_inside_a_toml_server_stay() {
    let sandbox = sandbox();
    sandbox.write(".codex/config.toml", "model = \"x\"\n");
    install(&sandbox, "[[mcp]]\nname = 'notes'\ncommand = ['sh']\nenv.MODE = 'x'\n", "codex").exits(0);
    let theirs = "\n[projects.\"/a\"]\ntrust_level = \"trusted\"\n";
    let rewritten = "[mcp_servers.notes]\ncommand = \"sh\"\n";
    sandbox.write(
        ".codex/config.toml",
        format!("model = \"x\"\n\n{rewritten}{theirs}\n[mcp_servers.notes.env]\nMODE = \"x\"\n"),
    );
    uninstall(&sandbox).exits(0);
    assert_eq!(sandbox.read(".codex/config.toml"), format!("model = \"x\"\n{theirs}"));
}

/// hatayama/unity-cli-loop#1930
#[test]
fn a_toml_server_is_compared_by_meaning() {
    let inline = "[mcp_servers.notes]\ncommand = 'sh'\nargs = []\nenv = { MODE = 'v1' }\n";
    let sub_table = "[mcp_servers.notes]\ncommand = \"sh\"\n\n[mcp_servers.notes.env]\nMODE = \"v1\"\n";
    for text in [inline, sub_table] {
        let (sandbox, tables) = (sandbox(), "[[mcp]]\nname = 'notes'\ncommand = ['sh']\nenv.MODE = 'v1'\n");
        install(&sandbox, tables, "codex").exits(0);
        sandbox.write(".codex/config.toml", text);
        assert_eq!(install(&sandbox, tables, "codex --json").exits(0).json()["changed"], false);
        install(&sandbox, &tables.replace("v1", "v2"), "codex").exits(0);
        assert_eq!(
            sandbox.read(".codex/config.toml").replace('\'', "\""),
            text.replace("v1", "v2").replace('\'', "\"")
        );
    }
}

#[test]
fn a_malformed_config_gets_a_snippet_that_counts_as_ours_once_pasted() {
    let sandbox = sandbox();
    for (broken, position) in [("{\"a\": 1 \"b\": 2}", ".mcp.json:1:"), ("{\"a\": 1,}", "trailing comma")] {
        sandbox.write(".mcp.json", broken);
        install(&sandbox, SERVER, "claude,gemini").exits(3).says(position).says("serve-notes");
        assert_eq!(sandbox.read(".mcp.json"), broken);
    }
    assert!(sandbox.read(".gemini/settings.json").contains("serve-notes"));
    let report = install(&sandbox, SERVER, "claude --json").exits(3).json();
    let mut pasted: Value = report["results"][0]["snippet"].as_str().unwrap().parse().unwrap();
    pasted["a"] = json!(1);
    sandbox.write(".mcp.json", pasted.to_string());
    sandbox.run(&["check"]).exits(0);
    uninstall(&sandbox).exits(0);
    assert_eq!(sandbox.read(".mcp.json"), "{\"a\":1}");
}

#[test]
fn a_comment_that_the_agent_rejects_is_kept_and_reported() {
    let sandbox = sandbox();
    sandbox.write(".mcp.json", "// mine\n{}\n");
    install(&sandbox, SERVER, "claude").exits(3).says("because of a comment");
    uninstall(&sandbox).exits(0);
    assert_eq!(sandbox.read(".mcp.json"), "// mine\n{}\n");
}

#[test]
fn a_file_that_several_agents_read_is_written_once_and_the_others_are_named() {
    let sandbox = sandbox();
    let output = install(&sandbox, SERVER, "claude,copilot").exits(0).says("other agents read this too: qwen");
    assert_eq!(super::files_with(&sandbox, "serve-notes"), [".mcp.json"], "{output:?}");
    sandbox.run(&["uninstall", "tool", "--harness", "claude"]).exits(0).says("stays for copilot");
    sandbox.run(&["check"]).exits(0);
}

#[test]
fn a_missing_program_fails_the_check() {
    let sandbox = sandbox();
    install(&sandbox, "[[mcp]]\nname = 'notes'\ncommand = ['no-such-notes']\n", "claude").exits(0);
    sandbox.run(&["check"]).exits(1).says("`no-such-notes` is missing");
}

#[test]
fn claude_codes_state_file_shows_no_value_and_keeps_every_other_byte() {
    let sandbox = sandbox();
    let history = format!("\"{}\"", "x".repeat(100)) + ",";
    let state = format!(
        "{{\"history\":[{}0],\"key\":\"a-secret\",\"mcpServers\":{{\"theirs\":{{\"url\":\"a-secret\"}}}}}}",
        history.repeat(2_000)
    );
    sandbox.write("~/.claude.json", &state);
    for scope in ["global", "local"] {
        for flags in ["--dry-run", "--dry-run --json", "--json"] {
            let output = install(&sandbox, SERVER, &format!("claude --scope {scope} {flags}")).exits(0);
            assert!(!format!("{output:?}").contains("a-secret"), "{scope} {flags}");
        }
        assert!(sandbox.read("~/.claude.json").contains("serve-notes"));
        assert_eq!(sandbox.tree().iter().filter(|(_, it)| it.as_ref().is_some_and(|it| it.len() > 100_000)).count(), 1);
        uninstall(&sandbox).exits(0);
        assert_eq!(sandbox.read("~/.claude.json"), state);
    }
}

#[test]
fn no_write_is_lost_while_claude_code_rewrites_its_state_file() {
    let sandbox = sandbox();
    sandbox.write("~/.claude.json", "{\"starts\": 0}");
    let (path, lock) = (sandbox.path("~/.claude.json"), sandbox.path("~/.claude.json.lock"));
    let writes = std::thread::scope(|scope| {
        let installs = scope.spawn(|| {
            for index in 0..4 {
                let manifest = format!("name = 'tool{index}'\n{}", SERVER.replace("'notes'", &format!("'n{index}'")));
                sandbox.install(&manifest, &["--harness", "claude", "--scope", "global"]).exits(0);
            }
        });
        let mut writes = 0;
        while !installs.is_finished() {
            if std::fs::create_dir(&lock).is_ok() {
                let mut state = parsed(&sandbox, "~/.claude.json");
                std::thread::sleep(std::time::Duration::from_millis(10));
                state["starts"] = json!(state["starts"].as_u64().unwrap() + 1);
                sandbox.write("~/next", state.to_string());
                // Windows may refuse to replace the file while hookset reads it.
                let tries = if cfg!(windows) { 10_000 } else { 1 };
                assert!((0..tries).any(|_| std::fs::rename(sandbox.path("~/next"), &path).is_ok()));
                std::fs::remove_dir(&lock).unwrap();
                writes += 1;
            }
            std::thread::sleep(std::time::Duration::from_millis(7));
        }
        writes
    });
    let state = parsed(&sandbox, "~/.claude.json");
    assert_eq!((state["starts"].as_u64(), state["mcpServers"].as_object().unwrap().len()), (Some(writes), 4));
    assert!(!lock.exists());
}

#[cfg(unix)] // Windows has no modes.
#[test]
fn a_new_global_config_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = sandbox();
    install(&sandbox, SERVER, "claude --scope global").exits(0);
    assert_eq!(sandbox.path("~/.claude.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

/// Auggie joins a server's words with spaces, and gives that line to the shell.
#[test]
#[cfg(unix)] // On Windows that shell is cmd.exe, and such words are refused.
fn a_server_in_auggie_gets_each_word_unchanged() {
    let sandbox = sandbox();
    let words = ["it's \"two\" words", "", "; touch made", "$(touch made)", "*", "~"];
    let command = json!([&["printf", "[%s]"][..], &words].concat());
    install(&sandbox, &format!("[[mcp]]\nname = 'notes'\ncommand = {command}\n"), "auggie").exits(0);

    let server = &parsed(&sandbox, ".augment/settings.json")["mcpServers"]["notes"];
    let written = std::iter::once(&server["command"]).chain(server["args"].as_array().unwrap());
    let line = written.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ");
    let output = crate::sandbox::Output::of(sandbox.command("sh").args(["-c", &line]), b"").exits(0);
    assert_eq!(output.stdout, format!("[{}]", words.join("][")));
}

#[test]
fn a_server_is_skipped_if_auggie_would_split_a_word() {
    let sandbox = sandbox();
    let installer = hookset::Installer::new(sandbox.env().with_os(hookset::Os::Windows)).dry_run(true);
    for (word, is_skipped) in [(r"C:\notes", false), ("two words", true), ("a&b", true), ("${FOLDER}", true)] {
        let text =
            format!("name = 'tool'\nharnesses = ['auggie']\n[[mcp]]\nname = 'notes'\ncommand = ['sh', '{word}']");
        let refusal = installer.install(&text.parse().unwrap()).err();
        assert_eq!(refusal.map(|error| error.to_string().contains(word)), is_skipped.then_some(true), "{word}");
    }
}

#[test]
fn no_file_is_created_that_hides_the_users_servers() {
    let sandbox = sandbox();
    sandbox.write(".github/mcp.json", r#"{"mcpServers": {"theirs": {"command": "x"}}}"#);
    install(&sandbox, SERVER, "claude,copilot").exits(3).says("from reading .github/mcp.json");
    assert_eq!(super::files_with(&sandbox, "serve-notes"), [".github/mcp.json"]);
    assert_eq!(install(&sandbox, SERVER, "claude,copilot --json").json()["changed"], false);
}

#[test]
fn an_older_installers_server_goes_without_an_install_and_returns_with_a_restore() {
    let old = r#"{"mcpServers": {"theirs": {"command": "x"}, "notes": {"type": "stdio", "command": "sh", "args": ["serve-notes"]}}}"#;
    let (sandbox, tables) = (sandbox(), format!("replaces = ['sh serve-notes*']\n{SERVER}"));
    sandbox.write(".mcp.json", old);
    install(&sandbox, &tables, "claude").exits(0).says("took over");
    sandbox.run(&["restore"]).exits(0);
    assert_eq!(sandbox.read(".mcp.json"), old);

    sandbox.write(".cursor/mcp.json", old.replace("serve-notes", "mine"));
    sandbox
        .run(&["uninstall", sandbox.root.join("hookset.toml").to_str().unwrap()])
        .exits(0)
        .says("MCP server `notes`");
    assert_eq!(sandbox.read(".mcp.json"), r#"{"mcpServers": {"theirs": {"command": "x"}}}"#);
    assert_eq!(sandbox.read(".cursor/mcp.json"), old.replace("serve-notes", "mine"));
    assert!(!sandbox.path(".hookset").exists());
}

#[test]
fn auggie_takes_a_reference_in_a_variable_but_not_in_a_header() {
    let sandbox = sandbox();
    let output = install(&sandbox, &format!("{WITH_TOKEN}{}", REMOTE.replace("notes", "remote")), "auggie --json");
    assert!(codes(&output.exits(0)).contains(&"item-skipped".to_owned()));
    let server = json!({"command": "sh", "args": ["serve"], "env": {"MODE": "x", "TOKEN": "${TOKEN}"}});
    assert_eq!(parsed(&sandbox, ".augment/settings.json")["mcpServers"], json!({ "notes": server }));
}

#[cfg(unix)]
#[test]
fn a_projects_server_finds_its_shipped_file_from_a_subfolder() {
    use crate::sandbox::Output;
    for project in [".", "packages/it's here"] {
        let sandbox = sandbox();
        Output::of(sandbox.command("git").args(["init", "-q"]), b"").exits(0);
        sandbox.write("../serve.sh", "read line; echo \"$line|$1|$#\"\n");
        sandbox.write(&format!("{project}/src/main.c"), "");
        let manifest = "name = 'tool'\nfiles = ['serve.sh']\n[[mcp]]\nname = 'notes'\ncommand = ['sh', '{{files}}/serve.sh', 'a; b']\n";
        sandbox.install(manifest, &["--harness", "claude", "--project", project]).exits(0);
        let server = parsed(&sandbox, &format!("{project}/.mcp.json"))["mcpServers"]["notes"].take();
        for folder in ["", "src"] {
            let mut command = sandbox.command(server["command"].as_str().unwrap());
            command.args(server["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
            let output = Output::of(command.current_dir(sandbox.path(project).join(folder)), b"ping\n").exits(0);
            assert_eq!(output.stdout, "ping|a; b|1\n");
        }
    }
}
