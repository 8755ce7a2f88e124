"""Windows' desktop."""

import contextlib
import ctypes
import itertools
import sys
from ctypes import wintypes
from typing import Any

from experiment.display.desktop import Desktop, SizeMm, covered_part, edid_mm
from stimuli.areas import Box

assert sys.platform == "win32"

import winreg  # noqa: E402

import win32api  # noqa: E402
import win32con  # noqa: E402
import win32gui  # noqa: E402

_PER_MONITOR_DPI = 2
_DEVICE_INTERFACE_NAME = 1
_DEVICE_ACTIVE = 1
_DWM_FRAME_BOUNDS, _DWM_CLOAKED = 9, 14


class Win32(Desktop):
    def __init__(self) -> None:
        # Real pixels, whatever the desktop's scaling. This has to precede the first query.
        ctypes.windll.shcore.SetProcessDpiAwareness(_PER_MONITOR_DPI)

    def reported_mm(self, screen: Any) -> SizeMm | None:
        """From the monitor's own EDID, since Windows' figure can be made up from its scaling."""
        active = []
        with contextlib.suppress(win32api.error):  # past the last one
            for number in itertools.count():
                name = screen.get_device_name()
                device = win32api.EnumDisplayDevices(name, number, _DEVICE_INTERFACE_NAME)
                if device.StateFlags & _DEVICE_ACTIVE:
                    active.append(device.DeviceID)
        if len(active) != 1:  # of mirrored monitors, either may be meant
            return None
        instance = "\\".join(active[0].split("#")[1:3])  # \\?\DISPLAY#model#instance#{class}
        path = rf"SYSTEM\CurrentControlSet\Enum\DISPLAY\{instance}\Device Parameters"
        try:
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
                return edid_mm(winreg.QueryValueEx(key, "EDID")[0] or b"")
        except OSError:
            return None

    def adopt(self, window: Any) -> None:
        handle = window.winHandle
        self._window: int = handle._hwnd
        # Windows numbers the digit row alike in every layout, but an input method for Chinese
        # or Japanese would keep the keys for itself.
        ctypes.windll.imm32.ImmAssociateContext(self._window, None)
        # pyglet waits for the compositor before the swap, and so returns a frame too soon.
        self._composed = not handle.fullscreen
        if self._composed:
            handle._interval = 0

    def after_flip(self) -> None:
        if self._composed:
            ctypes.windll.dwmapi.DwmFlush()

    def is_hidden(self) -> bool:
        if not _is_on_show(self._window) or _is_locked():
            return True
        own, other = _box(self._window), self._window
        # Another program can close or reorder its windows meanwhile; the next look is right.
        with contextlib.suppress(win32gui.error):
            for _ in range(2000):
                if not (other := ctypes.windll.user32.GetWindow(other, win32con.GW_HWNDPREV)):
                    break
                if _is_on_show(other) and self._covers(other, own):
                    return True
        return False

    def _covers(self, other: int, own: Box) -> bool:
        """Graphics drivers and chat programs keep clear overlays on top, which clicks pass."""
        if not (part := covered_part(own, _box(other))):
            return False
        found = win32gui.WindowFromPoint(tuple(map(int, part.centre)))
        return not (found == self._window or win32gui.IsChild(self._window, found))


def _is_on_show(window: int) -> bool:
    """A window is cloaked while it is on another virtual desktop, or its app is suspended."""
    if not win32gui.IsWindowVisible(window) or win32gui.IsIconic(window):
        return False
    cloaked = wintypes.DWORD()
    return not (_ask_compositor(window, _DWM_CLOAKED, cloaked) and cloaked.value)


def _is_locked() -> bool:
    """The lock screen and the request for administrator's rights are desktops closed to us."""
    desktop = ctypes.windll.user32.OpenInputDesktop(0, False, win32con.DESKTOP_READOBJECTS)
    if desktop:
        ctypes.windll.user32.CloseDesktop(desktop)
    return not desktop


def _box(window: int) -> Box:
    """Without the unseen border, where the compositor knows it."""
    seen = wintypes.RECT()
    if _ask_compositor(window, _DWM_FRAME_BOUNDS, seen):
        left, top, right, bottom = seen.left, seen.top, seen.right, seen.bottom
    else:
        left, top, right, bottom = win32gui.GetWindowRect(window)
    return Box(left, top, right - left, bottom - top)


def _ask_compositor(window: int, attribute: int, answer: wintypes.DWORD | wintypes.RECT) -> bool:
    ask = ctypes.windll.dwmapi.DwmGetWindowAttribute
    return not ask(window, attribute, ctypes.byref(answer), ctypes.sizeof(answer))
