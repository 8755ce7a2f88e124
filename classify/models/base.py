"""What every model offers to a live session and to `predict` alike."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from classify.page import Label, Page, Truth
from classify.scene import Scene

Memory = dict[str, Any]
"""What a model has learnt from one participant's earlier pages, as plain JSON."""


def describe_data(participants: Sequence[str], simulated: Sequence[bool]) -> dict[str, Any]:
    """The start of a model's `about`, from whose each training page is and whether it is real."""
    gaze = "simulated" if all(simulated) else "partly simulated" if any(simulated) else "real"
    return {"participants": len(set(participants)), "pages": len(participants), "gaze": gaze}


@dataclass
class Model(ABC):
    """A model never changes: it adapts through the memory that is handed to it."""

    label: str
    name: str
    """Stands beside each label, and says what the model rests on."""
    about: dict[str, Any] = field(default_factory=dict, kw_only=True)
    """Its training data, features and measured quality."""

    @property
    def reads_scenes(self) -> bool:
        """If no model does, a live session does not hand over its pictures."""
        return type(self).prepare is not Model.prepare

    def prepare(self, scene: Scene) -> None:  # noqa: B027
        """The next page will show this. Called during the fixation cross, to work ahead."""

    @abstractmethod
    def predict(self, page: Page, memory: Memory) -> list[Label]: ...

    @abstractmethod
    def remember(self, page: Page, truth: Truth, memory: Memory) -> Memory:
        """The memory after a page that has been labelled. `truth` may be empty."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The parts that the class's `from_json` needs."""


@dataclass
class WithdrawnModel(Model):
    """Stands in a session for a model that was trained on someone who has since withdrawn."""

    def predict(self, page: Page, memory: Memory) -> list[Label]:
        return []

    def remember(self, page: Page, truth: Truth, memory: Memory) -> Memory:
        return memory

    def to_json(self) -> dict[str, Any]:
        return {}

    @classmethod
    def from_json(cls, label: str, name: str, parts: dict[str, Any]) -> Self:
        return cls(label, name)
