"""Puts each fixation on a line of the text, whatever the tracker's vertical error."""

import numpy as np

from classify.page import Floats, Ints, Page
from classify.reading.drift import follow_lines
from classify.reading.layout import Layout, text_layout, word_lines

__all__ = ["assign_lines", "word_lines"]

FAR = 2.5
OFF = 1.5
STRAYED = 0.75


def assign_lines(fixations: Floats, page: Page) -> Ints:
    """Each fixation's line, from 1; 0 where it has no position or is far from all the text."""
    lines = np.zeros(len(fixations), np.intp)
    if not len(page.boxes):
        return lines
    layout = text_layout(page)
    x_px, y_px = fixations[:, 2], fixations[:, 3]
    near = np.flatnonzero(_away(x_px, y_px, layout).min(axis=1) <= FAR)
    if not len(near):
        return lines
    path, error_px = follow_lines(x_px[near], y_px[near], layout)
    corrected_px = y_px[near] - error_px
    away = _away(x_px[near], corrected_px, layout)
    strayed = np.abs(corrected_px - layout.y_px[path]) > STRAYED * layout.spacing_px
    path[strayed] = away[strayed].argmin(axis=1)
    lines[near] = np.where(away.min(axis=1) <= OFF, layout.number[path], 0)
    return lines


def _away(x_px: Floats, y_px: Floats, layout: Layout) -> Floats:
    """From each point to each line, in line spacings."""
    beside_px = np.maximum(layout.left_px - x_px[:, None], x_px[:, None] - layout.right_px)
    away_px = np.hypot(np.maximum(beside_px, 0) / 3, y_px[:, None] - layout.y_px)
    return np.asarray(away_px / layout.spacing_px)
