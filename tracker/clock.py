"""Maps a device's clock to the host's while samples arrive."""

from math import inf, isnan, nan

MAX_DRIFT = 300e-6
JUMP_S = 0.1
_PATIENCE_S = 0.2


class ClockMap:
    """Follows the lower envelope of arrival time minus device time.

    No sample arrives before it was taken, so the quickest ones give the offset and late ones
    keep their true times. The offset may rise by `MAX_DRIFT`, which follows a slower clock.
    """

    def __init__(self) -> None:
        self.run = 0
        self.jumps = 0
        self._offset_s = nan
        self._device_s = nan
        self._late_since_s = inf
        self._late_by_s = 0.0

    def forget(self) -> None:
        """Align afresh at the next sample, as after a reconnection."""
        self._offset_s = nan

    def to_host(self, device_s: float, arrival_s: float) -> float:
        """The sample's time on the host. Results never go backwards."""
        if isnan(device_s):
            return arrival_s
        seen_s = arrival_s - device_s
        step_s = device_s - self._device_s
        self._device_s = device_s
        if isnan(self._offset_s):
            self._align(seen_s)
        elif step_s < 0 or self._has_slipped(seen_s - self._offset_s, arrival_s):
            self.jumps += 1
            self._align(seen_s)
        else:
            self._offset_s = min(self._offset_s + MAX_DRIFT * step_s, seen_s)
        return device_s + self._offset_s

    def _align(self, offset_s: float) -> None:
        self.run += 1
        self._offset_s = offset_s
        self._late_since_s = inf

    def _has_slipped(self, late_s: float, arrival_s: float) -> bool:
        """Tell a clock that leapt or stood still from a backlog, which catches up."""
        if late_s < JUMP_S:
            self._late_since_s = inf
            return late_s < -JUMP_S
        if self._late_since_s == inf or abs(late_s - self._late_by_s) > JUMP_S / 2:
            self._late_since_s, self._late_by_s = arrival_s, late_s
        return arrival_s - self._late_since_s > _PATIENCE_S
