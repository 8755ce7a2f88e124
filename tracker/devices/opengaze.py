"""Gazepoint's Open Gaze API v2: its messages, and what the fields of a record mean."""

import html
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from math import isfinite, isinf, isnan, nan
from operator import itemgetter
from typing import NamedTuple

from tracker.samples import NO_COUNTER, Fields, Reading

MAX_MESSAGE_BYTES = 1 << 16
GAZE_GROUPS = (
    *("COUNTER", "TIME", "TIME_TICK", "POG_FIX", "POG_LEFT", "POG_RIGHT", "POG_BEST"),
    *("PUPIL_LEFT", "PUPIL_RIGHT", "EYE_LEFT", "EYE_RIGHT"),
)
# Not KB: what is typed on the tracker's computer is none of the recording's business.
FIELD_GROUPS = (*GAZE_GROUPS, "PUPILMM", "BLINK", "CURSOR", "DIAL", "GSR", "HR", "TTL", "USER_DATA")

# The server's output is not always XML: spaces go missing and markers may come back unescaped.
_MESSAGE_START = re.compile(r"(?=<(?:REC|ACK|NACK|CAL|UPDATE|SET|GET)\b)")
_TAG = re.compile(r"<([A-Z]+)\b")
_ATTRIBUTE = re.compile(r'\b(\w+)="([^"]*)"')
_CONTROL = re.compile(r"[\x00-\x1f]")

# Each measurement in the order of a `Reading`, with the field that says whether it is valid.
_FLAGS = (
    *((f"{eye}POG{axis}", f"{eye}POGV") for eye in "BLR" for axis in "XY"),
    *((f"{eye}PMM", f"{eye}PMMV") for eye in "LR"),
    *((f"{eye}PUPILD", f"{eye}PUPILV") for eye in "LR"),
    *((f"{eye}PD", f"{eye}PV") for eye in "LR"),
    *((f"{eye}EYEZ", f"{eye}PUPILV") for eye in "LR"),
    ("FPOGID", "FPOGV"),
    # The left eye is on the left of the camera's image, as in a mirror.
    *((f"{eye}PC{axis}", f"{eye}PV") for eye in "LR" for axis in "XY"),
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
        self._frame: list[str] = []
        self._layout = _layout(())

    def lone_record(self, data: bytes, tick_s: float) -> Reading | None:
        """The quick way, for the usual read: one sound record like the last. Otherwise `feed`."""
        text = data.decode("utf-8", "replace")
        parts = text[:-1].split('"')
        if (
            self._rest
            or parts[::2] != self._frame
            or "&" in text
            or text.find("\n") + 1 != len(text)
        ):
            return None
        parts.append("nan")
        values = parts[1::2]
        try:
            return self._layout.reading(values, Fields(self._layout.names, values), tick_s)
        except ValueError:
            return None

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
        if parts[::2] == self._frame and "&" not in line:
            return [Message("REC", dict(zip(self._layout.names, parts[1::2], strict=False)))]
        messages = [
            _decode(text) for piece in _MESSAGE_START.split(line) if (text := piece.strip())
        ]
        if [(tag, [*fields.values()]) for tag, fields in messages] == [("REC", parts[1::2])]:
            self._frame, self._layout = parts[::2], _layout(tuple(messages[0].fields))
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


def to_reading(fields: Mapping[str, str], tick_s: float = nan) -> Reading:
    """A record's meaning. Raises `ValueError` if it holds no gaze fields, or a broken number.

    `tick_s` is the length of a TIME_TICK, if those count on this computer's clock.
    """
    return _layout(tuple(fields)).reading([*fields.values(), "nan"], fields, tick_s)


class _Layout:
    """Where records with these names hold each number, worked out once for all of them."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names
        self._at = {name: index for index, name in enumerate(names)}
        flags = dict.fromkeys(flag for _, flag in _FLAGS)
        self._flags = list(flags)
        self._get_flags = itemgetter(*(self._at.get(flag, -1) for flag in flags))
        self._getters: dict[tuple[str, ...], Callable[[list[str]], tuple[str, ...]]] = {}
        self._counter = self._at.get("CNT")
        self._in_mm, self._has_best = "LPMM" in names, "BPOGV" in names
        self._has_gaze = self._has_best or "LPOGV" in names or "RPOGV" in names

    def reading(self, values: list[str], fields: Mapping[str, str], tick_s: float) -> Reading:
        """`values` ends in an extra "nan", which stands in for all that is absent or invalid."""
        flags = self._get_flags(values)
        texts = (self._getters.get(flags) or self._new_getter(flags))(values)
        try:
            numbers = list(map(float, texts))
        except ValueError:
            numbers = [float(text.replace(",", ".")) for text in texts]
        if not isfinite(sum(numbers)):
            numbers = [nan if isinf(number) else number for number in numbers]
        counter = NO_COUNTER if self._counter is None else int(values[self._counter])
        if abs(counter) >= 1 << 63:
            raise ValueError("its counter is out of range")
        if not self._has_best:
            if not self._has_gaze:
                raise ValueError("it has no gaze fields")
            numbers[1:3] = map(_mean, numbers[3:5], numbers[5:7])
        if not self._in_mm:
            numbers[7:9] = 1000 * numbers[7], 1000 * numbers[8]
        numbers[11:13] = [1000 * _mean(numbers[11], numbers[12])]
        numbers[-1] *= tick_s
        return tuple.__new__(Reading, (numbers[0], counter, *numbers[1:13], fields, *numbers[13:]))

    def _new_getter(self, flags: tuple[str, ...]) -> Callable[[list[str]], tuple[str, ...]]:
        """An invalid measurement repeats an old value or holds zero, so it is not even read."""
        valid = {flag for flag, value in zip(self._flags, flags, strict=True) if value == "1"}
        unused = "PUPILD" if self._in_mm else "PMM"
        names = [name * (flag in valid) for name, flag in _FLAGS if not name.endswith(unused)]
        getter = itemgetter(*(self._at.get(name, -1) for name in ["TIME", *names, "TIME_TICK"]))
        if len(self._getters) < 1000:
            self._getters[flags] = getter
        return getter


_layout = lru_cache(64)(_Layout)


def _mean(left: float, right: float) -> float:
    return right if isnan(left) else left if isnan(right) else (left + right) / 2
