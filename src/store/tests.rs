use std::fs;

use tempfile::TempDir;

use super::prune::{KEPT_RUNS, PRUNE_EVERY};
use super::*;
use crate::error::ErrorKind;
use crate::files::{FileState, Source, Step};

struct Scratch {
    _root: TempDir,
    state: PathBuf,
    project: PathBuf,
}

struct Planned {
    key: String,
    role: Role,
    steps: Vec<Step>,
    edited_since: Vec<PathBuf>,
}

impl Scratch {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let base = Snapshot::new().resolve(root.path());
        fs::create_dir(base.join("project")).unwrap();
        Self { _root: root, state: base.join("state/hookset"), project: base.join("project") }
    }

    fn at(&self, name: &str) -> PathBuf {
        self.project.join(name)
    }

    fn put(&self, name: &str, text: &str) {
        fs::write(self.at(name), text).unwrap();
    }

    fn write(&self, name: &str, text: &str) -> Step {
        Step::Write { path: self.at(name), bytes: Vec::from(text).into(), executable: None, mode: None }
    }

    fn delete(&self, name: &str) -> Step {
        Step::Delete { path: self.at(name) }
    }

    fn apply(&self, snapshot: &Snapshot, key: &str, role: Role, steps: &[Step]) -> Result<Applied, Error> {
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1000);
        let label = Label {
            action: "test".into(),
            set: key.into(),
            key: key.into(),
            role,
            time,
            ownership: Ownership::default(),
        };
        Store::lock(&self.state)?.apply(snapshot, steps, &label)
    }

    fn run(&self, key: &str, role: Role, steps: &[Step]) -> String {
        match self.apply(&Snapshot::new(), key, role, steps).unwrap() {
            Applied::Done { backup } => backup,
            Applied::Stale => panic!("nothing else writes here"),
        }
    }

    /// Plans to undo the run with this id, or else the last one.
    fn undo(&self, id: Option<&str>) -> Planned {
        let id = id.map(str::to_owned).or_else(|| last_run(&self.state, &self.state, |_| true).unwrap()).unwrap();
        let (undo, snapshot) = (Undo::from_run(&self.state, &self.state, &id).unwrap(), Snapshot::new());
        let UndoSteps { mut steps, edited, .. } = undo.file_steps(&snapshot).unwrap();
        remove_emptied(&mut steps, undo.created_folders(), &snapshot);
        Planned { key: undo.first_run().key, role: undo.role(), steps, edited_since: edited }
    }

    fn to_start(&self, key: &str) -> Option<Planned> {
        first_install(&self.state, key).unwrap().map(|id| self.undo(Some(&id)))
    }

    fn take(&self, undo: &Planned) -> String {
        self.run(&undo.key, undo.role, &undo.steps)
    }

    /// Enough runs of another set that pruning deletes every earlier backup that no installed set needs.
    fn age(&self, runs: usize) {
        (0..runs).for_each(|round| _ = self.run("other", Role::Change, &[self.write("../noise", &round.to_string())]));
    }

    fn tree(&self) -> Vec<String> {
        fn walk(folder: &Path, prefix: &str, lines: &mut Vec<String>) {
            for name in Snapshot::new().list(folder) {
                if let Ok(text) = fs::read_to_string(folder.join(&name)) {
                    lines.push(format!("{prefix}{name}={text}"));
                } else {
                    lines.push(format!("{prefix}{name}/"));
                    walk(&folder.join(&name), &format!("{prefix}{name}/"), lines);
                }
            }
        }
        let mut lines = Vec::new();
        walk(&self.project, "", &mut lines);
        lines
    }
}

const PAST_THE_LIMIT: usize = KEPT_RUNS + 2 * PRUNE_EVERY as usize;

#[test]
fn undo_gives_the_tree_back_and_a_repeat_has_no_steps() {
    let scratch = Scratch::new();
    scratch.put("config", "old");
    let steps =
        [scratch.write("a/b/record", "intent"), scratch.write("config", "new"), scratch.write("a/b/record", "final")];
    let id = scratch.run("set", Role::Install, &steps);
    assert_eq!(scratch.tree(), ["a/", "a/b/", "a/b/record=final", "config=new"]);
    assert_eq!(runs(&scratch.state).unwrap()[0].paths, [scratch.at("a/b/record"), scratch.at("config")]);

    let undo = scratch.undo(None);
    let order: Vec<_> = undo.steps.iter().map(Step::path).collect();
    assert_eq!(order, ["config", "a/b/record", "a/b", "a"].map(|name| scratch.at(name)));
    assert!(undo.edited_since.is_empty());
    let restore = scratch.take(&undo);
    assert_eq!(scratch.tree(), ["config=old"]);
    assert_eq!(scratch.undo(None).steps, []);
    assert_eq!(scratch.undo(Some(&id)).steps, []);

    scratch.take(&scratch.undo(Some(&restore)));
    assert_eq!(scratch.tree(), ["a/", "a/b/", "a/b/record=final", "config=new"]);
}

