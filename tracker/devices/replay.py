"""Plays a recorded file once, at the pace it was recorded."""

from math import inf
from pathlib import Path
from time import perf_counter

from tracker.devices.base import Driver, Output, sleep_until
from tracker.errors import TrackerError
from tracker.files.readings import read_readings
from tracker.samples import Notice


class Replay(Driver):
    advice = "check the file's path"

    @classmethod
    def check_address(cls, where: str) -> None:
        if not where.strip():
            raise TrackerError("'replay://' needs a file or a session, as in replay://gaze.csv.")

    def open(self) -> None:
        self._warnings: list[str] = []
        self._readings = read_readings(Path(self.where), self.screen, self._warnings.append)
        self._next = next(self._readings, None)
        if self._next is None:
            raise TrackerError(f"{self.where} holds no gaze samples to replay.")
        self._interval_s = 0.0
        self._due_s = perf_counter()

    def read(self, timeout_s: float) -> Output:
        if self._warnings:
            return [Notice("warning", {"message": self._warnings.pop(0)})]
        now_s = sleep_until(self._due_s, timeout_s)
        due = []
        while self._next and self._due_s <= now_s:
            due.append(self._next)
            self._next = next(self._readings, None)
            if self._next is None:
                self._due_s = inf
                break
            step_s = self._next.device_s - due[-1].device_s
            if step_s >= 0:  # a clock that restarts keeps the pace it had
                self._interval_s = step_s
            self._due_s += self._interval_s
        return due
