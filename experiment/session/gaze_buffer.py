"""The gaze of the present page, kept in a form that is quick to hand to a model."""

from array import array
from bisect import bisect_left
from operator import attrgetter

import numpy as np

from classify.page import Floats, page_samples
from classify.pupil import EYE_COLUMNS, pupil_trace
from experiment.session.course import GAZE_FIELDS
from tracker import Gaze, Sample
from tracker.correction import Correction

_kept = attrgetter(*GAZE_FIELDS, *EYE_COLUMNS)
_WIDTH = len(GAZE_FIELDS) + len(EYE_COLUMNS)


class GazeBuffer:
    def __init__(self, gaze: Gaze) -> None:
        self.correction: Correction | None = None
        self._gaze = gaze
        self._columns = array("d"), array("d"), array("d")
        self._raw = array("d")
        self._unread: list[Sample] = []

    def take_new(self) -> list[Sample]:
        """The samples since the last call."""
        self._fetch()
        samples, self._unread = self._unread, []
        return samples

    def between(self, start_s: float, end_s: float) -> Floats:
        """A page's samples, up to the very newest."""
        self._fetch()
        span = slice(bisect_left(self._columns[0], start_s), bisect_left(self._columns[0], end_s))
        t_s, x_px, y_px = (np.frombuffer(column[span]) for column in self._columns)
        return page_samples(t_s, x_px, y_px, start_s)

    def pupil_of(self, samples: Floats, start_s: float) -> Floats | None:
        """For the samples that `between` has just given."""
        return pupil_trace(samples[:, 0], self._rows(start_s, len(samples))[:, len(GAZE_FIELDS) :])

    def raw_of(self, samples: Floats, start_s: float) -> Floats:
        """Their `GAZE_FIELDS`, with no correction."""
        return self._rows(start_s, len(samples))[:, : len(GAZE_FIELDS)]

    def _rows(self, start_s: float, count: int) -> Floats:
        first = bisect_left(self._columns[0], start_s)
        return np.frombuffer(self._raw[first * _WIDTH : (first + count) * _WIDTH]).reshape(
            -1, _WIDTH
        )

    def forget(self, before_s: float) -> None:
        count = bisect_left(self._columns[0], before_s)
        for column in self._columns:
            del column[:count]
        del self._raw[: count * _WIDTH]

    def _fetch(self) -> None:
        t_s, x_px, y_px = self._columns
        for raw in self._gaze.drain():
            sample = self.correction.corrected(raw) if self.correction else raw
            self._unread.append(sample)
            t_s.append(sample.t_s)
            x_px.append(sample.x_px)
            y_px.append(sample.y_px)
            self._raw.extend(_kept(raw))
