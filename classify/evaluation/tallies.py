"""Pools one method's guesses by participant, which is what the intervals resample."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from classify.page import Floats, Ints
from classify.scores import score, score_numbers

_RESAMPLES = 1000
_FEWEST_PEOPLE = 3
_INTERVAL = (2.5, 97.5)


class Scored(NamedTuple):
    """One number for each image or page."""

    person: Ints
    answers: Floats
    predictions: Floats
    probabilities: Floats
    ending: Floats
    """1 for an image that its page's ending gives away."""


class Tally(ABC):
    """Every measure is a function of sums over participants, so resampling them is one product."""

    headline: tuple[str, ...]
    """The measures that get an interval."""

    def __init__(self) -> None:
        self._sums: dict[int, Floats] = {}

    def add(self, scored: Scored) -> None:
        for person in np.unique(scored.person).tolist():
            own = Scored._make(column[scored.person == person] for column in scored)
            self._sums[person] = self._sums.get(person, 0) + self._count(own)

    def overall(self) -> dict[str, Any]:
        sums = np.array(list(self._by_person().values()))
        row = {"participants": len(sums)} | self._plain(sums.sum(axis=0))
        if len(sums) >= _FEWEST_PEOPLE:
            shares = np.full(len(sums), 1 / len(sums))
            draws = np.random.default_rng(0).multinomial(len(sums), shares, _RESAMPLES)
            resampled = self._measure((draws @ sums).T)
            for name in self.headline:
                if len(finite := resampled[name][np.isfinite(resampled[name])]):
                    row[f"{name}_low"], row[f"{name}_high"] = np.percentile(finite, _INTERVAL)
        return row

    def by_participant(self) -> Iterator[tuple[int, dict[str, Any]]]:
        return ((person, self._plain(sums)) for person, sums in self._by_person().items())

    def _by_person(self) -> dict[int, Floats]:
        return dict(sorted(self._sums.items()))

    def _plain(self, sums: Floats) -> dict[str, Any]:
        measures = self._measure(sums).items()
        return {n: int(v) if n in ("images", "pages") else float(v) for n, v in measures}

    def _measure(self, sums: Floats) -> dict[str, Any]:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._measures(sums)

    @abstractmethod
    def _count(self, own: Scored) -> Floats: ...

    @abstractmethod
    def _measures(self, sums: Floats) -> dict[str, Any]: ...


class ImageTally(Tally):
    headline = ("f1", "precision", "recall", "auc")

    def _count(self, own: Scored) -> Floats:
        counts = np.column_stack(
            [np.ones(len(own.answers)), own.answers, own.predictions, own.answers * own.predictions]
        )
        scores = score(own.answers, own.predictions, own.probabilities)
        ranked = scores.images * (scores.auc is not None)
        squares = ((own.probabilities - own.answers) ** 2).sum()
        fair = counts[own.ending != 1].sum(axis=0)
        return np.array([*counts.sum(axis=0), *fair, ranked * (scores.auc or 0), ranked, squares])

    def _measures(self, sums: Floats) -> dict[str, Any]:
        images, targets, guesses, hits, fair, fair_targets, fair_guesses, fair_hits = sums[:8]
        auc_sum, ranked, squares = sums[8:]
        any_ending = np.where(fair < images, 1, np.nan)
        return {
            "images": images,
            "precision": hits / guesses,
            "recall": hits / targets,
            "f1": 2 * hits / (targets + guesses),
            "trivial_f1": 2 * targets / (targets + images),
            "auc": auc_sum / ranked,
            "brier": squares / images,
            "f1_without_ending": any_ending * 2 * fair_hits / (fair_targets + fair_guesses),
            "trivial_f1_without_ending": any_ending * 2 * fair_targets / (fair_targets + fair),
        }

    def overall(self) -> dict[str, Any]:
        each = [row["f1"] for _, row in self.by_participant() if np.isfinite(row["f1"])]
        return super().overall() | {"mean_f1": np.mean(each) if each else np.nan}


class ClassTally(Tally):
    headline = ("balanced_accuracy", "accuracy")

    def __init__(self, classes: int) -> None:
        super().__init__()
        self._classes = classes

    def _count(self, own: Scored) -> Floats:
        cells = (own.answers * self._classes + own.predictions).astype(np.intp)
        return np.bincount(cells, minlength=self._classes**2).astype(float)

    def _measures(self, sums: Floats) -> dict[str, Any]:
        confusion = sums.reshape(self._classes, self._classes, *sums.shape[1:])
        counts, hits = confusion.sum(axis=1), np.einsum("kk...->k...", confusion)
        pages, present = counts.sum(axis=0), (counts > 0).sum(axis=0)
        return {
            "pages": pages,
            "balanced_accuracy": np.nansum(hits / counts, axis=0) / present,
            "chance": 1 / present,
            "accuracy": hits.sum(axis=0) / pages,
            "trivial_accuracy": counts.max(axis=0) / pages,
        }


class NumberTally(Tally):
    """Ranks are those among all the pages, and are not taken afresh in each resample."""

    headline = ("spearman", "pearson", "mean_error")

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[Scored] = []

    def add(self, scored: Scored) -> None:
        self._parts.append(scored)

    def by_participant(self) -> Iterator[tuple[int, dict[str, Any]]]:
        whole = self._whole()
        for person, row in super().by_participant():
            own = whole.person == person
            exact = score_numbers(whole.answers[own], whole.predictions[own]).spearman
            yield person, row | {"spearman": np.nan if exact is None else exact}

    def _whole(self) -> Scored:
        return Scored._make(map(np.concatenate, zip(*self._parts, strict=True)))

    def _by_person(self) -> dict[int, Floats]:
        whole, self._sums = self._whole(), {}
        self._ordered = np.sort(whole.answers), np.sort(whole.predictions)
        self._mean = whole.answers.mean()
        super().add(whole)
        return super()._by_person()

    def _count(self, own: Scored) -> Floats:
        ranks = [
            (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right"))
            / len(ordered)
            for ordered, values in zip(self._ordered, own[1:3], strict=True)
        ]
        answers, guesses = own.answers - self._mean, own.predictions - self._mean
        errors = [abs(answers - guesses).sum(), abs(answers).sum()]
        return np.array([len(answers), *errors, *_moments(answers, guesses), *_moments(*ranks)])

    def _measures(self, sums: Floats) -> dict[str, Any]:
        means = sums / sums[0]
        return {
            "pages": sums[0],
            "spearman": _correlation(*means[8:]),
            "pearson": _correlation(*means[3:8]),
            "mean_error": means[1],
            "trivial_mean_error": means[2],
        }


def _moments(a: Floats, b: Floats) -> list[Any]:
    return [a.sum(), b.sum(), a @ a, b @ b, a @ b]


def _correlation(a: Any, b: Any, aa: Any, bb: Any, ab: Any) -> Any:
    spread_a, spread_b = aa - a * a, bb - b * b
    varied = (spread_a > 1e-12 * aa) & (spread_b > 1e-12 * bb)
    return np.where(varied, (ab - a * b) / np.sqrt(spread_a * spread_b), np.nan)
