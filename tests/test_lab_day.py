"""A lab's day from end to end, through the real commands. It runs on Windows Python."""

import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.experiment.console_site import console_program, request
from tests.helpers import Hands, kill, only_session, table, wait_for
from tracker import Screen
from tracker.emulator import Emulator
from tracker.emulator.quirks import QUIRKS

SIZE = (1280, 800)
PAGES = 4


def command(*arguments):
    whole = [sys.executable, "-P", "-m", "experiment", *arguments]
    done = subprocess.run(whole, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.skipif(os.name != "nt", reason="takes minutes; tools/windows runs it")
def test_a_session_is_calibrated_labelled_killed_resumed_exported_and_downloaded(xvfb, monkeypatch):
    monkeypatch.setenv("DISPLAY", display := xvfb(*SIZE))
    with Emulator(rate_hz=150, screen=Screen(*SIZE), quirks=QUIRKS) as emulator:
        options = f"--participant Zoë --pages {PAGES} --autopilot --tracker {emulator.address}"
        with Hands(display, SIZE, "run", "best-choice", *options.split()) as hands:
            wait_for(lambda: hands.log("labels") or hands.process.poll() is not None, 300)
            assert hands.process.poll() is None, hands.process.communicate()
            kill(hands.process.pid)
        # Acquisition notices, and closes its recording.
        wait_for(lambda: only_session().parts[0].recording.notices[-1]["kind"] == "closed")
        assert not only_session().complete
        command("resume", str(only_session().path))

    session = only_session()
    assert session.complete and len(session.parts) == 2
    assert [event["window"] for event in session.events("start")] == [[0, 0, *SIZE]] * 2
    assert not session.events("hidden")
    for part in session.parts:
        (calibrated, *_) = [n for n in part.recording.notices if n["kind"] == "calibration_done"]
        assert not calibrated.get("failed")
    assert session.events("validation")[-1]["passed"]
    labelled_live = {event["page"] for event in session.events("labels") if "latency_ms" in event}

    command("verify", "data")
    command("export", "data", "--out", "tables")
    pages = table("tables", "pages").filter(complete=1)
    assert pages["participant"].to_list() == ["Zoë"] * PAGES and pages["samples"].min() > 10
    usable = set(pages.filter(usable=1)["page"])
    assert len(usable & labelled_live) >= 2
    assert usable <= set(table("tables", "labels")["page"])

    with console_program() as site:
        assert request(site.url).status == 200
        site.call("sessions")
        name = site.call("make-result", kind="tables", session=session.path.name)
        wait_for(lambda: not site.call("results")[0]["running"], 300)
        archive = zipfile.ZipFile(io.BytesIO(request(f"{site.url}download/{quote(name)}").body))
    assert archive.read(f"{name}/pages.csv") == Path("tables/pages.csv").read_bytes()
