"""Le's features of a page: Tables 5.2, 5.3 and 6.1 of the thesis, under their names.

Distances are in pixels, durations in ms, velocities in pixels per ms, and directions in degrees
anticlockwise from rightward. `_norm` divides by the page's duration: in seconds for counts, and
in ms for durations. What a page cannot give is NaN.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from classify.features.events import page_events
from classify.features.summary import Features, mean, numbered, quantiles
from classify.page import Floats, Ints, Page

BINS = 16
STATISTICS = (
    *("tr_max", "tr_min", "std", "mean", "argmin", "argmax"),
    *("tr_range", "iqr", "kurtosis", "skewness"),
)
# A leftward saccade over this share of the text's width, and not upward, starts a new line.
_SWEEP_SHARE = 0.5


def le_features(page: Page) -> Features:
    """Everything but the histograms, whose bin edges are fitted in training."""
    if "le" not in page.derived:
        events = page_events(page)
        fixations, regressions = len(events.fixations), int(find_regressions(page).sum())
        seconds = _duration_ms(page) / 1000
        blinks = math.nan if page.samples is None else float(len(events.blinks))
        counts = {"nfx": float(fixations), "nbk": blinks, "nregr": float(regressions)}
        features = counts | {f"{name}_norm": count / seconds for name, count in counts.items()}
        features["regr_rate"] = regressions / fixations if fixations else math.nan
        for name, values in le_sequences(page).items():
            features |= {f"{name}_{suffix}": value for suffix, value in _encode(values).items()}
        page.derived["le"] = features
    return dict(page.derived["le"])


def le_sequences(page: Page) -> Mapping[str, Floats]:
    if "le_sequences" not in page.derived:
        page.derived["le_sequences"] = _sequences(page)
    sequences: Mapping[str, Floats] = page.derived["le_sequences"]
    return sequences


def _sequences(page: Page) -> dict[str, Floats]:
    events = page_events(page)
    saccade_ms = events.saccades[:, 1]
    right_px, down_px = (events.saccades[:, 4:] - events.saccades[:, 2:4]).T
    durations = {"fxdur": events.fixations[:, 1], "scdur": saccade_ms, "bkdur": events.blinks[:, 1]}
    distances = {"": np.hypot(right_px, down_px), "_v": np.abs(down_px), "_h": np.abs(right_px)}
    moving_ms = np.where(saccade_ms > 0, saccade_ms, np.nan)
    sequences = {
        **durations,
        **{f"{name}_norm": values / _duration_ms(page) for name, values in durations.items()},
        "scdir": np.degrees(np.arctan2(0.0 - down_px, right_px)),
        **{f"dist{axis}": values for axis, values in distances.items()},
        **{f"velo{axis}": values / moving_ms for axis, values in distances.items()},
    }
    return {name: values[np.isfinite(values)] for name, values in sequences.items()}


def find_regressions(page: Page) -> NDArray[np.bool_]:
    """For each saccade, whether it goes leftward without being a return sweep."""
    events = page_events(page)
    right_px, down_px = (events.saccades[:, 4:] - events.saccades[:, 2:4]).T
    if page.words:
        width_px = (page.boxes[:, 0] + page.boxes[:, 2]).max() - page.boxes[:, 0].min()
    else:
        left_px, far_px = quantiles(events.fixations[:, 2], (0.02, 0.98))
        width_px = far_px - left_px
    sweeps = (right_px < -_SWEEP_SHARE * width_px) & (down_px > 0)
    return np.asarray((right_px < 0) & ~sweeps)


def fit_bin_edges(pages: Sequence[Page]) -> dict[str, list[float]]:
    sequences = [le_sequences(page) for page in pages]
    pooled = {name: np.concatenate([page[name] for page in sequences]) for name in sequences[0]}
    return {name: bin_edges(values) for name, values in pooled.items() if len(values)}


def bin_edges(values: Floats) -> list[float]:
    """Equal bins over the training pages' values, without those outside 1.5 IQR."""
    lower, upper = quantiles(values, (0.25, 0.75))
    reach = 1.5 * (upper - lower)
    inside = values[(values >= lower - reach) & (values <= upper + reach)]
    edges: list[float] = np.linspace(inside.min(), inside.max(), BINS + 1).tolist()
    return edges


def bin_shares(values: Floats, lengths: Ints, edges: Sequence[float]) -> Floats:
    """For sequences of these lengths, laid end to end: the share of each that is in each bin."""
    inside = (values >= edges[0]) & (values <= edges[-1])
    cells = np.repeat(np.arange(len(lengths)) * BINS, lengths)
    cells += np.searchsorted(edges[1:-1], values, "right")
    counts = np.bincount(cells, inside, len(lengths) * BINS).reshape(-1, BINS)
    return counts / np.where(lengths > 0, lengths, np.nan)[:, None]


def le_histograms(page: Page, edges: Mapping[str, Sequence[float]]) -> Features:
    features: Features = {}
    for name, values in le_sequences(page).items():
        if name in edges:
            shares = bin_shares(values, np.array([len(values)]), edges[name])
            features |= numbered(f"{name}_bin", shares[0].tolist())
    return features


def in_table_6_1(name: str) -> bool:
    """Of a feature or a sequence. Chapter 6 has counts and durations only in their `_norm` form."""
    return "_norm" in name or not name.startswith(("nfx", "nbk", "nregr", "fxd", "scdur", "bkd"))


def _duration_ms(page: Page) -> float:
    return page.duration_ms if page.duration_ms > 0 else math.nan


def _encode(values: Floats) -> Features:
    """`argmin` and `argmax` count from 0 to the element nearest the trimmed minimum or maximum."""
    if not len(values):
        return dict.fromkeys(STATISTICS, math.nan)
    low, lower, upper, high = quantiles(values, (0.1, 0.25, 0.75, 0.9))
    centre = mean(values)
    deviations = values - centre
    squares = deviations * deviations
    std = math.sqrt(mean(squares))
    spread = std if std > 1e-9 * abs(centre) else math.nan
    return {
        "tr_max": high,
        "tr_min": low,
        "std": std,
        "mean": centre,
        "argmin": float(np.abs(values - low).argmin()),
        "argmax": float(np.abs(values - high).argmin()),
        "tr_range": high - low,
        "iqr": upper - lower,
        "kurtosis": mean(squares * squares) / spread**4 - 3,
        "skewness": mean(squares * deviations) / spread**3,
    }
