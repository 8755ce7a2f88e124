"""Reaches a running session from another process, through files in its folder.

So no port is opened, only those who may write the data can steer a session, and a console can come
and go without the session noticing.
"""

import json
import os
import platform
from pathlib import Path
from typing import Any, Literal

import psutil

from experiment.session import stored
from tracker import GazelabError

FOLDER = ".control"
"""Inside the newest part, for as long as it runs."""
COMMANDS = "commands.jsonl"
WATCHED = "watched"
SCREEN_SUFFIX = ".jpg"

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
        return [self._session, *stored.parts(self._session)][-1] / FOLDER

    def _append(self, command: dict[str, Any]) -> None:
        try:
            with (self._folder / COMMANDS).open("ab", buffering=0) as file:
                file.write(json.dumps(command).encode() + b"\n")
        except FileNotFoundError as error:
            raise GazelabError(f"{self._session} is not running.") from error


def this_process() -> dict[str, Any]:
    """Enough to tell later whether the program that wrote a log is still running."""
    return {
        "computer": platform.node(),
        "pid": os.getpid(),
        "born_s": psutil.Process().create_time(),
    }


def running(session: stored.Session) -> bool:
    """Whether another process on this computer is recording it."""
    try:
        with (session.parts[-1].path / stored.LOG).open("rb") as log:
            logged = json.loads(log.readline())
        if logged["computer"] != platform.node() or logged["pid"] == os.getpid():
            return False
        process = psutil.Process(logged["pid"])
        same = abs(process.create_time() - logged["born_s"]) < 2
        return bool(same and process.status() != psutil.STATUS_ZOMBIE)
    except (OSError, LookupError, ValueError, psutil.Error):
        return False
