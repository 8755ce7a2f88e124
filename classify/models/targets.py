"""TC+ or TC- for each image on a page.

Trees fitted on other people give log odds. A small Bayesian logistic regression corrects them
for this participant, and learns from each earlier page whose truth is known. Without truth,
the features still adapt, since they measure visits against the person's own pace.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from classify.features.evidence import EVIDENCE, Pace, evidence
from classify.features.visits import find_visits
from classify.models.base import Memory, Model
from classify.models.boosted import BoostedTrees
from classify.page import Floats, Label, Page, Truth

LABEL = "target"
# How far each term of `_terms` is expected to differ between people.
_PERSONAL_SD = np.array([0.5, 0.2, 0.25, 0.25, 0.25, 0.4, 0.4])
_TOTAL, _FIRST, _COUNT, _AFTER = (
    EVIDENCE.index(name) for name in ("own_total", "own_first", "iVn", "visits_after")
)


def base_log_odds(targets: float, images: int) -> float:
    """The odds of an image before any gaze is seen."""
    return float(logit(np.clip(targets / max(images, 1), 0.01, 0.9)))


@dataclass
class TargetModel(Model):
    trees: BoostedTrees
    targets_per_page: float
    threshold: float
    """The probability above which an image is TC+; the one that gave the best F1."""

    def predict(self, page: Page, memory: Memory) -> list[Label]:
        if page.words or not len(page.aois):
            return []
        log_odds, terms = self._read(page, Pace(*memory.get("pace", ())))
        if "weights" in memory:
            log_odds = log_odds + terms @ memory["weights"]
        return [
            Label(aoi, self.label, int(probability > self.threshold), probability, self.name)
            for aoi, probability in zip(page.aois, expit(log_odds).round(6).tolist(), strict=True)
        ]

    def remember(self, page: Page, truth: Truth, memory: Memory) -> Memory:
        if page.words:
            return memory
        pace, visits = Pace(*memory.get("pace", ())), find_visits(page)
        if not len(visits.aoi):
            return memory
        memory = memory | {"pace": list(pace.including(visits))}
        answers = np.asarray(truth.get(self.label, np.nan), float)
        if (known := ~np.isnan(answers)).any():
            log_odds, terms = self._read(page, pace)
            memory |= _update(memory, log_odds[known], terms[known], answers[known])
        return memory

    def _read(self, page: Page, pace: Pace) -> tuple[Floats, Floats]:
        visits = find_visits(page)
        base = base_log_odds(self.targets_per_page, len(page.aois))
        if not len(visits.aoi):  # no gaze is no evidence either way
            return np.full(len(page.aois), base), np.zeros((len(page.aois), len(_PERSONAL_SD)))
        rows = evidence(page, visits, pace)
        score = self.trees.log_odds(rows)
        return base + score, _terms(rows, score)

    def to_json(self) -> dict[str, Any]:
        return {
            "features": EVIDENCE,
            "trees": self.trees.to_json(),
            "targets_per_page": self.targets_per_page,
            "threshold": self.threshold,
        }

    @classmethod
    def from_json(cls, label: str, name: str, saved: dict[str, Any]) -> Self:
        if tuple(saved["features"]) != EVIDENCE:
            raise ValueError("its features are unknown")
        trees = BoostedTrees.from_json(saved["trees"])
        return cls(label, name, trees, float(saved["targets_per_page"]), float(saved["threshold"]))


def _terms(rows: Floats, score: Floats) -> Floats:
    count = rows[:, _COUNT]
    columns = [
        np.ones(len(rows)),
        score,
        rows[:, _TOTAL],
        rows[:, _FIRST],
        np.log(np.maximum(count, 1)),
        count == 0,
        rows[:, _AFTER] == 0,
    ]
    terms = np.column_stack(columns)
    return np.where(np.isnan(terms), 0, terms)


def _update(memory: Memory, log_odds: Floats, terms: Floats, answers: Floats) -> Memory:
    """Laplace's approximation to the posterior of the personal weights, after one more page."""
    before = np.array(memory.get("weights", np.zeros(len(_PERSONAL_SD))))
    certainty = np.array(memory.get("certainty", np.diag(_PERSONAL_SD**-2.0)))
    weights = before
    for _ in range(6):
        expected = expit(log_odds + terms @ weights)
        curvature = certainty + (terms.T * expected * (1 - expected)) @ terms
        slope = terms.T @ (answers - expected) - certainty @ (weights - before)
        step = np.linalg.solve(curvature, slope)
        weights = weights + step / max(1, np.abs(terms @ step).max())  # damped, so it converges
    return {"weights": weights.tolist(), "certainty": curvature.tolist()}
