"""What a driver has to do: turn a device's output into readings, and nothing else."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from tracker.acquisition.commands import Command
from tracker.errors import TrackerError
from tracker.samples import Notice, Reading
from tracker.screen import Screen

Output = Sequence[Reading | Notice]


class Answer(NamedTuple):
    """Whether something that gazelab assumes of a tracker is true of this one."""

    assumption: str
    """A sentence without its full stop, such as "The counter goes up by one"."""
    holds: bool | None
    """None if it could not be tried."""
    found: str = ""


class Driver(ABC):
    """`open`, `read` and `close` run on one thread, again after each outage; `obey` on another."""

    advice = "check the address and the cable"
    """What to try when `open` fails."""
    reopens_when_silent = False
    """Whether a long silence can mean a dead connection."""
    stand_in: str | None = None
    """What to call the gaze if it is not a person's. `open` may find that out."""
    steerable = False
    """Whether `Follow` steers the eyes. `open` may find that out."""

    def __init__(self, where: str, screen: Screen) -> None:
        """`where` is the address after `://`."""
        self.where = where
        self.screen = screen
        self.tell: Callable[[Notice], None] = lambda notice: None
        """Sends a notice at once, for a driver whose `read` cannot return for a while."""

    @classmethod  # noqa: B027
    def check_address(cls, where: str) -> None:
        """Raise `TrackerError` if `where` is malformed. It touches no device, file or library."""

    @abstractmethod
    def open(self) -> None:
        """Start the stream. Raises `OSError` if the device is not there."""

    @abstractmethod
    def read(self, timeout_s: float) -> Output:
        """Whatever has come, as soon as it has. Raises `OSError` if the device has gone."""

    def obey(self, command: Command) -> None:  # noqa: B027
        """Act on the commands that mean something to this device."""

    def examine(self) -> Iterable[Answer]:
        """Try what this driver assumes of its device, for `gazelab doctor --report`.

        It runs between two reads, may take 30 s and use up samples, and leaves the device as it
        was. Labs send the answers to strangers, so they hold no serial number, name or path.
        """
        return ()

    def traffic(self) -> Sequence[str]:
        """The raw messages of the last `examine`, with nothing personal in them."""
        return ()

    def finish(self, folder: Path | None) -> None:  # noqa: B027
        """Before the last `close`: put the device's own files into the recording's folder."""

    def close(self) -> None:  # noqa: B027
        """Let go of the device."""


def host_and_port(where: str, default_port: int) -> tuple[str, int]:
    try:
        parts = urlsplit("//" + where)
        host = parts.hostname or "127.0.0.1"
        host.encode("idna")
        return host, default_port if parts.port is None else parts.port
    except ValueError as error:
        raise TrackerError(
            f"'{where}' is not a host and port, such as 127.0.0.1:{default_port}."
        ) from error


def sleep_until(due_s: float, timeout_s: float) -> float:
    """For devices that keep their own time. Returns the time on waking."""
    time.sleep(min(max(due_s - time.perf_counter(), 0), timeout_s))
    return time.perf_counter()
