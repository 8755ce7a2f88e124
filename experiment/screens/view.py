"""A view is one whole screen: its picture, what can be pressed, and what it asks for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from PIL.Image import Image

from stimuli.areas import Box, ImageArea
from stimuli.text import Word
from tracker.screen import Point


class Click(NamedTuple):
    x_px: float
    y_px: float


class Key(NamedTuple):
    name: str


Input = Click | Key

# The operator's keys.
ESCAPE = Key("escape")
SKIP_PAGE = Key("f2")
SKIP_BLOCK = Key("f3")
PAUSE = Key("f4")
RECALIBRATE = Key("f5")


class Button(NamedTuple):
    box: Box
    keys: tuple[str, ...] = ()


class Press(NamedTuple):
    """Press one of these buttons."""

    choices: Sequence[str]
    think_s: float = 1.5


class Fixate(NamedTuple):
    point: Point


class Search(NamedTuple):
    areas: Sequence[ImageArea]
    concept: str
    goal: Literal["best", "some", "all"]


class Read(NamedTuple):
    words: Sequence[Word]
    condition: str
    marked: Sequence[int]
    """The words that are to be found: the fact that is scanned for, or the planted errors."""
    limit_s: float


class Recall(NamedTuple):
    """Answer from what was read last."""

    about: Literal["rating", "errors", "question"]
    right: int | None = None


Cue = Press | Fixate | Search | Read | Recall


@dataclass(frozen=True, eq=False)
class View:
    name: str
    paint: Callable[[], Image]
    """Called once at most, and not at all if nobody needs the picture."""
    buttons: Mapping[str, Button] = field(default_factory=dict)
    cue: Cue | None = None
    """What the view asks of a participant, in a form that the simulated one can read."""
    pointer: bool = True

    @cached_property
    def picture(self) -> Image:
        return self.paint()

    @cached_property
    def pixels(self) -> bytes:
        return self.picture.convert("RGBA").tobytes("raw", "BGRA")

    def prepare(self) -> bytes:
        """Draw the view now, so that the display need not."""
        return self.pixels

    def pressed(self, given: Input) -> str | None:
        for name, button in self.buttons.items():
            if button.box.holds(*given) if isinstance(given, Click) else given.name in button.keys:
                return name
        return None
