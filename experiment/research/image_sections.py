"""The tables and figures of Hajimirza's chapter 6, for the study at hand."""

import polars as pl

from classify.evaluation.choices import DEFAULT
from classify.evaluation.comparison import Tables
from classify.evaluation.methods import GAZE
from classify.evaluation.thesis import FIXED
from experiment.report.document import Document
from experiment.research import score_plots
from experiment.research.score_plots import title
from experiment.research.score_sections import CURVE
from experiment.research.score_tables import where

_MEASURES = ("f1", "precision", "recall")
_SELECTIONS = {
    "score": ("By selection score", "Figures 18 and 19"),
    "backward": ("By backward elimination", "Figures 20 and 21"),
}
_MOST_RULES = 16


def add_sections(document: Document, tables: Tables, prefix: str) -> None:
    scores = tables["scores"]
    thesis = scores.clear()
    if "threshold" in scores.columns:
        thesis = scores.filter(threshold=FIXED)
    plain = where(thesis, selection="none", pca="no")
    document.section(f"{prefix}Learning curve")
    _add_curves(document, plain.filter(split=CURVE), scores.filter(split=CURVE, model=DEFAULT))
    document.section(f"{prefix}Five classifiers")
    _add_classifiers(document, plain.filter(pl.col("split") != CURVE))
    if "selection" in tables:
        document.section(f"{prefix}Feature selection")
        _add_selection(document, thesis, tables["selection"].filter(pl.col("split") != CURVE))
    document.section(f"{prefix}Probabilities and rules")
    if "calibration" in tables:
        bins = where(tables["calibration"].filter(model=DEFAULT), earlier_pages=GAZE)
        for (split,), own in bins.group_by("split", maintain_order=True):
            caption = f"How well the default's probabilities are calibrated; split {split}."
            document.figure(score_plots.reliability(own), caption)
    if "rules" in tables:
        rules = tables["rules"]
        first = where(rules, **rules.drop("rule", "features").row(0, named=True))
        document.table(
            first.select(Features="features", Rule="rule")[:_MOST_RULES],
            "The fuzzy rules of the first fold; rules.csv has those of all",
            folded=True,
        )


def _add_curves(document: Document, thesis: pl.DataFrame, default: pl.DataFrame) -> None:
    if thesis.is_empty() and default.is_empty():
        return
    document.paragraph(
        "Each classifier is fitted on a participant's first pages and scored on the rest, at the "
        "thesis's threshold of 0.5. The default starts from other people and adapts on the same "
        "pages. The fewer pages are left to score, the noisier the curves."
    )
    panels = {"default": thesis}
    if len(thesis):
        panels = {part["features"][0]: part for part in thesis.partition_by("features")}
    for measure in _MEASURES:
        caption = f"{title(measure)} by the number of training pages (as in Figure 15)."
        document.figure(score_plots.curves(panels, default, measure), caption)


def _add_classifiers(document: Document, scores: pl.DataFrame) -> None:
    for (split,), own in scores.group_by("split", maintain_order=True):
        if str(split).startswith(("middle", "last")):
            continue
        figure = "16" if str(split).startswith("first") else "22"
        caption = f"Split {split}, at the threshold of 0.5 (as in Figure {figure})."
        document.figure(score_plots.bars(own, "model", "features", _MEASURES), caption)
    parts = scores.filter(pl.col("split").str.contains("^(first|middle|last)"))
    if parts["split"].n_unique() > 1:
        wide = parts.with_columns(group=pl.format("{}\n{}", "model", "features"))
        caption = "F1 by which of a participant's pages are fitted on (as in Figure 17)."
        document.figure(score_plots.bars(wide, "group", "split", ["f1"]), caption)


def _add_selection(document: Document, scores: pl.DataFrame, chosen: pl.DataFrame) -> None:
    document.paragraph(
        "Features are chosen afresh in every fold, from its training pages alone. The tables give "
        "means over folds. PCA keeps 98% of the chosen features' variance."
    )
    for (split, selection), own in chosen.group_by("split", "selection", maintain_order=True):
        heading, figures = _SELECTIONS[str(selection)]
        which = f", with similarity {own['similarity'][0]}" if selection == "score" else ""
        heading += which
        document.heading(f"{heading}; split {split}")
        by_feature = own.group_by("model", "features", "feature", maintain_order=True).agg(
            pl.col("kept", "step").mean(), pl.col("score").median()
        )
        if selection == "score":
            table = by_feature.unique(["features", "feature"], maintain_order=True)
            caption = f"Selection scores{which}; those under 1 are dropped (as in Table 14)"
            columns = {"feature": "Feature", "score": "Median score", "kept": "Kept in"}
        else:
            table = by_feature.sort("model", "features", "step", nulls_last=True)
            caption = "Order of removal, and validation F1 after it (as in Tables 15 and 16)"
            columns = {"model": "Classifier", "feature": "Feature", "step": "Mean step"}
            columns |= {"score": "Median F1", "kept": "Kept in"}
        shown = table.select(pl.col(name).alias(header) for name, header in columns.items())
        document.table(shown, caption, {"Kept in": ".0%"}, folded=True)
        tried = scores.filter(split=split, selection=selection)
        for (pca,), part in tried.group_by("pca", maintain_order=True):
            caption = f"{heading}{', then PCA' if pca == 'yes' else ''} (as in {figures})."
            document.figure(score_plots.bars(part, "model", "features", _MEASURES), caption)
