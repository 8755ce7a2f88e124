"""The labels against the truth, each score beside that of a trivial answer."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import polars as pl

from classify.scoreboard import ImageAnswer, PageAnswer, Scoreboard
from classify.scores import ClassScores, NumberScores, Scores, score
from experiment.report import plots
from experiment.report.document import Document
from experiment.report.measures import Measures, Row, class_name, task_of

_MOST_CLASSES = 40


def headline_scores(measures: Measures) -> dict[str, tuple[float | None, float | None]]:
    """By name, one score for each label, and what a trivial answer gets."""
    found: dict[str, tuple[float | None, float | None]] = {}
    titles = ("F1", "F1, page-ending image left out")
    for title, one in zip(titles, measures.board.image_scores().values(), strict=False):
        found[title] = one.f1, one.trivial_f1
    for label, scores in measures.board.page_scores().items():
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
        + "Practice pages and unusable pages are not scored.",
        "faint",
    )
    board = measures.board
    if board.images:
        _add_images(document, board.images)
    for label, scores in board.page_scores().items():
        rows = [answer for answer in board.page_labels if answer.label == label]
        document.heading(f"Pages: {label}")
        if isinstance(scores, ClassScores):
            _add_classes(document, rows, scores)
        else:
            _add_numbers(document, rows, scores, label)
        if scores.near_chance:
            document.paragraph("On these pages, this result is close to chance.", "warn")
    if not (board.images or board.page_labels):
        document.paragraph("No scored page has both a label and the truth.")


def _image_row(task: str, title: str, scores: Scores) -> Row:
    names = ("Number", "Precision", "Recall", "F1", "Trivial F1", "AUC")
    return {"Task": task, "Images": title, **dict(zip(names, scores, strict=True))}


def _add_images(document: Document, answers: list[ImageAnswer]) -> None:
    document.heading("Images: target or not")
    tasks: defaultdict[str, list[ImageAnswer]] = defaultdict(list)
    for page, own in groupby(answers, lambda answer: answer.row):
        tasks[task_of(page) or "other"] += own
    rows = [
        _image_row(task, title, scores)
        for task, part in [("all tasks", answers), *(tasks.items() if len(tasks) > 1 else ())]
        for title, scores in Scoreboard(images=part).image_scores().items()
    ]
    document.table(
        pl.DataFrame(rows, infer_schema_length=None),
        "The trivial answer calls every image a target. The image that was clicked, or that "
        "unlocked a page, is easy to tell, so scores are also given without it.",
    )
    numbers = np.array([answer[1:] for answer in answers], float)
    images = pl.DataFrame(numbers, list(ImageAnswer._fields[1:]), orient="row").fill_nan(None)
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


def _add_classes(document: Document, rows: Sequence[PageAnswer], scores: ClassScores) -> None:
    names = ("Pages", "Balanced accuracy", "Chance", "Accuracy", "Always the commonest class")
    document.table(pl.DataFrame([scores[:5]], names, orient="row"))
    truth = pl.Series([class_name(row.truth) for row in rows])
    given = pl.Series([class_name(row.prediction) for row in rows])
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


def _add_numbers(
    document: Document, rows: Sequence[PageAnswer], scores: NumberScores, label: str
) -> None:
    names = ("Pages", "Spearman", "Mean error", "Mean error of always the mean")
    document.table(pl.DataFrame([scores], names, orient="row"))
    truth, given = np.array([(row.truth, row.prediction) for row in rows], float).T
    document.figure(plots.amounts(truth, given, label), "Each dot is a page; on the line is exact.")
