"""Gazepoint's gaze is in fractions of the screen that it tracks, which need not be the window."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tracker.acquisition.commands import WholeScreen, Window
from tracker.devices.opengaze import Message, encode
from tracker.samples import Notice, Reading
from tracker.screen import Point, Screen

Send = Callable[[bytes], None]
_FIELDS = ("X", "Y", "WIDTH", "HEIGHT")


class Area(NamedTuple):
    """A rectangle of the desktop."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def parse(cls, fields: Mapping[str, str]) -> "Area | None":
        try:
            area = cls(*(int(fields[name]) for name in _FIELDS))
        except (KeyError, ValueError):
            return None
        return area if min(area[2:]) > 0 else None

    def to_desktop(self, x: float, y: float) -> Point:
        return self.left + x * self.width, self.top + y * self.height

    def to_fractions(self, x: float, y: float) -> Point:
        return (x - self.left) / self.width, (y - self.top) / self.height

    def command(self) -> bytes:
        return encode("SET", ID="SCREEN_SIZE", **dict(zip(_FIELDS, self, strict=True)))

    def __str__(self) -> str:
        return f"{self.width}x{self.height} at ({self.left}, {self.top})"


class Screens:
    """Has a local server track the window's monitor, and converts between that and the window."""

    def __init__(self, screen: Screen) -> None:
        self.local = True
        """Whether the server shares our desktop. Otherwise only sizes can be compared."""
        self.tracked: Area | None = None
        self.monitor: Area | None = None
        self.converts = False
        self._size = screen.width_px, screen.height_px
        self._window = self._source = Area(0, 0, *self._size)
        self._whole_screen: Area | None = None
        self._found: Area | None = None
        self._asking = self._calibrated = self._compared = False

    def reconnect(self) -> None:
        self.tracked, self._asking = None, False

    def place(self, command: Window | WholeScreen, send: Send) -> list[Notice]:
        if isinstance(command, WholeScreen):
            self._whole_screen = Area(*command)
            return []
        self._window = Area(*command)
        self.monitor = self._whole_screen or self._window
        return self._compare(send)

    def hear(self, message: Message, send: Send) -> list[Notice]:
        before, asked = self.tracked, self._asking and message.tag != "UPDATE"
        self.tracked = (message.tag != "NACK" and Area.parse(message.fields)) or before
        if asked:
            self._asking = False
            return self._settle(
                self.tracked != self.monitor
                and f"Gazepoint Control keeps tracking {self.tracked}, though the window's screen "
                f"is {self.monitor}; choose that screen in Gazepoint Control, and calibrate"
            )
        return self._compare(send) if self.monitor and self.tracked != before else []

    def without_window(self) -> list[Notice]:
        """A script or `gazelab record` says only how large its screen is."""
        if self._compared or not self.tracked or self.tracked[2:] == self._size:
            return []
        self._compared = True
        return [
            _warning(
                f"Gazepoint Control tracks a screen of {self.tracked}, and its gaze is scaled to "
                "{}x{}; that is right only if those pixels fill that screen".format(*self._size)
            )
        ]

    def calibrated(self, finished: bool) -> None:
        self._calibrated |= finished
        self._choose_source()

    def undo(self) -> list[bytes]:
        return [self._found.command()] if self._found else []

    def in_window(self, reading: Reading) -> Reading:
        x, y, left_x, left_y, right_x, right_y = (
            value
            for point in (reading[2:4], reading[4:6], reading[6:8])
            for value in self._window.to_fractions(*self._source.to_desktop(*point))
        )
        return reading._replace(
            x=x, y=y, left_x=left_x, left_y=left_y, right_x=right_x, right_y=right_y
        )

    def on_screen(self, point: Point) -> Point:
        """From fractions of the window to fractions of its monitor."""
        return (self.monitor or self._window).to_fractions(*self._window.to_desktop(*point))

    def on_desktop(self, px: Point) -> Point:
        area = self._window if self.monitor else self.tracked or self._window
        return area.to_desktop(px[0] / self._size[0], px[1] / self._size[1])

    def _compare(self, send: Send) -> list[Notice]:
        self._compared = True
        tracked, monitor = self.tracked, self.monitor
        assert monitor
        if tracked is None:
            return self._settle(
                "Gazepoint Control did not say which screen it tracks; check that it is the "
                f"window's, {monitor}"
            )
        if tracked == monitor or (not self.local and tracked[2:] == monitor[2:]):
            return self._settle(False)
        differs = f"Gazepoint Control was tracking {tracked}, but the window's screen is {monitor}"
        if not self.local:
            return self._settle(f"{differs}; gaze is right only after calibrating in this window")
        self._found, self._asking = self._found or tracked, True
        send(monitor.command())
        return self._settle(
            f"{differs}; it is set to that for now, and an earlier calibration may not hold"
        )

    def _settle(self, problem: str | bool) -> list[Notice]:
        self._choose_source()
        areas = {"tracked": self.tracked, "monitor": self.monitor, "window": self._window}
        record = Notice("device", {"reply": "screens", "fields": {"ID": "screens", **areas}})
        return [record, _warning(str(problem))] if problem else [record]

    def _choose_source(self) -> None:
        """A server that stays on another monitor reports that one, until it is calibrated here."""
        monitor, tracked = self.monitor or self._window, self.tracked
        settled = self.monitor and self.local and not (self._calibrated or self._asking)
        self._source = tracked if settled and tracked and tracked[:2] != monitor[:2] else monitor
        self.converts = self._source != self._window


def _warning(message: str) -> Notice:
    return Notice("warning", {"message": message})
