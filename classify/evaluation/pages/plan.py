"""The comparison of models for a column of `pages`."""

from collections.abc import Callable
from functools import partial
from itertools import product

from classify.evaluation.cases import Cases
from classify.evaluation.choices import DEFAULT, Choices, known_names
from classify.evaluation.methods import ALONE, GAZE, TRUTH, LiveModel
from classify.evaluation.pages.bench import Bench
from classify.evaluation.pages.boisvert import plan as boisvert
from classify.evaluation.pages.le import plan as le
from classify.evaluation.workers import Job, jobs_of
from classify.features.gaze import gaze_features
from classify.models.page_training import train_page_model
from classify.page import Page
from tracker.errors import GazelabError

THESES = {"le": le, "boisvert": boisvert}
ESTIMATORS = le.ESTIMATORS | boisvert.ESTIMATORS
FEATURE_SETS = le.FEATURE_SETS | boisvert.FEATURE_SETS


def measurer(choices: Choices) -> Callable[[Page], None]:
    """What derives all that the chosen methods need of a page's samples."""
    asked = choices.joined_features(FEATURE_SETS)
    named = {name for features in asked for name in features.split("+")}
    only_default = [name.strip().lower() for name in choices.models] == [DEFAULT]
    needed = named if (named or only_default) and not choices.thesis else FEATURE_SETS

    def measure(page: Page) -> None:
        gaze_features(page)
        for name in needed:
            FEATURE_SETS[name].measure(page)

    return measure


def plan(cases: Cases, choices: Choices, notes: list[str]) -> list[Job]:
    models = known_names(choices.models, [DEFAULT, *ESTIMATORS], f"model for {cases.label}")
    theses = [THESES[name] for name in known_names(choices.thesis, THESES, "thesis")]
    if choices.selections or choices.pca:
        raise GazelabError("--selection and --pca are for --label target; see --thesis.")
    usual = ["participant", *(split for thesis in theses for split in thesis.SPLITS)]
    folds, jobs = choices.folds(cases, usual, notes), []
    bench = Bench(cases, ESTIMATORS, FEATURE_SETS, notes)
    features = choices.joined_features(FEATURE_SETS)
    if DEFAULT in models or not (models or features):
        kind = "classes" if cases.kind == "classes" else "blend"
        train = partial(train_page_model, label=cases.label, name=kind)
        jobs += jobs_of(LiveModel(cases, {"model": DEFAULT}, train, (ALONE, GAZE, TRUTH)), folds)
    estimators = [name for name in models if name != DEFAULT]
    if theses:
        return jobs + [job for thesis in theses for job in thesis.whole(bench, folds, choices)]
    if not (models or features):
        return jobs + le.baseline(bench, folds) + boisvert.baseline(bench, folds)
    for model, sets in product(estimators if models else ["rf"], features or ["le"]):
        jobs += bench.jobs(model, sets, folds)
    return jobs
