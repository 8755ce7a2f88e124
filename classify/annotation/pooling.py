"""Pools the probabilities that an image was given, over pages and then over participants.

Log odds are averaged, not summed: the showings of one image share whatever makes it catch the
eye, so a sum would grow certain of any image that is shown often enough.
"""

import polars as pl

from classify.quality import is_scored
from classify.study.tables import KEY

IMAGE = ["item", "concept"]
SUREST = 0.999
"""No single showing may count as surer than this, or it would outvote all the others."""


def showings(pages: pl.LazyFrame, aois: pl.LazyFrame, labels: pl.LazyFrame) -> pl.LazyFrame:
    """A row for each time that an image was labelled on a page that is scored.

    `concept` is the one that the participant was looking for. Of `aois`, only names are read.
    """
    table = pages.collect()
    scored = pl.Series([is_scored(row) for row in table.iter_rows(named=True)], dtype=pl.Boolean)
    concepts = [pl.col(n).cast(pl.String) for n in ("concept", "stimulus") if n in table.columns]
    simulated = pl.col("simulated").fill_null(0) if "simulated" in table.columns else pl.lit(0)
    counted = table.filter(scored).select(
        *KEY,
        concept=pl.coalesce(*concepts, pl.lit(None, pl.String)),
        simulated=simulated.cast(pl.Int8),
    )
    probability = pl.col("probability")
    model = pl.col("model") if "model" in labels.collect_schema() else pl.lit(None)
    return (
        labels.filter(label="target")
        .select(*KEY, "aoi", probability.cast(pl.Float64, strict=False), model=model.cast(str))
        .filter(probability.is_between(0, 1))
        .join(aois.select(*KEY, "aoi", "item").drop_nulls("item"), on=[*KEY, "aoi"])
        .join(counted.lazy(), on=KEY)
        .select(*IMAGE, *KEY, "aoi", "probability", "model", "simulated")
        .sort("concept", "item", *KEY, "aoi")
    )


def model_names(names: pl.Expr) -> pl.Expr:
    """Each once, in one cell."""
    return names.drop_nulls().unique().sort().str.join("; ").replace("", None)


def pool(shown: pl.LazyFrame) -> pl.LazyFrame:
    """A row for each image and concept, likeliest first. Every participant has the same say."""
    bounded = pl.col("probability").clip(1 - SUREST, SUREST)
    log_odds = pl.col("log_odds")
    by_person = shown.group_by(*IMAGE, "participant").agg(
        log_odds=(bounded / (1 - bounded)).log().mean(),
        showings=pl.len(),
        pages=pl.col("page").n_unique(),
        model=pl.col("model").unique(),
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
            model=model_names(pl.col("model").explode()),
            simulated=pl.col("simulated").max(),
        )
        .sort("concept", "probability", "item", descending=[False, True, False])
    )


def _probability(log_odds: pl.Expr) -> pl.Expr:
    return (1 / (1 + (-log_odds).exp())).round(6)
