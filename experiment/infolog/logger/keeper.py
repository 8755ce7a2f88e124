"""Writes and judges segments on a thread, so that the next screenshot is never late."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from PIL.Image import Image

from classify.page import Floats
from experiment.infolog.judge import Judge
from experiment.infolog.log import Log, Segment
from tracker import GazelabError, Screen
from tracker.recording.appender import cannot_write


class Keeper:
    def __init__(self, log: Log, judge: Judge, screen: Screen, simulated: bool) -> None:
        self.count = 0
        self._log, self._judge, self._screen, self._simulated = log, judge, screen, simulated
        self._thread = ThreadPoolExecutor(1)
        self._work: deque[Future[None]] = deque()
        self._segment: Segment | None = None
        self._later(self._finish_earlier)

    def begin(self, taken: datetime, picture: Image) -> None:
        def work() -> None:
            self._segment = self._log.add(taken, picture, self._screen, self._simulated)

        self.count += 1
        self._later(work)

    def add_gaze(self, samples: Floats) -> None:
        def work() -> None:
            if self._segment:
                self._log.add_gaze(self._segment.name, samples)

        self._later(work)

    def rate(self, rating: int) -> None:
        self._change(lambda segment: replace(segment, rating=rating))

    def end(self, duration_ms: float) -> None:
        self._change(lambda segment: self._judged(replace(segment, duration_ms=duration_ms)))

    def check(self) -> None:
        """Raises if anything could not be kept."""
        while self._work and self._work[0].done():
            try:
                self._work.popleft().result()
            except OSError as error:
                raise GazelabError(cannot_write(self._log.folder, error)) from error

    def close(self) -> None:
        self._thread.shutdown()
        self.check()

    def _later(self, work: Callable[[], None]) -> None:
        self._work.append(self._thread.submit(work))

    def _change(self, change: Callable[[Segment], Segment]) -> None:
        def work() -> None:
            if self._segment:
                self._segment = change(self._segment)
                self._log.update(self._segment)

        self._later(work)

    def _judged(self, segment: Segment) -> Segment:
        return self._judge.judge(segment, self._log.page(segment))

    def _finish_earlier(self) -> None:
        """A logger that was killed leaves its last segment unjudged."""
        for name in self._log.leftovers():
            self._log.delete(name)
        for name in self._log.names()[-1:]:
            with suppress(GazelabError):  # the index names a damaged one
                if (segment := self._log.segment(name)).duration_ms is None:
                    self._log.update(self._judged(segment))
