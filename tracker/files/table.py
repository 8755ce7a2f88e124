"""Tables as people save them: any usual separator, letter case, padding, title or blank rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import polars as pl

from tracker.errors import GazelabError, reason
from tracker.files.quotes import well_quoted
from tracker.files.sheets import read_sheets
from tracker.files.text import THOUSANDS, read_text

LIMIT_MB = 4000
LIMIT_COLUMNS = 20_000
MISSING = ["na", "nan", "n/a", "#n/a", "null", "none"]
FLAG_WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_LIMIT_ABSENT_CELLS = 20_000_000
_HEAD_CHARACTERS = 1_000_000
_THOUSANDS_POINT = r"^-?[1-9]\d{0,2}\.\d{3}$"
_DECIMAL_COMMA = r"^\s*[-\u2212]?\d+,\d+([eE][+-]?\d+)?\s*$"
_TITLE_ROWS = 20
_ROW = "__row"


@dataclass
class Table:
    """Cells start as text, so that `007` stays `007`, and become numbers on request."""

    path: Path
    cells: pl.DataFrame
    separator: str
    rows: pl.Series
    """Each row's number in the file, as a spreadsheet shows it."""

    def refuse(self, bad: pl.Series, column: str, problem: str) -> None:
        """Name the first bad cell, if there is one."""
        if bad.any():
            self._refuse_row(bad.arg_true()[0], column, problem)

    def require(self, columns: Iterable[str]) -> None:
        for column in columns:
            self.refuse(self.cells[column].is_null(), column, "fill it in or delete the row")

    def numbers(self, column: str) -> pl.Series:
        text = self.cells[column]
        values = text.cast(pl.Float64, strict=False)
        if values.null_count() > text.null_count():
            text = text.str.strip_chars().str.replace("\u2212", "-", literal=True)
            if self._has_decimal_commas(text):
                text = text.str.replace(",", ".", literal=True)
            values = text.cast(pl.Float64, strict=False)
            missing = text.is_null() | text.str.to_lowercase().is_in(["", *MISSING])
            self.refuse(values.is_null() & ~missing, column, "write a plain number, like 1234.5")
        self._refuse_thousands_points(column)
        self.refuse(values.is_infinite(), column, "write a finite number")
        return values.fill_nan(None)

    def with_decimal_points(self, column: str) -> pl.Series:
        """A column of any text, changed only if it plainly holds numbers with decimal commas."""
        text = self.cells[column]
        self._refuse_thousands_points(column)
        bare = text.str.strip_chars()
        # Between commas, `3,5` may be a list, and reads well as it is. `1,125` would not.
        as_typed = self.separator == "," and not bare.str.contains(THOUSANDS).any()
        if as_typed or not self._has_decimal_commas(bare):
            return text
        pointed = bare.str.replace(",", ".", literal=True)
        is_number = pointed.cast(pl.Float64, strict=False).is_not_null()
        is_missing = pointed.fill_null("").str.to_lowercase().is_in(["", *MISSING])
        return pointed if (is_number | is_missing).all() else text

    def flags(self, column: str) -> pl.Series:
        """A column of 0 and 1, which spreadsheets may have turned into FALSE and TRUE."""
        text = self.cells[column].str.strip_chars().str.to_lowercase().replace(FLAG_WORDS)
        values = Table(self.path, text.to_frame(), self.separator, self.rows).numbers(column)
        self.refuse(~values.is_in([0.0, 1.0]), column, "write 0 or 1")
        return values.cast(pl.Int8)

    def _has_decimal_commas(self, text: pl.Series) -> bool:
        """`1,5` is one and a half. `1,500` is too, only if nothing suggests thousands."""
        commas = text.filter(text.str.contains(",", literal=True))
        if commas.is_empty() or text.str.contains(".", literal=True).any():
            return False
        return self.separator == ";" or not commas.str.contains(THOUSANDS).all()

    def _refuse_thousands_points(self, column: str) -> None:
        """Beside `980`, or in a file with decimal commas, `1.200` may well be twelve hundred."""
        if self.separator == ",":
            return
        text = self.cells[column].str.strip_chars()
        grouped = text.str.contains(_THOUSANDS_POINT)
        if not grouped.any() or (text.str.contains(".", literal=True) & ~grouped).any():
            return
        uneven = (grouped & text.str.ends_with("0")).any() and text.str.contains(r"^\d+$").any()
        if uneven or any(other.str.contains(_DECIMAL_COMMA).any() for other in self.cells):
            self.refuse(
                grouped, column, "its point may mark thousands, so write it like 1200 or 1.2"
            )

    def _refuse_row(self, index: int, column: str, problem: str) -> NoReturn:
        value = self.cells[column][index]
        found = "is empty" if value is None else f"holds {str(value)[:60]!r}"
        raise GazelabError(
            f"{self.path}, row {self.rows[index]}, column {column} {found}; {problem}."
        )


