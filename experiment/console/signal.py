"""The state of the gaze signal, read from the end of a growing recording."""

import contextlib
import csv
import math
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from experiment.session.stored import Part, Session
from tracker import recording
from tracker.correction import Correction
from tracker.recording.reader import Samples
from tracker.samples import SAMPLE_TYPES

_ROW = np.dtype([(name, "<" + kind) for name, kind in SAMPLE_TYPES.items()])
_WINDOW_S = 5.0
_MOST_ROWS = 10_000
_TRAIL_S = 0.8
_TRAIL_POINTS = 60
_EYES_S = 0.4
"""Longer than a blink."""
_LAST_ROW_BYTES = 4096


class Signal:
    def __init__(self, part: Path) -> None:
        self._part = part
        self._rows = 0
        self._recent: Samples = np.empty(0, _ROW)
        self._grew_at = perf_counter()

    def read(self) -> None:
        path = self._part / recording.SAMPLES
        rows = path.stat().st_size // _ROW.itemsize if path.exists() else 0
        if rows > self._rows:
            first = max(self._rows, rows - _MOST_ROWS)
            new = np.fromfile(path, _ROW, count=rows - first, offset=first * _ROW.itemsize)
            self._recent = _last(np.concatenate([self._recent, new]), _WINDOW_S)
            self._rows, self._grew_at = rows, perf_counter()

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
            "places": self._places(),
            "distance_mm": _median(now["eye_distance_mm"]),
        }

    def _places(self) -> dict[str, list[float]]:
        """Where each pupil is in the camera's picture, as fractions. Only Gazepoint says."""
        path = max(self._part.glob("device-*.csv"), key=lambda p: (len(p.name), p), default=None)
        places = {}
        if path:
            with contextlib.suppress(ValueError, LookupError, csv.Error), path.open("rb") as file:
                header = file.readline()
                file.seek(max(file.tell(), path.stat().st_size - _LAST_ROW_BYTES))
                lines = header, file.read().split(b"\n")[-2]
                fields = dict(zip(*csv.reader(line.decode() for line in lines), strict=True))
                for eye, code in (("left", "L"), ("right", "R")):
                    place = [float(fields[f"{code}PC{axis}"]) for axis in "XY"]
                    if fields[f"{code}PV"] == "1" and math.isfinite(sum(place)):
                        places[eye] = place
        return places


def loss_on_pages(session: Session) -> float | None:
    """The share of the pages' samples that hold no gaze."""
    lost = np.concatenate([[], *(_lost(part, not session.protocol) for part in session.parts)])
    return float(lost.mean()) if len(lost) else None


def _lost(part: Part, whole: bool) -> NDArray[np.bool_]:
    samples = part.recording.samples() if part.recording else np.empty(0, _ROW)
    lost: NDArray[np.bool_] = np.isnan(samples["x_px"])
    edges = [event["t_s"] for event in part.log if event["kind"] in ("page", "page_end")]
    return lost if whole else lost[np.searchsorted(edges, samples["t_s"], "right") % 2 == 1]


def _last(samples: Samples, seconds: float) -> Samples:
    return samples[np.searchsorted(samples["t_s"], samples["t_s"][-1] - seconds) :]


def _median(values: NDArray[np.float64]) -> float | None:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else None
