"""A participant's earlier pages, without their truth, as four rows that never grow.

The rows are their usual page, their first, and the least and the most of each feature.
"""

import numpy as np

from classify.page import Floats

ROWS = 4
# Older pages fade, since days and rigs differ.
_RECENT_PAGES = 24


def including(history: Floats | None, pages: int, row: Floats) -> Floats:
    """`history` of so many `pages`, and one more."""
    if history is None:
        return np.tile(row, (ROWS, 1))
    usual, first, least, most = history
    usual = usual + (row - usual) / min(pages + 1, _RECENT_PAGES)
    if pages >= _RECENT_PAGES:
        least, most = history[2:] + (usual - history[2:]) / _RECENT_PAGES
    return np.array([usual, first, np.minimum(least, row), np.maximum(most, row)])


def compare(row: Floats, history: Floats, scales: Floats) -> Floats:
    """Changes are in `scales`, since even a small one matters in a steady feature."""
    return np.concatenate([row, np.tanh((row - history) / scales).ravel()])


def compare_in_turn(rows: Floats, scales: Floats) -> Floats:
    """One participant's rows from the second on, each compared with those before it."""
    compared = np.empty((len(rows) - 1, rows.shape[1] * (ROWS + 1)))
    history = including(None, 0, rows[0])
    for pages, row in enumerate(rows[1:], 1):
        compared[pages - 1] = compare(row, history, scales)
        history = including(history, pages, row)
    return compared
