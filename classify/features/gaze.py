"""All that the default page model knows of a page. A feature that a page lacks is left out."""

import math

import numpy as np

from classify.features.brief import brief_features
from classify.features.events import page_events
from classify.features.habits import (
    dispersion_features,
    pursuit_features,
    timing_features,
    wordbook_features,
)
from classify.features.jitter import jitter_features
from classify.features.scanpath import scanpath_features
from classify.features.summary import Features, mean
from classify.features.text import text_features
from classify.features.trace import even_trace, trace_features
from classify.page import Floats, Page
from tracker.screen import Screen

_ASSUMED_SCREEN = Screen(1920, 1080)


def gaze_features(page: Page) -> Features:
    """Empty for a page without gaze."""
    if "gaze" not in page.derived:
        page.derived["gaze"] = _measure(page)
    features: Features = page.derived["gaze"]
    return features


def _measure(page: Page) -> Features:
    events = page_events(page)
    fixations = events.fixations
    samples = _held(fixations) if page.samples is None else page.samples
    seen = np.isfinite(samples[:, 0] + samples[:, 1] + samples[:, 2])
    if not (len(fixations) or seen.any()):
        return {}
    screen = page.screen or _ASSUMED_SCREEN
    centre_px = np.array(screen.centre)[:, None]
    page_s = page.duration_ms / 1000 if page.duration_ms > 0 else math.nan
    features = {"page_s": math.log(page_s)}
    if page.samples is not None:
        features["lost"] = math.sqrt(1 - mean(seen))
        features["blink_rate"] = math.sqrt(len(events.blinks) / page_s)
    if seen.any():
        found = samples.compress(seen, axis=0)
        trace = (even_trace(found) - centre_px) / screen.width_px
        features |= trace_features(trace) | dispersion_features(trace) | pursuit_features(trace)
        if page.samples is not None:
            features |= jitter_features(found, screen.width_px)
    places = (fixations[:, 2:].T - centre_px) / screen.width_px
    features |= scanpath_features(places, fixations[:, 1], page_s)
    features |= brief_features(places) | wordbook_features(places) | timing_features(events)
    return features | text_features(page, fixations, page_s, features.get("sweeps", math.nan))


def _held(fixations: Floats) -> Floats:
    """Samples at the start and the end of each fixation, if the study has their durations."""
    durations_ms = np.maximum(fixations[:, 1], 0)
    ends_ms = fixations[:, 0] + durations_ms
    if np.isnan(ends_ms).any():
        ends_ms = durations_ms.cumsum()
    t_ms = np.maximum.accumulate(np.column_stack([ends_ms - durations_ms, ends_ms]).ravel())
    return np.column_stack([t_ms, fixations[:, 2:].repeat(2, axis=0)])