#[test]
fn a_write_by_another_program_makes_the_plan_stale_and_nothing_changes() {
    for changed in ["config", "only read", "was absent"] {
        let scratch = Scratch::new();
        ["config", "only read", "record"].iter().for_each(|name| scratch.put(name, "old"));
        let snapshot = Snapshot::new();
        ["config", "only read", "was absent"].iter().for_each(|name| _ = snapshot.read(&scratch.at(name)));
        assert!(snapshot.is_current());
        scratch.put(changed, "own");
        assert!(!snapshot.is_current());
        let before = scratch.tree();
        let steps = [scratch.write("new/file", "x"), scratch.delete("record"), scratch.write("config", "new")];
        assert_eq!(scratch.apply(&snapshot, "set", Role::Install, &steps).unwrap(), Applied::Stale);
        assert_eq!(scratch.tree(), before);
        assert!(runs(&scratch.state).unwrap().is_empty() && !Store::interrupted(&scratch.state));
    }
}

#[test]
fn a_new_name_in_a_listed_folder_is_noticed() {
    let scratch = Scratch::new();
    let snapshot = Snapshot::new();
    assert!(snapshot.list(&scratch.project).is_empty());
    scratch.put("new", "");
    assert!(!snapshot.is_current());
}

#[test]
fn later_edits_are_named_wherever_they_lie_in_a_large_file() {
    let scratch = Scratch::new();
    let filler = "0123456789".repeat(100);
    let installed = format!("{filler} ours {filler}");
    scratch.put("config", &filler.repeat(2));
    scratch.run("set", Role::Install, &[scratch.write("config", &installed)]);
    assert!(scratch.undo(None).edited_since.is_empty());
    for offset in [0, 1002, installed.len() - 1] {
        scratch.put("config", &format!("{}#{}", &installed[..offset], &installed[offset + 1..]));
        assert_eq!(scratch.undo(None).edited_since, [scratch.at("config")]);
    }
}

#[test]
fn an_edit_between_install_and_upgrade_counts_as_later() {
    let scratch = Scratch::new();
    scratch.run("set", Role::Install, &[scratch.write("config", "v1")]);
    scratch.put("config", "v1 mine");
    scratch.run("set", Role::Change, &[scratch.write("config", "v2 mine")]);
    assert_eq!(scratch.to_start("set").unwrap().edited_since, [scratch.at("config")]);
}

#[test]
fn backups_are_bounded_but_each_files_first_is_kept_while_the_set_is_installed() {
    let scratch = Scratch::new();
    scratch.put("one", "1");
    scratch.put("two", "2");
    scratch.run("set", Role::Install, &[scratch.write("one", "1 ours")]);
    scratch.run("set", Role::Change, &[scratch.write("two", "2 ours")]);
    scratch.run("set", Role::Change, &[scratch.write("two", "2 newer")]);
    scratch.age(PAST_THE_LIMIT);
    assert!(runs(&scratch.state).unwrap().len() <= KEPT_RUNS + PRUNE_EVERY as usize + 3);
    let undo = scratch.to_start("set").unwrap();
    assert!(undo.edited_since.is_empty());
    scratch.take(&undo);
    assert_eq!(scratch.tree(), ["one=1", "two=2"]);
    assert_eq!(scratch.undo(Some("1")).steps, []);
    scratch.age(PAST_THE_LIMIT);
    assert!(runs(&scratch.state).unwrap().iter().all(|run| run.set == "other"));
}

