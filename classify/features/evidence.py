"""What the target model reads: the thesis's features, visit order, and the person's own pace."""

from typing import NamedTuple

import numpy as np

from classify.features.choosing import CHOOSING, choosing_features
from classify.features.thesis import IMAGE_FEATURES, VISIT_FEATURES, image_features, visit_features
from classify.features.visits import Visits, find_visits, first_and_last
from classify.page import Floats, Page

_ORDER = ("first_order", "last_order", "visits_after", "ms_after", "last_ms", "late_share")
_RELATIVE = ("page_total", "page_longest", "count_excess", "visited_share")
_OWN = {"own_total": "iAd", "own_first": "iFt", "own_longest": "iMx", "own_last": "last_ms"}
EVIDENCE = (*IMAGE_FEATURES, *VISIT_FEATURES, *_ORDER, *_RELATIVE, *CHOOSING, *_OWN)
_TIMES = [EVIDENCE.index(name) for name in _OWN.values()]


class Pace(NamedTuple):
    """Running sums of a person's log visit times. They need no truth."""

    visits: float = 0.0
    total: float = 0.0
    squares: float = 0.0

    def including(self, visits: Visits) -> "Pace":
        logs = np.log(visits.duration_ms)
        return Pace(
            self.visits + len(logs),
            self.total + float(logs.sum()),
            self.squares + float(logs @ logs),
        )

    def standardise(self, times_ms: Floats) -> Floats:
        """Log times in this person's standard deviations, with NaN for no time at all."""
        mean = self.total / max(self.visits, 1)
        # Two imagined visits keep the spread sane while there are few real ones.
        spread = ((self.squares - mean * self.total + 2 * 0.25) / (self.visits + 2)) ** 0.5
        scores: Floats = (np.log(np.where(times_ms > 0, times_ms, np.nan)) - mean) / spread
        return scores


def evidence(page: Page, earlier: Pace) -> Floats:
    """A row of `EVIDENCE` for each AOI of a page that has visits."""
    visits = find_visits(page)
    if "evidence" not in page.derived:
        page.derived["evidence"] = _of_page_alone(page, visits)
    rows = page.derived["evidence"]
    return np.column_stack([rows, earlier.including(visits).standardise(rows[:, _TIMES])])


def _of_page_alone(page: Page, visits: Visits) -> Floats:
    """An image's visit features are those of its longest."""
    images, count = len(page.boxes), len(visits.aoi)
    per_image = image_features(page, visits)
    seen = np.flatnonzero(per_image[:, EVIDENCE.index("iVn")])
    total, longest, looks = (per_image[seen, EVIDENCE.index(n)] for n in ("iAd", "iMx", "iVn"))
    by_length = np.lexsort((-visits.duration_ms, visits.aoi))
    picked = by_length[np.searchsorted(visits.aoi[by_length], seen)]
    first, last = (places[seen] for places in first_and_last(visits, images))
    end_ms = visits.onset_ms + visits.duration_ms
    late_ms = (end_ms - np.maximum(visits.onset_ms, end_ms[-1] * 2 / 3)).clip(min=0)
    of_seen = np.column_stack(
        [
            visit_features(page, visits)[picked],
            first / count,
            (last + 1) / count,
            count - 1 - last,
            end_ms[-1] - end_ms[last],
            visits.duration_ms[last],
            np.bincount(visits.aoi, late_ms, images)[seen] / (late_ms.sum() or 1),
            total / total.mean(),
            longest / longest.mean(),
            looks - count / len(seen),
        ]
    )
    of_all = np.full((images, of_seen.shape[1]), np.nan)
    of_all[seen] = of_seen
    visited_share = np.full(images, len(seen) / images)
    return np.column_stack([per_image, of_all, visited_share, choosing_features(page, visits)])
