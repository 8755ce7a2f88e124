"""Which channel of an LSL stream holds what: for known apps, and from any stream's metadata."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

EYES = ("", "left_", "right_")
"""What a role's name starts with; nothing for the combined gaze."""
EYELINK_MISSING = -32768


class Channel(NamedTuple):
    """Whatever the stream leaves out is an empty string."""

    label: str = ""
    type: str = ""
    eye: str = ""
    unit: str = ""
    coordinate_system: str = ""


class Stream(NamedTuple):
    name: str
    type: str
    source_id: str
    channels: Sequence[Channel]


class Layout(NamedTuple):
    roles: Mapping[str, int]
    """Channel numbers, under names such as `x`, `left_y` and `right_valid`."""
    unit: str = ""
    """Overrules the metadata, as does `pupil_unit`."""
    pupil_unit: str = ""
    origin: str = "top"
    is_missing: Callable[[float, float], bool] = lambda x, y: False
    polled_channels: int = 0
    """For an app that polls: a sample is a repeat if this many leading channels are unchanged."""


def find_layout(stream: Stream) -> Layout:
    for preset in (_gazepoint, _eyelink, _titta, _tobii_pro, _pupil_labs):
        if layout := preset(stream):
            return layout
    return Layout(_from_metadata(stream.channels))


def _numbered(*roles: str) -> dict[str, int]:
    return {role: index for index, role in enumerate(roles)}


def _labels(stream: Stream) -> list[str]:
    return [channel.label for channel in stream.channels]


def _gazepoint(stream: Stream) -> Layout | None:
    def is_mangled(x: float, y: float) -> bool:
        # The script turns -0.12345 into 12345.
        return any(value >= 2 and value % 1 == 0 for value in (x, y))

    labels = _labels(stream)
    if stream.name == "GazepointEyeTracker" and labels == [""] * 6:
        labels = ["FPOGX", "FPOGY", "FPOGS", "FPOGD", "FPOGID", "FPOGV"]
    best = "BPOG" if "BPOGX" in labels else "FPOG"
    names = {"counter": "CNT", "fixation": "FPOGID", "fixation_valid": "FPOGV"}
    for eye, group in zip(EYES, (best, "LPOG", "RPOG"), strict=True):
        names |= {eye + "x": group + "X", eye + "y": group + "Y", eye + "valid": group + "V"}
    for eye, name in (("left_", "LPMM"), ("right_", "RPMM")):
        names |= {eye + "pupil": name, eye + "pupil_valid": name + "V"}
    roles = {role: labels.index(name) for role, name in names.items() if name in labels}
    if not any(eye + "x" in roles for eye in EYES):
        return None
    return Layout(roles, "fraction", "mm", is_missing=is_mangled)


def _eyelink(stream: Stream) -> Layout | None:
    def is_untracked(x: float, y: float) -> bool:
        return x == y == 0 or EYELINK_MISSING in (x, y)

    labels = _labels(stream)
    labelled = labels[:4] == ["leftEyeX", "leftEyeY", "rightEyeX", "rightEyeY"]
    if len(labels) != 10 or not (labelled or (stream.name == "EyeLink" and not any(labels))):
        return None
    roles = _numbered("left_x", "left_y", "right_x", "right_y", "left_pupil", "right_pupil")
    # The tracker's time is not enough to tell a repeat by: at 2000 Hz each one comes twice.
    return Layout(roles, "pixels", "au", is_missing=is_untracked, polled_channels=9)


def _titta(stream: Stream) -> Layout | None:
    if not stream.source_id.startswith("TittaLSL:Tobii_") or len(stream.channels) != 37:
        return None
    within_eye = {"x": 0, "y": 1, "valid": 5, "pupil": 7, "pupil_valid": 8}
    roles = {
        eye + role: first + index
        for eye, first in (("left_", 0), ("right_", 18))
        for role, index in within_eye.items()
    }
    return Layout(roles, "fraction", "mm")


def _tobii_pro(stream: Stream) -> Layout | None:
    roles = _numbered("left_x", "left_y", "left_pupil", "right_x", "right_y", "right_pupil")
    if _labels(stream) != list(roles) or stream.channels[0].unit != "screencoords":
        return None
    return Layout(roles, "fraction", "mm")


def _pupil_labs(stream: Stream) -> Layout | None:
    """Their positions are typed ScreenX and ScreenY, but lie in the scene camera's picture."""
    name = stream.name.lower()
    if name.startswith("pupil_capture") or "norm_pos_x" in _labels(stream):
        return Layout({}, origin="bottom")
    if name.startswith("pupil_labs") or name.endswith("neon gaze"):
        return Layout({})
    return None


_TYPES = {
    "screenx": "x",
    "screeny": "y",
    "confidence": "valid",
    "diameter": "pupil",
    "framenumber": "counter",
}
_SPATIAL_TYPE = re.compile(r"(direction|position|intersection|head|pupil|reflex|diameter)[xyz]")
_LABELS = {
    **{axis: axis for axis in "xyz"},
    **dict.fromkeys(("valid", "validity", "confidence"), "valid"),
    **dict.fromkeys(("pupil", "pupil diameter", "pupil size", "pupil area", "diameter"), "pupil"),
    **dict.fromkeys(("counter", "frame", "frame number"), "counter"),
}
_SIDES = {"left": "left_", "l": "left_", "right": "right_", "r": "right_"}
_FILLERS = {"gaze", "eye", "screen", "point", "pos", "px", "both", "combined"}


def _from_metadata(channels: Sequence[Channel]) -> dict[str, int]:
    """Types outrank labels. A role that two channels claim equally goes to neither."""
    typed: dict[str, list[int]] = {}
    labelled: dict[str, list[int]] = {}
    for index, channel in enumerate(channels):
        words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", channel.label)]
        sides = (_SIDES[word] for word in (channel.eye.lower(), *words) if word in _SIDES)
        eye = next(sides, "")
        plain = " ".join(word for word in words if word not in _FILLERS and word not in _SIDES)
        kind = channel.type.lower()
        role, claims = (_TYPES[kind], typed) if kind in _TYPES else (_LABELS.get(plain), labelled)
        off_screen = channel.coordinate_system.lower().startswith(("world", "camera", "scene"))
        if role and not _SPATIAL_TYPE.fullmatch(kind) and not (off_screen and role in ("x", "y")):
            claims.setdefault(role if role == "counter" else eye + role, []).append(index)
    for eye in EYES:
        if labelled.pop(eye + "z", None):  # with a third axis it is a ray or a point in space
            labelled.pop(eye + "x", None)
            labelled.pop(eye + "y", None)
    return {role: found[0] for role, found in (labelled | typed).items() if len(found) == 1}
