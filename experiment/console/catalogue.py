"""The sessions in the data folder. Only what has changed is read again."""

import contextlib
import os
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from experiment.console.pages import progress, quality
from experiment.export.sources import DAMAGE as DAMAGE
from experiment.export.sources import describe_damage
from experiment.session import stored
from experiment.session.control import local_pid, running
from experiment.session.progress import why_not_resumable
from experiment.session.stored import Session, damage_in_words
from tracker import GazelabError

ROWS = 25
Row = dict[str, Any]


class Catalogue:
    """A session goes by its folder's path inside the data folder."""

    def __init__(self, data: Path) -> None:
        self.data = data
        self.sessions: dict[str, Session] = {}
        """For their headers. Logs are read through `open`, so that they are fresh and not kept."""
        self.running: str | None = None
        """On this computer; another rig may share the folder."""
        self._damaged: dict[str, str] = {}
        self._stamps: dict[str, tuple[int, int]] = {}
        self._over: set[Path] = set()
        self._details: dict[str, tuple[object, Row]] = {}
        self._lock = threading.Lock()

    def scan(self) -> None:
        with self._lock:
            sessions, damaged = {}, {}
            for path in stored.session_folders(self.data):
                name = path.relative_to(self.data).as_posix()
                try:
                    stamp = path.stat().st_mtime_ns, _size(path / stored.HEADER)
                    same = self._stamps.get(name) == stamp and self.sessions.get(name)
                    sessions[name] = same if same and same.parts else Session(path)
                    self._stamps[name] = stamp
                except DAMAGE as error:
                    damaged[name] = describe_damage(path, error)
            self.sessions, self._damaged = sessions, damaged
            live = [
                name for name, one in sessions.items() if self._runs(one) and local_pid(one.path)
            ]
            self.running = max(live, key=lambda name: sessions[name].started, default=None)

    def open(self, name: str) -> Session:
        if name not in self.sessions:
            raise GazelabError(f"{self.data} holds no session '{name}'; reload the list.")
        return Session(self.sessions[name].path)

    def listing(self, search: str = "", first: int = 0) -> Row:
        """Damaged sessions, then the others from the newest."""
        self.scan()
        sessions, sought = self.sessions, search.strip().casefold()
        rows: list[Row] = [
            {"id": name, "state": "damaged", "problem": problem, "participant": None}
            for name, problem in self._damaged.items()
            if sought in name.casefold()
        ]
        rows += [
            describe(name, session)
            for name, session in sorted(sessions.items(), key=lambda pair: pair[1].started)[::-1]
            if sought in f"{session.participant}\n{session.protocol_name}".casefold()
        ]
        newest = _newest_numbers(sessions.values())
        shown = rows[first : first + ROWS]
        for row in shown:
            if session := sessions.get(row["id"]):
                row |= self._detail(row["id"], session)
                row["resumable"] &= (
                    newest[session.participant] == session.number and not self.running
                )
        return {
            "rows": shown,
            "found": len(rows),
            "step": ROWS,
            "real": sum(not session.simulated for session in sessions.values()),
            "simulated": sum(session.simulated for session in sessions.values()),
        }

    def loss(self, session: str) -> float | None:
        """Apart from the list, which need not wait while every file is read and checked.

        The session's row has all that this finds from then on.
        """
        opened = self.open(session)
        details = self._detail(session, opened)
        if "loss" not in details and details["state"] != "running":
            details |= {"loss": None} | _read_details(opened.path, runs=False, thorough=True)
        return details.get("loss")

    def _runs(self, session: Session) -> bool:
        if not session.parts or (part := session.parts[-1].path) in self._over:
            return False
        began = _size(part / stored.LOG) > 0
        runs = running(session)
        if began and not runs:
            self._over.add(part)
        return runs

    def _detail(self, name: str, session: Session) -> Row:
        runs = self._runs(session)
        stamp = session.started, runs, _stamps(session.path)
        if self._details.get(name, [None])[0] != stamp:
            self._details[name] = stamp, _read_details(session.path, runs, thorough=False)
        return self._details[name][1]


def describe(name: str, session: Session) -> Row:
    return {
        "id": name,
        "participant": session.participant,
        "number": session.number,
        "protocol": session.protocol_name,
        "simulated": session.simulated,
        "started": session.started.isoformat(),
        **{key: session.header.get(key) for key in ("day", "group", "tracker")},
    }


def _read_details(path: Path, runs: bool, thorough: bool) -> Row:
    try:
        session = Session(path)
        damage = [] if runs else session.verify(thorough)
        course = session.course
        state = "running" if runs else "finished" if session.complete else "unfinished"
        return {
            "state": "damaged" if damage else state,
            "problem": damage_in_words(path, damage),
            "resumable": not (runs or why_not_resumable(session, session.number, damage)),
            **progress(session),
            **(quality(course) if thorough else {}),
            "accuracy_deg": course.accuracy_deg,
            "flagged": len(session.flagged),
            "notes": sum(note["kind"] == "note" for note in session.notes),
        }
    except DAMAGE as error:
        return {"state": "damaged", "problem": describe_damage(path, error), "resumable": False}


def _stamps(session: Path) -> set[tuple[str, int, int]]:
    """These change whenever one of its files does."""
    stamps = set()
    for folder in (session, *stored.parts(session)):
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                stamps.add((entry.path, entry.stat().st_size, entry.stat().st_mtime_ns))
    return stamps


def _newest_numbers(sessions: Iterable[Session]) -> dict[str, int]:
    return {s.participant: s.number for s in sorted(sessions, key=lambda s: s.number)}


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
