"""The operator's notes and flags, which can be added during a session and after it."""

import json
import os
from datetime import datetime
from time import perf_counter
from typing import Any

from experiment.session import stored
from experiment.session.control import running
from tracker import GazelabError
from tracker.recording.appender import cannot_write
from tracker.recording.reader import whole_lines

MAX_NOTE_LENGTH = 10_000


def add_note(session: stored.Session, text: str) -> None:
    if not text.strip() or len(text) > MAX_NOTE_LENGTH:
        raise GazelabError(f"A note needs 1 to {MAX_NOTE_LENGTH:,} characters.")
    _append(session, {"kind": "note", "text": text.encode(errors="replace").decode()})


def flag_page(session: stored.Session, page: str, wrong_task: bool) -> None:
    """A page that was done under the wrong task is kept, but not scored or trained on."""
    if page not in (event["page"] for event in stored.Session(session.path).events("page")):
        raise GazelabError(f"{session.path} has no page '{page}'.")
    _append(session, {"kind": "flag", "page": page, "wrong_task": wrong_task})


def _append(session: stored.Session, note: dict[str, Any]) -> None:
    written = datetime.now().astimezone().isoformat()
    entry = {**_now(stored.Session(session.path), perf_counter()), "written": written, **note}
    path = session.path / stored.NOTES
    try:
        with path.open("ab") as file:
            file.truncate(len(whole_lines(path)))  # a line that a full disk cut short
            file.write(json.dumps(entry).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise GazelabError(cannot_write(path, error)) from error


def _now(session: stored.Session, now_s: float) -> dict[str, Any]:
    """Where the session stands. All of a computer's processes share `perf_counter`."""
    if not running(session):
        return {"part": None, "t_s": None, "page": None}
    part = session.parts[-1]
    pages = [event["page"] for event in part.log if event["kind"] == "page"]
    virtual = any(event.get("virtual_clock") for event in part.log)
    return {
        "part": part.path.name,
        "t_s": part.log[-1]["t_s"] if virtual else now_s,
        "page": pages[-1] if pages else None,
    }
