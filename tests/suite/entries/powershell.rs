//! Entries as agents run them on Windows, in PowerShell for this system.

use hookset::{Harness, Installer, Manifest, Scope};

use super::*;

const DENY: &str = "on_failure = 'deny'";

/// How an agent hands a command and its payload to PowerShell.
#[derive(Clone, Copy)]
enum Transport {
    Stdin,
    /// Cursor's two ways.
    FromFile,
    FromHereString,
}

impl Entry {
    /// The text that reaches PowerShell.
    fn powershell_text(&self) -> String {
        let own_key = ["commandWindows", "powershell"].iter().find_map(|key| self.handler[key].as_str());
        let text = own_key.unwrap_or(self.command());
        // cmd.exe runs only the first line, and removes the carets from PowerShell's arguments.
        match text.lines().next().unwrap().split_once("powershell.exe -NoProfile -NonInteractive -Command ") {
            Some((_, arguments)) => {
                assert!(!arguments.contains(['"', '%']), "{arguments}");
                let mut previous = ' ';
                for c in arguments.chars() {
                    assert!(previous == '^' || !"&|<>()".contains(c), "{arguments}");
                    previous = c;
                }
                arguments.replace('^', "")
            }
            None => text.to_owned(),
        }
    }

    fn fire_in_powershell(&self, sandbox: &Sandbox, transport: Transport, line: &str) -> Output {
        let (text, payload) = (self.powershell_text(), self.payload(line));
        sandbox.write("~/payload.json", &payload);
        let (text, stdin) = match transport {
            Transport::Stdin => (text, payload.as_str()),
            Transport::FromFile => (format!("Get-Content ~/payload.json -Raw | & {{ $input | {text} }}"), ""),
            Transport::FromHereString => (format!("@'\n{payload}\n'@ | & {text}"), ""),
        };
        // PowerShell has `exec` only outside Windows. With it, text for `sh` would seem to work.
        let text = format!("Remove-Item Function:exec -ErrorAction Ignore; {text}");
        let mut command = self.shell(sandbox, std::env::var("HOOKSET_PWSH").expect("HOOKSET_PWSH names PowerShell"));
        command.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off").env("LANG", "C.UTF-8");
        Output::of(command.args(["-NoProfile", "-NonInteractive", "-Command", &text]), stdin.as_bytes())
    }
}

/// The agents with a project scope that use PowerShell or cmd.exe on Windows.
const AGENTS: &str = "antigravity,auggie,claude,codex,copilot,cursor,gemini,grok,kiro,qwen,windsurf";

#[test]
#[ignore = "needs HOOKSET_PWSH, the path of PowerShell"]
fn each_committed_guard_denies() {
    for keys in ["", DENY] {
        let sandbox = sandbox();
        for entry in install(&sandbox, &guard_set(keys), "project", AGENTS) {
            entry.assert_denies(entry.fire_in_powershell(&sandbox, Transport::Stdin, "ls"), REASON);
            entry.assert_neutral(entry.fire_in_powershell(&sandbox, Transport::Stdin, "pwd"));
        }
    }
}

#[test]
#[ignore = "needs HOOKSET_PWSH, the path of PowerShell"]
fn with_no_runner_each_committed_guard_tells_or_denies_until_it_is_uninstalled() {
    for keys in ["", DENY] {
        let sandbox = sandbox();
        let entries = install(&sandbox, &guard_set(keys), "project", AGENTS);
        remove_runner(&sandbox);
        for entry in &entries {
            let output = entry.fire_in_powershell(&sandbox, Transport::Stdin, &"x".repeat(1 << 20));
            if keys == DENY {
                entry.assert_denies(output, "hookset is missing");
            } else {
                entry.assert_tells(output, "hookset is missing");
            }
        }
        sandbox.run(&["uninstall", "s"]).exits(0);
        entries
            .iter()
            .for_each(|entry| entry.assert_neutral(entry.fire_in_powershell(&sandbox, Transport::Stdin, "ls")));
    }
}

