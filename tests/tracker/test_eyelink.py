"""The EyeLink driver, against a stand-in for pylink. The real one is only ever inspected."""

import inspect
import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tracker
from tests.helpers import wait_for
from tests.tracker.contract import SCREEN, check_contract, check_outage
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
from tracker.acquisition.commands import Calibrate, Mark, PageEnd, PageStart
from tracker.errors import TrackerError
from tracker.recording.reader import Recording
from tracker.validation import CALIBRATION_POINTS

ADDRESS = "eyelink://127.0.0.1"
NAN = float("nan")
CROSS = [(0.5, 0.5), (0.5, 0.15), (0.5, 0.85), (0.15, 0.5), (0.85, 0.5)]
CORNERS = [(0.15, 0.15), (0.85, 0.15), (0.15, 0.85), (0.85, 0.85)]
RECORDING = 4


@pytest.fixture(autouse=True)
def host(tmp_path, monkeypatch, capfd):
    """Also checks that none of the library's chatter gets out."""
    yield set_up_bench(tmp_path, monkeypatch)
    assert capfd.readouterr().err == ""


def connect(screen=SCREEN):
    return tracker.connect(ADDRESS, screen=screen)


def edf(folder):
    (path,) = folder.glob("*.EDF")
    return [json.loads(line)[1:] for line in path.read_text(encoding="utf-8").splitlines()]


def setups(gaze):
    return [n["fields"] for n in notices(gaze, "device") if "pupil_measure" in n["fields"]]


@pytest.mark.parametrize(
    ("model", "rate_hz", "eyes"),
    [
        ("I", 250, "both"),
        ("II", 500, "both"),
        ("1000", 1000, "left"),
        ("1000 Plus", 2000, "right"),
        ("Portable Duo", 500, "both"),
    ],
)
def test_contract_on_a_host_that_was_left_with_another_screen_size(host, model, rate_hz, eyes):
    host.configure(model=model)
    recording = check_contract(ADDRESS, at=(0.25, 0.75))
    np.testing.assert_allclose(np.diff(recording.samples()["device_s"]), 1 / rate_hz, atol=1e-6)
    assert setups(recording) == [{"pupil_measure": "area", "rate_hz": rate_hz, "eyes": eyes}]
    assert not host.logged("refused") and not warnings(recording)


def test_each_connection_has_its_own_edf_and_all_are_fetched(host):
    check_outage(ADDRESS, lambda: host.switch("unplugged"), lambda: host.switch("unplugged", False))
    fetched = {path.name: path.read_bytes() for path in Path("data").rglob("*.EDF")}
    assert fetched == {path.name: path.read_bytes() for path in host.folder.glob("*.EDF")}
    assert len(fetched) == 2
    assert all(b"DISPLAY_COORDS 0 0 999 499" in content for content in fetched.values())


def test_a_marker_made_in_an_outage_reaches_the_next_edf(host):
    with connect() as gaze:
        gaze.wait_for_samples()
        host.switch("unplugged")
        gaze.mark("meanwhile")
        wait_for(lambda: gaze.lost)
        host.switch("unplugged", False)
        fresh_gaze(gaze)
    assert sum(path.read_bytes().count(b"meanwhile") for path in gaze.folder.glob("*.EDF")) == 1


def test_a_link_that_goes_silent_is_opened_afresh(host):
    with connect() as gaze:
        gaze.wait_for_samples()
        host.switch("link silent")
        wait_for(lambda: len(list(host.folder.glob("*.EDF"))) == 2)
        host.switch("link silent", False)
        fresh_gaze(gaze)
    assert not any(b"damaged" in path.read_bytes() for path in gaze.folder.glob("*.EDF"))


def stop_on_host(host, gaze, press):
    fresh_gaze(gaze)
    host.press(press)
    assert "stopped on the EyeLink Host PC" in next_notice(gaze, "warning")["message"]
    wait_for(lambda: gaze.lost)


def test_recording_that_the_operator_stops_stays_stopped_until_they_start_it(host):
    host.configure(pupil="DIAMETER")
    with connect() as gaze:
        stop_on_host(host, gaze, "offline")
        modes, until_s = host.logged("mode"), gaze.now_s() + 4
        wait_for(lambda: gaze.now_s() > until_s)
        assert gaze.lost and host.logged("mode") == modes
        host.press("toggle pupil")
        host.press("record")
        assert fresh_gaze(gaze).left_pupil_au == 900
    assert [setup["pupil_measure"] for setup in setups(gaze)] == ["diameter", "area"]
    assert "pupil_measure from diameter to area" in warnings(gaze)[-1]
    assert len(edf(gaze.folder)) == 1