#[test]
fn merged_backups_remember_whether_a_file_was_edited_between_the_runs() {
    let scratch = Scratch::new();
    for version in 0..4 {
        let role = if version == 0 { Role::Install } else { Role::Change };
        let text = version.to_string();
        scratch.run("set", role, &[scratch.write("edited", &text), scratch.write("untouched", &text)]);
        if version == 1 {
            scratch.put("edited", "mine");
        }
    }
    let second = fs::read(scratch.state.join("backups/2")).unwrap();
    scratch.age(PAST_THE_LIMIT);
    let backups_of_set = || runs(&scratch.state).unwrap().iter().filter(|run| run.set == "set").count();
    assert_eq!(backups_of_set(), 1);
    assert_eq!(scratch.to_start("set").unwrap().edited_since, [scratch.at("edited")]);

    // A crash between merging and deleting leaves a backup that the merged one already covers.
    fs::write(scratch.state.join("backups/2"), second).unwrap();
    assert_eq!(backups_of_set(), 1);
    assert_eq!(scratch.to_start("set").unwrap().edited_since, [scratch.at("edited")]);
    scratch.age(PRUNE_EVERY as usize);
    assert!(!scratch.state.join("backups/2").exists());
}

#[test]
fn undoing_an_uninstall_pins_the_first_backup_again() {
    let scratch = Scratch::new();
    scratch.put("config", "old");
    scratch.run("set", Role::Install, &[scratch.write("config", "ours")]);
    scratch.age(PAST_THE_LIMIT);
    let uninstall = scratch.run("set", Role::Uninstall, &[scratch.write("config", "cut")]);
    scratch.age(2 * PRUNE_EVERY as usize);
    scratch.take(&scratch.undo(Some(&uninstall)));
    scratch.age(PAST_THE_LIMIT);
    scratch.take(&scratch.to_start("set").unwrap());
    assert_eq!(scratch.tree(), ["config=old"]);
}

#[test]
fn undoing_an_install_releases_its_backup() {
    let scratch = Scratch::new();
    scratch.run("set", Role::Install, &[scratch.write("config", "ours")]);
    scratch.take(&scratch.undo(None));
    scratch.age(PAST_THE_LIMIT);
    assert!(runs(&scratch.state).unwrap().iter().all(|run| run.set == "other"));
}

#[test]
fn a_set_that_came_with_a_clone_has_no_first_backup() {
    let scratch = Scratch::new();
    scratch.run("set", Role::Change, &[scratch.write("config", "v2")]);
    assert!(scratch.to_start("set").is_none());
}

#[test]
fn going_back_removes_an_entry_before_a_script_that_an_upgrade_added() {
    let scratch = Scratch::new();
    scratch.run("set", Role::Install, &[scratch.write("record", "1"), scratch.write("config", "1")]);
    scratch.run(
        "set",
        Role::Change,
        &[scratch.write("record", "2"), scratch.write("script", "2"), scratch.write("config", "2")],
    );
    assert_eq!(scratch.to_start("set").unwrap().steps, ["config", "script", "record"].map(|name| scratch.delete(name)));
}

#[test]
fn waiting_is_bounded_and_names_the_holder() {
    let scratch = Scratch::new();
    let held = Store::lock(&scratch.state).unwrap();
    let error = Store::lock_within(&scratch.state, Duration::from_millis(20)).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Busy);
    assert!(error.to_string().contains("waited 20ms"), "{error}");
    assert!(crate::platform::IS_WINDOWS || error.to_string().contains(&format!("process {}", std::process::id())));
    drop(held);
    Store::lock(&scratch.state).unwrap();
}

#[test]
fn a_folder_or_an_oversized_file_is_unusable() {
    let scratch = Scratch::new();
    fs::File::create(scratch.at("large")).unwrap().set_len((16 << 20) + 1).unwrap();
    let cause = |path: &Path| Snapshot::new().read(path);
    assert_eq!(cause(&scratch.at("large")), FileState::Unusable("it is larger than the limit of 16 MiB".into()));
    assert_eq!(cause(&scratch.project), FileState::Unusable("it is a folder, not a file".into()));
}

