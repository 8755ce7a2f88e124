"""Tells reading from other looking, by the gaze alone."""

import numpy as np
from numpy.typing import NDArray

from classify.page import Floats
from tracker import Screen

_FORWARD_DEG = (0.25, 7.0)
_OFF_LINE_DEG = 0.5
_SLOPE = 0.1
_WINDOW = 7
_FORWARD_SHARE = 0.5


def reading_fixations(fixations: Floats, screen: Screen) -> NDArray[np.bool_]:
    """For each fixation, whether most saccades around it are short, level and rightward.

    The other saccades of such a stretch are its regressions and return sweeps.
    """
    if len(fixations) <= _WINDOW:
        return np.zeros(len(fixations), bool)
    right_deg, down_deg = np.diff(fixations[:, 2:], axis=0).T / screen.px_per_deg
    short = (right_deg > _FORWARD_DEG[0]) & (right_deg < _FORWARD_DEG[1])
    forward = short & (np.abs(down_deg) < _OFF_LINE_DEG + _SLOPE * right_deg)
    steady = np.convolve(forward, np.ones(_WINDOW), "valid") > _FORWARD_SHARE * _WINDOW
    return np.convolve(steady, np.ones(_WINDOW + 1)) > 0
