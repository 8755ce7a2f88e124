"""Exports one session, or one participant's tables, into a scratch folder of its own.

Nothing reaches the export until its piece is done, so a session that cannot be read leaves no
stray rows behind.
"""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from classify.event_tables import event_tables
from classify.features.tables import feature_tables
from classify.study.pages import entries
from classify.study.tables import Study
from experiment.export.bids.runs import write_runs
from experiment.export.log_tables import log_tables
from experiment.export.pseudonyms import Decision, Pseudonyms
from experiment.export.session_files import copy_pictures_and_models, write_device_samples
from experiment.export.sources import DAMAGE, describe_damage
from experiment.export.table_files import FORMULA, holds
from experiment.export.tables import SessionTables
from experiment.session.stored import Session, damage_in_words
from tracker import GazelabError

FILES = "files"
"""The folder of a piece whose contents go into the export as they are."""
SAMPLES_CSV = "samples.csv"
DERIVED = ("saccades", "blinks", "words", "reading_features", "features", "visits")


@dataclass(frozen=True)
class Recipe:
    format: str
    method: str
    """The detector of fixations."""
    pseudonyms: Pseudonyms | None = None
    subjects: Mapping[str, str] = field(default_factory=dict)
    """For BIDS, each exported ID's label."""


@dataclass(frozen=True)
class Piece:
    folder: Path
    """Holds each table as `NAME.arrow`."""
    damage: str | None = None
    """What of its session is not in it."""
    decisions: frozenset[Decision] = frozenset()
    """What pseudonymising left out."""


def session_piece(path: Path, recipe: Recipe, folder: Path) -> Piece:
    files = folder / FILES
    files.mkdir(parents=True)
    try:
        session = SessionTables(Session(path))
        _keep(_session_tables(session, recipe, files), recipe, folder)
    except DAMAGE as error:
        # A full disk is not the session's fault.
        if isinstance(error, OSError) and not Path(error.filename or folder).is_relative_to(path):
            raise
        shutil.rmtree(folder)
        return Piece(folder, describe_damage(path, error))
    decisions = frozenset(recipe.pseudonyms.decisions if recipe.pseudonyms else ())
    return Piece(folder, damage_in_words(path, session.damage), decisions)


def participant_piece(study: Study, recipe: Recipe, folder: Path) -> Piece:
    (folder / FILES).mkdir(parents=True)
    derived = _derived(study, recipe)
    _keep({**study, **derived} if recipe.format == "bids" else derived, recipe, folder)
    return Piece(folder)


def _session_tables(session: SessionTables, recipe: Recipe, files: Path) -> Study:
    try:
        derived = _derived(session.study(), recipe)
    except GazelabError as error:
        raise GazelabError(f"{session.session.path}: {error}") from error
    tables = {**session.study(), "labels": session.labels, **log_tables(session), **derived}
    if recipe.format in ("tables", "parquet"):
        stem = files.parent.name
        tables["pages"] = copy_pictures_and_models(session, files, stem)
        if not recipe.pseudonyms:  # what a device sends can hold clocks, markers and keystrokes
            texts = pl.LazyFrame(
                {"text": [session.session.participant, *tables["markers"]["text"]]}
            )
            write_device_samples(session, files, stem, holds(texts, FORMULA))
    if not recipe.pseudonyms:
        return tables
    return recipe.pseudonyms.hide_session(tables, session.session, files)


def _derived(study: Study, recipe: Recipe) -> Study:
    seen_by_models = list(entries(study, keep_scales=True))
    pages = [entry.as_recorded() for entry in seen_by_models]
    if recipe.format == "bids":
        tables = event_tables(study, pages, recipe.method, reading=False)
    elif recipe.format == "xlsx":  # of all these, it holds only the passages' features
        tables = event_tables(study, (one for one in pages if one.page.words), recipe.method)
    else:
        tables = feature_tables(seen_by_models) | event_tables(study, pages, recipe.method)
    return {name: table for name, table in tables.items() if len(table) or name == "fixations"}


def _keep(tables: Study, recipe: Recipe, folder: Path) -> None:
    if recipe.format == "bids":
        pages = tables["pages"]
        if len(pages):
            write_runs(tables, recipe.subjects[pages["participant"][0]], folder / FILES)
        tables = {name: tables[name] for name in ("pages", "damage") if name in tables}
    for name, table in tables.items():
        if name == "samples" and (recipe.format == "xlsx" or table.is_empty()):
            continue
        if name == "samples" and recipe.format == "tables":
            table.write_csv(folder / SAMPLES_CSV, include_header=False)
            table = table.head(1)  # for the header, and the ID
        table.write_ipc(folder / f"{name}.arrow", compression="lz4")
