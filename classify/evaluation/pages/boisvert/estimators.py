"""The thesis's random forest, and the two methods that it was compared with."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from classify.evaluation.pages.estimators import Estimator
from classify.models.forest import RandomForest
from classify.page import Floats


class ScaledLasso:
    """The penalty is the size that chance gives a feature's slope, halved, so it needs no search.

    For classes it is logistic regression, of each class against the others.
    """

    def __init__(self, classes: bool) -> None:
        self._classes = classes

    def fit(self, rows: Floats, answers: Floats) -> Self:
        chance = np.sqrt(2 * np.log(rows.shape[1] + 1) / len(rows)) / 2
        if self._classes:
            # liblinear sums the loss, and a class's yes or no has a spread of 0.5.
            linear: Any = OneVsRestClassifier(_logistic(2 / (chance * len(rows))))
        else:
            linear = Lasso(chance * answers.std(), tol=1e-2, max_iter=5000)
        self._fitted = make_pipeline(StandardScaler(), linear).fit(rows, answers)
        return self

    def predict(self, rows: Floats) -> Floats:
        return np.asarray(self._fitted.predict(rows))


def _logistic(freedom: float) -> Any:
    settings = {"solver": "liblinear", "class_weight": "balanced", "tol": 1e-2, "random_state": 0}
    return LogisticRegression(C=freedom, l1_ratio=1, **settings)


def _boosted_classifier() -> Any:
    tree = DecisionTreeClassifier(max_depth=3, max_features="sqrt")
    return AdaBoostClassifier(tree, random_state=0)


def _boosted_regressor() -> Any:
    tree = DecisionTreeRegressor(max_depth=3, max_features="sqrt")
    return AdaBoostRegressor(tree, random_state=0)


ESTIMATORS = {
    "forest": Estimator(partial(RandomForest, True), partial(RandomForest, False)),
    "lasso": Estimator(partial(ScaledLasso, True), partial(ScaledLasso, False)),
    "adaboost": Estimator(_boosted_classifier, _boosted_regressor),
}
