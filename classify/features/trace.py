"""The shape of the raw gaze over time, which survives noise that hides single fixations.

Gaze is averaged onto one time grid, so the sampling rate does not show, and most features are in
units of its own spread, so neither do the font, the screen or a poor calibration.
"""

import math

import numpy as np

from classify.features.summary import Features, correlation, entropy, mean, numbered, quantiles
from classify.page import Floats

_STEP_MS = 50
_MOST_STEPS = 12_000
_LAGS = (1, 2, 4, 8, 16, 32, 64)
_BANDS_HZ = (0, 0.05, 0.1, 0.2, 0.35, 0.6, 1, 2, 4, 11)
_ENDS_S = np.array([0, 0.3, 0.7, 1.2, 2, 3, 5, 8])
_SLICES = 8
_SWEEP_STEPS = 6


def even_trace(samples: Floats) -> Floats:
    """Rows x and y, of samples that all have a position. Gaps are bridged."""
    t_ms = samples[:, 0]
    steps = min(int((t_ms[-1] - t_ms[0]) / _STEP_MS), _MOST_STEPS)
    edges_ms = t_ms[0] + _STEP_MS * np.arange(steps + 1)
    halves_ms = np.diff(t_ms) / 2
    trace = np.empty((2, steps))
    area = np.zeros(len(t_ms))
    for row, values in zip(trace, samples.T[1:], strict=True):
        np.cumsum((values[1:] + values[:-1]) * halves_ms, out=area[1:])
        row[:] = np.diff(np.interp(edges_ms, t_ms, area)) / _STEP_MS
    return trace


def trace_features(trace: Floats) -> Features:
    """`trace` is in screen widths from the screen's centre."""
    steps = trace.shape[1]
    if steps < _SLICES:
        return {}
    features: Features = {}
    own = np.empty_like(trace)
    spreads = []
    for row, axis, values in zip(own, "xy", trace, strict=True):
        marks = quantiles(values, (0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98))
        spreads.append(spread := marks[5] - marks[1] + 1e-3)
        row[:] = np.clip((values - marks[3]) / spread, -3, 3)
        features |= numbered(f"{axis}_place", marks[1::2])
        features |= numbered(
            f"{axis}_shape", [(m - marks[3]) / spread for m in marks[:3] + marks[4::2]]
        )
        features[f"{axis}_spread"] = math.log(spread)
        features |= _course(axis, row, marks[3], spread)
    features["aspect"] = math.log(spreads[0] / spreads[1])
    features["xy_correlation"] = correlation(own[0], own[1])
    cells = np.clip(own * 4 + 4, 0, 7).astype(np.intp)
    features["trace_entropy"] = entropy(np.bincount(cells[0] * 8 + cells[1]))
    return features | _movement(own, spreads) | _rhythm(own) | _sweeps(own)


def _course(axis: str, own: Floats, middle: float, spread: float) -> Features:
    """Where the gaze is as the page starts, goes on and ends."""
    steps = len(own)
    total = np.concatenate([[0], own.cumsum()])
    cuts = np.arange(_SLICES + 1) * steps // _SLICES
    slices = (total[cuts[1:]] - total[cuts[:-1]]) / (cuts[1:] - cuts[:-1])
    ends = (_ENDS_S * 1000 / _STEP_MS).astype(np.intp)
    near, far = np.minimum(ends[:-1], steps - 1), np.minimum(ends[1:], steps)
    first = (total[far] - total[near]) / (far - near)
    last = (total[steps - near] - total[steps - far]) / (far - near)
    second = min(1000 // _STEP_MS, steps // 2)
    smooth = (total[second:] - total[:-second]) / second
    return {
        **numbered(f"{axis}_slice", slices.tolist()),
        **numbered(f"{axis}_first", first.tolist()),
        **numbered(f"{axis}_last", last.tolist()),
        **numbered(f"{axis}_first_place", (first[:4] * spread + middle).tolist()),
        **numbered(f"{axis}_last_place", (last[:4] * spread + middle).tolist()),
        f"{axis}_trend": correlation(own, np.arange(steps, dtype=float)),
        f"{axis}_lowest_at": float(smooth.argmin()) / len(smooth),
        f"{axis}_highest_at": float(smooth.argmax()) / len(smooth),
        f"{axis}_retreat": float((np.maximum.accumulate(smooth) - smooth).sum()) / len(smooth),
        f"{axis}_travel": math.log1p(np.abs(smooth[1:] - smooth[:-1]).sum()),
    }


def _movement(own: Floats, spreads: list[float]) -> Features:
    """How far and which way gaze moves in 50 ms to 3 s. Reading drifts right and leaps left."""
    features: Features = {}
    for lag in _LAGS:
        if lag >= own.shape[1] - 1:
            break
        moves = own[:, lag:] - own[:, :-lag]
        sizes, count = np.abs(moves), moves.shape[1]
        sums = np.array([sizes, sizes * sizes, moves * sizes, np.sqrt(sizes), moves > 0])
        for axis, (size, power, signed, root, onward) in zip(
            "xy", (sums.sum(axis=2).T / count + 1e-6).tolist(), strict=True
        ):
            features[f"{axis}_move_{lag}"] = math.log(size + 1e-3)
            features[f"{axis}_lean_{lag}"] = signed / power
            features[f"{axis}_onward_{lag}"] = onward
            features[f"{axis}_evenness_{lag}"] = root * root / size
        ratio = features[f"x_move_{lag}"] - features[f"y_move_{lag}"]
        features[f"sideways_{lag}"] = ratio + math.log(spreads[0] / spreads[1])
        features[f"diagonal_{lag}"] = correlation(moves[0], moves[1])
    return features


def _rhythm(own: Floats) -> Features:
    size = max(512, 1 << (own.shape[1] - 1).bit_length())
    spectrum = np.fft.rfft(own - own.mean(axis=1, keepdims=True), size)
    power = spectrum.real**2 + spectrum.imag**2 + 1e-9
    power /= power.sum(axis=1, keepdims=True)
    starts = (np.array(_BANDS_HZ[:-1]) * size * _STEP_MS / 1000).astype(np.intp)
    bands = np.sqrt(np.add.reduceat(power, starts, axis=1))
    return numbered("x_band", bands[0].tolist()) | numbered("y_band", bands[1].tolist())


def _sweeps(own: Floats) -> Features:
    """Crossings between the left and the right of the gaze's range, as in reading line by line."""
    total = own[0].cumsum()
    x = (total[_SWEEP_STEPS:] - total[:-_SWEEP_STEPS]) / _SWEEP_STEPS
    left, right = quantiles(x, (0.25, 0.75))
    outer = np.flatnonzero((x < left) | (x > right))
    on_right = x[outer] > right
    crossings = np.flatnonzero(on_right[1:] != on_right[:-1])
    taken, leftward = outer[crossings + 1] - outer[crossings], on_right[crossings]
    starts = outer[crossings][leftward]
    features = {
        "sweeps": math.log1p(len(starts)),
        "sweep_rate": math.log((len(starts) + 1) / len(x)),
    }
    if len(starts) < 3:
        return features
    periods = np.diff(starts)
    short, period, long = quantiles(np.log(periods), (0.25, 0.5, 0.75))
    onward, back = (mean(np.log(taken[way])) for way in (~leftward, leftward))
    heights = np.add.reduceat(own[1], starts)[:-1] / periods
    return features | {
        "sweep_period": period,
        "sweep_irregularity": long - short,
        "sweep_onward": onward,
        "sweep_lean": onward - back,
        "sweep_descent": mean(heights[1:] > heights[:-1]),
    }
