"""What every reader gives: a file's samples, events and trials on one time line."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tracker.samples import NO_COUNTER, Reading
from tracker.screen import Screen

Floats = NDArray[np.float64]

_NUMBERS = Reading._fields[: Reading._fields.index("fields")]
_GAZE = [eye + axis for eye in ("", "left_", "right_") for axis in "xy"]
SAMPLE_COLUMNS = [
    *("x_px", "y_px", "session_ms", "counter"),
    *(f"{name}_px" if name in _GAZE else name for name in _NUMBERS[4:]),
    "device_s",
]


@dataclass
class Trial:
    """Holds what happens from `start_ms` until just before `end_ms`."""

    name: str
    start_ms: float
    end_ms: float
    variables: dict[str, str] = field(default_factory=dict)
    aois: list[dict[str, str | float]] = field(default_factory=list)


@dataclass
class Contents:
    """Times are on a line that never restarts, and whose zero is arbitrary."""

    tracker: str
    samples: pl.DataFrame
    """Has `SAMPLE_COLUMNS`, with null for what is missing."""
    fields: pl.DataFrame
    """The vendor's own columns, a row for each sample."""
    events: dict[str, pl.DataFrame]
    """By table. `session_ms` is the onset; those that last have `duration_ms`."""
    trials: list[Trial]
    """In order, and not overlapping. Empty if the file marks none."""
    screen: Screen | None = None
    """As the file states it."""
    notes: list[str] = field(default_factory=list)
    """What the user should know, such as lines that were left out."""


def from_readings(readings: Iterable[Reading], screen: Screen) -> pl.DataFrame:
    """Samples in pixels, on the device's own clock."""
    count = len(_NUMBERS)
    rows = np.fromiter((reading[:count] for reading in readings), (np.float64, count))
    return (
        pl.DataFrame(dict(zip(_NUMBERS, rows.T, strict=True)), nan_to_null=True)
        .with_columns(
            *((pl.col(name) * _extent_px(name, screen)).alias(f"{name}_px") for name in _GAZE),
            pl.col("counter").cast(pl.Int64, strict=False).replace(NO_COUNTER, None),
            pl.col("device_fixation").cast(pl.Int64, strict=False),
            session_ms=pl.col("device_s") * 1000,
        )
        .select(SAMPLE_COLUMNS)
    )


def to_fractions(samples: pl.DataFrame, screen: Screen) -> pl.DataFrame:
    """The numbers of a `Reading`, in its order."""
    return samples.select(
        pl.col("session_ms") / 1000,
        pl.col("counter").fill_null(NO_COUNTER),
        *((pl.col(f"{name}_px") / _extent_px(name, screen)).fill_null(np.nan) for name in _GAZE),
        pl.col(_NUMBERS[8:]).cast(pl.Float64).fill_null(np.nan),
    )


def _extent_px(name: str, screen: Screen) -> int:
    return screen.width_px if name.endswith("x") else screen.height_px


def interval_ms(times_ms: Floats) -> float:
    """The usual step between samples."""
    steps_ms = np.diff(times_ms[:10_000])
    return float(np.median(steps_ms[steps_ms > 0])) if (steps_ms > 0).any() else 1.0


def left_out(unit: str, numbers: Sequence[int]) -> list[str]:
    """The note on malformed lines, rows or messages, if there are any."""
    first = ", ".join(map(str, sorted(numbers)[:5])) + (" and more" if len(numbers) > 5 else "")
    return [f"Left out {len(numbers):,} malformed {unit}(s): {first}."] if numbers else []
