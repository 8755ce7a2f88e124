"""The parts of an evaluation's report that follow Boisvert's tables and figures."""

import numpy as np
import polars as pl

from classify.evaluation.cases import Cases
from classify.evaluation.comparison import Tables
from classify.evaluation.pages.boisvert.ratings import COMPONENT
from classify.evaluation.pages.boisvert.tasks import ALL_TASKS
from classify.features.boisvert.looks import DENSITY, GRID
from experiment.report.document import Document, shown
from experiment.research import viewing_plots

_MOST_BARS = 15
_RISE = "Rise in out-of-bag error"


def add_sections(document: Document, tables: Tables, cases: Cases) -> None:
    """Nothing, unless the thesis's tables were made."""
    if "oob_importance" in tables and cases.classes:
        _add_tasks(document, tables)
    if "ratings" in tables:
        _add_ratings(document, tables["ratings"])
    if "oob_importance" in tables:
        _add_importance(document, tables["oob_importance"])


def _add_tasks(document: Document, tables: Tables) -> None:
    document.section("Boisvert's tasks")
    document.paragraph(
        "Accuracy of the random forest. p1 tests on new images, and p2 on other pages of the same "
        "people and images. Both can learn who is looking; the split by participant cannot."
    )
    every = tables["scores"].filter(model="forest").with_columns(tasks=pl.lit(ALL_TASKS))
    rows = pl.concat([every, tables.get("task_pairs", every.clear())], how="diagonal_relaxed")
    for split, own in _by_split(rows).items():
        number = {"p1": " (as in Table 3.2)", "p2": " (as in Table 3.3)"}.get(split, "")
        _accuracies(document, own, f"Split {split}{number}")
    if "pooled_observers" in tables:
        caption = "One map for all who saw an image under a task, on new images (as in Table 3.1)"
        _accuracies(document, tables["pooled_observers"], caption)


def _accuracies(document: Document, rows: pl.DataFrame, caption: str) -> None:
    trivial = rows.unique("tasks", maintain_order=True).with_columns(
        features=pl.lit("commonest class"), accuracy="trivial_accuracy"
    )
    table = pl.concat([trivial, rows]).pivot("tasks", index="features", values="accuracy")
    table = table.rename({"features": "Features", ALL_TASKS: "All tasks"}, strict=False)
    document.table(table, caption, dict.fromkeys(table.columns, ".1%"))


def _add_ratings(document: Document, rows: pl.DataFrame) -> None:
    document.section("Boisvert's ratings")
    document.paragraph(
        "Pearson's r between held-out predictions and the truth. * is p < 0.05 and ** is p < 0.01 "
        "for r above 0, uncorrected, with pages taken as independent. gazelab analyse shows what "
        "the JADE components are made of."
    )
    cells = [
        shown(r, ".2f") + ("" if p is None else "*" * ((p < 0.05) + (p < 0.01)))
        for r, p in rows.select("pearson", "p").rows()
    ]
    component = pl.col("rating").str.starts_with(COMPONENT)
    for split, own in _by_split(rows.with_columns(cell=pl.Series(cells))).items():
        for part, title, number in (
            (own.filter(~component, model="forest"), "Random forest", 2),
            (own.filter(model="lasso"), "Lasso", 3),
            (own.filter(component), "Random forest on the components", 4),
        ):
            table = part.rename({"features": "Features"})
            table = table.pivot("rating", index="Features", values="cell")
            document.table(table, f"{title}, split {split} (as in Table 4.{number})")


def _by_split(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """A split with several amounts of training has a table for each."""
    amounts = [name for name in ("training_pages", "training_days") if name in rows.columns]
    titles = {}
    for (split, *values), own in rows.group_by("split", *amounts, maintain_order=True):
        named = [f"{v} {n.replace('_', ' ')}" for n, v in zip(amounts, values, strict=True) if v]
        titles[", ".join([str(split), *named])] = own
    return titles


def _add_importance(document: Document, rows: pl.DataFrame) -> None:
    document.section("Out-of-bag importance")
    document.paragraph(
        "How much a tree's error rises when one feature is shuffled among the training pages that "
        "it did not draw, as a mean over trees and folds. The error is the share of wrong classes, "
        "or the squared error as a share of the variance. Features that are alike share the credit."
    )
    means = rows.group_by("features", "feature", maintain_order=True).agg(pl.mean("importance"))
    on_map, cells = pl.col("feature").is_in(DENSITY), {name: n for n, name in enumerate(DENSITY)}
    for (features,), own in means.filter(on_map).group_by("features", maintain_order=True):
        grid = np.zeros(GRID * GRID)
        grid[[cells[name] for name in own["feature"]]] = own["importance"]
        figure = viewing_plots.maps({str(features): grid.reshape(GRID, GRID)}, _RISE)
        document.figure(figure, "Each part of the picture (as in Figures 3.3, 3.4 and 4.4).")
    for (features,), own in means.filter(~on_map).group_by("features", maintain_order=True):
        if len(own) > 1:
            best = own.sort("importance", descending=True, maintain_order=True)[:_MOST_BARS]
            figure = viewing_plots.bars(
                best["feature"].to_list(), best["importance"].to_list(), _RISE
            )
            document.figure(figure, f"{features}: the {len(best)} most important of {len(own)}.")
