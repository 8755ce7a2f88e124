"""Follows one session by reading what is added to its files."""

import base64
import contextlib
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from experiment.console.catalogue import describe
from experiment.console.course import Course, in_words
from experiment.console.scoring import page_row, running_scores
from experiment.console.signal import Signal
from experiment.console.tail import Tail
from experiment.session import stored
from experiment.session.control import Control, running
from experiment.session.stored import Event, Session
from tracker import recording
from tracker.recording.reader import read_versioned

_SILENT_S = 1.5
_EYES_LOST_S = 2.0
_HIGH_LOSS = 0.4
_NEED_GAZE = ("cross", "target")
_TIMELINE_LENGTH = 300


class Follower:
    def __init__(self, name: str, session: Session) -> None:
        self.name, self.session = name, session
        self.running = False
        self._start_over()

    def _start_over(self) -> None:
        self.course = Course()
        self.lost: str | None = None
        """Why the tracker has dropped out, while it has."""
        self.warning: dict[str, str] | None = None
        """The newest, which stays up until the operator has dismissed it."""
        self._signal = Signal(self.session.path)
        self._tails: tuple[Tail, Tail] | None = None
        self._notes = Tail(self.session.path / stored.NOTES)
        self._flagged: set[str] = set()
        self._timeline: list[tuple[datetime, str, str]] = []
        self._process_s = 0.0
        self._epoch: datetime | None = None
        """The date and time at which the part's clock read zero."""
        self._record: dict[str, Any] | None = None
        self._picture: tuple[int, str] | None = None

    def update(self) -> None:
        path = self.session.path
        if (stored.parts(path) or [path]) != [part.path for part in self.session.parts]:
            self.session = Session(path)
            self._start_over()
        # Asked first: once it has stopped, the log that is read next is whole.
        self.running = running(self.session)
        if self._tails is None:
            for part in self.session.parts:
                self._tails = Tail(part.path / stored.LOG), Tail(part.path / recording.NOTICES)
                self._signal, self._epoch, self.lost = Signal(part.path), None, None
                self.warning = None
                self._read(part.path, *self._tails)
            if not self.session.protocol and self.session.complete:
                self.course.run.ending = "finished"  # one by `tracker.connect` has no log
        else:
            self._read(self.session.parts[-1].path, *self._tails)
        for note in self._notes.new():
            self._take_note(note)
        if self.running:
            self._signal.read()

    def _read(self, part: Path, log: Tail, notices: Tail) -> None:
        for event in log.new():
            self.course.add(event)
            if event["kind"] not in ("view", "dropped_frames", "drift_check"):
                self._record = None
            if event["kind"] == "process":
                self._process_s = event["t_s"]
            elif event["kind"] == "start":
                self._epoch = _began(part) - timedelta(seconds=self._process_s)
            if (text := self._tell(event)) and event["kind"] == "warning":
                # Not the session's name, since the browser remembers which were dismissed.
                self.warning = {"key": f"{self.session.uid} {event['t_s']}", "text": text}
        for notice in notices.new():
            if notice["kind"] in ("lost", "back"):
                self.lost, self._record = notice.get("reason"), None
                self._tell(notice)

    def _tell(self, event: Event) -> str | None:
        """Puts it in the timeline, if it belongs there, and returns its text."""
        if not (self._epoch and (said := in_words(event))):
            return None
        self._timeline.append((self._epoch + timedelta(seconds=event["t_s"]), *said))
        return said[1]

    def _take_note(self, note: Event) -> None:
        page, self._record = note["page"], None
        if note["kind"] == "flag":
            (self._flagged.add if note["wrong_task"] else self._flagged.discard)(page)
            said = (
                "plain",
                f"{page} {'flagged as the wrong task' if note['wrong_task'] else 'unflagged'}",
            )
        else:
            said = "note", note["text"]
        self._timeline.append((datetime.fromisoformat(note["written"]), *said))

    def alarms(self) -> list[dict[str, str]]:
        """What is wrong just now, the gravest first."""
        run = self.course.run
        begun = run.view or not self.session.protocol  # a plain recording shows nothing
        if not (self.running and begun) or run.ending:
            return []
        if self.lost or self._signal.silent_s > _SILENT_S:
            text = "Check its cable and software. The session waits before the next page."
            why = f" ({self.lost})" if self.lost else ""
            return [
                {"tone": "bad", "title": "Tracker lost", "text": f"No gaze arrives{why}. {text}"}
            ]
        if not run.view:
            return []
        if run.page or run.view["name"] in _NEED_GAZE:
            text = "Check the participant's position, glasses and the light."
            if self._signal.eyes_lost_s > _EYES_LOST_S:
                return [{"tone": "bad", "title": "Eyes not found", "text": text}]
            if run.page and self._signal.loss_since(run.view["t_s"]) > _HIGH_LOSS:
                return [{"tone": "warn", "title": "Much gaze is being lost", "text": text}]
        validation = self.course.validation
        if run.view["name"] == "validation" and validation and not validation["passed"]:
            return [
                {"tone": "warn", "title": "Validation failed", "text": "Redo it, or accept it."}
            ]
        return []

    def pulse(self) -> dict[str, Any]:
        """What changes from moment to moment."""
        run = self.course.run
        live = self.running and not run.ending
        flowing = live and not self.lost and self._signal.silent_s < _SILENT_S
        return {
            "id": self.name,
            "live": live,
            "view": run.view if live else None,
            "page": run.page.name if live and run.page else None,
            "pause_wanted": run.pause_wanted,
            "signal": self._signal.measures(run.correction) if flowing else None,
            **self.course.quality(),
        }

    def record(self) -> dict[str, Any]:
        """What changes now and then. It is the same object until it does."""
        if self._record is None or self._record["running"] != self.running:
            course, flagged, screen = self.course, self._flagged, self.session.screen
            showing = course.run.page if self.running else None
            timeline = sorted(self._timeline, key=lambda entry: entry[0])[-_TIMELINE_LENGTH:]
            self._record = {
                "id": self.name,
                "about": describe(self.name, self.session),
                "running": self.running,
                "screen": [screen.width_px, screen.height_px],
                "distance_mm": screen.distance_mm,
                "pages": [page_row(p, flagged, p is showing) for p in course.pages.values()],
                "scores": running_scores(course.pages.values(), flagged),
                "timeline": [(when.isoformat(), *said) for when, *said in timeline],
            }
        return self._record

    def picture(self) -> tuple[int, str] | None:
        """The number of the newest view that has a picture, and that as a data address."""
        newest = Control(self.session.path).watch() if self.running else None
        if newest and not (self._picture and self._picture[0] == newest[0]):
            with contextlib.suppress(OSError):  # the next view's has replaced it
                encoded = base64.b64encode(newest[1].read_bytes()).decode()
                self._picture = newest[0], f"data:image/jpeg;base64,{encoded}"
        return self._picture


def _began(part: Path) -> datetime:
    header = read_versioned(part / recording.HEADER, recording.FORMAT)
    return datetime.fromisoformat(header["started"])
