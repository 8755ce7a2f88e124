"""Sets of features of whole pages, and how a fold gets its rows from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from classify.page import Floats, Ints, Page


class Columns(Protocol):
    """One set's features of all of a study's pages. It is sent to other processes."""

    def rows(self, train: Ints, test: Ints) -> tuple[Sequence[str], Floats, Floats]:
        """The names, and the rows of each side. What is fitted, such as bins, sees only `train`."""


@dataclass
class Fixed:
    """Features that need no fitting. NaN is missing."""

    names: Sequence[str]
    values: Floats

    def rows(self, train: Ints, test: Ints) -> tuple[Sequence[str], Floats, Floats]:
        return self.names, self.values[train], self.values[test]


@dataclass
class Joined:
    parts: Sequence[Columns]

    def rows(self, train: Ints, test: Ints) -> tuple[Sequence[str], Floats, Floats]:
        names, trained, tested = zip(*(part.rows(train, test) for part in self.parts), strict=True)
        return [name for some in names for name in some], np.hstack(trained), np.hstack(tested)


class FeatureSet(NamedTuple):
    measure: Callable[[Page], object]
    """Keeps in `page.derived` whatever `columns` needs of the page's samples."""
    columns: Callable[[Sequence[Page]], Columns | str]
    """Or else what the study lacks for this set, such as "pupil size"."""
