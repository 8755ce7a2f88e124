"""Tobii Pro's screen-based trackers, through TittaPy, which wraps Tobii's own SDK."""

import contextlib
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from statistics import median
from typing import Any

from tracker.devices.base import Answer, Output
from tracker.devices.tobii.calibration import Calibrator
from tracker.devices.tobii.finding import Found, find, load_libraries, parse
from tracker.devices.tobii.samples import Samples
from tracker.devices.vendor_library import (
    PolledDriver,
    Steps,
    compare_size,
    complete,
    library_errors,
)
from tracker.errors import TrackerError, reason
from tracker.samples import Notice
from tracker.screen import Point, Screen

_SEARCH_AGAIN_FOR_S = 4.0
_SEARCH_PAUSE_S = 0.5
_EXAMINE_S = 1.0
_IDENTITY = ("model", "serial_number", "firmware_version", "runtime_version", "address")
_WARNINGS = {
    "stream_buffer_overflow": "The Tobii's buffer overflowed, so some samples are lost.",
    "device_faults": "The Tobii reports a fault ({errors_or_warnings}).",
    "device_warnings": "The Tobii reports a problem ({errors_or_warnings}).",
    "gaze_output_frequency_changed": "The Tobii's rate was changed to {output_frequency:g} Hz.",
    "display_area_changed": "The Tobii's display setup was changed; calibrate again.",
}

_never_freed: list[Any] = []
"""Freeing a tracker waits for its calibration thread, with every other thread stopped."""


