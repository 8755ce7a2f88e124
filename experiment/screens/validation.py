"""The picture of a validation: where gaze landed around each target, and the verdict."""

import math
from collections.abc import Mapping, Sequence

from experiment.screens.canvas import ACCENT, BAD, FAINT, GOOD, INK, PAPER, Canvas, Style
from experiment.screens.common import Choice, message, view_with_buttons
from experiment.screens.view import View
from experiment.settings.texts import Texts, fill
from tracker.screen import Point
from tracker.validation import Quality, middle


def degrees(value: float | None, texts: Texts) -> str:
    return texts.no_data if value is None else f"{value:.2f}°"


def summary(quality: Quality, texts: Texts) -> str:
    return fill(
        texts.quality,
        accuracy=degrees(quality.accuracy_deg, texts),
        precision=degrees(quality.precision_deg, texts),
        loss=f"{quality.loss:.0%}",
    )


def failed_calibration_view(style: Style, why: str) -> View:
    texts = style.texts
    choices = _after_failure(texts, texts.validate_anyway)
    return message(style, "calibration_failed", texts.calibration_failed_title, why, *choices)


def _after_failure(texts: Texts, accept: str) -> tuple[Choice, Choice]:
    return Choice("retry", texts.retry, ("r", "return")), Choice("accept", accept, ("a",))


def validation_view(
    style: Style,
    targets: Mapping[Point, tuple[Sequence[Point], Quality]],
    eyes: Mapping[str, Quality],
    problems: Sequence[str],
    notes: Sequence[str],
) -> View:
    texts = style.texts

    def draw(canvas: Canvas) -> None:
        for at, (gaze, quality) in targets.items():
            _draw_target(canvas, at, gaze, quality)
        x_px, height = style.centre[0], style.height_px
        verdict = texts.validation_failed if problems else texts.validation_passed
        # All of this stands between the rows of targets, whose outer ones may be at the edges.
        canvas.line(verdict, (x_px, height * 0.32), 3.6, BAD if problems else GOOD, bold=True)
        canvas.line(summary(eyes["both"], texts), (x_px, height * 0.37), 2.4)
        canvas.line("; ".join(problems), (x_px, height * 0.42), 2.2, BAD, bold=True)
        lines = [
            f"{name}: {summary(eyes[eye], texts)}"
            for eye, name in (("left", texts.left_eye), ("right", texts.right_eye))
        ]
        for index, line in enumerate([*lines, *notes]):
            canvas.line(line, (x_px, height * 0.6 + index * style.px(2.8)), 1.9, FAINT)

    if problems:
        choices = _after_failure(texts, texts.accept)
    else:
        choices = Choice("accept", texts.go_on), Choice("retry", texts.retry, ("r",))
    return view_with_buttons(style, "validation", draw, *choices)


def _draw_target(canvas: Canvas, at: Point, gaze: Sequence[Point], quality: Quality) -> None:
    style = canvas.style
    canvas.disc(at, style.px(1.3), INK)
    canvas.disc(at, style.px(1.0), PAPER)
    for point in gaze:
        if math.dist(point, at) < style.width_px:  # false for a lost sample too
            canvas.disc(point, style.px(0.2), ACCENT)
    if (centre := middle(gaze)) and math.dist(centre, at) < style.width_px:
        canvas.draw.line((at, centre), BAD, style.px(0.25))
    label = f"{degrees(quality.accuracy_deg, style.texts)}  n={quality.valid_samples}"
    colour = BAD if quality.accuracy_deg is None else INK
    x_px = min(max(at[0], style.px(9)), style.width_px - style.px(9))
    below = -1 if at[1] > style.height_px * 0.6 else 1
    canvas.line(label, (x_px, at[1] + below * style.px(5.5)), 1.8, colour)
