"""Runs an EyeLink's calibration by remote control, while another process draws its targets."""

import math
from collections.abc import Sequence
from time import perf_counter
from typing import Any

from tracker.samples import Notice
from tracker.screen import Point, Screen

_PACING_MS = 1000
_FIRST_TARGET_S = 1.0
_MODE_CHANGE_MS = 500
_NO_RESULT_YET = 1000
_OUTCOMES = {0: "good", 1: "poor", 27: "aborted"}


class Calibration:
    """pylink's `doTrackerSetup` would block, and wait for keys from a window."""

    def __init__(self, pylink: Any, link: Any, screen: Screen, points: Sequence[Point]) -> None:
        self.done = False
        self._pylink, self._link, self._screen = pylink, link, screen
        self._target_px: Point | None = None
        self._targets_shown = 0
        self._accept_at_s = math.inf
        targets_px = [screen.to_px(point) for point in _in_host_order(points)]
        count = len(targets_px)
        link.stopRecording()
        link.setOfflineMode()
        for command in (
            f"calibration_type = HV{count}",
            "generate_default_targets = NO",
            f"calibration_samples = {count + 1}",  # one target is shown twice
            "calibration_sequence = " + ",".join(map(str, range(count + 1))),
            "calibration_targets = " + " ".join(f"{x:.0f},{y:.0f}" for x, y in targets_px),
            "enable_automatic_calibration = YES",
            f"automatic_calibration_pacing = {_PACING_MS}",
        ):
            link.sendCommand(command)
        link.startSetup()
        link.waitForModeReady(_MODE_CHANGE_MS)
        link.getCalibrationResult()  # an earlier one may be waiting
        self._press(ord("c"))

    def poll(self) -> list[Notice]:
        link = self._link
        if self._targets_shown and (code := link.getCalibrationResult()) != _NO_RESULT_YET:
            return self._conclude(code)
        visible, x_px, y_px = link.getTargetPositionAndState()
        if not visible or not link.getCurrentMode() & self._pylink.IN_TARGET_MODE:
            return []
        if (x_px, y_px) != self._target_px:
            self._target_px = x_px, y_px
            self._targets_shown += 1
            self._accept_at_s = perf_counter() + _FIRST_TARGET_S
            point = {"x": x_px / self._screen.width_px, "y": y_px / self._screen.height_px}
            return [Notice("calibration_point", point)]
        # Automatic pacing only takes over once the first fixation has been accepted.
        if self._targets_shown == 1 and perf_counter() > self._accept_at_s:
            self._accept_at_s = perf_counter() + _FIRST_TARGET_S
            link.acceptTrigger()
        return []

    def abort(self) -> None:
        self._press(self._pylink.ESC_KEY)

    def _conclude(self, code: int) -> list[Notice]:
        self.done = True
        outcome = _OUTCOMES.get(code, "failed")
        result = {"outcome": outcome, "code": code, "message": self._link.getCalibrationMessage()}
        self._press(self._pylink.ENTER_KEY if outcome in ("good", "poor") else self._pylink.ESC_KEY)
        warning = Notice("warning", {"message": f"The EyeLink rates its calibration as {outcome}."})
        return [*([warning] if code else []), Notice("calibration_done", {"result": result})]

    def _press(self, key: int) -> None:
        for state in (self._pylink.KB_PRESS, self._pylink.KB_RELEASE):
            self._link.sendKeybutton(key, 0, state)


def _in_host_order(points: Sequence[Point]) -> list[Point]:
    """Centre, top, bottom, left and right, then the corners.

    The Host PC's five-point model needs that cross, so fewer than nine points only set its size.
    """
    xs, ys = zip(*points, strict=True)
    left, right, top, bottom = min(xs), max(xs), min(ys), max(ys)
    x, y = (left + right) / 2, (top + bottom) / 2
    cross = [(x, y), (x, top), (x, bottom), (left, y), (right, y)]
    if len(points) < 9:
        return cross
    places = [*cross, (left, top), (right, top), (left, bottom), (right, bottom)]
    return [min(points, key=lambda point: math.dist(point, place)) for place in places]
