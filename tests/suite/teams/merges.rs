//! Two branches change the sets, and git merges them.

use super::*;

#[track_caller]
fn assert_resolved(repository: &Repository) {
    let has_markers = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains("<<<<<<<");
    let left: Vec<_> = repository.files().into_iter().filter(|(_, bytes)| bytes.iter().any(has_markers)).collect();
    assert_eq!(left.iter().map(|(path, _)| path).collect::<Vec<_>>(), [""; 0]);
    repository.hookset("check --ci").exits(0);
    assert_eq!(repository.hookset("check --fix --json").json()["changed"], false);
}

/// Codex waits for an approval, which `check` reports with exit code 1.
#[track_caller]
fn fix(repository: &Repository) -> Output {
    let output = repository.hookset("check --fix --json");
    let mut problems = codes(&output, "problem");
    problems.retain(|code| !["pending-approval", "fires-twice"].contains(&code.as_str()));
    assert_eq!(problems, [""; 0], "{}", output.stdout);
    output
}

fn each_adds_a_set(protocol: &str, agents: &str) -> Repository {
    let repository = Repository::new();
    repository.diverge(
        || repository.install_from_source("b", &guard("b", protocol, "from-b"), agents),
        || repository.install_from_source("a", &guard("a", protocol, "from-a"), agents),
    );
    repository
}

#[test]
fn two_branches_that_each_add_a_set_are_merged_in_every_agent() {
    // Cline has one script for each event, which two sets cannot share.
    let all = "claude,codex,copilot,gemini,qwen,droid,cursor,antigravity,goose,crush,opencode,grok,vibe,auggie,kiro,devin,windsurf";
    // On Windows, Qwen Code would give the native guard's POSIX text to cmd.exe.
    let native = if cfg!(windows) { "claude,codex,gemini,vibe,crush" } else { "claude,codex,gemini,qwen,vibe,crush" };
    for (protocol, agents) in [("portable", all), ("native", native)] {
        let repository = each_adds_a_set(protocol, agents);
        repository.git("merge other").exits(1);
        fix(&repository);
        assert_resolved(&repository);
        assert_eq!(repository.hooks("claude"), ["- Stop", "a PreToolUse", "b PreToolUse"]);
        assert_eq!(repository.hooks("gemini"), ["a BeforeTool", "b BeforeTool"]);
        assert!(["from-a", "from-b"].iter().all(|text| repository.answers().contains(text)));
        repository.commit();
        repository.hookset("uninstall a").exits(0);
        repository.hookset("uninstall b").exits(0);
        repository.assert_only_the_first_commit_is_left();
    }
}

#[test]
fn a_conflict_is_named_once_for_each_file() {
    let repository = each_adds_a_set("portable", "claude,gemini");
    repository.git("merge other").exits(1);
    let before = repository.files();
    let output = repository.hookset("check").exits(1).says("hookset check --fix");
    assert_eq!(output.stdout.matches("has a merge conflict").count(), 2, "{}", output.stdout);
    assert_eq!(codes(&repository.hookset("check --ci --json").exits(1), "problem"), ["merge-conflict"]);
    repository.hookset("install ./a").exits(3).says("has a merge conflict");
    repository.hookset("uninstall b --dry-run").exits(3).says("has a merge conflict");
    repository.hookset("check --fix --dry-run").exits(0).says("-<<<<<<< HEAD");
    assert_eq!(repository.files(), before);
}

#[test]
fn every_style_of_conflict_is_resolved() {
    for (command, commits_markers) in [
        ("-c merge.conflictStyle=diff3 merge other", false),
        ("-c merge.conflictStyle=diff3 merge other", true),
        ("rebase other", false),
        ("cherry-pick other", false),
        ("merge --squash other", false),
        ("-c core.autocrlf=true merge other", false),
    ] {
        let repository = each_adds_a_set("native", "claude,gemini");
        repository.git(command).exits(1);
        if commits_markers {
            repository.commit();
        }
        repository.hookset("check --fix a").exits(0);
        assert_resolved(&repository);
        assert_eq!(repository.hooks("claude"), ["- Stop", "a PreToolUse", "b PreToolUse"], "{command}");
    }
}

