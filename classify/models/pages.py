"""One label for a whole page: its reading condition, comprehension, or any other column.

One panel of models judges the page alone. From a participant's second page on, another also sees
how it differs from their earlier pages. The second is fitted on shuffled pages and never on first
ones, so neither can learn a page's place in the protocol. Earlier pages' truth corrects the result.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from classify.features.gaze import gaze_features
from classify.models import history, personal
from classify.models.arrays import pack, unpack
from classify.models.base import Memory, Model
from classify.models.blend import MEMBERS, Panel
from classify.models.network import softmax
from classify.models.outcome import Outcome
from classify.models.scaling import Scaling
from classify.page import Floats, Label, Page, Truth

_LEAST_PROBABILITY = 1e-3


@dataclass
class Blend:
    alone: Panel
    compared: Panel | None
    """None if too few training pages had earlier ones."""
    weights: Floats
    """Of the models in `alone` for a first page, then of both panels' for a later page."""
    scales: Floats

    def scores(self, row: Floats, earlier: Floats | None) -> Floats:
        alone = self.alone.scores(row[None])[0]
        if earlier is None or self.compared is None:
            return np.asarray(self.weights[:MEMBERS] @ alone)
        compared = self.compared.scores(history.compare(row, earlier, self.scales)[None])[0]
        return np.asarray(self.weights[MEMBERS:] @ np.concatenate([alone, compared]))


@dataclass
class PageModel(Model):
    outcome: Outcome
    scaling: Scaling
    blend: Blend
    components: Floats
    """The main directions in which pages differ, along which a participant's own truth acts."""
    text_only: bool
    condition: "PageModel | None" = None

    def predict(self, page: Page, memory: Memory) -> list[Label]:
        if not self._applies(page):
            return []
        if not gaze_features(page):
            return [self.outcome.base_rate(self.label, f"{self.name}; no gaze, so the base rate")]
        return [self.outcome.label(self.label, self.name, self.estimate(page, memory))]

    def estimate(self, page: Page, memory: Memory) -> Floats:
        """Class probabilities, or one standardised number, for a page with gaze."""
        general, terms = self._read(self._row(page, memory), memory)
        # Where each class comes once, a correction would only point back at those already done.
        if self.outcome.classes and max(memory.get("class_pages", [0])) < 2:
            return general
        own = general + personal.correction(terms, memory.get("personal", {}))
        if not self.outcome.classes:
            return own
        own = np.maximum(own, np.minimum(general, _LEAST_PROBABILITY) + 1e-12)
        return np.asarray(own / own.sum())

    def remember(self, page: Page, truth: Truth, memory: Memory) -> Memory:
        if not (self._applies(page) and gaze_features(page)):
            return memory
        row, pages = self._row(page, memory), memory.get("pages", 0)
        earlier = history.including(_history(memory), pages, row)
        after = memory | {"history": earlier.round(5).tolist(), "pages": pages + 1}
        if (answer := self.outcome.answer(truth, self.label)) is not None:
            general, terms = self._read(row, memory)
            after["personal"] = personal.learn(terms, answer - general, memory.get("personal", {}))
            if self.outcome.classes:
                after["class_pages"] = (answer + memory.get("class_pages", 0)).tolist()
        if self.condition:
            after["condition"] = self.condition.remember(page, truth, memory.get("condition", {}))
        return after

    def _applies(self, page: Page) -> bool:
        return not (self.text_only and len(page.aois) and not page.words)

    def _row(self, page: Page, memory: Memory) -> Floats:
        row = self.scaling.row(gaze_features(page))
        if self.condition is None:
            return row
        return with_condition(row, self.condition.estimate(page, memory.get("condition", {})))

    def _read(self, row: Floats, memory: Memory) -> tuple[Floats, Floats]:
        general = self.blend.scores(row, _history(memory))
        if self.outcome.classes:
            general = softmax(general)
        own_say = general - general.mean() if self.outcome.classes else general / 2
        level = 0.3 if self.outcome.classes else 1.0
        return general, np.concatenate([[level], own_say / 2, row @ self.components])

    def to_json(self) -> dict[str, Any]:
        condition = self.condition
        return {
            "outcome": vars(self.outcome),
            "scaling": self.scaling.to_json(),
            "alone": self.blend.alone.to_json(),
            "compared": self.blend.compared and self.blend.compared.to_json(),
            "weights": self.blend.weights.tolist(),
            "scales": pack(self.blend.scales),
            "components": pack(self.components),
            "text_only": self.text_only,
            "condition": condition and [condition.label, condition.name, condition.to_json()],
        }

    @classmethod
    def from_json(cls, label: str, name: str, saved: dict[str, Any]) -> Self:
        compared = Panel.from_json(saved["compared"]) if saved["compared"] else None
        weights, scales = np.array(saved["weights"]), unpack(saved["scales"])
        return cls(
            label,
            name,
            Outcome(**saved["outcome"]),
            Scaling.from_json(saved["scaling"]),
            Blend(Panel.from_json(saved["alone"]), compared, weights, scales),
            unpack(saved["components"]),
            saved["text_only"],
            saved["condition"] and cls.from_json(*saved["condition"]),
        )


def with_condition(rows: Floats, probabilities: Floats) -> Floats:
    """Scaled up, so that regularisation holds them back less than any one gaze feature."""
    return np.concatenate([rows, 8 * (probabilities - 1 / probabilities.shape[-1])], axis=-1)


def _history(memory: Memory) -> Floats | None:
    return np.array(memory["history"]) if "history" in memory else None
