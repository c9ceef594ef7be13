//! `install FOLDER` and `import FOLDER` for plugins.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::migrate::{CLAUDE, grouped};
use crate::sandbox::{Output, Sandbox};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const SKILL: &str = "---\nname: tidy\ndescription: Tidies up.\n---\n\nRun ${CLAUDE_PLUGIN_ROOT}/scripts/tidy.sh.\n";
const GUARD: &str = r#"#!/bin/sh
echo "$1" >"$CLAUDE_PLUGIN_DATA/argument"
if grep -q force; then cat "$CLAUDE_PLUGIN_ROOT/.rules/reason" >&2; exit 2; fi
"#;

/// A sandbox with a plugin's folder outside its project and home.
struct Plugin {
    sandbox: Sandbox,
    folder: PathBuf,
}

impl Plugin {
    fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        let plugin = Self { folder: sandbox.root.join("the kit"), sandbox };
        files.iter().for_each(|(path, text)| plugin.write(path, text));
        plugin
    }

    /// A Claude Code plugin with one part of each kind, all in their usual places.
    fn complete() -> Self {
        let command = r#"${CLAUDE_PLUGIN_ROOT}/scripts/guard.sh "${CLAUDE_PLUGIN_DATA}/x""#;
        let server = json!({ "command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/server.js"] });
        Self::with(&[
            (MANIFEST, r#"{"name": "kit", "version": "1.2.0"}"#),
            (
                "hooks/hooks.json",
                &grouped("PreToolUse", "Bash", json!({ "command": command, "statusMessage": "Checking" })),
            ),
            ("scripts/guard.sh", GUARD),
            (".rules/reason", "No force."),
            ("commands/ship.md", "Ship $ARGUMENTS with ${CLAUDE_PLUGIN_ROOT}/scripts/ship.sh.\n"),
            ("commands/help.md", "Explain the kit.\n"),
            ("skills/tidy/SKILL.md", SKILL),
            ("agents/reviewer.md", "Review.\n"),
            (".mcp.json", &json!({ "mcpServers": { "notes": server } }).to_string()),
            ("server.js", ""),
        ])
    }

    fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        self.sandbox.write(self.folder.join(path).to_str().unwrap(), text);
    }

    fn run(&self, verb: &str, flags: &[&str]) -> Output {
        self.sandbox.run(&[&[verb, self.folder.to_str().unwrap()], flags].concat())
    }

    fn install(&self, agents: &str) -> Output {
        self.run("install", &["--harness", agents])
    }

    /// The imported manifest.
    fn manifest(&self) -> Value {
        toml::from_str(&self.run("import", &[]).exits(0).stdout).unwrap()
    }

    /// `kind name: result` for each part in the one agent.
    fn results(&self, agent: &str) -> Vec<String> {
        let report = self.run("install", &["--harness", agent, "--json"]).json();
        let parts = ["hooks", "items"].iter().flat_map(|key| report[key].as_array().into_iter().flatten());
        let result = |part: &Value| {
            part["targets"].as_array().unwrap().iter().find(|one| one["harness"] == agent).cloned().unwrap()
        };
        let describe = |part: &Value| {
            let (kind, name) = (part["kind"].as_str().unwrap_or("hook"), part.get("name").unwrap_or(&part["id"]));
            format!("{kind} {}: {}", name.as_str().unwrap(), result(part)["fidelity"].as_str().unwrap())
        };
        parts.map(describe).collect()
    }
}

