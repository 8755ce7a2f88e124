"""The comparison of models for a column of `pages`."""

from functools import partial

from classify.evaluation.cases import Cases
from classify.evaluation.choices import DEFAULT, Choices, known_names
from classify.evaluation.methods import ALONE, GAZE, TRUTH, LiveModel
from classify.evaluation.workers import Job, jobs_of
from classify.features.gaze import gaze_features
from classify.models.page_training import train_page_model
from classify.page import Page

USUAL_SPLITS = ("participant",)


def measure(page: Page) -> None:
    """All that the methods need of a page's samples."""
    gaze_features(page)


def plan(cases: Cases, choices: Choices, notes: list[str]) -> list[Job]:
    models = known_names(choices.models, [DEFAULT, "le"], f"model for {cases.label}")
    folds, jobs = choices.folds(cases, USUAL_SPLITS, notes), []
    if DEFAULT in models or not models:
        kind = "classes" if cases.kind == "classes" else "blend"
        train = partial(train_page_model, label=cases.label, name=kind)
        jobs += jobs_of(LiveModel(cases, {"model": DEFAULT}, train, (ALONE, GAZE, TRUTH)), folds)
    if "le" in models or not models:
        train = partial(train_page_model, label=cases.label, name="le")
        jobs += jobs_of(LiveModel(cases, {"model": "le"}, train, (ALONE,), adapts=False), folds)
    return jobs
