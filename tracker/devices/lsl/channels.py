"""Turns an LSL stream's samples into readings, whether they come live or from an XDF file."""

import re
from collections.abc import Callable, Mapping, Sequence
from math import isfinite, isnan, nan
from types import MappingProxyType

from tracker.devices.lsl.layouts import EYES, Channel, Layout, Stream, find_layout
from tracker.errors import TrackerError, suggest
from tracker.samples import NO_COUNTER, Reading
from tracker.screen import Point, Screen

__all__ = ["Channel", "Stream", "check_options", "map_channels", "repeat_detector"]

Values = Sequence[float]

_GAZE_ROLES = [eye + axis for eye in EYES for axis in "xy"]
_ROLES = [*_GAZE_ROLES, *(eye + "valid" for eye in EYES), "left_pupil", "right_pupil", "counter"]
_CHOICES = {
    "unit": ("pixels", "fraction"),
    "origin": ("top", "bottom"),
    "pupil_unit": ("mm", "au"),
}
_FORMS = {
    "size": (r"[1-9]\d{0,5}x[1-9]\d{0,5}", "a size in pixels, such as 1920x1080"),
    "min_confidence": (r"\d*\.?\d+", "a number, such as 0.6"),
}
_UNITS = {
    **dict.fromkeys(("pixels", "pixel", "px"), "pixels"),
    **dict.fromkeys(("normalized", "normalised", "fraction", "screencoords"), "fraction"),
}
_MILLIMETRES = ("mm", "millimeters", "millimetres")
_NO_OPTIONS: Mapping[str, str] = MappingProxyType({})


def map_channels(
    stream: Stream, screen: Screen, options: Mapping[str, str] = _NO_OPTIONS
) -> Callable[[Values, float], Reading]:
    """A function of a sample's values and time. Raises if the stream has no gaze on a screen."""
    check_options(options)
    layout = _with_options(find_layout(stream), stream, options)
    gaze, left, right = (_gaze_reader(eye, layout, stream, screen, options) for eye in EYES)
    left_pupil, right_pupil = (_pupil_reader(eye, layout, stream) for eye in EYES[1:])
    roles = layout.roles
    names = _field_names(stream)

    def to_reading(values: Values, timestamp_s: float) -> Reading:
        (left_x, left_y), (right_x, right_y) = left(values), right(values)
        x, y = gaze(values) if "x" in roles else (_mean(left_x, right_x), _mean(left_y, right_y))
        (left_mm, left_au), (right_mm, right_au) = left_pupil(values), right_pupil(values)
        counter = values[roles["counter"]] if "counter" in roles else nan
        fixating = "fixation" in roles and values[roles.get("fixation_valid", roles["fixation"])]
        return Reading(
            timestamp_s,
            int(counter) if abs(counter) < 1 << 63 else NO_COUNTER,
            *(x, y, left_x, left_y, right_x, right_y),
            *(left_mm, right_mm, left_au, right_au),
            device_fixation=float(values[roles["fixation"]]) if fixating else nan,
            fields=dict(zip(names, map(str, values), strict=False)),
        )

    return to_reading


def repeat_detector(stream: Stream) -> Callable[[Values], bool]:
    """A function to call on each sample in turn: is it one that a polling app has sent before?"""
    count = find_layout(stream).polled_channels
    previous: list[float] = []

    def is_repeat(values: Values) -> bool:
        nonlocal previous
        before, previous = previous, list(values[:count])
        return count > 0 and previous == before

    return is_repeat


def check_options(options: Mapping[str, str]) -> None:
    known = [*_ROLES, *_CHOICES, *_FORMS]
    for name, value in options.items():
        if name not in known:
            raise TrackerError(f"'{name}' is not an LSL option; {suggest(name, known)}")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise TrackerError(
                f"The LSL option {name} cannot be '{value}'; {suggest(value, _CHOICES[name])}"
            )
        if name in _FORMS and not re.fullmatch(_FORMS[name][0], value):
            raise TrackerError(f"The LSL option {name} must be {_FORMS[name][1]}, not '{value}'.")
    for eye in EYES:
        if (eye + "x" in options) != (eye + "y" in options):
            raise TrackerError(f"The LSL options {eye}x and {eye}y go together; give both.")


