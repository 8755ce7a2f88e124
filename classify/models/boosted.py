"""Gradient-boosted trees as a scikit-learn classifier that is quick on one page."""

from collections.abc import Sequence
from typing import Any, Self

import lightgbm
import numpy as np
from numpy.typing import ArrayLike

from classify.models.binary import BinaryClassifier
from classify.models.odds import probabilities
from classify.page import Floats, Ints


class BoostedTrees(BinaryClassifier):
    """Two classes. `monotone` holds 1 or -1 for features that may only raise or lower the odds."""

    def __init__(
        self, trees: int = 100, leaves: int = 12, monotone: Sequence[int] | None = None
    ) -> None:
        self.trees = trees
        self.leaves = leaves
        self.monotone = monotone

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        base_log_odds: Floats | None = None,
        starts: Ints | None = None,
    ) -> Self:
        """With `base_log_odds`, the trees learn what to add to them.

        With `starts`, the first row of each page, they learn which is the page's one positive row.
        """
        rows, positive = self._training_data(X, y)

        def one_of_page(log_odds: Floats, _: object) -> tuple[Floats, Floats]:
            expected = probabilities(log_odds, starts)
            return expected - positive, expected * (1 - expected)

        settings = {
            "objective": "binary" if starts is None else one_of_page,
            "learning_rate": 0.1,
            "num_leaves": self.leaves,
            "min_data_in_leaf": int(np.clip(len(rows) // 40, 2, 60)),
            "lambda_l2": 10,
            "feature_fraction": 0.3 if rows.shape[1] > 10 else 1,
            "max_bin": 31,
            "feature_pre_filter": False,
            "monotone_constraints": list(self.monotone or []),
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }
        data = lightgbm.Dataset(rows, positive, init_score=base_log_odds)
        self.booster_ = lightgbm.train(settings, data, self.trees)
        return self

    def log_odds(self, rows: Floats) -> Floats:
        return np.asarray(self.booster_.predict(rows, raw_score=True, num_threads=1))

    def to_json(self) -> dict[str, Any]:
        """The trees are in LightGBM's own text format, which later versions read."""
        return {
            "parameters": self.get_params(),
            "classes": self.classes_.tolist(),
            "trees": self.booster_.model_to_string(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        estimator = cls(**saved["parameters"])
        estimator.classes_ = np.array(saved["classes"])
        estimator.booster_ = lightgbm.Booster(model_str=saved["trees"])
        estimator.n_features_in_ = estimator.booster_.num_feature()
        return estimator

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
