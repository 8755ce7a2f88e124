"""Deleting from the page. Only the very pictures that were confirmed are deleted."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, NaiveDatetime

from experiment.infolog.index.choosing import between, known_pictures, look_alikes
from experiment.infolog.index.deleting import delete, screenshots
from experiment.infolog.index.store import fingerprint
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
    alike = len(look_alikes(library.items, paths))
    return {"logged": logged, "others": len(paths) - logged, "alike": alike, "seal": _seal(paths)}


def carry_out(library: Library, which: Which, seal: str) -> None:
    paths = _paths(library, which)
    if _seal(paths) != seal:
        raise GazelabError("The pictures changed meanwhile, so nothing was deleted; ask again.")
    delete(library.engine.store, paths)


def _paths(library: Library, which: Which) -> list[Path]:
    if isinstance(which, One):
        return [Path(library.items["path"][library.id_of(which.key)])]
    return between(known_pictures(library.engine.store), which.start, which.end)


def _seal(paths: list[Path]) -> str:
    return fingerprint(repr(paths).encode())
