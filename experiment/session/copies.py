"""Copies a session's files, and judges one copy of a session against another."""

import os
import shutil
from functools import partial
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from experiment.privacy import holdings
from experiment.privacy.records import patiently
from experiment.session import stored
from tracker import GazelabError
from tracker.recording.seal import SEAL

_BLOCK_BYTES = 1 << 20


def files_of(session: Path) -> list[str]:
    """By their paths inside it. What is hidden belongs to a running program or a file manager."""
    found: list[str] = []
    for parent, folders, files in os.walk(session):
        folders[:] = [name for name in folders if name[0] != "."]
        inside = Path(parent).relative_to(session).parts
        found += ["/".join((*inside, name)) for name in files if name[0] != "."]
    return sorted(found)


def stamp_of(session: Path, times: bool = True) -> str:
    """Changes when anything is added. Drives round the times of a copy, so those are optional."""
    names = files_of(session)
    # Pictures are most of the files, and never grow.
    facts = [(session / name).stat() for name in names if not name.endswith(".png")]
    listing = names, [(stat.st_size, stat.st_mtime_ns * times) for stat in facts]
    return xxh3_64_hexdigest(ascii(listing).encode())


def damage_of(session: Path) -> str | None:
    try:
        found = stored.Session(session).verify()
    except (GazelabError, OSError):
        return "it cannot be opened"
    return str(found[0]) + f", and {len(found) - 1} more" * (len(found) > 1) if found else None


def reason_to_keep(old: Path, new: Path, damage: str | None) -> str | None:
    """A session only grows, so a copy that holds anything more than the original is the better."""
    lost = lacking(new, old, grown=True)
    if damage and (lost or not damage_of(old)):
        return f"is damaged ({damage})"
    if lost and not damage_of(old):
        return f"lacks what {lost} held"
    uids = [holdings.identify(path) for path in (old, new)]
    if not any(one.uid_lost for one in uids) and uids[0].uids != uids[1].uids:
        return "has the name of another session"
    return None


def lacking(folder: Path, other: Path, grown: bool = False) -> str | None:
    """The first of the other's files that is not the same in `folder`, or not its beginning."""
    for name in files_of(other):
        if not (folder / name).is_file():
            return name
        # Each seal notes a withdrawal for itself, and what it vouches for is compared anyway.
        if name == SEAL:
            continue
        with (other / name).open("rb") as theirs, (folder / name).open("rb") as ours:
            if grown and name == stored.NOTES:  # a line that was cut short is not kept
                same = ours.read().startswith(theirs.read().rpartition(b"\n")[0])
            else:
                blocks = iter(partial(theirs.read, _BLOCK_BYTES), b"")
                same = all(ours.read(len(block)) == block for block in blocks)
                same = same and (grown or not ours.read(1))
        if not same:
            return name
    return None


def copy_file(source: Path, target: Path) -> None:
    """The drive may be pulled out as soon as the copy is reported."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with source.open("rb") as original, target.open("xb") as copy:
        shutil.copyfileobj(original, copy, _BLOCK_BYTES)
        copy.flush()
        os.fsync(copy.fileno())


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    patiently(lambda: source.rename(target))
