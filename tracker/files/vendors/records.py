"""Open Gaze records, from whichever kind of file, as samples, events and trials."""

from collections.abc import Iterator
from itertools import pairwise
from math import inf, isnan
from pathlib import Path

import numpy as np
import polars as pl

from tracker.devices.opengaze import to_reading
from tracker.errors import GazelabError
from tracker.files.vendors.contents import Contents, Floats, Trial, from_readings, interval_ms
from tracker.files.vendors.marked_trials import marked_trials
from tracker.samples import Reading
from tracker.screen import Screen

_FLAGS = r"^([BFLR]POG|[LR]P|[LR]PMM|[LR]PUPIL)V$"
_OPTIONAL = ["FPOGX", "FPOGY", "FPOGS", "FPOGD", "BKID", "USER", "MEDIA_ID", "MEDIA_NAME"]


def interpret_records(
    path: Path, records: pl.DataFrame, screen: Screen, tick_hz: float | None = None
) -> tuple[Contents, list[int]]:
    """`records` holds text under Open Gaze's names. Also gives the indices of malformed ones."""
    malformed: list[int] = []
    samples = from_readings(_readings(records, malformed), screen)
    if len(samples) <= len(malformed):
        raise GazelabError(
            f"{path} has a readable time and gaze in only {len(samples)} of {len(records)} "
            "records; use the file as the tracker wrote it, with TIME and BPOG."
        )
    fields = records.filter(~pl.int_range(pl.len()).is_in(malformed))
    absent = (pl.lit(None, pl.String).alias(name) for name in _OPTIONAL if name not in fields)
    rows = samples.hstack(fields.with_columns(absent).select(_OPTIONAL))

    restarts = pl.col("device_s").diff() < 0
    new_item = pl.col("MEDIA_ID").ne_missing(pl.col("MEDIA_ID").shift())
    run = (restarts | new_item).fill_null(False) | (pl.int_range(pl.len()) == 0)
    rows = rows.with_columns(run=run.cum_sum() - 1)
    firsts = np.flatnonzero(np.diff(rows["run"].to_numpy(), prepend=-1))
    if len(firsts) > max(10, len(rows) / 2):
        raise GazelabError(f"{path} is not in order of time; use the file as it was exported.")
    zeros_ms = _zeros_ms(rows["session_ms"].to_numpy(), firsts.tolist(), fields, tick_hz)
    rows = rows.with_columns(zero_ms=zeros_ms[rows["run"].to_numpy()])
    rows = rows.with_columns(pl.col("session_ms") + pl.col("zero_ms"))

    marked = pl.col("USER").ne_missing(pl.col("USER").shift()) & (pl.col("USER") != "0")
    markers = rows.filter(marked).select("session_ms", text="USER")
    events = {"fixations": _fixations(rows, fields, screen, False), "markers": markers}
    has_media = "MEDIA_ID" in fields or "MEDIA_NAME" in fields
    trials = _media(rows[firsts]) if has_media else marked_trials(markers, or_recordings=True)
    if has_media and _one_row_a_fixation(rows):
        events["fixations"] = _fixations(rows, fields, screen, True)
        for trial, (_, item) in zip(trials, rows.group_by("run", maintain_order=True), strict=True):
            trial.start_ms, trial.end_ms = item["zero_ms"][0], item["session_ms"][-1] + 1e-4
        return Contents("gazepoint", samples.clear(), fields.clear(), events, trials), malformed
    if has_media and len(trials) == 1:
        item_name = trials[0].variables
        trials = marked_trials(markers) or trials
        for trial in trials:
            trial.variables |= item_name
    events["blinks"] = _blinks(rows)
    return Contents("gazepoint", rows.select(samples.columns), fields, events, trials), malformed


