"""What Le compared."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from classify.evaluation.cases import Cases
from classify.evaluation.choices import Choices
from classify.evaluation.folds import Fold
from classify.evaluation.pages.bench import Bench
from classify.evaluation.pages.features import FeatureSet
from classify.evaluation.pages.le import estimators
from classify.evaluation.pages.le.columns import le_columns
from classify.evaluation.pages.le.conditions import WithCondition
from classify.evaluation.pages.le.elimination import AmongOthers, eliminate
from classify.evaluation.pages.le.shapley import explain
from classify.evaluation.pages.le.stages import FEWEST_PAGES, Stage, Staged
from classify.evaluation.pages.le.tuning import tune
from classify.evaluation.workers import Job, jobs_of
from classify.features.le import in_table_6_1, le_features
from classify.models.columns import read_value

ESTIMATORS = estimators.ESTIMATORS
FEATURE_SETS = {
    "le": FeatureSet(le_features, le_columns),
    "le-stats": FeatureSet(le_features, partial(le_columns, histograms=False)),
    "le-norm": FeatureSet(le_features, partial(le_columns, wanted=in_table_6_1)),
}
SPLITS = ("general", "subject-dependent", "stimulus", "topic", "days", "own-days")

_TABLE_5_6 = ("lgbm", "rf", "et", "svm", "knn", "lr")
_TABLE_5_9 = ("et", "br", "rf", "gb", "adaboost", "lgbm")
_TREES = ("lgbm", "rf", "et")
_SETTINGS = ("general", "subject-dependent", "participant")


def baseline(bench: Bench, folds: Sequence[Fold]) -> list[Job]:
    """The thesis's main method, which stands beside the default in every comparison."""
    return bench.jobs("et", "le", folds)


def whole(bench: Bench, folds: Sequence[Fold], choices: Choices) -> list[Job]:
    """All of the thesis's tables: each on its own splits, or else on all that were asked for."""
    jobs: list[Job] = []
    for split in dict.fromkeys(fold.split for fold in folds):
        own = [fold for fold in folds if fold.split == split]
        if not choices.splits and np.median([len(fold.train) for fold in own]) < FEWEST_PAGES:
            bench.notes.append(f"The split {split} has too few training pages for Le's models.")
            continue
        for method, chosen in _methods(bench, own, choices):
            jobs += jobs_of(method, chosen)
    return jobs


def _methods(
    bench: Bench, folds: list[Fold], choices: Choices
) -> Iterator[tuple[Staged, list[Fold]]]:
    cases, split, asked = bench.cases, folds[0].split, bool(choices.splits)
    by_days, personal = "training_days" in folds[0].tags, folds[0].others is not None
    table = _TABLE_5_6 if cases.classes else _TABLE_5_9
    models = table if (asked or split in _SETTINGS) and not by_days else _TREES
    if (plain := _staged(bench, "le-norm" if by_days else "le", models)) is None:
        return
    most = max((fold.tags for fold in folds), key=_amount)
    last = [fold for fold in folds if fold.tags == most]
    explained = replace(plain, explain={"lgbm": partial(explain, outputs=_outputs(cases))})
    in_depth = asked or split in ("general", "subject-dependent", "days")
    yield explained if in_depth else plain, last
    yield plain, [fold for fold in folds if fold.tags != most]
    if not in_depth:
        return

    def variant(names: Sequence[str], *stages: Stage, **tags: str) -> Staged:
        chosen = {name: plain.models[name] for name in names}
        return replace(plain, tags={**plain.tags, **tags}, models=chosen, stages=stages)

    if not by_days and (without_histograms := _staged(bench, "le-stats", models)):
        best_three = _TREES if cases.classes else ("et", "br", "rf")
        yield without_histograms, last
        yield variant(best_three, eliminate, selection="rfe"), last
        shared = [f for f in last if f.others is not None and len(f.others) >= FEWEST_PAGES]
        yield variant(best_three, AmongOthers(plain), selection="others' rfe"), shared
    if personal and not asked:
        return
    tuned = partial(tune, trials=choices.trials)
    yield variant(_TREES, tuned, tuning="tuned"), last
    if true := _true_condition(cases, bench.notes):
        predicted = replace(true, classifier=ESTIMATORS["lgbm"].classifier)
        yield variant(_TREES, true, condition="true"), last
        with_predicted = variant(_TREES, predicted, condition="predicted")
        yield replace(with_predicted, explain=explained.explain), last
        if by_days:
            better = replace(predicted, tune=tuned)
            yield variant(_TREES, better, condition="tuned prediction"), last
            yield variant(_TREES, better, tuned, condition="tuned prediction", tuning="tuned"), last


def _amount(tags: dict[str, int]) -> int:
    """Of training days or pages."""
    return sum(tags.values())


def _staged(bench: Bench, features: str, models: Sequence[str]) -> Staged | None:
    if (columns := bench.columns(features)) is None:
        return None
    cases, classes = bench.cases, bool(bench.cases.classes)
    kinds = {name: bench.estimators[name] for name in models if name in bench.estimators}
    makers = {name: make for name, kind in kinds.items() if (make := kind[0 if classes else 1])}
    answers = np.concatenate(cases.answers)
    return Staged({"features": features}, answers, cases.person, classes, columns, makers)


def _outputs(cases: Cases) -> list[str]:
    return list(map(str, cases.classes)) or [cases.label]


def _true_condition(cases: Cases, notes: list[str]) -> WithCondition | None:
    if cases.label.strip().casefold() == "condition":
        return None
    values = [read_value(entry.row, "condition") for entry in cases.entries]
    found = sorted({values[page] for page in cases.scored}, key=str)
    if None in found or len(found) < 2:
        notes.append("Table 5.12 is left out: it needs two conditions, and one for every page.")
        return None
    codes = np.array([found.index(value) if value in found else np.nan for value in values], float)
    return WithCondition(list(map(str, found)), codes)
