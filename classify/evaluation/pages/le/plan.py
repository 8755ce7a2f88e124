"""What Le compared."""

from collections.abc import Sequence

from classify.evaluation.choices import Choices
from classify.evaluation.folds import Fold
from classify.evaluation.pages.bench import Bench
from classify.evaluation.pages.estimators import Estimator
from classify.evaluation.pages.features import FeatureSet
from classify.evaluation.workers import Job

ESTIMATORS: dict[str, Estimator] = {}
FEATURE_SETS: dict[str, FeatureSet] = {}
SPLITS: tuple[str, ...] = ()


def baseline(bench: Bench, folds: Sequence[Fold]) -> list[Job]:
    """The thesis's main method, which stands beside the default in every comparison."""
    return []


def whole(bench: Bench, folds: Sequence[Fold], choices: Choices) -> list[Job]:
    """All of the thesis's tables."""
    return []