#[test]
fn a_conflict_in_anything_else_is_not_touched() {
    let repository = Repository::new();
    let branch = |name: &str| {
        repository.edit(SETTINGS, "opus", name);
        repository.write("README", name);
        repository.install_from_source(name, &guard(name, "native", name), "claude,gemini");
    };
    repository.diverge(|| branch("b"), || branch("a"));
    repository.git("merge other").exits(1);
    let before = [SETTINGS, "README"].map(|path| repository.read(path));
    repository.hookset("check --fix --force").exits(3).says("not only in what hookset wrote");
    assert_eq!([SETTINGS, "README"].map(|path| repository.read(path)), before);
    assert_eq!(repository.hooks("gemini"), ["a BeforeTool", "b BeforeTool"]);

    repository.git("checkout --theirs .claude/settings.json").exits(0);
    repository.hookset("check --fix").exits(0);
    assert_eq!(repository.hooks("claude"), ["- Stop", "a PreToolUse", "b PreToolUse"]);
}

#[test]
fn somebody_elses_hook_inside_the_conflict_keeps_it_unresolved() {
    let repository = Repository::new();
    let add_own_hook = || {
        repository.edit(
            SETTINGS,
            "    ]\n  }",
            "    ],\n    \"PreToolUse\": [{\"hooks\": [{\"command\": \"mine\"}]}]\n  }",
        );
    };
    repository.diverge(add_own_hook, || repository.install_from_source("a", &guard("a", "portable", "a"), "claude"));
    repository.git("merge other").exits(1);
    let before = repository.files();
    repository.hookset("check --fix").exits(3);
    assert_eq!(repository.files(), before);
}

#[test]
fn changes_that_git_merged_or_the_user_made_since_are_kept() {
    for edits_after_merge in [false, true] {
        let repository = Repository::new();
        let change_model = || repository.edit(SETTINGS, "opus", "haiku");
        let add = |name| repository.install_from_source(name, &guard(name, "native", name), "claude");
        let on_other = || {
            add("b");
            if !edits_after_merge {
                change_model();
            }
        };
        repository.diverge(on_other, || add("a"));
        repository.git("merge other").exits(1);
        if edits_after_merge {
            change_model();
        }
        repository.hookset("check --fix").exits(0);
        repository.hookset("uninstall a").exits(0);
        repository.hookset("uninstall b").exits(0);
        assert_eq!(repository.read(SETTINGS), OTHER.replace("opus", "haiku"));
    }
}

#[test]
fn two_upgrades_of_one_set_follow_the_merged_source() {
    for protocol in ["portable", "native"] {
        let repository = Repository::new();
        let upgrade = |says| repository.install_from_source("s", &guard("s", protocol, says), "claude,gemini,cline");
        upgrade("v1");
        repository.diverge(|| upgrade("theirs"), || upgrade("ours"));
        repository.git("merge other").exits(1);
        repository.hookset("install ./s").exits(2);
        repository.hookset("check --fix").exits(3).says("source has a merge conflict");

        repository.write("s/hookset.toml", guard("s", protocol, "both"));
        repository.hookset("check --fix").exits(0);
        assert_resolved(&repository);
        assert_eq!(repository.hooks("claude"), ["- Stop", "s PreToolUse"]);
        assert!(repository.answers().contains("both"));
        repository.hookset("uninstall s").exits(0);
        repository.assert_only_the_first_commit_is_left();
    }
}

#[test]
fn the_advice_on_a_records_conflict_leaves_no_orphan() {
    for side in ["--ours", "--theirs"] {
        let repository = Repository::new();
        let upgrade =
            |says| _ = repository.install(&guard("s", "native", says), &["--harness", "claude,gemini"]).exits(0);
        upgrade("v1");
        repository.diverge(|| upgrade("theirs"), || upgrade("ours"));
        repository.git("merge other").exits(1);
        repository.git(&format!("checkout {side} .claude .gemini")).exits(0);
        repository.install(&guard("s", "native", "v4"), &[]).exits(2).says("run `hookset check --fix`");
        repository.hookset("check --fix").exits(0).says("both branches changed the set");
        upgrade("v4");
        assert_eq!(repository.hooks("claude"), ["- Stop", "s PreToolUse"]);
        repository.hookset("uninstall s").exits(0);
        repository.assert_only_the_first_commit_is_left();
    }
}

