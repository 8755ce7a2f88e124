"""A classifier for one feature vector, with the features and components that it was given."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit
from sklearn.decomposition import PCA

from classify.models.thesis.base import ArrayClassifier
from classify.models.thesis.rvm import RelevanceVectorMachine
from classify.models.thesis.selection import Selection, by_elimination, by_score
from classify.models.thesis.standard import LeastSquares, NeuralNetwork, SupportVectorMachine
from classify.models.thesis.tsk import FuzzyInference
from classify.models.thesis.vectors import NAMES, Rows, Vector
from classify.page import Floats, Ints

CLASSIFIERS: dict[str, type[ArrayClassifier]] = {
    "tsk": FuzzyInference,
    "nn": NeuralNetwork,
    "svm": SupportVectorMachine,
    "rvm": RelevanceVectorMachine,
    "lse": LeastSquares,
}
SELECTIONS = ("none", "score", "backward")
_KEPT_VARIANCE = 0.98


class Recipe(NamedTuple):
    classifier: str
    selection: str = "none"
    pca: bool = False


def select(rows: Rows, recipe: Recipe) -> Selection:
    if recipe.selection == "score":
        return by_score(rows)
    if recipe.selection == "backward":
        return by_elimination(rows, CLASSIFIERS[recipe.classifier]())
    count = rows.values.shape[1]
    return Selection(np.arange(count), *np.full((2, count), np.nan))


@dataclass
class Arm:
    vector: Vector
    classifier: str
    columns: Ints
    components: Floats | None
    estimator: ArrayClassifier

    @classmethod
    def fit(cls, vector: Vector, rows: Rows, recipe: Recipe, columns: Ints) -> Self:
        """`rows` hold both answers, and no unknown one."""
        values, components = rows.values[:, columns], None
        if recipe.pca and (spread := values.std(axis=0)).any():
            scale = np.where(spread > 0, spread, 1)
            axes = PCA(_KEPT_VARIANCE, svd_solver="full").fit(values / scale).components_
            components = axes.T / scale[:, None]
            values = values @ components
        estimator = CLASSIFIERS[recipe.classifier]().fit_clean(values, rows.positive)
        return cls(vector, recipe.classifier, columns, components, estimator)

    @property
    def features(self) -> list[str]:
        return [NAMES[self.vector][column] for column in self.columns]

    def scores(self, rows: Rows) -> Floats:
        """From 0 to 1, for each image."""
        values = rows.values[:, self.columns]
        if self.components is not None:
            values = values @ self.components
        return rows.by_image(expit(self.estimator.log_odds(values)) if len(values) else np.empty(0))

    def rules(self) -> list[str]:
        if not isinstance(self.estimator, FuzzyInference):
            return []
        if self.components is None:
            return self.estimator.rules(self.features)
        return self.estimator.rules([f"PC{n + 1}" for n in range(self.components.shape[1])])

    def to_json(self) -> dict[str, Any]:
        return {
            "vector": self.vector,
            "classifier": self.classifier,
            "features": self.features,
            "components": None if self.components is None else self.components.tolist(),
            "estimator": self.estimator.to_json(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(
            saved["vector"],
            saved["classifier"],
            np.array([NAMES[saved["vector"]].index(name) for name in saved["features"]]),
            None if saved["components"] is None else np.array(saved["components"]),
            CLASSIFIERS[saved["classifier"]].from_json(saved["estimator"]),
        )
