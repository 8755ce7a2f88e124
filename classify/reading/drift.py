"""Follows the line being read and the tracker's vertical error together.

A Viterbi search over lines, in which the best path to each line carries its own Kalman filter
of the error. Heights are in line spacings.
"""

import numpy as np

from classify.page import Floats, Ints
from classify.reading.layout import Layout
from classify.reading.moves import Moves

OFFSET = 0.5
TILT = 0.3
STRETCH = 0.25
BEND = 0.15
DRIFT = 0.015
WANDER = 0.12
MEMORY = 0.85
STRAY = 0.002
NOISE = 1.0
RESHAPE = 0.01

_BUMPS = np.linspace(-1, 1, 5)


def follow_lines(x_px: Floats, y_px: Floats, layout: Layout) -> tuple[Ints, Floats]:
    """For each fixation, the index of the line being read and the error at that place, in px."""
    y, line_y = y_px / layout.spacing_px, layout.y_px / layout.spacing_px
    count, each = len(line_y), np.arange(len(line_y))
    moves, scatter = Moves(x_px, y_px, layout), _scatter(y) * NOISE
    down = (line_y - line_y.mean()) / max(np.ptp(line_y) / 2, 4)
    across_terms = _across_terms(x_px, layout)
    spread = np.array([WANDER, OFFSET, TILT, *[BEND] * len(_BUMPS), STRETCH, BEND])
    change = np.diag(np.array([WANDER * np.sqrt(1 - MEMORY**2), DRIFT, RESHAPE, *[RESHAPE] * len(_BUMPS), 0, 0]) ** 2)
    kept = np.array([MEMORY, *[1] * (len(spread) - 1)])
    kept_twice = np.outer(kept, kept)

    cost, lines = np.zeros(1), np.zeros(1, np.intp)
    mean = np.zeros((1, len(spread)))
    covariance = np.diag(spread**2)[None]
    terms = np.empty((len(spread), count))
    terms[-2] = down
    history = []
    for index, across in enumerate(across_terms):
        terms[:-2] = across[:, None]
        terms[-1] = down * across[2]
        shared = covariance @ terms
        variance = np.einsum("pti,ti->pi", shared, terms) + scatter**2
        miss = y[index] - line_y - mean @ terms
        surprise = 1 + miss**2 / (DF * variance)
        fit = 0.38 * surprise ** (-(DF + 1) / 2) / np.sqrt(variance)
        total = cost[:, None] - np.log(moves.chances(index, lines) * (fit + STRAY))
        order = total.argsort(axis=None)[: 4 * BEAM]
        best, lines = np.divmod(order, count)
        level = mean[best, 1] + mean[best, -2] * down[lines] + 0.35 * mean[best, 3:-2].sum(axis=1)
        first = np.sort(np.unique(np.round(level * BUCKET) * count + lines, return_index=True)[1])[:BEAM]
        pick = best, lines = best[first], lines[first]
        cost, fit, miss, shared = total[pick], fit[pick], miss[pick], shared[best, :, lines]
        trust = fit / (fit + STRAY) * np.minimum((DF + 1) / DF / surprise[pick], 1)
        gain = shared * (trust / variance[pick])[:, None]
        history.append((best, lines, y[index] - line_y[lines] - miss * (1 - (gain * terms.T[lines]).sum(axis=1))))
        mean = (mean[best] + gain * miss[:, None]) * kept
        covariance = (covariance[best] - gain[:, :, None] * shared[:, None]) * kept_twice + change

    path, errors = np.empty(len(y), np.intp), np.empty(len(y))
    at = 0
    for index in reversed(range(len(y))):
        at, path[index], errors[index] = (column[at] for column in history[index])
    return path, errors * layout.spacing_px

DF = 6
BEAM = 24
BUCKET = 2

def _across_terms(x_px: Floats, layout: Layout) -> Floats:
    left_px, right_px = layout.left_px.min(), layout.right_px.max()
    half_px = max((right_px - left_px) / 2, 4 * layout.spacing_px)
    across = np.clip((x_px - (left_px + right_px) / 2) / half_px, -1.2, 1.2)
    bumps = np.exp(-0.5 * ((across[:, None] - _BUMPS) / 0.35) ** 2)
    return np.column_stack([np.ones((len(across), 2)), across, bumps])


def _scatter(y: Floats) -> float:
    steps = np.diff(y)
    within_line = np.abs(steps - np.round(steps))
    return max(float(np.median(np.append(within_line, [0.1] * 9))), 0.05)
