"""The sheets of an XLSX workbook, as the text that their cells show."""

import csv
import io
import re
import warnings
import zipfile
from datetime import date, time
from pathlib import Path
from typing import Any

from tracker.errors import GazelabError, reason

LIMIT_MB = 200
LIMIT_CELLS = 5_000_000
_NUMBER_FORMAT = re.compile(r"([^#0?]*)([#,]*)(0+)(?:\.(0+))?([^#0?]*)")


def read_sheets(path: Path) -> dict[str, str]:
    """The visible sheets as CSV, by title."""
    try:
        return _sheets(path)
    except GazelabError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise.
        raise GazelabError(
            f"{path} cannot be read as a workbook ({reason(error)[:120]}); save it again as .xlsx."
        ) from error


def _sheets(path: Path) -> dict[str, str]:
    from openpyxl import load_workbook

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > (
            LIMIT_MB * 1_000_000
        ):
            raise GazelabError(f"{path} unpacks to more than the limit of {LIMIT_MB} MB; split it.")
        results, formulas = (
            load_workbook(file, read_only=True, data_only=only) for only in (True, False)
        )
        sheets, count = {}, 0
        for sheet, typed in zip(results.worksheets, formulas.worksheets, strict=True):
            if sheet.sheet_state != "visible":
                continue
            # Some programs state a sheet's size wrongly, which would cut it short.
            sheet.reset_dimensions()
            typed.reset_dimensions()
            text = io.StringIO()
            writer = csv.writer(text, lineterminator="\n")
            for cells, typed_cells in zip(sheet.rows, typed.values, strict=True):
                if (count := count + max(len(cells), 1)) > LIMIT_CELLS:
                    raise GazelabError(
                        f"{path} spans more than the limit of {LIMIT_CELLS:,} cells; "
                        "delete stray rows and columns, or save it as CSV."
                    )
                writer.writerow(map(_cell_text, cells, typed_cells))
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
