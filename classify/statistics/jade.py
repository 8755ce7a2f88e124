"""Independent components by JADE (Cardoso and Souloumiac 1993)."""

from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from classify.page import Floats

VARIANCE_KEPT = 0.98
_MOST_SWEEPS = 100
_SMALLEST_TURN = 1e-8


class Components(NamedTuple):
    """The strongest comes first, and its largest weight is positive."""

    sources: Floats
    """A column for each component, with mean 0 and variance 1."""
    weights: Floats
    """A row for each component: `sources @ weights` gives back the centred table."""


def jade(table: Floats, variance_kept: float = VARIANCE_KEPT) -> Components:
    """Of a table without gaps. PCA first keeps the fewest axes that hold `variance_kept`."""
    left, sizes, axes = np.linalg.svd(table - table.mean(axis=0), full_matrices=False)
    shares = np.cumsum(sizes**2) / (sizes**2).sum()
    count = int((shares < variance_kept - 1e-12).sum()) + 1
    white = left[:, :count] * np.sqrt(len(table))
    turn = _diagonaliser(_cumulants(white))
    weights = turn.T @ (sizes[:count, None] * axes[:count]) / np.sqrt(len(table))
    order = np.argsort(-(weights**2).sum(axis=1))
    signs = np.sign(weights[np.arange(count), abs(weights).argmax(axis=1)])
    return Components((white @ turn * signs)[:, order], (weights * signs[:, None])[order])


def _cumulants(white: Floats) -> Floats:
    """The fourth-order ones, as a matrix for each pair of columns."""
    unit, matrices = np.eye(white.shape[1]), []
    for i, j in combinations_with_replacement(range(len(unit)), 2):
        moments = (white.T * (white[:, i] * white[:, j])) @ white / len(white)
        gaussian = unit[i, j] * unit + np.outer(unit[i], unit[j]) + np.outer(unit[j], unit[i])
        matrices.append((moments - gaussian) * (1 if i == j else np.sqrt(2)))
    return np.array(matrices)


def _diagonaliser(matrices: Floats) -> Floats:
    """The rotation that brings them all nearest to diagonal, found one plane at a time."""
    turn = np.eye(matrices.shape[1])
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for p, q in combinations(range(len(turn)), 2):
            on, off = matrices[:, p, p] - matrices[:, q, q], 2 * matrices[:, p, q]
            angle = np.arctan2(2 * on @ off, on @ on - off @ off) / 4
            plane = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            turn[:, [p, q]] = turn[:, [p, q]] @ plane
            matrices[:, :, [p, q]] = matrices[:, :, [p, q]] @ plane
            matrices[:, [p, q]] = plane.T @ matrices[:, [p, q]]
            largest = max(largest, abs(float(angle)))
        if largest < _SMALLEST_TURN:
            break
    return turn
