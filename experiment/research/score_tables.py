"""The `scores` table as a reader sees it, in the report and on the terminal."""

import polars as pl

from classify.evaluation.comparison import tag_columns
from experiment.report.document import shown
from experiment.research.score_plots import TRIVIAL, title

_SHOWN = {
    "f1": ("f1", "trivial_f1", "auc", "precision", "recall", "f1_without_ending"),
    "balanced_accuracy": ("balanced_accuracy", "chance", "accuracy", "trivial_accuracy"),
    "spearman": ("spearman", "pearson", "mean_error", "trivial_mean_error"),
}
_HEADERS = {
    "trivial_f1": "F1 of all TC+",
    "f1_without_ending": "F1 without the page-ending image",
    "trivial_accuracy": "Commonest class",
    "trivial_mean_error": "Error of the mean",
}
_USUAL = {"selection": "none", "pca": "no"}
_ALWAYS_TOLD = ("features", "selection", "tuning", "condition")
_PHRASES = {
    "earlier_pages": "earlier pages: {}",
    "threshold": "threshold {}",
    "selection": "{} selection",
    "pca": "PCA",
    "training_pages": "{} training pages",
    "training_days": "{} training days",
    "condition": "{} condition",
}


def headline(scores: pl.DataFrame) -> str:
    return next((measure for measure in _SHOWN if measure in scores.columns), "accuracy")


def where(table: pl.DataFrame, **wanted: object) -> pl.DataFrame:
    """The rows with these tags, and those that have no such tag."""
    tests = [
        pl.col(name).is_null() | pl.col(name).eq_missing(value)
        for name, value in wanted.items()
        if name in table.columns
    ]
    return table.filter(True, *tests)


def method_names(scores: pl.DataFrame) -> list[str]:
    """The model, and whichever of its tags tell it from the others."""
    tags = [name for name in tag_columns(scores) if name not in ("split", "model")]
    telling = [name for name in tags if scores[name].drop_nulls().n_unique() > 1]
    # A page model's variants are told apart from its plain form.
    always = ("features",) if headline(scores) == "f1" else _ALWAYS_TOLD
    telling = [name for name in tags if name in telling or name in always]
    return [
        ", ".join(
            _PHRASES.get(name, "{}").format(row[name])
            for name in ("model", *telling)
            if row[name] not in (None, _USUAL.get(name))
        )
        for row in scores.iter_rows(named=True)
    ]


def with_interval(row: dict[str, float | None], measure: str) -> str:
    low, high = row.get(f"{measure}_low"), row.get(f"{measure}_high")
    interval = "" if low is None else f" ({low:.3f} to {high:.3f})"
    return shown(row[measure], ".3f") + interval


def readable(scores: pl.DataFrame) -> pl.DataFrame:
    first, *others = _SHOWN[headline(scores)]
    rows = scores.to_dicts()
    return pl.DataFrame(
        {"Method": method_names(scores), title(first): [with_interval(row, first) for row in rows]}
        | {_HEADERS.get(name) or title(name): scores[name] for name in others}
        | {title(name): scores[name] for name in ("images", "pages") if name in scores.columns}
    )


def lines(scores: pl.DataFrame) -> list[str]:
    measure, names = headline(scores), method_names(scores)
    also = [name for name in (TRIVIAL.get(measure), "auc", "mean_error") if name in scores.columns]
    also += [TRIVIAL[name] for name in also if name in TRIVIAL]
    return [
        f"  {name:<{max(map(len, names))}}  {title(measure)} {with_interval(row, measure)}"
        + "".join(f", {_HEADERS.get(o) or title(o)} {shown(row[o], '.3f')}" for o in also if o)
        for name, row in zip(names, scores.iter_rows(named=True), strict=True)
    ]
