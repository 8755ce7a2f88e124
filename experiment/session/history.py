"""What a data folder says of a participant: their sessions, their day and their group."""

import contextlib
import itertools
import re
import unicodedata
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from filelock import SoftFileLock, Timeout

from experiment.session.stored import Session, folder_stem, name_and_number, session_folders
from tracker import GazelabError
from tracker.errors import reason

_LOCK = ".starting"
_LOCK_PATIENCE_S = 30.0


def plain_id(participant: str) -> str:
    """Without what people type differently from one day to the next."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", "".join(_caseless(participant).split()))


def _caseless(participant: str) -> str:
    """IDs that are equal in this form are one person's."""
    return unicodedata.normalize("NFKC", participant).casefold().strip()


@contextlib.contextmanager
def starting(data: Path) -> Iterator[None]:
    """Lets one session at a time read the history and take its place in it, on any computer."""
    try:
        data.mkdir(parents=True, exist_ok=True)
        lock = SoftFileLock(data / _LOCK, timeout=_LOCK_PATIENCE_S).acquire()
    except Timeout as error:
        raise GazelabError(
            f"Another session is still starting in {data}; try again, or delete {data / _LOCK} "
            "if none is."
        ) from error
    except OSError as error:
        raise GazelabError(
            f"{data} cannot be written to ({reason(error)}); choose another data folder."
        ) from error
    with lock:
        yield


class History:
    """What a data folder already holds, as it bears on one participant's next session."""

    def __init__(self, data: Path, participant: str) -> None:
        self.data = data
        self.everyone: list[Session] = []
        self._folders = session_folders(data)
        for path in self._folders:
            with contextlib.suppress(GazelabError):  # a damaged session must not block new ones
                self.everyone.append(Session(path))
        known = sorted({session.participant for session in self.everyone})
        same = (name for name in known if _caseless(name) == _caseless(participant))
        self.participant = participant if participant in known else next(same, participant.strip())
        """As the folder spells it already, if it differs only in case or surrounding blanks."""
        self.similar = [
            name
            for name in known
            if name != self.participant and plain_id(name) == plain_id(participant)
        ]
        """Other IDs that may be the same person's, such as P1 for P01."""
        self.own = sorted(
            (session for session in self.everyone if session.participant == self.participant),
            key=lambda session: session.number,
        )

    def like(self, simulated: bool) -> list[Session]:
        """The participant's own sessions. A rehearsal under their ID says nothing about them."""
        return [session for session in self.own if session.simulated == simulated]

    @property
    def next_session(self) -> int:
        """A folder that has lost its header still holds the number in its name."""
        unread = set(self._folders) - {one.path for one in self.everyone if one.identified}
        stem = folder_stem(self.participant).casefold()
        numbers = [n or 0 for name, n in map(name_and_number, unread) if name.casefold() == stem]
        return 1 + max([*numbers, *(session.number for session in self.own)], default=0)

    @property
    def pages(self) -> int:
        total = 0
        for session in self.own:
            total = max(total, int(session.header.get("pages_before", 0))) + session.pages
        return total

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
            and "group" in session.header
        }
