"""The real PyGaze, against our Open Gaze emulator."""

import math
import os
import re
import socket
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tracker
from tests.helpers import wait_for
from tests.tracker.contract import SCREEN, check_contract, check_outage
from tests.tracker.vendors import next_notice, notices
from tracker.devices.pygaze.backends import BACKENDS, parse, to_reading
from tracker.devices.pygaze.skips import Skips
from tracker.emulator import Emulator
from tracker.errors import TrackerError
from tracker.recording.reader import Recording


@pytest.fixture
def address(emulator, tmp_path, monkeypatch, capfd):
    """Also checks that PyGaze prints nothing, and leaves no temporary files."""
    if not (find_spec("pygaze") and find_spec("lxml")):
        pytest.skip("needs python-pygaze and lxml")
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    for name in ("TMPDIR", "TEMP", "TMP"):
        monkeypatch.setenv(name, str(temporary))
    emulator.gaze = lambda reading: reading._replace(x=0.25, y=0.75)
    yield f"pygaze://opengaze?host=127.0.0.1&port={emulator.port}"
    assert capfd.readouterr().err == ""
    assert not list(temporary.iterdir())


def shadow(monkeypatch, **modules):
    Path("modules").mkdir()
    for name, source in modules.items():
        path = Path(f"modules/{name}.py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source, encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(Path("modules").resolve()), prepend=os.pathsep)


def markers(emulator):
    sent = [message.fields for message in list(emulator.received)]
    return [fields["VALUE"] for fields in sent if fields["ID"] == "USER_DATA"]


def test_contract_without_a_window_or_the_users_constants(address, monkeypatch):
    trap = f"open({str(Path('imported').resolve())!r}, 'w'); raise ImportError"
    shadow(monkeypatch, constants=trap, psychopy=trap, pygame=trap, pyglet=trap)
    counters = check_contract(address, at=(0.25, 0.75)).samples()["counter"].tolist()
    assert counters == list(range(counters[0], counters[-1] + 1))
    assert not Path("imported").exists()
    (log,) = Path("data").rglob("pygaze-1.tsv")
    assert "0.25000\t0.75000" in log.read_text(encoding="utf-8")


def test_an_outage_keeps_the_logs_of_both_connections(address, emulator):
    check_outage(address, emulator.stop, emulator.start)
    for name in ("pygaze-1_log.txt", "pygaze-2_log.txt"):
        (log,) = Path("data").rglob(name)
        assert "1000x500" in log.read_text(encoding="utf-8")


def test_the_last_position_of_a_silent_tracker_is_not_served(address, emulator):
    check_outage(
        address,
        lambda: setattr(emulator, "silent", True),
        lambda: setattr(emulator, "silent", False),
    )


def test_lost_eyes_are_missing_samples(address, emulator):
    emulator.gaze = lambda reading: reading._replace(x=math.nan, y=math.nan)
    with tracker.connect(address, screen=SCREEN) as gaze:
        wait_for(lambda: gaze.count >= 10)
        assert not any(sample.valid for sample in gaze.drain())


def test_markers_reach_the_tracker_and_do_not_break_pygaze(address, emulator):
    texts = ['a="<b>" & c', *map(str, range(1, 6))]
    with tracker.connect(address, screen=SCREEN) as gaze:
        for text in [*texts, "tab\t\u773c"]:
            gaze.mark(text)
        wait_for(lambda: "tab \\u773c" in markers(emulator))
        count = gaze.count
        wait_for(lambda: gaze.count > count + 10)
    assert markers(emulator)[:6] == texts
    assert not list(gaze.folder.glob("pygaze-2*"))


def test_a_shutdown_that_hangs_is_cut_short(address, emulator):
    with tracker.connect(address, screen=SCREEN) as gaze:
        gaze.wait_for_samples()
        gaze.mark("last")
        wait_for(lambda: "last" in markers(emulator))
        emulator.deaf = True
    assert Recording(gaze.folder).notices[-1]["kind"] == "closed"
    assert "last" in (gaze.folder / "pygaze-1_log.txt").read_text(encoding="utf-8")


def test_open_gaze_loses_no_sample_of_a_fast_tracker(address):
    with (
        Emulator(rate_hz=600) as fast,
        tracker.connect(f"pygaze://opengaze?port={fast.port}", screen=SCREEN) as gaze,
    ):
        wait_for(lambda: gaze.count > 600)
    assert set(np.diff(Recording(gaze.folder).samples()["counter"])) == {1}
    assert not notices(gaze, "warning")
    assert gaze.stand_in == "emulated gaze"


SMI_IN_THREES = """
from time import perf_counter
from types import SimpleNamespace

sampleData = SimpleNamespace(timestamp=0)

class SMItracker:
    samplerate = 600
    def __init__(self, display, **options): pass
    def sample(self):
        sampleData.timestamp = int(perf_counter() * 200) * 5000
        return 250, 375
    start_recording = stop_recording = close = lambda self: None
"""


def test_a_type_that_loses_samples_says_how_many(monkeypatch):
    package = {"pygaze/__init__": "", "pygaze/_eyetracker/libsmi": SMI_IN_THREES}
    package["pygaze/settings"] = "class settings: config = {}"
    shadow(monkeypatch, **package)
    with tracker.connect("pygaze://smi", screen=SCREEN) as gaze:
        assert "PyGaze has lost" in next_notice(gaze, "warning")["message"]
    times_s = Recording(gaze.folder).samples()["device_s"]
    sent = round((times_s[-1] - times_s[0]) * 600) + 1
    total = notices(gaze, "warning")[-1]
    assert (total["samples"], total["skipped"]) == (sent, sent - len(times_s))
    assert f"lost {total['skipped']:,} of the tracker's {sent:,} samples" in total["message"]
    assert gaze.notices()[-1].details["skipped"] == total["skipped"] > sent * 0.66
    assert pl.read_csv(gaze.folder / "device-1.csv")["skipped_before"].sum() == total["skipped"]


@pytest.mark.parametrize(
    ("kind", "rate_hz", "field", "values", "skipped"),
    [
        ("eyelogic", None, "index", [7, 8, 11, 0, 1], [0, 0, 2, 0, 0]),
        ("eyetribe", 30, "time", [0, 34, 66, 167, 9e9], [0, 0, 0, 2, 0]),
        ("alea", None, "time", [0, 17, 33, 50, 100, 100], [0, 0, 0, 0, 2, 0]),
    ],
)
def test_losses_are_counted_by_what_the_device_offers(kind, rate_hz, field, values, skipped):
    skips = Skips(BACKENDS[kind].clock[0])
    skips.connect(rate_hz)
    readings = [to_reading(BACKENDS[kind], {field: value}, (5, 5), SCREEN) for value in values]
    assert [int(skips.count(r)[0].fields["skipped_before"]) for r in readings] == skipped


@pytest.mark.usefixtures("address")
def test_an_absent_tracker():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(TrackerError, match="No tracker answers"):
            tracker.connect(f"pygaze://opengaze?port={deaf.getsockname()[1]}", screen=SCREEN)


@pytest.mark.parametrize("module", ["pygaze", "lxml"])
def test_the_missing_extra_is_named(address, monkeypatch, module):
    shadow(monkeypatch, **{module: "raise ImportError"})
    with pytest.raises(TrackerError, match=re.escape("pip install '.[pygaze]'")):
        tracker.connect(address, screen=SCREEN)


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("eyelink", "eyelink://HOST"),
        ("dummy", "mouse://"),
        ("tobiiglasses", "lsl://"),
        ("", "use one of alea"),
        ("tobii", "would lose most samples.*use tobii://"),
        ("eyetrib", "did you mean 'eyetribe'"),
        ("opengaze?prot=1", "did you mean 'port'"),
        ("opengaze?port=70000", "from 1 to 65535"),
        ("opengaze?host=", "needs a value"),
        ("eyetribe?DUMMYMODE=1", "takes none"),
    ],
)
def test_addresses_that_are_refused(where, words):
    with pytest.raises(TrackerError, match=words):
        parse(where)


@pytest.mark.parametrize(
    ("position_px", "flag"),
    [
        *((at, "1") for at in [(-1, -1), (0, 0), None, (None, None), (-1e308, 5), (1e-308, 0)]),
        ((250, 100), "0"),
    ],
)
def test_every_way_of_saying_lost_is_missing(position_px, flag):
    reading = to_reading(BACKENDS["opengaze"], {"BPOGV": flag}, position_px, SCREEN)
    assert math.isnan(reading.x) and math.isnan(reading.y)
