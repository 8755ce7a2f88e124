import gzip
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pymovements
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiment.export.bids.dataset import subject_labels
from tests.helpers import table
from tests.sessions import edit_header


def problems(folder):
    """The validator's errors, and its warnings other than for what only an author can add."""
    command = shutil.which("bids-validator-deno", path=Path(sys.executable).parent)
    if not command:
        pytest.skip("needs bids-validator-deno")
    run = subprocess.run([command, folder, "--format", "json"], capture_output=True, check=False)
    expected = re.compile("_RECOMMENDED$|AUTHORS$")
    issues = json.loads(run.stdout)["issues"]["issues"]
    return [one for one in issues if one["severity"] == "error" or not expected.search(one["code"])]


def sidecar(path):
    return json.loads(path.with_name(path.name.partition(".")[0] + ".json").read_text("utf-8"))


def test_sessions_are_valid_and_hold_the_same_gaze(gazelab, simulated_study, emulator):
    shutil.copytree(simulated_study / "sessions", "data")
    Path("rig.toml").write_text("width_mm = 500\nheight_mm = 300\ndistance_mm = 600\n")
    for who in ("twin", "=sim\t01"):
        gazelab("record", "--participant", who, "--tracker", emulator.address, "--seconds", 0.3)
    edit_header(next(Path("data").glob("twin_*")), participant="SIM01")  # as format 1 allowed
    gazelab("export", "data", "--out", "out", "--format", "bids", "--include-simulated")
    assert problems("out") == []

    people = pd.read_csv("out/participants.tsv", sep="\t")
    subject = dict(zip(map(json.loads, people["source_id"]), people["participant_id"], strict=True))
    assert len({name.lower() for name in subject.values()}) == 6
    screen = sidecar(next(Path("out", subject["SIM01"]).rglob("*_events.tsv")))
    assert screen["StimulusPresentation"]["ScreenDistance"] == 0.6
    assert screen["StimulusPresentation"]["ScreenSize"] == [0.5, 0.3]
    for path in Path("out").rglob("*_physio.tsv.gz"):
        about = sidecar(path)
        assert about["SampleCoordinateSystem"] == "gaze-on-screen"
        assert re.search("_recording-eye[123]_", path.name)
        assert about["Columns"][:3] == ["timestamp", "x_coordinate", "y_coordinate"]
        assert about["x_coordinate"]["Units"] == about["y_coordinate"]["Units"] == "pixel"
        assert path.read_bytes()[3:8] == bytes(5)  # no name and no time in the header
        assert gzip.decompress(path.read_bytes())[:1].isdigit()

    folder = Path("out", subject["sim02"])
    ours = {
        name: table(simulated_study / "tables", name).filter(participant="sim02")
        for name in ("samples", "pages", "fixations")
    }
    for eye, column in ((1, "x_px"), (2, "left_x_px"), (3, "right_x_px")):
        path = next(folder.rglob(f"*eye{eye}_physio.tsv.gz"))
        options = {"separator": "\t", "has_header": False, "null_values": "n/a"}
        gaze = pymovements.gaze.from_csv(
            path,
            time_column="timestamp",
            time_unit="ms",
            pixel_columns=["x_coordinate", "y_coordinate"],
            read_csv_kwargs=options | {"new_columns": sidecar(path)["Columns"]},
        )
        assert gaze.samples["pixel"].list.first().to_list() == ours["samples"][column].to_list()
    rate_hz = 1000 / ours["samples"]["session_ms"].diff().mean()
    assert sidecar(path)["SamplingFrequency"] == pytest.approx(rate_hz, rel=0.001)
    events = pd.read_csv(next(folder.rglob("*_events.tsv")), sep="\t").query("trial_type == 'page'")
    assert list(events["onset"] * 1000) == pytest.approx(ours["pages"]["session_ms"].to_list())
    path = next(folder.rglob("*physioevents.tsv.gz"))
    moves = pd.read_csv(path, sep="\t", names=sidecar(path)["Columns"])
    durations_ms = moves.query("trial_type == 'fixation'")["duration"] * 1000
    assert list(durations_ms) == pytest.approx(ours["fixations"]["duration_ms"].to_list())


def test_bare_tables_are_laid_end_to_end(gazelab, simulated_study):
    Path("study").mkdir()
    tables, key = simulated_study / "tables", ["participant", "page"]
    pages = table(tables, "pages").filter(participant="sim01").select(key)
    pages.with_columns(duration=pl.lit("long"), said=pl.lit("=1+1")).write_csv("study/pages.csv")
    samples = table(tables, "samples").filter(participant="sim01").drop_nulls("page")
    samples.select(*key, "t_ms", "x_px", "y_px").write_csv("study/samples.csv")
    gazelab("export", "study", "--out", "out", "--format", "bids")
    assert problems("out") == []
    (path,) = Path("out").rglob("*_physio.tsv.gz")
    times = pd.read_csv(path, sep="\t", header=None)[0]
    assert len(times) == len(samples) and times.is_monotonic_increasing and times.is_unique
    assert sidecar(path)["SampleCoordinateSystem"] == "custom"  # no screen size is made up
    assert "end to end" in sidecar(path)["TaskDescription"]
    assert set(pd.read_csv(next(Path("out").rglob("*_events.tsv")), sep="\t")["said"]) == {"'=1+1"}


def test_a_study_without_samples_is_refused(gazelab, simulated_study):
    Path("study").mkdir()
    for name in ("pages.csv", "fixations.csv"):
        shutil.copy(simulated_study / "tables" / name, "study")
    assert "no samples" in gazelab("export", "study", "--out", "o", "--format", "bids", fails=True)


@given(st.sets(st.text("aAx2_ é李", min_size=1, max_size=4), max_size=30))
def test_labels_are_legal_and_never_collide(ids):
    labels = subject_labels(ids)
    assert all(re.fullmatch("[A-Za-z0-9]+", labels[who]) for who in ids)
    assert len({label.lower() for label in labels.values()}) == len(ids)


def test_a_legal_id_keeps_its_label():
    assert subject_labels(["p_1", "p1", "p1x2"]) == {"p1": "p1", "p1x2": "p1x2", "p_1": "p1x3"}
