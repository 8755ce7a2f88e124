"""Reads a folder of study tables, and refuses what would give a wrong result."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import polars as pl

from classify.pupil import PUPIL_COLUMNS
from classify.study.ids import KEY as KEY
from classify.study.ids import Say, count_unlisted, listed_ids, matched_keys
from tracker.errors import GazelabError, reason
from tracker.files.table import LIMIT_MB, Table, check_columns, plain_name, read_table
from tracker.files.text import check_size

Study = Mapping[str, pl.DataFrame]
"""Tables by name. Columns that are not in `SCHEMAS` are kept as text."""

SUFFIXES = (".csv", ".csv.gz", ".parquet")
LIMIT_PARQUET_CELLS = 2_000_000_000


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
            *("expected_samples", "invalid_samples", "missing_samples", "longest_gap_ms"),
            "questions_left",
        ],
        ["simulated", "practice", "complete", "wrong_task", "usable", "learnt_from"],
        ["stimulus", "models", "session_uid", "picture", "unusable_because", "timing_problem"],
    ),
    "samples": Schema(
        ["t_ms", "x_px", "y_px"],
        ["t_ms", "x_px", "y_px", "device_fixation", *PUPIL_COLUMNS],
        [],
        [],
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
RECORDED = Schema(
    [], ["samples", "hidden_ms"], ["gap", "damaged", "session_damaged", "validation_passed"], []
)
"""Further columns of the `pages` that gazelab writes. A lab's own `gap` may be a condition."""


def table_file(folder: Path, name: str) -> Path | None:
    names = [name + suffix for suffix in SUFFIXES]
    found = [path for path in folder.iterdir() if path.name.lower() in names]
    if len(found) > 1:
        raise GazelabError(f"{folder} holds both {found[0].name} and {found[1].name}; remove one.")
    return found[0] if found else None


def read_study(folder: Path, say: Say = print) -> Study:
    """`say` is told of rows and people that the tables do not agree on."""
    files = {name: path for name in SCHEMAS if (path := table_file(folder, name))}
    lacking = GazelabError(f"{folder} needs pages.csv, and samples.csv or fixations.csv.")
    if "pages" not in files:
        raise lacking
    study: dict[str, pl.DataFrame] = {}
    for name, path in files.items():
        schema = SCHEMAS[name]
        known = schema.numbers + schema.flags + schema.text
        # Samples are many, and nothing reads their further columns, so numbers may stay numbers.
        table = read_cells(path, KEY + schema.needed, known, numbers=name == "samples")
        have = table.cells.columns
        if name == "pages" and _by_gazelab(table.cells):
            schema = Schema(*(a + b for a, b in zip(schema, RECORDED, strict=True)))
            known += RECORDED.numbers + RECORDED.flags
        labels = [c for c in have if c not in (*KEY, *known)] if name == "pages" else []
        typed = table.cells.with_columns(
            *(table.with_decimal_points(column) for column in labels),
            *(
                _whole_if_possible(table.numbers(column))
                for column in schema.numbers
                if column in have
            ),
            *(table.flags(column) for column in schema.flags if column in have),
            *(matched_keys(table, study["pages"], say) if study else _listed_keys(table.cells)),
            pl.col("^(aoi|item|text)$" if name == "aois" else "^aoi$").str.strip_chars(),
        )
        _check(name, table, typed, study)
        if study:
            count_unlisted(typed, study["pages"], path.name, say)
        study[name] = typed
    gaze = [name for name in ("samples", "fixations") if name in study]
    if not gaze and not _all_without_samples(study["pages"]):
        raise lacking
    seen = {who for name in gaze for who in study[name]["participant"].unique()}
    if unseen := sorted(set(study["pages"]["participant"]) - seen):
        say(
            f"{files['pages'].name} lists {len(unseen):,} participant(s) with no gaze at all, such "
            f"as {unseen[0]!r}; delete any row that is not a page, such as a total."
        )
    if "session_damaged" in study["pages"].columns and (damage := table_file(folder, "damage")):
        say(f"Some sessions were damaged when they were exported; {damage.name} says which.")
    return study


