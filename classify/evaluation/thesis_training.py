"""Fits one of the thesis's classifiers for live use, and measures it on held-out pages."""

from collections.abc import Iterable

import numpy as np

from classify.evaluation.cases import Cases
from classify.evaluation.choices import Choices
from classify.evaluation.comparison import compare
from classify.evaluation.image_plan import NO_FACTORS
from classify.evaluation.thesis import TUNED, ThesisMethod, Training, page_rows
from classify.evaluation.workers import jobs_of
from classify.features.visits import find_visits
from classify.models.base import describe_data
from classify.models.thesis.arms import Arm, Recipe, select
from classify.models.thesis.model import ThesisModel
from classify.models.thesis.vectors import FEATURE_SETS
from classify.page import IMAGE_LABEL
from classify.scores import Scores
from classify.study.pages import Entry
from tracker.errors import GazelabError


def train_thesis(entries: Iterable[Entry], recipe: Recipe, features: str) -> ThesisModel:
    cases, vectors = Cases.of(entries, IMAGE_LABEL, find_visits), FEATURE_SETS[features]
    if recipe.selection == "score" and not any(entry.factors for entry in cases.entries):
        raise GazelabError(NO_FACTORS)
    rows, folds = page_rows(cases), Choices().folds(cases, ["participant"], [])
    method = ThesisMethod(rows, recipe.classifier, recipe.selection, [recipe.pca], [features])
    tables = compare(cases, jobs_of(method, folds))
    if "scores" not in tables:
        raise GazelabError(tables["skipped"]["reason"][0])
    quality = tables["scores"].filter(threshold=TUNED).row(0, named=True)

    training = Training.of(rows, cases.scored, vectors)
    arms = [Arm.fit(v, own, recipe, select(own, recipe).kept) for v, own in training.rows.items()]
    scores = np.mean([arm.scores(training.rows[arm.vector]) for arm in arms], axis=0)
    used = [cases.entries[page] for page in cases.scored]
    answers = cases.answers_of(cases.scored)
    about = describe_data([e.participant for e in used], [e.simulated for e in used]) | {
        "targets_per_page": float(np.nansum(answers) / len(used)),
        "features": [feature for arm in arms for feature in arm.features],
        "rules": [rule for arm in arms for rule in arm.rules()],
        "held_out": "participants" if folds[0].split == "participant" else "pages",
        "quality": {"all images": {name: quality[name] for name in Scores._fields}},
    }
    data = f"{about['gaze']} gaze, {about['participants']} people"
    name = f"{recipe.classifier}, {features} features ({data})"
    base_rate = round(float(np.nanmean(answers)), 6)
    return ThesisModel(IMAGE_LABEL, name, arms, training.threshold(scores), base_rate, about=about)
