"""The index as the page sees it. Pictures go by key, since an id changes with every deletion."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import polars as pl

from experiment.infolog.engine import Engine
from experiment.infolog.filtering.spans import PARTS_OF_DAY
from tracker import GazelabError

Card = dict[str, Any]
_SHOWN = [
    *("key", "name", "path", "part_of_day", "place", "activity", "concepts"),
    *("level", "condition", "comprehension", "has_gaze", "simulated"),
]
_DAY_STARTS_HOUR = PARTS_OF_DAY["night"][1]


class Library:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._load()

    def refresh(self) -> None:
        """Takes in what any command has added or deleted."""
        self.engine.refresh()
        if self.engine.items is not self.items:
            self._load()

    def _load(self) -> None:
        self.items = self.engine.items
        self._ids = {key: number for number, key in enumerate(self.items["key"].to_list())}
        # Most steps keep the text and the marks of the step before.
        self.text_scores = lru_cache(4)(self.engine.text_scores)
        self.image_scores = lru_cache(64)(self.engine.image_scores)

    def id_of(self, key: str) -> int:
        if key not in self._ids:
            raise GazelabError("That picture is no longer in the index.")
        return self._ids[key]

    def ids_of(self, keys: Iterable[str]) -> list[int]:
        """Of those that are still there."""
        return [self._ids[key] for key in keys if key in self._ids]

    def cards(self, ids: Sequence[int]) -> list[Card]:
        """A night belongs to the `day` on which it began."""
        taken = pl.col("taken")
        return (
            self.items[list(ids)]
            .select(
                *_SHOWN,
                taken.dt.to_string("%Y-%m-%dT%H:%M:%S"),
                day=(taken - pl.duration(hours=_DAY_STARTS_HOUR)).dt.to_string("%Y-%m-%d"),
            )
            .to_dicts()
        )
