"""Results appear whole or not at all, and never in place of something that exists."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tracker import GazelabError
from tracker.recording.appender import cannot_write


def refuse_existing(*paths: Path) -> None:
    for path in paths:
        if path.exists():
            raise GazelabError(
                f"{path} exists already and is never replaced; choose another --out."
            )


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder for files that are then moved into `parent`.

    It takes the access rights of `parent`. On Windows, one from `tempfile` is closed to all but
    its owner, and so is every file that was made in it, wherever it is moved.
    """
    scratch = parent / f".gazelab-{secrets.token_hex(4)}"
    scratch.mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A scratch folder, whose contents move into `folder` if all goes well."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder) as scratch:
            yield scratch
            made = list(scratch.iterdir())
            refuse_existing(*(folder / path.name for path in made))
            for path in made:
                path.rename(folder / path.name)
    except OSError as error:
        raise GazelabError(cannot_write(folder, error)) from error
