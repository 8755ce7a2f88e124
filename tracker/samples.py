"""What flows from a device to the experiment. A missing number is NaN, never zero."""

import struct
from collections.abc import Mapping
from math import isnan, nan
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

NO_COUNTER = -1
BY_DEVICE_CLOCK, BY_HOST_STAMP, BY_ARRIVAL = range(3)
_NOTHING: Mapping[str, Any] = MappingProxyType({})


class Reading(NamedTuple):
    """A sample as a driver gives it: on the device's clock, in fractions of the screen."""

    device_s: float = nan
    counter: int = NO_COUNTER
    x: float = nan
    y: float = nan
    left_x: float = nan
    left_y: float = nan
    right_x: float = nan
    right_y: float = nan
    left_pupil_mm: float = nan
    right_pupil_mm: float = nan
    left_pupil_au: float = nan
    right_pupil_au: float = nan
    eye_distance_mm: float = nan
    device_fixation: float = nan
    fields: Mapping[str, str] = _NOTHING
    """Everything that the device sent, under its own names."""
    left_place_x: float = nan
    """Where the eye is in the tracker's view, in fractions from the top left, as the participant
    would see it in a mirror."""
    left_place_y: float = nan
    right_place_x: float = nan
    right_place_y: float = nan
    host_s: float = nan
    """The sample's time, if the device gives it on this computer's `time.perf_counter`."""


class Sample(NamedTuple):
    """A sample on the `time.perf_counter` clock, in pixels from the top left."""

    t_s: float
    counter: int
    """The device's own, unchanged; -1 if it has none."""
    x_px: float
    y_px: float
    left_x_px: float
    left_y_px: float
    right_x_px: float
    right_y_px: float
    left_pupil_mm: float
    right_pupil_mm: float
    left_pupil_au: float
    """Pupil size in the device's arbitrary units."""
    right_pupil_au: float
    eye_distance_mm: float
    device_fixation: float
    """The number of the fixation that the device's own detector puts this sample in."""
    device_s: float
    arrival_s: float
    clock_run: int
    """Goes up whenever the device's clock had to be aligned afresh."""
    left_place_x: float = nan
    """Where the eye is in the tracker's view, as in `Reading`."""
    left_place_y: float = nan
    right_place_x: float = nan
    right_place_y: float = nan
    timed_by: int = BY_DEVICE_CLOCK
    """What `t_s` rests on. It is the same throughout a `clock_run`."""

    @property
    def valid(self) -> bool:
        return not isnan(self.x_px)


SAMPLE_TYPES = {name: "q" if kind is int else "d" for name, kind in Sample.__annotations__.items()}
SAMPLE_STRUCT = struct.Struct("<" + "".join(SAMPLE_TYPES.values()))

NoticeKind = Literal[
    "connected",
    "device",
    "lost",
    "back",
    "clock_jump",
    "malformed",
    "marker",
    "calibration_point",
    "calibration_done",
    "examined",
    "warning",
    "failed",
    "closed",
]


class Notice(NamedTuple):
    """Anything that happens in acquisition, other than a sample."""

    kind: NoticeKind
    details: dict[str, Any]
    t_s: float = nan