def test_the_next_page_starts_recording_unless_the_operator_is_at_the_camera(host):
    with connect() as gaze:
        stop_on_host(host, gaze, "abort menu")
        host.press("skip trial")
        wait_for(lambda: host.logged("mode")[-1] == 1)
        gaze.send(PageStart("p1", gaze.now_s(), "", []))
        stop_on_host(host, gaze, "setup")
        gaze.send(PageStart("p2", gaze.now_s(), "", []))
        wait_for(lambda: "p2" in edf(host.folder)[-1][1])
        host.press("calibrate")
        assert "cannot see the targets" in next_notice(gaze, "warning")["message"]
        assert host.logged("mode").count(RECORDING) == 2
        assert "failed" not in calibrate(gaze, 5)
        fresh_gaze(gaze)


@pytest.mark.parametrize("fault", ["unplugged", "short transfer"])
def test_an_edf_that_cannot_be_fetched_is_named(host, fault):
    with connect() as gaze:
        gaze.wait_for_samples()
        host.switch(fault)
    (left,) = host.folder.glob("*.EDF")
    (warning,) = warnings(gaze)
    assert left.name in warning and "Host PC" in warning
    assert notices(gaze, "device")[0]["fields"]["edf"] == left.name
    assert not list(gaze.folder.glob("*.EDF"))


def test_a_host_that_is_set_up_for_another_monitor_is_named(host):
    host.configure(display_mm=[376, 301])
    with connect(tracker.Screen(1920, 1080, width_mm=531)) as gaze:
        gaze.wait_for_samples()
    assert "376 x 301 mm, and the screen is 531 x 299 mm" in warnings(gaze)[0]


def test_remote_mode_gives_the_distance_and_takes_thirteen_targets_for_nine(host):
    host.configure(model="Portable Duo")
    with connect() as gaze:
        assert fresh_gaze(gaze).eye_distance_mm == 577.5
        host.switch("no sticker")
        wait_for(lambda: gaze.latest().valid and np.isnan(gaze.latest().eye_distance_mm))
        assert "failed" not in calibrate(gaze, 9)
    assert host.logged("calibrated") == ["HV13"]


def test_link_data(host):
    gone = [-32768, -32768, 0]
    script = [
        [200, 1000, [100, 50, 900], [300, 150, 950]],
        [7, 990, 0],
        [200, 1000, [100, 50, 900], None],
        [200, 1001, gone, [300, 150, 950]],
        [8, 1001, 0],
        [63],
        [200, 1001, gone, [300, 150, 0]],
        [200, 1002, None, [-32768, -32768, 950]],
    ]
    host.configure(script=script)
    with tracker.connect(ADDRESS, screen=SCREEN) as gaze:
        wait_for(lambda: gaze.count >= 5)
    samples = Recording(gaze.folder).samples()
    for name, expected in {
        "device_s": [1, 1.0005, 1.001, 1.0015, 1.002],
        "x_px": [200, 100, 300, NAN, NAN],
        "y_px": [100, 50, 150, NAN, NAN],
        "left_x_px": [100, 100, NAN, NAN, NAN],
        "right_y_px": [150, NAN, 150, NAN, NAN],
        "left_pupil_au": [900, 900, NAN, NAN, NAN],
        "right_pupil_au": [950, NAN, 950, NAN, 950],
        "left_pupil_mm": [NAN] * 5,
        "device_fixation": [NAN, 990, 990, NAN, NAN],
    }.items():
        np.testing.assert_allclose(samples[name][:5], expected, err_msg=name)
    assert "dropped" in notices(gaze, "warning")[0]["message"]
    raw = (gaze.folder / "device-1.csv").read_text(encoding="utf-8").splitlines()
    assert raw[1] == f"0,1000,49152,2,3,4,{'-32768,' * 4}31.5,32.5,100,50,900,300,150,950"


def test_markers_keep_their_order_and_times_whatever_their_text():
    texts = [f"{number} %s <'\">" for number in range(50)]
    with tracker.connect(ADDRESS, screen=SCREEN) as gaze:
        t_s = gaze.now_s() - 100
        for text in [*texts, "a\nb\0\u773c", "\u773c" * 500]:
            gaze.send(Mark(text, t_s))
    sent = [(sent_s, *text.split(" ", 1)) for sent_s, text in edf(gaze.folder)[1:]]
    assert [text for _, _, text in sent[:-1]] == [*texts, "a b \\u773c"]
    assert len(" ".join(sent[-1][1:])) == 130
    errors_s = [abs(sent_s - int(offset_ms) / 1000 - t_s) for sent_s, offset_ms, _ in sent]
    assert min(errors_s) < 0.002 and max(errors_s) < 5


