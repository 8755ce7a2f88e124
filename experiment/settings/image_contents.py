"""Reads a lab's table of what each of its images holds."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

import polars as pl

from stimuli.images import Collection
from tracker.files.table import read_table
from tracker.files.text import folded


def read_contents(path: Path, images: Collection) -> dict[str, list[str]]:
    """An image is named by its path in the folder or, if that is enough, by its file's name."""
    table = read_table(path, ["image", "objects"])
    table.require(["image", "objects"])
    known: defaultdict[str, set[str]] = defaultdict(set)
    for item in images.items:
        file = PurePosixPath(item.name)
        for spelling in (file.name, file.stem, str(file.with_suffix(""))):
            known[folded(spelling)].add(item.name)
    known |= {folded(item.name): {item.name} for item in images.items}
    matches = [known[folded(name).replace("\\", "/")] for name in table.cells["image"]]
    counts = pl.Series(map(len, matches), dtype=pl.Int64)
    table.refuse(counts == 0, "image", f"there is no such image in {images.title}")
    table.refuse(counts > 1, "image", "several images have that name, so give its folder too")
    spellings: dict[str, str] = {}
    holds: defaultdict[str, set[str]] = defaultdict(set)
    for (name,), cell in zip(matches, table.cells["objects"], strict=True):
        objects = filter(None, map(str.strip, re.split(r"[;,]", cell)))
        holds[name] |= {spellings.setdefault(folded(one), one) for one in objects}
    return {name: sorted(objects) for name, objects in holds.items()}
