"""The typeface. It ships with a dependency, so text looks the same on every computer."""

import threading
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from fontTools.ttLib import TTFont
from PIL import ImageFont

from stimuli import StimulusError

Font = ImageFont.FreeTypeFont


@cache
def default_font(bold: bool = False) -> Path:
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return Path(
        str(distribution("matplotlib").locate_file(f"matplotlib/mpl-data/fonts/ttf/{name}"))
    )


def load_font(path: Path, size_px: int) -> Font:
    return _load(path, size_px, threading.get_ident())


@cache
def _load(path: Path, size_px: int, thread: int) -> Font:
    """FreeType faces must not be shared between threads."""
    try:
        return ImageFont.truetype(path, size_px)
    except OSError as error:
        raise StimulusError(f"{path} is not a font; name a .ttf or .otf file.") from error


def check_drawable(text: str, path: Path, name: str) -> None:
    """Refuse a text with a character that the font would draw as an empty box."""
    known = _characters(path)
    for char in dict.fromkeys(text):
        if ord(char) not in known and not char.isspace():
            raise StimulusError(
                f"{name} has the character '{char}' (U+{ord(char):04X}), which {path.name} lacks; "
                "remove it, or set the protocol's font to one that has it."
            )


@cache
def _characters(path: Path) -> frozenset[int]:
    load_font(path, 10)
    with TTFont(path, fontNumber=0, lazy=True) as font:
        return frozenset(font.getBestCmap() or ())


def wrap(text: str, font: Font, width_px: float) -> list[str]:
    """Break at spaces, or anywhere in a word that is wider than a line."""
    lines = []
    for paragraph in text.split("\n"):
        if font.getlength(whole := " ".join(paragraph.split())) <= width_px:
            lines.append(whole)
            continue
        line = ""
        for word in paragraph.split():
            pieces = [word] if font.getlength(word) <= width_px else list(word)
            for index, piece in enumerate(pieces):
                longer = f"{line} {piece}" if line and not index else line + piece
                if line and font.getlength(longer) > width_px:
                    lines.append(line)
                    longer = piece
                line = longer
        lines.append(line)
    return lines
