"""Loads a lab's own scenario or driver from the one file that holds it."""

import hashlib
import inspect
import os
import sys
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from tracker.errors import GazelabError, reason


def load_subclass(path: Path, base: type) -> Any:
    """The one complete subclass of `base` that the file defines. The file is run only once."""
    path = path.resolve()
    name = "gazelab_lab_" + hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
    if name not in sys.modules:
        _run(path, name)
    found = [
        member
        for _, member in inspect.getmembers(sys.modules[name], inspect.isclass)
        if member.__module__ == name and issubclass(member, base)
    ]
    complete = [member for member in found if not inspect.isabstract(member)]
    if found and not complete:
        lacking = ", ".join(sorted(found[0].__abstractmethods__))  # type: ignore[attr-defined]
        raise GazelabError(f"{found[0].__name__} in {path} lacks {lacking}.")
    if len(complete) != 1:
        raise GazelabError(
            f"{path} has to define one subclass of {base.__name__}, and defines {len(complete)}."
        )
    return complete[0]


def _run(path: Path, name: str) -> None:
    spec = spec_from_file_location(name, path)
    if not (path.is_file() and spec and spec.loader):
        raise GazelabError(f"There is no Python file {path}.")
    module = sys.modules[name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" at line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise GazelabError(
            f"{path} fails{lines[-1] if lines else ''} ({type(error).__name__}: {reason(error)})."
        ) from error
