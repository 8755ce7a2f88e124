import json
import re

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from classify.models.thesis.arms import CLASSIFIERS, Arm, Recipe, select
from classify.models.thesis.tsk import subtractive_centres
from classify.models.thesis.vectors import Rows


def ring(count, seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(count, 2))
    return rows * (300, 0.01) + 50, (np.hypot(*rows.T) < 1).astype(int)


def rows_of(values, answers, factors=None):
    count = len(values)
    factors = np.full((count, 3), np.nan) if factors is None else factors
    return Rows(values, np.arange(count), np.arange(count) // 24, answers.astype(float), factors)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_passes_the_estimator_checks_and_is_saved_as_json(name):
    check_estimator(CLASSIFIERS[name](), on_skip=None)
    fitted, rows = CLASSIFIERS[name]().fit(*ring(200, 0)), ring(50, 1)[0]
    again = CLASSIFIERS[name].from_json(json.loads(json.dumps(fitted.to_json())))
    assert np.array_equal(again.predict_proba(rows), fitted.predict_proba(rows))


@pytest.mark.parametrize("name", ["tsk", "nn", "svm", "rvm"])
def test_learns_a_boundary_that_no_line_can(name):
    assert CLASSIFIERS[name]().fit(*ring(500, 0)).score(*ring(500, 1)) > 0.85
    assert CLASSIFIERS["lse"]().fit(*ring(500, 0)).score(*ring(500, 1)) < 0.7


def test_the_svm_is_scikit_learns_and_the_rvm_is_sparser():
    rows, answers = ring(300, 0)
    scaled = StandardScaler().fit_transform(rows)
    svm, rvm = (CLASSIFIERS[name]().fit(rows, answers) for name in ("svm", "rvm"))
    theirs = SVC(class_weight="balanced").fit(scaled, answers).decision_function(scaled)
    assert svm.decision_function(rows) == pytest.approx(2 * theirs, abs=1e-6)
    assert 0 < len(rvm.vectors_) < len(svm.vectors_) / 4


def test_subtractive_clustering_finds_each_cluster_once_densest_first():
    random, true = np.random.default_rng(0), np.array([(0.1, 0.1), (0.9, 0.2), (0.5, 0.9)])
    points = np.repeat(true, (90, 60, 40), axis=0) + random.normal(0, 0.03, (190, 2))
    assert points[subtractive_centres(points, 0.3, most=10)] == pytest.approx(true, abs=0.03)


def test_the_rules_as_printed_give_the_systems_own_output():
    rows, answers = ring(300, 0)
    rows = (rows - 50) * (1, 500)
    system = CLASSIFIERS["tsk"]().fit(rows, answers)
    firing, outputs = [], []
    for rule in system.rules(["a", "b"]):
        a, sd_a, b, sd_b, *line = map(
            float,
            re.findall(r"(?<!\+)[-+]?\d[\d.e+-]*|(?<=\+-)[\d.e+]+", rule.replace("(+-", "( ")),
        )
        firing.append(np.exp(-0.5 * (((rows - (a, b)) / (sd_a, sd_b)) ** 2).sum(axis=1)))
        outputs.append(line[0] + rows @ line[1:])
    by_hand = np.average(outputs, axis=0, weights=firing)
    assert by_hand == pytest.approx(system.decision_function(rows) / 4 + 0.5, abs=0.05)


def test_selection_keeps_what_tells_and_drops_what_distracts():
    random = np.random.default_rng(0)
    answers, factors = random.random(960) < 0.3, random.normal(size=(960, 3))
    values = factors[:, :1] + random.normal(size=(960, 14))
    values[:, [2, 5]] = 1.5 * answers[:, None] + random.normal(size=(960, 2))
    rows = rows_of(values, answers, factors)
    assert select(rows, Recipe("lse", "score")).kept.tolist() == [2, 5]
    backward = select(rows, Recipe("lse", "backward"))
    assert {2, 5} <= set(backward.kept) and len(backward.kept) < 14
    assert sorted(np.nan_to_num(backward.steps, nan=14)[[2, 5]]) == [13, 14]


def test_pca_keeps_98_percent_whatever_the_units():
    random = np.random.default_rng(0)
    sources = random.normal(size=(500, 3))
    values = np.repeat(sources, (5, 5, 4), axis=1) + random.normal(0, 0.05, (500, 14))
    rows = rows_of(values * 10.0 ** np.arange(-7, 7), sources[:, 0] > 0)
    arm = Arm.fit("aoi", rows, Recipe("lse", pca=True), np.arange(14))
    assert arm.components.shape == (14, 3)
    assert ((arm.scores(rows) > 0.5) == rows.answers).mean() > 0.95
