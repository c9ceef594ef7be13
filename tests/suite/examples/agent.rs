//! Stands in for an agent: runs the commands in its config, in its folder, with its variables and its payloads.

use std::path::PathBuf;

use hookset::Harness;
use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};

pub struct Agent<'s> {
    sandbox: &'s Sandbox,
    name: &'static str,
    pub session: &'static str,
    /// The folder that the session was opened in.
    pub folder: PathBuf,
    pub vars: Vec<(&'static str, String)>,
}

impl<'s> Agent<'s> {
    pub fn new(sandbox: &'s Sandbox, name: &'static str) -> Self {
        Self { sandbox, name, session: "s1", folder: sandbox.project.clone(), vars: Vec::new() }
    }

    pub fn with_var(mut self, name: &'static str, value: &str) -> Self {
        self.vars.push((name, value.to_owned()));
        self
    }

    /// The events that have an entry, by the agent's names, sorted.
    pub fn events(&self) -> Vec<String> {
        let mut events: Vec<_> = self.entries().into_iter().map(|entry| entry.event().to_owned()).collect();
        events.sort();
        events
    }

    fn entries(&self) -> Vec<hookset::Listed> {
        let listing = self.sandbox.installer().harnesses([self.name.parse::<Harness>().unwrap()]).list().unwrap();
        listing.results().iter().filter(|entry| entry.loaded()).cloned().collect()
    }

    /// Runs the one entry for `event`. `fields` are what the event adds to the agent's usual payload.
    #[track_caller]
    pub fn fire(&self, event: &str, fields: Value) -> Heard {
        let entries: Vec<_> = self.entries().into_iter().filter(|entry| entry.event() == event).collect();
        let [entry] = &entries[..] else { panic!("{} has {} entries for {event}", self.name, entries.len()) };
        let config_folder = entry.path().parent().unwrap();
        let mut command = self.sandbox.entry_command(self.name, &entry.scope().to_string(), entry.command().unwrap());
        command.current_dir(&self.folder).envs(self.vars.clone());
        match self.name {
            "antigravity" => command.current_dir(config_folder),
            "goose" => command.env("PLUGIN_ROOT", config_folder.parent().unwrap()),
            "droid" => command.env("FACTORY_PROJECT_DIR", &self.folder),
            "codex" => &mut command,
            name => command.env(format!("{}_PROJECT_DIR", name.to_uppercase()), &self.folder),
        };
        let mut payload = self.usual_payload(event);
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let output = Output::of(&mut command, payload.to_string().as_bytes()).exits(0);
        // The dispatcher's word for a hook that crashed, which would otherwise pass for a quiet one.
        let complaints = output.stderr;
        let reply = match output.stdout.trim() {
            "" => json!({}),
            text => serde_json::from_str(text).unwrap_or_else(|_| panic!("not JSON: {text}")),
        };
        Heard { reply, complaints }
    }

    fn usual_payload(&self, event: &str) -> Value {
        let (session, folder) = (self.session, &self.folder);
        match self.name {
            "antigravity" => json!({ "conversationId": session, "workspacePaths": [folder], "hookEventName": event }),
            "cursor" => json!({
                "conversation_id": session, "workspace_roots": [folder], "hook_event_name": event, "cursor_version": "3.0",
            }),
            "goose" => json!({ "session_id": session, "working_dir": folder, "event": event }),
            "crush" => json!({ "session_id": session, "cwd": folder, "event": event }),
            _ => json!({ "session_id": session, "cwd": folder, "hook_event_name": event }),
        }
    }
}

/// What the agent got back.
#[derive(Debug)]
#[must_use]
pub struct Heard {
    pub reply: Value,
    pub complaints: String,
}

impl Heard {
    /// The text at a JSON pointer into the reply.
    #[track_caller]
    pub fn text(&self, pointer: &str) -> &str {
        self.reply.pointer(pointer).and_then(Value::as_str).unwrap_or_else(|| panic!("no {pointer} in {self:?}"))
    }

    /// No opinion, and not because a hook crashed.
    #[track_caller]
    pub fn assert_quiet(&self) {
        assert_eq!((&self.reply, &*self.complaints), (&json!({}), ""));
    }
}

/// Where each agent looks for context in a reply.
pub fn context_pointer(agent: &str) -> &'static str {
    match agent {
        "antigravity" => "/injectSteps/0/systemMessage/systemMessage",
        "cursor" => "/additional_context",
        "crush" => "/context",
        _ => "/hookSpecificOutput/additionalContext",
    }
}
