"""All that a folder of study tables holds, for exporting it again."""

import re
import shutil
from collections.abc import Callable, Iterator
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
from experiment.export.ratings import RATING_TABLES
from experiment.export.session_files import DEVICE_SAMPLES, PICTURES
from experiment.export.sources import MODELS, Source
from tracker import GazelabError

_MADE_AFRESH = (*DERIVED, "annotations", "annotation_evidence", "dictionary", *RATING_TABLES)
_OWN_FILE = re.compile(r"session-\d+|[0-9a-f]{16}")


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
    source: Source, unread: list[Path], out: Path, private: bool, say: Callable[[str], None]
) -> None:
    """With `private`, only the files that are known to name nobody."""
    assert source.tables is not None
    pages = source.tables["pages"]
    used = {stem for text in pages.select(pl.col("^(picture|models)$")) for stem in _stems(text)}
    left_out = [path.name for path in unread if private]
    for path in [] if private else unread:
        shutil.copyfile(path, out / path.name)
    for name in (PICTURES, MODELS, DEVICE_SAMPLES):
        for path in sorted((source.path / name).glob("*")):
            stem = path.name.partition(".")[0]
            if not source.whole and stem.startswith("session-") and stem not in used:
                continue
            if private and (name == DEVICE_SAMPLES or not _OWN_FILE.fullmatch(stem)):
                left_out.append(f"files in {name}")
                continue
            (out / name).mkdir(exist_ok=True)
            if path.is_dir():
                shutil.copytree(path, out / name / path.name, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(path, out / name / path.name)
    if left_out:
        say(f"Left out {', '.join(dict.fromkeys(left_out))}, which may tell who took part.")


def _stems(paths: pl.Series) -> list[str]:
    return paths.cast(pl.String).str.extract(r"(session-\d+)").drop_nulls().to_list()
