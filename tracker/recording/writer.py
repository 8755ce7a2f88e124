"""Writes one recording."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from tracker import recording
from tracker.recording.appender import Appender
from tracker.samples import SAMPLE_TYPES, Notice
from tracker.screen import Screen

MAX_DEVICE_FIELDS = 512


class Recorder:
    """Keeps every sample, every field that the device sent with it, and every notice."""

    def __init__(self, folder: Path, address: str, screen: Screen, simulated: bool) -> None:
        self._waiting: deque[tuple[bytes, Mapping[str, str]]] = deque()
        self._count = 0
        self._field_names: tuple[str, ...] = ()
        self._field_files = 0
        self._files = Appender(folder, self._gather)
        header = {
            "format": recording.FORMAT,
            "started": datetime.now().astimezone().isoformat(),
            "tracker": address,
            "simulated": simulated,
            "screen": asdict(screen),
            "sample_types": SAMPLE_TYPES,
        }
        self._files.append_json(recording.HEADER, header)

    @property
    def problem(self) -> str | None:
        return self._files.problem

    def add_sample(self, packed: bytes, fields: Mapping[str, str]) -> None:
        self._waiting.append((packed, fields))

    def add_notice(self, notice: Notice) -> None:
        entry = {"kind": notice.kind, "t_s": notice.t_s, **notice.details}
        self._files.append_json(recording.NOTICES, entry)

    def flush(self) -> None:
        self._files.flush()

    def close(self) -> None:
        self._files.close()

    def _gather(self) -> None:
        """Formatting a few samples at once, off the reading thread, takes far less time."""
        samples = []
        while self._waiting:
            packed, fields = self._waiting.popleft()
            samples.append(packed)
            if fields:
                self._add_fields(fields)
            self._count += 1
        if samples:
            self._files.append(recording.SAMPLES, b"".join(samples))

    def _add_fields(self, fields: Mapping[str, str]) -> None:
        names = self._field_names
        if tuple(fields) == names:
            values: Iterable[str] = fields.values()
        else:
            if len(names) < MAX_DEVICE_FIELDS and not set(fields) <= set(names):
                names = self._field_names = (*names, *(n for n in fields if n not in names))
                self._field_files += 1  # a file has one header, so new fields start the next
                self._add_row(["sample", *names])
            values = [fields.get(name, "") for name in names]
        self._add_row([str(self._count), *values])

    def _add_row(self, cells: list[str]) -> None:
        line = ",".join(cells)
        if '"' in line or not line.isprintable() or line.count(",") >= len(cells):
            quoted = io.StringIO()
            csv.writer(quoted).writerow(cells)
            line = quoted.getvalue().removesuffix("\r\n")
        self._files.append(f"device-{self._field_files}.csv", line.encode() + b"\r\n")
