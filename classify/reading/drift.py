"""The tracker's vertical error: a smooth surface over the text that changes slowly.

A Kalman filter estimates it, once for each candidate path through the lines. Heights are in line
spacings, and sizes are standard deviations before any gaze is seen.
"""

import math
from typing import NamedTuple

import numpy as np

from classify.page import Floats, Ints
from classify.reading.layout import Layout

OFFSET = 0.4
TILT = 0.25
"""From the middle of a line to its end."""
STRETCH = 0.2
"""From the middle of the text to its last line."""
BEND = 0.15
"""Of each of five bumps along a line, and of the change in tilt down the page."""
DRIFT = 0.015
"""How much the offset, tilt and bumps change from one fixation to the next."""
WANDER = 0.18
MEMORY = 0.87
"""The eyes also wander off a line and back, keeping this share from one fixation to the next."""
LANDING = 0.2
"""The further scatter after a saccade as long as the text is wide."""
TAILS = 6
"""The degrees of freedom of the Student's t that fixations scatter by."""
STRAY = 0.0002
"""The density of fixations that have nothing to do with the line, such as those around blinks."""
NOISE = 0.7
"""Of the usual step in height between fixations: the part that is new at each one."""

_PEAK = math.gamma((TAILS + 1) / 2) / math.gamma(TAILS / 2) / math.sqrt(TAILS * math.pi)
_BUMPS = np.linspace(-1, 1, 5)


class Beliefs(NamedTuple):
    """About the size of each term of the error, for each path."""

    mean: Floats
    covariance: Floats

    @property
    def offset(self) -> Floats:
        return self.mean[:, 1]


class Forecast(NamedTuple):
    """Of one fixation's height, for each path (first axis) and each line (last axis)."""

    density: Floats
    miss: Floats
    weight: Floats
    """The inverse of the variance, less for a miss too large to be trusted."""
    shared: Floats
    """The covariance of each term with the height."""


class Drift:
    """The filter for one page's fixations."""

    def __init__(self, x_px: Floats, y_px: Floats, layout: Layout) -> None:
        y, line_y = y_px / layout.spacing_px, layout.y_px / layout.spacing_px
        self._below = y[:, None] - line_y
        left_px, right_px = layout.left_px.min(), layout.right_px.max()
        half_px = max((right_px - left_px) / 2, 4 * layout.spacing_px)
        across = np.clip((x_px - (left_px + right_px) / 2) / half_px, -1.2, 1.2)
        self._terms = _terms(across, (line_y - line_y.mean()) / max(np.ptp(line_y) / 2, 4))
        saccades = np.diff(across, prepend=across[0]) / 2
        self._noise = (NOISE * _scatter(y)) ** 2 + (LANDING * saccades) ** 2

        bumps = len(_BUMPS)
        self._sizes = np.array([WANDER, OFFSET, STRETCH, BEND, TILT, *[BEND] * bumps])
        self._kept = np.array([MEMORY, *[1] * (4 + bumps)])
        self._kept_twice = np.outer(self._kept, self._kept)
        change = [WANDER * np.sqrt(1 - MEMORY**2), DRIFT, 0, 0, *[DRIFT] * (1 + bumps)]
        self._change = np.diag(np.square(change))

    def at_start(self) -> Beliefs:
        return Beliefs(np.zeros((1, len(self._sizes))), np.diag(self._sizes**2)[None])

    def forecast(self, index: int, beliefs: Beliefs) -> Forecast:
        terms = self._terms[index]
        # As one product of matrices, which is faster than one for each path.
        shared = beliefs.covariance.reshape(-1, len(terms)).dot(terms).reshape(-1, *terms.shape)
        variance = np.einsum("ptl,tl->pl", shared, terms) + self._noise[index]
        miss = self._below[index] - beliefs.mean.dot(terms)
        calm = variance / (variance + miss * miss / TAILS)
        density = _PEAK * calm ** ((TAILS + 1) / 2) / np.sqrt(variance)
        either = density + STRAY
        trust = density / either * np.minimum((TAILS + 1) / TAILS * calm, 1)
        return Forecast(either, miss, trust / variance, shared)

    def update(self, beliefs: Beliefs, forecast: Forecast, paths: Ints, lines: Ints) -> Beliefs:
        """The beliefs at the next fixation, for each of `paths` if it went on to its line."""
        shared = forecast.shared[paths, :, lines]
        gain = shared * forecast.weight[paths, lines][:, None]
        mean = beliefs.mean.take(paths, 0) + gain * forecast.miss[paths, lines][:, None]
        covariance = beliefs.covariance.take(paths, 0)
        covariance -= np.einsum("ps,pt->pst", gain, shared)
        covariance *= self._kept_twice
        covariance += self._change
        return Beliefs(mean * self._kept, covariance)


def _terms(across: Floats, down: Floats) -> Floats:
    """What each term adds to the error: by fixation, term (as in `Drift._sizes`) and line."""
    terms = np.ones((len(across), 5 + len(_BUMPS), len(down)))
    terms[:, 2] = down
    terms[:, 3] = down * across[:, None]
    terms[:, 4] = across[:, None]
    terms[:, 5:] = np.exp(-0.5 * ((across[:, None] - _BUMPS) / 0.35) ** 2)[:, :, None]
    return terms


def _scatter(y: Floats) -> float:
    """This page's noise, from steps less their whole lines. Few steps leave it near 0.1."""
    steps = np.diff(y)
    return max(float(np.median(np.append(np.abs(steps - np.round(steps)), [0.1] * 9))), 0.05)
