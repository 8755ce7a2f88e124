"""PyGaze's tracker types: which can be used, their options, and what `sample()` leaves out."""

import sys
from collections.abc import Callable, Mapping
from math import isfinite, nan
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from tracker.errors import TrackerError, suggest
from tracker.samples import NO_COUNTER, Reading
from tracker.screen import Screen

Record = Mapping[str, object]


class Backend(NamedTuple):
    newest: Callable[[Any], Record] | None
    """The record behind `sample()`, which alone tells a new sample from a repeat. None if the
    tracker queues every record for us instead."""
    options: tuple[str, ...]
    clock: tuple[str, float]
    """The field with the device's time, and its unit in seconds, or NaN if that is unknown."""
    counter: str | None = None
    states_rate: bool = False
    """Whether PyGaze asks the device for its `samplerate`."""


def _alea(tracker: Any) -> Record:
    return dict(zip(("time", "x", "y", "pupil"), tracker.alea.sample(), strict=True))


def _eyelogic(tracker: Any) -> Record:
    with tracker.sampleLock:
        sample = tracker.lastSample
        return {name: getattr(sample, name) for name, *_ in sample._fields_} if sample else {}


def _eyetribe(tracker: Any) -> Record:
    return dict(tracker.eyetribe._currentsample or {})


def _smi(tracker: Any) -> Record:
    tracker.sample()  # nothing else fetches one
    stamp = sys.modules[type(tracker).__module__].sampleData.timestamp
    return {"timestamp": stamp} if stamp else {}


BACKENDS = {
    "alea": Backend(_alea, ("aleakey",), ("time", nan)),
    "eyelogic": Backend(_eyelogic, (), ("timestampMicroSec", 1e-6), "index"),
    "eyetribe": Backend(_eyetribe, (), ("time", 1e-3), states_rate=True),
    "opengaze": Backend(None, ("host", "port"), ("TIME", 1.0), "CNT"),
    "smi": Backend(
        _smi, ("smiip", "smisendport", "smireceiveport"), ("timestamp", 1e-6), states_rate=True
    ),
}
_REFUSED = {
    "eyelink": "needs a window of its own; use eyelink://HOST",
    "dummy": "needs a window of its own; use mouse://",
    "dumbdummy": "gives no gaze; use sim://",
    "tobii": "would lose most samples, the pupils and the single eyes; use tobii://",
    "tobii-legacy": "needs a window of its own; use tobii://",
    "tobiiglasses": "gives gaze in a camera's picture; map it to the screen and use lsl://",
}


def parse(where: str) -> tuple[str, dict[str, str]]:
    """Split `TYPE?SETTING=value&...`. Names come back in lower case."""
    kind, _, query = where.partition("?")
    kind = kind.rstrip("/").lower()
    if kind in _REFUSED:
        raise TrackerError(f"PyGaze's '{kind}' type {_REFUSED[kind]} instead.")
    if kind not in BACKENDS:
        raise TrackerError(f"'{kind}' is not a PyGaze tracker type; {suggest(kind, BACKENDS)}")
    options = {name.lower(): value for name, value in parse_qsl(query, keep_blank_values=True)}
    known = BACKENDS[kind].options
    for name, value in options.items():
        if name not in known:
            advice = suggest(name, known) if known else "it takes none."
            raise TrackerError(f"'{name}' is not a setting of pygaze://{kind}; {advice}")
        if name.endswith("port") and not (value.isdecimal() and 0 < int(value) < 1 << 16):
            raise TrackerError(f"'{name}' must be a number from 1 to 65535, not '{value}'.")
        if not value:
            raise TrackerError(f"'{name}' needs a value in pygaze://{where}.")
    return kind, options


def to_reading(backend: Backend, record: Record, position_px: Any, screen: Screen) -> Reading:
    """`position_px` is what PyGaze's `sample()` gave for this record."""
    fields = {name: str(value) for name, value in record.items()}
    x_px, y_px = (nan if value is None else float(value) for value in position_px or (nan, nan))
    x, y = x_px / screen.width_px, y_px / screen.height_px
    # PyGaze passes each vendor's way of saying "no eyes" on as a position. EyeLogic's is the
    # smallest or largest float, and Open Gaze may repeat the last position.
    lost = (round(x_px, 9), round(y_px, 9)) in ((-1, -1), (0, 0)) or fields.get("BPOGV") == "0"
    if lost or not isfinite(x + y) or max(abs(x), abs(y)) > 100:
        x = y = nan
    name, unit_s = backend.clock
    device_s = float(fields.get(name, nan)) * unit_s
    counter = int(fields.get(backend.counter or "", NO_COUNTER))
    return Reading(device_s, counter, x, y, fields=fields)
