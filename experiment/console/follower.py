"""Follows one session by reading what is added to its files."""

import base64
import contextlib
import json
from typing import Any

from experiment.console.catalogue import describe
from experiment.console.pages import page_row, progress, quality, running_scores
from experiment.console.signal import Signal
from experiment.console.timeline import in_words, timeline
from experiment.session import stored
from experiment.session.control import Control, running
from experiment.session.course import Course
from experiment.session.history import History
from experiment.session.progress import why_not_resumable
from experiment.session.stored import Session, damage_in_words

_SILENT_S = 1.5
_EYES_LOST_S = 2.0
_HIGH_LOSS = 0.4
_NEED_GAZE = ("cross", "target")
_TIMELINE_LENGTH = 300
_FREQUENT = ("view", "dropped_frames", "drift_check", "marker", "calibration_point")
"""Events that change nothing in the record."""


class Follower:
    def __init__(self, name: str, session: Session) -> None:
        self.name, self.session = name, session
        self.running = False
        self._start_over()

    def _start_over(self) -> None:
        self.warning: dict[str, str] | None = None
        """The newest, which stays up until the operator has dismissed it."""
        self._signal: Signal | None = None
        self._seen = self._seen_notices = 0
        self._state: object = None
        self._record: dict[str, Any] | None = None
        self._quality: dict[str, Any] = {}
        self._picture: tuple[int, str] | None = None

    @property
    def course(self) -> Course:
        return self.session.course

    @property
    def lost(self) -> str | None:
        """Why the tracker has dropped out, while it has."""
        outage = self.course.run.outages.now
        return outage.reason if outage else None

    def update(self) -> None:
        path, ran = self.session.path, self.running
        if (stored.parts(path) or [path]) != [part.path for part in self.session.parts]:
            self.session = Session(path)
            self._start_over()
        # Asked first: once it has stopped, the files that are read next are whole.
        self.running = running(self.session)
        if ran and not self.running:
            self.session = Session(path)  # for its seal
        session = self.session
        session.refresh()
        session.measure(self.running)
        changed = self._take_events()
        gaze = [page.gaze for page in self.course.pages[-2:]]
        state = session, self.running, len(session.notes), gaze
        if changed or state != self._state:
            self._state = state
            self._record, self._quality = None, quality(self.course)
        if self.running and session.parts[-1].log:
            self._signal = self._signal or Signal(session.parts[-1].recording)
            self._signal.read()

    def _take_events(self) -> bool:
        """Returns whether any of the new ones shows in the record."""
        if not self.session.parts:
            return False
        part = self.session.parts[-1]
        log, notices = part.log[self._seen :], part.notices[self._seen_notices :]
        self._seen, self._seen_notices = len(part.log), len(part.notices)
        for event in log:
            if event["kind"] == "warning" and (said := in_words(event)):
                # Not the session's name, since the browser remembers which were dismissed.
                self.warning = {"key": f"{self.session.uid} {event['t_s']}", "text": said[1]}
        return any(event["kind"] not in _FREQUENT for event in (*log, *notices))

    def alarms(self) -> list[dict[str, str]]:
        """What is wrong just now, the gravest first."""
        run = self.course.run
        begun = run.view or not self.session.protocol  # a plain recording shows nothing
        if not (self.running and begun and self._signal) or run.ending:
            return []
        stopped = run.stops.now and run.stops.now.reason
        if self.lost or stopped == "no samples" or self._signal.silent_s > _SILENT_S:
            text = "Check its cable and software. The session waits before the next page."
            why = f" ({self.lost})" if self.lost else ""
            return [
                {"tone": "bad", "title": "Tracker lost", "text": f"No gaze arrives{why}. {text}"}
            ]
        if not run.view:
            return []
        if run.hidden.now:
            text = "Bring it to the front. The session waits before the next page."
            return [{"tone": "bad", "title": "The participant's window is covered", "text": text}]
        if run.page or run.view["name"] in _NEED_GAZE or stopped == "no eyes":
            text = "Check the participant's position, glasses and the light."
            if stopped == "no eyes" or self._signal.eyes_lost_s > _EYES_LOST_S:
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
        signal = self._signal if live and not self.lost else None
        flowing = signal and signal.silent_s < _SILENT_S
        return {
            "id": self.name,
            "live": live,
            "view": run.view if live else None,
            "page": run.page.name if live and run.page else None,
            "pause_wanted": run.pause_wanted,
            "signal": signal.measures(run.correction) if signal and flowing else None,
            **progress(self.session),
            **self._quality,
        }

    def record(self) -> dict[str, Any]:
        """What changes now and then. It is the same object until it does."""
        if self._record is None:
            session, course, screen = self.session, self.course, self.session.screen
            showing = course.run.page if self.running else None
            shown = course.pages if session.protocol else []
            damage = [] if self.running else session.verify()
            resumable = not (self.running or session.complete) and not why_not_resumable(
                session, History(session.path.parent, session.participant).next_session - 1, damage
            )
            record = {
                "id": self.name,
                "about": describe(self.name, session),
                "running": self.running,
                "resumable": resumable,
                "problem": damage_in_words(session.path, damage),
                "screen": [screen.width_px, screen.height_px],
                "distance_mm": screen.distance_mm,
                "pages": [page_row(course, page, page is showing) for page in shown],
                "scores": running_scores(course),
                "timeline": [
                    (when.isoformat(), *said)
                    for when, *said in timeline(session)[-_TIMELINE_LENGTH:]
                ],
            }
            # A browser's JSON has no NaN.
            self._record = json.loads(json.dumps(record), parse_constant=lambda _: None)
        return self._record

    def picture(self) -> tuple[int, str] | None:
        """The number of the newest view that has a picture, and that as a data address."""
        newest = Control(self.session.path).watch() if self.running else None
        if newest and not (self._picture and self._picture[0] == newest[0]):
            with contextlib.suppress(OSError):  # the next view's has replaced it
                encoded = base64.b64encode(newest[1].read_bytes()).decode()
                self._picture = newest[0], f"data:image/jpeg;base64,{encoded}"
        return self._picture
