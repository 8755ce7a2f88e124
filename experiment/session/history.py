"""What a data folder says of a participant: their sessions, their day and their group."""

import contextlib
import itertools
import re
import unicodedata
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from experiment.session.stored import Session, session_folders
from tracker import GazelabError


def plain_id(participant: str) -> str:
    """Without what people type differently from one day to the next."""
    folded = unicodedata.normalize("NFKC", participant).casefold()
    return re.sub(r"(?<!\d)0+(?=\d)", "", "".join(folded.split()))


class History:
    """What a data folder already holds, as it bears on one participant's next session."""

    def __init__(self, data: Path, participant: str) -> None:
        self.data = data
        self.participant = participant
        self.everyone: list[Session] = []
        for path in session_folders(data):
            with contextlib.suppress(GazelabError):  # a damaged session must not block new ones
                self.everyone.append(Session(path))
        self.own = sorted(
            (session for session in self.everyone if session.participant == participant),
            key=lambda session: session.number,
        )

    def like(self, simulated: bool) -> list[Session]:
        """The participant's own sessions. A rehearsal under their ID says nothing about them."""
        return [session for session in self.own if session.simulated == simulated]

    @property
    def next_session(self) -> int:
        return self.own[-1].number + 1 if self.own else 1

    @property
    def pages(self) -> int:
        return int(self.own[-1].header["pages_before"]) + self.own[-1].pages if self.own else 0

    def day_on(self, today: date) -> int:
        return len({session.started.date() for session in self.own} | {today})

    def group(self, protocol: str, simulated: bool) -> int:
        """The participant's counterbalancing group: theirs already, or the first that is free."""
        free = next(self.free_groups(protocol, simulated))
        return self._groups(protocol, simulated).get(self.participant, free)

    def free_groups(self, protocol: str, simulated: bool) -> Iterator[int]:
        taken = set(self._groups(protocol, simulated).values())
        return (group for group in itertools.count() if group not in taken)

    def _groups(self, protocol: str, simulated: bool) -> dict[str, int]:
        return {
            session.participant: int(session.header["group"])
            for session in self.everyone
            if (session.protocol_name, session.simulated) == (protocol, simulated)
        }
