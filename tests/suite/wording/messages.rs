//! Each message says what happened, once, and names a command that works.

use std::path::Path;

use hookset::{Env, Harness, Manifest, Printer};
use regex_lite::Regex;

use crate::peers::{CLAUDE, OTHER, SETTINGS, set, with_settings};
use crate::sandbox::{HOOKSET, Output, Sandbox};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// Types the first `hookset` command that the output names.
fn follow_advice(sandbox: &Sandbox, output: &Output) -> Output {
    let printed = format!("{}{}", output.stdout, output.stderr);
    let command = &Regex::new("`hookset ([^`]+)`").unwrap().captures(&printed).expect(&printed)[1];
    Output::of(
        sandbox.command("sh").args(["-c", &format!("\"$0\" {command}")]).arg(std::path::absolute(HOOKSET).unwrap()),
        b"",
    )
}

#[test]
fn a_row_says_what_happened_to_the_entries_and_to_the_file() {
    let sandbox = with_settings(OTHER);
    let manifest = set("a", "echo one");
    sandbox.install(&manifest, &["--harness", "claude,gemini,crush"]).exits(0);
    let report = sandbox.run(&["uninstall", "a", "--dry-run", "--json"]).json();
    assert!(
        report["deleted"].as_array().unwrap().contains(&sandbox.project.join(".gemini/settings.json").to_str().into())
    );
    assert_eq!(
        sandbox.run(&["uninstall", "a"]).exits(0).stdout,
        "a (project)
  claude  entries removed  .claude/settings.json (file kept)
  gemini  entries removed  .gemini/settings.json (file deleted)
  crush   skipped
Undo: hookset restore 2
"
    );
    assert_eq!(sandbox.read(SETTINGS), OTHER);
}

#[test]
fn a_file_that_an_upgrade_deletes_is_not_called_updated() {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.root.join("old.sh"), "").unwrap();
    sandbox.install(&format!("files = ['old.sh']\n{}", set("a", "echo one")), &["--harness", "claude,codex"]).exits(0);
    let output = sandbox.install(&set("a", "echo one").replace("Stop", "Notification"), &[]).exits(0);
    output
        .says("codex   entries removed  .codex/hooks.json (file deleted)")
        .says("files   removed          .hookset/a/files/old.sh (file deleted)");
}

#[test]
fn hooks_that_fire_twice_are_one_problem_with_a_command_that_ends_it() {
    let sandbox = Sandbox::new();
    for scope in ["global", "project"] {
        sandbox.install(&set("a", "echo one"), &["--harness", "codex,droid,windsurf", "--scope", scope]).exits(0);
    }
    assert!(!sandbox.run(&["status"]).exits(0).says("hookset check").stderr.contains("may not fire"));
    let output = sandbox.run(&["check"]).exits(1);
    assert_eq!(output.stdout.matches("fire twice").count(), 1, "{}", output.stdout);
    let (_, advice) = output.stdout.split_once("fire twice").unwrap();
    follow_advice(&sandbox, &Output { stdout: advice.to_owned(), ..output }).exits(0);
    assert!(!sandbox.run(&["check"]).stdout.contains("twice"));
}

#[test]
fn the_command_for_an_edited_entry_overwrites_it() {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.root.join("run.sh"), "exit 0\n").unwrap();
    sandbox.install(&format!("files = ['run.sh']\n{}", set("a", "echo one")), CLAUDE).exits(0);
    let installed = sandbox.tree();
    for (path, old, new) in [(SETTINGS, "10", "99"), (".hookset/a/files/run.sh", "0", "1")] {
        sandbox.edit(path, old, new);
        follow_advice(&sandbox, &sandbox.run(&["check"]).exits(1)).exits(0);
        sandbox.assert_tree(&installed);
    }
}

#[test]
fn a_program_that_is_there_is_not_said_to_block_the_agent() {
    let sandbox = Sandbox::new();
    sandbox.program("guard", "exit 0");
    let manifest = set("a", "guard").replace("Stop", "PreToolUse");
    let output = sandbox.install(&manifest, &["--harness", "copilot"]).exits(0);
    output.says("warning for the set's author:").says("on a machine that lacks").says("would");
    assert_eq!(sandbox.install(&manifest, &[]).exits(0).stderr, "");
}

