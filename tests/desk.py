"""The mouse, keyboard and screen of the `xvfb` fixture's display, on Linux and on Windows."""

import contextlib
import ctypes
import os
import subprocess
import time

import pytest
from PIL import ImageGrab

ON_WINE = os.name == "nt" and hasattr(ctypes.windll.ntdll, "wine_get_version")


class X11Desk:
    def __init__(self, display):
        self._display = display

    def move(self, x, y):
        self.run("xdotool", "mousemove", x, y)

    def click(self, x, y):
        self.run("xdotool", "mousemove", x, y, "click", 1)

    def press(self, *keys):
        """By X's names. A number above 9 is a key's code."""
        self.run("xdotool", "key", *keys)

    def hold(self, key, seconds):
        self.run("xdotool", "keydown", key, "sleep", seconds, "keyup", key)

    def screenshot(self):
        return ImageGrab.grab(xdisplay=self._display)

    @contextlib.contextmanager
    def window(self, x, y, width, height, clear=False):
        """Another program's window lies on top meanwhile. A `clear` one cannot be seen."""
        from Xlib import X, display

        with contextlib.closing(display.Display(self._display)) as server:
            kind = X.InputOnly if clear else X.InputOutput
            root = server.screen().root
            root.create_window(x, y, width, height, 0, 0, kind, override_redirect=True).map()
            server.sync()
            yield

    def run(self, *command):
        environment = os.environ | {"DISPLAY": self._display}
        subprocess.run([*map(str, command)], env=environment, check=True)


class WindowsDesk:
    def __init__(self, display):
        import win32api
        import win32con

        self._api, self._con = win32api, win32con

    def move(self, x, y):
        self._api.SetCursorPos((x, y))

    def click(self, x, y):
        self.move(x, y)
        for event in (self._con.MOUSEEVENTF_LEFTDOWN, self._con.MOUSEEVENTF_LEFTUP):
            self._api.mouse_event(event, 0, 0)

    def press(self, *keys):
        for key in keys:
            self.hold(key, 0)

    def hold(self, key, seconds):
        name = {"BackSpace": "BACK", "83": "NUMPAD4"}.get(key, key.upper())
        code = ord(name) if len(name) == 1 else getattr(self._con, f"VK_{name}")
        self._api.keybd_event(code, 0, 0)
        time.sleep(seconds)
        self._api.keybd_event(code, 0, self._con.KEYEVENTF_KEYUP)

    def screenshot(self):
        if ON_WINE:
            pytest.skip("needs a screenshot, and Wine does not show what pyglet draws")
        return ImageGrab.grab()

    @contextlib.contextmanager
    def window(self, x, y, width, height, clear=False):
        import win32gui

        con = self._con
        kind = con.WS_EX_TOPMOST | con.WS_EX_NOACTIVATE
        kind |= con.WS_EX_LAYERED | con.WS_EX_TRANSPARENT if clear else 0
        box = x, y, width, height
        window = win32gui.CreateWindowEx(kind, "BUTTON", "", con.WS_POPUP, *box, 0, 0, 0, None)
        win32gui.ShowWindow(window, con.SW_SHOWNOACTIVATE)
        try:
            yield
        finally:
            win32gui.DestroyWindow(window)


Desk = WindowsDesk if os.name == "nt" else X11Desk
