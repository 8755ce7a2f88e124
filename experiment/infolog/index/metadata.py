"""A lifelog's table, with a row for each picture: its place, activity, concepts and local time."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, time, timedelta
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import polars as pl

from stimuli.images import SUFFIXES
from tracker import GazelabError
from tracker.files.table import Table, read_table

_IMAGE = ("image", "image_path", "image_id", "imageid", "path", "file", "filename")
_PLACE = ("place", "location", "location_name", "semantic_name", "location_type", "city", "country")
_ACTIVITY = ("activity", "activity_type")
_CONCEPTS = ("concepts", "tags", "place_category", "microsoft_tag", "yolo_concept", "visual_genome")
_KNOWN = (*_PLACE, *_ACTIVITY, *_CONCEPTS, "local_time")
_DAY = timedelta(days=1)


class Details(NamedTuple):
    place: str | None = None
    activity: str | None = None
    concepts: tuple[str, ...] = ()
    local_time: datetime | time | None = None

    def local(self, taken: datetime | None) -> datetime | None:
        """A camera's clock may run on UTC. A bare time of day gets the nearest date."""
        if not isinstance(self.local_time, time):
            return self.local_time or taken
        if taken is None:
            return None
        local = datetime.combine(taken, self.local_time)
        return local + _DAY * round((taken - local) / _DAY)


class Metadata:
    def __init__(self, path: Path) -> None:
        self.path = path
        table, image = _read(path)
        if not set(_KNOWN) & set(table.cells.columns):
            raise GazelabError(
                f"{path} has no column named place, activity or concepts; check its header row."
            )
        self._rows: dict[str, list[tuple[tuple[str, ...], Details]]] = defaultdict(list)
        times = _local_times(table)
        for row, local_time in zip(table.cells.iter_rows(named=True), times, strict=True):
            if parts := _parts(row[image] or ""):
                place, activity = (", ".join(_cells(row, one)) for one in (_PLACE, _ACTIVITY))
                listed = re.split(r"[,;|]", ",".join(_cells(row, _CONCEPTS)))
                concepts = dict.fromkeys(filter(None, (one.strip(" []'\"") for one in listed)))
                details = Details(place or None, activity or None, tuple(concepts), local_time)
                self._rows[parts[0]].append((parts, details))

    def details(self, picture: Path) -> Details | None:
        """Of the row whose path ends most like the picture's."""
        own = _parts(picture.as_posix())
        fits = defaultdict(set)
        for parts, details in self._rows.get(own[0], ()):
            same = [a == b for a, b in zip(parts, own, strict=False)]
            # A row that names another folder yields to one that names none.
            fits[[*same, False].index(False), all(same)].add(details)
        if len(best := fits[max(fits)] if fits else set()) > 1:
            raise GazelabError(f"{self.path} has different rows for {picture.name}; keep one.")
        return best.pop() if best else None


def _read(path: Path) -> tuple[Table, str]:
    for image in _IMAGE:
        with suppress(GazelabError):
            return read_table(path, [image], _KNOWN), image
    return read_table(path, _IMAGE[:1]), _IMAGE[0]  # which says what is wrong


def _parts(name: str) -> tuple[str, ...]:
    """From the file's stem upwards."""
    path = PurePosixPath(name.strip().casefold().replace("\\", "/"))
    return (path.with_suffix("") if path.suffix in SUFFIXES else path).parts[::-1]


def _cells(row: dict[str, str | None], columns: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(filter(None, ((row.get(one) or "").strip() for one in columns))))


def _local_times(table: Table) -> list[datetime | time | None]:
    if "local_time" not in table.cells.columns:
        return [None] * table.cells.height
    cells = table.cells["local_time"].str.strip_chars().fill_null("")
    times = list(map(_local_time, cells))
    unread = pl.Series([one is None for one in times], dtype=pl.Boolean) & (cells != "")
    table.refuse(unread, "local_time", "write 15:08 or 2016-09-27 15:08")
    return times


def _local_time(text: str) -> datetime | time | None:
    with suppress(ValueError):
        if re.match(r"\d\d?:", text):
            return time.fromisoformat(re.sub(r"^\d:", r"0\g<0>", text)).replace(tzinfo=None)
        return datetime.fromisoformat(text).replace(tzinfo=None)
    return None
