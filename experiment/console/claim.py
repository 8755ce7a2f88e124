"""Keeps the consoles of one computer and data folder from using its tracker and screen at once."""

import contextlib
import json
import platform
from collections.abc import Iterator
from pathlib import Path

import psutil

from experiment.session import control
from experiment.session.stored import folder_stem
from tracker import GazelabError

IN_USE = "A session is running; wait for its end, or end it first."


class Claim:
    def __init__(self, data: Path) -> None:
        name = f".rig-{folder_stem(platform.node())}"
        self._lock, self._holder = data / f"{name}.lock", data / f"{name}.process"

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        self._lock.parent.mkdir(parents=True, exist_ok=True)
        with control.held(self._lock, patience_s=0) as locked:
            if not locked:
                raise GazelabError(
                    "The rig is being tried, or a session is starting; wait a moment."
                )
            if self._is_handed_over():
                raise GazelabError(IN_USE)
            yield

    def hand_over(self, pid: int) -> None:
        """To a session's process, which outlives the console and takes seconds to make a folder."""
        with contextlib.suppress(psutil.Error):
            self._holder.write_bytes(json.dumps(control.this_process(pid)).encode())

    def _is_handed_over(self) -> bool:
        try:
            return control.alive(json.loads(self._holder.read_bytes()))
        except (FileNotFoundError, ValueError):
            return False
