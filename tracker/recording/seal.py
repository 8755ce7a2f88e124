"""Lengths and checksums of a folder's files, by which a missing, cut or altered one is noticed.

The seal is a file of JSON lines that only grows. Each line vouches for some files and for itself.
Checksums are of pieces, so that damage to one piece costs only that piece.
"""

import json
import mmap
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from tracker.errors import GazelabError, reason
from tracker.files.text import check_size
from tracker.recording.appender import cannot_write

SEAL = "seal.jsonl"
MISSING = "is missing"
CUT = "is cut short"
ALTERED = "has been altered"

_LIMIT_MB = 500
_SMALLEST_BLOCK = 8192
_MOST_BLOCKS = 1024

Bytes = bytes | mmap.mmap | memoryview


class Damage(NamedTuple):
    file: str
    """Its path inside the session's folder."""
    problem: str

    def __str__(self) -> str:
        return f"{self.file} {self.problem}"


def checksum(data: Bytes) -> int:
    return xxh3_64_intdigest(data) >> 32


class Sealed(NamedTuple):
    """One file as it was."""

    size: int
    block: int
    """The size of a piece, or 0 if each line is one."""
    sums: list[int]

    @classmethod
    def of(cls, data: Bytes, by_line: bool = False) -> "Sealed":
        if by_line:
            return cls(len(data), 0, [checksum(line) for line in bytes(data).splitlines()])
        block = max(_SMALLEST_BLOCK, -(-len(data) // _MOST_BLOCKS))
        return cls(len(data), block, _block_sums(data, block))

    def spoilt(self, data: Bytes) -> list[tuple[int, int]]:
        """From which byte to which `data` cannot be trusted, or is not there."""
        found = _block_sums(memoryview(data)[: self.size], self.block)
        spans = [
            (index * self.block, min((index + 1) * self.block, self.size))
            for index, expected in enumerate(self.sums)
            if index >= len(found) or found[index] != expected
        ]
        return spans + [(self.size, len(data))] * (len(data) > self.size)


def _block_sums(data: Bytes, block: int) -> list[int]:
    with memoryview(data) as view:
        return [checksum(view[start : start + block]) for start in range(0, len(view), block)]


@contextmanager
def _contents(path: Path) -> Iterator[Bytes]:
    """Mapped, since copying a large file takes longer than summing it."""
    with path.open("rb") as file:
        if not os.fstat(file.fileno()).st_size:
            yield b""
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            yield mapped


def seal(folder: Path, files: Iterable[Path] | None = None, headers: Collection[str] = ()) -> None:
    """Vouch for these files, or for all in `folder`.

    Files with a name in `headers` are small, and nothing can be read without them, so the seal
    keeps a copy.
    """
    try:
        sealed, copies = {}, {}
        for path in sorted(folder.iterdir() if files is None else files):
            if path.is_file() and path.name != SEAL:
                with _contents(path) as data:
                    name = path.relative_to(folder).as_posix()
                    sealed[name] = Sealed.of(data, by_line=path.suffix == ".jsonl")
                    if path.name in headers:
                        with suppress(ValueError):  # a full disk cut it short
                            copies[name] = json.loads(bytes(data))
        text = json.dumps({"files": sealed, "copies": copies}, separators=(",", ":"))
        append_line(folder / SEAL, _line(text.encode()))
    except OSError as error:
        raise GazelabError(cannot_write(folder / SEAL, error)) from error


def _line(text: bytes) -> bytes:
    return b"[%d,%b]" % (checksum(text), text)


def append_line(path: Path, line: bytes) -> None:
    """All of it reaches the disk or none does, and it never joins a line that was cut short."""
    with path.open("a+b", buffering=0) as file:
        end = file.seek(0, os.SEEK_END)
        file.seek(max(end - 1, 0))
        unwritten = b"\n" * (file.read(1) not in (b"", b"\n")) + line + b"\n"
        try:
            while unwritten:
                unwritten = unwritten[file.write(unwritten) :]
            os.fsync(file.fileno())
        except OSError:
            if unwritten:  # otherwise it is a network drive that cannot sync
                file.truncate(end)
                raise


class Seal:
    """What a folder's seal says. With no seal, it vouches for nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.broken = False
        """Whether some of the seal itself could not be read, once `files` has been."""

    @cached_property
    def files(self) -> dict[str, Sealed]:
        entries = self._entries()
        return {name: Sealed(*facts) for entry in entries for name, facts in entry["files"].items()}

    def copy(self, path: Path) -> dict[str, Any] | None:
        name = self.name(path)
        copies = (entry["copies"].get(name) for entry in self._entries(json.dumps(name).encode()))
        return [None, *filter(None, copies)][-1]

    def _entries(self, holding: bytes = b"") -> Iterator[dict[str, Any]]:
        if not (path := self.folder / SEAL).is_file():
            return
        check_size(path, _LIMIT_MB)
        with path.open("rb") as file:
            for line in (line for line in file if holding in line):
                text = line.partition(b",")[2][:-2]
                if line == _line(text) + b"\n":
                    yield json.loads(text)
                else:
                    self.broken = True

    def name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def of(self, path: Path) -> Sealed | None:
        return self.files.get(self.name(path))

    def inside(self, folder: Path) -> list[Path]:
        """The files that it vouches for directly in `folder`."""
        return [path for name in self.files if (path := self.folder / name).parent == folder]

    def problem(self, path: Path, thorough: bool = True) -> str | None:
        """What is wrong with a file that should be there. Only if `thorough` is it read."""
        try:
            size, sealed = path.stat().st_size, self.of(path)
            if sealed is None:
                return None
            if size != sealed.size:
                return CUT if size < sealed.size else ALTERED
            if thorough:
                with _contents(path) as data:
                    if Sealed.of(data, by_line=not sealed.block) != sealed:
                        return ALTERED
        except FileNotFoundError:
            return MISSING
        except OSError as error:
            return f"cannot be read ({reason(error)})"
        return None
