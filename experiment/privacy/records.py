"""The record that lies beside every result: whom it holds, its files, its state and the reason.

    .gazelab-NAME.json      of a job that has ended
    .gazelab-NAME/          of a job that is running, or was killed: lock, record.json, files/

NAME is the kind of result or, for a single file, that file's name.
"""

import contextlib
import json
import os
import platform
import re
import shutil
import sys
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field

from experiment.privacy.holdings import Holds
from experiment.session import control

RESULTS = "results"
"""The folder, inside the data folder, whose results the console lists."""
RESULT_NAME = re.compile(
    r"(?P<kind>report|evaluation|analysis|annotation|tables|parquet|xlsx|bids)_"
    r"(?:(?P<whose>.+)-s\d+|.+)_(?P<made>\d{4}-\d\d-\d\d_\d{6})(?:_\d+)?"
)
"""Of the folders that gazelab names there."""
PREFIX = ".gazelab-"
BACKUP_NOTES = ".backup"
"""The folder, inside the data folder, that says what each backup holds."""
KILLED = "The program was stopped from outside before it had finished."

_STARTING_S = 120
_OPEN_FILE_S = 5

Value = TypeVar("Value")
State = Literal["running", "ready", "incomplete", "failed"]


class Record(BaseModel):
    """Nothing in a finished one tells when or where it was made."""

    format: Literal[1] = 1
    kind: str
    title: str = ""
    state: State = "running"
    reasons: list[str] = Field(default_factory=list)
    said: list[str] = Field(default_factory=list)
    holds: Holds | None = None
    """None until the job has opened its study."""
    files: list[str] = Field(default_factory=list)
    process: dict[str, Any] | None = None
    """The job that a console has started, until that job takes the lock."""
    stamps: list[str] | None = None
    """For a session's copy in a backup: how the original and the copy stood when it was made."""

    def write(self, path: Path) -> None:
        unfinished = path.with_name(f"{path.name}.new")
        unfinished.write_text(json.dumps(self.model_dump(exclude_none=True), indent=1), "utf-8")
        patiently(lambda: unfinished.replace(path))

    def files_in(self, folder: Path) -> list[Path]:
        """Those that are still there. Whatever a record says, it reaches nothing outside."""
        return [path for path in sorted(folder.glob("*")) if path.name in self.files]


def read_record(path: Path) -> Record | None:
    try:
        return Record.model_validate(json.loads(patiently(path.read_bytes)))
    except (OSError, ValueError):
        return None


def finished_records(folder: Path) -> dict[Path, Record]:
    found = {path: read_record(path) for path in sorted(folder.glob(f"{PREFIX}*.json"))}
    return {path: record for path, record in found.items() if record}


class Workplace:
    """A job's own folder, inside the folder that its result goes to."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = path / "lock"
        self.record = path / "record.json"
        self.staging = path / "files"
        self.finished_record = path.with_name(f"{path.name}.json")

    @classmethod
    def of(cls, folder: Path, name: str) -> "Workplace":
        return cls(folder / f"{PREFIX}{name}")

    @classmethod
    def all_in(cls, folder: Path) -> list["Workplace"]:
        return [cls(path) for path in sorted(folder.glob(f"{PREFIX}*")) if path.is_dir()]

    @property
    def occupied(self) -> bool:
        """A job that is only starting has written nothing, and makes its folder if need be."""
        return control.is_held(self.lock)

    @property
    def busy(self) -> bool:
        # The record is read first, since a job takes the lock before it rewrites the record.
        record = read_record(self.record)
        if self.occupied:
            return True
        if not (record and record.process):
            return False
        if record.process.get("computer") == platform.node():
            return control.alive(record.process)
        with contextlib.suppress(OSError):
            return age_s(self.record) < _STARTING_S
        return False

    def shut(self) -> None:
        """Empties it under a job that does not stop, and leaves that job nowhere to write."""
        while not self.staging.is_file():
            remove(self.staging)
            with contextlib.suppress(FileExistsError):
                self.staging.touch(exist_ok=False)
        remove(self.record)


def current_record(folder: Path) -> Record | None:
    """How a folder's result stands, which is the same for whoever asks."""
    for place in Workplace.all_in(folder):
        if place.busy:
            return read_record(place.record) or Record(kind="")
        if killed := read_record(place.record):
            return killed.model_copy(update={"state": "failed", "reasons": [KILLED]})
    return next(iter(finished_records(folder).values()), None)


def age_s(path: Path) -> float:
    """Another computer's clock may be ahead of this one's."""
    return abs(datetime.now().timestamp() - path.stat().st_mtime)


def remove(path: Path) -> None:
    """A file, a folder or a link, if it is there. What a link points at stays."""
    whole = path.is_dir() and not path.is_symlink()
    while os.path.lexists(path):
        with contextlib.suppress(FileNotFoundError):  # a job is tidying up as well
            patiently(partial(shutil.rmtree, path) if whole else path.unlink)


def patiently(action: Callable[[], Value]) -> Value:
    """Windows refuses to move or delete a file in the moment that another program reads it."""
    deadline_s = time.perf_counter() + _OPEN_FILE_S * (sys.platform == "win32")
    while time.perf_counter() < deadline_s:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(0.02)
    return action()
