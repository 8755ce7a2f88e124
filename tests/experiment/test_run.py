"""Whole sessions, without a window."""

import math
import shutil
import socket
from pathlib import Path

import polars as pl
import pytest

from experiment.commands import setup
from tests.helpers import make_images, only_session, table, unused_address, write_protocol
from tracker.devices import gazepoint
from tracker.eye import Eye

SIM = ("--participant", "p", "--tracker", "sim", "--autopilot", "--seed", 1)
QUICK = (*SIM, "--no-calibration")
BLOCK = '[[block]]\nscenario = "best-choice"\npages = 2\n'
OWN_IMAGES = '[images]\nfolder = "images"\n' + BLOCK


def export(gazelab):
    gazelab("export", "data", "--out", "out")
    return table("out", "pages")


def test_the_demo_needs_nothing_and_says_where_the_results_are(gazelab):
    out = gazelab("demo")
    assert "SIMULATED" in out and "without the page-ending image: precision" in out
    assert str(only_session().path.resolve()) in out.splitlines()[-1]


def test_best_choice(gazelab):
    gazelab("run", "best-choice", *SIM)
    pages = export(gazelab)
    assert pages["practice"].to_list() == [1] + [0] * 30
    assert pages["duration_ms"].min() > 1500 and pages["drift_deg"].max() < 2
    responses, aois = table("out", "responses"), table("out", "aois")
    clicks = responses.filter(item="choice")
    assert clicks["value"].cast(str).to_list() == aois.filter(giveaway=1)["aoi"].to_list()
    assert clicks["rt_ms"].to_list() == pages["duration_ms"].to_list()
    assert len(responses.filter(pl.col("page").is_null())) == 12
    assert (aois["showing"] == aois.select(pl.col("item").cum_count().over("item"))["item"]).all()
    assert len(table("out", "labels")) == 31 * 24


def test_first_100_ends_on_the_page_with_the_hundredth_target(gazelab):
    gazelab("run", "first-100", *QUICK)
    seen = export(gazelab).filter(practice=0)["targets_seen"]
    assert seen[:-1].sum() < 100 <= seen.sum()


def test_all_in_page_ends_when_every_target_was_seen_and_one_twice(gazelab):
    gazelab("run", "all-in-page", *QUICK, "--pages", 5)
    pages = export(gazelab)
    images = table("out", "aois").join(table("out", "features"), on=["page", "aoi"])
    visits = table("out", "visits")
    assert pages["ended_by"].to_list() == ["unlocked"] * 5
    for page in pages.iter_rows(named=True):
        targets = images.filter(page=page["page"], target=1)
        assert targets["iVn"].min() >= 1
        assert targets.filter(aoi=str(page["twice_aoi"]))["iVn"].item() >= 2
        last = visits.filter(page=page["page"]).row(-1, named=True)
        assert targets.filter(giveaway=1)["aoi"].item() == last["aoi"]
    assert (table("out", "responses").filter(item="next")["rt_ms"] > pages["duration_ms"]).all()


def test_a_blind_tracker_traps_nobody_and_never_validates_at_zero(gazelab, monkeypatch):
    step = Eye.step
    monkeypatch.setattr(Eye, "step", lambda eye: type(reading := step(eye))(*reading[:2]))
    out = gazelab("run", "all-in-page", *SIM, "--pages", 1)
    assert out.count("Validation failed (no gaze at 12 of 12 targets") == 2
    assert export(gazelab)["ended_by"].to_list() == ["timeout"]
    assert table("out", "calibrations")["accuracy_deg"].is_null().all()


def test_one_eye_gives_a_one_eyed_validation(gazelab, monkeypatch):
    step = Eye.step
    monkeypatch.setattr(Eye, "step", lambda eye: step(eye)._replace(left_x=math.nan))
    assert "Validation passed" in gazelab("run", "best-choice", *SIM, "--pages", 1)
    export(gazelab)
    overall = table("out", "calibrations").filter(pl.col("x_px").is_null())
    assert overall.filter(pl.col("accuracy_deg").is_null())["eye"].to_list() == ["left"]


