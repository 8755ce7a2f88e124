"""Rectangles on the screen, in pixels from its top left."""

from typing import NamedTuple

Size = tuple[int, int]


class Box(NamedTuple):
    x_px: int
    y_px: int
    w_px: int
    h_px: int

    @property
    def right(self) -> int:
        return self.x_px + self.w_px

    @property
    def bottom(self) -> int:
        return self.y_px + self.h_px

    @property
    def centre(self) -> tuple[float, float]:
        return self.x_px + self.w_px / 2, self.y_px + self.h_px / 2

    @property
    def corners(self) -> tuple[int, int, int, int]:
        """The first and last pixel, as Pillow's drawing calls want them."""
        return self.x_px, self.y_px, self.right - 1, self.bottom - 1

    def holds(self, x_px: float, y_px: float) -> bool:
        return self.x_px <= x_px < self.right and self.y_px <= y_px < self.bottom


class ImageArea(NamedTuple):
    """One image on a page."""

    box: Box
    item: str
    concept: str | None
    showing: int
    """1 the first time that the session shows this image."""
    target: int | None
    """None if nobody knows what the image holds."""
