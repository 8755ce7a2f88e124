"""Lays a text out once, with a box for every word. It is drawn from those same boxes."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

from stimuli import StimulusError
from stimuli.areas import Box
from stimuli.fonts import check_drawable, load_font

# Chinese and Japanese have no spaces, so each character is a word, with its closing punctuation.
_IDEOGRAPH = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_CLOSING = "\u3001\u3002\uff0c\uff01\uff1f\uff1a\uff1b\uff09\u300d\u300f\u201d"
WORD = re.compile(rf"[{_IDEOGRAPH}][{_CLOSING}]*|[^\s{_IDEOGRAPH}]+")
_PARAGRAPH_GAP = 0.4  # in lines


class Typeface(NamedTuple):
    font: Path
    size_px: int
    line_spacing: float


class Word(NamedTuple):
    text: str
    box: Box
    """As wide as the word, and as high as its line."""
    line: int
    start: int
    """Where in the text it begins."""


def lay_out(text: str, area: Box, face: Typeface, name: str) -> list[Word]:
    """No character is markup. `name` says which text it is, in an error."""
    check_drawable(text, face.font, name)
    if any(unicodedata.bidirectional(char) in ("R", "AL") for char in set(text)):
        raise StimulusError(f"{name} is written right to left, which cannot be laid out; drop it.")
    step_px = round(face.size_px * face.line_spacing)
    space_px = _width_px(" ", face)
    words: list[Word] = []
    x_px, y_px, line, end = 0.0, 0, 1, 0
    for found in WORD.finditer(text):
        between, end = text[end : found.start()].expandtabs(4), found.end()
        breaks = len((between + ".").splitlines()) - 1 if words else 0
        indent_px = (len((between + ".").splitlines()[-1]) - 1) * space_px
        width_px = _width_px(found[0], face)
        if width_px > area.w_px:
            raise StimulusError(
                f"{name} has a word wider than the screen, '{found[0][:30]}...'; break it."
            )
        x_px += indent_px
        if breaks or x_px + width_px > area.w_px:
            x_px = indent_px if breaks and indent_px + width_px <= area.w_px else 0
            y_px += step_px + (round(step_px * _PARAGRAPH_GAP) if breaks else 0)
            line += 1
        box = Box(area.x_px + round(x_px), area.y_px + y_px, max(round(width_px), 1), step_px)
        words.append(Word(found[0], box, line, found.start()))
        x_px += width_px
    if words and words[-1].box.bottom > area.bottom:
        fitting = sum(word.box.bottom <= area.bottom for word in words)
        raise StimulusError(
            f"{name} does not fit on the screen: there is room for {fitting} of its {len(words)} "
            f"words at {face.size_px} px; shorten it, or lower passages.font_px or line_spacing."
        )
    return words


def draw_words(picture: Image.Image, words: Sequence[Word], face: Typeface, colour: str) -> None:
    draw, font = ImageDraw.Draw(picture), load_font(face.font, face.size_px)
    for word in words:
        draw.text(
            (word.box.x_px, word.box.y_px + word.box.h_px // 2), word.text, colour, font, "lm"
        )


@lru_cache(maxsize=50_000)
def _width_px(word: str, face: Typeface) -> float:
    return load_font(face.font, face.size_px).getlength(word)
