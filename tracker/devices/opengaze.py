"""Gazepoint's Open Gaze API v2: its messages, and what the fields of a record mean."""

import html
import re
from collections.abc import Callable, Mapping
from math import inf, isinf, isnan, nan
from typing import NamedTuple

from tracker.samples import NO_COUNTER, Reading

MAX_MESSAGE_BYTES = 1 << 16

# The server's output is not always XML: spaces go missing and markers may come back unescaped.
_MESSAGE_START = re.compile(r"(?=<(?:REC|ACK|NACK|CAL|UPDATE|SET|GET)\b)")
_TAG = re.compile(r"<([A-Z]+)\b")
_ATTRIBUTE = re.compile(r'\b(\w+)="([^"]*)"')
_CONTROL = re.compile(r"[\x00-\x1f]")

# Each measurement, with the field that says whether it is valid.
_FLAGS = (
    *((f"{eye}POG{axis}", f"{eye}POGV") for eye in "BLR" for axis in "XY"),
    *((f"{eye}PMM", f"{eye}PMMV") for eye in "LR"),
    *((f"{eye}PUPILD", f"{eye}PUPILV") for eye in "LR"),
    *((f"{eye}PD", f"{eye}PV") for eye in "LR"),
    *((f"{eye}EYEZ", f"{eye}PUPILV") for eye in "LR"),
    ("FPOGID", "FPOGV"),
)


class Message(NamedTuple):
    tag: str
    """Empty for a malformed message, whose start is in `fields["text"]`."""
    fields: dict[str, str]


def encode(tag: str, **fields: object) -> bytes:
    values = (html.escape(_CONTROL.sub(" ", str(value))) for value in fields.values())
    attributes = "".join(f' {name}="{value}"' for name, value in zip(fields, values, strict=True))
    return f"<{tag}{attributes} />\r\n".encode(errors="replace")


class Decoder:
    """Finds the messages in a byte stream that may be cut anywhere."""

    def __init__(self) -> None:
        self._rest = b""
        self._layout: list[str] = []
        self._names: list[str] = []

    def feed(self, data: bytes) -> list[Message]:
        *lines, self._rest = (self._rest + data).split(b"\n")
        if len(self._rest) > MAX_MESSAGE_BYTES:
            lines.append(self._rest)
            self._rest = b""
        messages = []
        for line in lines:
            messages += self._in(line.decode("utf-8", "replace"))
        return messages

    def _in(self, line: str) -> list[Message]:
        # Records differ only between their quotation marks, so one like the last needs no parsing.
        parts = line.split('"')
        if parts[::2] == self._layout and "&" not in line:
            return [Message("REC", dict(zip(self._names, parts[1::2], strict=False)))]
        messages = [
            _decode(text) for piece in _MESSAGE_START.split(line) if (text := piece.strip())
        ]
        if [(tag, [*fields.values()]) for tag, fields in messages] == [("REC", parts[1::2])]:
            self._layout, self._names = parts[::2], list(messages[0].fields)
        return messages


def _decode(text: str) -> Message:
    tag = _TAG.match(text)
    if not tag or not text.endswith("/>"):
        return Message("", {"text": text[:200]})
    pairs = _ATTRIBUTE.findall(text)
    fields = dict(pairs)
    if len(fields) < len(pairs):  # text inside a marker must not replace a measurement
        fields.update(reversed(pairs))
    if "&" in text:
        fields = {name: html.unescape(value) for name, value in fields.items()}
    return Message(tag[1], fields)


def to_reading(fields: Mapping[str, str]) -> Reading:
    """A record's meaning. Raises `ValueError` if it holds no gaze fields, or a broken number."""

    try:
        values = _measurements(fields, float)
    except ValueError:
        values = _measurements(fields, lambda text: float(text.replace(",", ".")))
    x, y, left_x, left_y, right_x, right_y, *sizes, left_z, right_z, fixation, device_s = values
    left_mm, right_mm, left_m, right_m, left_au, right_au = sizes
    if "LPMM" not in fields:
        left_mm, right_mm = 1000 * left_m, 1000 * right_m
    if "BPOGV" not in fields:
        if "LPOGV" not in fields and "RPOGV" not in fields:
            raise ValueError("it has no gaze fields")
        x, y = _mean(left_x, right_x), _mean(left_y, right_y)
    counter = int(fields.get("CNT", NO_COUNTER))
    if abs(counter) >= 1 << 63:
        raise ValueError("its counter is out of range")
    eyes = left_x, left_y, right_x, right_y, left_mm, right_mm, left_au, right_au
    return Reading(device_s, counter, x, y, *eyes, 1000 * _mean(left_z, right_z), fixation, fields)


def _measurements(fields: Mapping[str, str], number: Callable[[str], float]) -> list[float]:
    """Those of `_FLAGS`, and the time. An invalid one repeats an old value or holds zero."""
    get = fields.get
    values = [number(get(name, "nan")) if get(flag) == "1" else nan for name, flag in _FLAGS]
    values.append(number(get("TIME", "nan")))
    return (
        [nan if isinf(value) else value for value in values]
        if inf in values or -inf in values
        else values
    )


def _mean(left: float, right: float) -> float:
    return right if isnan(left) else left if isnan(right) else (left + right) / 2
