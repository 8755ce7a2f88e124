"""The only package that needs a screen. It draws views and reports input, and decides nothing."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, NamedTuple

from tracker.acquisition.commands import WholeScreen, Window

if TYPE_CHECKING:
    from experiment.screens.view import Input, View


class Monitor(NamedTuple):
    """Its pixels are real ones, whatever the desktop's scaling."""

    number: int
    width_px: int
    height_px: int
    width_mm: float | None = None
    """The picture's size as the monitor reports it. Both are None unless that is believable."""
    height_mm: float | None = None


def has_screen() -> bool:
    """`DISPLAY=none` does on any system what an unset `DISPLAY` does on Linux."""
    name = os.environ.get("DISPLAY")
    return name != "none" and (sys.platform != "linux" or bool(name))


class Display:
    """As it stands, a display with no window, for simulated sessions."""

    visible = False
    frame_s = 1 / 60
    synced = False
    """Whether flips wait for the screen's refresh, so that `frame_s` was measured."""
    timing_problem: str | None = None
    """Why the times of onsets are unreliable and what to do about it, as a phrase, if they are."""
    hidden = False
    """Whether, at the last `poll`, part of the window was covered, or it was minimised."""
    place: Window | None = None
    """Where the window lies, in the desktop's units, which on macOS are not pixels."""
    whole_screen: WholeScreen | None = None

    def load(self, view: View) -> None:
        """Get a view ready, so that showing it later takes no more than a flip."""

    def show(self, view: View) -> None:
        """Returns when the view is on the screen."""

    def poll(self) -> list[Input]:
        """Every press since the last call, however brief."""
        return []

    def is_held(self, key: str) -> bool:
        """Whether the key was still down at the last `poll`."""
        return False

    def close(self) -> None:
        """Take the window down."""
