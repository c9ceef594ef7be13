//! Droid starts all entries of an event at once, and takes the context of only one.

use super::*;

/// Installs the set `name`, and returns the command of its entry. The hook runs `before`, and then prints `context`.
fn entry(rig: &Rig, name: &str, before: &str, context: &str) -> Command {
    let reply = printing(json!({ "hookSpecificOutput": { "additionalContext": context } }));
    let hook = hook("h", "PostToolUse", &format!("{before}; {reply}"), "");
    rig.install(&format!("name = '{name}'\nprotocol = 'portable'\n{hook}"), &["--harness", "droid"]).exits(0);
    let record: Value = rig.read(&format!(".hookset/{name}/record.json")).parse().unwrap();
    let mut command = rig.command("sh");
    command.args(["-c", record["installs"][0]["entries"][0]["handler"]["command"].as_str().unwrap()]);
    command.env("FACTORY_PROJECT_DIR", &rig.project);
    command
}

/// The contexts in the answers of the entries, which start together.
fn contexts(entries: &mut [Command]) -> Vec<String> {
    let call = json!({ "session_id": "one", "tool_name": "Execute", "tool_input": { "command": "ls" } });
    std::thread::scope(|scope| {
        let running: Vec<_> = entries.iter_mut().map(|entry| scope.spawn(|| send(entry, &call).exits(0))).collect();
        let answers = running.into_iter().map(|entry| entry.join().unwrap()).filter(|output| !output.stdout.is_empty());
        answers
            .map(|output| output.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap().into())
            .collect()
    })
}

/// Waits until the hooks of three sets have started, so that the result does not depend on the machine's load.
const MEET: &str = "touch started.$$; until [ $(ls started.* | wc -l) -ge 3 ]; do sleep 0.05; done";

#[test]
fn one_answer_has_the_context_of_all_sets() {
    let rig = Rig::empty();
    let slow = format!("{MEET}; sleep 0.3");
    let mut entries = [entry(&rig, "a", MEET, "A"), entry(&rig, "b", &slow, ""), entry(&rig, "c", MEET, "C")];
    assert_eq!(contexts(&mut entries), ["A\n\nC"]);
}

#[test]
fn context_is_not_left_for_an_entry_that_the_agent_has_not_loaded() {
    let rig = Rig::empty();
    let mut loaded = [entry(&rig, "a", "true", "A")];
    entry(&rig, "b", "true", "B");
    for _ in 0..2 {
        assert_eq!(contexts(&mut loaded), ["A"]);
    }
}
