"""Scores finished annotations. This is the only step that sees the truth."""

from collections.abc import Iterable

import polars as pl

from classify.annotation.combining import THRESHOLD
from classify.annotation.pooling import IMAGE
from classify.scores import score

SHOWN, ELSEWHERE, NEVER = "shown", "shown, but no gaze for this concept", "never shown"
SINGLE, POOLED, CONTENT, BOTH = (
    "gaze alone, one showing",
    "pooled gaze",
    "content alone",
    "gaze plus content",
)
_COLUMNS = {POOLED: "gaze_probability", CONTENT: "content_probability", BOTH: "probability"}
TRUTH = {"item": pl.String, "concept": pl.String, "target": pl.Int8}


def truth_from_folders(names: Iterable[str], concepts: Iterable[str]) -> pl.DataFrame:
    """For each concept that a top folder is named after, whether each sorted image is in it."""
    folders = {name: name.partition("/")[0].casefold() for name in names if "/" in name}
    known = [concept for concept in concepts if concept.casefold() in folders.values()]
    rows = [
        (name, concept, int(folder == concept.casefold()))
        for concept in known
        for name, folder in folders.items()
    ]
    return pl.DataFrame(rows, TRUTH, orient="row")


def score_annotations(
    annotations: pl.DataFrame, showings: pl.DataFrame, truth: pl.DataFrame
) -> pl.DataFrame:
    """A row for each group of images and method, over all concepts (null) and for each.

    One showing's score counts each image once, by its first showing, so that every method is
    judged on the same images however often each was shown.
    """
    first = showings.unique(IMAGE, keep="first", maintain_order=True)
    table = annotations.join(truth, on=IMAGE).join(
        first.select(*IMAGE, "prediction", single="probability"), on=IMAGE, how="left"
    )
    groups = {
        SHOWN: pl.col("showings") > 0,
        ELSEWHERE: (pl.col("showings") == 0) & (pl.col("shown") == 1),
        NEVER: pl.col("shown") == 0,
    }
    methods = {SINGLE: (pl.col("prediction"), pl.col("single"))} | {
        method: (pl.col(name) > THRESHOLD, pl.col(name)) for method, name in _COLUMNS.items()
    }
    rows = []
    for concept in (None, *sorted(table["concept"].unique())):
        part = table if concept is None else table.filter(concept=concept)
        for group, within in groups.items():
            for method, (decision, probability) in methods.items():
                cases = part.filter(within).select("target", guess=decision, chance=probability)
                repeated = method == CONTENT and group != SHOWN  # without gaze, BOTH is the same
                if len(cases := cases.drop_nulls()) and not repeated:
                    rows.append(
                        {"concept": concept, "group": group, "method": method}
                        | score(*(column.to_numpy() for column in cases))._asdict()
                        | {"simulated": part["simulated"].max()}
                    )
    return pl.DataFrame(rows, infer_schema_length=None)
