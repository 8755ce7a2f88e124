"""The experiment's side of acquisition."""

import atexit
import os
import shutil
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from math import nan
from pathlib import Path
from typing import Any, Self

from tracker import devices, recording
from tracker.acquisition.commands import Command, Mark, Sharing, Start
from tracker.acquisition.patience import FINISH_S, Growth
from tracker.acquisition.ring import SLOTS, Ring
from tracker.clock import MAX_LATENCY_S
from tracker.errors import TrackerError
from tracker.process import Child
from tracker.recording.folders import DEFAULT_DATA, new_folder
from tracker.samples import BY_HOST_STAMP, SAMPLE_TYPES, Notice, Sample
from tracker.screen import Screen

STALE_S = 0.25
CONNECT_TIMEOUT_S = 15.0
_GRACE_S = 3.0
_POLL_S = 0.002
_UNKNOWN: dict[str, Any] = {
    name: nan for name, kind in SAMPLE_TYPES.items() if kind == "d" and not name.endswith("_s")
}

Waiting = Callable[[], object]
"""Is called every few milliseconds during a wait, and may raise to end it."""


class Gaze(ABC):
    """A connected tracker. No method waits for the device or the disk."""

    def __init__(self, address: str, screen: Screen, folder: Path | None) -> None:
        self.address = address
        self.screen = screen
        self.folder = folder
        """Where the recording is."""
        self.failure: str | None = None
        """Why gaze is no longer being recorded, if it is not."""
        self.stand_in: str | None = None
        """What to call the gaze, if it does not come from a person's eyes."""
        self.steerable = False
        """Whether `Follow` commands steer the eyes."""
        self._ring = Ring()
        self._drained = 0
        self._newest = 0, self._ring.read(0)
        self._notices: deque[Notice] = deque(maxlen=1000)

    def now_s(self) -> float:
        """The time on the samples' clock."""
        return time.perf_counter()

    @property
    def lost(self) -> bool:
        """Whether the tracker has dropped out, or acquisition has stopped. Either may return."""
        return self._ring.lost

    @property
    def count(self) -> int:
        """How many samples have arrived."""
        return self._ring.count

    def latest(self) -> Sample | None:
        """The newest sample, or None before the first. Stale gaze comes back as not valid."""
        count = self._ring.count
        if not count:
            return None
        if (newest := self._newest)[0] != count:  # a loop asks far more often than samples come
            newest = self._newest = count, self._ring.read(count - 1)
        sample = newest[1]
        fresh_s = sample.t_s
        if sample.timed_by == BY_HOST_STAMP:  # then the tracker's own delay shows, and is no fault
            fresh_s += MAX_LATENCY_S
        oldest_s = self.now_s() - STALE_S
        if self._ring.lost or fresh_s < oldest_s or sample.arrival_s < oldest_s:
            return sample._replace(**_UNKNOWN)
        return sample

    def drain(self) -> list[Sample]:
        """Every sample since the last call, if it was under 15 s ago at 2000 Hz."""
        count = self._ring.count
        first = max(self._drained, count - SLOTS * 15 // 16)  # clear of the writer
        self._drained = count
        return [self._ring.read(index) for index in range(first, count)]

    def notices(self) -> list[Notice]:
        """What else has happened since the last call: outages, clock jumps, calibration."""
        return [self._notices.popleft() for _ in range(len(self._notices))]

    def mark(self, text: str) -> None:
        """Record a marker with the present time, and pass it on to the tracker."""
        self.send(Mark(str(text), self.now_s()))

    def wait_for_samples(self, timeout_s: float = 10, waiting: Waiting | None = None) -> None:
        """Block until the first sample has arrived."""
        deadline_s = self.now_s() + timeout_s
        while not self._ring.count:
            if self.failure or self.now_s() > deadline_s:
                raise TrackerError(
                    self.failure
                    or f"{self.address} answers but sends no gaze; check that the tracker is "
                    "plugged in and that its software shows the eyes."
                )
            if waiting:
                waiting()
            self.sleep(_POLL_S)

    def sleep(self, seconds: float) -> None:
        """Let time pass on the samples' clock."""
        time.sleep(seconds)

    @abstractmethod
    def send(self, command: Command) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Finish the recording. Raises if any of it could not be kept."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class LiveGaze(Gaze):
    """A tracker that is read by the acquisition process."""

    def __init__(
        self,
        address: str,
        screen: Screen,
        folder: Path | None,
        sharing: Sharing,
        waiting: Waiting | None = None,
    ) -> None:
        super().__init__(address, screen, folder)
        self._spawned, self._answered, self._ended = (threading.Event() for _ in range(3))
        self._connected = self._closing = False
        self._child = Child("tracker.acquisition.worker", self._receive, self._ring.fds)
        self._spawned.set()
        self.pid = self._child.pid
        self._child.send(Start(address, screen, self._ring.handle, folder, sharing))
        self._ring.close_fds()
        try:
            deadline_s = self.now_s() + CONNECT_TIMEOUT_S
            while not self._answered.wait(_POLL_S) and self.now_s() < deadline_s:
                if waiting:
                    waiting()
            if not self._connected:
                raise TrackerError(self.failure or self._too_slow())
        except BaseException:
            self._child.stop(timeout_s=1)
            raise
        atexit.register(self.close)

    @property
    def lost(self) -> bool:
        return self._ring.lost or self.now_s() > self._ring.due_s

    def send(self, command: Command) -> None:
        self._child.send(command)

    def close(self) -> None:
        if self._closing:
            return
        self._closing = True
        atexit.unregister(self.close)
        self._child.hang_up(0)
        growth, deadline_s = Growth(self.folder), self.now_s()
        while not self._ended.wait(0.1):
            if growth.has_grown():  # a library may hold the whole process while it fetches a file
                deadline_s = self.now_s() + FINISH_S
            if self.now_s() > max(deadline_s, self._ring.due_s) + _GRACE_S:
                self.failure = self.failure or (
                    f"The process that records {self.address} stopped answering and was ended; "
                    "what it had recorded until then is kept."
                )
                break
        self._child.stop(timeout_s=_GRACE_S if self._ended.is_set() else 0)
        if self.failure:
            raise TrackerError(self.failure)
        self._after_closing()

    def _after_closing(self) -> None:
        """A session seals its recording itself, with its other files."""

    def _too_slow(self) -> str:
        within = f"within {CONNECT_TIMEOUT_S:g} s"
        if self._ring.due_s:
            return f"The tracker at {self.address} did not answer {within}; restart its software."
        return (
            f"The process that records {self.address} did not start {within}; close other "
            "programs, and check that no virus scanner holds Python up."
        )

    def _receive(self, notice: Notice | None) -> None:
        if notice is None:
            self._ring.lost = True
            if not self._closing and not self.failure:
                self._spawned.wait()
                self.failure = (
                    f"The process that records {self.address} ended unexpectedly: "
                    f"{self._child.why_ended()}."
                )
            self._ended.set()
        else:
            self._notices.append(notice)
            if notice.kind == "connected":
                self.stand_in = notice.details["stand_in"]
                self.steerable = notice.details["steerable"]
                self._connected = True
            elif notice.kind == "failed":
                self.failure = notice.details["message"]
        self._answered.set()


class _OwnRecording(LiveGaze):
    def _after_closing(self) -> None:
        if self.folder:
            from tracker.recording.seal import seal

            seal(self.folder, headers=[recording.HEADER])


def connect(
    address: str,
    *,
    screen: Screen,
    record: bool | str | os.PathLike[str] = True,
    publish: int | str | None = None,
    lsl_markers: str | None = None,
) -> LiveGaze:
    """Start acquisition from the tracker at `address`, whose whole range maps to `screen`.

    Gaze and markers are recorded in a new folder inside `record`, which is `data` by default.
    `record=False` keeps nothing. `publish` is a port or ZeroMQ address for other programs to
    subscribe to, and `lsl_markers` the name of an LSL stream that gets the markers.
    """
    sharing = Sharing(str(publish) if publish else None, lsl_markers)
    devices.parse_address(address)
    if record is False:
        return LiveGaze(address, screen, None, sharing)
    folder = new_folder(DEFAULT_DATA if record is True else Path(record), "recording")
    try:
        return _OwnRecording(address, screen, folder, sharing)
    except TrackerError:
        shutil.rmtree(folder)
        raise
