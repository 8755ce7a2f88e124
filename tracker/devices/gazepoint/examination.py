"""Puts each thing that the driver assumes of Gazepoint Control to the server itself."""

import contextlib
import re
import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import dist, isnan, nan
from statistics import median
from time import perf_counter

from tracker.devices.base import Answer
from tracker.devices.gazepoint import calibration
from tracker.devices.gazepoint.screens import Area, Screens
from tracker.devices.opengaze import FIELD_GROUPS, GAZE_GROUPS, Decoder, Message, encode
from tracker.examination import LISTEN_S, NUMBER, PERSONAL_FIELD

Record = Mapping[str, str]

_REPLY_S = 1.5
_POINTS = ((0.3, 0.4), (0.7, 0.4), (0.5, 0.6), (0.5, 0.3), (0.4, 0.5))
_MARKER = 'gazelab <a & "b">'
_NEEDED = ("CNT", "TIME", "TIME_TICK", "BPOGX", "BPOGV", "LPOGV", "RPOGV", "LPCX", "LEYEZ")
_OPENING = re.compile(r"<(REC|ACK|NACK|CAL|UPDATE)\b")
_PAIR = re.compile(r'(\s*)([A-Z][A-Z_0-9]*)="([^"]*)"')
_WORD = re.compile(r"[A-Z0-9_]{1,30}")
_PLAIN_VALUE = re.compile(r'ID="(PRODUCT_ID|API_ID|COMPANY_ID|CALIBRATE_\w+)"')


def scrub(line: str) -> str:
    """A message as it was spelt, but with zeros for whatever could be personal."""
    opening = _OPENING.match(line)
    if not opening:
        return f"(a malformed line of {len(line)} characters)"
    kept = opening[0]
    for gap, name, text in _PAIR.findall(line):
        free_text = name == "USER" or (name == "VALUE" and not _PLAIN_VALUE.search(kept))
        plain = NUMBER.fullmatch(text) or (opening[1] != "REC" and _WORD.fullmatch(text))
        shown = plain and not free_text and not PERSONAL_FIELD.fullmatch(name)
        kept += f'{gap}{name}="{text if shown else 0}"'
        if free_text:  # it may hold quotation marks, and so look like further fields
            break
    return kept + " />" * line.rstrip().endswith("/>")


