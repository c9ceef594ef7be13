//! Files that a plain rename cannot replace: those that become folders, mounted ones, and those with a hard link.

use std::fs;

use crate::peers::{CLAUDE, set};
use crate::sandbox::{Output, Sandbox};

/// Installs a set that ships one file, and whose hook names it.
fn ship(sandbox: &Sandbox, name: &str) -> Output {
    let source = sandbox.root.join("tool");
    _ = fs::remove_file(&source).or_else(|_| fs::remove_dir_all(&source));
    fs::create_dir_all(sandbox.root.join(name).parent().unwrap()).unwrap();
    fs::write(sandbox.root.join(name), name).unwrap();
    sandbox.install(&format!("files = ['{name}']\n{}", set("a", &format!("cat {{{{files}}}}/{name}"))), CLAUDE)
}

#[test]
fn an_upgrade_turns_a_file_into_a_folder_and_back() {
    for [old, new] in [["tool", "tool/bin/run"], ["tool/bin/run", "tool"]] {
        let sandbox = Sandbox::new();
        let original = sandbox.tree();
        ship(&sandbox, old).exits(0);
        let first = sandbox.tree();
        ship(&sandbox, new).exits(0);
        assert_eq!(sandbox.read(&format!(".hookset/a/files/{new}")), new);
        sandbox.run(&["check"]).exits(0);
        let second = sandbox.tree();

        sandbox.run(&["restore"]).exits(0);
        sandbox.assert_tree(&first);
        sandbox.run(&["restore", "3"]).exits(0);
        sandbox.assert_tree(&second);
        sandbox.run(&["uninstall", "a"]).exits(0);
        sandbox.assert_tree(&original);

        for name in [old, new, old] {
            ship(&sandbox, name).exits(0);
        }
        sandbox.run(&["uninstall", "a", "--restore"]).exits(0);
        sandbox.assert_tree(&original);
    }
}

#[test]
fn a_folder_with_a_file_of_the_users_does_not_become_a_file() {
    let sandbox = Sandbox::new();
    ship(&sandbox, "tool/run").exits(0);
    sandbox.write(".hookset/a/files/tool/notes", "mine");
    let before = sandbox.tree();
    ship(&sandbox, "tool").exits(2).says("it is a folder");
    sandbox.assert_tree(&before);
}

mod links {
    use super::*;
    use crate::peers::{OTHER, SETTINGS, with_settings};

    #[test]
    fn a_config_with_a_hard_link_gets_a_snippet_and_the_other_agents_go_ahead() {
        let sandbox = with_settings(OTHER);
        fs::hard_link(sandbox.path(SETTINGS), sandbox.path("twin.json")).unwrap();
        let flags = ["--harness", "claude,gemini", "--force"];
        sandbox.install(&set("a", "echo pasted"), &flags).exits(3).says("hard link").says("echo pasted");
        assert_eq!(sandbox.read(SETTINGS), OTHER);
        assert!(sandbox.read(".gemini/settings.json").contains("echo pasted"));
        sandbox.write("twin.json", "{}");
        assert_eq!(sandbox.read(SETTINGS), "{}");
    }

    #[test]
    fn a_restore_does_not_split_a_hard_link() {
        let sandbox = with_settings(OTHER);
        sandbox.install(&set("a", "echo a"), CLAUDE).exits(0);
        fs::hard_link(sandbox.path(SETTINGS), sandbox.path("twin.json")).unwrap();
        let before = sandbox.tree();
        sandbox.run(&["restore", "--force"]).exits(2).says("hard link");
        sandbox.assert_tree(&before);
    }

    #[cfg(target_os = "linux")]
    #[test]
    #[ignore = "needs `unshare` and user namespaces"]
    fn a_mounted_config_gets_a_snippet_and_the_other_agents_go_ahead() {
        let sandbox = with_settings("{}");
        sandbox.write("host.json", OTHER);
        sandbox.write("hookset.toml", set("a", "echo pasted"));
        let script = "mount --bind host.json .claude/settings.json && \"$0\" install --harness claude,gemini";
        let mut command = sandbox.command("unshare");
        command.args(["-rm", "sh", "-c", script, crate::sandbox::HOOKSET]);
        Output::of(&mut command, b"").exits(3).says("mount point").says("echo pasted");
        assert_eq!(sandbox.read("host.json"), OTHER);
        assert!(sandbox.read(".gemini/settings.json").contains("echo pasted"));
    }
}
