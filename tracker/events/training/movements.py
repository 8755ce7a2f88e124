"""New eye movements to learn from: real ones in a new order, and modelled ones.

Positions are complex numbers, in degrees.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tracker.events.trace import Floats, runs
from tracker.events.training.recordings import Recording

Points = NDArray[np.complex128]

STEP_MS = 2.0


class Movement(NamedTuple):
    """Gaze at every `STEP_MS`."""

    points_deg: Points
    fixating: Floats
    """The share of experts who call it a fixation."""


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def white(random: Generator, count: int) -> Points:
    return random.standard_normal(2 * count).view(np.complex128)


def cut_up(recording: Recording) -> list[Movement]:
    """Pieces that run from the middle of one fixation to the middle of the next."""
    t_ms, x_px, y_px = recording.samples.T
    grid_ms = np.arange(t_ms[0], t_ms[-1], STEP_MS)
    points_deg = np.interp(grid_ms, t_ms, x_px + 1j * y_px) / recording.screen.px_per_deg
    # On a still image, what one expert calls pursuit is a fixation that drifts.
    fixating = np.interp(grid_ms, t_ms, np.isin(recording.labels, ["fixation", "pursuit"]).mean(1))
    sure = (fixating == 1) & np.isfinite(points_deg)
    first, last = runs(sure, np.zeros(len(sure) - 1, bool))
    middles = ((first + last) // 2)[last - first > 20]
    return [
        Movement(points_deg[start : end + 1] - points_deg[start], fixating[start : end + 1])
        for start, end in pairwise(middles)
    ]


def varied(piece: Movement, random: Generator) -> Movement:
    """Of another size, pace and length, so that the network cannot learn a piece by heart."""
    moving = np.flatnonzero(piece.fixating < 1)
    last = len(piece.fixating) - 1
    start, end = 0.0, float(last)
    if len(moving):
        start = max(moving[0] - 15, 0) * random.random() ** 3
        end -= max(last - moving[-1] - 15, 0) * random.random() ** 3
    steps = np.arange(start, end, log_uniform(random, 0.85, 1.18))
    points_deg = np.asarray(np.interp(steps, np.arange(last + 1), piece.points_deg))
    fixating = np.asarray(np.interp(steps, np.arange(last + 1), piece.fixating))
    points_deg = (points_deg - points_deg[0]) * log_uniform(random, 0.75, 1.33)
    return Movement(points_deg, fixating)


def modelled_piece(random: Generator, drift_deg: float, wobble: float) -> Movement:
    """A saccade near the main sequence and the wobble after it, between two half fixations."""
    size_deg = log_uniform(random, 0.5, 20)
    flight_ms = (21 + 2.2 * size_deg) * random.uniform(0.8, 1.4)
    if random.random() < 0.04:  # some trackers hold their output, and then jump
        flight_ms, wobble = random.uniform(1, 10), 0
    before_ms, after_ms = log_uniform(random, 40, 350), log_uniform(random, 80, 350)
    t_ms = np.arange(-before_ms, flight_ms + after_ms, STEP_MS)
    phase = np.clip(t_ms / flight_ms, 0, 1) ** random.uniform(0.8, 1.1)
    path = phase**3 * (10 - 15 * phase + 6 * phase**2)
    points_deg = size_deg * (path + 1j * random.normal(0, 0.2) * path * (1 - path))

    wobble_deg = wobble * random.uniform(0, 0.3) * np.sqrt(size_deg)
    period_ms, decay_ms = random.uniform(18, 40), random.uniform(7, 15)
    landed_ms = np.maximum(t_ms - 0.85 * flight_ms, 0)
    swing = np.sin(2 * np.pi * landed_ms / period_ms) * np.exp(-landed_ms / decay_ms)
    points_deg += 2 * wobble_deg * swing * np.exp(1j * random.normal(0, 0.5))
    points_deg += np.cumsum(white(random, len(t_ms))) * drift_deg
    points_deg += white(random, 1) * drift_deg * 0.1 * np.arange(len(t_ms))
    settled_ms = flight_ms + decay_ms * np.log(max(wobble_deg / 0.05, 1))
    return Movement(points_deg, ((t_ms < 0) | (t_ms > settled_ms)).astype(float))


def join(pieces: list[Movement], random: Generator) -> Movement:
    """Each piece is turned at random, and starts where the last one ended."""
    parts, end_deg = [], 0j
    for piece in pieces:
        points_deg = piece.points_deg * np.exp(2j * np.pi * random.random())
        points_deg = points_deg.conj() if random.random() < 0.5 else points_deg
        parts.append(points_deg[1:] + end_deg)
        end_deg = parts[-1][-1]
    return Movement(np.concatenate(parts), np.concatenate([p.fixating[1:] for p in pieces]))
