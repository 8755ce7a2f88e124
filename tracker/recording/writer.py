"""Writes one recording."""

import csv
import io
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
        self._files = Appender(folder)
        self._count = 0
        self._field_names: dict[str, None] = {}
        self._field_files = 0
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
        self._files.append(recording.SAMPLES, packed)
        if fields:
            names = self._field_names
            if not fields.keys() <= names.keys() and len(names) < MAX_DEVICE_FIELDS:
                names.update(dict.fromkeys(fields))
                self._field_files += 1  # a file has one header, so new fields start the next
                self._add_fields(["sample", *names])
            self._add_fields([self._count, *map(fields.get, names)])
        self._count += 1

    def add_notice(self, notice: Notice) -> None:
        entry = {"kind": notice.kind, "t_s": notice.t_s, **notice.details}
        self._files.append_json(recording.NOTICES, entry)

    def close(self) -> None:
        self._files.close()

    def _add_fields(self, row: Iterable[object]) -> None:
        line = io.StringIO()
        csv.writer(line).writerow(row)
        self._files.append(f"device-{self._field_files}.csv", line.getvalue().encode())
