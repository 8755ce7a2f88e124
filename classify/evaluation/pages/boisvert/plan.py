"""What Boisvert compared."""

from collections.abc import Iterable, Sequence
from functools import partial

from classify.evaluation.choices import Choices
from classify.evaluation.folds import Fold
from classify.evaluation.pages.bench import Bench
from classify.evaluation.pages.boisvert import estimators
from classify.evaluation.pages.boisvert.importance import explain
from classify.evaluation.pages.boisvert.ratings import rating_jobs
from classify.evaluation.pages.boisvert.tasks import MOST_PAIRED, pair_jobs, pooled_jobs
from classify.evaluation.pages.features import Columns, FeatureSet, Fixed
from classify.evaluation.workers import Job
from classify.features.boisvert.sets import GAZE_SETS, SETS, measure, table
from classify.page import Page


def _columns(name: str, pages: Sequence[Page]) -> Columns | str:
    return found if isinstance(found := table(pages, name), str) else Fixed(*found)


ESTIMATORS = estimators.ESTIMATORS
FEATURE_SETS = {name: FeatureSet(measure, partial(_columns, name)) for name in SETS}
SPLITS: tuple[str, ...] = ("p1", "p2")

_TABLE_3_2 = (
    "density lm hog amplitudes count lm+count hog+count density+gist density+lm+count "
    "density+hog+count density+lm+hog+count density+lm+gist+count density+lm+hog+gist+count"
)
_ALL_OF_3 = "density+lm+hog+gist+amplitudes+count"
_TABLE_4_2 = (
    "density lm hog regions amplitudes+saccades count gist pupil density+lm density+hog lm+count "
    "lm+regions hog+regions hog+count density+gist density+lm+hog+regions+amplitudes+saccades+count"
)
_ALL_OF_4 = "density+lm+hog+regions+amplitudes+saccades+count+gist"


def baseline(bench: Bench, folds: Sequence[Fold]) -> list[Job]:
    """The thesis's main method, which stands beside the default where the pages have no words."""
    if any(bench.cases.entries[page].page.words for page in bench.cases.scored):
        return []
    return bench.jobs("forest", _possible(bench, ["+".join(GAZE_SETS)])[0], folds)


def whole(bench: Bench, folds: Sequence[Fold], choices: Choices) -> list[Job]:
    """All of the thesis's tables, or their rows that `--features` names."""
    cases, jobs = bench.cases, []
    asked = choices.joined_features(bench.feature_sets)
    rows, widest = (_TABLE_3_2, _ALL_OF_3) if cases.classes else (_TABLE_4_2, _ALL_OF_4)
    sets = _possible(bench, asked or [*rows.split(), widest])
    compared = sets if asked else _possible(bench, [widest])
    for features in sets:
        # The thesis shows the importance within each set. One split's forests are enough for it.
        alone = asked or "+" not in features or features == "amplitudes+saccades"
        shown = [fold for fold in folds if fold.split == _explained(folds)] if alone else []
        jobs += bench.jobs("forest", features, shown, explain)
        rest = [fold for fold in folds if not (shown and fold.split == shown[0].split)]
        jobs += bench.jobs("forest", features, rest)
    for features in compared:
        jobs += bench.jobs("lasso", features, folds) + bench.jobs("adaboost", features, folds)
    if not cases.classes:
        usual = Choices(["general"])  # four fifths and one fifth, as in the thesis
        return jobs + rating_jobs(
            bench, sets, folds if choices.splits else usual.folds(cases, [], [])
        )
    if len(cases.classes) > MOST_PAIRED:
        bench.notes.append(f"Pairs are left out, since there are over {MOST_PAIRED} classes.")
    jobs += [job for features in sets for job in pair_jobs(bench, features, folds)]
    if "density" in sets:
        jobs += pooled_jobs(cases, bench.notes)
    return jobs


def _explained(folds: Sequence[Fold]) -> str:
    return "p1" if any(fold.split == "p1" for fold in folds) else folds[0].split


def _possible(bench: Bench, rows: Iterable[str]) -> list[str]:
    """Each row without the sets that the study cannot give, which the bench notes."""
    kept = ("+".join(name for name in row.split("+") if bench.columns(name)) for row in rows)
    return list(dict.fromkeys(filter(None, kept)))
