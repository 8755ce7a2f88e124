"""The picture of a validation: where gaze landed around each target, and the verdict."""

import math
from collections.abc import Mapping, Sequence

from experiment.screens.canvas import ACCENT, BAD, FAINT, GOOD, INK, PAPER, Canvas, Style
from experiment.screens.common import Choice, view_with_buttons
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
        canvas.line(verdict, (x_px, style.px(6.6)), 3.6, BAD if problems else GOOD, bold=True)
        canvas.line(summary(eyes["both"], texts), (x_px, style.px(11.2)), 2.4)
        canvas.line("; ".join(problems), (x_px, height * 0.36), 2.2, BAD, bold=True)
        lines = [
            f"{name}: {summary(eyes[eye], texts)}"
            for eye, name in (("left", texts.left_eye), ("right", texts.right_eye))
        ]
        for index, line in enumerate([*lines, *notes]):
            canvas.line(line, (x_px, height * 0.62 + index * style.px(3)), 1.9, FAINT)

    if problems:
        choices = (
            Choice("retry", texts.retry, ("r", "return")),
            Choice("accept", texts.accept, ("a",)),
        )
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
    canvas.line(label, (at[0], at[1] + style.px(5.5)), 1.8, colour)
