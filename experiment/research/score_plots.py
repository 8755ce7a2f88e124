"""Figures of the `scores` table. Whiskers and bands are 95% intervals over participants."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiment.report.figures import BLUE, GREY, plot

TITLES = {
    "f1": "F1",
    "auc": "AUC",
    "aoi": "AoI features",
    "scanpath": "Scan-path features",
    "average": "Average of both",
}
TRIVIAL = {
    "f1": "trivial_f1",
    "balanced_accuracy": "chance",
    "accuracy": "trivial_accuracy",
    "mean_error": "trivial_mean_error",
}
"""The column with what a trivial answer would score."""
_WIDE_IN = 12


def title(name: str) -> str:
    return TITLES.get(name) or name.replace("_", " ").capitalize()


@plot
def ranking(scores: pl.DataFrame, names: Sequence[str], measure: str) -> Figure:
    """One row for each method."""
    figure = Figure((9, 0.8 + 0.24 * len(scores)))
    axes, place = figure.subplots(), np.arange(len(scores))
    axes.errorbar(_values(scores, measure), place, xerr=_whiskers(scores, measure), fmt="o", c=BLUE)
    trivial = _values(scores, TRIVIAL[measure]) if measure in TRIVIAL else 0 * place
    axes.plot(trivial, place, "|", c=GREY, markersize=12, label="Trivial answer")
    axes.set(yticks=place, yticklabels=names, ylim=(len(scores) - 0.4, -0.6), xlabel=title(measure))
    axes.grid(axis="x")
    figure.legend(loc="outside lower right")
    return figure


@plot
def bars(scores: pl.DataFrame, group: str, series: str, measures: Sequence[str]) -> Figure:
    """A panel for each measure, a cluster for each `group`, and a colour for each `series`."""
    figure = Figure((_WIDE_IN, 3))
    groups = scores[group].unique(maintain_order=True).to_list()
    parts = scores.partition_by(series, maintain_order=True)
    panels = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for axes, measure in zip(panels, measures, strict=True):
        for index, part in enumerate(parts):
            place = np.array([groups.index(name) for name in part[group]])
            axes.bar(
                place + (index - (len(parts) - 1) / 2) * 0.8 / len(parts),
                _values(part, measure),
                0.8 / len(parts),
                yerr=_whiskers(part, measure),
                error_kw={"linewidth": 0.8},
                label=title(part[series][0]),
            )
        _trivial_line(axes, scores, measure)
        axes.set(xticks=range(len(groups)), xticklabels=groups, title=title(measure), ylim=(0, 1))
        axes.grid(axis="y")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=7)
    return figure


@plot
def curves(panels: Mapping[str, pl.DataFrame], default: pl.DataFrame, measure: str) -> Figure:
    """A line for each model against the number of training pages."""
    figure = Figure((_WIDE_IN, 3.1))
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (name, scores) in zip(all_axes, panels.items(), strict=True):
        for part in scores.sort("training_pages").partition_by("model", maintain_order=True):
            axes.plot(part["training_pages"], _values(part, measure), label=part["model"][0])
        if len(own := default.sort("training_pages")):
            values = _values(own, measure)
            low, high = _whiskers(own, measure)
            axes.plot(own["training_pages"], values, "k", label=own["model"][0])
            axes.fill_between(own["training_pages"], values - low, values + high, fc="#00000014")
        _trivial_line(axes, scores if len(scores) else default, measure)
        axes.set(title=title(name), xlabel="Own training pages")
        axes.grid(axis="y")
    all_axes[0].set_ylabel(title(measure))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=8)
    return figure


@plot
def growth(lines: Mapping[str, pl.DataFrame], amount: str, measure: str) -> Figure:
    """A line for each method against the `amount` that it was fitted on."""
    figure = Figure((9, 3.2))
    axes = figure.subplots()
    for index, (name, scores) in enumerate(lines.items()):
        style = ("o-", "s--", "^:")[index // 5 % 3]
        axes.plot(scores[amount], _values(scores, measure), style, markersize=4, label=name)
    _trivial_line(axes, pl.concat(lines.values()), measure)
    axes.set(xlabel=title(amount), ylabel=title(measure))
    axes.locator_params(axis="x", integer=True)
    axes.grid(axis="y")
    figure.legend(loc="outside right upper")
    return figure


@plot
def reliability(bins: pl.DataFrame) -> Figure:
    figure = Figure((3.8, 3.5))
    axes = figure.subplots()
    axes.plot((0, 1), (0, 1), c=GREY, linestyle="--")
    share, images = _values(bins, "share"), _values(bins, "images")
    error = 1.96 * np.sqrt((share * (1 - share) + 1 / images) / images)
    axes.errorbar(bins["probability"], share, error, fmt="o-")
    axes.set(xlabel="Probability given", ylabel="Share that was TC+", xlim=(0, 1), ylim=(0, 1))
    return figure


@plot
def scatter(truth: pl.Series, predictions: pl.Series, label: str) -> Figure:
    figure = Figure((3.8, 3.5))
    axes = figure.subplots()
    axes.plot(
        truth, predictions, ".", alpha=max(min(20 / len(truth) ** 0.7, 0.7), 0.03), rasterized=True
    )
    axes.set(xlabel=label, ylabel="Estimate")
    return figure


def _values(scores: pl.DataFrame, name: str) -> np.typing.NDArray[np.float64]:
    if name not in scores.columns:
        return np.full(len(scores), np.nan)
    return scores[name].cast(pl.Float64).to_numpy()


def _whiskers(scores: pl.DataFrame, measure: str) -> np.typing.NDArray[np.float64]:
    values, low, high = (_values(scores, measure + end) for end in ("", "_low", "_high"))
    return np.nan_to_num([values - low, high - values]).clip(min=0)


def _trivial_line(axes: Axes, scores: pl.DataFrame, measure: str) -> None:
    if measure in TRIVIAL:
        level = float(_values(scores, TRIVIAL[measure]).mean())
        axes.axhline(level, c=GREY, linestyle="--", linewidth=1, label="Trivial answer")
