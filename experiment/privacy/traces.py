"""Finds all that a data folder or a backup holds of some people, and removes it."""

import contextlib
import re
import time
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from experiment.export.sources import MODELS
from experiment.privacy import holdings, unrecorded
from experiment.privacy.holder import Holder, Kind
from experiment.privacy.holdings import Identity, everyone, fingerprint
from experiment.privacy.records import (
    BACKUP_NOTES,
    PREFIX,
    RESULT_NAME,
    RESULTS,
    Record,
    Workplace,
    finished_records,
    read_record,
)
from experiment.session import stored
from experiment.session.stored import folder_stem

STOPPING_S = 10.0
"""How long a job has to notice a withdrawal, before its folder is emptied under it."""
_PSEUDONYM = re.compile("[bcdfghjkmnpqrstv]{8}")
_SEARCHED_BYTES = 1 << 20


@dataclass
class Leavers:
    fingerprints: set[str]
    names: Collection[str] = ()
    """Their IDs. These count only in their own data folder, since another study may reuse them."""
    sessions: list[Identity] = field(default_factory=list)
    others: set[str] | None = None
    """If a session of theirs has lost its uid: the fingerprints that are known not to be it."""

    def are_in(self, holder: Holder) -> bool:
        if self.fingerprints & _fingerprints(holder):
            return True
        if holder.kind == "session":
            return holder.path in (session.path for session in self.sessions)
        if any(name in holder.holds for name in self.names):
            return True
        if {session.path.name for session in self.sessions} & {
            *re.findall(r"[\w-]+", holder.mentions)
        }:
            return True
        return holder.kind in ("result", "job") and self._may_be_in(holder)

    def _may_be_in(self, holder: Holder) -> bool:
        """A result can be made again, so one that nothing clears of them counts as theirs."""
        if self.others is not None and any(
            _PSEUDONYM.fullmatch(name) and not self.others & {fingerprint(name), *known}
            for name, known in holder.holds.items()
        ):
            return True
        if not (holder.partly and self.sessions):
            return False
        named = RESULT_NAME.fullmatch(holder.path.name)
        if named and named["whose"] and named["whose"] not in map(folder_stem, self.names):
            return False
        since_s = min(session.started_s for session in self.sessions)
        return any(path.stat().st_mtime >= since_s for path in holder.files or [holder.path])

    def may_be_in_other(self, holder: Holder, root: Path) -> bool:
        """For what is never deleted on a guess, and is shown instead."""
        if holder.kind == "model" and self.others is not None:
            return not everyone(holder.holds) <= self.others
        if holder.kind != "other":
            return holder.kind == "own" and self.are_in(holder)
        if holder.path.is_relative_to(root / RESULTS):
            return True
        text = str(holder.path.relative_to(root))
        with contextlib.suppress(OSError), holder.path.open("rb") as file:
            if b"\0" not in (top := file.read(_SEARCHED_BYTES)):
                text += f"\n{top.decode(errors='replace')}"
        # One or two characters are in any text by chance.
        sought = [re.escape(name.strip()) for name in self.names if len(name.strip()) > 2]
        return any(re.search(rf"(?<![^\W_]){name}(?![^\W_])", text, re.I) for name in sought)


def of_session(session: Identity) -> set[str]:
    """With those of its pseudonym, which is all that some results without a record show."""
    pseudonyms = map(unrecorded.pseudonym_of, session.uids)
    return {*session.fingerprints, *map(fingerprint, pseudonyms)}


def named_others(holders: list[Holder], names: Collection[str]) -> set[str]:
    """The fingerprints that some result gives under another person's ID."""
    named = (pair for holder in holders for pair in holder.holds.items())
    others = (pair for pair in named if pair[0] not in ("", *names))
    return {one for name, known in others if not _PSEUDONYM.fullmatch(name) for one in known}


def _fingerprints(holder: Holder) -> set[str]:
    pseudonyms = filter(_PSEUDONYM.fullmatch, holder.holds)
    return everyone(holder.holds) | set(map(fingerprint, pseudonyms))


