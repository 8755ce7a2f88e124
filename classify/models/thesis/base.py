"""Classifiers that standardise their rows, and whose fitted state is only arrays."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from classify.models.binary import BinaryClassifier
from classify.page import Floats, Ints

_FURTHEST_SD = 5.0


class ArrayClassifier(BinaryClassifier):
    """So it is saved as plain JSON, and predicts without the library that fitted it."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self.fit_clean(*self._training_data(X, y))

    def fit_clean(self, rows: Floats, positive: Ints) -> Self:
        """`fit` without its checks, for finite rows and both 0 and 1."""
        spread = rows.std(axis=0)
        self.mean_, self.scale_ = rows.mean(axis=0), np.where(spread > 1e-12, spread, 1.0)
        self._fit(self._standardised(rows), positive)
        return self

    def log_odds(self, rows: Floats) -> Floats:
        return self._log_odds(self._standardised(rows))

    def to_json(self) -> dict[str, Any]:
        fitted = {name: value for name, value in vars(self).items() if name.endswith("_")}
        return {
            "parameters": self.get_params(),
            "fitted": {name: np.asarray(value).tolist() for name, value in fitted.items()},
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        estimator = cls(**saved["parameters"])
        for name, value in saved["fitted"].items():
            if name.endswith("_") and not name.startswith("_"):
                setattr(estimator, name, np.array(value))
        estimator.classes_, estimator.n_features_in_ = np.array([0, 1]), len(estimator.mean_)
        return estimator

    def _standardised(self, rows: Floats) -> Floats:
        scores: Floats = np.clip((rows - self.mean_) / self.scale_, -_FURTHEST_SD, _FURTHEST_SD)
        return scores

    def _fit(self, rows: Floats, positive: Ints) -> None:
        raise NotImplementedError

    def _log_odds(self, rows: Floats) -> Floats:
        raise NotImplementedError


def as_log_odds(share: Floats) -> Floats:
    """For outputs that are fitted to 0 and 1 but not bounded: the logit's tangent at a half."""
    return 4 * (share - 0.5)


def at_most(count: int, positive: Ints, seed: int) -> Ints:
    """A random choice of rows that keeps the classes' shares, and at least one of each."""
    if len(positive) <= count:
        return np.arange(len(positive))
    random, share = np.random.default_rng(seed), count / len(positive)
    classes = [np.flatnonzero(positive == value) for value in (0, 1)]
    picks = [random.choice(rows, max(round(len(rows) * share), 1), False) for rows in classes]
    return np.sort(np.concatenate(picks))


def rbf(rows: Floats, centres: Floats, gamma: float) -> Floats:
    distances: Floats = cdist(rows, centres.reshape(-1, rows.shape[1]), "sqeuclidean")
    return np.exp(np.multiply(distances, -gamma, out=distances), out=distances)


def ridge(design: Floats, answers: Floats | Ints, penalty: float) -> Floats:
    gram = design.T @ design + penalty * np.eye(design.shape[1])
    return np.asarray(np.linalg.solve(gram, design.T @ answers))
