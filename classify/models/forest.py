"""The method of Boisvert's thesis: its features, given to a random forest."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from classify.features.boisvert.content import texture_of
from classify.features.boisvert.looks import looks_px
from classify.features.boisvert.sets import GAZE_SETS, PICTURE_SETS, SETS, measure, table, vector
from classify.models.base import Memory, Model
from classify.models.examples import Task, gather
from classify.models.outcome import Outcome, interval
from classify.models.trees import Trees, mean_leaf, plain_trees
from classify.page import Floats, Label, Page, Truth
from classify.scene import Scene
from classify.study.pages import Entry
from tracker.errors import GazelabError

_TREES = 200
_ROWS_PER_TREE = 2000
_ROWS_PER_LEAF_AND_TREE = 500
_RATING_SETS = ("density", "lm", "hog", "gist", "regions", "amplitudes", "count", "pupil")


@dataclass
class RandomForest:
    """Each node chooses among the square root of the features, as in the thesis.

    On a large study each tree draws only `rows_per_tree` pages, which bounds the time.
    """

    classes: bool
    trees: int = _TREES
    rows_per_tree: int = _ROWS_PER_TREE

    def fit(self, rows: Floats, answers: Floats) -> Self:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        drawn = min(len(rows), self.rows_per_tree)
        settings = {"max_features": "sqrt", "max_samples": drawn, "random_state": 0}
        settings["min_samples_leaf"] = max(min(drawn // _ROWS_PER_LEAF_AND_TREE, 4), 1)
        self.fitted: Any = (
            RandomForestClassifier(self.trees, class_weight="balanced", **settings)
            if self.classes
            else RandomForestRegressor(self.trees, **settings)
        ).fit(rows, answers.astype(np.intp) if self.classes else answers)
        return self

    def predict(self, rows: Floats) -> Floats:
        return np.asarray(self.fitted.predict(rows), float)


@dataclass
class ForestModel(Model):
    outcome: Outcome
    sets: list[str]
    names: list[str]
    means: list[float]
    """Of the training pages. They stand in for what a page lacks."""
    trees: Trees
    text: bool | None
    """Whether the training pages had words; None if some had."""

    @property
    def reads_scenes(self) -> bool:
        return any(name in PICTURE_SETS for name in self.sets)

    def prepare(self, scene: Scene) -> None:
        if self.reads_scenes:
            texture_of(scene)

    def predict(self, page: Page, memory: Memory) -> list[Label]:
        if len(page.aois) and self.text not in (None, bool(page.words)):
            return []
        if not len(looks_px(page)):
            return [self.outcome.base_rate(self.label, f"{self.name}; no gaze, so the base rate")]
        known: dict[str, float] = {}
        model = self.name
        for name in self.sets:
            if (values := vector(page, name)) is None:
                model += f"; without {name}"
            else:
                known |= zip(SETS[name].names, values.tolist(), strict=True)
        row = np.array([known.get(name, np.nan) for name in self.names])
        row = np.where(np.isnan(row), self.means, row).astype(np.float32)  # as in fitting
        return [self.outcome.label(self.label, model, mean_leaf(self.trees, row.tolist()))]

    def remember(self, page: Page, truth: Truth, memory: Memory) -> Memory:
        return memory

    def to_json(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in ("sets", "names", "means", "trees", "text")}
        return {"outcome": vars(self.outcome), "forest": parts}

    @classmethod
    def from_json(cls, label: str, name: str, saved: dict[str, Any]) -> Self:
        if unknown := set(saved["forest"]["sets"]) - SETS.keys():
            raise ValueError(f"unknown features {', '.join(sorted(unknown))}")
        return cls(label, name, Outcome(**saved["outcome"]), **saved["forest"])


def train_forest(
    entries: Iterable[Entry], label: str, sets: Sequence[str], note: Callable[[str], object]
) -> ForestModel:
    """With no `sets`, it takes the usual ones that the study has."""

    def has_gaze(page: Page) -> bool:
        measure(page)
        return len(looks_px(page)) > 0

    column, examples = gather(entries, label, has_gaze)
    task = Task.of(examples, column)
    pages = [example.page for example in task.examples]
    found = {}
    # Where tasks are counterbalanced over pictures, knowing the picture misleads about the task.
    for name in sets or (GAZE_SETS if task.outcome.classes else _RATING_SETS):
        if not isinstance(part := table(pages, name), str):
            found[name] = part
        elif sets:
            raise GazelabError(f"The feature set {name} needs {part}, which this study lacks.")
        else:
            note(f"The feature set {name} is left out: it needs {part}.")
    rows = np.hstack([values for _, values in found.values()])
    held_out = np.empty_like(task.answers)
    for train, test in task.splits():
        means, trees = _fit(rows[train], task.answers[train])
        filled = np.where(np.isnan(rows[test]), means, rows[test])
        held_out[test] = [mean_leaf(trees, row.tolist()) for row in filled]
    outcome = task.outcome
    if not outcome.classes:
        outcome = replace(outcome, errors=interval(task.answers - held_out))
    title, about = task.describe(f"Boisvert's forest on {'+'.join(found)}", held_out)
    names = [name for some, _ in found.values() for name in some]
    means, trees = _fit(rows, task.answers)
    worded = {bool(page.words) for page in pages}
    text = worded.pop() if len(worded) == 1 else None
    return ForestModel(
        column, title, outcome, list(found), names, means.tolist(), trees, text, about=about
    )


def _fit(rows: Floats, answers: Floats) -> tuple[Floats, Trees]:
    known, classes = ~np.isnan(rows), answers.shape[1] > 1
    means = (rows.sum(axis=0, where=known) / known.sum(axis=0).clip(1)).astype(rows.dtype)
    codes = answers.argmax(axis=1) if classes else answers[:, 0]
    forest = RandomForest(classes).fit(np.where(known, rows, means), codes)
    return means, plain_trees(forest.fitted, answers.shape[1])
