//! Bad arguments, payloads, records and hooks. Gemini is the caller wherever it matters that neutral is `{}`.

use std::io::Read;

use super::*;

const RUN: [&str; 6] = ["run", "s", "--harness", "gemini", "--event", "BeforeTool"];

fn global(command: &str, keys: &str) -> Rig {
    let rig = Rig::empty();
    rig.add("global", "gemini", &[hook("a", "PreToolUse", command, keys)]);
    rig
}

#[track_caller]
fn assert_neutral(output: Output) {
    assert_eq!(output.exits(0).stdout, "{}\n");
}

/// With no record to read, the dispatcher cannot rule out that the entry has a guard.
#[track_caller]
fn assert_only_a_notice(stdout: &str) {
    let reply: serde_json::Map<String, Value> = serde_json::from_str(stdout).unwrap();
    assert_eq!(reply.keys().collect::<Vec<_>>(), ["systemMessage"]);
}

#[test]
fn arguments_that_make_no_sense_block_nothing() {
    let rig = global("exit 2", "");
    rig.run_with_input(&RUN, "{}").exits(0).says("deny");
    for words in [
        "other --harness gemini --event BeforeTool",
        "s --harness gemini --event Tomorrow",
        "s --harness gemini --event AfterTool",
        "s --harness gemini --event",
        "s --future 1 --harness gemini --event BeforeTool",
        "s --harness gemini --event BeforeTool --help",
    ] {
        let args: Vec<_> = ["run"].into_iter().chain(words.split(' ')).collect();
        assert_neutral(rig.run_with_input(&args, "{}"));
    }
    for words in [
        "../hookset/s --harness gemini --event BeforeTool",
        "--harness=gemini --event=BeforeTool",
        "s --harness gemini --event BeforeTool --scope galaxy",
        "s --harness gemini --event BeforeTool --scope local",
    ] {
        let args: Vec<_> = ["run"].into_iter().chain(words.split(' ')).collect();
        assert_only_a_notice(&rig.run_with_input(&args, "{}").exits(0).stdout);
    }
    assert_silent(rig.run_with_input(&["run", "s", "--harness", "future", "--event", "Stop"], "{}"));
    assert_silent(rig.run(&["run"]));
    let mut homeless = rig.command(HOOKSET);
    homeless.args(RUN).env_remove("HOME").env("XDG_CONFIG_HOME", rig.root.join("empty"));
    assert_only_a_notice(&Output::of(&mut homeless, b"{}").exits(0).stdout);
}

#[test]
fn a_payload_that_is_no_json_object_gets_the_neutral_answer_and_stays_out_of_the_log() {
    let (rig, deep) = (global("exit 2", ""), format!("{{\"a\":{}", "[".repeat(100_000)));
    for payload in [&b""[..], b"{\"secret", b"\"secret\"", b"[]", b"\xff\xfe{\0}\0", b"{} {}", deep.as_bytes()] {
        assert_neutral(rig.run_with_input(&RUN, payload));
        rig.assert_failed("the payload is");
    }
    assert!(!rig.log().concat().contains("secret"));
}

#[test]
fn the_payload_limit_is_64_mib() {
    let rig = global("exit 2", "");
    let mut payload = vec![b' '; 64 << 20];
    payload[0] = b'{';
    *payload.last_mut().unwrap() = b'}';
    rig.run_with_input(&RUN, &payload).exits(0).says("deny");
    payload.insert(1, b' ');
    assert_neutral(rig.run_with_input(&RUN, &payload));
    rig.assert_failed("larger than 64 MiB");
}

#[test]
fn a_record_that_cannot_be_read_blocks_nothing() {
    let (rig, name) = (global("exit 2", ""), "~/.config/hookset/s/record.json");
    let (good, path) = (rig.read(name), rig.path(name));
    for text in ["", &good[..good.len() / 2], &good.replace("\"format\": 1", "\"format\": 99"), "<<<<<<< HEAD"] {
        rig.write(name, text);
        assert_only_a_notice(&rig.run_with_input(&RUN, "{}").exits(0).says("record.json").stdout);
    }
    std::fs::remove_file(&path).unwrap();
    if cfg!(unix) {
        Output::of(rig.command("mkfifo").arg(&path), b"").exits(0);
        assert_only_a_notice(&rig.run_with_input(&RUN, "{}").exits(0).stdout);
        std::fs::remove_file(&path).unwrap();
    }
    std::fs::create_dir(&path).unwrap();
    assert_only_a_notice(&rig.run_with_input(&RUN, "{}").exits(0).stdout);
}

