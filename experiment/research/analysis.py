"""The analyses that `gazelab analyse` tries on a study, and the report that they share."""

from collections.abc import Sequence
from typing import Protocol

import polars as pl

from classify.page import Page
from experiment.report.document import Document
from experiment.report.methods import counted
from experiment.report.results import simulation_warning
from experiment.research import (
    analysis_questionnaire,
    image_statistics,
    rating_statistics,
    reading_statistics,
    viewing_statistics,
)
from experiment.research.analysis_study import Material
from tracker import GazelabError


class Analysis(Protocol):
    """A module with these names."""

    NEEDS: str
    """What a study must have, to finish the sentence "It needs ..."."""

    def measure(self, page: Page) -> None:
        """Keeps in `page.derived` what is needed of the samples. Every page of any study comes."""

    def applies(self, material: Material) -> bool: ...

    def add(self, document: Document, material: Material) -> dict[str, pl.DataFrame]:
        """Adds its sections, and returns its tables by the names of their CSV files."""


ANALYSES: Sequence[Analysis] = (
    image_statistics,
    reading_statistics,
    viewing_statistics,
    rating_statistics,
    analysis_questionnaire,
)


def analyse(
    material: Material, study: str, notes: Sequence[str]
) -> tuple[Document, dict[str, pl.DataFrame]]:
    applying = [analysis for analysis in ANALYSES if analysis.applies(material)]
    if not applying:
        needs = "; or ".join(analysis.NEEDS for analysis in ANALYSES)
        raise GazelabError(f"No analysis applies to {study}: it needs {needs}.")
    entries = material.entries
    people = counted(len({entry.participant for entry in entries}), "participant")
    document = Document("Analysis", f"{study}: {people}, {counted(len(entries), 'page')}")
    document.stamp = simulation_warning([entry.simulated for entry in entries])
    for note in filter(None, [document.stamp, *notes]):
        document.paragraph(note, "warn")
    document.paragraph("Practice pages and unusable pages are left out.", "faint")
    tables: dict[str, pl.DataFrame] = {}
    for analysis in applying:
        tables |= analysis.add(document, material)
    simulated = int(bool(document.stamp))
    return document, {name: t.with_columns(simulated=simulated) for name, t in tables.items()}
