"""Figures of correlations and of saliency."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from PIL import Image, ImageDraw

from classify.page import Floats
from experiment.report.figures import plot
from experiment.research.factors import Shown
from experiment.research.score_plots import title
from stimuli.heat import heat_layer

_EXAMPLE_PX = 900


@plot
def grids(table: pl.DataFrame, rows: str, value: str, label: str, limit: float) -> Figure:
    """A panel for each feature vector, with a column for each feature. An SD has no sign."""
    panels = table.partition_by("features", maintain_order=True)
    figure = Figure((12, 1.1 + 0.3 * max(panel[rows].n_unique() for panel in panels)))
    shared = rows == "factor" and len({tuple(p[rows].unique().sort()) for p in panels}) == 1
    all_axes = figure.subplots(1, len(panels), squeeze=False, sharey=shared)[0]
    for axes, panel in zip(all_axes, panels, strict=True):
        cells = {(r, c): v for r, c, v in panel.select(rows, "feature", value).iter_rows()}
        painted = _grid(axes, cells, limit, signed=value != "sd")
        axes.set_title(title(panel["features"][0]))
    figure.colorbar(painted, ax=all_axes, label=label, pad=0.01, aspect=15)
    return figure


def _grid(
    axes: Axes, cells: Mapping[tuple[str, str], float | None], limit: float, signed: bool
) -> AxesImage:
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    values = np.array([[cells.get((row, column)) for column in columns] for row in rows], float)
    colours = "RdBu_r" if signed else "Purples"
    painted = axes.imshow(
        values, colours, aspect="auto", interpolation="none", vmin=-limit * signed, vmax=limit
    )
    for (row, column), value in np.ndenumerate(values):
        text = "\u2013" if np.isnan(value) else f"{value:z.2f}".replace("0.", ".")
        ink = "white" if abs(value) > 0.6 * limit else "black"
        axes.text(column, row, text, ha="center", va="center", size=7, c=ink, in_layout=False)
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(rows)), [row if row in columns else row.capitalize() for row in rows])
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return painted


def saliency_pictures(shown: Shown, scores: Floats) -> tuple[Image.Image, Image.Image]:
    """The page, and its saliency over a grey copy with each image's score."""
    page = shown.picture.copy()
    page.thumbnail((_EXAMPLE_PX, _EXAMPLE_PX))
    heat = heat_layer(shown.saliency_map().astype(float), page.size).convert("RGBA")
    marked = Image.alpha_composite(page.convert("L").convert("RGBA"), heat)
    draw, scale = ImageDraw.Draw(marked), page.width / shown.picture.width
    for box, score in zip(shown.boxes, scores, strict=True):
        if not np.isnan(score):
            at = (box.x_px * scale + 4, box.y_px * scale + 2)
            draw.text(
                at, f"{score:.2f}", "white", font_size=20, stroke_width=2, stroke_fill="black"
            )
    return page, marked
