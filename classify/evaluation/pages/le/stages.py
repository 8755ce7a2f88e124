"""A method that selects features, tunes or adds columns within a fold, before it fits."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from classify.dealing import deal
from classify.evaluation.folds import Fold
from classify.evaluation.methods import Finding, Guesses, Tags
from classify.evaluation.pages.estimators import EstimatorMethod, Fitted, filled
from classify.evaluation.pages.features import Columns
from classify.page import Floats, Ints
from classify.scores import score_numbers

Make = Callable[..., Any]
_INNER_FOLDS = 3
FEWEST_PAGES = 8


@dataclass(frozen=True)
class Work:
    """A fold's rows and models. It has no answer of a tested page."""

    names: Sequence[str]
    trained: Floats
    tested: Floats
    answers: Floats
    person: Ints
    classes: bool
    models: Mapping[str, Make]
    findings: Sequence[Finding] = ()

    def rows(self, train: Ints, test: Ints) -> tuple[Sequence[str], Floats, Floats]:
        return self.names, self.trained, self.tested

    def only(self, names: Iterable[str]) -> "Work":
        kept = np.flatnonzero(np.isin(self.names, list(names))).tolist()
        names = [self.names[at] for at in kept]
        return replace(
            self, names=names, trained=self.trained[:, kept], tested=self.tested[:, kept]
        )

    def inner_folds(self) -> list[tuple[Ints, Ints]]:
        """Of the training rows. Nobody is on both sides, unless they are all one person's."""
        groups = self.person if len(set(self.person)) > 1 else np.arange(len(self.person))
        fold = deal(groups, _INNER_FOLDS, self.answers.tolist())
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]

    def guess(self, make: Make, fit: Ints, held: Ints) -> Floats:
        """Of the training rows `held`, from those in `fit`."""
        if np.ptp(self.answers[fit]) == 0:
            return np.full(len(held), self.answers[fit[0]])
        model = make().fit(self.trained[fit], self.answers[fit])
        return np.asarray(model.predict(self.trained[held]), float)

    def score(self, held: Ints, guesses: Floats) -> float:
        """Balanced accuracy, or Spearman's correlation."""
        answers = self.answers[held]
        if not self.classes:
            return score_numbers(answers, guesses).spearman or 0.0
        return float(np.mean([(guesses[answers == one] == one).mean() for one in set(answers)]))


Stage = Callable[[Work, Fold], Work]


@dataclass
class Staged:
    """Several models on the same rows, which the stages prepare once for each fold."""

    tags: Tags
    answers: Floats
    person: Ints
    """Like `answers`, for every page of the study."""
    classes: bool
    columns: Columns
    models: Mapping[str, Make]
    stages: Sequence[Stage] = ()
    explain: Mapping[str, Callable[[Fitted], Iterable[Finding]]] = field(default_factory=dict)
    """By model."""

    def work(self, train: Ints, test: Ints) -> Work:
        names, *sides = self.columns.rows(train, test)
        known = self.answers[train], self.person[train]
        return Work(names, *filled(*sides), *known, self.classes, self.models)

    def run(self, folds: Sequence[Fold]) -> Iterator[tuple[Fold, Guesses | Finding]]:
        for fold in folds:
            if self.stages and len(fold.train) < FEWEST_PAGES:
                reason = f"Selection, tuning and added conditions need {FEWEST_PAGES} pages."
                for model in self.models:
                    yield (
                        fold,
                        Finding("skipped", [{"model": model, **self.tags, "reason": reason}]),
                    )
                continue
            work = self.work(fold.train, fold.test)
            for stage in self.stages:
                work = stage(work, fold)
            for table, rows in work.findings:
                yield fold, Finding(table, [{**self.tags, **row} for row in rows])
            for model, make in work.models.items():
                tags, explain = {"model": model, **self.tags}, self.explain.get(model)
                yield from EstimatorMethod(tags, self.answers, work, make, explain).run([fold])
