"""Recorded gaze of any known kind, as a stream of readings to replay."""

from collections.abc import Callable, Iterator
from math import isnan, nan
from pathlib import Path

import polars as pl

from tracker import recording
from tracker.errors import GazelabError
from tracker.files import vendors
from tracker.files.table import read_table
from tracker.files.vendors.contents import Contents, to_fractions
from tracker.recording.reader import Recording
from tracker.recording.seal import SEAL, Seal
from tracker.samples import NO_COUNTER, Reading
from tracker.screen import Screen

_PLACES = [name for name in Reading._fields if "_place_" in name]


def read_readings(
    path: Path, screen: Screen, warn: Callable[[str], None] = lambda text: None
) -> Iterator[Reading]:
    """`screen` gives the size of the pixels in a file that does not state its own screen."""
    if path.is_dir():
        headers = sorted(path.glob(f"**/{recording.HEADER}"))
        if len({header.parent.parent for header in headers}) != 1:
            raise GazelabError(f"{path} is not one session; name a session's folder or a file.")
        session = headers[0].parent.parent
        parts = []
        for header in headers:
            seal = Seal(session if (session / SEAL).exists() else header.parent)
            parts.append(Recording(header.parent, seal))
            samples = header.with_name(recording.SAMPLES)
            if seal.of(samples) and (problem := seal.problem(samples)):
                warn(f"{samples} {problem}, so only its sound samples are replayed")
        return (reading for part in parts for reading in _own(part))
    reader = vendors.reader_for(path)
    if reader is None:
        return _samples_table(path, screen)
    contents = reader(path, screen)
    if contents.samples.is_empty():
        raise GazelabError(f"{path} holds events but no samples; replay a file of all the gaze.")
    return _vendors(contents, contents.screen or screen)


def _own(source: Recording) -> Iterator[Reading]:
    size = (source.screen.width_px, source.screen.height_px) * 3
    for sample in source.samples(hindsight=True):
        t_s, counter, *values = sample.item()
        fractions = [value / extent for value, extent in zip(values, size, strict=False)]
        places = [float(sample[name]) for name in _PLACES]
        yield Reading._make((t_s, counter, *fractions, *values[6:12], {}, *places, nan))


def _vendors(contents: Contents, screen: Screen) -> Iterator[Reading]:
    rows = to_fractions(contents.samples, screen).iter_rows()
    fields = contents.fields.cast(pl.String).iter_rows(named=True)
    for row, sent in zip(rows, fields, strict=True):
        named = {name: value for name, value in sent.items() if value is not None}
        yield Reading(*row)._replace(fields=named)


def _samples_table(path: Path, screen: Screen) -> Iterator[Reading]:
    table = read_table(path, ["t_ms", "x_px", "y_px"], ["session_ms", "counter"])
    time = "session_ms" if "session_ms" in table.cells.columns else "t_ms"
    counted = "counter" in table.cells.columns
    rows = pl.select(
        t_s=table.numbers(time) / 1000,
        counter=table.numbers("counter").fill_null(NO_COUNTER) if counted else NO_COUNTER,
        x=table.numbers("x_px") / screen.width_px,
        y=table.numbers("y_px") / screen.height_px,
    ).fill_null(float("nan"))
    return (Reading(t_s, int(n), x, y) for t_s, n, x, y in rows.iter_rows() if not isnan(t_s))
