"""Measures a rig: its screen, its tracker and its disk."""

import os
import shutil
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter
from typing import Literal, NamedTuple

from experiment.display import has_screen
from experiment.display.monitors import find_monitor, open_window
from experiment.settings.rig import Rig
from stimuli.areas import Size
from tracker import Gaze, GazelabError, Sample, Screen, connect, devices
from tracker.errors import reason
from tracker.recording.folders import new_folder

_LISTEN_S = 2.0
_HOUR_MB = 400


class Finding(NamedTuple):
    verdict: Literal["ok", "note", "FIX"]
    subject: str
    text: str


def _judge(subject: str, good: bool, found: str, fix: str, grave: bool = True) -> Finding:
    if good:
        return Finding("ok", subject, f"{found}.")
    return Finding("FIX" if grave else "note", subject, f"{found}; {fix}.")


def screen(rig: Rig) -> Iterator[Finding]:
    if not has_screen():
        yield Finding("FIX", "screen", "There is no screen (DISPLAY is not set); use a desktop.")
        return
    try:
        monitor = find_monitor(rig.screen_number)
        size = rig.whole_screen(monitor)
        geometry = rig.screen(size)
        yield Finding("ok", "screen", f"Screen {monitor.number} is {size[0]}x{size[1]}.")
        window = open_window(size, monitor)
    except GazelabError as error:
        yield Finding("FIX", "screen", str(error))
        return
    window.close()
    found = (
        f"One degree is {geometry.px_per_deg:.0f} px{'' if geometry.measured else ', by a guess'}"
    )
    fix = "put width_mm, height_mm and distance_mm in rig.toml"
    yield _judge("geometry", geometry.measured, found, fix, grave=False)
    found = f"{1 / window.frame_s:.0f} Hz" if window.synced else "Flips do not wait for the screen"
    fix = "turn on vertical sync in the graphics driver, or onsets can be a frame off"
    yield _judge("refresh rate", window.synced, found, fix, grave=False)


def tracker(address: str | None, size_px: Size | None) -> Iterator[Finding]:
    if address is None:
        text = "No tracker was named or found; start Gazepoint Control, or give --tracker ADDRESS."
        yield Finding("FIX", "tracker", text)
        return
    try:
        with connect(address, screen=Screen(*size_px or (1920, 1080)), record=False) as gaze:
            gaze.wait_for_samples(5)
            samples, delays_ms = _listen(gaze)
            notices = gaze.notices()
    except GazelabError as error:
        yield Finding("FIX", "tracker", str(error))
        return
    stand_in = devices.stand_in(address)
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
    return samples, delays_ms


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
