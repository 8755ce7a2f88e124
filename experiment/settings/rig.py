"""The rig file: what belongs to one lab's computer, rather than to a study."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from experiment.display import Monitor
from experiment.settings.base import Settings
from tracker import GazelabError, Screen

DEFAULT_FILE = Path("rig.toml")


class Rig(Settings):
    tracker: str | None = None
    publish: int | str | None = None
    lsl_markers: str | None = None
    screen_number: int = Field(default=1, ge=1)
    # The bounds catch centimetres, inches and metres.
    width_mm: float | None = Field(default=None, ge=120, le=10_000)
    height_mm: float | None = Field(default=None, ge=70, le=10_000)
    distance_mm: float | None = Field(default=None, ge=200, le=10_000)
    width_px: int | None = Field(default=None, ge=320, le=16_384)
    height_px: int | None = Field(default=None, ge=240, le=16_384)

    @model_validator(mode="after")
    def _measured_together(self) -> Self:
        for group in (("width_mm", "height_mm", "distance_mm"), ("width_px", "height_px")):
            missing = [name for name in group if getattr(self, name) is None]
            if 0 < len(missing) < len(group):
                raise ValueError(f"{missing[0]} is missing; give all of {', '.join(group)}")
        return self

    @classmethod
    def find(cls, path: Path | None) -> Self:
        """The named file, or `rig.toml` in the current folder, or nothing."""
        return cls.from_file(path or DEFAULT_FILE) if path or DEFAULT_FILE.exists() else cls()

    @property
    def size_px(self) -> tuple[int, int] | None:
        return (self.width_px, self.height_px) if self.width_px and self.height_px else None

    def whole_screen(self, monitor: Monitor) -> tuple[int, int]:
        size = monitor.width_px, monitor.height_px
        if self.size_px not in (None, size):
            raise GazelabError(
                f"Screen {monitor.number} is {size[0]}x{size[1]}, but the rig file says "
                f"{self.width_px}x{self.height_px}; correct the resolution or screen_number."
            )
        return size

    def screen(self, size_px: tuple[int, int], monitor_px: tuple[int, int] | None = None) -> Screen:
        """The geometry of an area of `size_px`, which may be less than the whole monitor."""
        if self.width_mm is None or self.height_mm is None:
            return Screen(*size_px)
        whole = monitor_px or self.size_px or size_px
        if not 0.85 < (self.width_mm / self.height_mm) / (whole[0] / whole[1]) < 1.18:
            raise GazelabError(
                f"The rig's width_mm and height_mm ({self.width_mm:g} by {self.height_mm:g}) are "
                f"not the shape of a {whole[0]}x{whole[1]} screen; measure the picture again."
            )
        width_mm, height_mm = self.width_mm / whole[0], self.height_mm / whole[1]
        size_mm = round(width_mm * size_px[0], 1), round(height_mm * size_px[1], 1)
        return Screen(*size_px, *size_mm, self.distance_mm)
