"""The course of a session, from the welcome to the goodbye."""

import time
from collections.abc import Sequence
from functools import cache, partial

from experiment.scenarios.base import Ends, PlannedBlock, Trial
from experiment.screens.common import cross, message
from experiment.screens.view import SKIP_PAGE
from experiment.session.calibration import Calibrator
from experiment.session.drift import Drift, check_drift
from experiment.session.models import labels_to_skip
from experiment.session.pages import Pages
from experiment.session.plan import Plan
from experiment.session.questionnaire import ask_questionnaire
from experiment.session.stage import Escape
from experiment.session.stored import Session

_DRIFTS_BEFORE_REVALIDATION = 3
_UNATTENDED_WAIT_S = 15.0
_GOODBYE_S = 1.5


class Runner:
    def __init__(self, plan: Plan, pages: Pages, calibrate: bool) -> None:
        self._plan, self._pages, self._stage = plan, pages, pages.stage
        self._texts = plan.protocol.texts
        self._calibrates = calibrate
        self._calibrator = Calibrator(pages.stage, plan.protocol.calibration)
        self._cross = cache(partial(cross, pages.stage.style))
        self._drifts = 0
        self._carry_on_without_gaze = False

    def run(self) -> None:
        stage, texts = self._stage, self._texts
        stage.tell("welcome", texts.welcome_title, texts.welcome)
        if self._calibrates:
            self._calibrator.run(calibrate_first=True)
        rest_first = False
        for number, block in enumerate(self._plan.blocks, 1):
            if _is_done(block, self._pages.progress.ends[number]):
                continue
            if rest_first and self._plan.protocol.break_between_blocks:
                self._take_break()
            self._run_block(number, block)
            rest_first = True
        if self._plan.protocol.questionnaire:
            ask_questionnaire(stage, self._pages.progress.ratings)

    def say_goodbye(self) -> None:
        stage = self._stage
        end_s = _GOODBYE_S + stage.show(
            message(stage.style, "goodbye", self._texts.goodbye_title, self._texts.goodbye)
        )
        while stage.next_frame().t_s < end_s:
            pass

    def _run_block(self, number: int, block: PlannedBlock) -> None:
        stage, pages, texts, settings = self._stage, self._pages, self._texts, block.settings
        ends = pages.progress.ends[number]
        first = len(ends)
        skips = labels_to_skip(self._plan, block, Session(stage.folder.path).models)
        block.introduce(stage)
        while not _is_done(block, ends):
            index = len(ends)
            done = index - settings.practice_pages
            if index == 0 and done < 0:
                stage.tell("practice", texts.practice_title, texts.practice, texts.start)
            elif index and done == 0:
                stage.tell("begin", texts.begin_title, texts.begin, texts.start)
            elif (
                index > first
                and done > 0
                and settings.break_every
                and done % settings.break_every == 0
            ):
                self._take_break()
            trial = block.trial(index, pages)
            drift = self._lead_up_to(trial, skips)
            pages.context = {
                "scenario": settings.scenario,
                "block": number,
                "trial": index + 1,
                "practice": int(done < 0),
                "drift_deg": drift.error_deg,
            }
            if skips:
                pages.context["skips_labels"] = ";".join(skips)
            place = "practice" if done < 0 else block.progress(done + 1, ends)
            pages.title = f"{settings.scenario}, {place}"
            trial.run()

    def _lead_up_to(self, trial: Trial, skips: Sequence[str]) -> Drift:
        """Make sure of the tracker and show the cross, while a thread draws the page."""
        stage = self._stage
        drawing = stage.folder.painter.submit(self._draw, trial, skips)
        fixation = self._cross(trial.start_px)
        limit_deg = self._plan.protocol.calibration.max_drift_deg
        # An autopilot on a real tracker has no eyes to wait for.
        has_eyes = not (
            stage.unattended and stage.participant and not stage.participant.steers_eyes
        )
        while True:
            stage.insist(self._wait_for_operator)
            stage.insist(self._wait_for_tracker)
            if stage.recalibration_wanted:
                stage.log("operator", action="recalibrate")
                self._calibrator.run(calibrate_first=True)
                continue
            if trial.announce:
                trial.announce()
            try:
                drift = check_drift(stage, fixation, limit_deg, has_eyes and not stage.gaze.lost)
            except Escape:
                stage.offer_to_end()
                continue
            if stage.gaze.lost and not self._carry_on_without_gaze:
                continue
            self._drifts = 0 if drift.passed or not has_eyes else self._drifts + 1
            stage.log("drift_check", error_deg=drift.error_deg, passed=drift.passed)
            if not (
                self._revalidate_if_drifted() or stage.recalibration_wanted or stage.pause_wanted
            ):
                break
        drawing.result()
        for view in trial.views:
            stage.display.load(view)
        return drift

    def _draw(self, trial: Trial, skips: Sequence[str]) -> None:
        for view in trial.views if self._stage.display.visible else ():
            time.sleep(0.02)  # leaves the processor to the last page's labels
            view.prepare()
        if trial.views:
            self._pages.labelling.prepare(trial.views[0], trial.frame, skips)

    def _revalidate_if_drifted(self) -> bool:
        if self._drifts != _DRIFTS_BEFORE_REVALIDATION:
            return False
        self._stage.terminal.warn(f"gaze missed the cross {self._drifts} times in a row")
        if self._calibrates:
            self._calibrator.run(calibrate_first=False)
        return self._calibrates

    def _wait_for_operator(self) -> None:
        stage, texts = self._stage, self._texts
        if not stage.pause_wanted:
            return
        stage.terminal.say("Paused; F4 goes on.")
        stage.log("pause", reason="operator")
        stage.show(message(stage.style, "paused", texts.paused_title, texts.paused))
        for _ in stage.frames():
            if not stage.pause_wanted or stage.recalibration_wanted:
                return

    def _wait_for_tracker(self) -> None:
        stage, texts = self._stage, self._texts
        self._carry_on_without_gaze &= stage.gaze.lost
        if not stage.gaze.lost or self._carry_on_without_gaze:
            return
        stage.terminal.warn("paused until the tracker is back; F2 goes on without it")
        stage.log("pause", reason="tracker lost")
        onset_s = stage.show(message(stage.style, "lost", texts.lost_title, texts.lost))
        for frame in stage.frames():
            if not stage.gaze.lost:
                return
            gave_up = stage.unattended and frame.t_s - onset_s > _UNATTENDED_WAIT_S
            if gave_up or SKIP_PAGE in frame.inputs:
                stage.log("operator", action="go_on_without_gaze")
                self._carry_on_without_gaze = True
                return

    def _take_break(self) -> None:
        stage, texts = self._stage, self._texts
        stage.log("pause", reason="break")
        stage.tell("break", texts.break_title, texts.break_text, texts.go_on)
        if self._calibrates:
            self._calibrator.run(calibrate_first=False)


def _is_done(block: PlannedBlock, ends: Ends) -> bool:
    skipped = any(end["ended_by"] == "skip_block" for end in ends[-1:])
    return skipped or len(ends) >= block.pages or block.is_over(ends)
