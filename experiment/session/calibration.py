"""Calibration and validation, in the experiment's own window."""

from dataclasses import asdict
from random import Random

from experiment.screens.common import target
from experiment.screens.validation import degrees, summary, validation_view
from experiment.session.stage import Stage
from experiment.settings.sections import Calibration
from experiment.settings.texts import fill
from tracker import Sample, devices
from tracker.acquisition.commands import Calibrate
from tracker.correction import FEWEST_TARGETS, Correction
from tracker.screen import ASSUMED_DISTANCE_MM, ASSUMED_WIDTH_MM, Point
from tracker.validation import (
    CALIBRATION_POINTS,
    EYES,
    VALIDATION_POINTS,
    Quality,
    combine,
    measure,
    middle,
    positions,
)

_SETTLE_S = 0.7
_MEASURE_S = 0.7
_POINT_TIMEOUT_S = 6.0
_UNATTENDED_TRIES = 2

Gazes = dict[Point, list[Sample]]
"""The samples measured at each target."""


class Calibrator:
    def __init__(self, stage: Stage, settings: Calibration) -> None:
        self._stage, self._settings, self._texts = stage, settings, stage.style.texts
        self._attempts = 0

    def run(self, calibrate_first: bool) -> None:
        """Validate until the operator accepts the result, and calibrate before each retry."""
        stage, texts = self._stage, self._texts
        stage.tell("calibration", texts.calibration_title, texts.calibration, texts.start)
        tries = 0
        while True:
            tries += 1
            notes = stage.insist(self._calibrate) if calibrate_first or tries > 1 else []
            self._use(None)
            gaze, correction = stage.insist(self._collect), None
            if self._settings.correct:
                gaze, correction = self._correct(gaze, notes)
            if self._judge(gaze, notes, tries):
                self._use(correction)
                stage.recalibration_wanted &= not (calibrate_first or tries > 1)
                return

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
        """Draw each point as the tracker announces it. Returns notes for the operator."""
        stage = self._stage
        if not devices.calibrates(stage.gaze.address):
            return [self._texts.only_validated]
        points = CALIBRATION_POINTS[self._settings.points]
        deadline_s = (
            stage.show(target(stage.style, stage.gaze.screen.to_px(points[0]))) + _POINT_TIMEOUT_S
        )
        stage.gaze.send(Calibrate(points))
        done = False
        try:
            for frame in stage.frames():
                for notice in frame.notices:
                    if notice.kind == "calibration_point":
                        at = stage.gaze.screen.to_px((notice.details["x"], notice.details["y"]))
                        deadline_s = stage.show(target(stage.style, at)) + _POINT_TIMEOUT_S
                    done = done or notice.kind == "calibration_done"
                if done or frame.t_s > deadline_s:
                    break
        finally:
            stage.log("calibration", points=len(points), finished=done)
            if not done:
                stage.gaze.send(Calibrate([]))
        return [] if done else [self._texts.calibration_unfinished]

    def _collect(self) -> Gazes:
        stage = self._stage
        self._attempts += 1
        points = [stage.gaze.screen.to_px(point) for point in VALIDATION_POINTS]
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
            sizes = {"width": round(ASSUMED_WIDTH_MM), "distance": round(ASSUMED_DISTANCE_MM)}
            notes = [*notes, fill(self._texts.sizes_assumed, **sizes)]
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
        if stage.participant and stage.unattended:
            again = problems and stage.participant.steers_eyes and tries < _UNATTENDED_TRIES
            stage.participant.prefer("retry" if again else "accept")
        answer = stage.ask(view)
        stage.log("operator", action=f"{answer}_validation")
        return answer == "accept"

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
