import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from classify.models.boosted import BoostedTrees
from classify.models.files import dump_model, load_model, starting_model
from classify.models.linear import LinearOdds
from classify.models.target_training import train_targets
from classify.online import Labeller
from classify.page import Page
from classify.scores import score, score_fairly
from classify.study.pages import Entry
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


def choice(random, person, looks_last=0.5):
    """One target, which is looked at a little longer, and often last."""
    order = random.sample(range(24), 10)
    target = order[-1] if random.random() < looks_last else random.choice(order[:-1])
    times = np.array([random.lognormvariate(5.5 + 0.5 * (i == target), 0.4) for i in order])
    rows = np.column_stack([times.cumsum() - times, times, BOXES[order, :2] + 50])
    page = Page([str(n) for n in range(24)], BOXES, times.sum(), fixations=rows)
    truth = {"target": (np.arange(24) == target) * 1.0}
    return Entry({"participant": person}, page, truth, np.zeros(24))


@pytest.fixture(scope="module")
def chooser():
    random = Random(1)
    entries = [choice(random, person) for person in range(8) for _ in range(40)]
    entries[0].truth["target"][:] = 0  # nothing was chosen
    return train_targets(entries)


def test_with_one_target_a_page_the_probabilities_add_up_to_one_and_are_calibrated(chooser):
    random = Random(2)
    entries = [choice(random, "new") for _ in range(400)]
    given = np.array([[one.probability for one in chooser.predict(e.page, {})] for e in entries])
    right = [e.truth["target"][best] for e, best in zip(entries, given.argmax(axis=1), strict=True)]
    assert given.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert np.mean(right) > 0.5
    assert given.max(axis=1).mean() == pytest.approx(np.mean(right), abs=0.06)


def test_earlier_choices_teach_how_much_a_last_look_means(chooser):
    random = Random(3)
    page = choice(random, "new").page
    last = int(np.flatnonzero((BOXES[:, :2] + 50 == page.fixations[-1, 2:]).all(axis=1))[0])
    chances = []
    for habit in (0, 1):
        labeller = Labeller([chooser])
        for entry in (choice(random, "new", habit) for _ in range(20)):
            labeller.learn(entry.page, entry.truth)
        chances.append(labeller.label(page)[last].probability)
    assert chances[1] > 3 * chances[0]


@pytest.mark.parametrize("images", [1, 2, 24])
def test_a_single_look_is_labelled(model, chooser, images):
    looks = np.array([[0, 300, 50, 50.0]])
    page = Page([str(n) for n in range(images)], BOXES[:images], 300, fixations=looks)
    for one in (model, chooser):
        given = [label.probability for label in one.predict(page, {})]
        assert np.isfinite(given).all() and np.argmax(given) == 0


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


@parametrize_with_checks([BoostedTrees(trees=30), LinearOdds()])
def test_the_parts_are_scikit_learn_estimators(estimator, check):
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
