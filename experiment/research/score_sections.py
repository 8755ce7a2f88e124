"""The parts of an evaluation's report that every label has."""

import polars as pl

from classify.evaluation.comparison import Tables, tag_columns
from experiment.report.document import Document
from experiment.report.methods import counted
from experiment.research import score_plots
from experiment.research.score_tables import headline, method_names, readable, where

CURVE = "learning-curve"
_MOST_DETAILED = 6
_MOST_RANKED = 60


def main_scores(scores: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """By split, best first. The thesis's classifiers are at their own best threshold.

    A split by days is at its most training days. No method here is told a page's condition.
    """
    shown = where(scores.filter(pl.col("split") != CURVE), threshold="tuned")
    if "training_days" in shown.columns:
        days = pl.col("training_days")
        shown = shown.filter(days.eq_missing(days.max().over("split")))
    if "condition" in shown.columns:
        shown = shown.filter(pl.col("condition").ne_missing("true"))
    ranked = [
        part.sort(headline(scores), descending=True, nulls_last=True, maintain_order=True)
        for part in shown.partition_by("split", maintain_order=True)
    ]
    return {part["split"][0]: part for part in ranked}


def split_name(scores: pl.DataFrame) -> str:
    """Of one of the `main_scores`."""
    first = scores.row(0, named=True)
    days = first.get("training_days")
    return str(first["split"]) + (f", after {counted(days, 'training day')}" if days else "")


def add_split(document: Document, tables: Tables, scores: pl.DataFrame, label: str) -> None:
    measure, names = headline(scores), method_names(scores)
    document.figure(
        score_plots.ranking(scores[:_MOST_RANKED], names[:_MOST_RANKED], measure),
        f"{score_plots.title(measure)} of each method, with its 95% interval over participants.",
    )
    table = readable(scores)
    formats = {column.name: ".3f" for column in table if column.dtype.is_float()}
    document.table(table, "Scores", formats, folded=len(scores) > 12)
    for name, row in zip(names[:_MOST_DETAILED], scores.iter_rows(named=True), strict=False):
        if "predictions" not in tables:
            return
        own = rows_of(tables["predictions"], {tag: row[tag] for tag in tag_columns(scores)})
        if measure == "spearman":
            document.figure(score_plots.scatter(own["truth"], own["prediction"], label), name)
        else:
            document.confusion(own["truth"].to_list(), own["prediction"].to_list(), name)


def add_participants(document: Document, tables: Tables, scores: pl.DataFrame) -> None:
    """A column for each of the best methods."""
    measure = "accuracy" if "accuracy" in scores.columns else headline(scores)
    best, columns = scores[:_MOST_DETAILED], []
    for name, row in zip(method_names(scores), best.iter_rows(named=True), strict=False):
        own = rows_of(tables["participants"], {tag: row[tag] for tag in tag_columns(scores)})
        columns.append(own.select(Participant="participant", **{name: measure}))
    caption = f"{score_plots.title(measure)} of each participant"
    document.table(pl.concat(columns, how="align"), caption, folded=True)


def rows_of(table: pl.DataFrame, tags: dict[str, object]) -> pl.DataFrame:
    return table.filter(pl.col(name).eq_missing(value) for name, value in tags.items())
