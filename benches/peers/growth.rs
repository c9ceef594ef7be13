//! Work that is timed at two sizes, of which the second is ten times the first.

use std::path::Path;
use std::{fs, io};

use serde_json::{Value, json};

use crate::cases::{Bench, Installer, SETTINGS, expect_count, hookset, settings};
use crate::measure::Case;

const ROUNDS: usize = 7;

/// Sets up the work for a size.
type Setup = fn(&Bench, usize) -> io::Result<Case>;

/// Each kind of work, with the smaller of its sizes.
pub const WORK: [(&str, usize, Setup); 12] = [
    ("import, by entries", 500, import),
    ("status, by sets", 30, |bench, sets| on_sets(bench, sets, "claude", &["status"], 0)),
    ("check, by sets", 30, |bench, sets| on_sets(bench, sets, "claude", &["check"], 0)),
    ("check --fix, by intact sets", 30, |bench, sets| on_sets(bench, sets, "claude", &["check", "--fix"], 0)),
    ("check, by sets in five agents", 30, check_in_five_agents),
    ("upgrade, by native hooks", 300, upgrade),
    ("run, by files in one patch", 100, patch),
    ("doctor, by hooks", 500, doctor),
    ("install of a plugin, by files", 300, |bench, files| plugin(bench, files, 1)),
    ("install of a plugin, by hooks", 300, |bench, hooks| plugin(bench, hooks, hooks)),
    ("restore, by files", 300, restore),
    ("install of a server, by projects in ~/.claude.json", 5_000, server),
];

pub fn case_name(work: &str, size: usize) -> String {
    format!("{work}: {size}")
}

/// The cases of the work whose name contains `filter`.
pub fn cases(bench: &Bench, filter: &str) -> io::Result<Vec<Case>> {
    let mut cases = Vec::new();
    for (work, smaller, setup) in WORK.into_iter().filter(|(work, ..)| work.contains(filter)) {
        for size in [smaller, 10 * smaller] {
            cases.push(Case { name: case_name(work, size), rounds: ROUNDS, ..setup(bench, size)? });
        }
    }
    Ok(cases)
}

fn import(bench: &Bench, entries: usize) -> io::Result<Case> {
    let case = in_project(bench, &["import", "--from", "claude"], vec![(SETTINGS.into(), settings(entries))])?;
    Ok(Case { verify: Box::new(move |_, stdout| expect_count(stdout, "[[hooks]]", entries)), ..case })
}

fn doctor(bench: &Bench, hooks: usize) -> io::Result<Case> {
    let case = in_project(bench, &["doctor"], vec![(SETTINGS.into(), settings(hooks))])?;
    // It finds that the hooks' program is missing.
    Ok(Case { exit_code: 1, ..case })
}

/// These have one file for all sets, a file for each, or a key for each. Codex has not approved the hooks.
fn check_in_five_agents(bench: &Bench, sets: usize) -> io::Result<Case> {
    on_sets(bench, sets, "claude,codex,gemini,kiro,antigravity", &["check"], 1)
}

fn on_sets(bench: &Bench, sets: usize, agents: &str, command: &[&str], exit_code: i32) -> io::Result<Case> {
    let mut case = in_project(bench, command, Vec::new())?;
    (case.prepare)(&case.project)?;
    case.prepare = Box::new(|_| Ok(()));
    for set in 0..sets {
        let name = format!("set-{set}");
        fs::write(case.project.join(format!("{name}.toml")), native_manifest(&name, 1, &name))?;
        case.argv = hookset(&["install", &format!("{name}.toml"), "--harness", agents]);
        case.run(&[])?;
    }
    Ok(Case { argv: hookset(command), exit_code, ..case })
}

fn upgrade(bench: &Bench, hooks: usize) -> io::Result<Case> {
    let install = |version| {
        let manifest = ("hookset.toml".to_owned(), native_manifest("a", hooks, version));
        in_project(bench, &["install", "--harness", "claude"], vec![manifest])
    };
    let (old, new) = (install("v1")?, install("v2")?);
    old.run(&[])?;
    let fresh_project = new.prepare;
    let prepare = Box::new(move |project: &Path| {
        fresh_project(project)?;
        for file in [SETTINGS, ".hookset/a/record.json"] {
            project.join(file).parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::copy(old.project.join(file), project.join(file))?;
        }
        Ok(())
    });
    let verify = Box::new(move |project: &Path, _: &str| {
        let text = fs::read_to_string(project.join(SETTINGS))?;
        expect_count(&text, "true v2", hooks).and(expect_count(&text, "true v1", 0))
    });
    Ok(Case { prepare, verify, ..new })
}

