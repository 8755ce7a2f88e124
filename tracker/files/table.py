"""Tables as people save them: any usual separator, letter case, padding, title or blank rows."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time
from pathlib import Path
from typing import Any, NoReturn

import polars as pl

from tracker.errors import GazelabError, reason
from tracker.files.text import read_text

LIMIT_MB = 4000
WORKBOOK_LIMIT_MB = 200
_TITLE_ROWS = 20
_ROW = "__row"
_MISSING = ["na", "nan", "n/a", "#n/a", "null", "none"]
_NUMBER_FORMAT = re.compile(r"([^#0?]*)([#,]*)(0+)(?:\.(0+))?([^#0?]*)")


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
            text = text.str.strip_chars()
            if self._has_decimal_commas(text):
                text = text.str.replace(",", ".", literal=True)
            values = text.cast(pl.Float64, strict=False)
            missing = text.is_null() | text.str.to_lowercase().is_in(["", *_MISSING])
            self.refuse(values.is_null() & ~missing, column, "write a plain number, like 1234.5")
        self.refuse(values.is_infinite(), column, "write a finite number")
        return values.fill_nan(None)

    def flags(self, column: str) -> pl.Series:
        """A column of 0 and 1, which spreadsheets may have turned into FALSE and TRUE."""
        words = {"true": "1", "yes": "1", "false": "0", "no": "0"}
        text = self.cells[column].str.strip_chars().str.to_lowercase().replace(words)
        values = Table(self.path, text.to_frame(), self.separator, self.rows).numbers(column)
        self.refuse(~values.is_in([0.0, 1.0]), column, "write 0 or 1")
        return values.cast(pl.Int8)

    def _has_decimal_commas(self, text: pl.Series) -> bool:
        """`1,5` is one and a half. `1,500` is too, only if nothing suggests thousands."""
        commas = text.filter(text.str.contains(",", literal=True))
        if commas.is_empty() or text.str.contains(".", literal=True).any():
            return False
        return self.separator == ";" or not commas.str.contains(r"^-?[1-9]\d{0,2},\d{3}$").all()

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
    if "\n" not in text[:100_000]:
        text = text.replace("\r", "\n")
    spelling = {plain_name(name): name for name in (*needed, *known)}
    row, start, separator, header = _find_header(path, text, needed)
    names = [spelling.get(plain_name(name), name.strip()) for name in header]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise GazelabError(f"{path} has two columns named {twice[0]}; rename one.")
    # One spare column shows rows that are longer than the header.
    schema = {name or f"__{index}": pl.String for index, name in enumerate([*names, ""])}
    spare = f"__{len(names)}"
    head = separator.join(f"c{index}" for index in range(len(schema))) + "\n"
    try:
        cells = pl.read_csv(
            (head + text[start:]).encode(),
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


def _find_header(path: Path, text: str, needed: Collection[str]) -> tuple[int, int, str, list[str]]:
    """The header's row number, where the data start, the separator and the header's cells."""
    lacking = list(needed)
    start = 0
    for row, line in enumerate(text[:200_000].split("\n")[:_TITLE_ROWS], 1):
        start += len(line) + 1
        for separator in ",;\t|":
            try:
                header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            except csv.Error:
                continue
            names = {plain_name(name) for name in header}
            missing = [name for name in needed if plain_name(name) not in names]
            if not missing:
                return row, start, separator, header
            lacking = min(lacking, missing, key=len)
    raise GazelabError(f"{path} has no column named {' or '.join(lacking)}; check its header row.")


def _sheet_with(path: Path, needed: Collection[str]) -> str:
    """As CSV, the workbook's one sheet that has the `needed` columns."""
    try:
        sheets = _sheets(path)
    except GazelabError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise.
        raise GazelabError(
            f"{path} cannot be read as a workbook ({reason(error)[:120]}); save it again as .xlsx."
        ) from error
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


def _sheets(path: Path) -> dict[str, str]:
    """The visible sheets as CSV, by title."""
    from openpyxl import load_workbook

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > (
            WORKBOOK_LIMIT_MB * 1_000_000
        ):
            raise GazelabError(
                f"{path} unpacks to more than the limit of {WORKBOOK_LIMIT_MB} MB; split it."
            )
        results, formulas = (
            load_workbook(file, read_only=True, data_only=only) for only in (True, False)
        )
        sheets = {}
        for sheet, typed in zip(results.worksheets, formulas.worksheets, strict=True):
            if sheet.sheet_state != "visible":
                continue
            # Some programs state a sheet's size wrongly, which would cut it short.
            sheet.reset_dimensions()
            typed.reset_dimensions()
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(
                map(_cell_text, cells, typed_cells)
                for cells, typed_cells in zip(sheet.rows, typed.values, strict=True)
            )
            sheets[sheet.title] = text.getvalue()
        return sheets


def _cell_text(cell: Any, typed: object) -> str:
    """What the cell shows; a formula that no spreadsheet has worked out stays as it was typed."""
    value = typed if cell.value is None and cell.data_type == "n" else cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number_text(value, cell.number_format)
    if isinstance(value, time) and not value.second:
        clock = "%I:%M %p" if "AM/PM" in cell.number_format else "%H:%M"
        return value.strftime(clock).removeprefix("" if "hh" in cell.number_format else "0")
    if isinstance(value, date):
        return value.isoformat()
    return re.sub("_x([0-9A-Fa-f]{4})_", lambda code: chr(int(code[1], 16)), str(value))


def _number_text(value: float, number_format: str) -> str:
    """With the zeros, commas, currency or % that were typed, and never rounded by the format."""
    bare = re.sub(r"\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].|[\"\\]", r"\1", number_format)
    parts = _NUMBER_FORMAT.fullmatch(bare.partition(";")[0])
    if parts is None:
        return f"{value:.15g}"
    before, grouping, zeros, decimals, after = parts.groups("")
    digits = f"{value * (100 if '%' in after else 1):.15g}"
    if "e" not in digits:
        places = max(len(decimals), len(digits.partition(".")[2]))
        digits = f"{float(digits):0{len(zeros)}{',' * (',' in grouping)}.{places}f}"
    return before + digits + after
