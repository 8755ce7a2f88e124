"""What every model offers to a live session and to `predict` alike."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from classify.page import Label, Page, Truth

Memory = dict[str, Any]
"""What a model has learnt from one participant's earlier pages, as plain JSON."""


@dataclass
class Model(ABC):
    """A model never changes: it adapts through the memory that is handed to it."""

    label: str
    name: str
    """Stands beside each label, and says what the model rests on."""
    about: dict[str, Any] = field(default_factory=dict, kw_only=True)
    """Its training data and measured quality."""

    @abstractmethod
    def predict(self, page: Page, memory: Memory) -> list[Label]: ...

    @abstractmethod
    def remember(self, page: Page, truth: Truth, memory: Memory) -> Memory:
        """The memory after a page that has been labelled. `truth` may be empty."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The parts that the class's `from_json` needs."""
