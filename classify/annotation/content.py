"""Learns what a concept looks like from images that gaze has labelled."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from classify.page import Floats

_SHARPNESS = 1.5
"""How quickly likeness falls as the cosine of two descriptors does."""
_NOISE = 0.5
"""The ridge penalty: how little a single label is trusted."""
_LANDMARKS = 1000


class Content:
    """Kernel ridge regression over a collection, in time and memory linear in its size.

    Images are compared with up to 1,000 landmarks among them (Nystroem's method), which is exact
    for a smaller collection. Nothing depends on the order of the images, which follows their names.
    """

    def __init__(self, descriptors: ArrayLike) -> None:
        rows = np.array(descriptors, float)
        rows -= rows.mean(axis=0)
        rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
        by_looks = np.argsort(rows @ np.random.default_rng(0).normal(size=rows.shape[1]))
        landmarks = rows[by_looks[:: -(-len(rows) // _LANDMARKS)]]

        def likeness(images: Floats) -> Floats:
            return np.asarray(np.exp(_SHARPNESS * (images @ landmarks.T - 1)), float)

        values, vectors = np.linalg.eigh(likeness(landmarks))
        kept = values > 1e-6
        features = likeness(rows) @ (vectors[:, kept] / np.sqrt(values[kept]))
        self._features = np.column_stack([np.ones(len(rows)), features])

    def scores(self, labelled: NDArray[np.intp], labels: Floats) -> Floats:
        """For every image, the label that the *other* labelled images suggest."""
        known = self._features[labelled]
        inverse = np.linalg.inv(known.T @ known + _NOISE * np.eye(known.shape[1]))
        scores: Floats = self._features @ (inverse @ (known.T @ labels))
        own_say = np.einsum("ij,ij->i", known @ inverse, known)
        scores[labelled] = (scores[labelled] - own_say * labels) / (1 - own_say)
        return scores