#[test]
#[ignore = "needs HOOKSET_PWSH, the path of PowerShell"]
fn a_runner_that_is_too_old_is_passed_over_for_one_in_another_folder() {
    let sandbox = sandbox();
    let entry = &install(&sandbox, &guard_set(DENY), "project", "claude")[0];
    remove_runner(&sandbox);
    sandbox.program("hookset", "cat >/dev/null; echo '{}'");
    entry.assert_denies(entry.fire_in_powershell(&sandbox, Transport::Stdin, "pwd"), "too old");
    for folder in ["~/.cargo/bin", "~/.local/bin", "node_modules/.bin", ".venv/Scripts"] {
        std::fs::create_dir_all(sandbox.path(folder)).unwrap();
        symlink(HOOKSET, sandbox.path(folder).join("hookset")).unwrap();
        entry.assert_denies(entry.fire_in_powershell(&sandbox, Transport::Stdin, "ls"), REASON);
        std::fs::remove_dir_all(sandbox.path(folder)).unwrap();
    }
}

#[test]
#[ignore = "needs HOOKSET_PWSH, the path of PowerShell"]
fn a_native_hooks_exit_code_2_reaches_the_agent() {
    let shipped = "['sh', '{{files}}/guard.sh']";
    for (command, agents) in [
        (shipped, "claude,codex,copilot,cursor,gemini,grok,windsurf"),
        ("'sh \"{{files}}/guard.sh\"'", "claude,codex"),
        ("'refuse'", "codex,copilot,windsurf"),
        ("'refuse # a comment'", "copilot"),
        ("'refuse'\nneeds = 'deny'", "claude,cursor"),
    ] {
        let sandbox = sandbox();
        sandbox.program("refuse", &format!("echo '{REASON}' >&2; exit 2"));
        for entry in install(&sandbox, &native_set("").replace(shipped, command), "project", agents) {
            entry.fire_in_powershell(&sandbox, Transport::Stdin, "ls").exits(2).says(REASON);
        }
    }

    let sandbox = sandbox();
    let entry = &install(&sandbox, &native_set("").replace(shipped, "'no-such-program'"), "project", "codex")[0];
    entry.fire_in_powershell(&sandbox, Transport::Stdin, "ls").exits(1).says("no-such-program");
}

#[test]
#[ignore = "needs HOOKSET_PWSH, the path of PowerShell"]
fn a_native_entry_finds_its_script_without_git_and_does_nothing_once_that_is_gone() {
    let sandbox = sandbox();
    let entries = install(&sandbox, &native_set(""), "project", "claude,codex,cursor");
    sandbox.program("git", "exit 128");
    let mut below = self::sandbox();
    below.project = sandbox.path("src/deep");
    std::fs::create_dir_all(&below.project).unwrap();
    entries[1].fire_in_powershell(&below, Transport::Stdin, "ls").exits(2).says(REASON);

    sandbox.run(&["uninstall", "s"]).exits(0);
    entries.iter().for_each(|entry| entry.assert_neutral(entry.fire_in_powershell(&sandbox, Transport::Stdin, "ls")));
}

/// Installs as `hookset` does on Windows.
fn install_on_windows(sandbox: &Sandbox, manifest: &str, scope: Scope, agents: &str) -> Vec<Entry> {
    std::fs::write(sandbox.root.join("hookset.toml"), manifest).unwrap();
    let harnesses: Vec<Harness> = agents.split(',').map(|name| name.parse().unwrap()).collect();
    let installer = Installer::new(sandbox.env().with_os(hookset::Os::Windows)).scope(scope).harnesses(harnesses);
    installer.install(&Manifest::load(sandbox.root.join("hookset.toml")).unwrap()).unwrap();
    entries(sandbox, "s", scope.name()).into_iter().filter(Entry::sees_shell_commands).collect()
}

