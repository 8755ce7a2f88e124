"""Runs a comparison of models on a study, and reports it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from tqdm import tqdm

from classify.evaluation import image_plan
from classify.evaluation.cases import Cases
from classify.evaluation.choices import DEFAULT, Choices
from classify.evaluation.comparison import Tables, compare
from classify.evaluation.pages import plan as page_plan
from experiment.report.document import Document
from experiment.report.methods import counted
from experiment.research import (
    boisvert_sections,
    image_sections,
    le_sections,
    score_curves,
    score_sections,
)
from experiment.research.score_tables import lines
from tracker import GazelabError

_METHOD = (
    "Scores are of pages that a method was not fitted on, pooled over the folds. Scaling, feature "
    "selection, thresholds and tuning are all fitted within the training pages. Intervals hold 95% "
    "of 1,000 resamples of the participants. Practice pages and unusable pages are left out."
)
_PRINTED = 12


@dataclass
class Part:
    """A scenario's pages, or all of them."""

    scenario: str | None
    cases: Cases
    tables: Tables

    @property
    def prefix(self) -> str:
        return f"{self.scenario}: " if self.scenario else ""


def evaluate(cases: Cases, choices: Choices, notes: list[str]) -> list[Part]:
    plan = image_plan.plan if cases.kind == "images" else page_plan.plan
    planned = [(name, own, plan(own, choices, notes)) for name, own in _by_scenario(cases).items()]
    total = sum(len(jobs) for *_, jobs in planned)
    with tqdm(total=total, desc="Fitting", unit="job", mininterval=1, disable=None) as bar:
        parts = [Part(name, own, compare(own, jobs, bar.update)) for name, own, jobs in planned]
    for part in parts:
        part.tables |= score_curves.by_tested_day(part.tables, part.cases)
        skipped = part.tables.get("skipped", pl.DataFrame({"model": [], "reason": []}))
        for (model,), rows in skipped.group_by("model", maintain_order=True):
            folds = counted(len(rows), "fold")
            notes.append(f"{part.prefix}{model} is left out of {folds}: {rows['reason'][0]}")
    if not (scored := [part for part in parts if "scores" in part.tables]):
        raise GazelabError(notes[-1] if notes else "None of these models applies to this study.")
    return scored


def _by_scenario(cases: Cases) -> dict[str | None, Cases]:
    """The search scenarios differ in how people look, so each is a study of its own."""
    names = sorted({str(cases.entries[page].row.get("scenario")) for page in cases.scored})
    if cases.kind != "images" or len(names) == 1 or "None" in names:
        return {None: cases}
    return {name: cases.only([("scenario", [name], True)]) for name in names}


def all_tables(parts: Sequence[Part]) -> Tables:
    pieces: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)
    for part in parts:
        named = {"scenario": pl.lit(part.scenario)} if part.scenario else {}
        simulated = int(any(part.cases.entries[page].simulated for page in part.cases.scored))
        for name, table in part.tables.items():
            first = table.with_columns(**named, label=pl.lit(part.cases.label), simulated=simulated)
            pieces[name].append(first.select(*named, *table.columns, "label", "simulated"))
    return {name: pl.concat(some, how="diagonal_relaxed") for name, some in pieces.items()}


def summary(parts: Sequence[Part]) -> str:
    text = [f"Predicting {parts[0].cases.label}"]
    for part in parts:
        for scores in score_sections.main_scores(part.tables["scores"]).values():
            split = score_sections.split_name(scores)
            text += [f"{part.prefix}split {split}", *lines(_best_of_each_model(scores))]
        text += score_curves.lines(part.tables["scores"]) if part.cases.kind != "images" else []
    return "\n".join(text)


def _best_of_each_model(scores: pl.DataFrame) -> pl.DataFrame:
    """A long list is left to the report."""
    if len(scores) <= _PRINTED:
        return scores
    return scores.filter(pl.col("model").is_first_distinct() | (pl.col("model") == DEFAULT))


def report(parts: Sequence[Part], study: str, warning: str, notes: Sequence[str]) -> Document:
    label = parts[0].cases.label
    pages = sum(len(part.cases.scored) for part in parts)
    people = len({person for part in parts for person in part.cases.person[part.cases.scored]})
    subtitle = f"{study}: {counted(people, 'participant')}, {counted(pages, 'page')}"
    document = Document(f"Predicting {label}", subtitle)
    document.stamp = warning
    if warning:
        document.paragraph(warning, "warn")
    document.paragraph(_METHOD, "faint")
    for note in dict.fromkeys(notes):
        document.paragraph(note, "warn")
    for part in parts:
        document.section(f"{part.prefix}Scores")
        for scores in score_sections.main_scores(part.tables["scores"]).values():
            document.heading(f"Split {score_sections.split_name(scores)}")
            score_sections.add_split(document, part.tables, scores, label)
            score_sections.add_participants(document, part.tables, scores)
        if part.cases.kind == "images":
            image_sections.add_sections(document, part.tables, part.prefix)
        else:
            score_curves.add_sections(document, part.tables)
            le_sections.add_sections(document, part.tables)
            boisvert_sections.add_sections(document, part.tables, part.cases)
    return document
