"""The eyes as the tracker sees them, with advice on how to sit."""

from typing import NamedTuple

from PIL import Image

from experiment.screens.canvas import BAD, DISABLED, GOOD, INK, PAPER, Canvas, Style
from experiment.screens.common import GO_KEYS
from experiment.screens.view import Amendment, Button, Fixate, View
from stimuli.areas import Box
from tracker.screen import Point

WELL_PLACED = "position_good"
LEEWAY = 0.2, 0.25
"""How far the eyes may be from the middle of the tracker's view, across and down."""


class Pose(NamedTuple):
    eyes: tuple[Point, ...]
    """In fractions of the tracker's view, as in a mirror."""
    nearness: float
    """1 at the usual distance."""
    advice: str
    """The name of a text."""


class Mirror:
    """The views of one spell of positioning. Each amends the first, so it is quick to show."""

    def __init__(self, style: Style, pose: Pose) -> None:
        self._style = style
        x_px, y_px = map(round, style.centre)
        self._box = Box(x_px - style.px(50), y_px - style.px(24), style.px(100), style.px(56))
        self._buttons = {"next": Button(style.button_box(), GO_KEYS)}
        self._cue = Fixate(style.centre)
        self.first = View("position", lambda: self._paint(pose), self._buttons, self._cue)

    def amend(self, pose: Pose) -> View:
        amends = Amendment(self.first, [(self._box, self._patch(pose))])
        return View("position", lambda: self._paint(pose), self._buttons, self._cue, amends=amends)

    def _paint(self, pose: Pose) -> Image.Image:
        style, texts = self._style, self._style.texts
        with style.canvas() as canvas:
            x_px, y_px = style.centre
            canvas.line(texts.position_title, (x_px, y_px - style.px(36)), 4.6, bold=True)
            canvas.line(texts.position, (x_px, y_px - style.px(29)), 2.6)
            canvas.picture.paste(self._patch(pose), self._box[:2])
            canvas.button(style.button_box(), texts.go_on)
        return canvas.picture

    def _patch(self, pose: Pose) -> Image.Image:
        style = self._style
        canvas = Canvas(style, Image.new("RGB", self._box[2:], style.background))
        colour = GOOD if pose.advice == WELL_PLACED else BAD
        field = Box(style.px(18), 0, style.px(64), style.px(46))
        canvas.draw.rounded_rectangle(field.corners, style.px(1.5), outline=DISABLED, width=2)
        (x_px, y_px), radius_px = field.centre, style.px(2.4) * pose.nearness
        # The frame holds both eyes when the point between them is within the leeway.
        half_w, half_h = field.w_px * (LEEWAY[0] + 0.1), field.h_px * LEEWAY[1]
        frame = x_px - half_w, y_px - half_h, x_px + half_w, y_px + half_h
        canvas.draw.rounded_rectangle(frame, style.px(1.5), outline=colour, width=style.px(0.4))
        for x, y in pose.eyes:
            at = (
                field.x_px + min(max(x, 0), 1) * field.w_px,
                min(max(y * field.h_px, radius_px), field.h_px - radius_px),
            )
            for share, shade in ((1, PAPER), (0.6, colour), (0.28, INK)):
                canvas.disc(at, radius_px * share, shade)
        advice, at = getattr(style.texts, pose.advice), (x_px, field.bottom + style.px(5))
        canvas.line(advice, at, 3.2, colour, bold=True, width_px=self._box.w_px * 0.98)
        return canvas.picture
