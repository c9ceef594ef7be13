//! What a project's record says about its source and version, and how much of it a reviewer has to read.

use super::*;

const RECORD: &str = ".hookset/s/record.json";

fn source(repository: &Repository) -> Value {
    repository.read(RECORD).parse::<Value>().unwrap()["source"].clone()
}

#[test]
fn a_record_names_only_a_source_that_every_clone_has() {
    let repository = Repository::new();
    let manifest = guard("s", "portable", "x");
    repository.install_from_source("s", &manifest, "claude");
    assert_eq!(source(&repository), json!({ "manifest": "s/hookset.toml" }));
    repository.write(".gitignore", "node_modules\n");
    repository.write("node_modules/tool/hookset.toml", &manifest);
    repository.hookset("install node_modules/tool").exits(0);
    assert_eq!(source(&repository), Value::Null);
    repository.hookset("install ./s").exits(0);
    repository.install(&manifest, &[]).exits(0);
    assert_eq!(source(&repository), Value::Null);
    repository.hookset("uninstall s").exits(0);
    repository.hookset("migrate --from claude --to gemini --name s").exits(0);
    assert_eq!(source(&repository), json!({ "migration": "claude" }));
}

#[test]
fn a_manifest_that_git_ignores_is_no_source_for_a_check_or_a_fix_either() {
    let repository = Repository::new();
    repository.write(".gitignore", "node_modules\n");
    repository.write("node_modules/tool/hookset.toml", guard("s", "portable", "x"));
    repository.hookset("install node_modules/tool --harness claude").exits(0);
    let installed = repository.read(RECORD);
    repository.hookset("check node_modules/tool").exits(0);
    for command in ["check --fix", "install"] {
        let report = repository.hookset(&format!("{command} ./node_modules/tool --json")).exits(0).json();
        assert_eq!((&report["changed"], &repository.read(RECORD)), (&json!(false), &installed), "{command}");
    }
}

