"""The one reader of a session's folder: finished, interrupted, damaged or still growing."""

import contextlib
import hashlib
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from classify.quality import Limits
from experiment.session import unsealed
from experiment.session.course import Course
from experiment.session.part import LOG as LOG
from experiment.session.part import Part
from tracker import GazelabError, Screen, recording
from tracker.recording.lines import Event, Lines
from tracker.recording.reader import (
    Recording,
    UnreadableError,
    read_entries,
    read_header,
    read_versioned,
)
from tracker.recording.seal import ALTERED, MISSING, SEAL, Damage, Seal

FORMAT = 2
HEADER = "session.json"
NOTES = "notes.jsonl"

_NAMED = 5
_PART = re.compile(r"part-([1-9]\d*)")
_FOLDER = re.compile(r"(.+)_s(\d+)_\d{4}-\d\d-\d\d_\d{6}(_\d+)?")
_HEADER_KEYS = ("participant", "session", "simulated", "protocol", "day", "pages_before", "labels")


def part_name(number: int) -> str:
    return f"part-{number}"


def parts(session: Path) -> list[Path]:
    found = (path for path in session.glob("part-*") if _PART.fullmatch(path.name))
    return sorted(found, key=lambda path: (len(path.name), path.name))


def model_file(session: Path, index: int) -> Path:
    return session / f"model-{index + 1}.json"


def limits_of(header: dict[str, Any]) -> Limits:
    return Limits(**(header["protocol"] or {}).get("quality", {}))


