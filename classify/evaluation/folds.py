"""Ways of dividing pages into those that a model is fitted on and those it is scored on."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from classify.dealing import deal
from classify.evaluation.cases import Cases
from classify.page import Ints
from tracker.errors import GazelabError

_FOLDS = 5
_OWN_FOLDS = 4
_CROSSED_FOLDS = 3
_MOST_LEFT_OUT_SINGLY = 20


@dataclass(frozen=True)
class Fold:
    split: str
    train: Ints
    test: Ints
    batch: Hashable
    """Folds of one batch run together, and can share a model of the same pages."""
    others: Ints | None = None
    """If `train` is the tested person's own pages: other people's, which a model may start from."""
    tags: dict[str, int] = field(default_factory=dict)
    """Folds with other tags are scored apart."""


def person_folds(cases: Cases, singly: bool = False) -> Ints:
    """For each scored page."""
    people = cases.person[cases.scored]
    if singly or len(set(people)) <= _MOST_LEFT_OUT_SINGLY:
        return people
    return deal(people, _FOLDS, _levels(cases))


def new_people(cases: Cases, name: str, singly: bool = False) -> Iterator[Fold]:
    pages, folds = cases.scored, person_folds(cases, singly)
    for fold in np.unique(folds):
        yield Fold(name, pages[folds != fold], pages[folds == fold], int(fold))


def own_pages(cases: Cases, name: str, place: str, counts: Sequence[int]) -> Iterator[Fold]:
    for places, batch, others in _each_person(cases):
        own = cases.scored[places]
        for count in (count for count in counts if count < len(own)):
            spare = len(own) - count
            start = {"first": 0, "middle": spare // 2, "last": spare}[place]
            chosen = np.arange(start, start + count)
            tags = {"training_pages": count}
            yield Fold(name, own[chosen], np.delete(own, chosen), batch, others, tags)


def any_pages(cases: Cases, name: str) -> Iterator[Fold]:
    return _each_fold(cases, name, deal(cases.scored, _FOLDS, _levels(cases)))


def new_values(cases: Cases, name: str, column: str, folds: int = _FOLDS) -> Iterator[Fold]:
    """No value of the column is on both sides."""
    return _each_fold(cases, name, deal(ranked(cases, column), folds))


def new_people_and_stimuli(cases: Cases, name: str) -> Iterator[Fold]:
    pages = cases.scored
    people = deal(cases.person[pages], _CROSSED_FOLDS, _levels(cases))
    stimuli = deal(ranked(cases, "stimulus"), _CROSSED_FOLDS)
    for one, other in product(range(_CROSSED_FOLDS), repeat=2):
        train, test = (people != one) & (stimuli != other), (people == one) & (stimuli == other)
        yield Fold(name, pages[train], pages[test], (name, one, other))


def half_of_each_person(cases: Cases, name: str) -> Iterator[Fold]:
    people, halves = cases.person[cases.scored], np.zeros(len(cases.scored), np.intp)
    random = np.random.default_rng(0)
    for person in np.unique(people):
        halves[people == person] = random.permutation((people == person).sum()) % 2
    return _each_fold(cases, name, halves)


def within_each_person(cases: Cases, name: str) -> Iterator[Fold]:
    levels = np.array(_levels(cases))
    for own, batch, others in _each_person(cases):
        folds, pages = deal(own, _OWN_FOLDS, levels[own].tolist()), cases.scored[own]
        for fold in range(_OWN_FOLDS):
            yield Fold(name, pages[folds != fold], pages[folds == fold], batch, others)


def later_days(cases: Cases, name: str, apart: bool = False) -> Iterator[Fold]:
    """Fitted on each participant's first days and scored on the rest, together or `apart`."""
    day, people = ranked(cases, "day"), cases.person[cases.scored]
    for person in np.unique(people):
        day[people == person] = np.unique(day[people == person], return_inverse=True)[1]
    for days in range(1, day.max() + 1):
        early, tags = day < days, {"training_days": days}
        if not apart:
            yield Fold(name, cases.scored[early], cases.scored[~early], (name, days), None, tags)
        for own, batch, others in _each_person(cases) if apart else ():
            pages = cases.scored[own]
            yield Fold(name, pages[early[own]], pages[~early[own]], batch, others, tags)


def _each_fold(cases: Cases, name: str, folds: Ints) -> Iterator[Fold]:
    for fold in np.unique(folds).tolist():
        yield Fold(name, cases.scored[folds != fold], cases.scored[folds == fold], (name, fold))


def _each_person(cases: Cases) -> Iterator[tuple[Ints, int, Ints]]:
    """Where their pages are among the scored ones, their batch, and other batches' pages."""
    people, folds = cases.person[cases.scored], person_folds(cases)
    for person in np.unique(people):
        own = np.flatnonzero(people == person)
        yield own, int(folds[own[0]]), cases.scored[folds != folds[own[0]]]


def _levels(cases: Cases) -> list[float]:
    return [float(np.nanmean(cases.answers[page])) for page in cases.scored]


def ranked(cases: Cases, column: str) -> Ints:
    """For each scored page, its value's rank. Numbers come before text."""
    try:
        values = cases.column(column)
    except GazelabError as error:
        raise GazelabError(
            f"A split by {column} needs that column in the pages table, which this study lacks."
        ) from error
    if gaps := [cases.entries[page].row for page in cases.scored if values[page] is None]:
        raise GazelabError(
            f"This split needs every page's {column}, and {gaps[0]['participant']}'s page "
            f"{gaps[0]['page']} has none."
        )
    ordered = sorted({values[page] for page in cases.scored}, key=lambda v: (isinstance(v, str), v))
    rank = {value: code for code, value in enumerate(ordered)}
    return np.array([rank[values[page]] for page in cases.scored], np.intp)
