"""The hypothesis tests of Le's sections 5.3.3 and 6.3.3, as tables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
from tqdm import tqdm

from classify.features.le import in_table_6_1
from classify.page import Floats, Ints
from classify.statistics import groups
from classify.statistics.groups import ALPHA, FEWEST_VALUES

Row = dict[str, Any]
FEWEST_IN_A_CONDITION = 6
FEWEST_TO_CORRELATE = 12
"""Pages of one participant, for a test of their own."""
FEWEST_DAYS = 3


@dataclass
class Column:
    """For each page an index into `names`, or -1 if it has no value."""

    names: Sequence[str]
    codes: Ints

    def each(self) -> Iterator[tuple[str, Ints]]:
        return ((name, np.flatnonzero(self.codes == at)) for at, name in enumerate(self.names))

    def split(self, values: Floats, pages: Ints) -> dict[str, Floats]:
        """The groups that are large enough to test."""
        pages = pages[np.isfinite(values[pages])]
        own = {name: values[pages[self.codes[pages] == at]] for at, name in enumerate(self.names)}
        return {name: some for name, some in own.items() if len(some) >= FEWEST_VALUES}


def by_condition(
    measures: Mapping[str, Floats],
    people: Column,
    conditions: Column,
    by_ranks: Literal["Conover", "Dunn"],
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each measure's test, and its post-hoc tests if that is significant.

    Rows with no participant are of everybody's pages together.
    """
    settings: list[tuple[str | None, Ints]] = [(None, np.arange(len(people.codes)))]
    for person, pages in people.each():
        counts = np.bincount(conditions.codes[pages] + 1)[1:]
        if (counts >= FEWEST_IN_A_CONDITION).sum() > 1:
            settings.append((person, pages))
    tests: list[Row] = []
    pairs: list[Row] = []
    for who, pages in tqdm(
        settings, desc="Testing", unit="participant", delay=2, disable=None, leave=False
    ):
        rows = []
        for name, values in measures.items():
            split = conditions.split(values, pages)
            names, some = list(split), list(split.values())
            if test := groups.compare_groups(some):
                named = {"participant": who, "measure": name}
                found = list(groups.post_hoc(some, test, by_ranks)) if test.p < ALPHA else []
                pairs += [
                    named | {"first": names[a], "second": names[b], "test": how, "p_bonferroni": p}
                    for a, b, how, p in found
                ]
                differ = sum(p < ALPHA for *_, p in found) / (len(some) * (len(some) - 1) / 2)
                rows.append(named | test._asdict() | {"pairs_differing": differ})
        tests += _corrected(rows)
    return _table(tests), _table(pairs)


def feature_correlations(
    features: Mapping[str, Floats], score: Floats, people: Column
) -> pl.DataFrame:
    own = [
        (who, at)
        for who, at in people.each()
        if np.isfinite(score[at]).sum() >= FEWEST_TO_CORRELATE
    ]
    rows: list[Row] = []
    for who, pages in [(None, np.arange(len(score))), *own]:
        rows += _corrected(
            [
                {"participant": who, "feature": name} | found
                for name, values in features.items()
                if (found := _spearman(values[pages], score[pages]))
            ]
        )
    return _table(rows)


def score_correlations(first: Floats, second: Floats, by: Mapping[str, Column]) -> pl.DataFrame:
    parts: list[tuple[str, str | None, Ints]] = [("all", None, np.arange(len(first)))]
    parts += [(kind, name, pages) for kind, column in by.items() for name, pages in column.each()]
    return _table(
        [
            {"by": kind, "name": name} | found
            for kind, name, pages in parts
            if (found := _spearman(first[pages], second[pages]))
        ]
    )


def stability(
    features: Mapping[str, Floats], people: Column, days: Column, conditions: Column
) -> pl.DataFrame:
    """Of the statistics of Table 6.1, for each participant with enough days."""
    names = [name for name in features if in_table_6_1(name) and "_bin_" not in name]
    rows: list[Row] = []
    for who, pages in people.each():
        blocks = _blocks(pages[days.codes[pages] >= 0], days, conditions)
        if blocks.size and blocks.shape[1] >= FEWEST_DAYS:
            rows += _corrected(
                [
                    {"participant": who, "feature": name, **test._asdict()}
                    for name in names
                    if (test := groups.compare_repeats(features[name][blocks]))
                ]
            )
    return _table([row | {"stable": int(row["p_bonferroni"] >= ALPHA)} for row in rows])


def _blocks(pages: Ints, days: Column, conditions: Column) -> Ints:
    """A column for each day, and a row for the n-th page of a condition if every day has one."""
    seen: Counter[tuple[int, int]] = Counter()
    blocks: dict[tuple[int, int], dict[int, int]] = {}
    for page, day, condition in zip(pages, days.codes[pages], conditions.codes[pages], strict=True):
        seen[day, condition] += 1
        blocks.setdefault((condition, seen[day, condition]), {})[day] = page
    every = np.unique(days.codes[pages])
    return np.array([[b[day] for day in every] for b in blocks.values() if len(b) == len(every)])


def _spearman(first: Floats, second: Floats) -> Row:
    return dict(zip(("rho", "p", "pages"), groups.spearman(first, second) or (), strict=False))


def _corrected(rows: list[Row]) -> list[Row]:
    adjusted = groups.bonferroni(np.array([row["p"] for row in rows])).tolist()
    return [row | {"p_bonferroni": p} for row, p in zip(rows, adjusted, strict=True)]


def _table(rows: list[Row]) -> pl.DataFrame:
    table = pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)
    return table.with_columns(pl.col("^participant$").cast(pl.String))
