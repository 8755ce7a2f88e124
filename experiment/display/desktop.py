"""What each system has to say about its monitors and the window, beyond what pyglet knows."""

import sys
from typing import Any

from stimuli.areas import Box

SizeMm = tuple[float, float]

_SLIVER = 12
"""Shadows and unseen borders reach this far beyond a window, also onto the next monitor."""
_INVENTED_DPI = (72, 96, 100)
_SHAPES_ONLY = {(160, 90), (160, 100), (1600, 900), (1600, 1000)}
"""What televisions and projectors report in place of a size."""


class Desktop:
    """A `screen` is pyglet's, and a `window` PsychoPy's."""

    def pixels_per_unit(self, screen: Any) -> float:
        """Real pixels in one unit of the desktop's places and sizes."""
        return 1

    def reported_mm(self, screen: Any) -> SizeMm | None:
        raise NotImplementedError

    def adopt(self, window: Any) -> None:
        """Comes before the window's first flip, and before any of the methods below."""
        raise NotImplementedError

    def is_hidden(self) -> bool:
        raise NotImplementedError

    def after_flip(self) -> None:
        """Returns when the system has taken the picture."""

    def close(self) -> None:
        """Let go of the system."""


def open_desktop() -> Desktop:
    if sys.platform == "win32":
        from experiment.display.win32 import Win32 as Native
    elif sys.platform == "darwin":
        from experiment.display.macos import MacOS as Native
    else:
        from experiment.display.x11 import X11 as Native
    return Native()


def covered_part(own: Box, other: Box) -> Box | None:
    left, top = max(own[0], other[0]), max(own[1], other[1])
    width, height = min(own.right, other.right) - left, min(own.bottom, other.bottom) - top
    return Box(left, top, width, height) if min(width, height) > _SLIVER else None


def believable_mm(reported: SizeMm | None, size_px: tuple[int, int]) -> SizeMm | None:
    """The picture's width and height, unless the system or the monitor seems to have guessed."""
    if reported is None:
        return None
    long_mm, short_mm = sorted(reported, reverse=True)  # a monitor does not know that it is turned
    long_px, short_px = sorted(size_px, reverse=True)
    if not 200 <= long_mm <= 2500 or (long_mm, short_mm) in _SHAPES_ONLY:
        return None
    if abs(short_mm / long_mm * long_px / short_px - 1) > 0.03:  # the picture may not fill it
        return None
    if any(abs(long_px / dpi * 25.4 - long_mm) < 1 for dpi in _INVENTED_DPI):
        return None
    return (long_mm, short_mm) if size_px[0] >= size_px[1] else (short_mm, long_mm)


def edid_mm(edid: bytes) -> SizeMm | None:
    """A monitor's EDID holds its size twice, in centimetres and in millimetres. Both must agree."""
    if len(edid) < 128 or not edid.startswith(b"\0\xff\xff\xff\xff\xff\xff\0"):
        return None
    width, height = edid[66] + (edid[68] >> 4 << 8), edid[67] + ((edid[68] & 15) << 8)
    agree = abs(width - 10 * edid[21]) <= 10 and abs(height - 10 * edid[22]) <= 10
    return (width, height) if agree else None
