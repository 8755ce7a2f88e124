"""Finds the saved picture of a page."""

from collections.abc import Callable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

PictureOf = Callable[[Mapping[str, Any]], Path | None]
"""From a row of the `pages` table."""


def picture_inside(folder: Path, row: Mapping[str, Any]) -> Path | None:
    """Tables from elsewhere must not draw this computer's other pictures into a result."""
    name: str | None = row.get("picture")
    if not name or "\0" in name or PureWindowsPath(name).anchor:
        return None
    path = (folder / name.replace("\\", "/")).resolve()
    return path if folder.resolve() in path.parents else None
