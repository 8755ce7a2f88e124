"""EyeLink's ASC files, as edf2asc writes them."""

from bisect import bisect_right
from math import isfinite, isnan
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tracker.errors import GazelabError
from tracker.files.table import LIMIT_MB
from tracker.files.text import read_text
from tracker.files.vendors.asc_lines import EVENTS, EYES, Block, Lines, read_lines
from tracker.files.vendors.asc_messages import Box, Span, boxes, describe_trials, find_trials
from tracker.files.vendors.asc_samples import GAZE, read_samples
from tracker.files.vendors.contents import SAMPLE_COLUMNS, Contents, Floats, left_out
from tracker.screen import Screen

_JOIN_PAUSE_MS = 1000.0


class _Clock(NamedTuple):
    """From each of `lines` on, what to add to times so that they never restart."""

    lines: list[int]
    shifts_ms: Floats

    def shift_ms(self, lines: pl.Series) -> Floats:
        return self.shifts_ms[np.searchsorted(self.lines, lines.to_numpy(), side="right") - 1]


def read(path: Path, screen: Screen) -> Contents:
    found, parsed = _parse(path)
    clock, spans = _time_line(found, parsed)
    events = _events(found, clock)
    if parsed.is_empty() and events["fixations"].is_empty():
        raise GazelabError(
            f"{path} has no samples or fixations after a START line; "
            "convert it again with edf2asc's default options."
        )
    samples = _samples(parsed, clock, events["fixations"])

    notes = left_out("line", found.malformed)
    if found.begun:
        notes.append(f"{len(found.begun)} event(s) begin but never end, so they are in no table.")
    messages = events["markers"].select("session_ms", "text").rows()
    shown, tracked = boxes(messages, "DISPLAY_COORDS"), boxes(messages, "GAZE_COORDS")
    display = next(iter(shown + tracked), None)
    if len(shown) > 1 or len(tracked) > 1:
        notes.append("The screen's coordinates change within the file; the first are used.")
    gaze = next(iter(tracked), display)
    if display and gaze and (gaze != display or gaze.left_px or gaze.top_px):
        samples = _onto_display(samples, gaze, display)
        events = {name: _onto_display(table, gaze, display) for name, table in events.items()}
        notes.append("Gaze was moved from GAZE_COORDS to pixels from the display's top left.")
    trials = find_trials(messages, spans)
    if unused := describe_trials(trials, messages, display):
        notes.append(f"{unused} IAREA message(s) hold no rectangle, so they are only in markers.")
    for trial in trials if found.pupil else ():
        trial.variables.setdefault("pupil_measure", found.pupil)
    fields = parsed.drop("line", "block", *GAZE).rename({"time_ms": "timestamp"})
    stated = Screen(display.width_px, display.height_px) if display else None
    return Contents("eyelink", samples, fields, events, trials, stated, notes)


def _parse(path: Path) -> tuple[Lines, pl.DataFrame]:
    # Messages are in whatever encoding the experiment used.
    whole = pl.Series("text", [read_text(path, LIMIT_MB, "backslashreplace")])
    lines = whole.str.split("\n").explode().to_frame().with_row_index("line", 1)
    is_sample = (lines["text"] >= "0") & (lines["text"] < ":")
    found = read_lines(lines.filter(~is_sample).iter_rows())
    if other := found.coordinates & {"HREF", "PUPIL"}:
        raise GazelabError(
            f"{path} holds {min(other)} positions, not gaze on the screen; "
            "convert it again with edf2asc -sg -eg."
        )
    candidates = lines.filter(is_sample)
    parsed = read_samples(candidates, found.blocks)
    misplaced = _misplaced(parsed, found.blocks)
    parsed = parsed.filter(pl.Series(~misplaced)) if misplaced.any() else parsed
    if len(parsed) < len(candidates):
        found.malformed += candidates.join(parsed, on="line", how="anti")["line"].to_list()
    return found, parsed


def _misplaced(parsed: pl.DataFrame, blocks: list[Block]) -> NDArray[np.bool_]:
    """Samples whose time is damaged: out of step with two neighbours that agree with each other."""
    time_ms, block = parsed["time_ms"].to_numpy(), parsed["block"].to_numpy()
    edge = np.diff(block, prepend=-1, append=-1) != 0
    starts_ms = np.nan_to_num([b.start_ms for b in blocks])[block]
    before_ms = np.where(edge[:-1], 0, np.roll(time_ms, 1))
    after_ms = np.where(edge[1:], np.inf, np.roll(time_ms, -1))
    out_of_step = (before_ms <= after_ms) & ((time_ms < before_ms) | (time_ms > after_ms))
    # Of two samples that disagree, the one farther from its other neighbour is at fault.
    far = np.minimum(np.abs(time_ms - before_ms), np.abs(time_ms - after_ms)) > 100
    lost_digit = edge[:-1] & ~edge[1:] & (time_ms < starts_ms / 5)
    return np.asarray((out_of_step & far) | lost_digit)


