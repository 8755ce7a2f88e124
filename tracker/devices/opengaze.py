"""Gazepoint's Open Gaze API v2: its messages, and what the fields of a record mean."""

import html
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from math import isinf, isnan, nan
from operator import itemgetter
from typing import Any, NamedTuple

from tracker.samples import NO_COUNTER, Reading

MAX_MESSAGE_BYTES = 1 << 16
_MOST_GETTERS = 1000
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


Texts = tuple[Any, ...]
"""A record's values, as text or as bytes."""


class Message(NamedTuple):
    tag: str
    """Empty for a malformed message, whose start is in `fields["text"]`."""
    fields: dict[str, str]


def encode(tag: str, **fields: object) -> bytes:
    values = (html.escape(_CONTROL.sub(" ", str(value))) for value in fields.values())
    attributes = "".join(f' {name}="{value}"' for name, value in zip(fields, values, strict=True))
    return f"<{tag}{attributes} />\r\n".encode(errors="replace")


class Record(Mapping[str, str]):
    """A record's fields. Whoever needs them takes them apart, off the reading thread."""

    __slots__ = ("_line", "_names")

    def __init__(self, names: tuple[str, ...], line: bytes) -> None:
        self._names, self._line = names, line

    def values(self) -> list[str]:  # type: ignore[override]
        return self._line.decode("utf-8", "replace").split('"')[1::2]

    def __getitem__(self, name: str) -> str:
        if name not in self._names:
            raise KeyError(name)
        return self.values()[self._names.index(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Decoder:
    """Finds the messages in a byte stream that may be cut anywhere."""

    def __init__(self) -> None:
        self._rest = b""
        self._frame: list[str] = []
        self._names: tuple[str, ...] = ()
        self._usual: tuple[re.Pattern[bytes], _Layout] | None = None

    def lone_record(self, data: bytes, tick_s: float) -> Reading | None:
        """The quick way, for the usual read: one plain record like the last. Otherwise `feed`.

        The processor's caches are cold when a sample comes, so every step that is left out counts.
        """
        if self._rest or not self._usual:
            return None
        pattern, layout = self._usual
        try:
            if found := pattern.fullmatch(data):
                return layout.reading(found.groups("nan"), Record(self._names, data), tick_s, float)
        except ValueError:
            pass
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
            self._usual = self._usual or _pattern(self._frame, self._names)
            return [Message("REC", dict(zip(self._names, parts[1::2], strict=False)))]
        messages = [
            _decode(text) for piece in _MESSAGE_START.split(line) if (text := piece.strip())
        ]
        if [(tag, [*fields.values()]) for tag, fields in messages] == [("REC", parts[1::2])]:
            self._frame, self._names, self._usual = parts[::2], tuple(messages[0].fields), None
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
    reading = _layout(tuple(fields)).reading((*fields.values(), "nan"), fields, tick_s, _number)
    if abs(reading.counter) >= 1 << 63:
        raise ValueError("its counter is out of range")
    return reading


def _number(text: str) -> float:
    number = float(text.replace(",", "."))
    return nan if isinf(number) else number


class _Layout:
    """Where records with these names hold each number, worked out once for all of them."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self._at = {name: index for index, name in enumerate(names)}
        self._flags = list(dict.fromkeys(flag for _, flag in _FLAGS))
        self._get_flags = itemgetter(*(self._at.get(flag, -1) for flag in self._flags))
        self._getters: dict[Texts, Callable[[Texts], Texts]] = {}
        self._counter = self._at.get("CNT")
        self._to_mm = 1.0 if "LPMM" in names else 1000.0
        self._has_best = "BPOGV" in names

    def reading(
        self, texts: Texts, fields: Mapping[str, str], tick_s: float, number: Callable[[str], float]
    ) -> Reading:
        """`texts` ends in an extra "nan", which stands in for all that is absent or invalid."""
        flags = self._get_flags(texts)
        # fmt: off
        (
            device_s, tick, x, y, left_x, left_y, right_x, right_y,
            left_size, right_size, left_au, right_au, left_z, right_z, fixation,
            left_place_x, left_place_y, right_place_x, right_place_y,
        ) = map(number, (self._getters.get(flags) or self._new_getter(flags))(texts))
        if not self._has_best:
            x, y = _mean(left_x, right_x), _mean(left_y, right_y)
        return tuple.__new__(Reading, (
            device_s, NO_COUNTER if self._counter is None else int(texts[self._counter]),
            x, y, left_x, left_y, right_x, right_y,
            left_size * self._to_mm, right_size * self._to_mm, left_au, right_au,
            1000.0 * _mean(left_z, right_z), fixation, fields,
            left_place_x, left_place_y, right_place_x, right_place_y, tick * tick_s,
        ))
        # fmt: on

    def _new_getter(self, flags: Texts) -> Callable[[Texts], Texts]:
        """An invalid measurement repeats an old value or holds zero, so it is not even read."""
        if not self._at.keys() & {"BPOGV", "LPOGV", "RPOGV"}:
            raise ValueError("it has no gaze fields")
        valid = {flag for flag, text in zip(self._flags, flags, strict=True) if text in ("1", b"1")}
        unused = "PUPILD" if "LPMM" in self._at else "PMM"
        names = [name * (flag in valid) for name, flag in _FLAGS if not name.endswith(unused)]
        getter = itemgetter(*(self._at.get(name, -1) for name in ["TIME", "TIME_TICK", *names]))
        if len(self._getters) < _MOST_GETTERS:
            self._getters[flags] = getter
        return getter


_layout = lru_cache(64)(_Layout)


def _pattern(frame: list[str], names: tuple[str, ...]) -> tuple[re.Pattern[bytes], _Layout]:
    """For a whole line in this frame. It captures only what a reading needs, if that is plain."""
    needed = {"CNT", "TIME", "TIME_TICK", *(name for pair in _FLAGS for name in pair)}
    plain = dict.fromkeys(needed, r'"([-.0-9]{1,30}+)"') | {"CNT": '"([0-9]{1,18}+)"'}
    values = (plain.get(name, r'"[^"&\n]*+"') for name in names)
    text = "".join(re.escape(before) + value for before, value in zip(frame, values, strict=False))
    never = "((?!))?"  # gives the extra "nan"
    pattern = re.compile(f"{text}{re.escape(frame[-1])}\n{never}".encode())
    return pattern, _layout(tuple(name for name in names if name in needed))


def _mean(left: float, right: float) -> float:
    return right if isnan(left) else left if isnan(right) else (left + right) / 2
