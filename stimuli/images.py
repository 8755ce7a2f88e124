"""Collections of images, and the square tiles that are made from them."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from PIL import Image, ImageOps, UnidentifiedImageError

from stimuli import StimulusError

Fit = Literal["stretch", "crop", "pad"]
SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".heic", ".heif", ".avif", ".svg"),  # to be refused by name, rather than left out unseen
}
MAX_MEGAPIXELS = 80
LIMIT_MB = 500
TILE_BACKGROUND = "white"
_SMOOTH = Image.Resampling.LANCZOS


class Item(NamedTuple):
    name: str
    concept: str | None


class Collection(ABC):
    """Images that are either all sorted into concepts, or not at all."""

    credit: str | None = None

    def __init__(self, title: str, items: Iterable[Item], fit: Fit = "stretch") -> None:
        self.title = title
        self.items = sorted(items, key=lambda item: item.name)
        self.concepts = sorted({item.concept for item in self.items if item.concept})
        self._fit = fit
        self._tiles: dict[tuple[str, int], Image.Image] = {}

    @abstractmethod
    def open(self, name: str, side_px: int) -> Image.Image:
        """The image, upright, at no less than `side_px` if it has that many."""

    def tile(self, name: str, side_px: int) -> Image.Image:
        if (name, side_px) not in self._tiles:
            self._tiles[name, side_px] = square(self.open(name, side_px), side_px, self._fit)
        return self._tiles[name, side_px]

    def load(self, tiles: Iterable[tuple[str, int]]) -> None:
        """Make these tiles now, so that a running session never needs a file."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda tile: self.tile(*tile), sorted(set(tiles))))

    def unreadable(self) -> list[str]:
        """A message for each image that no tile was made of, and that cannot be read."""
        return []


class ImageFolder(Collection):
    """A folder for each concept, or one folder of images whose concepts are unknown."""

    def __init__(self, folder: Path, fit: Fit = "stretch") -> None:
        if not folder.is_dir():
            raise StimulusError(f"The image folder {folder} does not exist; check images.folder.")
        self._folder = folder
        items = list(find_images(folder))
        if not items:
            raise StimulusError(f"{folder} holds no images; add JPEG or PNG files to it.")
        super().__init__(str(folder), items, fit)
        if self.concepts and (loose := [item for item in self.items if not item.concept]):
            raise StimulusError(
                f"{folder / loose[0].name} is in no concept's folder; move it into one or away."
            )

    def open(self, name: str, side_px: int) -> Image.Image:
        return open_image(self._folder / name, side_px)

    def unreadable(self) -> list[str]:
        def problem(name: str) -> str | None:
            try:
                self.open(name, 1)
            except StimulusError as error:
                return str(error)
            return None

        unread = {item.name for item in self.items} - {name for name, _ in self._tiles}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(filter(None, pool.map(problem, sorted(unread))))


def find_images(folder: Path) -> Iterable[Item]:
    def refuse(error: OSError) -> None:
        raise StimulusError(f"{error.filename} cannot be opened; check its permissions.")

    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        within = Path(parent).relative_to(folder)
        for name in files:
            if not name.startswith(".") and Path(name).suffix.lower() in SUFFIXES:
                yield Item((within / name).as_posix(), within.parts[0] if within.parts else None)


def open_image(path: Path, side_px: int) -> Image.Image:
    try:
        if path.stat().st_size > LIMIT_MB * 1e6:
            raise ValueError(f"it is larger than the limit of {LIMIT_MB} MB")
        with Image.open(path) as image:
            image.draft(None, (side_px * 2, side_px * 2))  # JPEG can skip the detail
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise ValueError(f"it has over {MAX_MEGAPIXELS} megapixels")
            return ImageOps.exif_transpose(image)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        why = "unknown format" if isinstance(error, UnidentifiedImageError) else error
        raise StimulusError(
            f"The image {path} cannot be read ({why}); save it again as JPEG or PNG, or remove it."
        ) from error


def opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = image.convert("I").point(lambda level: level / 257)
    if image.has_transparency_data:
        backed = Image.new("RGBA", image.size, TILE_BACKGROUND)
        image = Image.alpha_composite(backed, image.convert("RGBA"))
    return image.convert("RGB")


def square(image: Image.Image, side_px: int, fit: Fit) -> Image.Image:
    image, size = opaque(image), (side_px, side_px)
    if fit == "crop":
        return ImageOps.fit(image, size, _SMOOTH)
    if fit == "pad":
        return ImageOps.pad(image, size, _SMOOTH, TILE_BACKGROUND)
    return image.resize(size, _SMOOTH, reducing_gap=3)
