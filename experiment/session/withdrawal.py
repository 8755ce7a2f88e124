"""Removes all of a participant who withdraws, from the data folder and its backups."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from experiment.privacy import holdings, traces
from experiment.privacy.holder import Holder
from experiment.privacy.holdings import Identity, named_by
from experiment.session import control, stored
from experiment.session.backup import Backup
from experiment.session.history import plain_id, starting
from experiment.session.stored import folder_stem, name_and_number
from tracker import GazelabError
from tracker.errors import reason, suggest

__all__ = ["Withdrawal", "find", "named_by"]

_DEPTH = 3
_REMOVED = {
    "sessions": "Their sessions",
    "results": "Results that hold their data; make these again without them",
    "models": "Models that were trained on them; train these again",
    "copies": "Copies of such models; the sessions and exports around them stay whole",
    "jobs": "Unfinished results; any job that is still running is stopped",
    "backed_up": "In the backup",
}
_LEFT = {
    "elsewhere": "Not deleted, as they lie outside the data folder; delete these yourself",
    "doubtful": "Not deleted, but they may hold their data; look at these",
    "unclear": "Not deleted, as another ID fits these damaged sessions too; to withdraw one, "
    "give its folder's name as an ID",
    "absent": "Backups that are not connected; they are cleared when they are next caught up with",
}


@dataclass
class Withdrawal:
    """What `find` has found. Nothing is changed until it is carried out."""

    data: Path
    names: list[str]
    leavers: traces.Leavers
    spellings: list[str]
    """Other IDs here that may be the same person's."""
    paths: dict[str, list[Path]]
    """By the keys of `_REMOVED` and `_LEFT`."""
    backups: list[Backup] = field(default_factory=list)

    @property
    def results(self) -> list[Path]:
        return self.paths["results"]

    def summary(self) -> dict[str, Any]:
        def groups(titles: dict[str, str]) -> list[dict[str, Any]]:
            filled = (key for key in titles if self.paths[key])
            return [{"title": titles[key], "paths": [*map(str, self.paths[key])]} for key in filled]

        return {
            "removed": groups(_REMOVED),
            "left": groups(_LEFT),
            "spellings": self.spellings,
            "token": holdings.fingerprint(ascii([*self.names, *self.paths["sessions"]])),
        }

    def carry_out(self, token: str) -> list[str]:
        """`token` is from the summary that the operator agreed to. Returns what to tell them.

        All is found afresh, since results may have been made while the operator thought about it.
        """
        with starting(self.data):  # so that no session of theirs begins or is resumed meanwhile
            now = _find(self.data, self.names)
            if now.summary()["token"] != token:
                raise GazelabError("Their sessions have changed meanwhile, so nothing was deleted.")
            try:
                holdings.mark_withdrawn(self.data, now.leavers.fingerprints)
                traces.erase(self.data, now.leavers)
            except OSError as error:
                raise GazelabError(
                    f"{error.filename or self.data} cannot be deleted ({reason(error)}); close "
                    "whatever has it open, check its permissions, and withdraw them again."
                ) from error
        counts = (
            f"{len(now.paths[kind])} {kind[:-1]}(s)" for kind in ("sessions", "results", "models")
        )
        said = ["Deleted {}, {} and {}.".format(*counts)]
        for backup in self.backups:
            said += _clear(backup)
        said += [
            f"'{name}' is spelled nearly the same and was kept; if it is the same person, "
            "withdraw that ID too."
            for name in self.spellings
            if name not in self.names
        ]
        return [*said, "Copies that were made by hand or taken elsewhere remain."]


def find(
    data: Path,
    participant: str,
    model_folders: Sequence[Path] = (),
    also: Sequence[str] = (),
    backup: Path | None = None,
) -> Withdrawal:
    """`also` are further spellings of their ID, and `backup` is the rig's.

    The current folder and `model_folders` are searched too, but nothing there is deleted.
    """
    found = _find(data.resolve(), list(dict.fromkeys([participant, *also])))
    found.backups = Backup.all_of(found.data, backup)
    inside = [found.data, *(one.folder.resolve() for one in found.backups)]
    files = {path for folder in (Path(), *model_folders) for path in _json_files(folder, inside)}
    outside = (traces.standing_alone(path) for path in sorted(files))
    held = (holder.path for holder in outside if holder and found.leavers.are_in(holder))
    found.paths["elsewhere"] = list(dict.fromkeys(held))
    for one in found.backups:
        if one.obstacle:
            found.paths["absent"].append(one.folder)
            continue
        holders = traces.survey(one.folder)
        going = traces.theirs(holders, traces.Leavers(found.leavers.fingerprints))
        found.paths["backed_up"] += [holder.path for holder in going]
        # Another study may share the backup, and use the same IDs.
        namesakes = (h for h in holders if h not in going and {*found.names} & h.holds.keys())
        found.paths["doubtful"] += [holder.path for holder in namesakes]
    found.paths = {key: list(dict.fromkeys(paths)) for key, paths in found.paths.items()}
    return found


