//! Hooks outside an agent's settings: in plugins, managed files, skills, and files that no agent reads.

use serde_json::json;

use super::{CLAUDE, assert_marked, codes, findings, grouped, script};
use crate::sandbox::Sandbox;

const PLUGIN: &str = "~/.claude/plugins/cache/shop/notes/1.0.0";

fn with_claude_plugin() -> Sandbox {
    let sandbox = Sandbox::new();
    let index = json!({ "version": 2, "plugins": { "notes@shop": [{ "scope": "user", "installPath": sandbox.path(PLUGIN) }] } });
    sandbox.write("~/.claude/plugins/installed_plugins.json", index.to_string());
    sandbox.write("~/.claude/settings.json", r#"{"enabledPlugins": {"notes@shop": true}}"#);
    sandbox
}

/// For each listed hook, its plugin and what it runs.
fn listed(sandbox: &Sandbox) -> Vec<String> {
    let listing = sandbox.installer().list().unwrap();
    listing
        .results()
        .iter()
        .map(|hook| format!("{}: {}", hook.plugin().unwrap_or("-"), hook.runs().join("; ")))
        .collect()
}

#[test]
fn list_shows_the_hooks_of_enabled_plugins() {
    let sandbox = with_claude_plugin();
    sandbox.write(&format!("{PLUGIN}/hooks/hooks.json"), grouped("Stop", "echo default"));
    sandbox.write(&format!("{PLUGIN}/more.json"), grouped("Stop", "echo more"));
    sandbox.write(&format!("{PLUGIN}/../outside.json"), grouped("Stop", "echo outside"));
    let manifest = format!("{PLUGIN}/.claude-plugin/plugin.json");
    assert_eq!(listed(&sandbox), ["notes: echo default"]);
    sandbox.write(&manifest, r#"{"name": "notes", "hooks": ["./more.json", "./hooks/hooks.json", "../outside.json"]}"#);
    assert_eq!(listed(&sandbox), ["notes: echo default", "notes: echo more"]);
    sandbox.write(&manifest, grouped("Stop", "echo inline"));
    assert_eq!(listed(&sandbox), ["notes: echo default", "notes: echo inline"]);
    sandbox.run(&["list"]).exits(0).says("global  plugin notes  Stop");

    sandbox.write(".claude/settings.local.json", r#"{"enabledPlugins": {"notes@shop": false}}"#);
    assert_eq!(listed(&sandbox), [""; 0]);
}

#[test]
fn each_agents_plugins_are_found_unless_they_are_switched_off() {
    // The agents write a Windows folder as `/C:/work`.
    let below_root = |sandbox: &Sandbox| {
        let folder = sandbox.root.to_str().unwrap().trim_start_matches('/').replace('\\', "/");
        format!(r#"{{"a": {{"overrides": ["!/{folder}/*"]}}}}"#)
    };
    let sandbox = Sandbox::new();
    sandbox.write("~/.codex/config.toml", "[plugins.\"a@shop\"]\nenabled = true\n");
    sandbox.write("~/.codex/plugins/cache/shop/a/1.9.0/hooks/hooks.json", grouped("Stop", "echo old"));
    sandbox.write("~/.grok/config.toml", "plugins.enabled = ['a']\n");
    for (folder, manifest, switch_file, off) in [
        ("~/.codex/plugins/cache/shop/a/1.10.0", ".codex-plugin/plugin.json", "~/.codex/config.toml", String::new()),
        (
            "~/.claude/skills/a",
            ".claude-plugin/plugin.json",
            CLAUDE,
            r#"{"enabledPlugins": {"a@skills-dir": false}}"#.to_owned(),
        ),
        (
            "~/.copilot/installed-plugins/shop/a",
            "plugin.json",
            "~/.copilot/settings.json",
            r#"{"enabledPlugins": {"a@shop": false}}"#.to_owned(),
        ),
        (
            "~/.gemini/extensions/a",
            "gemini-extension.json",
            "~/.gemini/extensions/extension-enablement.json",
            below_root(&sandbox),
        ),
        (
            "~/.qwen/extensions/a",
            "qwen-extension.json",
            "~/.qwen/extensions/extension-enablement.json",
            below_root(&sandbox),
        ),
        ("~/.grok/plugins/a", "plugin.json", "~/.grok/config.toml", String::new()),
    ] {
        sandbox.write(&format!("{folder}/{manifest}"), r#"{"name": "a"}"#);
        sandbox.write(&format!("{folder}/hooks/hooks.json"), grouped("SessionStart", "true"));
        assert_eq!(listed(&sandbox), ["a: true"], "{folder}");
        sandbox.write(switch_file, off);
        assert_eq!(listed(&sandbox), [""; 0], "{folder}");
    }
}

#[test]
fn a_plugin_in_a_local_marketplace_is_read_where_it_is() {
    let sandbox = with_claude_plugin();
    sandbox.write(&format!("{PLUGIN}/hooks/hooks.json"), grouped("Stop", "echo cached"));
    sandbox.write(
        "shop/.claude-plugin/marketplace.json",
        r#"{"plugins": [{"name": "notes", "source": "./a"}, {"name": "off", "source": "./a"}]}"#,
    );
    sandbox.write("shop/a/hooks/hooks.json", grouped("Stop", "echo live"));
    sandbox.write(
        CLAUDE,
        r#"{"extraKnownMarketplaces": {"shop": {"source": {"source": "directory", "path": "./shop"}}}}"#,
    );
    assert_eq!(listed(&sandbox), ["notes: echo live"]);

    // A link out of the plugin is not followed.
    std::fs::rename(sandbox.path("shop/a/hooks"), sandbox.path("hooks")).unwrap();
    crate::sandbox::symlink(sandbox.path("hooks"), sandbox.path("shop/a/hooks")).unwrap();
    assert_eq!((listed(&sandbox), codes(&sandbox)), (Vec::new(), "unreadable?".to_owned()));
}

#[test]
fn list_shows_what_really_runs() {
    let sandbox = Sandbox::new();
    sandbox.write(
        CLAUDE,
        super::with_handler("Stop", json!({ "type": "command", "command": "node", "args": ["a b.js", "-x"] })),
    );
    let hook =
        |id: &str, rest: &str| format!("[[hooks]]\nid = '{id}'\nevent = 'PreToolUse'\nlane = 'safety'\n{rest}\n");
    let hooks = [
        hook("a", "command = ['echo', '{{harness}}']"),
        hook("b", "command = 'echo {{project}}/b'"),
        hook("c", "command = 'echo c'\non_failure = 'deny'"),
    ];
    sandbox
        .install(&format!("name = 'a'\nprotocol = 'portable'\n{}", hooks.concat()), &["--harness", "claude"])
        .exits(0);
    let mut lines = listed(&sandbox);
    lines.sort();
    assert_eq!(lines, ["-: echo c", "-: echo claude; echo ./b", "-: node 'a b.js' -x"]);
}

#[test]
fn a_plugins_hooks_are_judged_like_any_others() {
    let sandbox = with_claude_plugin();
    let hooks = format!("{PLUGIN}/hooks/hooks.json");
    script(&sandbox, &format!("{PLUGIN}/a.sh"), "#!/bin/sh\n");
    assert_marked(&sandbox, &hooks, "", &grouped("Stop", "${CLAUDE_PLUGIN_ROOT}/a.sh"));
    assert_marked(&sandbox, &hooks, "relative-path", &grouped("Stop", "«.→\"${CLAUDE_PLUGIN_ROOT}\"»/a.sh"));
    assert_marked(&sandbox, &hooks, "unknown-event", &grouped("«stop→Stop»", "true"));
    sandbox.write(&format!("{PLUGIN}/.mcp.json"), r#"{"mcpServers": {"db": {}}}"#);
    let own_server =
        grouped("PreToolUse", "true").replace("[{\"hooks", "[{\"matcher\": \"mcp__«→plugin_notes_»db__.*\", \"hooks");
    assert_marked(&sandbox, &hooks, "never-matches?", &own_server);

    sandbox.write(&format!("{PLUGIN}/hooks.json"), grouped("Stop", "true"));
    sandbox
        .run(&["doctor"])
        .exits(1)
        .says("(plugin notes)")
        .says("move them to ~/.claude/plugins/cache/shop/notes/1.0.0/hooks/hooks.json");
    sandbox.write(&hooks, grouped("Stop", "true"));
    sandbox.write(CLAUDE, grouped("Stop", "true"));
    assert_eq!(codes(&sandbox), "fires-twice");
    sandbox.write(CLAUDE, "{}");
    sandbox.write(&format!("{PLUGIN}/.claude-plugin/plugin.json"), r#"{"hooks": "./gone.json"}"#);
    sandbox.run(&["doctor"]).exits(1).says("names the file `gone.json`");
}

#[cfg(target_os = "linux")]
#[test]
fn managed_hooks_are_judged_and_can_switch_off_all_others() {
    let sandbox = Sandbox::new();
    let managed = "../system/etc/claude-code/managed-settings.d/a.json";
    assert_marked(&sandbox, managed, "unknown-event", &grouped("«stop→Stop»", "true"));

    sandbox
        .install("name = 'a'\n[[hooks]]\nid = 'a'\nevent = 'Stop'\ncommand = 'echo a'", &["--harness", "claude"])
        .exits(0);
    sandbox.write(managed, grouped("Stop", "true").replacen('{', r#"{"allowManagedHooksOnly": true, "#, 1));
    let listing = sandbox.run(&["list", "--json"]).exits(0).json();
    let states: Vec<_> =
        listing["results"].as_array().unwrap().iter().map(|hook| json!([hook["managed"], hook["loaded"]])).collect();
    assert_eq!(states, [json!([false, false]), json!([true, true])]);
    assert_eq!(codes(&sandbox), "switched-off");
    sandbox.run(&["check"]).exits(1).says("allowManagedHooksOnly");

    // The library reads no managed file unless it is told where they are.
    let env = hookset::Env::new(&sandbox.home, &sandbox.project);
    assert!(hookset::Installer::new(env).doctor().unwrap().results().is_empty());
}

#[test]
fn hooks_in_a_file_that_the_agent_never_reads_are_found() {
    for (path, target) in [
        (".claude/hooks.json", ".claude/settings.json"),
        (".claude/hooks/hooks.json", ".claude/settings.json"),
        ("~/.claude.json", "~/.claude/settings.json"),
        ("~/.claude/settings.local.json", "~/.claude/settings.json"),
        (".gemini/hooks.json", ".gemini/settings.json"),
        (".copilot/hooks.json", ".github/hooks/my-hooks.json"),
        (".junie/config.json", "~/.junie/config.json"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(path, grouped("Stop", "true"));
        let [finding] = &findings(&sandbox)[..] else { panic!("{path}: {:#?}", findings(&sandbox)) };
        assert_eq!((finding.path(), finding.remedy()), (&*sandbox.path(path), &*format!("move them to {target}")));
    }
    let sandbox = Sandbox::new();
    sandbox.write(".kimi-code/config.toml", "[[hooks]]\nevent = 'Stop'\ncommand = 'true'\n");
    assert_eq!(codes(&sandbox), "not-read");

    // A copy of hooks that do run is no mistake.
    let sandbox = Sandbox::new();
    [".claude/hooks.json", CLAUDE].iter().for_each(|path| sandbox.write(path, grouped("Stop", "true")));
    assert_eq!(codes(&sandbox), "");
    sandbox.write(".factory/settings.json", grouped("Stop", "true"));
    sandbox.write(".factory/hooks.json", r#"{"Stop": []}"#);
    sandbox.run(&["doctor"]).exits(1).says("[shadowed]").says("move it to .factory/hooks.json");
}

#[test]
fn hooks_in_front_matter_are_judged_at_their_own_lines() {
    let sandbox = Sandbox::new();
    let skill = "---\ndescription: é: not YAML\nhooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - type: command\n          command: \"true\"\n          once: true\nname: a\n---\nText\n";
    sandbox.write(".claude/skills/a/SKILL.md", skill.replace('\n', "\r\n"));
    sandbox.run(&["doctor"]).exits(0).says("No problems found in 1 hook.");
    sandbox.write(".claude/agents/b.md", skill.replace("Bash", "bash"));
    let [finding] = &findings(&sandbox)[..] else { panic!("{:#?}", findings(&sandbox)) };
    assert_eq!((finding.position().to_string(), finding.corrected()), ("5:7".to_owned(), Some(r#""matcher": "Bash""#)));
    assert!(finding.replacements().is_empty());
}
