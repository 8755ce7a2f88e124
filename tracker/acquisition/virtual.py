"""The simulator on a clock of its own, which runs as fast as the experiment lets it."""

from pathlib import Path

from tracker import devices
from tracker.acquisition.client import Gaze
from tracker.acquisition.commands import Command, Sharing, Start
from tracker.acquisition.pipeline import Pipeline
from tracker.devices.sim import Simulator
from tracker.errors import TrackerError
from tracker.screen import Screen


class VirtualGaze(Gaze):
    """Time passes only in `sleep`, so the same seed gives the same session on any computer."""

    def __init__(self, address: str, screen: Screen, folder: Path, sharing: Sharing) -> None:
        self._simulator = Simulator(devices.parse_address(address)[1], screen)
        super().__init__(address, screen, folder)
        self.stand_in, self.steerable = devices.stand_in(address), True
        self._ring.close_fds()
        self._now_s = 1.0
        self._simulator.start(self._now_s)
        start = Start(address, screen, self._ring.handle, folder, sharing)
        self._pipeline = Pipeline(start, self._ring, self._notices.append, simulated=True)

    def now_s(self) -> float:
        return self._now_s

    def sleep(self, seconds: float) -> None:
        before_s = self._now_s
        self._now_s += seconds
        for t_s, output in self._simulator.output_until(self._now_s):
            self._pipeline.take([output], t_s)
        if int(self._now_s) > int(before_s):  # or this clock would outrun the disk
            self._pipeline.flush()
        self._check_disk()

    def send(self, command: Command) -> None:
        self._pipeline.obey(command)
        self._simulator.obey(command)

    def close(self) -> None:
        self._pipeline.close(self._now_s)
        self._check_disk()
        if self.failure:
            raise TrackerError(self.failure)

    def _check_disk(self) -> None:
        self.failure = self.failure or self._pipeline.problem
