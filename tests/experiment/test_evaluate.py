import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from experiment.cli import main
from tests.helpers import posix_only, table, unused_address

QUICK = ["--label", "target", "--split", "participant", "--model", "default,lse,tsk"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Three people's 20 Best Choice pages, as tables without pictures."""
    folder = tmp_path_factory.mktemp("evaluated")
    options = "best-choice --participants 3 --pages 20 --seed 3 --screen 640x400 --data"
    assert main(["simulate", *options.split(), str(folder / "sessions")]) == 0
    assert main(["export", str(folder / "sessions"), "--out", str(folder / "tables")]) == 0
    shutil.rmtree(folder / "tables/pictures")
    return folder / "tables"


def test_the_whole_of_chapter_6(gazelab, study):
    out = gazelab("evaluate", study, "--label", "Target", "--out", "all", "--jobs", 1)
    assert "Simulated gaze" in out and "F1 of all TC+ 0.345" in out
    scores = table("all", "scores")
    assert "Predicting target" in out and set(scores["label"]) == {"target"}
    splits = {"participant", "first-18", "middle-18", "last-18", "learning-curve"}
    assert set(scores["split"]) == splits and set(scores["simulated"]) == {1}
    thesis = scores.filter(split="participant", threshold="0.5")
    assert len(thesis.unique(["model", "features"])) == len(thesis) == 15
    assert (thesis["f1"] > 0.5).all() and (thesis["f1_low"] <= thesis["f1"]).all()
    assert set(scores.filter(split="learning-curve")["training_pages"]) == set(range(3, 20))
    assert set(scores.filter(selection="backward")["pca"]) == {"yes", "no"}
    assert table("all", "rules")["rule"].str.contains("^IF .* THEN TC = ").all()
    page = Path("all/index.html").read_text("utf-8")
    assert all(name in page for name in ("Figure 15", "Figure 17", "Figure 22", "Tables 15 and 16"))
    assert "exists already" in gazelab("evaluate", study, *QUICK, "--out", "all", fails=True)


def test_shuffled_labels_score_at_chance(gazelab, study):
    assert "Shuffled" in gazelab("evaluate", study, *QUICK, "--shuffle", "--out", "a", "--jobs", 1)
    scores = table("a", "scores")
    assert scores["auc"].is_between(0.43, 0.57).all()
    assert (scores["f1"] < scores["trivial_f1"] + 0.03).all()


def test_one_process_and_many_agree(gazelab, study):
    gazelab("evaluate", study, *QUICK, "--out", "one", "--jobs", 1)
    Path("experiment.py").write_text("raise SystemExit('the lab has a file of this name')")
    command = [sys.executable, "-P", "-m", "experiment", "evaluate", study, *QUICK]
    subprocess.run([*command, "--out", "many", "--jobs", "2"], check=True, capture_output=True)
    assert table("many", "scores").equals(table("one", "scores"))


@posix_only("starts a local Dask cluster, which hangs under Wine")
def test_one_process_and_a_cluster_agree(gazelab, study):
    distributed = pytest.importorskip("distributed")
    gazelab("evaluate", study, *QUICK, "--out", "one", "--jobs", 1)
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    ) as cluster:
        gazelab("evaluate", study, *QUICK, "--out", "dask", "--cluster", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 12
    assert table("dask", "scores").equals(table("one", "scores"))


def test_scenarios_are_evaluated_apart_and_results_go_with_the_data(gazelab, simulated_study):
    options = "--label target --split participant --model lse --features aoi --jobs 1"
    gazelab(
        "evaluate", simulated_study / "tables", *options.split(), "--where", "scenario!=first-100"
    )
    (out,) = Path("data/results").iterdir()
    assert set(table(out, "scores")["scenario"]) == {"best-choice", "all-in-page"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label targte", "did you mean 'target'"),
        ("--label target --split frist", "did you mean 'first'"),
        ("--label target --split first-40", "over 40"),
        ("--label target --model smv", "did you mean 'svm'"),
        ("--label target --where day=7", "those chosen have none"),
        ("--label target --where day", "COLUMN=VALUE"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(gazelab, study, options, message):
    assert message in gazelab("evaluate", study, *options.split(), fails=True)
    assert not list(Path().iterdir())


@posix_only("starts a Dask client, which hangs under Wine")
def test_an_absent_cluster_is_named(gazelab, study, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("classify.evaluation.workers._CONNECT_S", 0.2)
    address = unused_address().replace("gazepoint", "tcp")
    assert address in gazelab("evaluate", study, *QUICK, "--cluster", address, fails=True)


@pytest.mark.parametrize("options", ["tsk --selection backward --pca", "nn", "svm", "rvm", "lse"])
def test_each_of_the_five_labels_a_session_live(gazelab, study, options):
    out = gazelab("train", study, "--label", "target", "--out", "m", "--model", *options.split())
    assert "held-out participants" in out
    run = (
        "best-choice --participant P --tracker sim --autopilot --no-calibration --pages 4 --seed 1"
    )
    gazelab("run", *run.split(), "--model", "m", "--screen", "640x400")
    gazelab("export", "data", "--out", "tables")
    gazelab("predict", "m", "tables", "--out", "again.csv")
    live = table("tables", "labels")
    assert live["probability"].equals(table(".", "again.csv")["probability"])
    assert live["model"].str.starts_with(options.split()[0]).all()
    both = live.join(table("tables", "aois"), on=["page", "aoi"])
    assert both.select((pl.col("prediction") == pl.col("target")).mean()).item() > 0.79
