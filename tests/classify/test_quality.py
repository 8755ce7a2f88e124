import numpy as np
import polars as pl
import pytest

from classify.page import Label
from classify.quality import Limits, coverage, left_out, reasons
from classify.scoreboard import Scoreboard
from classify.study.pages import entries

STEADY = np.arange(0, 10_000, 1000 / 150)


def why(t_ms, lost=(), counter=None, duration_ms=10_000, limits=None, **facts):
    x_px = np.full(len(t_ms), 100.0)
    x_px[list(lost)] = np.nan
    row = coverage(np.asarray(t_ms, float), x_px, duration_ms, counter)._asdict()
    return reasons(row | facts, limits or Limits())


@pytest.mark.parametrize(
    "t_ms",
    [
        STEADY,
        STEADY.round(),
        np.arange(0, 10_000, 0.5).round(),
        np.repeat(STEADY[::3], 3) + np.tile([0, 0.01, 0.02], 500),
        np.repeat(STEADY[::3], 3),
        np.cumsum(np.random.default_rng(0).gamma(6, 40 / 6, 250)).clip(0, 9999),
    ],
    ids=["steady", "whole ms", "2000 Hz in whole ms", "bursts", "stamped in threes", "webcam"],
)
def test_a_whole_page_is_usable_however_its_samples_are_stamped(t_ms):
    assert why(t_ms) == []
    expected = coverage(t_ms, t_ms, 10_000).expected_samples
    assert expected == pytest.approx(len(t_ms), rel=0.06)


def test_what_is_missing_is_read_from_the_samples():
    assert why(STEADY[:50], duration_ms=15_000) == ["gap in the gaze", "samples missing"]
    assert why(np.delete(STEADY, range(600, 780))) == ["gap in the gaze"]
    assert why(np.delete(STEADY, range(600, 660))) == []
    at_random = np.sort(np.random.default_rng(0).choice(STEADY, 1000, replace=False))
    assert why(at_random) == ["samples missing"]
    assert why(STEADY[::2], counter=np.arange(0, 1500, 2)) == ["samples missing"]
    assert why(STEADY, lost=range(700)) == ["eyes lost"]
    assert why(STEADY, lost=range(1500)) == why([]) == ["no gaze"]


def test_the_limits_are_settings():
    facts = {"validation_passed": 0, "hidden_ms": 6000, "lost": range(700)}
    assert why(STEADY, **facts) == ["validation failed", "window hidden", "eyes lost"]
    lax = Limits(max_eyes_lost=0.5, max_hidden_s=10, needs_validation=False)
    assert why(STEADY, limits=lax, **facts) == []


def study(**columns):
    pages = pl.DataFrame({"participant": "p", "page": ["whole", "hole", "blind"], **columns})
    times = {"whole": STEADY + 5e6, "hole": np.delete(STEADY, range(300, 900)), "blind": STEADY}
    samples = pl.concat(
        pl.DataFrame({"t_ms": t_ms}).with_columns(
            participant=pl.lit("p"),
            page=pl.lit(page),
            x_px=pl.lit(None if page == "blind" else 1.0, float),
            y_px=1.0,
        )
        for page, t_ms in times.items()
    )
    return {"pages": pages, "samples": samples}


def test_a_labs_own_tables_are_judged_too_and_their_own_verdict_is_kept():
    rows = [entry.row for entry in entries(study())]
    assert [row["usable"] for row in rows] == [1, 0, 0]
    assert left_out(rows) == (
        "Left out 2 of 3 page(s) as unusable (gap in the gaze: 1, samples missing: 1, no gaze: 1)."
    )
    assert [entry.scored for entry in entries(study(usable=[0, 1, None]))] == [False, True, False]


def test_the_scoreboard_counts_only_usable_pages_that_are_not_practice():
    board = Scoreboard()
    aois = [{"aoi": 1, "target": 1}, {"aoi": 2, "target": 0}]
    for row, guess in (({"usable": 1}, 1), ({"usable": 0}, 0), ({"usable": 1, "practice": 1}, 0)):
        labels = [Label(str(n), "target", int(guess == n), 0.5, "m") for n in (1, 2)]
        way = Label(None, "condition", "Reading" if guess else "scanning", 0.9, "m")
        board.add(row | {"condition": "reading"}, aois, [*labels, way])
    scores = board.scores()
    assert (scores["all images"].images, scores["all images"].f1) == (2, 1)
    assert (scores["condition"].pages, scores["condition"].accuracy) == (1, 1)
    assert board.left_out.startswith("Left out 1 of 3")
