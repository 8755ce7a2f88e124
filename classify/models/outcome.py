"""Between a column's own values and the numbers that a page model works in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from classify.models.columns import Value, class_key, find_classes, find_column, read_value
from classify.page import Floats, Label, Truth

INTERVAL = 0.8
"""The share of held-out pages whose truth lay within a number's interval."""


@dataclass
class Outcome:
    classes: list[Value]
    """Empty for a column of numbers."""
    means: list[float]
    """Each class's share of the training pages, or the numbers' mean."""
    spread: float = 1.0
    limits: list[float] = field(default_factory=list)
    usual: list[float] = field(default_factory=list)
    """The interval of the numbers when nothing is known."""
    errors: list[float] = field(default_factory=lambda: [0.0, 0.0])
    """The interval of the held-out errors, standardised."""

    @classmethod
    def of(cls, truths: Sequence[Truth], column: str, as_classes: bool) -> Self:
        """Every one of `truths` holds a value of `column`."""
        cells = [truth[find_column(truth, column) or column] for truth in truths]
        values = [class_key(cell) for cell in cells]
        if classes := find_classes(cells, column, as_classes):
            return cls(classes, [values.count(class_key(name)) / len(values) for name in classes])
        numbers = np.array(values, float)
        limits = [float(numbers.min()), float(numbers.max())]
        return cls([], [float(numbers.mean())], float(numbers.std()), limits, interval(numbers))

    def answer(self, truth: Truth, column: str) -> Floats | None:
        """1 for the page's class and 0 for the others, or its standardised number."""
        value = read_value(truth, column)
        if self.classes:
            matches = np.array([class_key(name) == value for name in self.classes], float)
            return matches if matches.any() else None
        if not isinstance(value, float):
            return None
        return np.array([(value - self.means[0]) / self.spread])

    def label(self, column: str, model: str, estimate: Floats) -> Label:
        if self.classes:
            shares, best = estimate.round(6).tolist(), int(estimate.argmax())
            named = dict(zip(map(str, self.classes), shares, strict=True))
            return Label(None, column, self.classes[best], shares[best], model, named)
        value, low, high = (self._number(estimate[0] + error) for error in (0, *self.errors))
        return Label(None, column, value, None, model, None, (min(low, value), max(high, value)))

    def base_rate(self, column: str, model: str) -> Label:
        if self.classes:
            return self.label(column, model, np.array(self.means))
        return Label(
            None, column, self._number(0), None, model, None, (self.usual[0], self.usual[1])
        )

    def _number(self, standardised: float) -> float:
        value = self.means[0] + self.spread * standardised
        return float(f"{min(max(value, self.limits[0]), self.limits[1]):.6g}")


def interval(values: Floats) -> list[float]:
    return [float(end) for end in np.quantile(values, [(1 - INTERVAL) / 2, (1 + INTERVAL) / 2])]