def theirs(holders: list[Holder], leavers: Leavers) -> list[Holder]:
    """With the remains of jobs that have ended without saying whom they held."""
    found = [
        holder
        for holder in holders
        if holder.kind not in ("own", "other")
        and (leavers.are_in(holder) or (holder.kind == "job" and _abandoned(holder)))
    ]
    going = {path for holder in found for path in holder.files}
    going |= {holder.path for holder in found if holder.kind == "session"}
    return [one for one in found if not (one.kind == "copy" and going & {*one.path.parents})]


def _abandoned(job: Holder) -> bool:
    return not job.holds and not (job.place and job.place.busy)


def erase(root: Path, leavers: Leavers) -> list[Holder]:
    """They must be marked as withdrawn already. Sessions go last, so a failure can be retried."""
    deadline_s = time.perf_counter() + STOPPING_S
    holders = survey(root)
    jobs = [holder.place for holder in theirs(holders, leavers) if holder.place]
    while time.perf_counter() < deadline_s and any(place.occupied for place in jobs):
        time.sleep(0.05)
    found = theirs(survey(root) if jobs else holders, leavers)
    for holder in sorted(found, key=lambda one: (one.kind == "session", one.kind == "note")):
        holder.erase(root)
    return found


def survey(root: Path) -> list[Holder]:
    """Everything at or below `root`, with whom it holds."""
    sessions = stored.session_folders(root)
    found = []
    for note in sorted(root.glob(f"{BACKUP_NOTES}/*/{PREFIX}*.json")):
        record = read_record(note)
        found.append(Holder("note", note, (record and record.holds) or {}, [note]))
    for session in map(holdings.identify, sessions):
        found.append(Holder("session", session.path, {session.participant: session.fingerprints}))
        found += _models("copy", session.path.glob("*.json"))
    return found + ([] if root in sessions else list(_survey(root, set(sessions))))


def standing_alone(path: Path) -> Holder | None:
    """The result whose record this is, or the model."""
    if path.name.startswith(PREFIX) and (record := read_record(path)):
        return _recorded(path, record)
    return next(iter(_models("model", [path])), None)


def _survey(folder: Path, sessions: set[Path]) -> Iterator[Holder]:
    # Jobs come first: one that ends meanwhile is then seen by the record that it leaves.
    found = [_job(place) for place in Workplace.all_in(folder)]
    found += [_recorded(path, record) for path, record in finished_records(folder).items()]
    listed = {path for holder in found for path in holder.files} | sessions
    rest = [path for path in _contents(folder) if path not in listed]
    found += unrecorded.recognise(folder, rest)
    if folder.parent.name == RESULTS and RESULT_NAME.fullmatch(folder.name) and not found:
        found = [Holder("result", folder, files=rest, partly=True)]
    yield from found
    listed |= {path for holder in found for path in holder.files}
    for holder in found:
        stages = [holder.place.staging] if holder.place else []
        for inside in (*(path for path in holder.files if path.name == MODELS), *stages):
            yield from _models("copy", inside.rglob("*.json"))
    for path in _contents(folder):
        models = _models("model", [path]) if path.is_file() else []
        yield from models
        if path in listed or models:
            continue
        if path.is_dir() and (path.name == RESULTS or not path.is_symlink()):
            yield from _survey(path, sessions)
        elif path.is_file():
            yield Holder("other", path)


def _contents(folder: Path) -> list[Path]:
    with contextlib.suppress(FileNotFoundError, PermissionError):
        hidden = (PREFIX, holdings.WITHDRAWN, BACKUP_NOTES, ".git", ".venv")
        return [path for path in sorted(folder.iterdir()) if not path.name.startswith(hidden)]
    return []


def _job(place: Workplace) -> Holder:
    record = read_record(place.record) or Record(kind="")
    out = place.path.parent
    return Holder("job", place.path, record.holds or {}, record.files_in(out), place=place)


def _recorded(path: Path, record: Record) -> Holder:
    files = record.files_in(path.parent)
    single = path.name == f"{PREFIX}{''.join(record.files)}.json"
    shown = files[0] if single and files else path if single else path.parent
    kind: Kind = "job" if record.holds is None else "result"
    return Holder(
        kind, shown, record.holds or {}, [*files, path], mentions=" ".join(record.reasons)
    )


def _models(kind: Kind, paths: Iterable[Path]) -> list[Holder]:
    held = ((path, holdings.held_by_model(path)) for path in paths)
    return [Holder(kind, path, {"": sorted(some)}, [path]) for path, some in held if some]
