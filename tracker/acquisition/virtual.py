"""The simulator on a clock of its own, which runs as fast as the experiment lets it."""

from pathlib import Path

from tracker import devices
from tracker.acquisition.client import Gaze
from tracker.acquisition.commands import Command, Mark
from tracker.acquisition.pipeline import Pipeline
from tracker.devices.sim import Simulator
from tracker.errors import TrackerError
from tracker.recording.writer import Recorder
from tracker.samples import Notice
from tracker.screen import Screen


class VirtualGaze(Gaze):
    """Time passes only in `sleep`, so the same seed gives the same session on any computer."""

    def __init__(self, address: str, screen: Screen, folder: Path) -> None:
        self._simulator = Simulator(devices.parse_address(address)[1], screen)
        super().__init__(address, screen, folder)
        self._ring.close_fds()
        self._now_s = 1.0
        self._simulator.start(self._now_s)
        self._recorder = Recorder(folder, address, screen, simulated=True)
        self._pipeline = Pipeline(screen, self._ring, self._recorder, self._notices.append)

    def now_s(self) -> float:
        return self._now_s

    def sleep(self, seconds: float) -> None:
        self._now_s += seconds
        for t_s, output in self._simulator.output_until(self._now_s):
            self._pipeline.take([output], t_s)
        self._check_disk()

    def send(self, command: Command) -> None:
        if isinstance(command, Mark):
            self._pipeline.record(Notice("marker", {"text": command.text}, command.t_s))
        self._simulator.obey(command)

    def close(self) -> None:
        self._recorder.close()
        self._check_disk()
        if self.failure:
            raise TrackerError(self.failure)

    def _check_disk(self) -> None:
        self.failure = self.failure or self._recorder.problem
