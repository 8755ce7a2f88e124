"""scikit-learn's trees as plain numbers, so that they are saved without pickle."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from classify.page import Floats

Trees = list[list[list[float]]]
"""A node is its feature, threshold and two children; a leaf is -1 and then its values."""


def plain_trees(forest: Any, outputs: int) -> Trees:
    """A classifier's leaves get a share for each of `outputs` classes, met in fitting or not."""
    spread = np.eye(outputs)[forest.classes_] if outputs > 1 else np.eye(1)
    return [_nodes(tree.tree_, spread) for tree in forest.estimators_]


def mean_leaf(trees: Trees, row: Sequence[float]) -> Floats:
    leaves = []
    for tree in trees:
        node = tree[0]
        while node[0] >= 0:
            node = tree[int(node[2] if row[int(node[0])] <= node[1] else node[3])]
        leaves.append(node[1:])
    return np.asarray(np.mean(leaves, axis=0))


def _nodes(tree: Any, outputs: Floats) -> list[list[float]]:
    splits = (tree.feature, tree.threshold, tree.children_left, tree.children_right)
    values = (tree.value[:, 0] @ outputs).round(5).tolist()
    return [
        split if split[0] >= 0 else [-1, *value]
        for value, *split in zip(values, *(column.tolist() for column in splits), strict=True)
    ]
