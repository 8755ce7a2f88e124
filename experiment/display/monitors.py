"""The computer's screens, found without the seconds that PsychoPy takes to load."""

import ctypes
from contextlib import closing
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from experiment.display import Display, Monitor
from experiment.display.desktop import Desktop, believable_mm, open_desktop
from tracker import GazelabError
from tracker.errors import missing_library, reason


def find_monitor(number: int) -> Monitor:
    try:
        with closing(open_desktop()) as desktop:
            import pyglet

            pyglet.options["shadow_window"] = False
            screens = pyglet.canvas.get_display().get_screens()
            monitors = [_describe(n, screen, desktop) for n, screen in enumerate(screens, 1)]
    except Exception as error:  # neither pyglet nor the systems have a base class for these
        raise GazelabError(
            f"No window can be opened ({missing_library(error) or reason(error)}); run on a "
            "desktop, or add --autopilot and set DISPLAY=none."
        ) from error
    if number > len(monitors):
        listed = ", ".join(f"{n} ({width}x{height})" for n, width, height, *_ in monitors)
        raise GazelabError(
            f"There is no screen {number}; set the rig's screen_number to one of {listed}."
        )
    return monitors[number - 1]


def open_window(size_px: tuple[int, int], monitor: Monitor, keep_pointer: bool = False) -> Display:
    _require_model_library()
    try:
        from experiment.display.window import PsychoPyDisplay

        return PsychoPyDisplay(size_px, monitor, keep_pointer)
    except Exception as error:  # whatever the graphics driver or a missing library raises
        if missing := missing_library(error):
            raise GazelabError(f"The window cannot be opened: {missing}.") from error
        raise GazelabError(
            f"The window cannot be opened ({reason(error)}); install the graphics card's own "
            "driver, and on Linux the OpenGL libraries that start.py names."
        ) from error


def _describe(number: int, screen: Any, desktop: Desktop) -> Monitor:
    scale = desktop.pixels_per_unit(screen)
    size_px = round(screen.width * scale), round(screen.height * scale)
    size_mm = believable_mm(desktop.reported_mm(screen), size_px) or (None, None)
    return Monitor(number, *size_px, *size_mm)


def _require_model_library() -> None:
    """LightGBM needs OpenMP from the system. Its lack is named before a window hides the terminal.

    Only the compiled part is loaded, since importing the package takes seconds. Windows' part
    lies elsewhere and is left out, because scikit-learn brings OpenMP there.
    """
    folder = Path(str(distribution("lightgbm").locate_file("lightgbm/lib")))
    for library in (*folder.glob("*.so"), *folder.glob("*.dylib")):
        try:
            ctypes.CDLL(str(library))
        except OSError as error:
            cause = missing_library(error) or reason(error)
            raise GazelabError(f"The models cannot be loaded: {cause}.") from error
