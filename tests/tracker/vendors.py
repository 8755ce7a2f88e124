"""For the tests of drivers that stand on a vendor's library."""

import json
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from experiment.cli import main
from tests.helpers import only_session, table, wait_for
from tests.tracker.stand_in.bench import VARIABLE, Bench
from tracker.acquisition.commands import Calibrate
from tracker.recording.reader import Recording
from tracker.validation import CALIBRATION_POINTS

STAND_IN = Path(__file__).with_name("stand_in")


def set_up_bench(tmp_path, monkeypatch):
    """From now on, child processes import the stand-ins instead of the vendors' libraries."""
    for module in ("pylink", "TittaPy", "TittaPy_v1", "TittaPy_v2"):
        assert (STAND_IN / f"{module}.py").is_file()
    folder = tmp_path / "bench"
    folder.mkdir()
    monkeypatch.setenv("PYTHONPATH", str(STAND_IN), prepend=os.pathsep)
    monkeypatch.setenv(VARIABLE, str(folder))
    return Bench(folder)


def notices(source, kind):
    """Of a recording, or of the connection that made it."""
    recording = source if isinstance(source, Recording) else Recording(source.folder)
    return [notice for notice in recording.notices if notice["kind"] == kind]


def warnings(source):
    return [notice["message"] for notice in notices(source, "warning")]


def next_notice(gaze, kind):
    return wait_for(lambda: [n.details for n in gaze.notices() if n.kind == kind])[0]


def fresh_gaze(gaze):
    """A valid sample that was taken after this call."""
    since_s = gaze.now_s()
    return wait_for(lambda: (new := gaze.latest()) and new.valid and new.t_s > since_s and new)


def calibrate(gaze, count):
    gaze.send(Calibrate(CALIBRATION_POINTS[9][:count]))
    return next_notice(gaze, "calibration_done")


def run_script(source, *arguments, env=None):
    """Runs it in a process of its own, and returns its variable `said`."""
    ending = "\nimport json; open('said.json', 'w', encoding='utf-8').write(json.dumps(said))"
    command = [sys.executable, "-P", "-c", dedent(source) + ending, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=env)
    assert not done.returncode, done.stderr
    return json.loads(Path("said.json").read_text(encoding="utf-8"))


def examine(address):
    """The driver's answers for the doctor, after which gaze has to go on."""
    source = """
        import sys
        from tracker import Screen, devices
        from tracker.samples import Reading
        driver = devices.make_driver(sys.argv[1], Screen(1000, 500))
        driver.open()
        said = list(driver.examine())
        while not any(isinstance(item, Reading) for item in driver.read(1)):
            pass
        driver.finish(None)
        driver.close()
    """
    return run_script(source, address)


def autopilot_session(address):
    """A page after a calibration, exported into `tables`. Returns the session's folder."""
    options = "--participant P --pages 1 --autopilot --tracker"
    assert main(["run", "best-choice", *options.split(), address]) == 0
    assert main(["export", "data", "--out", "tables"]) == 0
    pages = table("tables", "pages")
    assert len(pages) == 1 and pages["samples"].min() > 0 and not pages["gap"].sum()
    return only_session().path
