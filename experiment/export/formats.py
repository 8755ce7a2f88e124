"""Writes a whole study's tables as CSV, as Parquet or as a workbook."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from classify.annotation.pooling import pool, showings
from classify.study.tables import KEY
from experiment.export.dictionary import dictionary
from experiment.export.ratings import RATING_TABLES
from experiment.export.table_files import (
    FORMULA,
    NOT_ASCII,
    READ_AS_NUMBER,
    holds,
    mark_as_utf8,
    pack,
    write_csv,
    write_parquet,
)
from experiment.export.workbook import Tables, summaries, write_workbook

WORKBOOK = "study.xlsx"
SPREADSHEET_COPY = "for_spreadsheets.xlsx"
_USERS_TEXT = ("pages", "responses", "markers", "notes", *RATING_TABLES)
_ORDER = ("pages", "samples", "fixations", "saccades", "blinks", "aois", "labels")


def write(tables: Tables, kind: str, out: Path, say: Callable[[str], None]) -> None:
    names = [*(name for name in _ORDER if name in tables), *sorted(tables.keys() - set(_ORDER))]
    # An empty table of AOIs would lack the columns that it must have.
    tables = {n: tables[n] for n in names if n != "aois" or not _is_empty(tables[n])}
    tables = {**tables, **_annotations(tables)}
    if kind == "xlsx":
        write_workbook(summaries(tables), out / WORKBOOK)
        return
    columns = {name: table.collect_schema().names() for name, table in tables.items()}
    explained = dictionary(columns).lazy()
    write_csv(explained, out / "dictionary.csv")
    if kind == "parquet":
        for name, table in tables.items():
            if name in RATING_TABLES:  # the analyses read them as CSV
                write_csv(table, out / f"{name}.csv")
            else:
                write_parquet(table, out / f"{name}.parquet")
    else:
        _write_csv(tables, out, say)


def _write_csv(tables: Tables, out: Path, say: Callable[[str], None]) -> None:
    for name, table in tables.items():
        path = out / f"{name}.csv"
        if not path.exists():
            write_csv(table, path)
        elif holds(table, FORMULA):  # samples are there already; the table is a row of each session
            pack(path)
        elif holds(table, NOT_ASCII):
            mark_as_utf8(path)
    if packed := [path.name for path in sorted(out.glob("*.csv.gz"))]:
        say(f"Packed {', '.join(packed)}: a spreadsheet would run some of the text as a formula.")
    typed = {name: tables[name] for name in _USERS_TEXT if name in tables}
    at_risk = (table.drop("session_uid", strict=False) for table in typed.values())
    if packed or any(holds(table, READ_AS_NUMBER) for table in at_risk):
        write_workbook(typed, out / SPREADSHEET_COPY)
        say(f"In a spreadsheet, open {SPREADSHEET_COPY}, where IDs, answers and notes stay text.")


def _annotations(tables: Tables) -> Tables:
    needed = {"labels": {*KEY, "aoi", "label", "probability"}, "aois": {"item"}}
    for name, columns in needed.items():
        if name not in tables or not columns <= set(tables[name].collect_schema()):
            return {}
    shown = showings(tables["pages"], tables["aois"], tables["labels"]).collect().lazy()
    return {} if _is_empty(shown) else {"annotations": pool(shown), "annotation_evidence": shown}


def _is_empty(table: pl.LazyFrame) -> bool:
    return table.head(1).collect().is_empty()
