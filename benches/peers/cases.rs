//! What is timed. Every command gets a cleared environment, a scratch home and a scratch project.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, iter};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::measure::Case;

/// The name of the build that `HOOKSET_EARLIER_BIN` points to.
pub const EARLIER: &str = "earlier hookset";
const ADAPTER: &str = "agent-harness-adapter";
pub const SETTINGS: &str = ".claude/settings.json";
const COMMAND: &str = "mytool v1";
const QUICK_ROUNDS: usize = 1001;
const RULESYNC_ROUNDS: usize = 5;

#[derive(Clone, Copy)]
pub struct Size {
    pub name: &'static str,
    pub entries: usize,
    rounds: usize,
}

pub const SMALL: Size = Size { name: "small", entries: 1, rounds: 101 };
pub const MEDIUM: Size = Size { name: "1 MB", entries: 7_500, rounds: 101 };
pub const LARGE: Size = Size { name: "10 MB", entries: 75_000, rounds: 11 };

/// Claude Code's settings, with this many hooks of other tools.
pub fn settings(hooks: usize) -> String {
    let entry = |number| {
        let hook = format!(r#"{{ "type": "command", "command": "/opt/tools/bin/check --rule {number:06}" }}"#);
        format!("      {{\n        \"matcher\": \"Bash\",\n        \"hooks\": [{hook}]\n      }}")
    };
    let entries = (0..hooks).map(entry).collect::<Vec<_>>().join(",\n");
    format!("{{\n  \"model\": \"opus\",\n  \"hooks\": {{\n    \"PreToolUse\": [\n{entries}\n    ]\n  }}\n}}\n")
}

/// A program's command line and input files for installing one hook before shell calls.
#[derive(Clone)]
pub struct Installer {
    pub name: &'static str,
    pub argv: Vec<String>,
    pub files: Vec<(String, String)>,
}

impl Installer {
    fn hookset(harness: &str, protocol: &str, command: Value) -> Self {
        let hook = format!("id = 'a'\nevent = 'PreToolUse'\ntools = ['shell']\ncommand = {command}");
        let files = vec![("hookset.toml".into(), format!("name = 'a'\nprotocol = '{protocol}'\n[[hooks]]\n{hook}\n"))];
        Self { name: "hookset", argv: hookset(&["install", "--harness", harness]), files }
    }

    /// The same with an earlier build of hookset, if one is given.
    fn earlier(mut self) -> Option<Self> {
        self.argv[0] = env::var("HOOKSET_EARLIER_BIN").ok()?;
        Some(Self { name: EARLIER, ..self })
    }

    fn adapter(command: &str) -> Option<Self> {
        let manifest =
            format!("version = 1\nname = 'a'\n[[hooks]]\nevent = 'pre-tool'\ntools = 'shell'\nrun = '{command}'\n");
        let argv = words(&[&find(ADAPTER)?, "install", "--manifest", "a.toml", "--harness", "claude"]);
        Some(Self { name: ADAPTER, argv, files: vec![("a.toml".into(), manifest)] })
    }

    fn rulesync() -> Option<Self> {
        let hooks = json!({"version": 1, "hooks": {"preToolUse": [{"matcher": "Bash", "command": COMMAND}]}});
        let options = json!({"preserveUnownedHooks": true});
        let files =
            vec![("rulesync.jsonc".into(), options.to_string()), (".rulesync/hooks.json".into(), hooks.to_string())];
        let argv = words(&[&find("rulesync")?, "generate", "--targets", "claudecode", "--features", "hooks"]);
        Some(Self { name: "rulesync", argv, files })
    }
}

pub struct Bench(TempDir);

impl Bench {
    pub fn new(parent: &Path) -> io::Result<Self> {
        TempDir::new_in(parent).map(Self)
    }

    /// Each run installs into a fresh project. The home stays, so backups pile up and are pruned as in real use.
    pub fn installs(&self) -> io::Result<Vec<Case>> {
        let mut cases = Vec::new();
        for size in [SMALL, MEDIUM, LARGE] {
            let rulesync = (size.entries < LARGE.entries).then(Installer::rulesync).flatten();
            let ours = Installer::hookset("claude", "native", json!(COMMAND));
            let earlier = ours.clone().earlier().filter(|_| size.entries < LARGE.entries);
            let installers = [Some(ours), earlier, Installer::adapter(COMMAND), rulesync];
            for mut installer in installers.into_iter().flatten() {
                let rounds = if installer.name == "rulesync" { RULESYNC_ROUNDS } else { size.rounds };
                installer.files.push((SETTINGS.into(), settings(size.entries)));
                let name = format!("{}, {}", installer.name, size.name);
                let verify = Box::new(move |project: &Path, _: &str| {
                    let text = fs::read_to_string(project.join(SETTINGS))?;
                    let is_missing = || io::Error::other("the hook is missing");
                    text.find(COMMAND).ok_or_else(is_missing).and(expect_count(&text, "--rule", size.entries))
                });
                cases.push(Case { name, rounds, verify, ..self.fresh_install(installer)? });
            }
        }
        let mut ours = Installer::hookset("claude", "native", json!(COMMAND));
        ours.files.push((SETTINGS.into(), settings(SMALL.entries)));
        cases.push(Case { rounds: SMALL.rounds, ..without_git("hookset, small", self.fresh_install(ours)?) });
        Ok(cases)
    }

    /// Runs the command that each installer wrote, as Claude Code does.
    pub fn events(&self) -> io::Result<Vec<Case>> {
        let installers = |command: &str| {
            // Both programs start these words with no second shell.
            let ours = Installer::hookset("claude", "portable", command.split(' ').collect());
            iter::once(ours.clone()).chain(ours.earlier()).chain(Installer::adapter(command))
        };
        // The timed hook leaves no trace, so a twin shows that the entry does run its hook.
        for installer in installers("/bin/mkdir fired") {
            let twin = self.event(installer)?;
            twin.run(&[])?;
            fs::remove_dir(twin.project.join("fired"))?;
        }
        let mut cases =
            installers("/bin/true").map(|installer| self.event(installer)).collect::<io::Result<Vec<_>>>()?;
        let as_text = self.event(Installer::hookset("claude", "portable", json!("/bin/true")))?;
        cases.push(Case { name: "hookset, command as shell text".into(), ..as_text });
        let direct = self.event(Installer::hookset("claude", "native", json!("/bin/true")))?;
        cases.push(Case { name: "direct call".into(), ..direct });
        Ok(cases)
    }

    /// A hook that says nothing, and a guard that answers in JSON.
    pub fn typical_events(&self) -> io::Result<Vec<Case>> {
        let reply = json!({"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "no"}});
        let mut guard = Installer::hookset("claude", "portable", json!(format!("echo '{reply}'")));
        guard.files[0].1 += "lane = 'safety'\n";
        [Installer::hookset("claude", "portable", json!(["/bin/true"])), guard]
            .map(|it| self.event(it))
            .into_iter()
            .collect()
    }

    /// Commands that find nothing to do, with a set installed in every harness.
    pub fn repeats(&self) -> io::Result<Vec<Case>> {
        let installed = || self.installed(Installer::hookset("all", "native", json!("/bin/true")));
        let mut cases = vec![
            Case { name: "hookset install".into(), ..installed()? },
            without_git("hookset install", installed()?),
            // It finds that Codex has not approved the hook, and that some agents also run another's entry.
            Case { name: "hookset check".into(), exit_code: 1, argv: hookset(&["check"]), ..installed()? },
            Case { name: "/bin/true".into(), argv: words(&["/bin/true"]), ..installed()? },
        ];
        if let Some(earlier) = Installer::hookset("all", "native", json!("/bin/true")).earlier() {
            cases.push(Case { name: format!("{EARLIER} install"), ..self.installed(earlier)? });
        }
        Ok(cases)
    }

    /// `list` and `doctor`: with a set in every agent, and on a file of other tools' hooks whose program is missing.
    pub fn inspections(&self) -> io::Result<Vec<Case>> {
        let mut cases = Vec::new();
        // `doctor` finds that Codex has not approved the hook, or that the program is missing.
        for (command, exit_code) in [("list", 0), ("doctor", 1)] {
            let argv = hookset(&[command]);
            let everywhere = self.installed(Installer::hookset("all", "native", json!("/bin/true")))?;
            cases.push(Case {
                name: format!("{command}, all agents"),
                rounds: SMALL.rounds,
                argv: argv.clone(),
                exit_code,
                ..everywhere
            });
            for size in [MEDIUM, LARGE] {
                let mut installer = Installer::hookset("claude", "native", json!("/bin/true"));
                installer.files.push((SETTINGS.into(), settings(size.entries)));
                let (name, rounds) = (format!("{command}, {}", size.name), LARGE.rounds);
                cases.push(Case { name, rounds, argv: argv.clone(), exit_code, ..self.installed(installer)? });
            }
        }
        Ok(cases)
    }

    fn event(&self, installer: Installer) -> io::Result<Case> {
        let mut case = self.installed(installer)?.calling_entry(SETTINGS, "Bash", json!({"command": "ls"}))?;
        case.env.push(("CLAUDE_PROJECT_DIR", case.project.display().to_string()));
        Ok(case)
    }

    fn installed(&self, installer: Installer) -> io::Result<Case> {
        let case = self.fresh_install(installer)?;
        case.run(&[])?;
        Ok(Case { prepare: Box::new(|_| Ok(())), ..case })
    }

    pub fn fresh_install(&self, Installer { name, argv, files }: Installer) -> io::Result<Case> {
        let root = TempDir::new_in(&self.0)?.keep();
        let (home, project) = (root.join("home"), root.join("project"));
        fs::create_dir(&home)?;
        fs::create_dir(&project)?;
        let programs = [Some(argv[0].clone()), (name == "rulesync").then(|| find("node")).flatten()];
        let folders = programs.iter().flatten().filter_map(|program| Path::new(program).parent());
        let path =
            env::join_paths(folders.chain([Path::new("/usr/bin"), Path::new("/bin")])).map_err(io::Error::other)?;
        let env = vec![
            ("HOME", home.display().to_string()),
            ("PATH", path.display().to_string()),
            ("HOOKSET_SYSTEM_ROOT", root.join("system").display().to_string()),
        ];
        let prepare = Box::new(move |project: &Path| {
            fs::remove_dir_all(project)?;
            // The least that git takes for a repository, because hookset asks it what it ignores.
            [".git/objects", ".git/refs"].iter().try_for_each(|folder| fs::create_dir_all(project.join(folder)))?;
            write_durably(&project.join(".git/HEAD"), "ref: refs/heads/main\n")?;
            files.iter().try_for_each(|(name, text)| write_durably(&project.join(name), text))?;
            File::open(project)?.sync_all()
        });
        let verify = Box::new(|_: &Path, _: &str| Ok(()));
        Ok(Case {
            name: name.into(),
            rounds: QUICK_ROUNDS,
            argv,
            env,
            project,
            exit_code: 0,
            stdin: None,
            prepare,
            verify,
        })
    }
}

/// In a repository hookset asks git whether it ignores the set's files. This shows the time without that.
fn without_git(name: &str, mut case: Case) -> Case {
    case.env.retain(|(variable, _)| *variable != "PATH");
    Case { name: format!("{name}, without git"), ..case }
}

/// A command line for the build of `cargo bench`, or for the one that `HOOKSET_BIN` points to.
pub fn hookset(arguments: &[&str]) -> Vec<String> {
    let program = env::var("HOOKSET_BIN").unwrap_or_else(|_| env!("CARGO_BIN_EXE_hookset").to_owned());
    iter::once(program).chain(words(arguments)).collect()
}

pub fn expect_count(text: &str, part: &str, expected: usize) -> io::Result<()> {
    match text.matches(part).count() {
        found if found == expected => Ok(()),
        found => Err(io::Error::other(format!("`{part}` is there {found} times, not {expected}"))),
    }
}

/// So that no timed run pays for writing its input out.
fn write_durably(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = File::create(path)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()
}

fn find(program: &str) -> Option<String> {
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH")?).collect();
    let found = folders.iter().map(|folder| folder.join(program)).find(|path| path.is_file());
    if found.is_none() {
        eprintln!("skipped: {program} is not on PATH");
    }
    Some(found?.display().to_string())
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}
