"""The classic detectors of Salvucci and Goldberg (2000), at their customary settings."""

import numpy as np

from tracker.events.grouping import lasting
from tracker.events.trace import Ints, Trace, runs

IVT_DEG_PER_S = 30.0
IVT_WINDOW_MS = 20.0
IVT_SHORTEST_MS = 60.0
IDT_DISPERSION_DEG = 1.0
IDT_SHORTEST_MS = 100.0
MEDIAN_MS = 75.0


def _calmed(trace: Trace) -> Trace:
    """A running median, without which a remote tracker's noise alone passes both thresholds."""
    from scipy.ndimage import median_filter  # slow to load, and the default detector does without

    size = int(min(MEDIAN_MS / trace.interval_ms, len(trace.t_ms))) // 2 * 2 + 1
    x_px, y_px = (median_filter(p, size, mode="nearest") for p in (trace.x_px, trace.y_px))
    return trace._replace(x_px=x_px, y_px=y_px)


def by_velocity(trace: Trace) -> tuple[Ints, Ints]:
    """I-VT: a fixation lasts while gaze is slow."""
    trace, count = _calmed(trace), len(trace.t_ms)
    reach = min(round(IVT_WINDOW_MS / 2 / trace.interval_ms), count)
    first, last = runs(np.ones(count, bool), trace.broken)
    lengths = last + 1 - first
    before = np.maximum(np.arange(count) - max(reach, 1), np.repeat(first, lengths))
    after = np.minimum(np.arange(count) + reach, np.repeat(last, lengths))
    moved_px = np.hypot(*(p[after] - p[before] for p in (trace.x_px, trace.y_px)))
    allowed_deg = IVT_DEG_PER_S * (trace.t_ms[after] - trace.t_ms[before]) / 1000
    slow = moved_px <= allowed_deg * trace.px_per_deg
    return lasting(trace, *runs(slow, trace.broken), IVT_SHORTEST_MS)


def by_dispersion(trace: Trace) -> tuple[Ints, Ints]:
    """I-DT: a fixation lasts while the width plus the height of its samples stays small."""
    trace = _calmed(trace)
    limit_px = IDT_DISPERSION_DEG * trace.px_per_deg
    points_px = np.stack([trace.x_px, trace.y_px])
    needed = np.searchsorted(trace.until_ms, trace.t_ms + IDT_SHORTEST_MS)
    found = []
    for start, end in zip(*runs(np.ones(len(needed), bool), trace.broken), strict=True):
        while start <= end and needed[start] <= end:
            length = needed[start] + 1 - start
            while True:
                window = points_px[:, start : min(start + length, end + 1)]
                spread = np.maximum.accumulate(window, 1) - np.minimum.accumulate(window, 1)
                within = np.searchsorted(spread.sum(0), limit_px, side="right")
                if within < length:
                    break
                length *= 4
            if start + within > needed[start]:
                found.append((start, start + within - 1))
                start += within
            else:
                start += 1
    first, last = np.array(found, np.intp).reshape(-1, 2).T
    return first, last
