"""A log is a folder with three files for each segment: its screenshot, its facts and its gaze.

Nothing is shared between segments, so deleting one's files leaves no trace of it.
"""

import io
import json
import re
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from PIL.Image import Image

from classify.page import Floats, Page
from experiment.infolog.private import open_private, private_folder, write_private
from tracker import GazelabError, Screen
from tracker.recording.reader import read_versioned, whole_lines

FORMAT = 1
HEADER = "infolog.json"
NOT_READ: Literal["not read"] = "not read"
Level = Literal["low", "medium", "high", "not read"]
_NAME = re.compile(r"\d{8}_\d{6}_\d{3}(_\d+)?")
_GAZE_HEADER = b"t_ms,x_px,y_px\n"


@dataclass(frozen=True)
class Segment:
    """A screenshot, and the time until the screen may have changed."""

    name: str
    taken: datetime
    screen: Screen
    simulated: bool = False
    duration_ms: float | None = None
    """None while it lasts, or if the logger was cut off."""
    rating: int | None = None
    """The reader's own, from 1 to 5."""
    reading_ms: float | None = None
    """How long gaze moved as it does in reading. None if there was no gaze to tell by."""
    condition: str | None = None
    comprehension: float | None = None
    """The model's estimate, from 1 to 5. None if there was too little reading."""
    model: str | None = None

    @property
    def level(self) -> Level | None:
        """By the reader's rating, or else by the model. None if nothing is known."""
        if (score := self.rating or self.comprehension) is not None:
            return "low" if score < 2.5 else "medium" if score < 3.5 else "high"
        return None if self.reading_ms is None else NOT_READ


class Log:
    def __init__(self, folder: Path) -> None:
        if not is_log(folder):
            raise GazelabError(f"{folder} is not a log; make one with gazelab infolog record.")
        read_versioned(folder / HEADER, FORMAT)
        self.folder = folder

    @classmethod
    def create(cls, folder: Path) -> Self:
        """Or go on with the one that is there."""
        private_folder(folder, HEADER)
        if not is_log(folder):
            write_private(folder / HEADER, json.dumps({"format": FORMAT}).encode())
        return cls(folder)

    def names(self) -> list[str]:
        """In time order, but for changes of the clock."""
        return sorted(path.stem for path in self.folder.glob("*.png"))

    def picture(self, name: str) -> Path:
        return self.folder / f"{name}.png"

    def holds(self, picture: Path) -> bool:
        """Whether it is one of the logger's screenshots, and not a file that someone put here."""
        return picture == self.picture(picture.stem) and bool(_NAME.fullmatch(picture.stem))

    def files(self, name: str) -> list[Path]:
        return [self.picture(name), self._gaze_file(name), self.facts_file(name)]

    def taken(self, name: str) -> datetime | None:
        """Local time by the name alone, so that even a damaged segment can be deleted."""
        return datetime.strptime(name[:19], "%Y%m%d_%H%M%S_%f") if _NAME.fullmatch(name) else None

    def facts_file(self, name: str) -> Path:
        """It changes when the segment ends or is rated."""
        return self.folder / f"{name}.json"

    def segment(self, name: str) -> Segment:
        path = self.facts_file(name)
        try:
            facts: dict[str, Any] = json.loads(path.read_bytes())
            taken, screen = datetime.fromisoformat(facts["taken"]), Screen(**facts["screen"])
            facts.update(name=name, taken=taken, screen=screen)
            return Segment(**facts)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise GazelabError(f"{path} is missing or damaged.") from error

    def page(self, segment: Segment) -> Page:
        """The segment's gaze, in pixels of its screenshot and in time since that was taken."""
        path = self._gaze_file(segment.name)
        samples = np.empty((0, 3))
        if lines := whole_lines(path).removeprefix(_GAZE_HEADER):
            try:
                samples = np.loadtxt(io.BytesIO(lines), delimiter=",", ndmin=2).reshape(-1, 3)
            except ValueError as error:
                raise GazelabError(f"{path} is damaged.") from error
        duration_ms = segment.duration_ms or float(samples[:, 0].max(initial=0))
        within = samples[samples[:, 0] <= duration_ms]
        return Page([], np.empty((0, 4)), duration_ms, within, screen=segment.screen)

    def add(
        self, taken: datetime, picture: Image, screen: Screen, simulated: bool = False
    ) -> Segment:
        stem = f"{taken:%Y%m%d_%H%M%S}_{taken.microsecond // 1000:03}"
        names = (f"{stem}_{again}" if again else stem for again in count())  # clocks are put back
        name = next(name for name in names if not self.facts_file(name).exists())
        segment, png = Segment(name, taken, screen, simulated), io.BytesIO()
        picture.save(png, "PNG", compress_level=3)
        self._write_facts(segment)
        write_private(self.picture(name), png.getvalue())
        return segment

    def add_gaze(self, name: str, samples: Floats) -> None:
        """Rows of t_ms, x_px and y_px. Those of a deleted segment are dropped."""
        if len(samples) and self.picture(name).exists():
            with open_private(self._gaze_file(name), "ab") as file:
                file.write(b"" if file.tell() else _GAZE_HEADER)
                np.savetxt(file, samples, ("%.2f", "%.1f", "%.1f"), ",")

    def update(self, segment: Segment) -> None:
        if self.picture(segment.name).exists():
            self._write_facts(segment)

    def delete(self, name: str) -> None:
        """The picture goes first, which stops a running logger from adding to the rest."""
        for path in self.files(name):
            path.unlink(missing_ok=True)
            path.with_name(f"{path.name}.part").unlink(missing_ok=True)

    def leftovers(self) -> set[str]:
        """Segments that an interruption left files of, but no screenshot."""
        names = {path.name.partition(".")[0] for path in self.folder.iterdir()}
        return set(filter(_NAME.fullmatch, names)) - set(self.names())

    def _gaze_file(self, name: str) -> Path:
        return self.folder / f"{name}.csv"

    def _write_facts(self, segment: Segment) -> None:
        facts = asdict(segment) | {"taken": segment.taken.isoformat()}
        del facts["name"]
        write_private(self.facts_file(segment.name), json.dumps(facts, indent=1).encode())


def is_log(folder: Path) -> bool:
    return (folder / HEADER).is_file()
