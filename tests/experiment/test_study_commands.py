"""`export`, `train` and `predict`."""

import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest

from classify.models.files import starting_model
from tests.helpers import table
from tracker.emulator import Emulator

MODEL = starting_model("target")


def copy_tables(study, change=lambda name, rows: rows, folder="study"):
    Path(folder).mkdir()
    for name in ("pages", "samples", "aois"):
        change(name, table(study / "tables", name)).write_csv(f"{folder}/{name}.csv")


def predicted(gazelab, *arguments):
    Path("labels.csv").unlink(missing_ok=True)
    gazelab("predict", *arguments, "--out", "labels.csv")
    return table(".", "labels")


def test_every_table_says_simulated_and_every_column_is_explained(simulated_study):
    folder = simulated_study / "tables"
    dictionary = table(folder, "dictionary")
    assert dictionary["meaning"].null_count() == 0
    for name in set(dictionary["table"]):
        rows = table(folder, name)
        assert rows.columns == dictionary.filter(table=name)["column"].to_list()
        assert set(rows["simulated"]) <= {1}
    assert all((folder / path).exists() for path in table(folder, "pages")["picture"])


def test_samples_between_pages_are_there_with_no_page(simulated_study):
    samples = table(simulated_study / "tables", "samples").filter(participant="sim01")
    assert samples["counter"].diff().drop_nulls().unique().to_list() == [1]
    assert 0 < samples["page"].null_count() == samples["t_ms"].null_count() < len(samples)


@pytest.mark.parametrize("study", ["sessions", "tables"])
@pytest.mark.parametrize("model", ["session", MODEL], ids=["session", "file"])
def test_offline_labels_equal_the_live_ones(gazelab, simulated_study, study, model):
    live = table(simulated_study / "tables", "labels")
    assert predicted(gazelab, model, simulated_study / study).equals(live)


def test_tables_exported_again_lose_nothing(gazelab, simulated_study):
    gazelab("events", simulated_study / "tables", "--out", "out", "--method", "ivt")
    assert table("out", "responses").equals(table(simulated_study / "tables", "responses"))
    assert predicted(gazelab, "session", "out").equals(table(simulated_study / "tables", "labels"))


def test_a_second_session_starts_from_what_the_first_taught(gazelab):
    run = "run best-choice --participant p --tracker sim --autopilot --no-calibration --pages 2"
    for _ in range(2):
        gazelab(*run.split())
    gazelab("export", "data", "--out", "out")
    live = table("out", "labels")
    assert predicted(gazelab, MODEL, "out").equals(live)
    assert predicted(gazelab, "session", next(Path("data").glob("p_s2*"))).equals(live[48:])


def test_a_label_uses_neither_its_own_truth_nor_later_pages(gazelab, simulated_study):
    def change(name, rows):
        if name == "aois":
            flipped = pl.when(page="s1p04").then(1 - pl.col("target")).otherwise("target")
            rows = rows.with_columns(target=flipped, giveaway=0).drop("concept", "item")
        return rows.filter(pl.col("page") <= "s1p04")

    copy_tables(simulated_study, change)
    live = table(simulated_study / "tables", "labels").filter(pl.col("page") <= "s1p04")
    assert predicted(gazelab, MODEL, "study").equals(live)


def test_a_study_without_truth_is_labelled_but_not_trained_on(gazelab, simulated_study):
    copy_tables(simulated_study, lambda name, rows: rows.drop("target", strict=False))
    unaided = predicted(gazelab, MODEL, simulated_study / "tables", "--ignore-truth")
    assert predicted(gazelab, MODEL, "study").equals(unaided)
    assert "column target" in gazelab(
        "train", "study", "--label", "target", "--out", "m", fails=True
    )


def test_row_order_does_not_matter(gazelab, simulated_study):
    copy_tables(simulated_study, lambda name, rows: rows.reverse())
    key = ["participant", "page", "aoi"]
    found, live = predicted(gazelab, MODEL, "study"), table(simulated_study / "tables", "labels")
    assert found.sort(key)["probability"].to_list() == pytest.approx(
        live.sort(key)["probability"].to_list(), abs=1e-5
    )


