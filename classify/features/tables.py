"""The thesis's features as tables: one row for each image, and one for each visit."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from classify.features.thesis import IMAGE_FEATURES, VISIT_FEATURES, image_features, visit_features
from classify.features.visits import find_visits
from classify.study.pages import Entry
from classify.study.tables import KEY

_VISIT_COLUMNS = ("visit", "onset_ms", "duration_ms", "x_px", "y_px", *VISIT_FEATURES)


def feature_tables(pages: Iterable[Entry]) -> dict[str, pl.DataFrame]:
    keys: dict[str, list[tuple[object, ...]]] = {"features": [], "visits": []}
    names = {"features": IMAGE_FEATURES, "visits": _VISIT_COLUMNS}
    values = {table: [np.empty((0, len(columns)))] for table, columns in names.items()}
    for entry in pages:
        page, key = entry.page, (entry.participant, entry.row["page"], entry.row.get("simulated"))
        if page.words or not len(page.aois):
            continue
        visits = find_visits(page)
        keys["features"] += [(*key, aoi) for aoi in page.aois]
        keys["visits"] += [(*key, page.aois[index]) for index in visits.aoi]
        values["features"].append(image_features(page, visits))
        numbers = np.arange(1, len(visits.aoi) + 1)
        values["visits"].append(
            np.column_stack([numbers, *visits[1:], visit_features(page, visits)])
        )
    schema = dict.fromkeys(KEY, pl.String) | {"simulated": pl.Int8, "aoi": pl.String}
    counts = pl.col("^(visit|iVn|iSn|i..r|tVn2reg)$").cast(pl.Int64)
    return {
        table: pl.DataFrame(keys[table], schema, orient="row").hstack(
            pl.DataFrame(np.concatenate(values[table]).round(5), list(columns), orient="row")
            .fill_nan(None)
            .with_columns(counts)
        )
        for table, columns in names.items()
    }
