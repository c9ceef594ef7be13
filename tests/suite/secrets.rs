//! What was private stays private: in output, in the modes of files and in git.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::peers::set;
use crate::sandbox::{Output, Sandbox};

/// A value in a config that is no hook.
const IN_VALUE: &str = "sk-value-4f9a7c1e8b";
/// An argument of somebody else's hook.
const IN_COMMAND: &str = "tok-command-93d2e6b0a5";
/// A line of a file that the set ships.
const IN_FILE: &str = "pw-shipped-71c8f3d94e";
const SECRETS: [&str; 3] = [IN_VALUE, IN_COMMAND, IN_FILE];

const MANIFEST: &str = r#"
name = "mine"
files = ["token.env"]

[[hooks]]
id = "native"
event = "Stop"
command = ["test", "-f", "{{files}}/token.env"]

[[hooks]]
id = "portable"
event = "UserPromptSubmit"
protocol = "portable"
command = ["test", "-f", "{{files}}/token.env"]

[[mcp]]
name = "mine"
command = ["test", "-f", "{{files}}/token.env"]
"#;

fn write_private(sandbox: &Sandbox, path: &str, text: impl AsRef<[u8]>) {
    sandbox.write(path, text);
    #[cfg(unix)]
    fs::set_permissions(sandbox.path(path), fs::Permissions::from_mode(0o600)).unwrap();
}

fn git(sandbox: &Sandbox, args: &[&str]) -> String {
    Output::of(sandbox.command("git").args(args), b"").exits(0).stdout
}

fn claude_settings() -> serde_json::Value {
    let hook = json!({ "type": "command", "command": format!("notify --token {IN_COMMAND}") });
    json!({ "hooks": { "Stop": [{ "hooks": [hook] }] }, "env": { "ANTHROPIC_API_KEY": IN_VALUE } })
}

/// Every file that holds a secret is for its owner alone, and git ignores those in the project.
fn with_secrets() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.add_hookset();
    sandbox.program("notify", "exit 0");
    git(&sandbox, &["init", "--quiet"]);
    sandbox.write(".gitignore", ".claude/\n");
    let settings = claude_settings();
    write_private(&sandbox, ".claude/settings.json", format!("{settings:#}\n"));
    write_private(&sandbox, ".claude/settings.local.json", format!("{settings:#}\n"));
    write_private(&sandbox, "~/.claude/settings.json", settings.to_string());
    write_private(&sandbox, "~/.gemini/settings.json", format!("{{\n  // {IN_VALUE}\n  \"key\": \"{IN_VALUE}\"\n}}"));
    write_private(&sandbox, "~/.kimi-code/config.toml", format!("[providers.kimi]\napi_key = '{IN_VALUE}'"));
    write_private(&sandbox, "~/.qwen/settings.json", format!("{{\"key\": \"{IN_VALUE}\" {IN_VALUE}}}"));
    let servers = json!({ "theirs": { "command": "notify", "env": { "TOKEN": IN_VALUE } } });
    write_private(&sandbox, "~/.claude.json", format!("{:#}", json!({ "apiKey": IN_VALUE, "mcpServers": servers })));
    sandbox.write("~/mine/hookset.toml", MANIFEST);
    write_private(&sandbox, "~/mine/token.env", format!("PASSWORD={IN_FILE}\n"));
    sandbox
}

/// The files that other users can read: they may enter each folder on the way, and the file has a read bit for them.
#[cfg(unix)]
fn readable_by_others(folder: &std::path::Path) -> Vec<std::path::PathBuf> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let metadata = path.symlink_metadata().unwrap();
        if metadata.is_dir() && metadata.permissions().mode() & 0o011 != 0 {
            found.extend(readable_by_others(&path));
        } else if metadata.is_file() && metadata.permissions().mode() & 0o044 != 0 {
            found.push(path);
        }
    }
    found
}

#[track_caller]
fn assert_no_secret_on_disk(sandbox: &Sandbox, after: &str) {
    let untracked = git(sandbox, &["ls-files", "-z", "--others", "--exclude-standard"]);
    let untracked = untracked.split_terminator('\0').map(|name| sandbox.path(name));
    #[cfg(unix)] // Windows has no modes.
    let untracked = untracked.chain(readable_by_others(&sandbox.root));
    for path in untracked {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        assert!(
            !SECRETS.iter().any(|secret| text.contains(secret)),
            "after `{after}`, {} has a secret",
            path.display()
        );
    }
}

/// Runs a command line with the usual mask for new files. `needed` are the secrets that it is asked to print.
#[track_caller]
fn run_and_search(sandbox: &Sandbox, line: &str, code: i32, needed: &[&str]) {
    let script = format!("umask 022; hookset {line}");
    let payload = json!({ "session_id": "s", "cwd": sandbox.project, "prompt": "hello" }).to_string();
    let output = Output::of(sandbox.command("sh").args(["-c", &script]), payload.as_bytes());
    let printed = format!("{}{}", output.stdout, output.stderr);
    assert_eq!(output.code, Some(code), "`{line}` printed\n{printed}");
    for secret in SECRETS.iter().filter(|secret| !needed.contains(secret)) {
        assert!(!printed.contains(secret), "`{line}` printed {secret}:\n{printed}");
    }
    assert_no_secret_on_disk(sandbox, line);
}

