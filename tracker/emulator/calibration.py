"""The emulator's calibration, which is only as good as where the eyes were during each point."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan
from statistics import StatisticsError, fmean, linear_regression
from typing import NamedTuple

from tracker.emulator.records import Fields
from tracker.samples import Reading
from tracker.screen import Point

_FEWEST_POINTS = 3


class Fit(NamedTuple):
    """From where an eye looks to what is reported, both in fractions of the screen."""

    x_scale: float = 1.0
    x_shift: float = 0.0
    y_scale: float = 1.0
    y_shift: float = 0.0

    def apply(self, x: float, y: float) -> Point:
        return x * self.x_scale + self.x_shift, y * self.y_scale + self.y_shift


Fits = dict[str, Fit]
"""For "L" and "R". An eye that is left out could not be calibrated, and gives no gaze."""
UNCALIBRATED: Fits = dict.fromkeys("LR", Fit(0.5, 0.45, 0.6, -0.1))


def eye_points(reading: Reading) -> dict[str, Point]:
    return {"L": (reading.left_x, reading.left_y), "R": (reading.right_x, reading.right_y)}


def point_message(name: str, number: int, point: Point) -> Fields:
    return {"ID": name, "PT": number, "CALX": f"{point[0]:.4f}", "CALY": f"{point[1]:.4f}"}


class Run:
    """One pass over the points, from CALIBRATE_START to CALIB_RESULT."""

    def __init__(
        self, points: Sequence[Point], start_s: float, delay_s: float, point_s: float
    ) -> None:
        self.points = list(points)
        self.number = 0
        """The point on show, from 1."""
        self._start_s, self._delay_s, self._point_s = start_s, delay_s, point_s
        self._seen: dict[str, dict[int, list[Point]]] = {"L": {}, "R": {}}

    def advance(self, now_s: float) -> Iterator[Fields]:
        while self.number <= len(self.points) and self._since_s(now_s) >= self._point_s:
            if self.number:
                yield point_message("CALIB_RESULT_PT", self.number, self.points[self.number - 1])
            self.number += 1
            if not self.over:
                yield point_message("CALIB_START_PT", self.number, self.points[self.number - 1])

    @property
    def over(self) -> bool:
        return self.number > len(self.points)

    def measure(self, reading: Reading, now_s: float) -> None:
        for eye, point in eye_points(reading).items():
            if self._since_s(now_s) >= self._delay_s and not isnan(point[0]):
                self._seen[eye].setdefault(self.number, []).append(point)

    def result(self, on_target: bool, unseen: Mapping[int, str]) -> tuple[Fits, Fields]:
        """With `on_target`, the eyes are taken to have been on each point."""
        targets = dict(enumerate(self.points, 1))
        fits: Fits = {}
        looked: dict[str, dict[int, Point]] = {}
        for eye, seen in self._seen.items():
            means = {n: (fmean(x for x, _ in s), fmean(y for _, y in s)) for n, s in seen.items()}
            found = targets if on_target else means
            looked[eye] = {
                n: found[n] for n in targets if n in found and eye not in unseen.get(n, "")
            }
            if fit := _fit([(at, targets[n]) for n, at in looked[eye].items()]):
                fits[eye] = fit
        fields: Fields = {"ID": "CALIB_RESULT"}
        for n, (x, y) in targets.items():
            fields |= {f"CALX{n}": float(x), f"CALY{n}": float(y)}
            for eye in "LR":
                valid = eye in fits and n in looked[eye]
                at = fits[eye].apply(*looked[eye][n]) if valid else (0.0, 0.0)
                fields |= {f"{eye}X{n}": at[0], f"{eye}Y{n}": at[1], f"{eye}V{n}": int(valid)}
        return fits or UNCALIBRATED, fields

    def _since_s(self, now_s: float) -> float:
        return now_s - self._start_s - (self.number - 1) * self._point_s


def _fit(pairs: Sequence[tuple[Point, Point]]) -> Fit | None:
    if len(pairs) < _FEWEST_POINTS:
        return None
    try:
        x, y = (
            linear_regression([at[axis] for at, _ in pairs], [to[axis] for _, to in pairs])
            for axis in (0, 1)
        )
    except StatisticsError:  # the points lie on one line
        return None
    return Fit(*x, *y)
