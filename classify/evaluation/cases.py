"""A study's pages, with the answers that predictions are scored against."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from classify.models.columns import Value, class_key, find_classes, find_column, read_value
from classify.page import IMAGE_LABEL, Floats, Ints, Page
from classify.study.pages import Entry
from tracker.errors import GazelabError, suggest

Kind = Literal["images", "classes", "numbers"]
Condition = tuple[str, Sequence[str], bool]
"""A column, some values, and whether a page has to have one of them or none."""


@dataclass
class Cases:
    label: str
    kind: Kind
    classes: list[Value]
    entries: list[Entry]
    """The usable pages, in the order seen. Those that are not scored serve as earlier pages."""
    answers: list[Floats]
    """By page: 0 or 1 for each image, or one class index or number. NaN is not scored."""

    @classmethod
    def of(
        cls,
        entries: Iterable[Entry],
        label: str,
        measure: Callable[[Page], object],
        as_classes: bool = False,
    ) -> Self:
        """`measure` derives what the methods need of a page, whose samples are then dropped."""
        for_images, kept = label.strip().lower() == IMAGE_LABEL, []
        for entry in entries:
            if entry.usable and not (for_images and (entry.page.words or not len(entry.page.aois))):
                measure(entry.page)
                kept.append(entry._replace(page=entry.page.without_samples(), device_fixation=None))
        if for_images:
            answers = [_image_answers(entry) for entry in kept]
            return cls(IMAGE_LABEL, "images", [0, 1], kept, answers)._checked()
        column = _column(kept, label)
        values = [read_value(entry.truth, column) if entry.scored else None for entry in kept]
        cells = [
            e.truth[column] for e, value in zip(kept, values, strict=True) if value is not None
        ]
        classes = find_classes(cells, column, as_classes) if cells else []
        codes = {class_key(name): code for code, name in enumerate(classes)}
        answers = [np.array([codes.get(value, value)], float) for value in values]
        return cls(column, "classes" if classes else "numbers", classes, kept, answers)._checked()

    @cached_property
    def scored(self) -> Ints:
        return np.flatnonzero([not np.isnan(answers).all() for answers in self.answers])

    @cached_property
    def participants(self) -> list[str]:
        return sorted({entry.participant for entry in self.entries})

    @cached_property
    def person(self) -> Ints:
        """For each page, an index into `participants`."""
        index = {name: number for number, name in enumerate(self.participants)}
        return np.array([index[entry.participant] for entry in self.entries], np.intp)

    def column(self, name: str) -> list[float | str | None]:
        """For each page. `aois` is the number of its AOIs, unless the study has such a column."""
        if name.strip().lower() == "aois" and not any("aois" in e.row for e in self.entries):
            return [float(len(entry.page.aois)) for entry in self.entries]
        name = _column(self.entries, name)
        return [read_value(entry.row, name) for entry in self.entries]

    def answers_of(self, pages: Iterable[int]) -> Floats:
        return np.concatenate([self.answers[page] for page in pages])

    def only(self, conditions: Sequence[Condition]) -> Self:
        """The other pages stay as earlier pages, but are neither scored nor fitted on."""
        kept = np.ones(len(self.entries), bool)
        for name, values, wanted in conditions:
            keys = set(map(class_key, values))
            kept &= np.array([value in keys for value in self.column(name)]) == wanted
        answers = [
            one if keep else one * np.nan for one, keep in zip(self.answers, kept, strict=True)
        ]
        return replace(self, answers=answers)._checked()

    def shuffled(self, seed: int = 0) -> Self:
        """The answers moved among a page's images, or among the pages: a test for leaks."""
        random, answers = np.random.default_rng(seed), list(self.answers)
        for page, other in zip(self.scored, random.permutation(self.scored), strict=True):
            own = self.kind == "images"
            answers[page] = random.permutation(self.answers[page if own else other])
        return replace(self, answers=answers)

    def blind(self, page: int) -> Entry:
        """A page with nothing but its gaze and whose it is."""
        entry = self.entries[page]
        row = {name: entry.row.get(name) for name in ("participant", "page", "simulated")}
        return entry._replace(row=row | {self.label: None}, truth={}, factors=None)

    def answered(self, page: int) -> Entry:
        """A scored page with its truth, to learn from."""
        entry, answers = self.entries[page], self.answers[page]
        value = answers if self.kind == "images" else self.value(answers[0])
        return entry._replace(truth={**entry.truth, self.label: value})

    def value(self, answer: float) -> Value:
        return self.classes[int(answer)] if self.kind == "classes" else float(answer)

    def _checked(self) -> Self:
        known = self.answers_of(self.scored) if len(self.scored) else np.empty(0)
        if len(np.unique(known[~np.isnan(known)])) < 2:
            table = "aois" if self.kind == "images" else "pages"
            raise GazelabError(
                f"Evaluation needs usable pages with two different values in the {table} column "
                f"{self.label}, and those chosen have none."
            )
        return self


def _image_answers(entry: Entry) -> Floats:
    if entry.scored and IMAGE_LABEL in entry.truth:
        return np.asarray(entry.truth[IMAGE_LABEL], float)
    return np.full(len(entry.page.aois), np.nan)


def _column(entries: Sequence[Entry], name: str) -> str:
    columns = dict.fromkeys(column for entry in entries for column in entry.row)
    if (column := find_column(columns, name)) is None:
        choices = [*(column for column in columns if column != "page"), IMAGE_LABEL]
        raise GazelabError(f"The pages table has no column '{name}'; {suggest(name, choices)}")
    return column
