"""A frozen acquisition process, and drivers that hang or raise."""

import time
from pathlib import Path

import numpy as np
import pytest

import tracker
from tests.helpers import frozen, wait_for
from tests.tracker.contract import SCREEN
from tracker.acquisition import client
from tracker.acquisition.commands import Calibrate, Sharing
from tracker.recording.reader import Recording

DRIVER = """
import sys, time
from tracker.devices.base import Driver
from tracker.samples import Reading

class Faulty(Driver):
    count = 0

    def hang_in(self, name):
        if self.where == name:
            time.sleep(600)

    def open(self):
        sys.modules["__main__"].FINISH_S = sys.modules["__main__"].STUCK_S = 1.0
        self.hang_in("open")
        time.sleep(1.2 * (self.where == "slow"))

    def read(self, timeout_s):
        self.count += 1
        if self.count > 20:
            self.hang_in("read")
        time.sleep(0.005)
        return [Reading(x=0.5, y=0.5)]

    def obey(self, command):
        self.hang_in("obey")
        if self.where == "raise":
            raise KeyError("oops")

    def finish(self, folder):
        self.hang_in("finish")
        for _ in range(25 * (self.where == "fetch")):
            with (folder / "own.bin").open("ab") as file:
                file.write(b"x")
            time.sleep(0.1)

    def close(self):
        self.hang_in("close")
"""


def faulty(how):
    Path("faulty.py").write_text(DRIVER, encoding="utf-8")
    return f"driver://faulty.py?{how}"


def logged(gaze, kind, key):
    return [notice[key] for notice in Recording(gaze.folder).notices if notice["kind"] == kind]


@pytest.mark.parametrize("quirks", [(), ["implausible_frequency"]], ids=["ticks", "own clock"])
def test_a_frozen_process_is_lost_within_a_second_and_its_backlog_keeps_its_times(emulator, quirks):
    emulator.quirks.update(quirks)
    with tracker.connect(emulator.address, screen=SCREEN) as gaze:
        wait_for(lambda: gaze.count > 100)
        with frozen(gaze.pid):
            time.sleep(1)
            assert gaze.lost and not gaze.latest().valid
            time.sleep(2.5)  # longer than a silent connection is kept
        wait_for(lambda: not gaze.lost and gaze.latest().valid)
        wait_for(lambda: any("held up" in n.details.get("message", "") for n in gaze.notices()))
    samples = Recording(gaze.folder).samples()[90:]
    assert set(np.diff(samples["counter"])) == {1}
    backlog = samples[samples["arrival_s"] - samples["t_s"] > 0.5]
    assert len(backlog) > 400 and np.ptp(backlog["t_s"] - backlog["device_s"]) < 0.002


def test_closing_a_frozen_process_takes_seconds_and_keeps_the_gaze(emulator):
    gaze = tracker.connect(emulator.address, screen=SCREEN)
    wait_for(lambda: len(Recording(gaze.folder).samples()) if gaze.count > 50 else 0)
    start_s = time.perf_counter()
    with frozen(gaze.pid), pytest.raises(tracker.TrackerError, match="stopped answering"):
        gaze.close()
    assert time.perf_counter() - start_s < 15 and len(Recording(gaze.folder).samples())


def test_a_driver_that_hangs_in_open_is_named_and_escape_ends_the_wait(monkeypatch):
    def escape():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.LiveGaze(faulty("open"), SCREEN, None, Sharing(), waiting=escape)
    monkeypatch.setattr(client, "CONNECT_TIMEOUT_S", 2)
    with pytest.raises(tracker.TrackerError, match=r"faulty.py\?open did not .* within 2 s"):
        tracker.connect(faulty("open"), screen=SCREEN)


@pytest.mark.parametrize("where", ["read", "obey", "finish", "close"])
def test_a_driver_that_hangs_is_reported_and_the_recording_is_finished(where):
    with tracker.connect(faulty(where), screen=SCREEN) as gaze:
        wait_for(lambda: gaze.count >= 20)
        gaze.mark("one")
        gaze.mark("two")
        if where == "read":
            wait_for(lambda: any(notice.kind == "lost" for notice in gaze.notices()))
    recording = Recording(gaze.folder)
    assert len(recording.samples()) == gaze.count and recording.notices[-1]["kind"] == "closed"
    assert logged(gaze, "marker", "text") == ["one", "two"]
    assert any("the tracker's driver" in text for text in logged(gaze, "warning", "message"))


def test_a_tracker_that_is_slow_to_open_is_not_lost():
    with tracker.connect(faulty("slow"), screen=SCREEN, record=False) as gaze:
        assert not gaze.lost


def test_a_slow_transfer_is_waited_for_while_it_grows():
    with tracker.connect(faulty("fetch"), screen=SCREEN) as gaze:
        pass
    assert (gaze.folder / "own.bin").stat().st_size == 25


def test_a_command_that_raises_is_reported_and_ends_nothing():
    with tracker.connect(faulty("raise"), screen=SCREEN) as gaze:
        gaze.mark("one")
        gaze.send(Calibrate([(0.5, 0.5)]))
        wait_for(lambda: any(notice.kind == "calibration_done" for notice in gaze.notices()))
        gaze.mark("two")
        count = gaze.count
        wait_for(lambda: gaze.count > count + 5)
    assert logged(gaze, "marker", "text") == ["one", "two"]
    assert "oops" in logged(gaze, "calibration_done", "failed")[0]
    assert sum("oops" in text for text in logged(gaze, "warning", "message")) == 1
