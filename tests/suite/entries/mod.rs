//! The shell text of installed entries, started as each agent starts it.
#![cfg(unix)] // The subject is the text for `sh`, and PowerShell as a Unix program.

mod compatibility;
mod failures;
mod guards;
mod guests;
mod notes;
mod powershell;
mod stale;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::{HOOKSET, Output, Sandbox};

const SCOPES: [&str; 3] = ["project", "local", "global"];
const REASON: &str = "refused by the script";

/// A set `s` whose one guard runs the shipped `guard.sh`. `keys` are further keys of that hook.
fn guard_set(keys: &str) -> String {
    format!(
        "name = 's'\nprotocol = 'portable'\nfiles = ['guard.sh']\n[[hooks]]\nid = 'g'\nevent = 'PreToolUse'\n\
         lane = 'safety'\ncommand = ['sh', '{{{{files}}}}/guard.sh']\n{keys}"
    )
}

/// The same hook as a native one.
fn native_set(keys: &str) -> String {
    guard_set(keys).replace("protocol = 'portable'\n", "").replace("lane = 'safety'\n", "")
}

/// A sandbox with `hookset` on `PATH`, and a `guard.sh` to ship that refuses every call to `ls`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.add_hookset();
    let script = format!("grep -q '\"ls' || exit 0\necho '{REASON}' >&2\nexit 2\n");
    std::fs::write(sandbox.root.join("guard.sh"), script).unwrap();
    sandbox
}

fn runner(sandbox: &Sandbox) -> PathBuf {
    sandbox.bin.join("hookset")
}

fn remove_runner(sandbox: &Sandbox) {
    std::fs::remove_file(runner(sandbox)).unwrap();
}

/// Installs the set `s`, and returns its entries for shell commands.
fn install(sandbox: &Sandbox, manifest: &str, scope: &str, harnesses: &str) -> Vec<Entry> {
    sandbox.install(manifest, &["--scope", scope, "--harness", harnesses]).exits(0);
    entries(sandbox, "s", scope).into_iter().filter(Entry::sees_shell_commands).collect()
}

/// An installed entry, which a running agent may keep after it has left the config.
#[derive(Clone, Debug)]
struct Entry {
    set: String,
    scope: String,
    harness: String,
    event: String,
    matcher: Value,
    handler: Value,
}

/// Every entry that a set's record lists, and the text of each of Cline's scripts.
fn entries(sandbox: &Sandbox, set: &str, scope: &str) -> Vec<Entry> {
    let (records, scripts) = match scope {
        "project" => (".hookset", ".clinerules/hooks"),
        "local" => (".hookset/.local", ""),
        _ => ("~/.config/hookset", "~/Documents/Cline/Hooks"),
    };
    let record: Value = sandbox.read(&format!("{records}/{set}/record.json")).parse().unwrap();
    let mut found = Vec::new();
    for install in record["installs"].as_array().unwrap() {
        let harness = install["harness"].as_str().unwrap();
        let entry = |event: &str, matcher: &Value, handler: &Value| Entry {
            set: set.to_owned(),
            scope: scope.to_owned(),
            harness: harness.to_owned(),
            event: event.to_owned(),
            matcher: matcher.clone(),
            handler: handler.get("action").unwrap_or(handler).clone(),
        };
        for listed in install["entries"].as_array().into_iter().flatten() {
            found.push(entry(listed["event"].as_str().unwrap(), &listed["matcher"], &listed["handler"]));
        }
        if harness == "cline" {
            for file in install["files"].as_object().into_iter().flat_map(|files| files.keys()) {
                let event = file.rsplit('/').next().unwrap();
                found.push(entry(
                    event,
                    &Value::Null,
                    &json!({ "command": sandbox.read(&format!("{scripts}/{event}")) }),
                ));
            }
        }
    }
    assert!(!found.is_empty(), "{record}");
    found
}

impl Entry {
    fn command(&self) -> &str {
        self.handler.get("bash").unwrap_or(&self.handler["command"]).as_str().unwrap()
    }

    fn sees_shell_commands(&self) -> bool {
        ["PreToolUse", "preToolUse", "BeforeTool", "pre_run_command", "pre_tool"].contains(&&*self.event)
    }

