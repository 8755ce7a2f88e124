"""Keeps a verified copy of every session in a second folder, whose drive may come and go.

The data folder notes what each backup was given, so it can tell what waits while the drive is away.
Nothing is ever copied back.
"""

import contextlib
import os
import platform
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from experiment.privacy import holdings
from experiment.privacy.holder import Holder
from experiment.privacy.records import BACKUP_NOTES, PREFIX, Record, read_record, remove
from experiment.session import control, copies, stored
from tracker import GazelabError
from tracker.errors import reason

_LOCK = f"{PREFIX}backup"
_UNFINISHED = f"{PREFIX}copy"
_EARLIER = f"{PREFIX}earlier"
_PLACE = "place.json"
_PATIENCE_S = 60.0


class Standing(NamedTuple):
    present: bool
    waiting: int
    """How many sessions and withdrawals `catch_up` would see to."""
    warnings: list[str]


@dataclass
class Outcome:
    done: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        return self.done + self.warnings


class _Place(BaseModel):
    folder: str
    computer: str
    mount: str | None = None
    """Where its drive was mounted when it was last used."""
    withdrawn: int = 0
    """How many of the data folder's withdrawn fingerprints it has been rid of."""


class Backup:
    def __init__(self, data: Path, folder: Path, computer: str | None = None) -> None:
        self.data, self.folder = data.resolve(), Path(os.path.abspath(folder))  # noqa: PTH100
        self._place = _Place(folder=str(self.folder), computer=computer or platform.node())
        key = holdings.fingerprint(f"{self._place.computer} {self.folder}")
        self._notes = self.data / BACKUP_NOTES / key
        with contextlib.suppress(OSError, ValueError):
            self._place = _Place.model_validate_json((self._notes / _PLACE).read_bytes())

    @classmethod
    def all_of(cls, data: Path, named: Path | None) -> list["Backup"]:
        """With those that were named earlier, or on other computers: they hold copies too."""
        found = [cls(data, named)] if named else []
        for path in sorted(data.glob(f"{BACKUP_NOTES}/*/{_PLACE}")):
            with contextlib.suppress(OSError, ValueError):
                place = _Place.model_validate_json(path.read_bytes())
                found.append(cls(data, Path(place.folder), place.computer))
        return list({backup._notes: backup for backup in found}.values())

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be used now. It is never made, since that might be on the wrong drive."""
        absent = f"The backup folder {self.folder} is not there; connect its drive"
        if self._place.computer != platform.node():
            shared = os.path.exists(self.folder / _LOCK)  # noqa: PTH110
            return None if shared else f"{absent} to the computer {self._place.computer}."
        if not os.path.isdir(self.folder):  # noqa: PTH112 (a drive that is not ready raises)
            return f"{absent}." if self._place.mount else f"{absent}, or make the folder."
        real = self.folder.resolve()
        if real.is_relative_to(self.data) or self.data.is_relative_to(real):
            return f"The backup folder {self.folder} overlaps the data folder; name one apart."
        if self._place.mount and _mount(real) in Path(self._place.mount).parents:
            return f"{absent} at {self._place.mount}."
        return None

    def standing(self) -> Standing:
        obstacle = self.obstacle
        sessions = self._ended()
        waiting = [session for session in sessions if self._waits(session, not obstacle)]
        leavers = self._leavers_wait(not obstacle)
        warnings = [obstacle] if obstacle else []
        if waiting:
            warnings.append(f"{len(waiting)} session(s) have yet to be backed up.")
        if leavers:
            warnings.append("A withdrawal has yet to be carried out in the backup.")
        for session in sorted({*sessions} - {*waiting}):
            warnings += self._problems(session)
        return Standing(not obstacle, len(waiting) + leavers, warnings)

    def catch_up(self, thorough: bool = False, copying: bool = True) -> Outcome:
        """Withdrawals come first, and again last, for one that was made meanwhile."""
        if self.obstacle:
            return Outcome(warnings=self.standing().warnings)
        outcome = Outcome()
        with control.held(self.folder / _LOCK, _PATIENCE_S) as alone:
            if not alone:
                raise GazelabError("another program is using it")
            self._recover()
            self._withdraw(outcome)
            copied, failures = 0, Counter[str]()
            for session in self._ended() if copying else []:
                try:
                    if self._waits(session, present=True) or (thorough and self._spoilt(session)):
                        copied += self._copy(session)
                    outcome.warnings += self._problems(session)
                except OSError as error:
                    failures[reason(error)] += 1
                finally:
                    with contextlib.suppress(OSError):
                        self._recover()
            self._withdraw(outcome)
        for why, count in failures.items():
            outcome.warnings.append(_failure(f"{count} session(s) were not backed up", why))
        if copied:
            near = self.folder.stat().st_dev == self.data.stat().st_dev
            where = f"{self.folder}{', on the same drive as the data,' * near}"
            outcome.done.append(f"Copied {copied} session(s) to {where} and verified them.")
        return outcome

    def _ended(self) -> list[Path]:
        """The latest first, as its operator is the one who waits."""
        found = (path for path in stored.session_folders(self.data) if path != self.data)
        ended = [path for path in found if not control.is_running(path)]
        return sorted(ended, key=lambda path: -path.stat().st_mtime)

    def _target(self, session: Path) -> Path:
        return self.folder / session.relative_to(self.data)

    def _note(self, session: Path) -> Path:
        name = session.relative_to(self.data).as_posix()
        return self._notes / f"{PREFIX}{holdings.fingerprint(name)}.json"

    def _problems(self, session: Path) -> list[str]:
        note = read_record(self._note(session))
        return note.reasons if note else []

    def _waits(self, session: Path, present: bool) -> bool:
        note = read_record(self._note(session))
        if not (note and note.stamps) or note.stamps[0] != copies.stamp_of(session):
            return True
        return present and note.stamps[1] != copies.stamp_of(self._target(session), times=False)

    def _spoilt(self, session: Path) -> bool:
        """Whether either has changed in a way that sizes and times do not show."""
        target = self._target(session)
        return bool(
            self._problems(session) or copies.damage_of(target) or copies.lacking(session, target)
        )

    def _leavers_wait(self, present: bool) -> bool:
        withdrawn = holdings.withdrawn(self.data)
        if present:
            return bool(withdrawn - holdings.withdrawn(self.folder))
        return len(withdrawn) > self._place.withdrawn

    def _withdraw(self, outcome: Outcome) -> None:
        withdrawn = holdings.withdrawn(self.data)
        if withdrawn - holdings.withdrawn(self.folder):
            from experiment.privacy import traces  # it loads the readers of tables

            if traces.erase(self.folder, traces.Leavers(withdrawn)):
                outcome.done.append(f"Removed those who have withdrawn from {self.folder}.")
            holdings.mark_withdrawn(self.folder, withdrawn)
        if self._place.computer == platform.node():
            self._place.mount = str(_mount(self.folder.resolve()))
        self._place.withdrawn = len(withdrawn)
        self._notes.mkdir(parents=True, exist_ok=True)
        (self._notes / _PLACE).write_text(self._place.model_dump_json(), "utf-8")

    def _copy(self, session: Path) -> bool:
        """The copy is made out of sight, and takes its place only once it has been verified."""
        who, stamp, target = (
            holdings.identify(session),
            copies.stamp_of(session),
            self._target(session),
        )
        withdrawn = holdings.withdrawn(self.data, self.folder)
        if withdrawn & {*who.fingerprints}:
            note = Record(kind="backup", holds={who.participant: who.fingerprints})
            note.reasons = [f"{session} is of someone who withdrew; run gazelab withdraw again."]
            return self._keep(note, session, stamp, copied=False)
        new = self.folder / _UNFINISHED / session.name
        for name in copies.files_of(session):
            copies.copy_file(session / name, new / name)
        if copies.stamp_of(session) != stamp or control.is_running(session):
            raise OSError("it changed meanwhile, and will be copied next time")
        if copies.lacking(new, session):
            raise OSError("the copy differs from the original, so check the drive")
        for model in new.glob("*.json"):
            if holdings.held_by_model(model) & withdrawn:
                Holder("copy", model).erase(self.folder)
        damage = copies.damage_of(new)
        refusal = copies.reason_to_keep(target, new, damage) if target.exists() else None
        note = Record(kind="backup", holds={who.participant: who.fingerprints})
        if earlier := read_record(self._note(session)):  # it may know what a damaged one has lost
            note.holds = holdings.merged(earlier.holds or {}, note.holds or {})
        if refusal:
            note.reasons = [f"{session} {refusal}, so its earlier copy in {self.folder} was kept."]
            return self._keep(note, session, stamp, copied=False)
        if damage:
            note.reasons = [f"{session} is damaged ({damage}), and was backed up as it is."]
        if target.exists():
            copies.move(target, self.folder / _EARLIER / target.relative_to(self.folder))
        copies.move(new, target)
        return self._keep(note, session, stamp, copied=not damage)

    def _keep(self, note: Record, session: Path, stamp: str, copied: bool) -> bool:
        note.stamps = [stamp, copies.stamp_of(self._target(session), times=False)]
        note.write(self._note(session))
        if not session.exists():  # it has been withdrawn meanwhile
            remove(self._note(session))
        return copied

    def _recover(self) -> None:
        """Puts back a copy whose successor never took its place, and clears away the rest."""
        earlier = self.folder / _EARLIER
        for session in stored.session_folders(earlier):
            if not (target := self.folder / session.relative_to(earlier)).exists():
                copies.move(session, target)
        remove(earlier)
        remove(self.folder / _UNFINISHED)


def standing(data: Path, folder: Path | None) -> Standing:
    """Looks only at sizes and times, and never raises."""
    try:
        return Backup(data, folder).standing() if folder else Standing(False, 0, [])
    except OSError as error:
        return Standing(
            False, 0, [_failure(f"The backup {folder} cannot be checked", reason(error))]
        )


def catch_up(data: Path, folder: Path | None, thorough: bool = False) -> Outcome:
    """Never raises. If `thorough`, the copies that seem up to date are verified again."""
    try:
        return Backup(data, folder).catch_up(thorough) if folder else Outcome()
    except (OSError, GazelabError) as error:
        return Outcome(
            warnings=[_failure(f"The backup {folder} was not brought up to date", reason(error))]
        )


def _failure(what: str, why: str) -> str:
    return f"{what} ({why}); gazelab backup tries again."


def _mount(folder: Path) -> Path:
    return next((path for path in (folder, *folder.parents) if os.path.ismount(path)), folder)