#[test]
fn a_plugin_in_the_project_is_a_source() {
    let repository = Repository::new();
    repository.write("plugin/.claude-plugin/plugin.json", r#"{"name": "s"}"#);
    repository
        .write("plugin/hooks/hooks.json", OTHER.replace("other-tool", "true").replace("\"model\": \"opus\",", ""));
    repository.hookset("install ./plugin --harness gemini").exits(0);
    repository.hookset("check --ci").exits(0);
    repository.edit("plugin/hooks/hooks.json", "true", "false");
    assert_eq!(codes(&repository.hookset("check --ci --json").exits(1), "problem"), ["outdated"]);
}

#[test]
fn a_source_outside_the_project_is_never_read() {
    let repository = Repository::new();
    repository.install_from_source("s", &guard("s", "portable", "inside"), "claude");
    std::fs::write(repository.root.join("hookset.toml"), guard("s", "portable", "outside")).unwrap();
    crate::sandbox::symlink(&repository.root, repository.path("link")).unwrap();
    let record = repository.read(RECORD);
    for path in ["../hookset.toml", "link/hookset.toml"] {
        repository.write(RECORD, record.replace("s/hookset.toml", path));
        repository.hookset("check --fix").exits(0);
        assert!(repository.answers().contains("inside"));
    }
}

#[test]
fn a_name_and_its_folder_give_the_same_answer() {
    for scope in ["project", "local", "global"] {
        let repository = Repository::new();
        repository.write("hk/guard.sh", DENY);
        repository.write("hk/hookset.toml", shipping_guard("hk"));
        repository.hookset(&format!("install hk --harness claude --scope {scope}")).exits(0);
        repository.hookset("check hk").exits(0);
        repository.write("hk/guard.sh", "echo edited >&2\nexit 2\n");
        for argument in ["hk", "./hk"] {
            assert_eq!(
                codes(&repository.hookset(&format!("check {argument} --json")).exits(1), "problem"),
                ["outdated"]
            );
        }
        // A folder in a clone must not replace one of the user's own sets unless its path is given.
        repository.hookset("check --fix hk").exits(i32::from(scope != "project"));
    }
}

#[test]
fn a_fix_installs_the_changed_source_and_adds_only_newly_listed_agents() {
    let repository = Repository::new();
    let manifest = |agents, says| format!("harnesses = [{agents}]\n{}", guard("s", "portable", says));
    repository.install_from_source("s", &manifest("'claude', 'gemini', 'droid'", "one"), "claude,droid");
    repository.hookset("check").exits(0);
    repository.write("s/hookset.toml", manifest("'claude', 'gemini', 'qwen'", "two"));
    repository.hookset("check").exits(1).says("s/hookset.toml: this source has changed");
    repository.hookset("check --fix --harness qwen").exits(0);
    assert!(repository.answers().contains("two"));
    assert_eq!(["gemini", "droid", "qwen"].map(|agent| repository.hooks(agent).is_empty()), [true, true, false]);
}

#[test]
fn a_source_that_is_broken_or_gone_fails_only_the_ci_check() {
    let repository = Repository::new();
    repository.install_from_source("s", &guard("s", "portable", "x"), "claude");
    repository.write("s/hookset.toml", "name =");
    repository.hookset("check --fix").exits(0).says("s/hookset.toml:1");
    repository.hookset("check --ci").exits(1);
    std::fs::remove_dir_all(repository.path("s")).unwrap();
    assert_eq!(codes(&repository.hookset("check --ci --json").exits(1), "problem"), ["source-missing"]);
    repository.hookset("check --fix").exits(0);
    assert_eq!(source(&repository), Value::Null);
    repository.hookset("check --ci").exits(0);
}

#[test]
fn a_changed_timeout_adds_few_lines_and_the_folder_is_marked_as_generated() {
    for protocol in ["portable", "native"] {
        let repository = Repository::new();
        let manifest =
            guard("s", protocol, "x") + &hook("b", "Stop", protocol, "x") + &hook("c", "SessionStart", protocol, "x");
        repository.install_from_source("s", &manifest, SIX_AGENTS);
        repository.commit();
        repository.install_from_source("s", &manifest.replacen("10s", "20s", 1), SIX_AGENTS);
        let counts = repository.git("diff --numstat").exits(0).stdout;
        let added: usize = counts.lines().map(|line| line.split('\t').next().unwrap().parse::<usize>().unwrap()).sum();
        assert!((7..=40).contains(&added), "{protocol}:\n{counts}");
        repository.git("check-attr linguist-generated .hookset/s/record.json").says("linguist-generated: set");
    }
}

#[test]
fn the_record_stops_growing() {
    for (protocol, most) in [("portable", 0), ("native", 33)] {
        let repository = Repository::new();
        let installer = repository.installer().harnesses(["claude".parse().unwrap()]);
        let mut first = None;
        for version in 0..40 {
            installer.install(&guard("s", protocol, &format!("v{version}")).parse().unwrap()).unwrap();
            first.get_or_insert_with(|| repository.read(SETTINGS));
        }
        let record: Value = repository.read(RECORD).parse().unwrap();
        assert_eq!(record["installs"][0]["former"].as_array().map_or(0, Vec::len), most);
        if protocol == "portable" {
            repository.write(SETTINGS, first.unwrap());
        }
        installer.uninstall("s").unwrap();
        repository.assert_only_the_first_commit_is_left();
    }
}

#[test]
fn going_back_to_an_older_version_is_a_warning_and_status_shows_the_version() {
    let repository = Repository::new();
    let install = |version: &str| {
        let manifest = format!("version = '{version}'\n{}", guard("s", "native", "x"));
        codes(&repository.install(&manifest, &["--harness", "claude", "--json"]).exits(0), "warning")
    };
    assert_eq!([install("2.9.0"), install("2.10.0"), install("2.10.0")].concat(), [""; 0]);
    assert_eq!(install("1.0.0"), ["version-replaced"]);
    repository.hookset("status").exits(0).says("VERSION").says("1.0.0");
    assert_eq!(repository.hookset("status --json").json()["results"][0]["version"], "1.0.0");
}
