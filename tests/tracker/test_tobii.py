"""The Tobii driver, against a stand-in for TittaPy. The real one is only ever inspected."""

import inspect
import os
import re
import runpy
import sys
from importlib.util import find_spec
from math import isnan
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tracker
from tests.helpers import table, wait_for
from tests.tracker.contract import SCREEN, check_contract, check_outage
from tests.tracker.stand_in import bench
from tests.tracker.vendors import (
    STAND_IN,
    autopilot_session,
    calibrate,
    examine,
    fresh_gaze,
    next_notice,
    notices,
    run_script,
    set_up_bench,
    warnings,
)
from tracker.acquisition.commands import Calibrate
from tracker.errors import TrackerError
from tracker.recording.reader import Recording
from tracker.validation import CALIBRATION_POINTS

ADDRESS = "tobii://"
MODULES = ["TittaPy_v2", "TittaPy_v1", "TittaPy"]


@pytest.fixture(autouse=True)
def tobii(tmp_path, monkeypatch, capfd):
    """Also checks that no call was made that would freeze the real library."""
    device = set_up_bench(tmp_path, monkeypatch)
    yield device
    assert capfd.readouterr().err == ""
    assert not device.logged("blocked")


def connect(address=ADDRESS, screen=SCREEN):
    return tracker.connect(address, screen=screen)


@pytest.mark.parametrize(
    ("options", "module"),
    [
        ({"missed_searches": 2}, "TittaPy_v2"),
        ({"models": ["Tobii TX300"], "rate_hz": 300}, "TittaPy_v1"),
        ({"tittapy": "1.4.2", "positioning": False}, "TittaPy"),
    ],
)
def test_contract_with_the_sdk_that_suits_the_model(tobii, options, module):
    tobii.configure(**options)
    assert not warnings(check_contract(ADDRESS, at=(0.25, 0.75)))
    assert tobii.logged("connected") == [[module, "TPSP1-010"]]


def test_every_sample_is_kept_whole_at_its_true_time():
    with connect("tobii://?rate_hz=1200") as gaze:
        wait_for(lambda: gaze.count > 1200)
    samples = Recording(gaze.folder).samples()
    np.testing.assert_allclose(np.diff(samples["device_s"]), 1 / 1200, atol=3e-6)
    # They come in threes, 40 ms late, and the stand-in's own clock is ours plus a constant.
    np.testing.assert_allclose(samples["t_s"], samples["device_s"] - 9e5, atol=0.002, rtol=0)
    for name, value in {
        "x_px": 250,
        "left_x_px": 245,
        "right_x_px": 255,
        "right_y_px": 375,
        "left_pupil_mm": 3,
        "right_pupil_mm": 3.5,
        "eye_distance_mm": 640,
        "left_place_x": 0.6,
        "right_place_x": 0.8,
        "left_place_y": 0.4,
    }.items():
        np.testing.assert_allclose(samples[name], value, rtol=1e-6, err_msg=name)
    raw = pl.read_csv(gaze.folder / "device-1.csv")
    assert len(raw) == len(samples)
    assert raw["left_gaze_origin_in_user_coordinates_x"][0] == 60
    assert raw["right_pupil_valid"][0] == 1
    assert notices(gaze, "device")[0]["fields"]["frequency"] == 1200
    assert not warnings(gaze)


def test_only_the_flags_say_that_an_eye_is_seen(tobii):
    tobii.switch("no left eye")
    with connect() as gaze:
        one = fresh_gaze(gaze)
        tobii.switch("no right eye")
        gaze.drain()
        none = wait_for(lambda: [sample for sample in gaze.drain() if not sample.valid])[0]
    assert (one.x_px, one.eye_distance_mm) == pytest.approx((255, 650))
    assert all(map(isnan, [one.left_x_px, one.left_pupil_mm, one.left_place_x]))
    assert all(map(isnan, [none.right_x_px, none.right_pupil_mm, none.eye_distance_mm]))


@pytest.mark.parametrize("fault", ["unplugged", "silent"])
def test_an_outage(tobii, fault):
    check_outage(ADDRESS, lambda: tobii.switch(fault), lambda: tobii.switch(fault, False))


