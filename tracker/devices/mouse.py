"""The mouse pointer as gaze, for trying out a protocol by hand."""

import sys
from collections.abc import Callable
from time import perf_counter

from tracker.acquisition.commands import Command, Window
from tracker.devices.base import Driver, Output, sleep_until
from tracker.samples import Reading
from tracker.screen import Point

RATE_HZ = 60


class Mouse(Driver):
    advice = "the mouse needs a desktop to move on"

    def open(self) -> None:
        self._pointer = _pointer()
        self._window = Window(0, 0, self.screen.width_px, self.screen.height_px)
        self._counter = 0
        self._due_s = perf_counter()

    def read(self, timeout_s: float) -> Output:
        now_s = sleep_until(self._due_s, timeout_s)
        if now_s < self._due_s:
            return []
        self._due_s = max(self._due_s + 1 / RATE_HZ, now_s)
        self._counter += 1
        x, y = self._pointer()
        left, top, width, height = self._window
        return [Reading(now_s, self._counter, (x - left) / width, (y - top) / height)]

    def obey(self, command: Command) -> None:
        if isinstance(command, Window):
            self._window = command


def _pointer() -> Callable[[], Point]:
    """A function that gives the pointer's place on the desktop."""
    if sys.platform == "win32":
        import ctypes
        from ctypes import wintypes

        # The window's place is in real pixels, so the desktop's scaling must not shrink ours.
        ctypes.windll.shcore.SetProcessDpiAwareness(2)

        def position() -> Point:
            point = wintypes.POINT()
            ctypes.windll.user32.GetCursorPos(ctypes.byref(point))
            return point.x, point.y

    elif sys.platform == "darwin":
        import Quartz

        def position() -> Point:
            point = Quartz.CGEventGetLocation(Quartz.CGEventCreate(None))
            return point.x, point.y

    else:
        from Xlib import display, error

        try:
            root = display.Display().screen().root
        except error.DisplayError as problem:
            raise OSError("no desktop was found") from problem

        def position() -> Point:
            pointer = root.query_pointer()
            return pointer.root_x, pointer.root_y

    return position
