"""A brief scanpath in full: each of its first fixations and steps, and the figure that they draw.

On a page of a few seconds, the order of the looks says more than any average of them.
"""

import math

import numpy as np
from numpy.typing import NDArray

from classify.features.summary import Features, mean, numbered
from classify.page import Floats

_LISTED = 10
BRIEF_FIXATIONS = 20
# In screen widths.
_NEAR = (0.04, 0.08, 0.16)
_FLOOR = 0.01
# The centres of soft bins.
_PLACES = np.linspace(-0.4, 0.4, 7)
_LOG_LENGTHS = np.linspace(-3.6, -0.6, 4)
_HEADINGS = np.exp(2j * np.pi * np.arange(8) / 8)
_TURNS = np.exp(2j * np.pi * np.arange(6) / 6)


def brief_features(places: Floats) -> Features:
    """`places` has rows x and y, in screen widths from the centre. A long scanpath gives none."""
    if not 0 < places.shape[1] <= BRIEF_FIXATIONS:
        return {}
    points = places[0] + 1j * places[1]
    count = len(points)
    steps = points[1:] - points[:-1]
    lengths = np.abs(steps)
    headings = steps / (lengths + 1e-9)
    turns = headings[1:] * headings[:-1].conj()
    apart = np.abs(points[:, None] - points)
    returns = np.where(np.tri(count, k=-2, dtype=bool), apart, np.inf).min(axis=1)[2:]
    x, y = places - places.mean(axis=1, keepdims=True)
    stretch = complex(x @ x - y @ y, 2 * x @ y) / (x @ x + y @ y + 1e-6)
    features = {
        "brief_width": math.log(apart.max() + _FLOOR),
        "brief_apart": math.log(apart.sum() / count**2 + _FLOOR),
        "brief_stretch": abs(stretch),
        "brief_level": stretch.real,
        "brief_slant": stretch.imag,
        "brief_on_right": mean(places[0] > 0),
        "brief_below": mean(places[1] > 0),
        "brief_end_to_middle": math.log(math.hypot(x[-1], y[-1]) + _FLOOR),
        "brief_end_to_start": math.log(apart[0, -1] + _FLOOR),
        **numbered("brief_least", places.min(axis=1).tolist()),
        **numbered("brief_most", places.max(axis=1).tolist()),
        **numbered("brief_crowding", (float((apart < near).sum()) / count**2 for near in _NEAR)),
        **numbered("brief_returns", (mean(returns < near) for near in _NEAR)),
        **numbered("brief_crossings", (places[:, 1:] * places[:, :-1] < 0).sum(axis=1).tolist()),
    }
    sequences = {
        "x": places[0],
        "y": places[1],
        "off_centre": np.abs(points),
        "step": np.log(lengths + _FLOOR),
        "rightward": headings.real,
        "downward": headings.imag,
        "level": np.abs(headings.real),
        "turn": turns.real,
        "return": np.log(returns + _FLOOR),
    }
    for name, values in sequences.items():
        features |= numbered(f"brief_{name}", values[:_LISTED].tolist())
        features |= numbered(f"brief_last_{name}", values[:-3:-1].tolist())
    columns, rows = (_near(axis, _PLACES, 0.08) for axis in places)
    sizes = _near(sequences["step"], _LOG_LENGTHS, 0.6)
    maps = {
        "density": rows.T @ columns,
        "step_by_heading": sizes.T @ _near(headings, _HEADINGS, 0.58),
        "step_by_turn": sizes[1:].T @ _near(turns, _TURNS, 0.58),
        "step_by_step": sizes[1:].T @ sizes[:-1],
    }
    for name, counts in maps.items():
        features |= numbered(f"brief_{name}", np.sqrt(counts).ravel().tolist())
    return features


def _near(values: NDArray[np.inexact], centres: NDArray[np.inexact], width: float) -> Floats:
    """How much each value belongs to each soft bin."""
    return np.asarray(np.exp(-0.5 * (np.abs(values[:, None] - centres) / width) ** 2))