    /// The agent's payload for the shell command `line`.
    fn payload(&self, line: &str) -> String {
        let input = json!({ "command": line });
        let tool = match &*self.harness {
            "antigravity" => {
                return json!({ "toolCall": { "name": "run_command", "args": { "CommandLine": line } } }).to_string();
            }
            "cline" => {
                return json!({ "preToolUse": { "toolName": "run_commands", "parameters": { "commands": [line] } } })
                    .to_string();
            }
            "copilot" => return json!({ "toolName": "bash", "toolArgs": input }).to_string(),
            "grok" => return json!({ "toolName": "run_terminal_command", "toolInput": input }).to_string(),
            "windsurf" | "windsurf-jetbrains" => {
                return json!({ "agent_action_name": self.event, "tool_info": { "command_line": line } }).to_string();
            }
            "auggie" => "launch-process",
            "crush" | "opencode" | "kilo" | "pi" => "bash",
            "vibe" => "file_system.bash",
            "cursor" => "Shell",
            "devin" => "exec",
            "droid" => "Execute",
            "gemini" | "qwen" => "run_shell_command",
            "goose" => "shell",
            "kiro" => "execute_bash",
            _ => "Bash",
        };
        json!({ "tool_name": tool, "tool_input": input }).to_string()
    }

    /// A shell in the folder, and with the variables, that the agent gives a hook.
    fn shell(&self, sandbox: &Sandbox, program: impl AsRef<Path>) -> Command {
        let mut command = sandbox.command(program.as_ref());
        let variable = match &*self.harness {
            "auggie" => "AUGMENT_PROJECT_DIR".to_owned(),
            "droid" => "FACTORY_PROJECT_DIR".to_owned(),
            other => format!("{}_PROJECT_DIR", other.to_uppercase()),
        };
        command.env(variable, &sandbox.project);
        // These two agents name a folder below the project, which an uninstall may have removed.
        if self.harness == "goose" {
            let plugin = sandbox.path(&format!(".agents/plugins/{}", self.set));
            std::fs::create_dir_all(&plugin).unwrap();
            command.env("PLUGIN_ROOT", plugin);
        } else if self.harness == "antigravity" && self.scope == "project" {
            std::fs::create_dir_all(sandbox.path(".agents")).unwrap();
            command.current_dir(sandbox.path(".agents"));
        }
        command
    }

    /// Runs the entry in `sh`, for the shell command `line`.
    fn fire(&self, sandbox: &Sandbox, line: &str) -> Output {
        Output::of(self.shell(sandbox, "/bin/sh").args(["-c", self.command()]), self.payload(line).as_bytes())
    }

    /// Whether the agent would refuse the call after this output.
    fn is_denial(&self, output: &Output) -> bool {
        let reply: Value = output.stdout.parse().unwrap_or_default();
        let decisions = ["/hookSpecificOutput/permissionDecision", "/permissionDecision", "/permission", "/decision"];
        let denies = |path: &&str| matches!(reply.pointer(path).and_then(Value::as_str), Some("deny" | "block"));
        match output.code {
            Some(0) => decisions.iter().any(denies) || reply["cancel"] == true,
            Some(2) => !["cline", "vibe"].contains(&&*self.harness),
            _ => ["antigravity", "copilot", "kiro"].contains(&&*self.harness),
        }
    }

    #[track_caller]
    fn assert_denies(&self, output: Output, reason: &str) {
        let says_why = output.stdout.contains(reason) || output.stderr.contains(reason);
        assert!(self.is_denial(&output) && says_why, "{self:#?}\n{output:#?}");
    }

    #[track_caller]
    fn assert_neutral(&self, output: Output) {
        let neutral = if ["cursor", "gemini", "qwen"].contains(&&*self.harness) { "{}" } else { "" };
        assert_eq!((output.code, output.stdout.trim_end(), &*output.stderr), (Some(0), neutral, ""), "{self:#?}");
    }

    #[track_caller]
    fn assert_tells(&self, output: Output, text: &str) {
        assert!(!self.is_denial(&output), "{self:#?}\n{output:#?}");
        if output.stdout.starts_with('{') {
            output.json();
        }
        output.says(text);
    }
}
