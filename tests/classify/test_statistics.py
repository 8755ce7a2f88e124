"""The statistics against statsmodels and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests

from classify.statistics.anova import holm, two_way
from classify.statistics.correlation import correlations, correlations_by_group


def unbalanced(levels, seed=0):
    random = np.random.default_rng(seed)
    a = random.choice(5, 300, p=[0.4, 0.3, 0.15, 0.1, 0.05])
    b = np.minimum(random.poisson(0.5 + 0.2 * a), levels - 1)
    y = 1e4 + 0.2 * a + 0.3 * b + 0.1 * a * b + random.normal(size=300)
    y[::17] = np.nan
    return pd.DataFrame({"y": y, "a": a, "b": b})


def ours(data):
    return two_way(*(data[name].to_numpy() for name in "yab"))


@pytest.mark.parametrize("levels", [2, 3])
def test_unbalanced_anova_equals_statsmodels(levels):
    data = unbalanced(levels)
    theirs = anova_lm(ols("y ~ C(a) * C(b)", data).fit(), typ=2)
    error = theirs.iloc[3]
    for effect, (_, row) in zip(ours(data)[:3], theirs.iterrows(), strict=False):
        size = row["sum_sq"] / (row["sum_sq"] + error["sum_sq"])
        assert effect == pytest.approx((row["F"], row["PR(>F)"], row["df"], error["df"], size))


@pytest.mark.parametrize(
    "kept",
    ["not (a == 1 and b == 0)", "a != 2 and not (a < 2 and b == 1)", "(a < 2) == (b == 2)"],
    ids=["one cell", "a whole level", "disconnected"],
)
@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_anova_with_empty_cells_equals_nested_models(kept):
    data = unbalanced(3).query(kept)
    terms = ("C(b)", "C(a)", "C(a) + C(b)", "C(a) * C(b)")
    only_b, only_a, both, full = (ols(f"y ~ {term}", data).fit() for term in terms)
    pairs = [(only_b, both), (only_a, both), (both, full)]
    for effect, pair in zip(ours(data)[:3], pairs, strict=True):
        theirs = anova_lm(*pair, scale=full.scale).iloc[1]
        assert effect.f == pytest.approx(theirs["F"])
        assert (effect.df, effect.df_error) == (theirs["df_diff"], full.df_resid)


def test_one_participant_gives_a_one_way_anova():
    data = unbalanced(2).query("a == 1")
    result = ours(data)
    assert result.second.f == pytest.approx(ols("y ~ C(b)", data).fit().fvalue)
    assert np.isnan([result.first.f, result.interaction.f]).all()


@pytest.mark.parametrize("change", [{"y": 0.1}, {"y": np.nan}, {"b": 1}, {"b": lambda d: d.a % 2}])
def test_what_cannot_be_tested_has_no_p(change):
    assert np.isnan(ours(unbalanced(2).assign(**change)).second.p)


def test_holm_equals_statsmodels():
    p = np.array([0.04, np.nan, 0.001, 0.03, 0.6, 0.9])
    assert holm(p)[~np.isnan(p)] == pytest.approx(multipletests(p[~np.isnan(p)], method="holm")[1])
    assert np.isnan(holm(p)[1])


def test_correlations_use_the_rows_where_both_are_known():
    random = np.random.default_rng(1)
    table = random.normal(size=(90, 5)) @ random.normal(size=(5, 5)) + 1e6
    table[random.random(table.shape) < 0.2] = np.nan
    group = random.choice([0, 2], 90)
    found = correlations_by_group(table[:, :3], table[:, 3:], group, 3)
    assert np.isnan(found[1]).all()
    for code, left, right in np.ndindex(2, 3, 2):
        pair = table[group == code * 2][:, [left, 3 + right]]
        expected = pearsonr(*pair[~np.isnan(pair).any(axis=1)].T).statistic
        assert found[code * 2, left, right] == pytest.approx(expected)


def test_a_constant_has_no_correlation():
    assert np.isnan(correlations(np.full((7, 1), 0.1), np.arange(7.0)[:, None])).all()
