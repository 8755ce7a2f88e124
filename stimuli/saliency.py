"""Graph-based visual saliency (Harel, Koch and Perona 2006) of a page, and of each image on it.

The model is two Markov chains over the cells of each feature map. Both are reversible, so their
equilibria have closed forms and need no iteration.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import fft

from stimuli.areas import Box, Size

Map = NDArray[np.float32]

_CELLS = 32  # along the longer side
_PIXELS_PER_CELL = (8, 4, 2)  # one for each scale
# Widths of Gaussians, as shares of the map's mean side.
_ACTIVATION_REACH, _NORMALISATION_REACH, _BLUR = 0.15, 0.06, 0.02
_ANGLES_DEG = (0, 45, 90, 135)
_GABOR_CYCLES_PER_PX, _GABOR_BANDWIDTH = 0.2, 0.07
_FAINTEST = 1 / 255
"""Every map gets the same mass, so one that varies by less than a grey level is left out."""
_DARK = 0.25  # below this brightness, hue fades
_SAMPLES_ACROSS = 24
_BLOCK = 64  # rows of a graph's weights that fit the processor's cache


def saliency_map(picture: Image.Image) -> Map:
    """A coarse grid that covers the picture. The peak is 1; a blank picture is 0 all over."""
    columns, rows = (max(2, round(side * _CELLS / max(picture.size))) for side in picture.size)
    total = np.zeros((rows, columns), np.float32)
    for maps in _channels(picture, (columns, rows)):
        if len(varied := maps[np.ptp(maps, axis=(1, 2)) > _FAINTEST]):
            total += concentration(activation(varied)).mean(axis=0)
    weight = _smoothed(np.ones_like(total), _BLUR)
    total = _smoothed(total, _BLUR) / weight
    return total / total.max() if total.any() else total


def activation(maps: Map) -> Map:
    """The equilibrium of a walk that prefers near and dissimilar cells, for each map.

    The weights are symmetric, so a cell's share is the sum of its weights.
    """
    nearness = _nearness(maps.shape[1], maps.shape[2])
    values = maps.reshape(len(maps), -1)
    mass = np.empty_like(values)
    for start in range(0, len(nearness), _BLOCK):
        block = slice(start, start + _BLOCK)
        for own, sums in zip(values, mass, strict=True):
            unlike = own[block, None] - own
            sums[block] = np.vecdot(np.abs(unlike, out=unlike), nearness[block])
    return _as_shares(mass.reshape(maps.shape))


def concentration(maps: Map) -> Map:
    """The equilibrium of a walk that prefers near and active cells, for each map.

    By detailed balance, a cell's share is its activation times the activation around it.
    """
    return _as_shares(maps * _smoothed(maps, _NORMALISATION_REACH))


def images_alone(page: Image.Image, boxes: Sequence[Box]) -> Image.Image:
    """The page with its usual colour in place of all but the images, such as banner and buttons."""
    step = max(1, max(page.size) // 128)
    size = (max(1, page.width // step), max(1, page.height // step))
    covered = Image.new("1", page.size)
    for box in boxes:
        covered.paste(1, _edges(box))
    colours, inside = (
        np.asarray(layer.resize(size, Image.Resampling.NEAREST)) for layer in (page, covered)
    )
    if inside.all():
        return page
    plain = Image.new("RGB", page.size, tuple(int(v) for v in np.median(colours[~inside], axis=0)))
    for box in boxes:
        plain.paste(page.crop(_edges(box)), box[:2])
    return plain


def image_scores(saliency: Map, size_px: Size, boxes: Sequence[Box]) -> NDArray[np.float64]:
    """The mean of the most salient quarter of each box (Hajimirza 2012, section 5.2.2).

    Boxes lie within `size_px`.
    """
    layer = Image.fromarray(saliency)
    scale = np.tile(np.divide(layer.size, size_px), 2)
    samples = np.empty((len(boxes), _SAMPLES_ACROSS**2))
    for row, box in zip(samples, boxes, strict=True):
        left, top, right, bottom = np.minimum(scale * _edges(box), layer.size * 2)
        part = layer.resize(
            (_SAMPLES_ACROSS, _SAMPLES_ACROSS),
            Image.Resampling.BILINEAR,
            (left, top, right, bottom),
        )
        row[:] = np.asarray(part).ravel()
    scores: NDArray[np.float64] = np.sort(samples)[:, -(_SAMPLES_ACROSS**2 // 4) :].mean(axis=1)
    return scores


def _edges(box: Box) -> tuple[int, int, int, int]:
    return box.x_px, box.y_px, box.right, box.bottom


def _channels(picture: Image.Image, cells: Size) -> list[Map]:
    """Colour, intensity and orientation: each a stack of maps. Orientation has three scales."""
    finest = (cells[0] * _PIXELS_PER_CELL[0], cells[1] * _PIXELS_PER_CELL[0])
    small = picture.resize(finest, Image.Resampling.BILINEAR, reducing_gap=1).convert("RGB")
    red, green, blue = (np.asarray(band, np.float32) / 255 for band in small.split())
    light: Map = np.mean([red, green, blue], axis=0)
    # Red, green, blue and yellow, apart from brightness, have a map each. In one signed
    # map, red among green on grey would be no more unlike its surroundings than the green are.
    opponents = np.stack([red - green, blue - np.minimum(red, green)])
    opponents /= np.maximum(np.maximum(red, green), np.maximum(blue, _DARK))
    colour = np.maximum(np.concatenate([opponents, -opponents]), 0)
    finest_px = _PIXELS_PER_CELL[0]
    orientation = [
        _pooled(_edge_energy(_pooled(light[None], finest_px // pixels)[0]), pixels)
        for pixels in _PIXELS_PER_CELL
    ]
    return [_pooled(colour, finest_px), _pooled(light[None], finest_px), np.vstack(orientation)]


def _pooled(maps: Map, pixels: int) -> Map:
    return np.stack([np.asarray(Image.fromarray(one).reduce(pixels)) for one in maps])


def _edge_energy(light: Map) -> Map:
    """The size of the response to a complex Gabor filter, at each angle."""
    margin = 8  # so that opposite sides do not meet
    padded = np.pad(light, margin, mode="edge")
    responses = fft.ifft2(fft.fft2(padded - padded.mean()) * _gabors(*padded.shape))
    energy: Map = np.abs(responses[:, margin:-margin, margin:-margin])
    return energy


@lru_cache(12)
def _gabors(rows: int, columns: int) -> Map:
    down, across = fft.fftfreq(rows)[:, None], fft.fftfreq(columns)
    angles = np.radians(_ANGLES_DEG)[:, None, None]

    def around(cycles: float) -> NDArray[np.float64]:
        apart = np.hypot(across - cycles * np.cos(angles), down - cycles * np.sin(angles))
        return np.asarray(np.exp(-0.5 * (apart / _GABOR_BANDWIDTH) ** 2))

    band = around(_GABOR_CYCLES_PER_PX)
    filters: Map = (band - band[:, :1, :1] * around(0)).astype(np.float32)  # blind to flat areas
    filters[np.abs(filters) < 1e-6] = 0  # subnormal numbers are slow
    return filters


def _gaussians(rows: int, columns: int, reach: float) -> tuple[Map, Map]:
    sigma = reach * (rows + columns) / 2

    def along(cells: int) -> Map:
        apart = (np.arange(cells)[:, None] - np.arange(cells)) / sigma
        return np.where(np.abs(apart) < 7, np.exp(-0.5 * apart**2), 0).astype(np.float32)

    return along(rows), along(columns)


@lru_cache(4)
def _nearness(rows: int, columns: int) -> Map:
    return np.kron(*_gaussians(rows, columns, _ACTIVATION_REACH)).astype(np.float32)


def _smoothed(maps: Map, reach: float) -> Map:
    down, across = _gaussians(maps.shape[-2], maps.shape[-1], reach)
    return down @ maps @ across


def _as_shares(maps: Map) -> Map:
    shares: Map = maps / maps.sum(axis=(1, 2), keepdims=True)
    return shares
