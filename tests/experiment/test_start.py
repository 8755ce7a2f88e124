"""What is settled as a session starts or resumes: who, on what screen, with which stimuli."""

import io
import json
import math
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from experiment.cli import main
from experiment.commands import resume, run, setup
from experiment.display import Display, Monitor
from experiment.screens.view import ESCAPE, Key, View
from experiment.session import conduct, launch, runner
from experiment.session.history import History
from experiment.session.labelling import Labelling
from experiment.session.positioning import find_pose
from experiment.session.stage import SessionEnded, Stage
from experiment.session.stored import Session, session_folders
from experiment.settings.base import SettingsError
from experiment.settings.rig import Rig, length_mm
from stimuli.fonts import default_font
from tests.helpers import make_images, only_session, posix_only, serving, table, write_protocol
from tests.sessions import unseal
from tracker import Notice, Sample
from tracker.devices import sim
from tracker.devices.opengaze import encode
from tracker.emulator import Emulator

SIM = ("--participant", "p", "--tracker", "sim", "--autopilot")
QUICK = (*SIM, "--no-calibration", "--pages", 1)
STREAM = encode("REC", CNT=1, TIME=0, BPOGX=0.5, BPOGY=0.5, BPOGV=1)


def typing(monkeypatch, *lines):
    terminal = io.StringIO("".join(f"{line}\n" for line in lines))
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", terminal)


def sessions():
    return [Session(path) for path in session_folders(Path("data"))]


def record_real(gazelab, participant):
    with serving([STREAM]) as address:
        options = ("--participant", participant, "--seconds", 0.05, "--tracker", address)
        return gazelab("record", *options)


def end_at(monkeypatch, name, showing):
    """Ends the session once, as Escape would, in place of this showing of a view."""
    show, seen = Stage.show, []

    def ending(stage, view, **options):
        seen.append(view.name)
        if view.name == name and seen.count(name) == showing:
            raise SessionEnded("escape")
        return show(stage, view, **options)

    monkeypatch.setattr(Stage, "show", ending)


@pytest.mark.parametrize(
    ("typed", "mm"),
    [("650", 650), (" 65 CM ", 650), ("53,1cm", 531), ("0.6 m", 600), ('20"', 508),
     ("20 inches", 508), ("20 in.", 508), ("60 centimeters", 600)],
)  # fmt: skip
def test_lengths_are_read_as_people_type_them(typed, mm):
    assert length_mm(typed) == Rig(distance_mm=typed).distance_mm == mm


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("publish", port) for port in ("Off", 99999, "99999", -1, True, "tcp://*:70000")),
        ("tracker", "gazepoint://127.0.0.1:abc"),
        ("tracker", "gazepoint://127.0.0.1:99999"),
        ("tracker", "facelab://127.0.0.1:abc"),
        ("tracker", "eyelink://nonsense"),
        ("tracker", "pygaze://nonsense"),
        ("tracker", "sim://rate_hz=fast"),
        ("tracker", "lsl://gaze?nonsense=1"),
        ("tracker", "nonsense://"),
        ("distance_mm", "an arm"),
    ],
)
def test_a_bad_value_of_the_rig_is_one_mistake_at_its_key(key, value):
    with pytest.raises(SettingsError) as refused:
        Rig.from_content({key: value}, Path("rig.toml"))
    assert [tuple(mistake.place) for mistake in refused.value.mistakes] == [(key,)]


@pytest.mark.parametrize(
    "option", [("--publish", "Off"), ("--publish", 99999), ("--tracker", "gazepoint://127.0.0.1:a")]
)
def test_the_command_line_refuses_them_too(gazelab, option):
    assert str(option[1]).split("/")[-1] in gazelab("run", "demo", *SIM, *option, fails=True)
    assert not Path("data").exists()


def test_missing_lengths_are_asked_for_once_and_saved(gazelab, monkeypatch):
    Path("rig.toml").write_text("# the small room\nscreen_number = 1", encoding="utf-8")
    typing(monkeypatch, "wide", "5", "48,0", "24 in")
    out = record_real(gazelab, "a")
    assert "'wide' is not a length" in out and "5 cm cannot be right" in out
    assert Path("rig.toml").read_text("utf-8").startswith("# the small room")
    assert "?" not in record_real(gazelab, "b")
    screens = {(s.screen.width_mm, s.screen.height_mm, s.screen.distance_mm) for s in sessions()}
    assert screens == {(480, 270, 609.6)}


def test_the_monitor_gives_its_size_and_the_rig_overrules_it(monkeypatch):
    monitor = Monitor(1, 1920, 1080, 600, 340)
    typing(monkeypatch, "650")
    rig = setup.measured(Rig(), None, monitor, (1920, 1080), ask=True)
    assert (rig.width_mm, rig.distance_mm) == (600, 650) and Rig.find(None) == Rig(distance_mm=650)
    assert Rig(width_mm=531, height_mm=299).with_size_of(monitor).width_mm == 531


