import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from classify.models.boosted import BoostedTrees
from classify.models.files import dump_model, load_model, starting_model
from classify.online import Labeller
from classify.page import Page
from classify.scores import score, score_fairly
from tracker import GazelabError

BOXES = np.array([(x * 120, y * 120, 100, 100) for y in range(4) for x in range(6)], float)


@pytest.fixture(scope="module")
def model():
    return load_model(starting_model("target"))


def one_pass(random, target_ms, other_ms):
    """Somebody who is nothing like the simulator: every image once, in any order."""
    truth = np.isin(range(24), random.sample(range(24), 5)).astype(float)
    order = random.sample(range(24), 24)
    times = np.array(
        [(target_ms if truth[i] else other_ms) * random.uniform(0.8, 1.2) for i in order]
    )
    rows = np.column_stack([times.cumsum() - times, times, BOXES[order, :2] + 50])
    return Page([str(n) for n in range(24)], BOXES, times.sum(), fixations=rows), {"target": truth}


def f1_by_page(labeller, pages):
    scores = []
    for page, truth in pages:
        scores.append(f1_score(truth["target"], [one.prediction for one in labeller.label(page)]))
        labeller.learn(page, truth)
    return scores


@pytest.mark.parametrize("pace_ms", [120, 250, 600])
def test_the_first_page_is_labelled_well_at_any_pace_without_truth(model, pace_ms):
    random = Random(1)
    pages = [one_pass(random, 3 * pace_ms, pace_ms) for _ in range(10)]
    assert np.mean([f1_by_page(Labeller([model]), [page]) for page in pages]) > 0.85


def test_earlier_truth_adapts_the_model_to_an_odd_participant(model):
    random = Random(1)
    pages = [one_pass(random, 150, 400) for _ in range(30)]
    assert np.mean(f1_by_page(Labeller([model]), pages)[20:]) > 0.8
    assert np.mean(f1_by_page(Labeller([model], use_truth=False), pages)[20:]) < 0.2


def test_no_gaze_gives_the_base_rate(model):
    labels = model.predict(Page(list("abcdefghijklmnopqrstuvwx"), BOXES, 900, np.empty((0, 3))), {})
    assert {(label.prediction, round(label.probability, 3)) for label in labels} == {(0, 0.208)}


def test_a_saved_model_gives_the_same_labels(model):
    Path("copy").write_bytes(dump_model(model))
    page, _ = one_pass(Random(1), 500, 200)
    assert load_model(Path("copy")).predict(page, {}) == model.predict(page, {})


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 99}, "newer gazelab"), ({"model": {}}, "damaged"), ({"kind": "os"}, "damaged")],
)
def test_a_model_file_that_cannot_be_trusted_is_refused(change, message):
    content = json.loads(starting_model("target").read_text())
    Path("model").write_text(json.dumps(content | change))
    with pytest.raises(GazelabError, match=message):
        load_model(Path("model"))


@parametrize_with_checks([BoostedTrees(trees=30)])
def test_the_trees_are_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_scores_agree_with_scikit_learn():
    random = np.random.default_rng(1)
    truth = np.tile([1] * 5 + [0] * 19, 10)
    probability = (random.random(240) + truth * 0.4).round(1)
    scores = score(truth, probability > 0.8, probability)
    assert scores.f1 == pytest.approx(f1_score(truth, probability > 0.8))
    assert scores.auc == pytest.approx(roc_auc_score(truth, probability))
    assert scores.trivial_f1 == pytest.approx(0.345, abs=0.001)


def test_the_giveaway_is_left_out_of_the_second_score():
    scores = score_fairly([1, 1, 0, np.nan], [1, 0, 0, 1], [0.9, 0.1, 0.2, 0.9], [1, 0, 0, 0])
    assert [result.recall for result in scores.values()] == [0.5, 0]
