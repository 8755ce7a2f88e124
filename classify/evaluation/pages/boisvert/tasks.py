"""Chapter 3: each pair of tasks, and the maps of all who saw an image under one task."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from classify.evaluation.cases import Cases
from classify.evaluation.folds import Fold
from classify.evaluation.pages.bench import Bench
from classify.evaluation.pages.boisvert.importance import explain
from classify.evaluation.pages.boisvert.summaries import Summarised, accuracy, summarised_jobs
from classify.evaluation.pages.estimators import EstimatorMethod
from classify.evaluation.pages.features import Fixed
from classify.evaluation.splits import make_folds
from classify.evaluation.workers import Job
from classify.features.boisvert.looks import DENSITY, density_of, places
from classify.models.forest import RandomForest
from classify.page import Floats
from tracker.errors import GazelabError

ALL_TASKS = "all"
POOLED = "pooled density"
MOST_PAIRED = 5
_FOREST = partial(RandomForest, True)


def pair_jobs(bench: Bench, features: str, folds: Sequence[Fold]) -> list[Job]:
    cases, jobs = bench.cases, []
    summarise = partial(accuracy, cases.person, len(cases.classes))
    if columns := bench.columns(features):
        for tasks, answers in _pairs(cases, np.concatenate(cases.answers)):
            tags = {"model": "forest", "features": features, "tasks": tasks}
            method = EstimatorMethod(tags, answers, columns, _FOREST)
            jobs += summarised_jobs(Summarised(method, "task_pairs", summarise), folds)
    return jobs


def pooled_jobs(cases: Cases, notes: list[str]) -> list[Job]:
    """Table 3.1. Its forests are fitted on half of the images and scored on the others."""
    try:
        folds = make_folds(cases, "p1")
    except GazelabError:
        notes.append("Table 3.1 is left out: it needs two stimuli, and one for every page.")
        return []
    stimuli = cases.column("stimulus")
    groups: dict[tuple[object, float], list[int]] = {}
    for page in cases.scored:
        groups.setdefault((stimuli[page], cases.answers[page][0]), []).append(page)
    if max(len(set(cases.person[pages])) for pages in groups.values()) < 2:
        notes.append("Table 3.1 is left out: no two people saw one stimulus under one task.")
        return []
    maps = np.array([_pooled_map(cases, pages) for pages in groups.values()])
    first = [pages[0] for pages in groups.values()]
    sides = [
        (np.flatnonzero(np.isin(first, fold.train)), np.flatnonzero(np.isin(first, fold.test)))
        for fold in folds
    ]
    every, tags = cases.answers_of(first), {"model": "forest", "features": POOLED}
    whole = EstimatorMethod(tags | {"tasks": ALL_TASKS}, every, Fixed(DENSITY, maps), _FOREST)
    methods = [replace(whole, explain=explain)] + [
        replace(whole, tags=tags | {"tasks": tasks}, answers=answers)
        for tasks, answers in _pairs(cases, every)
    ]
    summarise = partial(accuracy, np.zeros(len(maps), np.intp), len(cases.classes))
    return [Job(Summarised(one, "pooled_observers", summarise, sides), folds) for one in methods]


def _pooled_map(cases: Cases, pages: Sequence[int]) -> Floats:
    each = [places(cases.entries[page].page) for page in pages]
    return density_of(np.concatenate([np.empty((0, 2)), *(one for one in each if one is not None)]))


def _pairs(cases: Cases, answers: Floats) -> Iterator[tuple[str, Floats]]:
    """Each pair's name, and the answers with NaN for the other tasks."""
    if 2 < len(cases.classes) <= MOST_PAIRED:
        for (a, one), (b, other) in combinations(enumerate(cases.classes), 2):
            yield f"{one} vs {other}", np.where(np.isin(answers, (a, b)), answers, np.nan)
