//! A native hook fires once in an agent that also runs Claude Code's entries.

use super::*;

const GUESTS: [(&str, &str); 4] = [
    ("copilot", "COPILOT_PROJECT_DIR"),
    ("cursor", "CURSOR_VERSION"),
    ("devin", "DEVIN_PROJECT_DIR"),
    ("grok", "GROK_HOOK_NAME"),
];

fn claude_entry(sandbox: &Sandbox, scope: &str) -> Entry {
    entries(sandbox, "s", scope).into_iter().find(|entry| entry.harness == "claude").unwrap()
}

/// Whether Claude Code's entry runs the hook if these variables are set.
fn runs(sandbox: &Sandbox, scope: &str, variables: &[&str]) -> bool {
    let entry = claude_entry(sandbox, scope);
    let mut shell = entry.shell(sandbox, "/bin/sh");
    shell.args(["-c", entry.command()]).envs(variables.iter().map(|name| (name, "1")));
    let output = Output::of(&mut shell, entry.payload("ls").as_bytes());
    if entry.is_denial(&output) {
        return true;
    }
    entry.assert_neutral(output);
    false
}

#[test]
fn claude_codes_entry_does_nothing_for_an_agent_that_has_its_own() {
    for (guest, variable) in GUESTS {
        let sandbox = sandbox();
        install(&sandbox, &native_set(""), "project", "claude");
        assert!(runs(&sandbox, "project", &[variable]), "{guest}");

        install(&sandbox, &native_set(""), "project", guest);
        for (other, others_variable) in GUESTS {
            assert_eq!(runs(&sandbox, "project", &[others_variable]), other != guest, "{guest} {other}");
        }
        assert!(runs(&sandbox, "project", &[]));
        // A Claude Code that was started by the guest inherits the guest's variable.
        assert!(runs(&sandbox, "project", &[variable, "CLAUDECODE"]));
        assert!(!sandbox.run(&["check", "--json"]).exits(0).stdout.contains("fires-twice"), "{guest}");
    }
}

#[test]
fn a_command_with_shell_syntax_fires_once_too() {
    let refuse = "echo no >&2; exit 2";
    for command in [
        format!("grep -q ls && {{ {refuse}; }}"),
        format!("{refuse};"),
        format!("{refuse} # a comment"),
        format!("cat <<END >/dev/null\nx\nEND\n{refuse}\n"),
        format!("[ -z \"$1\" ] || exit 0; {refuse}"),
        format!("cd {{{{project}}}} && {refuse}"),
    ] {
        let sandbox = sandbox();
        let manifest = format!("name = 's'\n[[hooks]]\nid = 'a'\nevent = 'PreToolUse'\ncommand = {}", json!(command));
        install(&sandbox, &manifest, "project", "claude,cursor");
        assert!(runs(&sandbox, "project", &[]), "{command}");
        assert!(!runs(&sandbox, "project", &["CURSOR_VERSION"]), "{command}");
        assert!(!sandbox.run(&["check", "--json"]).exits(0).stdout.contains("fires-twice"), "{command}");
    }
}

#[test]
fn a_set_that_is_removed_from_the_guest_stays_off_there() {
    for (verb, scope) in [("uninstall", "project"), ("disable", "global")] {
        let sandbox = sandbox();
        let original = sandbox.tree();
        install(&sandbox, &native_set(""), scope, "claude,cursor");
        sandbox.run(&[verb, "s", "--harness", "cursor", "--scope", scope]).exits(0);
        assert!(!runs(&sandbox, scope, &["CURSOR_VERSION"]));
        sandbox.run(&["check"]).exits(0);
        sandbox.run(&["uninstall", "s", "--scope", scope]).exits(0);
        sandbox.assert_tree(&original);
    }
}

#[test]
fn a_hook_that_the_guest_lacks_still_runs_through_claude_codes_entry() {
    let sandbox = sandbox();
    let manifest = native_set("harnesses = ['claude']\n[[hooks]]\nid = 'b'\nevent = 'Stop'\ncommand = 'true'");
    install(&sandbox, &manifest, "project", "claude,cursor");
    assert!(runs(&sandbox, "project", &["CURSOR_VERSION"]));
}

#[test]
fn an_uninstall_with_no_record_finds_the_entry() {
    let sandbox = sandbox();
    install(
        &sandbox,
        "name = 's'\n[[hooks]]\nid = 'a'\nevent = 'Stop'\ncommand = 'echo mine'",
        "project",
        "claude,cursor",
    );
    std::fs::remove_dir_all(sandbox.path(".hookset")).unwrap();
    sandbox
        .run(&["uninstall", sandbox.root.join("hookset.toml").to_str().unwrap(), "--harness", "claude", "--force"])
        .exits(0);
    assert!(!std::fs::read_to_string(sandbox.path(".claude/settings.json")).unwrap_or_default().contains("mine"));
}

#[test]
fn copies_in_two_scopes_get_a_warning_that_does_not_fail_check() {
    let sandbox = sandbox();
    install(&sandbox, &native_set(""), "global", "claude");
    install(&sandbox, &native_set(""), "project", "cursor");
    assert!(runs(&sandbox, "global", &["CURSOR_VERSION"]));
    sandbox.run(&["check"]).exits(0).says("so they fire twice");
}
