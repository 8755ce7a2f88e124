"""Heat maps of gaze, alone or over a picture."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

_MOST_CELLS = 240
_CELLS_PER_SIGMA = 3
# Share of the peak, then red, green, blue and opacity. It darkens steadily, so it prints in grey.
RAMP = np.array(
    [
        (0.00, 255, 235, 90, 0),
        (0.04, 255, 235, 90, 0),
        (0.20, 255, 215, 50, 115),
        (0.45, 250, 135, 25, 150),
        (0.72, 220, 45, 45, 165),
        (1.00, 125, 10, 95, 180),
    ]
)
_PALETTE = np.column_stack(
    [np.interp(np.linspace(0, 1, 256), RAMP[:, 0], channel) for channel in RAMP[:, 1:].T]
).astype(np.uint8)


def density(
    size_px: tuple[int, int], points_px: ArrayLike, weights: ArrayLike | None, sigma_px: float
) -> NDArray[np.float64]:
    """A Gaussian around each x, y, summed on a coarse grid that covers `size_px`. The peak is 1.

    A point with a missing place or weight is left out.
    """
    points = np.asarray(points_px, float).reshape(-1, 2)
    weight = np.ones(len(points)) if weights is None else np.asarray(weights, float)
    known = np.isfinite(points).all(axis=1) & (weight > 0)
    cell_px = max(sigma_px / _CELLS_PER_SIGMA, max(size_px) / _MOST_CELLS)
    sigma_px = max(sigma_px, cell_px / 2)  # or a point could fall between the cells

    def along(axis: int) -> NDArray[np.float64]:
        cells = max(1, round(size_px[axis] / cell_px))
        centres_px = (np.arange(cells) + 0.5) * size_px[axis] / cells
        sigmas = (centres_px - points[known, axis, None]) / sigma_px
        # Cut off, so that gaze far outside the picture does not become its peak.
        return np.where(np.abs(sigmas) < 4, np.exp(-0.5 * np.minimum(sigmas**2, 16)), 0)

    grid: NDArray[np.float64] = (along(1) * weight[known, None]).T @ along(0)
    return grid / grid.max() if grid.any() else grid


def heat_layer(grid: NDArray[np.float64], size_px: tuple[int, int] | None = None) -> Image.Image:
    """A `density` in see-through colours: smooth at `size_px`, or else one pixel for each cell."""
    layer = Image.fromarray((grid * 255).round().astype(np.uint8))
    if size_px:
        layer = layer.resize(size_px, Image.Resampling.BICUBIC)
    layer.putpalette(_PALETTE.tobytes(), "RGBA")
    return layer


def heat_map(
    picture: Image.Image,
    points_px: ArrayLike,
    weights: ArrayLike | None = None,
    sigma_px: float = 40,
) -> Image.Image:
    """A copy of `picture` with heat at the points, such as fixations weighted by duration."""
    layer = heat_layer(density(picture.size, points_px, weights, sigma_px), picture.size)
    return Image.alpha_composite(picture.convert("RGBA"), layer.convert("RGBA")).convert("RGB")
