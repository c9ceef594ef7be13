//! Runs the commands that hookset writes in real shells, with awkward paths and arguments.
#![cfg(unix)] // The subject is quoting for POSIX shells, with file names that Windows does not allow.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};

const AWKWARD: &str = "it's \"a\" $HOME `id` \\ é (x) ‘q’ & ;";

const ARGUMENTS: &[&str] = &[
    "two words",
    "it's",
    "\"quoted\"",
    "$HOME",
    "${HOME}",
    "$(id)",
    "`id`",
    "back\\slash\\",
    "é ü 🙂",
    "‘typographic’",
    "*",
    "~",
    "#x",
    "a;b&c|d",
    "{a,b}",
    "-x.y:z",
    "--",
    "1e3",
    "@a",
    "a=b",
    "%PATH%",
    "!x",
    "line\nbreak",
    "$",
    "$GEMINI_PROJECT_DIR",
    "${PLUGIN_ROOT}",
    "http://localhost/*",
    "{{unknown}}",
];

/// A project in an awkward folder, with a shipped script that prints its arguments.
fn awkward_sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let project = sandbox.root.join(AWKWARD);
    std::fs::rename(&sandbox.project, &project).unwrap();
    sandbox.project = project;
    Output::of(sandbox.command("git").args(["init", "-q"]), b"").exits(0);
    sandbox.write("sub/file", "");
    std::fs::write(sandbox.root.join("show args.sh"), "#!/bin/sh\nprintf '%s\\0' \"$@\"\n").unwrap();
    sandbox
}

/// The handler that a command becomes.
fn handler(sandbox: &Sandbox, harness: &str, scope: &str, command: &Value, requires: &str) -> Value {
    let manifest = format!(
        "name = 'a'\nfiles = ['show args.sh']\n[[hooks]]\nid = 'x'\nevent = 'PreToolUse'\ncommand = {command}\nrequires = '{requires}'"
    );
    sandbox.install(&manifest, &["--harness", harness, "--scope", scope]).exits(0);
    let shelf = if scope == "local" { ".hookset/.local" } else { ".hookset" };
    let record: Value = sandbox.read(&format!("{shelf}/a/record.json")).parse().unwrap();
    let install = record["installs"].as_array().unwrap().iter().find(|install| install["harness"] == harness).unwrap();
    install["entries"][0]["handler"].clone()
}

fn words() -> Value {
    json!([&["{{files}}/show args.sh", "{{project}}"], ARGUMENTS].concat())
}

/// Starts a shell as the harness would: in its working directory, with its variable.
fn run(sandbox: &Sandbox, harness: &str, shell: &[&str], line: &str) -> Output {
    let (cwd, variable) = match harness {
        "claude" => ("sub", "CLAUDE_PROJECT_DIR"),
        "cursor" => ("sub", "CURSOR_PROJECT_DIR"),
        "droid" => ("sub", "FACTORY_PROJECT_DIR"),
        "goose" => ("sub", "PLUGIN_ROOT"),
        "antigravity" => (".agents", "UNUSED"),
        "codex" | "crush" => ("sub", "UNUSED"),
        _ => ("", "UNUSED"),
    };
    let value = match harness {
        "goose" => sandbox.path(".agents/plugins/a"),
        "droid" => sandbox.path("sub"),
        _ => sandbox.project.clone(),
    };
    let mut command = sandbox.command(shell[0]);
    command.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off").env("LANG", "C.UTF-8");
    Output::of(command.args(&shell[1..]).arg(line).current_dir(sandbox.path(cwd)).env(variable, value), b"").exits(0)
}

#[track_caller]
fn assert_arguments(sandbox: &Sandbox, output: &Output, expected: &[&str]) {
    let received: Vec<_> = output.stdout.split_terminator('\0').collect();
    assert_eq!(PathBuf::from(received[0]).canonicalize().unwrap(), sandbox.project, "{output:?}");
    assert_eq!(&received[1..], expected);
}

#[test]
fn words_reach_the_program_unchanged_in_sh_and_bash() {
    let sandbox = awkward_sandbox();
    let project = ["claude", "codex", "copilot", "gemini", "qwen", "droid", "cursor", "antigravity", "goose", "crush"]
        .map(|harness| (harness, "project"));
    for (harness, scope) in project.into_iter().chain([("claude", "local")]) {
        let handler = handler(&sandbox, harness, scope, &words(), "{{files}}/show args.sh");
        let line = handler.get("bash").unwrap_or(&handler["command"]).as_str().unwrap();
        // Gemini and Qwen put a variable's value in place of its name when they load the file, whatever the quotes.
        // They leave the entry's own variable alone, because of its `:?`.
        let rest = line.replace("${hookset_project:?}", "");
        // Neither of them loads Claude Code's file.
        let rest = if harness == "claude" { rest.replace("${CLAUDE_PROJECT_DIR:-$(pwd)}", "") } else { rest };
        assert!(!["$HOME", "${", "$GEMINI"].iter().any(|name| rest.contains(name)), "{line}");
        // Cursor appends the payload to the text.
        let line = if harness == "cursor" { format!("{line} <<'END'\necho executed\nEND") } else { line.to_owned() };
        for shell in ["sh", "bash"] {
            assert_arguments(&sandbox, &run(&sandbox, harness, &[shell, "-c"], &line), ARGUMENTS);
        }
    }
}

