"""Runs a Tobii's calibration, while another process draws its targets."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

from tracker.devices.vendor_library import Steps, calibration_done, until
from tracker.samples import Notice
from tracker.screen import Point

ANSWER_TIMEOUT_S = 15.0
_SETTLE_S = 1.0  # Titta's default; it allows no less than 0.8
_TRIES = 2
_EYES = ("left", "right")

Result = dict[str, Any]


class Calibrator:
    """TittaPy works through its calibration calls on a thread, and queues each one's result."""

    def __init__(self, tracker: Any, kept: list[int] | None) -> None:
        self.kept = kept
        """The calibration in force, if it is ours. A tracker forgets it when it loses power."""
        self.busy = False
        """While it is, leaving calibration mode or freeing the tracker would block."""
        self._tracker = tracker

    def calibrate(self, points: Sequence[Point], cancelled: Callable[[], bool]) -> Steps[None]:
        done = None
        if refusal := (yield from self.enter()):
            done = calibration_done({}, f"the Tobii would not start calibrating ({refusal})")
        else:
            for point in points:
                yield from self._collect(point, cancelled)
            if not cancelled():
                done = yield from self._compute(points)
        self.leave()
        if not cancelled():
            yield done

    def restore(self) -> Steps[str | None]:
        """Put the kept calibration back. Returns why that failed, if it did."""
        if not (problem := (yield from self.enter())):
            self._tracker.calibration_apply_data(self.kept)
            problem = _problem((yield from self._result("apply_calibration_data")))
        self.leave()
        return problem

    def enter(self) -> Steps[str | None]:
        """Returns why the tracker refuses, if it does. `leave` has to follow either way."""
        self._tracker.leave_calibration_mode(True)  # a program that crashed may have left it on
        self._tracker.enter_calibration_mode(False)
        return _problem((yield from self._result("enter")))

    def leave(self) -> None:
        self._tracker.leave_calibration_mode(False)

    def _collect(self, point: Point, cancelled: Callable[[], bool]) -> Steps[None]:
        for _ in range(_TRIES):
            if cancelled():
                return
            yield Notice("calibration_point", {"x": point[0], "y": point[1]})
            if (yield from until(cancelled, _SETTLE_S)):
                return
            self._tracker.calibration_collect_data(list(point))
            if not _problem((yield from self._result("collect_data"))):
                return

    def _compute(self, points: Sequence[Point]) -> Steps[Notice]:
        self._tracker.calibration_compute_and_apply()
        answer = yield from self._result("compute")
        result = answer.get("calibration_result")
        if _problem(answer) or not result or result["status"].name == "failure":
            why = "the Tobii got too little gaze to calibrate, and keeps its earlier calibration"
            return calibration_done({"status": "failure", "message": answer["status_string"]}, why)
        self._tracker.calibration_get_data()
        self.kept = (yield from self._result("get_calibration_data")).get("calibration_data")
        status = result["status"].name
        used = {eye: sum(_is_used(result, point, eye) for point in points) for eye in _EYES}
        if one_eye := re.fullmatch("success_(left|right)_eye", status):
            failed = f"the Tobii could calibrate only the {one_eye[1]} eye"
        elif min(used.values()) < len(points):
            failed = (
                f"the Tobii could use {used['left']} of the {len(points)} points for the left eye, "
                f"and {used['right']} for the right"
            )
        else:
            failed = None
        counts = {f"{eye}_points": count for eye, count in used.items()}
        return calibration_done({"status": status, "points": len(points), **counts}, failed)

    def _result(self, action: str) -> Steps[Result]:
        def arrived() -> Result | None:
            while result := self._tracker.calibration_retrieve_result():
                if result["work_item"]["action"].name == action:  # each `leave` queues one too
                    return dict(result)
            return None

        self.busy = True
        if not (result := (yield from until(arrived, ANSWER_TIMEOUT_S))):
            raise TimeoutError("the Tobii stopped answering during its calibration")
        self.busy = False
        return result


def _problem(result: Result) -> str | None:
    """The explanation in a status such as `Tobii SDK code: 204: NAME (Operation failed)`."""
    if not result["status"]:
        return None
    return str(result["status_string"]).rpartition("(")[2].rstrip(")").lower()


def _is_used(result: Result, point: Point, eye: str) -> bool:
    return any(
        validity.name == "valid_and_used"
        for told in result["points"]
        if math.dist(point, [told[f"position_on_display_area_{axis}"] for axis in "xy"]) < 0.001
        for validity in told[f"samples_{eye}_validity"]
    )
