"""The look of the screens, and the drawing that they share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw

from experiment.settings.texts import Texts
from stimuli.areas import Box
from stimuli.fonts import Font, default_font, load_font, wrap
from tracker.screen import Point

# One background throughout, so that the pupil keeps the size it had at calibration.
BACKGROUND = "#c9ccd1"
INK = "#16181d"
FAINT = "#565b66"
PAPER = "#f4f5f7"
ACCENT = "#1f5fbf"
DISABLED = "#a9adb5"
GOOD = "#17703a"
BAD = "#b3261e"
BANNER = "#ffc933"
_LEADING = 1.45


@dataclass(frozen=True)
class Style:
    width_px: int
    height_px: int
    texts: Texts
    banner: str | None = None
    """Stands on every screen when the gaze is not a person's."""
    font: Path | None = None
    background: str = BACKGROUND

    @property
    def unit(self) -> float:
        """Sizes are in hundredths of the height, or less on a narrow screen."""
        return min(self.height_px, self.width_px / 1.5) / 100

    def px(self, units: float) -> int:
        return max(round(units * self.unit), 1)

    @property
    def centre(self) -> Point:
        return self.width_px / 2, self.height_px / 2

    @property
    def stimulus_area(self) -> Box:
        """Leaves room for the banner and the buttons, whether or not there are any."""
        side, top = self.px(2), self.px(8)
        return Box(side, top, self.width_px - 2 * side, self.height_px - 2 * top)

    def button_box(self, from_right: int = 0) -> Box:
        width, height = self.px(24), self.px(5.4)
        left = self.width_px - (width + self.px(2)) * (from_right + 1)
        return Box(left, self.height_px - height - self.px(1.2), width, height)

    def fit(self, text: str, box: Box, size: float) -> tuple[Font, list[str]]:
        """The text in lines, at the largest size up to `size` at which they fit in `box`."""
        for size_px in range(self.px(size), 0, -1):
            font = load_font(self.font or default_font(), size_px)
            lines = wrap(text, font, box.w_px)
            if len(lines) * size_px * _LEADING <= box.h_px:
                break
        return font, lines

    @contextmanager
    def canvas(self) -> Iterator["Canvas"]:
        canvas = Canvas(self, Image.new("RGB", (self.width_px, self.height_px), self.background))
        yield canvas
        if self.banner:
            canvas.draw.rectangle((0, 0, self.width_px, self.px(3.2)), BANNER)
            canvas.line(self.banner, (self.centre[0], self.px(1.7)), 1.9, bold=True)


class Canvas:
    def __init__(self, style: Style, picture: Image.Image) -> None:
        self.style = style
        self.picture = picture
        self.draw = ImageDraw.Draw(picture)

    def line(
        self,
        text: str,
        at: Point,
        size: float,
        colour: str = INK,
        *,
        anchor: str = "mm",
        bold: bool = False,
        width_px: float | None = None,
    ) -> None:
        """One line, made smaller if it would be wider than `width_px`."""
        text, path = " ".join(text.split()), self.style.font or default_font(bold)
        font = load_font(path, self.style.px(size))
        excess = font.getlength(text) / (width_px or self.style.width_px * 0.96)
        if excess > 1:
            font = load_font(path, max(int(font.size / excess), 1))
        self.draw.text(at, text, colour, font, anchor)

    def paragraph(self, text: str, box: Box, size: float) -> None:
        """From the top of `box`, made smaller if it would not fit. Short text is centred."""
        font, lines = self.style.fit(text, box, size)
        x_px, anchor = (box.x_px, "la") if len(lines) > 3 else (box.centre[0], "ma")
        for index, line in enumerate(lines):
            self.draw.text((x_px, box.y_px + index * font.size * _LEADING), line, INK, font, anchor)

    def label(self, text: str, box: Box, size: float) -> None:
        """At the left of `box`, and midway down it."""
        font, lines = self.style.fit(text, box, size)
        for index, line in enumerate(lines):
            y_px = box.centre[1] + (index - (len(lines) - 1) / 2) * font.size * _LEADING
            self.draw.text((box.x_px, y_px), line, INK, font, "lm")

    def button(self, box: Box, label: str, fill: str = ACCENT, size: float = 2.4) -> None:
        self.draw.rounded_rectangle(box.corners, self.style.px(0.8), fill)
        colour = INK if fill == PAPER else PAPER
        self.line(label, box.centre, size, colour, bold=True, width_px=box.w_px * 0.9)

    def disc(self, centre: Point, radius_px: float, colour: str) -> None:
        """With a smooth edge, which Pillow's own circles lack."""
        side = max(round(radius_px * 2), 1)
        mask = Image.new("L", (side * 4, side * 4))
        ImageDraw.Draw(mask).ellipse((0, 0, side * 4 - 1, side * 4 - 1), 255)
        corner = round(centre[0] - side / 2), round(centre[1] - side / 2)
        self.picture.paste(colour, corner, mask.reduce(4))
