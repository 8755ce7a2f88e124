import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from experiment import checkup
from tests.helpers import unused_address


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
    assert not list(Path().iterdir())


def test_every_fault_is_listed_with_its_fix(gazelab, monkeypatch):
    monkeypatch.setattr(checkup, "has_screen", lambda: False)
    Path("file").touch()
    error = gazelab("doctor", "--tracker", unused_address(), "--data", "file", fails=True)
    assert "no screen" in error and "2 more to fix" in error


def test_a_tracker_that_drops_samples_and_sees_no_eyes(emulator):
    emulator.gaze = lambda reading: type(reading)(reading.device_s, reading.counter * 11 // 10)
    found = verdicts(checkup.tracker(emulator.address, None))
    assert (found["sample rate"], found["connection"], found["eyes"]) == ("ok", "FIX", "note")
