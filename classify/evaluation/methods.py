"""What a way of predicting has to offer, and the way that runs a model as a session would."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from classify.evaluation.cases import Cases
from classify.evaluation.folds import Fold
from classify.models.base import Model
from classify.models.columns import class_key
from classify.online import Labeller
from classify.page import Floats, Ints, Label
from classify.study.pages import Entry
from tracker.errors import GazelabError

Tags = Mapping[str, str]
ALONE, GAZE, TRUTH = "none", "gaze", "gaze and truth"
"""What a model is shown of a tested participant's earlier pages."""


class Guesses(NamedTuple):
    tags: Tags
    """Name the method. Guesses with the same tags are pooled over a split's folds."""
    predictions: Floats
    """In the order and the form of `Cases.answers_of(fold.test)`."""
    probabilities: Floats | None = None
    """Of TC+, for images."""


class Finding(NamedTuple):
    """Anything else that fitting shows, such as the chosen features. It becomes a table."""

    table: str
    rows: Sequence[Mapping[str, Any]]


class Method(Protocol):
    """It is sent to other processes, so it holds what it needs and no more."""

    def run(self, folds: Sequence[Fold]) -> Iterator[tuple[Fold, Guesses | Finding]]:
        """Whatever is fitted or chosen for a fold sees only `fold.train` and `fold.others`."""


@dataclass
class LiveModel:
    """Trains a model as `gazelab train` does, and labels pages as a session does."""

    cases: Cases
    tags: Tags
    train: Callable[[Sequence[Entry]], Model]
    histories: Sequence[str] = (GAZE,)
    adapts: bool = True
    """Whether it starts from other people where a fold trains on the tested person's own pages."""

    def run(self, folds: Sequence[Fold]) -> Iterator[tuple[Fold, Guesses | Finding]]:
        models: dict[bytes, Model] = {}
        for fold in folds:
            own = self.adapts and fold.others is not None and len(fold.others) > 0
            pages = fold.others if own and fold.others is not None else fold.train
            try:
                if pages.tobytes() not in models:
                    models = {pages.tobytes(): self.train(self._training_entries(pages))}
            except GazelabError as error:
                yield fold, Finding("skipped", [{**self.tags, "reason": str(error)}])
                continue
            for history in self.histories if fold.others is None else [GAZE]:
                labels = self._label(models[pages.tobytes()], fold, history, own)
                tags = {**self.tags, "earlier_pages": history}
                yield fold, Guesses(tags, *self._as_numbers(fold.test, labels))

    def _with_unscored(self, pages: Ints) -> Ints:
        theirs = np.flatnonzero(np.isin(self.cases.person, self.cases.person[pages]))
        return np.union1d(pages, np.setdiff1d(theirs, self.cases.scored))

    def _training_entries(self, pages: Ints) -> list[Entry]:
        cases, known = self.cases, set(pages.tolist())
        return [
            cases.answered(page) if page in known else cases.blind(page)
            for page in self._with_unscored(pages)
        ]

    def _label(self, model: Model, fold: Fold, history: str, own: bool) -> list[list[Label]]:
        cases, tested, labels = self.cases, set(fold.test.tolist()), []
        labellers = {person: Labeller([model]) for person in set(cases.person[fold.test])}
        for page in fold.train if own else ():
            entry = cases.answered(page)
            labellers[cases.person[page]].learn(entry.page, entry.truth)
        for page in fold.test if own or history == ALONE else self._with_unscored(fold.test):
            labeller, seen = labellers[cases.person[page]], cases.entries[page].page
            if page in tested:
                labels.append(labeller.label(seen))
            if history != ALONE:
                known = history == TRUTH and page in tested
                labeller.learn(seen, cases.answered(page).truth if known else {})
        return labels

    def _as_numbers(self, pages: Ints, labels: list[list[Label]]) -> tuple[Floats, Floats | None]:
        """A page that the model does not apply to gets NaN, and is not scored."""
        codes = {class_key(name): code for code, name in enumerate(self.cases.classes)}
        rows: list[tuple[object, object]] = []
        for page, given in zip(pages, labels, strict=True):
            rows += [
                (codes[class_key(one.prediction)] if codes else one.prediction, one.probability)
                for one in given
            ] or [(None, None)] * len(self.cases.answers[page])
        predictions, probabilities = np.array(rows, float).T
        return predictions, probabilities if self.cases.kind == "images" else None
