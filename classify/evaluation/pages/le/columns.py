"""Le's features of a study's pages, with histograms whose bins are fitted to each fold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from classify.evaluation.pages.features import Columns, Fixed, Joined
from classify.features.le import BINS, bin_edges, bin_shares, le_features, le_sequences
from classify.features.summary import numbered
from classify.page import Floats, Ints, Page


class _Ragged(NamedTuple):
    """One sequence of every page, end to end."""

    values: Floats
    lengths: Ints

    def of(self, pages: Ints) -> "_Ragged":
        lengths = self.lengths[pages]
        shifts = np.cumsum(self.lengths)[pages] - np.cumsum(lengths)
        return _Ragged(self.values[np.repeat(shifts, lengths) + np.arange(lengths.sum())], lengths)


@dataclass
class _Histograms:
    sequences: Mapping[str, _Ragged]

    def rows(self, train: Ints, test: Ints) -> tuple[Sequence[str], Floats, Floats]:
        names: list[str] = []
        trained, tested = [np.empty((len(train), 0))], [np.empty((len(test), 0))]
        for name, sequence in self.sequences.items():
            if len((own := sequence.of(train)).values):
                edges = bin_edges(own.values)
                names += numbered(f"{name}_bin", [0.0] * BINS)
                trained.append(bin_shares(*own, edges))
                tested.append(bin_shares(*sequence.of(test), edges))
        return names, np.hstack(trained), np.hstack(tested)


def le_columns(
    pages: Sequence[Page], histograms: bool = True, wanted: Callable[[str], bool] = bool
) -> Columns | str:
    """Those `wanted` by name, without any that no page has."""
    features = [le_features(page) for page in pages]
    if not any(page["nfx"] for page in features):
        return "fixations"
    names = np.array(list(filter(wanted, features[0])))
    values = np.array([list(page.values()) for page in features])[:, [*map(wanted, features[0])]]
    known = np.isfinite(values).any(axis=0)
    statistics = Fixed(names[known].tolist(), values[:, known])
    if not histograms:
        return statistics
    sequences = [le_sequences(page) for page in pages]
    each = {name: [page[name] for page in sequences] for name in filter(wanted, sequences[0])}
    ragged = {
        name: _Ragged(np.concatenate(own), np.array(list(map(len, own))))
        for name, own in each.items()
    }
    return Joined([statistics, _Histograms(ragged)])
