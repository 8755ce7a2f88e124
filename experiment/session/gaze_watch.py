"""Notices gaze that stops, from the samples themselves and whatever the cause."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import pairwise
from math import inf
from typing import Literal

from tracker import Gaze, Sample

Reason = Literal["no samples", "no eyes", "asleep"]

_SILENT_S = 0.6  # a little longer than acquisition takes to report an outage with its cause
_ASLEEP_S = 1.0
_EYES_WINDOW_S = 0.85  # longer than any blink
_GONE_SHARE, _BACK_SHARE = 0.05, 0.3
GLANCE_S = 4.0
"""Eyes that come back sooner have only looked away, and the head is taken to be where it was."""
_WARNINGS = {
    "no samples": "no gaze is arriving",
    "no eyes": "the tracker does not find the eyes",
    "asleep": "the computer slept or stood still for {seconds:g} s, and recorded no gaze",
}


class GazeWatch:
    """Logs `gaze_stopped` and `gaze_resumed`, and tells the operator.

    What it says is true only for a while, so it is not kept among the session's warnings.
    """

    def __init__(
        self,
        gaze: Gaze,
        log: Callable[..., None],
        say: Callable[[str], None],
        real_time: bool = True,
    ) -> None:
        self.stopped: Reason | None = None
        self.disturbed: Reason | None = None
        """Why the head may have moved. It stays until whoever has seen to that clears it."""
        self.eyes_ever_seen = False
        self.recent: deque[Sample] = deque()
        """The samples that the eyes are judged by."""
        self._gaze, self._log, self._say, self._real_time = gaze, log, say, real_time
        self._valid = 0
        self._eyes_are_free: Callable[[], bool] = lambda: True
        self._while_needed: Counter[bool] = Counter()
        self._gone_since_s: float | None = None
        self._needed_since_s = inf
        self._excused_until_s = -inf
        self._looked_s = self._heard_s = self._flowing_since_s = gaze.now_s()
        self._date_offset_s = _date_offset_s(gaze)

    @property
    def silent(self) -> bool:
        return self._gaze.lost or self.stopped in ("no samples", "asleep")

    @property
    def sees_eyes(self) -> bool:
        return not self.silent and self._valid > _BACK_SHARE * len(self.recent)

    def excuse(self, seconds: float) -> None:
        """Expect no samples for this long, as while a tracker calibrates."""
        self._excused_until_s = self._gaze.now_s() + seconds

    @contextmanager
    def needing_eyes(self, until: Callable[[], bool] = lambda: False) -> Iterator[None]:
        """Eyes are missed only in here, since nobody has to look at a break or a question."""
        self._eyes_are_free = until
        try:
            yield
        finally:
            self._eyes_are_free = lambda: True

    def take_lost_share(self) -> float:
        """Of the samples that came while eyes were needed, since the last call."""
        counts, self._while_needed = self._while_needed, Counter()
        return counts[False] / max(counts.total(), 1)

    def update(self, now_s: float, samples: Sequence[Sample]) -> None:
        if (slept_s := self._slept_s(now_s, samples)) > _ASLEEP_S:
            # Stamped before the sleep, so that it falls within the page that was up.
            self._change("asleep", self._looked_s, seconds=round(slept_s, 1))
            if slept_s > GLANCE_S:
                self.disturbed = "asleep"
            samples = []
        self._looked_s = now_s
        if samples:
            self._heard_s = max(self._heard_s, samples[-1].arrival_s)
        overdue = now_s - self._heard_s > _SILENT_S and now_s > self._excused_until_s
        if self._gaze.lost or overdue or (self.silent and not samples):
            self.recent.clear()
            self._valid, self._flowing_since_s = 0, now_s
            if self.stopped != "asleep":
                self._change("no samples", now_s, since_s=self._heard_s)
        elif self._eyes_are_missed(now_s, samples):
            self._change("no eyes", now_s, since_s=self._gone_since_s)
        else:
            self._change(None, now_s)

    def _slept_s(self, now_s: float, samples: Sequence[Sample]) -> float:
        """For how long neither this process nor acquisition ran, since the last look."""
        if not self._real_time:
            return 0
        # On Linux and macOS, the samples' clock stands still while the computer sleeps.
        before_s, self._date_offset_s = self._date_offset_s, _date_offset_s(self._gaze)
        uncounted_s, away_s = self._date_offset_s - before_s, now_s - self._looked_s
        # Not `silent`: on waking, acquisition seems to be frozen until it has run again.
        if away_s <= _ASLEEP_S or self.stopped == "no samples" or now_s < self._excused_until_s:
            return uncounted_s
        first_s = max(self._looked_s, self._heard_s)
        arrivals_s = [first_s, *(sample.arrival_s for sample in samples), now_s]
        return max(uncounted_s, 0) + max(b - a for a, b in pairwise(arrivals_s))

    def _eyes_are_missed(self, now_s: float, samples: Sequence[Sample]) -> bool:
        recent = self.recent
        recent += samples
        self._valid += sum(sample.valid for sample in samples)
        while recent and recent[0].arrival_s < self._heard_s - _EYES_WINDOW_S:
            self._valid -= recent.popleft().valid
        # Shares, since a tracker that has lost the eyes still finds them in the odd sample.
        if self._valid > _BACK_SHARE * len(recent):
            self._gone_since_s, self.eyes_ever_seen = None, True
        elif (
            self._gone_since_s is None
            and self._valid <= _GONE_SHARE * len(recent)
            and now_s - self._flowing_since_s >= _EYES_WINDOW_S
        ):
            self._gone_since_s = now_s - _EYES_WINDOW_S
        needed = not self._eyes_are_free()
        self._needed_since_s = min(self._needed_since_s, now_s) if needed else inf
        if needed:
            self._while_needed.update(sample.valid for sample in samples)
        if self._gone_since_s is None:
            return False
        missed_s = now_s - max(self._gone_since_s, self._needed_since_s)
        if missed_s > GLANCE_S:
            self.disturbed = "no eyes"
        return missed_s >= _EYES_WINDOW_S or self.stopped == "no eyes"

    def _change(self, stopped: Reason | None, t_s: float, **details: float | None) -> None:
        if stopped == self.stopped and stopped != "asleep":
            return
        if self.stopped:
            self._log("gaze_resumed", t_s)
            if not stopped:
                self._say("Gaze is back.")
        self.stopped = stopped
        if stopped:
            self._log("gaze_stopped", t_s, reason=stopped, **details)
            self._say(f"WARNING: {_WARNINGS[stopped].format_map(details)}")


def _date_offset_s(gaze: Gaze) -> float:
    return datetime.now(UTC).timestamp() - gaze.now_s()
