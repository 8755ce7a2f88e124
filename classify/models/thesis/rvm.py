"""The relevance vector machine of Tipping (2001)."""

import numpy as np
from scipy.special import expit

from classify.models.thesis.base import ArrayClassifier, at_most, rbf
from classify.page import Floats, Ints

_IRRELEVANT = 1e3
"""A weight whose prior precision passes this is taken to be zero."""
_BIAS_PRECISION = 1e-2
_LARGEST_STEP = 3.0
_SETTLED = 0.02


class RelevanceVectorMachine(ArrayClassifier):
    """Logistic regression on RBF kernels, where each weight has a prior precision of its own.

    The precisions are re-estimated from Laplace's approximation, and most grow without bound. Up
    to `candidates` rows, drawn at random, may become relevance vectors.
    """

    def __init__(
        self, candidates: int = 80, steps: int = 40, max_rows: int = 6000, random_state: int = 0
    ) -> None:
        self.candidates = candidates
        self.steps = steps
        self.max_rows = max_rows
        self.random_state = random_state

    def _fit(self, rows: Floats, positive: Ints) -> None:
        used = at_most(self.max_rows, positive, self.random_state)
        rows, positive = rows[used], positive[used]
        random = np.random.default_rng(self.random_state)
        # Half from each class, or a rare one would hardly be represented.
        picks = [random.permutation(np.flatnonzero(positive == value)) for value in (0, 1)]
        centres = rows[np.concatenate([pick[: self.candidates // 2] for pick in picks])]
        design = self._design(rows, centres)
        weights, precision = np.zeros(design.shape[1]), np.ones(design.shape[1])
        precision[0] = _BIAS_PRECISION
        for step in range(self.steps):
            weights, variance = _newton_step(design, positive, weights, precision)
            if step < 2 or step > self.steps - 3:  # the weights start and end near their mode
                continue
            determined = np.clip(1 - precision * variance, 1e-9, 1)
            updated = np.maximum(determined / (weights**2 + 1e-18), _BIAS_PRECISION)
            updated[0] = _BIAS_PRECISION
            if np.abs(np.log(updated / precision)).max() < _SETTLED:
                break
            kept = updated < _IRRELEVANT
            design, centres = design[:, kept], centres[kept[1:]]
            weights, precision = weights[kept], updated[kept]
        self.vectors_, self.weights_ = centres, weights

    def _log_odds(self, rows: Floats) -> Floats:
        return np.asarray(self._design(rows, self.vectors_) @ self.weights_)

    @staticmethod
    def _design(rows: Floats, centres: Floats) -> Floats:
        return np.column_stack([np.ones(len(rows)), rbf(rows, centres, 0.5 / rows.shape[1])])


def _newton_step(
    design: Floats, positive: Ints, weights: Floats, precision: Floats
) -> tuple[Floats, Floats]:
    """Weights nearer to the posterior's mode, and their variances."""
    expected = expit(design @ weights)
    covariance = np.linalg.inv(
        (design.T * (expected * (1 - expected))) @ design + np.diag(precision)
    )
    step = covariance @ (design.T @ (positive - expected) - precision * weights)
    damping = max(1, np.abs(design @ step).max() / _LARGEST_STEP)
    return weights + step / damping, np.diag(covariance)
