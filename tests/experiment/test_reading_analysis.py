"""`analyse` and `evaluate` on a made-up reading study of three days."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

from classify.statistics import groups
from tests.classify.test_page_model import STYLES, read
from tests.helpers import table


def write_study(people=2, pages=27):
    """p0's fixations lengthen from day to day."""
    random, rows, fixations = np.random.default_rng(0), [], []
    for person, number in np.ndindex(people, pages):
        key, day = {"participant": f"p{person}", "page": str(number)}, number * 3 // pages
        style = list(STYLES)[number % 3]
        page = read(random, STYLES[style][0] * (1 + day * (person == 0)), STYLES[style][1])
        score = number % 3 + random.normal(0, 0.3)
        rows.append(
            key
            | {"order": number, "day": day + 1, "duration_ms": page.duration_ms}
            | {"condition": style, "comprehension": score, "se_score": round(score + 2)}
        )
        columns = ["onset_ms", "duration_ms", "x_px", "y_px"]
        fixations += [key | dict(zip(columns, row, strict=True)) for row in page.fixations]
    Path("study").mkdir()
    pl.DataFrame(rows).write_csv("study/pages.csv")
    pl.DataFrame(fixations).write_csv("study/fixations.csv")
    return pl.DataFrame(rows)


def test_the_shape_of_the_values_chooses_the_test():
    normal = stats.norm.ppf(np.linspace(0.02, 0.98, 40))
    alike, wider = [normal, normal + 0.1, normal + 1], [normal, normal * 4, normal + 3]
    skewed = [np.exp(2 * group) for group in alike]
    found = [groups.compare_groups(some) for some in (alike, wider, skewed)]
    assert [test.test for test in found] == ["ANOVA", "Kruskal-Wallis", "Kruskal-Wallis"]
    pairs = {(a, b): p for a, b, _, p in groups.post_hoc(alike, found[0])}
    assert pairs[0, 2] == pytest.approx(3 * stats.ttest_ind(alike[0], alike[2]).pvalue)
    assert [p < 0.05 for *_, p in groups.post_hoc(skewed, found[2])] == [False, True, True]
    assert groups.compare_repeats(np.transpose(skewed)).test == "Friedman"
    assert groups.compare_groups([np.ones(5), np.ones(5)]) is None


def test_analyse_finds_what_was_planted(gazelab):
    pages = write_study()
    gazelab("analyse", "study", "--out", "out")
    tests = table("out", "condition_tests").filter(pl.col("participant").is_null())
    assert tests.filter(measure="comprehension")["pairs_differing"].item() == 1
    features = table("out", "feature_tests").filter(participant="p1", measure="dist_h_tr_min")
    assert features["p"].item() < 0.001
    own = pages.filter(day=2)
    rho = table("out", "score_correlations").filter(by="day", name="2")["rho"].item()
    assert rho == pytest.approx(stats.spearmanr(own["comprehension"], own["se_score"])[0])
    stable = table("out", "stability").filter(feature="velo_h_mean")
    assert stable["stable"].to_list() == [1, 1]
    changed = table("out", "stability").filter(feature="nfx_norm")
    assert (changed["p"] < 0.01).to_list() == [True, False]


def test_a_score_that_is_no_number_is_named(gazelab):
    write_study(1, 6).with_columns(se_score=pl.lit("good")).write_csv("study/pages.csv")
    assert "se_score holds 'good'" in gazelab("analyse", "study", fails=True)


def test_the_thesis_by_days(gazelab):
    write_study()
    options = "--label comprehension --thesis le --model et --split days --trials 3 --jobs 1"
    printed = gazelab("evaluate", "study", *options.split(), "--out", "out")
    assert "split days, after 2 training days" in printed and "true condition" not in printed
    days = table("out", "days").filter(pl.col("condition").is_null(), model="et")
    assert days["training_days", "day"].sort("training_days", "day").rows() == [
        (1, 2),
        (1, 3),
        (2, 3),
    ]
    report = Path("out/index.html").read_text("utf-8")
    assert all(text in report for text in ("true condition", "Tuning", "SHAP", "Day 3"))


def test_a_learning_curve_of_pages_is_printed(gazelab):
    write_study(2, 6)
    options = "--label condition --model knn --split learning-curve --jobs 1"
    assert "Training pages" in gazelab("evaluate", "study", *options.split(), "--out", "out")
