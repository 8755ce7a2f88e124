"""Appends to files from background threads, so that nobody waits for the disk."""

import contextlib
import json
import os
import threading
from collections import deque
from collections.abc import Callable, Mapping
from io import FileIO
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from tracker.errors import reason

WRITE_EVERY_S = 0.03
SYNC_EVERY_S = 1.0


def cannot_write(path: Path, error: OSError) -> str:
    return f"{path} cannot be written ({reason(error)}); free some space or check the drive."


class Appender:
    """A killed process loses `WRITE_EVERY_S` of data, and a power cut `SYNC_EVERY_S`.

    Files are created on first use and must not exist yet. What cannot be written is kept and
    tried again, and `problem` says why in the meantime.
    """

    def __init__(self, folder: Path, gather: Callable[[], None] = lambda: None) -> None:
        """`gather` runs before each write, on the writing thread, and may append."""
        self.folder = folder
        self._gather = gather
        self.problem: str | None = None
        self._queue: deque[tuple[str, bytes]] = deque()
        self._unwritten: dict[str, bytearray] = {}
        self._files: dict[str, FileIO] = {}
        self._unsynced: set[FileIO] = set()
        self._wake: SimpleQueue[None] = SimpleQueue()  # waits more cheaply than an Event
        self._closing = threading.Event()
        self._writing = threading.Lock()
        self._threads = [
            threading.Thread(target=job, daemon=True)
            for job in (self._keep_writing, self._keep_syncing)
        ]
        for thread in self._threads:
            thread.start()

    def append(self, name: str, data: bytes) -> None:
        self._queue.append((name, data))

    def append_json(self, name: str, entry: Mapping[str, Any]) -> None:
        """Add one line, and write it without delay."""
        self.append(name, json.dumps(entry).encode() + b"\n")
        self._wake.put(None)

    def flush(self) -> None:
        """Write at once, on this thread. A virtual clock would otherwise outrun the disk."""
        with self._writing:
            self._write()

    def close(self) -> None:
        self._closing.set()
        self._wake.put(None)
        for thread in self._threads:
            thread.join()
        self._write()
        self._sync()
        for file in self._files.values():
            file.close()

    def _keep_writing(self) -> None:
        while not self._closing.is_set():
            with contextlib.suppress(Empty):
                self._wake.get(timeout=WRITE_EVERY_S)
            self.flush()

    def _keep_syncing(self) -> None:
        while not self._closing.wait(SYNC_EVERY_S):
            self._sync()

    def _write(self) -> None:
        self._gather()
        for _ in range(len(self._queue)):
            name, data = self._queue.popleft()
            self._unwritten.setdefault(name, bytearray()).extend(data)
        problem = None
        for name, unwritten in list(self._unwritten.items()):
            try:
                if name not in self._files:
                    self._files[name] = FileIO(self.folder / name, "x")
                while unwritten:
                    del unwritten[: self._files[name].write(unwritten)]
                del self._unwritten[name]
                self._unsynced.add(self._files[name])
            except OSError as error:
                problem = cannot_write(self.folder / name, error)
        self.problem = problem

    def _sync(self) -> None:
        for _ in range(len(self._unsynced)):
            file = self._unsynced.pop()
            with contextlib.suppress(OSError):  # some network drives cannot sync
                os.fsync(file.fileno())
