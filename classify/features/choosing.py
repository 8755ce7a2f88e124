"""Signs of settling on an image: late looks, a lead over its rivals, and where gaze went."""

import numpy as np

from classify.features.visits import Visits, first_and_last
from classify.page import Floats, Page

_FADES_MS = (400, 1500, 5000)
_LATE = (*(f"recent_{ms}" for ms in _FADES_MS), "recent_visits", "last_look", "look_before_last")
_ENDING = ("ms_to_end", "onset_to_end", "earlier_ms", "pause_after", "final_ms", "final_visits")
_LEADS = ("total_lead", "recent_lead")
_PATH = ("to_last_look", "step_in", "step_out", "return_steps", "recent_nearby")
CHOOSING = (*_LATE, *_ENDING, *_LEADS, *_PATH, "across", "down", "off_centre", "unseen")


def choosing_features(page: Page, visits: Visits) -> Floats:
    """A row of `CHOOSING` for each AOI of a page with visits. Distances are in grid steps."""
    images, count = len(page.boxes), len(visits.aoi)
    first, last = first_and_last(visits, images)
    ends_ms = visits.onset_ms + visits.duration_ms
    end_ms = max(page.duration_ms, ends_ms.max())

    def summed(values: Floats) -> Floats:
        return np.asarray(np.bincount(visits.aoi, values, images), float)

    def at_last(values: Floats) -> Floats:
        return np.where(last >= 0, values[last], np.nan)

    recent = []
    for fade_ms in _FADES_MS:
        since_end, since_onset = ((t - ends_ms.max()) / fade_ms for t in (ends_ms, visits.onset_ms))
        faded = summed(np.exp(since_end) - np.exp(since_onset))
        recent.append(faded / (faded.sum() or 1))
    total_ms = summed(visits.duration_ms)

    centres = page.boxes[:, :2] + page.boxes[:, 2:] / 2
    apart = np.hypot(*(centres[:, None] - centres).T)
    apart /= np.sort(apart)[:, min(1, images - 1)].mean() or 1
    steps = apart[visits.aoi[1:], visits.aoi[:-1]]
    returns = np.arange(count) != first[visits.aoi]
    across, down = ((centres - centres.mean(axis=0)) / (np.ptp(centres, axis=0) + 1)).T
    return np.column_stack(
        [
            *recent,
            summed((0.75 ** np.arange(count)[::-1]).astype(np.float64)),
            last == count - 1,
            (last == count - 2) & (last >= 0),
            at_last(end_ms - ends_ms),
            at_last(end_ms - visits.onset_ms),
            total_ms - at_last(visits.duration_ms),
            at_last(np.append(visits.onset_ms[1:], end_ms) - ends_ms),
            np.full(images, visits.duration_ms[-1]),
            np.full(images, (visits.aoi == visits.aoi[-1]).sum()),
            _lead(np.log(total_ms + 100)),
            _lead(recent[1]),
            apart[visits.aoi[-1]],
            at_last(np.append(np.nan, steps)),
            at_last(np.append(steps, np.nan)),
            summed(np.append(0, steps) * returns),
            np.exp(-(apart**2) / 2) @ recent[1] - recent[1],
            across,
            down,
            np.hypot(across, down),
            (last < 0).astype(np.float64),
        ]
    )


def _lead(values: Floats) -> Floats:
    """Over the best of the other images."""
    top = np.sort(values)[-2:]
    return np.asarray(values - np.where(values == top[-1], top[0], top[-1]))
