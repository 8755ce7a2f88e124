"""Matches the IDs of a study's tables, of which a spreadsheet may have saved only some."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection

import polars as pl

from tracker.files.table import Table
from tracker.files.text import folded

KEY = ["participant", "page"]
Say = Callable[[str], None]


def listed_ids(ids: pl.Series) -> pl.Series:
    """Any text is an ID, so padding is dropped only where the same ID stands without it."""
    names = set(ids.drop_nulls().unique())
    spelling = {name: name.strip() for name in names if name != name.strip() in names}
    return ids.replace(spelling) if spelling else ids


def matched_keys(table: Table, pages: pl.DataFrame, say: Say) -> pl.DataFrame:
    """The table's participants and pages, spelled as in `pages`."""
    keys = table.cells.select(name for name in KEY if name in table.cells.columns)
    # Somebody whose session ended before its first page has rows, but none on a page.
    placed = keys.drop_nulls("page") if "page" in keys.columns else keys.clear()
    for ids in keys:
        spelling = _spelling(table, ids, set(placed[ids.name].unique()), set(pages[ids.name]))
        if spelling:
            keys = keys.with_columns(ids.replace(spelling))
        if taken := [(a, b) for a, b in spelling.items() if b and a.strip() != b.strip()]:
            more = f", and {len(taken) - 1:,} more likewise" * (len(taken) > 1)
            typed, listed = taken[0]
            say(f"In {table.path.name}, {ids.name} {typed!r} is taken to be {listed!r}{more}.")
    return keys


def count_unlisted(keys: pl.DataFrame, pages: pl.DataFrame, table: str, say: Say) -> None:
    """Says how many rows are on pages that `pages` lacks, if any are."""
    rows = keys.select(KEY).drop_nulls().join(pages, KEY, "anti", maintain_order="left")
    if len(rows):
        who, page = rows.row(0)
        say(
            f"{len(rows):,} row(s) of {table} are not used: they are on {rows.n_unique():,} "
            f"page(s) that the pages table does not list, such as page {page!r} of {who!r}."
        )


def _spelling(
    table: Table, ids: pl.Series, placed: Collection[str], listed: Collection[str]
) -> dict[str, str | None]:
    """`placed` are the IDs that have rows on pages."""
    names = set(ids.drop_nulls().unique())
    strays = set(placed) - {None, *listed}
    by_stripped = {name.strip(): name for name in listed}
    alike: defaultdict[str, set[str]] = defaultdict(set)
    for name in {*listed, *strays} if strays else ():
        alike[_loosely(name)].add(name)
    spelling: dict[str, str | None] = {}
    for name in sorted(strays):
        bare = name.strip()
        same = by_stripped.get(bare) or by_stripped.get(bare.removesuffix(".0"))
        if not same and (near := sorted(alike[_loosely(name)] - strays)):
            if len(alike[_loosely(name)]) > 2 or near[0] in names:
                problem = f"the pages table has {near[0]!r}, so spell it alike or delete its rows"
                table.refuse(ids == name, ids.name, problem)
            same = near[0]
        spelling[name] = same or bare or None
    return spelling


def _loosely(name: str) -> str:
    """Without case, and without the zeros that get added to or dropped from a number."""
    whole = re.sub(r"^(\d+)[.,]0+$", r"\1", folded(name))
    return re.sub(r"(?<![\d.,])0+(?=\d)", "", whole)
