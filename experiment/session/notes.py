"""The operator's notes and flags, which can be added during a session and after it."""

import json
from datetime import datetime
from time import perf_counter
from typing import Any

from experiment.session import stored
from experiment.session.control import running
from tracker import GazelabError
from tracker.recording.appender import cannot_write
from tracker.recording.seal import append_line, seal

MAX_NOTE_LENGTH = 10_000


def add_note(session: stored.Session, text: str) -> None:
    if not text.strip() or len(text) > MAX_NOTE_LENGTH:
        raise GazelabError(f"A note needs 1 to {MAX_NOTE_LENGTH:,} characters.")
    _append(session, {"kind": "note", "text": text.encode(errors="replace").decode()})


def flag_page(session: stored.Session, page: str, wrong_task: bool) -> None:
    """A page that was done under the wrong task is kept, but not scored or trained on."""
    if page not in stored.Session(session.path).course.by_name:
        raise GazelabError(f"{session.path} has no page '{page}'.")
    _append(session, {"kind": "flag", "page": page, "wrong_task": wrong_task})


def _append(session: stored.Session, note: dict[str, Any]) -> None:
    written = datetime.now().astimezone().isoformat()
    session = stored.Session(session.path)
    entry = {**_now(session, perf_counter()), "written": written, **note}
    path = session.path / stored.NOTES
    whole = all(damage.file != stored.NOTES for damage in session.verify(thorough=False))
    try:
        append_line(path, json.dumps(entry).encode())
    except OSError as error:
        raise GazelabError(cannot_write(path, error)) from error
    if whole:  # otherwise the seal would vouch for the damage
        seal(session.path, [path])


def _now(session: stored.Session, now_s: float) -> dict[str, Any]:
    """Where the session stands. All of a computer's processes share `perf_counter`."""
    if not running(session):
        return {"part": None, "t_s": None, "page": None}
    part = session.parts[-1]
    virtual = any(event.get("virtual_clock") for event in part.log)
    return {
        "part": part.path.name,
        "t_s": part.log[-1]["t_s"] if virtual else now_s,
        "page": part.run.page and part.run.page.name,
    }
