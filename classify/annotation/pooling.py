"""Pools the probabilities that an image was given, over pages and then over participants.

Log odds are averaged, not summed: the showings of one image share whatever makes it catch the
eye, so a sum would grow certain of any image that is shown often enough.
"""

import polars as pl

from classify.study.tables import KEY

IMAGE = ["item", "concept"]
SUREST = 0.999
"""No single showing may count as surer than this, or it would outvote all the others."""


def showings(pages: pl.LazyFrame, aois: pl.LazyFrame, labels: pl.LazyFrame) -> pl.LazyFrame:
    """A row for each time that an image was labelled on a page that counts.

    `concept` is the one that the participant was looking for. Of `aois`, only names are read.
    """
    have = pages.collect_schema().names()

    def flag(name: str, default: int) -> pl.Expr:
        return pl.col(name).fill_null(default) if name in have else pl.lit(default)

    concepts = [pl.col(name).cast(pl.String) for name in ("concept", "stimulus") if name in have]
    counted = pages.with_columns(
        concept=pl.coalesce(*concepts, pl.lit(None, pl.String)),
        simulated=flag("simulated", 0).cast(pl.Int8),
        counts=(flag("practice", 0) + flag("wrong_task", 0) == 0) & (flag("complete", 1) == 1),
    ).filter("counts")
    probability = pl.col("probability")
    # A page without gaze gives all of its images the same probability, which says nothing.
    telling = (probability.n_unique().over(KEY) > 1) | (pl.len().over(KEY) == 1)
    return (
        labels.filter(label="target")
        .select(*KEY, "aoi", probability.cast(pl.Float64, strict=False))
        .filter(probability.is_between(0, 1))
        .filter(telling)
        .join(aois.select(*KEY, "aoi", "item").drop_nulls("item"), on=[*KEY, "aoi"])
        .join(counted.select(*KEY, "concept", "simulated"), on=KEY)
        .select(*IMAGE, *KEY, "aoi", "probability", "simulated")
        .sort("concept", "item", *KEY, "aoi")
    )


def pool(shown: pl.LazyFrame) -> pl.LazyFrame:
    """A row for each image and concept, likeliest first. Every participant has the same say."""
    bounded = pl.col("probability").clip(1 - SUREST, SUREST)
    log_odds = pl.col("log_odds")
    by_person = shown.group_by(*IMAGE, "participant").agg(
        log_odds=(bounded / (1 - bounded)).log().mean(),
        showings=pl.len(),
        pages=pl.col("page").n_unique(),
        simulated=pl.col("simulated").max(),
    )
    return (
        by_person.group_by(IMAGE)
        .agg(
            probability=_probability(log_odds.mean()),
            participants=pl.len().cast(pl.Int64),
            pages=pl.col("pages").sum().cast(pl.Int64),
            showings=pl.col("showings").sum().cast(pl.Int64),
            lowest=_probability(log_odds.min()),
            highest=_probability(log_odds.max()),
            simulated=pl.col("simulated").max(),
        )
        .sort("concept", "probability", "item", descending=[False, True, False])
    )


def _probability(log_odds: pl.Expr) -> pl.Expr:
    return (1 / (1 + (-log_odds).exp())).round(6)
