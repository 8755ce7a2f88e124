"""How likely each change of line is: a return sweep leads on, and most saccades stay."""

from collections.abc import Iterator

import numpy as np

from classify.page import Floats
from classify.reading.layout import Layout

SWEEP = 0.35
"""Of a line's length: a saccade this far to the left is as likely as not a return sweep."""
SWEEP_ONWARD = 0.95
"""The chance that a return sweep leads to the next line."""
FIRST_LINE = 0.8
LAST_LINE = 0.4
"""The chances that reading starts on the first line, and that orderly reading ends on the last."""
_AT_ONCE = 64


class Moves:
    """The chance of each line at a fixation, given the line of the fixation before."""

    def __init__(self, x_px: Floats, y_px: Floats, layout: Layout) -> None:
        count = len(layout.y_px)
        y = y_px / layout.spacing_px
        length_px = np.maximum(layout.right_px - layout.left_px, 4 * layout.spacing_px)
        step = np.diff(x_px, prepend=x_px[0])[:, None] / length_px
        sweep = _ramp(-step, SWEEP, 0.07)
        rise = np.abs(np.diff(y, prepend=y[0]))
        self._jumps = _jumps(rise[np.median(sweep, axis=1) < 0.5], count)
        jumping = self._jumps.sum(axis=1)
        skipping = _skipping(step[:, length_px.argmax()], y)
        self.order = float(np.interp(max(jumping.mean(), skipping), [0.05, 0.25], [1, 0]))
        """From 1 for reading line after line, to 0 for skimming and scanning."""

        onward, back = SWEEP_ONWARD * sweep, 0.3 * _ramp(step, 0.6, 0.07)
        self._kinds = np.stack([1 - onward - back, onward, back], axis=2).swapaxes(0, 1)
        ahead = sum(np.eye(count, k=1 + n) * (1 - skipping) * skipping**n for n in range(4))
        self._targets = np.stack([np.eye(count), ahead, np.eye(count, k=-1)], axis=1)
        self._targets *= 1 - jumping[:, None, None]
        self._on_words = 0.03 + _ramp(-layout.beside_px(x_px) / layout.spacing_px, -1, 0.3)

    def chances(self) -> Iterator[Floats]:
        """For each fixation, a row for each line before it and a column for each of its own."""
        fixations, count = self._on_words.shape
        for start in range(0, fixations, _AT_ONCE):
            some = slice(start, start + _AT_ONCE)
            chance = (self._kinds[:, some] @ self._targets).swapaxes(0, 1) + self._jumps
            if start == 0:
                chance[0] = FIRST_LINE * np.eye(1, count) + (1 - FIRST_LINE) / count
            if some.stop >= fixations:
                last = LAST_LINE * self.order
                chance[-1] *= last * np.eye(1, count, count - 1) + (1 - last) / count
            yield from chance * self._on_words[some, None]


def _jumps(rise: Floats, count: int) -> Floats:
    """From each line to each other, as often as this page's saccades suggest: scanners jump."""
    far = (np.sum(rise > 3.5) + 0.2) / (len(rise) + 20)
    near = (np.sum((rise > 0.75) & (rise <= 3.5)) + 0.4) / (len(rise) + 20)
    apart = np.abs(np.arange(count)[:, None] - np.arange(count))
    by_distance = 3 / (np.pi * np.maximum(apart, 1)) ** 2  # sums to 1 over both directions
    return np.where(apart > 0, near * by_distance + far / count, 0)


def _skipping(step: Floats, y: Floats) -> float:
    """The share of the lines passed that no return sweep accounts for."""
    # A sweep often falls short and takes a second saccade, so leftward saccades are summed.
    leftward = -np.bincount(np.cumsum(step >= 0), np.minimum(step, 0))
    passed = float(np.ptp(np.percentile(y, [2, 98])))
    # Tracker error alone can add a line to the distance.
    return float(np.clip((passed - 1 - np.sum(leftward > 0.5)) / max(passed, 1), 0, 0.6))


def _ramp(values: Floats, middle: float, width: float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh((values - middle) / (2 * width)))
