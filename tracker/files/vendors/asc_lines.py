"""The lines of an ASC file that are not samples: blocks, events and messages."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf, isfinite, nan
from typing import Any

EYES = {"L": "left", "R": "right"}
EVENTS = {
    "EFIX": ("fixations", ["x_px", "y_px", "pupil_au"]),
    "ESACC": (
        "saccades",
        ["from_x_px", "from_y_px", "to_x_px", "to_y_px", "amplitude_deg", "peak_deg_per_s"],
    ),
    "EBLINK": ("blinks", []),
}
_OFFSET = re.compile(r"([+-]?\d{1,7})\s+(\S.*)")
_COMMENT = ("**", "#", ";", "/", ">>>")


@dataclass
class Block:
    """From a START line to the next one."""

    line: int
    start_ms: float
    eyes: tuple[str, ...]
    details: tuple[str, ...] = ()
    """The words of its SAMPLES line."""
    end_line: int | None = None
    end_ms: float = inf


@dataclass
class Lines:
    """Rows begin with their line's number and their time."""

    blocks: list[Block] = field(default_factory=list)
    events: dict[str, list[tuple[Any, ...]]] = field(default_factory=dict)
    messages: list[tuple[int, float, str, float]] = field(default_factory=list)
    inputs: list[tuple[int, float, str, str]] = field(default_factory=list)
    malformed: list[int] = field(default_factory=list)
    begun: set[tuple[str, str, float]] = field(default_factory=set)
    """The events that have not ended."""
    coordinates: set[str] = field(default_factory=set)
    pupil: str = ""


def read_lines(numbered: Iterable[tuple[int, str]]) -> Lines:
    found = Lines(events={kind: [] for kind in EVENTS})
    for number, line in numbered:
        if (words := line.split()) and not words[0].startswith(_COMMENT):
            try:
                _take(found, number, line, words)
            except (ValueError, LookupError):
                found.malformed.append(number)
    return found


def _take(found: Lines, number: int, line: str, words: list[str]) -> None:
    kind = words[0]
    if kind == "MSG":
        text = line.split(None, 2)[2].strip() if len(words) > 2 else ""
        shifted = _OFFSET.fullmatch(text)
        offset_ms, text = (float(shifted[1]), shifted[2]) if shifted else (0.0, text)
        found.messages.append((number, _time(words[1]) - offset_ms, text, offset_ms))
    elif kind in EVENTS:
        start_ms, _, duration_ms = map(_time, words[2:5])
        values = [_value(words[5 + index]) for index in range(len(EVENTS[kind][1]))]
        found.events[kind].append((number, start_ms, duration_ms, *values, EYES[words[1]]))
        found.begun.discard((kind[1:], words[1], start_ms))
    elif kind in ("SFIX", "SSACC", "SBLINK"):
        found.begun.add((kind[1:], words[1], _time(words[2])))
    elif kind in ("INPUT", "BUTTON"):
        found.inputs.append((number, _time(words[1]), kind.lower(), " ".join(words[2:])))
    elif kind == "START":
        found.blocks.append(Block(number, _time(words[1]), _eyes(words)))
    elif kind == "END":
        found.blocks[-1].end_ms, found.blocks[-1].end_line = _time(words[1]), number
    elif kind == "SAMPLES":
        found.coordinates.add(words[1])
        if not found.blocks or found.blocks[-1].details:  # its START line is damaged or cut off
            found.blocks.append(Block(number, nan, ()))
        block = found.blocks[-1]
        block.eyes, block.details = _eyes(words) or block.eyes, tuple(words)
    elif kind == "EVENTS":
        found.coordinates.add(words[1])
    elif kind == "PUPIL":
        found.pupil = words[1].lower()
    elif kind not in ("PRESCALER", "VPRESCALER"):
        # Calibration results go on over indented lines, but never while recording.
        recording = found.blocks and found.blocks[-1].end_line is None
        if recording or not line[0].isspace():
            raise ValueError(kind)


def _eyes(words: list[str]) -> tuple[str, ...]:
    return tuple(eye for eye in EYES.values() if eye.upper() in words)


def _time(word: str) -> float:
    if not 0 <= (time_ms := float(word)) < 1e12:
        raise ValueError(word)
    return time_ms


def _value(word: str) -> float | None:
    value = nan if word == "." else float(word)
    return value if isfinite(value) else None
