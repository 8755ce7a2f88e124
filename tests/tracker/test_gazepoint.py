"""The driver, against the emulator at its most awkward and against real traffic."""

import socket
import threading
from statistics import median

import numpy as np
import pytest

import tracker
from tests.helpers import serving, wait_for
from tests.tracker.contract import check_contract
from tracker.acquisition.commands import Calibrate, Follow, Look, WholeScreen, Window
from tracker.devices.gazepoint.calibration import Dialogue
from tracker.devices.opengaze import Decoder
from tracker.emulator import Emulator
from tracker.emulator.quirks import QUIRKS
from tracker.recording.reader import Recording
from tracker.samples import BY_DEVICE_CLOCK, BY_HOST_STAMP
from tracker.validation import CALIBRATION_POINTS

FULL, SMALL = tracker.Screen(1920, 1080), tracker.Screen(1280, 720)
POINTS = list(CALIBRATION_POINTS[9])


def hear(gaze, done):
    heard = []
    wait_for(lambda: heard.extend(gaze.notices()) or any(map(done, heard)))
    return heard


def calibrate(gaze, points=POINTS):
    gaze.send(Calibrate(points))
    heard = hear(gaze, lambda notice: notice.kind == "calibration_done")
    shown = [(n.details["x"], n.details["y"]) for n in heard if n.kind == "calibration_point"]
    return shown, next(n.details for n in heard if n.kind == "calibration_done")


def gaze_at(gaze, x_px, y_px):
    start_s = gaze.now_s()
    gaze.send(Follow([Look(x_px, y_px, 0.1)], start_s))
    seen = []

    def enough():
        seen.extend(s for s in gaze.drain() if s.valid and s.t_s > start_s + 0.4)
        return len(seen) > 30

    wait_for(enough)
    return median(s.x_px for s in seen), median(s.y_px for s in seen)


def logged(gaze, kind):
    return [notice for notice in Recording(gaze.folder).notices if notice["kind"] == kind]


def test_with_every_quirk_at_once_nothing_is_lost():
    with Emulator(rate_hz=150, quirks=QUIRKS) as emulator:
        recording = check_contract(emulator.address)
    samples = recording.samples()
    assert recording.header["simulated"] and set(np.diff(samples["counter"])) == {1}
    assert np.nanmedian(samples["left_place_x"]) == pytest.approx(0.3, abs=0.02)
    assert np.nanmedian(samples["right_place_x"]) == pytest.approx(0.7, abs=0.02)
    assert "malformed" not in [notice["kind"] for notice in recording.notices]


@pytest.mark.parametrize("hangs_up", [False, True])
def test_a_server_that_only_plays_the_real_capture_is_recorded_whole(shared, hangs_up):
    stream = (shared / "recordings" / "opengaze_xml" / "server_stream.txt").read_bytes()
    done = threading.Event()

    def play():
        with server, server.accept()[0] as client:
            client.sendall(stream)
            if hangs_up:
                client.shutdown(socket.SHUT_WR)
            done.wait(60)

    server = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=play, daemon=True).start()
    with tracker.connect(f"gazepoint://127.0.0.1:{server.getsockname()[1]}", screen=FULL) as gaze:
        wait_for(lambda: gaze.count == 312)
    done.set()
    recording = Recording(gaze.folder)
    samples = recording.samples(hindsight=True)
    assert samples["counter"].tolist() == list(range(43333, 43645))
    assert np.ptp(samples["t_s"]) == pytest.approx(5.10913, abs=1e-5)
    assert (samples[0]["left_place_x"], samples[0]["right_place_y"]) == (0.26159, 0.44115)
    assert not recording.header["simulated"]


def test_each_calibration_shows_every_point_once_and_tidies_up():
    with Emulator(rate_hz=150, quirks=QUIRKS) as emulator:
        emulator.point_s, emulator.shown = 0.05, True
        before = emulator.points.copy(), emulator.timing_s.copy()
        with tracker.connect(emulator.address, screen=FULL) as gaze:
            for _ in range(2):
                shown, done = calibrate(gaze)
                assert shown == POINTS and "failed" not in done and done["result"]["RV9"] == "1"
                wait_for(lambda: not emulator.started)
                assert not emulator.shown
        assert (emulator.points, emulator.timing_s) == before
    assert not logged(gaze, "clock_jump")  # TIME restarted, as the manual says it does


@pytest.mark.parametrize(
    ("unseen", "refused", "told"),
    [
        ({3: "LR"}, (), "neither eye was measured at 1 of 9 points (3)"),
        ({2: "R", 4: "R"}, (), "the right eye was not measured at 2 of 9 points (2, 4)"),
        (dict.fromkeys(range(10), "L"), (), "the left eye was not measured at any point"),
        (dict.fromkeys(range(10), "LR"), (), "neither eye was measured at any point"),
        ({}, ["CALIBRATE_START"], "Gazepoint Control refused CALIBRATE_START"),
        ({}, ["CALIBRATE_CLEAR"], "Gazepoint Control refused CALIBRATE_CLEAR"),
    ],
)
def test_a_partial_or_failed_calibration_is_told(emulator, unseen, refused, told):
    emulator.point_s, emulator.unseen, emulator.refused = 0.02, unseen, set(refused)
    with tracker.connect(emulator.address, screen=FULL) as gaze:
        assert calibrate(gaze)[1]["failed"] == told


