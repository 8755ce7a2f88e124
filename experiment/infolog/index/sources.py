"""The pictures in a folder, and what is known of each apart from its pixels."""

from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from classify.features.events import page_events
from classify.page import Floats
from experiment.infolog.index.attention import looked_ms, weighted
from experiment.infolog.index.metadata import Details, Metadata
from experiment.infolog.index.store import Row, fingerprint, key_of
from experiment.infolog.log import Log, is_log
from stimuli.images import find_images


class Source(NamedTuple):
    path: Path
    stamp: str
    """Changes whenever the picture's row would."""
    log: Log | None = None
    details: Details | None = None

    def row(self, content: Row, taken: datetime | None) -> Row:
        """`taken` is the time that the picture itself gives."""
        details = self.details or Details()
        row: Row = {
            "key": key_of(self.path),
            "path": str(self.path),
            "name": self.path.stem,
            "stamp": self.stamp,
            "taken": details.local(taken),
            "place": details.place,
            "activity": details.activity,
            "concepts": details.concepts,
            "in_log": self.log is not None,
            "has_gaze": False,
            "simulated": False,
            "fixations": [],
        }
        times_ms = None
        if self.log:
            facts, times_ms = _logged(self.log, self.path.stem, content)
            row |= facts
        labels = [details.place or "", details.activity or "", *details.concepts]
        return content | row | weighted(content, times_ms, labels)


def find_sources(folder: Path, metadata: Metadata | None) -> list[Source]:
    """Logs may lie anywhere within the folder."""
    log_at = cache(lambda parent: Log(parent) if is_log(parent) else None)
    resolved = cache(Path.resolve)
    paths = (folder / item.name for item in find_images(folder))
    sources = []
    for path in sorted({resolved(path.parent) / path.name for path in paths}):
        log, files = log_at(path.parent), [path]
        if log and log.holds(path):
            files = log.files(path.stem)
        else:
            log = None
        details = metadata.details(path) if metadata else None
        state = ([_state(file) for file in files], details)
        sources.append(Source(path, fingerprint(repr(state).encode()), log, details))
    return sources


def _state(path: Path) -> tuple[int, int] | None:
    try:
        facts = path.stat()
    except OSError:
        return None
    return facts.st_size, facts.st_mtime_ns


def _logged(log: Log, name: str, content: Row) -> tuple[Row, Floats | None]:
    segment = log.segment(name)
    page = log.page(segment)
    row: Row = {
        "taken": segment.taken.replace(tzinfo=None),
        "level": segment.level,
        "condition": segment.condition,
        "comprehension": segment.rating or segment.comprehension,
        "simulated": segment.simulated,
    }
    if page.samples is None or not len(page.samples):
        return row, None
    fixations = page_events(page).fixations
    row |= {"has_gaze": True, "fixations": fixations.astype(np.float32).ravel()}
    boxes = np.reshape(content["boxes"], (-1, 4))
    return row, looked_ms(boxes, fixations, segment.screen.px_per_deg)
