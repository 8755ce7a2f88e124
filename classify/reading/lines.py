"""Puts each fixation on a line of the text, whatever the tracker's vertical error.

A beam search follows several paths through the lines at once. Each has its own estimate of the
error, and is scored by how well that explains the heights and by how usual its moves are.
"""

import numpy as np

from classify.page import Floats, Ints, Page
from classify.reading.drift import Drift
from classify.reading.layout import Layout, text_layout, word_lines
from classify.reading.moves import Moves

__all__ = ["assign_lines", "word_lines"]

PATHS = 32
ORDERLY_WEIGHT = 0.3
"""What heights count for in orderly reading, where return sweeps are the surer evidence."""
FAR = 2.5
"""In line spacings: no tracker error explains a fixation this far from every line."""
OFF_TEXT = 1.5
"""The same, once the error is taken out."""
STRAYED = 0.9
"""A fixation this far from the line being read is a glance at another."""


def assign_lines(fixations: Floats, page: Page) -> Ints:
    """Each fixation's line, from 1; 0 where it has no position or is far from all the text."""
    lines = np.zeros(len(fixations), np.intp)
    if not len(page.boxes):
        return lines
    layout = text_layout(page)
    near = _away(fixations[:, 2], fixations[:, 3], layout).min(axis=1) <= FAR
    if not near.any():
        return lines
    x_px, y_px = fixations[near, 2:].T
    path, miss = _likeliest_path(x_px, y_px, layout)
    away = _away(x_px, layout.y_px[path] + miss * layout.spacing_px, layout)
    path = np.where(np.abs(miss) > STRAYED, away.argmin(axis=1), path)
    lines[near] = np.where(away.min(axis=1) <= OFF_TEXT, layout.number[path], 0)
    return lines


def _likeliest_path(x_px: Floats, y_px: Floats, layout: Layout) -> tuple[Ints, Floats]:
    """For each fixation, the index of its line, and how far it was from where that was expected."""
    drift, moves = Drift(x_px, y_px, layout), Moves(x_px, y_px, layout)
    count = len(layout.y_px)
    beliefs, cost, lines = drift.at_start(), np.zeros(1), np.zeros(1, np.intp)
    weight = 1 + (ORDERLY_WEIGHT - 1) * moves.order
    history = []
    for index, chances in enumerate(moves.chances()):
        forecast = drift.forecast(index, beliefs)
        costs = cost[:, None] - np.log(chances.take(lines, 0) * forecast.density**weight)
        paths, lines = np.divmod(costs.argsort(axis=None)[: 4 * PATHS], count)
        # Paths on one line with much the same offset have one future, so only the best goes on.
        best = _first_of_each(np.rint(2 * beliefs.offset)[paths] * count + lines)[:PATHS]
        paths, lines = paths[best], lines[best]
        beliefs, cost = drift.update(beliefs, forecast, paths, lines), costs[paths, lines]
        history.append((paths, lines, forecast.miss[paths, lines]))

    path, miss = np.empty(len(x_px), np.intp), np.empty(len(x_px))
    at = 0  # paths are kept best first
    for index, (paths, lines, misses) in reversed(list(enumerate(history))):
        path[index], miss[index], at = lines[at], misses[at], paths[at]
    return path, miss


def _first_of_each(kinds: Floats) -> Ints:
    """Where each value first comes, in order. `np.unique` takes twice as long on so few."""
    order = kinds.argsort(kind="stable")
    ranked, first = kinds[order], np.ones(len(kinds), bool)
    first[order[1:]] = ranked[1:] != ranked[:-1]
    return first.nonzero()[0]


def _away(x_px: Floats, y_px: Floats, layout: Layout) -> Floats:
    """From each point to each line, in line spacings. Eyes overshoot ends, so x counts less."""
    beside_px = np.maximum(layout.beside_px(x_px), 0)
    return np.asarray(np.hypot(beside_px / 3, y_px[:, None] - layout.y_px) / layout.spacing_px)