def test_a_page_becomes_a_data_viewer_trial():
    areas = [(10.0 * n, 20.2, 9.0, 30.0, f"mot {n} \xe9") for n in range(350)]
    with tracker.connect(ADDRESS, screen=SCREEN) as gaze:
        gaze.send(PageStart("p1", gaze.now_s(), "p1.png", areas))
        gaze.send(PageEnd("p1", gaze.now_s(), {"my task": "read on", "answer": None}))
    assert [text.split(" ", 1)[1] for _, text in edf(gaze.folder)[1:]] == [
        "TRIALID p1",
        "!V IMGLOAD FILL p1.png",
        "!V IAREA FILE areas/0001.ias",
        "!V TRIAL_VAR my_task read on",
        "!V TRIAL_VAR answer .",
        "TRIAL_RESULT 0",
    ]
    lines = (gaze.folder / "areas/0001.ias").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 350
    assert lines[1].split("\t") == ["RECTANGLE", "2", "10", "20", "19", "50", "mot_1_\xe9"]


@pytest.mark.parametrize(
    ("count", "quirks"),
    [(9, {}), (5, {"visible_flag": 0, "dropped_keys": 1})],
)
def test_calibration_needs_no_key_and_corrects_the_gaze(host, count, quirks):
    host.configure(calibrated=False, **quirks)
    with connect() as gaze:
        assert fresh_gaze(gaze).x_px == pytest.approx(350)
        done = calibrate(gaze, count)
        assert fresh_gaze(gaze).x_px == pytest.approx(250)
    assert done["result"]["outcome"] == "good" and "failed" not in done
    shown = [(notice["x"], notice["y"]) for notice in notices(gaze, "calibration_point")]
    assert [list(SCREEN.to_px(point)) for point in shown] == host.logged("target")
    assert set(shown) == set([*CROSS, *CORNERS][:count])
    assert host.logged("command")[-1] == "generate_default_targets = YES"
    assert not (warnings(gaze) or notices(gaze, "lost"))


@pytest.mark.parametrize(("verdict", "words", "x_px"), [(1, "poor", 280), (-1, "failed", 350)])
def test_a_poor_or_failed_calibration_is_told(host, verdict, words, x_px):
    host.configure(calibrated=False, verdict=verdict)
    with connect() as gaze:
        assert words in calibrate(gaze, 5)["failed"]
        assert fresh_gaze(gaze).x_px == pytest.approx(x_px)


def test_a_target_waits_for_the_operator_who_can_also_go_back(host):
    host.switch("unsteady eye")
    with connect() as gaze:
        gaze.send(Calibrate(CALIBRATION_POINTS[5]))
        wait_for(lambda: len(host.logged("target")) == 2)
        until_s = gaze.now_s() + 2.5
        wait_for(lambda: gaze.now_s() > until_s)
        for count, press in enumerate(["space", "backspace"], 2):
            assert len(host.logged("target")) == count
            host.press(press)
            wait_for(lambda count=count: len(host.logged("target")) > count)
        host.switch("unsteady eye", False)
        assert "failed" not in next_notice(gaze, "calibration_done")
    assert len(notices(gaze, "calibration_point")) == 8


@pytest.mark.parametrize(
    ("event", "words"),
    [("escape", "stopped on the Host"), ("offline", "stopped on the Host"), ("unplugged", "lost")],
)
def test_a_calibration_that_is_cut_short_is_told(host, event, words):
    host.configure(calibrated=False)
    host.switch("unsteady eye")
    with connect() as gaze:
        gaze.send(Calibrate(CALIBRATION_POINTS[9]))
        wait_for(lambda: len(host.logged("target")) == 2)
        (host.switch if event == "unplugged" else host.press)(event)
        assert words in next_notice(gaze, "calibration_done")["failed"]
        if event == "unplugged":
            host.switch(event, False)
        assert fresh_gaze(gaze).x_px == pytest.approx(350)


@pytest.mark.parametrize("ignores_escape", [False, True])
def test_calibration_can_be_given_up(host, ignores_escape):
    host.configure(ignores_escape=ignores_escape)
    host.switch("no eye")
    with connect() as gaze:
        gaze.send(Calibrate(CALIBRATION_POINTS[9]))
        next_notice(gaze, "calibration_point")
        gaze.send(Calibrate([]))
        host.switch("unsteady eye")
        host.switch("no eye", False)
        wait_for(lambda: host.logged("mode").count(RECORDING) == 2)
        fresh_gaze(gaze)
    assert not (notices(gaze, "calibration_done") or host.logged("calibrated"))


def test_a_session_outwaits_a_target_that_takes_over_six_seconds(host):
    host.switch("unsteady eye")

    def operator():
        wait_for(lambda: len(host.logged("target")) == 2, 120)
        time.sleep(6.5)
        host.switch("unsteady eye", False)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(operator)
        session = autopilot_session(ADDRESS)
    assert host.logged("calibrated") == ["HV9"]
    (fetched,) = session.rglob("*.EDF")
    assert fetched.read_bytes().count(b"TRIAL_RESULT") == 1


