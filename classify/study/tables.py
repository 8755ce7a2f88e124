"""Reads a folder of study tables, and refuses what would give a wrong result."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import polars as pl

from tracker.errors import GazelabError
from tracker.files.table import Table, read_table

Study = Mapping[str, pl.DataFrame]
"""Tables by name. Columns that are not in `SCHEMAS` are kept as text."""

KEY = ["participant", "page"]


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
        ],
        ["simulated", "practice", "complete", "wrong_task"],
        ["stimulus", "models", "session_uid"],
    ),
    "samples": Schema(
        ["t_ms", "x_px", "y_px"], ["t_ms", "x_px", "y_px", "device_fixation"], [], []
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
    found = [
        path for path in folder.iterdir() if path.name.lower() in (f"{name}.csv", f"{name}.csv.gz")
    ]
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
        table = read_table(path, KEY + schema.needed, schema.numbers + schema.flags + schema.text)
        have = table.cells.columns
        typed = table.cells.with_columns(
            *(
                _whole_if_possible(table.numbers(column))
                for column in schema.numbers
                if column in have
            ),
            *(table.flags(column) for column in schema.flags if column in have),
            *(_unpadded(table, column, study) for column in KEY),
            pl.col("^aoi$").str.strip_chars(),
        )
        _check(name, table, typed, study)
        study[name] = typed
    return study


def _whole_if_possible(values: pl.Series) -> pl.Series:
    whole = values.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(values).all() else values


def _unpadded(table: Table, column: str, study: Study) -> pl.Series:
    """Any text is an ID, so padding or a `.0` is dropped only to match the spelling in `pages`."""
    ids = table.cells[column]
    if "pages" not in study:
        return ids
    listed = set(study["pages"][column])
    by_stripped = {name.strip(): name for name in listed}
    padded = {name for name in ids.unique().drop_nulls() if name not in listed}
    spelling = {
        name: by_stripped.get(name.strip())
        or by_stripped.get(name.strip().removesuffix(".0"))
        or name.strip()
        or None
        for name in padded
    }
    return ids.replace(spelling) if spelling else ids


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
