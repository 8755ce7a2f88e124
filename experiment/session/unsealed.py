"""Checks a run that has no seal, after a crash or in format 1, against its own log.

Its samples and the lines of its logs are checked as they are read. These are the other files.
"""

import contextlib
import os
from collections.abc import Iterator
from math import inf
from pathlib import Path

from experiment.session.course import Run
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
    if (got_going and not part.notices) or _lacks_markers(run):
        yield notices, CUT
    ended = [log, notices] * bool(run.ending) + [notices, *device_files] * part.closed
    yield from ((path, CUT) for path in ended if _last_bytes(path, 1) != b"\n")
    for path in device_files if thorough else ():
        if b"\0" in path.read_bytes().rstrip(b"\0"):  # a power cut can leave zeros at the end
            yield path, ALTERED
    # Pictures are saved in turn, some time after they are shown, so a crash takes the last ones.
    pictures = [part.path / name for page in run.pages if (name := page.columns.get("picture"))]
    while pictures and not (run.ending and part.closed) and not is_whole_png(pictures[-1]):
        pictures.pop()
    yield from ((path, CUT) for path in pictures if not is_whole_png(path))


def _lacks_markers(run: Run) -> bool:
    """Acquisition marks each page's start and end, for as long as it is running."""
    saved_s = min(run.last_s, run.stops.now.start_s if run.stops.now else inf) - UNSAVED_S
    return any(
        t_s is not None and t_s < saved_s and edge not in run.marked.get(page.name, ())
        for page in run.pages
        if page.title  # the one page of a plain recording has no markers
        for edge, t_s in (("start", page.onset_s), ("end", page.ended_s))
    )


def is_whole_png(path: Path) -> bool:
    return _last_bytes(path, 8)[:4] == b"IEND"


def _last_bytes(path: Path, count: int) -> bytes:
    with contextlib.suppress(OSError), path.open("rb") as file:
        file.seek(-count, os.SEEK_END)
        return file.read()
    return b""
