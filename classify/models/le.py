"""The baseline of Le's thesis: its features, given to extremely randomised trees."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from classify.features.events import page_events
from classify.features.le import fit_bin_edges, le_features, le_histograms
from classify.models.base import Memory, Model
from classify.models.examples import Task, gather
from classify.models.outcome import Outcome, interval
from classify.models.trees import Trees, mean_leaf, plain_trees
from classify.page import Floats, Label, Page, Truth
from classify.study.pages import Entry

_TREES = 100
_MOST_LEAVES = 256  # keeps the file small on a large study


@dataclass
class Forest:
    edges: dict[str, list[float]]
    names: list[str]
    trees: Trees

    @classmethod
    def fit(cls, pages: Sequence[Page], answers: Floats) -> Self:
        from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

        edges = fit_bin_edges(pages)
        forest = cls(edges, [*le_features(pages[0]), *le_histograms(pages[0], edges)], [])
        rows = [forest._row(page) for page in pages]
        settings = {"n_estimators": _TREES, "max_leaf_nodes": _MOST_LEAVES, "random_state": 0}
        if answers.shape[1] > 1:
            fitted = ExtraTreesClassifier(class_weight="balanced", **settings)
            fitted.fit(rows, answers.argmax(axis=1))
        else:
            fitted = ExtraTreesRegressor(max_features=0.3, **settings).fit(rows, answers[:, 0])
        forest.trees = plain_trees(fitted, answers.shape[1])
        return forest

    def estimate(self, page: Page) -> Floats:
        return mean_leaf(self.trees, self._row(page))

    def _row(self, page: Page) -> list[float]:
        features = le_features(page) | le_histograms(page, self.edges)
        return [0 if math.isnan(features[name]) else features[name] for name in self.names]


@dataclass
class LeModel(Model):
    outcome: Outcome
    forest: Forest
    text_only: bool

    def predict(self, page: Page, memory: Memory) -> list[Label]:
        if self.text_only and len(page.aois) and not page.words:
            return []
        if not len(page_events(page).fixations):
            return [self.outcome.base_rate(self.label, f"{self.name}; no gaze, so the base rate")]
        return [self.outcome.label(self.label, self.name, self.forest.estimate(page))]

    def remember(self, page: Page, truth: Truth, memory: Memory) -> Memory:
        return memory

    def to_json(self) -> dict[str, Any]:
        return {
            "outcome": vars(self.outcome),
            "forest": vars(self.forest),
            "text_only": self.text_only,
        }

    @classmethod
    def from_json(cls, label: str, name: str, saved: dict[str, Any]) -> Self:
        outcome, forest = Outcome(**saved["outcome"]), Forest(**saved["forest"])
        return cls(label, name, outcome, forest, saved["text_only"])


def train_le(entries: Iterable[Entry], label: str) -> LeModel:
    column, examples = gather(entries, label, lambda page: le_features(page)["nfx"])
    task = Task.of(examples, column)
    pages = [example.page for example in task.examples]
    held_out = np.empty_like(task.answers)
    for train, test in task.splits():
        forest = Forest.fit([pages[at] for at in train], task.answers[train])
        held_out[test] = [forest.estimate(pages[at]) for at in test]
    outcome = task.outcome
    if not outcome.classes:
        outcome = replace(outcome, errors=interval(task.answers - held_out))
    name, about = task.describe("Le's features with extra trees", held_out)
    forest = Forest.fit(pages, task.answers)
    return LeModel(column, name, outcome, forest, task.text_only, about=about)
