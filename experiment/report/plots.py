"""The figures of a report."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from classify.page import Floats
from experiment.report.figures import BLUE, GREY, ORANGE, RED, plot
from tracker import Screen

_WIDE_IN = 12
_EDGE_IN = 0.08
_MOST_NAMED = 60


class Panel(NamedTuple):
    values: Sequence[float | None]
    trivial: Sequence[float | None] | None = None


def _with_margins(size_in: tuple[float, float], left_in: float, bottom_in: float) -> Figure:
    """For the plots that every session has: working the margins out would double their time."""
    figure = Figure(size_in, layout="none")  # type: ignore[arg-type]  # the stubs lack it
    width_in, height_in = size_in
    right, top = 1 - _EDGE_IN / width_in, 1 - _EDGE_IN / height_in
    figure.subplots_adjust(left_in / width_in, bottom_in / height_in, right, top)
    return figure


@plot
def validation(targets: pl.DataFrame, screen: Screen) -> Figure:
    figure = _with_margins((3.8, 2.45), _EDGE_IN, 0.15)
    axes = figure.subplots()
    turn = np.linspace(0, 2 * np.pi, 40)
    for x, y, error in targets.select("x_px", "y_px", "accuracy_deg").iter_rows():
        radius_px = (error or 0) * screen.px_per_deg
        axes.fill(x + radius_px * np.cos(turn), y + radius_px * np.sin(turn), BLUE, alpha=0.3)
        text, colour = ("no gaze", RED) if error is None else (f"{error:.2f}°", "black")
        axes.annotate(text, (x, y), (0, -14), textcoords="offset points", ha="center", c=colour)
    axes.plot(targets["x_px"], targets["y_px"], "k+", markersize=4)
    axes.set(xlim=(0, screen.width_px), ylim=(screen.height_px, 0), xticks=[], yticks=[], aspect=1)
    axes.spines[:].set_visible(True)
    return figure


@plot
def course(pages: pl.DataFrame, series: Mapping[str, pl.Series]) -> Figure:
    """One panel for each series, page by page."""
    figure = _with_margins((_WIDE_IN, 0.5 + 1.15 * len(series)), 0.75, 0.45)
    panels = figure.subplots(len(series), sharex=True, squeeze=False)[:, 0]
    place, scored = np.arange(1, len(pages) + 1), (pages["status"] == "").to_numpy()
    width = min(14, 600 / len(pages))
    for axes, (name, values) in zip(panels, series.items(), strict=True):
        for rows, colour in ((scored, BLUE), (~scored, GREY)):
            axes.vlines(place[rows], 0, values.to_numpy()[rows], colour, linewidth=width)
        axes.set(ylabel=name, ylim=(0, None), xlim=(0.3, len(pages) + 0.7))
        axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.yaxis.set_label_coords(-0.05, 0.5)
        axes.grid(axis="y")
    panels[-1].set_xlabel("Page, in the order shown")
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure


@plot
def probabilities(images: pl.DataFrame) -> Figure:
    figure = Figure((4.2, 2.2))
    axes = figure.subplots()
    for truth, name, colour in ((0, "other", GREY), (1, "target", ORANGE)):
        given = images.filter(truth=truth)["probability"].drop_nulls()
        if len(given):
            counts, edges = np.histogram(given, 20, (0, 1))
            axes.stairs(
                100 * counts / len(given), edges, fill=True, fc=colour, alpha=0.6, label=name
            )
    axes.set(xlabel="Probability of being a target", ylabel="Share of class (%)", xlim=(0, 1))
    axes.legend()
    return figure


@plot
def amounts(truth: Floats, given: Floats, label: str) -> Figure:
    figure = Figure((4.2, 3.2))
    axes = figure.subplots()
    ends = [min(truth.min(), given.min()), max(truth.max(), given.max())]
    axes.plot(ends, ends, color=GREY, linewidth=1)
    axes.plot(truth, given, "o", alpha=0.45, markeredgewidth=0, rasterized=len(truth) > 3000)
    axes.set(xlabel=f"True {label}", ylabel="Label")
    return figure


@plot
def side_by_side(names: Sequence[str], panels: Mapping[str, Panel]) -> Figure:
    """A row for each participant. Too many to name are ranked in each panel instead."""
    named = len(names) <= _MOST_NAMED
    height_in = 0.9 + 0.2 * max(len(names), 3) if named else 3.2
    figure = Figure((min(_WIDE_IN, 1 + 3.2 * len(panels)), height_in))
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    place = np.arange(len(names)) + 1
    for axes, (title, panel) in zip(grid, panels.items(), strict=True):
        values = np.array(panel.values, float)
        order = place - 1 if named else np.argsort(-values)
        if panel.trivial:
            trivial = np.array(panel.trivial, float)[order]
            axes.hlines(place, trivial, values[order], "#d5dbe4")
            axes.plot(trivial, place, "|", color=ORANGE, markeredgewidth=2, markersize=8)
        axes.plot(values[order], place, "o", color=BLUE, markersize=5 if named else 2.5)
        axes.set_xlabel(title.replace(": ", ":\n").replace(", ", ",\n"))
        axes.set_xlim(0, axes.get_xlim()[1] * 1.05)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.grid()
    grid[0].set_ylim(len(names) + 0.6, 0.4)
    if named:
        grid[0].set_yticks(place, [n if len(n) < 22 else f"{n[:12]}…{n[-8:]}" for n in names])
    else:
        grid[0].set_ylabel("Participants, ranked")
    return figure
