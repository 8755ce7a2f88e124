"""Loads SR Research's pylink, and keeps what it prints out of the operator's terminal."""

import contextlib
import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from tracker.errors import TrackerError, reason


def load_pylink() -> Any:
    # For good, because what its C library prints may stay in a buffer until the process ends.
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        with quiet(), contextlib.suppress(ModuleNotFoundError):
            if hasattr(pylink := import_module("pylink"), "EyeLink"):  # another has the name too
                return pylink
    except (ImportError, OSError) as error:
        raise TrackerError(
            f"SR Research's pylink cannot be loaded ({reason(error)}); install their Developers "
            "Kit, and then pip install '.[eyelink]'."
        ) from error
    raise TrackerError("EyeLink trackers need SR Research's pylink: pip install '.[eyelink]'.")


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
