"""What a session and its labelling process say to each other."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from classify.models.base import Memory
from classify.page import Label, Page, Truth
from classify.scene import Scene


class Start(NamedTuple):
    session: Path
    earlier_sessions: Sequence[Path]
    use_truth: bool


class Prepare(NamedTuple):
    """A picture is sent once, ahead of its page, which then names it by its number."""

    number: int
    scene: Scene
    skips: Sequence[str]


class ToLabel(NamedTuple):
    name: str
    page: Page
    scene: int | None


class Learn(NamedTuple):
    page: Page
    truth: Truth | None
    """None for an unusable page, of which only the picture is to be let go."""
    scene: int | None


class Ready(NamedTuple):
    memories: dict[str, Memory]
    """What the models have learnt from the participant's earlier sessions."""
    problems: list[str]
    owed: dict[str, list[Label]]
    """The labels of pages that an interruption left without any."""
    reads_scenes: bool


class Labelled(NamedTuple):
    name: str
    labels: list[Label]


class Failed(NamedTuple):
    message: str


Request = Start | Prepare | ToLabel | Learn
Reply = Ready | Labelled | Failed