def test_a_known_offset_is_measured(gazelab):
    Path("rig.toml").write_text(
        'tracker = "sim://offset_deg=1"\nwidth_mm = 320\nheight_mm = 200\ndistance_mm = 600'
    )
    gazelab("run", "best-choice", "--participant", "p", "--autopilot", "--pages", 1, "--seed", 1)
    assert export(gazelab)["distance_mm"].item() == 600
    rows = table("out", "calibrations").filter(eye="both", validation=1)
    assert rows["accuracy_deg"][0] == pytest.approx(1, abs=0.1)
    assert len(rows) == 13 and rows["valid_samples"].min() > 20
    assert set(rows["geometry"]) == {"measured"}
    assert list(Path("out/pictures").rglob("*validation-1.png"))


def test_a_break_is_followed_by_a_validation(gazelab):
    gazelab("run", write_protocol(BLOCK + "break_every = 1\n" + BLOCK), *SIM)
    kinds = [e["kind"] for e in only_session().parts[0].log]
    kept = [kind for kind in kinds if kind in ("calibration", "validation", "pause")]
    assert kept == ["calibration", "validation", "pause", "validation", "pause", "validation"]


def test_an_id_used_again_runs_on(gazelab):
    for _ in range(2):
        gazelab("run", "best-choice", *QUICK, "--pages", 2, "--participant", '../=看 "007",')
    pages = export(gazelab)
    assert set(pages["participant"]) == {'../=看 "007",'}
    assert pages["order"].to_list() == [1, 2, 3, 4] and pages["page"].n_unique() == 4
    assert pages["session"].to_list() == [1, 1, 2, 2]


def test_an_id_used_again_is_asked_about_where_someone_can_answer(gazelab, monkeypatch):
    gazelab("run", "best-choice", *QUICK, "--pages", 1)
    monkeypatch.setattr(setup, "agrees", lambda question: False)
    arguments = ("record", "--participant", "p", "--tracker", "sim", "--seconds", 1)
    assert "choose another ID" in gazelab(*arguments, fails=True)


def test_participants_take_the_groups_in_turn(gazelab):
    for name in "abca":
        gazelab(
            "run",
            "best-choice",
            *QUICK[2:5],
            "--no-calibration",
            "--pages",
            1,
            "--participant",
            name,
        )
    assert export(gazelab)["concept"].to_list() == ["bird", "bird", "building", "clothing"]


def test_a_seed_gives_the_same_study_in_one_process_or_several(gazelab, monkeypatch):
    for cores in (1, 2):
        monkeypatch.setattr("os.cpu_count", lambda cores=cores: cores)
        options = ("--participants", 6, "--pages", 1, "--seed", 4, "--data", f"data{cores}")
        assert "(6 of 6)" in gazelab("simulate", "best-choice", *options)
        gazelab("export", f"data{cores}", "--out", f"out{cores}")
    assert all(table("out1", name).equals(table("out2", name)) for name in ("samples", "labels"))
    assert "six topics" in gazelab("simulate", "rcir-v1", "--participants", 6, fails=True)


def test_images_of_unknown_concepts_are_labelled_too(gazelab):
    make_images("images", {".": 12})
    settings = 'concept = "lion"\ncolumns = 4\nrows = 2\n'
    out = gazelab("run", write_protocol(OWN_IMAGES + settings), *QUICK)
    export(gazelab)
    assert "precision" not in out and table("out", "aois")["target"].is_null().all()
    assert len(table("out", "labels")) == 3 * 8


