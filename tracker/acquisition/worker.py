"""The acquisition process: reads the device, and gets it back when it drops.

The main thread reads, and one thread passes commands to the driver. A third watches the driver, so
that one that never returns is reported and holds up nothing else.
"""

import contextlib
import os
import time
import traceback
from collections.abc import Callable
from queue import SimpleQueue
from threading import Event, Lock, Thread
from time import perf_counter

from tracker import devices
from tracker.acquisition.commands import Calibrate, Command, Examine, Start
from tracker.acquisition.patience import FINISH_S, FROZEN_S, Growth
from tracker.acquisition.pipeline import Pipeline
from tracker.acquisition.ring import Ring
from tracker.devices.base import Driver
from tracker.errors import GazelabError, TrackerError, describe_failure, is_fault, reason
from tracker.process import link_to_parent
from tracker.samples import Notice

READ_TIMEOUT_S = 0.05
BEAT_S = 0.1
SILENT_S = 0.5
REOPEN_AFTER_S = 3.0
RETRY_EVERY_S = 0.1
STUCK_S = 3.0


class Worker:
    def __init__(self) -> None:
        self._starts: SimpleQueue[Start | None] = SimpleQueue()
        self._commands: SimpleQueue[Command | None] = SimpleQueue()
        self._obeyer = Thread(target=self._obey_all, daemon=True)
        self._stopping = Event()
        self._closed = Lock()
        self._connected = self._reading = self._finishing = self._examining = False
        self._reported_disk = False
        self._silent_s = 0.0
        self._warned: set[str] = set()
        self._start: Start
        self._ring: Ring
        self._driver: Driver
        self._pipeline: Pipeline
        self._parent = link_to_parent(self._handle)

    def run(self) -> None:
        try:
            if start := self._starts.get():
                self._start, self._ring = start, Ring(start.ring)
                self._ring.due_s = perf_counter() + FROZEN_S
                Thread(target=self._watch, daemon=True).start()
                self._open(start)
                self._acquire()
        except GazelabError as error:
            self._fail(str(error))
        except Exception as error:
            if is_fault(error):
                traceback.print_exc()
            self._fail(f"Acquisition stopped: {describe_failure(error)}.")
        finally:
            self._parent.hang_up()

    def _acquire(self) -> None:
        try:
            while not self._stopping.is_set():
                self._read_while_connected()
                self._reopen()
        finally:
            try:
                self._finish()
            finally:
                self._close_recording()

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
            self._pipeline = Pipeline(start, self._ring, self._parent.send, stand_in is not None)
        except GazelabError:
            self._driver.close()
            raise
        self._driver.tell = self._tell
        self._obeyer.start()
        self._ring.due_s = perf_counter() + FROZEN_S  # opening may have taken longer than that
        self._connected = True
        self._tell(Notice("connected", {"stand_in": stand_in, "steerable": self._driver.steerable}))

    def _read_while_connected(self) -> None:
        read, take, stopping = self._driver.read, self._pipeline.take, self._stopping.is_set
        self._reading, self._silent_s = True, 0.0
        try:
            while not stopping():
                take(read(READ_TIMEOUT_S), perf_counter())
                if self._silent_s > REOPEN_AFTER_S and self._driver.reopens_when_silent:
                    return
                if self._examining:
                    self._examine()
        except OSError as error:
            self._pipeline.lose(reason(error), perf_counter())
        finally:
            self._reading = self._pipeline.calibrating = False
            if not stopping():
                self._driver.close()

    def _examine(self) -> None:
        from tracker.examination import examine

        self._parent.send(Notice("examined", examine(self._driver), perf_counter()))
        self._examining = False

    def _reopen(self) -> None:
        self._pipeline.clock.forget()
        while not self._stopping.wait(RETRY_EVERY_S):
            with contextlib.suppress(OSError, TrackerError):
                self._driver.open()
                return

    def _finish(self) -> None:
        self._commands.put(None)
        self._obeyer.join(STUCK_S)
        if self._obeyer.is_alive():
            self._warn("the tracker's driver stopped taking commands, such as markers")
        self._finishing = True
        self._ring.due_s = perf_counter() + FINISH_S
        try:
            self._driver.finish(self._start.folder)
        except (OSError, TrackerError) as error:  # our own recording is whole all the same
            self._warn(reason(error))
        self._driver.close()

    def _close_recording(self) -> None:
        with self._closed:
            if self._connected:
                self._connected = False
                self._ring.due_s = perf_counter() + FINISH_S
                self._pipeline.close(perf_counter())
                self._check_disk()

    def _handle(self, message: Start | Command | None) -> None:
        if message is None or isinstance(message, Start):
            if message is None:
                self._stopping.set()
            self._starts.put(message)
        elif isinstance(message, Examine):
            self._examining = True
        else:
            self._try(self._pipeline.obey, message)
            self._commands.put(message)

    def _obey_all(self) -> None:
        while (command := self._commands.get()) is not None:
            self._try(self._driver.obey, command)

    def _try(self, obey: Callable[[Command], None], command: Command) -> None:
        try:
            obey(command)
        except (Exception, SystemExit) as error:
            why = reason(error) if isinstance(error, OSError | GazelabError) else repr(error)
            if isinstance(command, Calibrate) and command.points:
                failed = f"it could not be started ({why})"
                self._tell(Notice("calibration_done", {"result": {}, "failed": failed}))
            elif not (isinstance(error, OSError) and self._ring.lost):  # reported already
                name = type(command).__name__
                if name not in self._warned:
                    self._warned.add(name)
                    self._warn(f"the command {name} could not be passed on ({why})")

    def _watch(self) -> None:
        """Counts beats and not seconds, so that a frozen process does not blame the tracker."""
        count, waited_s, growth = 0, 0.0, Growth(self._start.folder)
        while True:
            before_s = perf_counter()
            time.sleep(BEAT_S)
            now_s = perf_counter()
            if self._connected:
                self._ring.due_s = now_s + (FINISH_S if self._finishing else FROZEN_S)
            if self._stopping.is_set():
                waited_s = 0.0 if self._finishing and growth.has_grown() else waited_s + BEAT_S
                if waited_s > (STUCK_S if self._reading else FINISH_S):
                    self._give_up()
            elif self._connected:
                if (held_s := now_s - before_s) > FROZEN_S:
                    self._warn(f"acquisition was held up for {held_s:.1f} s")
                busy = self._ring.count != count or self._pipeline.calibrating or self._examining
                count, self._silent_s = self._ring.count, 0.0 if busy else self._silent_s + BEAT_S
                if count and self._silent_s >= SILENT_S:
                    self._pipeline.lose("no samples arrive", now_s)
                self._check_disk()

    def _give_up(self) -> None:
        """A thread cannot be stopped, but the recording can be finished without it."""
        if self._connected:
            self._warn("the tracker's driver did not let go; the gaze that it gave is recorded")
        self._close_recording()
        self._parent.hang_up()
        os._exit(0)

    def _tell(self, notice: Notice) -> None:
        self._pipeline.announce(notice._replace(t_s=perf_counter()))

    def _warn(self, message: str) -> None:
        self._tell(Notice("warning", {"message": message}))

    def _check_disk(self) -> None:
        if (problem := self._pipeline.problem) and not self._reported_disk:
            self._reported_disk = True
            self._fail(problem)

    def _fail(self, message: str) -> None:
        self._parent.send(Notice("failed", {"message": message}, perf_counter()))


if __name__ == "__main__":
    Worker().run()
