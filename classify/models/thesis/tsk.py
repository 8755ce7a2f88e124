"""First-order Takagi-Sugeno-Kang fuzzy inference, with rules from subtractive clustering."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from classify.models.thesis.base import ArrayClassifier, as_log_odds, at_most, rbf, ridge
from classify.page import Floats, Ints

# Chiu (1994)
_SQUASH, _ACCEPT, _REJECT = 1.5, 0.5, 0.15


def subtractive_centres(points: Floats, radius: float, most: int) -> Ints:
    """The points that head a cluster, the densest first."""
    potential = rbf(points, points, 4 / radius**2).sum(axis=1)
    highest, centres = potential.max(), list[int]()
    while len(centres) < most:
        best = int(potential.argmax())
        share = potential[best] / highest
        if share < _REJECT:
            break
        if share <= _ACCEPT and cdist(points[[best]], points[centres]).min() / radius + share < 1:
            potential[best] = 0
            continue
        centres.append(best)
        near = rbf(points, points[best], 4 / (_SQUASH * radius) ** 2)[:, 0]
        potential = potential - potential[best] * near
    return np.array(centres, np.intp)


class FuzzyInference(ArrayClassifier):
    """Each cluster is a rule: where the features are near its centre, its own line applies.

    `radius` is a share of each feature's range, and grows with the root of their number, as
    distances do. Each class is clustered by itself, so that a rare one gets rules too.
    """

    def __init__(
        self,
        radius: float = 0.3,
        max_rules: int = 8,
        penalty: float = 5.0,
        max_rows: int = 1000,
        random_state: int = 0,
    ) -> None:
        self.radius = radius
        self.max_rules = max_rules
        self.penalty = penalty
        self.max_rows = max_rows
        self.random_state = random_state

    def rules(self, names: Sequence[str]) -> list[str]:
        """In the features' own units. A rule fires less as they stray by the `+-` amount."""
        widths = self.widths_ * self.scale_ / 8**0.5
        texts = []
        for centre, line in zip(self.centres_, self.lines_, strict=True):
            usual, slopes = self.mean_ + centre * self.scale_, line[1:] / self.scale_
            near = map("{} is about {:.3g} (+-{:.2g})".format, names, usual, widths)
            terms = (f"{slope:+.3g} {name}" for slope, name in zip(slopes, names, strict=True))
            texts.append(
                f"IF {' AND '.join(near)}"
                f" THEN TC = {line[0] - slopes @ self.mean_:.3g} {' '.join(terms)}"
            )
        return texts

    def _fit(self, rows: Floats, positive: Ints) -> None:
        ranges = np.ptp(rows, axis=0)
        self.widths_ = np.where(ranges > 0, ranges, 1) * self.radius * rows.shape[1] ** 0.5
        used = at_most(self.max_rows, positive, self.random_state)
        classes = [rows[used][positive[used] == value] for value in (0, 1)]
        self.centres_ = np.concatenate(
            [
                own[subtractive_centres(own / self.widths_, 1, self.max_rules // 2)]
                for own in classes
            ]
        )
        design = self._design(rows)
        self.lines_ = ridge(design, positive - np.float64(0.5), self.penalty).reshape(
            len(self.centres_), -1
        )
        self.lines_[:, 0] += 0.5

    def _log_odds(self, rows: Floats) -> Floats:
        return as_log_odds(self._design(rows) @ self.lines_.ravel())

    def _design(self, rows: Floats) -> Floats:
        distances = cdist(rows / self.widths_, self.centres_ / self.widths_, "sqeuclidean")
        firing = softmax(-4 * distances, axis=1)
        inputs = np.column_stack([np.ones(len(rows)), rows])
        return np.reshape(firing[:, :, None] * inputs[:, None, :], (len(rows), -1))
