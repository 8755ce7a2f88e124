import json
import random
import threading
import time
from pathlib import Path

import polars as pl
import pytest

import tracker
from stimuli.areas import Box
from stimuli.grid import grid_cells
from tests.helpers import only_session, serving, table, wait_for
from tracker.devices.opengaze import encode
from tracker.emulator import Emulator


def record(gazelab, address, seconds):
    options = ("--participant", "p", "--screen", "1000x500", "--seconds", seconds)
    out = gazelab("record", "--tracker", address, *options)
    gazelab("export", "data", "--out", "out")
    return out, table("out", "samples")


@pytest.mark.parametrize("how", ["at once", "in pieces", "replayed"])
def test_the_real_capture_is_312_samples_over_5109_ms(gazelab, shared, how):
    path = shared / "recordings" / "opengaze_xml" / "server_stream.txt"
    stream = path.read_bytes()
    cuts = sorted(random.Random(1).sample(range(len(stream)), 500 * (how == "in pieces")))
    pieces = [stream[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    with serving(pieces, pause_s=0.001) as address:
        address, seconds = (f"replay://{path}", 6) if how == "replayed" else (address, 2.5)
        _, samples = record(gazelab, address, seconds)
    assert samples["counter"].to_list() == list(range(43333, 43645))
    assert samples["t_ms"][-1] - samples["t_ms"][0] == pytest.approx(5109.13, abs=0.01)
    assert samples.row(0, named=True)["x_px"] == 582.49
    assert samples["page"].null_count() == 0
    fields = pl.read_csv(next(Path("out/device_samples").iterdir()))
    assert (len(fields), fields["FPOGID"].n_unique()) == (312, 11)


def test_missing_and_invalid_samples_are_told_apart(gazelab):
    stream = b"".join(
        encode("REC", CNT=n, TIME=n / 60, BPOGX=0, BPOGY=0, BPOGV=int(n % 20 != 5))
        for n in range(600)
        if n % 20 != 10
    )
    with serving([stream]) as address:
        _, samples = record(gazelab, address, 0.4)
    page = table("out", "pages").row(0, named=True)
    assert (page["samples"], page["missing_samples"], page["invalid_samples"]) == (570, 30, 30)
    assert samples["x_px"].null_count() == 30
    assert table("out", "gaps").filter(kind="missing")["samples"].sum() == 30
    gazelab("report", "data", "--out", "report")
    shares = "600 that the tracker counted, 5.0% never arrived and 5.0% arrived without gaze"
    assert shares in Path("report/index.html").read_text("utf-8")


def test_a_tracker_set_to_another_resolution_is_mapped_and_both_are_recorded(gazelab, emulator):
    emulator.gaze = lambda reading: reading._replace(x=0.25, y=0.75)
    _, samples = record(gazelab, emulator.address, 0.3)
    assert set(samples.select("x_px", "y_px").rows()) == {(250, 375)}
    assert table("out", "pages").select("screen_w_px", "screen_h_px").row(0) == (1000, 500)
    details = map(json.loads, table("out", "log").filter(kind="device")["details"])
    (size,) = (d["fields"] for d in details if d["fields"]["ID"] == "SCREEN_SIZE")
    assert (size["WIDTH"], size["HEIGHT"]) == ("1920", "1080")


def test_gaze_at_each_cell_of_a_scaled_display_lands_in_that_cell(gazelab):
    cells = grid_cells(Box(0, 0, 1000, 500), 6, 4)
    shares = [
        (round(x * scale) / (1000 * scale), round(y * scale) / (500 * scale))
        for scale in (1.25, 1.5, 2)
        for x, y in (cell.centre for cell in cells)
    ]
    stream = b"".join(
        encode("REC", CNT=n, TIME=n / 60, BPOGX=x, BPOGY=y, BPOGV=1)
        for n, (x, y) in enumerate(shares)
    )
    with serving([stream]) as address:
        _, samples = record(gazelab, address, 0.4)
    gaze = samples.select("x_px", "y_px").rows()
    assert [[c.holds(*at) for c in cells].index(True) for at in gaze] == [*range(24)] * 3


def test_recording_goes_on_through_an_outage(gazelab, request):
    emulator = Emulator(rate_hz=150, product="GP3")
    request.addfinalizer(emulator.stop)

    def unplug():
        wait_for(lambda: list(Path("data").glob("*/part-1/samples.bin")))
        emulator.stop()
        time.sleep(0.5)
        emulator.start()

    hands = threading.Thread(target=unplug)
    hands.start()
    out, samples = record(gazelab, emulator.address, 3)
    hands.join()
    assert "stopped sending" in out and "is back" in out
    gap = table("out", "gaps").filter(kind="outage").row(0, named=True)
    assert gap["duration_ms"] >= 500 and samples["t_ms"].max() > gap["session_ms"] + 500


def test_a_session_can_be_replayed(gazelab):
    _, samples = record(gazelab, "sim", 0.3)
    address = f"replay://{only_session().path}"
    with tracker.connect(address, screen=tracker.Screen(2000, 1000), record=False) as gaze:
        wait_for(lambda: gaze.count == len(samples))
        replayed = pl.Series([sample.x_px / 2 for sample in gaze.drain()]).fill_nan(None)
    assert replayed.to_list() == pytest.approx(samples["x_px"].to_list(), abs=0.01)


def test_a_scripts_own_recording_exports(gazelab):
    with tracker.connect("sim", screen=tracker.Screen(800, 600)) as gaze:
        gaze.wait_for_samples()
        gaze.mark("trial 1")
    gazelab("export", gaze.folder, "--out", "out")
    assert table("out", "markers")["text"].to_list() == ["trial 1"]
    assert table("out", "pages").select("simulated", "complete").row(0) == (1, 1)
