"""What a session and its labelling process say to each other."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from classify.models.base import Memory
from classify.page import Label, Page, Truth


class Start(NamedTuple):
    session: Path
    earlier_sessions: Sequence[Path]
    use_truth: bool


class ToLabel(NamedTuple):
    name: str
    page: Page


class Learn(NamedTuple):
    page: Page
    truth: Truth


class Ready(NamedTuple):
    memories: dict[str, Memory]
    """What the models have learnt from the participant's earlier sessions."""
    problems: list[str]
    owed: dict[str, list[Label]]
    """The labels of pages that an interruption left without any."""


class Labelled(NamedTuple):
    name: str
    labels: list[Label]


class Failed(NamedTuple):
    message: str


Reply = Ready | Labelled | Failed
