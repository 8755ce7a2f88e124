"""The course of a session, from the welcome to the goodbye."""

import time
from collections.abc import Sequence
from functools import cache, partial

from experiment.scenarios.base import Ends, PlannedBlock, Trial
from experiment.screens.common import cross, message
from experiment.screens.view import ESCAPE
from experiment.session.calibration import Calibrator
from experiment.session.drift import Drift, check_drift
from experiment.session.holds import Holds
from experiment.session.models import labels_to_skip
from experiment.session.pages import Pages
from experiment.session.plan import Plan
from experiment.session.positioning import help_into_position
from experiment.session.questionnaire import ask_questionnaire
from experiment.session.stage import Escape
from experiment.session.stored import Session
from tracker import GazelabError

_DRIFTS_BEFORE_REVALIDATION = 3
_POOR_PAGES_BEFORE_REVALIDATION = 3
_LONGEST_DRAWING_S = 120.0
_GOODBYE_S = 1.5


class Runner:
    def __init__(self, plan: Plan, pages: Pages, calibrate: bool) -> None:
        self._plan, self._pages, self._stage = plan, pages, pages.stage
        self._texts = plan.protocol.texts
        self._calibrates = calibrate
        self._calibrator = Calibrator(pages.stage, plan)
        self._holds = Holds(pages.stage)
        self._cross = cache(partial(cross, pages.stage.style))
        self._drifts = self._poor_pages = 0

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
        while (frame := stage.next_frame()).t_s < end_s and ESCAPE not in frame.inputs:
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
            if problem := stage.display.timing_problem:
                pages.context["timing_problem"] = problem
            place = "practice" if done < 0 else block.progress(done + 1, ends)
            pages.title = f"{settings.scenario}, {place}"
            self._run_trial(trial, ends)

    def _run_trial(self, trial: Trial, ends: Ends) -> None:
        watch, earlier = self._stage.gaze_watch, len(ends)
        watch.take_lost_share()
        with watch.needing_eyes(until=lambda: len(ends) > earlier):
            trial.run()
        poor = watch.take_lost_share() > self._plan.protocol.quality.max_eyes_lost
        self._poor_pages = self._poor_pages + 1 if poor else 0
        if self._poor_pages >= _POOR_PAGES_BEFORE_REVALIDATION:
            watch.disturbed = "no eyes"

    def _lead_up_to(self, trial: Trial, skips: Sequence[str]) -> Drift:
        """Make sure of the gaze and show the cross, while a thread draws the page."""
        stage, watch = self._stage, self._stage.gaze_watch
        drawing = stage.folder.painter.submit(self._draw, trial, skips)
        fixation = self._cross(trial.start_px)
        limit_deg = self._plan.protocol.calibration.max_drift_deg
        # Under the autopilot, nobody in front of a real tracker is asked to look at the cross,
        patient = not (stage.unattended and stage.participant and not stage.participant.steers_eyes)
        # and there may be nobody at all.
        needs_eyes = watch.eyes_ever_seen or not stage.unattended
        while True:
            self._holds.wait()
            if stage.recalibration_wanted:
                stage.log("operator", action="recalibrate")
                self._calibrator.run(calibrate_first=True)
                continue
            if watch.disturbed and needs_eyes and not watch.silent:
                needs_eyes = self._find_eyes_again()
                continue
            if trial.announce:
                trial.announce()
            try:
                with watch.needing_eyes():
                    drift = check_drift(
                        stage, fixation, limit_deg, patient=patient, needs_eyes=needs_eyes
                    )
                if not stage.wait_for_work(drawing, _LONGEST_DRAWING_S):
                    raise GazelabError(f"The next page was not drawn in {_LONGEST_DRAWING_S:g} s")
            except Escape:
                stage.offer_to_end()
                continue
            if self._holds.needed:
                continue
            if needs_eyes and not watch.silent and (watch.disturbed or drift.error_deg is None):
                watch.disturbed = watch.disturbed or "no eyes"
                continue
            missed = patient and drift.error_deg is not None and not drift.passed
            self._drifts = self._drifts + 1 if missed else 0
            stage.log("drift_check", error_deg=drift.error_deg, passed=drift.passed)
            if not (self._revalidate_if_drifted() or stage.recalibration_wanted):
                break
        for view in trial.views:
            stage.display.load(view)
        return drift

    def _find_eyes_again(self) -> bool:
        """False if the operator goes on without them, which holds for one page."""
        stage, watch = self._stage, self._stage.gaze_watch
        stage.terminal.say("Paused until the participant is in place; F2 shows a page regardless.")
        stage.log("pause", reason=watch.disturbed)
        if not stage.insist(partial(help_into_position, stage, needs_eyes=True)):
            stage.log("operator", action="go_on_without_gaze")
            return False
        watch.disturbed, self._poor_pages = None, 0
        if self._calibrates and not stage.recalibration_wanted:
            self._calibrator.run(calibrate_first=False, in_position=True)
        return True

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

    def _take_break(self) -> None:
        stage, texts = self._stage, self._texts
        stage.log("pause", reason="break")
        stage.tell("break", texts.break_title, texts.break_text, texts.go_on)
        if self._calibrates:
            self._calibrator.run(calibrate_first=False)


def _is_done(block: PlannedBlock, ends: Ends) -> bool:
    skipped = any(end["ended_by"] == "skip_block" for end in ends[-1:])
    return skipped or len(ends) >= block.pages or block.is_over(ends)