class Examination:
    def __init__(self, connection: socket.socket, decoder: Decoder, screens: Screens) -> None:
        self.traffic: list[str] = []
        """What the server sent, without the records after the first seconds."""
        self._socket, self._decoder, self._screens = connection, decoder, screens
        self._rest: bytes | None = None
        self._keeps_records = True
        self._unanswered = 0

    def answers(self) -> Iterator[Answer]:
        self._socket.settimeout(0.05)
        records = [fields for tag, fields in self._listen(LISTEN_S) if tag == "REC"]
        self._keeps_records = False
        product = self._ask("GET", "PRODUCT_ID")
        found = f"{_safe(product, 'VALUE')}, API {_safe(self._ask('GET', 'API_ID'), 'VALUE')}"
        yield Answer("Gazepoint Control answers commands", product is not None, found)
        yield from _of_records(records)
        if product is not None:
            yield from self._groups()
            yield from self._clock(records, _number(product, "RATE"))
            yield from self._screen()
            yield from self._marker()
            yield from self._calibration()

    def _groups(self) -> Iterator[Answer]:
        off = [
            g for g in FIELD_GROUPS if _number(self._ask("GET", f"ENABLE_SEND_{g}"), "STATE") != 1
        ]
        found = f"it does not have {', '.join(off)}" if off else "all of them"
        yield Answer("It sends the groups of fields for gaze", not {*off} & {*GAZE_GROUPS}, found)

    def _clock(self, records: Sequence[Record], rate_hz: float) -> Iterator[Answer]:
        first, last = (records[0], records[-1]) if records else ({}, {})
        frames, seconds, ticks = (
            _number(last, name) - _number(first, name) for name in ("CNT", "TIME", "TIME_TICK")
        )
        stated_hz = _number(self._ask("GET", "TIME_TICK_FREQUENCY"), "FREQ")
        for assumption, count, stated in (
            ("It runs at the rate that it states", frames, rate_hz),
            ("TIME_TICK counts at TIME_TICK_FREQUENCY", ticks, stated_hz),
        ):
            if seconds > 0 and not isnan(count + stated):
                found = f"{count / seconds:.6g} Hz by TIME, and {stated:.6g} Hz stated"
                yield Answer(assumption, abs(count / seconds - stated) < 0.05 * stated, found)
            else:
                yield Answer(assumption, None, "it does not say")

    def _screen(self) -> Iterator[Answer]:
        tracked, monitor = Area.parse(self._ask("GET", "SCREEN_SIZE") or {}), self._screens.monitor
        yield Answer("It says which screen it tracks", tracked is not None, str(tracked or ""))
        assumption = "It tracks the window's screen, or can be told to"
        if tracked and monitor:
            same = tracked == monitor if self._screens.local else tracked[2:] == monitor[2:]
            yield Answer(assumption, same, f"the window's is {monitor}")
        else:
            yield Answer(assumption, None, "there is no window to compare with")
        if tracked:
            self._socket.sendall(tracked.command())
            taken = Area.parse(self._reply("SCREEN_SIZE") or {}) == tracked
            yield Answer("SCREEN_SIZE can be set", taken)

    def _marker(self) -> Iterator[Answer]:
        before = (self._ask("GET", "USER_DATA") or {}).get("VALUE", "0")
        for assumption, text in (
            ("A marker comes back in the records", "gazelab"),
            ("A marker with quotation marks and brackets stays whole", _MARKER),
        ):
            self._ask("SET", "USER_DATA", VALUE=text)
            self._listen(_REPLY_S, _is_record)  # which may have left before the marker came
            heard = self._listen(_REPLY_S, _is_record)
            yield Answer(assumption, any(m.fields.get("USER") == text for m in heard))
        self._ask("SET", "USER_DATA", VALUE=before)

    def _calibration(self) -> Iterator[Answer]:
        """It is begun twice and never finished, since that would replace the present one."""
        stated = {name: self._ask("GET", name) or {} for name in calibration.TIMING_S}
        timing = {name: reply["VALUE"] for name, reply in stated.items() if "VALUE" in reply}
        point_s = sum(calibration.TIMING_S.values())
        try:
            first = self._begin(2 * point_s)
            start_s = perf_counter()
            rest = self._listen(2 * point_s, lambda m: _is_point(m, 2)) if first else []
            took_s = perf_counter() - start_s
            self._socket.sendall(b"".join(calibration.STOP))
            self._reply("CALIBRATE_START")
            after = [m for m in self._listen(point_s + 0.5) if m.tag == "CAL"]
            again = self._begin(_REPLY_S)
        finally:
            self._socket.sendall(b"".join(calibration.undo(timing)))
        self._listen(0.3)

        counts = [
            _number(m.fields, "PTS") for m in first if m.fields.get("ID") == "CALIBRATE_ADDPOINT"
        ]
        yield Answer("It takes our calibration points", counts[-1:] == [len(_POINTS)])
        begun = [m.fields for m in (*first, *rest) if _is_point(m, 1) or _is_point(m, 2)]
        places = [(_number(fields, "CALX"), _number(fields, "CALY")) for fields in begun]
        placed = len(places) > 1 and all(
            dist(at, to) < 0.001 for at, to in zip(places[-2:], _POINTS, strict=False)
        )
        yield Answer("It announces them in order, with its own window hidden", placed)
        if not placed:
            return
        found = f"{took_s:.2f} s for {point_s:g} s"
        yield Answer("A point lasts as long as was asked", abs(took_s - point_s) < 0.5, found)
        early = any(m.fields.get("ID") == "CALIB_RESULT" for m in (*first, *rest))
        found = "one does, and is ignored" if early else ""
        yield Answer("No result comes before the last point", not early, found)
        yield Answer("CALIBRATE_START 0 stops it", not any(_is_point(m, 3) for m in after))
        points = [m for m in again if m.fields.get("ID") == "CALIB_START_PT"]
        found = "after an old point, which is ignored" if len(points) > 1 else ""
        yield Answer(
            "It begins again at the first point", any(_is_point(m, 1) for m in again), found
        )
        found = "only a session's calibration shows that, and its log keeps the result"
        yield Answer("The result has a flag for each eye and point", None, found)

    def _begin(self, wait_s: float) -> list[Message]:
        self._socket.sendall(b"".join([*calibration.STOP, *calibration.start(_POINTS)]))
        return self._listen(wait_s, lambda message: _is_point(message, 1))

    def _ask(self, tag: str, name: str, **fields: object) -> Record | None:
        self._socket.sendall(encode(tag, ID=name, **fields))
        return self._reply(name)

    def _reply(self, name: str) -> Record | None:
        """A server that ignores what it does not know is not waited for at length again."""
        wait_s = _REPLY_S if self._unanswered < 2 else _REPLY_S / 5
        heard = self._listen(wait_s, lambda message: message.fields.get("ID") == name)
        replies = [message for message in heard if message.fields.get("ID") == name]
        self._unanswered += not replies
        return next((fields for tag, fields in replies if tag == "ACK"), None)

    def _listen(
        self, seconds: float, until: Callable[[Message], bool] = lambda message: False
    ) -> list[Message]:
        heard: list[Message] = []
        end_s = perf_counter() + seconds
        while perf_counter() < end_s:
            with contextlib.suppress(TimeoutError):
                if not (data := self._socket.recv(1 << 16)):
                    raise ConnectionError
                self._keep(data)
                heard += (new := self._decoder.feed(data))
                if any(map(until, new)):
                    break
        return heard

    def _keep(self, data: bytes) -> None:
        *lines, rest = ((self._rest or b"") + data).split(b"\n")
        if self._rest is None and lines and not lines[0].startswith(b"<"):
            del lines[0]  # the driver has read its beginning
        self._rest = rest if lines or self._rest is not None or rest.startswith(b"<") else None
        self.traffic += (
            scrub(line.decode(errors="replace"))
            for line in lines
            if self._keeps_records or not line.startswith(b"<REC")
        )


