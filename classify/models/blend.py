"""A regularised linear model and randomised boosted trees, fitted to the same rows.

Both give scores: centred log odds of classes taken as equally common, or one standardised number.
"""

from dataclasses import dataclass
from typing import Any, Self

import lightgbm
import numpy as np

from classify.page import Floats


@dataclass
class Pair:
    slopes: Floats
    intercepts: Floats
    trees: lightgbm.Booster

    def scores(self, rows: Floats) -> Floats:
        """By row, member and output."""
        linear = rows @ self.slopes + self.intercepts
        boosted = np.reshape(
            self.trees.predict(rows, raw_score=True, num_threads=1), (len(rows), -1)
        )
        if linear.shape[1] == 2:
            boosted = boosted * [-0.5, 0.5]
        return np.stack([linear, boosted], axis=1)

    def to_json(self) -> dict[str, Any]:
        return {
            "slopes": self.slopes.tolist(),
            "intercepts": self.intercepts.tolist(),
            "trees": self.trees.model_to_string(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        trees = lightgbm.Booster(model_str=saved["trees"])
        return cls(np.array(saved["slopes"]), np.array(saved["intercepts"]), trees)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def balance(answers: Floats) -> Floats:
    """Row weights, with a mean of 1, that make the classes equally common."""
    if answers.shape[1] == 1:
        return np.ones(len(answers))
    weights = answers @ (1 / np.maximum(answers.sum(axis=0), 1))
    return np.asarray(weights / weights.mean())


def fit_pair(rows: Floats, answers: Floats, copies: int = 1) -> Pair:
    """`answers` has one column of 0 and 1 for each class, or one column of numbers.

    Each page has `copies` rows, which together weigh as one.
    """
    weights = balance(answers) / copies
    return Pair(*_fit_linear(rows, answers, weights), _fit_trees(rows, answers, weights))


def _fit_linear(rows: Floats, answers: Floats, weights: Floats) -> tuple[Floats, Floats]:
    from sklearn.linear_model import LogisticRegression, Ridge

    outputs = answers.shape[1]
    if outputs == 1:
        ridge = Ridge(alpha=2.0 * rows.shape[1]).fit(rows, answers[:, 0], weights)
        return ridge.coef_[:, None].round(6), np.array([ridge.intercept_])
    # One faint row for each class keeps a class that these rows lack possible, but unlikely.
    rows = np.vstack([rows, np.zeros((outputs, rows.shape[1]))])
    classes = np.concatenate([answers.argmax(axis=1), np.arange(outputs)])
    strength = float(np.clip(5000 / weights.sum(), 4, 30)) / rows.shape[1]
    linear = LogisticRegression(C=strength, max_iter=1000, tol=1e-3)
    linear.fit(rows, classes, np.concatenate([weights, np.full(outputs, 0.05)]))
    halves = [-0.5, 0.5] if outputs == 2 else 1
    return (linear.coef_.T * halves).round(6), linear.intercept_ * halves


def _fit_trees(rows: Floats, answers: Floats, weights: Floats) -> lightgbm.Booster:
    outputs = answers.shape[1]
    settings = {
        "objective": {1: "regression", 2: "binary"}.get(outputs, "multiclass"),
        "num_class": outputs if outputs > 2 else 1,
        "learning_rate": {1: 0.03, 2: 0.035}.get(outputs, 0.06),
        "num_leaves": int(np.clip(weights.sum() ** 0.5 / 4, 4, 31)),
        "min_data_in_leaf": int(np.clip(weights.sum() / 40, 2, 30) * len(rows) / weights.sum()),
        "min_data_in_bin": 1,
        "lambda_l2": 3,
        "feature_fraction": float(np.clip(3 / rows.shape[1] ** 0.5, 0.05, 0.5)),
        "extra_trees": True,
        "max_bin": 31,
        "feature_pre_filter": False,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }
    target = answers[:, 0] if outputs == 1 else answers.argmax(axis=1)
    data = lightgbm.Dataset(rows, target, weight=weights)
    return lightgbm.train(settings, data, 450 if outputs == 2 else 150)
