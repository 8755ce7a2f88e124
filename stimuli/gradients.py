"""Histograms of oriented gradients (Dalal and Triggs 2005), for whole pictures or patches."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

ORIENTATIONS = 9


def oriented_gradients(grey: ArrayLike, cells: int) -> NDArray[np.float32]:
    """How much edge of each orientation lies in each of `cells` by `cells` parts of a patch.

    `grey` is (patch, y, x), and the result is (patch, row, column, orientation). Orientations run
    over 180 degrees from a vertical edge, and a gradient is shared between the nearest two.
    """
    patches = np.asarray(grey, np.float32)
    count, height, width = patches.shape
    down, across = np.gradient(patches, axis=(1, 2))
    strength = np.sqrt(down**2 + across**2)
    position = np.arctan2(down, across) * np.float32(ORIENTATIONS / np.pi)
    lower = np.floor(position)
    to_upper = strength * (position - lower)
    rows, columns = np.arange(height) * cells // height, np.arange(width) * cells // width
    cell = (np.arange(count)[:, None, None] * cells + rows[:, None]) * cells + columns
    bins = (cell * ORIENTATIONS + lower.astype(np.int32) % ORIENTATIONS).ravel()

    def summed(weights: NDArray[np.float32]) -> NDArray[np.float32]:
        sums = np.bincount(bins, weights.ravel(), count * cells**2 * ORIENTATIONS)
        return sums.reshape(count, cells, cells, ORIENTATIONS).astype(np.float32)

    return summed(strength - to_upper) + np.roll(summed(to_upper), 1, axis=-1)


def root_shares(histograms: ArrayLike) -> NDArray[np.float32]:
    """Each histogram as a row of length 1, or 0 if it is empty, whatever its contrast.

    Distances between the rows are Hellinger's, which a few large bins do not dominate.
    """
    counts = np.asarray(histograms, np.float32)
    counts = counts.reshape(len(counts), int(np.prod(counts.shape[1:])))
    totals = np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
    return np.asarray(np.sqrt(counts / totals), np.float32)
