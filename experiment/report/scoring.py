"""The labels against the truth, each score beside that of a trivial answer."""

import polars as pl

from classify.scores import (
    ClassScores,
    NumberScores,
    Scores,
    score,
    score_classes,
    score_fairly,
    score_numbers,
)
from experiment.report import plots
from experiment.report.document import Document
from experiment.report.measures import Measures, Row

_MOST_CLASSES = 40


def image_scores(images: pl.DataFrame) -> dict[str, Scores]:
    """Of all images and then, if a page's ending gave any away, of the others."""
    columns = images.select("truth", "prediction", "probability", "giveaway").to_numpy().T
    scores = score_fairly(*columns)
    if images["probability"].has_nulls():
        return {title: one._replace(auc=None) for title, one in scores.items()}
    return scores


def page_scores(labels: pl.DataFrame) -> dict[str, ClassScores | NumberScores]:
    scores: dict[str, ClassScores | NumberScores] = {}
    for (label,), rows in labels.group_by("label", maintain_order=True):
        truth, given = rows["truth"], rows["prediction"]
        scores[label] = (
            score_numbers(truth.cast(float), given.cast(float))
            if rows["amount"].min()
            else score_classes(truth.to_list(), given.to_list())
        )
    return scores


def headline_scores(measures: Measures) -> dict[str, tuple[float | None, float | None]]:
    """By name, one score for each label, and what a trivial answer gets."""
    found: dict[str, tuple[float | None, float | None]] = {}
    titles = ("F1", "F1, page-ending image left out")
    for title, one in zip(titles, image_scores(measures.images).values(), strict=False):
        found[title] = one.f1, one.trivial_f1
    for label, scores in page_scores(measures.page_labels).items():
        if isinstance(scores, ClassScores):
            found[f"{label}: balanced accuracy"] = scores.balanced_accuracy, scores.chance
        else:
            found[f"{label}: mean error"] = scores.mean_error, scores.trivial_mean_error
    return found


def add_scores(document: Document, measures: Measures) -> None:
    document.section("Labels")
    if not len(measures.models):
        return
    models = "; ".join(measures.models["model"].drop_nulls().unique(maintain_order=True))
    document.paragraph(
        (f"Labelled by: {models}. " if models else "")
        + "Practice pages, and pages cut short or flagged as the wrong task, are not scored.",
        "faint",
    )
    if len(measures.images):
        _add_images(document, measures.images)
    for label, scores in page_scores(measures.page_labels).items():
        rows = measures.page_labels.filter(label=label)
        document.heading(f"Pages: {label}")
        if isinstance(scores, ClassScores):
            _add_classes(document, rows, scores)
        else:
            _add_numbers(document, rows, scores, label)
        if scores.near_chance:
            document.paragraph("On these pages, this result is close to chance.", "warn")
    if not (len(measures.images) or len(measures.page_labels)):
        document.paragraph("No scored page has both a label and the truth.")


def _image_row(task: str, title: str, scores: Scores) -> Row:
    names = ("Number", "Precision", "Recall", "F1", "Trivial F1", "AUC")
    return {"Task": task, "Images": title, **dict(zip(names, scores, strict=True))}


def _add_images(document: Document, images: pl.DataFrame) -> None:
    document.heading("Images: target or not")
    tasks = images.partition_by("task")
    groups = [(str(rows["task"][0] or "other"), rows) for rows in tasks if len(tasks) > 1]
    rows = [
        _image_row(task, title, scores)
        for task, part in [("all tasks", images), *groups]
        for title, scores in image_scores(part).items()
    ]
    document.table(
        pl.DataFrame(rows, infer_schema_length=None),
        "The trivial answer calls every image a target. The image that was clicked, or that "
        "unlocked a page, is easy to tell, so scores are also given without it.",
    )
    words = pl.col("truth", "prediction").replace_strict({1: "target"}, default="other")
    fair = images.filter(pl.col("giveaway").ne_missing(1))
    subsets = {"All images.": images}
    if 0 < len(fair) < len(images):
        subsets["Without the page-ending image."] = fair
    for title, subset in subsets.items():
        truth, given = (column.to_list() for column in subset.select(words))
        document.confusion(truth, given, f"{title} Shares are of each row.")
    if images["probability"].count():
        document.figure(
            plots.probabilities(images), "The probabilities that the images were given."
        )


def _add_classes(document: Document, rows: pl.DataFrame, scores: ClassScores) -> None:
    names = ("Pages", "Balanced accuracy", "Chance", "Accuracy", "Always the commonest class")
    document.table(pl.DataFrame([scores[:5]], names, orient="row"))
    truth, given = rows["truth"], rows["prediction"]
    classes = sorted({*truth, *given})
    if len(classes) > _MOST_CLASSES:
        return
    each = []
    for name in classes:
        one = score(truth == name, given == name, given == name)
        each.append(
            (name, (truth == name).sum(), one.precision, one.recall, one.f1, one.trivial_f1)
        )
    header = ("Class", "Pages", "Precision", "Recall", "F1", "Trivial F1")
    document.table(
        pl.DataFrame(each, header, orient="row"),
        "The trivial answer gives every page that class.",
    )
    document.confusion(truth.to_list(), given.to_list(), "Pages. Shares are of each row.")


def _add_numbers(document: Document, rows: pl.DataFrame, scores: NumberScores, label: str) -> None:
    names = ("Pages", "Spearman", "Mean error", "Mean error of always the mean")
    document.table(pl.DataFrame([scores], names, orient="row"))
    truth, given = (rows[name].cast(float).to_numpy() for name in ("truth", "prediction"))
    document.figure(plots.amounts(truth, given, label), "Each dot is a page; on the line is exact.")
