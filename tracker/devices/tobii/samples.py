"""What TittaPy's columns of gaze and of eye positions mean."""

from collections.abc import Mapping
from math import inf, nan
from time import perf_counter
from typing import Any

from tracker.devices.vendor_library import mean_of_eyes
from tracker.samples import Reading

_QUICK_S = 0.0002
_CLOCK_TRIES = 5

Columns = Mapping[str, Any]
"""A NumPy array for each field."""


class Samples:
    """Reads one connection's gaze."""

    def __init__(self, library: Any, tracker: Any) -> None:
        self._library, self._tracker = library, tracker
        self._position: dict[str, Any] = {}

    def take(self) -> list[Reading]:
        rows = _rows(self._tracker.consume_N("gaze"))
        if not rows:
            return []
        # Positions come in a stream of their own, with no times, so the newest has to do.
        if positions := _rows(self._tracker.consume_N("positioning")):
            self._position = positions[-1]
        offset_s = clock_offset_s(self._library)
        return [_reading(row | self._position, offset_s) for row in rows]


def clock_offset_s(library: Any) -> float:
    """What to add to the SDK's system time to get `perf_counter`, which it need not be."""
    shortest_s, offset_s = inf, nan
    for _ in range(_CLOCK_TRIES):
        before_s = perf_counter()
        system_s = library.get_system_timestamp() / 1e6
        took_s = perf_counter() - before_s
        if took_s < shortest_s:
            shortest_s, offset_s = took_s, before_s + took_s / 2 - system_s
        if took_s < _QUICK_S:
            break
    return offset_s


def _rows(columns: Columns) -> list[dict[str, Any]]:
    if not len(next(iter(columns.values()))):
        return []
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _reading(row: Mapping[str, Any], offset_s: float) -> Reading:
    def both(group: str, name: str) -> tuple[float, float]:
        """Only the flag says whether a value is good."""
        left, right = (
            float(row[f"{eye}_{group}_{name}"]) if row.get(f"{eye}_{group}_valid") else nan
            for eye in ("left", "right")
        )
        return left, right

    xs, ys = both("gaze_point", "on_display_area_x"), both("gaze_point", "on_display_area_y")
    pupils_mm = both("pupil", "diameter")
    place_xs, place_ys = both("user_position", "x"), both("user_position", "y")
    return Reading(
        device_s=int(row["device_time_stamp"]) / 1e6,
        host_s=int(row["system_time_stamp"]) / 1e6 + offset_s,
        x=mean_of_eyes(*xs),
        y=mean_of_eyes(*ys),
        left_x=xs[0],
        left_y=ys[0],
        right_x=xs[1],
        right_y=ys[1],
        left_pupil_mm=pupils_mm[0],
        right_pupil_mm=pupils_mm[1],
        eye_distance_mm=mean_of_eyes(*both("gaze_origin", "in_user_coordinates_z")),
        # Tobii counts from the participant's right, as its camera sees them.
        left_place_x=1 - place_xs[0],
        left_place_y=place_ys[0],
        right_place_x=1 - place_xs[1],
        right_place_y=place_ys[1],
        fields={
            name: str(int(value) if value.dtype.kind == "b" else value)
            for name, value in row.items()
        },
    )
