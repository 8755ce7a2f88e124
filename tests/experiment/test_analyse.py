"""`analyse`, and the factors that it shares with `evaluate` and `train`."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from classify.features.thesis import IMAGE_FEATURES, image_features
from classify.features.visits import find_visits
from classify.similarity_ratings import RATINGS_FILE
from experiment.cli import main
from experiment.export.sources import Source
from experiment.research.factors import Factors
from tests.helpers import table

CONTENT = "main-concept similarity (from image content)"
HEADER = "rater,item_a,item_b,concept_a,concept_b,main,background\n"


@pytest.fixture(scope="module")
def results(simulated_study, tmp_path_factory):
    out = tmp_path_factory.mktemp("analysis") / "out"
    assert main(["analyse", str(simulated_study / "sessions"), "--out", str(out)]) == 0
    return out


def small_copy(study, people=("sim01",), pictures=False):
    """Best Choice pages only."""
    Path("study").mkdir()
    pages = table(study / "tables", "pages").filter(
        pl.col("participant").is_in(people), scenario="best-choice"
    )
    for name in ("pages", "samples", "aois"):
        rows = table(study / "tables", name).join(pages, ["participant", "page"], "semi")
        rows.write_csv(f"study/{name}.csv")
    for name in pages["picture"] if pictures else ():
        Path("study", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(study / "tables" / name, Path("study", name))
    return pages


def report(folder="out"):
    return Path(folder, "index.html").read_text("utf-8")


def test_the_report_has_all_of_chapter_5(results):
    for part in (*(f"Table {n})" for n in (5, 8, 9, 10, 11, 14)), "Figure 12", "Figure 14"):
        assert part in report(results)
    anova = table(results, "anova")
    assert len(anova) == 3 * 27 * 4 * 3
    assert set(anova["simulated"]) == {1}
    assert len(table(results, "scenarios")) == 3


@pytest.mark.parametrize("factor", ["target", "saliency", CONTENT])
def test_the_tables_equal_statsmodels(results, simulated_study, factor):
    source = Source(simulated_study / "tables", True, print)
    pages = [e for e in source.entries() if e.scored and e.row["scenario"] == "best-choice"]
    features = np.vstack([image_features(e.page, find_visits(e.page)) for e in pages])
    data = table(results, "image_factors").filter(scenario="best-choice").to_pandas()
    data = data.assign(y=features[:, IMAGE_FEATURES.index("iMx")], x=data[factor])
    data["above"] = data.x > data.x.median()
    theirs = anova_lm(ols("y ~ C(participant) * C(above)", data).fit(), typ=2)[:3]
    wanted = {"scenario": "best-choice", "feature": "iMx", "factor": factor}
    ours = table(results, "anova").filter(**wanted)
    assert ours["effect"].to_list() == ["participant", "factor", "interaction"]
    assert ours["f"].to_list() == pytest.approx(theirs["F"].tolist(), rel=1e-4)
    assert ours["p"].to_list() == pytest.approx(theirs["PR(>F)"].tolist(), abs=1e-5)
    r = np.array([own.x.corr(own.y) for _, own in data.groupby("participant")])
    found = table(results, "correlations").filter(**wanted).select("mean", "sd").row(0)
    assert found == pytest.approx((r.mean(), r.std(ddof=1)), abs=1e-5)


def test_the_questionnaire_is_summed_up(results, simulated_study):
    grades = table(simulated_study / "tables", "responses").filter(item="fatigue")["value"]
    grades = grades.cast(pl.Int64)
    row = table(results, "questionnaire").filter(item="fatigue").row(0, named=True)
    assert (row["mean"], row["below_3"]) == (grades.mean(), (grades < 3).mean())
    assert row["below_3"] + row["from_3_to_7"] + row["above_7"] == 1


def test_exported_tables_give_the_factors_of_their_sessions(results, simulated_study):
    source = Source(simulated_study / "tables", True, print)
    entries = list(Factors(source, None).entries())
    assert [e.row for e in entries] == [e.row for e in source.entries()]
    last = entries[-1]
    saved = table(results, "image_factors").filter(participant="sim04", page=last.row["page"])
    assert last.factors["aoi"][:, :2] == pytest.approx(saved["saliency", CONTENT].to_numpy())


def test_a_study_without_pictures_gets_what_applies(gazelab, simulated_study):
    small_copy(simulated_study, ("sim01", "sim02"))
    gazelab("analyse", "study", "--where", "participant=sim02", "--out", "out")
    assert set(table("out", "anova")["factor"]) == {"target"}
    assert set(table("out", "participant_correlations")["participant"]) == {"sim02"}
    assert "saliency and similarity are unknown" in report()
    assert "--where" in gazelab("analyse", "study", "--where", "participant=x", fails=True)


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("analyse", "correlations"),
        ("annotate", "annotations"),
        ("evaluate --label target --split general --model lse --features aoi --jobs 1", "scores"),
        ("evaluate --label target --split participant --model default --jobs 1", "scores"),
    ],
)
def test_an_unusable_page_counts_as_little_as_none(gazelab, simulated_study, command, result):
    """Its eyes are lost for the second half, which no flag or column says."""
    pages = small_copy(simulated_study, ("sim01", "sim02", "sim03"))
    pages = pages.select("participant", "page", "order", "concept", "duration_ms", "^screen_.*$")
    first = pages.row(0, named=True)
    spoilt = (pl.col("participant") == first["participant"]) & (pl.col("page") == first["page"])
    lost = spoilt & (pl.col("t_ms") > first["duration_ms"] / 2)
    samples = table("study", "samples")
    samples.with_columns(pl.when(~lost).then(pl.col("x_px", "y_px"))).write_csv("study/samples.csv")
    name, *options = command.split()
    pages.filter(~spoilt).write_csv("study/pages.csv")
    gazelab(name, "study", *options, "--out", "without")
    pages.write_csv("study/pages.csv")
    said = gazelab(name, "study", *options, "--out", "out")
    for text in (said, report()):
        assert f"Left out 1 of {len(pages)} page(s) as unusable (eyes lost: 1)." in text
    ours, theirs = (table(out, result).drop("shown", strict=False) for out in ("out", "without"))
    assert ours.equals(theirs)


def test_ratings_in_the_folder_are_used_and_named(gazelab, simulated_study):
    small_copy(simulated_study)
    concepts = table("study", "aois")["concept"].unique().sort()
    rows = [f"r,a,b,{a.upper()},{b},{5 if a == b else 1},3\n" for a in concepts for b in concepts]
    Path("study", RATINGS_FILE).write_text(HEADER + "".join(rows), "utf-8")
    assert "Similarity is rated" in gazelab("analyse", "study", "--out", "out")
    assert set(table("out", "image_factors")["background similarity (rated)"]) == {3}
    anova = table("out", "anova").filter(feature="tTime", effect="factor")
    assert anova["split_at"].to_list() == [0.5, 2.5, 2.5]
    assert anova["f"].is_null().to_list() == [False, False, True]


@pytest.mark.parametrize(
    ("rows", "why"),
    [("r,a,b,{0},{1},1,2\n", "covers only"), ("r,a,b,{0},{1},1,\n", "Left out 1 of 1 similarity")],
)
def test_a_trial_rating_changes_no_result(gazelab, simulated_study, rows, why):
    small_copy(simulated_study, pictures=True)
    gazelab("analyse", "study", "--out", "before")
    concepts = table("study", "aois").filter(page="s1p01")["concept"].unique().sort()
    Path("study", RATINGS_FILE).write_text(HEADER + rows.format(*concepts), "utf-8")
    said = gazelab("analyse", "study", "--out", "out")
    assert why in said and "ratings are not used" in said and why in report()
    for name in ("selection_scores", "image_factors"):
        assert table("out", name).equals(table("before", name))
    gazelab("analyse", "study", "--ratings", Path("study", RATINGS_FILE), fails=True)


def test_ratings_of_another_collection_are_refused(gazelab, simulated_study):
    Path("other.csv").write_text(HEADER + "r,a,b,comet,moon,1,2\n", "utf-8")
    error = gazelab("analyse", simulated_study / "sessions", "--ratings", "other.csv", fails=True)
    assert "other.csv rates none" in error


def test_unknown_targets_and_a_damaged_picture_cost_only_their_part(gazelab, simulated_study):
    pages = small_copy(simulated_study, pictures=True)
    table("study", "aois").drop("target").write_csv("study/aois.csv")
    Path("study", pages["picture"][0]).write_bytes(b"")
    assert "no picture for 1 of" in gazelab("analyse", "study", "--out", "out")
    assert table("out", "anova")["factor"].n_unique() == 3
    assert "names no targets" in report()


def test_a_study_that_no_analysis_fits_is_told_so(gazelab, simulated_study):
    small_copy(simulated_study)
    Path("study/aois.csv").unlink()
    assert "No analysis applies" in gazelab("analyse", "study", fails=True)


def test_evaluate_selects_by_score_and_names_the_similarity(gazelab, simulated_study):
    small_copy(simulated_study, ("sim01", "sim02"), pictures=True)
    options = "--label target --split participant --model lse --selection score --jobs 1 --out out"
    gazelab("evaluate", "study", *options.split())
    assert set(table("out", "selection")["similarity"]) == {"from image content"}
    assert "from image content; those under 1 are dropped (as in Table 14)" in report()
    assert "from image content (as in Figures 18 and 19)" in report()


def test_dwell_goes_with_the_chosen_snack(gazelab, shared):
    gazelab("analyse", shared / "studies/snack-grids", "--out", "out")
    assert table("out", "correlations").filter(feature="iAd")["mean"].item() > 0.3


def test_two_models_labels_do_not_matter(gazelab, simulated_study):
    small_copy(simulated_study)
    Path("study/labels.csv").write_text(
        "participant,page,label,prediction\n" + "sim01,1,target,1\n" * 2
    )
    assert "The report is" in gazelab("analyse", "study", "--out", "out")
