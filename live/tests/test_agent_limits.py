"""Cases in which a real agent loses a hook, does not start, or could run a slash command's text as a shell command."""

import json
from dataclasses import replace

import pytest

from rig.agents import CLAUDE, CODEX, DROID, GEMINI, KIMI_CODE, QWEN, as_json
from rig.foreign import config_file, group
from rig.manifest import hook, manifest
from rig.script import shell


def test_a_null_matcher_of_a_permission_hook_voids_claudes_file(box):
    box.install(manifest(hook("ours", "Stop")), CLAUDE)
    config = config_file(box, CLAUDE, "project")
    settings = json.loads(config.read_text())
    settings["hooks"]["PreToolUse"] = [{"matcher": None, **group("true")}]
    config.write_text(as_json(settings))

    assert box.run(CLAUDE).fired == {}
    box.hookset("check", "demo", exit_code=1)


@pytest.mark.parametrize("scope", CODEX.scopes)
def test_a_list_of_hooks_keeps_codex_from_starting(box, scope):
    box.install(manifest(hook("ours", "Stop")), CODEX)
    config = (box.home if scope == "global" else box.project) / ".codex/config.toml"
    with config.open("a") as file:
        file.write('\n[[hooks]]\nevent = "SessionStart"\ncommand = "true"\n')

    with pytest.raises(AssertionError, match="did not finish the script"):
        box.run(CODEX)

    assert "will not start" in box.hookset("check", "demo", "--json", exit_code=1)


def test_droid_takes_the_context_of_only_one_native_hook(box):
    for name in ("one", "two"):
        reply = {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": f"Context of {name}"}}
        adds_context = hook("context", "PostToolUse", ["echo", json.dumps(reply)], needs="context")
        box.install(manifest(adds_context, name=name), DROID)

    run = box.run(DROID, shell("true"))

    assert [run.saw("Context of one"), run.saw("Context of two")].count(True) == 1
    box.hookset("check", "two", exit_code=1)


def test_droid_gets_the_context_of_every_portable_set(box):
    names = ("one", "two", "three")
    for name in names:
        reply = json.dumps({"hookSpecificOutput": {"additionalContext": f"Context of {name}"}})
        adds_context = hook("context", "PostToolUse", ["echo", reply], needs="context")
        box.install(manifest(adds_context, name=name, protocol="portable"), DROID)

    run = box.run(DROID, shell("true"))

    assert [name for name in names if not run.saw(f"Context of {name}")] == []
    box.hookset("check")


@pytest.mark.parametrize(("protocol", "keys", "finished"), [("native", {}, 0), ("portable", {"async": True}, 1)])
def test_when_the_model_finishes_kimi_code_ends_a_native_hook_but_not_an_async_one(box, protocol, keys, finished):
    wait_for = box.root / "wait-for.sh"
    command = f"record started; {wait_for} stop; record finished </dev/null"
    after_tool = hook("after-tool", "PostToolUseFailure", command, **keys)
    box.install(manifest(after_tool, hook("stop", "Stop"), protocol=protocol), KIMI_CODE)

    run = box.run(KIMI_CODE, shell("false"), shell(f"{wait_for} started"))

    assert (run.fired["started"], run.fired["stop"], run.fired["finished"]) == (1, 1, finished)


@pytest.mark.parametrize("agent", [GEMINI, QWEN])
def test_prose_in_a_slash_command_is_not_run(box, agent):
    box.write(box.root / "note.md", "Never run !{touch ran} for $ARGUMENTS.\n")
    box.install(manifest(hook("stop", "Stop")) + '\n[[commands]]\nname = "note"\nfile = "note.md"\n', agent)

    run = box.run(replace(agent, args=[*agent.args[:-1], "/note this"]))

    assert (run.saw("{touch ran} for this"), (box.project / "ran").exists()) == (True, False)
