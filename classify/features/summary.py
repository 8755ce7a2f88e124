"""Summaries of short sequences. NumPy's general routines cost more in checks than in work."""

import math
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from classify.page import Floats

Features = dict[str, float]


def quantiles(values: Floats, shares: Sequence[float]) -> list[float]:
    """As `np.nanquantile`, with NaN for an empty sequence."""
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered):
        return [math.nan] * len(shares)
    at = np.multiply(shares, len(ordered) - 1)
    found: list[float] = np.interp(at, np.arange(len(ordered)), ordered).tolist()
    return found


def mean(values: Floats | np.typing.NDArray[np.bool_]) -> float:
    return float(values.sum()) / len(values) if len(values) else math.nan


def correlation(a: Floats, b: Floats) -> float:
    a, b = a - mean(a), b - mean(b)
    scale = math.sqrt(float(a @ a) * float(b @ b))
    return float(a @ b) / scale if scale > 1e-12 else math.nan


def entropy(counts: Floats | np.typing.NDArray[np.intp]) -> float:
    shares = counts[counts > 0] / counts.sum()
    return -float(shares @ np.log(shares))


def numbered(name: str, values: Iterable[float]) -> Features:
    listed = list(values)
    return dict(zip(_names(name, len(listed)), listed, strict=True))


@cache
def _names(name: str, count: int) -> list[str]:
    """Kept, so that a large study's pages share their features' names."""
    return [f"{name}_{number}" for number in range(1, count + 1)]
