"""A view is one whole screen: its picture, what can be pressed, and what it asks for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from threading import RLock
from typing import Any, Literal, NamedTuple, TypeVar

from PIL.Image import Image

from stimuli.areas import Box, ImageArea
from stimuli.scenes import Thing
from stimuli.text import Word
from tracker.screen import Point

T = TypeVar("T")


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

    def takes(self, given: Input) -> bool:
        return self.box.holds(*given) if isinstance(given, Click) else given.name in self.keys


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


class Behold(NamedTuple):
    """Look at one picture, under a task."""

    name: str
    box: Box
    things: Sequence[Thing]
    """Empty if nobody knows where anything is."""
    task: str = "free_viewing"
    sought: str | None = None
    present: bool = False


class Judge(NamedTuple):
    """Answer for the picture that was looked at last."""

    picture: Behold


class Rate(NamedTuple):
    picture: Behold
    unset: Mapping[str, tuple[Point, Point]]
    """From the top, each such scale's No end and Yes end."""
    begun: bool


Cue = Press | Fixate | Search | Read | Recall | Behold | Judge | Rate


class Amendment(NamedTuple):
    """How a view differs from the one before, so that the display need not load it whole."""

    first: "View"
    """The view that a series of amendments began with. It cannot be shown again afterwards."""
    patches: Sequence[tuple[Box, Image]]


@dataclass(frozen=True, eq=False)
class View:
    name: str
    paint: Callable[[], Image]
    """Called once at most, and not at all if nobody needs the picture."""
    buttons: Mapping[str, Button] = field(default_factory=dict)
    cue: Cue | None = None
    """What the view asks of a participant, in a form that the simulated one can read."""
    pointer: bool = True
    amends: Amendment | None = None
    _made: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    _making: RLock = field(default_factory=RLock, init=False, repr=False)

    @property
    def picture(self) -> Image:
        return self._once("picture", self.paint)

    @property
    def pixels(self) -> bytes:
        return self._once("pixels", lambda: as_pixels(self.picture))

    def _once(self, name: str, make: Callable[[], T]) -> T:
        """In Python 3.11, `cached_property` would hold every view up while one is painted."""
        with self._making:
            if name not in self._made:
                self._made[name] = make()
        made: T = self._made[name]
        return made

    def prepare(self) -> bytes:
        """Draw the view now, so that the display need not."""
        return self.pixels

    def pressed(self, given: Input) -> str | None:
        for name, button in self.buttons.items():
            if button.takes(given):
                return name
        return None


def as_pixels(picture: Image) -> bytes:
    """In the framebuffer's own order."""
    return picture.convert("RGBA").tobytes("raw", "BGRA")
