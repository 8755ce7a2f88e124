"""Describes what pictures look like by their colours and edges. Nothing is downloaded."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stimuli.gradients import oriented_gradients, root_shares
from stimuli.images import square

SIDE_PX = 64
_HUES, _SHADES = 12, 3
_MIDDLE = slice(SIDE_PX // 4, -SIDE_PX // 4)
_COLOUR_WEIGHT = 0.35
"""Colour histograms differ far more between pictures than edges do, and would drown them."""


def describe(pictures: Sequence[Image.Image]) -> NDArray[np.float32]:
    """A row of length 1 for each picture, so that the product of two rows is their cosine."""
    if not pictures:
        return _describe(Image.new("RGB", (1, 1)))[:0]
    return np.concatenate([_describe(picture) for picture in pictures])


def _describe(picture: Image.Image) -> NDArray[np.float32]:
    tile = square(picture, SIDE_PX, "stretch")
    colours = _colour_bins(tile)
    grey = tile.convert("L")
    fine = oriented_gradients(np.asarray(grey)[None], 8)
    broad = oriented_gradients(np.asarray(grey.reduce(2))[None], 4)
    parts = [
        *(
            _COLOUR_WEIGHT * root_shares(np.bincount(area.ravel(), None, _HUES * _SHADES + 8)[None])
            for area in (colours, colours[_MIDDLE, _MIDDLE])
        ),
        root_shares(fine),
        root_shares(fine.reshape(1, 4, 2, 4, 2, -1).sum(axis=(2, 4))),
        root_shares(broad),
    ]
    row = np.hstack(parts)
    return np.divide(row, np.linalg.norm(row), dtype=np.float32)


def _colour_bins(tile: Image.Image) -> NDArray[np.int32]:
    """For each pixel, one of 8 greys, or else a hue at one of three levels of brightness."""
    hue, saturation, value = np.asarray(tile.convert("HSV"), np.int32).transpose(2, 0, 1)
    coloured = (saturation > 40) & (value > 40)
    hue_bin = (hue * _HUES + 128) // 256 % _HUES  # red lies on both sides of zero
    shade = value * _SHADES // 256
    return np.asarray(np.where(coloured, 8 + hue_bin * _SHADES + shade, value // 32), np.int32)