def test_a_rehearsal_over_tcp_validates_and_finds_the_targets(gazelab, emulator, monkeypatch):
    emulator.point_s = 0.05
    monkeypatch.setattr("experiment.session.calibration._MEASURE_S", 0.3)
    monkeypatch.setattr(gazepoint, "DEFAULT_PORT", emulator.port)  # found without being named
    protocol = write_protocol("questionnaire = false\n" + BLOCK)
    options = ("--autopilot", "--pages", 3, "--seed", 0, "--screen", "1920x1080")
    assert "Validation passed" in gazelab("run", protocol, "--participant", "p", *options)
    assert {event["failed"] for event in only_session().events("calibration")} == {None}
    pages = export(gazelab)
    assert pages["tracker"].to_list() == ["gazepoint"] * 3 and pages["samples"].min() > 100
    images = table("out", "labels").join(table("out", "aois"), on=["page", "aoi"])
    chosen = dict(images.group_by("target").agg(pl.col("prediction").mean()).iter_rows())
    assert chosen[1] > chosen[0] + 0.3
    gazelab("predict", "session", "data", "--out", "again.csv")
    assert table(".", "again").equals(table("out", "labels"))


def test_the_simulator_is_offered_but_never_slipped_in(gazelab, monkeypatch):
    record = ("record", "--participant", "p", "--seconds", 0.1)
    assert "--tracker sim" in gazelab(*record, fails=True)
    monkeypatch.setattr(setup, "agrees", lambda question: True)
    address = unused_address()
    assert address in gazelab("run", "demo", *SIM, "--tracker", address, fails=True)
    assert not list(Path("data").iterdir())
    assert "SIMULATED" in gazelab(*record)


def test_a_server_that_is_no_tracker_is_an_error(gazelab, monkeypatch):
    monkeypatch.setattr("tracker.Gaze.wait_for_samples.__defaults__", (0.3, None))
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"gazepoint://127.0.0.1:{server.getsockname()[1]}"
        assert "sends no gaze" in gazelab("run", "demo", *SIM, "--tracker", address, fails=True)
    assert not list(Path("data").iterdir())


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ({"cat": 4, "dog": 30}, "needs 5 of 'cat' and there are 4; add images"),
        ({"cat": 9, "dog": 18}, "needs 19 besides 'cat' and there are 18"),
        ({"cat": 30, "dog": 30, ".": 1}, "0.png is in no concept's folder"),
        ({".": 30}, "no folder for each concept"),
        ({}, "does not exist"),
    ],
)
def test_unusable_images_stop_the_session_before_it_starts(gazelab, counts, message):
    make_images("images", counts)
    assert message in gazelab("run", write_protocol(OWN_IMAGES), *QUICK, "--seed", 0, fails=True)
    assert not Path("data").exists()


@pytest.mark.parametrize("keep_bytes", [0, 60])
def test_an_unreadable_image_is_named_even_if_no_page_would_show_it(gazelab, keep_bytes):
    make_images("images", {"cat": 30, "dog": 30})
    Path("images/dog/zz.png").write_bytes(Path("images/dog/1.png").read_bytes()[:keep_bytes])
    assert "zz.png cannot be read" in gazelab("run", write_protocol(OWN_IMAGES), *QUICK, fails=True)
    assert not Path("data").exists()


def test_an_unusable_data_folder(gazelab, monkeypatch):
    Path("file").touch()
    assert "cannot be written to" in gazelab("run", "demo", *SIM, "--data", "file/x", fails=True)
    usage = shutil.disk_usage(".")._replace(free=2_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    assert "has 2 MB free" in gazelab("run", "demo", *SIM, fails=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["best-choise"], "did you mean 'best-choice'"),
        (["demo", "--screen", "big"], "--screen"),
        (["demo", "--pages", "0"], "--pages"),
        (["demo", "--participant", " "], "--participant"),
        (["demo", "--model", "none.json"], "none.json"),
    ],
)
def test_a_mistaken_command_gets_one_sentence(gazelab, arguments, message):
    assert message in gazelab("run", *SIM, *arguments, fails=True)
