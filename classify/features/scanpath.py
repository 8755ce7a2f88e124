"""The fixations of any page: how long, how far apart, in which directions and where."""

import math

import numpy as np

from classify.features.summary import Features, correlation, entropy, mean, numbered, quantiles
from classify.page import Floats

_SHARES = (0.1, 0.25, 0.5, 0.75, 0.9)
_FIRST = 4
_REVISIT_SAMPLE = 64


def scanpath_features(places: Floats, durations_ms: Floats, page_s: float) -> Features:
    """`places` has rows x and y, in screen widths from the screen's centre."""
    x, y = places
    count = len(x)
    features = {"fixations": math.log1p(count), "fixation_rate": count / page_s}
    if not count:
        return features
    log_ms = np.log(np.maximum(durations_ms, 1))
    off_centre = np.hypot(x, y)
    spread_x, spread_y = (math.sqrt(mean((row - mean(row)) ** 2)) + 0.005 for row in places)
    thirds = np.clip(places * 5 + 1.5, 0, 2).astype(np.intp)
    cells = np.clip(places * 12 + 6, 0, 11).astype(np.intp)
    features |= {
        **numbered("fixation_ms", quantiles(log_ms, _SHARES)),
        "fixation_ms_mean": math.log(mean(durations_ms) + 1),
        "fixation_ms_trend": correlation(log_ms, np.arange(count, dtype=float)),
        "fixating": float(durations_ms.sum()) / 1000 / page_s,
        "fixation_x": mean(x),
        "fixation_y": mean(y),
        "fixation_spread_x": math.log(spread_x),
        "fixation_spread_y": math.log(spread_y),
        "fixation_entropy": entropy(np.bincount(cells[0] * 12 + cells[1])),
        **numbered("off_centre", quantiles(off_centre, (0, 0.25, 0.5, 0.75, 1))),
        **numbered(
            "region", (np.bincount(thirds[1] * 3 + thirds[0], minlength=9) / count).tolist()
        ),
        **numbered("opening_x", x[:_FIRST].tolist()),
        **numbered("opening_y", y[:_FIRST].tolist()),
        **numbered("opening_off_centre", off_centre[:_FIRST].tolist()),
        "closing_x": float(x[-1]),
        "closing_y": float(y[-1]),
        "closing_off_centre": float(off_centre[-1]),
    }
    if count > 1:
        features |= _steps(x + 1j * y, math.hypot(spread_x, spread_y))
    return features


def _steps(points: np.typing.NDArray[np.complexfloating], spread: float) -> Features:
    steps = points[1:] - points[:-1]
    lengths, angles = np.abs(steps), np.angle(steps)
    log_lengths = np.log(lengths / spread + 0.02)
    octants = np.rint(angles * 4 / np.pi).astype(np.intp) % 8
    directions = np.bincount(octants + 8 * (lengths > spread), minlength=16) / len(steps)
    turns = np.cos(angles[1:] - angles[:-1])
    some = points[:: -(-len(points) // _REVISIT_SAMPLE)]
    apart = np.abs(some[:, None] - some)
    nearest = np.where(np.tri(len(some), k=-2, dtype=bool), apart, np.inf)[2:].min(axis=1)
    return {
        **numbered("step", quantiles(log_lengths, (0, *_SHARES, 1))),
        **numbered("opening_step", np.log(lengths[:_FIRST] + 0.01).tolist()),
        **numbered("direction", np.sqrt(directions).tolist()),
        **numbered("revisit", quantiles(nearest / spread, (0.1, 0.5, 0.9))),
        "step_mean": math.log(mean(lengths) + 0.002),
        "step_total": math.log(lengths.sum() + 0.01),
        "step_persistence": correlation(log_lengths[1:], log_lengths[:-1]),
        "step_trend": correlation(log_lengths, np.arange(len(steps), dtype=float)),
        "horizontal": mean(np.cos(2 * angles)),
        "cardinal": mean(np.cos(4 * angles)),
        "rightward": mean(np.cos(angles)),
        "downward": mean(np.sin(angles)),
        "turn": mean(turns),
        "straight_on": mean(turns > 0.8),
        "turn_back": mean(turns < -0.8),
    }
