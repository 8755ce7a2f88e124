"""What the drivers on a vendor's compiled library have in common."""

import contextlib
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from math import isclose, isnan
from typing import TypeVar

from tracker.acquisition.commands import Calibrate, Command
from tracker.devices.base import Answer, Driver, Output
from tracker.errors import reason
from tracker.samples import Notice, Reading
from tracker.screen import Point, Screen

T = TypeVar("T")
Steps = Generator[Notice | None, None, T]
"""Work that goes on between two polls for gaze. It yields a notice, or None while it waits."""

_POLL_S = 0.001
_SIZE_TOLERANCE = 0.04


class PolledDriver(Driver):
    """The library is only ever called from the reading thread, so `obey` just queues."""

    def __init__(self, where: str, screen: Screen) -> None:
        super().__init__(where, screen)
        self._notices: list[Notice] = []
        self._request: deque[Sequence[Point]] = deque(maxlen=1)
        self._calibration: Steps[None] | None = None

    @abstractmethod
    def _poll(self) -> Output:
        """Whatever the library holds now."""

    @abstractmethod
    def _calibrate(self, points: Sequence[Point], cancelled: Callable[[], bool]) -> Steps[None]:
        """Ends with `calibration_done`, or as soon as it safely can once it is cancelled."""

    def read(self, timeout_s: float) -> Output:
        deadline_s = time.perf_counter() + timeout_s
        with library_errors():
            while True:
                self._go_on_calibrating()
                output: list[Reading | Notice] = [*self._poll(), *self._notices]
                self._notices = []
                if output or time.perf_counter() >= deadline_s:
                    return output
                time.sleep(_POLL_S)

    def obey(self, command: Command) -> None:
        if isinstance(command, Calibrate):
            self._request.append(command.points)

    def close(self) -> None:
        if self._calibration and not self._request:
            self.tell(calibration_done({}, "the connection to the tracker was lost"))
        self._calibration = None

    def _go_on_calibrating(self) -> None:
        if not self._calibration and self._request and (points := self._request.popleft()):
            self._calibration = self._calibrate(points, lambda: bool(self._request))
        if self._calibration:
            try:
                if notice := next(self._calibration):
                    self._notices.append(notice)
            except StopIteration:
                self._calibration = None

    def _warn(self, message: str) -> None:
        self._notices.append(Notice("warning", {"message": message}))


def until(condition: Callable[[], T], timeout_s: float) -> Steps[T]:
    """Wait until the condition gives something true, or the time is up. Returns what it gave."""
    deadline_s = time.perf_counter() + timeout_s
    while not (result := condition()) and time.perf_counter() < deadline_s:
        yield None
    return result


def complete(steps: Steps[T]) -> T:
    """Take all the steps now."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: T = end.value
            return result
        time.sleep(_POLL_S)


def calibration_done(result: dict[str, object], failed: str | None) -> Notice:
    return Notice("calibration_done", {"result": result, **({"failed": failed} if failed else {})})


def compare_size(screen: Screen, width_mm: float, height_mm: float) -> Answer:
    """Whether a tracker's idea of the display fits ours: in size if known, and else in shape."""
    found = f"it is set up for a display of {width_mm:.0f} x {height_mm:.0f} mm, and the screen is "
    if screen.width_mm:
        ours_mm = screen.height_mm or screen.width_mm * screen.height_px / screen.width_px
        pairs = [(width_mm, screen.width_mm), (height_mm, ours_mm)]
        found += f"{screen.width_mm:.0f} x {ours_mm:.0f} mm"
    else:
        pairs = [(width_mm * screen.height_px, height_mm * screen.width_px)]
        found += f"{screen.width_px} x {screen.height_px} pixels"
    fits = all(isclose(a, b, rel_tol=_SIZE_TOLERANCE) for a, b in pairs)
    return Answer("The tracker is set up for this screen", fits, found)


def mean_of_eyes(left: float, right: float) -> float:
    return right if isnan(left) else left if isnan(right) else (left + right) / 2


@contextlib.contextmanager
def library_errors() -> Iterator[None]:
    """Both vendors report a broken connection as a `RuntimeError`."""
    try:
        yield
    except RuntimeError as error:
        raise ConnectionError(reason(error)) from error
