"""Named features to a row of comparable numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, Self

import numpy as np

from classify.features.summary import Features, quantiles
from classify.models.arrays import pack, unpack
from classify.page import Floats

_LIMIT = 3.0


@dataclass
class Scaling:
    """Extreme values are drawn in, and a missing one counts as typical."""

    names: list[str]
    centres: Floats
    spreads: Floats

    @classmethod
    def of(cls, pages: Sequence[Features]) -> Self:
        """Features that do not vary over `pages` are dropped."""
        names = list(dict.fromkeys(chain.from_iterable(pages)))
        table = np.array([_values(page, names) for page in pages])
        kept = {}
        for name, values in zip(names, table.T, strict=True):
            least, low, middle, high, most = quantiles(values, (0, 0.05, 0.5, 0.95, 1))
            if most - least > 1e-9:
                kept[name] = middle, (high - low if high - low > 1e-9 else most - least) / 3.3
        return cls(list(kept), *np.array(list(kept.values())).reshape(-1, 2).T)

    def row(self, features: Features) -> Floats:
        values = _values(features, self.names)
        scaled = _LIMIT * np.tanh((values - self.centres) / self.spreads / _LIMIT)
        return np.where(np.isnan(scaled), 0, scaled)

    def to_json(self) -> dict[str, Any]:
        return {
            "names": self.names,
            "centres": pack(self.centres),
            "spreads": pack(self.spreads),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(saved["names"], unpack(saved["centres"]), unpack(saved["spreads"]))


def _values(features: Features, names: Sequence[str]) -> Floats:
    return np.fromiter(map(features.get, names, repeat(math.nan)), float, len(names))
