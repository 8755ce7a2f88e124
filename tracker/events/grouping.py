"""From runs of samples to fixations, and the saccades between them."""

from typing import NamedTuple

import numpy as np

from tracker.events.trace import Floats, Ints, Trace

LONGEST_SACCADE_MS = 250.0


class Events(NamedTuple):
    fixations: Floats
    """onset_ms, duration_ms, x_px, y_px. A duration includes the last sample's interval."""
    saccades: Floats
    """onset_ms, duration_ms, from_x_px, from_y_px, to_x_px, to_y_px."""
    blinks: Floats
    """onset_ms, duration_ms."""


def group(trace: Trace, first: Ints, last: Ints) -> Events:
    """`first` and `last` are the samples at which each fixation starts and ends."""
    onset_ms, end_ms = trace.t_ms[first], trace.until_ms[last]
    centre_px = np.column_stack([means(p, first, last) for p in (trace.x_px, trace.y_px)])
    fixations = np.column_stack([onset_ms, end_ms - onset_ms, centre_px])

    # At low rates a saccade can fall between two samples. It then gets that interval.
    leave_ms = np.where(first[1:] == last[:-1] + 1, trace.t_ms[last[:-1]], end_ms[:-1])
    flight_ms = onset_ms[1:] - leave_ms
    breaks = np.flatnonzero(trace.broken)
    seen = np.searchsorted(breaks, last[:-1]) == np.searchsorted(breaks, first[1:])
    seen &= flight_ms <= LONGEST_SACCADE_MS + trace.interval_ms
    saccades = np.column_stack([leave_ms, flight_ms, centre_px[:-1], centre_px[1:]])[seen]
    return Events(fixations, saccades, trace.blinks)


def means(values: Floats, first: Ints, last: Ints) -> Floats:
    totals = np.concatenate([[0], np.cumsum(values)])
    return np.asarray((totals[last + 1] - totals[first]) / (last + 1 - first))


def lasting(trace: Trace, first: Ints, last: Ints, shortest_ms: float) -> tuple[Ints, Ints]:
    long_enough = trace.until_ms[last] - trace.t_ms[first] >= shortest_ms
    return first[long_enough], last[long_enough]
