import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

from classify.features.boisvert import content
from classify.models import forest
from classify.models.files import load_model
from experiment.export.sources import Source
from experiment.research.rating_statistics import tsne_map
from tests.helpers import table

TASKS = {"left": 60, "middle": 200, "right": 340}


@pytest.fixture(autouse=True)
def _small_forests(monkeypatch):
    fit = forest.RandomForest.fit

    def quickly(self, rows, answers):
        self.trees = 12
        return fit(self, rows, answers)

    monkeypatch.setattr(forest.RandomForest, "fit", quickly)


@pytest.fixture
def study():
    """The task sets where gaze goes, and `interest` how many fixations there are."""
    random, pages, fixations, folder = np.random.default_rng(0), [], [], Path("study")
    folder.mkdir()
    for image in range(10):
        Image.fromarray(random.integers(0, 256, (40, 40), np.uint8)).save(folder / f"{image}.png")
    for person, image in np.ndindex(6, 10):
        task, interest = list(TASKS)[person % 3], int(random.integers(2, 12))
        key = {"participant": f"p{person}", "page": image}
        pages.append(
            key
            | {"order": image, "stimulus": image, "picture": f"{image}.png", "condition": task}
            | {"screen_w_px": 400, "screen_h_px": 400}
            | {"interest": interest, "memory": random.normal()}
        )
        points = random.normal((TASKS[task], 200), 12, (interest, 2))
        fixations += [key | {"x_px": x, "y_px": y} for x, y in points]
    pl.DataFrame(pages).write_csv(folder / "pages.csv")
    pl.DataFrame(fixations).write_csv(folder / "fixations.csv")
    return folder


def evaluate(gazelab, study, options):
    usual = "--thesis boisvert --model forest --split p1 --jobs 1 --out out"
    return gazelab("evaluate", study, *usual.split(), *options.split())


def test_tasks_are_compared_together_in_pairs_and_pooled(gazelab, study):
    said = evaluate(gazelab, study, "--label condition --features density,count,pupil")
    assert "pupil is left out: it needs pupil size" in said
    scores, pairs = table("out", "scores"), table("out", "task_pairs")
    assert set(scores["model"]) == {"forest", "lasso", "adaboost"}
    assert scores.filter(features="density")["accuracy"].min() > 0.9
    assert pairs.filter(features="density").select("pages", "accuracy").rows() == [(40, 1)] * 3
    assert pairs.filter(features="count")["accuracy"].max() < 0.75
    assert table("out", "pooled_observers")["pages"].to_list() == [30, 20, 20, 20]
    best = table("out", "oob_importance").filter(features="density").sort("importance")[-1]
    assert 7 < int(best["feature"].item().split("_")[1]) < 19
    assert "as in Table 3.1" in Path("out/index.html").read_text(encoding="utf-8")


def test_one_command_gives_every_rating_and_component(gazelab, study):
    evaluate(gazelab, study, "--label memory --features count")
    found = table("out", "ratings").filter(model="forest")
    assert set(found["rating"]) == {"interest", "memory", "JADE 1", "JADE 2"}
    assert found.filter(rating="interest")["pearson"].item() > 0.95
    assert found.filter(rating="memory")["p"].item() > 0.05
    assert "as in Table 4.4" in Path("out/index.html").read_text(encoding="utf-8")


def test_shuffled_labels_leave_nothing_to_find(gazelab, study):
    evaluate(gazelab, study, "--label interest --features count --shuffle")
    assert table("out", "ratings")["pearson"].max() < 0.35


def test_a_saved_forest_works_ahead_and_needs_no_heavy_library(gazelab, study, monkeypatch):
    train = ["train", study, "--label", "condition", "--model", "forest", "--out", "model.json"]
    assert "needs pupil size" in gazelab(*train, "--features", "Pupil", fails=True)
    gazelab(*train, "--features", "density+hog")
    assert json.loads(Path("model.json").read_bytes())["model"]["forest"]["sets"][1] == "hog"
    model, entry = load_model(Path("model.json")), next(iter(Source(study, False, print).entries()))
    content._textures.clear()
    model.prepare(entry.page.scene)
    monkeypatch.setattr(content, "Texture", None)
    assert model.predict(entry.page, {})[0].prediction == "left"
    code = (
        "import sys, pathlib, classify.models.files as f; f.load_model(pathlib.Path('model.json'));"
        "assert not {'sklearn', 'lightgbm', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-P", "-c", code], check=True)


@pytest.mark.filterwarnings("error:constrained_layout")
def test_analyse_describes_the_tasks_and_the_ratings(gazelab, study):
    gazelab("analyse", study, "--out", "out")
    counts, density = table("out", "fixation_counts"), table("out", "density")
    assert (counts["fixations"] * counts["pages"]).sum() == len(table(study, "fixations"))
    peak = density.filter(task="left").sort("share")[-1]
    assert (peak["row"].item(), peak["column"].item()) in [(14, 4), (14, 5)]
    assert table("out", "jade_weights").columns[1:3] == ["interest", "memory"]
    assert len(table("out", "tsne")) == 60


def test_the_map_finds_planted_clusters():
    group = np.arange(120) % 3
    _, cluster = tsne_map(np.eye(8)[group] * 9 + np.random.default_rng(0).normal(size=(120, 8)))
    assert len(set(cluster)) == len(set(zip(group, cluster, strict=True))) == 3
