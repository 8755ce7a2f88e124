"""macOS's desktop, which measures in points."""

from time import perf_counter
from typing import Any

import Quartz

from experiment.display.desktop import Desktop, SizeMm

_DIGIT_ROW = dict(zip((18, 19, 20, 21, 23, 22, 26, 28, 25, 29), b"1234567890", strict=True))
"""From the keys' codes, which no layout changes, to the symbols of digits."""
_VISIBLE = 1 << 1  # NSWindowOcclusionStateVisible
_REFRESH_PATIENCE_S = 0.1
_TRIES = 10


class MacOS(Desktop):
    def pixels_per_unit(self, screen: Any) -> float:
        mode = Quartz.CGDisplayCopyDisplayMode(screen._cg_display_id)
        return float(Quartz.CGDisplayModeGetPixelWidth(mode) / screen.width)

    def reported_mm(self, screen: Any) -> SizeMm | None:
        if Quartz.CGDisplayIsInMirrorSet(screen._cg_display_id):  # either monitor may be meant
            return None
        size = Quartz.CGDisplayScreenSize(screen._cg_display_id)
        return round(size.width, 1), round(size.height, 1)

    def adopt(self, window: Any) -> None:
        from pyglet.libs.darwin import quartzkey

        quartzkey.keymap.update(_DIGIT_ROW)
        self._window, self._was_seen = window.winHandle._nswindow, False
        backend = window.backend
        if link := getattr(backend, "refreshEventHandlerMacOS", None):
            backend.refreshEventHandlerMacOS = _RefreshWait(link)
            for _ in range(_TRIES):
                window.flip()
                if not link.frameLock:
                    return
            del backend.refreshEventHandlerMacOS

    def is_hidden(self) -> bool:
        """macOS tells only of a window that is wholly covered, and not at once of a new one."""
        seen = bool(self._window.occlusionState() & _VISIBLE)
        self._was_seen |= seen
        return self._was_seen and not seen


class _RefreshWait:
    """After a flip, PsychoPy sets `frameLock` and spins until the display's next refresh clears it.

    No refresh is reported before macOS 14, or while the window is out of sight, so this gives up.
    """

    def __init__(self, link: Any) -> None:
        self._link, self._deadline_s = link, 0.0

    @property
    def frameLock(self) -> bool:
        return bool(self._link.frameLock) and perf_counter() < self._deadline_s

    @frameLock.setter
    def frameLock(self, locked: bool) -> None:
        self._link.frameLock, self._deadline_s = locked, perf_counter() + _REFRESH_PATIENCE_S
