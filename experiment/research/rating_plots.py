"""Plots of ratings, of their components, and of their t-SNE map."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from classify.page import Floats, Ints
from experiment.report.figures import BLUE, plot

_IN_A_ROW = 4
_BINS = 21
_LETTER_IN = 0.07


def _panels(count: int, height_in: float) -> tuple[Figure, Any]:
    columns = min(count, _IN_A_ROW)
    rows = math.ceil(count / columns)
    figure = Figure((2.4 * columns, height_in * rows))
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    for axes in panels[count:]:
        axes.set_axis_off()
    return figure, panels[:count]


def _dot(points: Floats) -> float:
    return float(np.clip(8000 / len(points), 6, 24))


@plot
def distributions(ratings: Mapping[str, Floats]) -> Figure:
    figure, panels = _panels(len(ratings), 1.9)
    for axes, (name, values) in zip(panels, ratings.items(), strict=True):
        known = values[~np.isnan(values)]
        levels, pages = np.unique(known, return_counts=True)
        if len(levels) > _BINS:
            axes.hist(known, _BINS, color=BLUE)
        else:
            axes.bar(levels, pages, 0.8 * np.diff(levels).min(), color=BLUE)
        axes.set_title(name)
    figure.supylabel("Pages", fontsize=9)
    return figure


@plot
def matrix(values: Floats, rows: Sequence[str], columns: Sequence[str]) -> Figure:
    """Of numbers from -1 to 1."""
    left_in, below_in = (_LETTER_IN * max(map(len, names)) for names in (rows, columns))
    width_in = 0.9 + max(left_in, below_in) + 0.5 * len(columns)
    figure = Figure((width_in, 0.5 + below_in + 0.38 * len(rows)))
    axes = figure.subplots()
    axes.imshow(values, "RdBu_r", vmin=-1, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        text, colour = "" if np.isnan(value) else f"{value:.2f}", "w" if abs(value) > 0.6 else "k"
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
    axes.set_xticks(range(len(columns)), columns, rotation=40, ha="right")
    axes.set_yticks(range(len(rows)), rows)
    axes.spines[:].set_visible(False)
    return figure


@plot
def clusters(points: Floats, cluster: Ints) -> Figure:
    figure = Figure((4.4, 4))
    axes = figure.subplots()
    x, y = points.T
    axes.scatter(x, y, s=_dot(points), c=cluster - 1, cmap="tab10", vmin=0, vmax=10, linewidths=0)
    box = {"boxstyle": "round", "facecolor": "white", "alpha": 0.85}
    for number in np.unique(cluster):
        x, y = np.median(points[cluster == number], axis=0)
        axes.text(x, y, str(number), ha="center", va="center", bbox=box)
    axes.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    return figure


@plot
def coloured(points: Floats, ratings: Mapping[str, Floats]) -> Figure:
    figure, panels = _panels(len(ratings), 2.1)
    for axes, (name, values) in zip(panels, ratings.items(), strict=True):
        dots = axes.scatter(
            *points.T, _dot(points) / 2, values, linewidths=0, rasterized=len(points) > 500
        )
        figure.colorbar(dots, shrink=0.8)
        axes.set_title(name)
        axes.set_axis_off()
    return figure
