"""Hajimirza's classifiers as a method: fitted afresh on each fold's training pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from classify.evaluation.cases import Cases
from classify.evaluation.folds import Fold
from classify.evaluation.methods import Finding, Guesses
from classify.models.thesis.arms import Arm, Recipe, select
from classify.models.thesis.selection import Selection
from classify.models.thesis.vectors import FEATURE_SETS, NAMES, Rows, Vector
from classify.page import Floats
from classify.scores import best_threshold

FIXED, TUNED = "0.5", "tuned"
"""The thesis's threshold, and the one that gives the best F1 on the training pages."""
PageRows = dict[Vector, list[Rows]]


def page_rows(cases: Cases) -> PageRows:
    return {
        vector: [
            Rows.of(entry.page, vector, answers, entry.factors[vector] if entry.factors else None)
            for entry, answers in zip(cases.entries, cases.answers, strict=True)
        ]
        for vector in NAMES
    }


@dataclass
class Training:
    """The rows of some pages, to fit on."""

    rows: dict[Vector, Rows]

    @classmethod
    def of(cls, rows: PageRows, pages: Sequence[int] | Any, vectors: Sequence[Vector]) -> Self:
        """Pages without gaze teach nothing."""
        seen = [page for page in pages if len(rows["scanpath"][page].values)] or pages
        return cls({v: Rows.join([rows[v][page] for page in seen]).known() for v in vectors})

    @property
    def possible(self) -> bool:
        return all(len(np.unique(rows.positive)) == 2 for rows in self.rows.values())

    def threshold(self, scores: Floats) -> float:
        answers = next(iter(self.rows.values())).answers
        return best_threshold(answers[~np.isnan(answers)], scores[~np.isnan(answers)])


@dataclass
class ThesisMethod:
    rows: PageRows
    classifier: str
    selection: str = "none"
    pca: Sequence[bool] = (False,)
    feature_sets: Sequence[str] = tuple(FEATURE_SETS)

    def run(self, folds: Sequence[Fold]) -> Iterator[tuple[Fold, Guesses | Finding]]:
        for fold in folds:
            yield from ((fold, result) for result in self._run(fold))

    def _run(self, fold: Fold) -> Iterator[Guesses | Finding]:
        vectors = [v for v in NAMES if any(v in FEATURE_SETS[name] for name in self.feature_sets)]
        training = Training.of(self.rows, fold.train, vectors)
        tags = {"model": self.classifier, "selection": self.selection}
        if not training.possible:
            reason = "The training pages need visits to both TC+ and TC- images."
            yield Finding("skipped", [tags | {"reason": reason}])
            return
        tested = {v: Rows.join([self.rows[v][page] for page in fold.test]) for v in vectors}
        chosen = {
            v: select(training.rows[v], Recipe(self.classifier, self.selection)) for v in vectors
        }
        if self.selection != "none":
            yield Finding("selection", [tags | row for v in vectors for row in _rows(v, chosen[v])])
        for pca in self.pca:
            recipe = Recipe(self.classifier, self.selection, pca)
            arms = {v: Arm.fit(v, training.rows[v], recipe, chosen[v].kept) for v in vectors}
            fitted = {v: arms[v].scores(training.rows[v]) for v in vectors}
            scores = {v: arms[v].scores(tested[v]) for v in vectors}
            named = tags | {"pca": "yes" if pca else "no"}
            for name in self.feature_sets:
                on_training, on_test = (
                    np.mean([by_vector[v] for v in FEATURE_SETS[name]], axis=0)
                    for by_vector in (fitted, scores)
                )
                for kind, limit in ((FIXED, 0.5), (TUNED, training.threshold(on_training))):
                    all_tags = named | {"features": name, "threshold": kind}
                    yield Guesses(all_tags, (on_test > limit).astype(float), on_test)
            if fold.split != "learning-curve":
                rules = [(v, rule) for v in vectors for rule in arms[v].rules()]
                yield Finding("rules", [named | {"features": v, "rule": text} for v, text in rules])


def _rows(vector: Vector, selection: Selection) -> Iterator[dict[str, Any]]:
    for index, feature in enumerate(NAMES[vector]):
        yield {
            "features": vector,
            "feature": feature,
            "kept": int(index in selection.kept),
            "score": float(selection.scores[index]),
            "step": float(selection.steps[index]),
        }