@pytest.mark.parametrize(
    ("options", "otherwise"),
    [
        ({}, {}),
        ({"display_mm": [400, 300]}, {"The tracker is set up for this screen": False}),
        (
            {"model": "I"},
            {
                "The Host PC uses this screen's pixels": None,
                "The Host PC says what size its display is": None,
            },
        ),
    ],
)
def test_the_doctor_tries_each_assumption_and_leaves_it_recording(host, options, otherwise):
    host.configure(**options)
    answers = examine(ADDRESS)
    assert len(answers) == 8
    assert {assumption: holds for assumption, holds, _ in answers if not holds} == otherwise
    assert not host.logged("calibrated")


def test_the_stand_in_punishes_calls_in_the_wrong_order(host):
    said = run_script("""
        import pylink
        link = pylink.EyeLink("127.0.0.1")
        said = {"record from setup": link.startRecording(1, 1, 1, 1)}
        link.setOfflineMode()
        link.openDataFile("A.EDF")
        link.startRecording(1, 1, 1, 1)
        said["size while recording"] = link.sendCommand("screen_pixel_coords = 0 0 999 499")
        while not link.getNextData():
            pass
        said["gaze"] = link.getFloatData().getLeftEye().getGaze()
        link.closeDataFile()
    """)
    assert said == {"record from setup": -1, "size while recording": -1, "gaze": [256, 576]}
    assert (host.folder / "A.EDF").read_bytes() == b"damaged"


@pytest.mark.parametrize(
    ("address", "switch", "words"),
    [
        ("eyelink://", None, "needs the Host PC's IP address"),
        ("eyelink://127.0.0.1:589", None, "needs the Host PC's IP address"),
        (ADDRESS, "unplugged", "No tracker answers.*Could not connect"),
        (ADDRESS, "full", "could not create"),
    ],
)
def test_refusals(host, address, switch, words):
    if switch:
        host.switch(switch)
    with pytest.raises(TrackerError, match=words):
        tracker.connect(address, screen=SCREEN)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("raise ModuleNotFoundError", "need SR Research's pylink"),
        ("'An unrelated package.'", "need SR Research's pylink"),
        ("raise ImportError('DLL load failed')", "DLL load failed.*Developers Kit"),
    ],
)
def test_a_library_that_is_missing_or_will_not_load_is_named(host, monkeypatch, source, words):
    (host.folder / "pylink.py").write_text(source, encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(host.folder), prepend=os.pathsep)
    with pytest.raises(TrackerError, match=words + ".*" + re.escape("pip install '.[eyelink]'")):
        connect()


def real_signature(method):
    """pylink's C methods give theirs only as the first line of their help."""
    if inspect.isfunction(method):
        return inspect.signature(method)
    listed = re.match(rf"\s*{method.__name__}\s*\((.*?)\)", method.__doc__)[1]
    return inspect.Signature(
        inspect.Parameter(
            part.partition("=")[0].strip().lower(),
            inspect.Parameter.POSITIONAL_ONLY,
            default=None if "=" in part else inspect.Parameter.empty,
        )
        for part in ["self", *filter(str.strip, listed.split(","))]
    )


def test_the_stand_in_and_the_driver_keep_to_the_real_package():
    real = pytest.importorskip("pylink", reason="needs sr-research-pylink")
    assert Path(real.__file__).parent != STAND_IN
    source = (STAND_IN / "pylink.py").read_text(encoding="utf-8")
    stand_in, offered = {"__name__": "stand_in"}, set()
    exec(source.replace("import eyelink_host", ""), stand_in)
    for name, ours in stand_in.items():
        if name.isupper():
            assert getattr(real, name) == ours, name
            offered.add(name)
        elif inspect.isclass(ours) and ours.__module__ == "stand_in":
            theirs = getattr(real, name, None) or getattr(real.tracker, name)
            offered.add(name)
            for method_name, method in inspect.getmembers(ours, inspect.isfunction):
                if method_name.startswith("_") and (name, method_name) != ("EyeLink", "__init__"):
                    continue
                signature = real_signature(getattr(theirs, method_name))
                parameters = inspect.signature(method).parameters.values()
                signature.bind(*parameters)
                signature.bind(*(p for p in parameters if p.default is p.empty))
                offered.add(method_name)
    drivers = Path(tracker.__file__).with_name("devices").glob("eyelink/*.py")
    source = "".join(path.read_text(encoding="utf-8") for path in drivers)
    used = set(re.findall(r"\b_?(?:pylink|link|sample|eye|item|info)\.(\w+)", source))
    assert len(used) > 40 and used <= offered
    assert not re.search(r"link\.\w+\(\w+=", source), "the C methods take no keywords"
