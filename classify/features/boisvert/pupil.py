"""The pupil features of the thesis's section 4.2.4."""

import numpy as np

from classify.features.events import page_events
from classify.page import Floats, Page

_LID_MS = 100  # the lid hides part of the pupil for this long on each side of a blink
_WINDOW_MS = 100
_MOMENTS_MS = (0, 500, 1000, 1500)
_EXTREMES = 10

PUPIL = [
    f"pupil_{name}"
    for name in (
        *("samples", "valid_samples", "median", "mean", "sd", "max_z", "min_z", "max", "min"),
        *("highest_10", "lowest_10", "onset", "500_ms", "1000_ms", "1500_ms", "offset"),
        *("relative_range", "500_ms_z", "1000_ms_z", "offset_z", "range_z"),
    )
]


def pupil(page: Page) -> Floats | None:
    """A name that ends in z counts standard deviations: from the mean, or since the onset."""
    if "pupil" not in page.derived:
        page.derived["pupil"] = None if page.pupil is None else _measure(page, page.pupil)
    found: Floats | None = page.derived["pupil"]
    return found


def _measure(page: Page, trace: Floats) -> Floats | None:
    t_ms, sizes = trace[_clean(trace, page_events(page).blinks)].T
    if not len(sizes):
        return None
    ordered, mean, sd = np.sort(sizes), sizes.mean(), sizes.std()
    high, low, unit = ordered[-_EXTREMES:].mean(), ordered[:_EXTREMES].mean(), sd or 1
    # A moment that falls in a blink takes the sizes around it; one after the page's end has none.
    moments = [
        np.interp(np.linspace(start_ms, start_ms + _WINDOW_MS), t_ms, sizes).mean()
        if start_ms <= trace[-1, 0]
        else np.nan
        for start_ms in (*_MOMENTS_MS, trace[-1, 0] - _WINDOW_MS)
    ]
    return np.array(
        [
            *(len(trace), len(sizes), np.median(sizes), mean, sd),
            *((ordered[[-1, 0]] - mean) / unit),
            *(ordered[-1], ordered[0], high, low, *moments, (high - low) / mean),
            *((moments[later] - moments[0]) / unit for later in (1, 2, 4)),
            np.ptp(sizes) / unit,
        ]
    )


def _clean(trace: Floats, blinks: Floats) -> np.typing.NDArray[np.bool_]:
    """A size that is missing for only a sample or two is no blink, and costs no others."""
    t_ms, kept = trace[:, 0], np.isfinite(trace[:, 1])
    edges = np.flatnonzero(np.diff(~kept, prepend=False, append=False)).reshape(-1, 2)
    gaps = [(t_ms[first], t_ms[end - 1]) for first, end in edges if end - first > 2]
    for start_ms, end_ms in (*gaps, *blinks.cumsum(axis=1)):
        kept[slice(*np.searchsorted(t_ms, [start_ms - _LID_MS, end_ms + _LID_MS]))] = False
    return np.asarray(kept)
