"""One pupil size from whatever a tracker gives for each eye."""

import numpy as np

from classify.page import Floats

EYE_COLUMNS = ("left_pupil_mm", "right_pupil_mm", "left_pupil_au", "right_pupil_au")
PUPIL_COLUMNS = (*EYE_COLUMNS, "pupil_mm", "pupil")
"""The last two are for tables that do not tell the eyes apart."""


def pupil_trace(t_ms: Floats, sizes: Floats) -> Floats | None:
    """Rows of t_ms and size. `sizes` holds `PUPIL_COLUMNS` or `EYE_COLUMNS`; the first that have
    any value are used."""
    known = np.isfinite(sizes) & (sizes > 0)
    for eyes in (slice(0, 2), slice(4, 5), slice(2, 4), slice(5, 6)):
        if known[:, eyes].any():
            # At the precision of the study tables, so that live and exported labels agree.
            both = np.where(known[:, eyes], sizes[:, eyes].round(5), np.nan)
            return np.column_stack([t_ms, _mean(t_ms, both[:, 0], both[:, -1])])
    return None


def _mean(t_ms: Floats, left: Floats, right: Floats) -> Floats:
    """Two pupils differ, so a lost one is made up from the other and their last difference."""
    difference = left - right
    seen = ~np.isnan(difference)
    if seen.any():
        half = np.interp(t_ms, t_ms[seen], difference[seen]) / 2
    else:
        sizes = [np.median(known) for eye in (left, right) if len(known := eye[~np.isnan(eye)])]
        half = np.full(len(t_ms), (sizes[0] - sizes[-1]) / 2)
    return np.where(np.isnan(left), right + half, left - half)
