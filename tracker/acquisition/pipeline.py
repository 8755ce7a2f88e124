"""Turns any driver's output into recorded samples: clock, units and gaps, written once."""

import threading
from collections.abc import Callable, Iterable
from math import inf, nan

from tracker.acquisition.broadcast import Broadcast
from tracker.acquisition.commands import Calibrate, Command, Mark, Publish, Start
from tracker.acquisition.ring import Ring
from tracker.clock import ClockMap
from tracker.recording.writer import Recorder
from tracker.samples import BY_ARRIVAL, SAMPLE_STRUCT, Notice, Reading, Sample

_FAR = 1e30
_RESTART_WITHIN_S = 1.0
_STANDS_STILL = (
    "the tracker's clock stands still, so samples are timed by their arrival until it runs again"
)


class Pipeline:
    def __init__(
        self, start: Start, ring: Ring, tell: Callable[[Notice], None], simulated: bool
    ) -> None:
        self._broadcast = Broadcast(start.sharing)
        self._publishes = self._broadcast.publishes
        self._recorder = None
        if start.folder:
            self._recorder = Recorder(start.folder, start.address, start.screen, simulated)
        self.clock = ClockMap()
        self.calibrating = False
        """Meanwhile a device may send no gaze, and may restart its clock."""
        self._calibrated_s = -inf
        self._size_px = float(start.screen.width_px), float(start.screen.height_px)
        self._ring = ring
        self._tell = tell
        self._last_t_s = -inf
        self._run = self._jumps = 0
        self._lost = False
        self._gap_lock = threading.Lock()

    def take(self, output: Iterable[Reading | Notice], arrival_s: float) -> None:
        for item in output:
            if isinstance(item, Reading):
                self._add(item, arrival_s)
            else:
                self.announce(item._replace(t_s=arrival_s))

    def announce(self, notice: Notice) -> None:
        """Record a notice and pass it on to the experiment."""
        if notice.kind == "calibration_done":
            self.calibrating, self._calibrated_s = False, notice.t_s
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
        elif isinstance(command, Calibrate):
            self.calibrating = bool(command.points)

    @property
    def problem(self) -> str | None:
        """Why the recording cannot be written, while it cannot."""
        return self._recorder.problem if self._recorder else None

    def flush(self) -> None:
        if self._recorder:
            self._recorder.flush()

    def close(self, now_s: float) -> None:
        self.record(Notice("closed", {}, now_s))
        if self._recorder:
            self._recorder.close()
        self._broadcast.close()

    def lose(self, why: str, now_s: float) -> None:
        """Open a gap, which the next sample closes. Any thread may."""
        with self._gap_lock:
            if not self._lost:
                since_s = self._last_t_s if self._ring.count else now_s
                self._lost = self._ring.lost = True
                self.announce(Notice("lost", {"reason": why}, since_s))

    def _add(self, reading: Reading, arrival_s: float) -> None:
        """All that precedes the ring's `write` delays live gaze, so it makes few calls."""
        # fmt: off
        (
            device_s, counter, x, y, left_x, left_y, right_x, right_y,
            left_mm, right_mm, left_au, right_au, distance_mm, fixation, fields,
            left_place_x, left_place_y, right_place_x, right_place_y, host_s,
        ) = reading
        clock, (width, height) = self.clock, self._size_px
        t_s = clock.to_host(device_s, arrival_s, host_s)
        if t_s < self._last_t_s:
            t_s = self._last_t_s
        if not -_FAR < x + y < _FAR:
            x = y = nan
        if not -_FAR < left_x + left_y < _FAR:
            left_x = left_y = nan
        if not -_FAR < right_x + right_y < _FAR:
            right_x = right_y = nan
        packed = SAMPLE_STRUCT.pack(
            t_s, counter, x * width, y * height,
            left_x * width, left_y * height, right_x * width, right_y * height,
            left_mm, right_mm, left_au, right_au, distance_mm, fixation,
            device_s, arrival_s, clock.run,
            left_place_x, left_place_y, right_place_x, right_place_y, clock.timed_by,
        )
        # fmt: on
        self._ring.write(packed)
        self._last_t_s = t_s
        if self._recorder:
            self._recorder.add_sample(packed, fields)
        if self._publishes:
            self._broadcast.publish("gaze", Sample._make(SAMPLE_STRUCT.unpack(packed))._asdict())
        if self._lost:
            with self._gap_lock:
                self._lost = self._ring.lost = False
                self.announce(Notice("back", {}, t_s))
        if clock.run != self._run:
            self._explain_run(device_s, t_s)

    def _explain_run(self, device_s: float, t_s: float) -> None:
        jumped = self.clock.jumps != self._jumps
        self._run, self._jumps = self.clock.run, self.clock.jumps
        if self.clock.timed_by == BY_ARRIVAL:
            self.announce(Notice("warning", {"message": _STANDS_STILL}, t_s))
        elif jumped and (self.calibrating or t_s < self._calibrated_s + _RESTART_WITHIN_S):
            self.record(Notice("device", {"fields": {"clock_restarted_s": device_s}}, t_s))
        elif jumped:
            self.announce(Notice("clock_jump", {"device_s": device_s}, t_s))
