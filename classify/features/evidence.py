"""What the target model reads: the thesis's features, visit order, and the person's own pace."""

from typing import NamedTuple

import numpy as np

from classify.features.thesis import IMAGE_FEATURES, VISIT_FEATURES, image_features, visit_features
from classify.features.visits import Visits, first_and_last
from classify.page import Floats, Page

_ORDER = ("first_order", "last_order", "visits_after", "ms_after", "last_ms", "late_share")
_RELATIVE = ("own_total", "own_first", "own_longest", "page_total", "page_longest", "count_excess")
EVIDENCE = (*IMAGE_FEATURES, *VISIT_FEATURES, *_ORDER, *_RELATIVE, "visited_share")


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


def evidence(page: Page, visits: Visits, earlier: Pace) -> Floats:
    """A row of `EVIDENCE` for each AOI. An image's visit features are those of its longest."""
    images, count = len(page.boxes), len(visits.aoi)
    per_image = image_features(page, visits)
    longest = np.full((images, len(VISIT_FEATURES)), np.nan)
    order = np.full((images, len(_ORDER)), np.nan)
    relative = np.full((images, len(_RELATIVE)), np.nan)
    seen = np.flatnonzero(per_image[:, EVIDENCE.index("iVn")])
    if count:
        by_length = np.lexsort((-visits.duration_ms, visits.aoi))
        picked = by_length[np.searchsorted(visits.aoi[by_length], seen)]
        longest[seen] = visit_features(page, visits)[picked]

        first, last = (places[seen] for places in first_and_last(visits, images))
        end_ms = visits.onset_ms + visits.duration_ms
        late_ms = (end_ms - np.maximum(visits.onset_ms, end_ms[-1] * 2 / 3)).clip(min=0)
        order[seen] = np.column_stack(
            [
                first / count,
                (last + 1) / count,
                count - 1 - last,
                end_ms[-1] - end_ms[last],
                visits.duration_ms[last],
                np.bincount(visits.aoi, late_ms, images)[seen] / (late_ms.sum() or 1),
            ]
        )

        times = per_image[seen][:, [EVIDENCE.index(name) for name in ("iAd", "iFt", "iMx")]]
        relative[seen] = np.column_stack(
            [
                earlier.including(visits).standardise(times),
                times[:, 0] / times[:, 0].mean(),
                times[:, 2] / times[:, 2].mean(),
                per_image[seen, EVIDENCE.index("iVn")] - count / len(seen),
            ]
        )
    visited_share = np.full(images, len(seen) / max(images, 1))
    return np.column_stack([per_image, longest, order, relative, visited_share])
