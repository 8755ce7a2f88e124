"""The trackers that PyGaze supports.

PyGaze runs in a process of its own, because its threads can die or hang and cannot be stopped.
"""

import shutil
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory

from tracker.acquisition.commands import Command, Mark
from tracker.devices.base import Driver, Output
from tracker.devices.pygaze.backends import BACKENDS, parse
from tracker.devices.pygaze.host import CLOSE_TIMEOUT_S, Open
from tracker.devices.pygaze.skips import Skips
from tracker.errors import TrackerError
from tracker.process import Child
from tracker.samples import Notice, Reading
from tracker.screen import Screen

_OPEN_TIMEOUT_S = 12.0

_Answer = Reading | Notice | OSError | TrackerError


class PyGaze(Driver):
    advice = "start the tracker's own software, and check the cable"
    reopens_when_silent = True

    def __init__(self, where: str, screen: Screen) -> None:
        super().__init__(where, screen)
        self._kind, self._options = parse(where)
        self._logs = TemporaryDirectory(prefix="gazelab-", ignore_cleanup_errors=True)
        self._host: Child | None = None
        self._answers: SimpleQueue[_Answer | None] = SimpleQueue()
        self._connections = 0
        self._skips = Skips(BACKENDS[self._kind].clock[0])

    @classmethod
    def check_address(cls, where: str) -> None:
        parse(where)

    def open(self) -> None:
        if self._host is None:
            self._answers = SimpleQueue()
            self._host = Child("tracker.devices.pygaze.host", self._answers.put)
        log_stem = Path(self._logs.name) / f"pygaze-{self._connections + 1}"
        self._host.send(Open(self._kind, self._options, self.screen, log_stem))
        try:
            answer = self._answers.get(timeout=_OPEN_TIMEOUT_S)
        except Empty:
            self._stop_host(timeout_s=0.1)
            raise TimeoutError(f"PyGaze did not connect within {_OPEN_TIMEOUT_S:g} s") from None
        if isinstance(answer, Notice):
            if answer.details["emulated"] and not self.stand_in:
                if self._connections:
                    self.close()
                    raise ConnectionError("an emulator has taken the tracker's place")
                self.stand_in = "emulated gaze"
            self._connections += 1
            self._skips.connect(answer.details["rate_hz"])
            return
        error = self._as_error(answer)
        if answer is None or not self._connections:  # otherwise it is kept for the next attempt
            self.close()
        raise error

    def read(self, timeout_s: float) -> Output:
        try:
            answer = self._answers.get(timeout=timeout_s)
        except Empty:
            return []
        if isinstance(answer, Reading):
            return self._skips.count(answer)
        raise self._as_error(answer)

    def obey(self, command: Command) -> None:
        if isinstance(command, Mark) and (host := self._host):
            host.send(command)

    def finish(self, folder: Path | None) -> None:
        if total := self._skips.warning():
            self.tell(total)
        self.close()  # the logs are complete only now
        if folder:
            for path in Path(self._logs.name).iterdir():
                if path.is_file() and path.stat().st_size:
                    shutil.copyfile(path, folder / path.name)
        self._logs.cleanup()

    def close(self) -> None:
        self._stop_host(CLOSE_TIMEOUT_S + 2)

    def _stop_host(self, timeout_s: float) -> None:
        host, self._host = self._host, None
        if host:
            host.stop(timeout_s)

    def _as_error(self, answer: _Answer | None) -> Exception:
        if isinstance(answer, Exception):
            return answer
        assert self._host
        return ConnectionError(f"PyGaze's process ended: {self._host.why_ended()}")
