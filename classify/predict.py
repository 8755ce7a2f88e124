"""Labels a recorded study, page by page, as a live session would have."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from classify.online import Labeller
from classify.page import Label
from classify.scores import Scores, score_fairly
from classify.study.pages import Entry

LABEL_COLUMNS = {
    "participant": pl.String,
    "page": pl.String,
    "aoi": pl.String,
    "label": pl.String,
    "prediction": pl.String,
    "probability": pl.Float64,
    "model": pl.String,
    "simulated": pl.Int8,
}


class Predictions(NamedTuple):
    labels: pl.DataFrame
    scores: dict[str, Scores]
    """Empty if the truth is unknown."""


def label_rows(
    participant: str, page: str, labels: Sequence[Label], simulated: int | None
) -> list[tuple[object, ...]]:
    return [
        (participant, page, aoi, label, str(prediction), probability, model, simulated)
        for aoi, label, prediction, probability, model in labels
    ]


def predict(entries: Iterable[Entry], labeller_for: Callable[[Entry], Labeller]) -> Predictions:
    """`labeller_for` gives the same labeller for all the pages that it should adapt over."""
    rows: list[tuple[object, ...]] = []
    scored = [np.empty((0, 4))]
    for entry in entries:
        labeller = labeller_for(entry)
        labels = labeller.label(entry.page)
        labeller.learn(entry.page, entry.truth)
        rows += label_rows(entry.participant, entry.row["page"], labels, entry.row.get("simulated"))
        images = [(one.prediction, one.probability) for one in labels if one.label == "target"]
        if entry.scored and images:
            given = np.array(images, float)
            scored.append(np.column_stack([entry.truth["target"], given, entry.giveaway]))
    table = np.concatenate(scored)
    return Predictions(
        pl.DataFrame(rows, LABEL_COLUMNS, orient="row"),
        score_fairly(*table.T),
    )
