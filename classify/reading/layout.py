"""The lines of a page's text, and the order in which its words are read."""

from typing import NamedTuple

import numpy as np

from classify.page import Floats, Ints, Page


class Layout(NamedTuple):
    """One value for each line that has words, from the top down."""

    number: Ints
    y_px: Floats
    left_px: Floats
    right_px: Floats
    spacing_px: float
    """The usual distance from one line to the next."""

    def beside_px(self, x_px: Floats) -> Floats:
        """How far each position is beyond the ends of each line; negative between them."""
        return np.maximum(self.left_px - x_px[:, None], x_px[:, None] - self.right_px)


def word_lines(page: Page) -> Ints:
    """Each word's line, from 1: as the study gives it, or else worked out from the boxes."""
    if page.lines is not None:
        return page.lines.astype(np.intp)
    lines = np.zeros(len(page.boxes), np.intp)
    if not len(lines):
        return lines
    middle_px = page.boxes[:, 1] + page.boxes[:, 3] / 2
    downwards = np.argsort(middle_px, kind="stable")
    breaks = np.diff(middle_px[downwards]) > np.median(page.boxes[:, 3]) / 2
    lines[downwards] = np.concatenate([[1], 1 + np.cumsum(breaks)])
    return lines


def text_layout(page: Page) -> Layout:
    """Needs at least one word."""
    lines = word_lines(page)
    numbers = np.unique(lines)
    rows = []
    for number in numbers:
        x_px, y_px, w_px, h_px = page.boxes[lines == number].T
        rows.append((np.median(y_px + h_px / 2), x_px.min(), (x_px + w_px).max()))
    y_px, left_px, right_px = np.array(rows).T
    downwards = np.argsort(y_px, kind="stable")
    height_px = float(np.median(page.boxes[:, 3]))
    gaps_px = np.diff(y_px[downwards])
    gaps_px = gaps_px[gaps_px > height_px / 2]
    spacing_px = float(np.median(gaps_px)) if len(gaps_px) else 2 * height_px
    return Layout(
        numbers[downwards], y_px[downwards], left_px[downwards], right_px[downwards], spacing_px
    )
