"""The picture that a page showed, for the models that look at what was looked at."""

import hashlib
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.errors import GazelabError, reason
from tracker.screen import Screen

if TYPE_CHECKING:
    from PIL.Image import Image

Rectangle = tuple[float, float, float, float]
"""x_px, y_px, w_px, h_px on the screen."""


class Scene(ABC):
    """Nothing is read or computed until it is asked for."""

    @abstractmethod
    def open(self) -> "Image":
        """The pixels of the page's frame as shown, in RGB."""

    @cached_property
    def key(self) -> str:
        """Equal for equal pixels, whoever saw them and wherever on the screen."""
        picture = self.open()
        return f"{picture.width}x{picture.height}-{hashlib.sha256(picture.tobytes()).hexdigest()}"


class SavedScene(Scene):
    """Part of a file that holds the whole screen, at any scale."""

    def __init__(self, path: Path, frame: Rectangle | None, screen: Screen | None) -> None:
        self._path, self._frame, self._screen = path, frame, screen

    def open(self) -> "Image":
        from PIL import Image

        try:
            with Image.open(self._path) as whole:
                return _framed(whole, self._frame, self._screen)
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise GazelabError(f"{self._path} cannot be read ({reason(error)}).") from error


class ShownScene(Scene):
    """Part of a screen that is still in memory."""

    def __init__(self, whole: "Image", frame: Rectangle | None) -> None:
        self._picture = _framed(whole, frame, None)

    def open(self) -> "Image":
        return self._picture.copy()


def _framed(whole: "Image", frame: Rectangle | None, screen: Screen | None) -> "Image":
    if frame:
        x, y, w, h = frame
        across = whole.width / screen.width_px if screen else 1
        down = whole.height / screen.height_px if screen else 1
        left, top = round(x * across), round(y * down)
        width, height = max(round(w * across), 1), max(round(h * down), 1)
        whole = whole.crop((left, top, left + width, top + height))
    return whole.convert("RGB")