def _by_gazelab(pages: pl.DataFrame) -> bool:
    return "invalid_samples" in pages.columns


def _all_without_samples(pages: pl.DataFrame) -> bool:
    """As in an export of sessions whose tracker gave nothing, which has no table of gaze."""
    return _by_gazelab(pages) and "samples" in pages.columns and not pages["samples"].sum()


def _listed_keys(pages: pl.DataFrame) -> list[pl.Series]:
    """Nobody typed gazelab's own IDs into the table, so they are exact."""
    return [pages[name] if _by_gazelab(pages) else listed_ids(pages[name]) for name in KEY]


def read_any_table(path: Path, needed: Collection[str], known: Collection[str]) -> pl.DataFrame:
    """A table that has no schema, as text."""
    return read_cells(path, needed, known).cells


def read_cells(
    path: Path, needed: Collection[str], known: Collection[str], numbers: bool = False
) -> Table:
    """Parquet gives the cells that the same table would give as CSV, so results are the same."""
    if path.suffix.lower() != ".parquet":
        return read_table(path, needed, known)
    spelling = {plain_name(name): name for name in (*needed, *known)}
    text = ~pl.selectors.numeric() | pl.selectors.by_name(KEY, require_all=False)
    try:
        cells = _within_limits(path).collect()
        cells = cells.rename(lambda name: spelling.get(plain_name(name), name))
        cells = cells.with_columns(pl.selectors.float().fill_nan(None))
        cells = cells.with_columns(
            (text if numbers else pl.all()).cast(pl.String).replace("", None)
        )
    except (pl.exceptions.PolarsError, OSError) as error:
        raise GazelabError(f"{path} cannot be read as a table ({reason(error)[:120]}).") from error
    if lacking := [name for name in needed if name not in cells.columns]:
        raise GazelabError(f"{path} has no column named {' or '.join(lacking)}.")
    return Table(path, cells, ",", pl.int_range(1, len(cells) + 1, eager=True))


def _within_limits(path: Path) -> pl.LazyFrame:
    """A Parquet file states its rows and columns, so nothing is unpacked to count them."""
    check_size(path, LIMIT_MB)
    table = pl.scan_parquet(path, glob=False)
    columns = len(table.collect_schema())
    check_columns(path, columns)
    if table.select(pl.len()).collect().item() * columns > LIMIT_PARQUET_CELLS:
        raise GazelabError(
            f"{path} has more than the limit of {LIMIT_PARQUET_CELLS:,} cells; split it."
        )
    return table


def _whole_if_possible(values: pl.Series) -> pl.Series:
    whole = values.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(values).all() else values


def _check(name: str, table: Table, typed: pl.DataFrame, study: Study) -> None:
    table.require(["participant"] if name == "samples" else KEY)
    if name == "pages":
        twice = typed.select(~pl.struct(KEY).is_first_distinct()).to_series()
        table.refuse(twice, "page", "this participant has that page already, so rename one")
        if "order" in typed.columns and typed["order"].is_not_null().any():
            table.refuse(typed["order"].is_null(), "order", "give every page an order, or none")
        return
    on_page = typed["page"].is_not_null()
    if name == "samples":
        table.refuse(on_page & typed["t_ms"].is_null(), "t_ms", "give every sample its time")
    # Pages are often left out by deleting their rows, but a table that matches none is a mistake.
    if typed.select(KEY).join(study["pages"], KEY, "semi").is_empty():
        table.refuse(on_page, "page", "no such participant and page is in the pages table")
    if name == "aois":
        table.require(["aoi"])
        for column in ("x_px", "y_px", "w_px", "h_px"):
            table.refuse(typed[column].is_null(), column, "give every AOI its place and size")
        for column in ("w_px", "h_px"):
            table.refuse(typed[column] <= 0, column, "a size must be above zero")
        twice = typed.select(~pl.struct(*KEY, "aoi").is_first_distinct()).to_series()
        table.refuse(twice, "aoi", "this page has that AOI already, so rename one")
