use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::agent::Agent;
use super::assert_is_sound;
use crate::sandbox::{Output, Sandbox};

const SETTINGS: &str = "~/.claude/settings.json";
const ROSTER: &str = "~/.presence/roster.json";
const LOG: &str = "~/.presence/starts.log";

/// The path of the `presence` example's program. `cargo test --test suite` builds no examples, so this runs cargo to
/// build it. Where cargo cannot run, as under Wine, `HOOKSET_PRESENCE` gives the path.
static PRESENCE: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(built) = std::env::var_os("HOOKSET_PRESENCE") {
        return built.into();
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--example", "presence", "--message-format", "json"]);
    let built = Output::of(cargo.current_dir(env!("CARGO_MANIFEST_DIR")), b"").exits(0).stdout;
    let mut messages = built.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    messages.find(|message| message["target"]["name"] == "presence" && message["executable"].is_string()).unwrap()
        ["executable"]
        .as_str()
        .unwrap()
        .into()
});

fn presence(sandbox: &Sandbox, verb: &str) -> Output {
    Output::of(sandbox.command(&*PRESENCE).args(["hook", verb]), b"")
}

/// Neither hookset nor presence is on `PATH`.
fn enabled() -> Sandbox {
    let sandbox = Sandbox::new();
    presence(&sandbox, "enable").exits(0);
    sandbox
}

fn member<'s>(sandbox: &'s Sandbox, harness: &'static str, name: &'static str) -> Agent<'s> {
    let mut agent = Agent::new(sandbox, harness).with_var("PRESENCE_CREW", "red").with_var("PRESENCE_AGENT", name);
    agent.session = name;
    agent
}

/// It never adds context, so every start is quiet.
fn start(agent: &Agent, source: &str) {
    agent.fire("SessionStart", json!({ "source": source })).assert_quiet();
}

fn roster(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read(ROSTER)).unwrap()
}

#[test]
fn it_is_sound() {
    assert_is_sound("presence", "all", || {
        let sandbox = Sandbox::new();
        sandbox.add_to_path(&PRESENCE);
        sandbox
    });
}

#[test]
fn it_manages_its_own_hooks() {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, "{ \"model\": \"opus\" }");
    let before = sandbox.tree();
    presence(&sandbox, "status").exits(1).says("is not installed").says("`presence hook enable`");
    presence(&sandbox, "enable").exits(0).says("claude       installed").says("antigravity  installed");
    assert_eq!(Agent::new(&sandbox, "claude").events(), ["SessionStart"]);
    assert_eq!(Agent::new(&sandbox, "antigravity").events(), ["PreInvocation", "SessionStart"]);
    presence(&sandbox, "status").exits(0);
    presence(&sandbox, "enable").exits(0).says("claude       unchanged");
    presence(&sandbox, "disable").exits(0);
    sandbox.assert_tree(&before);
}

#[test]
fn a_broken_config_is_left_with_its_position_and_a_snippet() {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, "{\n  oops");
    presence(&sandbox, "enable").exits(1).says("needs your edit").says("settings.json:2:").says("\"SessionStart\"");
    assert_eq!(sandbox.read(SETTINGS), "{\n  oops");
}

#[test]
fn a_start_is_logged_and_without_variables_does_nothing_else() {
    let sandbox = enabled();
    start(&Agent::new(&sandbox, "claude"), "resume");
    start(&Agent::new(&sandbox, "antigravity").with_var("PRESENCE_CREW", "red"), "startup");
    let log = sandbox.read(LOG);
    let starts: Vec<_> = log.lines().map(|line| line.split_once(' ').unwrap().1).collect();
    assert_eq!(starts, ["claude resume \"s1\"", "antigravity startup \"s1\""]);
    assert!(!sandbox.path(ROSTER).exists());
    assert_eq!(fs::read_dir(&sandbox.project).unwrap().count(), 1);
}

#[test]
fn a_start_writes_the_ready_file_that_a_variable_names() {
    let sandbox = enabled();
    for harness in ["claude", "antigravity"] {
        let ready = sandbox.path(harness);
        start(&Agent::new(&sandbox, harness).with_var("PRESENCE_READY_FILE", ready.to_str().unwrap()), "startup");
        assert_eq!(sandbox.read(harness), "s1\n");
    }
}

#[test]
fn a_crew_member_is_registered_again_after_a_clear() {
    let sandbox = enabled();
    let mut agent = member(&sandbox, "claude", "builder");
    let registered = |session| {
        let folder = &sandbox.project;
        json!([{ "crew": "red", "name": "builder", "harness": "claude", "session": session, "model": null, "folder": folder }])
    };
    start(&agent, "startup");
    assert_eq!(roster(&sandbox), registered("builder"));
    agent.session = "cleared";
    start(&agent, "clear");
    assert_eq!(roster(&sandbox), registered("cleared"));
}

#[test]
fn a_model_call_updates_that_conversations_model_and_nothing_else() {
    let sandbox = enabled();
    let [builder, tester, stranger] =
        ["builder", "tester", "stranger"].map(|name| member(&sandbox, "antigravity", name));
    start(&builder, "startup");
    start(&tester, "startup");
    let mut expected = sandbox.tree();
    let call = |agent: Agent| {
        let agent = agent.with_var("PRESENCE_READY_FILE", "ready");
        agent.fire("PreInvocation", json!({ "modelName": "flash", "invocationNum": 3 })).assert_quiet();
    };
    call(stranger);
    sandbox.assert_tree(&expected);

    expected.insert(ROSTER.into(), Some(sandbox.read(ROSTER).replacen("null", "\"flash\"", 1).into()));
    call(builder);
    sandbox.assert_tree(&expected);
}

#[test]
fn markers_and_dependency_folders_turn_it_off() {
    let sandbox = enabled();
    sandbox.write("private/.nopresence", "");
    sandbox.write("private/shared/.yespresence", "");
    for harness in ["claude", "antigravity"] {
        for (folder, is_on) in
            [("private/deep", false), ("node_modules/left-pad", false), ("private/shared", true), ("src", true)]
        {
            let mut agent = member(&sandbox, harness, "builder");
            agent.folder = sandbox.path(folder);
            fs::create_dir_all(&agent.folder).unwrap();
            start(&agent, "startup");
            assert_eq!(fs::remove_dir_all(sandbox.path("~/.presence")).is_ok(), is_on, "{harness} in {folder}");
        }
    }
}

#[test]
fn it_adopts_the_earlier_releases_entries_and_no_others() {
    let sandbox = Sandbox::new();
    let group = |command| json!({ "hooks": [{ "type": "command", "command": command }] });
    let hooks = json!({
        "SessionStart": [group("presence hook session-start --quiet")],
        "SessionEnd": [group("/opt/bin/presence hook session-end")],
        "Stop": [group("presence hook session-end && say done")],
    });
    sandbox.write(SETTINGS, format!("{:#}", json!({ "hooks": hooks })));
    presence(&sandbox, "enable").exits(0);

    let claude = Agent::new(&sandbox, "claude");
    assert_eq!(claude.events(), ["SessionEnd", "SessionStart", "Stop"]);
    assert!(sandbox.read(SETTINGS).contains("is retired"));
    claude.fire("SessionEnd", json!({ "reason": "other" })).assert_quiet();
    start(&claude, "startup");
    assert_eq!(sandbox.read(LOG).lines().count(), 1);
    assert_eq!(presence(&sandbox, "session-end").exits(0).stdout, "");

    presence(&sandbox, "disable").exits(0);
    assert_eq!(claude.events(), ["Stop"]);
    assert!(sandbox.read(SETTINGS).contains("presence hook session-end && say done"));
}