#[test]
#[ignore = "needs HOOKSET_PWSH, the path of PowerShell"]
fn the_payload_may_come_through_a_pipe_before_the_command() {
    for manifest in [guard_set(""), guard_set(DENY), native_set("")] {
        for scope in [Scope::Project, Scope::Global] {
            let sandbox = sandbox();
            for entry in install_on_windows(&sandbox, &manifest, scope, "claude,cursor") {
                for transport in [Transport::FromFile, Transport::FromHereString] {
                    entry.assert_denies(entry.fire_in_powershell(&sandbox, transport, "ls"), REASON);
                }
            }
        }
    }
}

#[test]
#[ignore = "needs HOOKSET_PWSH, the path of PowerShell"]
fn a_global_guard_that_was_installed_on_windows_denies_with_and_without_its_runner() {
    let sandbox = sandbox();
    let entries = install_on_windows(&sandbox, &guard_set(DENY), Scope::Global, "claude,gemini,kimi-code,qwen");
    entries
        .iter()
        .for_each(|entry| entry.assert_denies(entry.fire_in_powershell(&sandbox, Transport::Stdin, "ls"), REASON));
    remove_runner(&sandbox);
    for entry in entries {
        entry.assert_denies(entry.fire_in_powershell(&sandbox, Transport::Stdin, "pwd"), "hookset is missing");
    }
}

#[test]
fn a_project_gets_the_same_files_on_windows() {
    for manifest in [guard_set(DENY), native_set("")] {
        let [here, on_windows] = [sandbox(), sandbox()];
        install(&here, &manifest, "project", AGENTS);
        install_on_windows(&on_windows, &manifest, Scope::Project, AGENTS);
        on_windows.assert_tree(&here.tree());
    }
}

#[test]
#[ignore = "needs HOOKSET_PWSH, the path of PowerShell"]
fn claude_codes_native_entry_does_nothing_for_an_agent_that_has_its_own() {
    let mut sandbox = sandbox();
    let entry = &install(&sandbox, &native_set(""), "project", "claude,copilot,cursor")[0];
    entry.assert_denies(entry.fire_in_powershell(&sandbox, Transport::Stdin, "ls"), REASON);
    sandbox.set_var("CURSOR_VERSION", "3");
    entry.assert_neutral(entry.fire_in_powershell(&sandbox, Transport::Stdin, "ls"));
    sandbox.set_var("CLAUDECODE", "1");
    entry.assert_denies(entry.fire_in_powershell(&sandbox, Transport::Stdin, "ls"), REASON);
}

#[test]
#[ignore = "needs HOOKSET_PWSH, the path of PowerShell"]
fn claude_codes_entry_runs_shell_syntax_behind_its_test_for_the_caller() {
    let manifest = "name = 's'\n[[hooks]]\nid = 'a'\nevent = 'PreToolUse'\ncommand = 'cat | sh ../guard.sh'";
    for is_cursor in [false, true] {
        let mut sandbox = sandbox();
        let entry = install(&sandbox, manifest, "project", "claude,cursor").remove(0);
        assert_eq!(entry.harness, "claude");
        if is_cursor {
            sandbox.set_var("CURSOR_VERSION", "1");
            entry.assert_neutral(entry.fire_in_powershell(&sandbox, Transport::FromFile, "ls"));
        } else {
            entry.assert_denies(entry.fire_in_powershell(&sandbox, Transport::Stdin, "ls"), REASON);
        }
    }
}

#[test]
#[ignore = "needs HOOKSET_PWSH, the path of PowerShell"]
fn claude_codes_native_entry_finds_its_script_without_the_projects_variable() {
    let sandbox = sandbox();
    // Under another agent's name, the entry gets that agent's variable.
    let entry =
        Entry { harness: "other".to_owned(), ..install(&sandbox, &native_set(""), "project", "claude").remove(0) };
    entry.assert_denies(entry.fire_in_powershell(&sandbox, Transport::Stdin, "ls"), REASON);
}
