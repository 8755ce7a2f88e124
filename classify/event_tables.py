"""Fixations, saccades, blinks and reading measures as study tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from classify.features.le import le_features
from classify.page import Floats, Page
from classify.reading.lines import assign_lines
from classify.reading.words import fixated_words, word_measures
from classify.study.pages import Entry
from classify.study.tables import KEY, Study
from tracker import GazelabError
from tracker.events import detect

Row = Mapping[str, Any]

_COLUMNS = {
    "fixations": ["onset_ms", "duration_ms", "x_px", "y_px"],
    "saccades": ["onset_ms", "duration_ms", "from_x_px", "from_y_px", "to_x_px", "to_y_px"],
    "blinks": ["onset_ms", "duration_ms"],
}
_COUNTS = "^(fixations|skipped|regressions_in|regressions_out|nfx|nbk|nregr)$"


def event_tables(
    study: Study, pages: Iterable[Entry], method: str = "auto", reading: bool = True
) -> dict[str, pl.DataFrame]:
    """A page that has no samples keeps the fixations that it came with, and gains their lines."""
    made: defaultdict[str, list[tuple[pl.DataFrame, Row]]] = defaultdict(list)
    given = study["fixations"].partition_by(KEY, as_dict=True) if "fixations" in study else {}
    for entry in pages:
        page = entry.page
        if page.samples is not None:
            tables = _detected(entry, page.samples, method)
        elif (key := (entry.participant, entry.row["page"])) in given:
            tables = {"fixations": given[key]}
        else:
            continue
        if page.words and reading:
            tables |= _reading(tables["fixations"], page)
        for name, table in tables.items():
            made[name].append((table, entry.row))
    whole = {name: _keyed(parts) for name, parts in made.items()}
    return whole | {
        name: _tidy(whole[name]) for name in ("words", "reading_features") if name in whole
    }


def _detected(entry: Entry, samples: Floats, method: str) -> dict[str, pl.DataFrame]:
    try:
        events = detect(samples, entry.page.screen, method, entry.device_fixation)
    except GazelabError as error:
        raise GazelabError(f"Page {entry.row['page']} of {entry.participant}: {error}") from error
    entry.page.derived["events"] = events  # so that the page's features rest on the same ones
    return {
        name: pl.DataFrame(getattr(events, name).round(3), columns, orient="row")
        for name, columns in _COLUMNS.items()
    }


def _reading(fixations: pl.DataFrame, page: Page) -> dict[str, pl.DataFrame]:
    if "onset_ms" in fixations.columns and not fixations["onset_ms"].has_nulls():
        fixations = fixations.sort("onset_ms", maintain_order=True)
    missing = np.full(len(fixations), np.nan)
    columns = _COLUMNS["fixations"]
    rows = np.column_stack(
        [
            fixations[c].cast(float).to_numpy() if c in fixations.columns else missing
            for c in columns
        ]
    )
    if "line" in fixations.columns and fixations["line"].is_not_null().any():
        lines = fixations["line"].fill_null(0).cast(pl.Int64).to_numpy()
    else:
        lines = assign_lines(rows, page)
        fixations = fixations.with_columns(line=pl.Series(lines, dtype=pl.Int64).replace(0, None))
    if "aoi" not in fixations.columns:
        names = pl.Series([*page.aois, None], dtype=pl.String)
        fixations = fixations.with_columns(
            aoi=names.gather(fixated_words(rows, lines, page) % len(names))
        )
    measures = {"aoi": page.aois, "text": page.words, **word_measures(rows, lines, page)}
    return {
        "fixations": fixations,
        "words": pl.DataFrame(measures),
        "reading_features": pl.DataFrame([le_features(page)]),
    }


def _keyed(parts: Sequence[tuple[pl.DataFrame, Row]]) -> pl.DataFrame:
    """The pages' tables as one, in which every row says whose it is."""
    table = pl.concat([part for part, _ in parts], how="diagonal_relaxed")
    names = [name for name in (*KEY, "simulated") if name in parts[0][1]]
    keys = pl.DataFrame({name: [row[name] for _, row in parts] for name in names})
    page_of = np.repeat(np.arange(len(parts)), [len(part) for part, _ in parts])
    return keys[page_of].hstack(table.drop(names, strict=False))


def _tidy(measures: pl.DataFrame) -> pl.DataFrame:
    rounded = measures.fill_nan(None).with_columns(pl.col(pl.Float64).round(6))
    return rounded.with_columns(pl.col(_COUNTS).cast(pl.Int64))