class Session:
    """A session's folder, or a recording made by `tracker.connect`, which is a single page.

    Whatever can be read is, and `verify` says what could not. Opening reads only the header.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.seal = Seal(path)
        self.identified = True
        """False if its header is lost, so that the participant is known only from its name."""
        self._course: Course | None = None
        self._notes: list[Event] = []
        self._notes_lost = False
        folders = parts(path)
        self._plain = not (folders or (path / HEADER).exists() or self.seal.copy(path / HEADER))
        try:
            self._take_header(self._read_header())
        except UnreadableError:
            if self._plain or not (header := self._recovered_header()):
                raise
            self.identified = False
            self._take_header(header)
        folders = [path] if self._plain else folders
        self.parts = [Part(folder, self.seal, self.header, self.load) for folder in folders]

    def _read_header(self) -> dict[str, Any]:
        if not self._plain:
            return read_header(self.path / HEADER, FORMAT, self.seal)
        folder = self.path.resolve()
        if _PART.fullmatch(folder.name) and (folder / LOG).exists():
            raise GazelabError(f"{self.path} is only a part of a session; name the folder above.")
        first = {"session": 1, "day": 1, "pages_before": 0, "labels": [], "protocol": None}
        return Recording(self.path, self.seal).header | first | {"participant": folder.name}

    def _take_header(self, header: dict[str, Any]) -> None:
        try:
            self.header = header | {key: header[key] for key in (*_HEADER_KEYS, "tracker")}
            self.participant: str = header["participant"]
            self.number = int(header["session"])
            self.simulated: bool = header["simulated"]
            self.started = datetime.fromisoformat(header["started"])
            self.screen = Screen(**header["screen"])
            self.protocol: dict[str, Any] | None = header["protocol"]
            self.protocol_name: str | None = self.protocol["name"] if self.protocol else None
            self._limits = limits_of(header)
        except (KeyError, TypeError, ValueError, AttributeError, GazelabError) as error:
            raise UnreadableError(f"{self.path / HEADER} is damaged.") from error

    def _recovered_header(self) -> dict[str, Any] | None:
        """From the folder's name and its recording, for a session with no copy in its seal."""
        participant, number = name_and_number(self.path.resolve())
        if number is None:
            return None
        for part in parts(self.path):
            with contextlib.suppress(UnreadableError):
                found = Recording(part, self.seal)
                pages = [e for e in read_entries(part / LOG) if e["kind"] == "page"]
                return found.header | {
                    "format": 1,
                    "participant": participant,
                    "session": number,
                    "screen": asdict(found.screen),
                    "protocol": {"name": None} if pages else None,
                    "day": 1,
                    "pages_before": pages[0]["columns"].get("order", 1) - 1 if pages else 0,
                    "labels": [],
                }
        return None

    @property
    def course(self) -> Course:
        """All that its logs and notes say. Pages have a verdict once `measure` has been called."""
        return self.load()

    def load(self) -> Course:
        """Read the logs and notes, unless that is done."""
        if self._course is None:
            course = Course(self._limits)
            for part in self.parts:
                part.begin(course)
            self._read_notes(course)
            self._course = course
        return self._course

    def refresh(self) -> None:
        """Take in what a running session has added to its last part, and new notes."""
        if self.parts:
            self.parts[-1].read_on(self.course)
        self._read_notes(self.course)

    def measure(self, running: bool = False) -> None:
        """Look at the gaze of each page, unless that is done. A `running` page is left alone."""
        for part in self.parts:
            part.measure(growing=running and part is self.parts[-1])

    @cached_property
    def _note_lines(self) -> Lines:
        return Lines(self.path / NOTES, self.seal.of(self.path / NOTES), may_grow=True)

    def _read_notes(self, course: Course) -> None:
        for note in self._note_lines.new():
            if course.add_note(note):
                self._notes.append(note)
            else:
                self._notes_lost = True

    @property
    def notes(self) -> list[Event]:
        self.load()
        return self._notes

    def events(self, kind: str) -> list[Event]:
        return [event for part in self.parts for event in part.log if event["kind"] == kind]

    @property
    def uid(self) -> str:
        """Tells this session from all others, and says nothing of whose it is."""
        # A recording by `tracker.connect` has none, but its start is known to the microsecond.
        started = self.header["started"].encode()
        return str(self.header.get("uid") or hashlib.sha256(started).hexdigest()[:16])

    @property
    def flagged(self) -> set[str]:
        """The pages that were done under the wrong task."""
        return self.course.flagged

    @property
    def pages(self) -> int:
        return len(self.course.pages) if self.protocol else 1

    @property
    def stimuli(self) -> list[str]:
        return [name for page in self.course.pages if (name := page.columns.get("stimulus"))]

    @property
    def complete(self) -> bool:
        return self.parts[0].closed if self._plain else self.course.finished

    @property
    def models(self) -> list[Path]:
        return [model_file(self.path, index) for index in range(len(self.header["labels"]))]

    def is_whole_model(self, model: Path) -> bool:
        if self.seal.of(model):
            return not self.seal.problem(model)
        try:
            return bool(read_versioned(model, newest=sys.maxsize))
        except UnreadableError:
            return False

    @property
    def sealed(self) -> bool:
        """Whether checksums cover all its parts. After a crash, and in format 1, they do not."""
        return all(part.sealed for part in self.parts)

    def verify(self, thorough: bool = True) -> list[Damage]:
        """What is missing, cut or altered. Unless `thorough`, only lengths and logs are read."""
        self.load()
        if thorough:
            self.measure()
        found = self._own_damage()
        for part in self.parts:
            found |= part.problems
            found.update(() if part.sealed else unsealed.problems(part, thorough))
        for path in {*found, *(self.path / name for name in self.seal.files if name != NOTES)}:
            if path not in found:
                found[path] = self.seal.problem(path, thorough)
            elif (found[path] or self.seal.of(path)) and path.name != HEADER:
                found[path] = self.seal.problem(path, thorough=False) or found[path]
        return sorted(Damage(self.seal.name(path), text) for path, text in found.items() if text)

    def _own_damage(self) -> dict[Path, str | None]:
        path, found = self.path, dict[Path, str | None]()
        vouched = self.seal.of(path / HEADER) or self._plain or self.header["format"] == 1
        if self.seal.broken or not vouched:
            found[path / SEAL] = "is cut short or altered"
        if not self.identified:
            lost = self.seal.problem(path / HEADER) or ALTERED
            found[path / HEADER] = f"{lost}, so the participant is taken from the folder's name"
        if self._notes_lost:
            found[path / NOTES] = ALTERED
        for model in (model for model in self.models if not self.seal.of(model)):
            if not self.is_whole_model(model):
                found[model] = ALTERED
        if not self._plain:
            last = int(self.parts[-1].path.name.removeprefix("part-")) if self.parts else 1
            for number in range(1, min(last, 1000) + 1):
                if not (folder := path / part_name(number)).is_dir():
                    found[folder] = MISSING
        return found


def damage_in_words(session: Path, damage: Sequence[Damage]) -> str | None:
    if not damage:
        return None
    more = [f"and {len(damage) - _NAMED} more"] * (len(damage) > _NAMED)
    listed = "; ".join([*map(str, damage[:_NAMED]), *more])
    return f"{session} is damaged ({listed}), so only what is sound can be read."


def session_folders(root: Path) -> list[Path]:
    """The sessions at or below `root`, also those that have lost their header."""
    signs = {HEADER, SEAL, recording.HEADER, recording.SAMPLES, recording.NOTICES}
    found = []
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".gazelab-")]  # unfinished
        own = (Path(parent, name) for name in folders if _PART.fullmatch(name))
        if signs & {*files} or any(
            (part / name).exists() for part in own for name in (LOG, *signs)
        ):
            found.append(Path(parent))
            folders.clear()
    return sorted(found)


def folder_stem(participant: str) -> str:
    """The ID is in the header; the folder's name only has to be legal everywhere."""
    return re.sub(r"[^\w-]+", "-", participant)[:40].strip("-") or "participant"


def name_and_number(session: Path) -> tuple[str, int | None]:
    named = _FOLDER.fullmatch(session.name)
    return (named[1], int(named[2])) if named else (session.name, None)
