"""The 27 features of Hajimirza (2012, section 5.1), in milliseconds and pixels."""

import numpy as np

from classify.features.visits import Visits, first_and_last
from classify.page import Floats, Page

IMAGE_FEATURES = (
    *("iAd", "iAdp", "iAdr", "iAv", "iAvp", "iAvr", "iFt", "iFtp", "iFtr"),
    *("iMx", "iMxp", "iMxr", "iVn", "iSn"),
)
VISIT_FEATURES = (
    *("tAngle", "tPnSpd", "tPoSpd", "tPrDist", "tPrPTime", "tPrSpd", "tTime"),
    *("tPreGrad", "tMnGrad", "t2reg", "tVn2reg", "lmn", "lmx"),
)


def image_features(page: Page, visits: Visits) -> Floats:
    """A row of `IMAGE_FEATURES` for each AOI. An image that was never visited took 0 ms."""
    images = len(page.boxes)
    count = np.bincount(visits.aoi, minlength=images)
    total = np.bincount(visits.aoi, visits.duration_ms, images)
    first = np.append(visits.duration_ms, 0)[first_and_last(visits, images)[0]]
    longest = np.zeros(images)
    np.maximum.at(longest, visits.aoi, visits.duration_ms)
    times = np.column_stack([total, total / np.maximum(count, 1), first, longest]).round(6)
    rank = 1 + (times[None] > times[:, None]).sum(axis=1)  # 1 is the longest; ties share
    by_time = np.stack([times, times / (page.duration_ms or np.nan), rank], axis=2)
    return np.column_stack([by_time.reshape(images, 12), count, _skips(visits, page.boxes)])


def visit_features(page: Page, visits: Visits) -> Floats:
    """A row of `VISIT_FEATURES` for each visit, with NaN where there is no visit before it."""
    time = visits.duration_ms
    if not len(time):
        return np.empty((0, len(VISIT_FEATURES)))
    before, after = _previous(time), np.append(time[1:], np.nan)
    x_px, y_px = (page.boxes[visits.aoi, :2] + page.boxes[visits.aoi, 2:] / 2).T
    distance = np.hypot(x_px - _previous(x_px), y_px - _previous(y_px))
    apart = np.where(distance > 0, distance, np.nan)
    rise, run = _previous(visits.y_px) - visits.y_px, visits.x_px - _previous(visits.x_px)
    gradient = time - before
    # The mean of the gradients into and out of the visit, or the only one that there is.
    into = np.where(np.isnan(gradient), after - time, gradient)
    out = np.where(np.isnan(after), gradient, after - time)
    since_ms, between = _returns(visits)
    return np.column_stack(
        [
            np.degrees(np.arctan2(rise, run)) % 360,
            (before + time) / apart,
            time / apart,
            distance,
            before / time,
            before / apart,
            time,
            gradient,
            (into + out) / 2,
            since_ms,
            between,
            np.where((time < before) & (time < after), time, 0),
            np.where((time > before) & (time > after), time, 0),
        ]
    )


def _previous(values: Floats) -> Floats:
    return np.concatenate([[np.nan], values[:-1]])


def _returns(visits: Visits) -> tuple[Floats, Floats]:
    """Time since gaze left the same image, and visits in between; NaN on a first visit."""
    since_ms, between = np.full((2, len(visits.aoi)), np.nan)
    order = np.argsort(visits.aoi, kind="stable")
    again = visits.aoi[order[1:]] == visits.aoi[order[:-1]]
    now, then = order[1:][again], order[:-1][again]
    since_ms[now] = visits.onset_ms[now] - visits.onset_ms[then] - visits.duration_ms[then]
    between[now] = now - then - 1
    return since_ms, between


def _skips(visits: Visits, boxes: Floats) -> Floats:
    """How often the straight path from one visit to the next crosses each other image."""
    points = np.column_stack([visits.x_px, visits.y_px])
    start, step = points[:-1, None], np.diff(points, axis=0)[:, None]
    step[step == 0] = 1e-9
    near, far = (boxes[:, :2] - start) / step, (boxes[:, :2] + boxes[:, 2:] - start) / step
    enters = np.minimum(near, far).max(axis=2).clip(min=0)
    leaves = np.maximum(near, far).min(axis=2).clip(max=1)
    crossed = enters < leaves
    moves = np.arange(len(crossed))
    crossed[moves, visits.aoi[:-1]] = crossed[moves, visits.aoi[1:]] = False
    skips: Floats = crossed.sum(axis=0).astype(float)
    return skips
