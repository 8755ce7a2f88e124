"""Sessions whose files are missing, cut or altered, with a seal and without."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import tracker
from experiment.cli import main
from experiment.console.catalogue import Catalogue
from experiment.console.follower import Follower
from experiment.session.notes import add_note, flag_page
from experiment.session.stored import Session, session_folders
from tests.helpers import only_session, table, wait_for
from tests.sessions import unseal

SIM = ("--tracker", "sim", "--autopilot", "--no-calibration", "--seed", 1, "--pages")
FORMAT_1 = Path(__file__).parents[1] / "stored" / "format-1.zip"


@pytest.fixture(params=["sealed", "unsealed"])
def session(request, simulated_study):
    source = session_folders(simulated_study / "sessions")[0]
    path = Path(shutil.copytree(source, Path("data", source.name)))
    if request.param == "unsealed":
        unseal(path)
    return path


def halve(path):
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2])


def zero(path, at):
    data = bytearray(path.read_bytes())
    data[at : at + 40] = bytes(40)
    path.write_bytes(data)


def exported(gazelab, *named):
    """The pages, once `verify` and `export` have both named the damage."""
    assert "is damaged" in gazelab("verify", "data", fails=True)
    error = gazelab("export", "data", "--out", "out", fails=True)
    assert all(name in error for name in named)
    assert all(any(name in file for file in table("out", "damage")["file"]) for name in named)
    assert Catalogue(Path("data")).listing()["rows"]
    return table("out", "pages")


def test_a_whole_session_is_said_to_be(gazelab, session):
    out = gazelab("verify", "data")
    assert out.startswith("whole") and ("not sealed" in out) != (session / "seal.jsonl").exists()
    assert "holds no sessions" in gazelab("verify", "nowhere", fails=True)
    assert "part of a session" in gazelab("export", session / "part-1", "--out", "o", fails=True)


def test_halved_samples_cost_only_the_later_pages(gazelab, session, simulated_study):
    halve(session / "part-1/samples.bin")
    pages = exported(gazelab, "samples.bin")
    kept = pages.filter(usable=1)["page"].to_list()
    assert 2 <= len(kept) <= 7 and kept == pages["page"][: len(kept)].to_list()
    assert all("damaged files" in why for why in pages.filter(usable=0)["unusable_because"])
    clean = table(simulated_study / "tables", "pages").filter(participant="sim01")
    assert pages["samples"][: len(kept)].equals(clean["samples"][: len(kept)])
    assert len(table("out", "labels")) == 9 * 24


@pytest.mark.parametrize("command", ["predict session", "train", "report", "analyse"])
def test_every_reader_notices(gazelab, simulated_study, command):
    shutil.copytree(simulated_study / "sessions", "data")
    halve(session_folders(Path("data"))[0] / "part-1/samples.bin")
    options = {"train": "--label target"}
    status = main([*command.split(), "data", "--out", "out", *options.get(command, "").split()])
    assert status == 1 and Path("out").exists()


def test_missing_samples_leave_the_pages_and_their_answers(gazelab, session):
    (session / "part-1/samples.bin").unlink()
    pages = exported(gazelab, "samples.bin")
    assert len(pages) == 9 and set(pages["usable"]) == {0} and len(table("out", "responses"))


@pytest.mark.parametrize("name", ["part-1/recording.json", "session.json"])
@pytest.mark.parametrize("harm", [Path.unlink, halve])
def test_a_lost_header_costs_no_page(gazelab, session, name, harm):
    harm(session / name)
    pages = exported(gazelab, name)
    assert pages.select("participant", "usable").rows() == [("sim01", 1)] * 9
    gazelab("run", "best-choice", "--participant", "sim01", *SIM, 1)
    assert [Session(path).number for path in session_folders(Path("data"))] == [1, 2]


def test_without_its_log_the_pages_keep_their_gaze(gazelab, session):
    (session / "part-1/log.jsonl").unlink()
    pages = exported(gazelab, "log.jsonl")
    assert len(pages) == 9 and set(pages["usable"]) == {0} and pages["samples"].min() > 50


def test_zeros_near_the_logs_end_cost_little_and_stop_no_new_session(gazelab, session):
    zero(session / "part-1/log.jsonl", -200)
    assert set(exported(gazelab, "log.jsonl")["usable"]) == {1}
    (row,) = Catalogue(Path("data")).listing()["rows"]
    assert (row["state"], row["participant"], row["pages"]) == ("damaged", "sim01", 9)
    follower = Follower(session.name, Session(session))
    follower.update()
    assert "log.jsonl" in follower.record()["problem"]
    gazelab("run", "best-choice", "--participant", "sim01", *SIM, 1)


def test_one_changed_number_is_found_and_costs_one_page(gazelab, session):
    stored = Session(session)
    samples, page = stored.parts[0].recording.samples(), stored.course.pages[4]
    middle = (page.onset_s + page.end_s) / 2
    samples["x_px"][samples["t_s"].searchsorted(middle)] = 12.5
    samples.tofile(session / "part-1/samples.bin")
    assert exported(gazelab, "samples.bin").filter(usable=0)["page"].to_list() == [page.name]
    catalogue = Catalogue(Path("data"))
    catalogue.scan()
    catalogue.loss(session.name)
    (row,) = catalogue.listing()["rows"]
    assert (row["state"], row["unusable_pages"]) == ("damaged", 1)


@pytest.mark.parametrize("name", ["part-1/s1p03.png", "model-1.json", "part-1/notices.jsonl"])
def test_other_files_are_missed_too(gazelab, session, name):
    (session / name).unlink()
    pages = exported(gazelab, name)
    assert set(pages["usable"]) == {1}
    assert pages["picture"].null_count() == name.endswith("png")


def test_lost_flags_are_not_forgotten_by_adding_a_note(gazelab, session):
    flag_page(Session(session), "s1p02", True)
    gazelab("verify", "data")
    (session / "notes.jsonl").unlink()
    add_note(Session(session), "later")
    exported(gazelab, "notes.jsonl")


def test_a_missing_run_or_seal_is_noticed(gazelab, simulated_study):
    first, second = session_folders(Path(shutil.copytree(simulated_study / "sessions", "data")))[:2]
    shutil.rmtree(first / "part-1")
    (second / "seal.jsonl").unlink()
    assert set(exported(gazelab, "part-1", "seal.jsonl")["participant"]) == {
        "sim02",
        "sim03",
        "sim04",
    }


def test_a_session_of_the_first_release_is_checked_against_its_log(gazelab):
    shutil.unpack_archive(FORMAT_1, ".")
    assert "checked against its own log" in gazelab("verify", "data")
    log = only_session().parts[0].path / "log.jsonl"
    lines = log.read_bytes().splitlines(keepends=True)
    last_answers = max(n for n, line in enumerate(lines) if b'"c_score"' in line)
    log.write_bytes(b"".join(lines[:last_answers] + lines[last_answers + 1 :]))
    gazelab("export", "data", "--out", "first")
    assert sorted(table("first", "pages")["unusable_because"].drop_nulls()) == [
        "flagged as the wrong task",
        "questions unanswered",
    ]
    halve(log.with_name("samples.bin"))
    assert exported(gazelab, "samples.bin")["damaged"].to_list()[::3] == [0, 1]


def test_a_scripts_recording_is_sealed_with_all_that_the_device_sent(gazelab, emulator):
    with tracker.connect(emulator.address, screen=tracker.Screen(1920, 1080)) as gaze:
        wait_for(lambda: gaze.count > 200)
    assert "not sealed" not in gazelab("verify", "data")
    gazelab("export", "data", "--out", "whole")
    zero(gaze.folder / "device-1.csv", 20_000)
    assert exported(gazelab, "device-1.csv")["usable"].to_list() == [1]
    whole, rest = (
        pl.read_csv(next(Path(out).glob("device_samples/*"))) for out in ("whole", "out")
    )
    assert len(whole) / 2 < len(rest) < len(whole)
    assert rest["CNT"].is_in(whole["CNT"].implode()).all()
    assert rest.join(whole, on=["CNT", "session_ms"], how="anti").is_empty()


def test_empty_tables_have_all_their_columns(simulated_study):
    gaps = table(simulated_study / "tables", "gaps")
    assert gaps.is_empty() and {"session_ms", "duration_ms", "reason", "samples"} < {*gaps.columns}
    assert "session_ms" in table(simulated_study / "tables", "notes").columns


def test_a_hole_that_nothing_reported_is_a_gap(gazelab, simulated_study):
    source = session_folders(simulated_study / "sessions")[0]
    session = Session(Path(shutil.copytree(source, Path("data", source.name))))
    page, log = max(session.course.pages, key=lambda p: p.duration_ms), "part-1/log.jsonl"
    samples = session.parts[0].recording.samples()
    hole = (samples["t_s"] > page.onset_s + 0.3) & (samples["t_s"] < page.end_s)
    events = [event for event in session.parts[0].log if event["kind"] != "page_gaze"]
    samples[~hole].tofile(session.path / "part-1/samples.bin")
    (session.path / log).write_text("".join(json.dumps(event) + "\n" for event in events))
    unseal(session.path)
    gazelab("export", "data", "--out", "out")
    marked = table("out", "pages").filter(pl.col("gap") + 1 - pl.col("usable") > 0)
    assert marked.select("page", "gap", "usable").rows() == [(page.name, 1, 0)]
    assert table("out", "gaps").filter(kind="outage")["page"].to_list() == [page.name]
    assert "Left out 1 of 9 page(s)" in gazelab("predict", "session", "data", "--out", "l.csv")
    follower = Follower("it", only_session())
    follower.update()
    assert [row["name"] for row in follower.record()["pages"] if row["gap"]] == [page.name]
