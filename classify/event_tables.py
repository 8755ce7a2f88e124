"""Fixations, saccades, blinks and reading measures as study tables."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from classify.features.le import le_features
from classify.page import Floats, Page
from classify.reading.lines import assign_lines
from classify.reading.words import fixated_words, word_measures
from classify.study.pages import Entry, entries
from classify.study.tables import KEY, Study
from tracker import GazelabError
from tracker.events import detect

_COLUMNS = {
    "fixations": ["onset_ms", "duration_ms", "x_px", "y_px"],
    "saccades": ["onset_ms", "duration_ms", "from_x_px", "from_y_px", "to_x_px", "to_y_px"],
    "blinks": ["onset_ms", "duration_ms"],
}
_COUNTS = "^(fixations|skipped|regressions_in|regressions_out|nfx|nbk|nregr)$"


def event_tables(study: Study, method: str = "auto") -> dict[str, pl.DataFrame]:
    """A page that has no samples keeps the fixations that it came with, and gains their lines."""
    made: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)
    given = study["fixations"].partition_by(KEY, as_dict=True) if "fixations" in study else {}
    for entry in entries(study):
        page = entry.page
        if page.samples is not None:
            tables = _detected(entry, page.samples, method)
        elif (key := (entry.participant, entry.row["page"])) in given:
            tables = {"fixations": given[key]}
        else:
            continue
        if page.words:
            tables |= _reading(tables["fixations"], page)
        for name, table in tables.items():
            made[name].append(_keyed(table, entry.row))
    return {name: pl.concat(parts, how="diagonal_relaxed") for name, parts in made.items()}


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
    tables = {
        "words": pl.DataFrame(measures),
        "reading_features": pl.DataFrame([le_features(page)]),
    }
    return {"fixations": fixations} | {
        name: table.fill_nan(None)
        .with_columns(pl.col(pl.Float64).round(6))
        .with_columns(pl.col(_COUNTS).cast(pl.Int64))
        for name, table in tables.items()
    }


def _keyed(table: pl.DataFrame, row: Mapping[str, Any]) -> pl.DataFrame:
    names = [name for name in (*KEY, "simulated") if name in row and name not in table.columns]
    keys = pl.DataFrame({name: [row[name]] for name in names})
    return keys[[0] * len(table)].hstack(table) if names else table
