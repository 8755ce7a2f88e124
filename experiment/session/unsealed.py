"""Checks a run that has no seal, after a crash or in format 1, against its own log.

Its samples and the lines of its logs are checked as they are read. These are the other files.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from experiment.session.part import LOG, UNSAVED_S, Part
from tracker import recording
from tracker.recording.seal import ALTERED, CUT


def problems(part: Part, thorough: bool) -> Iterator[tuple[Path, str]]:
    """Unless `thorough`, large files are not read."""
    run, log, notices = part.run, part.path / LOG, part.path / recording.NOTICES
    device_files = part.recording.device_files()
    got_going = bool(run.view or run.ending or run.marked or part.closed)
    if got_going and part.header_lost:
        yield part.path / recording.HEADER, ALTERED
    if not part.log and any(part.path.glob("*.png")):
        yield log, CUT
    older = (page for page in run.pages if page.title and page.end_s < run.last_s - UNSAVED_S)
    if (got_going and not part.notices) or any(page.name not in run.marked for page in older):
        yield notices, CUT
    ended = [log] * bool(run.ending) + [notices, *device_files] * part.closed
    yield from ((path, CUT) for path in ended if _last_bytes(path, 1) != b"\n")
    for path in device_files if thorough else ():
        if b"\0" in path.read_bytes().rstrip(b"\0"):  # a power cut can leave zeros at the end
            yield path, ALTERED
    # Pictures are saved in turn, some time after they are shown, so a crash takes the last ones.
    pictures = [part.path / name for page in run.pages if (name := page.columns.get("picture"))]
    while pictures and not (run.ending and part.closed) and not is_whole_png(pictures[-1]):
        pictures.pop()
    yield from ((path, CUT) for path in pictures if not is_whole_png(path))


def is_whole_png(path: Path) -> bool:
    return _last_bytes(path, 8)[:4] == b"IEND"


def _last_bytes(path: Path, count: int) -> bytes:
    with contextlib.suppress(OSError), path.open("rb") as file:
        file.seek(-count, os.SEEK_END)
        return file.read()
    return b""