def _with_options(layout: Layout, stream: Stream, options: Mapping[str, str]) -> Layout:
    """Gaze that is mapped by hand replaces all the gaze that was found."""
    by_hand = {role: _index(options[role], stream) for role in _ROLES if role in options}
    roles = dict(layout.roles)
    if any(role in by_hand for role in _GAZE_ROLES):
        found = {roles.pop(role) for role in _GAZE_ROLES if role in roles}
        if not all(by_hand[role] in found for role in _GAZE_ROLES if role in by_hand):
            layout = layout._replace(unit="")  # a preset knows only its own channels' unit
    roles |= by_hand
    halves = [eye for eye in EYES if (eye + "x" in roles) != (eye + "y" in roles)]
    if halves or not any(role in roles for role in _GAZE_ROLES):
        raise TrackerError(
            f"The LSL stream '{stream.name}' has no channels that are clearly screen coordinates "
            f"({_listing(stream)}); if two of them are, name them with ?x=...&y=...&unit=..."
        )
    return layout._replace(
        roles=roles,
        unit=options.get("unit", layout.unit),
        pupil_unit=options.get("pupil_unit", layout.pupil_unit),
        origin=options.get("origin", layout.origin),
    )


def _index(label_or_number: str, stream: Stream) -> int:
    found = [i for i, channel in enumerate(stream.channels) if channel.label == label_or_number]
    if len(found) == 1:
        return found[0]
    if label_or_number in map(str, range(len(stream.channels))):
        return int(label_or_number)
    raise TrackerError(
        f"The LSL stream '{stream.name}' has {'more than one' if found else 'no'} channel "
        f"'{label_or_number}' ({_listing(stream)}); give a label or a number from this list."
    )


def _gaze_reader(
    eye: str, layout: Layout, stream: Stream, screen: Screen, options: Mapping[str, str]
) -> Callable[[Values], Point]:
    roles = layout.roles
    if eye + "x" not in roles:
        return lambda values: (nan, nan)
    x_index, y_index = roles[eye + "x"], roles[eye + "y"]
    size_px = options.get("size", f"{screen.width_px}x{screen.height_px}").split("x")
    width, height = (
        float(extent_px) if _unit(index, layout, stream, options) == "pixels" else 1.0
        for index, extent_px in zip((x_index, y_index), size_px, strict=True)
    )
    # Without a flag of its own an eye shares the stream's, and combined gaze needs either eye's.
    shared = ("valid",) if eye else ("left_valid", "right_valid")
    flag_roles = (eye + "valid",) if eye + "valid" in roles else shared
    flags = [roles[role] for role in flag_roles if role in roles]
    least = float(options.get("min_confidence", 0))
    upwards = layout.origin == "bottom"

    def read(values: Values) -> Point:
        x, y = float(values[x_index]), float(values[y_index])
        trusted = not flags or any(values[flag] > 0 and values[flag] >= least for flag in flags)
        if not trusted or not isfinite(x + y) or layout.is_missing(x, y):
            return nan, nan
        return x / width, 1 - y / height if upwards else y / height

    return read


def _unit(index: int, layout: Layout, stream: Stream, options: Mapping[str, str]) -> str:
    stated = stream.channels[index].unit
    unit = layout.unit or _UNITS.get(stated.lower()) or ("pixels" if "size" in options else "")
    if not unit:
        raise TrackerError(
            f"The LSL stream '{stream.name}' gives {f'{stated!r} as the' if stated else 'no'} unit "
            f"for its gaze ({_listing(stream)}); if that is on the screen, add the option "
            "unit=pixels or unit=fraction."
        )
    return unit


def _pupil_reader(eye: str, layout: Layout, stream: Stream) -> Callable[[Values], Point]:
    """Reads the size in millimetres and in arbitrary units, of which one at most is known."""
    index, flag = layout.roles.get(eye + "pupil"), layout.roles.get(eye + "pupil_valid")
    if index is None:
        return lambda values: (nan, nan)
    in_mm = (layout.pupil_unit or stream.channels[index].unit.lower()) in _MILLIMETRES

    def read(values: Values) -> Point:
        size = float(values[index])
        if not (isfinite(size) and size > 0 and (flag is None or values[flag] > 0)):
            return nan, nan
        return (size, nan) if in_mm else (nan, size)

    return read


def _field_names(stream: Stream) -> list[str]:
    labels = [channel.label for channel in stream.channels]
    return [
        label if label and labels.count(label) == 1 else f"{label or 'channel'}#{index}"
        for index, label in enumerate(labels)
    ]


def _listing(stream: Stream) -> str:
    return "its channels are " + ", ".join(
        " ".join(f"{index} {channel.label or channel.type or 'unlabelled'}".split())
        for index, channel in enumerate(stream.channels)
    )


def _mean(left: float, right: float) -> float:
    return right if isnan(left) else left if isnan(right) else (left + right) / 2
