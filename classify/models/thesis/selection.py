"""The two ways of choosing features (Hajimirza 2012, section 6.2), within the training rows."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from classify.features.summary import correlation
from classify.models.thesis.base import ArrayClassifier
from classify.models.thesis.vectors import Rows
from classify.page import Floats, Ints
from classify.scores import score

_VALIDATION_SHARE = 1 / 3
_MOST_PAGES = 60
"""Backward elimination fits about 100 times, so of more pages it takes an even sample."""


class Selection(NamedTuple):
    kept: Ints
    scores: Floats
    """For each feature: its selection score, or the validation F1 once it was removed."""
    steps: Floats
    """For each feature, the step of backward elimination that removed it."""


def by_score(rows: Rows) -> Selection:
    """Keeps the features that go with the target more than with the three distractions together."""

    def strength(feature: Floats, factor: Floats) -> float:
        known = ~np.isnan(factor)
        return float(np.nan_to_num(abs(correlation(feature[known], factor[known]))))

    scores = np.array(
        [
            strength(feature, rows.positive.astype(float))
            / max(sum(strength(feature, factor) for factor in rows.factors.T), 1e-9)
            for feature in rows.values.T
        ]
    )
    kept = np.flatnonzero(scores >= min(1, scores.max()))
    return Selection(kept, scores, np.full(len(scores), np.nan))


def by_elimination(rows: Rows, estimator: ArrayClassifier) -> Selection:
    """Removes the least missed feature until one is left, and keeps the best set on the way.

    Each set is fitted on the earlier training pages and judged on the later ones.
    """
    pages = np.unique(rows.page)
    pages = pages[:: -(-len(pages) // _MOST_PAGES)]
    cut = min(round(len(pages) * (1 - _VALIDATION_SHARE)), len(pages) - 1)
    early, late = (rows.only(np.isin(rows.page, part)) for part in (pages[:cut], pages[cut:]))
    left = list(range(rows.values.shape[1]))
    scores, steps = np.full((2, len(left)), np.nan)
    if len(np.unique(early.positive)) < 2 or len(np.unique(late.positive)) < 2:
        return Selection(np.array(left), scores, steps)
    judged = np.unique(late.image)

    def quality(columns: list[int]) -> tuple[float, float]:
        estimator.fit_clean(early.values[:, columns], early.positive)
        shares = late.by_image(expit(estimator.log_odds(late.values[:, columns])))[judged]
        result = score(late.answers[judged], shares > 0.5, shares)
        return result.f1 or 0, result.auc or 0  # few pages give many equal F1s

    best, kept = quality(left), list(left)
    for step in range(1, len(left)):
        reached, removed = max((quality([c for c in left if c != gone]), gone) for gone in left)
        left.remove(removed)
        scores[removed], steps[removed] = reached[0], step
        if reached >= best:
            best, kept = reached, list(left)
    return Selection(np.array(kept), scores, steps)
