"""Which columns of `pages` are ratings, and their independent components."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from classify.models.columns import find_classes, read_value
from classify.page import Floats
from classify.statistics.jade import Components, jade
from classify.study.tables import KEY, SCHEMAS
from tracker.errors import GazelabError

_FEWEST_PAGES = 20
_PAGES = SCHEMAS["pages"]
_DESCRIBING = {*KEY, *_PAGES.numbers, *_PAGES.flags, *_PAGES.text}
_MEASURED = re.compile(
    r"(^|_)(x|y|s|ms|px|mm|deg|id|aoi|order|trial|block|seed|age|topic)$"
    r"|(^|_)(samples|frames|rows|columns|words|targets)$|^(n|errors|targets)_|^c_score$"
)


def rating_columns(rows: Sequence[Mapping[str, Any]]) -> dict[str, Floats]:
    """Columns of three or more different numbers, with NaN where unknown: the scales that the pages
    showed, or else any that do not describe the recording or count something."""
    found = {}
    scales = {name for row in rows for name in str(row.get("scale_order") or "").split(";")}
    scales &= {name for row in rows for name in row}
    for name in dict.fromkeys(name for row in rows for name in row):
        other = name in _DESCRIBING or _MEASURED.search(name.strip().casefold())
        if name not in scales and (scales or other):
            continue
        cells = [row.get(name) for row in rows]
        read = {cell: read_value({name: cell}, name) for cell in set(cells)}
        known = [value for value in read.values() if value is not None]
        if len(set(known)) > 2 and not any(isinstance(value, str) for value in known):
            try:
                if not find_classes(known, name, always=False):
                    found[name] = np.array([read[cell] for cell in cells], float)
            except GazelabError:  # more codes than there can be classes
                continue
    return found


def standardised(table: Floats) -> Floats:
    return np.asarray((table - table.mean(axis=0)) / np.maximum(table.std(axis=0), 1e-12))


def rating_components(
    ratings: Mapping[str, Floats],
) -> tuple[np.typing.NDArray[np.bool_], Components] | None:
    """Which pages have every rating, and the components of those; None if there are too few.

    Ratings are standardised first, since their scales can differ.
    """
    if len(ratings) < 2:
        return None
    table = np.column_stack(list(ratings.values()))
    whole = np.asarray(~np.isnan(table).any(axis=1))
    if whole.sum() < _FEWEST_PAGES or not np.ptp(table[whole], axis=0).any():
        return None
    return whole, jade(standardised(table[whole]))