def read_table(path: Path, needed: Collection[str], known: Collection[str] = ()) -> Table:
    """The table under the first row that names all `needed` columns.

    Those and the `known` ones are matched loosely, and get the spelling given here.
    """
    is_workbook = path.suffix.lower() == ".xlsx"
    text = _sheet_with(path, needed) if is_workbook else read_text(path, LIMIT_MB)
    spelling = {plain_name(name): name for name in (*needed, *known)}
    row, start, separator, header = _find_header(path, text, needed)
    names = [spelling.get(plain_name(name), name.strip()) for name in header]
    if twice := repeated(names):
        raise GazelabError(f"{path} has two columns named {twice}; rename one.")
    if text.count("\n") * len(names) - len(text) > _LIMIT_ABSENT_CELLS:
        raise GazelabError(
            f"{path} has blank or short rows that lack more than the limit of "
            f"{_LIMIT_ABSENT_CELLS:,} cells; delete them."
        )
    # One spare column shows rows that are longer than the header.
    schema = {name or f"__{index}": pl.String for index, name in enumerate([*names, ""])}
    spare = f"__{len(names)}"
    head = separator.join(f"c{index}" for index in range(len(schema))) + "\n"
    header_line = text[:start].removesuffix("\n").rpartition("\n")[2]
    padded = f"{separator} " in header_line  # a space after each separator
    text = text[start:]
    text = head + (
        text if is_workbook else well_quoted(path, text, header_line, separator, row + 1)
    )
    data = text.encode()
    del text  # a large table's copies add up
    try:
        cells = pl.read_csv(
            data,
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
            null_values="",
        )
    except pl.exceptions.PolarsError as error:
        raise GazelabError(
            f"{path} cannot be read as a table ({reason(error)[:120]}); check its quotation marks."
        ) from error
    cells.columns = list(schema)
    if padded:
        cells = cells.select(pl.all().str.strip_chars().replace("", None))
    first = pl.col(next(iter(needed))).str.strip_chars().fill_null("") != ""
    cells = cells.with_row_index(_ROW, row + 1)
    if not cells.select(first.all()).item():
        filled = pl.any_horizontal(pl.exclude(_ROW).str.strip_chars().fill_null("") != "")
        cells = cells.filter(filled)
    if (long := cells.filter(pl.col(spare).str.strip_chars() != "")).height:
        raise GazelabError(
            f"{path}, row {long[_ROW][0]} has more cells than the header; "
            f"put quotation marks around text or numbers that hold '{separator}'."
        )
    return Table(path, pl.DataFrame([cells[n] for n in names if n]), separator, cells[_ROW])


def plain_name(name: str) -> str:
    """A column's name without case, padding, or a note in brackets such as Gazepoint's."""
    return re.sub(r"[\s-]+", "_", name.partition("(")[0].strip().lower())


def repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if name and count > 1), None)


def check_columns(path: Path, count: int) -> None:
    if count > LIMIT_COLUMNS:
        raise GazelabError(
            f"{path} has more than the limit of {LIMIT_COLUMNS:,} columns; delete some."
        )


def _find_header(path: Path, text: str, needed: Collection[str]) -> tuple[int, int, str, list[str]]:
    """The header's row number, where the data start, the separator and the header's cells."""
    lacking = list(needed)
    start = 0
    for row, line in enumerate(text[:_HEAD_CHARACTERS].split("\n")[:_TITLE_ROWS], 1):
        start += len(line) + 1
        for separator in ",;\t|":
            try:
                header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            except csv.Error:
                continue
            names = {plain_name(name) for name in header}
            missing = [name for name in needed if plain_name(name) not in names]
            if not missing:
                check_columns(path, len(header))
                if start > _HEAD_CHARACTERS:
                    raise GazelabError(
                        f"{path} has a header longer than the limit of "
                        f"{_HEAD_CHARACTERS:,} characters; delete some columns."
                    )
                return row, start, separator, header
            lacking = min(lacking, missing, key=len)
    raise GazelabError(f"{path} has no column named {' or '.join(lacking)}; check its header row.")


def _sheet_with(path: Path, needed: Collection[str]) -> str:
    """As CSV, the workbook's one sheet that has the `needed` columns."""
    sheets = read_sheets(path)
    fitting = []
    for title, text in sheets.items():
        with suppress(GazelabError):
            _find_header(path, text, needed)
            fitting.append(title)
    if len(fitting) > 1:
        raise GazelabError(
            f"{path} has such a table on the sheets {' and '.join(fitting)}; "
            "merge them, or hide all but one."
        )
    return sheets[fitting[0]] if fitting else max(sheets.values(), key=len, default="")
