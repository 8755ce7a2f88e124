"""Comparisons that answer another question than the label's own, so have tables of their own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.stats import pearsonr

from classify.evaluation.folds import Fold
from classify.evaluation.methods import Finding, Guesses
from classify.evaluation.pages.estimators import EstimatorMethod
from classify.evaluation.tallies import ClassTally, Scored
from classify.evaluation.workers import Job
from classify.page import Floats, Ints


@dataclass
class Summarised:
    """Pools a method's guesses over the folds into one row of a table."""

    method: EstimatorMethod
    table: str
    summarise: Callable[[Ints, Floats, Floats], dict[str, Any]]
    """From the tested rows' places, answers and predictions."""
    places: Sequence[tuple[Ints, Ints]] | None = None
    """If the method's rows are not pages: each fold's training and test rows."""

    def run(self, folds: Sequence[Fold]) -> Iterator[tuple[Fold, Guesses | Finding]]:
        tested, guesses = [], []
        for at, fold in enumerate(folds):
            sides = self.places[at] if self.places else (fold.train, fold.test)
            train, test = (side[~np.isnan(self.method.answers[side])] for side in sides)
            own = [replace(fold, train=train, test=test)] if len(test) else []
            for _, result in self.method.run(own):
                if isinstance(result, Guesses):
                    tested.append(test)
                    guesses.append(result.predictions)
                elif result.table != "skipped":
                    yield fold, result
        if tested:
            rows = np.concatenate(tested)
            found = self.summarise(rows, self.method.answers[rows], np.concatenate(guesses))
            yield (
                folds[0],
                Finding(self.table, [{"participant": None, **self.method.tags, **found}]),
            )


def by_split(folds: Sequence[Fold]) -> list[list[Fold]]:
    """The folds whose guesses are pooled."""
    splits: dict[object, list[Fold]] = {}
    for fold in folds:
        splits.setdefault((fold.split, *fold.tags.items()), []).append(fold)
    return list(splits.values())


def summarised_jobs(method: Summarised, folds: Sequence[Fold]) -> list[Job]:
    return [Job(method, own) for own in by_split(folds)]


def accuracy(
    person: Ints, classes: int, rows: Ints, answers: Floats, predictions: Floats
) -> dict[str, Any]:
    tally = ClassTally(classes)
    tally.add(Scored(person[rows], answers, predictions, predictions, np.zeros(len(rows))))
    return {name: value for name, value in tally.overall().items() if name != "participants"}


def correlation(rows: Ints, answers: Floats, predictions: Floats) -> dict[str, Any]:
    """`p` is one-sided: a model that learnt nothing tends to correlate below 0 over folds."""
    found = np.nan, np.nan
    if len(rows) > 2 and np.ptp(answers) and np.ptp(predictions) > 1e-9 * np.ptp(answers):
        found = tuple(pearsonr(answers, predictions, alternative="greater"))
    return {"pages": len(rows), "pearson": float(found[0]), "p": float(found[1])}
