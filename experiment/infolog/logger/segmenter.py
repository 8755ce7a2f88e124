"""Decides when a segment begins and ends, and which gaze is its own."""

from collections.abc import Callable, Sequence
from datetime import datetime
from math import inf

import numpy as np
from PIL.Image import Image

from classify.page import page_samples, to_ms
from experiment.infolog.logger.keeper import Keeper
from experiment.infolog.logger.signals import Signal
from tracker import Sample

DELAY_S = 0.2
"""For the screen to be redrawn. It counts from the last of a burst of signals."""


class Segmenter:
    """A segment ends with the first signal, so gaze on a changing screen belongs to none."""

    def __init__(self, keeper: Keeper, screenshot: Callable[[], Image]) -> None:
        self.paused = False
        self.rating = 0
        self.due_s = inf
        """When the next screenshot is to be taken."""
        self._keeper, self._screenshot = keeper, screenshot
        self._began_s: float | None = None

    def obey(self, signal: Signal) -> None:
        if signal.kind == "rate":
            if self._began_s is not None:
                self.rating = signal.rating
                self._keeper.rate(signal.rating)
            return
        self.end(signal.t_s)
        self.paused ^= signal.kind == "pause"
        self.due_s = signal.t_s + DELAY_S if signal.kind == "change" and not self.paused else inf

    def add_gaze(self, samples: Sequence[Sample], until_s: float = inf) -> None:
        if self._began_s is not None:
            rows = [(s.t_s, s.x_px, s.y_px) for s in samples if self._began_s <= s.t_s < until_s]
            if rows:
                t_s, x_px, y_px = np.transpose(rows)
                self._keeper.add_gaze(page_samples(t_s, x_px, y_px, self._began_s))

    def tick(self, now_s: float) -> None:
        if now_s >= self.due_s:
            self.due_s, self._began_s = inf, now_s
            self._keeper.begin(datetime.now().astimezone(), self._screenshot())

    def end(self, t_s: float) -> None:
        if self._began_s is not None:
            self._keeper.end(max(float(to_ms(t_s, self._began_s)), 1))
            self._began_s, self.rating = None, 0
