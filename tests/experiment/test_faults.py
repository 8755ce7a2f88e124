"""Sessions that are killed, starved of disk or robbed of a process, and then resumed."""

import contextlib
import json
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest
import zmq

from experiment.session import pages
from experiment.session.stage import SessionEnded
from tests.helpers import (
    Hands,
    child_running,
    make_images,
    only_session,
    posix_only,
    python_process,
    table,
    wait_for,
    write_protocol,
)
from tracker.emulator import Emulator
from tracker.recording import appender

SIM = ("--participant", "p", "--tracker", "sim", "--autopilot", "--no-calibration", "--seed", 1)


@pytest.fixture
def emulator():
    """One that passes for a real tracker, so that the autopilot hurries."""
    with Emulator(rate_hz=150, product="GP3") as server:
        yield server


def start(emulator, *options):
    protocol = write_protocol('questionnaire = false\n[[block]]\nscenario = "best-choice"')
    arguments = ("run", protocol, *SIM, "--tracker", emulator.address, "--pages", 3, *options)
    return Hands("none", (1280, 800), *arguments)


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def kill_all(processes):
    """On Windows, a venv's launcher takes its children with it, perhaps before their turn."""
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            process.kill()


def assert_offline_equals_live(gazelab, folder):
    gazelab("predict", "session", folder, "--out", "again.csv")
    assert table(".", "again").equals(table(folder, "labels").sort("page", maintain_order=True))


def test_a_session_killed_on_its_fifth_page_exports_four_and_the_gaze_so_far(gazelab, emulator):
    with start(emulator, "--pages", 6) as hands:
        for _ in range(5):
            hands.page()
        main = psutil.Process(hands.process.pid)
        everyone = [main, *main.children(recursive=True)]
        kill_all(everyone)
        wait_for(lambda: all(map(is_gone, everyone)))
    gazelab("export", "data", "--out", "cut")
    cut = table("cut", "pages")
    assert cut.select("complete", "session_complete").rows() == [(1, 0)] * 4 + [(0, 0)]
    assert cut["samples"].min() > 10 and len(table("cut", "responses")) == 4


@pytest.mark.parametrize("victim", ["all", "session", "worker"])
def test_a_killed_session_exports_and_resumes(gazelab, emulator, victim):
    shared_memory = set(Path("/dev/shm").glob("*"))  # there is none on other systems
    with start(emulator) as hands:
        hands.page()
        assert "still running" in gazelab("resume", "data", fails=True)
        hands.page()
        main = psutil.Process(hands.process.pid)
        everyone = [main, *main.children(recursive=True)]
        victims = {
            "all": everyone,
            "session": [python_process(main.pid)],
            "worker": [child_running(hands.process.pid, "tracker.acquisition.worker")],
        }
        kill_all(victims[victim])
        wait_for(lambda: all(map(is_gone, everyone)))
        if victim == "worker":
            assert "gazelab resume" in hands.process.communicate()[1]
    assert set(Path("/dev/shm").glob("*")) <= shared_memory

    gazelab("export", "data", "--out", "cut")
    cut = table("cut", "pages")
    assert cut.select("complete", "session_complete").rows() == [(1, 0), (0, 0)]
    assert cut["samples"].min() > 10 and len(table("cut", "responses")) == 1

    assert "finished" in gazelab("resume", only_session().path)
    gazelab("export", "data", "--out", "whole")
    whole = table("whole", "pages")
    assert whole.select("order", "complete", "session_complete").rows() == [
        (1, 1, 1),
        (2, 0, 1),
        (3, 1, 1),
    ]
    assert table("whole", "samples")["session_ms"].is_sorted()
    assert_offline_equals_live(gazelab, "whole")
    assert "nothing to resume" in gazelab("resume", "data", fails=True)


def test_a_dead_labeller_ends_no_session(gazelab, emulator):
    with start(emulator) as hands:
        hands.page()
        child_running(hands.process.pid, "experiment.session.labeller").kill()
        out = hands.finish()
    assert "labelling has stopped" in out and "page 3 of 3" in out and only_session().complete
    gazelab("predict", "session", "data", "--out", "labels.csv")
    assert len(table(".", "labels")) == 3 * 24


def interrupt_at(monkeypatch, numbers):
    """Ends the session as Escape would, before each of these pages."""
    show, left = pages.Pages.show, list(numbers)

    def interrupted(self, stimulus):
        if left and self.progress.pages + 1 == left[0]:
            left.pop(0)
            raise SessionEnded("escape")
        return show(self, stimulus)

    monkeypatch.setattr(pages.Pages, "show", interrupted)


