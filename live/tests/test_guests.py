"""Copilot and Grok also run Claude Code's entries. A native hook that they have too must fire once."""

import pytest

from rig.agents import CLAUDE, COPILOT, GROK
from rig.manifest import hook, manifest
from rig.script import shell

HOOK_VARIABLES = {CLAUDE.name: "CLAUDECODE", COPILOT.name: "COPILOT_PROJECT_DIR", GROK.name: "GROK_HOOK_NAME"}


@pytest.mark.parametrize("agent", [CLAUDE, COPILOT, GROK])
def test_a_native_hook_fires_once_through_the_agents_own_entry(box, agent):
    box.install(manifest(hook("tool", "PreToolUse", ["record", "{{harness}}"])), CLAUDE, COPILOT, GROK)

    run = box.run(agent, shell("true"))

    assert run.fired == {agent.name: 1}
    assert run.firings[0].env[HOOK_VARIABLES[agent.name]]


def test_grok_runs_claude_codes_entry_that_only_copilot_skips(box):
    box.install(manifest(hook("tool", "PreToolUse", ["record", "{{harness}}"])), CLAUDE, COPILOT)

    assert box.run(GROK, shell("true")).fired == {CLAUDE.name: 1}


@pytest.mark.parametrize("agent", [CLAUDE, COPILOT, GROK])
def test_a_command_with_shell_syntax_fires_once(box, agent):
    box.install(manifest(hook("tool", "PreToolUse", "true && record {{harness}}")), CLAUDE, COPILOT, GROK)

    assert box.run(agent, shell("true")).fired == {agent.name: 1}


@pytest.mark.parametrize("agent", [CLAUDE, COPILOT, GROK])
def test_claude_codes_entry_finds_its_shipped_script(box, agent):
    box.write(box.root / "shipped.sh", "record shipped\n")
    box.install(manifest(hook("tool", "PreToolUse", ["sh", "{{files}}/shipped.sh"]), files=["shipped.sh"]), CLAUDE)

    assert box.run(agent, shell("true")).fired == {"shipped": 1}