#[test]
fn every_part_is_installed_and_reported_and_leaves_no_trace() {
    let plugin = Plugin::complete();
    let (sandbox, before) = (&plugin.sandbox, plugin.sandbox.tree());
    let output =
        plugin.install("claude,codex,gemini").exits(0).says("hook guard: exact in claude; changed in codex, gemini");
    assert!(output.stdout.lines().count() <= 40, "{}", output.stdout);
    assert!(output.stdout.contains("MCP server notes: exact in claude, codex, gemini"), "{}", output.stdout);
    let expected = [
        "hook guard: exact",
        "slash-command kit-help: changed",
        "slash-command ship: exact",
        "skill tidy: exact",
        "mcp-server notes: exact",
        "subagent reviewer: left-out",
    ];
    assert_eq!(plugin.results("claude")[..], expected);

    assert_eq!(sandbox.read(".claude/commands/ship.md"), "Ship $ARGUMENTS with .hookset/kit/files/scripts/ship.sh.\n");
    assert!(sandbox.read(".claude/skills/tidy/SKILL.md").contains("Run .hookset/kit/files/scripts/tidy.sh."));
    assert!(sandbox.read(".mcp.json").contains(".hookset/kit/files"));
    let settings = sandbox.read(CLAUDE);
    assert!(
        settings.contains("Checking") && !settings.contains("hookset run") && !settings.contains("${CLAUDE_PLUGIN")
    );
    assert_eq!(plugin.run("install", &["--json"]).exits(0).json()["changed"], false);

    plugin.run("validate", &[]).exits(0);
    plugin.run("uninstall", &[]).exits(0);
    sandbox.assert_tree(&before);
}

#[test]
fn the_imported_manifest_installs_the_same_set() {
    let plugin = Plugin::complete();
    let before = plugin.sandbox.tree();
    let text = plugin.run("import", &[]).exits(0).says("subagent `reviewer` is left out").stdout;
    plugin.sandbox.assert_tree(&before);
    plugin.install("claude,gemini").exits(0);
    plugin.write("hookset.toml", text);
    let report = plugin.run("install", &["--json"]).exits(0).json();
    assert_eq!((&report["changed"], &report["items"]), (&json!(false), &Value::Null));
}

#[test]
fn a_manifest_gives_each_part_as_a_path_a_list_or_inline() {
    let hooks = |command: &str| grouped("Stop", "", json!({ "command": command }));
    let server = |name: &str| json!({ name: { "type": "http", "url": "https://mcp.test" } });
    let names = |manifest: Value| {
        let plugin = Plugin::with(&[
            (MANIFEST, &format!("\u{feff}{manifest:#}").replace('\n', "\r\n")),
            ("a/hooks.json", &hooks("one")),
            ("b.json", &hooks("two")),
            ("a/mcp.json", &json!({ "mcpServers": server("one") }).to_string()),
            ("mcp-b.json", &server("two").to_string()),
            ("a/prompts/one.md", "One.\n"),
            ("two.md", "Two.\n"),
            ("a/more/one/SKILL.md", &SKILL.replace("tidy", "one")),
            ("two/SKILL.md", &SKILL.replace("tidy", "two")),
        ]);
        let results = plugin.results("claude");
        assert!(results.iter().all(|result| result.ends_with(": exact")), "{results:?}");
        results.join(", ").replace(": exact", "")
    };
    let paths = json!({ "hooks": "./a/hooks.json", "commands": "./a/prompts/", "skills": "./a/more", "mcpServers": "./a/mcp.json" });
    assert_eq!(names(paths), "hook one, slash-command one, skill one, mcp-server one");
    let lists = json!({ "hooks": ["./b.json", serde_json::from_str::<Value>(&hooks("three")).unwrap()], "commands": ["./two.md"], "skills": ["./two/"], "mcpServers": ["./mcp-b.json", server("three")] });
    assert_eq!(names(lists), "hook two, hook three, slash-command two, skill two, mcp-server two, mcp-server three");
    let inline = json!({
        "hooks": serde_json::from_str::<Value>(&hooks("three")).unwrap()["hooks"],
        "commands": { "three": { "content": "Three." }, "four": { "source": "./two.md" } },
        "mcpServers": server("three"),
    });
    assert_eq!(names(inline), "hook three, slash-command three, slash-command four, mcp-server three");
}

