"""faceLAB's packets, as far as their layout is known.

An object is an ID, a size and a body: a validity byte, fields, a count of children, the children.
"""

import struct
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple

ROOT = 9
MAX_OBJECT_BYTES = 3 + 0xFFFF
_HEADER = struct.Struct(">BH")
_VERSION_5 = {39, 43, 44, 45}
_GAZE_INTERSECTIONS = {18, 29}
_MAX_DEPTH = 4


class Packet(NamedTuple):
    fields: dict[str, float | str]
    unknown_gaze: bool = False
    """It has faceLAB 5's objects in place of a gaze intersection that can be read."""


class Malformed(NamedTuple):
    start: bytes


def _layout(*groups: str) -> tuple[struct.Struct, list[str]]:
    """Each group is a `struct` code and the names of the fields that have it."""
    fields = [(code, name) for code, *names in map(str.split, groups) for name in names]
    return struct.Struct(">" + "".join(code for code, _ in fields)), [name for _, name in fields]


def _xyz(name: str) -> str:
    return f"f {name}_X {name}_Y {name}_Z"


def _eye(side: str) -> tuple[str, ...]:
    return f"B GAZE_QUAL_{side}", _xyz(f"EYEBALL_{side}"), f"f GAZE_ROT_{side}_X GAZE_ROT_{side}_Y"


def _intersection(ray: str) -> tuple[str, ...]:
    return (
        *(f"i {ray}_ITEM_INDEX", f"8s {ray}_ITEM_NAME", f"B {ray}_ON_SCREEN", _xyz(f"{ray}_WORLD")),
        *(f"f {ray}_PLANE_X {ray}_PLANE_Y", f"i {ray}_PIXEL_X {ray}_PIXEL_Y"),
    )


# Fields are named as in faceLAB's text logs, where those names are known.
_LAYOUTS = {
    ROOT: _layout("I FRAME_NUM"),
    10: _layout("d EXPERIMENT_TIME", "i GMT_S", "H GMT_MS", "f DELAY", "i ANNOTATION_ID"),
    11: _layout(
        *("B HEAD_STATE", _xyz("HEAD_POS"), _xyz("HEAD_ROT"), "f HEAD_CONF", "B MODEL_QUAL"),
        *(_xyz("HEAD_EYEBALL_R"), _xyz("HEAD_EYEBALL_L")),
    ),
    12: _layout(
        "f RIGHT_EYE_CLOSE LEFT_EYE_CLOSE RIGHT_CLOS_CONF LEFT_CLOS_CONF EYE_CLOSE_CALIB",
        *("B BLINKING", "f BLINK_FREQ BLINK_DURATION PERCLOS"),
    ),
    13: _layout(*_eye("R"), *_eye("L"), "B GAZE_CALIB SACCADE"),
    # Two positions and two diameters, in an order that is not known.
    14: _layout(*(f"f PUPIL_{index}" for index in range(8))),
    15: _layout(),
    17: _layout(*_intersection("HEAD")),
    18: _layout(*_intersection("GAZE")),
    19: _layout(),
    29: _layout(*_intersection("GAZE"), _xyz("GAZE_OBJECT")),
}
# The head's intersection has a size that is only inferred, and gaze does not depend on it.
_DISPENSABLE = {17}


class Decoder:
    """Finds the packets in bytes that may be cut anywhere, and finds its way after bad ones."""

    def __init__(self) -> None:
        self._rest = b""
        self._passed = 0
        """How many of the stream's bytes came before `_rest`."""
        self._maybe: list[tuple[int, int]] = []
        """A heap of where in the stream each possible packet ends and starts."""

    def feed(self, data: bytes, *, whole: bool = False) -> list[Packet | Malformed]:
        """`whole` is for a datagram, which nothing later can complete."""
        unsearched = max(len(self._rest) - _HEADER.size + 1, 0)
        data = self._rest + data
        found: list[Packet | Malformed] = []
        done = 0
        for start, end in self._newly_complete(data, unsearched):
            if start >= done and (packet := _packet(memoryview(data)[start:end])):
                found += [*_between_packets(data[done:start]), packet]
                done = end
        self._rest = data[done:]
        if whole or _VERSION_5 & _ids(self._rest):
            found += _between_packets(self._rest)
            self._rest = b""
        elif len(self._rest) > 2 * MAX_OBJECT_BYTES:
            found.append(Malformed(self._rest[:100]))
            self._rest = self._rest[-MAX_OBJECT_BYTES:]
        self._passed += len(data) - len(self._rest)
        if not self._rest:
            self._maybe.clear()
        return found

    def _newly_complete(self, data: bytes, unsearched: int) -> list[tuple[int, int]]:
        """A size may be corrupt, so no possible packet waits for another. Each is tried once."""
        start, last = unsearched - 1, max(len(data) - _HEADER.size + 1, 0)
        while (start := data.find(ROOT, start + 1, last)) >= 0:
            end = start + _HEADER.size + _HEADER.unpack_from(data, start)[1]
            heappush(self._maybe, (self._passed + end, self._passed + start))
        complete = []
        while self._maybe and self._maybe[0][0] <= self._passed + len(data):
            end, start = heappop(self._maybe)
            complete.append((start - self._passed, end - self._passed))
        return sorted(complete)


def _between_packets(data: bytes) -> list[Packet | Malformed]:
    ids = _ids(data)
    if data and (not ids or ROOT in ids):
        return [Malformed(data[:100])]
    return [Packet({}, unknown_gaze=True)] if ids & _VERSION_5 else []


def _ids(data: bytes) -> set[int]:
    """Empty unless the bytes are exactly a row of objects."""
    try:
        return {object_id for object_id, _ in _objects(memoryview(data))}
    except ValueError:
        return set()


def _objects(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    while data:
        size = int.from_bytes(data[1 : _HEADER.size])
        if not 0 < size <= len(data) - _HEADER.size:
            raise ValueError("an object does not fit")
        yield data[0], data[_HEADER.size : _HEADER.size + size]
        data = data[_HEADER.size + size :]


def _packet(data: memoryview) -> Packet | None:
    fields: dict[str, float | str] = {}
    ids: set[int] = set()
    intact = _walk(ROOT, data[_HEADER.size :], fields, ids, 0)
    if ids & _VERSION_5 and not ids & _GAZE_INTERSECTIONS:
        return Packet(fields, unknown_gaze=True)
    return Packet(fields) if intact and ids & _LAYOUTS.keys() else None


def _walk(
    object_id: int, body: memoryview, fields: dict[str, float | str], ids: set[int], depth: int
) -> bool:
    """Collect an object's fields and its descendants' IDs. Returns whether all were intact."""
    if object_id not in _LAYOUTS or (body and not body[0]):
        return True
    layout, names = _LAYOUTS[object_id]
    count_at = 1 + layout.size
    if len(body) <= count_at or depth > _MAX_DEPTH:
        return False
    try:
        children = list(_objects(body[count_at + 1 :]))
    except ValueError:
        return False
    if len(children) != body[count_at]:
        return False
    for name, value in zip(names, layout.unpack_from(body, 1), strict=True):
        fields[name] = _text(value) if isinstance(value, bytes) else value
    intact = True
    for child_id, child in children:
        ids.add(child_id)
        intact &= _walk(child_id, child, fields, ids, depth + 1) or child_id in _DISPENSABLE
    return intact


def _text(value: bytes) -> str:
    return value.partition(b"\0")[0].decode("latin-1")
