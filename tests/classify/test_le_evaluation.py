"""Le's comparisons, on made-up readers."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from classify.evaluation.cases import Cases
from classify.evaluation.choices import Choices
from classify.evaluation.comparison import compare
from classify.evaluation.methods import Guesses
from classify.evaluation.pages import plan
from classify.evaluation.pages.bench import Bench
from classify.evaluation.pages.estimators import Fitted
from classify.evaluation.pages.le import plan as le
from classify.evaluation.pages.le.columns import le_columns
from classify.evaluation.pages.le.conditions import WithCondition
from classify.evaluation.pages.le.elimination import eliminate
from classify.evaluation.pages.le.estimators import ESTIMATORS, lightgbm
from classify.evaluation.pages.le.shapley import contributions
from classify.evaluation.pages.le.stages import Work
from classify.evaluation.splits import make_folds
from classify.features.le import fit_bin_edges, le_features, le_histograms, le_sequences
from tests.classify.test_page_model import relabel, study


def cases_of(label, people=3, pages=12):
    entries = study(1, people, pages)
    entries = relabel(entries, day=[int(e.row["page"]) * 3 // pages for e in entries])
    return Cases.of(entries, label, le_features)


def guesses(cases, fold):
    """Of every method of the thesis, with few trees."""
    few = {
        name: type(kind)(
            *(make and (lambda m=make, **more: m(n_estimators=5, **more)) for make in kind)
        )
        for name, kind in ESTIMATORS.items()
        if name in ("et", "rf", "lgbm", "gb")
    }
    bench = Bench(cases, ESTIMATORS | few, le.FEATURE_SETS, [])
    jobs = le.whole(bench, [fold], Choices(splits=[fold.split], trials=2))
    found = [result for method, folds in jobs for _, result in method.run(folds)]
    return {tuple(r.tags.values()): r.predictions.tolist() for r in found if isinstance(r, Guesses)}


@pytest.mark.parametrize(
    ("label", "split", "among"),
    [
        ("condition", "participant", ("lgbm", "le", "tuned")),
        ("comprehension", "subject-dependent", ("et", "le", "others' rfe")),
        ("comprehension", "days", ("rf", "le-norm", "tuned prediction", "tuned")),
    ],
)
def test_no_guess_depends_on_a_tested_answer_or_condition(label, split, among):
    cases = cases_of(label)
    fold = make_folds(cases, split)[-1]
    answers, entries = list(cases.answers), list(cases.entries)
    for page in fold.test:
        answers[page] = (answers[page] + 1) % 3
        other = "reading" if entries[page].row["condition"] == "skimming" else "skimming"
        entries[page] = relabel([entries[page]], condition=[other])[0]
    before = guesses(cases, fold)
    after = guesses(replace(cases, answers=answers, entries=entries), fold)
    changed = {tags[-1] for tags in before if before[tags] != after[tags]}
    assert among in before and changed == ({"true"} if label == "comprehension" else set())


@pytest.mark.parametrize(
    ("label", "measure", "chance"),
    [("condition", "balanced_accuracy", 1 / 3), ("comprehension", "spearman", 0)],
)
def test_every_estimator_learns_and_is_at_chance_on_shuffled_labels(label, measure, chance):
    cases = cases_of(label, people=2, pages=60)
    choices = Choices(["participant"], list(ESTIMATORS), ["le-stats"])
    real, *shuffled = (
        compare(one, plan.plan(one, choices, []))["scores"]
        for one in (cases, *map(cases.shuffled, range(3)))
    )
    assert len(real) >= 8 and real[measure].min() > chance + 0.3
    assert abs(pl.concat(shuffled)[measure].mean() - chance) < 0.12


def test_bins_are_fitted_to_the_training_pages():
    pages = [entry.page for entry in study(2, 1, 9)]
    train, test = np.array([7, 0, 3]), np.array([5, 1])
    names, _, rows = le_columns(pages).rows(train, test)
    edges = fit_bin_edges([pages[at] for at in train])
    wanted = le_features(pages[1]) | le_histograms(pages[1], edges)
    assert rows[1] == pytest.approx([wanted[name] for name in names], nan_ok=True)
    values = le_sequences(pages[1])["dist"]
    counts = np.histogram(values, edges["dist"])[0]
    assert [wanted[f"dist_bin_{n}"] for n in range(1, 17)] == pytest.approx(counts / len(values))


def test_chapter_6_has_no_raw_counts_or_durations():
    pages, one = [entry.page for entry in study(2, 1, 3)], np.arange(3)
    names = set(le.FEATURE_SETS["le-norm"].columns(pages).rows(one, one)[0])
    assert {"nfx_norm", "fxdur_norm_bin_1", "scdir_std", "regr_rate"} < names
    assert not {"nfx", "nregr", "fxdur_mean", "scdur_bin_1"} & names


def noise(pages=90):
    rows = np.random.default_rng(0).normal(size=(pages, 40))
    names, people = [f"f{at}" for at in range(40)], np.arange(pages) % 6
    return Work(names, rows, rows[:5], rows[:, 7] - rows[:, 31], people, False, {})


def test_elimination_keeps_what_matters_and_inner_folds_keep_people_apart():
    work = noise()
    kept = eliminate(work, None).names
    assert {"f7", "f31"} < set(kept) and len(kept) <= 20
    assert all(not {*work.person[a]} & {*work.person[b]} for a, b in work.inner_folds())


def test_the_predicted_condition_of_a_training_page_is_out_of_fold():
    codes = np.random.default_rng(1).integers(0, 2, 95).astype(float)
    fold = replace(make_folds(cases_of("condition", 2, 3), "general")[0], train=np.arange(90))
    added = WithCondition("ab", codes, ESTIMATORS["et"].classifier)(noise(), fold)
    assert 0.3 < (added.trained[:, -1] == codes[:90]).mean() < 0.7  # fitted on itself, it is 1


def test_shap_values_add_up_to_each_class_of_the_output():
    work = noise()
    answers = np.digitize(work.answers, [-1, 1])
    model = lightgbm(True, n_estimators=5).fit(work.trained, answers)
    values = contributions(Fitted(model, work.names, work.trained, answers, work.tested))
    rest = model.predict(work.tested, raw_score=True) - values.sum(axis=2)
    assert values.shape == (5, 3, 40) and np.ptp(rest, axis=0).max() < 1e-9


def test_a_person_with_two_pages_costs_nobody_else_their_scores():
    entries = study(3, 2, 12)[:14]
    cases = Cases.of(entries, "comprehension", le_features)
    tables = compare(cases, plan.plan(cases, Choices(["sd"], ["knn"]), []))
    assert tables["scores"]["pages"].to_list() == [12]
    assert len(tables["skipped"].filter(pl.col("participant") == "p1")) == 2
