"""What a picture is like around any point (Leung-Malik filters, HOG) and as a whole (Gist)."""

from functools import cache
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from stimuli.gradients import ORIENTATIONS, oriented_gradients

Floats = NDArray[np.float64]

SIDE_PX = 405
"""A picture's longer side is scaled to this, the size that Boisvert's were."""
_PATCH_PX, _FILTER_PX = 65, 49
_SCALES_PX = np.sqrt(2) ** np.arange(1, 5)
_ANGLES_DEG = range(0, 180, 30)
_ORIENTED = list(product(("edge", "bar"), range(3), _ANGLES_DEG))
_HOG_CLIP = 0.2
_GIST_PX, _GIST_CELLS, _GIST_SCALES, _GIST_ANGLES = 128, 4, 4, 8

FILTERS = [
    *(f"{kind}_{scale + 1}_{angle}deg" for kind, scale, angle in _ORIENTED),
    *(f"log_{number}" for number in range(1, 9)),
    *(f"gaussian_{number}" for number in range(1, 5)),
]
"""At 0 degrees, an edge or a bar is horizontal."""
HOG = 3 * ORIENTATIONS + 4
GIST = _GIST_SCALES * _GIST_ANGLES * _GIST_CELLS**2


class Texture:
    """Points are rows of x and y, as shares of the picture's sides.

    A filter is applied only where it is asked for, which gives what convolving the whole picture
    would, and takes a thousandth of the work.
    """

    def __init__(self, picture: Image.Image) -> None:
        grey, scale = picture.convert("L"), SIDE_PX / max(picture.size)
        self._size = max(round(grey.width * scale), 1), max(round(grey.height * scale), 1)
        padded = np.pad(np.asarray(grey.resize(self._size)) / 255, _PATCH_PX // 2, "symmetric")
        self._windows = sliding_window_view(padded, (_PATCH_PX, _PATCH_PX))
        self.gist = _gist(np.asarray(grey.resize((_GIST_PX, _GIST_PX)), float))
        _bank()

    def leung_malik(self, points: Floats) -> Floats:
        """The 48 responses at each point (Leung and Malik 2001)."""
        inner = slice((_PATCH_PX - _FILTER_PX) // 2, (_PATCH_PX + _FILTER_PX) // 2)
        return np.asarray(np.einsum("pyx,fyx->pf", self._patches(points)[:, inner, inner], _bank()))

    def hog(self, points: Floats) -> Floats:
        """Felzenszwalb's 31 numbers for the middle one of 3 by 3 cells around each point:
        18 directions, 9 orientations, and the energy against each of its four blocks."""
        patches = self._patches(points)
        cells: Floats = oriented_gradients(patches, 3).astype(float)
        blocks = sliding_window_view((cells**2).sum(axis=3), (2, 2), (1, 2)).sum(axis=(3, 4))
        norms = np.sqrt(np.reshape(blocks, (-1, 4, 1)) + 1e-4)
        both = np.hstack([_directions(patches), cells[:, 1, 1]])
        clipped: Floats = np.minimum(both[:, None] / norms, _HOG_CLIP)
        energies = clipped[:, :, : 2 * ORIENTATIONS].sum(axis=2) / np.sqrt(2 * ORIENTATIONS)
        return np.hstack([clipped.sum(axis=1) / 2, energies])

    def _patches(self, points: Floats) -> Floats:
        x, y = np.clip(points * self._size, 0, np.subtract(self._size, 1)).astype(np.intp).T
        return np.asarray(self._windows[y, x])


def _directions(patches: Floats) -> Floats:
    """In the middle cell, telling a dark-to-light edge from a light-to-dark one."""
    middle, count = slice(_PATCH_PX // 3, -(_PATCH_PX // 3) + 1), 2 * ORIENTATIONS
    down, across = np.array(np.gradient(patches[:, middle, middle], axis=(1, 2)))[..., 1:-1, 1:-1]
    nearest = np.rint(np.arctan2(down, across) * ORIENTATIONS / np.pi).astype(np.intp) % count
    bins = nearest + count * np.arange(len(patches))[:, None, None]
    sums = np.bincount(bins.ravel(), np.hypot(down, across).ravel(), count * len(patches))
    return np.asarray(sums.reshape(-1, count), float)


@cache
def _bank() -> Floats:
    y, x = np.indices((_FILTER_PX, _FILTER_PX)) - _FILTER_PX // 2
    filters = []
    for kind, scale, angle_deg in _ORIENTED:
        turned = (x + 1j * y) * np.exp(1j * np.radians(angle_deg)) / _SCALES_PX[scale]
        along, across = turned.real / 3, turned.imag
        bell = np.exp(-(along**2 + across**2) / 2)
        filters.append(bell * (across if kind == "edge" else across**2 - 1))
    halved = [(x**2 + y**2) / (2 * sd**2) for sd in (*_SCALES_PX, *3 * _SCALES_PX)]
    filters += [(squared - 1) * np.exp(-squared) for squared in halved]
    bank = np.array([*(f - f.mean() for f in filters), *(np.exp(-s) for s in halved[:4])])
    return np.asarray(bank / abs(bank).sum(axis=(1, 2), keepdims=True))


def _gist(grey: Floats) -> Floats:
    """Mean Gabor energy in each cell, after evening out light and contrast (Oliva and Torralba)."""
    low_pass, gabors = _gist_filters()

    def blurred(values: Floats) -> Floats:
        return np.asarray(np.fft.ifft2(np.fft.fft2(values) * low_pass).real)

    margin = _GIST_PX // 8
    detail = np.pad(np.log1p(grey), margin, "symmetric")
    detail -= blurred(detail)
    detail /= 0.2 + np.sqrt(abs(blurred(detail**2)))
    spectrum = np.fft.fft2(detail).astype(np.complex64)
    energy = abs(np.fft.ifft2(spectrum * gabors)[:, margin:-margin, margin:-margin])
    cells = energy.reshape(len(gabors), _GIST_CELLS, -1, _GIST_CELLS, _GIST_PX // _GIST_CELLS)
    return np.asarray(cells.mean(axis=(2, 4)).ravel(), float)


@cache
def _gist_filters() -> tuple[Floats, NDArray[np.float32]]:
    cycles_per_px = np.fft.fftfreq(_GIST_PX + _GIST_PX // 4)
    waves = cycles_per_px + 1j * cycles_per_px[:, None]
    gabors = [
        np.exp(-3.5 * (abs(waves) * 1.85**scale / 0.3 - 1) ** 2)
        * np.exp(-np.pi * np.angle(waves * np.exp(1j * np.pi * angle / _GIST_ANGLES)) ** 2 * 2)
        for scale, angle in np.ndindex(_GIST_SCALES, _GIST_ANGLES)
    ]
    return 0.5 ** ((abs(waves) * _GIST_PX / 4) ** 2), np.array(gabors, np.float32)
