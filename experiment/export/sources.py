"""Opens a STUDY: a session, a folder of sessions, or a folder of study tables."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from classify.models.base import Memory
from classify.quality import left_out
from classify.study.pages import Entry, entries, judged
from classify.study.pictures import picture_inside
from classify.study.tables import KEY, Study, read_study, table_file
from experiment.export.tables import SessionTables
from experiment.session.stored import Session, damage_in_words, session_folders
from tracker import GazelabError
from tracker.errors import reason
from tracker.recording.reader import read_versioned

MODELS = "models"
START_FORMAT = 1
DAMAGE = (GazelabError, LookupError, TypeError, ValueError, OSError, pl.exceptions.PolarsError)
"""What reading a damaged session can raise."""


def describe_damage(session: Path, error: Exception) -> str:
    """Of a session that cannot be read at all."""
    why = str(error)
    if not isinstance(error, GazelabError):
        why = f"it is damaged ({type(error).__name__}: {reason(error)[:120]})"
    return f"{session} is left out: {why.rstrip('.')}."


class StartingPoint(NamedTuple):
    """The models that a session ran with, and what they knew of the participant by then."""

    models: list[Path]
    memories: dict[str, Memory]
    use_truth: bool


def starting_point(session: Session) -> StartingPoint | None:
    starts = session.events("start")
    if not (session.protocol and starts):
        return None
    use_truth = session.protocol.get("learn_from_truth", True)
    return StartingPoint(session.models, starts[0]["memories"], use_truth)


class Source:
    """Sessions are read one at a time, so a study of any size fits in memory.

    Where real and simulated data lie side by side, the simulated are left out unless asked for.
    """

    def __init__(self, path: Path, with_simulated: bool, say: Callable[[str], None]) -> None:
        if not path.is_dir():
            raise GazelabError(f"{path} is not a folder; name a session, or a folder of them.")
        self.path = path
        self.damaged: list[str] = []
        """A sentence on each session that was read only in part, or not at all."""
        self.tables: Study | None = None
        self.sessions: list[Session] = []
        self.whole = True
        """False if simulated data were left out."""
        self.left_out: str | None = None
        """A sentence on its unusable pages, once `entries` has gone through them."""
        self.say = say
        self._simulated = self._real = pl.DataFrame()
        if table_file(path, "pages"):
            self.tables = judged(self._real_pages(read_study(path, say), with_simulated))
        else:
            self.sessions = self._find_sessions(with_simulated)

    def each_session(self) -> Iterator[SessionTables]:
        for session in self.sessions:
            try:
                tables = SessionTables(Session(session.path))  # so that its log is not kept
                tables.study()
            except DAMAGE as error:
                self.damaged.append(describe_damage(session.path, error))
            else:
                if said := damage_in_words(session.path, tables.damage):
                    self.damaged.append(said)
                yield tables

    def entries(self) -> Iterator[Entry]:
        """Every page. At the end, it says how many of them are unusable."""
        found: Iterator[Entry]
        if self.tables is None:
            found = (entry for tables in self.each_session() for entry in tables.entries())
        else:
            found = entries(self.tables, partial(picture_inside, self.path))
        rows = []
        for entry in found:
            rows.append(entry.row)
            yield entry
        if (said := left_out(rows)) and said != self.left_out:
            self.left_out = said
            self.say(said)

    def starting_point(self, row: dict[str, Any]) -> StartingPoint | None:
        """For the session that a page belongs to."""
        for session in self.sessions:
            if (session.participant, session.number) == (row["participant"], row["session"]):
                start = starting_point(Session(session.path))
                return start if start and all(map(session.is_whole_model, start.models)) else None
        if not row.get("models"):
            return None
        saved = read_versioned(self.path / MODELS / Path(row["models"]).name, START_FORMAT)
        models = [self.path / MODELS / Path(name).name for name in saved["models"]]
        return StartingPoint(models, saved["memories"], saved["use_truth"])

    def without_left_out(self, table: pl.DataFrame) -> pl.DataFrame:
        """One of the folder's tables, less the simulated rows if those are left out."""
        if self._simulated.is_empty():
            return table
        table = table.filter(pl.col("participant").is_in(self._real["participant"].to_list()))
        if "simulated" in table.columns:  # rows between pages have no other sign
            table = table.filter(pl.col("simulated").cast(pl.String).ne_missing("1"))
        if "page" not in table.columns:
            return table
        return table.join(self._simulated, on=KEY, how="anti", maintain_order="left")

    def raise_if_damaged(self) -> None:
        """Call this last: what could be read has been used, yet the result is not whole."""
        if self.damaged:
            raise GazelabError(" ".join(dict.fromkeys(self.damaged)))

    def _find_sessions(self, with_simulated: bool) -> list[Session]:
        sessions = []
        for folder in session_folders(self.path):
            try:
                sessions.append(Session(folder))
            except GazelabError as error:
                self.damaged.append(describe_damage(folder, error))
        if not sessions:
            self.raise_if_damaged()
            raise GazelabError(f"{self.path} holds no sessions and no pages.csv; check the path.")
        real = [session for session in sessions if not session.simulated]
        if real and len(real) < len(sessions) and not with_simulated:
            self._left_out(f"{len(sessions) - len(real)} simulated session(s)")
            sessions = real
        counts = Counter((session.participant, session.number) for session in sessions)
        if twins := [s.path for s in sessions if counts[s.participant, s.number] > 1]:
            raise GazelabError(
                f"{twins[0]} and {twins[1]} are the same session number of one participant ID; "
                "move one of them out, and treat it as a study of its own."
            )
        return sorted(sessions, key=lambda session: (session.participant, session.number))

    def _real_pages(self, study: Study, with_simulated: bool) -> Study:
        pages = study["pages"]
        if with_simulated or "simulated" not in pages.columns:
            return study
        simulated = pages.filter(pl.col("simulated") == 1)
        if len(simulated) in (0, len(pages)):
            return study
        self._left_out(f"{len(simulated)} simulated page(s)")
        self._simulated, self._real = simulated, pages.join(simulated, on=KEY, how="anti")
        return {name: self.without_left_out(table) for name, table in study.items()}

    def _left_out(self, what: str) -> None:
        self.whole = False
        self.say(f"Left out {what}; --include-simulated keeps them.")