def _time_line(found: Lines, parsed: pl.DataFrame) -> tuple[_Clock, list[Span]]:
    """Files that were joined have a clock that restarts. Also gives the span of each block."""
    blocks, messages, times_ms = found.blocks, found.messages, parsed["time_ms"].to_numpy()
    edges = np.searchsorted(parsed["block"].to_numpy(), np.arange(len(blocks) + 1))
    lines, shifts_ms = [0], [0.0]
    spans: list[Span] = []
    for index, block in enumerate(blocks):
        inside_ms = times_ms[edges[index] : edges[index + 1]]
        if len(inside_ms):
            start_ms, end_ms = float(inside_ms[0]), float(inside_ms[-1]) + 1
        elif isnan(block.start_ms):
            continue
        else:
            start_ms = block.start_ms
            following = [b.start_ms for b in blocks[index + 1 : index + 2]]
            end_ms = min(block.end_ms + 1, *following, np.inf)
        if spans and isfinite(spans[-1][1]) and start_ms + shifts_ms[-1] < spans[-1][1] - 1:
            # Messages after an END close the old recording or open the new, as their times show.
            after = blocks[index - 1].end_line or block.line - 1
            at = bisect_right(messages, after, key=lambda message: message[0])
            old_ms = spans[-1][1] - shifts_ms[-1] - _JOIN_PAUSE_MS / 10
            while at < len(messages) and messages[at][0] < block.line and messages[at][1] >= old_ms:
                after, at = messages[at][0], at + 1
            lines.append(after + 1)
            shifts_ms.append(spans[-1][1] + _JOIN_PAUSE_MS - start_ms)
        spans.append((start_ms + shifts_ms[-1], max(end_ms, start_ms) + shifts_ms[-1]))
    return _Clock(lines, np.array(shifts_ms)), spans


def _events(found: Lines, clock: _Clock) -> dict[str, pl.DataFrame]:
    def table(rows: list[Any], names: list[str]) -> pl.DataFrame:
        text = ("eye", "text", "kind", "value")
        names = ["line", "session_ms", *names]
        columns = zip(*rows, strict=True) if rows else [()] * len(names)
        line, time_ms, *rest = (
            pl.Series(name, column, pl.String if name in text else pl.Float64)
            for name, column in zip(names, columns, strict=True)
        )
        return pl.DataFrame([time_ms + pl.Series(clock.shift_ms(line)), *rest])

    tables = {
        name: table(found.events[kind], ["duration_ms", *columns, "eye"])
        for kind, (name, columns) in EVENTS.items()
    }
    return tables | {
        "markers": table(found.messages, ["text", "offset_ms"]),
        "inputs": table(found.inputs, ["kind", "value"]),
    }


def _samples(parsed: pl.DataFrame, clock: _Clock, fixations: pl.DataFrame) -> pl.DataFrame:
    # At 2000 Hz, each whole millisecond is written twice.
    time_ms = parsed["time_ms"].to_numpy()
    time_ms = time_ms + 0.5 * (np.diff(time_ms, prepend=-1) == 0)
    session_ms = time_ms + clock.shift_ms(parsed["line"])
    left, right = (_fixation_numbers(session_ms, fixations, eye) for eye in EYES.values())
    number = np.where(parsed["left_x_px"].is_null().to_numpy(), right, left)
    made: dict[str, pl.Expr | pl.Series] = {
        "session_ms": pl.Series(session_ms),
        "counter": pl.lit(None, pl.Int64),
        "device_fixation": pl.Series(number, nan_to_null=True).cast(pl.Int64),
        "device_s": pl.Series(time_ms / 1000),
        **{f"{a}_px": pl.mean_horizontal(f"left_{a}_px", f"right_{a}_px") for a in "xy"},
        **{name: pl.lit(None, pl.Float64) for name in SAMPLE_COLUMNS if name.endswith("_mm")},
    }
    return parsed.with_columns(**made)[SAMPLE_COLUMNS]


def _fixation_numbers(session_ms: Floats, fixations: pl.DataFrame, eye: str) -> Floats:
    """For each sample, the place from 1 of this eye's fixation among all the file's, or NaN."""
    onsets_ms = fixations["session_ms"].to_numpy()
    rows = np.flatnonzero((fixations["eye"] == eye).to_numpy())
    if not len(rows):
        return np.full(len(session_ms), np.nan)
    rows = rows[np.argsort(onsets_ms[rows], kind="stable")]
    at = rows[np.searchsorted(onsets_ms[rows], session_ms, side="right") - 1]
    since_ms = session_ms - onsets_ms[at]
    inside = (since_ms >= 0) & (since_ms < fixations["duration_ms"].to_numpy()[at])
    return np.where(inside, at + 1, np.nan)


def _onto_display(table: pl.DataFrame, gaze: Box, display: Box) -> pl.DataFrame:
    return table.with_columns(
        (pl.col("^.*x_px$") - gaze.left_px) * display.width_px / gaze.width_px,
        (pl.col("^.*y_px$") - gaze.top_px) * display.height_px / gaze.height_px,
    )
