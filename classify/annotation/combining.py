"""One probability for each image and concept, from pooled gaze and from the image's content.

Names only join tables here, and no truth is passed in.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit, logit

from classify.annotation.content import Content
from classify.annotation.pooling import SUREST, model_names, pool
from classify.page import Floats

THRESHOLD = 0.35
"""Below a half, since F1 is best when deciding at about half of the F1 that can be reached."""
FEWEST_IMAGES = 10
"""With gaze on fewer, a concept's looks are not learned."""
_PRIOR_PRECISION = np.diag([0.01, 0.3])  # of the content's intercept and slope


def annotate(shown: pl.DataFrame, items: Sequence[str], content: Content | None) -> pl.DataFrame:
    """A row for each concept of `shown` and each image, whether in `items` or only in `shown`.

    `shown` is from `pooling.showings`, and `content` describes `items`, in their order.
    """
    collection = pl.DataFrame({"item": items}, {"item": pl.String}).with_row_index("row")
    tables = [
        _annotate_concept(showings, collection, content)
        for showings in shown.partition_by("concept")
    ]
    return pl.concat(tables).sort(
        "concept", "probability", "item", descending=[False, True, False], nulls_last=True
    )


def _annotate_concept(
    shown: pl.DataFrame, collection: pl.DataFrame, content: Content | None
) -> pl.DataFrame:
    # Unlike a mean of log odds, a mean of probabilities does not drift with the number of showings.
    lessons = shown.group_by("item", "participant").agg(lesson=pl.col("probability").mean())
    table = (
        pool(shown.lazy())
        .collect()
        .join(lessons.group_by("item").agg(pl.col("lesson").mean()), on="item")
        .join(collection, on="item", how="full", coalesce=True)
    )
    single = shown["probability"].to_numpy().clip(1 - SUREST, SUREST)
    counts = table["showings"].fill_null(0).to_numpy()
    gaze = logit(table["probability"].to_numpy()) - _lift_from_averaging(logit(single), counts)
    looks, both = np.full(len(table), np.nan), gaze.copy()
    pictured = table["row"].is_not_null().to_numpy()
    taught = pictured & (counts > 0)
    if content and taught.sum() >= FEWEST_IMAGES:
        rows = table["row"].fill_null(0).to_numpy().astype(np.intp)
        scores = content.scores(rows[taught], table["lesson"].to_numpy()[taught])[rows]
        # The gaze model's own prior comes out, since the content takes its place.
        evidence = np.where(counts > 0, gaze - logit(single.mean()), 0)
        looks[pictured] = _calibrated(scores, evidence, taught)[pictured]
        both[pictured] = (looks + evidence)[pictured]

    def column(log_odds: Floats) -> pl.Series:
        return pl.Series(expit(log_odds)).fill_nan(None).round(6)

    return table.select(
        "item",
        concept=pl.lit(shown["concept"][0]),
        decision=(column(both) > THRESHOLD).cast(pl.Int8),
        probability=column(both),
        gaze_probability=column(gaze),
        content_probability=column(looks),
        **{name: pl.col(name).fill_null(0) for name in ("participants", "pages", "showings")},
        model=pl.lit(shown.select(model_names(pl.col("model"))).item(), pl.String),
        simulated=pl.lit(shown["simulated"].max(), pl.Int8),
    )


def _lift_from_averaging(log_odds: Floats, counts: NDArray[np.int64]) -> Floats:
    """How much higher the mean of so many random showings typically is than a single one.

    Most showings get low odds and a few get high ones, so the mean of many lies above the typical
    showing. Left in, that would rank often-shown images higher even if gaze were random.
    """
    most = min(int(counts.max()), 100)
    draws = np.random.default_rng(0).choice(np.sort(log_odds), (most, 4000))
    typical = np.median(draws.cumsum(axis=0), axis=1) / np.arange(1, most + 1)
    return np.asarray(typical[counts.clip(1, most) - 1] - typical[0], float)


def _calibrated(scores: Floats, evidence: Floats, taught: NDArray[np.bool_]) -> Floats:
    """Log odds from content scores, by the line under which the gaze evidence is likeliest.

    Expectation maximisation, with each image's class as the unknown.
    """
    standard = (scores - scores[taught].mean()) / max(scores[taught].std(), 1e-6)
    terms = np.column_stack([np.ones(len(scores)), standard])
    known, line = terms[taught], np.array([-1.0, 0.0])
    for _ in range(200):
        expected, believed = expit(known @ line), expit(known @ line + evidence[taught])
        curvature = (known.T * expected * (1 - expected)) @ known + _PRIOR_PRECISION
        slope = known.T @ (believed - expected) - _PRIOR_PRECISION @ line
        line += np.linalg.solve(curvature, slope).clip(-1, 1)
        line[1] = max(line[1], 0)  # looking like the targets never counts against an image
    return np.asarray(terms @ line, float)
