"""Reads session folders: finished, interrupted or still running."""

import hashlib
import os
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from tracker import GazelabError, Screen, recording
from tracker.recording.reader import Recording, read_entries, read_versioned

FORMAT = 1
HEADER = "session.json"
LOG = "log.jsonl"
NOTES = "notes.jsonl"

Event = dict[str, Any]


def part_name(number: int) -> str:
    return f"part-{number}"


def parts(session: Path) -> list[Path]:
    return sorted(session.glob("part-*"), key=lambda path: (len(path.name), path.name))


def model_file(session: Path, index: int) -> Path:
    return session / f"model-{index + 1}.json"


def page_name(session: int, number: int) -> str:
    return f"s{session}p{number:02}"


@dataclass
class Part:
    """One run of the program, with a clock of its own."""

    path: Path

    @cached_property
    def log(self) -> list[Event]:
        return read_entries(self.path / LOG)

    @cached_property
    def recording(self) -> Recording | None:
        header = self.path / recording.HEADER
        return Recording(self.path) if header.exists() and header.stat().st_size else None


class Session:
    """A session's folder, or a recording made by `tracker.connect`, which is a single page."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if (path / HEADER).exists():
            self.header = read_versioned(path / HEADER, FORMAT)
            self.parts = [Part(part) for part in parts(path)]
        else:
            first = {"session": 1, "day": 1, "pages_before": 0, "labels": [], "protocol": None}
            self.header = Recording(path).header | first | {"participant": path.resolve().name}
            self.parts = [Part(path)]
        try:
            self.participant: str = self.header["participant"]
            self.number: int = self.header["session"]
            self.simulated: bool = self.header["simulated"]
            self.started = datetime.fromisoformat(self.header["started"])
            self.screen = Screen(**self.header["screen"])
            self.protocol: dict[str, Any] | None = self.header["protocol"]
        except (KeyError, TypeError, ValueError) as error:
            raise GazelabError(f"{path / HEADER} is damaged.") from error

    def events(self, kind: str) -> list[Event]:
        return [event for part in self.parts for event in part.log if event["kind"] == kind]

    @property
    def uid(self) -> str:
        """Tells this session from all others, and says nothing of whose it is."""
        # A recording by `tracker.connect` has none, but its start is known to the microsecond.
        started = self.header["started"].encode()
        return str(self.header.get("uid") or hashlib.sha256(started).hexdigest()[:16])

    @cached_property
    def notes(self) -> list[Event]:
        return read_entries(self.path / NOTES)

    @property
    def flagged(self) -> set[str]:
        """The pages that were done under the wrong task."""
        latest = {note["page"]: note["wrong_task"] for note in self.notes if note["kind"] == "flag"}
        return {page for page, wrong_task in latest.items() if wrong_task}

    @property
    def pages(self) -> int:
        return len(self.events("page")) if self.protocol else 1

    @property
    def protocol_name(self) -> str | None:
        return self.protocol["name"] if self.protocol else None

    @property
    def stimuli(self) -> list[str]:
        return [name for page in self.events("page") if (name := page["columns"].get("stimulus"))]

    @property
    def complete(self) -> bool:
        if not (self.path / HEADER).exists():
            return any(notice["kind"] == "closed" for notice in Recording(self.path).notices)
        return any(event["reason"] == "finished" for event in self.events("end"))

    @property
    def models(self) -> list[Path]:
        return [model_file(self.path, index) for index in range(len(self.header["labels"]))]


def session_folders(root: Path) -> list[Path]:
    """The sessions at or below `root`."""
    found = []
    for parent, folders, files in os.walk(root):
        if HEADER in files or recording.HEADER in files:
            found.append(Path(parent))
            folders.clear()
    return sorted(found)
