"""Raw samples made fit for detection: distinct times, and where gaze is missing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.screen import Screen

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

# Gaze that is missing for less than this is a dropout, which a fixation may run through.
SHORTEST_BLINK_MS = 50.0
LONGEST_BLINK_MS = 700.0
HOLE_INTERVALS = 3.5
# No eye goes this far and comes back this soon.
SPIKE_DEG = 3.0
SPIKE_MS = 75.0


class Trace(NamedTuple):
    """The samples that have a position."""

    rows: Ints
    """Where each one stands among the raw samples."""
    t_ms: Floats
    until_ms: Floats
    """The end of each sample's interval."""
    x_px: Floats
    y_px: Floats
    broken: Mask
    """Whether a blink, a longer loss or a hole in time lies between a sample and the next."""
    blinks: Floats
    interval_ms: float
    px_per_deg: float


def make_trace(samples: Floats, screen: Screen) -> Trace:
    timed = np.flatnonzero(np.isfinite(samples[:, 0]))
    t_ms, x_px, y_px = (column[timed] for column in samples.T)
    t_ms = _distinct(np.maximum.accumulate(t_ms))
    steps_ms = np.diff(t_ms)
    interval_ms = _typical(steps_ms)
    hole = steps_ms > max(SHORTEST_BLINK_MS, HOLE_INTERVALS * interval_ms)
    until_ms = t_ms + interval_ms
    np.copyto(until_ms[:-1], t_ms[1:], where=~hole)

    # Some trackers report lost eyes as a position far from any screen. NaN fails the test too.
    seen = np.abs(x_px - screen.centre[0]) < 2 * screen.width_px
    seen &= np.abs(y_px - screen.centre[1]) < 2 * screen.height_px
    kept = np.flatnonzero(seen)
    seen[kept[_spikes(t_ms[kept], x_px[kept], y_px[kept], screen.px_per_deg)]] = False
    kept = np.flatnonzero(seen)

    first, last = runs(~seen, hole)
    lost_ms = until_ms[last] - t_ms[first]
    blink = (lost_ms >= SHORTEST_BLINK_MS) & (lost_ms <= LONGEST_BLINK_MS)
    blinks = np.column_stack([t_ms[first], lost_ms])[blink]

    t_ms, until_ms = t_ms[kept], until_ms[kept]
    broken = t_ms[1:] - until_ms[:-1] >= SHORTEST_BLINK_MS
    before_hole = np.searchsorted(kept, np.flatnonzero(hole), side="right") - 1
    broken[before_hole[(before_hole >= 0) & (before_hole < len(broken))]] = True
    return Trace(
        rows=timed[kept],
        t_ms=t_ms,
        until_ms=until_ms,
        x_px=x_px[kept],
        y_px=y_px[kept],
        broken=broken,
        blinks=blinks,
        interval_ms=interval_ms,
        px_per_deg=screen.px_per_deg,
    )


def runs(inside: Mask, cut: Mask) -> tuple[Ints, Ints]:
    """The first and last index of each run of `inside`. A run also ends wherever `cut` is set."""
    joined = inside[:-1] & inside[1:] & ~cut
    first, last = inside.copy(), inside.copy()
    first[1:] &= ~joined
    last[:-1] &= ~joined
    return np.flatnonzero(first), np.flatnonzero(last)


def _spikes(t_ms: Floats, x_px: Floats, y_px: Floats, px_per_deg: float) -> Ints:
    """Single samples that lie far from two neighbours which agree with each other."""
    jump_px2 = np.diff(x_px) ** 2 + np.diff(y_px) ** 2
    jump_px2 = np.minimum(jump_px2[:-1], jump_px2[1:])
    before = np.flatnonzero(jump_px2 > (SPIKE_DEG * px_per_deg) ** 2)
    after = before + 2
    apart_px2 = (x_px[after] - x_px[before]) ** 2 + (y_px[after] - y_px[before]) ** 2
    return before[(9 * apart_px2 < jump_px2[before]) & (t_ms[after] - t_ms[before] < SPIKE_MS)] + 1


def _distinct(t_ms: Floats) -> Floats:
    """Spreads samples that share a timestamp over the clock's tick."""
    new = np.diff(t_ms, prepend=-np.inf) > 0
    if new.all():
        return t_ms
    starts = np.flatnonzero(new)
    counts = np.diff(starts, append=len(t_ms))
    ticks_ms = np.diff(t_ms[starts], append=np.inf)
    ticks_ms = np.minimum(ticks_ms, _typical(ticks_ms[:-1]))
    rank = np.arange(len(t_ms)) - np.repeat(starts, counts)
    return t_ms + rank * np.repeat(ticks_ms / counts, counts)


def _typical(steps_ms: Floats) -> float:
    """The mean step without the holes. A median would take 150 Hz in whole ms for 143 Hz."""
    if not len(steps_ms):
        return 1.0
    rank = 3 * (len(steps_ms) - 1) // 4
    return float(steps_ms[steps_ms <= 2 * np.partition(steps_ms, rank)[rank]].mean())
