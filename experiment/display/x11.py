"""Linux's desktop."""

import contextlib
from typing import Any

from Xlib import X, Xatom, display, error

from experiment.display.desktop import Desktop, SizeMm, covered_part
from stimuli.areas import Box

_DIGIT_ROW = dict(zip(range(10, 20), b"1234567890", strict=True))
"""From the keys' codes, which no layout changes, to the symbols of digits."""


class X11(Desktop):
    def __init__(self) -> None:
        self._server = display.Display()

    def reported_mm(self, screen: Any) -> SizeMm | None:
        root = self._server.screen().root
        if not hasattr(root, "xrandr_get_monitors"):  # it came with RandR 1.5
            return None
        place = screen.x, screen.y, screen.width, screen.height
        there = [
            one
            for one in root.xrandr_get_monitors().monitors
            if (one.x, one.y, one.width_in_pixels, one.height_in_pixels) == place
        ]
        if len(there) != 1 or len(there[0].crtcs) > 1:  # of mirrored monitors, either may be meant
            return None
        return there[0].width_in_millimeters, there[0].height_in_millimeters

    def adopt(self, window: Any) -> None:
        handle = window.winHandle
        read_key = handle._event_text_symbol

        def read_digit_row(event: Any) -> tuple[str | None, int | None]:
            text, symbol = read_key(event)
            if symbol not in _DIGIT_ROW.values():
                symbol = _DIGIT_ROW.get(event.xkey.keycode, symbol)
            return text, symbol

        handle._event_text_symbol = read_digit_row
        self._window = self._server.create_resource_object("window", handle._window)
        self._root = self._window.query_tree().root
        self._window.change_attributes(event_mask=X.StructureNotifyMask | X.PropertyChangeMask)
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask)
        self._hidden = self._look()

    def is_hidden(self) -> bool:
        """Looking takes many round trips, so it is done only after a window has changed."""
        if changes := self._server.pending_events():
            for _ in range(changes):
                self._server.next_event()
            self._hidden = self._look()
        return self._hidden

    def close(self) -> None:
        self._server.close()

    def _look(self) -> bool:
        """By the order of windows, since under a compositor X calls every window unobscured."""
        minimised = self._server.get_atom("_NET_WM_STATE_HIDDEN")
        if self._window.get_attributes().map_state != X.IsViewable or minimised in self._numbers(
            self._window, "_NET_WM_STATE", Xatom.ATOM
        ):
            return True
        frame = self._window
        while (parent := frame.query_tree().parent) != self._root:
            frame = parent
        corner, size = self._root.translate_coords(self._window, 0, 0), self._window.get_geometry()
        own = Box(corner.x, corner.y, size.width, size.height)
        stack = self._root.query_tree().children
        above = stack[stack.index(frame) + 1 :] if frame in stack else []
        return any(self._covers(other, own) for other in above)

    def _covers(self, other: Any, own: Box) -> bool:
        with contextlib.suppress(error.BadWindow, error.BadDrawable):  # it has just closed
            state = other.get_attributes()
            if state.map_state != X.IsViewable or state.win_class == X.InputOnly:
                return False
            if self._numbers(other, "_NET_WM_WINDOW_OPACITY") == [0]:
                return False
            box = other.get_geometry()
            left, right, top, bottom = self._numbers(other, "_GTK_FRAME_EXTENTS") or (0, 0, 0, 0)
            width, height = box.width - left - right, box.height - top - bottom  # less its shadow
            return covered_part(own, Box(box.x + left, box.y + top, width, height)) is not None
        return False

    def _numbers(self, window: Any, name: str, kind: int = Xatom.CARDINAL) -> list[int]:
        found = window.get_full_property(self._server.get_atom(name), kind)
        return list(found.value) if found else []
