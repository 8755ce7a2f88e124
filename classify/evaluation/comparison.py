"""Gathers the results of jobs into tables."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from classify.evaluation.cases import Cases
from classify.evaluation.folds import Fold
from classify.evaluation.methods import Finding, Guesses
from classify.evaluation.tallies import ClassTally, ImageTally, NumberTally, Scored, Tally
from classify.evaluation.workers import Job, run_jobs

Tables = dict[str, pl.DataFrame]
_BINS = np.array([0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])


def compare(cases: Cases, jobs: Sequence[Job], tick: Callable[[], object] = list) -> Tables:
    """`scores`, `participants`, the methods' findings, and `calibration` for images or else
    `predictions`. `tick` is called after each job."""
    gathered = _Gathered(cases)
    for job, results in zip(jobs, run_jobs(jobs), strict=True):
        for place, result in results:
            gathered.add(job.folds[place], result)
        tick()
    return gathered.tables()


def tag_columns(table: pl.DataFrame) -> list[str]:
    """Those of `scores` that name a method and a split."""
    return table.columns[: table.columns.index("participants")]


class _Gathered:
    def __init__(self, cases: Cases) -> None:
        self._cases = cases
        self._tallies: dict[tuple[tuple[str, Any], ...], Tally] = {}
        self._bins: dict[tuple[tuple[str, Any], ...], Any] = defaultdict(int)
        self._rows: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        self._predictions: list[pl.DataFrame] = []
        self._fold: Fold | None = None

    def add(self, fold: Fold, result: Guesses | Finding) -> None:
        if fold is not self._fold:
            self._turn_to(fold)
        named = {"split": fold.split, **fold.tags}
        if isinstance(result, Finding):
            people = np.unique(self._person)
            tested = self._cases.participants[people[0]] if len(people) == 1 else None
            self._rows[result.table] += [named | {"participant": tested, **r} for r in result.rows]
            return
        probabilities = result.predictions if result.probabilities is None else result.probabilities
        known = ~np.isnan(self._answers + result.predictions)
        if not known.any():
            return
        columns = self._person, self._answers, result.predictions, probabilities, self._ending
        scored = Scored._make(column[known] for column in columns)
        key = tuple((named | dict(result.tags)).items())
        if key not in self._tallies:
            self._tallies[key] = self._new_tally()
        self._tallies[key].add(scored)
        if self._cases.kind != "images":
            self._predictions.append(self._page_rows(fold.test[known], scored, dict(key)))
        elif fold.others is None:
            bins = np.digitize(scored.probabilities, _BINS) - 1
            sums = [
                np.bincount(bins, w, len(_BINS))
                for w in (None, scored.probabilities, scored.answers)
            ]
            self._bins[key] += np.array(sums)

    def tables(self) -> Tables:
        tags = dict.fromkeys(name for key in self._tallies for name, _ in key)
        rows = defaultdict(list, self._rows)
        for key, tally in self._tallies.items():
            named = tags | dict(key)
            rows["scores"].append(named | tally.overall())
            rows["participants"] += [
                named | {"participant": self._cases.participants[person], **row}
                for person, row in tally.by_participant()
            ]
        for key, sums in self._bins.items():
            rows["calibration"] += [
                tags | dict(key) | {"images": int(n), "probability": said / n, "share": were / n}
                for n, said, were in sums.T
                if n
            ]
        tables = {
            name: pl.DataFrame(some, infer_schema_length=None).fill_nan(None)
            for name, some in rows.items()
            if some
        }
        if self._predictions:
            tables["predictions"] = pl.concat(self._predictions, how="diagonal_relaxed")
        return tables

    def _turn_to(self, fold: Fold) -> None:
        cases, self._fold = self._cases, fold
        self._answers = cases.answers_of(fold.test)
        sizes = [len(cases.answers[page]) for page in fold.test]
        self._person = np.repeat(cases.person[fold.test], sizes)
        self._ending = np.zeros(len(self._answers))
        if cases.kind == "images":
            self._ending = np.concatenate([cases.entries[page].giveaway for page in fold.test])

    def _new_tally(self) -> Tally:
        if self._cases.kind == "classes":
            return ClassTally(len(self._cases.classes))
        return ImageTally() if self._cases.kind == "images" else NumberTally()

    def _page_rows(self, pages: Any, scored: Scored, tags: dict[str, Any]) -> pl.DataFrame:
        rows = [self._cases.entries[page].row for page in pages]
        names = np.array(list(map(str, self._cases.classes)))
        truth, prediction = (
            names[values.astype(np.intp)] if len(names) else values for values in scored[1:3]
        )
        table = pl.DataFrame(
            {name: [row[name] for row in rows] for name in ("participant", "page")}
            | {"truth": truth, "prediction": prediction}
        )
        return table.select(*(pl.lit(value).alias(name) for name, value in tags.items()), pl.all())
