"""Starts a PyGaze tracker without the window, keyboard and sound that it expects.

This replaces modules for the whole process, so it is only for the one that hosts PyGaze.
"""

import sys
import time
from collections import deque
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

from tracker.errors import TrackerError, reason
from tracker.screen import ASSUMED_DISTANCE_MM, ASSUMED_WIDTH_MM, Screen

_CLASSES = {
    "alea": "AleaTracker",
    "eyelogic": "EyeLogicTracker",
    "eyetribe": "EyeTribeTracker",
    "opengaze": "OpenGazeTracker",
    "smi": "SMItracker",
}
_MISSING_EXTRA = "This tracker needs PyGaze: pip install '.[pygaze]'."
_REPLY_S = 2.0


class _Nothing:
    """Takes any call, and does nothing."""

    def __call__(self, *arguments: object, **keywords: object) -> Self:
        return self

    def __getattr__(self, name: str) -> Self:
        return self


def start(kind: str, options: Mapping[str, str], screen: Screen, log_stem: Path) -> Any:
    """A tracker that is recording."""
    module = _load(kind, options, screen)
    arguments: dict[str, object] = {"logfile": str(log_stem)}
    if kind == "opengaze":
        module.OpenGaze = _open_gaze_client(options)
    elif kind == "smi":  # it ignores PyGaze's settings for these
        arguments["ip"] = options.get("smiip", "127.0.0.1")
        arguments["sendport"] = int(options.get("smisendport", 4444))
        arguments["receiveport"] = int(options.get("smireceiveport", 5555))
    size_px = screen.width_px, screen.height_px
    display = SimpleNamespace(dispsize=size_px, fill=_Nothing(), show=_Nothing())
    tracker = getattr(module, _CLASSES[kind])(display, **arguments)
    tracker.start_recording()
    return tracker


def is_emulator(kind: str, tracker: Any) -> bool:
    """Whether gazelab's own emulator answers. PyGaze's `get_product_id` could wait for 9 s."""
    if kind != "opengaze":
        return False
    client = tracker.opengaze
    client._send_message("GET", "PRODUCT_ID", maxwait=_REPLY_S)
    return bool(client._incoming.get("ACK", {}).get("PRODUCT_ID", {}).get("VALUE") == "EMULATOR")


def _load(kind: str, options: Mapping[str, str], screen: Screen) -> Any:
    clock = SimpleNamespace(
        get_time=lambda: time.perf_counter() * 1000, pause=lambda ms: time.sleep(ms / 1000)
    )
    replacements: dict[str, Any] = {
        "constants": None,  # PyGaze runs any file of this name that it finds
        # Python 3.12 has no distutils, which PyGaze only uses on its own version number.
        "distutils.version": SimpleNamespace(
            StrictVersion=lambda text: SimpleNamespace(version=text.split("."), prerelease=None)
        ),
        "pygaze.libtime": SimpleNamespace(clock=clock),
        "pygaze.screen": SimpleNamespace(Screen=_Nothing()),
        "pygaze.keyboard": SimpleNamespace(Keyboard=_Nothing()),
        "pygaze.sound": SimpleNamespace(Sound=_Nothing()),
    }
    sys.modules.update(replacements)
    try:
        settings = import_module("pygaze.settings").settings
    except ImportError as error:
        raise TrackerError(_MISSING_EXTRA) from error
    width_mm = screen.width_mm or ASSUMED_WIDTH_MM
    height_mm = screen.height_mm or width_mm * screen.height_px / screen.width_px
    settings.config.update(
        {name.upper(): value for name, value in options.items()},
        DISPSIZE=(screen.width_px, screen.height_px),
        SCREENSIZE=(width_mm / 10, height_mm / 10),
        SCREENDIST=(screen.distance_mm or ASSUMED_DISTANCE_MM) / 10,
        ALEAANIMATEDCALIBRATION=False,  # misspelt in PyGaze's defaults
    )
    try:
        return import_module(f"pygaze._eyetracker.lib{kind}")
    except Exception as error:  # vendors' libraries fail to load in many ways
        if kind == "opengaze":
            raise TrackerError(_MISSING_EXTRA) from error
        raise TrackerError(
            f"PyGaze cannot load its '{kind}' tracker ({reason(error)}); install the maker's SDK."
        ) from error


def _open_gaze_client(options: Mapping[str, str]) -> Any:
    """PyGaze's client, at our address instead of its fixed one, and keeping every record."""
    original: Any = import_module("pygaze._eyetracker.opengaze").OpenGazeTracker

    class Client(original):  # type: ignore[misc]
        def __init__(self, ip: str, port: int, **rest: object) -> None:
            self.records: deque[dict[str, str]] = deque()
            super().__init__(options.get("host", ip), int(options.get("port", port)), **rest)

        def _parse_msg(self, text: str) -> tuple[str, dict[str, str]]:
            tag, fields = super()._parse_msg(text)
            if tag == "REC":
                self.records.append(dict(fields))
            return tag, fields

        def _process_incoming(self) -> None:
            # Nothing is sent while this thread waits, which is a second for each of 14 commands.
            self._sock.settimeout(0.02)
            super()._process_incoming()

    return Client
