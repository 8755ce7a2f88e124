"""Maps a device's clock to the host's while samples arrive."""

from math import inf, isnan, nan

from tracker.samples import BY_ARRIVAL, BY_DEVICE_CLOCK, BY_HOST_STAMP

MAX_DRIFT = 300e-6
JUMP_S = 0.1
MAX_LATENCY_S = 0.5
"""A stamp that is always older than this, or is from the future, is not on the host's clock."""
MAX_EARLY_S = 0.005
_PATIENCE_S = 0.2
_STILL_S = 0.05
_STILL_ARRIVALS = 3
_RUNNING_AGAIN_S = 1.0


class ClockMap:
    """Keeps times that are on the host's clock, and otherwise follows the lower envelope of arrival
    time minus device time.

    No sample arrives before it was taken, so the quickest ones give the offset and late ones
    keep their true times. The offset may rise by `MAX_DRIFT`, which follows a slower clock.
    """

    def __init__(self) -> None:
        self.run = 0
        self.jumps = 0
        self.timed_by = BY_ARRIVAL
        self._offset_s = self._device_s = self._host_s = nan
        self._late_since_s = inf
        self._late_by_s = 0.0
        self._host_doubted = False
        self._moved_s = self._repeated_s = self._by_arrival_until_s = -inf
        self._repeats = 0

    def forget(self) -> None:
        """Align afresh at the next sample, as after a reconnection."""
        self._offset_s = self._device_s = self._host_s = nan
        self._host_doubted = False

    def to_host(self, device_s: float, arrival_s: float, host_s: float = nan) -> float:
        """The sample's time on the host, which is never after its arrival."""
        step_s, host_step_s = device_s - self._device_s, host_s - self._host_s
        if (  # nearly every stamped sample, which this spares the calls below
            self.timed_by == BY_HOST_STAMP
            and 0.0 < step_s < JUMP_S
            and 0.0 < host_step_s < JUMP_S
            and 0.0 <= arrival_s - host_s <= MAX_LATENCY_S
        ):
            self._device_s, self._host_s, self._late_since_s = device_s, host_s, inf
            self._moved_s, self._repeats = arrival_s, 0
            return host_s
        if isnan(device_s):
            return arrival_s if isnan(host_s) else self.to_host(host_s, arrival_s, host_s)
        self._device_s, self._host_s = device_s, host_s
        if step_s:
            self._moved_s, self._repeats = arrival_s, 0
        else:
            self._count_repeat(arrival_s)
        seen_s = arrival_s - device_s
        if arrival_s < self._by_arrival_until_s:
            if self.timed_by != BY_ARRIVAL:
                self._begin_run(BY_ARRIVAL, seen_s)
            return arrival_s
        fresh = isnan(self._offset_s)
        if self._believes(arrival_s - host_s, step_s, host_step_s, arrival_s):
            jumped = abs(step_s - host_step_s) > JUMP_S  # harmless, since the stamps ran on
            if jumped or fresh or self.timed_by != BY_HOST_STAMP:
                self.jumps += jumped
                self._begin_run(BY_HOST_STAMP, seen_s)
            return host_s if host_s < arrival_s else arrival_s
        late_s = seen_s - self._offset_s
        if fresh or self.timed_by != BY_DEVICE_CLOCK:
            self.jumps += not fresh and self.timed_by == BY_HOST_STAMP and self._host_doubted
            self._begin_run(BY_DEVICE_CLOCK, seen_s)
        elif step_s < 0 or self._has_slipped(late_s, arrival_s):
            self.jumps += 1
            self._begin_run(BY_DEVICE_CLOCK, seen_s)
        elif late_s < JUMP_S:  # a backlog says nothing about drift
            self._offset_s = min(self._offset_s + MAX_DRIFT * step_s, seen_s)
        return device_s + self._offset_s

    def _begin_run(self, timed_by: int, offset_s: float) -> None:
        self.run += 1
        self.timed_by, self._offset_s = timed_by, offset_s
        self._late_since_s = inf

    def _count_repeat(self, arrival_s: float) -> None:
        """Samples of one packet may share a stamp, but those that come one by one do not."""
        self._repeats += arrival_s != self._repeated_s
        self._repeated_s = arrival_s
        if self._repeats >= _STILL_ARRIVALS and arrival_s - self._moved_s > _STILL_S:
            self._by_arrival_until_s = arrival_s + _RUNNING_AGAIN_S

    def _believes(self, age_s: float, step_s: float, host_step_s: float, arrival_s: float) -> bool:
        """Stamps that were once caught out are not believed again on this connection."""
        if self._host_doubted or isnan(age_s):
            return False
        if self.timed_by != BY_HOST_STAMP or isnan(host_step_s):
            self._host_doubted = age_s < -MAX_EARLY_S
            return -MAX_EARLY_S <= age_s <= MAX_LATENCY_S
        self._host_doubted = (
            age_s < -MAX_EARLY_S
            or host_step_s < 0
            or host_step_s == 0 < step_s
            or self._has_slipped(age_s if age_s > MAX_LATENCY_S else 0.0, arrival_s)
        )
        return not self._host_doubted

    def _has_slipped(self, late_s: float, arrival_s: float) -> bool:
        """Tell a clock that leapt or paused from a backlog, which catches up."""
        if late_s < JUMP_S:
            self._late_since_s = inf
            return late_s < -JUMP_S
        if self._late_since_s == inf or abs(late_s - self._late_by_s) > JUMP_S / 2:
            self._late_since_s, self._late_by_s = arrival_s, late_s
        return arrival_s - self._late_since_s > _PATIENCE_S
