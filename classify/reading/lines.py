"""Puts each fixation on a line of the text."""

import numpy as np

from classify.page import Floats, Ints, Page
from classify.reading.layout import text_layout, word_lines

__all__ = ["assign_lines", "word_lines"]


def assign_lines(fixations: Floats, page: Page) -> Ints:
    lines = np.zeros(len(fixations), np.intp)
    if not len(page.boxes):
        return lines
    layout = text_layout(page)
    away = np.abs(fixations[:, 3, None] - layout.y_px)
    near = np.isfinite(fixations[:, 2]) & (away.min(axis=1) < 3 * layout.spacing_px)
    lines[near] = layout.number[away[near].argmin(axis=1)]
    return lines