fn native_manifest(name: &str, hooks: usize, argument: &str) -> String {
    let hook = |id| format!("[[hooks]]\nid = 'h{id}'\nevent = 'PreToolUse'\ncommand = '/bin/true {argument} {id}'\n");
    format!("name = '{name}'\nprotocol = 'native'\n{}", (0..hooks).map(hook).collect::<String>())
}

/// Codex sends one patch, and the hook runs for each of its files.
fn patch(bench: &Bench, files: usize) -> io::Result<Case> {
    let hook =
        "id = 'a'\nevent = 'PreToolUse'\ntools = ['write', 'edit']\ncommand = ['/bin/sh', '-c', 'echo fired >> log']";
    let manifest = ("hookset.toml".to_owned(), format!("name = 'a'\nprotocol = 'portable'\n[[hooks]]\n{hook}\n"));
    let case = in_project(bench, &["install", "--harness", "codex"], vec![manifest])?;
    case.run(&[])?;
    let sections: String =
        (0..files).map(|file| format!("*** Add File: src/{file}.txt\n{}", "+a line of text\n".repeat(20))).collect();
    let input = json!({ "command": format!("*** Begin Patch\n{sections}*** End Patch\n") });
    let prepare = Box::new(|project: &Path| fs::write(project.join("log"), ""));
    let verify = Box::new(move |project: &Path, _: &str| {
        expect_count(&fs::read_to_string(project.join("log"))?, "fired", files)
    });
    Ok(Case { prepare, verify, ..case.calling_entry(".codex/hooks.json", "apply_patch", input)? })
}

/// Each hook runs a script of its own.
fn plugin(bench: &Bench, scripts: usize, hooks: usize) -> io::Result<Case> {
    let group = |number| {
        let command = format!("sh ${{CLAUDE_PLUGIN_ROOT}}/scripts/{number}/check.sh");
        json!({"matcher": "Bash", "hooks": [{"type": "command", "command": command}]})
    };
    let config = json!({"hooks": {"PreToolUse": (0..hooks).map(group).collect::<Value>()}});
    let mut files = vec![
        ("a/.claude-plugin/plugin.json".to_owned(), json!({"name": "a"}).to_string()),
        ("a/hooks/hooks.json".to_owned(), format!("{config:#}")),
    ];
    files.extend((0..scripts).map(|number| (format!("a/scripts/{number}/check.sh"), format!("exit 0 # {number}\n"))));
    let case = in_project(bench, &["install", "./a", "--harness", "claude,codex"], files)?;
    let verify = Box::new(move |project: &Path, _: &str| {
        fs::metadata(project.join(format!(".hookset/a/files/scripts/{}/check.sh", scripts - 1)))?;
        expect_count(&fs::read_to_string(project.join(SETTINGS))?, "\"command\":", hooks)
    });
    Ok(Case { verify, ..case })
}

/// Undoes the install of a plugin.
fn restore(bench: &Bench, files: usize) -> io::Result<Case> {
    let install = plugin(bench, files, 1)?;
    let (env, project) = (install.env.clone(), install.project.clone());
    let prepare = Box::new(move |_: &Path| install.run(&[]).map(drop));
    let verify = Box::new(|project: &Path, _: &str| match project.join(".hookset").exists() {
        true => Err(io::Error::other("the set is still there")),
        false => Ok(()),
    });
    Ok(Case { env, project, prepare, verify, ..in_project(bench, &["restore"], Vec::new())? })
}

/// Claude Code keeps about 200 bytes here for each project, so the file has 1 MB or 10 MB.
fn server(bench: &Bench, projects: usize) -> io::Result<Case> {
    const STATE: &str = "../home/.claude.json";
    let project = json!({"allowedTools": [], "mcpServers": {}, "hasTrustDialogAccepted": true, "lastCost": 0.25, "lastDuration": 60_000});
    let all: Value =
        (0..projects).map(|number| (format!("/home/user/work/project-{number}"), project.clone())).collect();
    let files = vec![
        (STATE.to_owned(), format!("{:#}", json!({"projects": all}))),
        ("hookset.toml".to_owned(), "name = 'a'\n[[mcp]]\nname = 'a'\ncommand = ['/bin/true']\n".to_owned()),
    ];
    let case = in_project(bench, &["install", "--harness", "claude", "--scope", "global"], files)?;
    let verify =
        Box::new(|project: &Path, _: &str| expect_count(&fs::read_to_string(project.join(STATE))?, "/bin/true", 1));
    Ok(Case { verify, ..case })
}

/// Runs hookset in a project that has only these files at the start of each run.
fn in_project(bench: &Bench, arguments: &[&str], files: Vec<(String, String)>) -> io::Result<Case> {
    bench.fresh_install(Installer { name: "hookset", argv: hookset(arguments), files })
}
