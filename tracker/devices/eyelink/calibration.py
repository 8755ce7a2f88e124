"""Runs an EyeLink's calibration by remote control, while another process draws its targets."""

import math
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

from tracker.devices.vendor_library import Steps, calibration_done, until
from tracker.samples import Notice
from tracker.screen import Point, Screen

MODE_CHANGE_S = 2.0
_PACING_MS = 1000
_FIRST_TARGET_S = 1.0
_LATE_RESULT_S = 0.5
_KEY_TRIES = 3
_NO_RESULT_YET = 1000
_GOOD, _POOR, _ABORTED = 0, 1, 27
_OUTCOMES = {
    _GOOD: ("good", None),
    _POOR: ("poor", "the EyeLink rates it as poor"),
    _ABORTED: ("aborted", "it was stopped on the Host PC"),
}
_FAILED = ("failed", "the EyeLink rates it as failed, and keeps its earlier calibration")


class Calibration:
    """pylink's `doTrackerSetup` would block, and wait for keys from a window."""

    def __init__(self, pylink: Any, link: Any, screen: Screen) -> None:
        self._pylink, self._link, self._screen = pylink, link, screen

    def run(self, targets: Sequence[Point], cancelled: Callable[[], bool]) -> Steps[Notice]:
        """From offline mode. A target lasts until the eye is steady or the operator accepts it."""
        if not (yield from self.start(targets)):
            return calibration_done({}, "the Host PC would not start calibrating")
        code = yield from self._follow(cancelled)
        outcome, failed = _OUTCOMES.get(code, _FAILED)
        message = "" if code == _ABORTED else self._link.getCalibrationMessage()
        yield from self.end(accept=code in (_GOOD, _POOR))
        result = {"outcome": outcome, "code": code, "message": message, "type": f"HV{len(targets)}"}
        return calibration_done(result, failed)

    def start(self, targets: Sequence[Point]) -> Steps[bool]:
        link, count = self._link, len(targets)
        targets_px = map(self._screen.to_px, targets)
        for command in (
            f"calibration_type = HV{count}",
            "generate_default_targets = NO",
            f"calibration_samples = {count + 1}",  # one target is shown twice
            "calibration_sequence = " + ",".join(map(str, range(count + 1))),
            "calibration_targets = " + " ".join(f"{x:.0f},{y:.0f}" for x, y in targets_px),
            "enable_automatic_calibration = YES",
            f"automatic_calibration_pacing = {_PACING_MS}",
        ):
            if link.sendCommand(command):
                return False
        link.startSetup()
        link.waitForModeReady(round(MODE_CHANGE_S * 1000))
        link.getCalibrationResult()  # an earlier one may be waiting
        for _ in range(_KEY_TRIES):
            self._press(ord("c"))
            if (yield from until(self._under_way, MODE_CHANGE_S)):
                return True
        return False

    def target_px(self) -> Point | None:
        """pylink's help and the C library's disagree on the flag for visible, so it is unused."""
        _, x_px, y_px = self._link.getTargetPositionAndState()
        shown = 0 < x_px < self._screen.width_px and 0 < y_px < self._screen.height_px
        return (x_px, y_px) if shown else None

    def end(self, accept: bool) -> Steps[None]:
        """Going offline before the Host PC has taken the key would lose the calibration."""
        if self._under_way():
            self._press(self._pylink.ENTER_KEY if accept else self._pylink.ESC_KEY)
            yield from until(lambda: not self._under_way(), MODE_CHANGE_S)

    def _follow(self, cancelled: Callable[[], bool]) -> Steps[int]:
        shown_px = accepted_px = None
        paced, accept_at_s, under_way_s = False, math.inf, perf_counter()
        while not cancelled():
            if (code := int(self._link.getCalibrationResult())) != _NO_RESULT_YET:
                return code
            if self._under_way():
                under_way_s = perf_counter()
            elif perf_counter() - under_way_s > _LATE_RESULT_S:
                break
            if (target_px := self.target_px()) and target_px != shown_px:
                shown_px, accept_at_s = target_px, perf_counter() + _FIRST_TARGET_S
                paced |= accepted_px is not None
                x, y = target_px[0] / self._screen.width_px, target_px[1] / self._screen.height_px
                yield Notice("calibration_point", {"x": x, "y": y})
            elif not paced and perf_counter() > accept_at_s:
                # Automatic pacing only takes over once the first fixation has been accepted.
                accepted_px, accept_at_s = shown_px, perf_counter() + _FIRST_TARGET_S
                self._link.acceptTrigger()
            else:
                yield None
        return _ABORTED

    def _under_way(self) -> bool:
        return bool(self._link.getCurrentMode() & self._pylink.IN_TARGET_MODE)

    def _press(self, key: int) -> None:
        for state in (self._pylink.KB_PRESS, self._pylink.KB_RELEASE):
            self._link.sendKeybutton(key, 0, state)


def host_targets(points: Sequence[Point], remote: bool) -> list[Point]:
    """The pattern that the Host PC's model needs, in its order, over the area of these points.

    Five points have to form a cross, and SR Research says not to use nine in remote mode.
    """
    xs, ys = zip(*points, strict=True)
    left, right, top, bottom = min(xs), max(xs), min(ys), max(ys)
    x, y = (left + right) / 2, (top + bottom) / 2
    cross = [(x, y), (x, top), (x, bottom), (left, y), (right, y)]
    if len(points) < 9:
        return cross
    corners = [(left, top), (right, top), (left, bottom), (right, bottom)]
    inner = [((x + corner_x) / 2, (y + corner_y) / 2) for corner_x, corner_y in corners]
    return [*cross, *corners, *(inner if remote else [])]
