"""How long the experiment and the acquisition process wait before they give something up."""

import contextlib
from pathlib import Path

FROZEN_S = 0.8
"""A process that has not shown life for so long has stopped."""
FINISH_S = 20.0
"""Fetching a tracker's own file can take minutes, so this counts from when a file last grew."""


class Growth:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._size: int | None = None

    def has_grown(self) -> bool:
        """Whether the folder's files have changed in size since the last call."""
        before = self._size
        with contextlib.suppress(OSError):
            if self._folder:
                self._size = sum(path.stat().st_size for path in self._folder.iterdir())
        return before is not None and self._size != before
