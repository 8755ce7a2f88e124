"""An optional affine correction of gaze, fitted to a validation. Raw gaze is always kept."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tracker.samples import Sample
from tracker.screen import Point

Values = TypeVar("Values", float, NDArray[np.float64])
FEWEST_TARGETS = 8


class Correction(NamedTuple):
    """x' = xx * x + xy * y + x0, and y' likewise, in pixels."""

    xx: float
    xy: float
    x0: float
    yx: float
    yy: float
    y0: float

    @classmethod
    def fit(cls, gaze_by_target: Mapping[Point, Point]) -> "Correction":
        seen = np.array([(*gaze, 1) for gaze in gaze_by_target.values()])
        solution = np.linalg.lstsq(seen, np.array(list(gaze_by_target)))[0]
        return cls(*solution.T.ravel().tolist())

    def apply(self, x_px: Values, y_px: Values) -> tuple[Values, Values]:
        return self.xx * x_px + self.xy * y_px + self.x0, self.yx * x_px + self.yy * y_px + self.y0

    def corrected(self, sample: Sample) -> Sample:
        """The combined gaze only; each eye's own stays raw."""
        x_px, y_px = self.apply(sample.x_px, sample.y_px)
        return sample._replace(x_px=x_px, y_px=y_px)
