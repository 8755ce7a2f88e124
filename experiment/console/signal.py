"""The state of the gaze signal, read from the end of a growing recording."""

import math
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracker import recording
from tracker.correction import Correction
from tracker.recording.reader import Recording, Samples, row_type
from tracker.samples import SAMPLE_TYPES

_WINDOW_S = 5.0
_MOST_ROWS = 10_000
_TRAIL_S = 0.8
_TRAIL_POINTS = 60
_EYES_S = 0.4
"""Longer than a blink."""


class Signal:
    def __init__(self, growing: Recording) -> None:
        self._recording = growing
        self._rows = 0
        self._recent: Samples = np.empty(0, row_type(SAMPLE_TYPES))
        self._grew_at = perf_counter()

    def read(self) -> None:
        path = self._recording.folder / recording.SAMPLES
        rows = path.stat().st_size // self._recording.row_type.itemsize if path.exists() else 0
        if rows > self._rows:
            first = max(self._rows, rows - _MOST_ROWS)
            new, sound = self._recording.rows(first)
            if len(new):
                self._recent = _last(np.concatenate([self._recent, new]), _WINDOW_S)
            self._rows, self._grew_at = first + len(sound), perf_counter()

    @property
    def silent_s(self) -> float:
        return perf_counter() - self._grew_at

    @property
    def eyes_lost_s(self) -> float:
        t_s = self._recent["t_s"]
        if not len(t_s):
            return 0.0
        return float(t_s[-1] - t_s[~np.isnan(self._recent["x_px"])].max(initial=t_s[0]))

    def loss_since(self, onset_s: float) -> float:
        """Over the last few seconds, if they all follow `onset_s`; fewer would be too jumpy."""
        whole = len(self._recent) and self._recent["t_s"][0] >= onset_s
        return float(np.isnan(self._recent["x_px"]).mean()) if whole else 0.0

    def measures(self, correction: Correction | None) -> dict[str, Any] | None:
        recent = self._recent
        if len(recent) < 2 or not (span_s := recent["t_s"][-1] - recent["t_s"][0]):
            return None
        trail, now = _last(recent, _TRAIL_S), _last(recent, _EYES_S)
        trail = trail[:: -math.ceil(len(trail) / _TRAIL_POINTS)][::-1]
        x_px, y_px = trail["x_px"], trail["y_px"]
        points = np.column_stack(correction.apply(x_px, y_px) if correction else (x_px, y_px))
        eyes = {eye: _median(now[f"{eye}_x_px"]) is not None for eye in ("left", "right")}
        return {
            "trail": [None if math.isnan(x) else [x, y] for x, y in points.round().tolist()],
            "rate_hz": (len(recent) - 1) / float(span_s),
            "loss": self.loss_since(-math.inf),
            "seen": _median(now["x_px"]) is not None,
            "eyes": eyes,
            "places": _places(now),
            "distance_mm": _median(now["eye_distance_mm"]),
        }


def _places(samples: Samples) -> dict[str, list[float | None]]:
    """Where each eye is in the tracker's view, if the tracker says."""
    places = {
        eye: [_median(samples[f"{eye}_place_{axis}"]) for axis in "xy"] for eye in ("left", "right")
    }
    return {eye: place for eye, place in places.items() if None not in place}


def _last(samples: Samples, seconds: float) -> Samples:
    return samples[np.searchsorted(samples["t_s"], samples["t_s"][-1] - seconds) :]


def _median(values: NDArray[np.float64]) -> float | None:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else None
