//! The dispatcher, started by the entries that `install` writes.

mod agents;
mod approvals;
mod background;
mod commands;
mod failures;
mod gates;
mod hostile;
mod joined_context;
mod lanes;
mod later_records;
mod once_only;
mod original_entries;
mod payloads;
mod replies;
mod rewrites;
mod speaks;
mod tools;

use std::ops::Deref;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::{HOOKSET, Output, Sandbox};

/// A sandbox with `hookset` on `PATH` and a portable set `s`. Its hooks may call `mark WORD`.
struct Rig(Sandbox);

impl Deref for Rig {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

/// `keys` is TOML.
fn hook(id: &str, event: &str, command: &str, keys: &str) -> String {
    format!("\n[[hooks]]\nid = \"{id}\"\nevent = \"{event}\"\ncommand = '''{command} '''\n{keys}\n")
}

/// A hook that only leaves its id as a mark.
fn marker(id: &str, event: &str, keys: &str) -> String {
    hook(id, event, &format!("mark {id}"), keys)
}

fn printing(reply: Value) -> String {
    format!("printf '%s' '{reply}'")
}

fn shell(command: &str) -> Value {
    json!({ "session_id": "one", "tool_name": "Bash", "tool_input": { "command": command } })
}

fn session(id: &str) -> Value {
    json!({ "session_id": id, "source": "startup", "stop_hook_active": false })
}

impl Rig {
    fn new(harnesses: &str, manifest: &[String]) -> Self {
        let rig = Self::empty();
        rig.add("project", harnesses, manifest);
        rig
    }

    fn empty() -> Self {
        let sandbox = Sandbox::new();
        sandbox.add_hookset();
        sandbox.program("mark", &format!("echo \"$*\" >>'{}/marks'", sandbox.root.display()));
        Self(sandbox)
    }

    fn add(&self, scope: &str, harnesses: &str, manifest: &[String]) {
        let manifest = format!("name = \"s\"\nprotocol = \"portable\"\n{}", manifest.concat());
        self.install(&manifest, &["--scope", scope, "--harness", harnesses]).exits(0);
    }

    /// The installed entry, as its agent would start it.
    fn entry(&self, scope: &str, harness: &str, event: &str) -> Command {
        let shelf = match scope {
            "project" => ".hookset",
            "local" => ".hookset/.local",
            _ => "~/.config/hookset",
        };
        let record: Value = serde_json::from_str(&self.read(&format!("{shelf}/s/record.json"))).unwrap();
        let find = |list: &Value, key: &str, name: &str| {
            list.as_array()
                .unwrap()
                .iter()
                .find(|item| item[key] == name)
                .unwrap_or_else(|| panic!("no {name} in {list}"))
                .clone()
        };
        let handler = &find(&find(&record["installs"], "harness", harness)["entries"], "event", event)["handler"];
        let line = [&handler["command"], &handler["bash"], &handler["action"]["command"]].map(Value::as_str);
        let mut command = self.entry_command(harness, scope, line.into_iter().flatten().next().unwrap());
        match harness {
            "antigravity" if scope == "project" => command.current_dir(self.path(".agents")),
            "goose" => command.env("PLUGIN_ROOT", self.path(".agents/plugins/s")),
            "droid" => command.env("FACTORY_PROJECT_DIR", &self.project),
            _ => command.env(format!("{}_PROJECT_DIR", harness.to_uppercase()), &self.project),
        };
        command
    }

    fn fire(&self, harness: &str, event: &str, payload: &Value) -> Output {
        send(&mut self.entry("project", harness, event), payload)
    }

    /// The marks since the last look, with spaces between.
    fn marks(&self) -> String {
        let path = self.root.join("marks");
        let marks = std::fs::read_to_string(&path).unwrap_or_default();
        _ = std::fs::remove_file(path);
        marks.lines().collect::<Vec<_>>().join(" ")
    }

    /// `hook outcome: detail` for each entry.
    fn log(&self) -> Vec<String> {
        let log = self.run(&["log", "--json"]).exits(0).json();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let line =
            |entry: &Value| format!("{} {}: {}", text(&entry["hook"]), text(&entry["outcome"]), text(&entry["detail"]));
        log["results"].as_array().unwrap().iter().map(line).collect()
    }

    /// Asserts that the log's last entry is a failure with this cause.
    #[track_caller]
    fn assert_failed(&self, cause: &str) {
        let last = self.log().pop().unwrap();
        assert!(last.contains("failed: ") && last.contains(cause), "no {cause:?} in {last:?}");
    }

    /// Unlike a read-only folder, this also stops root.
    fn break_state(&self) {
        _ = std::fs::remove_dir_all(&self.state);
        std::fs::write(&self.state, "").unwrap();
    }

    /// A project entry's work, in process and at a chosen time.
    fn fire_at(&self, time: &str, event: &str, payload: &Value) -> String {
        let entry = self.entry("project", "claude", event);
        let line = entry.get_args().last().unwrap().to_str().unwrap();
        let (digest, project) = (&line.rsplit("--digest ").next().unwrap()[..32], self.project.to_str().unwrap());
        let env = hookset::Env::new(&self.home, &self.project)
            .with_var("PATH", entry.get_envs().find(|(name, _)| *name == "PATH").unwrap().1.unwrap())
            .with_var("TZ", "EST5")
            .with_time(humantime::parse_rfc3339(time).unwrap());
        let args = ["s", "--harness", "claude", "--event", event, "--project", project, "--digest", digest];
        hookset::dispatch_in(&env, args, payload.to_string().as_bytes()).stdout().to_owned()
    }
}

fn send(entry: &mut Command, payload: &Value) -> Output {
    Output::of(entry, payload.to_string().as_bytes())
}

/// A path's separator as a JSON string spells it.
const SEPARATOR: &str = if cfg!(windows) { r"\\" } else { "/" };

fn text_of(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[track_caller]
fn assert_silent(output: Output) {
    assert_eq!(output.exits(0).stdout, "");
}

/// The reason, if Claude Code was told to deny the tool.
fn denial(output: Output) -> Option<String> {
    let reply = serde_json::from_str::<Value>(&output.exits(0).stdout).ok()?["hookSpecificOutput"].take();
    (reply["permissionDecision"] == "deny").then(|| reply["permissionDecisionReason"].as_str().unwrap().to_owned())
}