#[test]
fn without_a_source_the_later_version_wins_with_its_script() {
    let repository = Repository::new();
    let upgrade = |version: &str| {
        std::fs::write(
            repository.root.join("guard.sh"),
            format!("{}echo v{version} >&2\nexit 2\n", "# long\n".repeat(20)),
        )
        .unwrap();
        repository
            .install(&format!("version = '{version}'\n{}", shipping_guard("s")), &["--harness", "claude"])
            .exits(0);
    };
    upgrade("1.0");
    repository.diverge(|| upgrade("1.10"), || upgrade("1.9"));
    repository.git("merge other").exits(1);
    repository.hookset("check --fix").exits(0).says("the later version, 1.10, was kept");
    assert_resolved(&repository);
    assert!(repository.answers().contains("v1.10"));
    repository.hookset("uninstall s").exits(0);
    repository.assert_only_the_first_commit_is_left();
}

#[test]
fn a_conflict_in_a_shipped_script_is_resolved_in_its_source() {
    let repository = Repository::new();
    let upgrade = |first: &str, last: &str| {
        repository.write("s/guard.sh", format!("echo {first} >&2\n{}echo {last} >&2\nexit 2\n", ":\n".repeat(9)));
        repository.install_from_source("s", &shipping_guard("s"), "claude");
    };
    upgrade("one", "two");
    repository.diverge(|| upgrade("theirs", "merged"), || upgrade("ours", "two"));
    repository.git("merge other").exits(1);
    repository.hookset("check --fix").exits(3).says("s/guard.sh:1:1: the set's source has a merge conflict");
    repository.write("s/guard.sh", "echo resolved >&2\nexit 2\n");
    repository.hookset("check --fix").exits(0);
    assert_resolved(&repository);
    assert!(repository.answers().contains("resolved"));
}

#[test]
fn servers_instructions_skills_and_settings_are_merged_too() {
    let repository = Repository::new();
    repository.write("CLAUDE.md", "# Ours\n");
    repository.write("AGENTS.md", "# Ours\n");
    let add = |name: &str, version: &str| {
        repository.write(&format!("{name}/usage.md"), format!("Use {name} {version}.\n"));
        repository
            .write(&format!("{name}/{name}/SKILL.md"), format!("---\nname: {name}\ndescription: {version}\n---\n"));
        let manifest = format!(
            "name = '{name}'\n[[mcp]]\nname = '{name}'\ncommand = ['sh', '{version}']\n[[instructions]]\nid = 'usage'\n\
             file = 'usage.md'\n[[skills]]\npath = '{name}'\n[[settings]]\nharnesses = ['claude']\n\
             key = 'permissions.allow'\nadd = ['mcp__{name}__{version}']\n"
        );
        repository.install_from_source(name, &manifest, "claude,codex,gemini");
    };
    add("s", "base");
    repository.diverge(
        || [("b", "v1"), ("s", "theirs")].into_iter().for_each(|(name, version)| add(name, version)),
        || [("a", "v1"), ("s", "ours")].into_iter().for_each(|(name, version)| add(name, version)),
    );
    repository.git("merge other").exits(1);
    repository.git("checkout other -- s").exits(0);
    repository.hookset("check --ci").exits(1).says("has a merge conflict");
    fix(&repository);
    assert_resolved(&repository);
    let instructions = repository.read("AGENTS.md");
    assert_eq!(
        ["Use a v1", "Use b v1", "Use s theirs", "Use s ours"].map(|text| instructions.matches(text).count()),
        [1, 1, 1, 0]
    );
    assert!(repository.read(".mcp.json").contains("theirs") && !repository.read(SETTINGS).contains("__ours"));
    for name in ["a", "s", "b"] {
        repository.hookset(&format!("uninstall {name}")).exits(0);
    }
    repository.assert_only_the_first_commit_is_left();
    assert_eq!(repository.read("AGENTS.md"), "# Ours\n");
}

