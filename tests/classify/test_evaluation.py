from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr
from sklearn import metrics

from classify.evaluation import image_plan
from classify.evaluation.cases import Cases
from classify.evaluation.choices import Choices
from classify.evaluation.methods import Guesses
from classify.evaluation.splits import make_folds
from classify.evaluation.tallies import ClassTally, ImageTally, NumberTally, Scored
from classify.page import Page
from classify.study.pages import Entry, entries
from classify.study.tables import read_study
from tracker import GazelabError


def cases_of(people, pages):
    page = Page([], np.empty((0, 4)), 1000)
    rows = [
        {"participant": f"p{person}", "page": str(number), "y": number % 2}
        | {"stimulus": f"s{number}", "topic": number % 6, "day": number // 2 + 1}
        for person in range(people)
        for number in range(pages)
    ]
    return Cases.of([Entry(row, page, row, np.empty(0)) for row in rows], "Y", id)


@pytest.mark.parametrize(
    ("name", "trained"),
    [
        ("first", range(18)),
        ("Middle 18", range(6, 24)),
        ("LAST_18", range(12, 30)),
        ("first-5", range(5)),
    ],
)
def test_own_pages_are_split_as_in_the_thesis(name, trained):
    folds = make_folds(cases_of(3, 30), name)
    assert len(folds) == 3 and list(folds[1].train - 30) == list(trained)
    assert sorted([*folds[1].train, *folds[1].test]) == list(range(30, 60))
    assert sorted(folds[1].others) == [*range(30), *range(60, 90)]


def test_the_learning_curve_runs_from_3_to_28():
    sizes = [len(fold.train) for fold in make_folds(cases_of(1, 30), "learning-curve")]
    assert sizes == list(range(3, 29))


@pytest.mark.parametrize(
    ("name", "people", "count"), [("participant", 16, 16), ("participant", 30, 5), ("loo", 30, 30)]
)
def test_no_participant_is_on_both_sides(name, people, count):
    cases = cases_of(people, 4)
    folds = make_folds(cases, name)
    assert len(folds) == count
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(people * 4))
    assert not any(set(cases.person[fold.train]) & set(cases.person[fold.test]) for fold in folds)


def test_a_split_that_cannot_be_made_says_why():
    for name, why in (("first", "over 18"), ("participant", "two part"), ("frist", "'first'")):
        with pytest.raises(GazelabError, match=why):
            make_folds(cases_of(1, 10), name)


def tallied(tally, person, answers, predictions, probabilities):
    for half in np.array_split(np.arange(len(person)), 2):
        columns = person, answers, predictions, probabilities, 0 * answers
        tally.add(Scored._make(column[half] for column in columns))
    return tally.overall()


def test_the_measures_are_scikit_learns_and_scipys():
    random = np.random.default_rng(0)
    person, truth = np.repeat(np.arange(8), 50), random.integers(0, 3, 400).astype(float)
    noisy = truth + random.normal(size=400)
    yes, guess, chance = 1.0 * (truth == 2), 1.0 * (noisy > 1.5), 1 / (1 + np.exp(-noisy))
    images = tallied(ImageTally(), person, yes, guess, chance)
    assert [images[name] for name in ("precision", "recall", "f1")] == pytest.approx(
        metrics.precision_recall_fscore_support(yes, guess, average="binary")[:3]
    )
    assert images["trivial_f1"] == pytest.approx(metrics.f1_score(yes, 1 + 0 * yes))
    aucs = [metrics.roc_auc_score(yes[person == p], chance[person == p]) for p in range(8)]
    assert images["auc"] == pytest.approx(np.mean(aucs))
    named = noisy.round().clip(0, 2)
    classes = tallied(ClassTally(3), person, truth, named, named)
    assert classes["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(truth, named)
    )
    numbers = tallied(NumberTally(), person, truth, noisy, noisy)
    assert numbers["spearman"] == pytest.approx(spearmanr(truth, noisy)[0])
    assert numbers["pearson"] == pytest.approx(pearsonr(truth, noisy)[0])
    assert numbers["mean_error"] == pytest.approx(metrics.mean_absolute_error(truth, noisy))


def test_intervals_are_over_participants_and_not_over_pages():
    person, truth = np.repeat(np.arange(6), 1000), np.tile([0.0, 1], 3000)
    guess = np.where(person < 3, truth, 1 - truth)
    row = tallied(ClassTally(2), person, truth, guess, guess)
    assert row["accuracy_low"] < 0.2 and row["accuracy"] == 0.5 and row["accuracy_high"] > 0.8


@pytest.mark.parametrize("split", ["participant", "first-6"])
def test_no_guess_depends_on_the_answers_that_it_is_scored_on(simulated_study, split):
    cases = Cases.of(entries(read_study(simulated_study / "tables")), "target", image_plan.measure)
    fold = make_folds(cases, split)[0]
    flipped = [1 - one if page in fold.test else one for page, one in enumerate(cases.answers)]
    rewritten = [
        entry._replace(truth={"target": answers})
        for entry, answers in zip(cases.entries, flipped, strict=True)
    ]

    def guesses(own):
        choices = Choices([split], ["default", "tsk"], selections=["backward"], pca=True)
        methods = {id(job.method): job.method for job in image_plan.plan(own, choices, [])}
        return [
            (result.tags, result.predictions.tolist(), result.probabilities.tolist())
            for method in methods.values()
            for _, result in method.run([fold])
            if isinstance(result, Guesses) and result.tags.get("earlier_pages") != "gaze and truth"
        ]

    honest = guesses(cases)
    assert len(honest) > 20 and honest == guesses(
        replace(cases, answers=flipped, entries=rewritten)
    )


@pytest.mark.parametrize(
    ("name", "apart"),
    [
        ("text", ["stimulus"]),
        ("topic", ["topic"]),
        ("P(I)", ["stimulus"]),
        ("P(II)", []),
        ("general", []),
        ("subject-dependent", []),
        ("participant and stimulus", ["participant", "stimulus"]),
    ],
)
def test_every_page_is_scored_once_and_what_is_held_out_is_new(name, apart):
    cases = cases_of(6, 24)
    folds = make_folds(cases, name)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(6 * 24))
    for fold in folds:
        assert not set(fold.train) & set(fold.test)
        for values in (np.array(cases.column(column)) for column in apart):
            assert not set(values[fold.train]) & set(values[fold.test])


@pytest.mark.parametrize(("name", "count"), [("days", 11), ("own-days", 22)])
def test_later_days_are_scored_from_earlier_ones(name, count):
    cases = cases_of(2, 24)
    day, folds = np.array(cases.column("day")), make_folds(cases, name)
    assert len(folds) == count
    for fold in folds:
        assert day[fold.train].max() == fold.tags["training_days"] == day[fold.test].min() - 1