def _find(data: Path, names: list[str]) -> Withdrawal:
    if data in (folders := stored.session_folders(data)):
        raise GazelabError(f"{data} is a session; give --data the folder that holds the sessions.")
    sessions, holders = [holdings.identify(path) for path in folders], traces.survey(data)
    known = {name for holder in holders for name in holder.holds if name}
    leavers, unclear = _leavers(names, sessions, holders)
    for name in names:
        there = (session for session in leavers.sessions if _could_be(session, name))
        if name not in known and not any(there):
            raise GazelabError(
                f"{data} holds no session of '{name}'; {_hint(name, known, unclear)}"
            )
    going = traces.theirs(holders, leavers)
    for holder in going:
        session = {"session": holder.path, "copy": holder.path.parent}.get(holder.kind)
        if session and control.is_running(session):
            why = " with a model that was trained on them" * (holder.kind == "copy")
            raise GazelabError(f"{session} is still running{why}; end it first.")

    def of_kind(kind: str) -> list[Path]:
        return list(dict.fromkeys(holder.path for holder in going if holder.kind == kind))

    models = of_kind("model")
    paths: dict[str, list[Path]] = {key: [] for key in _REMOVED | _LEFT}
    paths |= {"sessions": of_kind("session"), "models": models, "copies": of_kind("copy")}
    paths |= {"results": [path for path in of_kind("result") if path not in models]}
    paths |= {"jobs": of_kind("job"), "unclear": unclear}
    staying = (holder for holder in holders if holder not in going)
    paths["doubtful"] = [one.path for one in staying if leavers.may_be_in_other(one, data)]
    alike = {plain_id(name) for name in names}
    spellings = sorted(name for name in known - {names[0]} if plain_id(name) in alike)
    return Withdrawal(data, names, leavers, spellings, paths)


def _leavers(
    names: list[str], sessions: list[Identity], holders: list[Holder]
) -> tuple[traces.Leavers, list[Path]]:
    """Who they are, and the damaged sessions that could as well be someone else's."""
    rest = [holder.holds for holder in holders if holder.kind != "session"]
    linked = {one for holds in rest for name in names for one in holds.get(name, ())}
    guesses = {session.participant for session in sessions if not session.sure}
    sure = [session for session in sessions if session.sure]
    rivals = {name for holds in rest for name in holds if name} - guesses
    rivals = (rivals | {session.participant for session in sure}) - {*names}
    # Nobody has two sessions of one number.
    numbers = {name_and_number(session.path) for session in sure if session.participant in names}
    own, unclear = [], []
    for session in sessions:
        if not any(_could_be(session, name) for name in names):
            continue
        disputed = name_and_number(session.path) in numbers or any(
            _could_be(session, one) for one in rivals
        )
        if session.sure or session.path.name in names or not disputed:
            own.append(session)
        else:
            unclear.append(session.path)
    staying = {one for s in sessions if s not in own for one in traces.of_session(s)}
    fingerprints = linked.union(*map(traces.of_session, own)) - staying
    leavers = traces.Leavers(fingerprints, names, own)
    if any(session.uid_lost for session in own):
        leavers.others = staying | traces.named_others(holders, names)
    return leavers, unclear


def _could_be(session: Identity, name: str) -> bool:
    if name in (session.participant, session.path.name):
        return True
    return not session.sure and folder_stem(name) == session.participant


def _hint(name: str, known: set[str], unclear: list[Path]) -> str:
    if unclear:
        return f"{unclear[0].name} is damaged, so give that name as the ID if it is theirs."
    if alike := sorted(other for other in known if plain_id(other) == plain_id(name)):
        return "did you mean " + " or ".join(f"'{other}'" for other in alike) + "?"
    return suggest(name, known) if known else "check --data."


def _clear(backup: Backup) -> list[str]:
    later = "They are removed from it when it is next caught up with, as by gazelab backup."
    if obstacle := backup.obstacle:
        return [f"{obstacle} {later}"]
    try:
        backup.catch_up(copying=False)
    except (OSError, GazelabError) as error:
        return [f"The backup {backup.folder} could not be cleared ({reason(error)}). {later}"]
    return [f"The backup {backup.folder} has been cleared of them."]


def _json_files(root: Path, skipped: list[Path]) -> Iterator[Path]:
    root = root.resolve()
    for parent, folders, files in os.walk(root):
        if any(Path(parent).is_relative_to(folder) for folder in skipped):
            folders.clear()
            continue
        deeper = len(Path(parent).relative_to(root).parts) < _DEPTH
        folders[:] = [name for name in folders if deeper and not name.startswith((".", "part-"))]
        yield from (Path(parent, name) for name in files if name.lower().endswith(".json"))
