"""The reading condition as further features, as in Le's Tables 5.12 and 6.8."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from classify.evaluation.folds import Fold
from classify.evaluation.pages.le.stages import Make, Stage, Work
from classify.page import Floats


@dataclass
class WithCondition:
    names: Sequence[str]
    codes: Floats
    """For every page of the study, an index into `names`."""
    classifier: Make | None = None
    """Without one, the true condition is added."""
    tune: Stage | None = None

    def __call__(self, work: Work, fold: Fold) -> Work:
        trained, tested = self.codes[fold.train], self.codes[fold.test]
        if self.classifier:
            models = {"lgbm": self.classifier}
            task = replace(work, answers=trained, classes=True, models=models)
            trained, tested = _predicted(self.tune(task, fold) if self.tune else task)
        each = np.arange(len(self.names))
        return replace(
            work,
            names=[*work.names, *(f"cond_{name}" for name in self.names)],
            trained=np.hstack([work.trained, trained[:, None] == each]),
            tested=np.hstack([work.tested, tested[:, None] == each]),
        )


def _predicted(task: Work) -> tuple[Floats, Floats]:
    """A training page's guess is out of fold, or it would be nearly the truth."""
    (make,), count = task.models.values(), len(task.answers)
    trained = np.empty(count)
    for fit, held in task.inner_folds():
        trained[held] = task.guess(make, fit, held)
    both = replace(task, trained=np.vstack([task.trained, task.tested]))
    return trained, both.guess(make, np.arange(count), count + np.arange(len(task.tested)))
