"""A study's summaries as an Excel workbook, in which text is always text."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from classify.study.tables import KEY
from experiment.export.dictionary import dictionary
from experiment.export.ratings import RATING_TABLES
from tracker import GazelabError

Tables = Mapping[str, pl.LazyFrame]

SHEET_ROWS = 1_048_575
"""Excel's limit, less the header."""
CELL_CHARACTERS = 32_767
DAMAGE_TABLE = "damage"
SHEETS = (
    *("sessions", DAMAGE_TABLE, "pages", "responses", "annotations", "labels"),
    *("reading_features", "calibrations", "gaps", "markers", "notes"),
    *RATING_TABLES,
)


def summaries(tables: Tables) -> dict[str, pl.LazyFrame]:
    """There is no sheet of AOIs, so an image's label says which image it was."""
    made = {**tables, "sessions": _sessions(tables["pages"])}
    if "aois" in made and "labels" in made and "aoi" in made["labels"].collect_schema():
        lacking = {"item", "target"} - set(made["labels"].collect_schema())
        about = [name for name in made["aois"].collect_schema() if name in lacking]
        names = made["aois"].select(*KEY, "aoi", *about)
        made["labels"] = made["labels"].join(
            names, on=[*KEY, "aoi"], how="left", maintain_order="left"
        )
    return {name: made[name] for name in SHEETS if name in made}


def _sessions(pages: pl.LazyFrame) -> pl.LazyFrame:
    have = pages.collect_schema()
    measures = {"pages": pl.len()}
    if "duration_ms" in have:
        measures["page_minutes"] = (pl.col("duration_ms").sum() / 60_000).round(2)
    if all(have.get(name, pl.Null()).is_numeric() for name in ("samples", "invalid_samples")):
        share = pl.col("invalid_samples").sum() / pl.col("samples").sum()
        measures["loss"] = share.fill_nan(None).round(4)
    shared = ("participant", "session", "protocol", "tracker", "session_complete", "simulated")
    return pages.group_by([name for name in shared if name in have], maintain_order=True).agg(
        **measures
    )


def write_workbook(tables: Tables, path: Path) -> None:
    """A table that is too long for a sheet goes on in `NAME 2`, and so on."""
    columns = {name: table.collect_schema().names() for name, table in tables.items()}
    options = {"constant_memory": True, "tmpdir": path.parent, "nan_inf_to_errors": True}
    book = Workbook(path, options | {"use_zip64": True})
    book.set_properties({"created": datetime(1980, 1, 1)})  # today may be a session's date
    try:
        with book:
            for name, lazy in {**tables, "dictionary": dictionary(columns).lazy()}.items():
                table = lazy.collect()
                _refuse_long_text(name, table)
                for number, start in enumerate(range(0, max(len(table), 1), SHEET_ROWS), 1):
                    title = name if number == 1 else f"{name} {number}"
                    _write_sheet(book, title, table.slice(start, SHEET_ROWS))
    except FileCreateError as error:
        raise error.args[0] from error


def _refuse_long_text(name: str, table: pl.DataFrame) -> None:
    for column in table.select(pl.col(pl.String)):
        if (column.str.len_chars() > CELL_CHARACTERS).any():
            raise GazelabError(
                f"Column {column.name} of the {name} table holds text longer than Excel's limit "
                f"of {CELL_CHARACTERS:,} characters; shorten it, or use --format parquet."
            )


def _write_sheet(book: Any, title: str, table: pl.DataFrame) -> None:
    sheet = book.add_worksheet(title)
    as_text = book.add_format({"num_format": "@"})  # stays text even when the cell is edited
    heading = book.add_format({"bold": True, "bottom": 1, "num_format": "@"})

    def write_text(row: int, column: int, text: str, style: Any = as_text) -> None:
        if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
            sheet.write_rich_string(row, column, "<", "r", text[2:], style)
        else:
            sheet.write_string(row, column, text, style)

    table = table.with_columns((~pl.selectors.numeric()).cast(pl.String))
    writers = []
    for index, column in enumerate(table):
        longest = column.head(200).cast(pl.String).str.len_chars().drop_nulls().to_list()
        sheet.set_column(index, index, min(max([len(column.name) + 2, *longest]) + 2, 60))
        write_text(0, index, column.name, heading)
        writers.append(write_text if column.dtype == pl.String else sheet.write_number)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table), table.width - 1)
    for row, values in enumerate(table.iter_rows(), 1):
        for index, value in enumerate(values):
            if value is not None:
                writers[index](row, index, value)
