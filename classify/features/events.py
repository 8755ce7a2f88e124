"""A page's fixations, saccades and blinks, found once however many models ask."""

import numpy as np

from classify.page import Floats, Page
from tracker.events import Events, detect


def page_events(page: Page) -> Events:
    """Detected from the samples or, in a study that has none, made of the fixations as given."""
    if "events" not in page.derived:
        if page.samples is not None and len(page.samples):
            page.derived["events"] = detect(page.samples, page.screen)
        else:
            given = np.empty((0, 4)) if page.fixations is None else page.fixations
            page.derived["events"] = _between(given[np.isfinite(given[:, 2:]).all(axis=1)])
    events: Events = page.derived["events"]
    return events


def _between(fixations: Floats) -> Events:
    """Each gap between fixations counts as a saccade; blinks cannot be told from them."""
    before, after = fixations[:-1], fixations[1:]
    onset_ms = before[:, 0] + before[:, 1]
    duration_ms = np.maximum(after[:, 0] - onset_ms, 0)
    saccades = np.column_stack([onset_ms, duration_ms, before[:, 2:], after[:, 2:]])
    return Events(fixations, saccades, np.empty((0, 2)))
