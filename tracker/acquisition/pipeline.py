"""Turns any driver's output into recorded samples: clock, units and gaps, written once."""

from collections.abc import Callable, Iterable
from math import isfinite, isnan, nan

from tracker.acquisition.broadcast import Broadcast
from tracker.acquisition.commands import Command, Mark, Publish, Start
from tracker.acquisition.ring import Ring
from tracker.clock import ClockMap
from tracker.recording.writer import Recorder
from tracker.samples import SAMPLE_STRUCT, Notice, Reading, Sample


class Pipeline:
    def __init__(
        self, start: Start, ring: Ring, tell: Callable[[Notice], None], simulated: bool
    ) -> None:
        self._broadcast = Broadcast(start.sharing)
        self._recorder = None
        if start.folder:
            self._recorder = Recorder(start.folder, start.address, start.screen, simulated)
        self.clock = ClockMap()
        self.last_arrival_s = nan
        self._size_px = start.screen.width_px, start.screen.height_px
        self._ring = ring
        self._tell = tell
        self._last_t_s = -float("inf")

    def take(self, output: Iterable[Reading | Notice], arrival_s: float) -> None:
        for item in output:
            if isinstance(item, Reading):
                self._add(item, arrival_s)
            else:
                self.announce(item._replace(t_s=arrival_s))

    def announce(self, notice: Notice) -> None:
        """Record a notice and pass it on to the experiment."""
        self.record(notice)
        self._tell(notice)

    def record(self, notice: Notice) -> None:
        if self._recorder:
            self._recorder.add_notice(notice)
        topic = "marker" if notice.kind == "marker" else "notice"
        self._broadcast.publish(topic, {"kind": notice.kind, "t_s": notice.t_s, **notice.details})

    def obey(self, command: Command) -> None:
        if isinstance(command, Mark):
            self.record(Notice("marker", {"text": command.text}, command.t_s))
            self._broadcast.mark(*command)
        elif isinstance(command, Publish):
            self._broadcast.publish(*command)

    @property
    def problem(self) -> str | None:
        """Why the recording cannot be written, while it cannot."""
        return self._recorder.problem if self._recorder else None

    def close(self, now_s: float) -> None:
        self.record(Notice("closed", {}, now_s))
        if self._recorder:
            self._recorder.close()
        self._broadcast.close()

    def lose(self, why: str, now_s: float) -> None:
        """Open a gap, which the next sample closes."""
        if not self._ring.lost:
            self._ring.lost = True
            since_s = now_s if isnan(self.last_arrival_s) else self._last_t_s
            self.announce(Notice("lost", {"reason": why}, since_s))

    def _add(self, reading: Reading, arrival_s: float) -> None:
        jumps = self.clock.jumps
        t_s = max(self.clock.to_host(reading.device_s, arrival_s), self._last_t_s)
        packed = SAMPLE_STRUCT.pack(
            t_s,
            reading.counter,
            *self._to_px(reading.x, reading.y),
            *self._to_px(reading.left_x, reading.left_y),
            *self._to_px(reading.right_x, reading.right_y),
            reading.left_pupil_mm,
            reading.right_pupil_mm,
            reading.left_pupil_au,
            reading.right_pupil_au,
            reading.eye_distance_mm,
            reading.device_fixation,
            reading.device_s,
            arrival_s,
            self.clock.run,
            *reading[15:19],
            0,
        )
        self._ring.write(packed)
        self._last_t_s, self.last_arrival_s = t_s, arrival_s
        if self._recorder:
            self._recorder.add_sample(packed, reading.fields)
        if self._broadcast.publishes:
            self._broadcast.publish("gaze", Sample._make(SAMPLE_STRUCT.unpack(packed))._asdict())
        if self._ring.lost:
            self._ring.lost = False
            self.announce(Notice("back", {}, t_s))
        if self.clock.jumps != jumps:
            self.announce(Notice("clock_jump", {"device_s": reading.device_s}, t_s))

    def _to_px(self, x: float, y: float) -> tuple[float, float]:
        x, y = x * self._size_px[0], y * self._size_px[1]
        return (x, y) if isfinite(x + y) else (nan, nan)