@pytest.mark.parametrize(("protocol", "shown"), [("image-search", "item"), ("reading", "text")])
def test_a_resumed_session_shows_the_same_pages(gazelab, monkeypatch, protocol, shown):
    gazelab("run", protocol, *SIM, "--pages", 5, "--data", "straight")
    interrupt_at(monkeypatch, [1, 2, 3])
    gazelab("run", protocol, *SIM, "--pages", 5)
    for _ in range(3):
        gazelab("resume", "data")
    for data in ("straight", "data"):
        gazelab("export", data, "--out", f"{data}-out")
    columns = ["page", "aoi", shown, *["showing"] * (shown == "item")]
    assert table("data-out", "aois")[columns].equals(table("straight-out", "aois")[columns])
    assert table("data-out", "samples")["session_ms"].is_sorted()
    assert_offline_equals_live(gazelab, "data-out")


def test_resuming_is_refused_where_it_would_spoil_the_data(gazelab, monkeypatch, emulator):
    make_images("images", {"cat": 30, "dog": 30})
    protocol = write_protocol('[images]\nfolder = "images"\n[[block]]\nscenario = "best-choice"')
    interrupt_at(monkeypatch, [2])
    gazelab("run", protocol, *SIM, "--pages", 2)
    first = only_session().path
    Path("images/dog/3.png").unlink()
    assert "have changed" in gazelab("resume", first, fails=True)
    assert len(only_session().parts) == 1
    gazelab("run", protocol, *SIM, "--pages", 1)
    assert "later session" in gazelab("resume", first, fails=True)


def test_a_disk_that_fills_stops_the_session_with_its_data_intact(gazelab, monkeypatch):
    room = {"bytes": 1_200_000}

    class Filling(appender.FileIO):
        def write(self, data):
            if room["bytes"] <= 0:
                raise OSError(28, "No space left on device")
            room["bytes"] -= (written := super().write(data[: room["bytes"]]))
            return written

    monkeypatch.setattr(appender, "FileIO", Filling)
    error = gazelab("run", "best-choice", *SIM, fails=True)
    assert "No space left" in error and "gazelab resume" in error
    room["bytes"] = 10**9
    gazelab("export", "data", "--out", "cut")
    assert 1 <= len(table("cut", "pages")) < 31
    assert set(table("cut", "samples")["counter"].diff().drop_nulls()) == {1}
    gazelab("resume", "data")
    assert only_session().pages == 31 and only_session().complete


def test_a_correction_mends_a_poor_tracker_and_keeps_the_raw_gaze(gazelab):
    protocol = write_protocol('[calibration]\ncorrect = true\n[[block]]\nscenario = "best-choice"')
    poor = ("--tracker", "sim://offset_deg=2.5", "--autopilot", "--seed", 1, "--pages", 2)
    assert "Validation passed" in gazelab("run", protocol, "--participant", "p", *poor)
    gazelab("export", "data", "--out", "out")
    assert table("out", "pages")["drift_deg"].max() < 0.5
    samples = table("out", "samples").with_columns(raw=pl.coalesce("raw_x_px", "x_px"))
    recorded = only_session().parts[0].recording.samples()["x_px"].round(2)
    np.testing.assert_array_equal(samples["raw"].to_numpy(), recorded)
    on_pages = samples.drop_nulls(["page", "x_px"])
    assert np.hypot(*(on_pages[f"raw_{c}"] - on_pages[c] for c in ("x_px", "y_px"))).min() > 40
    assert_offline_equals_live(gazelab, "out")


@posix_only("lists the sockets of a process, which Wine does not tell")
def test_other_programs_can_subscribe_and_nothing_listens_unless_asked(emulator):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def listening(hands):
        main = psutil.Process(hands.process.pid)
        sockets = [
            one for p in (main, *main.children(recursive=True)) for one in p.net_connections()
        ]
        return [tuple(one.laddr) for one in sockets if not one.raddr]

    with start(emulator) as hands:
        hands.see("welcome", settle_s=0)
        assert listening(hands) == []
    Path("data").rename("earlier")

    example = [sys.executable, Path(__file__).parents[2] / "examples" / "subscribe.py", str(port)]
    with (
        zmq.Context() as context,
        context.socket(zmq.SUB) as subscriber,
        subprocess.Popen(example, stdout=subprocess.PIPE, text=True) as printer,
        contextlib.ExitStack() as stack,
    ):
        stack.callback(printer.kill)
        hands = stack.enter_context(start(emulator, "--publish", port))
        subscriber.connect(f"tcp://127.0.0.1:{port}")
        subscriber.subscribe("")
        subscriber.rcvtimeo = 60_000
        heard = {}
        while "labels" not in heard:
            topic, content = subscriber.recv_multipart()
            heard[topic.decode()] = json.loads(content)
        assert listening(hands) == [("127.0.0.1", port)]
        assert printer.stdout.readline().startswith("s1p01 1 target")
    assert {"t_s", "counter", "x_px", "y_px"} <= heard["gaze"].keys()
    assert heard["marker"]["text"].startswith("page s1p01") and len(heard["labels"]["labels"]) == 24


def test_a_port_that_is_taken_stops_the_session_before_it_starts(gazelab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert str(port) in gazelab("run", "demo", *SIM, "--publish", port, fails=True)
    assert not list(Path("data").iterdir())
