"""Finds and deletes what a participant who withdraws has given."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from classify.models.files import read_model_file
from experiment.session import stored
from experiment.session.control import running
from experiment.session.folder import folder_stem
from experiment.session.history import History
from tracker import GazelabError, recording
from tracker.errors import suggest

RESULTS = "results"
"""Where the console puts reports and exports, inside the data folder."""
_DEPTH = 3


@dataclass(frozen=True)
class Withdrawal:
    sessions: list[Path]
    models: list[Path]
    """Trained on those sessions. This includes the copies that other people's sessions ran with."""
    results: list[Path]
    """Made since their first session, so they may hold its data."""
    unreadable: list[Path]
    """Damaged sessions whose folder bears their name. Nothing proves that they are theirs."""

    def carry_out(self) -> None:
        """Deletes the sessions, each one's header last, so that a failure can be tried again."""
        for session in self.sessions:
            headers = (stored.HEADER, recording.HEADER)
            for path in sorted(session.iterdir(), key=lambda path: path.name in headers):
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
            session.rmdir()


def find(data: Path, participant: str, model_folders: Sequence[Path] = ()) -> Withdrawal:
    """Models are looked for in the data folder, the current one and `model_folders`."""
    history = History(data, participant)
    readable = {session.path for session in history.everyone}
    unreadable = [
        path
        for path in stored.session_folders(data)
        if path not in readable and path.name.startswith(f"{folder_stem(participant)}_s")
    ]
    if not history.own:
        known = sorted({session.participant for session in history.everyone})
        hint = suggest(participant, known) if known else "check --data."
        if unreadable:
            hint = f"{unreadable[0]} is damaged, so delete it by hand if it is theirs."
        raise GazelabError(f"{data} holds no session of '{participant}'; {hint}")
    for session in history.own:
        if running(session):
            raise GazelabError(f"{session.path} is still running; end it first.")
    sessions = [session.path for session in history.own]
    uids, theirs = {session.uid for session in history.own}, {path.resolve() for path in sessions}
    files = {path for folder in (data, Path(), *model_folders) for path in _json_files(folder)}
    models = [
        path for path in sorted(files) if path.parent not in theirs and uids & _trained_on(path)
    ]
    since = min(session.started for session in history.own).timestamp()
    results = [path for path in sorted(data.glob(f"{RESULTS}/*")) if path.stat().st_mtime >= since]
    return Withdrawal(sessions, models, results, unreadable)


def _json_files(root: Path) -> Iterator[Path]:
    root = root.resolve()
    for parent, folders, files in os.walk(root):
        deeper = len(Path(parent).relative_to(root).parts) < _DEPTH
        folders[:] = [name for name in folders if deeper and not name.startswith((".", "part-"))]
        yield from (Path(parent, name) for name in files if name.lower().endswith(".json"))


def _trained_on(path: Path) -> set[str]:
    with contextlib.suppress(OSError, GazelabError), path.open("rb") as file:
        # The key is near the top, which saves reading every session's copy of the starting models.
        if b'"session_uids"' in file.read(4096):
            return set(read_model_file(path)["about"]["session_uids"])
    return set()
