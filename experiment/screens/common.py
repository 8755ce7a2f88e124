"""Messages, the fixation cross and the calibration target."""

from collections.abc import Callable
from typing import NamedTuple

from PIL.Image import Image

from experiment.screens.canvas import ACCENT, INK, PAPER, Canvas, Style
from experiment.screens.view import Button, Fixate, Press, View
from stimuli.areas import Box
from tracker.screen import Point

GO_KEYS = ("space", "return", "enter")
TARGET_PX = 30


class Choice(NamedTuple):
    name: str
    label: str
    keys: tuple[str, ...] = GO_KEYS


def view_with_buttons(
    style: Style, name: str, draw: Callable[[Canvas], None], *choices: Choice
) -> View:
    """Buttons line up from the bottom right corner. The first is the usual answer."""
    buttons = {c.name: Button(style.button_box(i), c.keys) for i, c in enumerate(choices)}

    def paint() -> Image:
        with style.canvas() as canvas:
            draw(canvas)
            for index, choice in enumerate(choices):
                canvas.button(buttons[choice.name].box, choice.label, PAPER if index else ACCENT)
        return canvas.picture

    return View(name, paint, buttons, Press([choices[0].name]) if choices else None)


def message(style: Style, name: str, title: str, text: str, *choices: Choice) -> View:
    def draw(canvas: Canvas) -> None:
        x_px, y_px = style.centre
        top = round(y_px - style.px(20 if len(text) > 160 else 5))
        canvas.line(title, (x_px, top - style.px(7)), 4.6, bold=True)
        width, bottom = style.px(100), style.stimulus_area.bottom
        canvas.paragraph(text, Box(round(x_px - width / 2), top, width, bottom - top), 2.9)

    return view_with_buttons(style, name, draw, *choices)


def cross(style: Style, at: Point) -> View:
    def paint() -> Image:
        x, y, arm, half = round(at[0]), round(at[1]), style.px(2), style.px(0.22)
        with style.canvas() as canvas:
            canvas.draw.rectangle((x - arm, y - half, x + arm - 1, y + half - 1), INK)
            canvas.draw.rectangle((x - half, y - arm, x + half - 1, y + arm - 1), INK)
        return canvas.picture

    return View("cross", paint, cue=Fixate(at), pointer=False)


def target(style: Style, at: Point) -> View:
    def paint() -> Image:
        with style.canvas() as canvas:
            canvas.disc(at, TARGET_PX / 2, INK)
            canvas.disc(at, 3, PAPER)
        return canvas.picture

    return View("target", paint, cue=Fixate(at), pointer=False)
