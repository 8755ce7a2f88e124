"""Deleting from the page. Only the very pictures that were confirmed are deleted."""

import os
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel, NaiveDatetime

from experiment.infolog.index.adding import FOLDERS
from experiment.infolog.index.deleting import delete, screenshots
from experiment.infolog.index.store import fingerprint
from experiment.infolog.log import Log, is_log
from experiment.infolog.page.library import Library
from tracker import GazelabError


class One(BaseModel):
    key: str


class Range(BaseModel):
    start: NaiveDatetime
    end: NaiveDatetime


Which = One | Range


def plan(library: Library, which: Which) -> dict[str, Any]:
    paths = _paths(library, which)
    logged = len(screenshots(paths))
    chosen = pl.col("path").is_in(list(map(str, paths)))
    alike = library.items.select((chosen.any().over("group") & ~chosen).sum()).item()
    return {"logged": logged, "others": len(paths) - logged, "alike": alike, "seal": _seal(paths)}


def carry_out(library: Library, which: Which, seal: str) -> None:
    paths = _paths(library, which)
    if _seal(paths) != seal:
        raise GazelabError("The pictures changed meanwhile, so nothing was deleted; ask again.")
    delete(library.engine.store, paths)


def _paths(library: Library, which: Which) -> list[Path]:
    """A range also holds the logs' screenshots that have not been added yet."""
    items = library.items
    if isinstance(which, One):
        return [Path(items["path"][library.id_of(which.key)])]
    paths = set(map(Path, items.filter(pl.col("taken").is_between(which.start, which.end))["path"]))
    parents = items.filter("in_log")["path"].str.replace(r"[\\/][^\\/]*$", "").unique()
    folders = map(Path, {*parents, *library.engine.store.recall(FOLDERS)})
    first, last = (end.date().isoformat().replace("-", "") for end in (which.start, which.end))
    for log in map(Log, filter(is_log, folders)):
        # Names sort by time. Comparing them is far quicker than making paths and times of them.
        files = os.listdir(log.folder)  # noqa: PTH208
        near = (name for name in files if first <= name[: len(first)] <= last)
        for name in {name.partition(".")[0] for name in near}:
            if (taken := log.taken(name)) and which.start <= taken <= which.end:
                paths.add(log.picture(name))
    return sorted(paths)


def _seal(paths: list[Path]) -> str:
    return fingerprint(repr(paths).encode())
