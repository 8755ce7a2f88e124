"""Whole pictures, one to a page: a lab's own, or scenes composed of the built-in drawings."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageOps

from stimuli.areas import Size
from stimuli.drawings import Drawings
from stimuli.images import Collection, opaque

BUILT_IN_SCENES = 5000
_SKIES = ("#cfe6f5", "#f6e3c9", "#dfe0f4", "#e4efe9")
_GROUNDS = ("#b5d39a", "#e2cf9f", "#c5c2bb", "#a9cdbf")
_CELLS = 4
_CONCEPTS_IN_A_SCENE = 4


class Thing(NamedTuple):
    """A drawing in a scene. Its centre and size are shares of the scene's side."""

    item: str
    concept: str
    x: float
    y: float
    size: float


class Picture(NamedTuple):
    name: str
    holds: Sequence[str]
    """What can be searched for in it. Empty if unknown."""
    things: Sequence[Thing] = ()


class Pictures:
    """`contents` says what each image holds; otherwise its folder does."""

    def __init__(self, images: Collection, contents: Mapping[str, Sequence[str]] | None) -> None:
        self.title = images.title
        self._images = images
        self._loaded: dict[tuple[str, Size], bytes] = {}
        self._own: list[Picture] = []
        self.objects = images.concepts
        """All that any picture holds."""
        if isinstance(images, Drawings):
            return
        self._own = [
            Picture(name, contents.get(name, []) if contents else [concept] if concept else [])
            for name, concept in images.items
        ]
        Random("pictures").shuffle(self._own)  # so that the first few span the folders
        self.objects = sorted({name for picture in self._own for name in picture.holds})

    def __iter__(self) -> Iterator[Picture]:
        """In the same order for everybody."""
        return iter(self._own) if self._own else map(self._scene, range(1, BUILT_IN_SCENES + 1))

    def load(self, pictures: Iterable[Picture], room: Size) -> None:
        """Read these now, so that a running session never needs a file. They are kept packed."""

        def pack(name: str) -> None:
            image, png = opaque(self._images.open(name, max(room))), io.BytesIO()
            scale = min(room[0] / image.width, room[1] / image.height)
            size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
            image.resize(size, Image.Resampling.LANCZOS).save(png, "PNG", compress_level=1)
            self._loaded[name, room] = png.getvalue()

        names = {p.name for p in pictures if not p.things and (p.name, room) not in self._loaded}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(pack, sorted(names)))

    def size(self, picture: Picture, room: Size) -> Size:
        """As large as fits, in its own proportions."""
        return (min(room), min(room)) if picture.things else self.draw(picture, room).size

    def draw(self, picture: Picture, room: Size) -> Image.Image:
        if isinstance(self._images, Drawings):
            return _compose(self._images, picture, min(room))
        return Image.open(io.BytesIO(self._loaded[picture.name, room]))

    def _scene(self, number: int) -> Picture:
        name = f"scene-{number:04}"
        random = Random(name)
        concepts = random.sample(self._images.concepts, _CONCEPTS_IN_A_SCENE)
        kinds = [*concepts, *random.choices(concepts, k=random.randint(2, 5))]
        things = []
        for concept, cell in zip(kinds, random.sample(range(_CELLS**2), len(kinds)), strict=True):
            item = random.choice([one for one in self._images.items if one.concept == concept])
            size = random.uniform(0.5, 0.98)
            x, y = (
                (place + 0.5 + random.uniform(-0.5, 0.5) * (1 - size)) / _CELLS
                for place in divmod(cell, _CELLS)
            )
            things.append(Thing(item.name, concept, x, y, size / _CELLS))
        return Picture(name, sorted(concepts), things)


def _compose(drawings: Drawings, picture: Picture, side_px: int) -> Image.Image:
    random = Random(f"{picture.name} ground")
    sky = Image.linear_gradient("L").resize((side_px, side_px))
    scene = ImageOps.colorize(sky, random.choice(_SKIES), "white")
    left, right = (side_px * random.uniform(0.2, 0.5) for _ in range(2))
    corners = [(0, left), (side_px, right), (side_px, side_px), (0, side_px)]
    ImageDraw.Draw(scene).polygon(corners, random.choice(_GROUNDS))
    for thing in picture.things:
        ink = drawings.ink(thing.item, max(round(thing.size * side_px), 8))
        corner = round(thing.x * side_px - ink.width / 2), round(thing.y * side_px - ink.height / 2)
        scene.paste(ink, corner, ink)
    return scene
