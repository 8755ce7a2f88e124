"""Three models fitted to the same rows: a linear one, boosted trees, and one that suits the study.

The third is a neural network for many pages, and otherwise a discriminant that is steady on few.
All give scores: centred log odds of classes taken as equally common, or one standardised number.
"""

from dataclasses import dataclass
from typing import Any, Self

import lightgbm
import numpy as np

from classify.models.network import Network, fit_network
from classify.page import Floats, Ints

MEMBERS = 3
_NETWORK_PAGES = 4000
_MOST_ROUNDS_AT_PAGES = 20_000
_SHRINKAGE = 8


@dataclass
class Panel:
    linear: Network
    trees: lightgbm.Booster
    third: Network

    def scores(self, rows: Floats) -> Floats:
        """By row, member and output."""
        linear = self.linear.scores(rows)
        boosted = np.reshape(
            self.trees.predict(rows, raw_score=True, num_threads=1), (len(rows), -1)
        )
        if linear.shape[1] == 2:
            boosted = boosted * [-0.5, 0.5]
        return np.stack([linear, boosted, self.third.scores(rows)], axis=1)

    def to_json(self) -> dict[str, Any]:
        return {
            "linear": self.linear.to_json(),
            "trees": self.trees.model_to_string(),
            "third": self.third.to_json(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        trees = lightgbm.Booster(model_str=saved["trees"])
        return cls(Network.from_json(saved["linear"]), trees, Network.from_json(saved["third"]))


def balance(answers: Floats) -> Floats:
    """Row weights, with a mean of 1, that make the classes equally common."""
    if answers.shape[1] == 1:
        return np.ones(len(answers))
    weights = answers @ (1 / np.maximum(answers.sum(axis=0), 1))
    return np.asarray(weights / weights.mean())


def fit_panel(rows: Floats, answers: Floats, people: Ints | None = None, copies: int = 1) -> Panel:
    """`answers` has one column of 0 and 1 for each class, or one column of numbers.

    A network needs each row's person. Each page has `copies` rows, which together weigh as one.
    """
    weights = balance(answers) / copies
    linear = Network([_fit_linear(rows, answers, weights)])
    if people is not None and answers.shape[1] > 1 and len(rows) >= _NETWORK_PAGES:
        third = fit_network(rows, answers, weights, people)
    else:
        boldness = float(linear.scores(rows).std())
        third = Network([_fit_discriminant(rows, answers, weights, boldness)])
    return Panel(linear, _fit_trees(rows, answers, weights), third)


def _fit_discriminant(
    rows: Floats, answers: Floats, weights: Floats, boldness: float
) -> tuple[Floats, Floats]:
    """Shrinkage LDA, in which a feature fades unless it differs with the answer beyond chance.

    Its scores on `rows` have `boldness` as their spread, since its own are too sure.
    """
    shares, outputs = weights / weights.sum(), answers.shape[1]
    centre = shares @ rows
    rest = rows - centre
    sizes = shares @ answers**2
    effects = (answers.T * shares) @ rest / (sizes[:, None] + 1e-9)
    rest -= answers @ effects
    spreads = np.sqrt(shares @ rest**2 + 0.15)
    explained = sizes @ (effects / spreads) ** 2
    relevance = explained / (explained + 3 * max(outputs - 1, 1) / weights.sum())
    gains = relevance / (np.sqrt(np.mean(relevance**2)) + 1e-9) / spreads
    rest *= gains * np.sqrt(shares)[:, None]
    slopes = gains[:, None] * _solve_shrunk(rest, (effects * gains).T)
    intercepts = -centre @ slopes
    if outputs > 1:
        intercepts -= (effects.T * slopes).sum(axis=0) / 2
        slopes -= slopes.mean(axis=1, keepdims=True)
        intercepts -= intercepts.mean()
    scale = boldness / ((rows @ slopes + intercepts).std() + 1e-9)
    return (slopes * scale).round(6), intercepts * scale


def _solve_shrunk(rest: Floats, effects: Floats) -> Floats:
    """Divides by the shrunk covariance of `rest`, working along its shorter side."""
    shrinkage = _SHRINKAGE * np.eye(min(rest.shape))
    if len(rest) > rest.shape[1]:
        return np.asarray(np.linalg.solve(rest.T @ rest + shrinkage, effects))
    shared = rest.T @ np.linalg.solve(rest @ rest.T + shrinkage, rest @ effects)
    return np.asarray((effects - shared) / _SHRINKAGE)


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
    rounds = np.interp(weights.sum(), (_NETWORK_PAGES, _MOST_ROUNDS_AT_PAGES), (150, 300))
    return lightgbm.train(settings, data, 450 if outputs == 2 else int(rounds))
