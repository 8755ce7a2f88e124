"""Results appear whole or not at all, and never in place of something that exists."""

import tempfile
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
def staging(folder: Path) -> Iterator[Path]:
    """A scratch folder, whose contents move into `folder` if all goes well."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".gazelab-", dir=folder) as scratch:
            yield Path(scratch)
            made = list(Path(scratch).iterdir())
            refuse_existing(*(folder / path.name for path in made))
            for path in made:
                path.rename(folder / path.name)
    except OSError as error:
        raise GazelabError(cannot_write(folder, error)) from error
