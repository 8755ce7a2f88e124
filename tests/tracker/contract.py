"""What every device has to pass, over its real transport."""

import math
import time

import tracker
from tests.helpers import wait_for
from tracker.recording.reader import Recording

SCREEN = tracker.Screen(1000, 500)


def check_contract(address, at=None):
    """Samples are in order, on our clock and in pixels, and all that was seen is recorded.

    `at` is where the device says that the eyes are, in fractions of the screen, if they keep still.
    """
    before_s = time.perf_counter()
    with tracker.connect(address, screen=SCREEN) as gaze:
        wait_for(lambda: gaze.count >= 40 and gaze.latest().valid)
        gaze.mark("trial 1")
        seen = gaze.drain()
    times = [sample.t_s for sample in seen]
    assert times == sorted(times)
    assert before_s < times[0] < times[-1] < time.perf_counter()
    for sample in (sample for sample in seen if sample.valid):
        assert -200 < sample.x_px < 1200 and -200 < sample.y_px < 700
        assert at is None or math.dist((sample.x_px, sample.y_px), SCREEN.to_px(at)) < 1
    recording = Recording(gaze.folder)
    assert recording.samples()["t_s"][: len(seen)].tolist() == times
    assert [n["text"] for n in recording.notices if n["kind"] == "marker"] == ["trial 1"]
    return recording


def check_outage(address, vanish, come_back, noticed_within_s=60):
    """An outage is noticed and logged, stale gaze is not served, and recording goes on."""
    with tracker.connect(address, screen=SCREEN) as gaze:
        gaze.wait_for_samples()
        vanish()
        wait_for(lambda: gaze.lost, noticed_within_s)
        assert not gaze.latest().valid and math.isnan(gaze.latest().y_px)
        come_back()
        wait_for(lambda: gaze.latest().valid)
    kinds = [notice["kind"] for notice in Recording(gaze.folder).notices]
    assert [kind for kind in kinds if kind in ("lost", "back")][:2] == ["lost", "back"]
