"""What the experiment says to the acquisition process."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tracker.screen import Point, Screen


class Sharing(NamedTuple):
    """What other programs may see. By default, nothing."""

    publish: str | None = None
    """A port on loopback, or a whole ZeroMQ address."""
    lsl_markers: str | None = None
    """The name of an LSL marker stream."""


class Start(NamedTuple):
    address: str
    screen: Screen
    ring: str
    folder: Path | None
    sharing: Sharing


class Mark(NamedTuple):
    text: str
    t_s: float


class PageStart(NamedTuple):
    """For trackers that keep a file of their own, with trials and interest areas in it."""

    name: str
    t_s: float
    picture: str
    """The file's name in the recording's folder."""
    areas: Sequence[tuple[float, float, float, float, str]]
    """x_px, y_px, w_px, h_px and a label."""


class PageEnd(NamedTuple):
    name: str
    t_s: float
    variables: Mapping[str, object]


class Publish(NamedTuple):
    topic: str
    content: Mapping[str, object]


class Calibrate(NamedTuple):
    """Calibrate on these points, in fractions of the screen. No points: give up calibrating."""

    points: Sequence[Point]


class Look(NamedTuple):
    """One fixation of a simulated eye. Its duration includes the saccade that leads to it."""

    x_px: float
    y_px: float
    duration_s: float
    dilation_mm: float = 0.0
    """How far effort or interest widens the pupil, which follows within about a second."""


class Follow(NamedTuple):
    """Steers a simulated eye from `t_s` on."""

    looks: Sequence[Look]
    t_s: float


class Window(NamedTuple):
    """Where the experiment's window lies on the desktop."""

    left: int
    top: int
    width: int
    height: int


class WholeScreen(NamedTuple):
    """Where the window's monitor lies. It comes before a `Window` that may not fill it."""

    left: int
    top: int
    width: int
    height: int


class Examine(NamedTuple):
    """Try what gazelab assumes of the tracker, and answer with an `examined` notice."""


Command = Mark | PageStart | PageEnd | Publish | Calibrate | Follow | Window | WholeScreen | Examine
