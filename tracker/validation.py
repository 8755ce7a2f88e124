"""Where calibration targets go, and how well gaze lands on them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

from tracker.samples import Sample
from tracker.screen import Point, Screen

_CORNERS = [(0.15, 0.15), (0.85, 0.15), (0.85, 0.85), (0.15, 0.85)]
CALIBRATION_POINTS: dict[int, list[Point]] = {
    5: [(0.5, 0.5), *_CORNERS],
    9: [(0.5, 0.5), *_CORNERS, (0.5, 0.15), (0.85, 0.5), (0.5, 0.85), (0.15, 0.5)],
}
_MARGIN = 0.04  # keeps a whole target on the screen
_WIDEST_MARGIN = 0.2
EYES = {"both": "", "left": "left_", "right": "right_"}
_FEWEST_SAMPLES = 3


class Area(NamedTuple):
    """A rectangle, in fractions of the screen."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def with_room_for_targets(self) -> "Area":
        """Off the very edges, and never less than the middle 60% of the screen."""
        margins = self.left, self.top, 1 - self.right, 1 - self.bottom
        left, top, right, bottom = (min(max(one, _MARGIN), _WIDEST_MARGIN) for one in margins)
        return Area(left, top, 1 - right, 1 - bottom)


def validation_points(stimuli: Area) -> list[Point]:
    """Twelve points out to the stimuli's edges, which are not those that were calibrated on."""
    left, top, right, bottom = stimuli.with_room_for_targets
    return [
        (round(left + (right - left) * step / 3, 3), round(y, 3))
        for y in (top, 0.5, bottom)
        for step in range(4)
    ]


def calibration_points(count: int, stimuli: Area) -> list[Point]:
    """The usual points, moved half the way towards stimuli that lie outside them."""
    left, top, right, bottom = stimuli.with_room_for_targets

    def moved(usual: float, low: float, high: float) -> float:
        edge = min(usual, low) if usual < 0.5 else max(usual, high) if usual > 0.5 else usual
        return round((usual + edge) / 2, 3)

    return [(moved(x, left, right), moved(y, top, bottom)) for x, y in CALIBRATION_POINTS[count]]


@dataclass(frozen=True)
class Quality:
    """A measure that has no data behind it is None, never zero."""

    samples: int
    valid_samples: int
    accuracy_deg: float | None
    """From the target to the median gaze position."""
    precision_deg: float | None
    """Root mean square of the steps between successive samples."""

    @property
    def loss(self) -> float:
        return 1 - self.valid_samples / self.samples if self.samples else 1.0


def positions(samples: Iterable[Sample], eye: str = "both") -> list[Point]:
    """One eye's gaze, with NaN where it was lost."""
    x, y = (Sample._fields.index(f"{EYES[eye]}{axis}_px") for axis in "xy")
    return [(sample[x], sample[y]) for sample in samples]


def middle(points: Sequence[Point]) -> Point | None:
    """The median position, if there are enough valid points for one."""
    valid = [point for point in points if not math.isnan(point[0])]
    if len(valid) < _FEWEST_SAMPLES:
        return None
    return median(x for x, _ in valid), median(y for _, y in valid)


def measure(points: Sequence[Point], target_px: Point, screen: Screen) -> Quality:
    centre = middle(points)
    steps = [step for pair in pairwise(points) if not math.isnan(step := screen.angle_deg(*pair))]
    return Quality(
        samples=len(points),
        valid_samples=sum(not math.isnan(x) for x, _ in points),
        accuracy_deg=screen.angle_deg(centre, target_px) if centre else None,
        precision_deg=math.sqrt(fmean(step**2 for step in steps)) if centre and steps else None,
    )


def combine(targets: Sequence[Quality]) -> Quality:
    """The mean accuracy over targets, and the median precision, which one blink cannot spoil."""
    accuracies = [t.accuracy_deg for t in targets if t.accuracy_deg is not None]
    precisions = [t.precision_deg for t in targets if t.precision_deg is not None]
    return Quality(
        samples=sum(t.samples for t in targets),
        valid_samples=sum(t.valid_samples for t in targets),
        accuracy_deg=fmean(accuracies) if accuracies else None,
        precision_deg=median(precisions) if precisions else None,
    )
