"""TC+ or TC- for each image on a page.

Trees and a linear model, fitted on other people, give log odds. A small Bayesian logistic
regression corrects them for this participant, and learns from each earlier page whose truth is
known. Without truth, the features still adapt, since they measure visits against the person's pace.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import logit

from classify.features.evidence import EVIDENCE, Pace, evidence
from classify.features.visits import find_visits
from classify.models.base import Memory, Model
from classify.models.boosted import BoostedTrees
from classify.models.linear import LinearOdds
from classify.models.odds import fit_weights, probabilities
from classify.page import Floats, Ints, Label, Page, Truth

# How far each of the personal terms is expected to differ between people.
_PERSONAL_SD = {
    "level": 0.5,
    "score": 0.2,
    "own_total": 0.25,
    "own_first": 0.25,
    "count_excess": 0.1,
    "unseen": 0.4,
    "last_look": 0.6,
    "look_before_last": 0.3,
    "recent_1500": 1.0,
    "off_centre": 0.5,
}
_PERSONAL = [EVIDENCE.index(name) for name in _PERSONAL_SD if name in EVIDENCE]
_PRIOR = np.zeros(len(_PERSONAL_SD)), np.diag([sd**-2 for sd in _PERSONAL_SD.values()])


def base_log_odds(targets: float, images: int) -> float:
    """The odds of an image before any gaze is seen."""
    return float(logit(np.clip(targets / max(images, 1), 0.01, 0.9)))


def general_score(trees: BoostedTrees, linear: LinearOdds, rows: Floats) -> Floats:
    """What gaze adds to the base log odds, for a person of whom no truth is known."""
    return (trees.log_odds(rows) + linear.log_odds(rows)) / 2


@dataclass
class TargetModel(Model):
    trees: BoostedTrees
    linear: LinearOdds
    targets_per_page: float
    one_target: bool
    """Whether a page has exactly one, so that its images' probabilities add up to 1."""
    threshold: float
    """The probability above which an image is TC+; the one that gave the best F1."""

    def predict(self, page: Page, memory: Memory) -> list[Label]:
        if page.words or not len(page.aois):
            return []
        log_odds, terms = self._read(page, Pace(*memory.get("pace", ())))
        if "weights" in memory:
            log_odds = log_odds + terms @ memory["weights"]
        chances = probabilities(log_odds, self._starts).round(6).tolist()
        return [
            Label(aoi, self.label, int(probability > self.threshold), probability, self.name)
            for aoi, probability in zip(page.aois, chances, strict=True)
        ]

    def remember(self, page: Page, truth: Truth, memory: Memory) -> Memory:
        if page.words:
            return memory
        pace, visits = Pace(*memory.get("pace", ())), find_visits(page)
        if not len(visits.aoi):
            return memory
        memory = memory | {"pace": list(pace.including(visits))}
        answers = np.asarray(truth.get(self.label, np.nan), float)
        known = ~np.isnan(answers)
        if not known.any() or (self.one_target and answers[known].sum() != 1):
            return memory
        log_odds, terms = self._read(page, pace)
        prior = _PRIOR
        if "weights" in memory:
            prior = np.array(memory["weights"]), np.array(memory["certainty"])
        weights, certainty = fit_weights(
            terms[known], answers[known], log_odds[known], self._starts, prior
        )
        return memory | {"weights": weights.tolist(), "certainty": certainty.tolist()}

    @property
    def _starts(self) -> Ints | None:
        return np.zeros(1, np.intp) if self.one_target else None

    def _read(self, page: Page, pace: Pace) -> tuple[Floats, Floats]:
        base = base_log_odds(self.targets_per_page, len(page.aois))
        if not len(find_visits(page).aoi):  # no gaze is no evidence either way
            return np.full(len(page.aois), base), np.zeros((len(page.aois), len(_PERSONAL_SD)))
        rows = evidence(page, pace)
        score = general_score(self.trees, self.linear, rows)
        terms = np.column_stack([np.ones(len(rows)), score, rows[:, _PERSONAL]])
        return base + score, np.where(np.isnan(terms), 0, terms)

    def to_json(self) -> dict[str, Any]:
        return {
            "features": EVIDENCE,
            "trees": self.trees.to_json(),
            "linear": self.linear.to_json(),
            "one_target": self.one_target,
            "targets_per_page": self.targets_per_page,
            "threshold": self.threshold,
        }

    @classmethod
    def from_json(cls, label: str, name: str, saved: dict[str, Any]) -> Self:
        if tuple(saved["features"]) != EVIDENCE:
            raise ValueError("its features are unknown")
        return cls(
            label,
            name,
            BoostedTrees.from_json(saved["trees"]),
            LinearOdds.from_json(saved["linear"]),
            float(saved["targets_per_page"]),
            bool(saved["one_target"]),
            float(saved["threshold"]),
        )
