"""Gazepoint's Open Gaze API v2: its messages, and what the fields of a record mean."""

import html
import re
from collections.abc import Mapping
from math import isfinite, isnan, nan
from typing import NamedTuple

from tracker.samples import NO_COUNTER, Reading

MAX_MESSAGE_BYTES = 1 << 16

# The server's output is not always XML: spaces go missing and markers may come back unescaped.
_MESSAGE_START = re.compile(r"(?=<(?:REC|ACK|NACK|CAL|UPDATE|SET|GET)\b)")
_TAG = re.compile(r"<([A-Z]+)\b")
_ATTRIBUTE = re.compile(r'\b(\w+)="([^"]*)"')
_CONTROL = re.compile(r"[\x00-\x1f]")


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
        return [message for line in lines for message in self._in(line.decode(errors="replace"))]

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

    def number(name: str) -> float:
        value = float(fields.get(name, "nan").replace(",", "."))
        return value if isfinite(value) else nan

    def flagged(name: str, flag: str) -> float:
        # An invalid record repeats old values or holds zeros, so only the flag counts.
        return number(name) if fields.get(flag) == "1" else nan

    def pupil_mm(eye: str) -> float:
        if eye + "PMM" in fields:
            return flagged(eye + "PMM", eye + "PMMV")
        return 1000 * flagged(eye + "PUPILD", eye + "PUPILV")

    left_x, left_y = flagged("LPOGX", "LPOGV"), flagged("LPOGY", "LPOGV")
    right_x, right_y = flagged("RPOGX", "RPOGV"), flagged("RPOGY", "RPOGV")
    if "BPOGV" in fields:
        x, y = flagged("BPOGX", "BPOGV"), flagged("BPOGY", "BPOGV")
    elif "LPOGV" in fields or "RPOGV" in fields:
        x, y = _mean(left_x, right_x), _mean(left_y, right_y)
    else:
        raise ValueError("it has no gaze fields")
    counter = int(fields.get("CNT", NO_COUNTER))
    if abs(counter) >= 1 << 63:
        raise ValueError("its counter is out of range")
    return Reading(
        number("TIME"),
        counter,
        x,
        y,
        left_x,
        left_y,
        right_x,
        right_y,
        pupil_mm("L"),
        pupil_mm("R"),
        flagged("LPD", "LPV"),
        flagged("RPD", "RPV"),
        1000 * _mean(flagged("LEYEZ", "LPUPILV"), flagged("REYEZ", "RPUPILV")),
        flagged("FPOGID", "FPOGV"),
        fields,
    )


def _mean(left: float, right: float) -> float:
    return right if isnan(left) else left if isnan(right) else (left + right) / 2
