"""Labels a study's showings afresh, since a session's own labels may have learned from truth."""

from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from classify.annotation.pooling import showings
from classify.models.base import Model
from classify.online import Labeller
from classify.predict import LABEL_COLUMNS, label_rows
from classify.study.pages import entries, judged
from classify.study.tables import KEY, Study

UNNAMED_CONCEPT = "target"
"""Stands for what was searched for, on pages that do not say."""


def gaze_showings(studies: Iterable[Study], model: Model) -> pl.DataFrame:
    """`pooling.showings` with each one's `prediction`. Empty if no page names its images."""
    labellers = defaultdict[tuple[str, bool], Labeller](lambda: Labeller([model], use_truth=False))
    parts = []
    for study in map(judged, filter(names_images, studies)):
        rows = []
        for entry in (entry for entry in entries(study) if entry.usable):
            labeller = labellers[entry.participant, entry.simulated]
            rows += label_rows(entry.participant, entry.row["page"], labeller.label(entry.page), 0)
            labeller.learn(entry.page, {})
        labels = pl.DataFrame(rows, LABEL_COLUMNS, orient="row")
        aois = study["aois"].with_columns(pl.col("aoi", "item").cast(pl.String))
        shown = showings(study["pages"].lazy(), aois.lazy(), labels.lazy()).collect()
        decided = labels.select(*KEY, "aoi", pl.col("prediction").cast(pl.Int8))
        parts.append(
            shown.join(decided, on=[*KEY, "aoi"], maintain_order="left").with_columns(
                pl.col("concept").fill_null(UNNAMED_CONCEPT)
            )
        )
    return pl.concat(parts) if parts else pl.DataFrame()


def names_images(study: Study) -> bool:
    aois = study.get("aois")
    return aois is not None and "item" in aois.columns and aois["item"].is_not_null().any()