#[test]
fn no_command_lets_a_planted_secret_out() {
    let sandbox = with_secrets();
    let mut commands_run = vec!["help".to_owned()];
    let mut run = |line: &str, code, needed: &[&str]| {
        commands_run.extend(line.split(' ').next().map(str::to_owned));
        run_and_search(&sandbox, line, code, needed);
    };
    for (scope, agents) in [("global", "claude,gemini,kimi-code"), ("local", "claude")] {
        let install = format!("install ~/mine --harness {agents}");
        for command in [&install, "disable mine", "restore", "disable mine", "enable mine"] {
            for flags in ["--dry-run", "--dry-run --json", ""] {
                run(&format!("{command} --scope {scope} {flags}"), 0, &[]);
            }
        }
        for command in ["status", "check", "check --fix", "validate ~/mine", "test ~/mine --harness claude", "backups"]
        {
            run(command, 0, &[]);
            run(&format!("{command} --json"), 0, &[]);
        }
        run("run mine --harness claude --event UserPromptSubmit", 0, &[]);
        for command in ["uninstall mine --restore --dry-run", "uninstall mine --dry-run", "uninstall mine"] {
            run(command, 0, &[]);
        }
    }
    run("install ~/mine --scope global --harness qwen --dry-run", 3, &[]);
    for scope in ["project", "local", "global"] {
        let flags = format!("--from claude --scope {scope} --name from-{scope}");
        run(&format!("import {flags}"), 0, &[IN_COMMAND]);
        run(&format!("migrate {flags} --to auggie --dry-run"), 0, &[]);
        run(&format!("migrate {flags} --to auggie"), 0, &[]);
    }
    run("restore --scope global --dry-run", 0, &[]);
    run("run from-global --harness auggie --event Stop", 0, &[]);
    run("list", 0, &[IN_COMMAND]);
    // `doctor` reports that the three migrated sets run the same command in Auggie. That command holds a secret.
    run("doctor", 1, &[]);
    run("doctor --json", 1, &[]);
    run("backups 1 ~/.claude/settings.json", 0, &SECRETS);
    for command in ["log", "log --json", "backups 1", "backups --prune", "init new", "harnesses", "schema", "man"] {
        run(command, 0, &[]);
    }
    run("completions bash", 0, &[]);

    let help = sandbox.run(&["--help"]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for command in listed.filter_map(|line| line.split_whitespace().next()) {
        assert!(commands_run.iter().any(|name| name == command), "this test does not run `{command}`");
    }
}

#[test]
fn the_copy_of_an_ignored_config_stays_out_of_git_until_the_config_is_shared() {
    let sandbox = with_secrets();
    let before = sandbox.tree();
    let migrate = ["migrate", "--from", "claude", "--to", "gemini", "--scope", "project"];
    let stages_the_token = || {
        git(&sandbox, &["add", "--all"]);
        let staged = git(&sandbox, &["diff", "--cached", "--", ".hookset", ".gemini"]);
        git(&sandbox, &["reset", "--quiet"]);
        staged.contains(IN_COMMAND)
    };
    sandbox.run(&migrate).exits(0).says("kept out of git");
    for command in [&["disable", "from-claude"][..], &["enable", "from-claude"], &["check", "--fix"], &migrate] {
        sandbox.run(command).exits(0);
        assert!(!stages_the_token(), "{command:?}");
    }
    sandbox.run(&["uninstall", "from-claude"]).exits(0);
    assert!(sandbox.tree().keys().filter(|path| !path.starts_with(".git/")).all(|path| before.contains_key(path)));

    sandbox.run(&migrate).exits(0);
    sandbox.write(".gitignore", "");
    sandbox.run(&migrate).exits(0);
    assert!(stages_the_token());
}

#[test]
fn an_ignored_config_is_not_copied_into_a_record_that_git_tracks() {
    let sandbox = with_secrets();
    let migrate = ["migrate", "--from", "claude", "--to", "gemini", "--scope", "project"];
    sandbox.write(".gitignore", "");
    sandbox.run(&migrate).exits(0);
    git(&sandbox, &["add", ".hookset"]);
    sandbox.write(".gitignore", ".claude/\n");
    let before = sandbox.tree();
    sandbox.run(&migrate).exits(2).says("git rm");
    sandbox.assert_tree(&before);
}

#[test]
fn a_preview_of_a_large_minified_config_shows_the_new_entry_and_little_else() {
    let sandbox = Sandbox::new();
    let projects: serde_json::Map<_, _> = (0..5000)
        .map(|number| (format!("/work/client-{number}"), json!({ "token": IN_VALUE, "pin": 739_184 })))
        .collect();
    sandbox.write("~/.claude/settings.json", json!({ "a": projects, "hooks": {}, "z": projects }).to_string());
    let diff =
        sandbox.install(&set("a", "echo one"), &["--harness", "claude", "--scope", "global", "--dry-run"]).stdout;
    assert!(diff.contains(r#""command":"echo one""#) && diff.len() < 1500, "{diff}");
    assert!([IN_VALUE, "739184", "client-"].iter().all(|value| !diff.contains(value)), "{diff}");
}

#[test]
fn the_preview_of_a_restore_hides_a_key_that_was_added_since() {
    let sandbox = Sandbox::new();
    sandbox.install(&set("a", "echo one"), &["--harness", "claude", "--scope", "global"]).exits(0);
    sandbox.edit("~/.claude/settings.json", "{", &format!("{{\n  \"apiKey\": \"{IN_VALUE}\","));
    let diff = sandbox.run(&["restore", "1", "--dry-run", "--force"]).exits(0).stdout;
    assert!(diff.contains("-  \"apiKey\": \"…\",") && diff.contains("echo one") && !diff.contains(IN_VALUE), "{diff}");
}