@pytest.mark.parametrize("null_device_of_windows", [False, True])
def test_with_no_terminal_degrees_are_marked_as_assumed(
    gazelab, monkeypatch, null_device_of_windows
):
    if null_device_of_windows:
        typing(monkeypatch)
    for _ in range(2):
        assert "marked as assumed" in record_real(gazelab, "a")
    assert not sessions()[1].screen.measured and not Path("rig.toml").exists()


def test_case_and_blanks_do_not_make_another_person(gazelab):
    for name in (" P01", "p01", "P01 "):
        gazelab("run", "best-choice", *QUICK, "--participant", name)
    stored = [(s.participant, s.number, s.header["group"]) for s in sessions()]
    assert stored == [("P01", 1, 0), ("P01", 2, 0), ("P01", 3, 0)]


@pytest.mark.parametrize(("answer", "meant"), [("y", "P01"), ("n", "P1")])
def test_a_nearly_equal_id_is_asked_about(gazelab, monkeypatch, answer, meant):
    gazelab("run", "best-choice", *QUICK, "--participant", "P01")
    typing(monkeypatch, answer)
    assert setup.admit(Path("data"), "P1").participant == meant


def test_sessions_that_start_together_get_their_own_groups_and_numbers(monkeypatch):
    together, fingerprints, waited = threading.Barrier(3), launch.fingerprints, set()

    def in_step(*arguments):
        if threading.get_ident() not in waited:
            waited.add(threading.get_ident())
            together.wait(60)
        return fingerprints(*arguments)

    def start(name):
        return main(["run", "best-choice", *map(str, QUICK), "--participant", name])

    monkeypatch.setattr(launch, "fingerprints", in_step)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(start, "aab")) == [0] * 3
    assert [(s.participant, s.number) for s in sessions()] == [("a", 1), ("a", 2), ("b", 1)]
    first, second, other = (s.header["group"] for s in sessions())
    assert first == second and {first, other} == {0, 1}


