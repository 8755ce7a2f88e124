"""Out-of-bag permutation importance (Breiman 2001)."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from classify.evaluation.methods import Finding
from classify.evaluation.pages.estimators import Fitted
from classify.models.forest import RandomForest
from classify.page import Floats, Ints

_ROWS_PER_TREE = 2000


def explain(fitted: Fitted) -> Iterator[Finding]:
    rises = out_of_bag_importance(fitted.estimator, fitted.rows, fitted.answers)
    pairs = zip(fitted.names, rises.tolist(), strict=True)
    yield Finding("oob_importance", [{"feature": name, "importance": rise} for name, rise in pairs])


def out_of_bag_importance(forest: RandomForest, rows: Floats, answers: Floats) -> Floats:
    """How much a tree's error rises when a feature is shuffled among pages that it did not draw.

    The error is the share of wrong classes, or the squared error over the answers' variance.
    """
    random, fitted, rows32 = np.random.default_rng(0), forest.fitted, rows.astype(np.float32)
    rises = np.zeros(rows.shape[1])
    for tree, drawn in zip(fitted.estimators_, fitted.estimators_samples_, strict=True):
        left = np.flatnonzero(np.bincount(drawn, minlength=len(rows)) == 0)
        pages = random.permutation(left)[:_ROWS_PER_TREE]
        if len(pages) < 2:
            continue
        page, feature, before, after = _moves(tree.tree_, rows32, pages)
        values = tree.tree_.value[:, 0]
        said = fitted.classes_[values.argmax(axis=1)] if forest.classes else values[:, 0]
        misses = said[np.array([before, after])] - answers[page]
        errors = (misses != 0) * 1.0 if forest.classes else misses**2 / answers.var()
        rises += np.bincount(feature, errors[1] - errors[0], len(rises)) / len(pages)
    return rises / len(fitted.estimators_)


def _moves(tree: Any, rows: Any, pages: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Each page and feature for which the next page's value leads to another leaf, and both leaves.

    Only the features on a page's own path can do that, so the rest are never tried.
    """
    tests, limits = tree.feature, tree.threshold
    children, donors = np.array([tree.children_right, tree.children_left]), np.roll(pages, 1)
    leaves, going, turned = np.zeros(len(pages), np.intp), np.arange(len(pages)), []
    while len(going := going[tests[leaves[going]] >= 0]):
        node = leaves[going]
        own, given = (rows[whose[going], tests[node]] <= limits[node] for whose in (pages, donors))
        turned.append((going * rows.shape[1] + tests[node])[own != given])
        leaves[going] = children[own.astype(np.intp), node]
    at, feature = np.divmod(np.unique(np.concatenate([going, *turned])), rows.shape[1])
    others, going = np.zeros(len(at), np.intp), np.arange(len(at))
    while len(going := going[tests[others[going]] >= 0]):
        node = others[going]
        whose = np.where(tests[node] == feature[going], donors[at[going]], pages[at[going]])
        others[going] = children[(rows[whose, tests[node]] <= limits[node]).astype(np.intp), node]
    return pages[at], feature, leaves[at], others
