"""Imagined trackers, so that the network does not learn the quirks of the one real tracker."""

import numpy as np
from numpy.random import Generator

from tracker.events.trace import Floats
from tracker.events.training.movements import STEP_MS, Movement, Points, log_uniform, white

_RATES_HZ = (15, 30, 50, 60, 60, 60, 90, 120, 150, 150, 200, 250, 300, 500, 500, 1000)


def measure(movement: Movement, random: Generator) -> tuple[Floats, Points, Floats]:
    """The samples' times and positions, and the time of each step of the movement."""
    true_ms = np.arange(len(movement.fixating)) * STEP_MS * log_uniform(random, 0.85, 1.2)
    true_deg = movement.points_deg * log_uniform(random, 0.6, 1.6)
    if random.random() < 0.3:
        true_deg = _smooth(true_deg, int(random.integers(1, 5)))

    interval_ms = 1000 / random.choice(_RATES_HZ) * random.uniform(0.95, 1.05)
    t_ms = np.arange(0, true_ms[-1], interval_ms)
    if random.random() < (0.6 if interval_ms > 25 else 0.15):
        t_ms += random.uniform(0, 0.5 * interval_ms, len(t_ms))
    points_deg = np.interp(t_ms, true_ms, true_deg)
    if random.random() < 0.85:
        noise_deg = log_uniform(random, 0.015 * max(1, interval_ms / 5), 0.8)
        points_deg += _noise(len(t_ms), random) * noise_deg
    if random.random() < 0.3:
        for start in random.integers(len(t_ms), size=random.integers(1, 25)):
            points_deg[start : start + 1 + int(log_uniform(random, 2, 200) / interval_ms)] = np.nan
    return t_ms, points_deg, true_ms


def _noise(count: int, random: Generator) -> Points:
    noise = white(random, count)
    if random.random() < 0.3:  # the tracker filters its output
        noise = _smooth(noise, int(random.integers(1, 4))) * 1.5
    if random.random() < 0.4:  # one axis is worse
        noise.imag *= log_uniform(random, 0.5, 2)
    if random.random() < 0.4:  # quality comes and goes
        knots = np.linspace(0, count, random.integers(3, 40))
        noise *= np.exp(np.interp(np.arange(count), knots, random.normal(0, 0.4, len(knots))))
    if random.random() < 0.25:  # single bad samples
        noise[random.random(count) < random.uniform(0, 0.02)] *= 5
    return noise


def _smooth(points: Points, reach: int) -> Points:
    kernel = np.hanning(2 * reach + 3)[1:-1]
    padded = np.pad(points, reach, "edge")
    return np.asarray(np.convolve(padded, kernel / kernel.sum(), "valid"), np.complex128)
