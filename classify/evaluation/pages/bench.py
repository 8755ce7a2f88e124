"""Turns the names of an estimator and of feature sets into jobs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from classify.evaluation.cases import Cases
from classify.evaluation.folds import Fold
from classify.evaluation.methods import Finding
from classify.evaluation.pages.estimators import Estimator, EstimatorMethod, Fitted
from classify.evaluation.pages.features import Columns, FeatureSet, Joined
from classify.evaluation.workers import Job, jobs_of


@dataclass
class Bench:
    cases: Cases
    estimators: Mapping[str, Estimator]
    feature_sets: Mapping[str, FeatureSet]
    notes: list[str]
    """For the reader: what was left out, and why."""
    _columns: dict[str, Columns | str] = field(default_factory=dict)

    def columns(self, features: str) -> Columns | None:
        """Of sets joined by `+`. None, with a note, if the study lacks what one of them needs."""
        parts = []
        for name in features.split("+"):
            if name not in self._columns:
                pages = [entry.page for entry in self.cases.entries]
                self._columns[name] = self.feature_sets[name].columns(pages)
            if isinstance(part := self._columns[name], str):
                self.notes.append(f"The feature set {name} is left out: it needs {part}.")
            else:
                parts.append(part)
        return Joined(parts) if len(parts) == features.count("+") + 1 else None

    def jobs(
        self,
        model: str,
        features: str,
        folds: Sequence[Fold],
        explain: Callable[[Fitted], Iterable[Finding]] | None = None,
        **more_tags: str,
    ) -> list[Job]:
        """None, if the estimator is not for this kind of label or the features do not apply."""
        classifier, regressor = self.estimators[model]
        make, columns = classifier if self.cases.classes else regressor, self.columns(features)
        if not (make and columns):
            return []
        tags = {"model": model, "features": features, **more_tags}
        answers = np.concatenate(self.cases.answers)
        return jobs_of(EstimatorMethod(tags, answers, columns, make, explain), folds)
