"""Reads the Host PC's settings, and tries what the driver assumes of it."""

import math
import re
from collections.abc import Iterator
from typing import Any

from tracker.devices.base import Answer
from tracker.devices.eyelink.calibration import MODE_CHANGE_S, Calibration, host_targets
from tracker.devices.vendor_library import compare_size, complete, until
from tracker.screen import Screen
from tracker.validation import CALIBRATION_POINTS

_REPLY_S = 0.5


def pixel_corners(screen: Screen) -> str:
    return f"0 0 {screen.width_px - 1} {screen.height_px - 1}"


def read_numbers(link: Any, name: str) -> list[float]:
    """A setting's numbers. There are none if the Host PC is too old to answer."""
    link.readRequest(name)
    reply = complete(until(link.readReply, _REPLY_S)) or ""
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", reply)]


def compare_display(link: Any, screen: Screen) -> Answer:
    match read_numbers(link, "screen_phys_coords"):
        case [left, top, right, bottom]:
            return compare_size(screen, abs(right - left), abs(top - bottom))
    return Answer("The Host PC says what size its display is", None, "no answer")


def examine_offline(pylink: Any, link: Any, screen: Screen) -> Iterator[Answer]:
    """It begins a calibration and gives it up, which leaves the one in force as it is."""
    corners = " ".join(f"{number:g}" for number in read_numbers(link, "screen_pixel_coords"))
    holds = corners == pixel_corners(screen) if corners else None
    yield Answer("The Host PC uses this screen's pixels", holds, corners or "no answer")
    yield compare_display(link, screen)
    calibration = Calibration(pylink, link, screen)
    targets = host_targets(CALIBRATION_POINTS[5], remote=False)
    started = complete(calibration.start(targets))
    first_px = complete(until(calibration.target_px, MODE_CHANGE_S)) if started else None
    flag = link.getTargetPositionAndState()[0]
    complete(calibration.end(accept=False))
    yield Answer("A calibration can be started from this computer", started)
    yield Answer(
        "Its first target is where gazelab put it",
        bool(first_px and math.dist(first_px, screen.to_px(targets[0])) < 2) if started else None,
        f"at {first_px}, with the flag {flag}",
    )
