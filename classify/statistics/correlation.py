"""Pearson correlations between many columns at once, with missing values."""

import numpy as np

from classify.page import Floats, Ints

_FEWEST_ROWS = 3  # two points always lie on a line


def correlations(left: Floats, right: Floats) -> Floats:
    """Of each column of `left` with each of `right`, over the rows where both are known.

    NaN where either does not vary.
    """
    (a, has_a), (b, has_b) = _centred(left), _centred(right)
    count = has_a.T @ has_b
    sum_a, sum_b = a.T @ has_b, has_a.T @ b
    squares_a, squares_b = (a**2).T @ has_b, has_a.T @ b**2
    spread_a, spread_b = count * squares_a - sum_a**2, count * squares_b - sum_b**2
    varied = (spread_a > 1e-10 * count * squares_a) & (spread_b > 1e-10 * count * squares_b)
    scale = np.where(varied & (count >= _FEWEST_ROWS), spread_a * spread_b, np.nan)
    found: Floats = np.clip((count * (a.T @ b) - sum_a * sum_b) / np.sqrt(scale), -1, 1)
    return found


def correlations_by_group(left: Floats, right: Floats, group: Ints, groups: int) -> Floats:
    """A table of `correlations` for each code below `groups`."""
    order = np.argsort(group, kind="stable")
    parts = np.split(order, np.searchsorted(group[order], np.arange(1, groups)))
    return np.stack([correlations(left[rows], right[rows]) for rows in parts])


def _centred(table: Floats) -> tuple[Floats, Floats]:
    """The values less their column's mean, with 0 for the unknown; and 1 for each known one."""
    known = np.isfinite(table)
    means = np.where(known, table, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return np.where(known, table - means, 0), known.astype(float)