def test_after_a_power_cut_it_is_the_same_tracker_with_the_same_rate_and_calibration(tobii):
    tobii.configure(calibrated=False, models=["Tobii Pro Spectrum"] * 2)
    with connect("tobii://tpsp1-010") as gaze:
        assert "failed" not in calibrate(gaze, 1)
        tobii.switch("unplugged")
        wait_for(lambda: len(tobii.logged("search")) > 2)
        gaze.drain()
        tobii.switch("unplugged", False)
        fresh_gaze(gaze)
        assert {round(sample.x_px) for sample in gaze.drain()} == {250}
    assert [serial for _, serial in tobii.logged("connected")] == ["TPSP1-010"] * 2
    assert [notice["fields"]["frequency"] for notice in notices(gaze, "device")] == [600, 600]
    assert not warnings(gaze)


def test_tobiis_own_address_needs_no_search(tobii):
    tobii.configure(models=["Tobii Pro Fusion", "Tobii T120"])
    with connect("tobii://tet-tcp://127.0.0.2") as gaze:
        gaze.wait_for_samples()
    assert tobii.logged("connected") == [["TittaPy_v1", "TPSP1-011"]]
    assert not tobii.logged("search")


def test_calibration_shows_each_point_before_collecting_and_repeats_a_missed_one(tobii):
    tobii.configure(calibrated=False, left_calibrating=True, looks_away=[1])
    with connect() as gaze:
        assert fresh_gaze(gaze).x_px == pytest.approx(350)
        done = calibrate(gaze, 2)
        assert fresh_gaze(gaze).x_px == pytest.approx(250)
    assert done == {
        "result": {"status": "success", "points": 2, "left_points": 2, "right_points": 2}
    }
    shown, collected = notices(gaze, "calibration_point"), tobii.logged("collect")
    assert [(n["x"], n["y"]) for n in shown] == [(0.5, 0.5), (0.15, 0.15), (0.15, 0.15)]
    for notice, (x, y, t_s) in zip(shown, collected, strict=True):
        assert (x, y) == (notice["x"], notice["y"]) and t_s - notice["t_s"] > 0.8
    assert tobii.logged("action")[-1] == ["exit", 0]
    assert np.diff(Recording(gaze.folder).samples()["device_s"]).max() < 1.1 / 600


@pytest.mark.parametrize(
    ("options", "switch", "count", "words", "x_px"),
    [
        ({"looks_away": [1, 2]}, None, 2, "1 of the 2 points for the left eye, and 1 for", 250),
        ({}, "no left eye", 1, "only the right eye", 255),
        ({"looks_away": [0, 1]}, None, 1, "keeps its earlier calibration", 350),
        ({"refuses_calibration": True}, None, 1, "(calibration has already started)", 350),
    ],
)
def test_a_partial_or_failed_calibration_is_told(tobii, options, switch, count, words, x_px):
    tobii.configure(calibrated=False, **options)
    if switch:
        tobii.switch(switch)
    with connect() as gaze:
        assert words in calibrate(gaze, count)["failed"]
        assert fresh_gaze(gaze).x_px == pytest.approx(x_px)


def stall_in_a_collection(tobii, gaze):
    gaze.send(Calibrate(CALIBRATION_POINTS[5]))
    wait_for(lambda: tobii.logged("action"))
    tobii.switch("stuck")
    wait_for(lambda: tobii.logged("collect"))


def test_a_calibration_that_is_given_up_blocks_nothing_and_can_be_begun_again(tobii):
    with connect() as gaze:
        stall_in_a_collection(tobii, gaze)
        gaze.send(Calibrate([]))
        fresh_gaze(gaze)
        tobii.switch("stuck", False)
        assert calibrate(gaze, 1)["result"]["points"] == 1
    assert len(notices(gaze, "calibration_done")) == 1


def test_a_cable_that_is_pulled_during_calibration_is_told(tobii):
    with connect() as gaze:
        gaze.send(Calibrate(CALIBRATION_POINTS[5]))
        next_notice(gaze, "calibration_point")
        tobii.switch("unplugged")
        assert "connection" in next_notice(gaze, "calibration_done")["failed"]
        tobii.switch("unplugged", False)
        fresh_gaze(gaze)


