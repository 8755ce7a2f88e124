"""Gradient-boosted trees as a scikit-learn classifier that is quick on one page."""

from collections.abc import Sequence
from typing import Any, Self

import lightgbm
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from classify.page import Floats


class BoostedTrees(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Two classes. `monotone` holds 1 or -1 for features that may only raise or lower the odds."""

    def __init__(
        self, trees: int = 200, leaves: int = 12, monotone: Sequence[int] | None = None
    ) -> None:
        self.trees = trees
        self.leaves = leaves
        self.monotone = monotone

    def fit(self, X: ArrayLike, y: ArrayLike, base_log_odds: Floats | None = None) -> Self:
        """With `base_log_odds`, the trees learn what to add to them."""
        rows, classes = validate_data(self, X, y, ensure_all_finite="allow-nan", order="C")
        check_classification_targets(classes)
        self.classes_, positive = np.unique(classes, return_inverse=True)
        if len(self.classes_) != 2:
            found = "one class" if len(self.classes_) == 1 else "more classes"
            raise ValueError(f"Only binary classification is supported. There is {found} here.")
        settings = {
            "objective": "binary",
            "learning_rate": 0.05,
            "num_leaves": self.leaves,
            "min_data_in_leaf": int(np.clip(len(rows) // 40, 2, 60)),
            "lambda_l2": 5,
            "feature_fraction": 0.5 if rows.shape[1] > 10 else 1,
            "max_bin": 63,
            "monotone_constraints": list(self.monotone or []),
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }
        data = lightgbm.Dataset(rows, positive, init_score=base_log_odds)
        self.booster_ = lightgbm.train(settings, data, self.trees)
        return self

    def log_odds(self, rows: Floats) -> Floats:
        """`decision_function` without its checks, which take longer than the trees."""
        return np.asarray(self.booster_.predict(rows, raw_score=True, num_threads=1))

    def decision_function(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.log_odds(validate_data(self, X, reset=False, ensure_all_finite="allow-nan"))

    def predict_proba(self, X: ArrayLike) -> Floats:
        positive = expit(self.decision_function(X))
        return np.column_stack([1 - positive, positive])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(int)])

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
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags
