"""A scikit-learn estimator on sets of features, as a method."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from classify.evaluation.folds import Fold
from classify.evaluation.methods import Finding, Guesses, Tags
from classify.evaluation.pages.features import Columns
from classify.page import Floats


class Estimator(NamedTuple):
    """Each makes an unfitted estimator, with whatever scaling it needs."""

    classifier: Callable[[], Any] | None
    regressor: Callable[[], Any] | None


class Fitted(NamedTuple):
    estimator: Any
    names: Sequence[str]
    rows: Floats
    answers: Floats
    test_rows: Floats


@dataclass
class EstimatorMethod:
    tags: Tags
    answers: Floats
    """For every page of the study."""
    columns: Columns
    make: Callable[[], Any]
    explain: Callable[[Fitted], Iterable[Finding]] | None = None

    def run(self, folds: Sequence[Fold]) -> Iterator[tuple[Fold, Guesses | Finding]]:
        for fold in folds:
            answers = self.answers[fold.train]
            if len(np.unique(answers)) < 2:
                reason = "Its training pages all have the same label."
                yield fold, Finding("skipped", [{**self.tags, "reason": reason}])
                continue
            names, rows, test_rows = self.columns.rows(fold.train, fold.test)
            rows, test_rows = filled(rows, test_rows)
            estimator = self.make().fit(rows, answers)
            yield fold, Guesses(self.tags, np.asarray(estimator.predict(test_rows), float))
            fitted = Fitted(estimator, names, rows, answers, test_rows)
            for table, found in self.explain(fitted) if self.explain else ():
                yield fold, Finding(table, [{**self.tags, **row} for row in found])


def filled(rows: Floats, test_rows: Floats) -> tuple[Floats, Floats]:
    """A missing value counts as the training pages' mean."""
    known = np.isfinite(rows)
    means = rows.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    return np.where(known, rows, means), np.where(np.isfinite(test_rows), test_rows, means)
