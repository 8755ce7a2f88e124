"""Puts an LSL stream's timestamps on this computer's LSL clock, without steps."""

from math import isfinite, isnan, nan
from time import perf_counter
from typing import Any

from tracker.clock import JUMP_S, MAX_DRIFT

_MAX_SLEW = MAX_DRIFT / 2
_PLAUSIBLE_S = 1.0
_CLOSE_S = 0.001


def lsl_ahead_s(lsl: Any) -> float:
    """LSL's clock minus `perf_counter`, by the quickest of a few comparisons."""

    def compare() -> tuple[float, float]:
        before_s = perf_counter()
        lsl_s: float = lsl.local_clock()
        after_s = perf_counter()
        return after_s - before_s, lsl_s - (before_s + after_s) / 2

    return min(compare() for _ in range(3))[1]


class Correction:
    """Eases towards LSL's newest estimate of the offset, slowly enough to pass for drift.

    The first sample's arrival stands in for an estimate that has not come yet, or that is of no
    use because the source stamps its samples with some other clock than LSL's.
    """

    def __init__(self, estimate_s: float = nan) -> None:
        self.estimate_s = estimate_s
        self._offset_s = nan
        self._stamp_s = nan
        self.is_true = False
        """Whether results rest on LSL's estimate, and so tell when each sample was taken."""

    def to_local(self, stamp_s: float, now_s: float) -> float:
        if not isfinite(stamp_s):
            return nan
        if isnan(self._offset_s):
            self._offset_s = now_s - stamp_s
            if abs(self.estimate_s - self._offset_s) < _PLAUSIBLE_S:
                self._offset_s = self.estimate_s
        step_s = stamp_s - self._stamp_s
        if -JUMP_S < step_s < 0:  # chunks that are stamped when sent overlap a little
            stamp_s = self._stamp_s
        error_s = self.estimate_s - self._offset_s
        if step_s > 0 and abs(error_s) < _PLAUSIBLE_S:
            limit_s = _MAX_SLEW * step_s
            self._offset_s += max(-limit_s, min(error_s, limit_s))
        self._stamp_s = stamp_s
        self.is_true = abs(error_s) < _CLOSE_S or (self.is_true and abs(error_s) < _PLAUSIBLE_S)
        return stamp_s + self._offset_s
