"""Saliency and similarity of a study's images."""

from collections.abc import Iterator
from pathlib import Path

from classify.study.pages import Entry
from experiment.export.sources import Source


def entries_with_factors(source: Source, ratings: Path | None) -> Iterator[Entry]:
    return source.entries()
