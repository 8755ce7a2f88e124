"""The newest samples, in memory that acquisition writes and the experiment reads."""

import mmap
import os
import sys
import tempfile
from pathlib import Path

from tracker.samples import SAMPLE_STRUCT, Sample

SLOTS = 1 << 15  # 16 s at 2000 Hz
_HEADER_BYTES = 24
_SLOT_BYTES = SAMPLE_STRUCT.size
_BYTES = _HEADER_BYTES + SLOTS * _SLOT_BYTES


class Ring:
    """One writer, no lock. The system frees the memory when its last user ends or is killed."""

    def __init__(self, handle: str | None = None) -> None:
        """Make a ring, or join the one with this `handle`."""
        self.fds: list[int] = []
        """What a child process has to inherit in order to join."""
        if sys.platform == "win32":
            self.handle = handle or f"gazelab-{os.urandom(16).hex()}"
            self._memory = mmap.mmap(-1, _BYTES, tagname=self.handle)
        else:
            self.fds = [int(handle) if handle else _nameless_file()]
            self.handle = str(self.fds[0])
            self._memory = mmap.mmap(self.fds[0], _BYTES)
        # A word is stored in one step this way; `struct` would clear it first.
        self._header = memoryview(self._memory)[:_HEADER_BYTES].cast("q")

    @property
    def count(self) -> int:
        """How many samples were ever written."""
        return self._header[0]

    @property
    def lost(self) -> bool:
        return bool(self._header[1])

    @lost.setter
    def lost(self, lost: bool) -> None:
        self._header[1] = lost

    @property
    def due_s(self) -> float:
        """By when the writer will show life again, unless it has stopped. 0 before it starts."""
        return self._header[2] / 1e6

    @due_s.setter
    def due_s(self, due_s: float) -> None:
        self._header[2] = int(due_s * 1e6)

    def write(self, packed: bytes) -> None:
        count = self._header[0]
        start = _HEADER_BYTES + count % SLOTS * _SLOT_BYTES
        self._memory[start : start + _SLOT_BYTES] = packed
        self._header[0] = count + 1

    def read(self, index: int) -> Sample:
        start = _HEADER_BYTES + index % SLOTS * _SLOT_BYTES
        return tuple.__new__(Sample, SAMPLE_STRUCT.unpack_from(self._memory, start))

    def close_fds(self) -> None:
        """The memory stays usable, and goes with this object."""
        while self.fds:
            os.close(self.fds.pop())


def _nameless_file() -> int:
    in_memory = Path("/dev/shm")
    with tempfile.TemporaryFile(dir=in_memory if in_memory.is_dir() else None) as file:
        file.truncate(_BYTES)
        return os.dup(file.fileno())