#[test]
#[cfg(unix)] // Windows has no modes.
fn a_home_that_cannot_be_written_disturbs_nothing() {
    use std::os::unix::fs::PermissionsExt;

    let rig = global("mark a", "once = 'session'\ncooldown = '1m'");
    // The file stops root, whom the mode does not.
    rig.write("~/.local", "");
    let set_mode = |mode| std::fs::set_permissions(&rig.home, std::fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0o555);
    let output = Output::of(rig.command(HOOKSET).args(RUN).env_remove("HOOKSET_STATE_DIR"), b"{}");
    set_mode(0o755);
    assert_eq!((output.stderr.as_str(), rig.marks().as_str()), ("", "a"));
    assert_neutral(output);
}

#[test]
fn a_panic_blocks_nothing() {
    struct Panics;
    impl Read for Panics {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            panic!("on purpose")
        }
    }
    let sandbox = Sandbox::new();
    let env = hookset::Env::new(&sandbox.home, &sandbox.project);
    let dispatched = hookset::dispatch_in(&env, &RUN[1..], Panics);
    let responded = hookset::respond(&env, "s", "gemini", "BeforeTool", &b"{}"[..], |_| panic!("on purpose"));
    assert_only_a_notice(dispatched.stdout());
    assert_eq!((responded.stdout(), responded.code(), dispatched.code()), ("{}\n", 0, 0));
    assert_eq!(hookset::log(&env).unwrap()[0].detail(), "hookset panicked");
}

#[test]
fn a_hook_that_floods_fails_but_a_loud_refusal_counts() {
    for flood in ["cat /dev/zero", "cat /dev/zero >&2", "head -c 3000000 /dev/zero"] {
        let rig = global(flood, "timeout = '1h'");
        assert_neutral(rig.run_with_input(&RUN, "{}"));
        rig.assert_failed("wrote too much");
    }
    let reply = global("yes | head -c 3000000 >&2; exit 2", "").run_with_input(&RUN, "{}").json();
    assert_eq!(reply["decision"], "deny");
    assert!(reply["reason"].as_str().unwrap().len() <= 32 << 10);
}

#[test]
fn a_hook_need_not_read_its_input() {
    let payload = shell(&"x".repeat(1 << 20)).to_string();
    global("exit 2", "").run_with_input(&RUN, &payload).exits(0).says("deny");
    let rig = global("sleep 600", "timeout = '100ms'");
    assert_neutral(rig.run_with_input(&RUN, &payload));
    rig.assert_failed("timed out");
}

#[test]
fn a_child_left_behind_is_not_waited_for_and_lives_on() {
    // The child holds the hook's pipes until the test lets it go.
    let rig = global("mkfifo pipe; (echo alive >pipe) & exit 2", "timeout = '1h'");
    rig.run_with_input(&RUN, "{}").exits(0).says("deny");
    assert_eq!(Output::of(rig.command("cat").arg("pipe"), b"").stdout, "alive\n");
}

#[test]
#[cfg(unix)] // Windows has no process groups. The tests of time-outs on Windows are in `windows.rs`.
fn a_time_out_ends_the_whole_process_group() {
    let rig = global("exec 3>pipe; (sleep 30; echo survived >&3) & wait", "timeout = '1s'");
    Output::of(rig.command("mkfifo").arg("pipe"), b"").exits(0);
    // The pipe ends when the last process that holds it does.
    let reader = rig.command("cat").arg("pipe").stdout(std::process::Stdio::piped()).spawn().unwrap();
    assert_neutral(rig.run_with_input(&RUN, "{}"));
    rig.assert_failed("timed out");
    assert_eq!(reader.wait_with_output().unwrap().stdout, b"");
}

#[test]
fn payload_text_becomes_no_shell_text_path_or_log_line() {
    let keys = "once = 'session'\nkey = 'tool_input.command'\nspeaks = 'droid'";
    let rig = global("mark ran {{project}}; cat >&2; exit 1", keys);
    let (before, text) = (rig.tree(), "../../secret'\"; mark injected; $(mark injected) `mark injected` {{project}}");
    let payload = json!({ "session_id": text, "cwd": text, "tool_name": text, "tool_input": { "command": text },
        "PATH": "/nowhere", "nul": "a\0b", "long": "x".repeat(200_000) });
    assert_neutral(rig.run_with_input(&RUN, payload.to_string()));

    assert_eq!(rig.marks(), format!("ran {}", rig.project.display()));
    rig.assert_tree(&before);
    for path in walkdir::WalkDir::new(&rig.root).into_iter().map(Result::unwrap) {
        // On Windows the program on `PATH` is no link.
        let content = if path.file_type().is_file() && path.file_name() != "hookset.exe" {
            std::fs::read(path.path()).unwrap()
        } else {
            Vec::new()
        };
        let texts = [path.file_name().to_string_lossy(), String::from_utf8_lossy(&content)];
        assert!(!texts.iter().any(|text| text.contains("secret")), "{}", path.path().display());
    }
}
