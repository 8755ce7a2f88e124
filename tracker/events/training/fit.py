"""Gradient descent on imagined recordings."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from tracker.events.features import FEATURES, STEPS_PER_FRAME, Singles, make_grid
from tracker.events.network import DILATIONS, REACH, Network
from tracker.events.trace import make_trace
from tracker.events.training.movements import (
    Movement,
    cut_up,
    join,
    log_uniform,
    modelled_piece,
    varied,
)
from tracker.events.training.recordings import Recording
from tracker.events.training.trackers import measure
from tracker.screen import Screen

WIDTH = 24
UPDATES = 8000
MODELLED_SHARE = 0.5

_PIECES_PER_CLIP = 20
_STRETCHES, _STRETCH_FRAMES = 12, 160
_LEARNING_RATE, _DECAY = 5e-3, 0.2
# So wide that no walk of random saccades leaves it.
_SCREEN = Screen(100_000, 100_000, 10_000, 10_000, 500)


def fit(recordings: Sequence[Recording], updates: int = UPDATES, seed: int = 0) -> Network:
    random = np.random.default_rng(seed)
    pieces = [piece for recording in recordings for piece in cut_up(recording)]
    clips = [_clip(pieces, random) for _ in range(max(updates // 4, 8))]
    frames, fixating = (np.concatenate(arrays) for arrays in zip(*clips, strict=True))
    del clips

    network = untrained(random)
    parameters = [*network.weights, *network.biases]
    moments = [(np.zeros_like(p), np.zeros_like(p)) for p in parameters]
    for update in range(1, updates + 1):
        starts = random.integers(len(frames) - _STRETCH_FRAMES, size=_STRETCHES)
        rows = (starts[:, None] + np.arange(_STRETCH_FRAMES)).ravel()
        truth = fixating[rows].reshape(_STRETCHES, _STRETCH_FRAMES, -1)
        truth[:, :REACH] = truth[:, -REACH:] = np.nan  # these frames see the next stretch
        slopes = gradient(network, frames[rows], truth.reshape(len(rows), -1)[REACH:-REACH])
        rate = _LEARNING_RATE * min(update / 200, 1) * (1 - update / (updates + 1))
        for parameter, slope, (mean, square) in zip(
            parameters, [*slopes.weights, *slopes.biases], moments, strict=True
        ):
            mean += 0.1 * (slope - mean)  # AdamW
            square += max(0.01, 1 / update) * (slope * slope - square)
            parameter -= rate * (mean / np.sqrt(square + 1e-14) + _DECAY * parameter)
    return network


def untrained(random: Generator) -> Network:
    shapes = [(FEATURES, WIDTH), *[(3, WIDTH, WIDTH)] * len(DILATIONS), (WIDTH, STEPS_PER_FRAME)]
    return Network(
        [random.normal(0, 0.7 / np.sqrt(np.prod(s[:-1])), s).astype(np.float32) for s in shapes],
        [np.zeros(shape[-1], np.float32) for shape in shapes],
    )


def gradient(network: Network, frames: Singles, fixating: Singles) -> Network:
    """Of the mean cross-entropy, to which steps whose truth is NaN add nothing."""
    *outputs, log_odds = network.layers(frames)
    error: Singles = ((0.5 + 0.5 * np.tanh(log_odds / 2) - fixating) / fixating.size).astype("f4")
    error[np.isnan(error)] = 0
    weights, biases = [outputs[-1].T @ error], [error.sum(0)]
    error = error @ network.weights[-1].T
    for layer, by in reversed(list(enumerate(DILATIONS))):
        below = outputs[layer]
        inner = error * (outputs[layer + 1] > below[by:-by])
        taps = [slice(tap * by, tap * by + len(inner)) for tap in range(3)]
        weights.append(np.stack([below[rows].T @ inner for rows in taps]))
        biases.append(np.ones(len(inner), np.float32) @ inner)
        passed = np.zeros_like(below)
        passed[by:-by] = error
        for rows, matrix in zip(taps, network.weights[layer + 1], strict=True):
            passed[rows] += inner @ matrix.T.copy()
        error = passed
    error *= outputs[0] > 0
    return Network([frames.T @ error, *weights[::-1]], [error.sum(0), *biases[::-1]])


def _clip(pieces: list[Movement], random: Generator) -> tuple[Singles, Singles]:
    """A few seconds of features, and their truth."""
    if random.random() < MODELLED_SHARE:
        drift_deg, wobble = log_uniform(random, 0.0005, 0.01), max(0, random.uniform(-0.4, 1))
        chosen = [modelled_piece(random, drift_deg, wobble) for _ in range(_PIECES_PER_CLIP)]
    else:
        # Neighbours are mostly of one person, and so have the same noise.
        near = random.integers(len(pieces)) + random.integers(40, size=_PIECES_PER_CLIP)
        chosen = [varied(pieces[index % len(pieces)], random) for index in near]
    movement = join(chosen, random)
    t_ms, points_deg, true_ms = measure(movement, random)
    points_px = points_deg * _SCREEN.px_per_deg
    trace = make_trace(np.column_stack([t_ms, points_px.real, points_px.imag]), _SCREEN)
    grid = make_grid(trace)
    step_ms = np.interp(np.arange(len(grid.frames) * STEPS_PER_FRAME), grid.position, trace.t_ms)
    fixating = np.interp(step_ms, true_ms, movement.fixating).astype(np.float32)
    return np.ascontiguousarray(grid.frames), fixating.reshape(-1, STEPS_PER_FRAME)
