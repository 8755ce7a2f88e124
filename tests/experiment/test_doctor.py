import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tracker
from experiment import checkup
from tests.helpers import unused_address, wait_for
from tracker.devices.gazepoint.examination import scrub
from tracker.emulator import Emulator
from tracker.emulator.quirks import QUIRKS
from tracker.samples import Reading


def verdicts(findings):
    return {finding.subject: finding.verdict for finding in findings}


def test_a_working_rig_passes_and_is_measured(xvfb, emulator):
    command = [sys.executable, "-P", "-m", "experiment", "doctor", "--tracker", emulator.address]
    out = subprocess.check_output(command, env=os.environ | {"DISPLAY": xvfb(1280, 800)}, text=True)
    for subject in ("screen", "geometry", "refresh rate", "tracker", "latency", "eyes", "disk"):
        assert f" {subject}: " in out
    assert "1280x800" in out and int(re.search(r"sends (\d+) Hz", out)[1]) == pytest.approx(
        150, abs=8
    )
    assert "was tracking 1920x1080 at (0, 0), but the window's screen is 1280x800" in out
    assert emulator.tracked == (0, 0, 1920, 1080) and not list(Path().iterdir())


def test_every_fault_is_listed_with_its_fix(gazelab, monkeypatch):
    monkeypatch.setattr(checkup, "has_screen", lambda: False)
    Path("file").touch()
    error = gazelab("doctor", "--tracker", unused_address(), "--data", "file", fails=True)
    assert "no screen" in error and "2 more to fix" in error


def test_a_tracker_that_drops_samples_and_sees_no_eyes(emulator):
    emulator.gaze = lambda reading: type(reading)(reading.device_s, reading.counter * 11 // 10)
    found = verdicts(checkup.Checkup().tracker(emulator.address))
    assert (found["sample rate"], found["connection"], found["eyes"]) == ("ok", "FIX", "note")


@pytest.fixture
def report(gazelab, monkeypatch):
    """With no screen the doctor fails, but still saves what it learnt of the tracker."""
    monkeypatch.setattr(checkup, "has_screen", lambda: False)

    def make(address):
        assert "no screen" in gazelab(
            "doctor", "--tracker", address, "--report", "r.json", fails=True
        )
        return json.loads(Path("r.json").read_text(encoding="utf-8"))

    return make


def replayed(count):
    with tracker.connect("replay://r.json", screen=tracker.Screen(1000, 1000)) as gaze:
        wait_for(lambda: gaze.count >= count)
    return gaze.drain()


def test_a_report_names_each_quirk_and_nobody_and_can_be_replayed(report, gazelab):
    with Emulator(rate_hz=60, product="GP3", quirks=QUIRKS) as emulator:
        emulator.marker = marker = "Jane Doe 19840229"
        still = dict(zip(Reading._fields[2:8], [0.25, 0.75] * 3, strict=True))
        emulator.gaze = lambda reading: reading._replace(**still)
        saved = report(emulator.address)
        assert (emulator.marker, len(emulator.points), emulator.started) == (marker, 5, False)
        assert emulator.timing_s == {"CALIBRATE_DELAY": 0.5, "CALIBRATE_TIMEOUT": 1.5}
    assert {a["assumption"] for a in saved["answers"] if a["holds"] is False} == {
        "Its stamps are on this computer's clock",
        "TIME_TICK counts at TIME_TICK_FREQUENCY",
        "SCREEN_SIZE can be set",
        "A marker with quotation marks and brackets stays whole",
        "No result comes before the last point",
    }
    assert sum(answer["holds"] is True for answer in saved["answers"]) >= 20
    text = Path("r.json").read_text(encoding="utf-8")
    for personal in ("Jane", "19840229", "902114677", "127.0.0.1", "-0.56000", Path.cwd().name):
        assert personal not in text
    records = [line for line in saved["traffic"] if line.startswith("<REC")]
    assert len(records) > 100
    samples = replayed(len(records))
    assert samples[0].counter == int(re.search(r'CNT="(\d+)"', records[0])[1])
    assert {(sample.x_px, sample.y_px) for sample in samples} == {(250, 750)}
    assert "exists already" in gazelab("doctor", "--report", "r.json", fails=True)


def test_any_driver_gets_the_general_checks_and_a_replay(report):
    saved = report("sim://rate_hz=60&blinks_per_min=0")
    holds = {answer["assumption"]: answer["holds"] for answer in saved["answers"]}
    assert holds["The tracker's clock runs forwards, in seconds"] and False not in holds.values()
    assert saved["simulated"] and saved["tracker"] == "sim"
    assert replayed(5)[0].x_px == pytest.approx(saved["readings"][0]["x"] * 1000)


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ('<REC CNT="1" TIME="0,5"CX="0.3" HR="71" />', '<REC CNT="1" TIME="0,5"CX="0" HR="0" />'),
        ('<REC CNT="1" USER="P" AGE="34" />', '<REC CNT="1" USER="0" />'),
        ('<REC KB="A" NEW="Jane" BPO', '<REC KB="0" NEW="0"'),
        ('<ACK ID="SERIAL_ID" VALUE="123" />', '<ACK ID="SERIAL_ID" VALUE="0" />'),
        ('<ACK ID="API_ID" VALUE="2.8" />', '<ACK ID="API_ID" VALUE="2.8" />'),
        ('Jane" />', "(a malformed line of 8 characters)"),
    ],
)
def test_traffic_keeps_its_spelling_and_nothing_personal(line, kept):
    assert scrub(line) == kept
