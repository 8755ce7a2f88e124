"""The computer's screens, found without the seconds that PsychoPy takes to load."""

import sys

from experiment.display import Display, Monitor
from tracker import GazelabError
from tracker.errors import reason


def find_monitor(number: int) -> Monitor:
    if sys.platform == "win32":
        import ctypes

        # Real pixels, whatever the desktop's scaling. This has to precede the first query.
        ctypes.windll.shcore.SetProcessDpiAwareness(2)
    try:
        import pyglet

        pyglet.options["shadow_window"] = False
        screens = pyglet.canvas.get_display().get_screens()
    except Exception as error:  # pyglet has no base class for these
        raise GazelabError(
            f"No window can be opened ({reason(error)}); run on a desktop, or add --autopilot "
            "and unset DISPLAY."
        ) from error
    monitors = [Monitor(n, screen.width, screen.height) for n, screen in enumerate(screens, 1)]
    if number > len(monitors):
        listed = ", ".join(f"{n} ({width}x{height})" for n, width, height, *_ in monitors)
        raise GazelabError(
            f"There is no screen {number}; set the rig's screen_number to one of {listed}."
        )
    return monitors[number - 1]


def open_window(size_px: tuple[int, int], monitor: Monitor, keep_pointer: bool = False) -> Display:
    try:
        from experiment.display.window import PsychoPyDisplay

        return PsychoPyDisplay(size_px, monitor, keep_pointer)
    except Exception as error:  # whatever the graphics driver or a missing library raises
        raise GazelabError(
            f"The window cannot be opened ({reason(error)}); install the graphics driver, and "
            "the OpenGL libraries that start.py names."
        ) from error
