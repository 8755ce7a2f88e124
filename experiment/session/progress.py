"""How far an interrupted session had come, read from its own log."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from experiment.session.control import running
from experiment.session.history import History
from experiment.session.stored import Session
from tracker import GazelabError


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

    @classmethod
    def of(cls, session: Session) -> "Progress":
        progress = cls()
        ended = {event["page"]: event["columns"] for event in session.events("page_end")}
        for page in session.events("page"):
            columns = page["columns"] | ended.get(page["page"], {"ended_by": "crash"})
            progress.ends[columns["block"]].append(columns)
            progress.shown.update(aoi["item"] for aoi in page["aois"] if "item" in aoi)
        answers = (event for event in session.events("response") if event["page"] is None)
        progress.ratings = {event["item"]: event["value"] for event in answers}
        return progress


def check_resumable(session: Session, history: History) -> None:
    if session.protocol is None:
        raise GazelabError(
            f"{session.path} is a plain recording; start another with gazelab record."
        )
    if session.complete:
        raise GazelabError(f"{session.path} was finished, so there is nothing to resume.")
    if history.next_session > session.number + 1:
        raise GazelabError(
            f"{session.path} cannot go on, since {session.participant} has a later session; "
            "start a new one with gazelab run."
        )
    if running(session):
        pid = session.events("process")[-1]["pid"]
        raise GazelabError(f"{session.path} is still running, as process {pid}.")
