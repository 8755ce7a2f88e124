"""The pauses that hold the next page back: the operator's, the window's and the tracker's."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from experiment.screens.common import message
from experiment.screens.view import SKIP_PAGE, View
from experiment.session.stage import Stage

_UNATTENDED_WAIT_S = 15.0


class _Fault(NamedTuple):
    reason: str
    lasts: Callable[[], bool]
    view: View
    until: str
    waiver: str
    """What the log calls going on in spite of it."""


class Holds:
    def __init__(self, stage: Stage) -> None:
        self._stage, texts = stage, stage.style.texts
        self._faults = (
            _Fault(
                "hidden",
                lambda: stage.display.hidden,
                message(stage.style, "hidden", texts.lost_title, texts.hidden),
                "the participant's window is wholly on show",
                "go_on_hidden",
            ),
            _Fault(
                "tracker lost",
                lambda: stage.gaze_watch.silent,
                message(stage.style, "lost", texts.lost_title, texts.lost),
                "the tracker is back",
                "go_on_without_gaze",
            ),
        )
        self._waived: set[str] = set()

    @property
    def needed(self) -> bool:
        return self._stage.pause_wanted or self._fault() is not None

    def wait(self) -> None:
        self._stage.insist(self._wait_for_operator)
        # Calibrating is what starts some trackers again.
        while not self._stage.recalibration_wanted and (fault := self._fault()):
            self._stage.insist(partial(self._wait_out, fault))

    def _fault(self) -> _Fault | None:
        """A waiver ends with its fault, so the next one pauses the session again."""
        lasting = [fault for fault in self._faults if fault.lasts()]
        self._waived &= {fault.reason for fault in lasting}
        return next((fault for fault in lasting if fault.reason not in self._waived), None)

    def _wait_for_operator(self) -> None:
        stage, texts = self._stage, self._stage.style.texts
        if not stage.pause_wanted:
            return
        stage.terminal.say("Paused; F4 goes on.")
        stage.log("pause", reason="operator")
        stage.show(message(stage.style, "paused", texts.paused_title, texts.paused))
        for _ in stage.frames():
            if not stage.pause_wanted or stage.recalibration_wanted:
                return

    def _wait_out(self, fault: _Fault) -> None:
        stage = self._stage
        stage.terminal.say(f"Paused until {fault.until}; F2 goes on regardless.")
        stage.log("pause", reason=fault.reason)
        onset_s = stage.show(fault.view)
        for frame in stage.frames():
            if not fault.lasts():
                stage.terminal.say("The pause is over.")
                return
            if stage.recalibration_wanted:
                return
            gave_up = stage.unattended and frame.t_s - onset_s > _UNATTENDED_WAIT_S
            if gave_up or SKIP_PAGE in frame.inputs:
                stage.log("operator", action=fault.waiver)
                self._waived.add(fault.reason)
                return
