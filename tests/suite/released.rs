//! The entries, digests and records that the first release wrote for every agent in each scope.
//!
//! `fixtures/released/<scope>` holds the result of installing both manifests of `fixtures/released/sets`. Never change
//! these files: an installed entry carries its digest, so a new digest would switch installed guards off.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::fixtures::files_below;
use crate::formats::{copy_stored_files, read_stored_file};
use crate::sandbox::Sandbox;

const SCOPES: [&str; 3] = ["project", "local", "global"];
const RELEASED_AGENTS: &str = "claude,codex,copilot,gemini,qwen,droid,cursor,antigravity,goose,crush,kimi-code,opencode,\
                               cline,grok,vibe,auggie,kiro,devin,windsurf,junie";

/// The tools that hookset has learned since the first release, as (the released part of a matcher, today's).
const WIDER_MATCHERS: [(&str, &str); 5] = [
    ("\"Bash|PowerShell\"", "\"Bash|PowerShell|Monitor\""),
    ("Bash|PowerShell|Write|Edit|NotebookEdit", "Bash|PowerShell|Monitor|Write|Edit|NotebookEdit"),
    ("^(exec|write|", "^(exec|write_to_process|write|"),
    (
        "^(write_file|write_to_file|edit_file|replace_file_content|multi_replace_file_content)$",
        "^(write_file|write_to_file|edit_file|replace_file_content|multi_replace_file_content|call_mcp_tool|mcp_.*)$",
    ),
    ("^exec$", "^(exec|write_to_process)$"),
];

/// The entries that the set `guard` has gained since the first release, in which they only show a guard's failure.
const NOTICE_ENTRIES: [&str; 2] =
    ["guard --harness goose --event SessionStart", "guard --harness antigravity --event SessionStart"];

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/released").join(name)
}

/// Like the machine that the fixtures were made on: `hookset` is on `PATH`, and the project's name needs no quotes.
pub fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let project = sandbox.root.join("project");
    std::fs::rename(&sandbox.project, &project).unwrap();
    sandbox.project = project;
    sandbox.add_hookset();
    sandbox
}

pub fn root<'s>(sandbox: &'s Sandbox, scope: &str) -> &'s Path {
    if scope == "global" { &sandbox.home } else { &sandbox.project }
}

pub fn install_both_sets(sandbox: &Sandbox, scope: &str) {
    for set in ["sets/native.toml", "sets/portable.toml"] {
        let manifest = fixture(set);
        let flags = ["--harness", RELEASED_AGENTS, "--scope", scope, "--program", "/opt/notes/bin/notes"];
        sandbox.run(&[&["install", manifest.to_str().unwrap()], &flags[..]].concat()).exits(0);
    }
}

/// Each call of the dispatcher in a text, from the agent's name to the digest.
fn digests(text: &str) -> BTreeSet<(String, String, String)> {
    // The first release reads only the last of two digests.
    let call = r"--harness (\S+) --event (\S+) --project .*?(?:--digest \S+ )?--digest '?([0-9a-f]{32})";
    let call = regex_lite::Regex::new(call).unwrap();
    call.captures_iter(text).map(|found| (found[1].to_owned(), found[2].to_owned(), found[3].to_owned())).collect()
}

#[test]
fn every_agent_gets_the_released_digests() {
    for (scope, agents) in [("project", 18), ("local", 4)] {
        let sandbox = sandbox();
        install_both_sets(&sandbox, scope);
        let (mut released, mut current) = (BTreeSet::new(), BTreeSet::new());
        for file in files_below(&fixture(scope)) {
            released.extend(digests(&read_stored_file(&sandbox, &fixture(scope).join(&file))));
            current.extend(digests(&sandbox.read(&file)));
        }
        let released_agents: BTreeSet<_> = released.iter().map(|(agent, ..)| agent.clone()).collect();
        current.retain(|(agent, ..)| released_agents.contains(agent));
        current.retain(|(agent, event, _)| {
            !NOTICE_ENTRIES.contains(&&*format!("guard --harness {agent} --event {event}"))
        });
        assert_eq!(current, released, "{scope}");
        assert_eq!(released_agents.len(), agents, "{scope}");
    }
}

