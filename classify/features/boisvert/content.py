"""Features of the picture: at the fixations, and as a whole."""

from collections import OrderedDict
from threading import Lock

import numpy as np

from classify.features.boisvert.looks import places
from classify.page import Floats, Page
from classify.scene import Scene
from stimuli.texture import FILTERS, GIST, HOG, Texture

_KEPT = 8
_textures: OrderedDict[str, Texture] = OrderedDict()
_lock = Lock()

LM_NAMES = [f"lm_{name}_{summary}" for summary in ("mean", "sd") for name in FILTERS]
HOG_NAMES = [f"hog_{n + 1}_{summary}" for summary in ("mean", "sd") for n in range(HOG)]
GIST_NAMES = [f"gist_{number + 1}" for number in range(GIST)]


def texture_of(scene: Scene) -> Texture:
    """Those of the last few pictures are kept."""
    with _lock:
        if scene.key not in _textures:
            _textures[scene.key] = Texture(scene.open())
        _textures.move_to_end(scene.key)
        if len(_textures) > _KEPT:
            _textures.popitem(last=False)
        return _textures[scene.key]


def leung_malik(page: Page) -> Floats | None:
    if page.scene is None or (shares := places(page)) is None or not len(shares):
        return None
    return _summary(texture_of(page.scene).leung_malik(shares))


def hog(page: Page) -> Floats | None:
    if page.scene is None or (shares := places(page)) is None or not len(shares):
        return None
    return _summary(texture_of(page.scene).hog(shares))


def gist(page: Page) -> Floats | None:
    return texture_of(page.scene).gist if page.scene else None


def _summary(responses: Floats) -> Floats:
    return np.concatenate([responses.mean(axis=0), responses.std(axis=0)])
