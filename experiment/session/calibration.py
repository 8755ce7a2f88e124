"""Calibration and validation, in the experiment's own window."""

from dataclasses import asdict
from functools import partial
from math import inf
from random import Random

from experiment.screens.common import target
from experiment.screens.position import WELL_PLACED
from experiment.screens.validation import degrees, failed_calibration_view, summary, validation_view
from experiment.screens.view import View
from experiment.session.plan import Plan
from experiment.session.positioning import help_into_position, present_pose, reports_place
from experiment.session.stage import Stage
from experiment.settings.texts import fill
from tracker import Sample, devices
from tracker.acquisition.commands import Calibrate
from tracker.correction import FEWEST_TARGETS, Correction
from tracker.screen import ASSUMED_DISTANCE_MM, ASSUMED_WIDTH_MM, Point
from tracker.validation import (
    EYES,
    Quality,
    calibration_points,
    combine,
    measure,
    middle,
    positions,
    validation_points,
)

_SETTLE_S = 0.7
_MEASURE_S = 0.7
_RESTART_S = 2.0
"""How long a tracker may take to send gaze again after calibrating."""
_UNATTENDED_TRIES = 2

Gazes = dict[Point, list[Sample]]
"""The samples measured at each target."""


class Calibrator:
    def __init__(self, stage: Stage, plan: Plan) -> None:
        self._stage, self._texts = stage, stage.style.texts
        self._settings, self._stimuli = plan.protocol.calibration, plan.area
        self._has_to_pass = plan.protocol.quality.needs_validation
        self._attempts = 0

    def run(self, calibrate_first: bool, in_position: bool = False) -> None:
        """Validate until the operator accepts the result, and calibrate before each retry."""
        stage, texts = self._stage, self._texts
        if not in_position:
            self._position(even_if_well_placed=True)
        stage.tell("calibration", texts.calibration_title, texts.calibration, texts.start)
        tries = 0
        while True:
            tries += 1
            if tries > 1:
                self._position()
            notes = self._calibrate() if calibrate_first or tries > 1 else []
            self._use(None)
            gaze, correction = stage.insist(self._collect), None
            if self._settings.correct:
                gaze, correction = self._correct(gaze, notes)
            if self._judge(gaze, notes, tries):
                self._use(correction)
                stage.recalibration_wanted &= not (calibrate_first or tries > 1)
                stage.gaze_watch.disturbed = None
                return

    def _position(self, even_if_well_placed: bool = False) -> None:
        stage = self._stage
        if stage.gaze_watch.silent:
            return
        if present_pose(stage).advice != WELL_PLACED or (
            even_if_well_placed and reports_place(stage.gaze_watch.recent)
        ):
            stage.insist(partial(help_into_position, stage))

    def _use(self, correction: Correction | None) -> None:
        if correction != self._stage.recent.correction:
            self._stage.recent.correction = correction
            self._stage.log("correction", affine=correction)

    def _correct(self, gaze: Gazes, notes: list[str]) -> tuple[Gazes, Correction | None]:
        """Each target's gaze is corrected by a fit to the other targets, so its error is honest."""
        centres = {at: centre for at in gaze if (centre := middle(positions(gaze[at])))}
        if len(centres) < FEWEST_TARGETS:
            notes.append(self._texts.not_corrected)
            return gaze, None
        screen = self._stage.gaze.screen
        raw = combine([measure(positions(samples), at, screen) for at, samples in gaze.items()])
        notes.append(fill(self._texts.corrected, accuracy=degrees(raw.accuracy_deg, self._texts)))
        corrected = {}
        for at, samples in gaze.items():
            others = Correction.fit({other: centres[other] for other in centres if other != at})
            corrected[at] = [others.corrected(sample) for sample in samples]
        return corrected, Correction.fit(centres)

    def _calibrate(self) -> list[str]:
        """Until it succeeds, or the operator makes do. Returns notes for the validation."""
        stage, tries = self._stage, 0
        if not devices.calibrates(stage.gaze.address):
            return [self._texts.only_validated]
        while failure := stage.insist(self._show_points):
            tries += 1
            stage.terminal.say(f"Calibration failed. {failure}")
            view = failed_calibration_view(stage.style, failure)
            if self._accepts("calibration", view, worth_retrying=tries < _UNATTENDED_TRIES):
                return [failure]
            self._position()
        return []

    def _show_points(self) -> str | None:
        """Draw each point as the tracker announces it. Returns what went wrong, in a sentence."""
        stage, screen = self._stage, self._stage.gaze.screen
        points = calibration_points(self._settings.points, self._stimuli)
        patience_s = devices.calibration_patience_s(stage.gaze.address)
        deadline_s = stage.show(target(stage.style, screen.to_px(points[0]))) + patience_s
        done, failed, lost = False, None, False
        stage.gaze_watch.excuse(inf)
        stage.gaze.send(Calibrate(points))
        try:
            for frame in stage.frames():
                for notice in frame.notices:
                    if notice.kind == "calibration_point":
                        at = screen.to_px((notice.details["x"], notice.details["y"]))
                        deadline_s = stage.show(target(stage.style, at)) + patience_s
                    elif notice.kind == "calibration_done":
                        done, failed = True, notice.details.get("failed")
                    lost = lost or notice.kind == "lost"
                if done or lost or frame.t_s > deadline_s:
                    break
        finally:
            stage.gaze_watch.excuse(_RESTART_S)
            stage.log("calibration", points=len(points), finished=done, failed=failed)
            if not done:
                stage.gaze.send(Calibrate([]))
        if failed:
            return fill(self._texts.calibration_failed, why=failed)
        return None if done else self._texts.calibration_unfinished

    def _accepts(self, what: str, view: View, worth_retrying: bool) -> bool:
        """The operator's answer. The autopilot retries if that is worth it."""
        stage = self._stage
        if stage.participant and stage.unattended:
            stage.participant.prefer("retry" if worth_retrying else "accept")
        answer = stage.ask(view)
        stage.log("operator", action=f"{answer}_{what}")
        return answer == "accept"

    def _collect(self) -> Gazes:
        stage = self._stage
        self._attempts += 1
        points = [stage.gaze.screen.to_px(point) for point in validation_points(self._stimuli)]
        gaze: Gazes = {point: [] for point in points}
        for at in Random(self._attempts).sample(points, len(points)):
            start_s = stage.show(target(stage.style, at)) + _SETTLE_S
            gaze[at] = [s for s in stage.watch(_SETTLE_S + _MEASURE_S) if s.t_s >= start_s]
        return gaze

    def _judge(self, gaze: Gazes, notes: list[str], tries: int) -> bool:
        stage, screen = self._stage, self._stage.gaze.screen
        by_eye = {
            eye: [measure(positions(samples, eye), at, screen) for at, samples in gaze.items()]
            for eye in EYES
        }
        overall = {eye: combine(targets) for eye, targets in by_eye.items()}
        problems = self._problems(overall["both"], by_eye["both"])
        if not screen.measured:
            sizes = {
                "width": round(screen.width_mm or ASSUMED_WIDTH_MM),
                "distance": round(screen.distance_mm or ASSUMED_DISTANCE_MM),
            }
            notes = [*notes, fill(self._texts.sizes_assumed, **sizes)]
        if problems and self._has_to_pass:
            notes = [*notes, self._texts.failure_costs]
        targets = {
            at: (positions(samples), quality)
            for (at, samples), quality in zip(gaze.items(), by_eye["both"], strict=True)
        }
        view = validation_view(stage.style, targets, overall, problems, notes)
        rows = [
            {"eye": eye, "x_px": x, "y_px": y, **asdict(quality), "loss": quality.loss}
            for eye in EYES
            for (x, y), quality in [
                ((None, None), overall[eye]),
                *zip(gaze, by_eye[eye], strict=True),
            ]
        ]
        picture = stage.folder.save_picture(f"validation-{self._attempts}", view)
        stage.log("validation", passed=not problems, notes=notes, rows=rows, picture=picture)
        verdict = f"failed ({'; '.join(problems)})" if problems else "passed"
        quality = summary(overall["both"], self._texts)
        stage.terminal.say(" ".join([f"Validation {verdict}: {quality}.", *notes]))
        steered = stage.participant is not None and stage.participant.steers_eyes
        worth_retrying = bool(problems) and steered and tries < _UNATTENDED_TRIES
        return self._accepts("validation", view, worth_retrying)

    def _problems(self, overall: Quality, targets: list[Quality]) -> list[str]:
        limits, texts = self._settings, self._texts
        errors = [t.accuracy_deg for t in targets if t.accuracy_deg is not None]
        problems = []
        if len(errors) < len(targets):
            missed = len(targets) - len(errors)
            problems.append(fill(texts.targets_missed, missed=missed, targets=len(targets)))
        for text, value, limit in (
            (texts.mean_error_over, overall.accuracy_deg, limits.max_error_deg),
            (texts.worst_error_over, max(errors, default=None), limits.max_target_error_deg),
            (texts.precision_over, overall.precision_deg, limits.max_precision_deg),
        ):
            if value is not None and value > limit:
                problems.append(fill(text, value=degrees(value, texts), limit=f"{limit:g}°"))
        if overall.loss > limits.max_loss:
            problems.append(
                fill(texts.loss_over, value=f"{overall.loss:.0%}", limit=f"{limits.max_loss:.0%}")
            )
        return problems
