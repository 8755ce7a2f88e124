"""Writes a study as a folder of CSV tables."""

import hashlib
import json
import shutil
from collections import defaultdict
from pathlib import Path

import polars as pl

from classify.event_tables import event_tables
from classify.features.tables import feature_tables
from classify.study.tables import Study, table_file
from experiment.export.dictionary import dictionary
from experiment.export.log_tables import log_tables
from experiment.export.output import refuse_existing, staging
from experiment.export.sources import MODELS, START_FORMAT, Source, starting_point
from experiment.export.tables import SessionTables
from tracker import GazelabError

_DERIVED = ("saccades", "blinks", "words", "reading_features", "features", "visits")


def export_tables(source: Source, out: Path, method: str) -> pl.DataFrame:
    """Returns the `pages` table. `method` is the detector of fixations."""
    refuse_existing(*(out / f"pages{suffix}" for suffix in (".csv", ".csv.gz")))
    gathered: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)
    columns: dict[str, list[str]] = {}
    with staging(out) as folder:
        if source.tables is not None:
            for name, table in {**source.tables, **_derived(source.tables, method)}.items():
                gathered[name].append(table)
        for number, session in enumerate(source.each_session(), 1):
            # Samples are most of a study, so they go straight to disk.
            if len(session.samples):
                with (folder / "samples.csv").open("ab") as file:
                    session.samples.write_csv(file, include_header="samples" not in columns)
                columns["samples"] = session.samples.columns
            tables = {
                "pages": _with_files(session, folder, f"session-{number:03}"),
                "aois": session.aois,
                "labels": session.labels,
                **log_tables(session),
                **_derived(session.study(), method),
            }
            for name, table in tables.items():
                gathered[name].append(table)
        if not gathered:
            source.raise_if_damaged()
            raise GazelabError(f"{source.path} holds nothing to export.")
        whole = {name: pl.concat(parts, how="diagonal_relaxed") for name, parts in gathered.items()}
        for name, table in whole.items():
            if len(table) or name != "aois":  # an empty one would lack the columns it must have
                table.write_csv(folder / f"{name}.csv")
                columns[name] = table.columns
        dictionary(columns).write_csv(folder / "dictionary.csv")
        if source.tables is not None and source.whole:
            _copy_the_rest(source.path, folder)
    return whole["pages"]


def _copy_the_rest(tables: Path, out: Path) -> None:
    """What a folder of tables holds besides those that were read or derived afresh."""
    for path in tables.iterdir():
        name, _, suffix = path.name.lower().partition(".")
        if path.name in ("pictures", "device_samples", MODELS):
            shutil.copytree(path, out / path.name, copy_function=shutil.copyfile)
        elif suffix in ("csv", "csv.gz") and name not in _DERIVED and not table_file(out, name):
            shutil.copyfile(path, out / path.name)


def _derived(study: Study, method: str) -> Study:
    tables = feature_tables(study) | event_tables(study, method)
    return {name: table for name, table in tables.items() if len(table) or name == "fixations"}


def _with_files(session: SessionTables, out: Path, stem: str) -> pl.DataFrame:
    """Copy the session's pictures, models and device fields, and point its pages at them."""
    pages = session.pages
    for picture in session.pictures:
        target = out / "pictures" / stem / picture.name
        if picture.name.startswith("validation"):
            target = target.with_stem(f"{picture.parent.name}-{picture.stem}")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(picture, target)
    if "picture" in pages.columns:
        pages = pages.with_columns(picture=f"pictures/{stem}/" + pl.col("picture"))
    if credits := session.session.header.get("credits"):
        (out / "pictures" / stem).mkdir(parents=True, exist_ok=True)
        (out / "pictures" / stem / "credits.txt").write_text("\n".join(credits) + "\n", "utf-8")

    if fields := list(session.device_samples()):
        (out / "device_samples").mkdir(exist_ok=True)
        table = session.stamp(
            pl.concat(fields, how="diagonal").sort("session_ms", maintain_order=True)
        )
        table.write_csv(out / "device_samples" / f"{stem}.csv")

    if start := starting_point(session.session):
        (out / MODELS).mkdir(exist_ok=True)
        names = []
        for path in start.models:
            content = path.read_bytes()
            names.append(f"{hashlib.sha256(content).hexdigest()[:16]}.json")
            (out / MODELS / names[-1]).write_bytes(content)
        saved = {"format": START_FORMAT, **start._asdict(), "models": names}
        (out / MODELS / f"{stem}.json").write_text(json.dumps(saved), "utf-8")
        pages = pages.with_columns(models=pl.lit(f"{stem}.json"))
    return pages
