"""The one verdict on a page: whether its data can be used, and if not, why not.

It rests on the page's own row of the `pages` table, so a running session, a stored one and a
folder of tables all come to the same answer.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classify.page import Floats

Row = Mapping[str, Any]

GAP_MS = 500.0
"""A longer time with no samples is a gap."""
_LONGEST_RUN = 8
"""Of lost samples, beyond which a step says nothing of the clock."""
_BURST = 12
"""Samples that are stamped on arrival come in bursts, which this many steps even out."""


class Reason(StrEnum):
    DAMAGED = "damaged files"
    CUT_SHORT = "cut short"
    WRONG_TASK = "flagged as the wrong task"
    UNANSWERED = "questions unanswered"
    VALIDATION = "validation failed"
    HIDDEN = "window hidden"
    NO_GAZE = "no gaze"
    GAP = "gap in the gaze"
    MISSING = "samples missing"
    EYES_LOST = "eyes lost"


class Limits(NamedTuple):
    max_missing: float = 0.2
    max_eyes_lost: float = 0.4
    max_gap_s: float = 1.0
    max_hidden_s: float = 0.2
    needs_validation: bool = True


class Coverage(NamedTuple):
    """How much of a page its samples cover. These are columns of the `pages` table."""

    samples: int
    invalid_samples: int
    missing_samples: int | None
    """By the device's counter, if it has one."""
    expected_samples: int | None
    """None if there are too few samples to tell their rate."""
    longest_gap_ms: float


def coverage(
    t_ms: Floats, x_px: Floats, duration_ms: float, counter: NDArray[Any] | None = None
) -> Coverage:
    """Times count from the page's onset. A counter below zero means that there is none."""
    missing = None
    if counter is not None and len(counter) and counter[0] >= 0:
        steps = np.diff(counter)
        missing = int((steps[steps > 1] - 1).sum())
    expected = None
    if interval_ms := _usual_interval_ms(t_ms):
        expected = max(int(duration_ms / interval_ms), len(t_ms) + (missing or 0))
    longest_ms = np.diff(t_ms, prepend=0, append=duration_ms).max()
    return Coverage(
        len(t_ms), int(np.isnan(x_px).sum()), missing, expected, round(float(longest_ms), 3)
    )


def _usual_interval_ms(t_ms: Floats) -> float | None:
    steps = np.diff(t_ms)
    if not len(steps):
        return None
    median = np.median(steps)
    beats = steps / median if median else steps + 0.5
    on_beat = np.abs(beats - beats.round().clip(1, _LONGEST_RUN)) < 0.2
    single = on_beat & (beats < 1.5)
    if on_beat.mean() > 0.95 and single.any():  # a steady clock, which shows each lost sample
        return float(steps[single].mean())
    span = max(min(_BURST, len(steps) // 4), 1)
    return float(np.median(t_ms[span:] - t_ms[:-span])) / span


def reasons(row: Row, limits: Limits) -> list[Reason]:
    """Why a page is unusable. A column that is absent or empty speaks for the page."""
    samples, expected = row.get("samples"), row.get("expected_samples")
    invalid, gap_ms = row.get("invalid_samples") or 0, row.get("longest_gap_ms") or 0
    faults = {
        Reason.DAMAGED: row.get("damaged") == 1,
        Reason.CUT_SHORT: row.get("complete") == 0,
        Reason.WRONG_TASK: row.get("wrong_task") == 1,
        Reason.UNANSWERED: row.get("questions_left") and row.get("complete") != 0,
        Reason.VALIDATION: limits.needs_validation and row.get("validation_passed") == 0,
        Reason.HIDDEN: (row.get("hidden_ms") or 0) > 1000 * limits.max_hidden_s,
        Reason.NO_GAZE: samples == invalid,
    }
    if samples and samples > invalid:
        faults[Reason.GAP] = gap_ms > 1000 * limits.max_gap_s
        # One sample more or less depends only on where the page's edges fall.
        faults[Reason.MISSING] = expected and samples + 1 < (1 - limits.max_missing) * expected
        faults[Reason.EYES_LOST] = invalid > limits.max_eyes_lost * samples
    return [reason for reason, applies in faults.items() if applies]


def verdict(row: Row, limits: Limits) -> dict[str, Any]:
    """The columns `usable` and `unusable_because`."""
    found = reasons(row, limits)
    return {"usable": int(not found), "unusable_because": "; ".join(found) or None}


def is_scored(row: Row) -> bool:
    return row.get("usable") != 0 and not row.get("practice")


def left_out(rows: Iterable[Row]) -> str | None:
    """A sentence on the unusable pages among these, if there are any."""
    because = [row.get("unusable_because") if row.get("usable") == 0 else "" for row in rows]
    unusable = [text or "marked as unusable" for text in because if text != ""]
    if not unusable:
        return None
    counts = Counter(reason for text in unusable for reason in text.split("; "))
    why = ", ".join(f"{reason}: {count}" for reason, count in counts.most_common())
    return f"Left out {len(unusable)} of {len(because)} page(s) as unusable ({why})."
