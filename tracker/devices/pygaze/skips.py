"""Counts the samples that PyGaze passes over, since it mostly offers only the newest."""

from collections import deque
from math import inf
from statistics import median
from time import perf_counter

from tracker.devices.base import Output
from tracker.samples import NO_COUNTER, Notice, Reading

_FIRST_WARNING_S = 2.0
_WARN_EVERY_S = 120.0
_LONGEST_RUN = 10_000
"""More at once means an outage or a jump of the clock, which are logged as such."""


class Skips:
    """By the device's counter, or else by its clock and its rate."""

    def __init__(self, clock_field: str) -> None:
        self._clock_field = clock_field
        self._received = self._skipped = self._told = 0
        self.connect(None)

    def connect(self, rate_hz: float | None) -> None:
        """With no rate from the device, the usual step between two samples has to do."""
        self._rate_hz = rate_hz
        self._steps: deque[float] = deque(maxlen=101)
        self._last: Reading | None = None
        self._warn_at_s = perf_counter() + _FIRST_WARNING_S

    def count(self, reading: Reading) -> Output:
        """The reading, with the field `skipped_before`, and now and then a warning."""
        skipped = self._between(self._last, reading) if self._last else 0
        self._last = reading
        self._received += 1
        self._skipped += skipped
        counted = reading._replace(fields={**reading.fields, "skipped_before": str(skipped)})
        if self._skipped > self._told and perf_counter() > self._warn_at_s:
            self._told, self._warn_at_s = self._skipped, perf_counter() + _WARN_EVERY_S
            return [counted, *filter(None, [self.warning()])]
        return [counted]

    def warning(self) -> Notice | None:
        """The total so far, if any was lost."""
        if not self._skipped:
            return None
        sent = self._received + self._skipped
        message = (
            f"PyGaze has lost {self._skipped:,} of the tracker's {sent:,} samples "
            f"({self._skipped / sent:.1%}); to get them all, stream the tracker to LSL."
        )
        return Notice("warning", {"message": message, "skipped": self._skipped, "samples": sent})

    def _between(self, last: Reading, reading: Reading) -> int:
        steps: float
        if reading.counter != NO_COUNTER:
            steps = reading.counter - last.counter
        elif self._rate_hz:
            steps = (reading.device_s - last.device_s) * self._rate_hz
        else:
            before, now = (float(r.fields[self._clock_field]) for r in (last, reading))
            self._steps.append(now - before)
            steps = (now - before) / (median(self._steps) or inf)
        return round(steps) - 1 if 1 < steps < _LONGEST_RUN else 0
