"""Where calibration targets go, and how well gaze lands on them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median

from tracker.samples import Sample
from tracker.screen import Point, Screen

_CORNERS = [(0.15, 0.15), (0.85, 0.15), (0.85, 0.85), (0.15, 0.85)]
CALIBRATION_POINTS: dict[int, list[Point]] = {
    5: [(0.5, 0.5), *_CORNERS],
    9: [(0.5, 0.5), *_CORNERS, (0.5, 0.15), (0.85, 0.5), (0.5, 0.85), (0.15, 0.5)],
}
# None of these is a calibration point, where a tracker is at its best.
VALIDATION_POINTS = [(x, y) for y in (0.2, 0.5, 0.8) for x in (0.2, 0.4, 0.6, 0.8)]
EYES = {"both": "", "left": "left_", "right": "right_"}
_FEWEST_SAMPLES = 3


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
