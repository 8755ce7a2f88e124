"""Visits: the stretches of time that gaze spent on one image."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from classify.page import Floats, Ints, Page
from tracker.errors import GazelabError

SHORTEST_MS = 80.0
"""Anything briefer is a saccade passing through."""
LONGEST_BREAK_MS = 500.0
"""Losing the eyes, or leaving for no other image, for longer than this ends a visit."""
MARGIN = 0.1
"""Of an image's size: how far outside it gaze still counts, and must go to have left it."""


class Visits(NamedTuple):
    """In time order. The position is the mean of the gaze."""

    aoi: Ints
    onset_ms: Floats
    duration_ms: Floats
    x_px: Floats
    y_px: Floats


@dataclass(slots=True)
class _Stay:
    aoi: int
    start_ms: float
    end_ms: float
    x_px: float
    y_px: float
    seen_ms: float
    """Time with gaze on the image, which leaves out blinks."""

    def absorb(self, later: "_Stay") -> None:
        share = later.seen_ms / (self.seen_ms + later.seen_ms or 1)
        self.x_px += (later.x_px - self.x_px) * share
        self.y_px += (later.y_px - self.y_px) * share
        self.seen_ms += later.seen_ms
        self.end_ms = later.end_ms

    def continues(self, earlier: "_Stay") -> bool:
        return self.aoi == earlier.aoi and self.start_ms - earlier.end_ms <= LONGEST_BREAK_MS


def find_visits(page: Page) -> Visits:
    if "visits" not in page.derived:
        page.derived["visits"] = _visits(page)
    visits: Visits = page.derived["visits"]
    return visits


def _visits(page: Page) -> Visits:
    if page.samples is not None:
        stays = _steady(_runs(page.samples, page.boxes, page.duration_ms), page.boxes)
        stays = [stay for stay in stays if stay.seen_ms >= SHORTEST_MS - 1e-6]
    else:
        stays = _from_fixations(page.fixations, page.boxes)
    visits: list[_Stay] = []
    for stay in stays:
        if visits and stay.continues(visits[-1]):
            visits[-1].absorb(stay)
        elif stay.aoi >= 0:
            visits.append(stay)
    rows = [(v.aoi, v.start_ms, v.end_ms - v.start_ms, v.x_px, v.y_px) for v in visits]
    aoi, onset_ms, duration_ms, x_px, y_px = np.array(rows, float).reshape(-1, 5).T
    return Visits(aoi.astype(np.intp), onset_ms, duration_ms, x_px, y_px)


def first_and_last(visits: Visits, aois: int) -> tuple[Ints, Ints]:
    """For each AOI, the index of its first and its last visit, or -1."""
    first, last = [-1] * aois, [-1] * aois
    for index, aoi in enumerate(visits.aoi.tolist()):
        last[aoi] = index
        if first[aoi] < 0:
            first[aoi] = index
    return np.array(first, np.intp), np.array(last, np.intp)


def nearest_aoi(x_px: Floats, y_px: Floats, boxes: Floats) -> Ints:
    """For each point, the AOI that it is deepest in, or within the margin of; else -1."""
    if not len(boxes):
        return np.full(len(x_px), -1, np.intp)
    # In single precision and in place, since this is the bulk of labelling a page.
    size = boxes[:, 2:].astype(np.float32)
    centre = (boxes[:, :2] + boxes[:, 2:] / 2).astype(np.float32)
    across, down = (
        np.clip(values, -1e9, 1e9).astype(np.float32) - centre[:, axis, None]
        for axis, values in enumerate((x_px, y_px))
    )
    across /= size[:, :1]
    down /= size[:, 1:]
    off_centre = np.maximum(np.abs(across, out=across), np.abs(down, out=down), out=across)
    least = off_centre.min(axis=0)
    # The last AOI that reaches the least; `argmin` along this axis takes several times as long.
    number = np.arange(len(boxes), dtype=np.float32)[:, None]
    nearest = np.multiply(off_centre == least, number, out=down).max(axis=0)
    return np.where(least <= 0.5 + MARGIN, nearest, -1).astype(np.intp)


def _runs(samples: Floats, boxes: Floats, duration_ms: float) -> list[_Stay]:
    """Unbroken series of valid samples on one AOI. A sample lasts until the next one."""
    steps = np.diff(samples[:, 0])
    if not len(steps):
        return []
    usual_ms = np.sort(steps)[len(steps) // 2] or steps.mean()
    steps = np.append(steps, np.clip(duration_ms - samples[-1, 0], 0, usual_ms))
    missed = steps > 2.5 * usual_ms
    steps[missed] = usual_ms
    valid = np.flatnonzero(~np.isnan(samples[:, 1] + samples[:, 2]))
    if not len(valid):
        return []
    (t_ms, x_px, y_px), steps = samples[valid].T, steps[valid]
    aoi = nearest_aoi(x_px, y_px, boxes)
    broken = (aoi[1:] != aoi[:-1]) | (np.diff(valid) > 1) | missed[valid[:-1]]
    first = np.concatenate([[0], np.flatnonzero(broken) + 1])
    last = np.append(first[1:], len(aoi)) - 1
    columns = (
        aoi[first],
        t_ms[first],
        t_ms[last] + steps[last],
        np.add.reduceat(x_px, first) / (last - first + 1),
        np.add.reduceat(y_px, first) / (last - first + 1),
        np.add.reduceat(steps, first),
    )
    return list(map(_Stay, *(column.tolist() for column in columns)))


def _steady(runs: list[_Stay], boxes: Floats) -> list[_Stay]:
    """Join runs across lost samples, and keep gaze that jitters on an edge where it was."""
    limits = boxes.tolist()
    stays: list[_Stay] = []
    for run in runs:
        # The stay that is under way: the last, unless that was a moment's stray.
        back = 2 if len(stays) > 1 and stays[-1].seen_ms < SHORTEST_MS / 2 else 1
        for index in range(max(len(stays) - back, 0), len(stays)):
            stay = stays[index]
            if stay.aoi < 0 or run.start_ms - stay.end_ms > LONGEST_BREAK_MS:
                continue
            left, top, width, height = limits[stay.aoi]
            on_edge = (
                abs(run.x_px - left - width / 2) <= width * (0.5 + MARGIN)
                and abs(run.y_px - top - height / 2) <= height * (0.5 + MARGIN)
                and index == len(stays) - 1
            )
            if run.aoi == stay.aoi or on_edge:
                stay.absorb(run)
                del stays[index + 1 :]
                break
        else:
            stays.append(run)
    return stays


def _from_fixations(fixations: Floats | None, boxes: Floats) -> list[_Stay]:
    if fixations is None:
        return []
    fixations = fixations[~np.isnan(fixations[:, 2] + fixations[:, 3])]
    onset_ms, duration_ms, x_px, y_px = fixations.T
    if np.isnan(duration_ms).any():
        raise GazelabError("Visits need every fixation's duration_ms, and some are empty.")
    if np.isnan(onset_ms).any():  # then they are taken to follow each other without a pause
        onset_ms = np.cumsum(duration_ms) - duration_ms
    aoi = nearest_aoi(x_px, y_px, boxes)
    columns = (aoi, onset_ms, onset_ms + duration_ms, x_px, y_px, duration_ms)
    return [stay for stay in map(_Stay, *(c.tolist() for c in columns)) if stay.seen_ms > 0]