class Tobii(PolledDriver):
    advice = "check the cable, and that Tobii Pro Eye Tracker Manager shows the tracker"
    reopens_when_silent = True

    def __init__(self, where: str, screen: Screen) -> None:
        super().__init__(where, screen)
        self._wanted = parse(where)
        self._libraries = load_libraries()
        self._connections = 0
        self._tracker: Any = None
        self._samples: Samples | None = None
        self._calibrator: Calibrator | None = None
        self._kept_calibration: list[int] | None = None
        self._gone = False

    @classmethod
    def check_address(cls, where: str) -> None:
        parse(where)

    def open(self) -> None:
        try:
            with library_errors():
                self._connect(self._find())
        except (OSError, TrackerError):
            self.close()
            raise

    def close(self) -> None:
        super().close()
        tracker, calibrator = self._tracker, self._calibrator
        self._tracker = self._samples = self._calibrator = None
        if calibrator:
            self._kept_calibration = calibrator.kept
            with contextlib.suppress(RuntimeError):
                for stream in ("gaze", "positioning", "notification"):
                    tracker.stop(stream)
                if calibrator.busy:
                    _never_freed.append(tracker)
                else:
                    calibrator.leave()

    def examine(self) -> Iterable[Answer]:
        assert self._samples and self._calibrator
        tracker, library = self._tracker, self._libraries[0]
        with library_errors():
            yield Answer(
                "The tracker says what it is",
                bool(tracker.model),
                f"{tracker.model}, firmware {tracker.firmware_version}, SDK "
                f"{library.get_SDK_version()}",
            )
            area = tracker.display_area
            yield compare_size(self.screen, area["width"], area["height"])
            yield Answer("It says where the eyes are", tracker.is_recording("positioning"))
            self._samples.take()
            time.sleep(_EXAMINE_S)
            yield _examine_rate([r.device_s for r in self._samples.take()], tracker.frequency)
            refusal = complete(self._calibrator.enter())
            self._calibrator.leave()
            yield Answer("It lets gazelab start a calibration", not refusal, refusal or "")

    def _find(self) -> Found:
        """A tracker often misses the first search. After an outage, our caller tries again."""
        deadline_s = time.perf_counter() + (0 if self._connections else _SEARCH_AGAIN_FOR_S)
        while True:
            try:
                return find(self._libraries, self._wanted)
            except ConnectionError:
                if time.perf_counter() >= deadline_s:
                    raise
                time.sleep(_SEARCH_PAUSE_S)

    def _connect(self, found: Found) -> None:
        tracker = self._tracker = found.library.EyeTracker(found.info["address"])
        self._calibrator = Calibrator(tracker, self._kept_calibration)
        rate_hz = self._set_rate()
        area = tracker.display_area
        if not (area["width"] > 0 and area["height"] > 0):
            raise TrackerError(
                "The Tobii has no display setup; make one in Tobii Pro Eye Tracker Manager."
            )
        problem = self._kept_calibration and complete(self._calibrator.restore())
        tracker.clear("notification")  # of what was done just now
        tracker.start("gaze")
        with contextlib.suppress(RuntimeError):  # gaze is worth having without it
            tracker.start("positioning")
        self._samples, self._gone = Samples(found.library, tracker), False
        if problem:
            self._warn(f"The Tobii may have lost its calibration ({problem}); calibrate again.")
        size = compare_size(self.screen, area["width"], area["height"])
        if not (size.holds or self._connections):
            self._warn(
                f"The Tobii's gaze may be misplaced: {size.found}. Correct its display setup in "
                "Tobii Pro Eye Tracker Manager or the rig's sizes, and fill that screen."
            )
        fields = {name: found.info[name] for name in _IDENTITY} | {
            "frequency": rate_hz,
            "tracking_mode": found.info["tracking_mode"],
            "display_area": area,
            "sdk": found.library.get_SDK_version(),
        }
        self._notices.append(Notice("device", {"fields": fields}))
        # After an outage, only this tracker will do, and at this rate.
        self._wanted = self._wanted._replace(serial=found.info["serial_number"], rate_hz=rate_hz)
        self._libraries = [found.library]
        self._connections += 1

    def _set_rate(self) -> float:
        tracker, wanted_hz = self._tracker, self._wanted.rate_hz
        if wanted_hz and wanted_hz != tracker.frequency:
            if wanted_hz not in (offered := tracker.supported_frequencies):
                rates = " or ".join(f"{rate_hz:g}" for rate_hz in sorted(offered))
                raise TrackerError(f"This Tobii cannot track at {wanted_hz:g} Hz; use {rates}.")
            try:
                tracker.frequency = wanted_hz
            except RuntimeError as error:
                raise ConnectionError(f"it refused {wanted_hz:g} Hz: {reason(error)}") from error
        return float(tracker.frequency)

    def _poll(self) -> Output:
        assert self._samples
        if not self._gone:
            self._take_notifications()
        readings = self._samples.take()
        if self._gone and not readings:  # only once the last samples have been handed over
            raise ConnectionError("the connection to the Tobii was lost")
        return readings

    def _take_notifications(self) -> None:
        told = self._tracker.consume_N("notification")
        for index, kind in enumerate(told["notification_type"]):
            values = {
                name: told[name][index] for name in ("output_frequency", "errors_or_warnings")
            }
            self._gone |= kind.name == "connection_lost"
            if values["errors_or_warnings"] in ("", "ok"):
                continue
            if values["output_frequency"] == self._wanted.rate_hz:  # our own change, told late
                continue
            if kind.name in _WARNINGS:
                self._warn(_WARNINGS[kind.name].format(**values))

    def _calibrate(self, points: Sequence[Point], cancelled: Callable[[], bool]) -> Steps[None]:
        assert self._calibrator
        return self._calibrator.calibrate(points, cancelled)


def _examine_rate(times_s: Sequence[float], stated_hz: float) -> Answer:
    assumption = "Every sample arrives, at the rate that the tracker states"
    steps_s = [later - earlier for earlier, later in pairwise(times_s)]
    if not steps_s or median(steps_s) <= 0:
        return Answer(assumption, False, f"{len(times_s)} samples in {_EXAMINE_S:g} s")
    rate_hz = len(steps_s) / sum(steps_s)
    holds = abs(rate_hz / stated_hz - 1) < 0.03
    return Answer(assumption, holds, f"{rate_hz:.1f} Hz, of {stated_hz:g}")
