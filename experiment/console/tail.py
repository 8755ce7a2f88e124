"""Reads what has been added to a growing file of JSON lines."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from experiment.session.stored import Event

_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # a browser's JSON has no NaN


class Tail:
    def __init__(self, path: Path, ignored_kinds: Iterable[str] = ()) -> None:
        self._path, self._offset = path, 0
        self._ignored = tuple(f'{{"kind": "{kind}"'.encode() for kind in ignored_kinds)

    def new(self) -> Iterator[Event]:
        with contextlib.suppress(FileNotFoundError), self._path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                if not line.startswith(self._ignored):
                    yield _DECODER.decode(line.decode())
                self._offset += len(line)
