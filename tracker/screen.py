"""Screen geometry: the one place where pixels become degrees."""

import math
from dataclasses import dataclass

from tracker.errors import GazelabError

Point = tuple[float, float]

# A 24-inch monitor at arm's length, which stands in where nobody measured the rig.
ASSUMED_WIDTH_MM = 531.0
ASSUMED_DISTANCE_MM = 650.0


@dataclass(frozen=True)
class Screen:
    """The area that a tracker's range maps to. Pixels count from its top left corner."""

    width_px: int
    height_px: int
    width_mm: float | None = None
    height_mm: float | None = None
    distance_mm: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not 0 < value < math.inf:
                raise GazelabError(f"The screen's {name} must be above zero, not {value}.")

    @property
    def measured(self) -> bool:
        """Whether degrees rest on real measurements, and not on the assumed monitor."""
        return self.width_mm is not None and self.distance_mm is not None

    @property
    def centre(self) -> Point:
        return self.width_px / 2, self.height_px / 2

    @property
    def px_per_deg(self) -> float:
        """Pixels in one degree, at the centre."""
        return self._distance_px * math.tan(math.radians(1))

    def to_px(self, fraction: Point) -> Point:
        return fraction[0] * self.width_px, fraction[1] * self.height_px

    def angle_deg(self, a_px: Point, b_px: Point) -> float:
        """The visual angle between two points, for an eye that faces the centre."""
        chord = math.dist(self._direction(a_px), self._direction(b_px))
        return math.degrees(2 * math.asin(chord / 2))

    @property
    def _distance_px(self) -> float:
        distance_mm = self.distance_mm or ASSUMED_DISTANCE_MM
        return distance_mm * self.width_px / (self.width_mm or ASSUMED_WIDTH_MM)

    def _direction(self, point_px: Point) -> tuple[float, float, float]:
        x, y = point_px[0] - self.width_px / 2, point_px[1] - self.height_px / 2
        if self.width_mm and self.height_mm:  # pixels need not be square
            y *= (self.height_mm / self.height_px) / (self.width_mm / self.width_px)
        length = math.hypot(x, y, self._distance_px)
        return x / length, y / length, self._distance_px / length
