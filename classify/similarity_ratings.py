"""People's ratings of how alike two images are, and their means for each pair of concepts."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from tracker.errors import GazelabError
from tracker.files.table import Table, read_table
from tracker.files.text import folded

RATINGS_FILE = "similarity_ratings.csv"
"""The file's name in a data folder, and in a folder of exported tables."""

GRADES = ("very low", "low", "similar", "high", "very high")
"""What the grades 1 to 5 mean (Hajimirza 2012, section 5.2.1)."""

NAMES = ("rater", "item_a", "item_b", "concept_a", "concept_b")
SCALES = ("main", "background")


def find_ratings(folder: Path) -> Path | None:
    """Also where an export has packed the file, since a spreadsheet would run some of its text."""
    paths = (folder / RATINGS_FILE, folder / f"{RATINGS_FILE}.gz")
    return next((path for path in paths if path.is_file() and path.stat().st_size), None)


def read_ratings(path: Path, say: Callable[[str], None] | None = None) -> pl.DataFrame:
    """A row for each rating: the `NAMES` as text, and the `SCALES` as grades from 1 to 5.

    A faulty row is refused or, if there is a `say` to tell, left out.
    """
    return whole_ratings(read_table(path, (*NAMES, *SCALES)), say).select(*NAMES, *SCALES)


def whole_ratings(table: Table, say: Callable[[str], None] | None) -> pl.DataFrame:
    """As `read_ratings`, with all the table's columns."""
    given = pl.col(SCALES).str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
    grades = {float(grade): grade for grade in range(1, len(GRADES) + 1)}
    grade = given.replace_strict(grades, default=None, return_dtype=pl.Int64)
    ratings = table.cells.with_columns(pl.col(NAMES).str.strip_chars().replace("", None), grade)
    whole = ratings.select(pl.all_horizontal(pl.col(*NAMES, *SCALES).is_not_null())).to_series()
    try:
        for name in (*NAMES, *SCALES):
            fix = "write a whole grade from 1 to 5" if name in SCALES else "fill it in"
            table.refuse(ratings[name].is_null(), name, f"{fix} or delete the row")
    except GazelabError as error:
        if say is None:
            raise
        say(f"Left out {(~whole).sum():,} of {len(whole):,} similarity ratings. {error}")
    ratings = ratings.filter(whole)
    for columns in (["rater"], ["concept_a", "concept_b"]):
        typed = list(dict.fromkeys(ratings.select(columns).to_numpy().flat))
        first = {folded(name): name for name in reversed(typed)}
        if len(first) < len(typed):  # `Cat` and `cat` are one concept
            spelling = {name: first[folded(name)] for name in typed}
            ratings = ratings.with_columns(pl.col(columns).replace(spelling))
    return ratings


def class_means(ratings: pl.DataFrame) -> pl.DataFrame:
    """concept_a <= concept_b, mean `main` and `background`, and counts: `ratings`, `raters`."""
    concepts = ("concept_a", "concept_b")
    return (
        ratings.group_by(
            concept_a=pl.min_horizontal(concepts), concept_b=pl.max_horizontal(concepts)
        )
        .agg(pl.col(SCALES).mean(), ratings=pl.len(), raters=pl.col("rater").n_unique())
        .sort(concepts)
    )
