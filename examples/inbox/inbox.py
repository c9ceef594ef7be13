#!/usr/bin/env python3
"""Hands the files in a folder to the agent, each one once. Usage: inbox.py show|answer|mark"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

INBOX = Path(os.environ.get("INBOX_DIR") or ".inbox")
REQUEST = ".request"
# Agents cut long context short, so what does not fit waits for the next event.
ROOM = 8000


def unread() -> list[Path]:
    """In the order of their names. A hidden file is still being written, and a link could lead anywhere."""
    paths = sorted(INBOX.glob("new/*"))
    return [path for path in paths if not path.name.startswith(".") and path.is_file() and not path.is_symlink()]


def take(messages: list[Path]) -> str:
    """Marks as many as fit as seen, and returns their text. Of parallel hooks, only one can move a file."""
    notices: list[str] = []
    for message in messages:
        seen = INBOX / "seen" / f"{time.time_ns()}-{message.name}"
        try:
            text = message.read_text(encoding="utf-8-sig", errors="replace").strip()
            if len(text) > ROOM:
                text = f"{text[:ROOM]}\n[The rest is in {seen.as_posix()}]"
            if notices and sum(map(len, notices)) + len(text) > ROOM:
                break
            seen.parent.mkdir(exist_ok=True)
            message.rename(seen)
        except OSError as error:
            # Failing here would lose the messages that are marked already.
            print(error, file=sys.stderr)
            continue
        notices.append(f"Inbox {'request' if message.suffix == REQUEST else 'notice'} ({message.name}):\n{text}")
    return "\n\n".join(notices)


def show(event: dict[str, Any]) -> None:
    if text := take(unread()):
        print(
            json.dumps({"hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": text}})
        )


def answer(event: dict[str, Any]) -> None:
    # hookset sets this wherever the turn cannot be continued, also in agents that have no such field.
    if event["stop_hook_active"]:
        return
    if text := take([message for message in unread() if message.suffix == REQUEST]):
        print(json.dumps({"decision": "block", "reason": text}))


def mark(event: dict[str, Any]) -> None:
    if INBOX.is_dir():
        draft = INBOX / f".status-{os.getpid()}"
        draft.write_bytes(b"offline\n" if event["hook_event_name"] == "SessionEnd" else b"online\n")
        draft.replace(INBOX / "status")


if __name__ == "__main__":
    {"show": show, "answer": answer, "mark": mark}[sys.argv[1]](json.load(sys.stdin.buffer))
