"""Reads a file of JSON lines, as it grows, and past whatever in it is damaged."""

import json
import re
from pathlib import Path
from typing import Any

from tracker.files.text import check_size
from tracker.recording.seal import Sealed, checksum

Event = dict[str, Any]
JSON_LIMIT_MB = 500
LOST = "lost_lines"
"""The kind of the event that stands where lines could not be read."""

_ZEROS = re.compile(b"\0+")


class Lines:
    """An unfinished last line is no damage: it is being written, or a crash cut it off."""

    def __init__(self, path: Path, sealed: Sealed | None = None, may_grow: bool = False) -> None:
        """Only lines that `sealed` vouches for are given, and later ones if it `may_grow`."""
        self.path = path
        self._sums = sealed.sums if sealed else []
        self._open_ended = may_grow or sealed is None
        self._offset = self._vouched = 0

    def new(self) -> list[Event]:
        """The events since the last call."""
        events = [event for line in self._new_lines() for event in self._events(line)]
        if self._vouched < len(self._sums):
            self._vouched = len(self._sums)
            events.append({"kind": LOST})
        return events

    def _new_lines(self) -> list[bytes]:
        if not self.path.is_file():
            return []
        check_size(self.path, JSON_LIMIT_MB)
        with self.path.open("rb") as file:
            file.seek(self._offset)
            data = file.read()
        if self._open_ended:
            data = data[: data.rfind(b"\n") + 1]
        self._offset += len(data)
        if b"\0" in data:  # zeros may have replaced a line's end, and spared the next line
            data = _ZEROS.sub(b"\n?\n", data)
        return [line for line in data.splitlines() if line]

    def _events(self, line: bytes) -> list[Event]:
        skipped = []
        try:
            if self._vouched < len(self._sums) or not self._open_ended:
                place = self._sums.index(checksum(line), self._vouched)
                skipped = [{"kind": LOST}] * (place > self._vouched)
                self._vouched = place + 1
            event = json.loads(line)
            if isinstance(event["kind"], str):
                return [*skipped, event]
        except (ValueError, TypeError, KeyError, RecursionError):
            pass
        return [{"kind": LOST}]
