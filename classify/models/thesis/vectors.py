"""The thesis's two feature vectors of some pages, and how their scores become one per image."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np

from classify.features.thesis import IMAGE_FEATURES, VISIT_FEATURES, image_features, visit_features
from classify.features.visits import find_visits
from classify.page import Floats, Ints, Page

Vector = Literal["aoi", "scanpath"]
NAMES: dict[Vector, Sequence[str]] = {"aoi": IMAGE_FEATURES, "scanpath": VISIT_FEATURES}
FEATURE_SETS: dict[str, tuple[Vector, ...]] = {
    "aoi": ("aoi",),
    "scanpath": ("scanpath",),
    "average": ("aoi", "scanpath"),
}
"""A set's score is the mean of its vectors' scores."""


class Rows(NamedTuple):
    """One row for each image, or for each visit."""

    values: Floats
    image: Ints
    """Which image each row is about, counted through all the pages."""
    page: Ints
    """Which page each row is from, in rising order."""
    answers: Floats
    """For each image; NaN if unknown."""
    factors: Floats
    """Saliency and the two similarities, if they are known: a column each."""

    @classmethod
    def of(
        cls,
        page: Page,
        vector: Vector,
        answers: Floats | None = None,
        factors: Floats | None = None,
    ) -> Self:
        visits, images = find_visits(page), len(page.aois)
        values = (image_features if vector == "aoi" else visit_features)(page, visits)
        return cls(
            np.nan_to_num(values, nan=0, posinf=0, neginf=0),
            np.arange(images) if vector == "aoi" else visits.aoi,
            np.zeros(len(values), np.intp),
            np.full(images, np.nan) if answers is None else answers,
            np.full((len(values), 3), np.nan) if factors is None else factors,
        )

    @classmethod
    def join(cls, pages: Sequence[Self]) -> Self:
        """Each of `pages` holds one page."""
        firsts = np.cumsum([0, *(len(page.answers) for page in pages[:-1])])
        sizes = [len(page.values) for page in pages]
        return cls(
            np.concatenate([page.values for page in pages]),
            np.concatenate([page.image for page in pages]) + np.repeat(firsts, sizes),
            np.repeat(np.arange(len(pages)), sizes),
            np.concatenate([page.answers for page in pages]),
            np.concatenate([page.factors for page in pages]),
        )

    def known(self) -> Self:
        """The rows whose answer is known."""
        return self.only(~np.isnan(self.answers[self.image]))

    def only(self, kept: np.typing.NDArray[np.bool_]) -> Self:
        parts = self.values[kept], self.image[kept], self.page[kept]
        return type(self)(*parts, self.answers, self.factors[kept])

    @property
    def positive(self) -> Ints:
        return self.answers[self.image].astype(np.intp)

    def by_image(self, scores: Floats) -> Floats:
        """An image scores what its most convincing visit does, and 0 if it had none."""
        best = np.zeros(len(self.answers))
        np.maximum.at(best, self.image, scores)
        return best
