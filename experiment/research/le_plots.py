"""Figures of Le's chapters 5 and 6."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from classify.page import Floats
from experiment.report.figures import BLUE, GREY, plot
from experiment.research.score_plots import title

_MOST_DOTS = 400


@plot
def elimination(steps: pl.DataFrame, measure: str) -> Figure:
    figure = Figure((6, 3))
    axes = figure.subplots()
    for part in steps.partition_by("split", maintain_order=True):
        curve = part.group_by("step").agg(pl.max("kept"), pl.mean("inner_score")).sort("step")
        axes.plot(curve["kept"], curve["inner_score"], "o-", label=part["split"][0])
    axes.set(xscale="log", xlabel="Features kept", ylabel=title(measure))
    axes.set_xticks(curve["kept"], map(str, curve["kept"]))
    axes.minorticks_off()
    axes.grid(axis="y")
    figure.legend(loc="outside right upper")
    return figure


@plot
def stacked(names: Sequence[str], parts: Mapping[str, Floats], measure: str) -> Figure:
    """A bar for each name, with a colour for each part."""
    figure = Figure((5.6, 0.9 + 0.2 * len(names)))
    axes, left = figure.subplots(), np.zeros(len(names))
    for part, sizes in parts.items():
        axes.barh(names, sizes, left=left, label=part)
        left = left + sizes
    axes.set(xlabel=measure, ylim=(len(names) - 0.4, -0.6))
    if len(parts) > 1:
        axes.legend(loc="lower right")
    return figure


@plot
def swarm(names: Sequence[str], values: pl.DataFrame) -> Figure:
    """SHAP values, coloured by the rank of the feature's value."""
    figure = Figure((5.6, 0.9 + 0.2 * len(names)))
    axes, random = figure.subplots(), np.random.default_rng(0)
    for place, name in enumerate(names):
        own = values.filter(feature=name)
        own = own.sample(min(len(own), _MOST_DOTS), seed=0, shuffle=True)
        heights, ranks = place + random.uniform(-0.3, 0.3, len(own)), own["value"].rank() / len(own)
        dots = axes.scatter(
            own["shap"], heights, 4, ranks, cmap="coolwarm", vmin=0, vmax=1, rasterized=True
        )
    axes.axvline(0, c=GREY, linewidth=0.8)
    axes.set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.4, -0.6))
    axes.set_xlabel(f"SHAP value for {values['output'][0]}")
    figure.colorbar(dots, label="Feature's value", aspect=40).set_ticks(
        [0, 1], labels=["low", "high"]
    )
    return figure


@plot
def boxes(groups: Mapping[str, Floats], measure: str) -> Figure:
    figure = Figure((max(3.8, 0.95 * len(groups)), 3))
    axes = figure.subplots()
    axes.boxplot(
        list(groups.values()),
        tick_labels=list(groups),
        showmeans=True,
        flierprops={"markersize": 2, "markeredgecolor": GREY},
        medianprops={"color": BLUE, "linewidth": 2},
    )
    axes.set(xlabel="Condition", ylabel=measure)
    axes.grid(axis="y")
    return figure


@plot
def correlation_map(rho: Floats, features: Sequence[str], people: Sequence[str]) -> Figure:
    figure = Figure((3.4 + 0.3 * len(people), 1.2 + 0.18 * len(features)))
    axes = figure.subplots()
    cells = axes.imshow(rho, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    axes.set_xticks(range(len(people)), people, rotation=90)
    axes.set_yticks(range(len(features)), features)
    figure.colorbar(cells, label="Spearman's rho", aspect=40)
    return figure
