"""Tells quotation marks that enclose a cell from those that belong to its text.

Many programs write tables without quoting. Read as CSV, their `"Hello` in one row and `world"` in a
later one would become a single cell, and the rows between would vanish.
"""

import re
from pathlib import Path

import polars as pl

from tracker.errors import GazelabError

_NUMBER = re.compile(r"\s*-?\d+([.,]\d+)?\s*")


def well_quoted(path: Path, rows: str, header: str, separator: str, first_row: int) -> str:
    """The rows under `header` as standard CSV. `first_row` is the number of the first."""
    if '"' not in rows or _each_line_is_standard(rows, separator):
        return rows
    apart = re.escape(separator)
    marked = re.compile(
        rf'(?<![^{apart}\n])(?:(?P<enclosed>"(?:[^"]++|"")*+")(?=[{apart}\r\n]|\Z)'
        rf'|[^{apart}\r\n"]*+"[^{apart}\r\n]*+)'
    )
    width = header.count(separator) + 1
    stray, quotes_its_cells = None, '"' in header
    for cell in marked.finditer(rows):
        if cell["enclosed"] and not _swallows_cells(cell, separator, width):
            quotes_its_cells |= separator in cell[0] or "\n" in cell[0]
        elif stray is None and cell[0].startswith('"'):
            stray = cell.start()
    if stray is None:
        return marked.sub(lambda cell: cell["enclosed"] or _enclosed(cell), rows)
    if quotes_its_cells or len(_line_at(rows, stray).split(separator)) > width:
        row = first_row + rows.count("\n", 0, stray)
        raise GazelabError(
            f"{path}, row {row} has a quotation mark that may enclose a cell or belong to its "
            'text; write a cell such as "Hello as """Hello".'
        )
    return re.sub(rf'(?<![^{apart}\n])[^{apart}\r\n"]*+"[^{apart}\r\n]*+', _enclosed, rows)


def _each_line_is_standard(rows: str, separator: str) -> bool:
    """The usual case, which has to be quick for millions of rows."""
    apart = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"\t]|"")*"|[^"{apart}]*)'
    lines = pl.read_lines(rows.encode()).to_series()
    return lines.str.contains(rf"^{cell}(?:{apart}{cell})*$").all()


def _swallows_cells(cell: re.Match[str], separator: str, width: int) -> bool:
    """Whether the lines that a cell begins and ends in look like rows of their own."""
    if separator not in cell[0]:
        return False
    first, last = (_line_at(cell.string, at).split(separator) for at in cell.span())
    whole = len(first) == len(last) == width
    if whole and separator == "\t":  # unlike commas, tabs are not part of what people write
        return True
    if "\n" not in cell[0]:
        return False
    kinds = [
        (bool(_NUMBER.fullmatch(a)), bool(_NUMBER.fullmatch(b)))
        for a, b in zip(first, last, strict=False)
        if a and b
    ]
    numbers = kinds.count((True, True))
    return numbers > 0 if whole else numbers > 2 and all(a == b for a, b in kinds)


def _line_at(rows: str, at: int) -> str:
    end = rows.find("\n", at)
    return rows[rows.rfind("\n", 0, at) + 1 : end if end >= 0 else None].rstrip("\r")


def _enclosed(cell: re.Match[str]) -> str:
    return '"' + cell[0].replace('"', '""') + '"'
