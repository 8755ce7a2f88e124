"""What the classifiers of two classes share of scikit-learn's interface."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from classify.page import Floats, Ints


class BinaryClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def log_odds(self, rows: Floats) -> Floats:
        """`decision_function` without its checks, which take longer than a page's labels."""
        raise NotImplementedError

    def decision_function(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.log_odds(validate_data(self, X, reset=False, **self._accepted))

    def predict_proba(self, X: ArrayLike) -> Floats:
        positive = expit(self.decision_function(X))
        return np.column_stack([1 - positive, positive])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(int)])

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Ints]:
        """The checked rows, and 1 for those of the second class."""
        rows, classes = validate_data(self, X, y, order="C", **self._accepted)
        check_classification_targets(classes)
        self.classes_, positive = np.unique(classes, return_inverse=True)
        if len(self.classes_) != 2:
            found = "one class" if len(self.classes_) == 1 else "more classes"
            raise ValueError(f"Only binary classification is supported. There is {found} here.")
        return rows, positive

    @property
    def _accepted(self) -> dict[str, Any]:
        gaps = get_tags(self).input_tags.allow_nan
        return {"dtype": np.float64, "ensure_all_finite": "allow-nan" if gaps else True}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