def test_a_trained_model_runs_live(gazelab, simulated_study):
    out = gazelab("train", simulated_study / "sessions", "--label", "target", "--out", "lab.json")
    assert "held-out participants, without the page-ending image" in out
    gazelab("simulate", "best-choice", "--participants", 1, "--pages", 1, "--model", "lab.json")
    gazelab("export", "data", "--out", "out")
    assert set(table("out", "labels")["model"]) == {"boosted (simulated gaze, 4 people)"}


def test_shuffled_truth_scores_at_chance(gazelab, simulated_study):
    def change(name, rows):
        return rows.with_columns(pl.col("^target$").shuffle(1))

    copy_tables(simulated_study, change)
    gazelab("train", "study", "--label", "target", "--out", "model.json")
    quality = json.loads(Path("model.json").read_text())["about"]["quality"]
    assert quality["all images"]["auc"] == pytest.approx(0.5, abs=0.08)


def test_real_people_are_labelled_by_a_model_of_others(gazelab, shared):
    for part, wanted in (("train", True), ("test", False)):
        Path(part).mkdir()
        for path in (shared / "studies" / "snack-grids").iterdir():
            rows = pl.read_csv(path).filter((pl.col("participant") % 3 > 0) == wanted)
            rows.write_csv(f"{part}/{path.name.removesuffix('.gz')}")
    gazelab("train", "train", "--label", "target", "--out", "model.json")
    out = gazelab("predict", "model.json", "test", "--ignore-truth", "--out", "labels.csv")
    assert float(re.search(r"F1 ([\d.]+)", out)[1]) > 0.5
    assert len(table(".", "labels")) == len(table("test", "aois"))


def test_nothing_is_ever_overwritten(gazelab, simulated_study):
    Path("out").mkdir()
    Path("out/labels.csv").write_text("mine")
    sessions = simulated_study / "sessions"
    for command in (
        ("export", sessions, "--out", "out"),
        ("predict", MODEL, sessions, "--out", "out/labels.csv"),
        ("train", sessions, "--label", "target", "--out", "out/labels.csv"),
    ):
        assert "labels.csv exists already" in gazelab(*command, fails=True)
    assert [(path.name, path.read_text()) for path in Path("out").iterdir()] == [
        ("labels.csv", "mine")
    ]


def test_a_damaged_session_is_named_and_the_others_export(gazelab, simulated_study):
    shutil.copytree(simulated_study / "sessions", "data")
    next(Path("data").glob("sim02*/part-1/log.jsonl")).write_text("{broken\n")
    assert "sim02" in gazelab("export", "data", "--out", "out", fails=True)
    usable = table("out", "pages").filter(usable=1)
    assert set(usable["participant"]) == {"sim01", "sim03", "sim04"}
    assert set(table("out", "damage")["participant"]) == {"sim02"}


def test_simulated_sessions_stay_out_of_a_real_study(gazelab, simulated_study):
    shutil.copytree(simulated_study / "sessions", "data")
    with Emulator(rate_hz=150, product="GP3") as real:
        gazelab("record", "--participant", "real", "--tracker", real.address, "--seconds", 0.2)
    assert "Left out 4 simulated" in gazelab("export", "data", "--out", "real")
    assert table("real", "pages")["participant"].to_list() == ["real"]
    gazelab("export", "data", "--out", "all", "--include-simulated")
    assert table("all", "pages")["participant"].n_unique() == 5


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("pages", lambda rows: pl.concat([rows, rows[:1]]), "row 38, column page"),
        ("aois", lambda rows: rows.with_columns(target=2), "row 2, column target"),
        ("aois", lambda rows: rows.with_columns(w_px=None), "row 2, column w_px is empty"),
        ("samples", lambda rows: rows.drop("x_px"), "no column named x_px"),
        ("aois", lambda rows: rows.with_columns(page=pl.col("page") + "x"), "no such participant"),
    ],
)
def test_a_bad_table_is_named(gazelab, simulated_study, name, change, message):
    copy_tables(simulated_study, lambda which, rows: change(rows) if which == name else rows)
    error = gazelab("predict", MODEL, "study", "--out", "labels.csv", fails=True)
    assert f"{name}.csv" in error and message in error
