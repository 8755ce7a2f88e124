"""A study's similarity ratings and their raters, as tables to export."""

from pathlib import Path

import polars as pl

from classify.similarity_ratings import RATINGS_FILE, find_ratings, read_ratings
from classify.study.tables import read_any_table, table_file
from experiment.pairs.files import Profile, read_profiles

RATINGS = Path(RATINGS_FILE).stem
RATERS = "similarity_raters"
RATING_TABLES = (RATINGS, RATERS)


def rating_tables(study: Path, pseudonymise: bool) -> dict[str, pl.LazyFrame]:
    """Pseudonymised, raters are numbered, and names, times and a lab's own columns are dropped."""
    if not (path := find_ratings(study)):
        return {}
    ratings = read_ratings(path)
    raters = ratings.select("rater").unique(maintain_order=True)
    raters = raters.join(_profiles(study), on="rater", how="left", maintain_order="left")
    if pseudonymise:
        numbers = {rater: f"rater-{number}" for number, rater in enumerate(raters["rater"], 1)}
        numbered = pl.col("rater").replace_strict(numbers, return_dtype=pl.String)
        ratings = ratings.with_columns(numbered)
        raters = raters.select(numbered, pl.col("^(gender|age)$"))
    else:
        ratings = read_any_table(path, ratings.columns, []).with_columns(ratings)
    return {RATINGS: ratings.lazy(), RATERS: raters.lazy()}


def _profiles(study: Path) -> pl.DataFrame:
    if path := table_file(study, RATERS):
        return read_any_table(path, ["rater"], Profile.model_fields)
    rows = [
        (rater, profile.name or None, profile.gender, profile.age)
        for rater, profile in read_profiles(study).items()
    ]
    columns = dict.fromkeys(["rater", *Profile.model_fields], pl.String)
    return pl.DataFrame(rows, columns, orient="row")
