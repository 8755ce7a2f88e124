"""Turns the desktop's mouse and keyboard into the few signals that the logger acts on.

No other key, and no position of the pointer, leaves this module.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any, Literal, NamedTuple

from tracker.errors import GazelabError, reason

_HOTKEYS = {ord(key): key.lower() for key in "12345pP"}
_CTRL, _ALT = {"ctrl", "ctrl_l", "ctrl_r"}, {"alt", "alt_l", "alt_r"}
_KEYPAD_ENTER = 0xFF8D  # X11's; elsewhere it is the usual Enter


class Signal(NamedTuple):
    kind: Literal["press", "change", "rate", "pause"]
    """A `press` of a mouse button is followed by a `change` on its release."""
    t_s: float
    rating: int = 0


class Keys:
    def __init__(self, send: Callable[[Signal], None]) -> None:
        self._send = send
        self._held: set[str] = set()

    def press(self, key: Any) -> None:
        name, code = getattr(key, "name", None), getattr(key, "vk", None)
        # Windows reports AltGr, with which some layouts type, as Ctrl and `alt_gr`.
        chord = self._held & _CTRL and self._held & _ALT
        if name in _CTRL | _ALT:
            self._held.add(name)
        elif name == "enter" or code == _KEYPAD_ENTER:
            self._send(Signal("change", perf_counter()))
        elif chord and (hotkey := _HOTKEYS.get(code or 0)) and hotkey not in self._held:
            self._held.add(hotkey)  # so that its repeats do not count
            rating = int(hotkey) if hotkey.isdigit() else 0
            self._send(Signal("rate" if rating else "pause", perf_counter(), rating))

    def release(self, key: Any) -> None:
        self._held -= {getattr(key, "name", None), *_HOTKEYS.values()}


@contextmanager
def listening(send: Callable[[Signal], None]) -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether input still arrives."""
    try:
        from pynput import keyboard, mouse
    except ImportError as error:  # pynput raises it for a missing screen too
        raise GazelabError(
            f"The mouse and keyboard cannot be followed ({reason(error)[:80]}); install "
            "gazelab[infolog], and run on a desktop."
        ) from error

    def click(_x: int, _y: int, _button: object, pressed: bool) -> None:
        send(Signal("press" if pressed else "change", perf_counter()))

    keys = Keys(send)
    with (
        mouse.Listener(
            on_click=click, on_scroll=lambda *_: send(Signal("change", perf_counter()))
        ) as pointer,
        keyboard.Listener(on_press=keys.press, on_release=keys.release) as typing,
    ):
        yield lambda: bool(pointer.is_alive() and typing.is_alive())
