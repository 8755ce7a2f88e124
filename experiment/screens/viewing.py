"""The screens before and after a picture of the viewing tasks."""

from collections.abc import Mapping

from PIL.Image import Image

from experiment.screens.canvas import PAPER, Canvas, Style
from experiment.screens.view import Button, Fixate, Judge, View
from stimuli.areas import Box

_KEYS = {"present": ("y",), "absent": ("n",), "left": ("l",), "right": ("r",)}


def notice_view(style: Style, name: str, text: str) -> View:
    def paint() -> Image:
        with style.canvas() as canvas:
            canvas.line(text, style.centre, 4.6, bold=True)
        return canvas.picture

    return View(name, paint, cue=Fixate(style.centre), pointer=False)


def either_view(style: Style, question: str, answers: Mapping[str, str], cue: Judge) -> View:
    """Two answers side by side, for the left and right arrows."""
    (x_px, y_px), width = map(round, style.centre), style.px(30)
    lefts = {"left": x_px - width - style.px(2), "right": x_px + style.px(2)}
    buttons = {
        name: Button(Box(left, y_px + style.px(2), width, style.px(9)), (arrow, *_KEYS[name]))
        for name, (arrow, left) in zip(answers, lefts.items(), strict=True)
    }

    def paint() -> Image:
        with style.canvas() as canvas:
            canvas.line(question, (x_px, y_px - style.px(7)), 4, bold=True)
            for name, button in buttons.items():
                canvas.button(button.box, answers[name], PAPER, 3)
        return canvas.picture

    return View("answer", paint, buttons, cue)


def point_view(style: Style, shown: View, cue: Judge) -> View:
    """The picture stays, with the pointer. Any point may be meant, so it has no button."""

    def paint() -> Image:
        canvas = Canvas(style, shown.picture.copy())
        at = style.centre[0], cue.picture.box.bottom + style.px(4)
        canvas.line(style.texts.judgement_question, at, 2.9, bold=True)
        return canvas.picture

    return View("point", paint, cue=cue)
