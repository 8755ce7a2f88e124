"""How likely each change of line is: a return sweep leads on, and most saccades stay."""

import numpy as np

from classify.page import Floats, Ints
from classify.reading.layout import Layout

SWEEP = 0.35
"""Of a line's length: a saccade this far to the left is as likely as not a return sweep."""
SWEEP_ONWARD = 0.9
"""The chance that a return sweep leads to the next line."""
FIRST_LINE = 0.8
"""The chance that reading starts at the top."""


class Moves:
    """The chance of each line at a fixation, given the line of the fixation before."""

    def __init__(self, x_px: Floats, y_px: Floats, layout: Layout) -> None:
        count = len(layout.y_px)
        length_px = np.maximum(layout.right_px - layout.left_px, 4 * layout.spacing_px)
        step = np.diff(x_px, prepend=x_px[0])[:, None] / length_px
        sweep = _ramp(-step, SWEEP, 0.07)
        onward, back = SWEEP_ONWARD * sweep, 0.3 * _ramp(step, 0.6, 0.07)
        self._chances = np.stack([1 - onward - back, onward, back], axis=2)
        self._targets = np.stack([np.eye(count, k=k) for k in (0, 1, -1)], axis=1)

        rise = np.abs(np.diff(y_px, prepend=y_px[0])) / layout.spacing_px
        self._jumps = _jumps(rise[np.median(sweep, axis=1) < 0.5], count)
        self._on_words = 0.03 + _ramp(-layout.beside_px(x_px) / layout.spacing_px, -1, 0.3)

    def chances(self, index: int, before: Ints) -> Floats:
        """A row for each line in `before`, and a column for each line of the page."""
        count = len(self._jumps)
        if index == 0:
            chance = FIRST_LINE * np.eye(1, count) + (1 - FIRST_LINE) / count
        else:
            usual = np.einsum("lm,lmn->ln", self._chances[index], self._targets)
            chance = (usual * (1 - self._jumps.sum(axis=1))[:, None] + self._jumps)[before]
        return np.asarray(chance * self._on_words[index])


def _jumps(rise: Floats, count: int) -> Floats:
    """From each line to each other, as often as this page's saccades suggest: scanners jump."""
    far = (np.sum(rise > 3.5) + 0.2) / (len(rise) + 20)
    near = (np.sum((rise > 0.75) & (rise <= 3.5)) + 0.4) / (len(rise) + 20)
    apart = np.abs(np.arange(count)[:, None] - np.arange(count))
    return np.where(apart > 0, near / 3.3 / np.maximum(apart, 1) ** 2 + far / count, 0)


def _ramp(values: Floats, middle: float, width: float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh((values - middle) / (2 * width)))