def _readings(records: pl.DataFrame, malformed: list[int]) -> Iterator[Reading]:
    # Spreadsheets write 1 as 1.0 or TRUE, and group a counter's digits.
    flags = pl.col(_FLAGS).str.to_uppercase().str.replace(r"[.,]0+$", "")
    plain = records.with_columns(
        flags.replace({"TRUE": "1", "FALSE": "0"}),
        pl.col("^CNT$").str.replace(r"[.,]0{1,2}$", "").str.replace_all(r"\D(\d{3})", "$1"),
    )
    flagged = plain.select(
        pl.all_horizontal(True, pl.col(_FLAGS).is_in(["0", "1"])).fill_null(True)
    )
    sound = flagged.to_series().to_list() if len(flagged) == len(plain) else [True] * len(plain)
    measured = plain.select(pl.col(r"^(CNT|TIME|[BFLR][PE][A-Z]*)$"))
    for index, row in enumerate(measured.iter_rows(named=True)):
        try:
            reading = to_reading({name: text for name, text in row.items() if text is not None})
        except ValueError:
            reading = Reading()
        if isnan(reading.device_s) or not sound[index]:
            malformed.append(index)
        else:
            yield reading


def _zeros_ms(
    times_ms: Floats, firsts: list[int], fields: pl.DataFrame, tick_hz: float | None
) -> Floats:
    """Where TIME is 0 in each run: by the ticks, which never restart, or else end to end."""
    step_ms = interval_ms(times_ms)
    ticks = fields["TIMETICK"].cast(pl.Int64, strict=False) if "TIMETICK" in fields else None
    zeros_ms = [0.0]
    for first in firsts[1:]:
        end_ms = zeros_ms[-1] + times_ms[first - 1]
        zero_ms = end_ms + step_ms
        if tick_hz and ticks is not None and ticks[first] and ticks[first - 1]:
            pause_ms = 1000 * (ticks[first] - ticks[first - 1]) / tick_hz
            if pause_ms > times_ms[first]:
                zero_ms = end_ms + pause_ms - times_ms[first]
        zeros_ms.append(zero_ms)
    return np.array(zeros_ms)


def _media(firsts: pl.DataFrame) -> list[Trial]:
    spans = pairwise([*firsts["session_ms"], inf])
    return [
        Trial(str(number), *span, {"stimulus": name} if name else {})
        for number, (span, name) in enumerate(zip(spans, firsts["MEDIA_NAME"], strict=True), 1)
    ]


def _one_row_a_fixation(rows: pl.DataFrame) -> bool:
    if rows["device_fixation"].has_nulls() or rows.select(_number("FPOGD").max()).item() == 0:
        return False
    return rows.n_unique(["run", "device_fixation"]) > 0.9 * len(rows)


def _number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _fixations(
    rows: pl.DataFrame, fields: pl.DataFrame, screen: Screen, every_row: bool
) -> pl.DataFrame:
    """A fixation's last record has its final place and length."""
    table = rows.select(
        session_ms=(pl.col("zero_ms") + 1000 * _number("FPOGS")).fill_null(pl.col("session_ms")),
        duration_ms=1000 * _number("FPOGD"),
        x_px=_number("FPOGX") * screen.width_px,
        y_px=_number("FPOGY") * screen.height_px,
        eye=pl.lit("both"),
        device_fixation="device_fixation",
    )
    if every_row:
        return table.hstack(fields)
    last = pl.struct("run", "device_fixation").is_last_distinct()
    return table.filter(rows.select(last & pl.col("device_fixation").is_not_null()).to_series())


def _blinks(rows: pl.DataFrame) -> pl.DataFrame:
    time_ms, step_ms = pl.col("session_ms"), interval_ms(rows["session_ms"].to_numpy())
    return (
        rows.filter(_number("BKID") > 0)
        .group_by("run", "BKID", maintain_order=True)
        .agg(time_ms.first(), duration_ms=time_ms.last() - time_ms.first() + step_ms)
        .select("session_ms", "duration_ms", eye=pl.lit("both"))
    )
