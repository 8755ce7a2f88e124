"""What the network sees: movement at several time scales, relative to the recording's own noise.

Gaze is put on one grid whatever its rate, and no feature depends on direction or position.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.events.trace import Floats, Ints, Mask, Trace

Singles = NDArray[np.float32]

STEP_MS = 4.0
STEPS_PER_FRAME = 4
# In steps. The short scales are given for every step, and the long ones once in a frame.
SHORT_SCALES = (1, 2, 4)
LONG_SCALES = (8, 16, 32)
FEATURES = (len(SHORT_SCALES) + 2) * STEPS_PER_FRAME + len(LONG_SCALES) + 4

_LONGEST_GAP_MS = 160.0
_NOISE_FRAMES = 200
_LEAST_NOISE_DEG = 0.01
# Noisier gaze, as from a webcam, is shrunk to this, because the network has seen none like it.
_MOST_NOISE_DEG = 0.5


class Grid(NamedTuple):
    frames: Singles
    """A row of features for every `STEPS_PER_FRAME` steps."""
    position: Floats
    """Where each sample falls, in steps."""


def make_grid(trace: Trace) -> Grid:
    # Long gaps are shortened, so that the work follows the samples and not the clock.
    gaps_ms = np.minimum(np.diff(trace.t_ms), _LONGEST_GAP_MS)
    position = np.concatenate([[0], np.cumsum(gaps_ms / STEP_MS)])
    count = int(position[-1] + 1) // STEPS_PER_FRAME + 1
    steps = count * STEPS_PER_FRAME

    lost = _lost(trace, position, steps)
    seen = np.flatnonzero(~lost[::STEPS_PER_FRAME])
    totals = _running_totals(trace, position, steps)
    short = [_shift_deg(totals, scale, 1) for scale in SHORT_SCALES]
    long = [_shift_deg(totals, scale, STEPS_PER_FRAME) for scale in LONG_SCALES]
    short_deg = [np.sqrt(x * x + y * y) for x, y in short]
    long_deg = [np.sqrt(x * x + y * y) for x, y in long]
    noise_deg = _noise_deg(np.stack([size[::STEPS_PER_FRAME] for size in short_deg]), seen)

    # The wobble after a saccade runs against it, which distances alone do not show.
    heading = long[0] / (long_deg[0] + np.float32(1e-6))
    onward_deg = (_by_frame(short[0][0]) * heading[0]) + (_by_frame(short[0][1]) * heading[1])
    onward = onward_deg / noise_deg[0]
    rate = np.log(np.clip(trace.interval_ms, STEP_MS, 100) / 10)
    rows = [
        *(
            np.log1p(_by_frame(d) / noise) - 1
            for d, noise in zip(short_deg, noise_deg, strict=True)
        ),
        np.copysign(np.log1p(np.abs(onward)), onward),
        _by_frame(lost),
        np.log1p(np.stack(long_deg) / noise_deg[-1]) - 1,
        np.log(10 * noise_deg / np.maximum(noise_deg[-1] / _MOST_NOISE_DEG, 1)) / 2,
        np.full((1, count), rate),
    ]
    return Grid(np.concatenate(rows, dtype=np.float32).T, position)


def _by_frame(values: Singles | Mask) -> Singles:
    return np.ascontiguousarray(values.reshape(-1, STEPS_PER_FRAME).T, np.float32)


def _lost(trace: Trace, position: Floats, steps: int) -> Mask:
    before = np.flatnonzero((trace.until_ms[:-1] < trace.t_ms[1:]) | trace.broken)
    edges = np.zeros(steps + 1, np.int8)
    np.add.at(edges, position[before].astype(np.intp) + 1, 1)
    np.add.at(edges, position[before + 1].astype(np.intp) + 1, -1)
    return np.cumsum(edges[:-1], dtype=np.int8) > 0


def _running_totals(trace: Trace, position: Floats, steps: int) -> Floats:
    """Of x and y in degrees on the grid, which is extended at both ends by the longest scale."""
    points = trace.x_px + 1j * trace.y_px
    # Several samples to a step are averaged, because picking one would keep all of its noise.
    width = min(round(STEP_MS / trace.interval_ms), len(points))
    if width > 1:
        whole = len(points) // width * width
        points = points[:whole].reshape(-1, width).mean(1)
        position = position[:whole].reshape(-1, width).mean(1)
    margin = LONG_SCALES[-1]
    totals = np.cumsum(np.interp(np.arange(-margin - 0.5, steps + margin - 1), position, points))
    return np.asarray(np.stack([totals.real, totals.imag]) / trace.px_per_deg)


def _shift_deg(totals: Floats, scale: int, stride: int) -> Singles:
    """The mean position over the next `scale` steps, less that over the last."""
    margin = LONG_SCALES[-1]
    start, end = margin + stride // 2, totals.shape[1] - margin
    past, now, future = (totals[:, start + by : end + by : stride] for by in (-scale, 0, scale))
    shift = future - now
    shift -= now
    shift += past
    return shift.astype(np.float32) / np.float32(scale)


def _noise_deg(sizes_deg: Singles, seen: Ints) -> Singles:
    """For each row and frame, the usual shift in the few seconds around it."""
    width = min(_NOISE_FRAMES, len(seen))
    starts = np.linspace(0, len(seen) - width, 2 * len(seen) // width - 1).astype(np.intp)
    windows = seen[starts[:, None] + np.arange(width)]
    # Below the median, since saccades fill much of the upper half.
    usual_deg = np.sort(sizes_deg[:, windows])[..., int(0.4 * width)] + _LEAST_NOISE_DEG
    frames = np.arange(sizes_deg.shape[1])
    return np.array([np.interp(frames, windows[:, width // 2], row) for row in usual_deg], "f4")
