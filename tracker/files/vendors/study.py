"""Cuts a file's contents into pages, as study tables."""

from collections.abc import Collection, Iterable
from math import inf, isfinite
from typing import Any

import numpy as np
import polars as pl

from tracker.files.table import plain_name
from tracker.files.vendors.contents import Contents, Floats, Trial
from tracker.screen import Screen

_OWN = ["participant", "page", "t_ms", "session", "simulated"]
_DECIMALS = {"px": 2, "ms": 3, "mm": 5, "au": 5, "s": 6}


def study_tables(
    contents: Contents, participant: str, screen: Screen, reserved: Collection[str] = ()
) -> dict[str, pl.DataFrame]:
    """A trial variable or vendor's column whose name is taken or `reserved` gains `vendor_`."""
    trials = contents.trials or [Trial("1", -inf, inf)]
    times_ms = contents.samples["session_ms"].to_numpy()
    index = _trial_at(trials, times_ms, times_ms)
    grid = _Pages(contents, trials, index)
    tables = {"pages": grid.table(contents, screen, reserved)}
    if len(times_ms):
        samples = grid.place(contents.samples, index, "t_ms")
        fields = contents.fields.clone()
        fields.columns = _free_names(fields.columns, [*_OWN, *samples.columns])
        tables["samples"] = samples.hstack(fields)
    for name, events in contents.events.items():
        if "session_ms" in events:
            onsets_ms = events["session_ms"].to_numpy()
            lasts = "duration_ms" in events
            ends_ms = onsets_ms + (events["duration_ms"].fill_null(0).to_numpy() if lasts else 0)
            at = _trial_at(trials, onsets_ms, ends_ms)
            events = grid.place(events, at, "onset_ms" if lasts else "t_ms")
        if name == "fixations" and events["page"].has_nulls():
            # A study's fixations must each have a page.
            tables["fixations_between_pages"] = events.filter(pl.col("page").is_null())
            events = events.drop_nulls("page")
        tables[name] = events
    tables["aois"] = pl.DataFrame(
        {"page": page, **aoi, "aoi": name}
        for page, trial in zip(grid.names, trials, strict=True)
        for name, aoi in zip(_distinct(str(a["aoi"]) for a in trial.aois), trial.aois, strict=True)
    )
    return {name: _stamped(table, participant) for name, table in tables.items() if len(table)}


class _Pages:
    """A page lasts from its trial's first sample to the end of its last."""

    def __init__(self, contents: Contents, trials: list[Trial], index: pl.Series) -> None:
        self.trials = trials
        self.names = _distinct(trial.name or str(n) for n, trial in enumerate(trials, 1))
        time_ms, steps = pl.col("session_ms"), pl.col("counter").diff()
        self.measured = {
            row.pop("index"): row
            for row in contents.samples.with_columns(index=index)
            .group_by("index")
            .agg(
                first_ms=time_ms.min(),
                end_ms=time_ms.max() + time_ms.diff().median().fill_null(0),
                samples=pl.len(),
                invalid_samples=pl.col("x_px").null_count(),
                missing_samples=pl.when(steps.count() > 0).then((steps - 1).clip(0).sum()),
            )
            .iter_rows(named=True)
        }
        self.onsets_ms = [
            self.measured[n]["first_ms"] if n in self.measured else trial.start_ms
            for n, trial in enumerate(trials)
        ]
        self.zero_ms = min([*contents.samples["session_ms"][:1], self.onsets_ms[0]])

    def place(self, table: pl.DataFrame, index: pl.Series, time: str) -> pl.DataFrame:
        times_ms = table["session_ms"].to_numpy()
        onsets_ms = pl.Series(self.onsets_ms, dtype=pl.Float64).gather(index).to_numpy()
        columns: dict[str, Floats | pl.Series] = {time: times_ms - onsets_ms, **table.to_dict()}
        columns["session_ms"] = times_ms - self.zero_ms
        page = pl.Series("page", self.names).gather(index)
        return pl.DataFrame([page, *(_rounded(name, values) for name, values in columns.items())])

    def table(self, contents: Contents, screen: Screen, reserved: Collection[str]) -> pl.DataFrame:
        rows = []
        for n, (trial, onset_ms) in enumerate(zip(self.trials, self.onsets_ms, strict=True)):
            measured: dict[str, Any] = self.measured.get(n, {})
            end_ms = measured["end_ms"] if measured else trial.end_ms
            rows.append(
                {
                    "page": self.names[n],
                    "order": n + 1,
                    "duration_ms": round(end_ms - onset_ms, 3) if isfinite(end_ms) else None,
                    "screen_w_px": screen.width_px,
                    "screen_h_px": screen.height_px,
                    "tracker": contents.tracker,
                    "session_ms": round(onset_ms - self.zero_ms, 3),
                    "samples": measured.get("samples", 0),
                    "invalid_samples": measured.get("invalid_samples", 0),
                    "missing_samples": measured.get("missing_samples"),
                }
            )
        variables = list(dict.fromkeys(name for trial in self.trials for name in trial.variables))
        columns = _free_names(variables, [*_OWN, *rows[0], *reserved])
        return pl.DataFrame(rows, infer_schema_length=None).hstack(
            [
                pl.Series(column, [t.variables.get(name) or None for t in self.trials], pl.String)
                for name, column in zip(variables, columns, strict=True)
            ]
        )


def _rounded(name: str, values: Floats | pl.Series) -> pl.Series:
    decimals = _DECIMALS.get(name.rpartition("_")[2])
    if isinstance(values, pl.Series):
        if decimals is None or values.dtype != pl.Float64 or values.null_count() == len(values):
            return values
        values = values.to_numpy()
    return pl.Series(name, values.round(decimals or 0), nan_to_null=True)


def _stamped(table: pl.DataFrame, participant: str) -> pl.DataFrame:
    shared: dict[str, list[str | int]] = {
        "participant": [participant],
        "session": [1],
        "simulated": [0],
    }
    who, *rest = (pl.Series(*column).new_from_index(0, len(table)) for column in shared.items())
    return pl.DataFrame([who, *table.get_columns(), *rest])


def _trial_at(trials: list[Trial], onsets_ms: Floats, ends_ms: Floats) -> pl.Series:
    """The first trial that each span touches, or null."""
    trial_ends_ms = np.maximum.accumulate([trial.end_ms for trial in trials])
    index = np.searchsorted(trial_ends_ms, onsets_ms, side="right")
    starts_ms = np.array([*(trial.start_ms for trial in trials), inf])[index]
    touches = (starts_ms <= onsets_ms) | (starts_ms < ends_ms)
    return pl.Series(np.where(touches, index, np.nan), nan_to_null=True).cast(pl.Int64)


def _distinct(names: Iterable[str]) -> list[str]:
    """A name that comes again gains -2, -3 and so on."""
    counts: dict[str, int] = {}
    for name in names:
        free = name
        while free in counts:
            counts[name] += 1
            free = f"{name}-{counts[name]}"
        counts[free] = 1
    return list(counts)


def _free_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Study tables' headers are matched loosely, so names must differ by more than their case."""
    used = {"", *map(plain_name, taken)}
    free = []
    for name in names:
        while plain_name(name) in used or name.startswith(("^", "*", "__")):
            name = f"vendor_{name}"
        used.add(plain_name(name))
        free.append(name)
    return free
