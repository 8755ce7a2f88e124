"""One picture: its file, its heat map, its words and the pictures around it."""

import io
from pathlib import Path
from typing import Any

from PIL import Image
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from experiment.infolog.index.scoring import terms_of
from experiment.infolog.page.library import Library
from stimuli.heat import density, heat_layer
from stimuli.images import opaque, open_image

NEIGHBOURS = 12
_LOOKED_MS = 50
_SIDE_PX = 2560
_HEAT_SIDE_PX = 640
_SIGMA_SHARE = 0.02
"""Of the picture's longer side, which on a desktop monitor is about a degree."""
_COMMON = frozenset(terms_of(" ".join(ENGLISH_STOP_WORDS)))


def moment(library: Library, key: str, text: str, among: list[str] | None) -> dict[str, Any]:
    """The strip holds the neighbours in time: `among` those keys, or else among all."""
    own = library.id_of(key)
    others = sorted({own, *library.ids_of(among)}) if among else range(library.items.height)
    place = others.index(own)
    terms = set(terms_of(text)) - _COMMON or set(terms_of(text))
    item = library.items.row(own, named=True)
    return {
        "item": library.cards([own])[0],
        "size": [item["width_px"], item["height_px"]],
        "strip": library.cards(others[max(0, place - NEIGHBOURS) : place + NEIGHBOURS + 1]),
        "words": [
            {
                "text": word.text,
                "box": [word.x_px, word.y_px, word.w_px, word.h_px],
                "looked": word.looked_ms >= _LOOKED_MS,
                "matched": not terms.isdisjoint(terms_of(word.text)),
            }
            for word in library.engine.words(own)
        ],
    }


def picture(path: Path) -> bytes:
    """Drawn anew as JPEG: any format can then be shown, and nothing but a picture is ever sent."""
    image = opaque(open_image(path, _SIDE_PX // 2))
    image.thumbnail((_SIDE_PX, _SIDE_PX))
    return _encoded(image, "JPEG", quality=92, subsampling=0)


def heat(library: Library, own: int) -> bytes:
    """A see-through PNG in the picture's shape."""
    width_px, height_px = library.items.select("width_px", "height_px").row(own)
    side_px, fixations = max(width_px, height_px), library.engine.fixations(own)
    grid = density((width_px, height_px), fixations[:, 2:], fixations[:, 1], side_px * _SIGMA_SHARE)
    width, height = (max(1, round(px * _HEAT_SIDE_PX / side_px)) for px in (width_px, height_px))
    return _encoded(heat_layer(grid, (width, height)), "PNG", compress_level=1)


def _encoded(image: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()
