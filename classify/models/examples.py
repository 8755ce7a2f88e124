"""The pages of a study that a page model is fitted on, and how they are held out to measure it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from classify.dealing import deal
from classify.models.base import describe_data
from classify.models.columns import find_column, read_value
from classify.models.outcome import Outcome
from classify.page import Floats, Ints, Page, Truth
from classify.scores import score_classes, score_numbers
from classify.study.pages import Entry
from tracker.errors import GazelabError, suggest

_FOLDS, _FOLDS_IF_MANY, _MANY_PAGES = 5, 3, 500
_FEWEST_PAGES = 6
_FEWEST_PEOPLE = 3


@dataclass
class Example:
    """A page with gaze. Without truth it still serves as a participant's earlier page."""

    participant: str
    truth: Truth
    page: Page
    """Without its samples, which a large study has no room for, but with what they gave."""
    simulated: bool

    @property
    def has_images(self) -> bool:
        return len(self.page.aois) > 0 and not self.page.words


def gather(
    entries: Iterable[Entry], label: str, measure: Callable[[Page], object]
) -> tuple[str, list[Example]]:
    """The column's own spelling, and the usable pages of which `measure` gives anything."""
    columns: dict[str, None] = {}
    examples = []
    for entry in entries:
        columns |= dict.fromkeys(entry.row)
        if entry.usable and measure(entry.page):
            page = entry.page.without_samples()
            truth = entry.truth if entry.scored else {}
            examples.append(Example(entry.participant, truth, page, entry.simulated))
    column = find_column(columns, label)
    if column is None:
        choices = [*(name for name in columns if name not in ("participant", "page")), "target"]
        raise GazelabError(f"The pages table has no column '{label}'; {suggest(label, choices)}")
    return column, examples


@dataclass
class Task:
    """The examples whose value of one column is known."""

    column: str
    outcome: Outcome
    examples: list[Example]
    known: Ints
    """Where `examples` are in the list that they were taken from."""
    answers: Floats
    folds: Ints
    held_out: str

    @classmethod
    def of(cls, pages: list[Example], column: str, as_classes: bool = False) -> Self:
        known = [at for at, page in enumerate(pages) if read_value(page.truth, column) is not None]
        if len(known) < _FEWEST_PAGES:
            raise GazelabError(
                f"Training needs {_FEWEST_PAGES} finished pages with gaze and a value in the "
                f"column {column}, and this study has {len(known)}."
            )
        examples = [pages[at] for at in known]
        outcome = Outcome.of([page.truth for page in examples], column, as_classes)
        answers = np.array([outcome.answer(page.truth, column) for page in examples])
        people = np.unique([page.participant for page in examples], return_inverse=True)[1]
        by_person = people.max() + 1 >= _FEWEST_PEOPLE
        groups = people if by_person else np.arange(len(known))
        level = answers.argmax(axis=1) if outcome.classes else answers[:, 0]
        folds = deal(groups, _FOLDS if len(known) < _MANY_PAGES else _FOLDS_IF_MANY, level.tolist())
        held_out = "participants" if by_person else "pages"
        return cls(column, outcome, examples, np.array(known), answers, folds, held_out)

    @property
    def text_only(self) -> bool:
        return all(example.page.words for example in self.examples)

    def splits(self) -> list[tuple[Ints, Ints]]:
        return [
            (np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold))
            for fold in np.unique(self.folds)
        ]

    def describe(self, method: str, estimates: Floats) -> tuple[str, dict[str, Any]]:
        """A model's name and `about`, given its held-out estimates."""
        pages = self.examples
        about = describe_data([p.participant for p in pages], [p.simulated for p in pages])
        gaze, people = about["gaze"], about["participants"]
        spread = self.outcome.spread
        scores = (
            score_classes(self.answers.argmax(axis=1).tolist(), estimates.argmax(axis=1).tolist())
            if self.outcome.classes
            else score_numbers(self.answers[:, 0] * spread, estimates[:, 0] * spread)
        )
        warning = f"; near chance: {scores.headline}" if scores.near_chance else ""
        about |= {
            "held_out": self.held_out,
            "quality": {self.column: scores._asdict()},
        }
        who = "1 person" if people == 1 else f"{people} people"
        return f"{method} ({gaze} gaze, {who}{warning})", about
