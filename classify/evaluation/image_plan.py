"""The comparison of Hajimirza's chapter 6, with gazelab's own model beside it."""

from dataclasses import replace

from classify.evaluation.cases import Cases
from classify.evaluation.choices import DEFAULT, Choices, known_names
from classify.evaluation.methods import GAZE, TRUTH, LiveModel
from classify.evaluation.splits import THESIS_PAGES
from classify.evaluation.thesis import ThesisMethod, page_rows
from classify.evaluation.workers import Job, jobs_of
from classify.features.visits import find_visits
from classify.models.target_training import train_targets
from classify.models.thesis.arms import CLASSIFIERS, SELECTIONS
from classify.models.thesis.vectors import FEATURE_SETS
from classify.page import Page
from tracker.errors import GazelabError

USUAL_SPLITS = ("participant", "first", "middle", "last", "learning-curve")
SHORTENED = "default, last second removed"
NO_FACTORS = "The selection score needs saliency or similarity, and this study has neither."
_CUT_MS = 1000
_SELECTED_IN_THESIS = ("tsk", "nn", "svm")


def measure(page: Page) -> None:
    """All that the methods need of a page's samples."""
    find_visits(page)
    shortened = page.without_last(_CUT_MS)
    find_visits(shortened)
    page.derived["shortened"] = shortened.without_samples()


def needs_factors(choices: Choices) -> bool:
    selections = known_names(choices.selections, SELECTIONS, "selection")
    return "score" in selections or not (selections or choices.splits)


def plan(cases: Cases, choices: Choices, notes: list[str]) -> list[Job]:
    models = known_names(choices.models, [DEFAULT, *CLASSIFIERS], "model for target")
    feature_sets = known_names(choices.features, FEATURE_SETS, "feature set") or list(FEATURE_SETS)
    selections = known_names(choices.selections, SELECTIONS, "selection")
    has_factors = any(entry.factors for entry in cases.entries)
    if "score" in selections and not has_factors:
        raise GazelabError(NO_FACTORS)
    folds = choices.folds(cases, USUAL_SPLITS, notes)

    jobs = []
    if DEFAULT in models or not models:
        jobs += jobs_of(LiveModel(cases, {"model": DEFAULT}, train_targets, (GAZE, TRUTH)), folds)
        cut = [entry._replace(page=entry.page.derived["shortened"]) for entry in cases.entries]
        shortened = LiveModel(replace(cases, entries=cut), {"model": SHORTENED}, train_targets)
        jobs += jobs_of(shortened, [fold for fold in folds if fold.others is None])
    rows, pca = page_rows(cases), (False, True) if choices.pca else (False,)
    classifiers = [name for name in models or CLASSIFIERS if name in CLASSIFIERS]
    for classifier in classifiers:
        for selection in dict.fromkeys(["none", *selections]):
            jobs += jobs_of(ThesisMethod(rows, classifier, selection, pca, feature_sets), folds)
    if not (selections or choices.splits):
        first = [fold for fold in folds if fold.split == f"first-{THESIS_PAGES}"]
        notes += [] if has_factors else [NO_FACTORS]
        for classifier in classifiers if models else _SELECTED_IN_THESIS:
            for selection in ("score", "backward") if has_factors else ("backward",):
                method = ThesisMethod(rows, classifier, selection, (False, True), feature_sets)
                jobs += jobs_of(method, first)
    return jobs
