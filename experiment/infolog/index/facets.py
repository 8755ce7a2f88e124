"""When and where a picture was taken, for filters."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import polars as pl
from PIL import ExifTags, Image

from experiment.infolog.filtering.spans import PARTS_OF_DAY

FACETS = [
    *("key", "path", "name", "digest", "width_px", "height_px", "in_log", "taken"),
    *("text", "place", "activity", "concepts", "level", "condition", "comprehension"),
    *("has_gaze", "read_ms", "simulated", "group"),
]
_IN_NAME = re.compile(r"(?<!\d)(?:19|20)\d{6}_\d{6}")


def time_taken(path: Path, picture: Image.Image) -> datetime | None:
    """Local time by the file's name, or else by EXIF."""
    with suppress(ValueError):
        if found := _IN_NAME.search(path.stem):
            return datetime.strptime(found[0], "%Y%m%d_%H%M%S")
    exif = picture.getexif()
    original = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    for written in (original, exif.get(ExifTags.Base.DateTime)):
        with suppress(ValueError):
            return datetime.strptime(str(written)[:19], "%Y:%m:%d %H:%M:%S")
    return None


def with_time_facets(items: pl.DataFrame) -> pl.DataFrame:
    """`weekday` counts from 1 on Monday, `month` from 1, and `minute` from 0 at midnight."""
    taken = pl.col("taken").dt
    parts = dict.fromkeys(range(24), "night")
    for part, (start, _) in PARTS_OF_DAY.items():
        parts.update(dict.fromkeys(range(start, 24), part))
    return items.with_columns(
        date=taken.date(),
        weekday=taken.weekday(),
        month=taken.month(),
        year=taken.year(),
        minute=taken.hour().cast(pl.Int32) * 60 + taken.minute(),
        part_of_day=taken.hour().replace_strict(parts, default=None, return_dtype=pl.String),
    )
