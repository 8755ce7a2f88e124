"""The session's end of `control`. A thread does all its reading and writing."""

import contextlib
import json
import shutil
import threading
from collections import deque
from pathlib import Path
from time import perf_counter
from typing import Any

from experiment.screens.view import View
from experiment.session import control

_POLL_S = 0.03
_WATCHED_FOR_S = 3.0
_WIDEST_PX = 1920


class Remote:
    def __init__(self, part: Path) -> None:
        self.showing: tuple[int, View] | None = None
        """The view on the screen, and its number."""
        self._folder = part / control.FOLDER
        self._folder.mkdir()
        (self._folder / control.COMMANDS).touch()
        self._commands: deque[dict[str, Any]] = deque()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def take(self) -> list[dict[str, Any]]:
        return [self._commands.popleft() for _ in range(len(self._commands))]

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _serve(self) -> None:
        unread, saved, watched_until_s = b"", None, 0.0
        with (self._folder / control.COMMANDS).open("rb", buffering=0) as file:
            while not self._closing.wait(_POLL_S):
                *lines, unread = (unread + file.read()).split(b"\n")
                for line in lines:
                    with contextlib.suppress(ValueError):
                        self._commands.append(dict(json.loads(line)))
                with contextlib.suppress(OSError):
                    (self._folder / control.WATCHED).unlink()
                    watched_until_s = perf_counter() + _WATCHED_FOR_S
                showing = self.showing
                if showing and showing != saved and perf_counter() < watched_until_s:
                    with contextlib.suppress(OSError):
                        self._save(*showing)
                        saved = showing

    def _save(self, number: int, view: View) -> None:
        older = list(self._folder.glob(f"*{control.SCREEN_SUFFIX}"))
        unfinished = self._folder / "unfinished"
        view.picture.reduce(-(-view.picture.width // _WIDEST_PX)).save(
            unfinished, "JPEG", quality=85
        )
        unfinished.replace(self._folder / f"{number}{control.SCREEN_SUFFIX}")
        for path in older:
            path.unlink()
