"""Measures a rig: its screen, its tracker and its disk."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import isclose
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter
from typing import Any, Literal, NamedTuple

from experiment.display import Monitor, has_screen
from experiment.display.monitors import find_monitor, open_window
from experiment.settings.rig import Rig
from stimuli.areas import Size
from tracker import Gaze, GazelabError, Notice, Sample, Screen, TrackerError, connect, devices
from tracker.acquisition.commands import Examine, WholeScreen, Window
from tracker.devices.base import Answer
from tracker.errors import reason
from tracker.recording.folders import new_folder

_LISTEN_S = 2.0
_EXAMINE_S = 60.0
_HOUR_MB = 400


class Finding(NamedTuple):
    verdict: Literal["ok", "note", "FIX"]
    subject: str
    text: str


def _judge(subject: str, good: bool, found: str, fix: str, grave: bool = True) -> Finding:
    if good:
        return Finding("ok", subject, f"{found}.")
    return Finding("FIX" if grave else "note", subject, f"{found}; {fix}.")


@dataclass
class Checkup:
    """Each check is a generator of findings, and leaves here what the next one needs."""

    rig: Rig = field(default_factory=Rig)
    size_px: Size | None = None
    """The area that gaze maps to, if the user named one."""
    examining: bool = False
    """Whether to try all that gazelab assumes of the tracker."""
    report: dict[str, Any] = field(default_factory=dict)
    """What can be sent to strangers: numbers and our own words, never a name or a path."""
    _places: list[WholeScreen | Window] = field(default_factory=list)

    def screen(self) -> Iterator[Finding]:
        if not has_screen():
            text = "There is no screen (DISPLAY is not set); use a desktop."
            yield Finding("FIX", "screen", text)
            return
        try:
            monitor = find_monitor(self.rig.screen_number)
            size = self.rig.whole_screen(monitor)
            geometry = self.rig.with_size_of(monitor).screen(size)
            yield Finding("ok", "screen", f"Screen {monitor.number} is {size[0]}x{size[1]}.")
            self.size_px = self.size_px or size
            window = open_window(self.size_px, monitor)
        except GazelabError as error:
            yield Finding("FIX", "screen", str(error))
            return
        self._places = [place for place in (window.whole_screen, window.place) if place]
        window.close()
        self.report["screen"] = monitor._asdict() | {"frame_s": window.frame_s}
        yield _geometry(geometry, monitor, self.rig.missing_lengths(monitor))
        problem = window.timing_problem
        found = f"{1 / window.frame_s:.0f} Hz" if window.synced else "Not measured"
        yield _judge("refresh rate", not problem, found, problem or "", grave=False)

    def tracker(self, address: str | None) -> Iterator[Finding]:
        if address is None:
            fix = "start Gazepoint Control, or give --tracker ADDRESS"
            yield _judge("tracker", False, "No tracker was named or found", fix)
            return
        self.report["tracker"] = devices.parse_address(address)[0]
        screen = Screen(*self.size_px or self.rig.size_px or (1920, 1080))
        try:
            with connect(address, screen=screen, record=False) as gaze:
                for place in self._places:
                    gaze.send(place)
                notices: list[Notice] = []
                yield from _stream(gaze, notices)
                if self.examining:
                    yield from self._assumptions(gaze, notices)
        except GazelabError as error:
            yield Finding("FIX", "tracker", str(error))
            return
        warned = (n.details["message"] for n in notices + gaze.notices() if n.kind == "warning")
        for text in dict.fromkeys(warned):
            yield Finding("note", "tracker", f"{text[0].upper()}{text[1:]}.")

    def _assumptions(self, gaze: Gaze, notices: list[Notice]) -> Iterator[Finding]:
        gaze.send(Examine())
        deadline_s = gaze.now_s() + _EXAMINE_S
        while not (done := [notice for notice in notices if notice.kind == "examined"]):
            if gaze.failure or gaze.now_s() > deadline_s:
                raise TrackerError(
                    gaze.failure
                    or f"{gaze.address} did not get through its checks; restart its software."
                )
            gaze.sleep(0.05)
            notices += gaze.notices()
        answers: list[Answer] = done[0].details["answers"]
        self.report |= done[0].details | {"answers": [answer._asdict() for answer in answers]}
        self.report["simulated"] = gaze.stand_in is not None
        for assumption, holds, found in answers:
            word = {True: "yes", False: "NO", None: "not tried"}[holds]
            text = f"{assumption}: {word}{f' ({found})' if found else ''}."
            yield Finding("ok" if holds else "note", "assumption", text)


def _geometry(geometry: Screen, monitor: Monitor, missing: list[str]) -> Finding:
    found = f"One degree is {geometry.px_per_deg:.0f} px"
    stated = "the monitor does not report its size"
    if monitor.width_mm and monitor.height_mm:
        stated = f"the monitor reports {monitor.width_mm:.0f} by {monitor.height_mm:.0f} mm"
    if missing:
        fix = f"put {', '.join(missing)} in rig.toml, or a session will ask"
        return _judge("geometry", False, f"Degrees are not known yet, and {stated}", fix, False)
    agrees = not (monitor.width_mm and geometry.width_mm) or isclose(
        monitor.width_mm, geometry.width_mm, rel_tol=0.05
    )
    found += f", for a width of {geometry.width_mm:.0f} mm; {stated}"
    return _judge("geometry", agrees, found, "measure the picture again", grave=False)


def _stream(gaze: Gaze, notices: list[Notice]) -> Iterator[Finding]:
    address, stand_in = gaze.address, gaze.stand_in
    try:
        gaze.wait_for_samples(5)
    except TrackerError as error:
        yield Finding("FIX", "tracker", str(error))
        return
    samples, delays_ms = _listen(gaze)
    notices += gaze.notices()
    yield _judge("tracker", not stand_in, f"{address} answers", f"it is {stand_in}", grave=False)
    span_s = samples[-1].t_s - samples[0].t_s if samples else 0
    if span_s <= 0 or any(notice.kind == "lost" for notice in notices):
        text = f"{address} stopped sending within {_LISTEN_S:g} s; check its cable and software."
        yield Finding("FIX", "sample rate", text)
        return
    rate_hz = (len(samples) - 1) / span_s
    fix = "choose a higher rate in the tracker's software, or give it a USB 3 port of its own"
    yield _judge("sample rate", rate_hz >= 28, f"{address} sends {rate_hz:.0f} Hz", fix)
    yield from _losses(samples, sum(notice.kind == "malformed" for notice in notices))
    slowest_ms = quantiles(delays_ms, n=20)[-1]
    found = (
        f"Gaze reaches the experiment {median(delays_ms):.1f} ms after the tracker's quickest "
        f"sample would, and within {slowest_ms:.1f} ms 19 times in 20"
    )
    yield _judge("latency", slowest_ms < 20, found, "close other programs, and use a cable", False)


def _listen(gaze: Gaze) -> tuple[list[Sample], list[float]]:
    gaze.sleep(0.3)  # past any backlog from before the connection
    gaze.drain()
    samples: list[Sample] = []
    delays_ms: list[float] = []
    end_s = gaze.now_s() + _LISTEN_S
    while gaze.now_s() < end_s:
        new = gaze.drain()
        samples += new
        delays_ms += [(gaze.now_s() - sample.t_s) * 1000 for sample in new]
        gaze.sleep(0.0005)
    least_ms = min(((s.arrival_s - s.t_s) * 1000 for s in samples), default=0)  # the tracker's own
    return samples, [delay_ms - least_ms for delay_ms in delays_ms]


def _losses(samples: Sequence[Sample], malformed: int) -> Iterator[Finding]:
    missing = sum(max(b.counter - a.counter - 1, 0) for a, b in pairwise(samples))
    share = max(missing, malformed) / (missing + len(samples))
    found = f"{share:.0%} of samples never arrived or were malformed"
    yield _judge("connection", share < 0.02, found, "check the cable, and close other programs")
    seen = sum(sample.valid for sample in samples) / len(samples)
    fix = "if somebody is seated, aim the tracker at their eyes and keep sunlight off it"
    yield _judge("eyes", seen >= 0.7, f"Found in {seen:.0%} of samples", fix, grave=False)


def disk(data: Path) -> Iterator[Finding]:
    """Leaves nothing behind, not even the data folder."""
    existing = next(folder for folder in (data, *data.resolve().parents) if folder.exists())
    try:
        folder = new_folder(existing, ".doctor", _HOUR_MB)
        try:
            start_s = perf_counter()
            with (folder / "trial").open("wb") as file:
                file.write(bytes(1_000_000))
                file.flush()
                os.fsync(file.fileno())
            took_ms = (perf_counter() - start_s) * 1000
        finally:
            shutil.rmtree(folder)
    except (GazelabError, OSError) as error:
        yield Finding("FIX", "disk", f"{reason(error)}.")
        return
    free_mb = shutil.disk_usage(existing).free / 1e6
    found = (
        f"{data} has room for {free_mb / _HOUR_MB:.0f} hours, and took {took_ms:.0f} ms for 1 MB"
    )
    yield _judge("disk", took_ms < 1000, found, "record on a local disk", grave=False)
