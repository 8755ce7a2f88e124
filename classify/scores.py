"""How good TC+/TC- labels are, beside what labelling everything TC+ would score."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Scores(NamedTuple):
    """A score that the data cannot give is None."""

    images: int
    precision: float | None
    recall: float | None
    f1: float | None
    trivial_f1: float | None
    auc: float | None

    def __str__(self) -> str:
        precision, recall, f1, trivial, auc = (
            "-" if value is None else f"{value:.2f}" for value in self[1:]
        )
        return f"precision {precision}, recall {recall}, F1 {f1} (all TC+: {trivial}), AUC {auc}"


def score(truth: ArrayLike, predictions: ArrayLike, probabilities: ArrayLike) -> Scores:
    # Written out because a running session cannot afford to import scikit-learn.
    target, guess = np.asarray(truth) == 1, np.asarray(predictions) == 1
    probability = np.asarray(probabilities, float)
    hits, targets, guesses = int((target & guess).sum()), int(target.sum()), int(guess.sum())
    others = np.sort(probability[~target])
    beaten = np.searchsorted(others, probability[target], "left").sum()
    beaten_or_tied = np.searchsorted(others, probability[target], "right").sum()
    return Scores(
        images=len(target),
        precision=_ratio(hits, guesses),
        recall=_ratio(hits, targets),
        f1=_ratio(2 * hits, targets + guesses),
        trivial_f1=_ratio(2 * targets, targets + len(target)),
        auc=_ratio(int(beaten + beaten_or_tied), 2 * targets * len(others)),
    )


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def score_fairly(
    truth: ArrayLike, predictions: ArrayLike, probabilities: ArrayLike, giveaway: ArrayLike
) -> dict[str, Scores]:
    """How a page ends can give one image away, so scores are also given without those."""
    table = np.column_stack([np.asarray(c, float) for c in (truth, predictions, probabilities)])
    known, fair = ~np.isnan(table[:, 0]), np.asarray(giveaway) != 1
    subsets = {"all images": known}
    if not fair.all():
        subsets["without the page-ending image"] = known & fair
    return {title: score(*table[rows].T) for title, rows in subsets.items() if rows.any()}
