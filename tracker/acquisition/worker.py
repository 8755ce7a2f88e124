"""The acquisition process: reads the device, and gets it back when it drops."""

import contextlib
import traceback
from math import isnan
from queue import SimpleQueue
from threading import Event
from time import perf_counter

from tracker import devices
from tracker.acquisition.commands import Calibrate, Command, Start
from tracker.acquisition.pipeline import Pipeline
from tracker.acquisition.ring import Ring
from tracker.devices.base import Driver
from tracker.errors import GazelabError, TrackerError, reason
from tracker.process import link_to_parent
from tracker.samples import Notice

READ_TIMEOUT_S = 0.05
SILENT_S = 0.5
REOPEN_AFTER_S = 3.0
RETRY_EVERY_S = 0.1


class Worker:
    def __init__(self) -> None:
        self._start: SimpleQueue[Start | None] = SimpleQueue()
        self._stopping = Event()
        self._calibrating = False
        self._reported_disk = False
        self._driver: Driver
        self._pipeline: Pipeline
        self._parent = link_to_parent(self._handle)

    def run(self) -> None:
        try:
            if start := self._start.get():
                self._open(start)
                self._acquire(start)
        except GazelabError as error:
            self._fail(str(error))
        except Exception as error:
            traceback.print_exc()
            self._fail(f"Acquisition stopped on a fault in gazelab ({error!r}).")
        finally:
            self._parent.hang_up()

    def _acquire(self, start: Start) -> None:
        try:
            while not self._stopping.is_set():
                self._read_while_connected()
                self._reopen()
        finally:
            try:
                self._finish(start)
            finally:
                self._pipeline.close(perf_counter())
                self._check_disk()

    def _open(self, start: Start) -> None:
        self._driver = devices.make_driver(start.address, start.screen)
        try:
            self._driver.open()
        except OSError as error:
            raise TrackerError(
                f"No tracker answers at {start.address} ({reason(error)}); {self._driver.advice}."
            ) from error
        stand_in = self._driver.stand_in or devices.stand_in(start.address)
        try:
            self._pipeline = Pipeline(start, Ring(start.ring), self._tell, stand_in is not None)
        except GazelabError:
            self._driver.close()
            raise
        self._driver.tell = lambda notice: self._pipeline.take([notice], perf_counter())
        traits = {"stand_in": stand_in, "steerable": self._driver.steerable}
        self._pipeline.announce(Notice("connected", traits, perf_counter()))

    def _read_while_connected(self) -> None:
        pipeline = self._pipeline
        heard_s = check_s = perf_counter()
        try:
            while not self._stopping.is_set():
                output = self._driver.read(READ_TIMEOUT_S)
                now_s = perf_counter()
                pipeline.take(output, now_s)
                if now_s > check_s:
                    check_s = now_s + READ_TIMEOUT_S
                    self._check_disk()
                if pipeline.last_arrival_s == now_s or self._calibrating:
                    heard_s = now_s
                elif now_s - heard_s > REOPEN_AFTER_S and self._driver.reopens_when_silent:
                    return
                elif now_s - heard_s > SILENT_S and not isnan(pipeline.last_arrival_s):
                    pipeline.lose("no samples arrive", now_s)
        except OSError as error:
            pipeline.lose(reason(error), perf_counter())
        finally:
            self._calibrating = False
            if not self._stopping.is_set():
                self._driver.close()

    def _finish(self, start: Start) -> None:
        try:
            self._driver.finish(start.folder)
        except (OSError, TrackerError) as error:  # our own recording is whole all the same
            self._driver.tell(Notice("warning", {"message": reason(error)}))
        self._driver.close()

    def _reopen(self) -> None:
        self._pipeline.clock.forget()
        while not self._stopping.wait(RETRY_EVERY_S):
            with contextlib.suppress(OSError, TrackerError):
                self._driver.open()
                return

    def _handle(self, message: Start | Command | None) -> None:
        if message is None or isinstance(message, Start):
            if message is None:
                self._stopping.set()
            self._start.put(message)
            return
        self._pipeline.obey(message)
        if isinstance(message, Calibrate):
            self._calibrating = bool(message.points)  # a device may send no gaze meanwhile
        with contextlib.suppress(OSError):  # the reading loop reports an outage
            self._driver.obey(message)

    def _tell(self, notice: Notice) -> None:
        if notice.kind == "calibration_done":
            self._calibrating = False
        self._parent.send(notice)

    def _check_disk(self) -> None:
        if (problem := self._pipeline.problem) and not self._reported_disk:
            self._reported_disk = True
            self._fail(problem)

    def _fail(self, message: str) -> None:
        self._parent.send(Notice("failed", {"message": message}, perf_counter()))


if __name__ == "__main__":
    Worker().run()
