"""One thing in a folder that holds people's data, and how it is rid of them."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from experiment.privacy.holdings import Holds, blank_model
from experiment.privacy.records import RESULTS, Workplace, remove
from experiment.session import stored
from tracker import recording
from tracker.recording.seal import SEAL, Seal, seal

Kind = Literal["session", "result", "job", "model", "copy", "note", "own", "other"]
"""A `copy` is a model inside a session or an export, and a `note` says what a backup holds.
`own` tables and `other` files are not gazelab's to delete."""


@dataclass
class Holder:
    kind: Kind
    path: Path
    """Where a person would look for it."""
    holds: Holds = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    """In the order of deletion: what says whom it holds comes last, so a failure can be retried."""
    partly: bool = False
    """Whether it may hold more people than is known."""
    mentions: str = ""
    """Its remarks on sessions that could not be read."""
    place: Workplace | None = None

    def erase(self, root: Path) -> None:
        """Folders that this leaves empty go too, up to `root`."""
        if self.kind == "copy":
            blank_model(self.path)
            if Seal(self.path.parent).of(self.path):
                seal(self.path.parent, [self.path])
            return
        if self.kind == "session":
            last = (stored.HEADER, recording.HEADER, SEAL)
            self.files = sorted(self.path.iterdir(), key=lambda path: path.name in last)
        for path in self.files:
            remove(path)
        if self.place and self.place.occupied:
            with contextlib.suppress(FileNotFoundError):  # it has just ended
                self.place.shut()
        elif self.place:
            remove(self.place.path)
        for folder in (self.path, *self.path.parents):
            if root not in folder.parents or folder == root / RESULTS:
                break
            with contextlib.suppress(OSError):
                folder.rmdir()
