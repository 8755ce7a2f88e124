"""How far an interrupted session had come, read from its own log."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from experiment.session.control import running
from experiment.session.course import ShownPage
from experiment.session.history import History
from experiment.session.stored import LOG, Session
from tracker import GazelabError
from tracker.recording.seal import Damage


@dataclass
class Progress:
    """As it stands, that of a new session."""

    ends: defaultdict[int, list[dict[str, Any]]] = field(default_factory=lambda: defaultdict(list))
    """By block, how each page ended. One that was cut off has been seen, so it counts too."""
    shown: Counter[str] = field(default_factory=Counter)
    ratings: dict[str, int] = field(default_factory=dict)
    """The questionnaire's answers."""

    @property
    def pages(self) -> int:
        return sum(map(len, self.ends.values()))

    def add(self, page: ShownPage) -> None:
        self.ends[page.columns["block"]].append(page.columns)
        self.shown.update(aoi["item"] for aoi in page.aois if "item" in aoi)

    @classmethod
    def of(cls, session: Session) -> "Progress":
        progress = cls(ratings=dict(session.course.ratings))
        for page in session.course.pages:
            progress.add(page)
        return progress


def check_resumable(session: Session, history: History) -> None:
    if why := why_not_resumable(session, history.next_session - 1, session.verify()):
        raise GazelabError(why)
    if running(session):
        raise GazelabError(f"{session.path} is still running; end it first.")


def why_not_resumable(session: Session, newest: int, damage: Sequence[Damage]) -> str | None:
    """`newest` is the number of the participant's last session."""
    if session.protocol is None:
        return f"{session.path} is a plain recording; start another with gazelab record."
    if session.complete:
        return f"{session.path} was finished, so there is nothing to resume."
    if newest > session.number:
        return (
            f"{session.path} cannot go on, since {session.participant} has a later session; "
            "start a new one with gazelab run."
        )
    # Without these, it is not known which pages were shown or how to label the rest.
    needed = {LOG, *(model.name for model in session.models)}
    for one in damage:
        lost_part = one.file.startswith("part-") and "/" not in one.file
        if Path(one.file).name in needed or lost_part or not session.identified:
            return f"{session.path} cannot go on, since {one}; start a new one with gazelab run."
    return None
