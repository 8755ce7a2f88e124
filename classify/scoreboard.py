"""The one scoreboard: labels beside the truth, for the terminal, console, reports and `predict`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np

from classify.models.columns import class_key, read_value
from classify.page import IMAGE_LABEL, Label
from classify.quality import Row, is_scored, left_out
from classify.scores import (
    AnyScores,
    ClassScores,
    NumberScores,
    Scores,
    score_classes,
    score_fairly,
    score_numbers,
)


class ImageAnswer(NamedTuple):
    row: Row
    """Its page's."""
    truth: float
    prediction: float
    probability: float
    """NaN if none was given."""
    giveaway: bool


class PageAnswer(NamedTuple):
    row: Row
    label: str
    truth: float | str
    prediction: float | str
    amount: bool
    """Whether it is a number, and not a class."""


@dataclass
class Scoreboard:
    """Only usable pages that are not practice count, where they have a label and the truth."""

    pages: list[Row] = field(default_factory=list)
    """Every page that was added."""
    images: list[ImageAnswer] = field(default_factory=list)
    page_labels: list[PageAnswer] = field(default_factory=list)

    def add(self, row: Row, aois: Iterable[Mapping[str, Any]], labels: Sequence[Label]) -> None:
        """`row` is of the `pages` table, and `aois` have `aoi`, `target` and `giveaway`."""
        self.pages.append(row)
        if not is_scored(row):
            return
        given = {label.aoi: label for label in labels if label.label == IMAGE_LABEL}
        for aoi in aois if given else ():
            if label := given.get(str(aoi["aoi"])):
                numbers = [_number(v) for v in (aoi.get("target"), label.prediction)]
                if not isnan(sum(numbers)):
                    chance, ending = _number(label.probability), aoi.get("giveaway") == 1
                    self.images.append(ImageAnswer(row, numbers[0], numbers[1], chance, ending))
        for label in labels:
            if label.aoi is None:
                truth, guess = read_value(row, label.label), class_key(label.prediction)
                amount = isinstance(guess, float) and label.probability is None
                if truth is None or guess is None or (amount and isinstance(truth, str)):
                    continue
                self.page_labels.append(PageAnswer(row, label.label, truth, guess, amount))

    @classmethod
    def pooled(cls, boards: Iterable["Scoreboard"]) -> "Scoreboard":
        whole = cls()
        for board in boards:
            whole.pages += board.pages
            whole.images += board.images
            whole.page_labels += board.page_labels
        return whole

    @property
    def left_out(self) -> str | None:
        return left_out(self.pages)

    def image_scores(self) -> dict[str, Scores]:
        """Of all images and then, if a page's ending gave any away, of the others."""
        table = np.array([answer[1:] for answer in self.images], float).reshape(-1, 4)
        scores = score_fairly(*table.T)
        if np.isnan(table[:, 2]).any():
            return {title: one._replace(auc=None) for title, one in scores.items()}
        return scores

    def page_scores(self) -> dict[str, ClassScores | NumberScores]:
        """By label."""
        scores: dict[str, ClassScores | NumberScores] = {}
        for label in dict.fromkeys(answer.label for answer in self.page_labels):
            answers = [answer for answer in self.page_labels if answer.label == label]
            truth, given = [a.truth for a in answers], [a.prediction for a in answers]
            if all(answer.amount for answer in answers):
                scores[label] = score_numbers(np.array(truth, float), np.array(given, float))
            else:
                scores[label] = score_classes(truth, given)
        return scores

    def scores(self) -> dict[str, AnyScores]:
        return {**self.image_scores(), **self.page_scores()}


def _number(value: Any) -> float:
    read = class_key(value) if isinstance(value, str) else value
    return nan if read is None or isinstance(read, str) else float(read)
