"""Features of the places of the fixations on a page's picture, or else on its whole screen."""

import numpy as np

from classify.features.events import page_events
from classify.page import Floats, Page
from classify.scene import Rectangle

GRID = 27
"""Cells along each side of a density map."""
MOST_SACCADES = 125
_BLUR = 1 / 15  # of each side: one degree on the thesis's pictures
_REACH = 3  # standard deviations
_CENTRES = (np.arange(GRID) + 0.5) / GRID
_SACCADE = ("ms", "from_x_px", "from_y_px", "to_x_px", "to_y_px", "px")

DENSITY = [f"density_{row}_{column}" for row, column in np.ndindex(GRID, GRID)]
AMPLITUDES = [f"amplitude_{number + 1}" for number in range(MOST_SACCADES)]
SACCADES = [f"saccade_{n + 1}_{part}" for n in range(MOST_SACCADES) for part in _SACCADE]
REGIONS = [
    "regions_total",
    *(f"quadrant_{number}" for number in range(1, 5)),
    *(f"nonant_{number}" for number in range(1, 10)),
]


def frame_of(page: Page) -> Rectangle | None:
    screen = page.screen
    return page.frame or ((0, 0, screen.width_px, screen.height_px) if screen else None)


def looks_px(page: Page) -> Floats:
    """x and y of each fixation in the frame, from its corner."""
    points = page_events(page).fixations[:, 2:]
    if not (frame := frame_of(page)):
        return points
    points = points - frame[:2]
    return np.asarray(points[((points >= 0) & (points < frame[2:])).all(axis=1)])


def places(page: Page) -> Floats | None:
    """The same as shares of the frame's sides, if its size is known."""
    return looks_px(page) / frame[2:] if (frame := frame_of(page)) else None


def heat(shares: Floats) -> Floats:
    """The sum of a Gaussian around each place, by row and column."""
    away = (shares[:, :, None] - _CENTRES) / _BLUR
    bells = np.exp(-(away**2) / 2) * (abs(away) < _REACH)
    return np.asarray(bells[:, 1].T @ bells[:, 0])


def density_of(shares: Floats) -> Floats:
    """Its peak is 1, so it does not tell how many fixations there were."""
    summed = heat(shares).ravel()
    return np.asarray(summed / (summed.max() or 1))


def density(page: Page) -> Floats | None:
    return None if (shares := places(page)) is None else density_of(shares)


def count(page: Page) -> Floats:
    return np.array([len(looks_px(page))], float)


def steps_px(page: Page) -> Floats:
    """The distance from each fixation to the next."""
    return np.asarray(np.linalg.norm(np.diff(looks_px(page), axis=0), axis=1))


def amplitudes(page: Page) -> Floats:
    return _padded(steps_px(page), len(AMPLITUDES))


def saccades(page: Page) -> Floats | None:
    """As detected, so without the drift within fixations."""
    events = page_events(page)
    if np.isnan(events.fixations[:, :2]).any():
        return None
    ends_px = events.saccades[:, 2:] - np.tile((frame_of(page) or (0, 0))[:2], 2)
    lengths_px = np.linalg.norm(ends_px[:, 2:] - ends_px[:, :2], axis=1)
    rows = np.column_stack([events.saccades[:, 1], ends_px, lengths_px])
    return _padded(rows.ravel(), len(SACCADES))


def regions(page: Page) -> Floats | None:
    """Quadrants and nonants count along the rows, from the top left."""
    if (shares := places(page)) is None:
        return None
    cells = [((shares * side).astype(np.intp) @ (1, side), side**2) for side in (2, 3)]
    return np.concatenate([[float(len(shares))], *(np.bincount(c, minlength=n) for c, n in cells)])


def _padded(values: Floats, length: int) -> Floats:
    padded = np.zeros(length)
    padded[: len(values)] = values[:length]
    return padded
