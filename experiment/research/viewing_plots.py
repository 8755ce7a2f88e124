"""Plots of viewing tasks and of the forests that tell them apart."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from classify.page import Floats
from experiment.report.figures import BLUE, plot

_MAPS_IN_A_ROW = 4
_BINS = 25


@plot
def maps(grids: Mapping[str, Floats], scale: str, aspect: float = 1) -> Figure:
    """On one scale of colours. `aspect` is the picture's height over its width."""
    columns = min(len(grids), _MAPS_IN_A_ROW)
    rows = math.ceil(len(grids) / columns)
    figure = Figure((2.3 * columns + 1, (2.2 * min(max(aspect, 0.7), 1.5) + 0.4) * rows))
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    top = max(grid.max() for grid in grids.values())
    for axes, (name, grid) in zip(panels, grids.items(), strict=False):
        drawn = axes.imshow(grid, "viridis", vmin=0, vmax=max(top, 1e-12), aspect=aspect)
        axes.set_title(name)
    for axes in panels:
        axes.set_axis_off()
    figure.colorbar(drawn, ax=panels, label=scale, shrink=0.85)
    return figure


@plot
def counts(shares: pl.DataFrame) -> Figure:
    """From the table `fixation_counts`."""
    figure = Figure((5.5, 3))
    axes = figure.subplots()
    most = int(shares["fixations"].to_numpy().max())
    edges = np.arange(-0.5, most + 1 + most // _BINS, 1 + most // _BINS)
    for (task,), own in shares.group_by("task", maintain_order=True):
        heights = np.histogram(own["fixations"], edges, weights=own["share"])[0]
        axes.plot(edges[:-1] + np.diff(edges) / 2, heights, ".-", label=str(task))
    axes.set(xlabel="Fixations on a page", ylabel="Share of the pages", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


@plot
def amplitudes(steps_px: Mapping[str, Sequence[Floats]]) -> Figure:
    """For each task, the amplitudes of the pages' first saccades, of their second, and so on."""
    figure = Figure((9, 4.6))
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    every = np.concatenate([some for own in steps_px.values() for some in own])
    edges = np.linspace(0, max(np.quantile(every, 0.995), 1), _BINS + 1)
    for number, axes in enumerate(panels.ravel()):
        for task, own in steps_px.items():
            shares = np.histogram(own[number], edges)[0] / max(len(own[number]), 1)
            axes.plot(edges[:-1] + edges[1] / 2, shares, label=task)
        axes.set_title(f"Saccade {number + 1}")
    panels[0, 0].set_ylim(0)
    panels[0, -1].legend()
    figure.supxlabel("Amplitude (px)", fontsize=9)
    figure.supylabel("Share of the saccades", fontsize=9)
    return figure


@plot
def bars(names: Sequence[str], values: Sequence[float], scale: str) -> Figure:
    figure = Figure((4.2, 0.8 + 0.2 * len(names)))
    axes = figure.subplots()
    axes.barh(names, values, color=BLUE)
    axes.invert_yaxis()
    axes.set_xlabel(scale)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    return figure
