"""The screens of a reading trial: the passage, and the questions after it."""

from collections.abc import Sequence
from math import sqrt

from PIL.Image import Image

from experiment.screens.canvas import ACCENT, DISABLED, FAINT, INK, PAPER, Style
from experiment.screens.common import GO_KEYS
from experiment.screens.view import Button, Press, Read, Recall, View
from experiment.settings.sections import Passages
from stimuli.areas import Box
from stimuli.fonts import default_font
from stimuli.text import Typeface, draw_words

_QUESTION_SIZE, _OPTION_SIZE, _SMALLEST_SIZE = 3.1, 2.5, 1.6


def text_area(style: Style) -> Box:
    """Far enough below the reminder that a look at it is not taken for the first line."""
    side, top = round(style.width_px * 0.05), style.px(14)
    return Box(side, top, style.width_px - 2 * side, style.stimulus_area.bottom - top)


def typeface(style: Style, settings: Passages) -> Typeface:
    """By default the type grows with the screen's area, so about 400 words fit on any."""
    size_px = settings.font_px or int(0.0185 * sqrt(style.width_px * style.height_px))
    return Typeface(style.font or default_font(), size_px, settings.line_spacing)


def passage_view(style: Style, settings: Passages, cue: Read, reminder: str) -> View:
    def paint() -> Image:
        with style.canvas() as canvas:
            draw_words(canvas.picture, cue.words, typeface(style, settings), settings.colour)
            corner, room_px = (style.width_px - style.px(2), style.px(5.6)), style.width_px * 0.7
            canvas.line(reminder, corner, 2.1, ACCENT, anchor="rm", bold=True, width_px=room_px)
            canvas.button(style.button_box(), style.texts.done)
        return canvas.picture

    return View("passage", paint, {"next": Button(style.button_box(), GO_KEYS)}, cue)


def _option_boxes(style: Style) -> tuple[Box, list[Box]]:
    """The question's place, and the five options'."""
    width = style.px(124)
    left, top = (style.width_px - width) // 2, style.height_px // 2 - style.px(39)
    rows = [Box(left, top + style.px(20 + 12.4 * row), width, style.px(11)) for row in range(5)]
    return Box(left, top, width, style.px(18)), rows


def _label_box(style: Style, row: Box) -> Box:
    return Box(row.x_px + style.px(10), row.y_px, row.w_px - style.px(12), row.h_px)


def options_fit(style: Style, question: str, options: Sequence[str]) -> bool:
    heading, rows = _option_boxes(style)
    placed = [(question, heading), *((option, _label_box(style, rows[0])) for option in options)]
    return all(
        style.fit(text, box, _SMALLEST_SIZE)[0].size == style.px(_SMALLEST_SIZE)
        for text, box in placed
    )


def options_view(
    style: Style, name: str, question: str, options: Sequence[str], cue: Recall
) -> View:
    """Five options, each chosen by a click or by its number key."""
    heading, rows = _option_boxes(style)

    def paint() -> Image:
        with style.canvas() as canvas:
            canvas.label(question, heading, _QUESTION_SIZE)
            for number, (row, option) in enumerate(zip(rows, options, strict=True), 1):
                canvas.button(row, "", PAPER)
                at = row.x_px + style.px(5), row.centre[1]
                canvas.disc(at, style.px(2.8), ACCENT)
                canvas.line(str(number), at, 2.8, PAPER, bold=True)
                canvas.label(option, _label_box(style, row), _OPTION_SIZE)
            hint_at = style.centre[0], rows[-1].bottom + style.px(3.6)
            canvas.line(style.texts.answer_hint, hint_at, 2, FAINT)
        return canvas.picture

    buttons = {str(number): Button(row, (str(number),)) for number, row in enumerate(rows, 1)}
    return View(name, paint, buttons, cue)


def count_view(style: Style, question: str, typed: str) -> View:
    """A number of up to two digits, typed or clicked, and then confirmed."""
    x_px, y_px = map(round, style.centre)

    def key(place: int, width: float = 8) -> Box:
        return Box(
            x_px + style.px(9.4) * place - style.px(55),
            y_px + style.px(6),
            style.px(width),
            style.px(8),
        )

    buttons = {str(digit): Button(key(digit), (str(digit),)) for digit in range(10)}
    buttons["delete"] = Button(key(10, 16), ("backspace", "delete"))
    if typed:
        buttons["next"] = Button(style.button_box(), GO_KEYS)

    def paint() -> Image:
        with style.canvas() as canvas:
            canvas.line(question, (x_px, y_px - style.px(20)), 3.6, bold=True)
            canvas.line(typed or "_", (x_px, y_px - style.px(6)), 9, INK if typed else FAINT)
            for name, button in buttons.items():
                if name != "next":
                    label = style.texts.delete if name == "delete" else name
                    canvas.button(button.box, label, PAPER, 2.8)
            canvas.button(style.button_box(), style.texts.go_on, ACCENT if typed else DISABLED)
        return canvas.picture

    return View("errors", paint, buttons, Press(["next"], 0.5) if typed else Recall("errors"))