#[test]
fn a_gemini_extension_is_installed() {
    let server = json!({ "command": "node", "args": ["${extensionPath}${/}server.js"], "env": { "KEY": "$KEY" } });
    let plugin = Plugin::with(&[
        ("gemini-extension.json", &json!({ "name": "kit", "mcpServers": { "notes": server } }).to_string()),
        (
            "hooks/hooks.json",
            &grouped("BeforeTool", "run_shell_command", json!({ "command": "sh ${extensionPath}${/}a.sh" })),
        ),
        ("a.sh", ""),
        ("commands/git/fix.toml", "description = 'Fix: it'\r\nprompt = 'Fix {{args}} after !{git diff}'\r\n"),
        ("GEMINI.md", "Be brief.\n"),
    ]);
    let expected =
        ["hook a: exact", "slash-command git-fix: exact", "mcp-server notes: exact", "instructions gemini: exact"];
    assert_eq!(plugin.results("gemini"), expected);
    let command: Value = toml::from_str(&plugin.sandbox.read(".gemini/commands/git-fix.toml")).unwrap();
    assert_eq!(command, json!({ "description": "Fix: it", "prompt": "Fix {{args}} after !{git diff}" }));
    assert_eq!(plugin.manifest()["mcp"][0]["command"], json!(["node", "{{files}}/server.js"]));
    assert_eq!(plugin.manifest()["mcp"][0]["env"]["KEY"], "${KEY}");
    plugin.install("claude").exits(0).says("stays plain text");
    assert!(plugin.sandbox.read(".claude/commands/git-fix.md").ends_with("Fix $ARGUMENTS after !{git diff}"));
}

#[test]
fn a_server_that_a_set_cannot_hold_is_left_out_alone() {
    let servers = json!({
        "good": { "url": "https://mcp.test", "headers": { "X Key": "a" } , "type": "http" },
        "old": { "type": "sse", "url": "https://mcp.test" },
        "odd": { "command": 1 },
        "with.dot": { "command": "serve", "args": ["${user_config.token}"], "timeout": 5 },
    });
    let manifest = json!({ "name": "kit", "mcpServers": servers, "userConfig": { "token": { "sensitive": true } } });
    let plugin = Plugin::with(&[(MANIFEST, &manifest.to_string().replace("good", "spaced"))]);
    let expected = ["spaced: left-out", "old: left-out", "odd: left-out", "with-dot: changed"];
    assert_eq!(plugin.results("claude"), expected.map(|result| format!("mcp-server {result}")));
    assert!(plugin.sandbox.read(".mcp.json").contains("${CLAUDE_PLUGIN_OPTION_TOKEN}"));
    assert!(!plugin.sandbox.path(".hookset/kit/files").exists());
}

