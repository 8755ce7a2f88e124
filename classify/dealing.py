"""Deals groups of items, such as each person's pages, into folds."""

from collections.abc import Sequence

import numpy as np

from classify.page import Ints


def deal(groups: Ints, folds: int, levels: Sequence[float] | None = None) -> Ints:
    """A fold for each item, such that a group's items share one.

    Groups are dealt out in order of their mean level, so that the folds are alike.
    """
    group = np.unique(groups, return_inverse=True)[1]
    order = np.random.default_rng(0).permutation(group.max() + 1)
    if levels is not None:
        means = np.bincount(group, levels) / np.bincount(group)
        order = order[np.argsort(means[order], kind="stable")]
    return np.argsort(order)[group] % folds
