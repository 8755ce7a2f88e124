"""How good labels are, beside what a trivial answer would score."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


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


def best_threshold(truth: ArrayLike, probabilities: ArrayLike) -> float:
    """The probability above which TC+ gives the best F1: midway between two that occur."""
    levels, level_of = np.unique(np.asarray(probabilities, float), return_inverse=True)
    hits = np.bincount(level_of, np.asarray(truth) == 1)[::-1].cumsum()[::-1]
    guesses = np.bincount(level_of)[::-1].cumsum()[::-1]
    best = int((hits / (guesses + hits[0])).argmax())
    return float(levels[best] + (levels[best - 1] if best else 0)) / 2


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


class ClassScores(NamedTuple):
    pages: int
    balanced_accuracy: float
    chance: float
    accuracy: float
    trivial_accuracy: float
    """Of always naming the commonest class."""
    chance_sd: float
    """How far the balanced accuracy of guessing strays on this many pages."""

    @property
    def near_chance(self) -> bool:
        return self.balanced_accuracy - self.chance < max(0.05, 2 * self.chance_sd)

    @property
    def headline(self) -> str:
        return f"balanced accuracy {self.balanced_accuracy:.3f} against {self.chance:.3f}"

    def __str__(self) -> str:
        return (
            f"balanced accuracy {self.balanced_accuracy:.3f} (chance: {self.chance:.3f}), "
            f"accuracy {self.accuracy:.3f} (commonest class: {self.trivial_accuracy:.3f}), "
            f"{self.pages} pages"
        )


class NumberScores(NamedTuple):
    pages: int
    spearman: float | None
    mean_error: float
    trivial_mean_error: float
    """Of always giving the mean."""

    @property
    def near_chance(self) -> bool:
        return bool((self.spearman or 0) < max(0.2, 2 / self.pages**0.5))

    @property
    def headline(self) -> str:
        return "Spearman " + ("-" if self.spearman is None else f"{self.spearman:.2f}")

    def __str__(self) -> str:
        return (
            f"{self.headline}, mean error {self.mean_error:.3g} "
            f"(always the mean: {self.trivial_mean_error:.3g}), {self.pages} pages"
        )


AnyScores = Scores | ClassScores | NumberScores


def saved_scores(fields: Mapping[str, Any]) -> AnyScores:
    """The scores whose `_asdict` is in a model's `about`."""
    if "images" in fields:
        return Scores(**fields)
    return NumberScores(**fields) if "spearman" in fields else ClassScores(**fields)


def score_classes(truth: Sequence[Hashable], predictions: Sequence[Hashable]) -> ClassScores:
    counts = Counter(truth)
    hits = Counter(one for one, guess in zip(truth, predictions, strict=True) if one == guess)
    chance = 1 / len(counts)
    return ClassScores(
        pages=len(truth),
        balanced_accuracy=chance * sum(hits[name] / count for name, count in counts.items()),
        chance=chance,
        accuracy=hits.total() / len(truth),
        trivial_accuracy=max(counts.values()) / len(truth),
        chance_sd=chance * sum(chance * (1 - chance) / count for count in counts.values()) ** 0.5,
    )


def score_numbers(truth: ArrayLike, predictions: ArrayLike) -> NumberScores:
    actual, guess = np.asarray(truth, float), np.asarray(predictions, float)
    varied = np.ptp(actual) > 0 and np.ptp(guess) > 0
    return NumberScores(
        pages=len(actual),
        spearman=float(np.corrcoef(_ranks(actual), _ranks(guess))[0, 1]) if varied else None,
        mean_error=float(np.abs(actual - guess).mean()),
        trivial_mean_error=float(np.abs(actual - actual.mean()).mean()),
    )


def _ranks(values: NDArray[np.float64]) -> NDArray[np.intp]:
    """Doubled, so that ties share a whole number."""
    ordered = np.sort(values)
    return np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
