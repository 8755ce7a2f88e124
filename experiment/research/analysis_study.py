"""What `gazelab analyse` reads of a study, once for all its analyses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from classify.evaluation.cases import Cases, Condition
from classify.models.columns import class_key
from classify.page import Page
from classify.study.pages import Entry
from experiment.export.sources import Source
from experiment.research.factors import Factors, readable
from tracker import GazelabError

Row = dict[str, Any]


@dataclass
class Material:
    factors: Factors
    entries: list[Entry] = field(default_factory=list)
    """The usable pages that were chosen, without practice and without their samples."""
    responses: list[Row] = field(default_factory=list)
    """Of those pages, and the pageless ones of their sessions."""
    pictures: dict[tuple[str, str], Path] = field(default_factory=dict)
    """By participant and page."""
    credits: list[str] = field(default_factory=list)


def read_material(
    source: Source,
    ratings: Path | None,
    conditions: Sequence[Condition],
    measures: Sequence[Callable[[Page], object]],
) -> Material:
    """`measures` derive what the analyses need of a page's samples."""
    material = Material(Factors(source, ratings))
    sessions: list[tuple[set[tuple[str, str]], list[Row]]] = []
    for sitting in tqdm(
        readable(source), desc="Reading", unit="session", delay=1, disable=None, leave=False
    ):
        own = [entry for entry in material.factors.of_sitting(sitting) if entry.scored]
        for entry in own:
            for measure in measures:
                measure(entry.page)
            light = entry._replace(page=entry.page.without_samples(), device_fixation=None)
            material.entries.append(light)
        sessions.append(({key_of(entry) for entry in own}, sitting.rows("responses")))
        material.pictures |= {(sitting.participant, p): at for p, at in sitting.pictures.items()}
        material.credits += [text for text in sitting.credits if text not in material.credits]
    material.entries = _chosen(material.entries, conditions)
    if not material.entries:
        source.raise_if_damaged()
        which = " that --where chooses" if conditions else ""
        raise GazelabError(f"{source.path} has no usable pages{which}.")
    kept = {key_of(entry) for entry in material.entries}
    material.responses = [
        row
        for pages, rows in sessions
        if pages & kept
        for row in rows
        if not row.get("page") or (row["participant"], row["page"]) in kept
    ]
    return material


def key_of(entry: Entry) -> tuple[str, str]:
    return entry.participant, entry.row["page"]


def _chosen(entries: list[Entry], conditions: Sequence[Condition]) -> list[Entry]:
    pages, kept = Cases("", "numbers", [], entries, []), set(range(len(entries)))
    for name, values, wanted in conditions if entries else ():
        keys = set(map(class_key, values))
        kept &= {at for at, value in enumerate(pages.column(name)) if (value in keys) == wanted}
    return [entries[at] for at in sorted(kept)]
