//! `check --ci`, and files that git treats differently from what their scope intends.

use super::*;

fn with_guard(agents: &str) -> Repository {
    let repository = Repository::new();
    repository.write("s/guard.sh", DENY);
    repository.install_from_source("s", &shipping_guard("s"), agents);
    repository
}

#[track_caller]
fn problems(repository: &Repository) -> Vec<String> {
    let output = repository.hookset("check --ci --json");
    let problems = codes(&output, "problem");
    output.exits(i32::from(!problems.is_empty()));
    problems
}

#[test]
fn nothing_about_this_machine_or_user_fails_it() {
    let mut repository = with_guard(SIX_AGENTS);
    repository.write(".gitignore", "node_modules\n");
    let programs = ["absent-tool", "{{project}}/node_modules/.bin/lint", "~/bin/absent", "/opt/absent/tool"];
    for (index, program) in programs.iter().enumerate() {
        let manifest = crate::peers::set(&format!("p{index}"), program);
        repository.install(&manifest, &["--harness", "claude"]).exits(0);
        repository.install(&manifest, &["--harness", "claude", "--scope", ["local", "global"][index % 2]]).exits(0);
    }
    repository.write("~/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    repository.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    repository.hookset("disable s --for-me").exits(0);
    repository.0.set_var("HOOKSET_DISABLED", "s");
    std::fs::remove_file(repository.bin.join(format!("hookset{}", std::env::consts::EXE_SUFFIX))).unwrap();
    repository.hookset("check").exits(1);
    let before = repository.tree();
    assert_eq!(problems(&repository), [""; 0]);
    assert!(!repository.installer().check_repository(hookset::Which::all()).unwrap().has_problems());
    repository.assert_tree(&before);
}

#[test]
fn what_is_wrong_in_the_repository_fails_it() {
    type Mistake = fn(&Repository);
    let mistakes: [(&str, Mistake); 9] = [
        ("disabled", |repository| _ = repository.hookset("disable s").exits(0)),
        ("disabled", |repository| _ = repository.hookset("disable s/guard").exits(0)),
        ("outdated", |repository| repository.write("s/guard.sh", "exit 0\n")),
        ("outdated", |repository| repository.edit("s/hookset.toml", "'sh'", "'bash'")),
        ("missing", |repository| repository.write(SETTINGS, OTHER)),
        ("ignored-by-git", |repository| repository.write(".gitignore", ".hookset\n")),
        ("orphaned", |repository| std::fs::remove_dir_all(repository.path(".hookset")).unwrap()),
        ("switched-off", |repository| repository.edit(SETTINGS, "{", "{\"disableAllHooks\": true,")),
        ("program-missing", |repository| {
            repository.install(&crate::peers::set("t", "sh {{project}}/gone.sh"), &["--harness", "claude"]).exits(0);
        }),
    ];
    for (code, make_mistake) in mistakes {
        let repository = with_guard("claude");
        make_mistake(&repository);
        assert_eq!(problems(&repository), [code]);
    }
}

#[test]
fn it_never_repairs() {
    with_guard("claude").hookset("check --ci --fix").exits(2);
}

#[test]
fn a_project_file_that_git_ignores_is_a_warning() {
    for (rule, file) in [(".gemini/", ".gemini/settings.json"), ("files/", ".hookset/s/files/guard.sh")] {
        let repository = Repository::new();
        repository.write(".gitignore", rule);
        repository.write("s/guard.sh", DENY);
        repository.write("s/hookset.toml", shipping_guard("s"));
        let warning = format!("{file}: git ignores this file");
        repository.hookset("install ./s --harness gemini").exits(0).says(&warning);
        repository.hookset("check").exits(0).says(&warning);
        repository.git(&format!("add --force {file}")).exits(0);
        assert_eq!(repository.hookset("check").exits(0).stderr, "");
    }
}

#[test]
fn a_local_file_that_git_tracks_is_a_warning() {
    let repository = Repository::new();
    let install =
        || repository.install(&guard("s", "native", "x"), &["--harness", "claude", "--scope", "local", "--json"]);
    assert_eq!(codes(&install().exits(0), "warning"), [""; 0]);
    repository.git("add --force .claude/settings.local.json").exits(0);
    assert_eq!(codes(&install().exits(0), "warning"), ["not-ignored"]);
    repository.hookset("check").exits(0).says("git rm --cached .claude/settings.local.json");
}
