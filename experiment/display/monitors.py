"""The computer's screens, found without the seconds that PsychoPy takes to load."""

import sys

from experiment.display import Monitor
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
        listed = ", ".join(f"{n} ({width}x{height})" for n, width, height in monitors)
        raise GazelabError(
            f"There is no screen {number}; set the rig's screen_number to one of {listed}."
        )
    return monitors[number - 1]