#[test]
fn a_placeholder_in_shell_text_stays_one_word_in_any_quotes() {
    let sandbox = awkward_sandbox();
    for scope in ["project", "local"] {
        for argument in [
            "{{project}}",
            "\"{{project}}\"",
            "'{{project}}'",
            "\"{{project}}/sub/..\"",
            "\"$(printf %s {{project}})\"",
        ] {
            let text =
                json!(format!("\"{{{{files}}}}/show args.sh\" {argument} \"it's {{{{harness}}}}\" # it's a comment"));
            let handler = handler(&sandbox, "claude", scope, &text, "sh");
            assert_arguments(
                &sandbox,
                &run(&sandbox, "claude", &["sh", "-c"], handler["command"].as_str().unwrap()),
                &["it's claude"],
            );
        }
    }
}

#[test]
fn with_a_requirement_missing_the_entry_gives_the_neutral_answer() {
    let sandbox = awkward_sandbox();
    for (harness, neutral) in [("claude", ""), ("gemini", "{}\n"), ("cursor", "{}\n"), ("antigravity", "")] {
        for missing in ["no-such-program", "{{project}}/no such file"] {
            let handler = handler(&sandbox, harness, "project", &words(), missing);
            let output = run(&sandbox, harness, &["sh", "-c"], handler["command"].as_str().unwrap());
            assert_eq!([output.stdout, output.stderr], [neutral, ""]);
        }
    }
}

#[test]
fn what_cannot_be_carried_is_refused_with_the_reason() {
    for (flags, command, reason) in [
        (["--harness", "claude", "--scope", "project"], "echo `cat {{project}}/x`", "backticks"),
        (
            ["--harness", "antigravity", "--scope", "global"],
            "cat {{project}}/x",
            "does not tell a global entry its project",
        ),
    ] {
        Sandbox::new().install(&crate::peers::set("a", command), &flags).exits(2).says(reason);
    }
}

#[test]
#[ignore = "needs HOOKSET_PWSH, the path of PowerShell"]
fn words_reach_the_program_unchanged_in_powershell() {
    let pwsh = std::env::var("HOOKSET_PWSH").expect("HOOKSET_PWSH names PowerShell");
    let shell = [pwsh.as_str(), "-NoProfile", "-NonInteractive", "-Command"];
    let mut sandbox = awkward_sandbox();
    // PowerShell reads a backslash in a path as a separator on every system.
    let project = sandbox.root.join(AWKWARD.replace('\\', ""));
    std::fs::rename(&sandbox.project, &project).unwrap();
    sandbox.project = project;
    for (harness, scope, key) in [
        ("codex", "project", "commandWindows"),
        ("copilot", "project", "powershell"),
        ("copilot", "local", "powershell"),
    ] {
        let line = |requires| handler(&sandbox, harness, scope, &words(), requires)[key].as_str().unwrap().to_owned();
        assert_arguments(&sandbox, &run(&sandbox, harness, &shell, &line("{{files}}/show args.sh")), ARGUMENTS);
        assert_eq!(run(&sandbox, harness, &shell, &line("no-such-program")).stdout, "");
    }
}

#[test]
fn a_placeholder_keeps_its_value_after_the_command_changes_folder() {
    let sandbox = awkward_sandbox();
    let text = json!("cd / && \"{{files}}/show args.sh\" {{project}} last");
    for harness in ["claude", "codex", "gemini", "droid", "antigravity"] {
        let handler = handler(&sandbox, harness, "project", &text, "sh");
        let output = run(&sandbox, harness, &["sh", "-c"], handler["command"].as_str().unwrap());
        assert_arguments(&sandbox, &output, &["last"]);
    }
}

#[test]
fn a_required_file_is_found_from_any_folder() {
    let sandbox = awkward_sandbox();
    sandbox.write("~/.config/tool", "");
    for (harness, scope) in [("claude", "project"), ("claude", "local"), ("codex", "project")] {
        for required in ["sub/file", "./sub/file", "~/.config/tool"] {
            let handler = handler(&sandbox, harness, scope, &words(), required);
            let output = run(&sandbox, harness, &["sh", "-c"], handler["command"].as_str().unwrap());
            assert_arguments(&sandbox, &output, ARGUMENTS);
        }
    }
}
