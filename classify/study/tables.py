"""Reads a folder of study tables, and refuses what would give a wrong result."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import polars as pl

from classify.pupil import PUPIL_COLUMNS
from classify.study.ids import listed_ids, matched_ids
from tracker.errors import GazelabError, reason
from tracker.files.table import LIMIT_MB, Table, check_columns, plain_name, read_table
from tracker.files.text import check_size

Study = Mapping[str, pl.DataFrame]
"""Tables by name. Columns that are not in `SCHEMAS` are kept as text."""

KEY = ["participant", "page"]
SUFFIXES = (".csv", ".csv.gz", ".parquet")
LIMIT_PARQUET_CELLS = 2_000_000_000


class Schema(NamedTuple):
    needed: list[str]
    numbers: list[str]
    flags: list[str]
    text: list[str]


SCHEMAS = {
    "pages": Schema(
        [],
        [
            *("order", "session", "day", "duration_ms"),
            *("screen_w_px", "screen_h_px", "screen_w_mm", "screen_h_mm", "distance_mm"),
            *("expected_samples", "invalid_samples", "missing_samples", "longest_gap_ms"),
            "questions_left",
        ],
        ["simulated", "practice", "complete", "wrong_task", "usable", "learnt_from"],
        ["stimulus", "models", "session_uid", "picture", "unusable_because"],
    ),
    "samples": Schema(
        ["t_ms", "x_px", "y_px"],
        ["t_ms", "x_px", "y_px", "device_fixation", *PUPIL_COLUMNS],
        [],
        [],
    ),
    "fixations": Schema(
        ["x_px", "y_px"], ["onset_ms", "duration_ms", "x_px", "y_px", "line"], [], []
    ),
    "aois": Schema(
        ["aoi", "x_px", "y_px", "w_px", "h_px"],
        ["x_px", "y_px", "w_px", "h_px", "showing", "line"],
        ["target", "giveaway"],
        ["item", "text"],
    ),
}


def table_file(folder: Path, name: str) -> Path | None:
    names = [name + suffix for suffix in SUFFIXES]
    found = [path for path in folder.iterdir() if path.name.lower() in names]
    if len(found) > 1:
        raise GazelabError(f"{folder} holds both {found[0].name} and {found[1].name}; remove one.")
    return found[0] if found else None


def read_study(folder: Path) -> Study:
    files = {name: path for name in SCHEMAS if (path := table_file(folder, name))}
    if "pages" not in files or not files.keys() & {"samples", "fixations"}:
        raise GazelabError(f"{folder} needs pages.csv, and samples.csv or fixations.csv.")
    study: dict[str, pl.DataFrame] = {}
    for name, path in files.items():
        schema = SCHEMAS[name]
        known = schema.numbers + schema.flags + schema.text
        # Samples are many, and nothing reads their further columns, so numbers may stay numbers.
        table = _read(path, KEY + schema.needed, known, numbers=name == "samples")
        have = table.cells.columns
        if name == "pages" and "invalid_samples" in have:
            # Only then are these gazelab's: a lab's `gap` may be a condition, as in gap-overlap.
            schema = schema._replace(
                numbers=[*schema.numbers, "samples"], flags=[*schema.flags, "gap"]
            )
            known += ["samples", "gap"]
        labels = [c for c in have if c not in (*KEY, *known)] if name == "pages" else []
        typed = table.cells.with_columns(
            *(table.with_decimal_points(column) for column in labels),
            *(
                _whole_if_possible(table.numbers(column))
                for column in schema.numbers
                if column in have
            ),
            *(table.flags(column) for column in schema.flags if column in have),
            *(_ids(table, column, study) for column in KEY),
            pl.col("^(aoi|item|text)$" if name == "aois" else "^aoi$").str.strip_chars(),
        )
        _check(name, table, typed, study)
        study[name] = typed
    return study


def read_any_table(path: Path, needed: Collection[str], known: Collection[str]) -> pl.DataFrame:
    """A table that has no schema, as text."""
    return _read(path, needed, known, numbers=False).cells


def _read(path: Path, needed: Collection[str], known: Collection[str], numbers: bool) -> Table:
    """Parquet gives the cells that the same table would give as CSV, so results are the same."""
    if path.suffix.lower() != ".parquet":
        return read_table(path, needed, known)
    spelling = {plain_name(name): name for name in (*needed, *known)}
    text = ~pl.selectors.numeric() | pl.selectors.by_name(KEY, require_all=False)
    try:
        cells = _within_limits(path).collect()
        cells = cells.rename(lambda name: spelling.get(plain_name(name), name))
        cells = cells.with_columns(pl.selectors.float().fill_nan(None))
        cells = cells.with_columns(
            (text if numbers else pl.all()).cast(pl.String).replace("", None)
        )
    except (pl.exceptions.PolarsError, OSError) as error:
        raise GazelabError(f"{path} cannot be read as a table ({reason(error)[:120]}).") from error
    if lacking := [name for name in needed if name not in cells.columns]:
        raise GazelabError(f"{path} has no column named {' or '.join(lacking)}.")
    return Table(path, cells, ",", pl.int_range(1, len(cells) + 1, eager=True))


def _within_limits(path: Path) -> pl.LazyFrame:
    """A Parquet file states its rows and columns, so nothing is unpacked to count them."""
    check_size(path, LIMIT_MB)
    table = pl.scan_parquet(path, glob=False)
    columns = len(table.collect_schema())
    check_columns(path, columns)
    if table.select(pl.len()).collect().item() * columns > LIMIT_PARQUET_CELLS:
        raise GazelabError(
            f"{path} has more than the limit of {LIMIT_PARQUET_CELLS:,} cells; split it."
        )
    return table


def _whole_if_possible(values: pl.Series) -> pl.Series:
    whole = values.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(values).all() else values


def _ids(table: Table, column: str, study: Study) -> pl.Series:
    if "pages" not in study:
        return listed_ids(table.cells[column])
    return matched_ids(table, column, set(study["pages"][column]))


def _check(name: str, table: Table, typed: pl.DataFrame, study: Study) -> None:
    table.require(["participant"] if name == "samples" else KEY)
    if name == "pages":
        twice = typed.select(~pl.struct(KEY).is_first_distinct()).to_series()
        table.refuse(twice, "page", "this participant has that page already, so rename one")
        if "order" in typed.columns and typed["order"].is_not_null().any():
            table.refuse(typed["order"].is_null(), "order", "give every page an order, or none")
        return
    listed = study["pages"].select(*KEY, listed=True)
    matched = typed.select(KEY).join(listed, on=KEY, how="left", maintain_order="left")
    on_page = matched["page"].is_not_null()
    if name == "samples":
        table.refuse(on_page & typed["t_ms"].is_null(), "t_ms", "give every sample its time")
    # Pages are often left out by deleting their rows, but a table that matches none is a mistake.
    if matched["listed"].is_null().all():
        table.refuse(on_page, "page", "no such participant and page is in the pages table")
    if name == "aois":
        table.require(["aoi"])
        for column in ("x_px", "y_px", "w_px", "h_px"):
            table.refuse(typed[column].is_null(), column, "give every AOI its place and size")
        for column in ("w_px", "h_px"):
            table.refuse(typed[column] <= 0, column, "a size must be above zero")
        twice = typed.select(~pl.struct(*KEY, "aoi").is_first_distinct()).to_series()
        table.refuse(twice, "aoi", "this page has that AOI already, so rename one")
