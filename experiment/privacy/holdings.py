"""Says whom something holds by fingerprints, which tell nothing of who they are.

A data folder keeps the fingerprints of those who have withdrawn, each as an empty file, so that
any process on any computer can add to them or read them without a lock.
"""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from classify.models.files import withdrawn_model
from experiment.session import stored
from experiment.session.stored import name_and_number
from tracker import GazelabError

Holds = dict[str, list[str]]
"""Each person's fingerprints, under the ID or the pseudonym by which the holder knows them."""

WITHDRAWN = ".withdrawn"
_TOP_BYTES = 4096


@cache
def fingerprint(text: str) -> str:
    """Slow to make, since some sessions' uids derive from a time, which could be searched for."""
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(text), b"gazelab", 1000, 8).hex()


def everyone(holds: Mapping[str, Iterable[str]]) -> set[str]:
    return {one for some in holds.values() for one in some}


def merged(*several: Mapping[str, Iterable[str]]) -> Holds:
    names = sorted({name for holds in several for name in holds})
    return {name: sorted({one for h in several for one in h.get(name, ())}) for name in names}


class Identity(NamedTuple):
    """As much as can be told of a session, however damaged it is."""

    path: Path
    participant: str
    sure: bool
    """False if the ID is only what the folder's name suggests."""
    uids: list[str]
    uid_lost: bool
    started_s: float
    """0 if it is not known."""

    @property
    def fingerprints(self) -> list[str]:
        """A copy is known by the folder's name even if the original has lost all else."""
        named = [self.path.name] if name_and_number(self.path)[1] else []
        return [fingerprint(text) for text in (*self.uids, *named)]


def identify(path: Path) -> Identity:
    uids = []
    with contextlib.suppress(GazelabError, OSError):
        session = stored.Session(path)
        uids = [session.uid]
        if session.identified:
            started_s = session.started.timestamp()
            return Identity(path, session.participant, True, uids, False, started_s)
    participant, uid = (_text_of(key, path / stored.HEADER) for key in ("participant", "uid"))
    uids += [uid] if uid else []
    return Identity(path, participant or named_by(path), bool(participant), uids, not uid, 0)


def named_by(session: Path) -> str:
    """The ID in a session folder's name, where signs and blanks have become dashes."""
    return name_and_number(session)[0]


def _text_of(key: str, path: Path) -> str | None:
    """From the top of a JSON file that may be damaged further on."""
    with contextlib.suppress(OSError, ValueError), path.open("rb") as file:
        if found := re.search(rb'"%b": ?("(?:[^"\\]|\\.)*")' % key.encode(), file.read(_TOP_BYTES)):
            return str(json.loads(found[1]))
    return None


def held_by_model(path: Path) -> set[str]:
    """Empty for any other file. A damaged model still holds its people, so it is not parsed."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        top = file.read(_TOP_BYTES)
        if key := re.search(rb'"about": ?\{\s*"(holds|session_uids)": ?\[', top):
            listed = (top + file.read())[key.end() :].partition(b"]")[0].decode(errors="replace")
            found = re.findall(r'"([^"]+)"', listed)
            return set(found if key[1] == b"holds" else map(fingerprint, found))
    return set()


def blank_model(path: Path) -> None:
    """Leaves a model that gives no labels, so that whatever refers to the file still opens."""
    blank = path.with_name(f".{path.name}")
    blank.write_bytes(withdrawn_model(_text_of("label", path) or ""))
    blank.replace(path)


def withdrawn(*folders: Path) -> set[str]:
    found: set[str] = set()
    for folder in folders:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            found.update(path.name for path in (folder / WITHDRAWN).iterdir())
    return found


def mark_withdrawn(folder: Path, fingerprints: Collection[str]) -> None:
    for one in fingerprints:
        (folder / WITHDRAWN).mkdir(exist_ok=True)
        (folder / WITHDRAWN / one).touch()


def refuse_withdrawn_model(model: Path, data: Path) -> None:
    """A session keeps a copy of its model, which would bring the person back into the folder."""
    if held_by_model(model) & withdrawn(data):
        raise GazelabError(
            f"The model {model} was trained on a participant who has withdrawn; train it again."
        )
