"""Relevance feedback by CombSUM (Fox and Shaw, 1994), as in Algorithm 2 of Le (2024)."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray


def comb_sum(wanted: Iterable[ArrayLike], unwanted: Iterable[ArrayLike]) -> NDArray[np.float64]:
    """Each list of scores is scaled from 0 to 1. The wanted are added, the others taken away."""
    return np.asarray(sum(map(_scaled, wanted)) - sum(map(_scaled, unwanted)))


def _scaled(scores: ArrayLike) -> NDArray[np.float64]:
    """A picture that has no score gets 0."""
    values = np.asarray(scores, float)
    known = np.isfinite(values)
    low, high = values.min(where=known, initial=np.inf), values.max(where=known, initial=-np.inf)
    if high <= low:
        return np.zeros(len(values))
    return np.where(known, (values - low) / (high - low), 0)
