"""A study's similarity ratings and their raters, as tables to export."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from classify.similarity_ratings import NAMES, RATINGS_FILE, SCALES, find_ratings, whole_ratings
from classify.study.tables import read_any_table, table_file
from experiment.export.pseudonyms import Pseudonyms
from experiment.pairs.files import Profile, read_profiles
from tracker import GazelabError
from tracker.files.table import read_table

RATINGS = Path(RATINGS_FILE).stem
RATERS = "similarity_raters"
RATING_TABLES = (RATINGS, RATERS)


def rating_tables(
    study: Path, pseudonyms: Pseudonyms | None, say: Callable[[str], None]
) -> dict[str, pl.LazyFrame]:
    """A fault in the ratings costs no other table. With `pseudonyms`, raters are numbered."""
    tables = {}
    try:
        if path := find_ratings(study):
            tables[RATINGS] = whole_ratings(read_table(path, (*NAMES, *SCALES)), say)
            raters = tables[RATINGS].select("rater").unique(maintain_order=True)
            tables[RATERS] = raters.join(_profiles(study), "rater", "left", maintain_order="left")
    except GazelabError as error:
        say(f"Left out {RATERS if tables else RATINGS}. {error}")
    if pseudonyms and tables:
        names = tables[RATINGS]["rater"].unique(maintain_order=True)
        numbers = {rater: f"rater-{number}" for number, rater in enumerate(names, 1)}
        numbered = pl.col("rater").replace(numbers)
        tables = {
            name: pseudonyms.sift(name, table.with_columns(numbered), ["rater"])
            for name, table in tables.items()
        }
    return {name: table.lazy() for name, table in tables.items()}


def _profiles(study: Path) -> pl.DataFrame:
    if path := table_file(study, RATERS):
        return read_any_table(path, ["rater"], Profile.model_fields)
    rows = [
        (rater, profile.name or None, profile.gender, profile.age)
        for rater, profile in read_profiles(study).items()
    ]
    columns = dict.fromkeys(["rater", *Profile.model_fields], pl.String)
    return pl.DataFrame(rows, columns, orient="row")