#[test]
fn a_guard_of_the_plugins_own_server_still_matches_its_tools() {
    let plugin = Plugin::complete();
    plugin.write("hooks/hooks.json", grouped("PreToolUse", "mcp__plugin_kit_notes__.*", json!({ "command": "guard" })));
    assert_eq!(plugin.manifest()["hooks"][0]["tools"], json!(["mcp:notes"]));
    plugin.install("claude").exits(0).says("no `plugin_` prefix");
    assert!(plugin.sandbox.read(CLAUDE).contains(r#""mcp__notes__.*""#));
}

#[test]
fn an_agent_that_has_the_plugin_enabled_is_skipped() {
    let plugin = Plugin::complete();
    let index = json!({ "version": 2, "plugins": { "kit@shop": [{ "installPath": plugin.folder }] } });
    plugin.sandbox.write("~/.claude/plugins/installed_plugins.json", index.to_string());
    plugin.sandbox.write("~/.claude/settings.json", r#"{"enabledPlugins": {"kit@shop": true}}"#);
    let before = plugin.sandbox.tree();
    plugin.install("claude").exits(0).says("Claude Code has this plugin enabled already");
    plugin.sandbox.assert_tree(&before);
    plugin.install("claude,gemini").exits(0);
    assert!(!plugin.sandbox.path(".claude").exists() && plugin.sandbox.path(".gemini/settings.json").exists());

    plugin.sandbox.edit("~/.claude/settings.json", "true", "false");
    plugin.install("claude").exits(0);
    assert!(plugin.sandbox.path(CLAUDE).exists());
}

#[test]
fn what_an_agent_lacks_or_the_user_has_already_is_left_out() {
    let plugin = Plugin::complete();
    plugin.write("commands/hinted.md", "---\r\nargument-hint: FILE\r\n---\r\nGo.\r\n");
    let has = |agent, result: &str| {
        let results = plugin.results(agent);
        assert!(results.iter().any(|own| own == result), "{agent}: {results:?}");
    };
    has("gemini", "slash-command hinted: changed");
    has("codex", "slash-command ship: left-out");
    has("kimi-code", "skill tidy: left-out");
    plugin.sandbox.write(".claude/commands/ship.md", "Mine.\n");
    plugin.sandbox.write(".claude/skills/tidy/SKILL.md", "Mine.\n");
    has("claude", "slash-command ship: left-out");
    has("claude", "skill tidy: left-out");
    plugin.install("claude").exits(3);
    assert_eq!(plugin.sandbox.read(".claude/commands/ship.md"), "Mine.\n");
}

#[test]
fn a_folder_of_several_plugins_lists_them() {
    let plugin = Plugin::with(&[
        (".claude-plugin/marketplace.json", r#"{"plugins": [{"source": "./bare"}, {"source": "../outside"}]}"#),
        ("bare/commands/a.md", "A.\n"),
        ("commands/of-the-repository.md", "B.\n"),
        ("plugins/one/.claude-plugin/plugin.json", "{}"),
        ("plugins/two/gemini-extension.json", "{}"),
    ]);
    for verb in ["install", "import"] {
        let output = plugin.run(verb, &[]).exits(2);
        assert!(output.stderr.replace('\\', "/").contains("3 plugins: bare, plugins/one, plugins/two"), "{output:?}");
    }
}

#[test]
fn a_broken_plugin_is_refused_with_the_place_and_nothing_is_written() {
    for (file, text, cause) in [
        (MANIFEST, "{\n  \"name\": ", "plugin.json:2:"),
        (MANIFEST, r#"{"hooks": "./gone.json"}"#, "`./gone.json`, which does not exist"),
        (MANIFEST, r#"{"commands": ["../other"]}"#, "not a path inside the plugin's folder"),
        (MANIFEST, r#"{"name": "日本"}"#, "no letter or digit"),
        ("hooks/hooks.json", "{,", "hooks.json:1:2"),
        (".mcp.json", "[]", "not a JSON object"),
    ] {
        let plugin = Plugin::complete();
        let before = plugin.sandbox.tree();
        plugin.write(file, text);
        plugin.install("claude").exits(2).says(cause);
        plugin.sandbox.assert_tree(&before);
    }
    let plugin = Plugin::with(&[(MANIFEST, "{}"), ("agents/reviewer.md", "Review.\n")]);
    plugin.install("claude").exits(2).says("subagent reviewer: left out in claude").says("nothing in the plugin fits");
}

#[test]
fn a_plugin_past_a_limit_is_refused() {
    let plugin = Plugin::complete();
    fs::create_dir(plugin.folder.join("node_modules")).unwrap();
    for number in 0..7 {
        fs::File::create(plugin.folder.join(format!("node_modules/{number}"))).unwrap().set_len(15 << 20).unwrap();
    }
    plugin.install("claude").exits(2).says("over the limit of 100 MiB");
    for number in 0..10_000 {
        fs::File::create(plugin.folder.join(format!("node_modules/{number}"))).unwrap();
    }
    plugin.install("claude").exits(2).says("over the limit of 10000 files");
    // Git's own files are neither copied nor counted.
    fs::rename(plugin.folder.join("node_modules"), plugin.folder.join(".git")).unwrap();
    plugin.install("claude").exits(0);
}

#[test]
fn a_new_version_upgrades_the_set_and_its_own_agent_needs_no_hookset() {
    let plugin = Plugin::complete();
    assert!(
        !plugin.run("install", &["--harness", "claude", "--scope", "global"]).exits(0).stderr.contains("hookset 0")
    );
    assert!(!plugin.sandbox.read("~/.config/hookset/kit/record.json").contains(r#""dispatcher""#));
    plugin.write("commands/ship.md", "Ship it.\n");
    fs::remove_dir_all(plugin.folder.join("skills")).unwrap();
    plugin.run("install", &["--scope", "global"]).exits(0);
    assert_eq!(plugin.sandbox.read("~/.claude/commands/ship.md"), "Ship it.\n");
    assert!(!plugin.sandbox.path("~/.claude/skills").exists());
}

#[test]
fn a_plugin_that_is_the_project_does_not_ship_its_own_install() {
    let sandbox = Sandbox::new();
    sandbox.write(MANIFEST, r#"{"name": "kit"}"#);
    sandbox.write("hooks/hooks.json", grouped("Stop", "", json!({ "command": "echo done" })));
    let install = || sandbox.run(&["install", ".", "--harness", "claude,codex", "--json"]).exits(0).json();
    assert_eq!([&install()["changed"], &install()["changed"]], [true, false]);
}

mod installed {
    use super::*;
    use crate::sandbox::symlink;

    /// Runs the first hook of `event` in a config, as its agent would.
    fn fire(sandbox: &Sandbox, config: &str, event: &str, payload: &Value) -> Output {
        let config: Value = serde_json::from_str(&sandbox.read(config)).unwrap();
        let mut shell = sandbox.command("sh");
        shell.args(["-c", config["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap()]);
        shell.envs(["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"].map(|name| (name, &sandbox.project)));
        Output::of(&mut shell, payload.to_string().as_bytes())
    }

    #[test]
    fn scripts_find_their_root_and_data_after_the_folder_is_deleted() {
        for (scope, start) in [("project", ""), ("global", "~/")] {
            let plugin = Plugin::complete();
            let sandbox = &plugin.sandbox;
            plugin.run("install", &["--harness", "claude,gemini", "--scope", scope]).exits(0);
            fs::remove_dir_all(&plugin.folder).unwrap();
            let payload = |tool| json!({ "tool_name": tool, "tool_input": { "command": "git push --force" } });

            fire(sandbox, &format!("{start}{CLAUDE}"), "PreToolUse", &payload("Bash")).exits(2).says("No force.");
            let data = sandbox.path("~/.local/share/hookset/data/kit");
            let argument = fs::read_to_string(data.join("argument")).unwrap();
            if cfg!(windows) {
                // Git's `sh` has its own spelling of the home folder.
                assert!(argument.ends_with("/home/.local/share/hookset/data/kit/x\n"), "{argument}");
            } else {
                assert_eq!(argument, format!("{}/x\n", data.display()));
            }

            // On Windows, Gemini CLI's global entry is for PowerShell.
            if cfg!(windows) && scope == "global" {
                continue;
            }
            sandbox.add_hookset();
            let config = format!("{start}.gemini/settings.json");
            let reply = fire(sandbox, &config, "BeforeTool", &payload("run_shell_command")).exits(0).json();
            assert_eq!(reply, json!({ "decision": "deny", "reason": "No force." }));
        }
    }

    #[test]
    fn the_root_is_one_word_however_a_handler_writes_it() {
        let root = "${CLAUDE_PLUGIN_ROOT}";
        for handler in [
            json!({ "command": format!("cat {root}/word") }),
            json!({ "command": format!("cat '{root}/word'") }),
            json!({ "command": "cat \"$CLAUDE_PLUGIN_ROOT/word\"" }),
            json!({ "command": format!("echo `cat \"{root}/word\"`") }),
            json!({ "command": format!("cat {root}/word"), "shell": "bash" }),
            json!({ "command": "cat", "args": [format!("{root}/word")] }),
            json!({ "command": "echo ${user_config.word}" }),
        ] {
            let manifest = r#"{"name": "kit", "userConfig": {"word": {"default": "it's"}}}"#;
            let plugin = Plugin::with(&[(MANIFEST, manifest), ("word", "it's\n")]);
            plugin.write("hooks/hooks.json", grouped("Stop", "", handler.clone()));
            plugin.install("claude").exits(0);
            assert_eq!(fire(&plugin.sandbox, CLAUDE, "Stop", &json!({})).exits(0).stdout, "it's\n", "{handler}");
        }
    }

    #[test]
    fn an_agent_plugins_server_starts_in_its_folder_with_its_data() {
        let server =
            json!({ "type": "stdio", "command": "./serve", "args": ["a b", ""], "env": { "DB": "${PLUGIN_DATA}/db" } });
        let plugin = Plugin::with(&[
            (
                "plugin.json",
                r#"{"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": "my.kit"}"#,
            ),
            ("mcp.json", &json!({ "$schema": "", "mcpServers": { "notes": server } }).to_string()),
            ("serve", "#!/bin/sh\ncat word; echo \"$#|$1\" >\"$DB\"\n"),
            ("word", "served"),
            ("skills/tidy/SKILL.md", SKILL),
        ]);
        assert_eq!(plugin.results("claude"), ["skill tidy: exact", "mcp-server notes: exact"]);
        let sandbox = &plugin.sandbox;
        let server = serde_json::from_str::<Value>(&sandbox.read(".mcp.json")).unwrap()["mcpServers"]["notes"].take();
        // Claude Code fills in this reference before it starts a server.
        let fill = |word: &Value| word.as_str().unwrap().replace("${CLAUDE_PROJECT_DIR:-.}", ".");
        let mut command = sandbox.command(server["command"].as_str().unwrap());
        command.args(server["args"].as_array().unwrap().iter().map(fill));
        command.envs(server["env"].as_object().unwrap().iter().map(|(name, value)| (name, fill(value))));
        assert_eq!(Output::of(&mut command, b"").exits(0).stdout, "served");
        assert_eq!(sandbox.read("~/.local/share/hookset/data/my-kit/db"), "2|a b\n");
    }

    #[test]
    fn nothing_from_outside_the_folder_and_no_secret_is_shipped() {
        let plugin = Plugin::complete();
        let sandbox = &plugin.sandbox;
        sandbox.write("~/private/key", "SECRET");
        for file in [".env", "scripts/.env.local", ".git/config"] {
            plugin.write(file, "SECRET");
        }
        plugin.write("node_modules/left/index.js", "left");
        for (link, target) in [
            ("scripts/key", sandbox.path("~/private/key")),
            ("private", sandbox.path("~/private")),
            ("commands/key.md", sandbox.path("~/private/key")),
            ("skills/tidy/key", sandbox.path("~/private/key")),
            ("config", ".git/config".into()),
            ("variables", ".env".into()),
            ("scripts/loop", "..".into()),
            ("broken", "nowhere".into()),
            ("lib", "node_modules/left".into()),
        ] {
            symlink(target, plugin.folder.join(link)).unwrap();
        }
        let results = plugin.results("claude");
        for part in ["file scripts/key", "file private", "file .env", "file scripts/loop", "skill tidy"] {
            assert!(results.contains(&format!("{part}: left-out")), "{part}: {results:?}");
        }
        let tree = sandbox.tree();
        let leaks = tree.iter().filter(|(_, bytes)| bytes.as_deref() == Some(b"SECRET")).map(|(path, _)| path);
        assert_eq!(leaks.collect::<Vec<_>>(), ["~/private/key"]);
        assert_eq!(sandbox.read(".hookset/kit/files/lib/index.js"), "left");
        assert_eq!(sandbox.read(".hookset/kit/files/node_modules/left/index.js"), "left");

        fs::remove_file(plugin.folder.join("hooks/hooks.json")).unwrap();
        symlink(sandbox.path("~/private/key"), plugin.folder.join("hooks/hooks.json")).unwrap();
        plugin.install("claude").exits(2).says("a link leads out of the plugin's folder");
    }
}
