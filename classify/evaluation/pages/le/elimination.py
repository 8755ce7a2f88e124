"""Recursive feature elimination, as in Le's Tables 5.8 and 5.11."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from classify.evaluation.folds import Fold
from classify.evaluation.methods import Finding
from classify.evaluation.pages.le.estimators import lightgbm
from classify.evaluation.pages.le.stages import Staged, Work
from classify.page import Floats, Ints

_FEWEST_FEATURES = 5
_quick = partial(lightgbm, n_estimators=30, learning_rate=0.2, num_leaves=8)


def eliminate(work: Work, fold: Fold) -> Work:
    """Keeps as many features as score best in the inner folds, and the fewer if that is a tie."""
    folds = work.inner_folds()
    held = np.concatenate([held for _, held in folds])
    steps = zip(*(_path(work, *sides) for sides in folds), strict=True)
    scores = {
        len(step[0][0]): work.score(held, np.concatenate([guesses for _, guesses in step]))
        for step in steps
    }
    best, every = max(sorted(scores), key=scores.__getitem__), np.arange(len(work.answers))
    kept = next(kept for kept, _ in _path(work, every, every[:1]) if len(kept) == best)
    names = [work.names[at] for at in kept]
    curve = [
        {"step": step, "kept": count, "inner_score": scores[count]}
        for step, count in enumerate(scores)
    ]
    found = [Finding("elimination", curve), Finding("selection", [{"feature": n} for n in names])]
    return replace(work.only(names), findings=[*work.findings, *found])


def _path(work: Work, fit: Ints, held: Ints) -> Iterator[tuple[Ints, Floats]]:
    """The features left, and their guesses. Each step drops the half with the least gain."""
    kept, answers = np.arange(len(work.names)), work.answers[fit]
    while True:
        gains, guesses = np.zeros(len(kept)), np.full(len(held), answers[0])
        if np.ptp(answers):
            model = _quick(work.classes).fit(work.trained[np.ix_(fit, kept)], answers)
            gains = model.feature_importances_
            guesses = model.predict(work.trained[np.ix_(held, kept)])
        yield kept, guesses
        if len(kept) // 2 < _FEWEST_FEATURES:
            return
        kept = np.sort(kept[np.argsort(-gains, kind="stable")[: len(kept) // 2]])


@dataclass
class AmongOthers:
    """Selects on other people's pages, for a model that is then fitted to one person's."""

    method: Staged
    _chosen: dict[bytes, Work] = field(default_factory=dict)

    def __call__(self, work: Work, fold: Fold) -> Work:
        assert fold.others is not None
        if (chosen := self._chosen.get(key := fold.others.tobytes())) is None:
            chosen = eliminate(self.method.work(fold.others, fold.others[:0]), fold)
            self._chosen = {key: chosen}
        return work.only(chosen.names) if set(chosen.names) & set(work.names) else work
