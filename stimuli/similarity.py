"""How alike the images on a page are (Hajimirza 2012, section 5.2.1).

A table of pairs has a row and a column for each image, and two layers: main concept and background.
"""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stimuli.areas import Box
from stimuli.descriptors import describe

Floats = NDArray[np.float64]
ConceptMeans = Mapping[tuple[str, str], tuple[float, float]]
"""Mean grades by pair of concepts, in either order."""

_SIDE_PX = 80
_BORDER_PX = 16  # a fifth of the side
_MOST_KEPT = 4000


def rated_pairs(concepts: Sequence[str], means: ConceptMeans) -> Floats:
    """NaN where nobody rated the two concepts."""
    unknown = (np.nan, np.nan)
    return np.array(
        [[means.get((a, b)) or means.get((b, a), unknown) for b in concepts] for a in concepts]
    )


class ContentPairs:
    """The cosines between the descriptors of images' centres, and between those of their borders.

    Images come back on many pages, so the descriptors are kept, by the image's pixels.
    """

    def __init__(self) -> None:
        self._known: dict[bytes, NDArray[np.float32]] = {}

    def __call__(self, page: Image.Image, boxes: Sequence[Box]) -> Floats:
        tiles = (page.crop((box.x_px, box.y_px, box.right, box.bottom)) for box in boxes)
        rows = np.stack([self._described(tile) for tile in tiles], axis=1)
        return np.moveaxis(rows @ rows.mT, 0, 2).astype(float)

    def _described(self, tile: Image.Image) -> NDArray[np.float32]:
        key = hashlib.sha1(tile.tobytes(), usedforsecurity=False).digest() + b"%d" % tile.width
        if (rows := self._known.get(key)) is None:
            if len(self._known) >= _MOST_KEPT:
                self._known.clear()
            rows = self._known[key] = describe(_centre_and_border(tile))
        return rows


def _centre_and_border(tile: Image.Image) -> list[Image.Image]:
    """The border is its four sides, laid one under another."""
    pixels = np.asarray(tile.resize((_SIDE_PX, _SIDE_PX), Image.Resampling.BOX))
    inner = slice(_BORDER_PX, -_BORDER_PX)
    sides = [np.rot90(pixels, turns)[:_BORDER_PX, :-_BORDER_PX] for turns in range(4)]
    return [Image.fromarray(pixels[inner, inner]), Image.fromarray(np.vstack(sides))]


def image_similarity(pairs: Floats, boxes: Floats) -> Floats:
    """Each image's mean similarity to the others, weighted by exp(-d² / 4).

    d is in steps of the grid: the usual distance from an image's centre to the nearest other.
    Unknown pairs have no weight.
    """
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)
    np.fill_diagonal(apart, np.inf)
    step = np.median(apart.min(axis=1)) or 1
    weights = np.exp(-((apart / step) ** 2) / 4)[:, :, None] * ~np.isnan(pairs)
    total = weights.sum(axis=1)
    means: Floats = (weights * np.nan_to_num(pairs)).sum(axis=1) / np.where(total, total, np.nan)
    return means.round(9)  # equal grades must give equal means, for a split at the median


def visit_similarity(pairs: Floats, visited: NDArray[np.intp]) -> Floats:
    """Of each visit's image to the one before; NaN for the first, and if gaze did not move on."""
    found = np.full((len(visited), pairs.shape[2]), np.nan)
    moved = np.flatnonzero(np.diff(visited)) + 1
    found[moved] = pairs[visited[moved - 1], visited[moved]]
    return found
