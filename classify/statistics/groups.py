"""Le's procedure for a difference between groups: the test that the values' shape allows."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import stats

from classify.page import Floats

ALPHA = 0.05
FEWEST_VALUES = 3  # for Shapiro and Wilk's test


class Test(NamedTuple):
    test: str
    statistic: float
    p: float
    shapiro_p: float
    """The lowest of the groups', or the first below `ALPHA`."""
    bartlett_p: float
    """NaN if Shapiro and Wilk's test has already decided."""
    pages: int


def compare_groups(groups: Sequence[Floats]) -> Test | None:
    """ANOVA or Kruskal-Wallis. None if a group is too small, or nothing varies."""
    return _test(groups, "Kruskal-Wallis", stats.kruskal)


def compare_repeats(blocks: Floats) -> Test | None:
    """ANOVA or Friedman's test of three or more columns, over the rows that have no NaN."""
    whole = blocks[np.isfinite(blocks).all(axis=1)]
    return _test(list(whole.T), "Friedman", stats.friedmanchisquare)


def _test(groups: Sequence[Floats], name: str, by_ranks: Callable[..., Any]) -> Test | None:
    if len(groups) < 2 or min(map(len, groups)) < FEWEST_VALUES:
        return None
    if np.ptp(values := np.concatenate(groups)) == 0:
        return None
    shapiro_p, bartlett_p = 1.0, math.nan
    with _quietly():
        for group in groups:
            shapiro_p = min(shapiro_p, stats.shapiro(group).pvalue if np.ptp(group) else 0)
            if shapiro_p < ALPHA:
                break
        else:
            bartlett_p = float(stats.bartlett(*groups).pvalue)
        name, test = ("ANOVA", stats.f_oneway) if bartlett_p >= ALPHA else (name, by_ranks)
        statistic, p = map(float, test(*groups))
    return Test(name, statistic, p, float(shapiro_p), bartlett_p, len(values)) if p >= 0 else None


def post_hoc(
    groups: Sequence[Floats], after: Test, by_ranks: Literal["Conover", "Dunn"] = "Conover"
) -> Iterator[tuple[int, int, str, float]]:
    """For each pair of groups: their places, the test, and p with Bonferroni's correction."""
    import scikit_posthocs as posthocs  # type: ignore[import-untyped, unused-ignore]

    name = "t" if after.test == "ANOVA" else by_ranks
    tests = {"t": "posthoc_ttest", "Conover": "posthoc_conover", "Dunn": "posthoc_dunn"}
    with _quietly():
        p = getattr(posthocs, tests[name])([g.tolist() for g in groups], p_adjust="bonferroni")
    for first, second in combinations(range(len(groups)), 2):
        yield first, second, name, float(p.iat[first, second])


def bonferroni(p: Floats) -> Floats:
    return np.minimum(p * len(p), 1)


def spearman(first: Floats, second: Floats) -> tuple[float, float, int] | None:
    """Rho, p, and the number of known pairs. None if that is too few, or a side is constant."""
    known = np.isfinite(first + second)
    first, second = first[known], second[known]
    if len(first) < FEWEST_VALUES or not (np.ptp(first) and np.ptp(second)):
        return None
    rho, p = stats.spearmanr(first, second)
    return float(rho), float(p), len(first)


@contextmanager
def _quietly() -> Iterator[None]:
    """SciPy warns of nearly constant groups, and of Shapiro's p being rough above 5,000 values."""
    with warnings.catch_warnings(action="ignore"):
        yield