#[test]
fn skips_that_needs_asks_for_are_one_quiet_line() {
    let sandbox = Sandbox::new();
    let hook =
        |id| format!("[[hooks]]\nid = '{id}'\nevent = 'PreToolUse'\nneeds = ['context']\ncommand = 'echo {id}'\n");
    let manifest = format!("name = 'a'\n{}{}", hook("one"), hook("two"));
    let output = sandbox.install(&manifest, &["--harness", "claude,gemini,qwen"]).exits(0);
    assert_eq!(output.stderr, "note: skipped, as `needs` asks: `one` in gemini, qwen; `two` in gemini, qwen\n");
    assert_eq!(sandbox.run(&["check"]).exits(0).stderr, "");
    let note = &sandbox.run(&["status", "--json"]).json()["results"][1]["notes"][0];
    assert_eq!((&note["level"], &note["item"]["name"]), (&"info".into(), &"one".into()));
    assert!(note["message"].as_str().unwrap().contains("reads no `context` answer"));
}

#[test]
fn a_tool_that_embeds_the_library_names_its_own_commands() {
    let sandbox = Sandbox::new();
    let printer = Printer::new(&Env::new(&sandbox.home, &sandbox.project)).commands(|words| match words {
        ["install", ..] | ["check", .., "--fix"] => Some("notes setup".to_owned()),
        _ => None,
    });
    let installer = sandbox.installer().harnesses(["claude".parse::<Harness>().unwrap()]);
    let manifest: Manifest = set("notes", "echo one").parse().unwrap();
    assert_eq!(
        printer.changes(&installer.install(&manifest).unwrap()).to_string(),
        "notes (project)\n  claude  installed  .claude/settings.json\nNext: trust the folder when Claude Code asks\n"
    );
    sandbox.write(SETTINGS, "{}");
    for report in [installer.check(&manifest), installer.check("notes"), installer.check("other")] {
        let text = printer.findings(&report.unwrap()).to_string();
        assert!(text.contains("`notes setup`") && !text.contains("hookset "), "{text}");
    }
    assert_eq!(printer.error(&installer.enable("other").unwrap_err()), "error: `other` is not installed here");
}

/// Whether `--help` lists the command and each of the flags among these words.
#[track_caller]
fn assert_typeable(sandbox: &Sandbox, words: &str) {
    let help = sandbox.run(&[words.split(' ').next().unwrap(), "--help"]);
    assert_eq!(help.code, Some(0), "hookset {words}");
    let options = help.stdout.split("Examples:").next().unwrap();
    for flag in words.split(' ').filter(|word| word.starts_with("--")) {
        assert!(options.contains(flag), "hookset {words}");
    }
}

fn source_below(folder: &Path) -> String {
    let read = |path: std::path::PathBuf| match path.is_dir() {
        true => source_below(&path),
        false if path.extension().is_some_and(|extension| extension == "rs") => std::fs::read_to_string(path).unwrap(),
        false => String::new(),
    };
    std::fs::read_dir(folder).unwrap().map(|entry| read(entry.unwrap().path())).collect()
}

#[test]
fn every_command_that_a_message_names_exists() {
    let (sandbox, source) = (Sandbox::new(), source_below(&Path::new(REPOSITORY).join("src")));
    let spans = Regex::new("`hookset ([a-z][^`\n]*)`").unwrap();
    let commands: std::collections::BTreeSet<_> =
        spans.captures_iter(&source).map(|found| found[1].to_owned()).collect();
    assert!(commands.len() > 10);
    let without_placeholders = Regex::new(r"\{[^}]*\}").unwrap();
    commands.iter().for_each(|words| assert_typeable(&sandbox, &without_placeholders.replace_all(words, "")));
}

#[test]
fn the_help_of_each_command_has_an_example_and_says_what_scope_defaults_to() {
    let sandbox = Sandbox::new();
    let overview = sandbox.run(&["--help"]).says("Examples:").stdout;
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    // People do not type `run`; installed entries do.
    for command in
        listed.filter_map(|line| line.split_whitespace().next()).filter(|name| !["help", "run"].contains(name))
    {
        let help = sandbox.run(&[command, "--help"]).stdout;
        let (options, examples) = help.split_once("Examples:\n").expect(command);
        examples.lines().for_each(|line| assert_typeable(&sandbox, line.trim().strip_prefix("hookset ").unwrap()));
        if let Some(scope) = options.lines().find(|line| line.trim().starts_with("--scope")) {
            assert!(scope.contains("[default:"), "{command}: {scope}");
        }
    }
}

#[test]
fn the_command_that_init_suggests_works_from_where_the_user_is() {
    let sandbox = Sandbox::new();
    follow_advice(&sandbox, &sandbox.run(&["init", "my guard"]).exits(0)).exits(0).says("0 problems");
}
