"""Logistic regression on skewed features with gaps, as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from classify.models.binary import BinaryClassifier
from classify.models.odds import fit_weights
from classify.page import Floats, Ints

_LIMIT_SD = 4


class LinearOdds(BinaryClassifier):
    """Large values are drawn in by a logarithm, and a missing one counts as typical."""

    def __init__(self, penalty: float = 30) -> None:
        self.penalty = penalty

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        base_log_odds: Floats | None = None,
        starts: Ints | None = None,
    ) -> Self:
        """The last two are as for `BoostedTrees`."""
        rows, positive = self._training_data(X, y)
        known = np.maximum((~np.isnan(rows)).sum(axis=0), 1)
        self.units_ = np.nansum(np.abs(rows), axis=0) / known / 2 + 1e-9
        drawn_in = np.arcsinh(rows / self.units_)
        self.means_ = np.nansum(drawn_in, axis=0) / known
        spreads = np.sqrt(np.nansum((drawn_in - self.means_) ** 2, axis=0) / known)
        self.spreads_ = np.where(spreads > 1e-6, spreads, 1)
        base = np.zeros(len(rows)) if base_log_odds is None else base_log_odds
        certainty = np.diag([0.1, *[self.penalty] * rows.shape[1]])
        prior = np.zeros(len(certainty)), certainty
        answers = positive.astype(np.float64)
        self.weights_ = fit_weights(self._terms(drawn_in), answers, base, starts, prior)[0]
        return self

    def log_odds(self, rows: Floats) -> Floats:
        return np.asarray(self._terms(np.arcsinh(rows / self.units_)) @ self.weights_)

    def _terms(self, drawn_in: Floats) -> Floats:
        scores = ((drawn_in - self.means_) / self.spreads_).clip(-_LIMIT_SD, _LIMIT_SD)
        scores[np.isnan(scores)] = 0
        return np.column_stack([np.ones(len(scores)), scores])

    def to_json(self) -> dict[str, Any]:
        fitted = ("classes_", "units_", "means_", "spreads_", "weights_")
        arrays = {name: getattr(self, name).tolist() for name in fitted}
        return {"parameters": self.get_params()} | arrays

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        estimator = cls(**saved["parameters"])
        estimator.classes_ = np.array(saved["classes_"])
        estimator.units_, estimator.means_, estimator.spreads_, estimator.weights_ = (
            np.array(saved[name], float) for name in ("units_", "means_", "spreads_", "weights_")
        )
        estimator.n_features_in_ = len(estimator.units_)
        return estimator

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
