"""Chapter 4: every rating of the study, and their independent components."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from classify.evaluation.cases import Cases
from classify.evaluation.folds import Fold
from classify.evaluation.pages.bench import Bench
from classify.evaluation.pages.boisvert.estimators import ScaledLasso
from classify.evaluation.pages.boisvert.summaries import Summarised, correlation, summarised_jobs
from classify.evaluation.pages.estimators import EstimatorMethod
from classify.evaluation.workers import Job
from classify.models.columns import read_value
from classify.models.forest import RandomForest
from classify.page import Floats
from classify.ratings import rating_columns, rating_components

COMPONENT = "JADE "
_MAKERS: dict[str, Callable[[], object]] = {
    "forest": partial(RandomForest, False, 100),
    "lasso": partial(ScaledLasso, False),
}


def rating_jobs(bench: Bench, sets: Sequence[str], folds: Sequence[Fold]) -> list[Job]:
    jobs, targets = [], _targets(bench.cases, bench.notes)
    for features in sets:
        if not (columns := bench.columns(features)):
            continue
        for rating, answers in targets.items():
            for model in ["forest"] if rating.startswith(COMPONENT) else _MAKERS:
                tags = {"model": model, "features": features, "rating": rating}
                method = EstimatorMethod(tags, answers, columns, _MAKERS[model])
                jobs += summarised_jobs(Summarised(method, "ratings", correlation), folds)
    return jobs


def _targets(cases: Cases, notes: list[str]) -> dict[str, Floats]:
    """For every page. The components define what is predicted, so they are found on all pages."""
    label, rows = np.concatenate(cases.answers), [cases.entries[at].row for at in cases.scored]
    if [read_value(row, cases.label) for row in rows] != label[cases.scored].tolist():
        notes.append(f"The other ratings are left out, since only {cases.label} is shuffled.")
        return {cases.label: label}
    scored = rating_columns(rows)
    if found := rating_components(scored):
        whole, components = found
        for number, source in enumerate(components.sources.T, 1):
            scored[f"{COMPONENT}{number}"] = values = np.full(len(rows), np.nan)
            values[whole] = source
    targets = {name: np.full(len(label), np.nan) for name in scored}
    for name, values in scored.items():
        targets[name][cases.scored] = values
    return targets | {cases.label: label}
