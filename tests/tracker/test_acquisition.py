import subprocess
import sys
import time
from functools import partial
from io import FileIO
from pathlib import Path

import numpy as np
import pytest

import tracker
from tests.helpers import serving, unused_address, wait_for
from tests.tracker.contract import SCREEN, check_contract, check_outage
from tracker.devices.opengaze import encode
from tracker.emulator import Emulator
from tracker.recording import appender
from tracker.recording.reader import Recording
from tracker.recording.seal import SEAL


@pytest.fixture(params=["gazepoint", "sim", "replay", "mouse"])
def address(request, monkeypatch):
    if request.param == "gazepoint":
        return request.getfixturevalue("emulator").address
    if request.param == "replay":
        rows = (f"{n * 10},{n},250\n" for n in range(1000))
        Path("samples.csv").write_text("t_ms,x_px,y_px\n" + "".join(rows))
        return "replay://samples.csv"
    if request.param == "mouse":
        if sys.platform != "linux":
            pytest.skip("would read the real pointer")
        monkeypatch.setenv("DISPLAY", request.getfixturevalue("xvfb")(1000, 500))
    return request.param


def test_contract_of_every_device(address):
    check_contract(address)


def test_latest_is_none_before_the_first_sample():
    with serving([]) as address, tracker.connect(address, screen=SCREEN, record=False) as gaze:
        assert gaze.latest() is None
        with pytest.raises(tracker.TrackerError, match="sends no gaze"):
            gaze.wait_for_samples(0.2)


def test_an_absent_tracker_is_named_and_leaves_no_recording():
    address = unused_address()
    with pytest.raises(tracker.TrackerError, match=address):
        tracker.connect(address, screen=SCREEN)
    assert not list(Path("data").iterdir())


@pytest.mark.parametrize("address", ["gazepont://x", "gazepoint://127.0.0.1:port", "sim://rate=1"])
def test_a_mistyped_address_is_refused(address):
    with pytest.raises(tracker.TrackerError, match=r"did you mean|not a host and port"):
        tracker.connect(address, screen=SCREEN, record=False)


def test_fifty_markers_at_once_are_all_kept_and_reach_the_tracker(emulator):
    texts = [f'say "{n}" <now> & 看' for n in range(50)]
    with tracker.connect(emulator.address, screen=SCREEN) as gaze:
        for text in texts:
            gaze.mark(text)

        def received():
            return [
                m.fields["VALUE"] for m in list(emulator.received) if m.fields["ID"] == "USER_DATA"
            ]

        wait_for(lambda: received() == texts)
    markers = [n for n in Recording(gaze.folder).notices if n["kind"] == "marker"]
    assert [marker["text"] for marker in markers] == texts
    assert (np.diff([marker["t_s"] for marker in markers]) > 0).all()


@pytest.mark.parametrize("fault", ["drops", "goes silent"])
def test_an_outage_is_logged_and_never_served_as_gaze(emulator, fault):
    if fault == "drops":
        check_outage(emulator.address, emulator.stop, emulator.start)
    else:
        silence = partial(setattr, emulator, "silent")
        check_outage(emulator.address, partial(silence, True), partial(silence, False))


def test_2000_hz_with_nothing_lost():
    with (
        Emulator(rate_hz=2000) as emulator,
        tracker.connect(emulator.address, screen=SCREEN) as gaze,
    ):
        wait_for(lambda: gaze.count > 3000)
    assert set(np.diff(Recording(gaze.folder).samples()["counter"])) == {1}


def test_a_script_needs_no_main_guard_and_may_sit_beside_a_labs_own_files(emulator):
    Path("stimuli").mkdir()
    Path("random_notes.py").write_text("raise SystemExit('imported')")
    Path("experiment.py").write_text(
        "import tracker\n"
        f"gaze = tracker.connect({emulator.address!r}, screen=tracker.Screen(800, 600))\n"
        "gaze.wait_for_samples()\n"
        "gaze.mark('never closed')\n"
    )
    subprocess.run([sys.executable, "experiment.py"], check=True, timeout=60)
    (folder,) = Path("data").iterdir()
    assert len(Recording(folder).samples())
    assert "never closed" in [notice.get("text") for notice in Recording(folder).notices]


def test_a_recording_with_a_torn_tail_opens():
    stream = b"".join(encode("REC", CNT=n, TIME=n / 60, BPOGV=0) for n in range(10))
    with serving([stream]) as address, tracker.connect(address, screen=SCREEN) as gaze:
        wait_for(lambda: gaze.count == 10)
    (gaze.folder / SEAL).unlink()  # as after a crash
    for name, tail in (("samples.bin", bytes(500)), ("notices.jsonl", b'{"kind": "mar')):
        with (gaze.folder / name).open("ab") as file:
            file.write(tail)
    recording = Recording(gaze.folder)
    assert recording.samples()["counter"].tolist() == list(range(10))
    assert recording.notices[-1]["kind"] == "closed"


def test_a_scripts_recording_is_sealed_and_its_replay_tells_of_damage(emulator):
    with tracker.connect(emulator.address, screen=SCREEN) as gaze:
        wait_for(lambda: gaze.count > 100)
    path = gaze.folder / "samples.bin"
    path.write_bytes(path.read_bytes()[:-1000])
    with tracker.connect(f"replay://{gaze.folder}", screen=SCREEN, record=False) as replay:
        replay.wait_for_samples()
    assert any("is cut short" in n.details.get("message", "") for n in replay.notices())
    assert replay.drain()[0].left_place_x == Recording(gaze.folder).samples()["left_place_x"][0]


def test_a_disk_that_stalls_and_fails_holds_nobody_up_and_loses_nothing(monkeypatch):
    state = {"full": True}

    class Unreliable(FileIO):
        def write(self, data):
            if state["full"]:
                time.sleep(0.5)
                raise OSError(28, "No space left on device")
            return super().write(data[:7])

    monkeypatch.setattr(appender, "FileIO", Unreliable)
    files = appender.Appender(Path())
    for number in range(1000):
        files.append("numbers", b"%d," % number)
    assert "No space left" in wait_for(lambda: files.problem)
    state["full"] = False
    files.close()
    assert files.problem is None
    assert Path("numbers").read_text() == "".join(f"{number}," for number in range(1000))
