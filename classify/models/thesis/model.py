"""One of the thesis's classifiers as a model for live sessions. It does not adapt."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from classify.features.visits import find_visits
from classify.models.base import Memory, Model
from classify.models.thesis.arms import Arm
from classify.models.thesis.vectors import Rows
from classify.page import Label, Page, Truth


@dataclass
class ThesisModel(Model):
    arms: list[Arm]
    threshold: float
    base_rate: float

    def predict(self, page: Page, memory: Memory) -> list[Label]:
        if page.words or not len(page.aois):
            return []
        if not len(find_visits(page).aoi):
            name = f"{self.name}; no gaze, so the base rate"
            return [Label(aoi, self.label, 0, self.base_rate, name) for aoi in page.aois]
        scores = np.mean([arm.scores(Rows.of(page, arm.vector)) for arm in self.arms], axis=0)
        return [
            Label(aoi, self.label, int(score > self.threshold), round(score, 6), self.name)
            for aoi, score in zip(page.aois, scores.tolist(), strict=True)
        ]

    def remember(self, page: Page, truth: Truth, memory: Memory) -> Memory:
        return memory

    def to_json(self) -> dict[str, Any]:
        arms = [arm.to_json() for arm in self.arms]
        return {"arms": arms, "threshold": self.threshold, "base_rate": self.base_rate}

    @classmethod
    def from_json(cls, label: str, name: str, saved: dict[str, Any]) -> Self:
        arms = [Arm.from_json(arm) for arm in saved["arms"]]
        return cls(label, name, arms, float(saved["threshold"]), float(saved["base_rate"]))
