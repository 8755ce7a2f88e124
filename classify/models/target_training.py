"""Fits a target model, and measures it on people that it was not fitted on."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from scipy.special import expit
from sklearn.model_selection import GroupKFold

from classify.features.evidence import EVIDENCE, Pace, evidence
from classify.features.visits import find_visits
from classify.models.boosted import BoostedTrees
from classify.models.targets import LABEL, TargetModel, base_log_odds
from classify.page import Floats, Ints
from classify.scores import best_threshold, score_fairly
from classify.study.pages import Entry
from tracker.errors import GazelabError

_FOLDS = 4
_FEWEST_PAGES = 4
# Looking longer never counts against an image, which keeps the trees sane on new kinds of page.
_RISING = {"iAd", "iAdp", "iMx", "iMxp", "tTime", "own_total", "own_longest", "page_total"}
_FALLING = {"iAdr", "iMxr"}
_MONOTONE = [(name in _RISING) - (name in _FALLING) for name in EVIDENCE]


def train_targets(entries: Iterable[Entry]) -> TargetModel:
    """Practice pages, unfinished pages and pages without gaze are not fitted on."""
    paces: defaultdict[str, Pace] = defaultdict(Pace)
    people: list[str] = []
    pages: list[Floats] = []
    giveaways: list[Floats] = []
    simulated = 0
    for entry in entries:
        if entry.page.words:
            continue
        visits = find_visits(entry.page)
        earlier = paces[entry.participant]
        paces[entry.participant] = earlier.including(visits)
        answers = np.asarray(entry.truth.get(LABEL, np.nan))
        if entry.scored and len(visits.aoi) and (known := ~np.isnan(answers)).any():
            base = np.full(len(answers), base_log_odds(answers[known].sum(), known.sum()))
            pages.append(
                np.column_stack([answers, base, evidence(entry.page, visits, earlier)])[known]
            )
            people.append(entry.participant)
            giveaways.append(entry.giveaway[known])
            simulated += entry.simulated
    targets = np.array([page[:, 0].sum() for page in pages])
    mixed = sum(0 < count < len(page) for count, page in zip(targets, pages, strict=True))
    if mixed < _FEWEST_PAGES:
        raise GazelabError(
            f"Training needs {_FEWEST_PAGES} pages with gaze on their images and both 0 and 1 in "
            f"the aois column target, and this study has {mixed}."
        )
    table, sizes = np.concatenate(pages), [len(page) for page in pages]
    by_person = len(set(people)) >= _FOLDS
    groups = np.unique(people, return_inverse=True)[1] if by_person else np.arange(len(pages))
    folds = _folds(table[:, 0], np.repeat(groups, sizes))

    held_out = np.empty(len(table))
    page_of = np.repeat(np.arange(len(pages)), sizes)
    for train, test in folds:
        usual = targets[np.unique(page_of[train])].mean()
        base = np.repeat([base_log_odds(usual, size) for size in sizes], sizes)
        held_out[test] = expit(base[test] + _fit(table[train]).log_odds(table[test, 2:]))
    # Each fold is scored with a threshold chosen on the others.
    guesses = np.empty(len(table))
    for train, test in folds:
        guesses[test] = held_out[test] > best_threshold(table[train, 0], held_out[train])

    source = "simulated" if simulated == len(pages) else "partly simulated" if simulated else "real"
    quality = score_fairly(table[:, 0], guesses, held_out, np.concatenate(giveaways))
    about = {
        "participants": len(set(people)),
        "pages": len(pages),
        "gaze": source,
        "held_out": "participants" if by_person else "pages",
        "quality": {title: scores._asdict() for title, scores in quality.items()},
    }
    name = f"boosted ({source} gaze, {len(set(people))} people)"
    threshold = best_threshold(table[:, 0], held_out)
    return TargetModel(LABEL, name, _fit(table), float(targets.mean()), threshold, about=about)


def _folds(answers: Floats, groups: Ints) -> list[tuple[Ints, Ints]]:
    folds = list(GroupKFold(_FOLDS).split(answers, groups=groups))
    if any(len(np.unique(answers[train])) < 2 for train, _ in folds):
        raise GazelabError("Too few participants have both 0 and 1 in the aois column target.")
    return folds


def _fit(table: Floats) -> BoostedTrees:
    trees = BoostedTrees(int(np.clip(len(table) ** 0.5 * 2, 60, 250)), monotone=_MONOTONE)
    return trees.fit(table[:, 2:], table[:, 0].astype(int), table[:, 1].copy())
