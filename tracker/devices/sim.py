"""The simulated tracker. `sim://seed=1&rate_hz=150` fixes any of the `Traits`."""

import random
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from time import perf_counter
from urllib.parse import parse_qsl

from tracker.acquisition.commands import Calibrate, Command, Follow
from tracker.devices.base import Driver, Output, sleep_until
from tracker.errors import TrackerError, suggest
from tracker.eye import Eye, Traits
from tracker.samples import Notice, Reading
from tracker.screen import Screen

_CALIBRATION_POINT_S = 1.0


class Simulator(Driver):
    steerable = True

    def __init__(self, where: str, screen: Screen) -> None:
        super().__init__(where, screen)
        options = _parse_options(where)
        self._random = random.Random(options.pop("seed", None))
        self._traits = replace(Traits.draw(self._random), **options)
        self._commands: deque[Command] = deque()

    @classmethod
    def check_address(cls, where: str) -> None:
        _parse_options(where)

    def start(self, now_s: float) -> None:
        self._eye = Eye(self.screen, self._traits, self._random, now_s)
        self._schedule = deque([(now_s, Notice("device", {"fields": asdict(self._traits)}))])

    def output_until(self, now_s: float) -> Iterator[tuple[float, Reading | Notice]]:
        """All that is due, each with the time at which it is."""
        while self._commands:
            self._apply(self._commands.popleft())
        while (due_s := self._eye.next_s) <= now_s:
            while self._schedule and self._schedule[0][0] <= due_s:
                notice = self._schedule.popleft()[1]
                if notice.kind == "calibration_done":
                    self._eye.recalibrate()
                yield due_s, notice
            yield due_s, self._eye.step()

    def open(self) -> None:
        self.start(perf_counter())

    def read(self, timeout_s: float) -> Output:
        now_s = sleep_until(self._eye.next_s, timeout_s)
        return [item for _, item in self.output_until(now_s)]

    def obey(self, command: Command) -> None:
        self._commands.append(command)

    def _apply(self, command: Command) -> None:
        if isinstance(command, Follow):
            self._eye.follow(command.looks, command.t_s)
        elif isinstance(command, Calibrate):
            notices = [Notice("calibration_point", {"x": x, "y": y}) for x, y in command.points]
            if notices:
                notices.append(Notice("calibration_done", {"result": {}}))
            self._schedule = deque(
                (self._eye.next_s + index * _CALIBRATION_POINT_S, notice)
                for index, notice in enumerate(notices)
            )


def _parse_options(where: str) -> dict[str, float]:
    known = ["seed", *(field.name for field in fields(Traits))]
    options = {}
    for name, text in parse_qsl(where.lstrip("?"), keep_blank_values=True):
        if name not in known:
            raise TrackerError(f"The simulator has no option '{name}'; {suggest(name, known)}")
        low, high = (10, 4000) if name == "rate_hz" else (0, 1e15)
        try:
            options[name] = float(text)
            if not low <= options[name] <= high:
                raise ValueError
        except ValueError:
            raise TrackerError(
                f"The simulator's {name} must be a number from {low} to {high:g}, not '{text}'."
            ) from None
    return options
