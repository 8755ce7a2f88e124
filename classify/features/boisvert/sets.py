"""The sets of features by name, and their values for many pages."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classify.features.boisvert import content, looks
from classify.features.boisvert.pupil import PUPIL, pupil
from classify.features.events import page_events
from classify.page import Floats, Page


class Vector(NamedTuple):
    names: Sequence[str]
    of: Callable[[Page], Floats | None]
    """None if the page lacks what it needs."""
    needs: str


_PICTURES, _FRAME = "the pages' pictures", "the size of the screen"
SETS = {
    "density": Vector(looks.DENSITY, looks.density, _FRAME),
    "lm": Vector(content.LM_NAMES, content.leung_malik, _PICTURES),
    "hog": Vector(content.HOG_NAMES, content.hog, _PICTURES),
    "gist": Vector(content.GIST_NAMES, content.gist, _PICTURES),
    "amplitudes": Vector(looks.AMPLITUDES, looks.amplitudes, "fixations"),
    "saccades": Vector(looks.SACCADES, looks.saccades, "the times of the fixations"),
    "count": Vector(["fixations"], looks.count, "fixations"),
    "regions": Vector(looks.REGIONS, looks.regions, _FRAME),
    "pupil": Vector(PUPIL, pupil, "pupil size"),
}
PICTURE_SETS = ("lm", "hog", "gist")
GAZE_SETS = ("density", "amplitudes", "count")
"""Those of chapter 3 that need no picture."""


def measure(page: Page) -> None:
    """Derives all that the sets need of the samples."""
    page_events(page)
    pupil(page)


def vector(page: Page, name: str) -> Floats | None:
    """The picture's sets are kept together, so that each picture is opened once for all three."""
    if name not in PICTURE_SETS or page.scene is None:
        return SETS[name].of(page)
    if name not in page.derived:
        page.derived.update({other: SETS[other].of(page) for other in PICTURE_SETS})
    found: Floats | None = page.derived[name]
    return found


def table(pages: Sequence[Page], name: str) -> tuple[list[str], Floats] | str:
    """The names and a row for each page, or else what most of the pages lack.

    Columns that never differ, such as the padding of saccades that nobody made, are left out.
    """
    names, _, needs = SETS[name]
    order = list(range(len(pages)))
    if name in PICTURE_SETS:
        order.sort(key=lambda at: scene.key if (scene := pages[at].scene) else "")
    values: NDArray[Any] = np.empty((len(pages), len(names)), np.float32)
    lacking = []
    for at in order:
        if (found := vector(pages[at], name)) is None:
            lacking.append(at)
        else:
            values[at] = found
    if len(lacking) > len(pages) / 2:
        return needs
    values[lacking] = np.nan
    varied = np.fmax.reduce(values) > np.fmin.reduce(values)
    kept = np.flatnonzero(varied) if varied.any() else np.zeros(1, np.intp)
    return [names[at] for at in kept.tolist()], values.take(kept, axis=1)