def _of_records(records: Sequence[Record]) -> Iterator[Answer]:
    absent = [name for name in _NEEDED if not all(name in record for record in records)]
    found = f"it lacks {', '.join(absent)}" if absent else f"{len(records)} records"
    yield Answer("Records have the fields that gaze needs", bool(records) and not absent, found)
    if not records:
        return
    flags = {record.get(name) for record in records for name in _NEEDED if name.endswith("V")}
    yield Answer("Flags are 0 or 1", flags <= {"0", "1", None})
    both = [r for r in records if r.get("LPOGV") == r.get("RPOGV") == r.get("BPOGV") == "1"]
    errors = [
        abs(_number(r, "LPOGX") + _number(r, "RPOGX") - 2 * _number(r, "BPOGX")) for r in both
    ]
    found = "" if both else "both eyes were never seen at once"
    yield Answer("BPOG is the mean of both eyes", median(errors) < 0.01 if both else None, found)
    invalid = [record for record in records if record.get("BPOGV") == "0"]
    stale = any(_number(record, "BPOGX") for record in invalid)
    found = f"invalid gaze {'repeats an old value' if stale else 'reads zero'}"
    yield Answer(
        "Lost eyes are flagged", True if invalid else None, found if invalid else "none were"
    )


def _is_record(message: Message) -> bool:
    return message.tag == "REC"


def _is_point(message: Message, number: int) -> bool:
    return message.fields.get("ID") == "CALIB_START_PT" and _number(message.fields, "PT") == number


def _number(fields: Record | None, name: str) -> float:
    try:
        return float((fields or {})[name].replace(",", "."))
    except (KeyError, ValueError):
        return nan


def _safe(fields: Record | None, name: str) -> str:
    text = (fields or {}).get(name, "")
    return text if _WORD.fullmatch(text) or NUMBER.fullmatch(text) else "unknown"
