"""Pages of square images: where the cells are, and which image goes in each."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from PIL import Image

from stimuli import StimulusError
from stimuli.areas import Box, ImageArea
from stimuli.images import Collection, Item

_GAP = 0.12  # between images, as a share of their side
_SMALLEST_PX = 24


def grid_cells(area: Box, columns: int, rows: int) -> list[Box]:
    """The largest squares that fit, centred in `area`, in reading order."""
    side = int(
        min(area.w_px / (columns + (columns - 1) * _GAP), area.h_px / (rows + (rows - 1) * _GAP))
    )
    if side < _SMALLEST_PX:
        raise StimulusError(
            f"A grid of {columns} by {rows} leaves {side} px for each image; "
            "use fewer columns and rows, or a larger screen."
        )
    step = side + int(side * _GAP)
    left = area.x_px + (area.w_px - step * (columns - 1) - side) // 2
    top = area.y_px + (area.h_px - step * (rows - 1) - side) // 2
    return [
        Box(left + column * step, top + row * step, side, side)
        for row in range(rows)
        for column in range(columns)
    ]


class Dealer:
    """Draws pages at random, with no image twice on one."""

    def __init__(self, collection: Collection, random: Random) -> None:
        self._collection = collection
        self._random = random

    def check(self, concept: str, cells: int, targets: int) -> None:
        """Refuse a collection that cannot fill a page."""
        for pool, needed, kind in self._pools(concept, cells, targets):
            if len(pool) < needed:
                raise StimulusError(
                    f"Too few images in {self._collection.title}: a page needs {needed} {kind} "
                    f"and there are {len(pool)}; add images, or lower targets, columns or rows."
                )

    def example(self, concept: str, targets: int) -> tuple[Item, bool]:
        """An image of the concept, and whether the pages can do without it."""
        pool = [item for item in self._collection.items if item.concept == concept]
        return self._random.choice(pool), len(pool) > targets

    def deal(self, concept: str, cells: int, targets: int, without: Item | None) -> list[Item]:
        page = []
        for pool, needed, _ in self._pools(concept, cells, targets):
            page += self._random.sample([item for item in pool if item != without], needed)
        self._random.shuffle(page)
        return page

    def _pools(self, concept: str, cells: int, targets: int) -> list[tuple[list[Item], int, str]]:
        items = self._collection.items
        if not self._collection.concepts:
            return [(items, cells, "images")]
        return [
            ([i for i in items if i.concept == concept], targets, f"of '{concept}'"),
            ([i for i in items if i.concept != concept], cells - targets, f"besides '{concept}'"),
        ]


def image_areas(
    items: Sequence[Item], cells: Sequence[Box], concept: str, shown: Counter[str]
) -> list[ImageArea]:
    """`shown` counts the showings before this page."""
    return [
        ImageArea(
            cell,
            item.name,
            item.concept,
            shown[item.name] + 1,
            int(item.concept == concept) if item.concept else None,
        )
        for item, cell in zip(items, cells, strict=True)
    ]


def paste_grid(
    picture: Image.Image, collection: Collection, items: Sequence[Item], cells: Sequence[Box]
) -> None:
    for item, cell in zip(items, cells, strict=True):
        picture.paste(collection.tile(item.name, cell.w_px), (cell.x_px, cell.y_px))
