"""The EyeLink driver, against a stand-in for pylink. The real one is only ever inspected."""

import inspect
import json
import os
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import tracker
from tests.helpers import wait_for
from tests.tracker.contract import SCREEN, check_contract, check_outage
from tracker.acquisition.commands import Calibrate, Mark, PageEnd, PageStart
from tracker.errors import TrackerError
from tracker.recording.reader import Recording
from tracker.validation import CALIBRATION_POINTS

ADDRESS = "eyelink://127.0.0.1"
STAND_IN = Path(__file__).with_name("stand_in")
NAN = float("nan")


@pytest.fixture(autouse=True)
def host(tmp_path, monkeypatch, capfd):
    """The Host PC's folder. Also checks that none of the library's chatter gets out."""
    assert (STAND_IN / "pylink.py").is_file()
    folder = tmp_path / "host"
    folder.mkdir()
    monkeypatch.setenv("PYTHONPATH", str(STAND_IN), prepend=os.pathsep)
    monkeypatch.setenv("EYELINK_HOST_FOLDER", str(folder))
    yield folder
    assert capfd.readouterr().err == ""


def edf(folder, kind):
    (path,) = folder.glob("*.EDF")
    entries = map(json.loads, path.read_text().splitlines())
    return [(t_s, text) for entry_kind, t_s, text in entries if entry_kind == kind]


def notices(gaze, kind):
    return [notice for notice in Recording(gaze.folder).notices if notice["kind"] == kind]


def test_contract():
    check_contract(ADDRESS, at=(0.25, 0.75))


def test_each_connection_has_its_own_edf_and_all_are_fetched(host):
    check_outage(ADDRESS, (host / "unplugged").touch, (host / "unplugged").unlink)
    fetched = {path.name: path.read_text() for path in Path("data").rglob("*.EDF")}
    assert fetched == {path.name: path.read_text() for path in host.glob("*.EDF")}
    assert len(fetched) == 2
    assert all("DISPLAY_COORDS 0 0 999 499" in text for text in fetched.values())


def test_recording_starts_again_after_it_was_stopped_on_the_host_pc(host):
    check_outage(ADDRESS, (host / "stop recording").touch, lambda: None)


def test_an_edf_that_cannot_be_fetched_is_named(host):
    with tracker.connect(ADDRESS, screen=SCREEN) as gaze:
        gaze.wait_for_samples()
        (host / "unplugged").touch()
        wait_for(lambda: gaze.lost)
    (left,) = host.glob("*.EDF")
    (warning,) = notices(gaze, "warning")
    assert left.name in warning["message"] and "Host PC" in warning["message"]
    assert notices(gaze, "device")[0]["fields"]["edf"] == left.name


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
    (host / "script.json").write_text(json.dumps(script))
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
    raw = (gaze.folder / "device-1.csv").read_text().splitlines()
    assert raw[1] == "0,1000,1,2,3,4,5,6,7,8,31.5,32.5,100,50,900,300,150,950"


def test_markers_keep_their_order_and_times_whatever_their_text():
    texts = [f"{number} %s <'\">" for number in range(50)]
    with tracker.connect(ADDRESS, screen=SCREEN) as gaze:
        t_s = gaze.now_s() - 100
        for text in [*texts, "a\nb\0\u773c", "\u773c" * 500]:
            gaze.send(Mark(text, t_s))
    sent = [(sent_s, *text.split(" ", 1)) for sent_s, text in edf(gaze.folder, "message")[1:]]
    assert [text for _, _, text in sent[:-1]] == [*texts, "a b \\u773c"]
    assert len(" ".join(sent[-1][1:])) == 130
    errors_s = [abs(sent_s - int(offset_ms) / 1000 - t_s) for sent_s, offset_ms, _ in sent]
    assert min(errors_s) < 0.002 and max(errors_s) < 5


def test_a_page_becomes_a_data_viewer_trial():
    areas = [(10.0 * n, 20.2, 9.0, 30.0, f"mot {n} \xe9") for n in range(350)]
    with tracker.connect(ADDRESS, screen=SCREEN) as gaze:
        gaze.send(PageStart("p1", gaze.now_s(), "p1.png", areas))
        gaze.send(PageEnd("p1", gaze.now_s(), {"my task": "read on", "answer": None}))
    assert [text.split(" ", 1)[1] for _, text in edf(gaze.folder, "message")[1:]] == [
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


def wait_for_notice(gaze, kind):
    wait_for(lambda: any(notice.kind == kind for notice in gaze.notices()))


def wait_for_more_gaze(gaze):
    count = gaze.count
    wait_for(lambda: gaze.count > count + 250)


@pytest.mark.parametrize(("count", "outcome", "key"), [(9, "good", 13), (5, "failed", 27)])
def test_calibration_needs_no_key_and_recording_resumes(host, count, outcome, key):
    if outcome == "failed":
        (host / "bad calibration").touch()
    with tracker.connect(ADDRESS, screen=SCREEN) as gaze:
        gaze.send(Calibrate(CALIBRATION_POINTS[count]))
        wait_for_notice(gaze, "calibration_done")
        wait_for_more_gaze(gaze)
    cross = [(0.5, 0.5), (0.5, 0.15), (0.5, 0.85), (0.15, 0.5), (0.85, 0.5)]
    corners = [(0.15, 0.15), (0.85, 0.15), (0.15, 0.85), (0.85, 0.85)]
    shown = [(notice["x"], notice["y"]) for notice in notices(gaze, "calibration_point")]
    assert shown == [*cross, *corners][:count]
    assert notices(gaze, "calibration_done")[0]["result"]["outcome"] == outcome
    assert len(notices(gaze, "warning")) == (outcome == "failed")
    assert [code for _, code in edf(gaze.folder, "key")] == [ord("c"), key]
    assert edf(gaze.folder, "command")[-1][1] == "generate_default_targets = YES"


def test_calibration_can_be_given_up(host):
    (host / "no eye").touch()
    with tracker.connect(ADDRESS, screen=SCREEN) as gaze:
        gaze.send(Calibrate(CALIBRATION_POINTS[9]))
        wait_for_notice(gaze, "calibration_point")
        gaze.send(Calibrate([]))
        wait_for_more_gaze(gaze)
    assert [code for _, code in edf(gaze.folder, "key")] == [ord("c"), 27]
    assert not notices(gaze, "calibration_done")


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
        (host / switch).touch()
    with pytest.raises(TrackerError, match=words):
        tracker.connect(address, screen=SCREEN)


@pytest.mark.parametrize("source", ["raise ImportError", "'An unrelated package.'"])
def test_the_missing_extra_is_named(host, monkeypatch, source):
    (host / "pylink.py").write_text(source)
    monkeypatch.setenv("PYTHONPATH", str(host), prepend=os.pathsep)
    with pytest.raises(TrackerError, match=re.escape("pip install '.[eyelink]'")):
        tracker.connect(ADDRESS, screen=SCREEN)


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
    offered = set()
    for name, ours in runpy.run_path(str(STAND_IN / "pylink.py"), run_name="stand_in").items():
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
    used = set(re.findall(r"\b_?(?:pylink|link|sample|eye|item)\.(\w+)", source))
    assert len(used) > 40 and used <= offered
    assert not re.search(r"link\.\w+\(\w+=", source), "the C methods take no keywords"
