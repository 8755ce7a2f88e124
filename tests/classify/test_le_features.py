"""Le's features on a path worked out on paper."""

import math

import numpy as np
import pytest
from scipy.stats import kurtosis, skew

from classify.features.le import find_regressions, fit_bin_edges, le_features, le_histograms
from classify.page import Page

# Right 100, right 300, back 100, right 100, a return sweep (400 left, 30 down), right 100.
PATH = np.array(
    [
        [0, 100, 100, 50],
        [120, 200, 200, 50],
        [350, 300, 500, 50],
        [670, 400, 400, 50],
        [1090, 500, 500, 50],
        [1640, 600, 100, 80],
        [2260, 700, 200, 80],
    ],
    float,
)


def page(fixations=PATH, duration_ms=4000):
    return Page([], np.empty((0, 4)), duration_ms, fixations=fixations)


def test_the_worked_path():
    expected = {
        "nfx": 7,
        "nfx_norm": 1.75,
        "nregr": 1,
        "nregr_norm": 0.25,
        "regr_rate": 1 / 7,
        "fxdur_mean": 400,
        "fxdur_std": 200,
        "fxdur_tr_min": 160,
        "fxdur_tr_max": 640,
        "fxdur_tr_range": 480,
        "fxdur_argmin": 1,
        "fxdur_argmax": 5,
        "fxdur_iqr": 300,
        "fxdur_skewness": 0,
        "fxdur_kurtosis": -1.25,
        "fxdur_norm_mean": 0.1,
        "scdur_mean": 160 / 6,
        "dist_h_mean": 1100 / 6,
        "dist_h_skewness": skew([100, 300, 100, 100, 400, 100]),
        "dist_h_kurtosis": kurtosis([100, 300, 100, 100, 400, 100]),
        "dist_v_mean": 5,
        "dist_mean": (700 + math.hypot(400, 30)) / 6,
        "velo_h_mean": (5 + 10 + 5 + 5 + 8 + 5) / 6,
        "velo_v_mean": 0.1,
        "scdir_mean": math.degrees(math.atan(30 / 400)) / 6,
    }
    features = le_features(page())
    assert {name: features[name] for name in expected} == pytest.approx(expected)


def test_a_return_sweep_is_no_regression_but_a_long_look_back_up_is():
    assert find_regressions(page()).tolist() == [False, False, True, False, False, False]
    upward = PATH.copy()
    upward[5:, 3] = 20
    assert find_regressions(page(upward)).tolist() == [False, False, True, False, True, False]


def test_bins_ignore_outliers_and_come_from_the_training_pages():
    training = PATH.copy()
    training[-1, 1] = 9000
    edges = fit_bin_edges([page(training)])
    assert edges["fxdur"] == pytest.approx(np.linspace(100, 600, 17))
    shares = le_histograms(page(), edges)
    filled = [number for number in range(1, 17) if shares[f"fxdur_bin_{number}"]]
    assert filled == [1, 4, 7, 10, 13, 16]
    assert shares["fxdur_bin_1"] == pytest.approx(1 / 7)


@pytest.mark.filterwarnings("error")
def test_what_a_page_lacks_is_missing_and_not_zero():
    untimed = PATH.copy()
    untimed[:, :2] = np.nan
    features = le_features(page(untimed, 0))
    assert features["dist_v_mean"] == 5
    assert np.isnan(
        [features[name] for name in ("fxdur_mean", "velo_mean", "nbk", "nfx_norm")]
    ).all()
    assert le_features(page(np.empty((0, 4)))).keys() == features.keys()
