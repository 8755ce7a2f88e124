"""New folders for data, made without touching anything that exists."""

import itertools
import shutil
from datetime import datetime
from pathlib import Path

from tracker.errors import GazelabError, reason

DEFAULT_DATA = Path("data")


def require_room(data: Path, needed_mb: float) -> None:
    free_mb = shutil.disk_usage(data).free / 1e6
    if free_mb < needed_mb:
        raise GazelabError(
            f"The data folder {data} has {free_mb:.0f} MB free and about {needed_mb:.0f} MB "
            "are needed; free some space or choose another folder."
        )


def new_folder(data: Path, stem: str, needed_mb: float = 1) -> Path:
    """Make `data/stem_DATE_TIME`, if `data` can be written to and has room."""
    name = f"{stem}_{datetime.now():%Y-%m-%d_%H%M%S}"
    try:
        data.mkdir(parents=True, exist_ok=True)
        require_room(data, needed_mb)
        for attempt in itertools.count(1):
            folder = data / (name if attempt == 1 else f"{name}_{attempt}")
            try:
                folder.mkdir()
                break
            except FileExistsError:
                continue
    except OSError as error:
        raise GazelabError(
            f"The data folder {data} cannot be written to ({reason(error)}); "
            "choose another folder or change its permissions."
        ) from error
    return folder
