"""Labels a recorded study, page by page, as a live session would have."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import polars as pl

from classify.online import Labeller
from classify.page import Label
from classify.quality import Reason
from classify.scoreboard import Scoreboard
from classify.scores import AnyScores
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
    "probabilities": pl.String,
    "low": pl.Float64,
    "high": pl.Float64,
}


class Predictions(NamedTuple):
    labels: pl.DataFrame
    scores: dict[str, AnyScores]
    """Empty if the truth is unknown."""


def label_rows(
    participant: str, page: str, labels: Sequence[Label], simulated: int | None
) -> list[tuple[object, ...]]:
    return [
        (
            participant,
            page,
            aoi,
            label,
            str(prediction),
            probability,
            model,
            simulated,
            json.dumps(classes, ensure_ascii=False) if classes else None,
            *(interval or (None, None)),
        )
        for aoi, label, prediction, probability, model, classes, interval in labels
    ]


def predict(
    entries: Iterable[Entry], labeller_for: Callable[[Entry], Labeller], replay: bool = False
) -> Predictions:
    """`labeller_for` gives the same labeller for all the pages that it should adapt over.

    To `replay` a session, the models learn from exactly the pages that its own did.
    """
    rows: list[tuple[object, ...]] = []
    board = Scoreboard()
    for entry in entries:
        labeller, row = labeller_for(entry), entry.row
        labels = labeller.label(entry.page) if entry.page.has_gaze else []
        # A running session knows nothing of the operator's flags.
        sound = entry.usable or row.get("unusable_because") == Reason.WRONG_TASK
        if row.get("learnt_from") != 0 if replay else sound:
            labeller.learn(entry.page, entry.truth)
        rows += label_rows(entry.participant, row["page"], labels, row.get("simulated"))
        board.add(row, entry.aoi_rows, labels)
    return Predictions(pl.DataFrame(rows, LABEL_COLUMNS, orient="row"), board.scores())
