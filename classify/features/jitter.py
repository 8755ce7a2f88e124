"""How far gaze moves from sample to sample: the eye's restlessness and the tracker's noise."""

import math

import numpy as np

from classify.features.summary import Features, correlation, mean, numbered, quantiles
from classify.page import Floats

# Faster trackers are thinned to about this interval, so that all rates from 30 Hz give the same.
_STEP_MS = 33
_QUIET_STEPS = 10
_FLOOR = 2e-4


def jitter_features(samples: Floats, width_px: float) -> Features:
    """`samples` all have a position."""
    if len(samples) <= 2 * _QUIET_STEPS:
        return {}
    interval_ms = quantiles(np.diff(samples[:200, 0]), (0.5,))[0]
    moves = samples[:: max(round(_STEP_MS / max(interval_ms, 0.25)), 1), 1:].T.copy() / width_px
    if moves.shape[1] <= 2 * _QUIET_STEPS:
        return {}
    features: Features = {}
    for name in ("speed", "jitter"):
        moves = moves[:, 1:] - moves[:, :-1]
        sizes = np.sort(np.abs(moves))
        count = sizes.shape[1]
        marks = np.log(sizes[:, [count * tenths // 10 for tenths in (3, 5, 7, 9)]] + _FLOOR)
        x, y = np.log(np.sqrt(sizes).mean(axis=1) ** 2 + _FLOOR).tolist()
        total = np.hypot(*moves).cumsum()
        runs = (total[_QUIET_STEPS:] - total[:-_QUIET_STEPS]) / _QUIET_STEPS + _FLOOR
        features |= {
            **numbered(f"x_{name}", marks[0].tolist()),
            **numbered(f"y_{name}", marks[1].tolist()),
            **numbered(f"{name}_run", map(math.log, quantiles(runs, (0.1, 0.3, 0.5)))),
            f"x_{name}": x,
            f"y_{name}": y,
            name: x + y,
            f"{name}_aspect": x - y,
            f"{name}_early": mean(np.log(runs[: len(runs) // 3])),
            f"{name}_late": mean(np.log(runs[-(len(runs) // 3) :])),
            f"x_{name}_persistence": correlation(moves[0, 1:], moves[0, :-1]),
            f"y_{name}_persistence": correlation(moves[1, 1:], moves[1, :-1]),
        }
    return features
