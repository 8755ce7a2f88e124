"""Loads pylsl with liblsl's log kept off standard error, and every other setting unchanged."""

import contextlib
import os
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from tracker.errors import TrackerError, reason

_FATAL_ONLY = "\n[log]\nlevel = -3\n"
_SEARCHED = ("lsl_api.cfg", "~/lsl_api/lsl_api.cfg", "/etc/lsl_api/lsl_api.cfg")


def load_pylsl() -> Any:
    first = "pylsl" not in sys.modules  # whoever imported it before may have configured it
    try:
        pylsl = import_module("pylsl")
    except (ImportError, OSError, RuntimeError) as error:
        raise TrackerError(f"LSL cannot be loaded ({reason(error)}); reinstall pylsl.") from error
    if first and (config := quiet_config()):
        with contextlib.suppress(AttributeError, NotImplementedError):  # before liblsl 1.17.7
            pylsl.set_config_content(config)
    return pylsl


def quiet_config() -> str | None:
    """The text of the file that liblsl would load, and a log level, which has no call of its own.

    None leaves it all to liblsl: the user has chosen how to log, or should hear of a bad file.
    """
    try:
        if named := os.environ.get("LSLAPICFG"):
            text = Path(named).read_text(encoding="utf-8")
        else:
            paths = (Path(name).expanduser() for name in _SEARCHED)
            text = next((path.read_text(encoding="utf-8") for path in paths if path.exists()), "")
    except (OSError, RuntimeError, UnicodeError):
        return None
    return None if re.search(r"\[\s*log\s*\]|\0", text, re.IGNORECASE) else text + _FATAL_ONLY
