"""Reaches a running session from another process, through files in its folder.

So no port is opened, only those who may write the data can steer a session, and a console can come
and go without the session noticing.
"""

import contextlib
import json
import os
import platform
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any, Literal

import psutil
from filelock import lock_descriptor, unlock_descriptor

from experiment.session import stored
from tracker import GazelabError

FOLDER = ".control"
"""Inside the newest part, for as long as it runs."""
COMMANDS = "commands.jsonl"
WATCHED = "watched"
SCREEN_SUFFIX = ".jpg"
RUNNING = ".running"
"""A file in each part, which is `held` for as long as the part runs."""
_GLANCE_S = 0.05
"""Whoever looks at a lock holds it for a moment, so a look waits this long for another's."""

Action = Literal["pause", "resume", "recalibrate", "skip", "skip_block", "abort"]


class Control:
    def __init__(self, session: Path) -> None:
        self._session = session

    def send(self, action: Action) -> None:
        self._append({"action": action})

    def press(self, button: str, view: int) -> None:
        """Ignored if the view of that number has gone, so it cannot answer the next question."""
        self._append({"action": "press", "button": button, "view": view})

    def watch(self) -> tuple[int, Path] | None:
        """The newest view's number and picture. Pictures are made while this is called often."""
        try:
            (self._folder / WATCHED).touch()
            pictures = list(self._folder.glob(f"*{SCREEN_SUFFIX}"))
        except OSError:
            return None
        return max(((int(path.stem), path) for path in pictures), default=None)

    @property
    def _folder(self) -> Path:
        return _last_part(self._session) / FOLDER

    def _append(self, command: dict[str, Any]) -> None:
        try:
            with (self._folder / COMMANDS).open("ab", buffering=0) as file:
                file.write(json.dumps(command).encode() + b"\n")
        except FileNotFoundError as error:
            raise GazelabError(f"{self._session} is not running.") from error


def this_process(pid: int | None = None) -> dict[str, Any]:
    """Enough to tell later whether this program, or the one with that `pid`, is still running."""
    process = psutil.Process(pid)
    return {"computer": platform.node(), "pid": process.pid, "born_s": process.create_time()}


def alive(process: Mapping[str, Any]) -> bool:
    """Whether what `this_process` described is running on this computer."""
    try:
        if process["computer"] != platform.node():
            return False
        found = psutil.Process(process["pid"])
        same = abs(found.create_time() - process["born_s"]) < 2
        return bool(same and found.status() != psutil.STATUS_ZOMBIE)
    except (LookupError, TypeError, ValueError, psutil.Error):
        return False


@contextlib.contextmanager
def held(path: Path, patience_s: float = 10) -> Iterator[bool]:
    """Locks a file, and gives False if another holder outlasted the patience.

    Every computer that shares the folder sees the lock. It lasts while its holder is suspended and
    ends when it is killed, and no clocks have to agree.
    """
    with path.open("ab") as file:
        locked = _lock(file, patience_s)
        try:
            yield locked
        finally:
            if locked:
                _unlock(file)


def is_held(path: Path) -> bool:
    try:
        with path.open("r+b") as file:
            if free := _lock(file, _GLANCE_S):
                _unlock(file)
    except OSError:
        return False
    return not free


def _lock(file: IO[bytes], patience_s: float) -> bool:
    deadline_s = time.perf_counter() + patience_s
    with contextlib.suppress(OSError):  # a drive that has no locks can still be recorded to
        while not lock_descriptor(file.fileno(), blocking=False):
            if time.perf_counter() > deadline_s:
                return False
            time.sleep(0.005)
    return True


def _unlock(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):
        unlock_descriptor(file.fileno())


def running(session: stored.Session) -> bool:
    return is_running(session.path)


def is_running(session: Path) -> bool:
    """Whether it is being recorded, on this computer or on another. It need not open."""
    # Asking the system about a process is quicker than waiting on its lock, so that comes first.
    if local_pid(session) not in (None, os.getpid()):
        return True
    return is_held(_last_part(session) / RUNNING)


def local_pid(session: Path) -> int | None:
    """Of the program that wrote its last part, if that is still running on this computer."""
    path = _last_part(session) / stored.LOG
    with contextlib.suppress(OSError, ValueError), path.open("rb") as log:
        if alive(logged := json.loads(log.readline())):
            return int(logged["pid"])
    return None


def _last_part(session: Path) -> Path:
    return [session, *stored.parts(session)][-1]
