"""All that a folder of study tables holds, for exporting it again."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from classify.study.tables import (
    SCHEMAS,
    SUFFIXES,
    Study,
    read_any_table,
    table_file,
)
from experiment.export.pieces import DERIVED
from experiment.export.pseudonyms import Pseudonyms
from experiment.export.ratings import RATING_TABLES
from experiment.export.session_files import DEVICE_SAMPLES, PICTURES
from experiment.export.sources import MODELS, Source
from tracker import GazelabError

_MADE_AFRESH = (*DERIVED, "annotations", "annotation_evidence", "dictionary", *RATING_TABLES)


def other_tables(source: Source) -> tuple[dict[str, pl.DataFrame], list[Path]]:
    """The further tables about participants, and the files of those about anything else."""
    tables, unread = {}, []
    for name, path in _table_files(source.path):
        try:
            tables[name] = source.without_left_out(read_any_table(path, ["participant"], ["page"]))
        except GazelabError:
            unread.append(path)
    return tables, unread


def _table_files(folder: Path) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.iterdir()):
        name, dot, suffix = path.name.lower().partition(".")
        if dot + suffix in SUFFIXES and name not in (*SCHEMAS, *_MADE_AFRESH):
            yield name, table_file(folder, name) or path


def by_participant(study: Study) -> Iterator[Study]:
    parts = {name: t.partition_by("participant", as_dict=True) for name, t in study.items()}
    for who in sorted(parts["pages"]):
        yield {name: parts[name].get(who, table.clear()) for name, table in study.items()}


def copy_files(
    source: Source, unread: list[Path], out: Path, pseudonyms: Pseudonyms | None
) -> None:
    """With `pseudonyms`, only the files that they have a place for."""
    assert source.tables is not None
    pages = source.tables["pages"]
    used = {stem for text in pages.select(pl.col("^(picture|models)$")) for stem in _stems(text)}
    paths = list(unread)
    for name in (PICTURES, MODELS, DEVICE_SAMPLES):
        for path in sorted((source.path / name).glob("*")):
            stem = path.name.partition(".")[0]
            if source.whole or not stem.startswith("session-") or stem in used:
                paths += filter(Path.is_file, [path, *sorted(path.rglob("*"))])
    for path in paths:
        place = path.relative_to(source.path)
        if copy := pseudonyms.place_for(place) if pseudonyms else place:
            (out / copy).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, out / copy)


def _stems(paths: pl.Series) -> list[str]:
    return paths.cast(pl.String).str.extract(r"(session-\d+)").drop_nulls().to_list()