def test_a_result_counts_only_after_the_last_point(shared):
    stream = (shared / "recordings" / "opengaze_xml" / "server_stream.txt").read_bytes()
    real = [message for message in Decoder().feed(stream) if message.tag == "CAL"]
    dialogue = Dialogue(POINTS[:5])
    notices = map(dialogue.hear, [*real[-3:], *real[:4], real[-1], *real[4:]])
    *points, done = filter(None, notices)
    assert [notice.kind for notice in points] == ["calibration_point"] * 6  # it restarted once
    assert done.kind == "calibration_done" and "failed" not in done.details


def test_another_monitor_is_tracked_for_the_session_and_then_put_back(emulator):
    emulator.point_s = 0.02
    with tracker.connect(emulator.address, screen=SMALL) as gaze:
        gaze.send(Window(1920, 0, 1280, 720))
        calibrate(gaze)
        assert gaze_at(gaze, 300, 500) == pytest.approx((300, 500), abs=20)
        emulator.stop()
        emulator.tracked = 0, 0, 1920, 1080  # as after a restart
        emulator.start()
        wait_for(lambda: emulator.tracked == (1920, 0, 1280, 720))
    assert emulator.tracked == (0, 0, 1920, 1080)
    warning = logged(gaze, "warning")[0]["message"]
    assert "1920x1080 at (0, 0)" in warning and "1280x720 at (1920, 0)" in warning
    both = next(n["fields"] for n in logged(gaze, "device") if "window" in n["fields"])
    assert (both["tracked"], both["window"]) == ([0, 0, 1920, 1080], [1920, 0, 1280, 720])


def test_a_server_that_stays_on_another_monitor_is_not_scaled_to_the_window(emulator):
    emulator.quirks.add("fixed_screen")
    with tracker.connect(emulator.address, screen=SMALL) as gaze:
        gaze.send(Window(1920, 0, 1280, 720))
        hear(gaze, lambda notice: "keeps tracking" in notice.details.get("message", ""))
        assert gaze_at(gaze, 300, 500) == pytest.approx((300, 500), abs=30)


def test_a_window_that_does_not_fill_its_monitor(emulator):
    emulator.point_s = 0.02
    with tracker.connect(emulator.address, screen=SMALL) as gaze:
        gaze.send(WholeScreen(0, 0, 1920, 1080))
        gaze.send(Window(320, 180, 1280, 720))
        shown, done = calibrate(gaze, [(0, 0), (1, 0), (0.5, 1)])
        assert (shown[0], done["result"]["CALX1"]) == ((0, 0), "0.16670")
        assert gaze_at(gaze, 100, 600) == pytest.approx((100, 600), abs=30)
    assert not logged(gaze, "warning")


def test_a_screen_that_cannot_be_set_or_compared_is_named(emulator):
    with tracker.connect(emulator.address, screen=SMALL) as script:
        script.mark("trial 1")
    assert "scaled to 1280x720" in logged(script, "warning")[0]["message"]
    with serving([]) as address, tracker.connect(address, screen=SMALL) as gaze:
        gaze.send(Window(0, 0, 1280, 720))
    assert "did not say which screen" in logged(gaze, "warning")[0]["message"]


@pytest.mark.parametrize("quirks", [(), ["implausible_frequency"]])
def test_a_local_servers_ticks_give_the_true_times_if_they_fit(quirks):
    with Emulator(rate_hz=150, quirks=quirks) as emulator:
        emulator.latency_s = 0.04
        with tracker.connect(emulator.address, screen=FULL) as gaze:
            wait_for(lambda: gaze.count > 100)
    recording = Recording(gaze.folder)
    header, *rows = next(recording.device_fields()).decode().splitlines()
    taken_s = [int(row.split(",")[header.split(",").index("TIME_TICK")]) / 1e7 for row in rows]
    samples = recording.samples(hindsight=True)
    late_s = (samples["t_s"] - taken_s)[-20:]
    assert samples["timed_by"][-1] == (BY_DEVICE_CLOCK if quirks else BY_HOST_STAMP)
    assert late_s.min() > 0.039 if quirks else np.abs(late_s).max() < 1e-5


def test_arrival_takes_over_from_a_time_that_stands_still_and_it_is_logged(emulator):
    with tracker.connect(emulator.address, screen=FULL) as gaze:
        wait_for(lambda: gaze.count > 20)
        emulator.clock_stopped = True
        hear(gaze, lambda notice: notice.kind == "warning")
        enough = gaze.count + 100
        wait_for(lambda: gaze.count > enough and gaze.latest().valid)
    samples = Recording(gaze.folder).samples(hindsight=True)[-90:]
    assert (samples["t_s"] == samples["arrival_s"]).all()
    assert "stands still" in logged(gaze, "warning")[0]["message"]


def test_an_emulator_cannot_take_a_real_trackers_place_unseen():
    with Emulator(product="GP3") as real:
        gaze = tracker.connect(real.address, screen=FULL)
        gaze.wait_for_samples()
    with gaze:
        wait_for(lambda: gaze.lost)
        count = gaze.count
        with Emulator(real.port) as emulator:
            asked = emulator.received
            wait_for(lambda: sum(m.fields["ID"] == "PRODUCT_ID" for m in list(asked)) > 2)
        assert gaze.lost and gaze.count == count
