"""A display with no window that keeps each new screen as a picture."""

import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from zlib import crc32

from experiment.display import Display
from experiment.screens.view import View
from tracker import GazelabError

_OWN_FILE = re.compile(r"screen-\d{4,}-.*\.png")
_SHOWN_ONCE = ("cross", "target", "questionnaire", "hatched", "errors")
"""These differ from one showing to the next only in ways that need no proofreading."""
_WAITING = 8


class Preview(Display):
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = [path for path in folder.iterdir() if _OWN_FILE.fullmatch(path.name)]
        for path in earlier:
            path.unlink()
        self._folder = folder
        self._seen: set[str | int] = set()
        self._pool = ThreadPoolExecutor(os.cpu_count())
        self._saving: list[Future[None]] = []

    def show(self, view: View) -> None:
        identity: str | int
        if view.name in _SHOWN_ONCE:
            identity = view.name
        elif view.amends:
            identity = " ".join([view.name, *sorted(view.buttons)])
        else:
            identity = crc32(view.picture.tobytes())
        if identity in self._seen:
            return
        self._seen.add(identity)
        name = re.sub(r"\W+", "-", view.name)
        path = self._folder / f"screen-{len(self._seen):04}-{name}.png"
        self._saving.append(self._pool.submit(view.picture.save, path, compress_level=1))
        if len(self._saving) > _WAITING:
            self._finish(self._saving.pop(0))

    def close(self) -> None:
        for saving in self._saving:
            self._finish(saving)
        self._pool.shutdown()

    def _finish(self, saving: Future[None]) -> None:
        if error := saving.exception():
            raise GazelabError(f"A picture cannot be saved in {self._folder} ({error}).")
