"""From a `tobii://` address to one tracker, and to the version of Tobii's SDK that suits it."""

import contextlib
import re
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from tracker.errors import TrackerError, reason, suggest

# TittaPy 2 has a module for each version of the SDK, and TittaPy 1 has only the older one.
_MODULES = ("TittaPy_v2", "TittaPy_v1", "TittaPy")
_CURRENT_MODELS = re.compile("Spectrum|Fusion|Nano|Spark")
"""Titta uses the older SDK for every other model."""


class Wanted(NamedTuple):
    serial: str = ""
    url: str = ""
    """Tobii's own address of the tracker, which needs no search."""
    rate_hz: float | None = None


class Found(NamedTuple):
    library: Any
    info: dict[str, Any]


def parse(where: str) -> Wanted:
    name, _, query = where.partition("?")
    name, rate_hz = name.rstrip("/"), None
    for option, value in parse_qsl(query, keep_blank_values=True):
        if option != "rate_hz":
            raise TrackerError(f"'{option}' is not a Tobii option; {suggest(option, ['rate_hz'])}")
        if not re.fullmatch("[1-9][0-9]{0,4}", value):
            raise TrackerError(f"The Tobii option rate_hz must be a whole number, not '{value}'.")
        rate_hz = float(value)
    if re.fullmatch(r"[a-z-]+://[!-~]+", name):
        return Wanted(url=name, rate_hz=rate_hz)
    if re.fullmatch("[A-Za-z0-9_-]*", name):
        return Wanted(serial=name, rate_hz=rate_hz)
    raise TrackerError(
        f"'{name}' does not name a Tobii; use tobii:// alone, or add the serial number or the "
        "address that Eye Tracker Manager shows, as in tobii://tet-tcp://169.254.1.2."
    )


def load_libraries() -> list[Any]:
    """The newest first."""
    libraries, problem = [], None
    for name in _MODULES:
        try:
            libraries.append(import_module(name))
        except ModuleNotFoundError:
            continue
        except ImportError as error:
            problem = error
    if libraries:
        return libraries
    if problem:
        raise TrackerError(
            f"TittaPy cannot be loaded ({reason(problem)}); reinstall it with "
            "pip install --force-reinstall tittapy."
        )
    raise TrackerError("Tobii trackers need TittaPy: pip install '.[tobii]'.")


def find(libraries: list[Any], wanted: Wanted) -> Found:
    """Raises `ConnectionError` if the tracker is not there."""
    matches: list[Found] = []
    others: set[str] = set()
    for library in libraries:
        seen = {info["serial_number"]: info for info in _look(library, wanted)}
        here = [
            Found(library, info)
            for serial, info in seen.items()
            if wanted.serial.lower() in ("", serial.lower())
        ]
        others |= set(map(_describe, seen.values()))
        matches = here or matches
        if any(_CURRENT_MODELS.search(found.info["model"]) for found in here):
            break
    if len(matches) > 1:  # the other one may be recording somebody next door
        raise TrackerError(
            f"There are several Tobii trackers ({', '.join(sorted(others))}); name yours, as in "
            f"tobii://{matches[0].info['serial_number']}."
        )
    if not matches:
        listed = ", ".join(sorted(others))
        raise ConnectionError(f"found only {listed}" if others else "no Tobii was found")
    return matches[0]


def _look(library: Any, wanted: Wanted) -> list[dict[str, Any]]:
    with contextlib.suppress(RuntimeError):  # the other version of the SDK may know it
        if wanted.url:
            return [library.get_eye_tracker_from_address(wanted.url)]
        return list(library.find_all_eye_trackers())
    return []


def _describe(info: dict[str, Any]) -> str:
    return f"{info['model']} {info['serial_number']}"
