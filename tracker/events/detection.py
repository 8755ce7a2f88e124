"""The one entry to every detector."""

import numpy as np
from numpy.typing import ArrayLike

from tracker.errors import GazelabError
from tracker.events.grouping import Events, group
from tracker.events.learned import by_network
from tracker.events.thresholds import by_dispersion, by_velocity
from tracker.events.trace import Floats, make_trace, runs
from tracker.screen import Screen

_DETECTORS = {"auto": by_network, "ivt": by_velocity, "idt": by_dispersion}
METHODS = (*_DETECTORS, "vendor")


def detect(
    samples: ArrayLike,
    screen: Screen | None,
    method: str = "auto",
    device_fixation: ArrayLike | None = None,
) -> Events:
    """Finds the events in rows of t_ms, x_px, y_px, which have NaN where the eyes were lost.

    The method "vendor" needs `device_fixation`: for each sample, the tracker's own number for its
    fixation, or NaN outside fixations.
    """
    if method not in METHODS:
        raise GazelabError(f"There is no event detector {method!r}; use {', '.join(METHODS)}.")
    rows = np.asarray(samples, np.float64)
    if not rows.size:
        rows = rows.reshape(0, 3)
    if rows.ndim != 2 or rows.shape[1] != 3:
        raise GazelabError(f"Samples must be rows of t_ms, x_px and y_px, not {rows.shape}.")
    trace = make_trace(rows, screen or Screen(1920, 1080))
    if method == "vendor":
        number = _vendor_numbers(device_fixation, len(rows), len(trace.rows) > 0)[trace.rows]
        return group(trace, *runs(np.isfinite(number), trace.broken | (number[1:] != number[:-1])))
    if len(trace.rows) < 2:
        return Events(np.empty((0, 4)), np.empty((0, 6)), trace.blinks)
    return group(trace, *_DETECTORS[method](trace))


def _vendor_numbers(device_fixation: ArrayLike | None, count: int, has_gaze: bool) -> Floats:
    number = np.asarray(device_fixation, np.float64)
    if device_fixation is None or (has_gaze and not np.isfinite(number).any()):
        raise GazelabError(
            "The method 'vendor' needs the tracker's own fixations, and these samples have none."
        )
    if number.shape != (count,):
        raise GazelabError(f"device_fixation has {number.size} values for {count} samples.")
    return number