#[test]
fn a_conflict_between_two_sets_instructions_fails_the_check() {
    let repository = Repository::new();
    repository.write("AGENTS.md", "# Ours\n");
    let add = |name: &str| {
        repository.write(&format!("{name}/usage.md"), format!("Use {name}.\n"));
        repository.install_from_source(
            name,
            &format!("name = '{name}'\n[[instructions]]\nid = 'usage'\nfile = 'usage.md'"),
            "codex",
        );
    };
    repository.diverge(|| add("b"), || add("a"));
    repository.git("merge other").exits(1);
    assert_eq!(codes(&repository.hookset("check --ci --json").exits(1), "problem"), ["merge-conflict"]);
    repository.hookset("check --fix").exits(0);
    assert!(!repository.read("AGENTS.md").contains("<<<<<<<"));
}

#[test]
fn a_shipped_example_of_a_conflict_is_no_conflict() {
    let repository = Repository::new();
    repository.write("s/guard.sh", "cat <<E\n<<<<<<< HEAD\n=======\n>>>>>>> other\nE\n");
    repository.install_from_source("s", &shipping_guard("s"), "claude");
    assert_eq!(repository.hookset("check --fix --json").exits(0).json()["changed"], false);
}

#[test]
fn a_set_that_one_branch_uninstalled_stays_uninstalled() {
    for removes_on_main in [false, true] {
        let repository = Repository::new();
        repository.install_from_source("old", &guard("old", "native", "old"), "claude");
        let add = || repository.install_from_source("new", &guard("new", "native", "new"), "claude");
        let remove = || _ = repository.hookset("uninstall old").exits(0);
        if removes_on_main {
            repository.diverge(add, remove)
        } else {
            repository.diverge(remove, add)
        }
        repository.git("merge other").exits(1);
        repository.hookset("check --fix").exits(0);
        assert_eq!(repository.hooks("claude"), ["- Stop", "new PreToolUse"]);
        repository.hookset("uninstall new").exits(0);
        repository.assert_only_the_first_commit_is_left();
    }
}

/// Each branch changes, adds and removes hooks at random, and the team then agrees on a manifest.
#[test]
fn random_upgrades_on_two_branches_end_with_one_entry_for_each_hook() {
    const EVENTS: [&str; 3] = ["PreToolUse", "PostToolUse", "Stop"];
    let seeds = std::env::var("HOOKSET_SEEDS").map_or(5, |count| count.parse().unwrap());
    // With seed 14, git merges the configs without a conflict and repeats a key in them.
    for seed in (0..seeds).chain([14]) {
        println!("seed {seed}");
        let (repository, mut random) = (Repository::new(), fastrand::Rng::with_seed(seed));
        let [base, theirs, ours, agreed] = [(); 4].map(|()| {
            let mut manifest = "name = 's'\n".to_owned();
            for index in (0..5).filter(|index| *index == 0 || random.u8(..4) > 0).collect::<Vec<_>>() {
                let (protocol, timeout) =
                    (["native", "portable"][index % 2], ["10s", "20s"][usize::from(random.u8(..4) == 0)]);
                let says = format!("h{index}-{}", random.u8(..2));
                manifest += &hook(&format!("h{index}"), EVENTS[index % 3], protocol, &says).replace("10s", timeout);
                manifest += &format!("protocol = '{protocol}'\n");
            }
            manifest
        });
        let agents = "claude,codex,vibe";
        let upgrade = |manifest| repository.install_from_source("s", manifest, agents);
        upgrade(&base);
        repository.diverge(|| upgrade(&theirs), || upgrade(&ours));
        repository.git("merge other");
        repository.write("s/hookset.toml", &agreed);
        fix(&repository);
        assert_resolved(&repository);

        let fresh = Repository::new();
        fresh.install_from_source("s", &agreed, agents);
        assert_eq!(repository.hooks(agents), fresh.hooks(agents));
        repository.hookset("uninstall s").exits(0);
        repository.assert_only_the_first_commit_is_left();
    }
}
