"""The images that stand for each concept, copied under names that tell a rater nothing."""

import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import Self

from pydantic import BaseModel

from experiment.export.table_files import FORMULA
from experiment.pairs.files import FOLDER, read_json, replace_file
from stimuli.images import Collection, Item
from tracker import GazelabError

MAX_IMAGES = 1200
SIDE_PX = 400
_FILE = "sample.json"


class Picture(BaseModel):
    file: str
    item: str
    concept: str


class Sample(BaseModel):
    title: str
    credit: str | None
    per_concept: int
    seed: int
    pictures: list[Picture]
    token: str | None = None
    """Of the raters' link, while that is open."""

    @classmethod
    def draw(cls, images: Collection, per_concept: int, seed: int, data: Path) -> Self:
        """The copies are tiles as a participant sees them, without the files' metadata."""

        def copy(item: Item) -> Picture:
            file = f"{secrets.token_hex(12)}.jpg"
            images.tile(item.name, SIDE_PX).save(
                pictures_folder(data) / file, quality=92, comment=""
            )
            return Picture(file=file, item=item.name, concept=item.concept or "")

        items = representatives(images, per_concept, seed)
        pictures_folder(data).mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(2) as pool:
            pictures = list(pool.map(copy, items))
        return cls(
            title=images.title,
            credit=images.credit,
            per_concept=per_concept,
            seed=seed,
            pictures=pictures,
        )

    @classmethod
    def read(cls, data: Path) -> Self | None:
        return read_json(data / FOLDER / _FILE, cls)

    def save(self, data: Path) -> None:
        """Also deletes the copies that earlier samples made."""
        replace_file(data / FOLDER / _FILE, self.model_dump_json(indent=1).encode())
        used = {picture.file for picture in self.pictures}
        for path in pictures_folder(data).glob(f"{'[0-9a-f]' * 24}.jpg"):
            if path.name not in used:
                path.unlink()


def pictures_folder(data: Path) -> Path:
    return data / FOLDER / "pictures"


def representatives(images: Collection, per_concept: int, seed: int) -> list[Item]:
    """A larger sample with the same seed contains the smaller, so earlier ratings still count."""
    if not images.concepts:
        raise GazelabError(
            f"{images.title} has no concepts; sort its images into a folder for each."
        )
    chosen = []
    for concept in images.concepts:
        items = [item for item in images.items if item.concept == concept]
        if re.match(FORMULA, items[0].name) or concept != concept.strip():
            raise GazelabError(
                f"A spreadsheet would misread the concept '{concept}'; rename its folder, "
                "with no =, +, - or @ at the start and no space at either end."
            )
        Random(f"{seed}/{concept}").shuffle(items)
        chosen += sorted(items[:per_concept])
    if len(chosen) > MAX_IMAGES:
        raise GazelabError(
            f"That makes {len(chosen):,} images, and the limit is {MAX_IMAGES:,}; "
            "take fewer for each concept."
        )
    return chosen
