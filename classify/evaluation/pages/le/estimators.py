"""The classifiers and regressors of Le's Tables 5.6 and 5.9, and of section 5.3.3."""

from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, neighbors, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from classify.evaluation.pages.estimators import Estimator
from classify.page import Floats

_NEIGHBOURS = 5
_BALANCED = {"class_weight": "balanced"}
_BOOSTING = {
    "num_leaves": 15,
    "min_child_samples": 5,
    "colsample_bytree": 0.3,
    "subsample_freq": 1,
    "max_bin": 31,
    "importance_type": "gain",
    "force_col_wise": True,
    "deterministic": True,
    "random_state": 0,
    "n_jobs": 1,
    "verbose": -1,
}


def lightgbm(classes: bool, **settings: Any) -> Any:
    from lightgbm import LGBMClassifier, LGBMRegressor

    given: dict[str, Any] = _BOOSTING | settings
    return LGBMClassifier(class_weight="balanced", **given) if classes else LGBMRegressor(**given)


def _scaled(kind: Any, **settings: Any) -> Any:
    return make_pipeline(StandardScaler(), kind(**settings))


def _both_scaled(kind: Any, **settings: Any) -> Any:
    """For a regressor whose settings are in the label's units."""
    return TransformedTargetRegressor(_scaled(kind, **settings), transformer=StandardScaler())


class _Neighbours:
    """A participant's first pages can be fewer than the neighbours."""

    def __init__(self, kind: Any) -> None:
        self._kind = kind

    def fit(self, rows: Floats, answers: Floats) -> Any:
        return _scaled(self._kind, n_neighbors=np.clip(len(rows), 1, _NEIGHBOURS)).fit(
            rows, answers
        )


ESTIMATORS = {
    "et": Estimator(
        partial(ensemble.ExtraTreesClassifier, random_state=0, **_BALANCED),
        partial(ensemble.ExtraTreesRegressor, random_state=0, max_features=0.3),
    ),
    "rf": Estimator(
        partial(ensemble.RandomForestClassifier, random_state=0, **_BALANCED),
        partial(ensemble.RandomForestRegressor, random_state=0, max_features=0.3),
    ),
    "lgbm": Estimator(partial(lightgbm, True), partial(lightgbm, False)),
    "gb": Estimator(
        partial(ensemble.GradientBoostingClassifier, random_state=0, max_features="sqrt"),
        partial(ensemble.GradientBoostingRegressor, random_state=0, max_features="sqrt"),
    ),
    "svm": Estimator(partial(_scaled, svm.SVC, **_BALANCED), partial(_both_scaled, svm.SVR)),
    "knn": Estimator(
        partial(_Neighbours, neighbors.KNeighborsClassifier),
        partial(_Neighbours, neighbors.KNeighborsRegressor),
    ),
    "lr": Estimator(
        partial(_scaled, linear_model.LogisticRegression, max_iter=1000, **_BALANCED), None
    ),
    "br": Estimator(None, partial(_scaled, linear_model.BayesianRidge)),
    "ridge": Estimator(
        partial(_scaled, linear_model.RidgeClassifier, **_BALANCED),
        partial(_scaled, linear_model.Ridge),
    ),
    "elastic-net": Estimator(
        None, partial(_both_scaled, linear_model.ElasticNet, alpha=0.1, max_iter=5000)
    ),
}
