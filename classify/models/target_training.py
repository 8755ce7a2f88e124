"""Fits a target model, and measures it on people that it was not fitted on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold

from classify.features.evidence import EVIDENCE, Pace, evidence
from classify.features.visits import find_visits
from classify.models.base import describe_data
from classify.models.boosted import BoostedTrees
from classify.models.linear import LinearOdds
from classify.models.odds import probabilities
from classify.models.targets import TargetModel, base_log_odds, general_score
from classify.page import IMAGE_LABEL, Floats, Ints
from classify.scores import best_threshold, score_fairly
from classify.study.pages import Entry
from tracker.errors import GazelabError

_FOLDS = 4
_FEWEST_PAGES = 4
_ONE_TARGET_SHARE = 0.95
"""Of the pages; the few others, such as those where nothing was chosen, are then left out."""
# Looking longer never counts against an image, which keeps the trees sane on new kinds of page.
_RISING = {"iAd", "iAdp", "iMx", "iMxp", "tTime", "own_total", "own_longest", "page_total"}
_FALLING = {"iAdr", "iMxr"}
_MONOTONE = [(name in _RISING) - (name in _FALLING) for name in EVIDENCE]


class _Example(NamedTuple):
    """A page's images whose truth is known."""

    participant: str
    simulated: bool
    rows: Floats
    answers: Floats
    giveaway: Floats


def train_targets(entries: Iterable[Entry]) -> TargetModel:
    """Practice pages, unfinished pages and pages without gaze are not fitted on."""
    pages = _examples(entries)
    single = [page for page in pages if page.answers.sum() == 1]
    one_target = len(single) >= _ONE_TARGET_SHARE * len(pages)
    pages = single if one_target else pages
    if (mixed := sum(np.ptp(page.answers) > 0 for page in pages)) < _FEWEST_PAGES:
        raise GazelabError(
            f"Training needs {_FEWEST_PAGES} pages with gaze on their images and both 0 and 1 in "
            f"the aois column target, and this study has {mixed}."
        )
    people = [page.participant for page in pages]
    by_person = len(set(people)) >= _FOLDS
    groups = np.unique(people, return_inverse=True)[1] if by_person else np.arange(len(pages))
    answers = np.concatenate([page.answers for page in pages])
    groups = np.repeat(groups, [len(page.answers) for page in pages])
    folds = _folds(answers, groups)

    held_out = np.empty(len(answers))
    for _, test in folds:
        tested = np.isin(_starts(pages), test)
        rest, own = ([pages[at] for at in np.flatnonzero(part)] for part in (~tested, tested))
        held_out[test] = _estimate(rest, own, one_target)
    # Each fold is scored with a threshold chosen on the others.
    guesses = np.empty(len(answers))
    for train, test in folds:
        guesses[test] = held_out[test] > best_threshold(answers[train], held_out[train])

    quality = score_fairly(answers, guesses, held_out, np.concatenate([p.giveaway for p in pages]))
    usual = float(answers.sum() / len(pages))
    about = describe_data(people, [page.simulated for page in pages]) | {
        "targets_per_page": usual,
        "features": list(EVIDENCE),
        "held_out": "participants" if by_person else "pages",
        "quality": {title: scores._asdict() for title, scores in quality.items()},
    }
    name = f"boosted ({about['gaze']} gaze, {about['participants']} people)"
    threshold = best_threshold(answers, held_out)
    trees, linear = _fit(pages, one_target)
    return TargetModel(IMAGE_LABEL, name, trees, linear, usual, one_target, threshold, about=about)


def _examples(entries: Iterable[Entry]) -> list[_Example]:
    paces: defaultdict[str, Pace] = defaultdict(Pace)
    pages = []
    for entry in entries:
        if entry.page.words or not entry.usable:
            continue
        visits, earlier = find_visits(entry.page), paces[entry.participant]
        paces[entry.participant] = earlier.including(visits)
        answers = np.asarray(entry.truth.get(IMAGE_LABEL, np.nan))
        if entry.scored and len(visits.aoi) and (known := ~np.isnan(answers)).any():
            rows = evidence(entry.page, earlier)
            columns = rows[known], answers[known], entry.giveaway[known]
            pages.append(_Example(entry.participant, entry.simulated, *columns))
    return pages


def _folds(answers: Floats, groups: Ints) -> list[tuple[Ints, Ints]]:
    folds = list(GroupKFold(_FOLDS).split(answers, groups=groups))
    if any(len(np.unique(answers[train])) < 2 for train, _ in folds):
        raise GazelabError("Too few participants have both 0 and 1 in the aois column target.")
    return folds


def _starts(pages: Sequence[_Example]) -> Ints:
    return np.cumsum([0, *(len(page.answers) for page in pages[:-1])])


def _base(pages: Sequence[_Example], targets: Sequence[float]) -> Floats:
    sizes = [len(page.answers) for page in pages]
    return np.repeat(list(map(base_log_odds, targets, sizes)), sizes)


def _fit(pages: Sequence[_Example], one_target: bool) -> tuple[BoostedTrees, LinearOdds]:
    rows = np.concatenate([page.rows for page in pages])
    answers = np.concatenate([page.answers for page in pages]).astype(int)
    base = _base(pages, [page.answers.sum() for page in pages])
    starts = _starts(pages) if one_target else None
    trees = BoostedTrees(int(np.clip(len(rows) ** 0.5 * 0.7, 40, 140)), monotone=_MONOTONE)
    return trees.fit(rows, answers, base, starts), LinearOdds().fit(rows, answers, base, starts)


def _estimate(train: Sequence[_Example], test: Sequence[_Example], one_target: bool) -> Floats:
    usual = float(np.mean([page.answers.sum() for page in train]))
    score = general_score(*_fit(train, one_target), np.concatenate([page.rows for page in test]))
    log_odds = _base(test, [usual] * len(test)) + score
    return probabilities(log_odds, _starts(test) if one_target else None)
