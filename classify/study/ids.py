"""Matches the IDs of a study's tables, of which a spreadsheet may have saved only some."""

import re
from collections import defaultdict
from collections.abc import Collection

import polars as pl

from tracker.files.table import Table
from tracker.files.text import folded


def listed_ids(ids: pl.Series) -> pl.Series:
    """Any text is an ID, so padding is dropped only where the same ID stands without it."""
    names = set(ids.drop_nulls().unique())
    spelling = {name: name.strip() for name in names if name != name.strip() in names}
    return ids.replace(spelling) if spelling else ids


def matched_ids(table: Table, column: str, listed: Collection[str]) -> pl.Series:
    """Spelled as in the `pages` table, whose IDs are `listed`."""
    ids = table.cells[column]
    names = set(ids.drop_nulls().unique())
    if not (strays := names - set(listed)):
        return ids
    by_stripped = {name.strip(): name for name in listed}
    alike: defaultdict[str, set[str]] = defaultdict(set)
    for name in {*listed, *names}:
        alike[_loosely(name)].add(name)
    spelling: dict[str, str | None] = {}
    for name in sorted(strays):
        bare = name.strip()
        same = by_stripped.get(bare) or by_stripped.get(bare.removesuffix(".0"))
        if not same and (near := sorted(alike[_loosely(name)] - strays)):
            if len(alike[_loosely(name)]) > 2 or near[0] in names:
                problem = f"the pages table has {near[0]!r}, so spell it alike or delete its rows"
                table.refuse(ids == name, column, problem)
            same = near[0]
        spelling[name] = same or bare or None
    return ids.replace(spelling)


def _loosely(name: str) -> str:
    """Without case, and without the zeros that a spreadsheet adds to or drops from a number."""
    return re.sub(r"^0*(\d+?)([.,]0+)?$", r"\1", folded(name))
