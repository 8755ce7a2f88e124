"""Which pages a model is fitted on, and which it is scored on."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from classify.evaluation.cases import Cases
from classify.page import Ints
from tracker.errors import GazelabError, suggest

THESIS_PAGES = 18
CURVE = range(3, 29)
_FOLDS = 5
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


def make_folds(cases: Cases, name: str) -> list[Fold]:
    plain = re.sub(r"[\s_]+", "-", name.strip().lower())
    plain = _ALIASES.get(plain, plain)
    if counted := re.fullmatch(r"(first|middle|last)(?:[-:=]?([1-9]\d{0,5}))?", plain):
        count = int(counted[2] or THESIS_PAGES)
        folds = list(_own_pages(cases, f"{counted[1]}-{count}", counted[1], [count]))
        needs = f"a participant with over {count} scored pages"
    elif plain in SPLITS:
        folds, needs = list(SPLITS[plain][0](cases, plain)), SPLITS[plain][1]
    else:
        choices = [*SPLITS, "first", "middle", "last"]
        raise GazelabError(f"There is no split '{name}'; {suggest(plain, choices)}")
    if not (folds := [fold for fold in folds if len(fold.train) and len(fold.test)]):
        raise GazelabError(f"The split {plain} needs {needs}, which this study lacks.")
    return folds


def deal(groups: Ints, folds: int, levels: Sequence[float] | None = None) -> Ints:
    """A fold for each item, such that a group's items share one.

    Groups are dealt out in order of their mean level, so that the folds are alike.
    """
    group = np.unique(groups, return_inverse=True)[1]
    order = np.random.default_rng(0).permutation(group.max() + 1)
    if levels is not None:
        means = np.bincount(group, levels) / np.bincount(group)
        order = order[np.argsort(means[order], kind="stable")]
    return np.argsort(order)[group] % folds


def _person_folds(cases: Cases, singly: bool = False) -> Ints:
    """For each scored page."""
    people = cases.person[cases.scored]
    if singly or len(set(people)) <= _MOST_LEFT_OUT_SINGLY:
        return people
    return deal(people, _FOLDS, [float(np.nanmean(cases.answers[page])) for page in cases.scored])


def _new_people(cases: Cases, name: str, singly: bool = False) -> Iterator[Fold]:
    pages, folds = cases.scored, _person_folds(cases, singly)
    for fold in np.unique(folds):
        yield Fold(name, pages[folds != fold], pages[folds == fold], int(fold))


def _own_pages(cases: Cases, name: str, place: str, counts: Sequence[int]) -> Iterator[Fold]:
    pages, folds = cases.scored, _person_folds(cases)
    for person in np.unique(cases.person[pages]):
        is_own = cases.person[pages] == person
        own, batch = pages[is_own], int(folds[is_own][0])
        others = pages[folds != batch]
        for count in (count for count in counts if count < len(own)):
            spare = len(own) - count
            start = {"first": 0, "middle": spare // 2, "last": spare}[place]
            chosen = np.arange(start, start + count)
            tags = {"training_pages": count}
            yield Fold(name, own[chosen], np.delete(own, chosen), batch, others, tags)


def _any_pages(cases: Cases, name: str) -> Iterator[Fold]:
    pages = cases.scored
    folds = deal(pages, _FOLDS, [float(np.nanmean(cases.answers[page])) for page in pages])
    for fold in range(_FOLDS):
        yield Fold(name, pages[folds != fold], pages[folds == fold], (name, fold))


SPLITS: dict[str, tuple[Callable[[Cases, str], Iterator[Fold]], str]] = {
    "participant": (_new_people, "two participants"),
    "leave-one-out": (partial(_new_people, singly=True), "two participants"),
    "learning-curve": (
        partial(_own_pages, place="first", counts=CURVE),
        f"a participant with over {CURVE[0]} scored pages",
    ),
    "random": (_any_pages, "two scored pages"),
}
"""How each is made, and what it needs of a study."""
_ALIASES = {
    **dict.fromkeys(["participants", "person", "people", "subject"], "participant"),
    **dict.fromkeys(["leave-one-participant-out", "loo", "lopo"], "leave-one-out"),
    **dict.fromkeys(["curve", "first-n"], "learning-curve"),
    "pages": "random",
}