def test_a_calibration_that_never_answers_is_given_up(tobii):
    tobii.switch("stuck")
    said = run_script("""
        import os
        from tracker import Screen, devices
        from tracker.acquisition.commands import Calibrate
        from tracker.devices.tobii import calibration
        calibration.ANSWER_TIMEOUT_S = 0.2
        driver, said = devices.make_driver("tobii://", Screen(1000, 500)), []
        driver.tell = lambda notice: said.append(notice.kind)
        driver.open()
        driver.obey(Calibrate([(0.5, 0.5)]))
        try:
            while True:
                driver.read(0.05)
        except OSError as error:
            said.append(str(error))
        driver.close()
        said.append(os.path.getsize(os.environ["STAND_IN_FOLDER"] + "/log"))
    """)
    assert said[:2] == ["the Tobii stopped answering during its calibration", "calibration_done"]
    os.truncate(tobii.folder / "log", said[2])  # the process's own end frees the tracker


@pytest.mark.parametrize(
    ("screen", "words"),
    [
        (tracker.Screen(1920, 1080, 527, 296), None),
        (tracker.Screen(1920, 1080, 344), "531 x 299 mm, and the screen is 344 x 194 mm"),
        (tracker.Screen(1280, 1024), "531 x 299 mm, and the screen is 1280 x 1024 pixels"),
    ],
)
def test_the_display_area_is_compared_with_the_screen(tobii, screen, words):
    tobii.configure(display_mm=[531, 299])
    with connect(screen=screen) as gaze:
        gaze.wait_for_samples()
    assert [words in warning for warning in warnings(gaze)] == [True] * bool(words)


def test_what_the_tracker_reports_reaches_the_operator(tobii):
    with connect() as gaze:
        for name, words in {
            "device_faults": "overheated",
            "stream_buffer_overflow": "samples are lost",
            "display_area_changed": "calibrate again",
        }.items():
            tobii.press(name)
            assert words in next_notice(gaze, "warning")["message"]


@pytest.mark.parametrize(
    ("address", "options", "words"),
    [
        (ADDRESS, {"models": []}, "No tracker answers.*no Tobii was found.*Eye Tracker Manager"),
        ("tobii://TPSP1-999", {}, "found only Tobii Pro Spectrum TPSP1-010"),
        (ADDRESS, {"models": ["Tobii Pro Nano"] * 2}, "several.*TPSP1-011.*tobii://TPSP1-010"),
        ("tobii://?rate_hz=250", {}, "cannot track at 250 Hz; use 60 or 120"),
        (ADDRESS, {"display_mm": [0, 0]}, "no display setup"),
        (ADDRESS, {"tittapy": None}, re.escape("pip install '.[tobii]'")),
        (ADDRESS, {"tittapy": "broken"}, "cannot be loaded .DLL load failed"),
    ],
)
def test_refusals(tobii, address, options, words):
    tobii.configure(**options)
    with pytest.raises(TrackerError, match=words):
        connect(address)


def test_a_whole_session(tobii):
    tobii.configure(rate_hz=120)
    autopilot_session(ADDRESS)
    assert len(tobii.logged("collect")) == 9
    assert table("tables", "samples")["right_pupil_mm"].unique().to_list() == [3.5]


@pytest.mark.parametrize(
    ("options", "wrong"),
    [({}, 0), ({"positioning": False, "refuses_calibration": True, "display_mm": [400, 300]}, 3)],
)
def test_the_doctor_tries_each_assumption(tobii, options, wrong):
    tobii.configure(**options)
    answers = examine(ADDRESS)
    assert sorted(holds for _, holds, _ in answers) == [False] * wrong + [True] * (5 - wrong)
    assert not re.search("TPSP1|Dr Who|127", str(answers))


# The rest compares the stand-in with the installed package, and calls nothing that looks for a
# tracker or connects to one.


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setitem(sys.modules, "bench", bench)
    return runpy.run_path(str(STAND_IN / "titta_library.py"))


