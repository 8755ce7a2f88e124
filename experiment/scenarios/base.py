"""What a scenario has to provide, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from PIL.Image import Image

from experiment.screens.canvas import Style
from experiment.screens.view import View
from experiment.session.pages import Pages
from experiment.session.stage import Stage
from experiment.settings.base import LocalPath, Settings, key
from experiment.settings.image_contents import read_contents
from experiment.settings.passage_files import read_passages
from experiment.settings.sections import Images, Passages
from stimuli.areas import Box
from stimuli.drawings import Drawings
from stimuli.images import Collection, Fit, ImageFolder
from stimuli.passages import Passage
from stimuli.scenes import Pictures
from tracker.errors import GazelabError
from tracker.screen import Point

MAX_PAGES = 2000
Ends = Sequence[Mapping[str, Any]]
"""The columns that each of a block's pages ended with, so far."""


def pages_key(default: int, meaning: str = "How many pages the block has.") -> Any:
    return key(default, meaning, ge=1, le=MAX_PAGES)


def practice_key(default: int) -> Any:
    return key(default, "Pages before those, which are not scored or trained on.", ge=0, le=100)


class _UsedImages(ImageFolder):
    """Remembers which files were read for pages."""

    def __init__(self, folder: Path, fit: Fit) -> None:
        super().__init__(folder, fit)
        self.used: dict[str, Path] = {}

    def open(self, name: str, side_px: int) -> Image:
        self.used[name] = self._folder / name
        return super().open(name, side_px)

    def unreadable(self) -> list[str]:
        used = dict(self.used)
        problems, self.used = super().unreadable(), used
        return problems


class Materials:
    """The stimuli of a protocol, read when a block first asks for them."""

    def __init__(self, images: Images, passages: Passages | None = None) -> None:
        self.passage_settings = passages or Passages()
        self.passages_title = str(self.passage_settings.source or "the built-in set")
        self._unreadable: list[str] | None = None
        self._settings = images
        self._images: Collection | None = None

    @property
    def images(self) -> Collection:
        if self._images is None:
            folder, fit = self._settings.folder, self._settings.fit
            self._images = _UsedImages(folder, fit) if folder else Drawings()
        return self._images

    @cached_property
    def pictures(self) -> Pictures:
        """The images, to be shown one at a time."""
        table = self._settings.contents
        if table and not self._settings.folder:
            raise GazelabError(f"{table} describes your own images; set images.folder too.")
        return Pictures(self.images, read_contents(table, self.images) if table else None)

    @cached_property
    def passages(self) -> list[Passage]:
        return read_passages(self.passage_settings.source)

    @property
    def image_files(self) -> Mapping[str, Path]:
        """The lab's own images that have been put on pages, by their names."""
        return self._images.used if isinstance(self._images, _UsedImages) else {}

    @property
    def credits(self) -> list[str]:
        return [self._images.credit] if self._images and self._images.credit else []

    def unreadable(self) -> list[str]:
        """A message for each image that cannot be read, whether or not it is on a page."""
        if self._images and self._unreadable is None:
            self._unreadable = self._images.unreadable()
        return self._unreadable or []


class Planning(NamedTuple):
    materials: Materials
    style: Style
    random: Random
    group: int
    """The participant's counterbalancing group, from 0."""
    orders: int
    """How many block orders the groups cycle through."""
    block: int
    """The block's place in the protocol file."""
    exact: bool
    """The block must run all its pages, whatever its own rule for ending."""
    seen: Container[str]
    """The stimuli of the participant's earlier sessions."""
    taken: set[str]
    """The stimuli of this session's other blocks; a block adds its own."""
    days_left: int


class Trial(NamedTuple):
    views: Sequence[View]
    """Drawn and loaded during the fixation cross."""
    start_px: Point
    """Where the cross goes."""
    run: Callable[[], None]
    """Shows one page, through `Pages.show`."""
    announce: Callable[[], None] | None = None
    """Comes before the cross."""
    frame: Box | None = None
    """The first view's `image` AOI, so that models can work on it ahead of the page."""


class Block(Settings, ABC):
    """A `[[block]]` of a protocol. Subclasses add their own keys."""

    scenario: str
    module: LocalPath | None = None
    """The file that defines the scenario, if it is a lab's own."""
    pages: int = pages_key(30)
    practice_pages: int = practice_key(1)
    break_every: int = key(0, "Pages between breaks; 0 for none.", ge=0)

    @abstractmethod
    def plan(self, planning: Planning) -> "PlannedBlock":
        """Choose and load all the stimuli, or raise if they cannot be shown."""

    def problems(self, materials: Materials, style: Style) -> Iterable[str]:
        """For `gazelab check`: faults in stimuli that any one plan might not use."""
        return ()


class PlannedBlock(ABC):
    labels: Sequence[str] = ()
    """What is predicted after each page."""
    conditions: Sequence[str] = ()
    """The values of its `condition` column, if it has its own."""
    page_s = 10.0
    """A page's usual length."""

    def __init__(self, settings: Block) -> None:
        self.settings = settings
        self.pages = settings.practice_pages + settings.pages

    @abstractmethod
    def introduce(self, stage: Stage) -> None:
        """Give the instructions."""

    @abstractmethod
    def trial(self, index: int, pages: Pages) -> Trial:
        """Practice pages come first."""

    @property
    @abstractmethod
    def contents(self) -> object:
        """What the pages hold, as plain data. A session resumes only if this is unchanged."""

    @property
    def source_texts(self) -> Mapping[str, str]:
        """Texts that the pages are made of, by what to call them. They must not change either."""
        return {}

    @property
    def stimulus_boxes(self) -> Sequence[Box]:
        """Where its stimuli are, for validation to cover. None at all means anywhere."""
        return ()

    def is_over(self, ends: Ends) -> bool:
        """Whether to stop before the pages run out."""
        return False

    def progress(self, number: int, ends: Ends) -> str:
        return f"page {number} of {self.settings.pages}"
