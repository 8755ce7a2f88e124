"""Folders and files that only their owner can open."""

import os
from pathlib import Path
from typing import BinaryIO

from tracker import GazelabError


def private_folder(path: Path, marker: str) -> None:
    """Makes the folder, or takes one that is empty or holds `marker`.

    Any other is refused, since closing it to others would affect files that are not ours.
    """
    # From Python 3.11.10 and 3.12.4, this mode also sets the access list on Windows.
    path.mkdir(0o700, parents=True, exist_ok=True)
    if not (path / marker).exists() and any(path.iterdir()):
        raise GazelabError(f"{path} holds other files; name a new folder.")
    path.chmod(0o700)


def open_private(path: Path, mode: str) -> BinaryIO:
    """`mode` is `wb`, `xb` or `ab`."""
    return open(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600))  # type: ignore[return-value]


def write_private(path: Path, content: bytes) -> None:
    """The file appears whole or not at all."""
    unfinished = path.with_name(f"{path.name}.part")
    with open_private(unfinished, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)
