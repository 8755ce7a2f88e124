"""Two-way analysis of variance from the cells' sums, for unbalanced data and empty cells too."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from classify.page import Floats, Ints


class Effect(NamedTuple):
    """`f`, `p` and the effect size are NaN if the data cannot test the effect."""

    f: float
    p: float
    df: int
    df_error: int
    partial_eta_squared: float


class TwoWay(NamedTuple):
    first: Effect
    second: Effect
    interaction: Effect
    rows: int


def two_way(values: Floats, first: Ints, second: Ints) -> TwoWay:
    """Type II sums of squares: each factor after the other, and the interaction after both.

    The factors are codes from 0. Rows whose value is not finite are left out.
    """
    known = np.isfinite(values)
    if not known.any():
        untested = _effect(0, 0, 0, 0)
        return TwoWay(untested, untested, untested, 0)
    values, first, second = values[known], first[known], second[known]
    values = values - values[0]  # exact zeros, if they are all the same
    levels = int(second.max()) + 1
    cell = first * levels + second
    all_counts = np.bincount(cell)
    all_means = np.bincount(cell, values) / np.maximum(all_counts, 1)
    error = float(np.square(values - all_means[cell]).sum())
    filled = np.flatnonzero(all_counts)
    counts, means = all_counts[filled], all_means[filled]
    if error <= 1e-20 * float(np.square(values).sum()):
        error = 0

    # What each smaller model leaves unexplained of the cells' means, and its free parameters.
    rows, columns = (np.unique(codes, return_inverse=True)[1] for codes in divmod(filled, levels))

    def within(table: Floats, groups: Ints) -> Floats:
        sums = np.column_stack([np.bincount(groups, counts * column) for column in table.T])
        centres = sums / np.bincount(groups, counts)[:, None]
        return np.asarray((table - centres[groups]) * np.sqrt(counts)[:, None])

    after_first, after_second = (within(means[:, None], groups) for groups in (rows, columns))
    contrasts = within(np.eye(columns.max() + 1)[columns], rows)
    axes, sizes, _ = np.linalg.svd(contrasts, full_matrices=False)
    axes = axes[:, sizes > 1e-8]
    after_both = after_first - axes @ (axes.T @ after_first)
    left_first, left_second, left_both = (
        float(np.square(left).sum()) for left in (after_first, after_second, after_both)
    )
    free = int(rows.max()) + 1 + axes.shape[1]
    df_error = len(values) - len(filled)
    return TwoWay(
        _effect(left_second - left_both, free - int(columns.max()) - 1, error, df_error),
        _effect(left_first - left_both, axes.shape[1], error, df_error),
        _effect(left_both, len(filled) - free, error, df_error),
        len(values),
    )


def holm(p: Floats) -> Floats:
    """p-values adjusted for there being several (Holm 1979). NaN is no test."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _effect(squares: float, df: int, error: float, df_error: int) -> Effect:
    if not (df and df_error and error):
        return Effect(math.nan, math.nan, df, df_error, math.nan)
    squares = max(squares, 0)
    f = squares / df / (error / df_error)
    return Effect(f, float(fdtrc(df, df_error, f)), df, df_error, squares / (squares + error))