def test_a_start_that_was_killed_blocks_nobody(gazelab):
    script = (
        "import os, pathlib; from experiment.session.history import starting\n"
        "with starting(pathlib.Path('data')): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert list(Path("data").iterdir())
    gazelab("run", "best-choice", *QUICK)
    assert list(Path("data").iterdir()) == [only_session().path]


DAMAGE = {
    "header zeroed": lambda folder: (folder / "session.json").write_bytes(bytes(300)),
    "header missing": lambda folder: (folder / "session.json").unlink(),
    "header of another shape": lambda folder: (folder / "session.json").write_bytes(b"[]"),
    "log missing": lambda folder: (folder / "part-1/log.jsonl").unlink(),
    "log zeroed": lambda folder: (log := folder / "part-1/log.jsonl").write_bytes(
        log.read_bytes()[:-900] + bytes(40) + log.read_bytes()[-860:]
    ),
    "samples missing": lambda folder: (folder / "part-1/samples.bin").unlink(),
    "model missing": lambda folder: (folder / "model-1.json").unlink(),
}


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_session_resumes_or_says_why_not_and_blocks_no_other(
    gazelab, monkeypatch, capsys, damage, sealed
):
    end_at(monkeypatch, "cross", 3)
    gazelab("run", "best-choice", *QUICK, "--pages", 3)
    if not sealed:
        unseal(only_session().path)
    DAMAGE[damage](only_session().path)
    shutil.copytree("data", "copy")
    if main(["resume", "copy"]):
        (sentence,) = capsys.readouterr().err.splitlines()
        assert "cannot go on, since" in sentence and "gazelab run" in sentence
    else:
        assert [page["page"] for page in only_session("copy").parts[-1].log if "aois" in page] == [
            "s1p03"
        ]
    gazelab("run", "best-choice", *QUICK)
    assert History(Path("data"), "p").own[-1].number == 2


def test_models_that_never_load_are_named_before_any_window_opens(gazelab, monkeypatch):
    monkeypatch.setattr(Labelling, "ready", lambda labelling: None)
    monkeypatch.setattr(conduct, "_LONGEST_START_S", 0.1)
    monkeypatch.setattr(conduct, "_open_display", lambda options: pytest.fail("opened"))
    assert "has not loaded its models" in gazelab("run", "demo", *SIM, fails=True)
    assert not list(Path("data").iterdir())


def test_escape_works_while_a_page_is_being_drawn(gazelab, monkeypatch):
    asked, keys, wait = threading.Event(), [], Stage.wait_for_work
    monkeypatch.setattr(runner.Runner, "_draw", lambda *_: asked.wait(60))
    monkeypatch.setattr(Display, "poll", lambda display: [keys.pop()] if keys else [])
    monkeypatch.setattr(Stage, "wait_for_work", lambda *given: keys.append(ESCAPE) or wait(*given))
    press = Stage.wait_for_press

    def confirming(stage, view, **options):
        if view.name == "quit":
            keys.append(Key("y"))
            asked.set()
        return press(stage, view, **options)

    monkeypatch.setattr(Stage, "wait_for_press", confirming)
    assert "ended early" in gazelab("run", "best-choice", *QUICK)
    assert only_session().pages == 0


@pytest.mark.parametrize(
    ("seen", "advice"),
    [
        ({}, "no_eyes"),
        ({"x_px": 1}, "good"),
        ({"left_place_x": 0.1, "left_place_y": 0.5}, "right"),
        ({"right_place_x": 0.9, "right_place_y": 0.5}, "left"),
        ({"left_place_x": 0.5, "left_place_y": 0.1}, "lower"),
        ({"left_place_x": 0.5, "left_place_y": 0.9}, "higher"),
        ({"x_px": 1, "eye_distance_mm": 400}, "back"),
        ({"x_px": 1, "eye_distance_mm": 1200}, "closer"),
        ({"x_px": 1, "eye_distance_mm": 600}, "good"),
        ({"x_px": 1, "eye_distance_mm": 900}, "good"),  # the rig's own distance
    ],
)
def test_the_advice_on_sitting(seen, advice):
    sample = Sample._make([math.nan] * len(Sample._fields))._replace(**seen)
    assert find_pose([sample] * 5, 900).advice == f"position_{advice}"


@pytest.mark.parametrize("protocol", ["reading", "best-choice", "image-ratings"])
def test_validation_covers_the_stimuli(gazelab, protocol):
    assert "Validation passed" in gazelab("run", protocol, *SIM, "--pages", 2, "--seed", 1)
    session = only_session()
    rows = [row for row in session.events("validation")[-1]["rows"] if row["x_px"]]
    aois = [aoi for page in session.events("page") for aoi in page["aois"]]
    for place, size in (("x_px", "w_px"), ("y_px", "h_px")):
        targets = [row[place] for row in rows]
        assert all(min(targets) <= aoi[place] + aoi[size] / 2 <= max(targets) for aoi in aois)
    views = [view["name"] for view in session.events("view")]
    assert views[:3] == ["welcome", "position", "calibration"]


@pytest.mark.parametrize(("failures", "actions"), [(1, ["retry"]), (2, ["retry", "accept"])])
def test_a_failed_calibration_is_told_and_redone(gazelab, monkeypatch, failures, actions):
    why = ["no eye was seen at point 3"] * failures

    def failing(kind, details):
        failed = {"failed": why.pop()} if kind == "calibration_done" and why else {}
        return Notice(kind, details | failed)

    monkeypatch.setattr(sim, "Notice", failing)
    assert "at point 3" in gazelab("run", "best-choice", *SIM, "--pages", 1, "--seed", 1)
    session = only_session()
    assert [event["action"] for event in session.events("operator")] == [
        *(f"{action}_calibration" for action in actions),
        "accept_validation",
    ]
    assert ("at point 3" in str(session.events("validation")[0]["notes"])) == (failures == 2)


@pytest.mark.parametrize(
    ("protocol", "view", "showing", "left"),
    [
        ('scenario = "reading"', "question", 2, 2),
        ('scenario = "viewing-tasks"\ntasks = ["object_search"]', "answer", 1, 1),
        ('scenario = "viewing-tasks"\ntasks = ["explicit_judgement"]', "point", 1, 1),
    ],
)
def test_questions_that_were_cut_off_stay_marked(
    gazelab, monkeypatch, protocol, view, showing, left
):
    end_at(monkeypatch, view, showing)
    gazelab("run", write_protocol(f"[[block]]\n{protocol}"), *QUICK, "--pages", 2)
    gazelab("resume", "data")
    gazelab("export", "data", "--out", "out")
    assert table("out", "pages")["questions_left"].to_list() == [left, 0]


@pytest.mark.parametrize(
    ("scenario", "font_too"),
    [
        ("best-choice", False),
        ("image-ratings", False),
        pytest.param("best-choice", True, marks=posix_only("replaces a font that is in use")),
    ],
)
def test_a_session_resumes_only_with_the_pictures_that_it_began_with(
    gazelab, monkeypatch, scenario, font_too
):
    make_images("images", {"cat": 60, "dog": 60})
    shutil.copy(default_font(), "font.ttf")
    text = f'font = "font.ttf"\n[images]\nfolder = "images"\n[[block]]\nscenario = "{scenario}"'
    end_at(monkeypatch, "cross", 2)
    gazelab("run", write_protocol(text), *QUICK, "--pages", 2)
    (page,) = only_session().events("page")
    shown = page["aois"][0].get("item") or page["columns"]["stimulus"]
    known = only_session().header["fingerprints"]
    unused = next(name for n in range(60) if (name := f"dog/{n}.png") not in known)
    Image.new("RGB", (40, 30), "red").save(f"images/{unused}")
    swaps = {f"images/{shown}": f"images/{unused}"}
    if font_too:
        swaps["font.ttf"] = default_font(True)
    for name, other in swaps.items():
        original = Path(name).read_bytes()
        shutil.copy(other, name)
        assert name.removeprefix("images/") in gazelab("resume", "data", fails=True)
        Path(name).write_bytes(original)
    assert "finished" in gazelab("resume", "data")


def test_a_session_resumes_only_with_the_passages_that_it_began_with(gazelab, monkeypatch):
    def write(find):
        questions = {"questions": ["Who?"], "options": [list("wxyz")], "answers": ["A"]}
        passage = {"id": "one", "article": "Nobody was at home.", "find": find, **questions}
        Path("texts.json").write_text(json.dumps(passage), encoding="utf-8")

    write("a place")
    end_at(monkeypatch, "cross", 1)
    protocol = write_protocol('[[block]]\nscenario = "reading"\nquestions = 1\nerrors = [0, 0]')
    gazelab("run", protocol, *QUICK, "--passages", "texts.json")
    write("a person")
    assert "the passage 'one'" in gazelab("resume", "data", fails=True)


def test_a_session_with_no_header_left_keeps_its_number(gazelab):
    gazelab("run", "best-choice", *QUICK, "--participant", "Ann B")
    unseal(folder := only_session().path)
    (folder / "session.json").unlink()
    assert History(Path("data"), "Ann B").next_session == 2
    shutil.rmtree(folder / "part-1")
    (folder / "session.json").write_bytes(b"")
    assert History(Path("data"), "Ann B").next_session == 2


def test_the_emulator_is_simulated_and_a_real_tracker_is_connected_to_once(gazelab, monkeypatch):
    connections, connect = [], conduct.LiveGaze
    monkeypatch.setattr(conduct, "LiveGaze", lambda *to: connections.append(to[0]) or connect(*to))
    monkeypatch.setattr(run, "choose_monitor", lambda rig, autopilot: None)
    monkeypatch.setattr(resume, "choose_monitor", lambda rig, autopilot: None)
    banners = []

    def ending(stage, view, **options):
        if view.name == "welcome":
            banners.append(stage.style.banner)
            raise SessionEnded("escape")
        return -math.inf  # so the goodbye is over at once

    monkeypatch.setattr(Stage, "show", ending)
    with Emulator(product="GP3") as real, Emulator() as emulated:
        for name, server in (("a", real), ("b", emulated)):
            gazelab("run", "best-choice", "--participant", name, "--tracker", server.address)
        assert connections.count(real.address) == 1
        for session, other in zip(sessions(), (emulated, real), strict=True):
            refusal = gazelab("resume", session.path, "--tracker", other.address, fails=True)
            assert "would mix real and simulated" in refusal
        gazelab("resume", sessions()[1].path)
        options = ("--participant", "c", "--seconds", 0.1, "--tracker", emulated.address)
        assert "SIMULATED: emulated gaze" in gazelab("record", *options)
    assert banners == [None, *["SIMULATED SESSION: emulated gaze"] * 2]
    stored = [(s.simulated, s.header.get("group"), len(s.parts)) for s in sessions()]
    assert stored == [(False, 0, 1), (True, 0, 2), (True, None, 1)]


def test_each_session_is_backed_up_and_an_absent_drive_is_caught_up_with(gazelab, monkeypatch):
    Path("rig.toml").write_text('backup = "drive"', encoding="utf-8")
    end_at(monkeypatch, "cross", 1)
    out = gazelab("run", "best-choice", *QUICK)
    assert out.index("is not there") < out.index("Session 1") and not Path("drive").exists()
    Path("drive").mkdir()
    assert "Copied 1 session" in gazelab("resume", "data")
    assert "Copied 1 session" in record_real(gazelab, "q")
    copies = [Session(path) for path in session_folders(Path("drive"))]
    assert [(copy.complete, copy.verify()) for copy in copies] == [(True, [])] * 2


def test_a_view_that_is_slow_to_paint_holds_no_other_up():
    begun, other_done = threading.Event(), threading.Event()
    slow = View("slow", lambda: begun.set() or other_done.wait(10))
    with ThreadPoolExecutor(1) as painter:
        overtaken = painter.submit(lambda: slow.picture)
        begun.wait(60)
        View("quit", lambda: Image.new("RGB", (1, 1))).prepare()
        other_done.set()
    assert overtaken.result()
