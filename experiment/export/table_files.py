"""Tables as CSV or Parquet files.

CSV cannot mark a cell as text, and every escape changes what other programs read back. So cells
are never altered. A file with text that a spreadsheet would run as a formula is packed as
`.csv.gz` instead, which programs read as it is and spreadsheets do not open.

Excel reads a file in the computer's own code page unless it starts with a byte order mark, so a
file gets one if it holds anything but ASCII.
"""

import codecs
import gzip
import shutil
from pathlib import Path

import polars as pl

from classify.study.tables import SCHEMAS

FORMULA = r"^\s*[=+\-@]\s*\S"
READ_AS_NUMBER = r"^\s*(0\d+|\d{16,}|\d+[eE]\d+|\d{1,4}[-/]\d{1,2}([-/]\d{1,4})?)\s*$"
"""Text that a spreadsheet shows as another number, or as a date."""
NOT_ASCII = r"[^\x00-\x7f]"
_SIGNED_NUMBER = r"^\s*[+-]([\d.,]+([eE][+-]?\d+)?|inf)\s*$"
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]\d+)?$"
_ALWAYS_TEXT = {
    *("participant", "page", "aoi", "item", "text", "concept", "stimulus", "session_uid"),
    *("value", "prediction", "protocol", "question", "find", "misspelt"),
    *(f"option_{number}" for number in range(1, 5)),
}


def holds(table: pl.LazyFrame, pattern: str) -> bool:
    """Whether any text matches, in a cell or as a column's name."""
    text = pl.col(pl.String)
    found = (text.str.contains(pattern) & ~text.str.contains(_SIGNED_NUMBER)).any()
    names = pl.LazyFrame({"name": table.collect_schema().names()})
    return any(
        any(column.any() for column in part.select(found).collect(engine="streaming"))
        for part in (names, table)
    )


def with_numbers(table: pl.DataFrame) -> pl.DataFrame:
    """Columns that were read as text, but hold nothing but plain numbers, as numbers."""
    numbers = [
        column.cast(pl.Float64 if column.str.contains("[.eE]").any() else pl.Int64)
        for column in table.select(pl.col(pl.String))
        if column.name not in _ALWAYS_TEXT
        and column.null_count() < len(column)
        and column.str.contains(_PLAIN_NUMBER).all()
    ]
    return table.with_columns(numbers)


def write_csv(table: pl.LazyFrame, path: Path) -> None:
    table.sink_csv(path, include_bom=holds(table, NOT_ASCII))
    if holds(table, FORMULA):
        pack(path)


def write_parquet(table: pl.LazyFrame, path: Path) -> None:
    """A column that is empty throughout still gets a type, which some readers insist on."""
    numbers = {name for schema in SCHEMAS.values() for name in (*schema.numbers, *schema.flags)}
    kinds = {
        name: pl.Float64 if name in numbers else pl.String
        for name, kind in table.collect_schema().items()
        if kind == pl.Null
    }
    typed = table.with_columns(pl.col(name).cast(kind) for name, kind in kinds.items())
    typed.sink_parquet(path, compression="snappy")


def mark_as_utf8(path: Path) -> None:
    unmarked = path.replace(path.with_suffix(".unmarked"))
    with unmarked.open("rb") as plain, path.open("wb") as marked:
        marked.write(codecs.BOM_UTF8)
        shutil.copyfileobj(plain, marked)
    unmarked.unlink()


def pack(path: Path) -> None:
    with (
        path.open("rb") as plain,
        path.with_name(f"{path.name}.gz").open("wb") as file,
        gzip.GzipFile("", "wb", 1, file, mtime=0) as packed,
    ):
        shutil.copyfileobj(plain, packed)
    path.unlink()