/// Removes the lists of a config, and the entries of a record, that hold one of the [`NOTICE_ENTRIES`].
fn remove_notice_entries(value: &mut Value) {
    let is_notice = |value: &Value| NOTICE_ENTRIES.iter().any(|call| value.to_string().contains(call));
    if let Some(members) = value.as_object_mut() {
        members.retain(|key, value| key != "SessionStart" || !is_notice(value));
        // The record also says that hookset made the list.
        if members.get("harness").is_some_and(|name| name == "goose" || name == "antigravity") {
            for made in members.get_mut("scaffolds").and_then(Value::as_object_mut).into_iter().flatten() {
                made.1.as_object_mut().unwrap().retain(|pointer, _| !pointer.ends_with("/SessionStart"));
            }
        }
        members.values_mut().for_each(remove_notice_entries);
    } else if let Some(items) = value.as_array_mut() {
        items.retain(|item| item["event"] != "SessionStart" || !is_notice(item));
        items.iter_mut().for_each(remove_notice_entries);
    }
}

/// A file without the commands that have changed since the first release: each call of the dispatcher, and the
/// PowerShell text of `watch`, which now passes its exit code on. Windsurf has gained a key for that text, and one
/// that shows a guard's output.
fn without_new_shell_text(text: &str) -> String {
    let is_for_powershell = |line: &str| line.contains("\"powershell\": ") || line.contains("\"commandWindows\": ");
    let is_new =
        |line: &str| line.contains(" run guard --harness ") || (is_for_powershell(line) && line.contains(" watch "));
    let lines = text.split('\n').filter(|line| !is_new(line) && !line.contains("\"show_output\": true"));
    lines.map(|line| line.trim_end_matches(',')).collect::<Vec<_>>().join("\n")
}

#[test]
fn entries_that_need_no_new_shell_text_and_records_keep_their_released_bytes() {
    for scope in SCOPES {
        let sandbox = sandbox();
        install_both_sets(&sandbox, scope);
        for file in files_below(&fixture(scope)) {
            let mut current = std::fs::read_to_string(root(&sandbox, scope).join(&file)).unwrap();
            let mut released = read_stored_file(&sandbox, &fixture(scope).join(&file));
            for (narrow, wide) in WIDER_MATCHERS {
                released = released.replace(narrow, wide);
            }
            // OpenCode's plugin is a program with no entry in it, and gets fixes like any other.
            if file.ends_with(".hooks.js") {
                released =
                    include_str!("../../snapshots/opencode/project/.opencode/plugins/memory.hooks.js").to_owned();
            }
            if file.ends_with(".gitattributes") {
                released =
                    released.replace("-text\n", "-text linguist-generated gitlab-generated\noriginals/* -merge\n");
            }
            // A record knows a generated script by its hash, which depends on the paths in the script.
            if file.ends_with("record.json") {
                let hash = regex_lite::Regex::new("[0-9a-f]{64}").unwrap();
                [current, released] = [current, released].map(|text| hash.replace_all(&text, "<hash>").into_owned());
            }
            // The set `notes` is also in agents that run Claude Code's entries, so those now check who is calling.
            let check = r#"(?m)"command": ".*CLAUDECODE.*exit 0; \}; (?:exec )?(.*?)(?:; \}; hook .*)?"(,?)$"#;
            current =
                regex_lite::Regex::new(check).unwrap().replace_all(&current, "\"command\": \"$1\"$2").into_owned();
            if NOTICE_ENTRIES.iter().any(|call| current.contains(call)) {
                [current, released] = [current, released].map(|text| {
                    let mut value: Value = text.parse().unwrap();
                    remove_notice_entries(&mut value);
                    format!("{value:#}")
                });
            }
            assert_eq!(without_new_shell_text(&current), without_new_shell_text(&released), "{scope}: {file}");
        }
    }
}

#[test]
fn every_released_record_opens_with_all_of_its_agents() {
    for (scope, agents) in [("project", 18), ("local", 4), ("global", 20)] {
        let sandbox = sandbox();
        copy_stored_files(&sandbox, &fixture(scope), root(&sandbox, scope));
        let report = sandbox.run(&["status", "guard", "--json"]).exits(0).json();
        // Two agents lack one of the `NOTICE_ENTRIES`. Every entry that the first release wrote must be found.
        let lacks_new_entry = |row: &Value| row["harness"] == "goose" || row["harness"] == "antigravity";
        let is_agent =
            |row: &&Value| row["harness"].is_string() && (row["outcome"] == "missing") == lacks_new_entry(row);
        assert_eq!(report["results"].as_array().unwrap().iter().filter(is_agent).count(), agents, "{scope}");
    }
}