/// Releases after this one must still read these bytes.
#[test]
fn a_backup_of_format_1_opens() {
    let scratch = Scratch::new();
    scratch.put("config", "new");
    let path = serde_json::to_string(&scratch.at("config")).unwrap();
    let backup = format!(
        r#"{{"format":1,"id":7,"time":9,"action":"install","set":"s","key":"k","restore":false,"installation_before":null,
        "installation_after":7,"files":[{{"path":{path},"content":{{"bytes":{{"start":0,"length":3}},"mode":420}}}}],
        "changes":[{{"file":0,"temporary":"t","written":{{"head":0,"middle":{{"start":3,"length":3}},"tail":0}}}}],
        "created_folders":[],"removed_folders":[],"length":6}}"#
    );
    fs::create_dir_all(scratch.state.join("backups")).unwrap();
    fs::write(scratch.state.join("backups/7"), backup.replace('\n', "") + "\noldnew").unwrap();
    fs::write(scratch.state.join("backups/8"), "{\"format\":2}\n").unwrap();
    let undo = scratch.undo(None);
    assert!(undo.edited_since.is_empty());
    assert_eq!(scratch.take(&undo), "9");
    assert_eq!(scratch.tree(), ["config=old"]);
    let error = Undo::from_run(&scratch.state, &scratch.state, "8").err().unwrap();
    assert!(error.to_string().contains("a later release"), "{error}");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().mode() & 0o7777
    }

    #[test]
    fn links_and_modes_stay_and_state_is_private() {
        let scratch = Scratch::new();
        scratch.put("target", "old");
        fs::set_permissions(scratch.at("target"), fs::Permissions::from_mode(0o640)).unwrap();
        symlink("target", scratch.at("link")).unwrap();
        symlink("made/later", scratch.at("dangling")).unwrap();
        let script = Step::Write {
            path: scratch.at("script"),
            bytes: vec![].into(),
            executable: Some(true),
            mode: Some(crate::files::PRIVATE),
        };
        scratch.run("set", Role::Install, &[scratch.write("link", "new"), scratch.write("dangling", "x"), script]);
        assert_eq!(scratch.tree(), ["dangling=x", "link=new", "made/", "made/later=x", "script=", "target=new"]);
        assert!(scratch.at("link").is_symlink() && scratch.at("dangling").is_symlink());
        assert_eq!([mode(&scratch.at("target")), mode(&scratch.at("script"))], [0o640, 0o700]);
        let state = ["", "backups", "backups/1", "lock"].map(|name| mode(&scratch.state.join(name)));
        assert_eq!(state, [0o700, 0o700, 0o600, 0o600]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn extended_attributes_stay() {
        use rustix::fs::{XattrFlags, getxattr, setxattr};
        let scratch = Scratch::new();
        scratch.put("config", "old");
        if setxattr(scratch.at("config"), "user.note", b"mine", XattrFlags::empty()).is_err() {
            return eprintln!("skipped: this file system has no extended attributes");
        }
        scratch.run("set", Role::Install, &[scratch.write("config", "new")]);
        let mut value = [0; 4];
        getxattr(scratch.at("config"), "user.note", &mut value[..]).unwrap();
        assert_eq!(&value, b"mine");
    }

    #[test]
    fn a_read_only_file_is_refused_even_for_root() {
        let scratch = Scratch::new();
        scratch.put("config", "old");
        fs::set_permissions(scratch.at("config"), fs::Permissions::from_mode(0o444)).unwrap();
        let steps = [scratch.write("record", "x"), scratch.write("config", "new")];
        let error = scratch.apply(&Snapshot::new(), "set", Role::Install, &steps).unwrap_err();
        assert!(error.to_string().contains("read-only"), "{error}");
        assert_eq!(scratch.tree(), ["config=old"]);
    }

    #[test]
    fn a_link_loop_or_a_device_is_unusable() {
        let scratch = Scratch::new();
        symlink("loop", scratch.at("loop")).unwrap();
        symlink("/dev/zero", scratch.at("device")).unwrap();
        let snapshot = Snapshot::new();
        assert_eq!(snapshot.read(&scratch.at("loop")), FileState::Unusable("it is a loop of links".into()));
        assert_eq!(snapshot.read(&scratch.at("device")), FileState::Unusable("it is a device, not a file".into()));
        assert_eq!(snapshot.resolve(&scratch.at("loop")), scratch.at("loop"));
        assert!(snapshot.is_current());
    }

    #[test]
    fn undo_does_not_write_through_a_link_that_came_later() {
        let scratch = Scratch::new();
        scratch.put("config", "old");
        scratch.run("set", Role::Install, &[scratch.write("config", "new")]);
        fs::rename(scratch.at("config"), scratch.at("elsewhere")).unwrap();
        symlink("elsewhere", scratch.at("config")).unwrap();
        assert!(
            Undo::from_run(&scratch.state, &scratch.state, "1")
                .unwrap()
                .file_steps(&Snapshot::new())
                .unwrap_err()
                .to_string()
                .contains("a link")
        );
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_path_that_is_not_unicode_is_backed_up() {
        use std::os::unix::ffi::OsStrExt;

        let scratch = Scratch::new();
        let path = scratch.project.join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
        let step = Step::Write { path: path.clone(), bytes: vec![1].into(), executable: None, mode: None };
        scratch.run("set", Role::Install, &[step]);
        assert_eq!(scratch.undo(None).steps, [Step::Delete { path }]);
    }
}
