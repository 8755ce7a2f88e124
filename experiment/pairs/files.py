"""The ratings and the raters on disk. Whatever is written has reached it when the call returns."""

import contextlib
import csv
import io
import os
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, StringConstraints, TypeAdapter, ValidationError

from classify.similarity_ratings import RATINGS_FILE, read_ratings
from tracker import GazelabError
from tracker.files.table import read_table
from tracker.files.text import read_text

FOLDER = "similarity"
"""In the data folder: the sample of images, and what raters said of themselves."""
NAME_CHARACTERS = 40
Gender = Literal["Female", "Male", "Other"]
AgeBand = Literal["16-20", "21-25", "26-30", "31-35", "36-40", "Over 40"]
Stored = TypeVar("Stored")


class Rating(NamedTuple):
    rater: str
    item_a: str
    item_b: str
    concept_a: str
    concept_b: str
    main: int
    background: int


class Profile(BaseModel):
    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=NAME_CHARACTERS)] = ""
    gender: Gender | None = None
    age: AgeBand | None = None


class RatingsFile:
    """The file is the only record, so rows that the operator deletes from it are gone."""

    def __init__(self, data: Path) -> None:
        self.path = data / RATINGS_FILE
        self._known: tuple[int, int] | None = (-1, -1)
        self._columns: list[str] = []
        self._separator = ","
        self._reads_back = False

    @property
    def changed(self) -> bool:
        """By somebody else, since it was last read."""
        return self._stamp() != self._known

    def read(self) -> list[Rating]:
        stamp, ratings = self._stamp(), []
        # The grades come last, so that a row which a power cut has torn cannot pass for whole.
        self._columns, self._separator = ["rated_at", *Rating._fields], ","
        if stamp:
            ratings = [Rating(*row) for row in read_ratings(self.path).iter_rows()]
            table = read_table(self.path, Rating._fields, ["rated_at"])
            self._columns, self._separator = table.cells.columns, table.separator
        self._known, self._reads_back = stamp, False
        return ratings

    def append(self, rating: Rating) -> None:
        """With the file's own columns and separator, which a spreadsheet may have changed."""
        text = io.StringIO()
        rows = csv.DictWriter(text, self._columns, delimiter=self._separator, extrasaction="ignore")
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        with self.path.open("a+b", buffering=0) as file:
            if size := file.seek(0, os.SEEK_END):
                file.seek(size - 1)
                text.write("" if file.read(1) == b"\n" else "\r\n")
            else:
                rows.writeheader()
            rows.writerow({"rated_at": now, **rating._asdict()})
            try:
                _write_through(file, text.getvalue().encode())
                if not self._reads_back:
                    self._require_last(rating)
            except (OSError, GazelabError):
                file.truncate(size)
                raise
        self._known, self._reads_back = self._stamp(), True

    def _require_last(self, rating: Rating) -> None:
        """Another encoding, or a column with no name, would garble the rows that are added."""
        with contextlib.suppress(GazelabError):
            if read_ratings(self.path).tail(1).rows() == [rating]:
                return
        raise GazelabError(
            f"No rating can be added to {self.path}; save it as UTF-8, and name every column."
        )

    def _stamp(self) -> tuple[int, int] | None:
        with contextlib.suppress(FileNotFoundError):
            status = self.path.stat()
            return (status.st_mtime_ns, status.st_size) if status.st_size else None
        return None


def read_profiles(data: Path) -> dict[str, Profile]:
    return read_json(data / FOLDER / "raters.json", dict[str, Profile]) or {}


def write_profile(data: Path, rater: str, profile: Profile) -> None:
    profiles = read_profiles(data) | {rater: profile}
    text = TypeAdapter(dict[str, Profile]).dump_json(profiles, indent=1)
    replace_file(data / FOLDER / "raters.json", text)


def read_json(path: Path, kind: type[Stored]) -> Stored | None:
    if not path.exists():
        return None
    try:
        return TypeAdapter(kind).validate_json(read_text(path, limit_mb=50))
    except ValidationError as error:
        problem = error.errors()[0]["msg"]
        raise GazelabError(f"{path} is damaged ({problem}); repair it or move it away.") from error


def replace_file(path: Path, content: bytes) -> None:
    draft = path.with_suffix(".new")
    with draft.open("wb", buffering=0) as file:
        _write_through(file, content)
    draft.replace(path)


def _write_through(file: IO[bytes], content: bytes) -> None:
    while content:
        content = content[file.write(content) :]
    with contextlib.suppress(OSError):  # some network drives cannot sync
        os.fsync(file.fileno())