@pytest.fixture(params=[name for name in MODULES if find_spec(name)] or MODULES[:1])
def real(request):
    """The name of a real module, and an environment in which a child process imports it."""
    if not (spec := find_spec(request.param)):
        pytest.skip("needs tittapy")
    assert Path(spec.origin).parent != STAND_IN
    return request.param, os.environ | {"PYTHONPATH": str(Path(spec.origin).parent)}


def public(kind):
    return {name: value for name, value in vars(kind).items() if not name.startswith("_")}


def test_the_stand_ins_calls_are_the_real_ones(stand_in, real):
    source = """
        import sys, time
        now = time.perf_counter
        module = __import__(sys.argv[1])
        said = {
            "Library": {name: value.__doc__ for name, value in vars(module).items()},
            "EyeTracker": {name: value.__doc__ for name, value in vars(module.EyeTracker).items()},
            "settable": [n for n, v in vars(module.EyeTracker).items() if getattr(v, "fset", 0)],
            "enums": {n: list(getattr(v, "__members__", [])) for n, v in vars(module).items()},
            "streams": list(module.EyeTracker.stream.__members__),
            "clock": [],
        }
        for _ in range(2):
            said["clock"] += [now(), module.get_system_timestamp(), now()]
            time.sleep(0.05)
    """
    said = run_script(source, real[0], env=real[1])
    for kind in ("Library", "EyeTracker"):
        for name, ours in public(stand_in[kind]).items():
            help_text = said[kind][name]
            if isinstance(ours, property):
                assert not ours.fset or name in said["settable"]
                continue
            listed = re.search(rf"{name}\((?!\*)(.*)\) ->", help_text)[1]
            theirs = re.findall(r"(?:^|, )(\w+): ", listed)
            names = list(inspect.signature(ours).parameters)[kind == "Library" :]
            assert theirs[: len(names)] in (names, ["arg0"]), name
            assert len(names) >= len(theirs) - listed.count(" = "), name
    for name, ours in stand_in.items():
        if members := set(getattr(ours, "__members__", [])):
            only_new = {"stream_buffer_overflow"} if real[0] != "TittaPy_v2" else set()
            assert members - set(said["enums"][name]) <= only_new
    assert {"gaze", "positioning", "notification"} <= set(said["streams"])
    before_s, first_us, after_s, second_before_s, second_us, second_after_s = said["clock"]
    step_s = (second_us - first_us) / 1e6
    assert second_before_s - after_s - 0.001 < step_s < second_after_s - before_s + 0.001


def test_the_keys_of_results_and_details_are_in_the_real_module(real):
    """Results and details exist only with a tracker, but their keys are in the compiled file."""
    compiled = Path(find_spec(real[0]).origin).read_bytes()
    keys = """
        work_item action status_string calibration_result calibration_data points _validity
        position_on_display_area_x samples_left samples_right serial_number firmware_version
        runtime_version tracking_mode supported_frequencies bottom_left height device_time_stamp
        system_time_stamp _gaze_point_ on_display_area _pupil_ diameter _gaze_origin_
        in_user_coordinates left_user_position_valid notification_type errors_or_warnings
    """
    assert [key for key in keys.split() if key.encode() not in compiled] == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs glibc to hand out zeroed memory")
def test_the_stand_ins_columns_are_the_real_ones(stand_in, real):
    """A tracker object that was never constructed, in zeroed memory, has empty buffers."""
    source = """
        import ctypes, sys
        tracker = (module := __import__(sys.argv[1])).EyeTracker.__new__(module.EyeTracker)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(tracker))
        said = [
            [[k, str(getattr(v, "dtype", "list"))] for k, v in tracker.consume_N(stream).items()]
            for stream in ("gaze", "positioning", "notification")
        ]
    """
    zeroed = {"MALLOC_PERTURB_": "255", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    rows = stand_in["gaze_row"](real[0]), stand_in["position_row"](), stand_in["notification_row"]()
    assert run_script(source, real[0], env=real[1] | zeroed) == [
        [[name, str(getattr(value, "dtype", "list"))] for name, value in row.items()]
        for row in rows
    ]
