"""Labels a recorded study, page by page, as a live session would have."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from classify.models.columns import class_key, read_value
from classify.online import Labeller
from classify.page import Label
from classify.scores import AnyScores, score_classes, score_fairly, score_numbers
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


def predict(entries: Iterable[Entry], labeller_for: Callable[[Entry], Labeller]) -> Predictions:
    """`labeller_for` gives the same labeller for all the pages that it should adapt over."""
    rows: list[tuple[object, ...]] = []
    scored = [np.empty((0, 4))]
    by_column: defaultdict[str, list[tuple[float | str, Label]]] = defaultdict(list)
    for entry in entries:
        labeller = labeller_for(entry)
        labels = labeller.label(entry.page)
        labeller.learn(entry.page, entry.truth)
        rows += label_rows(entry.participant, entry.row["page"], labels, entry.row.get("simulated"))
        images = [(one.prediction, one.probability) for one in labels if one.label == "target"]
        if entry.scored and images:
            given = np.array(images, float)
            scored.append(np.column_stack([entry.truth["target"], given, entry.giveaway]))
        for label in labels:
            if entry.scored and label.aoi is None:
                value = read_value(entry.truth, label.label)
                if isinstance(value, float) or (value and label.probability is not None):
                    by_column[label.label].append((value, label))
    scores: dict[str, AnyScores] = {**score_fairly(*np.concatenate(scored).T)}
    scores |= {column: _score_pages(pairs) for column, pairs in by_column.items()}
    return Predictions(pl.DataFrame(rows, LABEL_COLUMNS, orient="row"), scores)


def _score_pages(pairs: Sequence[tuple[float | str, Label]]) -> AnyScores:
    truth = [value for value, _ in pairs]
    given = [class_key(label.prediction) for _, label in pairs]
    if all(label.probability is None for _, label in pairs):
        return score_numbers(np.array(truth, float), np.array(given, float))
    return score_classes(truth, given)
