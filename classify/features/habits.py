"""What the eyes keep doing over a long page, which tells one activity from another.

Runs of saccade directions follow the wordbooks of Bulling, Ward, Gellersen and Tröster (2011).
"""

import math

import numpy as np

from classify.features.brief import BRIEF_FIXATIONS
from classify.features.summary import Features, correlation, mean, numbered, quantiles
from classify.page import Floats
from tracker.events import Events

# Edges of a saccade's length, in screen widths.
_LENGTHS = np.array([0.025, 0.07, 0.18])
# In steps of the trace: 0.2, 1 and 5 s.
_SPANS = (4, 20, 100)
_FLOOR = 1e-3
_PATHS = np.array([0.008, 0.02, 0.05, 0.12, 0.3])
_DWELLS_MS = np.array([150, 250, 400, 700, 1500])


def wordbook_features(places: Floats) -> Features:
    """`places` has rows x and y, in screen widths. A brief scanpath gives none."""
    if places.shape[1] <= BRIEF_FIXATIONS:
        return {}
    right, down = places[:, 1:] - places[:, :-1]
    lengths = np.hypot(right, down)
    ways = np.rint(np.arctan2(down, right) * 2 / np.pi).astype(np.intp) % 4
    pairs = ways[:-1] * 4 + ways[1:]
    triples = pairs[:-1] * 4 + ways[2:]
    flat = np.abs(down) < 0.35 * np.abs(right)
    onward = flat & (right > 0)
    return {
        **numbered("word_length", _shares(ways * 4 + np.searchsorted(_LENGTHS, lengths), 16)),
        **numbered("word_pair", _shares(pairs, 16)),
        "word_variety": sum(_shares(triples, 64)),
        "word_onward": mean(onward),
        "word_backward": mean(flat & (right < 0)),
        "word_onward_run": math.sqrt(mean(onward[2:] & onward[1:-1] & onward[:-2])),
        **numbered("word_across", quantiles(np.log(np.abs(right) + _FLOOR), (0.25, 0.5, 0.9))),
        **numbered("word_upright", quantiles(np.log(np.abs(down) + _FLOOR), (0.25, 0.5, 0.9))),
    }


def dispersion_features(trace: Floats) -> Features:
    """How much ground the gaze covers in its calm, usual and busy moments."""
    features: Features = {}
    for span in _SPANS:
        count = trace.shape[1] // span
        if count < 3:
            break
        moments = trace[:, : count * span].reshape(2, count, span)
        x, y = np.log(moments.std(axis=2) + _FLOOR)
        ordered = np.sort([x, y, x - y])
        marks = ordered[:, [count * 15 // 100, count // 2, count * 85 // 100]].ravel()
        features |= numbered(f"dispersion_{span}", marks.tolist())
    return features


def pursuit_features(trace: Floats) -> Features:
    """How much of the time gaze rests, glides after something, or leaps, judged over 0.4 s."""
    count = trace.shape[1] // 8
    if count < 8:
        return {}
    places = (trace[0] + 1j * trace[1])[: count * 8].reshape(count, 4, 2).sum(axis=2) / 2
    moves = places[:, 1:] - places[:, :-1]
    sizes = np.abs(moves)
    paths = sizes.sum(axis=1) + 1e-9
    straightness = np.abs(places[:, -1] - places[:, 0]) / paths
    even = sizes.max(axis=1) < 0.55 * paths
    return {
        "gliding": math.sqrt(mean(even & (straightness > 0.85))),
        "straightness": mean(straightness),
        "even_straightness": mean(straightness[even]),
        **numbered("ground", _shares(np.searchsorted(_PATHS, paths), len(_PATHS) + 1)),
    }


def timing_features(events: Events) -> Features:
    """How time is shared among short and long fixations, and how long saccades and blinks take."""
    fixation_ms, saccade_ms = events.fixations[:, 1], events.saccades[:, 1]
    total_ms = fixation_ms.sum()
    if len(fixation_ms) <= BRIEF_FIXATIONS or not total_ms > 0:
        return {}
    kinds = np.searchsorted(_DWELLS_MS, fixation_ms)
    shares = np.bincount(kinds, np.maximum(fixation_ms, 0), len(_DWELLS_MS) + 1) / total_ms
    log_ms = np.log(np.maximum(fixation_ms, 1))
    return {
        **numbered("dwell", np.sqrt(shares).tolist()),
        "fixation_ms_spread": float(log_ms.std()),
        "fixation_ms_persistence": correlation(log_ms[1:], log_ms[:-1]),
        "saccade_ms": mean(np.log1p(np.maximum(saccade_ms, 0))),
        "blink_ms": mean(np.log1p(events.blinks[:, 1])),
    }


def _shares(codes: np.typing.NDArray[np.intp], kinds: int) -> list[float]:
    roots: list[float] = np.sqrt(np.bincount(codes, minlength=kinds) / len(codes)).tolist()
    return roots
