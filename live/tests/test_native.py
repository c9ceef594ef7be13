"""Native hooks: the agent itself runs the entries that hookset wrote."""

import json

import pytest

from rig.agents import CLAUDE, CODEX, COMMAND_HOOK_AGENTS, COPILOT, DROID, KIMI_CODE, QWEN, as_json
from rig.foreign import add_hooks, config_file, group
from rig.manifest import hook, manifest
from rig.script import read, shell

EVERY_SCOPE = [(agent, scope) for agent in COMMAND_HOOK_AGENTS for scope in agent.scopes]
THEIRS = {"SessionStart": "record their-start", "PreToolUse": "record their-tool"}
REPORT_FAILED_COMMANDS = (CLAUDE, QWEN, KIMI_CODE)
AWKWARD = 'it\'s "$HOME" ${HOME} $CLAUDE_PROJECT_DIR `id` \\n é # ; *'
SHIPPED = '#!/bin/sh\nexec record "$1"\n'


def events_of(agent):
    return [*agent.events, *(["PostToolUseFailure"] if agent in REPORT_FAILED_COMMANDS else [])]


@pytest.mark.parametrize(("agent", "scope"), EVERY_SCOPE)
def test_hooks_fire_from_install_to_uninstall_beside_foreign_ones(box, agent, scope):
    config = add_hooks(box, agent, scope, THEIRS)
    assert box.run(agent, shell("true")).fired == {"their-start": 1, "their-tool": 1}
    original = config.read_bytes()

    box.write(box.root / "shipped.sh", SHIPPED)
    hooks = [
        # A session's end is short by default, too short for a busy machine.
        *(hook(event.lower(), event, timeout="3s" if event == "SessionEnd" else "60s") for event in events_of(agent)),
        hook("on-shell", "PreToolUse", tools=["shell"]),
        hook("on-read", "PreToolUse", tools=["read"]),
        hook("shipped", "SessionStart", ["{{files}}/shipped.sh", AWKWARD]),
        hook("missing", "PreToolUse", ["not-installed"], requires="not-installed"),
        hook("slow", "PreToolUse", "grep -q stall || exit 0; exec sleep 100", timeout="2s"),
    ]
    box.install(manifest(*hooks, files=["shipped.sh"]), agent, scope=scope)
    # Codex reads files through its shell.
    reads = [] if agent is CODEX else [read(box.write(box.project / "notes.txt", "text\n"))]
    # Kimi Code ends the hooks that run after a tool when the model finishes, so one more call waits for them.
    waits = [shell(f"{box.root}/wait-for.sh posttooluse posttoolusefailure")] if agent is KIMI_CODE else []
    run = box.run(agent, shell("touch stall"), *reads, shell("false"), *waits)

    assert [event for event in events_of(agent) if not run.fired[event.lower()]] == []
    assert (run.fired["sessionstart"], run.fired["stop"]) == (1, 1)
    assert (run.fired["their-start"], run.fired["their-tool"]) == (1, 2 + len(reads) + len(waits))
    assert ["notes.txt" in str(payload) for payload in run.payloads("on-shell")] == [False] * (2 + len(waits))
    assert ["notes.txt" in str(payload) for payload in run.payloads("on-read")] == [True] * len(reads)
    assert run.fired[AWKWARD] == 1, "the shipped script gets its argument as it was written"
    assert (box.project / "stall").exists(), "neither a time-out nor a missing program stops the tool"
    # Load only lengthens the wait, and no agent's default is under 30 s.
    assert 2 <= run.times[1] - run.times[0] < 25, "the timeout of two seconds"

    box.hookset("uninstall", "demo")
    assert config.read_bytes() == original
    assert box.run(agent, shell("true")).fired == {"their-start": 1, "their-tool": 1}


@pytest.mark.parametrize(
    ("agent", "scope"),
    [(CLAUDE, "local"), (CODEX, "project"), (COPILOT, "project"), (COPILOT, "global"), (DROID, "project")],
)
@pytest.mark.parametrize("protocol", ["native", "portable"])
def test_project_hooks_work_when_the_agent_starts_in_a_subfolder(box, agent, scope, protocol):
    """The other agents and scopes load no hooks from a parent folder."""
    box.write(box.root / "shipped.sh", SHIPPED)
    shipped = hook("shipped", "PreToolUse", ["{{files}}/shipped.sh", "{{project}}"])
    box.install(manifest(shipped, files=["shipped.sh"], protocol=protocol), agent, scope=scope)
    subfolder = box.project / "sub folder"
    subfolder.mkdir()

    assert box.run(agent, shell("true"), cwd=subfolder).fired == {str(box.project): 1}


def test_droid_hooks_in_the_settings_file_are_not_hidden_by_ours(box):
    theirs = {"hooks": {"PreToolUse": [group("record theirs")]}}
    box.write(box.project / ".factory/settings.json", as_json(theirs))

    box.install(manifest(hook("tool", "PreToolUse"), hook("stop", "Stop")), DROID)

    assert box.run(DROID, shell("true")).fired == {"theirs": 1, "tool": 1, "stop": 1}


@pytest.mark.parametrize("scope", QWEN.scopes)
def test_status_and_uninstall_survive_qwen_rewriting_its_settings(box, scope):
    add_hooks(box, QWEN, scope, {"Stop": "record theirs"})
    box.install(manifest(hook("ours", "Stop"), hook("start", "SessionStart")), QWEN, scope=scope)
    config = config_file(box, QWEN, scope)
    written, status = config.read_text(), box.status("demo")

    assert box.run(QWEN).fired == {"theirs": 1, "ours": 1, "start": 1}
    assert config.read_text() != written, "Qwen no longer rewrites the file, so this test shows nothing"

    assert box.status("demo") == status
    box.hookset("check", "demo")
    box.hookset("uninstall", "demo")
    left = json.loads(config.read_text())
    assert left == {"$version": 4, "hooks": {"Stop": [group("record theirs")]}}
