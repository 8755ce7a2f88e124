import json
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from classify.models.files import dump_model, load_model, starting_model

RUN = ["--participant", "P", "--tracker", "sim", "--autopilot", "--no-calibration", "--pages", 1]


def saved(label, outcome=None, **changes):
    model = replace(load_model(starting_model(label)), **changes)
    if outcome:
        model.outcome = replace(model.outcome, **outcome)
    Path("lab.json").write_bytes(dump_model(model))
    return "lab.json"


def search(keys):
    Path("search.toml").write_text(f'[[block]]\nscenario = "best-choice"\n{keys}\n')
    return "search.toml"


@pytest.fixture
def refusal(gazelab):
    def run(protocol, *models):
        options = [word for model in models for word in ("--model", model)]
        error = gazelab("run", protocol, *RUN, *options, fails=True)
        assert "lab.json" in error and not list(Path().glob("data/P*"))
        return error

    return run


def test_a_model_of_another_label_is_refused(refusal):
    assert "give one for target" in refusal("best-choice", saved("condition"))


def test_two_models_for_one_label_are_refused(refusal):
    assert "both predict" in refusal("best-choice", starting_model("target"), saved("target"))


def test_a_model_that_picks_one_target_runs_only_where_there_is_one(gazelab, refusal):
    model = saved("target", one_target=True, about={"targets_per_page": 1})
    assert "one target a page and the pages have 5" in refusal("best-choice", model)
    Path("photos").mkdir()
    for number in range(30):
        Image.new("RGB", (40, 40), (number * 8, 0, 0)).save(f"photos/{number}.png")
    unsorted = search('concept = "bird"\n[images]\nfolder = "photos"')
    assert "an unknown number" in refusal(unsorted, model)
    gazelab("run", search("targets = 1"), *RUN, "--model", model)


def test_the_number_of_targets_may_differ_a_little(gazelab, refusal):
    model = saved("target")
    assert "expects 5 targets a page and the pages have 1" in refusal(search("targets = 1"), model)
    gazelab("run", search("targets = 3"), *RUN, "--model", model)


@pytest.mark.parametrize("classes", [["reading", "seeking"], ["reading", "skimming"], []])
def test_other_conditions_are_refused(refusal, classes):
    assert "the conditions are" in refusal("reading", saved("condition", {"classes": classes}))


@pytest.mark.parametrize("limits", [[0, 1], [0, 100]])
def test_comprehension_on_another_scale_is_refused(refusal, limits):
    assert "score from 0 to 3" in refusal("reading", saved("comprehension", {"limits": limits}))


def test_a_model_of_text_is_refused_on_pictures(refusal, monkeypatch):
    labels = ("target", "condition")
    monkeypatch.setattr("experiment.scenarios.image_search.PlannedSearch.labels", labels)
    assert "only seen text" in refusal("best-choice", saved("condition"))


@pytest.mark.parametrize(
    ("label", "kind"),
    [("target", "default"), ("target", "lse"), ("scenario", "blend"), ("scenario", "le")],
)
def test_a_model_file_records_its_data_features_and_quality(gazelab, simulated_study, label, kind):
    gazelab("train", simulated_study / "tables", "--label", label, "--model", kind, "--out", "m")
    about = json.loads(Path("m").read_text())["about"]
    assert (about["participants"], about["gaze"]) == (4, "simulated")
    assert len(about["features"]) > 10 and about["quality"] and about["held_out"]
