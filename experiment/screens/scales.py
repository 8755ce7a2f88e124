"""The eight rating scales of Boisvert (2015, Table 4.1), in a column on the right."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PIL import Image

from experiment.screens.canvas import ACCENT, FAINT, INK, PAPER, Canvas, Style
from stimuli.areas import Box
from tracker.screen import Point

SCALES = (
    *("brand_experience", "interest", "understanding", "relevance"),
    *("valence", "memory", "purchase_intention", "originality"),
)
LIMIT = 150
GRADES = range(1, 10)
"""Evenly spaced places on a scale, for number keys and spoken answers."""


class Scale(NamedTuple):
    name: str
    reversed: bool
    """Yes is on the left."""

    def value(self, place: int) -> int:
        """A place counts rightwards, and a value towards Yes."""
        return -place if self.reversed else place


def place_of_grade(grade: int) -> int:
    return round((grade - GRADES[0]) / (len(GRADES) - 1) * 2 * LIMIT - LIMIT)


class Panel:
    """Each row can be drawn alone, so that a moving marker costs little."""

    def __init__(self, style: Style, scales: Sequence[Scale]) -> None:
        self.style, self.scales = style, scales
        area = style.stimulus_area
        left, height = round(style.centre[0]) + style.px(2), area.h_px // len(scales)
        width = area.right - left
        self.rows = [Box(left, area.y_px + i * height, width, height) for i in range(len(scales))]
        # A whole, even number of pixels between grades lets a grade's button hit it exactly.
        self._grade_px = max((width - style.px(22)) // (len(GRADES) - 1) // 2 * 2, 2)
        self._half_px = self._grade_px * (len(GRADES) - 1) // 2
        self._middle_px = left + width // 2
        self._track_px = min(style.px(6), round(height * 0.58))
        self._blanks: dict[tuple[int, bool], Image.Image] = {}

    def point(self, row: int, place: float) -> Point:
        return self._middle_px + place / LIMIT * self._half_px, self.rows[row].y_px + self._track_px

    def ends(self, row: int) -> tuple[Point, Point]:
        """No, and then Yes."""
        yes = self.scales[row].value(LIMIT)
        return self.point(row, -yes), self.point(row, yes)

    def grade_box(self, row: int, grade: int) -> Box:
        top, bottom = self.rows[row].y_px + self._track_px - self.style.px(2), self.rows[row].bottom
        left = self._middle_px - self._half_px + (grade - GRADES[0]) * self._grade_px
        return Box(left - self._grade_px // 2, top, self._grade_px, bottom - top)

    def place_at(self, x_px: float) -> int:
        return max(-LIMIT, min(round((x_px - self._middle_px) / self._half_px * LIMIT), LIMIT))

    def draw(self, canvas: Canvas, places: Mapping[int, int], chosen: int) -> None:
        for row, box in enumerate(self.rows):
            canvas.picture.paste(self.draw_row(row, places.get(row), row == chosen), box[:2])

    def draw_row(self, row: int, place: int | None, chosen: bool) -> Image.Image:
        if (row, chosen) not in self._blanks:
            self._blanks[row, chosen] = self._blank(row, chosen)
        canvas = Canvas(self.style, self._blanks[row, chosen].copy())
        if place is not None:
            canvas.disc(self._within_row(row, place), self.style.px(1.3), ACCENT)
        return canvas.picture

    def _within_row(self, row: int, place: float) -> Point:
        return self.point(row, place)[0] - self.rows[row].x_px, self._track_px

    def _blank(self, row: int, chosen: bool) -> Image.Image:
        style, texts, box = self.style, self.style.texts, self.rows[row]
        canvas = Canvas(style, Image.new("RGB", box[2:], style.background))
        if chosen:
            corners = 0, 0, box.w_px - 1, box.h_px - 1
            canvas.draw.rounded_rectangle(corners, style.px(1), None, ACCENT, style.px(0.35))
        statement = getattr(texts, f"scale_{self.scales[row].name}")
        canvas.line(statement, (box.w_px / 2, style.px(2.5)), 2.2, width_px=box.w_px * 0.95)
        (left, y_px), (right, _) = self._within_row(row, -LIMIT), self._within_row(row, LIMIT)
        thick = style.px(0.3)
        canvas.draw.rectangle((left, y_px - thick, right, y_px + thick), PAPER)
        for grade in GRADES:
            x_px = left + (grade - GRADES[0]) * self._grade_px
            canvas.draw.rectangle((x_px - 1, y_px - 2 * thick, x_px, y_px + 2 * thick), FAINT)
            canvas.line(str(grade), (x_px, y_px + style.px(2.5)), 1.5, FAINT)
        words = [texts.scale_no, texts.scale_yes][:: self.scales[row].value(1)]
        for word, x_px in zip(words, (left - style.px(6), right + style.px(6)), strict=True):
            canvas.line(word, (x_px, y_px), 2.2, INK, bold=True, width_px=style.px(8.5))
        return canvas.picture
